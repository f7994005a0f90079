//! The compiled mover kernel.

use std::ffi::{CStr, c_void};

use symlane_device_api::kernel::Kernel as CpuKernel;
use symlane_device_api::mover::{MoverLaunch, THREADS};

use super::launcher::Context;
use crate::base::error::{Error, Result};
use crate::driver::{Aligned, Device, Function, Launch, Module, Platform, Stream, launch_exported};

/// Empty in a build that had no nvcc.
static CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/mover.cuda.bin")));
const NAME: &CStr = c"symlaneDoJobs";

#[derive(Clone, Copy)]
pub(crate) enum Kernel {
    Gpu(Function),
    /// For the CPU platform when it stands in for a GPU.
    #[cfg_attr(not(cpu_kernels), expect(dead_code))]
    Cpu(&'static CpuKernel),
}

impl Kernel {
    /// The first call on a GPU may wait for running kernels.
    pub(crate) fn load(device: &Device) -> Result<Self> {
        #[cfg(cpu_kernels)]
        if device.platform() == Platform::Cpu {
            // SAFETY: kernels/mover.hip exports it, as a constant.
            unsafe extern "C" {
                safe static symlane_kernel_symlaneDoJobs: CpuKernel;
            }
            return Ok(Self::Cpu(&symlane_kernel_symlaneDoJobs));
        }
        if device.platform() != Platform::Cuda || CODE.0.is_empty() {
            return Err(Error::invalid_usage("this symlane was built without nvcc; build it again with CUDA_HOME set"));
        }
        Module::load_embedded(device, &CODE.0)?.function(NAME).map(Self::Gpu)
    }

    /// Launches it in `stream`, which is made here at first. A second context has its own, and this waits for the end.
    ///
    /// # Safety
    /// The launch must name a live mover, with a queue for each of the `blocks`.
    pub(super) unsafe fn launch(
        self,
        device: &Device,
        context: Context,
        stream: &mut Option<Stream>,
        blocks: u32,
        launch: &MoverLaunch,
    ) -> Result<()> {
        let mut arguments = [std::ptr::from_ref(launch).cast_mut().cast::<c_void>()];
        let shape = |threads| Launch::new([blocks, 1, 1], [threads, 1, 1]);
        if let (Self::Gpu(_), Context::Second) = (self, context) {
            // SAFETY: the kernel takes this one argument, and the caller vouches for it.
            return unsafe { device.run_in_second_context(&CODE.0, NAME, &shape(THREADS), &arguments) };
        }
        let stream = match stream {
            Some(stream) => stream,
            none => none.insert(Stream::new(device)?),
        };
        // SAFETY: as above.
        unsafe {
            match self {
                Self::Gpu(function) => function.launch(stream, &shape(THREADS), &arguments)?,
                Self::Cpu(kernel) => {
                    drop((context == Context::Program).then(crate::cpu::lock_driver));
                    device.make_current()?;
                    launch_exported(kernel, stream, &shape(64), &mut arguments)?;
                }
            }
        }
        Ok(())
    }
}
