//! The calls that reach GIN's signals from the host.

use crate::comm::DevComm;
use crate::declare::Header;
use crate::host_api::Status;

shared_functions! { CALLS in calls {
    /// Reads one of this rank's signals. It does not wait for running kernels.
    Prefixed fn symlaneGinReadSignal(dev_comm: *const DevComm, context: i32, signal: u32, value: *mut u64) -> Status;

    /// Waits until one of this rank's signals has reached `least`, as a kernel would. What the signal proves is then
    /// visible to later launches and copies. After `timeoutMs` it gives `ncclTimeout`, and leaves the communicator
    /// sound. A negative value stands for the communicator's timeout, which by default is none.
    Prefixed fn symlaneGinWaitSignal(
        dev_comm: *const DevComm, context: i32, signal: u32, least: u64, timeout_ms: i64,
    ) -> Status;
} }

/// `symlane/abi/gin_host.h`.
pub const HEADER: Header = Header { file: "gin_host.h", includes: &["symlane/abi/comm.h"], items: &[CALLS] };
