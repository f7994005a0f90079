//! The thread that watches one rank. When a wait is long it asks every peer what that one is doing, and prints a
//! report built from the answers, unless another rank is doing so. It fails the communicator if the wait cannot be met,
//! or outlasts the user's limit.

use std::collections::BTreeMap;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::ReportTimes;
use super::absence::{Suspects, needed_rank};
use super::call::disagreement;
use super::deadlock::{Deadlocks, Word};
use super::rank::{Rank, Snapshot};
use super::report::{Occasion, Peer, Stall};
use super::status::Listener;
use super::verdict::Aftermath;
use super::wait::Wait;
use crate::base::error::{Context, Error, Result};
use crate::base::sync::lock;
use crate::base::waker::Waker;
use crate::bootstrap::{Inquiry, Limit, Notice};

const PERIOD: Duration = Duration::from_millis(100);
/// The period while tracing, and so the precision of the waits in a trace.
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);
/// The period while a wait seems to need a rank that has left, and while the program waits to recover.
const SUSPECT_PERIOD: Duration = Duration::from_millis(5);
/// Peers get half as long as the wait has lasted to answer, within these bounds. One that has answered is not waited
/// for.
const MIN_ANSWER_TIME: Duration = Duration::from_secs(1);
const MAX_ANSWER_TIME: Duration = Duration::from_secs(10);
/// Where ranks relay: how long a rank waits to hear whether another will report that a wait is in vain.
const ELECTION_TIME: Duration = Duration::from_millis(200);
/// How long past its deadline a rank has to report, before others take over.
const TIME_TO_REPORT: Duration = Duration::from_secs(1);

/// How other threads reach the watchdog.
pub(super) struct Mailbox {
    notices: Mutex<Vec<Notice>>,
    closed: AtomicBool,
    bell: Waker,
}

impl Mailbox {
    pub(super) fn new() -> Result<Self> {
        let bell = Waker::new().context("cannot start the watchdog")?;
        Ok(Self { notices: Mutex::default(), closed: AtomicBool::new(false), bell })
    }

    pub(super) fn deliver(&self, notice: Notice) {
        lock(&self.notices).push(notice);
        self.bell.wake();
    }

    pub(super) fn wake(&self) {
        self.bell.wake();
    }

    pub(super) fn close(&self) {
        // The flag publishes nothing, and the watchdog looks at it in every round.
        self.closed.store(true, Ordering::Relaxed);
        self.bell.wake();
    }

    fn take(&self) -> Vec<Notice> {
        self.bell.reset();
        std::mem::take(&mut lock(&self.notices))
    }
}

/// A report in the making.
struct Draft {
    inquiry: Inquiry,
    occasion: Occasion,
    /// This rank as it stood when it asked.
    own: Snapshot,
    answers: BTreeMap<usize, Snapshot>,
    deadline: Instant,
}

pub(super) struct WatchdogThread {
    rank: Arc<Rank>,
    mailbox: Arc<Mailbox>,
    listener: Option<Listener>,
    draft: Option<Draft>,
    reports: ReportTimes,
    suspects: Suspects,
    deadlocks: Deadlocks,
    aborted_at: Option<Instant>,
    aftermath: Option<Aftermath>,
}

impl WatchdogThread {
    pub(super) fn new(rank: Arc<Rank>, mailbox: Arc<Mailbox>) -> Self {
        // The job can do without it, and should not be stopped by another user who has taken the name.
        let listener = Listener::new(&rank).inspect_err(|error| log!(WARN, "{error}")).ok();
        let (draft, reports, suspects, deadlocks, aborted_at, aftermath) = Default::default();
        Self { rank, mailbox, listener, draft, reports, suspects, deadlocks, aborted_at, aftermath }
    }

    pub(super) fn run(mut self) {
        while !self.mailbox.closed.load(Ordering::Relaxed) {
            let (has_notices, has_visitor) = self.sleep();
            if has_notices {
                self.read_notices();
            }
            if has_visitor {
                self.listener.iter().for_each(|listener| listener.serve(&self.rank));
            }
            self.review_waits();
            self.conclude_inquiry();
            if self.rank.failure.has_failed() {
                self.aftermath.get_or_insert_with(Aftermath::begin).advance(&self.rank);
            }
            self.rank.tracer.iter().for_each(|tracer| tracer.flush());
        }
    }

    fn sleep(&self) -> (bool, bool) {
        let period = match self.rank.mesh.wait_limit() {
            _ if self.rank.tracer.is_some() => SHORTEST_PERIOD,
            _ if !self.suspects.is_empty() || self.is_aborting() || self.is_recovering() => SUSPECT_PERIOD,
            limit => limit.map_or(PERIOD, |limit| (limit.duration() / 8).clamp(SHORTEST_PERIOD, PERIOD)),
        };
        let sources = [Some(self.mailbox.bell.as_fd()), self.listener.as_ref().map(AsFd::as_fd)];
        let mut sources: Vec<_> = sources.iter().flatten().map(|source| PollFd::new(source, PollFlags::IN)).collect();
        // An interruption is just an early round.
        let _ = poll(&mut sources, Timespec::try_from(period).ok().as_ref());
        let ready = |index: usize| sources.get(index).is_some_and(|source| !source.revents().is_empty());
        (ready(0), ready(1))
    }

    fn read_notices(&mut self) {
        let mut asked = None;
        for notice in self.mailbox.take() {
            match notice {
                Notice::Inquiry(inquiry) => {
                    asked = Some(inquiry);
                    if let Some(draft) = self.draft.take_if(|draft| inquiry.overrules(draft.inquiry)) {
                        self.defer(draft.occasion, &draft.own, inquiry);
                    }
                }
                Notice::Answer { to, from, text } => {
                    if let Some(draft) = self.draft.as_mut().filter(|draft| draft.inquiry == to) {
                        draft.answers.extend(postcard::from_bytes(&text).map(|snapshot| (from, snapshot)));
                    }
                }
                Notice::Note { from, text } => {
                    postcard::from_bytes(&text).into_iter().for_each(|word| self.look_for_deadlock(from, word));
                }
            }
        }
        if let Some(inquiry) = asked.filter(|inquiry| inquiry.urgency < Occasion::Absent(0).urgency()) {
            self.rank.mesh.answer(inquiry, encode(&self.rank.snapshot().abridged()));
        }
    }

    fn look_for_deadlock(&mut self, from: usize, Word { call: theirs, behind }: Word) {
        // The peer's message may be with the proxy, on its way to the device.
        let can_receive = self.rank.gin().iter().all(|gin| !gin.held);
        let waits = self.rank.scan();
        let found = std::iter::once(from)
            .chain(behind)
            .find_map(|peer| Some((peer, self.deadlocks.hear(peer, theirs, &waits)?)));
        if let Some((peer, ours)) = found.filter(|_| can_receive) {
            let rank = self.rank.mesh.rank();
            self.rank.failure.fail(Error::invalid_usage(if ours.is_collective() {
                disagreement([rank as i64, peer as i64], ours, theirs)
            } else {
                format!(
                    "the ranks disagree on the order of their calls: rank {rank} is in {ours} and rank {peer} is in \
                     {theirs}, and each waits for the other"
                )
            }));
        }
    }

    fn peers(&self) -> impl Iterator<Item = usize> {
        (0..self.rank.mesh.size()).filter(|peer| *peer != self.rank.mesh.rank())
    }

    /// Whether an abort has just been made, and a kernel that it must interrupt may yet show.
    fn is_aborting(&self) -> bool {
        self.aborted_at.is_some_and(|at| at.elapsed() < PERIOD) && !self.rank.failure.has_failed()
    }

    /// Whether a peer has just died, and a wait for it may yet show, or only the peers keep the waits from ending.
    fn is_recovering(&self) -> bool {
        match &self.aftermath {
            Some(aftermath) => aftermath.awaits_peers(),
            None => self.rank.failure.since_death().is_some_and(|time| time < PERIOD),
        }
    }

    fn review_waits(&mut self) {
        let Rank { mesh, failure, team, .. } = &*self.rank;
        // Before the scan, so that a wait is suspected only if it was there after the goodbye.
        let absent = mesh.departures();
        let waits = self.rank.scan();
        if failure.is_aborted() {
            self.aborted_at.get_or_insert_with(Instant::now);
            // Any wait will do, once it shows that it is still running.
            if self.suspects.review(waits.iter().map(|wait| (wait, mesh.rank()))).is_some() {
                failure.confirm_abort();
            }
            return;
        }
        if let Some((word, peers)) = self.deadlocks.announce(&waits) {
            peers.into_iter().for_each(|peer| mesh.send_note(peer, &encode(&word)));
        }
        let needed = |wait: &Wait| needed_rank(wait, mesh.rank(), team, &absent);
        // A wait that names no rank may need one that has left. There is no knowing, so it gets until the first report.
        let perhaps_needed = |wait: &Wait| {
            absent.keys().next().copied().filter(|_| wait.peer().is_none() && wait.age >= ReportTimes::first())
        };
        let suspects = waits.iter().filter_map(|wait| Some((wait, needed(wait).or_else(|| perhaps_needed(wait))?)));
        let in_vain = self.suspects.review(suspects);
        if let Some((_, peer)) = in_vain.filter(|(wait, _)| needed(wait).is_some()) {
            if self.draft.as_ref().is_none_or(|draft| !matches!(draft.occasion, Occasion::Absent(_))) {
                let time = if mesh.has_relays() { ELECTION_TIME } else { Duration::ZERO };
                self.inquire(Occasion::Absent(peer), self.rank.snapshot(), time, time + TIME_TO_REPORT);
            }
            return;
        }
        let age = waits.first().map_or(Duration::ZERO, |oldest| oldest.age);
        let is_late = |limit: &Limit| waits.iter().any(|wait| wait.age >= limit.duration() && counts(wait, &waits));
        let occasion = match (mesh.wait_limit().filter(is_late), in_vain) {
            _ if self.draft.is_some() => return,
            (Some(limit), _) => Occasion::Limit(limit),
            (None, Some((_, peer))) => Occasion::MaybeAbsent(peer),
            _ if self.suspects.is_empty() && self.reports.is_due(age) => Occasion::Long,
            _ => return,
        };
        let own = self.rank.snapshot();
        if own.waits.first().is_some_and(|oldest| oldest.age >= age) {
            let time = (age / 2).clamp(MIN_ANSWER_TIME, MAX_ANSWER_TIME);
            // One warning serves all ranks whose waits began at about the same time.
            let term = if matches!(occasion, Occasion::Long) { age / 4 } else { time + TIME_TO_REPORT };
            self.inquire(occasion, own, time, term);
        }
    }

    fn inquire(&mut self, occasion: Occasion, own: Snapshot, time: Duration, term: Duration) {
        let inquiry = self.rank.mesh.inquire(occasion.urgency(), term);
        if inquiry.asker == self.rank.mesh.rank() {
            self.draft =
                Some(Draft { inquiry, occasion, own, answers: BTreeMap::new(), deadline: Instant::now() + time });
        } else {
            self.defer(occasion, &own, inquiry);
        }
    }

    /// Leaves the report to another rank. If that should fail the communicator and does not, the occasion comes again.
    fn defer(&self, occasion: Occasion, own: &Snapshot, to: Inquiry) {
        if let (Occasion::Long, Some(wait), false) = (occasion, own.waits.first(), self.rank.failure.has_failed()) {
            let (rank, seconds) = (self.rank.mesh.rank(), wait.age.as_secs());
            log!(WARN, "rank {rank}: for {seconds} s, {wait}; rank {} prints the stall report", to.asker);
        }
    }

    fn conclude_inquiry(&mut self) {
        let Some(draft) = &self.draft else { return };
        let settled = |peer| draft.answers.contains_key(&peer) || self.rank.mesh.has_left(peer);
        if self.peers().all(settled) || Instant::now() >= draft.deadline {
            self.report(draft);
            self.draft = None;
        }
    }

    fn report(&self, draft: &Draft) {
        let (Rank { mesh, failure, .. }, occasion) = (&*self.rank, draft.occasion);
        let state = |rank| match (draft.answers.get(&rank), mesh.departure(rank)) {
            _ if rank == mesh.rank() => Peer::Answered(&draft.own),
            (_, Some(how)) => Peer::Left(how, mesh.peer(rank).describe()),
            (Some(snapshot), None) => Peer::Answered(snapshot),
            (None, None) if matches!(occasion, Occasion::Absent(_)) => Peer::Unasked,
            (None, None) => Peer::Silent(mesh.peer(rank).describe()),
        };
        let report = Stall { rank: mesh.rank(), occasion, ranks: (0..mesh.size()).map(state).collect() }.report();
        match occasion {
            Occasion::Long if failure.has_failed() => {}
            Occasion::Long => log!(WARN, "rank {}: {report}", mesh.rank()),
            Occasion::Limit(_) => failure.fail(Error::timeout(report)),
            Occasion::Absent(_) | Occasion::MaybeAbsent(_) => failure.fail(Error::remote(report)),
        }
    }
}

fn encode(note: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(note).expect("a note is plain data")
}

/// Whether the user's limit applies to `wait`, one of `all`. Repeating a timed wait is how a kernel sets a limit of its
/// own. And one that keeps reading a signal may be at work between the reads, which newer waits would show.
fn counts(wait: &Wait, all: &[Wait]) -> bool {
    !wait.is_retried() && (!wait.is_read() || all.iter().all(|other| other.age * 2 >= wait.age))
}

impl Drop for WatchdogThread {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.rank.failure.fail(Error::internal("the watchdog panicked"));
            self.rank.finish();
        }
    }
}
