//! Flags that a stream writes and waits for, between its copies.
//!
//! A flag is 64 bits, of which streams write only the lower half. A wait compares the whole, as a signed number. So
//! with one store to the upper half the host lets every wait pass, or none, whatever streams write afterwards.

use crate::declare::{Declared, DevicePtr, Header};

shared_constants! { LIMITS {
    /// The most operations that a stream is given at once.
    LAUNCH_FLAG_OPS as "SYMLANE_LAUNCH_FLAG_OPS": usize = 128,
} }

shared_struct! {
    /// A write, which follows all of the stream's earlier work, or a wait.
    pub struct FlagOp as "symlaneFlagOp" {
        flag: DevicePtr<u64>,
        value: u32,
        /// Nonzero to wait until the flag is at least `value`.
        waits: u32,
    }

    /// The argument of the kernel that does them where streams cannot.
    pub struct FlagLaunch as "symlaneFlagLaunch" {
        n_ops: u64,
        ops: [FlagOp; LAUNCH_FLAG_OPS],
    }
}

/// `symlane/abi/flags.h`.
pub const HEADER: Header = Header { file: "flags.h", includes: &[], items: &[LIMITS, FlagOp::ITEM, FlagLaunch::ITEM] };
