//! A second context on a device. It has locks and hardware queues of its own, and the GPU gives it turns of about 2 ms
//! however full the first one keeps it. Both see all of the process's memory.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Mutex;

use super::{Cuda, sys};
use crate::base::error::{Context, Result};
use crate::base::sync::lock;
use crate::driver::Launch;
use crate::driver::library::{call, status};

#[derive(Clone, Copy)]
struct Second {
    context: usize,
    module: usize,
}

/// By device. They stay for the life of the process, since making one takes up to two seconds.
static MADE: Mutex<BTreeMap<usize, Second>> = Mutex::new(BTreeMap::new());

impl Cuda {
    /// # Safety
    /// As for [`Device::run_in_second_context`](crate::driver::Device::run_in_second_context).
    pub(super) unsafe fn run_in_second(
        &self,
        device: usize,
        image: &'static [u8],
        name: &CStr,
        shape: &Launch,
        args: &[*mut c_void],
    ) -> Result<()> {
        let mut capture_mode = sys::CU_STREAM_CAPTURE_MODE_RELAXED;
        call!(self, cuThreadExchangeStreamCaptureMode(&mut capture_mode))?;
        let second = self.second(device, image).context("cannot make a second context, which takes about 500 MB")?;
        let run = || {
            let (mut function, mut stream) = (ptr::null_mut(), ptr::null_mut());
            call!(self, cuCtxSetCurrent(second.context as _))?;
            call!(self, cuModuleGetFunction(&mut function, second.module as _, name.as_ptr()))?;
            call!(self, cuStreamCreateWithPriority(&mut stream, sys::CU_STREAM_NON_BLOCKING, 0))?;
            // SAFETY: the caller's promise.
            let launched = unsafe { self.launch_here(stream, function, shape, args) };
            launched.and(call!(self, cuStreamSynchronize(stream))).and(call!(self, cuStreamDestroy_v2(stream)))
        };
        // A fault spoils a context for good, so later communicators get a new one. Other threads may still be in it.
        run().inspect_err(|_| lock(&MADE).retain(|_, made| made.context != second.context))
    }

    fn second(&self, device: usize, image: &'static [u8]) -> Result<Second> {
        let mut made = lock(&MADE);
        if let Some(&second) = made.get(&device) {
            return Ok(second);
        }
        let (handle, mut context, mut module) = (self.device(device)?, ptr::null_mut(), ptr::null_mut());
        call!(self, cuCtxCreate_v4(&mut context, ptr::null_mut(), 0, handle))?;
        // Stacks are half of a context's memory, and our kernel has none.
        call!(self, cuCtxSetLimit(sys::CU_LIMIT_STACK_SIZE, 0))
            .and_then(|()| call!(self, cuModuleLoadData(&mut module, image.as_ptr().cast())))
            .inspect_err(|_| drop(status!(self, cuCtxDestroy_v2(context))))?;
        Ok(*made.entry(device).or_insert(Second { context: context as usize, module: module as usize }))
    }
}
