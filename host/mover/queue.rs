//! The host's end of a job queue: posting jobs, and calling for more help the longer they stay undone.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use symlane_device_api::mover::{DEPTH, HELPED, SMALL_BYTES};

use super::{Job, Mover, Use};
use crate::base::error::{Context, Result};
use crate::base::sync::lock;

/// A waiting kernel does this much sooner than a launch could.
const FEW_JOBS: u64 = 4;
const FEW_BYTES: usize = 256;

/// More jobs than this take waiting kernels longer than a turn of the second context.
const MANY_JOBS: u64 = 64;

/// For how long no job must have ended before the mover is launched even for those, and before waiting kernels are
/// asked to do large ones.
const HELP_AFTER: Duration = Duration::from_micros(120);

/// For this long after nobody has helped, the mover is launched at once: the kernels may be polling plain memory.
const UNHELPED_FOR: Duration = Duration::from_millis(20);

/// As `HELP_AFTER`, for the second context. Making it takes memory from the program, so a GPU that is only shared with other
/// processes must not bring that about.
const NEW_CONTEXT_AFTER: Duration = Duration::from_millis(100);
const SECOND_CONTEXT_AFTER: Duration = Duration::from_micros(300);

/// The same for an error, once nothing is left to try but waiting kernels.
const GIVE_UP_AFTER: Duration = Duration::from_secs(2);

/// Jobs are numbered from zero, wherever their positions start.
pub(crate) struct JobQueue {
    mover: Arc<Mover>,
    purpose: Use,
    index: usize,
    start: u32,
    /// The jobs that kernels have yet to be shown.
    waiting: VecDeque<Job>,
    published: u64,
    done: u64,
    /// The bytes of all copies since the queue was last idle.
    bytes: usize,
    /// `None` while the queue is idle.
    progress: Option<Progress>,
    wants_help: bool,
    unhelped_until: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Worker {
    WaitingKernel,
    Mover,
}

/// When the queue became busy, or later moved on: at all, and as fast as its length calls for.
#[derive(Clone, Copy)]
struct Progress {
    any: Instant,
    enough: Instant,
}

impl JobQueue {
    pub(super) fn new(mover: Arc<Mover>, purpose: Use, index: usize, start: u32) -> Self {
        let (waiting, published, done, bytes, progress, wants_help) = Default::default();
        Self {
            mover,
            purpose,
            index,
            start,
            waiting,
            published,
            done,
            bytes,
            progress,
            wants_help,
            unhelped_until: None,
        }
    }

    /// The job starts at the next [`tend`](Self::tend).
    ///
    /// # Safety
    /// The memory that it names must be the device's or pinned, and stay valid until the job is done or `tend` fails.
    pub(crate) unsafe fn push(&mut self, job: Job) {
        self.bytes += job.bytes();
        self.waiting.push_back(job);
    }

    pub(crate) fn posted(&self) -> u64 {
        self.published + self.waiting.len() as u64
    }

    /// How many jobs were done at the last [`tend`](Self::tend).
    pub(crate) fn done(&self) -> u64 {
        self.done
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.done == self.posted()
    }

    /// Call this until the queue is idle. It never waits. After an error no unfinished job is begun.
    pub(crate) fn tend(&mut self) -> Result<()> {
        if self.is_idle() {
            return Ok(());
        }
        let worker = self.collect_receipts();
        self.publish();
        if self.is_idle() {
            self.mover.busy.fetch_and(!(1 << self.index), Ordering::Relaxed);
            (self.bytes, self.progress) = (0, None);
            self.ask_for_help(false);
            return Ok(());
        }
        let now = Instant::now();
        let mut progress = self.progress.unwrap_or_else(|| {
            self.mover.busy.fetch_or(1 << self.index, Ordering::Relaxed);
            Progress { any: now, enough: now }
        });
        if worker == Some(Worker::Mover) {
            self.ask_for_help(false);
        }
        if worker == Some(Worker::Mover) || (worker.is_some() && !self.is_long()) {
            progress.enough = now;
        }
        progress.any = if worker.is_some() { now } else { progress.any };
        self.progress = Some(progress);
        self.escalate(now, progress).inspect_err(|_| self.cancel())
    }

    /// Waits for all jobs.
    pub(crate) fn finish(&mut self) -> Result<()> {
        while self.tend().map(|()| !self.is_idle())? {
            std::thread::yield_now();
        }
        Ok(())
    }

    fn position(&self, number: u64) -> u32 {
        self.start.wrapping_add(number as u32)
    }

    fn is_long(&self) -> bool {
        self.posted() - self.done > MANY_JOBS
    }

    /// Returns who gave the last.
    fn collect_receipts(&mut self) -> Option<Worker> {
        let mut worker = None;
        loop {
            let word = self.mover.memory.receipt(self.index, self.position(self.done));
            // Pairs with the kernel's release, so that what the jobs wrote may be read.
            let receipt = word.load(Ordering::Acquire);
            if receipt == 0 {
                return worker;
            }
            // The release of the slot's next job puts this before its receipt.
            word.store(0, Ordering::Relaxed);
            self.done = (self.done + u64::from(receipt & !HELPED)).min(self.published);
            worker = Some(if receipt & HELPED != 0 { Worker::WaitingKernel } else { Worker::Mover });
            self.unhelped_until.take_if(|_| worker == Some(Worker::WaitingKernel));
        }
    }

    /// The last job first, so that a kernel which sees one mostly sees those behind it too.
    fn publish(&mut self) {
        let count = self.waiting.len().min(DEPTH - (self.published - self.done) as usize);
        for (ahead, &job) in self.waiting.range(..count).enumerate().rev() {
            self.store(self.published + ahead as u64, job, 2);
        }
        self.waiting.drain(..count);
        self.published += count as u64;
    }

    /// The release covers the job's source in host memory, and all that this thread has acquired.
    fn store(&self, number: u64, job: Job, words: usize) {
        let position = self.position(number);
        let lap = u64::from(position) / DEPTH as u64 % 2;
        for (word, value) in self.mover.memory.job(self.index, position).iter().zip(job.0).take(words) {
            word.store(value | lap << 63, Ordering::Release);
        }
    }

    fn escalate(&mut self, now: Instant, progress: Progress) -> Result<()> {
        let (slow, stalled) = (now - progress.enough, now - progress.any);
        let second = &self.mover.launchers[self.purpose as usize][1];
        let is_small = self.posted() - self.done <= FEW_JOBS && self.bytes <= SMALL_BYTES;
        let leaves_it_to_second = self.is_long() && second.has_run() && second.error().is_none();
        if slow >= HELP_AFTER || (is_small && self.index != 0) {
            self.ask_for_help(!leaves_it_to_second);
        }
        let [first, second] = &self.mover.launchers[self.purpose as usize];
        if slow >= HELP_AFTER {
            self.unhelped_until = Some(now + UNHELPED_FOR);
        }
        if !is_small || self.bytes > FEW_BYTES || Some(now) < self.unhelped_until {
            first.request();
        }
        if slow >= if second.has_run() { SECOND_CONTEXT_AFTER } else { NEW_CONTEXT_AFTER } {
            second.request();
        }
        match (first.error(), second.error()) {
            // A context whose launch has failed is dead, and so are the kernels that could help.
            (Some(why), _) if first.has_run() => Err(why.clone()).context("cannot reach the GPU's memory"),
            (_, Some(why)) if stalled >= GIVE_UP_AFTER => Err(why.clone()).context(
                "no kernel waits in a GIN call, and symlane can start none of its own to reach the GPU's memory",
            ),
            _ => Ok(()),
        }
    }

    /// Relaxed: it is a hint, and publishes nothing.
    fn ask_for_help(&mut self, wanted: bool) {
        if std::mem::replace(&mut self.wants_help, wanted) != wanted {
            self.mover.memory.help_wanted().fetch_xor(1 << self.index, Ordering::Relaxed);
        }
    }

    /// The first word alone says what a job does, so it changes in one store.
    fn cancel(&mut self) {
        (self.done..self.published).for_each(|number| self.store(number, Job::cancelled(), 1));
        self.waiting.iter_mut().for_each(|job| *job = Job::cancelled());
    }
}

impl Drop for JobQueue {
    fn drop(&mut self) {
        match self.finish() {
            Ok(()) => lock(&self.mover.free)[self.index] = Some(self.position(self.done)),
            Err(error) => log!(DEBUG, "closing a job queue: {error}"),
        }
    }
}
