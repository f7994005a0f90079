//! Moving bytes between device memory and the host buffers that a network can reach.

mod buffers;
mod copier;
mod driver;
mod runs;

use std::os::fd::OwnedFd;
use std::ptr::NonNull;

#[cfg(test)]
pub(super) use buffers::Pages;
pub(super) use buffers::{Buffer, ENVELOPE_BYTES, Pool};
pub(super) use copier::{Copier, Ticket};
pub(crate) use driver::gpu;
pub(crate) use runs::{Piece, Run};

use crate::base::error::Result;

/// What a transport needs of the GPU whose memory it serves.
pub(crate) trait Gpu: Send + Sync {
    /// Host memory that the copy engines reach without the CPU, aligned to a page.
    fn pinned(&self, len: usize) -> Result<Box<dyn HostMemory>>;

    /// A queue that runs beside the user's kernels and the queues of the other direction.
    fn copy_queue(&self, mostly: Direction) -> Result<Box<dyn CopyQueue>>;

    /// A dma-buf that covers the range, and the range's offset in it, if the driver can export one.
    fn dma_buf(&self, address: usize, len: u64) -> Option<(OwnedFd, u64)>;

    /// Such as `0000:1b:00.0`.
    fn pci_address(&self) -> Option<String>;

    fn vendor(&self) -> Vendor;

    /// The driver's number for this GPU.
    fn ordinal(&self) -> i32;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Amd,
    Nvidia,
}

/// Host memory that is freed when dropped.
pub(crate) trait HostMemory: Send + Sync {
    fn start(&self) -> NonNull<u8>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    ToHost,
    ToDevice,
}

/// A store of 4 or 8 aligned bytes to device memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    pub address: usize,
    pub value: u64,
    pub wide: bool,
}

/// Asynchronous work on device memory. Each call takes effect after all earlier calls.
///
/// # Safety
/// For each unsafe method: the memory named must stay valid, and the host's must be pinned and left alone, until a
/// later mark has been reached.
pub(crate) trait CopyQueue: Send {
    /// Copies the pieces in any order.
    unsafe fn copy(&mut self, direction: Direction, pieces: &[Piece]) -> Result<()>;

    unsafe fn copy_run(&mut self, direction: Direction, run: &Run) -> Result<()>;

    /// Stores the words, each after the one before.
    unsafe fn store(&mut self, words: &[Word]) -> Result<()>;

    /// Puts a mark behind the work so far.
    fn mark(&mut self) -> Result<()>;

    /// Whether the oldest mark has been reached, in which case it is forgotten.
    fn take_mark(&mut self) -> Result<bool>;
}
