//! Groups: one thread drives several ranks, whose calls would each wait for the others if made in turn.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crate::base::error::{Context, Error, Result};

pub(crate) type Job = Box<dyn FnOnce() -> Result<()> + Send>;

/// The collectives, sends and receives of a group, which are launched together on the group's own thread.
pub(crate) trait Launches: Any {
    fn launch(self: Box<Self>) -> Result<()>;
    fn estimate(&self) -> Duration;
}

#[derive(Default)]
struct Group {
    depth: usize,
    jobs: BTreeMap<usize, Vec<Job>>,
    launches: Option<Box<dyn Launches>>,
    closings: BTreeMap<usize, Vec<Job>>,
    /// The first call that was refused on the spot. Many programs look only at the result of the group's end.
    refusal: Option<Error>,
    /// Whether a job only starts its work, for a non-blocking communicator.
    has_background: bool,
}

thread_local! {
    /// Without a destructor, so that exit handlers still find it. A closed group holds no memory.
    static GROUP: RefCell<ManuallyDrop<Group>> = RefCell::default();
}

/// How far a call has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Done,
    Background,
}

/// When a deferred job runs: before the group's launches, or after them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    SetUp,
    Closing,
}

pub(crate) fn start() {
    GROUP.with_borrow_mut(|group| group.depth += 1);
}

pub(crate) fn is_open() -> bool {
    GROUP.with_borrow(|group| group.depth > 0)
}

/// Runs `job` at the group's end. Jobs with one key run in order, and those of different keys side by side.
pub(crate) fn defer(phase: Phase, key: usize, job: Job, progress: Progress) {
    GROUP.with_borrow_mut(|group| {
        let jobs = if phase == Phase::SetUp { &mut group.jobs } else { &mut group.closings };
        jobs.entry(key).or_default().push(job);
        group.has_background |= progress == Progress::Background;
    });
}

/// Makes the open group, if there is one, end with `error`.
pub(crate) fn note_refusal(error: &Error) {
    if is_open() {
        GROUP.with_borrow_mut(|group| _ = group.refusal.get_or_insert_with(|| error.clone()));
    }
}

/// Adds to what is launched at the group's end, whether or not its jobs succeed. `T` is always the same type.
pub(crate) fn with_launches<T: Launches + Default>(add: impl FnOnce(&mut T)) {
    GROUP.with_borrow_mut(|group| {
        let launches: &mut dyn Any = &mut **group.launches.get_or_insert_with(|| Box::new(T::default()));
        add(launches.downcast_mut().expect("a group's launches have one type"));
    });
}

/// Closes a level, and at the outermost runs everything. Every job runs even if one fails, since peers wait for it.
pub(crate) fn end() -> Result<Progress> {
    let group = GROUP.with_borrow_mut(|group| {
        let unmatched = || Error::invalid_usage("no group is open on this thread; call ncclGroupStart first");
        group.depth = group.depth.checked_sub(1).ok_or_else(unmatched)?;
        Ok::<_, Error>(if group.depth == 0 { std::mem::take(&mut **group) } else { Group::default() })
    })?;
    let in_order = |jobs: Vec<Job>| move || jobs.into_iter().map(|job| job()).fold(Ok(()), Result::and);
    let run = |jobs: BTreeMap<usize, Vec<Job>>| side_by_side(jobs.into_values().map(in_order)).map(drop);
    let outcome = group.refusal.map_or(Ok(()), Err).and(run(group.jobs));
    outcome.and(group.launches.map_or(Ok(()), Launches::launch)).and(run(group.closings))?;
    Ok(if group.has_background { Progress::Background } else { Progress::Done })
}

/// The same as [`end`], but the outermost level gives the time that its launches would take, and drops them.
pub(crate) fn simulate() -> Result<(Progress, Duration)> {
    let launches = GROUP.with_borrow_mut(|group| if group.depth == 1 { group.launches.take() } else { None });
    Ok((end()?, launches.map_or(Duration::ZERO, |launches| launches.estimate())))
}

/// Runs the tasks at the same time, the first on this thread. Of several errors it gives a cause, not an echo.
pub(crate) fn side_by_side<T: Send>(
    tasks: impl IntoIterator<Item = impl FnOnce() -> Result<T> + Send>,
) -> Result<Vec<T>> {
    let mut tasks = tasks.into_iter();
    let Some(first) = tasks.next() else { return Ok(Vec::new()) };
    let outcomes: Vec<Result<T>> = std::thread::scope(|scope| {
        let spawn = |task| std::thread::Builder::new().name("symlane-group".into()).spawn_scoped(scope, task);
        let threads: Vec<_> = tasks.map(spawn).collect();
        let first = catch_panic(first);
        let join = |thread: std::io::Result<std::thread::ScopedJoinHandle<'_, Result<T>>>| {
            thread.context("cannot start a thread")?.join().unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
        };
        std::iter::once(first).chain(threads.into_iter().map(join)).collect()
    });
    match outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).find(|error| !error.is_remote()) {
        Some(cause) => Err(cause.clone()),
        None => outcomes.into_iter().collect(),
    }
}

pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Barrier, Mutex};

    use super::*;
    use crate::base::error::ErrorKind;

    #[test]
    fn keys_run_side_by_side_and_each_in_order() {
        let (barrier, log) = (Arc::new(Barrier::new(3)), Arc::new(Mutex::new(Vec::new())));
        start();
        start();
        for (key, step) in [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (0, 1)] {
            let (barrier, log) = (barrier.clone(), log.clone());
            let job = move || {
                log.lock().unwrap().push(step);
                barrier.wait();
                Ok(())
            };
            defer(Phase::SetUp, key, Box::new(job), Progress::Done);
        }
        assert_eq!(end(), Ok(Progress::Done));
        assert!(log.lock().unwrap().is_empty(), "an inner end runs nothing");
        assert_eq!(end(), Ok(Progress::Done));
        assert_eq!(*log.lock().unwrap(), [0, 0, 0, 1, 1, 1]);
        assert_eq!(end().unwrap_err().kind(), ErrorKind::InvalidUsage);
    }

    #[test]
    fn a_failure_skips_nothing_and_the_cause_is_reported() {
        thread_local!(static LAUNCHED: RefCell<u32> = const { RefCell::new(0) });
        #[derive(Default)]
        struct Count(u32);
        impl Launches for Count {
            fn launch(self: Box<Self>) -> Result<()> {
                LAUNCHED.with_borrow_mut(|launched| *launched += self.0);
                Ok(())
            }

            fn estimate(&self) -> Duration {
                Duration::from_secs(self.0.into())
            }
        }

        start();
        with_launches(|count: &mut Count| count.0 += 7);
        assert_eq!(simulate(), Ok((Progress::Done, Duration::from_secs(7))));
        start();
        defer(Phase::SetUp, 0, Box::new(|| Err(Error::remote("echo"))), Progress::Done);
        defer(Phase::SetUp, 1, Box::new(|| Err(Error::invalid_argument("cause"))), Progress::Done);
        (0..2).for_each(|_| with_launches(|count: &mut Count| count.0 += 1));
        assert_eq!(end().unwrap_err().message(), "cause");
        assert_eq!(LAUNCHED.take(), 2);
        assert!(!is_open());
    }
}
