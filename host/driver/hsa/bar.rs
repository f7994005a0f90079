//! Loads and stores of the CPU in a GPU's memory, through its PCIe window (the BAR).
//!
//! Stores from PCIe, a NIC's too, may rest in the GPU's host data path (HDP), where kernels do not see them.

use std::ptr::{self, NonNull};

use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, munmap};

use super::{Gpu, sys};
use crate::base::error::{Context, Error, Result};
use crate::driver::library::call;

/// A BAR that covers all of a GPU's memory.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    gpu: Gpu,
    /// The register that flushes the HDP and empties its read cache. Zero in some virtual machines.
    flush_register: usize,
}

impl Bar {
    /// `None` too on a GPU without fine-grained memory, whose cache would not notice the CPU's stores.
    pub(super) fn of(gpu: Gpu) -> Result<Option<Self>> {
        let (Gpu { hsa, agent, cpu, .. }, Some(pool)) = (gpu, gpu.fine_pool) else { return Ok(None) };
        let (mut access, mut hdp) =
            (sys::HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED, sys::hsa_amd_hdp_flush_t::default());
        let attribute = sys::HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS;
        call!(hsa, hsa_amd_agent_memory_pool_get_info(cpu, pool, attribute, (&raw mut access).cast()))?;
        call!(hsa, hsa_agent_get_info(agent, sys::HSA_AMD_AGENT_INFO_HDP_FLUSH, (&raw mut hdp).cast()))?;
        let bar = Self { gpu, flush_register: hdp.HDP_MEM_FLUSH_CNTL as usize };
        Ok((access != sys::HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED).then_some(bar))
    }

    /// Maps the allocation at `address` a second time. HSA could open the same addresses to the CPU, but then leaves a
    /// hole in the reserved range at the unmap, which any `malloc` may take.
    pub(super) fn view(&self, address: u64, size: usize) -> Result<View> {
        let allocation = self.gpu.hsa.allocation_at(address)?;
        if !self.gpu.holds(allocation)? {
            return Err(Error::driver("the memory is not this GPU's"));
        }
        let descriptor = self.gpu.hsa.export(allocation)?;
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel picks the address, so nothing is replaced.
        let start = unsafe { mmap(ptr::null_mut(), size, access, MapFlags::SHARED, descriptor, 0) }.context("mmap")?;
        let view = View { start: start as usize, size, flush_register: self.flush_register };
        // SAFETY: this changes nothing here. A forked child would keep the memory allocated.
        unsafe { madvise(start, size, Advice::LinuxDontFork) }.context("madvise").map(|()| view)
    }
}

/// One allocation, as the CPU reaches it. Kernels use it at the same time, so no reference points into it.
pub(super) struct View {
    start: usize,
    size: usize,
    flush_register: usize,
}

impl View {
    fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset + len <= self.size);
        (self.start + offset) as *mut u8
    }

    /// Kernels see the bytes after the next [`Self::flush`].
    pub(super) fn store(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: both ranges are valid.
        unsafe { copy(self.at(offset, bytes.len()), bytes.as_ptr(), bytes.len()) };
    }

    /// Sees what was in memory at the last [`Self::flush`], or later.
    pub(super) fn load(&self, offset: usize, bytes: &mut [u8]) {
        // SAFETY: both ranges are valid.
        unsafe { copy(bytes.as_mut_ptr(), self.at(offset, bytes.len()), bytes.len()) };
    }

    /// Returns once all that this thread has stored in the GPU, or has heard that a NIC has, is in its memory.
    ///
    /// A PCIe read passes no earlier write, so its answer shows that the flush has been made. Without the register, a
    /// read at `offset`, the latest store's, does instead. HIP publishes kernels' arguments in these same two ways.
    pub(super) fn flush(&self, offset: usize) {
        drain_write_combining();
        // SAFETY: HSA keeps the register mapped, and the byte lies in this view.
        unsafe {
            if let Some(register) = NonNull::new(self.flush_register as *mut u32) {
                register.write_volatile(1);
                register.read_volatile();
            } else {
                self.at(offset, 1).read_volatile();
            }
        }
        drain_write_combining();
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `Bar::view` made, and its last user is gone.
        let _ = unsafe { munmap(self.start as *mut _, self.size) };
    }
}

/// Moves a word in one access if it is aligned in the GPU's memory, since a kernel may be polling or adding to it.
///
/// # Safety
/// As for `ptr::copy_nonoverlapping`.
unsafe fn copy(to: *mut u8, from: *const u8, len: usize) {
    #[repr(C, packed)]
    struct Unaligned<T>(T);
    // SAFETY: the caller's promise, and these types need no alignment.
    unsafe {
        match len {
            8 => to.cast::<Unaligned<u64>>().write_volatile(from.cast::<Unaligned<u64>>().read_volatile()),
            4 => to.cast::<Unaligned<u32>>().write_volatile(from.cast::<Unaligned<u32>>().read_volatile()),
            _ => ptr::copy_nonoverlapping(from, to, len),
        }
    }
}

/// The language's fences do not order accesses to write-combining memory.
fn drain_write_combining() {
    // SAFETY: a barrier changes no data.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mfence", options(nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("dsb sy", options(nostack, preserves_flags));
    }
}
