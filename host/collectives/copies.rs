//! The copies that make up one rank's part of a collective that only moves data.
//!
//! A rank writes only to its own output and its own staging, and pulls from its peers. When a failure ends the waits
//! the copies still run, and this way they harm no other rank.

use symlane_device_api::collectives::{Collective, STAGE_UNIT};

use crate::driver::CopyOp;

/// From this size on, the root's link costs a broadcast more than a second round does.
const LEAST_TO_SPREAD: u64 = 1 << 20;

/// One rank's view of a call. `bytes` is the size of one piece.
pub(super) struct Moves {
    pub kind: Collective,
    pub rank: usize,
    pub ranks: usize,
    pub root: usize,
    pub bytes: u64,
    pub input: u64,
    pub output: u64,
}

/// The offers come before the barrier *ready*, and the pulls between that and *done*.
pub(super) struct Round {
    pub offers: Vec<CopyOp>,
    pub pulls: Vec<CopyOp>,
}

fn copy(to: u64, from: u64, len: u64) -> CopyOp {
    CopyOp { to, from, len: len as usize }
}

impl Moves {
    /// Straight from the peers' inputs in an all-to-all, and otherwise from their outputs, where each has put its own
    /// piece first. `buffer` gives that on a rank.
    pub(super) fn direct(&self, buffer: impl Fn(usize) -> u64) -> Vec<Round> {
        let &Self { kind, rank, ranks, root, bytes, output, .. } = self;
        if kind == Collective::BROADCAST && ranks > 2 && bytes >= LEAST_TO_SPREAD {
            // Each of the others takes a share from the root, and then the rest from each other.
            let share = bytes.div_ceil(ranks as u64 - 1).next_multiple_of(STAGE_UNIT as u64);
            let pull = |holder: usize, from: usize| {
                let start = bytes.min(share * ((holder + ranks - root - 1) % ranks) as u64);
                copy(output + start, buffer(from) + start, share.min(bytes - start))
            };
            let holders = self.peers().filter(|&peer| rank != root && peer != root);
            return vec![
                Round { offers: self.own_piece(), pulls: Vec::from_iter((rank != root).then(|| pull(rank, root))) },
                Round { offers: Vec::new(), pulls: holders.map(|peer| pull(peer, peer)).collect() },
            ];
        }
        let pull = |peer| {
            let offset = if kind == Collective::ALL_TO_ALL { self.piece_for(rank) } else { self.piece_from(peer) };
            copy(output + self.piece_from(peer), buffer(peer) + offset, bytes)
        };
        vec![Round { offers: self.own_piece(), pulls: self.senders().map(pull).collect() }]
    }

    /// Through staging of `room` bytes, which `staging` gives on a rank. A round offers the same part of every piece
    /// before it overwrites that part of any, so this also works in place. There is a round even for no bytes.
    pub(super) fn staged(&self, room: usize, staging: impl Fn(usize) -> u64) -> impl ExactSizeIterator<Item = Round> {
        let slots = if self.deals() { self.ranks } else { 1 };
        let chunk = (room / slots / STAGE_UNIT * STAGE_UNIT) as u64;
        let slot = move |receiver: usize| (receiver % slots) as u64 * chunk;
        (0..self.bytes.div_ceil(chunk).max(1) as usize).map(move |round| {
            let start = round as u64 * chunk;
            let len = chunk.min(self.bytes - start);
            let offer = |peer| copy(staging(self.rank) + slot(peer), self.input + self.piece_for(peer) + start, len);
            let pull = |peer| copy(self.output + self.piece_from(peer) + start, staging(peer) + slot(self.rank), len);
            let mut offers = if round == 0 { self.own_piece() } else { Vec::new() };
            offers.extend(self.peers().filter(|&peer| self.sends(self.rank, peer)).take(slots).map(offer));
            Round { offers, pulls: self.senders().map(pull).collect() }
        })
    }

    /// Each rank starts with another, so that no link is asked by all at once.
    fn peers(&self) -> impl Iterator<Item = usize> {
        (1..self.ranks).map(|step| (self.rank + step) % self.ranks)
    }

    fn senders(&self) -> impl Iterator<Item = usize> {
        self.peers().filter(|&peer| self.sends(peer, self.rank))
    }

    fn sends(&self, sender: usize, receiver: usize) -> bool {
        match self.kind {
            Collective::BROADCAST | Collective::SCATTER => sender == self.root,
            Collective::GATHER => receiver == self.root,
            _ => true,
        }
    }

    /// Whether each receiver gets another piece.
    fn deals(&self) -> bool {
        matches!(self.kind, Collective::ALL_TO_ALL | Collective::SCATTER)
    }

    /// Its offset in an input.
    fn piece_for(&self, receiver: usize) -> u64 {
        if self.deals() { receiver as u64 * self.bytes } else { 0 }
    }

    /// Its offset in an output.
    fn piece_from(&self, sender: usize) -> u64 {
        if matches!(self.kind, Collective::BROADCAST | Collective::SCATTER) { 0 } else { sender as u64 * self.bytes }
    }

    fn own_piece(&self) -> Vec<CopyOp> {
        let own = copy(self.output + self.piece_from(self.rank), self.input + self.piece_for(self.rank), self.bytes);
        Vec::from_iter((self.sends(self.rank, self.rank) && own.to != own.from).then_some(own))
    }
}
