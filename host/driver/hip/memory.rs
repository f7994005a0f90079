//! Virtual memory, around the faults of HIP's releases.

use std::ffi::c_void;
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd, OwnedFd};
use std::ptr;
use std::sync::Once;

use super::allocations::{Import, Lent};
use super::{Hip, allocation_properties, sys, version};
use crate::base::error::{Context, Result};
use crate::driver::backend::Handle;
use crate::driver::hsa;
use crate::driver::library::on;

const DESCRIPTOR: sys::hipMemAllocationHandleType = sys::hipMemHandleTypePosixFileDescriptor;

/// `hipMemAllocationTypeUncached`, which is newer than the header behind the table.
const UNCACHED: sys::hipMemAllocationType = 0x4000_0000;
/// Before this version HIP refuses that type, or accepts it and allocates coarse-grained memory even so.
const HONOURS_UNCACHED: i32 = version(7, 13);
/// Before this version an imported descriptor is passed by address, and from it on by value.
const IMPORTS_BY_VALUE: i32 = version(7, 1);
/// Before this version, releasing an imported handle does not release HSA's.
const RELEASES_IMPORTS: i32 = version(7, 1);
/// Before this version, a reservation larger than the host's memory fails.
const RESERVES_FREELY: i32 = version(6, 4);
/// These may keep an imported descriptor itself, and use it whenever a device is first given access.
const KEEPS_DESCRIPTORS: Range<i32> = version(7, 14)..version(7, 16);

impl Hip {
    /// Allocates fine-grained memory, as RCCL asks for. In coarse-grained memory a peer's store may stay in its cache,
    /// and adds are atomic only within one GPU.
    pub(super) fn create(&self, device: usize, size: usize) -> Result<Handle> {
        let by_hip = |kind| {
            let (properties, mut memory) = (allocation_properties(device, kind), ptr::null_mut());
            let create = || on!(self, hipMemCreate(&mut memory, size, &properties, 0), device);
            self.hsa.allocations.shared(create).map(|()| memory as Handle)
        };
        if self.version >= HONOURS_UNCACHED {
            return by_hip(UNCACHED);
        }
        let adopt = |descriptor: OwnedFd| self.import(device, descriptor.as_fd());
        self.direct_of(device).gpu.create_fine_grained(size, adopt).unwrap_or_else(|| {
            static WARNED: Once = Once::new();
            WARNED.call_once(|| {
                log!(
                    WARN,
                    "HIP device {device} has only coarse-grained memory for windows, in which a running kernel may \
                     miss what peers store; set HSA_FORCE_FINE_GRAIN_PCIE=1"
                );
            });
            by_hip(sys::hipMemAllocationTypePinned)
        })
    }

    pub(super) fn export(&self, device: usize, memory: Handle) -> Result<OwnedFd> {
        // HIP 6.3 exports no handle that it has imported.
        if let Some(beneath) = self.allocations.beneath(memory) {
            return self.hsa.export(beneath);
        }
        let (_alone, mut number) = (self.hsa.allocations.exclusive(), -1);
        hsa::exported(|| {
            let out = (&raw mut number).cast();
            on!(self, hipMemExportToShareableHandle(out, memory as _, DESCRIPTOR, 0), device).map(|()| number)
        })
    }

    pub(super) fn import(&self, device: usize, descriptor: BorrowedFd<'_>) -> Result<Handle> {
        let copy = KEEPS_DESCRIPTORS.contains(&self.version).then(|| descriptor.try_clone_to_owned());
        let copy = copy.transpose().context("cannot copy a descriptor")?;
        let file = rustix::fs::fstat(descriptor).map(|status| (status.st_dev, status.st_ino)).context("fstat")?;
        let (mut memory, mut number) = (ptr::null_mut(), copy.as_ref().map_or(descriptor, AsFd::as_fd).as_raw_fd());
        let shared = if self.version >= IMPORTS_BY_VALUE { number as *mut c_void } else { (&raw mut number).cast() };
        let alone = self.hsa.allocations.exclusive();
        on!(self, hipMemImportFromShareableHandle(&mut memory, shared, DESCRIPTOR), device)?;
        drop(alone);
        let lent = copy.map(|copy| Lent { number: copy.into_raw_fd(), file });
        self.allocations.add_import(memory as Handle, Import { beneath: None, lent, holders: 1 });
        Ok(memory as Handle)
    }

    pub(super) fn release(&self, device: usize, memory: Handle) -> Result<()> {
        if self.allocations.take_uncounted(memory) {
            return Ok(());
        }
        self.let_go(Some(memory), || on!(self, hipMemRelease(memory as _), device))
    }

    pub(super) fn reserve_addresses(&self, device: usize, size: usize, alignment: usize) -> Result<u64> {
        if let Some(spare) = self.allocations.take_addresses(size, alignment) {
            return Ok(spare);
        }
        let mut start = ptr::null_mut();
        let reserved = on!(self, hipMemAddressReserve(&mut start, size, alignment, ptr::null_mut(), 0), device);
        if self.version < RESERVES_FREELY {
            reserved.context("before ROCm 6.4, a team's windows together must be smaller than the host's memory")?;
        } else {
            reserved?;
        }
        Ok(start as u64)
    }

    /// Like the unmap, it waits for the kernels in the default stream, and in those that synchronise with it.
    pub(super) fn map_at(&self, device: usize, address: u64, size: usize, memory: Handle) -> Result<()> {
        self.hsa.allocations.shared(|| on!(self, hipMemMap(address as _, size, 0, memory as _, 0), device))?;
        self.allocations.add_range(address, size, Some(memory));
        self.direct_of(device).add_mapping(address, size);
        if self.allocations.hold_import(memory) && self.version < RELEASES_IMPORTS {
            // HSA names the allocation only while it is mapped. If it does not, the caller's next call fails too.
            self.allocations.set_beneath(memory, self.hsa.allocation_at(address).ok());
        }
        Ok(())
    }

    pub(super) fn unmap_at(&self, device: usize, address: u64, size: usize) -> Result<()> {
        self.direct_of(device).remove_mapping(address);
        self.let_go(self.allocations.remove_range(address), || on!(self, hipMemUnmap(address as _, size), device))
    }

    /// Ends one hold on `memory` with `call`. After the last on an import, gives up what the runtime has left.
    fn let_go(&self, memory: Option<Handle>, call: impl FnOnce() -> Result<()>) -> Result<()> {
        // Before the call, after which another allocation may have the handle.
        let ended = memory.and_then(|memory| self.allocations.let_go_of_import(memory));
        self.hsa.allocations.shared(call)?;
        ended.as_ref().and_then(|import| import.beneath).map_or(Ok(()), |beneath| self.hsa.release(beneath))
    }
}
