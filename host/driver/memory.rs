//! Virtual memory: allocations without an address, and address ranges to map them in.

use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::{Mutex, MutexGuard};

use super::backend::{Handle, released};
use super::{Device, Platform};
use crate::base::error::{Context, Error, Result};
use crate::base::sync::lock;

/// Ranks that are threads map and unmap the same allocation at the same moment, and NVIDIA's driver corrupts the heap
/// when they do. Handles cannot tell us which allocations are the same, so one lock serves all.
static MAPPINGS: Mutex<()> = Mutex::new(());

/// HIP's map and unmap wait for running kernels, which may be waiting for another thread's, so it has no such lock.
fn lock_mappings(device: &Device) -> Option<MutexGuard<'static, ()>> {
    (device.platform() != Platform::Hip).then(|| lock(&MAPPINGS))
}

/// A reference to one allocation. The allocation lives until its last reference and its last mapping are gone.
#[derive(Debug)]
pub(crate) struct Memory {
    pub(super) device: Device,
    pub(super) handle: Handle,
    pub(super) size: usize,
}

impl Memory {
    /// Allocates `size` bytes, rounded up to the granularity. The contents are unspecified.
    pub(crate) fn new(device: &Device, size: usize) -> Result<Self> {
        let size = whole_units(size, device.granularity())?;
        let handle = device.driver.create_memory(device.real, size);
        Ok(Self { device: *device, handle: handle.with_context(|| format!("cannot allocate {size} bytes"))?, size })
    }

    /// The allocation that is mapped at `address`, and the address of its first byte. `None` for memory that did not
    /// come from the virtual memory calls.
    pub(crate) fn retain(device: &Device, address: u64) -> Result<Option<(Self, u64)>> {
        let Some((memory, base)) = Self::as_reported(device, address)? else { return Ok(None) };
        let base = if base == 0 { memory.search_base(address)? } else { base };
        Ok(Some((memory, base)))
    }

    fn as_reported(device: &Device, address: u64) -> Result<Option<(Self, u64)>> {
        let backing = device.driver.retain_memory(device.real, address)?;
        Ok(backing.map(|found| (Self { device: *device, handle: found.memory, size: found.size }, found.base)))
    }

    /// Walks down from an address of this allocation to where another begins. It may be mapped several times in a row.
    fn search_base(&self, address: u64) -> Result<u64> {
        let unit = self.device.granularity() as u64;
        let mut first = address - address % unit;
        while self.is_mapped_at(first - unit)? {
            first -= unit;
        }
        Ok(address - (address - first) % self.size as u64)
    }

    /// A handle names one allocation for as long as that lives, which this reference or a mapping sees to.
    pub(crate) fn is_mapped_at(&self, address: u64) -> Result<bool> {
        Ok(Self::as_reported(&self.device, address)?.is_some_and(|(there, _)| there.handle == self.handle))
    }

    /// Takes up what [`Self::export`] gave, in this process or another of the host. `size` is the exporter's.
    pub(crate) fn import(device: &Device, descriptor: BorrowedFd<'_>, size: usize) -> Result<Self> {
        let handle = device.driver.import_memory(device.real, descriptor).context("cannot import a peer's memory")?;
        Ok(Self { device: *device, handle, size })
    }

    pub(crate) fn export(&self) -> Result<OwnedFd> {
        self.device.driver.export_memory(self.device.real, self.handle).context(
            "cannot share the memory with peers (an allocation of your own needs the POSIX file descriptor handle type)",
        )
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let _alone = lock_mappings(&self.device);
        released(self.device.driver.release_memory(self.device.real, self.handle));
    }
}

/// A range of addresses. Dropping it unmaps what was mapped there.
#[derive(Debug)]
pub(crate) struct Reservation {
    device: Device,
    address: u64,
    size: usize,
    mapped: Vec<(u64, usize)>,
}

impl Reservation {
    /// Reserves `size` bytes, rounded up to the granularity, at a multiple of the granularity.
    pub(crate) fn new(device: &Device, size: usize) -> Result<Self> {
        Self::aligned(device, size, device.granularity())
    }

    /// Like [`Self::new`], at a multiple of `alignment`, which is a power of two.
    pub(crate) fn aligned(device: &Device, size: usize, alignment: usize) -> Result<Self> {
        let size = whole_units(size, device.granularity())?;
        let address = device.driver.reserve(device.real, size, alignment.max(device.granularity()));
        let address = address.with_context(|| format!("cannot reserve {size} bytes of addresses"))?;
        Ok(Self { device: *device, address, size, mapped: Vec::new() })
    }

    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// Maps all of `memory` (no driver maps a part) at `offset`, for this reservation's device to read and write.
    /// `memory` may be dropped afterwards.
    pub(crate) fn map(&mut self, offset: usize, memory: &Memory) -> Result<()> {
        let Self { device, .. } = *self;
        if !offset.is_multiple_of(device.granularity()) || memory.size > self.size.saturating_sub(offset) {
            return Err(Error::internal(format!(
                "{} bytes cannot be mapped at offset {offset} of a range of {}",
                memory.size, self.size
            )));
        }
        let address = self.address + offset as u64;
        let _alone = lock_mappings(&self.device);
        // SAFETY: the range lies in this reservation, which nothing else can be using for Rust's own data.
        unsafe { device.driver.map(device.real, address, memory.size, memory.handle) }.context("cannot map memory")?;
        self.mapped.push((address, memory.size));
        // HIP gives a copy between the host and this mapping to the device that owns the memory, whatever the stream.
        let owner = (device.platform() == Platform::Hip && memory.device.real != device.real).then_some(memory.device);
        // SAFETY: the range has just been mapped.
        let allow = |to: Device| unsafe { device.driver.set_access(to.real, address, memory.size, true) };
        [device].into_iter().chain(owner).try_for_each(allow).with_context(|| {
            format!("{device} cannot reach the memory (if it is a peer's, NCCL_LSA_TEAM_SIZE=1 does without)")
        })
    }

    /// For a range with one mapping, of its device's own memory, which the program will name in its own copies.
    pub(crate) fn open_to_peers(&self) -> Result<()> {
        let Device { driver, real, .. } = self.device;
        // SAFETY: the ranges are this reservation's mappings.
        self.mapped.iter().try_for_each(|&(address, size)| unsafe { driver.open_to_peers(real, address, size) })
    }

    /// Makes every later access by a GPU's kernel fault. It does nothing on the CPU.
    pub(crate) fn revoke_access(&self) -> Result<()> {
        let Device { driver, real, .. } = self.device;
        let _alone = lock_mappings(&self.device);
        // SAFETY: the ranges are this reservation's mappings, and the host never loads or stores at a GPU's addresses.
        self.mapped.iter().try_for_each(|&(address, size)| unsafe { driver.set_access(real, address, size, false) })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let Device { driver, real, .. } = self.device;
        let _alone = lock_mappings(&self.device);
        // SAFETY: the ranges are this reservation's, and whoever uses them has promised to keep it alive.
        unsafe {
            for &(address, size) in &self.mapped {
                released(driver.unmap(real, address, size));
            }
            released(driver.unreserve(real, self.address, self.size));
        }
    }
}

impl Device {
    /// A dma-buf for a range of whole pages of mapped memory, and the range's offset in it. `None` where the device
    /// cannot make one.
    pub(crate) fn export_dma_buf(&self, address: u64, size: usize) -> Result<Option<(OwnedFd, u64)>> {
        self.info().dma_buf.then(|| self.driver.export_dma_buf(self.real, address, size)).transpose()
    }
}

/// Rounds up to one of eight sizes in each doubling. That wastes at most an eighth, and lets things of nearly one size
/// be reused for each other. A multiple of a power of two stays one.
pub(super) fn size_class(size: usize) -> usize {
    size.next_multiple_of(1 << size.max(1).ilog2().saturating_sub(3))
}

pub(super) fn whole_units(size: usize, unit: usize) -> Result<usize> {
    size.checked_next_multiple_of(unit)
        .filter(|&rounded| rounded > 0 && isize::try_from(rounded).is_ok())
        .ok_or_else(|| Error::invalid_argument(format!("{size} bytes is not a size that can be allocated")))
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsFd;

    use super::*;

    #[test]
    fn mappings_of_one_allocation_share_its_bytes_and_outlive_its_handles() {
        let device = Platform::Cpu.device(0).unwrap();
        let unit = device.granularity();
        let own = Memory::new(&device, unit + 1).unwrap();
        let imported = Memory::import(&device, own.export().unwrap().as_fd(), own.size()).unwrap();
        let mut range = Reservation::aligned(&device, 5 * unit, 2 << 20).unwrap();
        assert!(range.address().is_multiple_of(2 << 20));
        range.map(0, &own).unwrap();
        assert!(range.map(4 * unit, &imported).is_err() && range.map(3 * unit - 1, &imported).is_err());
        range.map(3 * unit, &imported).unwrap();
        drop((own, imported));

        let at = |offset: usize| range.address() + offset as u64;
        let mut read = [0; 3];
        // SAFETY: both ranges are mapped, and are this test's alone.
        unsafe { device.upload(at(unit), b"abc").and_then(|()| device.download(&mut read, at(4 * unit))) }.unwrap();
        assert_eq!(&read, b"abc");
        let (retained, base) = Memory::retain(&device, at(2 * unit - 1)).unwrap().unwrap();
        assert_eq!((retained.size(), base), (2 * unit, at(0)));
        assert!(Memory::retain(&device, at(2 * unit)).unwrap().is_none());
    }

    #[test]
    fn sizes_that_cannot_be_allocated_are_refused() {
        assert!([0, usize::MAX, usize::MAX / 2].iter().all(|&size| whole_units(size, 4096).is_err()));
    }
}
