//! A kernel as `SYMLANE_EXPORT_KERNEL` hands it to Rust, on every platform.

use core::ffi::c_void;

use crate::declare::{Char, Declared, Header};

shared_enum! {
    /// What a kernel was compiled for.
    pub enum KernelPlatform as "symlaneKernelPlatform" {
        HIP as "symlaneKernelHip" = 1,
        CUDA as "symlaneKernelCuda" = 2,
        CPU as "symlaneKernelCpu" = 3,
    }
}

/// Takes the grid's and the block's three sizes, dynamic shared bytes, a stream and a pointer to each argument.
/// Returns null, or text that says why the launch failed.
pub type LaunchFunction =
    unsafe extern "C" fn(*const u32, *const u32, usize, *mut c_void, *mut *mut c_void) -> *const Char;

shared_struct! {
    /// An exported kernel. All that it points to lives as long as the program.
    pub struct Kernel as "symlaneKernel" {
        /// `SYMLANE_ABI_HASH` where it was compiled. It stays first in every version.
        abi_hash: u64,
        platform: KernelPlatform,
        parameter_count: u32,
        /// The size in bytes of each parameter.
        parameter_sizes: *const u32,
        name: *const Char,
        /// Takes grid, block, dynamic shared bytes, stream and arguments. Returns null, or why it failed.
        launch: Option<LaunchFunction>,
    }
}

// SAFETY: an exported kernel points only to constants.
unsafe impl Sync for Kernel {}
// SAFETY: as above.
unsafe impl Send for Kernel {}

/// `symlane/abi/kernel.h`.
pub const HEADER: Header = Header { file: "kernel.h", includes: &[], items: &[KernelPlatform::ITEM, Kernel::ITEM] };
