//! The host's one-sided calls: their state on the device, and what their kernels are launched with.

use crate::collectives::Operand;
use crate::comm::{DevComm, ResourceHandle};
use crate::declare::{Declared, Header};

shared_constants! { LIMITS {
    /// The most puts, and the most waits, of one launch. That keeps its arguments under 4 KiB.
    LAUNCH_PUTS as "SYMLANE_LAUNCH_PUTS": usize = 56,
    LAUNCH_WAITS as "SYMLANE_LAUNCH_WAITS": usize = 256,
    /// Blocks take turns at pieces of this size.
    PUT_PIECE_BYTES as "SYMLANE_PUT_PIECE_BYTES": u64 = 64 << 10,
} }

shared_struct! {
    /// The counts of one signal between this rank and one peer. Over the network a GIN signal stands for the first
    /// three.
    pub struct SignalCounts as "symlaneSignalCounts" {
        /// The peer's `sent`.
        arrived: u64,
        /// How many signals to the peer have their number, and how many of those have been stored there.
        numbered: u64,
        sent: u64,
        /// How many of the peer's signals have been waited for.
        awaited: u64,
    }

    /// Its buffer is a unit that holds the lock on the staging, two halves of staging, and then the counts. Those and
    /// the GIN signals have a row for each slot, and in it an entry for each rank.
    pub struct OneSidedHandle as "symlaneOneSidedHandle" {
        buf_handle: ResourceHandle,
        signal0: u32,
        /// The size of a half.
        staging_bytes: u64,
    }

    /// One put with its signal.
    pub struct Put as "symlanePut" {
        /// Its window is only for the network, which reads a source that has none through the staging.
        source: Operand,
        /// Its address is null if the peer's memory is not mapped.
        target: Operand,
        bytes: u64,
        peer: i32,
        /// The context times the signals of each, plus the signal.
        slot: u32,
    }

    /// The argument of the kernel for puts.
    pub struct PutLaunch as "symlanePutLaunch" {
        comm: DevComm,
        handle: OneSidedHandle,
        n_puts: u32,
        /// Whether it copies to mapped peers, and whether it does the rest. Only a grid of one block does the rest.
        copies: u16,
        signals: u16,
        puts: [Put; LAUNCH_PUTS],
    }

    /// A wait for `count` more signals.
    pub struct SignalWait as "symlaneSignalWait" {
        count: u32,
        peer: i32,
        slot: u32,
    }

    /// The argument of the kernel for waits.
    pub struct WaitLaunch as "symlaneWaitLaunch" {
        comm: DevComm,
        handle: OneSidedHandle,
        n_waits: u64,
        waits: [SignalWait; LAUNCH_WAITS],
    }
}

static_assertions::const_assert!(size_of::<PutLaunch>() <= 4096 && size_of::<WaitLaunch>() <= 4096);

/// `symlane/abi/one_sided.h`.
pub const HEADER: Header = Header {
    file: "one_sided.h",
    includes: &["symlane/abi/collectives.h"],
    items: &[
        LIMITS,
        SignalCounts::ITEM,
        OneSidedHandle::ITEM,
        Put::ITEM,
        PutLaunch::ITEM,
        SignalWait::ITEM,
        WaitLaunch::ITEM,
    ],
};
