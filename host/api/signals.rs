//! Signals in the Rust API.

use std::time::Duration;

use super::{DevComm, named};
use crate::base::error::Result;

impl DevComm {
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
        named("DevComm::read_signal", || self.inner.signal(context, signal)?.read())
    }

    /// Waits until one of this rank's signals has reached `least`, as a kernel would, and returns its value. What the
    /// signal proves is then visible to later launches and copies.
    ///
    /// After `timeout`, or else the communicator's if it has one, it fails with [`ErrorKind::Timeout`] and leaves the
    /// communicator sound.
    ///
    /// [`ErrorKind::Timeout`]: crate::base::error::ErrorKind::Timeout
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
        named("DevComm::wait_signal", || self.inner.signal(context, signal)?.wait(least, timeout))
    }
}
