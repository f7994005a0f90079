//! Where messages for a rank arrive, from its service thread or straight from peers in the same process.

use std::any::Any;
use std::collections::BTreeMap;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::agree::name_ranks;
use super::handshake::DoorName;
use super::patience::timed_out;
use crate::comm::Failure;
use crate::error::{Error, Result};
use crate::sync::{lock, wait};

/// The inboxes of this process, by the name of their rank's door.
static INBOXES: Mutex<BTreeMap<DoorName, Weak<Inbox>>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Message {
    /// A rank's part of an all-gather: the step's name and its value, or why it cannot go on.
    Round(u64, Result<(String, Vec<u8>)>),
    Note(Vec<u8>),
    Heartbeat,
    /// The sender's communicator has failed. Each rank that learns so says so, which tells the others that it knows.
    Failed(Error),
    Goodbye,
}

/// What goes with a value and cannot be encoded.
#[derive(Clone, Default)]
pub(crate) struct Parcel {
    /// For other processes on this host.
    pub descriptors: Vec<Arc<OwnedFd>>,
    /// For ranks in this process.
    pub object: Option<Arc<dyn Any + Send + Sync>>,
}

pub(super) struct Part {
    pub step: String,
    pub value: Vec<u8>,
    pub parcel: Result<Parcel>,
}

pub(crate) type NoteHandler = dyn Fn(usize, &[u8]) + Send + Sync;

pub(super) struct Inbox {
    name: DoorName,
    pub failure: Arc<Failure>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    rounds: BTreeMap<u64, Round>,
    /// Rounds before this one are over, and parts of them are dropped.
    next_round: u64,
    left: Vec<bool>,
    /// The peers that may still take what this rank's kernels write for good data.
    unaware: Vec<bool>,
    on_note: Option<Arc<NoteHandler>>,
}

#[derive(Default)]
struct Round {
    parts: BTreeMap<usize, Part>,
    error: Option<Error>,
}

impl Inbox {
    pub(super) fn new(name: DoorName, rank: usize, size: usize, failure: Arc<Failure>) -> Arc<Self> {
        let unaware = (0..size).map(|peer| peer != rank).collect();
        let state = State { rounds: BTreeMap::new(), next_round: 0, left: vec![false; size], unaware, on_note: None };
        let inbox = Arc::new(Self { name, failure, state: Mutex::new(state), changed: Condvar::new() });
        lock(&INBOXES).insert(name, Arc::downgrade(&inbox));
        inbox
    }

    pub(super) fn find(name: &DoorName) -> Option<Arc<Self>> {
        lock(&INBOXES).get(name)?.upgrade()
    }

    pub(super) fn deliver(&self, from: usize, message: Message, parcel: Result<Parcel>) {
        match message {
            Message::Round(number, part) => {
                self.add_part(from, number, part.map(|(step, value)| Part { step, value, parcel }));
            }
            Message::Note(note) => {
                let handler = lock(&self.state).on_note.clone();
                handler.inspect(|handler| handler(from, &note));
            }
            Message::Heartbeat => {}
            Message::Failed(error) => {
                self.failure.fail_for_peer(error);
                self.count_as_aware(from);
            }
            Message::Goodbye => {
                lock(&self.state).left[from] = true;
                self.count_as_aware(from);
            }
        }
    }

    fn add_part(&self, from: usize, number: u64, part: Result<Part>) {
        let mut state = lock(&self.state);
        if number < state.next_round {
            return;
        }
        let size = state.left.len();
        let round = state.rounds.entry(number).or_default();
        match part {
            Ok(part) => drop(round.parts.insert(from, part)),
            Err(error) => drop(round.error.get_or_insert(error.on_rank(from))),
        }
        if round.error.is_some() || round.parts.len() == size {
            self.changed.notify_all();
        }
    }

    /// Notes that a peer knows of the failure, or is gone.
    pub(super) fn count_as_aware(&self, peer: usize) {
        lock(&self.state).unaware[peer] = false;
        self.review();
    }

    /// Wakes a waiting round, and ends the kernels' waits if the communicator has failed and every peer knows.
    pub(super) fn review(&self) {
        let all_aware = !lock(&self.state).unaware.contains(&true);
        self.changed.notify_all();
        if all_aware {
            self.failure.release();
        }
    }

    pub(super) fn has_left(&self, peer: usize) -> bool {
        lock(&self.state).left[peer]
    }

    pub(super) fn set_note_handler(&self, handler: Arc<NoteHandler>) {
        lock(&self.state).on_note = Some(handler);
    }

    pub(super) fn next_round(&self) -> u64 {
        lock(&self.state).next_round
    }

    /// Fails if the next round is already known to fail.
    pub(super) fn check_next_round(&self) -> Result<()> {
        let state = lock(&self.state);
        state.rounds.get(&state.next_round).and_then(|round| round.error.clone()).map_or(Ok(()), Err)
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
    pub(super) fn take_round(&self, step: &str, timeout: Option<Duration>) -> Result<Vec<Part>> {
        let started = Instant::now();
        let mut state = lock(&self.state);
        let empty = Round::default();
        let outcome = loop {
            let round = state.rounds.get(&state.next_round).unwrap_or(&empty);
            let missing = || (0..state.left.len()).filter(|peer| !round.parts.contains_key(peer));
            if let Some(error) = &round.error {
                break Err(error.clone());
            } else if missing().next().is_none() {
                break Ok(());
            } else if let Some(error) = self.failure.error() {
                break Err(error);
            } else if let Some(peer) = missing().find(|peer| state.left[*peer]) {
                break Err(Error::remote(format!(
                    "rank {peer} has destroyed its communicator, and will not reach {step}"
                )));
            } else if let Some(timeout) = timeout.filter(|timeout| started.elapsed() >= *timeout) {
                let error = timed_out(timeout, format!("{} to reach {step}", name_ranks(missing())));
                drop(Self::end_round(state));
                self.failure.fail(error.clone());
                return Err(error);
            }
            state = wait(&self.changed, state, timeout.map(|timeout| timeout.saturating_sub(started.elapsed())));
        };
        let round = Self::end_round(state);
        outcome.map(|()| round.parts.into_values().collect())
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
