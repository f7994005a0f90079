//! Passing an allocation to another process of this host.
//!
//! Where NVLink spans hosts, allocators such as PyTorch's make memory that has a fabric handle and no descriptor. Such a
//! handle is a few plain bytes, which travel as the contents of a small file. The driver's own descriptors are devices.

use std::ffi::c_void;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use rustix::fs::{MemfdFlags, fstat, memfd_create};

use super::{Cuda, sys};
use crate::base::error::{Context, Result};
use crate::driver::backend::Handle;
use crate::driver::library::on;

const DESCRIPTOR: sys::CUmemAllocationHandleType = sys::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
const FABRIC: sys::CUmemAllocationHandleType = sys::CU_MEM_HANDLE_TYPE_FABRIC;

impl Cuda {
    pub(super) fn export(&self, device: usize, memory: Handle) -> Result<OwnedFd> {
        let export = |to: *mut c_void, kind| on!(self, cuMemExportToShareableHandle(to, memory as _, kind, 0), device);
        let mut descriptor = -1;
        let Err(refusal) = export((&raw mut descriptor).cast(), DESCRIPTOR) else {
            // SAFETY: the driver opened it for us to close.
            return Ok(unsafe { OwnedFd::from_raw_fd(descriptor) });
        };
        let mut handle = sys::CUmemFabricHandle::default();
        export((&raw mut handle).cast(), FABRIC).map_err(|_| refusal)?;
        let file = memfd_create("symlane-fabric-handle", MemfdFlags::CLOEXEC).context("memfd_create")?;
        rustix::io::write(&file, &handle.data).context("cannot write a fabric handle")?;
        Ok(file)
    }

    pub(super) fn import(&self, device: usize, descriptor: BorrowedFd<'_>) -> Result<Handle> {
        let (mut handle, mut memory) = (sys::CUmemFabricHandle::default(), 0);
        if fstat(descriptor).is_ok_and(|file| file.st_size as usize == handle.data.len()) {
            rustix::io::pread(descriptor, &mut handle.data, 0).context("cannot read a fabric handle")?;
            on!(self, cuMemImportFromShareableHandle(&mut memory, (&raw mut handle).cast(), FABRIC), device)
                .context("it has only a fabric handle, for which both processes need the same IMEX channel")?;
        } else {
            on!(self, cuMemImportFromShareableHandle(&mut memory, descriptor.as_raw_fd() as _, DESCRIPTOR), device)?;
        }
        Ok(memory as Handle)
    }
}
