//! GDAKI: the entries that kernels write for an mlx5 NIC and read from it, and the state of its queues.
//!
//! A thread takes positions by adding to `tail`, fills each position's entry once `done` leaves room, and marks its
//! slot ready. One thread at a time moves `rung` over the ready slots and rings the doorbell, so the NIC sees entries
//! in order. One thread at a time reads completions and moves `done`.

use crate::declare::{Declared, DevicePtr, Header};
use crate::watch::Watch;

shared_constants! { MLX5 {
    OPCODE_WRITE as "SYMLANE_MLX5_OPCODE_WRITE": u32 = 0x08,
    OPCODE_READ as "SYMLANE_MLX5_OPCODE_READ": u32 = 0x10,
    OPCODE_COMPARE_AND_SWAP as "SYMLANE_MLX5_OPCODE_COMPARE_AND_SWAP": u32 = 0x11,
    OPCODE_ADD as "SYMLANE_MLX5_OPCODE_ADD": u32 = 0x12,
    /// Flags: ask for a completion; start only after earlier reads and adds are complete.
    WANTS_COMPLETION as "SYMLANE_MLX5_WANTS_COMPLETION": u32 = 2 << 2,
    FENCE as "SYMLANE_MLX5_FENCE": u32 = 4 << 5,
    /// In a data segment's size: the bytes themselves follow.
    INLINE as "SYMLANE_MLX5_INLINE": u32 = 1 << 31,
    /// The high half of a completion's last byte. Any other kind is an error.
    COMPLETION_SUCCESS as "SYMLANE_MLX5_COMPLETION_SUCCESS": u32 = 0,
    COMPLETION_UNWRITTEN as "SYMLANE_MLX5_COMPLETION_UNWRITTEN": u32 = 15,
    /// A completion queue's record counts in these low bits.
    COMPLETION_COUNT_MASK as "SYMLANE_MLX5_COMPLETION_COUNT_MASK": u32 = 0xff_ffff,
} }

shared_constants! { COMPLAINTS {
    /// The kernel was compiled without `SYMLANE_GDAKI`.
    NOT_BUILT_IN as "SYMLANE_GDAKI_NOT_BUILT_IN": u64 = 1,
} }

shared_struct! {
    /// A local range. In an add, the first of an entry's two holds the addend instead.
    pub struct Segment as "symlaneMlx5Segment" {
        bytes: u32,
        key: u32,
        address: u64,
    }

    /// A work request. Every field is big-endian, and the first 8 bytes are also what rings the doorbell.
    pub struct Entry as "symlaneMlx5Entry" {
        /// The position's low 16 bits, above the opcode's 8.
        index_opcode: u32,
        /// The queue pair's number, above 8 bits that count the entry's 16-byte segments.
        pair_segments: u32,
        flags: u32,
        immediate: u32,
        remote_address: u64,
        remote_key: u32,
        reserved: u32,
        data: [Segment; 2],
    }

    /// A completion. Its last word, big-endian, has the entry's index in its top 16 bits, the kind in bits 4 to 7 and
    /// the lap in bit 0.
    pub struct Completion as "symlaneMlx5Completion" {
        unused: [u8; 54],
        vendor_syndrome: u8,
        syndrome: u8,
        opcode_pair: u32,
        index_kind_lap: u32,
    }

    /// A window on one rank, as NICs know it. `symlaneWindowGin::gdaki` points to one for each rank.
    pub struct Region as "symlaneGdakiRegion" {
        address: u64,
        local_key: u32,
        remote_key: u32,
    }

    /// What kernels remember of an entry.
    pub struct Slot as "symlaneGdakiSlot" {
        /// The low bits of the entry's position plus one, once it is filled.
        ready: u32,
        /// One more than the counter to increment when it is complete, or zero.
        counter: u32,
    }

    /// One queue pair. The rings and records are in pinned host memory, and this and the slots are on the device.
    pub struct Queue as "symlaneGdakiQueue" {
        /// Null for a peer that was not connected.
        entries: DevicePtr<Entry>,
        entry_record: DevicePtr<u32>,
        completions: DevicePtr<Completion>,
        completion_record: DevicePtr<u32>,
        /// Null where the GPU cannot map it: a host thread then watches `entryRecord` and rings.
        doorbell: DevicePtr<u64>,
        slots: DevicePtr<Slot>,
        pair_number: u32,
        entry_mask: u32,
        completion_shift: u32,
        /// One less than the number of slots, which is how many entries may be incomplete.
        slot_mask: u32,
        tail: u64,
        rung: u64,
        done: u64,
        /// The position after an entry whose completion proves that earlier puts are in the peer's memory.
        proven_end: u64,
        /// How many gets were posted, and how many of those have an entry behind them that proves their landing.
        gets: u32,
        proven_gets: u32,
        completions_read: u32,
        ringing: u32,
        reaping: u32,
        unused: [u32; 3],
    }

    /// What `symlaneDevGin::gdaki` points to.
    pub struct Nic as "symlaneGdakiNic" {
        /// `lanes` queues for each rank. Context c uses the lane c modulo `lanes`, which is a power of two.
        queues: DevicePtr<Queue>,
        /// The resource window, with the offsets in it of the signals and of a word whose value does not matter.
        resources: DevicePtr<Region>,
        signals: u64,
        scratch: u64,
        counters: DevicePtr<u64>,
        watch: DevicePtr<Watch>,
        /// In host memory: a kernel that names a rank it has no queue for leaves it here, with bit 32 set. Or it
        /// leaves `SYMLANE_GDAKI_NOT_BUILT_IN`.
        complaint: DevicePtr<u64>,
        /// The most bytes in one entry are 1 << this.
        piece_shift: u32,
        rank: u32,
        ranks: u32,
        lanes: u32,
    }
}

/// `symlane/abi/gdaki.h`.
pub const HEADER: Header = Header {
    file: "gdaki.h",
    includes: &["symlane/abi/watch.h"],
    items: &[
        MLX5,
        COMPLAINTS,
        Segment::ITEM,
        Entry::ITEM,
        Completion::ITEM,
        Region::ITEM,
        Slot::ITEM,
        Queue::ITEM,
        Nic::ITEM,
    ],
};
