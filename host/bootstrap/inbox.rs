//! Where messages for a rank arrive, from its service thread or straight from peers in the same process.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::agree::name_ranks;
use super::handshake::ListenerName;
use super::{Departure, Limit};
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::sync::{lock, wait};

/// The inboxes of this process, by the name of their rank's listener.
static INBOXES: Mutex<BTreeMap<ListenerName, Weak<Inbox>>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Message {
    /// A rank's part of an all-gather: the step's name and its value, or why it cannot go on.
    Round(u64, Result<(String, Vec<u8>)>),
    Note(Vec<u8>),
    Heartbeat,
    /// The sender's communicator has failed. Each rank that learns so says so, in case the first cannot reach all.
    Failed(Error),
    /// The sender's program will not take bad data for good: it knows of the failure, or its kernels are stopped.
    Guarded,
    /// All that the sender has sent has landed, and it will send no more.
    Goodbye(Departure),
}

/// What goes with a value and cannot be encoded.
#[derive(Clone, Default)]
pub(crate) struct Attachment {
    /// For other processes on this host.
    pub descriptors: Vec<Arc<OwnedFd>>,
    /// For ranks in this process.
    pub object: Option<Arc<dyn Any + Send + Sync>>,
}

pub(super) struct Part {
    pub step: String,
    pub value: Vec<u8>,
    pub attachment: Result<Attachment>,
}

pub(crate) type NoteHandler = dyn Fn(usize, &[u8]) + Send + Sync;

pub(super) struct Inbox {
    name: ListenerName,
    pub failure: Arc<Failure>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    rounds: BTreeMap<u64, Round>,
    /// Rounds before this one are over, and parts of them are dropped.
    next_round: u64,
    size: usize,
    /// How and when.
    left: BTreeMap<usize, (Departure, Instant)>,
    /// The peers that would not take what this rank's kernels write for good data.
    guarded: BTreeSet<usize>,
    on_note: Option<Arc<NoteHandler>>,
}

#[derive(Default)]
struct Round {
    parts: BTreeMap<usize, Part>,
    error: Option<Error>,
}

impl Inbox {
    pub(super) fn new(name: ListenerName, rank: usize, size: usize, failure: Arc<Failure>) -> Arc<Self> {
        let (rounds, left, guarded) = (BTreeMap::new(), BTreeMap::new(), BTreeSet::from([rank]));
        let state = State { rounds, next_round: 0, size, left, guarded, on_note: None };
        let inbox = Arc::new(Self { name, failure, state: Mutex::new(state), changed: Condvar::new() });
        let weak = Arc::downgrade(&inbox);
        lock(&INBOXES).insert(name, weak.clone());
        inbox.failure.on_change(move || {
            if let Some(inbox) = weak.upgrade() {
                // The lock puts this after a round's last look, or before its next.
                drop(lock(&inbox.state));
                inbox.changed.notify_all();
            }
        });
        inbox
    }

    pub(super) fn find(name: &ListenerName) -> Option<Arc<Self>> {
        lock(&INBOXES).get(name)?.upgrade()
    }

    pub(super) fn deliver(&self, from: usize, message: Message, attachment: Result<Attachment>) {
        match message {
            Message::Round(number, part) => {
                self.add_part(from, number, part.map(|(step, value)| Part { step, value, attachment }));
            }
            Message::Note(note) => {
                let handler = lock(&self.state).on_note.clone();
                handler.inspect(|handler| handler(from, &note));
            }
            Message::Heartbeat => {}
            Message::Failed(error) => self.failure.fail_for_peer(error),
            Message::Guarded => self.count_as_guarded(from),
            Message::Goodbye(how) => {
                lock(&self.state).left.entry(from).or_insert((how, Instant::now()));
                self.count_as_guarded(from);
            }
        }
    }

    fn add_part(&self, from: usize, number: u64, part: Result<Part>) {
        let mut state = lock(&self.state);
        if number < state.next_round {
            return;
        }
        let size = state.size;
        let round = state.rounds.entry(number).or_default();
        match part {
            Ok(part) => drop(round.parts.insert(from, part)),
            Err(error) => drop(round.error.get_or_insert(error.on_rank(from))),
        }
        if round.error.is_some() || round.parts.len() == size {
            self.changed.notify_all();
        }
    }

    pub(super) fn count_as_guarded(&self, peer: usize) {
        lock(&self.state).guarded.insert(peer);
        self.failure.notify();
    }

    pub(super) fn are_all_guarded(&self) -> bool {
        let state = lock(&self.state);
        state.guarded.len() == state.size
    }

    pub(super) fn departure(&self, peer: usize) -> Option<Departure> {
        lock(&self.state).left.get(&peer).map(|(how, _)| *how)
    }

    pub(super) fn departures(&self) -> BTreeMap<usize, (Departure, Instant)> {
        lock(&self.state).left.clone()
    }

    pub(super) fn set_note_handler(&self, handler: Arc<NoteHandler>) {
        lock(&self.state).on_note = Some(handler);
    }

    pub(super) fn next_round(&self) -> u64 {
        lock(&self.state).next_round
    }

    /// Fails if the next round is already known to fail.
    pub(super) fn check_next_round(&self) -> Result<()> {
        let obstacle = self.obstacle(&lock(&self.state), "the next step of set-up");
        obstacle.map_or(Ok(()), |error| Err(self.blame(error)))
    }

    /// Why the current round can never be complete.
    fn obstacle(&self, state: &State, step: &str) -> Option<Error> {
        let round = state.rounds.get(&state.next_round);
        let is_missing = |peer: &usize| round.is_none_or(|round| !round.parts.contains_key(peer));
        round.and_then(|round| round.error.clone()).or_else(|| self.failure.check().err()).or_else(|| {
            let (peer, (how, _)) = state.left.iter().find(|(peer, _)| is_missing(peer))?;
            Some(Error::remote(format!("rank {peer} {how}, and will not reach {step}")))
        })
    }

    /// A round needs every rank, so a death is now a failure. It is also the cause of whatever followed it.
    fn blame(&self, error: Error) -> Error {
        if !error.is_remote() || lock(&self.state).left.values().all(|(how, _)| *how != Departure::Died) {
            return error;
        }
        self.failure.confirm_death(Duration::ZERO);
        self.failure.check().err().unwrap_or(error)
    }

    /// Ends the current round without waiting for it.
    pub(super) fn skip_round(&self) {
        Self::end_round(lock(&self.state));
    }

    fn end_round(mut state: MutexGuard<'_, State>) -> Round {
        let number = state.next_round;
        state.next_round = number.saturating_add(1);
        state.rounds.remove(&number).unwrap_or_default()
    }

    /// Waits for every rank's part of the current round. A timeout fails the communicator: ranks are out of step.
    pub(super) fn take_round(&self, step: &str, limit: Option<Limit>) -> Result<Vec<Part>> {
        let started = Instant::now();
        let mut state = lock(&self.state);
        let empty = Round::default();
        let outcome = loop {
            let round = state.rounds.get(&state.next_round).unwrap_or(&empty);
            if round.parts.len() == state.size {
                break Ok(());
            } else if let Some(error) = self.obstacle(&state, step) {
                break Err(error);
            } else if let Some(limit) = limit.filter(|limit| started.elapsed() >= limit.duration()) {
                let missing = name_ranks((0..state.size).filter(|peer| !round.parts.contains_key(peer)));
                let error = Error::timeout(format!("waiting for {missing} to reach {step} outlasted {limit}"));
                drop(Self::end_round(state));
                self.failure.fail(error.clone());
                return self.failure.check().and(Err(error));
            }
            state = wait(&self.changed, state, limit.map(|limit| limit.duration().saturating_sub(started.elapsed())));
        };
        let round = Self::end_round(state);
        outcome.map(|()| round.parts.into_values().collect()).map_err(|error| self.blame(error))
    }

    /// Drops what has come and will come. Peers in this process may hold the inbox for longer than its rank lives.
    pub(super) fn close(&self) {
        let mut state = lock(&self.state);
        state.next_round = u64::MAX;
        let held = (std::mem::take(&mut state.rounds), state.on_note.take());
        drop(state);
        drop(held);
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        lock(&INBOXES).remove(&self.name);
    }
}
