//! A stream's writes to flags and its waits for them. `device-api/src/flags.rs` says what a flag is.

use symlane_device_api::flags::{FlagLaunch, FlagOp, LAUNCH_FLAG_OPS};

use super::{Aligned, Device, Function, Launch, Module, Platform, Stream, StreamRef};
use crate::base::error::{Error, Result};
use crate::cpu;

/// These are empty in a build that had no compiler for their platform.
static HIP_CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/flags.hip.bin")));
static CUDA_CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/flags.cuda.bin")));

/// What one device needs for them, from kernels/flags.hip.
#[derive(Clone, Copy)]
pub(crate) struct Flags {
    device: Device,
    /// Where the driver's own operations will not do.
    use_flags: Option<Function>,
    /// The CPU needs none.
    stop: Option<Function>,
}

impl Flags {
    /// This may wait for running kernels.
    pub(crate) fn load(device: &Device) -> Result<Self> {
        let code = match device.platform() {
            Platform::Cpu => return Ok(Self { device: *device, use_flags: None, stop: None }),
            Platform::Hip => &HIP_CODE.0,
            Platform::Cuda => &CUDA_CODE.0,
        };
        if code.is_empty() {
            return Err(Error::invalid_usage(format!("this symlane was built without a compiler for {device}")));
        }
        let module = Module::load_embedded(device, code)?;
        let use_flags = (device.platform() == Platform::Hip).then(|| module.function(c"symlaneUseFlags"));
        Ok(Self { device: *device, use_flags: use_flags.transpose()?, stop: Some(module.function(c"symlaneStop")?) })
    }

    /// Queues the operations, which run in order.
    ///
    /// # Safety
    /// Each flag must be aligned host memory that is registered for the device, until the stream has passed it.
    pub(crate) unsafe fn queue(&self, stream: &StreamRef, ops: &[FlagOp]) -> Result<()> {
        ops.chunks(LAUNCH_FLAG_OPS).try_for_each(|ops| {
            let Some(kernel) = self.use_flags else {
                // SAFETY: the caller's promise.
                return unsafe { self.device.driver.use_flags(self.device.real, stream.handle, ops) };
            };
            let mut launch = FlagLaunch { n_ops: ops.len() as u64, ..FlagLaunch::ZERO };
            launch.ops[..ops.len()].copy_from_slice(ops);
            // SAFETY: the kernel takes this one argument, and the caller vouches for the flags.
            unsafe { kernel.launch(stream, &Launch::new([1; 3], [1; 3]), &[(&raw mut launch).cast()]) }
        })
    }

    /// Fails the device as a kernel that traps does, which ends its streams' waits. It returns when they have ended,
    /// and so never if the driver or the device starts no kernel.
    pub(crate) fn stop_device(&self) {
        // Errors are the aim, and another kernel may have trapped already.
        let _ = match self.stop {
            // SAFETY: the kernel takes no argument.
            Some(kernel) => Stream::new(&self.device)
                .and_then(|stream| unsafe { kernel.launch(&stream, &Launch::new([1; 3], [1; 3]), &[]) }),
            None => cpu::stop_device(self.device.real).map_err(Error::from),
        };
        let _ = self.device.synchronize();
    }
}
