//! Hardware multicast: one address that stands for the same offset in several GPUs' memory.
//!
//! One member makes the object and the others import it, which adds each one's device. Only when all have done so may
//! any of them [`Multicast::bind`] a part of it, and only when all have bound that part may its addresses be used.

use std::ops::Range;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::{Arc, OnceLock};

use super::backend::{MulticastDriver, released};
use super::{Device, Memory, Reservation};
use crate::base::error::{Context, Error, Result};

/// One member's part in a multicast object. Members must be distinct GPUs.
#[derive(Debug)]
pub(crate) struct Multicast {
    /// Of the whole object, from the first bind on.
    mapping: OnceLock<Reservation>,
    object: Memory,
}

/// One member's memory behind a part of an object, which it keeps alive.
#[derive(Debug)]
pub(crate) struct MulticastBinding {
    /// The multicast address of the part's first byte.
    pub address: u64,
    bound: Vec<Range<usize>>,
    multicast: Arc<Multicast>,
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
        Ok(Self { mapping: OnceLock::new(), object })
    }

    pub(crate) fn export(&self) -> Result<OwnedFd> {
        self.object.export()
    }

    /// Whether the hardware can serve this memory: it must be shareable, and on its device rather than the host.
    pub(crate) fn can_bind(memory: &Memory) -> Result<bool> {
        driver(&memory.device)?.can_bind(memory.device.real, memory.handle)
    }

    pub(crate) fn size(&self) -> usize {
        self.object.size
    }

    /// Backs this member's copy of `range` with `pieces`, end to end from `offset` on. The driver blocks here until every
    /// member has joined, with no deadline, so the caller must know that they have.
    pub(crate) fn bind<'a>(
        self: &Arc<Self>,
        range: Range<usize>,
        pieces: impl Iterator<Item = &'a Memory>,
        mut offset: usize,
    ) -> Result<MulticastBinding> {
        let Memory { ref device, handle, .. } = self.object;
        let address = self.mapped()? + range.start as u64;
        let mut binding = MulticastBinding { address, bound: Vec::new(), multicast: self.clone() };
        for piece in pieces {
            let start = binding.bound.last().map_or(range.start, |part| part.end);
            let part = start..range.end.min(start + piece.size.saturating_sub(offset));
            if !part.is_empty() {
                driver(device)?.bind(device.real, handle, part.clone(), piece.handle, offset).context(
                    "cannot bind memory to a multicast object (the NVLink switch may have none left, or its fabric \
                     manager may not be running)",
                )?;
                binding.bound.push(part);
            }
            offset = offset.saturating_sub(piece.size);
        }
        Ok(binding)
    }

    fn mapped(&self) -> Result<u64> {
        if let Some(mapping) = self.mapping.get() {
            return Ok(mapping.address());
        }
        let mut mapping = Reservation::new(&self.object.device, self.object.size)?;
        mapping.map(0, &self.object)?;
        Ok(self.mapping.get_or_init(|| mapping).address())
    }
}

impl Drop for MulticastBinding {
    fn drop(&mut self) {
        let Memory { ref device, handle, .. } = self.multicast.object;
        for part in self.bound.drain(..) {
            released(driver(device).and_then(|driver| driver.unbind(device.real, handle, part)));
        }
    }
}

fn driver(device: &Device) -> Result<&'static dyn MulticastDriver> {
    let driver = device.driver.multicast().filter(|_| device.info().multicast);
    driver.ok_or_else(|| Error::invalid_usage(format!("{device} has no hardware multicast")))
}
