//! GIN as kernels see it.

use crate::declare::{Declared, Header};

shared_struct! {
    /// A pool of GIN barriers.
    pub struct GinBarrierHandle as "ncclGinBarrierHandle" {
        signal0: u32,
        n_barriers: i32,
    }

    /// What GIN knows of a window.
    pub struct WindowGin as "symlaneWindowGin" {
        id: u64,
    }

    /// What GIN knows of a device communicator.
    pub struct DevGin as "symlaneDevGin" {
        signal_count: u32,
        counter_count: u32,
    }
}

/// `symlane/abi/gin.h`.
pub const HEADER: Header =
    Header { file: "gin.h", includes: &[], items: &[GinBarrierHandle::ITEM, WindowGin::ITEM, DevGin::ITEM] };
