//! Reading and awaiting this rank's signals from the host, in Rust and in C.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use symlane_device_api::comm as device_api;
use symlane_device_api::gin_host::calls;
use symlane_device_api::host_api::Status;

use super::State;
use crate::dev_comm::DevComm;
use crate::error::{Error, Result};
use crate::{api, capi};

/// One signal of a live device communicator.
struct Signal<'a> {
    state: &'a State,
    address: u64,
    context: usize,
    index: usize,
}

impl<'a> Signal<'a> {
    fn of(dev_comm: &'a DevComm, context: usize, index: usize) -> Result<Self> {
        let Some(guard) = &dev_comm.gin else {
            return Err(Error::invalid_usage("the device communicator has no GIN connection, and so no signals"));
        };
        let (contexts, signals) = (dev_comm.view.gin_context_count as usize, dev_comm.view.gin.signal_count as usize);
        if context >= contexts {
            return Err(Error::invalid_argument(format!(
                "there is no context {context}: ginContextCount is {contexts}"
            )));
        }
        if index >= signals {
            return Err(Error::invalid_argument(format!("there is no signal {index}: ginSignalCount is {signals}")));
        }
        let address = dev_comm.view.gin.signals.0 + ((context * signals + index) * size_of::<u64>()) as u64;
        Ok(Self { state: &guard.state, address, context, index })
    }

    fn read(&self) -> Result<u64> {
        if self.state.device.host_can_access() {
            // SAFETY: the word is aligned, lies in the borrowed resource window, and is only accessed atomically.
            return Ok(unsafe { AtomicU64::from_ptr(self.address as *mut u64) }.load(Ordering::Acquire));
        }
        let mut bytes = [0; 8];
        // SAFETY: the word lies in the borrowed resource window.
        unsafe { self.state.device.download(&mut bytes, self.address) }?;
        Ok(u64::from_ne_bytes(bytes))
    }

    fn wait(&self, least: u64, timeout: Option<Duration>) -> Result<u64> {
        let (started, limit) = (Instant::now(), timeout.or(self.state.settings.timeout));
        loop {
            let value = self.read()?;
            // After the read: a rank that has failed may signal with bad data, but only once this rank knows.
            self.state.failure.check()?;
            if value.wrapping_sub(least) as i64 >= 0 {
                return Ok(value);
            }
            let waited = started.elapsed();
            if let Some(limit) = limit.filter(|&limit| waited >= limit) {
                let Self { index, context, .. } = self;
                return Err(Error::timeout(format!(
                    "signal {index} of context {context} is {value} and has not reached {least} in {limit:?}"
                )));
            }
            std::thread::sleep((waited / 16).min(Duration::from_millis(2)));
        }
    }
}

impl api::DevComm {
    /// The value of one of this rank's signals. It does not wait for running kernels.
    ///
    /// ```
    /// use symlane::{Communicator, Connection, Platform, Requirements};
    ///
    /// let comm = Communicator::from_env(Platform::Cpu)?;
    /// let dev_comm = comm.dev_comm(&Requirements::new().gin(Connection::Full).signals(1))?;
    /// assert_eq!(dev_comm.read_signal(0, 0)?, 0);
    /// # Ok::<(), symlane::Error>(())
    /// ```
    pub fn read_signal(&self, context: usize, signal: usize) -> Result<u64> {
        let value = Signal::of(&self.inner, context, signal).and_then(|signal| signal.read());
        value.map_err(|error| error.in_call("DevComm::read_signal"))
    }

    /// Waits until one of this rank's signals has reached `least`, as a kernel would, and returns its value. What the
    /// signal proves is then visible to later launches and copies.
    ///
    /// After `timeout`, or `SYMLANE_TIMEOUT` if there is none, it fails with [`ErrorKind::Timeout`] and leaves the
    /// communicator sound.
    ///
    /// [`ErrorKind::Timeout`]: crate::ErrorKind::Timeout
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use symlane::{Communicator, Connection, ErrorKind, Platform, Requirements};
    ///
    /// let comm = Communicator::from_env(Platform::Cpu)?;
    /// let dev_comm = comm.dev_comm(&Requirements::new().gin(Connection::Full).signals(1))?;
    /// let nobody_signals = dev_comm.wait_signal(0, 0, 1, Some(Duration::from_millis(1)));
    /// assert_eq!(nobody_signals.unwrap_err().kind(), ErrorKind::Timeout);
    /// # Ok::<(), symlane::Error>(())
    /// ```
    pub fn wait_signal(&self, context: usize, signal: usize, least: u64, timeout: Option<Duration>) -> Result<u64> {
        let value = Signal::of(&self.inner, context, signal).and_then(|signal| signal.wait(least, timeout));
        value.map_err(|error| error.in_call("DevComm::wait_signal"))
    }
}

/// # Safety
/// `view` is null or points to an `ncclDevComm`.
unsafe fn with_signal(
    view: *const device_api::DevComm,
    context: i32,
    index: u32,
    body: impl FnOnce(Signal) -> Result<()>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let view = unsafe { view.as_ref() }.ok_or_else(|| Error::invalid_argument("devComm is null"))?;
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
        let value = unsafe { value.as_mut() }.ok_or_else(|| Error::invalid_argument("value is null"))?;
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
