//! NVIDIA's driver API, in each device's primary context, which is the one that CUDA's runtime uses.

mod calls;
mod flags;
mod graph;
mod multicast;
mod second;
mod sharing;

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use symlane_sys::cuda as sys;

use super::Launch;
use super::library::{self, call, status};
use crate::base::error::{Context, Error, Result};

pub(super) struct Cuda {
    table: sys::Table,
    /// Retained on first use and for good: a context costs each process hundreds of megabytes of its device.
    contexts: Vec<OnceLock<usize>>,
}

impl Cuda {
    pub(super) fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<Result<Cuda>> = OnceLock::new();
        DRIVER.get_or_init(|| Self::open().context("CUDA is not usable")).as_ref().map_err(Error::clone)
    }

    fn open() -> Result<Self> {
        let library = library::open(&["libcuda.so.1".into()])?;
        // SAFETY: the table was generated from this library's header.
        let table = unsafe { sys::Table::from_library(library) }.map_err(Error::driver)?;
        // It may have started threads, so it stays loaded even if it finds no device.
        let mut cuda = std::mem::ManuallyDrop::new(Self { table, contexts: Vec::new() });
        let mut count = 0;
        call!(cuda, cuInit(0))?;
        call!(cuda, cuDeviceGetCount(&mut count))?;
        if count <= 0 {
            return Err(Error::driver("it finds no GPU"));
        }
        cuda.contexts.resize(count as usize, OnceLock::new());
        Ok(std::mem::ManuallyDrop::into_inner(cuda))
    }

    fn check(&self, call: &str, status: sys::CUresult) -> Result<()> {
        if status == sys::CUDA_SUCCESS {
            return Ok(());
        }
        let mut name = ptr::null();
        status!(self, cuGetErrorName(status, &mut name))?;
        // SAFETY: the driver gives a static string or null.
        Err(unsafe { library::refusal(call, status, name) })
    }

    /// The answer of a query that reports unfinished work as an error.
    fn finished(&self, call: &str, status: sys::CUresult) -> Result<bool> {
        if status == sys::CUDA_ERROR_NOT_READY { Ok(false) } else { self.check(call, status).map(|()| true) }
    }

    fn device(&self, ordinal: usize) -> Result<sys::CUdevice> {
        let mut device = 0;
        call!(self, cuDeviceGet(&mut device, ordinal as i32))?;
        Ok(device)
    }

    fn attribute(&self, device: usize, attribute: sys::CUdevice_attribute) -> Result<u32> {
        let (device, mut value) = (self.device(device)?, 0);
        call!(self, cuDeviceGetAttribute(&mut value, attribute, device))?;
        Ok(value.cast_unsigned())
    }

    /// A driver that does not know the attribute does not have the feature.
    fn supports(&self, device: usize, feature: sys::CUdevice_attribute) -> bool {
        self.attribute(device, feature).is_ok_and(|value| value != 0)
    }

    fn retain_context(&self, device: usize) -> Result<sys::CUcontext> {
        let (device, mut context) = (self.device(device)?, ptr::null_mut());
        call!(self, cuDevicePrimaryCtxRetain(&mut context, device))?;
        Ok(context)
    }

    fn context(&self, device: usize) -> Result<sys::CUcontext> {
        if let Some(&context) = self.contexts[device].get() {
            return Ok(context as sys::CUcontext);
        }
        let context = self.retain_context(device)?;
        Ok(*self.contexts[device].get_or_init(|| context as usize) as sys::CUcontext)
    }

    /// Makes `device` current, and lets this thread make calls that a capture elsewhere would otherwise forbid.
    fn enter(&self, device: usize) -> Result<Entered<'_>> {
        let mut entered = Entered { cuda: self, capture_mode: sys::CU_STREAM_CAPTURE_MODE_RELAXED, pushed: false };
        call!(self, cuThreadExchangeStreamCaptureMode(&mut entered.capture_mode))?;
        let (context, mut current) = (self.context(device)?, ptr::null_mut());
        call!(self, cuCtxGetCurrent(&mut current))?;
        if current != context {
            call!(self, cuCtxPushCurrent_v2(context))?;
            entered.pushed = true;
        }
        Ok(entered)
    }

    /// Launches in the current context.
    ///
    /// # Safety
    /// The kernel must be sound with `args`.
    unsafe fn launch_here(
        &self,
        stream: sys::CUstream,
        function: sys::CUfunction,
        shape: &Launch,
        args: &[*mut c_void],
    ) -> Result<()> {
        let mut early = sys::CUlaunchAttribute {
            id: sys::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            ..Default::default()
        };
        early.value.programmaticStreamSerializationAllowed = 1;
        let config = sys::CUlaunchConfig {
            gridDimX: shape.grid[0],
            gridDimY: shape.grid[1],
            gridDimZ: shape.grid[2],
            blockDimX: shape.block[0],
            blockDimY: shape.block[1],
            blockDimZ: shape.block[2],
            sharedMemBytes: shape.shared_bytes as u32,
            hStream: stream,
            attrs: &raw mut early,
            numAttrs: shape.starts_early.into(),
        };
        call!(self, cuLaunchKernelEx(&config, function, args.as_ptr().cast_mut(), ptr::null_mut()))
    }

    fn allocation_properties(&self, device: usize) -> sys::CUmemAllocationProp {
        let mut properties = sys::CUmemAllocationProp {
            type_: sys::CU_MEM_ALLOCATION_TYPE_PINNED,
            requestedHandleTypes: sys::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
            location: location(device),
            ..Default::default()
        };
        let rdma = self.supports(device, sys::CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
        properties.allocFlags.gpuDirectRDMACapable = rdma.into();
        properties
    }
}

fn location(device: usize) -> sys::CUmemLocation {
    sys::CUmemLocation { type_: sys::CU_MEM_LOCATION_TYPE_DEVICE, id: device as i32 }
}

/// Puts the thread's context and capture mode back.
struct Entered<'a> {
    cuda: &'a Cuda,
    capture_mode: sys::CUstreamCaptureMode,
    pushed: bool,
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        let cuda = self.cuda;
        // These fail only once the driver has shut down.
        if self.pushed {
            let _ = status!(cuda, cuCtxPopCurrent_v2(&mut ptr::null_mut()));
        }
        let _ = status!(cuda, cuThreadExchangeStreamCaptureMode(&mut self.capture_mode));
    }
}
