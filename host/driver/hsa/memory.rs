//! HSA's virtual memory calls. HIP still makes every mapping, since it copies only at addresses that it knows.

use std::ffi::c_int;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};

use super::{Gpu, Hsa, sys};
use crate::base::error::{Context, Result};
use crate::driver::library::call;

type Allocation = sys::hsa_amd_vmem_alloc_handle_t;

/// A descriptor of our own from `export`.
///
/// ROCm 7.14 gives every caller the one descriptor that it keeps for the allocation, and others a new one each time.
pub(in crate::driver) fn exported(mut export: impl FnMut() -> Result<c_int>) -> Result<OwnedFd> {
    let (first, second) = (export()?, export()?);
    if first == second {
        // SAFETY: the runtime keeps it open for as long as the allocation lives.
        return unsafe { BorrowedFd::borrow_raw(first) }.try_clone_to_owned().context("cannot copy a descriptor");
    }
    // SAFETY: the runtime opened both for us to close.
    let [first, _] = [first, second].map(|number| unsafe { OwnedFd::from_raw_fd(number) });
    Ok(first)
}

impl Hsa {
    /// The allocation that is mapped from `address` on, without a reference to it.
    pub(in crate::driver) fn allocation_at(&self, address: u64) -> Result<u64> {
        let (_alone, mut allocation) = (self.allocations.exclusive(), Allocation::default());
        call!(self, hsa_amd_vmem_retain_alloc_handle(&mut allocation, address as _))?;
        call!(self, hsa_amd_vmem_handle_release(allocation)).map(|()| allocation.handle)
    }

    pub(in crate::driver) fn release(&self, handle: u64) -> Result<()> {
        self.allocations.shared(|| call!(self, hsa_amd_vmem_handle_release(Allocation { handle })))
    }

    /// Takes a mapping from every GPU. Asking for no access would not do: HSA passes that on to a call of libdrm that
    /// always maps for reading and writing. A new mapping is open to nobody, and leaves HIP something to unmap.
    pub(in crate::driver) fn withdraw(&self, address: u64, size: usize) -> Result<()> {
        let (_alone, mut allocation) = (self.allocations.exclusive(), Allocation::default());
        call!(self, hsa_amd_vmem_retain_alloc_handle(&mut allocation, address as _))?;
        let remapped = call!(self, hsa_amd_vmem_unmap(address as _, size))
            .and_then(|()| call!(self, hsa_amd_vmem_map(address as _, size, 0, allocation, 0)));
        remapped.and(call!(self, hsa_amd_vmem_handle_release(allocation)))
    }

    pub(in crate::driver) fn export(&self, handle: u64) -> Result<OwnedFd> {
        let (_alone, mut number) = (self.allocations.exclusive(), -1);
        exported(|| {
            call!(self, hsa_amd_vmem_export_shareable_handle(&mut number, Allocation { handle }, 0)).map(|()| number)
        })
    }
}

impl Gpu {
    /// Whether an allocation lies in this GPU's own memory.
    pub(super) fn holds(&self, handle: u64) -> Result<bool> {
        let (hsa, mut pool, mut kind) = (self.hsa, Default::default(), sys::MEMORY_TYPE_NONE);
        let alone = hsa.allocations.exclusive();
        call!(hsa, hsa_amd_vmem_get_alloc_properties_from_handle(Allocation { handle }, &mut pool, &mut kind))?;
        drop(alone);
        Ok(hsa.pools(self.agent)?.iter().any(|own| own.handle == pool.handle))
    }

    /// Allocates fine-grained memory, and gives its descriptor to `adopt`. `None` if the GPU has no such memory.
    pub(in crate::driver) fn create_fine_grained<T>(
        &self,
        size: usize,
        adopt: impl FnOnce(OwnedFd) -> Result<T>,
    ) -> Option<Result<T>> {
        let (hsa, pool, mut allocation) = (self.hsa, self.fine_pool?, Allocation::default());
        let create = || call!(hsa, hsa_amd_vmem_handle_create(pool, size, sys::MEMORY_TYPE_PINNED, 0, &mut allocation));
        Some(hsa.allocations.shared(create).and_then(|()| {
            let adopted = hsa.export(allocation.handle).and_then(adopt);
            crate::driver::backend::released(hsa.release(allocation.handle));
            adopted
        }))
    }

    /// From ROCm 7.0 to 7.2, `hipMemSetAccess` refuses a mapping whose size differs from others' in its range.
    pub(in crate::driver) fn allow(&self, address: u64, size: usize) -> Result<()> {
        let permissions = sys::HSA_ACCESS_PERMISSION_RW;
        let (hsa, access) = (self.hsa, sys::hsa_amd_memory_access_desc_t { permissions, agent_handle: self.agent });
        hsa.allocations.shared(|| call!(hsa, hsa_amd_vmem_set_access(address as _, size, &access, 1)))
    }
}
