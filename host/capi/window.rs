//! Memory, windows and the pointers into them.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use symlane_device_api::comm::{MultimemHandle, WindowHandle};
use symlane_device_api::declare::DevicePtr;
use symlane_device_api::host_api::{CommHandle, Status, WindowFlags};

use super::slot::Slot;
use super::{Out, clean_up_entry, deferrable_entry, entry, export, null_argument};
use crate::base::error::{Error, Result};
use crate::base::group::Progress;
use crate::base::sync::lock;
use crate::driver::Platform;
use crate::memory::Allocation;
use crate::window::Window;

/// What `ncclMemAlloc` has given and `ncclMemFree` has not taken back.
static ALLOCATED: Mutex<BTreeMap<u64, Arc<Allocation>>> = Mutex::new(BTreeMap::new());

/// # Safety
/// `pointer` is null or valid for writing.
pub(super) unsafe fn allocate(platform: Platform, pointer: *mut *mut c_void, size: usize) -> Result<Progress> {
    // SAFETY: the caller's promise.
    let out = unsafe { Out::new(pointer, "ptr") }?;
    out.set(std::ptr::null_mut());
    let allocation = Allocation::new(&platform.current_device()?, size)?;
    out.set(allocation.address() as *mut c_void);
    lock(&ALLOCATED).insert(allocation.address(), allocation);
    Ok(Progress::Done)
}

fn window_flags(bits: i32) -> Result<WindowFlags> {
    WindowFlags::from_bits(bits).ok_or_else(|| {
        Error::invalid_argument(format!(
            "winFlags is {bits:#x}; it takes NCCL_WIN_COLL_SYMMETRIC, _STRICT_ORDERING and _GIN_ONLY"
        ))
    })
}

fn not_registered(window: WindowHandle) -> Error {
    Error::invalid_argument(format!("{:?} is not a window of this communicator, or has been deregistered", window.0))
}

/// # Safety
/// `place` is null or valid for writing.
unsafe fn pointer(
    call: &'static str,
    window: WindowHandle,
    place: *mut *mut c_void,
    locate: impl FnOnce(&Window) -> Result<u64>,
) -> Status {
    entry(call, || {
        // SAFETY: the caller's promise.
        let out = unsafe { Out::new(place, "outPtr") }?;
        out.set(std::ptr::null_mut());
        out.set(locate(&*Window::from_handle(window.0.0)?)? as *mut c_void);
        Ok(())
    })
}

export! {
    fn ncclMemFree(pointer: *mut c_void) -> Status {
        entry("ncclMemFree", || {
            let allocation = lock(&ALLOCATED).remove(&(pointer as u64));
            if allocation.is_none() && !pointer.is_null() {
                return Err(Error::invalid_argument(format!("{pointer:p} is not from ncclMemAlloc, or has been freed")));
            }
            Ok(())
        })
    }

    fn ncclCommWindowRegister(
        comm: CommHandle, buffer: *mut c_void, size: usize, window: *mut WindowHandle, flags: i32,
    ) -> Status {
        deferrable_entry("ncclCommWindowRegister", || {
            // SAFETY: the C API's contract.
            let out = unsafe { Out::new(window, "win") }.inspect(|out| out.set(WindowHandle(DevicePtr::NULL)));
            let address = buffer as u64;
            Slot::find(comm)?.submit("ncclCommWindowRegister", move |slot| {
                let arguments = || Ok((address, size, out.as_ref().map_err(Error::clone).and(window_flags(flags))?));
                let comm = slot.comm_for_work()?;
                // SAFETY: the C API's contract.
                let window = unsafe { comm.windows.register(arguments) }?;
                slot.with_owned(|owned| owned.windows.insert(window.handle, window.clone()))?;
                out.map(|out| out.set(WindowHandle(DevicePtr::new(window.handle))))
            })
        })
    }

    fn ncclCommWindowDeregister(comm: CommHandle, window: WindowHandle) -> Status {
        clean_up_entry("ncclCommWindowDeregister", comm, || match Slot::find(comm)?.with_owned(|owned| owned.windows.remove(&window.0.0))? {
            None if window.0.0 != 0 => Err(not_registered(window)),
            _ => Ok(()),
        })
    }

    fn ncclWinGetUserPtr(
        comm: CommHandle, window: WindowHandle, out: *mut *mut c_void,
    ) -> Status {
        let locate = |found: &Window| {
            let is_its = Slot::find(comm)?.with_owned(|owned| owned.windows.contains_key(&found.handle))?;
            if is_its { Ok(found.address) } else { Err(not_registered(window)) }
        };
        // SAFETY: the C API's contract.
        unsafe { pointer("ncclWinGetUserPtr", window, out, locate) }
    }

    fn ncclCommRegister(
        comm: CommHandle, buffer: *mut c_void, size: usize, handle: *mut *mut c_void,
    ) -> Status {
        static NEXT: AtomicUsize = AtomicUsize::new(64);

        entry("ncclCommRegister", || {
            // SAFETY: the C API's contract.
            let out = unsafe { Out::new(handle, "handle") }?;
            if buffer.is_null() && size != 0 {
                return Err(null_argument("buff"));
            }
            let number = NEXT.fetch_add(64, Ordering::Relaxed);
            Slot::find(comm)?.with_owned(|owned| owned.buffers.insert(number))?;
            out.set(std::ptr::without_provenance_mut(number));
            Ok(())
        })
    }

    fn ncclCommDeregister(comm: CommHandle, handle: *mut c_void) -> Status {
        clean_up_entry("ncclCommDeregister", comm, || {
            if Slot::find(comm)?.with_owned(|owned| owned.buffers.remove(&handle.addr()))? || handle.is_null() {
                return Ok(());
            }
            Err(Error::invalid_argument("the handle is not from ncclCommRegister on this communicator, or has been used"))
        })
    }

    fn ncclGetLsaDevicePointer(
        window: WindowHandle, offset: usize, lsa_rank: i32, out: *mut *mut c_void,
    ) -> Status {
        // SAFETY: the C API's contract.
        unsafe { pointer("ncclGetLsaDevicePointer", window, out, |window| window.lsa_pointer(offset, lsa_rank.into())) }
    }

    fn ncclGetPeerDevicePointer(
        window: WindowHandle, offset: usize, peer: i32, out: *mut *mut c_void,
    ) -> Status {
        let locate = |window: &Window| Ok(window.peer_pointer(offset, peer.into())?.unwrap_or(0));
        // SAFETY: the C API's contract.
        unsafe { pointer("ncclGetPeerDevicePointer", window, out, locate) }
    }

    fn ncclGetLsaMultimemDevicePointer(
        window: WindowHandle, offset: usize, out: *mut *mut c_void,
    ) -> Status {
        // SAFETY: the C API's contract.
        unsafe { pointer("ncclGetLsaMultimemDevicePointer", window, out, |window| window.lsa_multimem_pointer(offset)) }
    }

    fn ncclGetMultimemDevicePointer(
        window: WindowHandle, offset: usize, team: MultimemHandle, out: *mut *mut c_void,
    ) -> Status {
        // SAFETY: the C API's contract.
        unsafe { pointer("ncclGetMultimemDevicePointer", window, out, |window| window.multimem_pointer(offset, team)) }
    }
}
