//! [`Gpu`] for a real device.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::ptr::NonNull;
use std::sync::Arc;

use symlane_device_api::mover::JobKind;

use super::{CopyQueue, Direction, Gpu, HostMemory, Piece, Vendor, Word, WordKind};
use crate::base::error::{Error, Result};
use crate::driver::{CopyOp, Device, Direct, HostBuffer, Platform, Write};
use crate::mover::{Job, JobQueue, Mover, Use};

struct DriverGpu {
    device: Device,
    mover: Option<Arc<Mover>>,
}

/// The device as a transport needs it, unless the CPU reaches its memory anyway. To stage, a device that needs a mover
/// must be given one.
pub(crate) fn gpu(device: &Device, mover: Option<Arc<Mover>>) -> Option<Arc<dyn Gpu>> {
    (!device.host_can_access()).then(|| Arc::new(DriverGpu { device: *device, mover }) as _)
}

impl Gpu for DriverGpu {
    fn pinned(&self, len: usize) -> Result<Box<dyn HostMemory>> {
        Ok(Box::new(HostBuffer::new(&self.device, len)?))
    }

    fn copy_queue(&self) -> Result<Box<dyn CopyQueue>> {
        match (&self.mover, self.device.direct()) {
            (Some(mover), _) => Ok(Box::new(Jobs { queue: mover.queue(Use::Network)?, marks: VecDeque::new() })),
            (None, Some(direct)) => Ok(Box::new(DirectQueue { direct, copies: Vec::new() })),
            (None, None) => Err(Error::internal("a transport has no way to the device's memory")),
        }
    }

    fn dma_buf(&self, address: usize, len: u64) -> Option<(OwnedFd, u64)> {
        let page = rustix::param::page_size();
        let offset = address % page;
        let exported =
            self.device.export_dma_buf((address - offset) as u64, (offset + len as usize).next_multiple_of(page));
        let (buffer, start) = exported.inspect_err(|error| log!(DEBUG, "no dma-buf: {error}")).ok()??;
        Some((buffer, start + offset as u64))
    }

    fn pci_address(&self) -> Option<String> {
        self.device.info().pci_address.clone()
    }

    fn vendor(&self) -> Vendor {
        if self.device.platform() == Platform::Cuda { Vendor::Nvidia } else { Vendor::Amd }
    }

    fn ordinal(&self) -> i32 {
        self.device.driver_ordinal() as i32
    }
}

impl HostMemory for HostBuffer {
    fn start(&self) -> NonNull<u8> {
        NonNull::new(self.as_ptr()).expect("an allocation is never at address 0")
    }
}

fn as_copy(direction: Direction, &Piece { host, device, len }: &Piece) -> CopyOp {
    let (to, from) = if direction == Direction::ToHost { (host, device) } else { (device, host) };
    CopyOp { to: to as u64, from: from as u64, len }
}

/// Leaves its work to kernels.
struct Jobs {
    queue: JobQueue,
    marks: VecDeque<u64>,
}

impl Jobs {
    /// The first job follows those of earlier calls.
    ///
    /// # Safety
    /// As for [`CopyQueue`].
    unsafe fn submit(&mut self, mut jobs: impl Iterator<Item = Job>) -> Result<()> {
        // SAFETY: the caller's promise.
        jobs.next().map(Job::ordered).into_iter().chain(jobs).for_each(|job| unsafe { self.queue.push(job) });
        Ok(())
    }
}

impl CopyQueue for Jobs {
    fn has_atomics(&self) -> bool {
        true
    }

    unsafe fn copy(&mut self, direction: Direction, pieces: &[Piece]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.submit(pieces.iter().flat_map(|piece| Job::copies(as_copy(direction, piece)))) }
    }

    unsafe fn store(&mut self, words: &[Word]) -> Result<()> {
        let job = |&Word { address, value, kind }: &Word| {
            let kind = match kind {
                WordKind::Put32 => JobKind::PUT_32,
                WordKind::Put64 => JobKind::PUT_64,
                WordKind::Store => JobKind::STORE,
                WordKind::Add => JobKind::ADD,
                WordKind::Atomic => JobKind::ATOMIC,
            };
            Job::new(kind, address as u64, value).ordered()
        };
        // SAFETY: the caller's promise.
        unsafe { self.submit(words.iter().map(job)) }
    }

    fn tend(&mut self) -> Result<()> {
        self.queue.tend()
    }

    fn mark(&mut self) {
        self.marks.push_back(self.queue.posted());
    }

    fn take_mark(&mut self) -> bool {
        let is_reached = self.marks.front().is_some_and(|&mark| mark <= self.queue.done());
        is_reached && self.marks.pop_front().is_some()
    }
}

/// Does its work within each call, so every mark has been reached.
struct DirectQueue {
    direct: &'static Direct,
    copies: Vec<CopyOp>,
}

impl CopyQueue for DirectQueue {
    fn has_atomics(&self) -> bool {
        false
    }

    unsafe fn copy(&mut self, direction: Direction, pieces: &[Piece]) -> Result<()> {
        self.copies.clear();
        self.copies.extend(pieces.iter().map(|piece| as_copy(direction, piece)));
        // SAFETY: the caller's promise.
        unsafe {
            match direction {
                Direction::ToHost => self.direct.download(&self.copies),
                Direction::ToDevice => self.direct.upload(&self.copies),
            }
        }
    }

    unsafe fn store(&mut self, words: &[Word]) -> Result<()> {
        let write = |&Word { address, value, kind }: &Word| match kind {
            WordKind::Put32 => Write::U32 { address: address as u64, value: value as u32 },
            WordKind::Put64 | WordKind::Store => Write::U64 { address: address as u64, value },
            WordKind::Add | WordKind::Atomic => unreachable!("this queue has no atomics"),
        };
        // SAFETY: the caller's promise.
        unsafe { self.direct.write(words.iter().map(write)) }
    }

    fn tend(&mut self) -> Result<()> {
        Ok(())
    }

    fn mark(&mut self) {}

    fn take_mark(&mut self) -> bool {
        true
    }
}
