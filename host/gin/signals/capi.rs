//! Signals in the C API.

use std::time::Duration;

use symlane_device_api::comm as device_api;
use symlane_device_api::gin_host::calls;
use symlane_device_api::host_api::Status;

use super::Signal;
use crate::capi;
use crate::error::{Error, Result};

/// # Safety
/// `view` is null or points to an `ncclDevComm`.
unsafe fn with_signal(
    view: *const device_api::DevComm,
    context: i32,
    index: u32,
    body: impl FnOnce(Signal) -> Result<()>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let view = unsafe { view.as_ref() }.ok_or_else(|| capi::null_argument("devComm"))?;
    let context = context.try_into().map_err(|_| Error::invalid_argument(format!("there is no context {context}")))?;
    body(Signal::of(&*capi::dev_comm(view)?, context, index as usize)?)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn symlane_symlaneGinReadSignal(
    dev_comm: *const device_api::DevComm,
    context: i32,
    signal: u32,
    value: *mut u64,
) -> Status {
    capi::entry("symlaneGinReadSignal", || {
        // SAFETY: the C caller passes null or valid pointers.
        let value = unsafe { value.as_mut() }.ok_or_else(|| capi::null_argument("value"))?;
        // SAFETY: as above.
        unsafe { with_signal(dev_comm, context, signal, |signal| signal.read().map(|read| *value = read)) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn symlane_symlaneGinWaitSignal(
    dev_comm: *const device_api::DevComm,
    context: i32,
    signal: u32,
    least: u64,
    timeout_ms: i64,
) -> Status {
    let timeout = u64::try_from(timeout_ms).ok().map(Duration::from_millis);
    // SAFETY: the C caller passes null or a valid pointer.
    capi::entry("symlaneGinWaitSignal", || unsafe {
        with_signal(dev_comm, context, signal, |signal| signal.wait(least, timeout).map(drop))
    })
}

const _: calls::symlaneGinReadSignal = symlane_symlaneGinReadSignal;
const _: calls::symlaneGinWaitSignal = symlane_symlaneGinWaitSignal;
