//! Signals in the C API.

use std::time::Duration;

use symlane_device_api::comm as device_api;
use symlane_device_api::host_api::Status;

use super::{Out, entry, export_own, null_argument};
use crate::base::error::{Error, Result};
use crate::dev_comm::DevComm;
use crate::gin::Signal;

/// # Safety
/// `view` is null or points to a device communicator.
unsafe fn with_signal<T>(
    view: *const device_api::DevComm,
    context: i32,
    index: u32,
    body: impl FnOnce(Signal) -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller's promise.
    let view = unsafe { view.as_ref() }.ok_or_else(|| null_argument("devComm"))?;
    let context = context.try_into().map_err(|_| Error::invalid_argument(format!("there is no context {context}")))?;
    body(DevComm::from_view(view)?.signal(context, index as usize)?)
}

export_own! {
    fn symlaneGinReadSignal(dev_comm: *const device_api::DevComm, context: i32, signal: u32, value: *mut u64) -> Status {
        // SAFETY: the C API's contract.
        entry("symlaneGinReadSignal", || unsafe {
            let out = Out::new(value, "value")?;
            with_signal(dev_comm, context, signal, |signal| signal.read()).map(|read| out.set(read))
        })
    }

    fn symlaneGinWaitSignal(
        dev_comm: *const device_api::DevComm, context: i32, signal: u32, least: u64, timeout_ms: i64,
    ) -> Status {
        let timeout = u64::try_from(timeout_ms).ok().map(Duration::from_millis);
        // SAFETY: the C API's contract.
        entry("symlaneGinWaitSignal", || unsafe {
            with_signal(dev_comm, context, signal, |signal| signal.wait(least, timeout)).map(drop)
        })
    }
}
