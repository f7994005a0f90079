//! Hardware multicast: one address that stands for the same offset in several GPUs' memory.
//!
//! One member makes the object and the others import it, which adds each one's device. Only when all have done so may
//! any of them [`Multicast::bind`], and only when all have bound may the address be used.

use std::os::fd::{BorrowedFd, OwnedFd};

use super::backend::{MulticastDriver, released};
use super::{Device, Memory, Reservation};
use crate::error::{Context, Error, Result};

/// One member's part in a multicast object. Members must be distinct GPUs.
#[derive(Debug)]
pub(crate) struct Multicast {
    mapping: Option<Reservation>,
    bound: bool,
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
        Ok(Self { mapping: None, bound: false, object })
    }

    pub(crate) fn export(&self) -> Result<OwnedFd> {
        self.object.export()
    }

    /// Backs this member's copy with `memory` from `offset` on, and returns the multicast address of that byte. The
    /// driver blocks here until every member has joined, with no deadline, so the caller must know that they have.
    pub(crate) fn bind(&mut self, memory: &Memory, offset: usize) -> Result<u64> {
        let Memory { ref device, handle, size } = self.object;
        let bound = driver(device)?.bind(device.real, handle, memory.handle, offset, size);
        bound.context("cannot bind memory to a multicast object (is the NVLink fabric manager running?)")?;
        self.bound = true;
        let mut mapping = Reservation::new(device, size)?;
        mapping.map(0, &self.object)?;
        Ok(self.mapping.insert(mapping).address())
    }
}

impl Drop for Multicast {
    fn drop(&mut self) {
        self.mapping = None;
        let Memory { ref device, handle, size } = self.object;
        if self.bound {
            released(driver(device).and_then(|driver| driver.unbind(device.real, handle, size)));
        }
    }
}

fn driver(device: &Device) -> Result<&'static dyn MulticastDriver> {
    let driver = device.driver.multicast().filter(|_| device.info().multicast);
    driver.ok_or_else(|| Error::invalid_usage(format!("{device} has no hardware multicast")))
}
