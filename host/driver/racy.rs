//! Copies and fills of the CPU's device memory, which other threads, processes and kernels may use at the same time.
//!
//! Safe Rust can ask for two of these on the same bytes at once, and `ptr::copy` would make that a data race. These
//! behave as a relaxed atomic access to each byte, so a race gives unspecified values, as it does on a GPU. The
//! collectives' kernels, which safe Rust can also start, are compiled apart and take no address or length from the
//! data.

#[cfg(not(target_arch = "x86_64"))]
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// # Safety
/// Both ranges must be mapped, and no Rust reference may point into `to`.
pub(crate) unsafe fn copy(to: *mut u8, from: *const u8, len: usize) {
    // SAFETY: the caller's promise. The processor never tears a byte, and the compiler assumes nothing of these
    // accesses.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!(
            "rep movsb", inout("rdi") to => _, inout("rsi") from => _, inout("rcx") len => _,
            options(nostack, preserves_flags),
        );
    }
    #[cfg(not(target_arch = "x86_64"))]
    for at in 0..len {
        // SAFETY: the caller's promise.
        unsafe {
            AtomicU8::from_ptr(to.add(at)).store(AtomicU8::from_ptr(from.add(at).cast_mut()).load(Relaxed), Relaxed)
        };
    }
}

/// # Safety
/// The range must be mapped, and no Rust reference may point into it.
pub(super) unsafe fn fill(to: *mut u8, byte: u8, len: usize) {
    // SAFETY: as in `copy`.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!(
            "rep stosb", inout("rdi") to => _, in("al") byte, inout("rcx") len => _,
            options(nostack, preserves_flags),
        );
    }
    #[cfg(not(target_arch = "x86_64"))]
    for at in 0..len {
        // SAFETY: the caller's promise.
        unsafe { AtomicU8::from_ptr(to.add(at)) }.store(byte, Relaxed);
    }
}
