//! Keeping providers from copying GPU memory with the driver. Such a copy blocks, and can wait for the very kernel that
//! waits for it.

use std::ffi::c_int;

use symlane_sys::libfabric as sys;

use crate::net::staging::Vendor;

/// From version 1.18 of the interface on, which is newer than our bindings. It takes a `bool`.
const FI_OPT_CUDA_API_PERMITTED: c_int = 10;
const WITH_CUDA_OPTION: u32 = 1 << 16 | 18;

/// Slingshot puts a write up to this size into the command itself, so the CPU has to fetch it.
const CXI_IMMEDIATE_BYTES: u64 = 224;

/// The largest write from GPU memory that the provider would copy.
pub(super) fn largest_copied_put(provider: &str) -> u64 {
    if provider == "cxi" { CXI_IMMEDIATE_BYTES } else { 0 }
}

/// Tells the provider to reach the GPU only directly, and returns whether it will. One without an option always does.
/// `set` is the endpoint's `fi_setopt`.
pub(super) fn forbid_copying(
    provider: &str,
    version: u32,
    vendor: Vendor,
    mut set: impl FnMut(c_int, &[u8]) -> c_int,
) -> bool {
    let mut accepts = |option, value: &[u8]| matches!(-set(option, value), 0 | libc::ENOPROTOOPT | libc::ENOSYS);
    // The option is an error without CUDA. Slingshot grants it only with GDRCopy, and is given nothing that it copies.
    let may_call_cuda = version >= WITH_CUDA_OPTION && vendor == Vendor::Nvidia && provider != "cxi";
    accepts(sys::FI_OPT_FI_HMEM_P2P as c_int, &sys::FI_HMEM_P2P_REQUIRED.to_ne_bytes())
        && (!may_call_cuda || accepts(FI_OPT_CUDA_API_PERMITTED, &[false.into()]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::libfabric::provider::interface_version;

    /// Whether GPU memory is used, and whether CUDA calls were forbidden, if the option gets this answer.
    fn outcome(provider: &str, installed: (u32, u32), vendor: Vendor, answer: c_int) -> (bool, bool) {
        let mut is_forbidden = false;
        let set = |option, value: &[u8]| match (option, value) {
            (8, [1, 0, 0, 0]) => 0,
            (10, [0]) => {
                is_forbidden = answer == 0;
                -answer
            }
            _ => -libc::EINVAL,
        };
        (forbid_copying(provider, interface_version(installed.0 << 16 | installed.1), vendor, set), is_forbidden)
    }

    #[test]
    fn efa_gets_the_version_with_real_rdma_and_makes_no_cuda_call() {
        assert_eq!(outcome("efa", (2, 1), Vendor::Nvidia, 0), (true, true));
        assert_eq!(outcome("efa", (1, 18), Vendor::Nvidia, libc::EOPNOTSUPP), (false, false));
    }

    #[test]
    fn gpu_memory_is_not_given_up_where_the_option_does_not_apply() {
        assert_eq!(outcome("efa", (1, 17), Vendor::Nvidia, libc::EINVAL), (true, false));
        assert_eq!(outcome("efa", (2, 1), Vendor::Amd, libc::EINVAL), (true, false));
        assert_eq!(outcome("cxi", (2, 1), Vendor::Nvidia, libc::EOPNOTSUPP), (true, false));
    }
}
