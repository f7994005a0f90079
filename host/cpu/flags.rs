//! A stream's writes to flags and its waits for them. As on NVIDIA, the stream does them itself and no kernel runs.

use std::sync::atomic::{AtomicU32, Ordering};

use symlane_device_api::cpu_runtime::Code;
use symlane_device_api::flags::FlagOp;

use super::device::Device;
use super::idle::Idle;
use super::{Failure, Result, Stream, lock_driver};

impl Stream {
    /// Queues the operations. A device that has failed does no more of them, so its peers get nothing from it.
    ///
    /// # Safety
    /// The flags must be valid and aligned whenever the operations run.
    pub(crate) unsafe fn use_flags(&self, ops: Vec<FlagOp>) -> Result<()> {
        let device = self.device();
        self.enqueue(move || {
            let mut idle = Idle::new();
            for op in ops.iter().take_while(|_| !device.has_failed()) {
                // SAFETY: the caller vouches for the flag, whose halves are only ever accessed apart.
                let [low, high] = unsafe { &*(op.flag.0 as *const [AtomicU32; 2]) };
                if op.waits == 0 {
                    low.store(op.value, Ordering::Release);
                    continue;
                }
                // The lower half first, so that a value which was written after a verdict comes with that verdict.
                let is_met = || {
                    let low = low.load(Ordering::Acquire);
                    (high.load(Ordering::Acquire).cast_signed(), low) >= (0, op.value)
                };
                let mut rounds = 0_u32;
                while !is_met() && !device.has_failed() {
                    idle.rest(rounds);
                    rounds = rounds.saturating_add(1);
                }
            }
        })
    }
}

/// Fails the device, as a kernel that traps does.
pub(crate) fn stop_device(index: usize) -> Result<()> {
    let _driver = lock_driver();
    let cause = "a stream was stopped: its communicator has failed, and the program did not ask ncclCommGetAsyncError";
    Device::get(index).map(|device| device.fail(Failure::new(Code::LAUNCH_FAILURE, cause)))
}
