//! The library's own working memory, on the host and on the device.
//!
//! A GPU driver waits for every running kernel before it frees either kind. So a dropped buffer is kept for the next
//! of its size instead, and a process holds as much as it once needed at the same time.

use std::sync::Mutex;

use super::backend::released;
use super::device::DeviceKey;
use super::memory::{size_class, whole_units};
use super::{CopyOp, Device, Stream};
use crate::base::error::{Context, Result};
use crate::base::sync::lock;

const PAGE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Class {
    device: DeviceKey,
    pinned: bool,
    capacity: usize,
}

static SPARE: Mutex<Vec<(Class, u64)>> = Mutex::new(Vec::new());

#[derive(Debug)]
struct Block {
    class: Class,
    address: u64,
}

impl Block {
    fn take(device: &Device, pinned: bool, len: usize) -> Result<Self> {
        let capacity = size_class(whole_units(len.max(1), PAGE)?);
        let class = Class { device: device.key(), pinned, capacity };
        let spare = {
            let mut spare = lock(&SPARE);
            // The oldest first: a kernel that outlives its communicator is least likely to be using that one.
            spare.iter().position(|(kept, _)| *kept == class).map(|at| spare.remove(at).1)
        };
        let address = match spare {
            Some(address) => Ok(address),
            None if pinned => device.driver.allocate_pinned(device.real, capacity),
            None => device.driver.allocate_device(device.real, capacity),
        };
        let kind = if pinned { "pinned host" } else { "device" };
        Ok(Self { class, address: address.with_context(|| format!("cannot allocate {len} bytes of {kind} memory"))? })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        lock(&SPARE).push((self.class, self.address));
    }
}

/// Pinned, page-aligned host memory that kernels reach at the same address, coherently. It starts as zeros.
#[derive(Debug)]
pub(crate) struct HostBuffer {
    block: Block,
    len: usize,
}

impl HostBuffer {
    pub(crate) fn new(device: &Device, len: usize) -> Result<Self> {
        let buffer = Self { block: Block::take(device, true, len)?, len };
        // SAFETY: the block is ours alone and holds at least `len` bytes.
        unsafe { buffer.as_ptr().write_bytes(0, len) };
        Ok(buffer)
    }

    pub(crate) fn as_ptr(&self) -> *mut u8 {
        self.block.address as *mut u8
    }

    pub(crate) fn address(&self) -> u64 {
        self.block.address
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}

/// Device memory that is not shared with peers, aligned to 256 bytes.
#[derive(Debug)]
pub(crate) struct DeviceBuffer(Block);

impl DeviceBuffer {
    /// `len` zeros, in place when this returns.
    pub(crate) fn zeroed(device: &Device, len: usize) -> Result<Self> {
        let buffer = Self(Block::take(device, false, len)?);
        // SAFETY: the block is ours alone and holds at least `len` bytes.
        unsafe { device.fill(buffer.address(), 0, len) }?;
        Ok(buffer)
    }

    /// A copy of `bytes`, in place when this returns.
    pub(crate) fn holding(device: &Device, bytes: &[u8]) -> Result<Self> {
        let buffer = Self(Block::take(device, false, bytes.len())?);
        // SAFETY: as in `zeroed`.
        unsafe { device.upload(buffer.address(), bytes) }?;
        Ok(buffer)
    }

    pub(crate) fn address(&self) -> u64 {
        self.0.address
    }
}

/// Transfers that are complete on return. They use a private stream or none, so they wait for none of the user's work.
impl Device {
    /// # Safety
    /// The range must be device memory to which no Rust reference points.
    pub(crate) unsafe fn fill(&self, address: u64, byte: u8, len: usize) -> Result<()> {
        if let Some(direct) = self.direct() {
            // SAFETY: the caller's promise.
            return unsafe { direct.fill(address, byte, len) };
        }
        let stream = Stream::new(self)?;
        // SAFETY: the caller's promise lasts until the stream is idle.
        unsafe { stream.fill(address, byte, len) }?;
        stream.synchronize()
    }

    /// # Safety
    /// `bytes.len()` bytes at `address` must be device memory to which no Rust reference points.
    pub(crate) unsafe fn upload(&self, address: u64, bytes: &[u8]) -> Result<()> {
        if let Some(direct) = self.direct() {
            // SAFETY: the caller's promise.
            return unsafe { direct.upload(&[CopyOp { to: address, from: bytes.as_ptr() as u64, len: bytes.len() }]) };
        }
        let stream = Stream::new(self)?;
        let stage = HostBuffer::new(self, bytes.len().min(STAGE_BYTES))?;
        for (piece, to) in bytes.chunks(STAGE_BYTES).zip((address..).step_by(STAGE_BYTES)) {
            // SAFETY: the piece fits the stage, which is idle, and the caller vouches for the destination.
            unsafe {
                stage.as_ptr().copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                stream.copy(to, stage.address(), piece.len())?;
            }
            stream.synchronize()?;
        }
        Ok(())
    }

    /// # Safety
    /// `bytes.len()` bytes at `address` must be device memory.
    pub(crate) unsafe fn download(&self, bytes: &mut [u8], address: u64) -> Result<()> {
        if let Some(direct) = self.direct() {
            // SAFETY: the caller's promise.
            return unsafe {
                direct.download(&[CopyOp { to: bytes.as_mut_ptr() as u64, from: address, len: bytes.len() }])
            };
        }
        let stream = Stream::new(self)?;
        let stage = HostBuffer::new(self, bytes.len().min(STAGE_BYTES))?;
        for (piece, from) in bytes.chunks_mut(STAGE_BYTES).zip((address..).step_by(STAGE_BYTES)) {
            // SAFETY: the piece fits the stage, and the caller vouches for the source.
            unsafe { stream.copy(stage.address(), from, piece.len()) }?;
            stream.synchronize()?;
            // SAFETY: the copy into the stage has ended.
            unsafe { stage.as_ptr().copy_to_nonoverlapping(piece.as_mut_ptr(), piece.len()) };
        }
        Ok(())
    }
}

/// Transfers go through pinned memory, since a driver may wait for other streams to copy pageable memory.
const STAGE_BYTES: usize = 4 << 20;

/// What lies behind host addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HostKind {
    Memory,
    /// Another device's registers, such as a NIC's doorbell page.
    Io,
}

/// Someone else's host range, made reachable for kernels. Unlike the rest, dropping it may wait for running kernels.
#[derive(Debug)]
pub(crate) struct HostRegistration {
    device: Device,
    host_address: u64,
    address: u64,
}

impl HostRegistration {
    /// # Safety
    /// The range must stay mapped until the registration is dropped.
    pub(crate) unsafe fn new(device: &Device, start: *mut u8, len: usize, kind: HostKind) -> Result<Self> {
        let host_address = start as u64;
        // SAFETY: the caller's promise.
        let address = unsafe { device.driver.register_host(device.real, host_address, len, kind) }?;
        Ok(Self { device: *device, host_address, address })
    }

    /// Where kernels reach the first byte.
    pub(crate) fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for HostRegistration {
    fn drop(&mut self) {
        // SAFETY: the range is the one that `new` registered.
        released(unsafe { self.device.driver.unregister_host(self.device.real, self.host_address) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::Platform;

    #[test]
    fn a_dropped_buffer_is_reused_and_starts_as_zeros_again() {
        // A size that no other test takes from the shared pool.
        let (device, len) = (Platform::Cpu.device(0).unwrap(), 13 * STAGE_BYTES / 8 + 5);
        let pattern: Vec<u8> = (0..len).map(|index| (index % 251) as u8).collect();
        let contents = |buffer: &DeviceBuffer| {
            let mut bytes = vec![1; len];
            // SAFETY: the buffer has `len` bytes.
            unsafe { device.download(&mut bytes, buffer.address()) }.unwrap();
            (buffer.address(), bytes)
        };
        let (address, bytes) = contents(&DeviceBuffer::holding(&device, &pattern).unwrap());
        assert!(bytes == pattern);
        assert!(contents(&DeviceBuffer::zeroed(&device, len).unwrap()) == (address, vec![0; len]));
    }
}
