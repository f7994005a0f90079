//! [`Gpu`] for a real device.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use super::{CopyQueue, Direction, Gpu, HostMemory, Piece, Run, Vendor, Word};
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::driver::{Copy2d, CopyOp, Device, Direct, Event, HostBuffer, Platform, Stream, Write};

/// Enough marks for every buffer of a pool, so that none is made while kernels run.
const EVENTS: usize = 24;

/// A device has few hardware queues, and a stream that shares one with a waiting kernel can stall. So only the first
/// queue in each direction, which carries the signals, has a stream to itself, and all later ones share another.
const STREAMS_PER_DIRECTION: usize = 2;

struct DriverGpu {
    device: Device,
    streams: Mutex<[Vec<Arc<Stream>>; 2]>,
}

/// The device as a transport needs it, unless the CPU reaches its memory anyway.
pub(crate) fn gpu(device: &Device) -> Option<Arc<dyn Gpu>> {
    (!device.host_can_access()).then(|| Arc::new(DriverGpu { device: *device, streams: Mutex::default() }) as _)
}

impl Gpu for DriverGpu {
    fn pinned(&self, len: usize) -> Result<Box<dyn HostMemory>> {
        Ok(Box::new(HostBuffer::new(&self.device, len)?))
    }

    fn copy_queue(&self, mostly: Direction) -> Result<Box<dyn CopyQueue>> {
        if let Some(direct) = self.device.direct() {
            return Ok(Box::new(DirectQueue { direct, copies: Vec::new() }));
        }
        let streams = &mut lock(&self.streams)[mostly as usize];
        if streams.len() < STREAMS_PER_DIRECTION {
            streams.push(Arc::new(Stream::new(&self.device)?));
        }
        Ok(Box::new(DriverQueue {
            stream: streams[streams.len() - 1].clone(),
            spare: (0..EVENTS).map(|_| Event::new(&self.device)).collect::<Result<_>>()?,
            marks: VecDeque::new(),
            copies: Vec::new(),
            writes: Vec::new(),
        }))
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

struct DriverQueue {
    stream: Arc<Stream>,
    spare: Vec<Event>,
    marks: VecDeque<Event>,
    copies: Vec<CopyOp>,
    writes: Vec<Write>,
}

/// Destination and source.
fn oriented(direction: Direction, host: usize, device: usize) -> (usize, usize) {
    if direction == Direction::ToHost { (host, device) } else { (device, host) }
}

fn as_copy(direction: Direction, piece: Piece) -> CopyOp {
    let (to, from) = oriented(direction, piece.host, piece.device);
    CopyOp { to: to as u64, from: from as u64, len: piece.len }
}

fn as_write(&Word { address, value, wide }: &Word) -> Write {
    match wide {
        true => Write::U64 { address: address as u64, value },
        false => Write::U32 { address: address as u64, value: value as u32 },
    }
}

impl CopyQueue for DriverQueue {
    unsafe fn copy(&mut self, direction: Direction, pieces: &[Piece]) -> Result<()> {
        self.copies.clear();
        self.copies.extend(pieces.iter().map(|&piece| as_copy(direction, piece)));
        // SAFETY: the caller's promise. Pieces overlap only where a kernel put twice to the same bytes with nothing
        // between, which leaves either value there.
        unsafe {
            match self.copies[..] {
                // A batch of one takes some microseconds longer.
                [CopyOp { to, from, len }] => self.stream.copy(to, from, len),
                _ => self.stream.copy_batch(&self.copies),
            }
        }
    }

    unsafe fn copy_run(&mut self, direction: Direction, run: &Run) -> Result<()> {
        let (to, from) = oriented(direction, run.first.host, run.first.device);
        let (to_pitch, from_pitch) = oriented(direction, run.host_stride, run.device_stride);
        let copy =
            Copy2d { to: to as u64, to_pitch, from: from as u64, from_pitch, width: run.first.len, rows: run.rows };
        // SAFETY: the caller's promise.
        unsafe { self.stream.copy_2d(&copy) }
    }

    unsafe fn store(&mut self, words: &[Word]) -> Result<()> {
        self.writes.clear();
        self.writes.extend(words.iter().map(as_write));
        // SAFETY: the caller's promise.
        unsafe { self.stream.write(&self.writes) }
    }

    fn mark(&mut self) -> Result<()> {
        let event = self.spare.pop().map_or_else(|| Event::new(self.stream.device()), Ok)?;
        self.stream.record(&event)?;
        self.marks.push_back(event);
        Ok(())
    }

    fn take_mark(&mut self) -> Result<bool> {
        let reached = self.marks.front().map_or(Ok(false), Event::is_done)?;
        if reached {
            self.spare.extend(self.marks.pop_front());
        }
        Ok(reached)
    }
}

/// Does its work within each call, so every mark has been reached.
struct DirectQueue {
    direct: &'static Direct,
    copies: Vec<CopyOp>,
}

impl DirectQueue {
    /// # Safety
    /// As for [`CopyQueue`].
    unsafe fn transfer(&mut self, direction: Direction, pieces: impl Iterator<Item = Piece>) -> Result<()> {
        self.copies.clear();
        self.copies.extend(pieces.map(|piece| as_copy(direction, piece)));
        // SAFETY: the caller's promise.
        unsafe {
            match direction {
                Direction::ToHost => self.direct.download(&self.copies),
                Direction::ToDevice => self.direct.upload(&self.copies),
            }
        }
    }
}

impl CopyQueue for DirectQueue {
    unsafe fn copy(&mut self, direction: Direction, pieces: &[Piece]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(direction, pieces.iter().copied()) }
    }

    unsafe fn copy_run(&mut self, direction: Direction, run: &Run) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(direction, (0..run.rows).map(|row| run.row(row))) }
    }

    unsafe fn store(&mut self, words: &[Word]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.direct.write(words.iter().map(as_write)) }
    }

    fn mark(&mut self) -> Result<()> {
        Ok(())
    }

    fn take_mark(&mut self) -> Result<bool> {
        Ok(true)
    }
}
