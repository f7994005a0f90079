//! Jobs that the host has the GPU do without a driver call: copies, and changes to words.
//!
//! A job queue is a ring in pinned host memory. Whoever holds its claim does its jobs in order: a block of the mover
//! kernel, or a thread of any kernel that is waiting anyway. Nobody waits for anything while doing a job.

use crate::declare::{Declared, DevicePtr, Header};

shared_constants! { LIMITS {
    /// Waiting kernels poll the first queue, and look at the others when the host asks.
    QUEUES as "SYMLANE_MOVER_QUEUES": usize = 48,
    DEPTH as "SYMLANE_MOVER_DEPTH": usize = 2048,
    /// The most threads in a block of the mover kernel.
    THREADS as "SYMLANE_MOVER_THREADS": u32 = 512,
    /// How many launches of that kernel can run side by side.
    LAUNCHES as "SYMLANE_MOVER_LAUNCHES": usize = 4,
    /// The longest copy that a waiting kernel makes without being asked.
    SMALL_BYTES as "SYMLANE_MOVER_SMALL_BYTES": usize = 2048,
    /// A job is two words, each with its position's lap bit on top. The first holds, from bit 0 up: the target's
    /// address, the kind, whether it follows all earlier jobs, and the operand's bits from 63 on. The second holds the
    /// rest of the operand.
    ADDRESS_BITS as "SYMLANE_MOVER_ADDRESS_BITS": u32 = 50,
    ORDERED_SHIFT as "SYMLANE_MOVER_ORDERED_SHIFT": u32 = 53,
    OPERAND_SHIFT as "SYMLANE_MOVER_OPERAND_SHIFT": u32 = 54,
    /// A claim has this bit while it is held. Above that it counts the mover's blocks that want it, for which waiting
    /// kernels stand back. Its upper half is the position of the next job.
    HELD as "SYMLANE_MOVER_HELD": u32 = 1,
    WANTED as "SYMLANE_MOVER_WANTED": u32 = 2,
    /// A receipt has this bit if a waiting kernel gave it.
    HELPED as "SYMLANE_MOVER_HELPED": u32 = 0x1_0000,
} }

shared_enum! {
    /// What a job does, and so what its operand means. From `STORE` on, it first releases all earlier jobs.
    pub enum JobKind as "symlaneJobKind" {
        /// The source's address, and the bytes above it.
        COPY as "symlaneJobCopy" = 0,
        /// A value of 4 or of 8 bytes.
        PUT_32 as "symlaneJobPut32" = 1,
        PUT_64 as "symlaneJobPut64" = 2,
        CANCELLED as "symlaneJobCancelled" = 3,
        /// The value to store or to add.
        STORE as "symlaneJobStore" = 4,
        ADD as "symlaneJobAdd" = 5,
        /// The address of a `symlaneGinAtomic`.
        ATOMIC as "symlaneJobAtomic" = 6,
    }
}

shared_struct! {
    /// The start of the part in pinned host memory. Each queue's jobs follow it, first those at even positions and then
    /// those at odd ones, since a GPU's reads of one cache line take turns. Then come each queue's 32-bit receipts:
    /// the one at a job's index says how many jobs from there on are done.
    pub struct MoverHost as "symlaneMoverHost" {
        /// A bit for each queue whose jobs waiting kernels should do, whatever their size.
        help_wanted: u64,
        unused: [u64; 15],
        /// For each of `launches`, the number of the last that is ending. A cache line apart from what kernels poll.
        ended: [u32; LAUNCHES],
        unused_too: [u32; 28],
    }

    /// The right to do one queue's jobs, on a cache line of its own.
    pub struct Claim as "symlaneMoverClaim" {
        word: u64,
        unused: [u64; 15],
    }

    /// What the blocks of a launch share, so that they end together.
    pub struct LaunchState as "symlaneMoverLaunchState" {
        /// Changes whenever one of them has had work.
        activity: u32,
        /// The number of the last launch in which one has ended.
        ended: u32,
        unused: [u32; 30],
    }

    /// The part in device memory.
    pub struct Mover as "symlaneMover" {
        claims: [Claim; QUEUES],
        launches: [LaunchState; LAUNCHES],
        host: DevicePtr<MoverHost>,
    }

    /// The argument of the mover kernel, whose block i serves queue `firstQueue + i`.
    pub struct MoverLaunch as "symlaneMoverLaunch" {
        mover: DevicePtr<Mover>,
        first_queue: u32,
        /// Its index in `launches`, and its number there.
        state: u32,
        number: u32,
        /// It ends after so many cycles without work, and after so many in all.
        idle_cycles: u32,
        max_cycles: u32,
        /// Nonzero if waiting for a claim counts as work. A holder in another context cannot run meanwhile.
        awaits_claims: u32,
    }
}

/// `symlane/abi/mover.h`.
pub const HEADER: Header = Header {
    file: "mover.h",
    includes: &[],
    items: &[LIMITS, JobKind::ITEM, MoverHost::ITEM, Claim::ITEM, LaunchState::ITEM, Mover::ITEM, MoverLaunch::ITEM],
};
