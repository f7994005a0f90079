//! What the framing keeps for each peer.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use super::Report;
use crate::base::error::Error;
use crate::net::sparse::Sparse;
use crate::net::{Op, Place};

/// The most operations queued for one peer.
const QUEUE_LIMIT: usize = 8192;

/// The most gets and flushes that may await an answer from one peer. It bounds what the peer must remember.
pub(super) const QUESTION_LIMIT: usize = 1024;

/// A question of ours. The answer to a get or to an atomic operation lands at `place`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Question {
    Get { place: Place, len: u64 },
    Flush,
}

/// What a peer's question gets.
#[derive(Clone, Copy)]
pub(super) enum Answer {
    Data { place: Place, len: u64 },
    Value(u64),
    Flushed,
}

/// A completion to report once so many batches are staged and so many questions answered.
pub(super) struct Awaited {
    pub token: u64,
    pub batches: u64,
    pub answers: u64,
}

/// A batch that the wire has yet to hand back.
pub(super) struct Flight {
    /// Whether it holds operations of ours, and not only answers.
    pub is_ours: bool,
    pub has_attachments: bool,
}

pub(super) enum Ending {
    Closed(Error),
    Broken(Error),
}

#[derive(Default)]
pub(super) struct Peer {
    /// Operations not yet in a batch.
    pub queue: VecDeque<Op>,
    /// Our questions whose answers have not been decoded.
    pub asked: VecDeque<Question>,
    pub questions: u64,
    /// How many of our questions have an answer that has landed.
    pub answers: u64,
    /// The value of `questions` after our latest get.
    pub last_get: u64,
    /// The same after our latest get or atomic operation.
    pub last_landing: u64,
    /// The peer's questions that are ready to be answered.
    pub owed: VecDeque<Answer>,
    /// The peer's questions that are decoded and not yet answered.
    pub heard: usize,
    pub awaited: VecDeque<Awaited>,
    pub batches_built: u64,
    /// How many batches have read their sources, but for attachments.
    pub batches_staged: u64,
    pub in_flight: VecDeque<Flight>,
    /// Why nothing reaches the peer any more.
    gone: Option<Error>,
    /// Whether something for the peer was lost.
    pub lost: bool,
    failed: bool,
    listed: bool,
}

impl Peer {
    pub(super) fn is_gone(&self) -> bool {
        self.gone.is_some()
    }

    pub(super) fn backlog(&self) -> usize {
        self.queue.len() + self.in_flight.len() + self.unanswered()
    }

    pub(super) fn unanswered(&self) -> usize {
        if self.failed { 0 } else { (self.questions - self.answers) as usize }
    }

    /// How many batches, from the first on, need their sources no more.
    fn batches_read(&self) -> u64 {
        let reading = self.in_flight.iter().skip_while(|flight| !flight.has_attachments).count();
        self.batches_staged.min(self.batches_built - reading as u64)
    }

    fn is_idle(&self) -> bool {
        self.backlog() == 0 && self.owed.is_empty() && self.awaited.is_empty()
    }

    /// Drops what can no longer be sent, and returns the error once if any of it mattered.
    fn failure(&mut self) -> Option<Error> {
        let why = self.gone.as_ref()?;
        self.owed.clear();
        self.lost |= self.questions > self.answers || self.queue.iter().any(|op| !matches!(op, Op::Notify { .. }));
        if !self.lost {
            return None;
        }
        self.queue.clear();
        self.awaited.clear();
        (!std::mem::replace(&mut self.failed, true)).then(|| why.clone())
    }
}

/// All peers, with a list of those that have work, so that a progress step costs nothing for the others.
pub(super) struct Peers {
    all: Sparse<Peer>,
    active: VecDeque<usize>,
    news: bool,
}

impl Peers {
    pub(super) fn new(ranks: usize) -> Self {
        Self { all: Sparse::new(ranks), active: VecDeque::new(), news: false }
    }

    pub(super) fn post(&mut self, rank: usize, op: Op) -> bool {
        let has_room = self.all[rank].queue.len() < QUEUE_LIMIT;
        if has_room {
            self.activate(rank).queue.extend(op.parts());
        }
        has_room
    }

    pub(super) fn activate(&mut self, rank: usize) -> &mut Peer {
        let peer = &mut self.all[rank];
        if !std::mem::replace(&mut peer.listed, true) {
            self.active.push_back(rank);
        }
        self.news = true;
        peer
    }

    pub(super) fn end(&mut self, rank: usize, ending: Ending) {
        let peer = self.activate(rank);
        peer.lost |= matches!(ending, Ending::Broken(_));
        let (Ending::Closed(why) | Ending::Broken(why)) = ending;
        peer.gone.get_or_insert(why);
    }

    pub(super) fn active_count(&self) -> usize {
        self.active.len()
    }

    /// The next active peer, in turn.
    pub(super) fn next_active(&mut self) -> usize {
        self.active.rotate_left(1);
        self.active[self.active.len() - 1]
    }

    /// Whether something has changed since the last send.
    pub(super) fn has_news(&self) -> bool {
        self.news
    }

    pub(super) fn clear_news(&mut self) {
        self.news = false;
    }

    pub(super) fn are_idle(&self) -> bool {
        self.active.is_empty()
    }

    /// Reports completions and failures, and takes idle peers off the list.
    pub(super) fn report(&mut self, reports: &mut Vec<Report>) {
        self.active.retain(|&rank| {
            let peer = &mut self.all[rank];
            while let Some(&Awaited { token, batches, answers }) = peer.awaited.front()
                && batches <= peer.batches_read()
                && answers <= peer.answers
            {
                peer.awaited.pop_front();
                reports.push(Report::Done { peer: rank, token });
            }
            reports.extend(peer.failure().map(|why| Report::Failed { peer: rank, why }));
            peer.listed = !peer.is_idle();
            peer.listed
        });
    }
}

impl Index<usize> for Peers {
    type Output = Peer;

    fn index(&self, rank: usize) -> &Peer {
        &self.all[rank]
    }
}

impl IndexMut<usize> for Peers {
    fn index_mut(&mut self, rank: usize) -> &mut Peer {
        &mut self.all[rank]
    }
}
