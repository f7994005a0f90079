//! One long wait of a kernel or a stream, and how it is put in words.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use symlane_device_api::watch::{Manner, WaitKind, WaitRecord};

use super::UserCall;

/// GIN's queue of transfers for a copy engine. Its other queue is for the network.
const COPY_QUEUE: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Wait {
    /// Tells one wait from the next. Zero for a kernel's own loop.
    pub ticket: u32,
    /// Changes for as long as the kernel runs and waits.
    pub looks: u32,
    pub manner: u32,
    pub kind: u32,
    pub index: u32,
    pub detail: i32,
    pub wanted: u64,
    pub seen: u64,
    pub block: u32,
    pub grid_blocks: u32,
    pub block_threads: u32,
    /// For a wait inside a ready-made collective, send or receive.
    pub call: Option<UserCall>,
    /// Since the host first saw it.
    pub age: Duration,
}

impl Wait {
    pub(super) fn new(record: &WaitRecord, age: Duration) -> Self {
        let WaitRecord { ticket, kind, index, detail, wanted, seen, looks, manner, place, call } = *record;
        let (block, grid_blocks, block_threads) = (place.block, place.grid_blocks, place.block_threads);
        Self {
            ticket,
            looks,
            manner: manner.0,
            kind: kind.0,
            index,
            detail,
            wanted,
            seen,
            block,
            grid_blocks,
            block_threads,
            call: (kind == WaitKind::COLLECTIVE).then(|| UserCall { on_engines: grid_blocks == 0, ..call.into() }),
            age,
        }
    }

    pub(super) fn kind(&self) -> WaitKind {
        WaitKind(self.kind)
    }

    pub(super) fn is_read(&self) -> bool {
        self.manner == Manner::READS.0
    }

    pub(super) fn is_retried(&self) -> bool {
        self.manner == Manner::RETRIES.0
    }

    pub(super) fn is_barrier(&self) -> bool {
        matches!(self.kind(), WaitKind::LSA_BARRIER | WaitKind::GIN_BARRIER)
    }

    pub(super) fn is_signal(&self) -> bool {
        matches!(self.kind(), WaitKind::SIGNAL | WaitKind::VA_SIGNAL | WaitKind::ANY_SIGNAL)
    }

    pub(super) fn is_on_queue(&self) -> bool {
        matches!(self.kind(), WaitKind::QUEUE | WaitKind::FLUSH)
    }

    /// The world rank that is awaited, where the kernel knows it.
    pub(super) fn peer(&self) -> Option<usize> {
        let names_peer = self.is_barrier() || self.is_on_queue() || self.kind() == WaitKind::COLLECTIVE;
        usize::try_from(self.detail).ok().filter(|_| names_peer)
    }

    /// What is awaited, without who or how far: "LSA barrier 3".
    pub(super) fn object(&self) -> String {
        let Self { index, detail, .. } = self;
        let queue = if *index == COPY_QUEUE { "copy queue" } else { "network queue" };
        match self.kind() {
            WaitKind::LSA_BARRIER => format!("LSA barrier {index}"),
            WaitKind::GIN_BARRIER => format!("GIN barrier {index}"),
            WaitKind::LL_SLOT => format!("element {index} of ll_a2a block {detail}"),
            WaitKind::SIGNAL => format!("signal {index} of context {detail}"),
            WaitKind::VA_SIGNAL => format!("the signal at byte {index} of a window, on context {detail}"),
            WaitKind::ANY_SIGNAL => format!("any of several signals of context {detail}, such as signal {index}"),
            WaitKind::COUNTER => format!("counter {index} of context {detail}"),
            WaitKind::QUEUE => format!("room in GIN's {queue}"),
            WaitKind::FLUSH => format!("a flush of GIN's {queue}"),
            WaitKind::COLLECTIVE => self.call.unwrap_or_default().to_string(),
            WaitKind(unknown) => format!("something of unknown kind {unknown}"),
        }
    }
}

/// "block 3 waits for rank 1 at LSA barrier 3 (wanted epoch 5, saw 4)".
impl fmt::Display for Wait {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { block, wanted, seen, .. } = self;
        let object = self.object();
        if let Some(call) = self.call {
            let awaited = self.peer().map_or("its peers".into(), |peer| format!("rank {peer}"));
            let channel = if call.is_in_kernel() {
                format!(" in block {block}, on channel {},", self.index)
            } else {
                String::new()
            };
            return write!(out, "{object}{channel} waits for {awaited}");
        }
        if self.is_read() {
            return write!(out, "block {block} keeps reading {object} (saw {seen})");
        }
        let waits = if self.is_retried() { "repeats a timed wait" } else { "waits" };
        match self.peer() {
            Some(peer) if self.is_on_queue() => write!(out, "block {block} {waits} for {object}, towards rank {peer}"),
            Some(peer) => write!(out, "block {block} {waits} for rank {peer} at {object}"),
            None => write!(out, "block {block} {waits} for {object}"),
        }?;
        let unit = match self.kind() {
            WaitKind::LSA_BARRIER | WaitKind::GIN_BARRIER => "epoch ",
            WaitKind::QUEUE | WaitKind::FLUSH => "position ",
            _ => "",
        };
        if self.kind() == WaitKind::LL_SLOT {
            return write!(out, " (wanted epoch {wanted}, saw only older data)");
        }
        write!(out, " (wanted {unit}{wanted}, saw {seen})")
    }
}
