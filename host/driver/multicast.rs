//! Hardware multicast: one address that stands for the same offset in several GPUs' memory.
//!
//! One member makes the object and the others import it, which adds each one's device. Only when all have done so may
//! any of them [`Multicast::bind`], and only when all have bound may the address be used.

use std::ops::Range;
use std::os::fd::{BorrowedFd, OwnedFd};

use super::backend::{MulticastDriver, released};
use super::{Device, Memory, Reservation};
use crate::base::error::{Context, Error, Result};

/// One member's part in a multicast object. Members must be distinct GPUs.
#[derive(Debug)]
pub(crate) struct Multicast {
    mapping: Option<Reservation>,
    bound: Vec<Range<usize>>,
    object: Memory,
}

impl Multicast {
    /// The unit of an object's size, and of the offset of the memory that is bound to it.
    pub(crate) fn granularity(device: &Device, members: usize) -> Result<usize> {
        driver(device)?.granularity(device.real, members)
    }

    pub(crate) fn new(device: &Device, members: usize, size: usize) -> Result<Self> {
        let handle = driver(device)?.create(device.real, members, size).context("cannot make a multicast object")?;
        Self::join(Memory { device: *device, handle, size })
    }

    pub(crate) fn import(device: &Device, descriptor: BorrowedFd<'_>, size: usize) -> Result<Self> {
        Self::join(Memory::import(device, descriptor, size)?)
    }

    fn join(object: Memory) -> Result<Self> {
        let device = &object.device;
        driver(device)?.add_device(device.real, object.handle).context("cannot join a multicast object")?;
        Ok(Self { mapping: None, bound: Vec::new(), object })
    }

    pub(crate) fn export(&self) -> Result<OwnedFd> {
        self.object.export()
    }

    /// Whether the hardware can serve this memory: it must be shareable, and on its device rather than the host.
    pub(crate) fn can_bind(memory: &Memory) -> Result<bool> {
        driver(&memory.device)?.can_bind(memory.device.real, memory.handle)
    }

    /// Backs this member's copy with `pieces`, end to end from `offset` on, and returns the multicast address of that
    /// byte. The driver blocks here until every member has joined, with no deadline, so the caller must know that they
    /// have.
    pub(crate) fn bind<'a>(&mut self, pieces: impl Iterator<Item = &'a Memory>, mut offset: usize) -> Result<u64> {
        let Memory { ref device, handle, size } = self.object;
        for piece in pieces {
            let start = self.bound.last().map_or(0, |part| part.end);
            let part = start..size.min(start + piece.size.saturating_sub(offset));
            if !part.is_empty() {
                let bound = driver(device)?.bind(device.real, handle, part.clone(), piece.handle, offset);
                bound.context("cannot bind memory to a multicast object (is the NVLink fabric manager running?)")?;
                self.bound.push(part);
            }
            offset = offset.saturating_sub(piece.size);
        }
        let mut mapping = Reservation::new(device, size)?;
        mapping.map(0, &self.object)?;
        Ok(self.mapping.insert(mapping).address())
    }
}

impl Drop for Multicast {
    fn drop(&mut self) {
        self.mapping = None;
        let Memory { ref device, handle, .. } = self.object;
        for part in self.bound.drain(..) {
            released(driver(device).and_then(|driver| driver.unbind(device.real, handle, part)));
        }
    }
}

fn driver(device: &Device) -> Result<&'static dyn MulticastDriver> {
    let driver = device.driver.multicast().filter(|_| device.info().multicast);
    driver.ok_or_else(|| Error::invalid_usage(format!("{device} has no hardware multicast")))
}
