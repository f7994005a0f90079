//! Moving bytes between device memory and the host buffers that a network can reach.

mod buffers;
mod copier;
mod driver;

use std::os::fd::OwnedFd;
use std::ptr::NonNull;

#[cfg(test)]
pub(super) use buffers::Pages;
pub(super) use buffers::{Attachment, Buffer, ENVELOPE_BYTES, Pool};
pub(super) use copier::{Copier, Ticket};
pub(crate) use driver::gpu;

use crate::base::error::Result;

/// What a transport needs of the GPU whose memory it serves.
pub(crate) trait Gpu: Send + Sync {
    /// Host memory that the GPU reaches without the CPU, aligned to a page.
    fn pinned(&self, len: usize) -> Result<Box<dyn HostMemory>>;

    /// A queue that runs beside the user's kernels and the other queues. The first one is the quickest to start.
    fn copy_queue(&self) -> Result<Box<dyn CopyQueue>>;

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

/// One contiguous copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub host: usize,
    pub device: usize,
    pub len: usize,
}

/// A change to an aligned word of device memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    pub address: usize,
    pub value: u64,
    pub kind: WordKind,
}

/// From `Store` on, whoever sees the change also sees all earlier work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WordKind {
    Put32,
    Put64,
    Store,
    Add,
    /// The value is the address of a pinned `Atomic`, which gets the word's old value.
    Atomic,
}

/// Asynchronous work on device memory. Each call takes effect after all earlier calls, and none waits for a kernel.
///
/// # Safety
/// For each unsafe method: the memory named must stay valid, and the host's must be pinned and left alone, until a
/// later mark has been reached.
pub(crate) trait CopyQueue: Send {
    /// Whether it takes adds and atomic operations, which are then atomic against kernels' own.
    fn has_atomics(&self) -> bool;

    /// Copies the pieces in any order.
    unsafe fn copy(&mut self, direction: Direction, pieces: &[Piece]) -> Result<()>;

    /// Changes the words, each after the one before.
    unsafe fn store(&mut self, words: &[Word]) -> Result<()>;

    /// Moves the work on. It must be called until all marks have been reached.
    fn tend(&mut self) -> Result<()>;

    /// Puts a mark behind the work so far.
    fn mark(&mut self);

    /// Whether the oldest mark has been reached, in which case it is forgotten.
    fn take_mark(&mut self) -> bool;
}
