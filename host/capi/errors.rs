//! Result codes, and the words behind them.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::sync::Mutex;

use symlane_device_api::declare::Char;
use symlane_device_api::host_api::{CommHandle, Status};

use super::slot::Slot;
use super::{Out, entry, export};
use crate::base::error::Error;
use crate::base::sync::lock;

/// The last error of any thread, for a thread that has had none of its own.
static LAST: Mutex<Option<Error>> = Mutex::new(None);

thread_local! {
    static OWN_LAST: RefCell<Option<Error>> = const { RefCell::new(None) };
    static SHOWN: RefCell<CString> = RefCell::default();
}

pub(super) fn status_of(error: &Error) -> Status {
    Status(error.kind() as u32)
}

/// Keeps and logs a failed call's error. Most programs print only the code, which would not lead them to the cause.
pub(super) fn report(error: Error) -> Status {
    if keep(&error) {
        log!(ERROR, "{error}");
    }
    status_of(&error)
}

/// Makes `error` the last one, and returns whether it is news to this thread.
fn keep(error: &Error) -> bool {
    *lock(&LAST) = Some(error.clone());
    // Calls made while the process exits may find the thread's storage gone.
    let previous = OWN_LAST.try_with(|last| last.replace(Some(error.clone())));
    previous.is_ok_and(|previous| previous.as_ref() != Some(error))
}

fn error_of(comm: CommHandle) -> Option<Error> {
    Slot::find(comm).ok()?.error()
}

fn last_error(comm: CommHandle) -> Option<Error> {
    error_of(comm).or_else(|| OWN_LAST.try_with(|last| last.borrow().clone()).ok()?).or_else(|| lock(&LAST).clone())
}

fn describe(status: Status) -> &'static CStr {
    match status {
        Status::SUCCESS => c"no error",
        Status::DRIVER_ERROR => c"the GPU driver failed (ncclGetLastError has the cause)",
        Status::SYSTEM_ERROR => c"a system call failed (ncclGetLastError has the cause)",
        Status::INTERNAL_ERROR => c"internal error (ncclGetLastError has the cause)",
        Status::INVALID_ARGUMENT => c"invalid argument (ncclGetLastError has the cause)",
        Status::INVALID_USAGE => c"invalid usage (ncclGetLastError has the cause)",
        Status::REMOTE_ERROR => c"another rank failed or exited (ncclGetLastError has the cause)",
        Status::IN_PROGRESS => c"operation in progress",
        Status::TIMEOUT => c"timeout (ncclGetLastError has the cause)",
        _ => c"unknown result code",
    }
}

export! {
    fn ncclGetErrorString(result: Status) -> *const Char {
        describe(result).as_ptr().cast()
    }

    fn ncclGetLastError(comm: CommHandle) -> *const Char {
        let text = last_error(comm).map(|error| error.to_string().replace('\0', " ")).unwrap_or_default();
        let text = CString::new(text).unwrap_or_default();
        let show = |shown: &RefCell<CString>| {
            // The same text keeps its address, so that two calls in one expression both stay valid.
            if *shown.borrow() != text {
                shown.replace(text);
            }
            shown.borrow().as_ptr()
        };
        SHOWN.try_with(show).unwrap_or(c"".as_ptr()).cast()
    }

    fn ncclCommGetAsyncError(comm: CommHandle, async_error: *mut Status) -> Status {
        entry("ncclCommGetAsyncError", || {
            // SAFETY: the C API's contract.
            let out = unsafe { Out::new(async_error, "asyncError") }?;
            let status = Slot::poll(comm)?;
            // Programs pass this status to the check that serves their other calls, which names no communicator.
            if !matches!(status, Status::SUCCESS | Status::IN_PROGRESS)
                && let Some(error) = error_of(comm)
            {
                keep(&error);
            }
            out.set(status);
            Ok(())
        })
    }
}
