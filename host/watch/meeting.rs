//! How streams meet at the [`Board`], and what the host makes of one that waits there.
//!
//! A graph replays the same values, and a stream can only write one or wait for at least one. So nothing is counted:
//!
//! - Two barriers take turns, *ready* and *done*, and each rank clears its own flags of one before it arrives at the
//!   other. A peer sets a flag again only after that other barrier.
//! - Each rank waits until every word of the call of the rank before it is at least its own. That holds all round the
//!   ring only if the calls are equal, and no rank passes *done* before all have passed this.

use std::sync::atomic::Ordering;

use symlane_device_api::collectives::{Collective, MAX_ORIGIN, ORIGIN_CAPTURED};
use symlane_device_api::declare::DevicePtr;
use symlane_device_api::flags::FlagOp;
use symlane_device_api::watch::{CallLabel, WaitKind, WaitRecord};

use super::board::{AWAITS_DONE, AWAITS_READY, Board, CALL_WORDS, COPIES, Flag, IDLE, SEEN};
use super::call::{self, UserCall};
use crate::base::error::{Error, Result};

/// All on which the ranks of a call on copy engines must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Terms {
    pub call: UserCall,
    /// The window, by the lower half of its id, and the offset at which peers read. `None` if they read staging.
    pub place: Option<(u32, u64)>,
}

/// All words but the last, the origin, must be equal.
const EQUAL_WORDS: usize = CALL_WORDS - 1;

impl Terms {
    fn words(&self) -> [u32; CALL_WORDS] {
        let UserCall { count, kind, data_type, root, origin, .. } = self.call;
        let (window, offset) = self.place.unwrap_or_default();
        let codes = root << 16 | data_type << 8 | kind << 1 | u32::from(self.place.is_some());
        [codes, count as u32, (count >> 32) as u32, window, offset as u32, (offset >> 32) as u32, origin]
    }

    fn from_words([codes, count, count_high, window, offset, offset_high, origin]: [u32; CALL_WORDS]) -> Self {
        let whole = |low, high| u64::from(high) << 32 | u64::from(low);
        let (count, kind, data_type) = (whole(count, count_high), codes >> 1 & 0x7f, codes >> 8 & 0xff);
        Self {
            call: UserCall {
                count,
                kind,
                data_type,
                root: codes >> 16,
                origin,
                on_engines: true,
                ..Default::default()
            },
            place: (codes & 1 != 0).then(|| (window, whole(offset, offset_high))),
        }
    }

    /// The first and the last captured call that this one may stand for, by the rule of the kernels' `originsMatch`. A
    /// rank offers its last as its *ready*, and waits for at least its first, so all pass only if all ranges meet.
    fn origins(&self) -> (u32, u32) {
        let captured = self.call.origin & MAX_ORIGIN;
        if self.call.origin & ORIGIN_CAPTURED != 0 { (captured, captured) } else { (captured + 1, u32::MAX) }
    }

    fn accepts(&self, theirs: &Self) -> bool {
        self.words()[..EQUAL_WORDS] == theirs.words()[..EQUAL_WORDS] && theirs.origins().1 >= self.origins().0
    }

    fn disagreement(&self, theirs: &Self, [rank, peer]: [usize; 2]) -> String {
        let ours = self.call;
        if self.place == theirs.place || (UserCall { origin: ours.origin, ..theirs.call }) != ours {
            return call::disagreement([rank as i64, peer as i64], ours, theirs.call);
        }
        let is_input = ours.kind == Collective::ALL_TO_ALL.0;
        let [here, there] = [self.place, theirs.place].map(|place| match place {
            Some((window, offset)) => format!("at byte {offset} of window {window}"),
            None if is_input => "in place or in no symmetric window".into(),
            None => "in no symmetric window".into(),
        });
        format!(
            "the ranks disagree on {ours}: the {} is {here} on rank {rank} and {there} on rank {peer}. With \
             NCCL_CTA_POLICY_ZERO it must have the same place in a symmetric window on all ranks, or on none",
            if is_input { "input" } else { "output" }
        )
    }
}

/// The operations on flags of one rank's call: [`Self::ready`] and [`Self::done`] in turn, and then [`Self::end`].
pub(crate) struct Meeting<'a> {
    board: &'a Board,
    address: u64,
    terms: Terms,
    is_agreed: bool,
    /// Those that have yet to be queued.
    pub ops: Vec<FlagOp>,
}

impl<'a> Meeting<'a> {
    /// Begins with what must come before any copy into staging.
    pub(crate) fn begin(board: &'a Board, terms: Terms) -> Result<Self> {
        let mut meeting = Self { board, address: board.register()?, terms, is_agreed: false, ops: Vec::new() };
        // Streams order the calls, so this only exposes two that overlap.
        meeting.write(board.rank, Flag::Knock, 1);
        meeting.wait(Flag::Stage, IDLE);
        meeting.write(board.rank, Flag::Stage, COPIES);
        meeting.write(board.rank, Flag::Knock, 0);
        for (word, value) in terms.words().into_iter().enumerate() {
            meeting.write((board.rank + 1) % board.ranks, Flag::Call(word), value);
        }
        Ok(meeting)
    }

    /// Afterwards what the peers offer may be read.
    pub(crate) fn ready(&mut self) {
        let (first, last) = self.terms.origins();
        self.arrive(AWAITS_READY, Flag::Ready, last, first);
        if !std::mem::replace(&mut self.is_agreed, true) {
            let words = self.terms.words().into_iter().take(EQUAL_WORDS).enumerate();
            words.filter(|(_, value)| *value != 0).for_each(|(word, value)| self.wait(Flag::Call(word), value));
        }
        self.clear(Flag::Ready);
    }

    /// Afterwards no peer reads what this rank offered.
    pub(crate) fn done(&mut self) {
        self.arrive(AWAITS_DONE, Flag::Done, 1, 1);
        self.clear(Flag::Done);
    }

    pub(crate) fn end(&mut self) {
        self.write(self.board.rank, Flag::Stage, IDLE);
    }

    fn arrive(&mut self, stage: u32, flag: fn(usize) -> Flag, value: u32, least: u32) {
        let rank = self.board.rank;
        self.board.peers().for_each(|peer| self.write(peer, flag(rank), value));
        self.write(rank, Flag::Stage, stage);
        self.board.peers().for_each(|peer| self.wait(flag(peer), least));
    }

    /// The stage changes first, or the host would take a cleared flag for a missing one.
    fn clear(&mut self, flag: fn(usize) -> Flag) {
        self.write(self.board.rank, Flag::Stage, COPIES);
        self.board.peers().for_each(|peer| self.write(self.board.rank, flag(peer), 0));
    }

    fn write(&mut self, row: usize, flag: Flag, value: u32) {
        self.ops.push(FlagOp { flag: self.pointer(row, flag), value, waits: 0 });
    }

    fn wait(&mut self, flag: Flag, value: u32) {
        self.ops.push(FlagOp { flag: self.pointer(self.board.rank, flag), value, waits: 1 });
    }

    fn pointer(&self, row: usize, flag: Flag) -> DevicePtr<u64> {
        DevicePtr::new(self.address + self.board.offset(row, flag) as u64)
    }
}

/// What the host remembers of a stream's latest wait.
#[derive(Default)]
pub(super) struct Sighting {
    ticket: u32,
    looks: u32,
}

impl Board {
    fn peers(&self) -> impl Iterator<Item = usize> + use<> {
        let Self { rank, ranks, .. } = *self;
        (1..ranks).map(move |step| (rank + step) % ranks)
    }

    /// If the stream has been in one wait since the last scan, a record for each peer that it lacks, as a kernel
    /// without blocks would leave. The error is why the call can never end.
    pub(super) fn scan(&self, sighting: &mut Sighting) -> Result<Vec<WaitRecord>> {
        let stage_flag = self.low(self.rank, Flag::Stage);
        // Streams release every write, and all loads here acquire.
        let stage = if self.is_registered() { stage_flag.load(Ordering::Acquire) } else { IDLE };
        if stage & SEEN == 0 {
            if [AWAITS_READY, AWAITS_DONE].contains(&stage) {
                sighting.ticket = sighting.ticket.wrapping_add(1).max(1);
                let _ = stage_flag.compare_exchange(stage, stage | SEEN, Ordering::Relaxed, Ordering::Relaxed);
            }
            return Ok(Vec::new());
        }
        sighting.looks = sighting.looks.wrapping_add(1);
        let found = self.missing_peers(stage == AWAITS_READY | SEEN);
        // Only a stream that is still in that wait has kept its flags, and its peers in their calls.
        if stage_flag.load(Ordering::Acquire) != stage {
            return Ok(Vec::new());
        }
        let (call, missing) = found?;
        let record = |peer: usize| WaitRecord {
            ticket: sighting.ticket,
            looks: sighting.looks,
            kind: WaitKind::COLLECTIVE,
            detail: peer as i32,
            call: CallLabel { signature: call.signature(), number: 0 },
            ..WaitRecord::ZERO
        };
        Ok(missing.into_iter().map(record).collect())
    }

    fn missing_peers(&self, awaits_ready: bool) -> Result<(UserCall, Vec<usize>)> {
        let load = |row, flag| self.low(row, flag).load(Ordering::Acquire);
        let terms_of =
            |rank| Terms::from_words(std::array::from_fn(|word| load((rank + 1) % self.ranks, Flag::Call(word))));
        let (ours, flag) = (terms_of(self.rank), if awaits_ready { Flag::Ready } else { Flag::Done });
        if load(self.rank, Flag::Knock) != 0 {
            return Err(Error::invalid_usage(call::overlap(ours.call, 0)));
        }
        let (arrived, missing): (Vec<_>, _) = self.peers().partition(|&peer| load(self.rank, flag(peer)) != 0);
        // A peer that is done may be in its next call already.
        let mut others = arrived.into_iter().filter(|_| awaits_ready).map(|peer| (peer, terms_of(peer)));
        match others.find(|(_, theirs)| !ours.accepts(theirs)) {
            Some((peer, theirs)) => Err(Error::invalid_usage(ours.disagreement(&theirs, [self.rank, peer]))),
            None => Ok((ours.call, missing)),
        }
    }
}
