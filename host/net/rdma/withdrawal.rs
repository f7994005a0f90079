//! Ending a registration to which peers' NICs may still send signals.
//!
//! Nobody has to wait for a signal, but a NIC answers one to an ended registration by breaking the connection. So the
//! owner first tells each connected peer, which drops such signals from then on and confirms once those that it had
//! started are done. A peer that connects later is told before it may send.
//!
//! Registrations go by serial numbers, which their owner gives out one after the other. So the withdrawn ones make at
//! most one span more than there are live ones.

use std::time::{Duration, Instant};

use crate::net::spans::Spans;

/// How long the owner waits for a peer that says nothing.
const PATIENCE: Duration = Duration::from_secs(5);

/// How long it waits for one that has used up that patience before. If the peer has just woken, it says so by then.
const BRIEF_PATIENCE: Duration = Duration::from_millis(100);

/// A rank starts no work unless it has read all notes this recently. So one that was stopped for longer than
/// [`PATIENCE`] still learns in time what was withdrawn meanwhile.
pub(super) const NEWS_LIFETIME: Duration = Duration::from_millis(100);

/// One registration's withdrawal.
pub(super) struct Withdrawal {
    pub since: Instant,
    /// The peers that were told, each with the number of its note.
    pub notes: Vec<(usize, u64)>,
}

/// Our withdrawals, as far as one peer knows them.
#[derive(Default)]
pub(super) struct Told {
    notes: u64,
    confirmed: u64,
    silent_since: Option<Instant>,
}

impl Told {
    /// Counts a note to the peer, and returns its number.
    pub(super) fn tell(&mut self) -> u64 {
        self.silent_since.get_or_insert_with(Instant::now);
        self.notes += 1;
        self.notes
    }

    pub(super) fn confirm(&mut self, notes: u64) {
        (self.confirmed, self.silent_since) = (notes, (notes < self.notes).then(Instant::now));
    }

    /// Whether the note that was sent at `since` needs no more waiting for.
    pub(super) fn is_settled(&self, note: u64, since: Instant) -> bool {
        let is_silent = || self.silent_since.is_some_and(|silent| silent.elapsed() > PATIENCE);
        note <= self.confirmed || (since.elapsed() > BRIEF_PATIENCE && is_silent())
    }
}

/// One peer's withdrawals, as far as we know them.
#[derive(Default)]
pub(super) struct Heard {
    pub serials: Spans,
    notes: u64,
    /// If we owe a confirmation, how much of the connection's work must be done first.
    owed_after: Option<u64>,
}

impl Heard {
    pub(super) fn hear(&mut self, first: u64, last: u64, work_under_way: u64) {
        self.serials.insert(first, last);
        (self.notes, self.owed_after) = (self.notes + 1, Some(work_under_way));
    }

    /// How many notes to confirm, if that is due.
    pub(super) fn take_confirmation(&mut self, work_done: u64) -> Option<u64> {
        self.owed_after.take_if(|&mut after| after <= work_done).map(|_| self.notes)
    }
}
