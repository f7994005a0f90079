//! The thread that watches one rank. When a wait outlasts the timeout it asks every peer what that one is doing, and
//! fails the communicator with a report built from the answers.

use std::collections::BTreeMap;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::{Deserialize, Serialize};

use super::rank::{Rank, Snapshot};
use super::report::{Peer, Stall};
use super::status::Listener;
use crate::error::{Context, Error, Result};
use crate::sync::lock;
use crate::waker::Waker;

const PERIOD: Duration = Duration::from_millis(100);
/// The period while tracing, and so the precision of the waits in a trace.
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);
/// Peers get half the timeout to answer, within these bounds. One that has answered is not waited for.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
const MOST_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
enum Note {
    Question,
    Answer(Box<Snapshot>),
}

/// How other threads reach the patrol.
pub(super) struct Mailbox {
    notes: Mutex<Vec<(usize, Note)>>,
    closed: AtomicBool,
    bell: Waker,
}

impl Mailbox {
    pub(super) fn new() -> Result<Self> {
        let bell = Waker::new().context("cannot start the watchdog")?;
        Ok(Self { notes: Mutex::default(), closed: AtomicBool::new(false), bell })
    }

    pub(super) fn deliver(&self, sender: usize, note: &[u8]) {
        if let Ok(note) = postcard::from_bytes(note) {
            lock(&self.notes).push((sender, note));
            self.bell.wake();
        }
    }

    pub(super) fn close(&self) {
        // The flag publishes nothing, and the patrol looks at it in every round.
        self.closed.store(true, Ordering::Relaxed);
        self.bell.wake();
    }

    fn take(&self) -> Vec<(usize, Note)> {
        self.bell.reset();
        std::mem::take(&mut lock(&self.notes))
    }
}

struct Inquiry {
    /// This rank as it stood at the timeout.
    own: Snapshot,
    answers: BTreeMap<usize, Snapshot>,
    deadline: Instant,
}

pub(super) struct Patrol {
    rank: Arc<Rank>,
    mailbox: Arc<Mailbox>,
    listener: Option<Listener>,
    inquiry: Option<Inquiry>,
}

impl Patrol {
    pub(super) fn new(rank: Arc<Rank>, mailbox: Arc<Mailbox>) -> Self {
        // The job can do without it, and should not be stopped by another user who has taken the name.
        let listener = Listener::new(&rank).inspect_err(|error| log!(WARN, "{error}")).ok();
        Self { rank, mailbox, listener, inquiry: None }
    }

    pub(super) fn run(mut self) {
        while !self.mailbox.closed.load(Ordering::Relaxed) {
            let (has_notes, has_visitor) = self.sleep();
            if has_notes {
                self.read_notes();
            }
            if has_visitor {
                self.listener.iter().for_each(|listener| listener.serve(&self.rank));
            }
            self.look_for_stall();
            self.conclude_inquiry();
            self.rank.tracer.iter().for_each(|tracer| tracer.flush());
        }
    }

    fn sleep(&self) -> (bool, bool) {
        let period = match (&self.rank.tracer, self.rank.timeout) {
            (Some(_), _) => SHORTEST_PERIOD,
            (None, timeout) => timeout.map_or(PERIOD, |timeout| (timeout / 8).clamp(SHORTEST_PERIOD, PERIOD)),
        };
        let sources = [Some(self.mailbox.bell.as_fd()), self.listener.as_ref().map(AsFd::as_fd)];
        let mut sources: Vec<_> = sources.iter().flatten().map(|source| PollFd::new(source, PollFlags::IN)).collect();
        // An interruption is just an early round.
        let _ = poll(&mut sources, Timespec::try_from(period).ok().as_ref());
        let ready = |index: usize| sources.get(index).is_some_and(|source| !source.revents().is_empty());
        (ready(0), ready(1))
    }

    fn read_notes(&mut self) {
        let mut askers = Vec::new();
        for (sender, note) in self.mailbox.take() {
            match (note, &mut self.inquiry) {
                (Note::Question, _) => askers.push(sender),
                (Note::Answer(snapshot), Some(inquiry)) => drop(inquiry.answers.insert(sender, *snapshot)),
                (Note::Answer(_), None) => {}
            }
        }
        if !askers.is_empty() {
            self.send(askers, &Note::Answer(Box::new(self.rank.snapshot())));
        }
    }

    fn send(&self, peers: impl IntoIterator<Item = usize>, note: &Note) {
        let note = postcard::to_stdvec(note).expect("a note is plain data");
        peers.into_iter().for_each(|peer| self.rank.mesh.send_note(peer, &note));
    }

    fn peers(&self) -> impl Iterator<Item = usize> {
        (0..self.rank.mesh.size()).filter(|peer| *peer != self.rank.mesh.rank())
    }

    fn look_for_stall(&mut self) {
        let timeout = self.rank.timeout.unwrap_or(Duration::MAX);
        if self.rank.scan().first().is_some_and(|oldest| oldest.age >= timeout) && self.inquiry.is_none() {
            let own = self.rank.snapshot();
            if own.waits.first().is_some_and(|oldest| oldest.age >= timeout) {
                let deadline = Instant::now() + (timeout / 2).clamp(LEAST_PATIENCE, MOST_PATIENCE);
                self.inquiry = Some(Inquiry { own, answers: BTreeMap::new(), deadline });
                self.send(self.peers(), &Note::Question);
            }
        }
    }

    fn conclude_inquiry(&mut self) {
        let Some(inquiry) = &self.inquiry else { return };
        let mesh = &self.rank.mesh;
        let settled = |peer| inquiry.answers.contains_key(&peer) || mesh.has_left(peer);
        if !self.peers().all(settled) && Instant::now() < inquiry.deadline {
            return;
        }
        let state = |rank| match inquiry.answers.get(&rank) {
            _ if rank == mesh.rank() => Peer::Answered(&inquiry.own),
            Some(snapshot) => Peer::Answered(snapshot),
            None if mesh.has_left(rank) => Peer::Left,
            None => Peer::Silent(mesh.peer(rank).describe()),
        };
        let ranks = (0..mesh.size()).map(state).collect();
        let stall = Stall { rank: mesh.rank(), timeout: self.rank.timeout.unwrap_or_default(), ranks };
        self.rank.failure.fail(Error::timeout(stall.report()));
        self.inquiry = None;
    }
}

impl Drop for Patrol {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.rank.failure.fail(Error::internal("the watchdog panicked"));
        }
    }
}
