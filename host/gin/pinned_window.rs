//! A window in pinned host memory, which kernels and the network both reach without the other's help.

use std::sync::Arc;

use super::Gin;
use super::command::place_of;
use super::regions::{WindowGuard, window_region};
use crate::base::error::Result;
use crate::driver::HostBuffer;
use crate::net::{Memory, Region, RegionId};

pub(crate) struct PinnedWindow {
    /// First, so that it closes before its memory goes.
    _guard: WindowGuard,
    memory: HostBuffer,
    region: RegionId,
}

impl Gin {
    /// It starts as zeros. `id` is a window's, and the same on all ranks. Within a collective call.
    pub(crate) fn pin_window(self: &Arc<Self>, id: u64, len: usize) -> Result<PinnedWindow> {
        let (memory, region) = (HostBuffer::new(&self.topology.device, len)?, window_region(id));
        let whole =
            Region { address: memory.as_ptr() as usize, len: len as u64, memory: Memory::Host, is_strict: true };
        // SAFETY: the guard is dropped before the memory.
        Ok(PinnedWindow { _guard: unsafe { self.open(region, whole) }?, memory, region })
    }
}

impl PinnedWindow {
    pub(crate) fn address(&self) -> u64 {
        self.memory.address()
    }

    /// How kernels' commands name its first byte.
    pub(crate) fn place(&self) -> u64 {
        place_of(self.region)
    }
}
