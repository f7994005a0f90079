//! Timed events and graphs in CUDA's calls.

use std::ptr;

use super::{Cuda, sys};
use crate::base::error::Result;
use crate::driver::backend::{GraphDriver, Handle, released};
use crate::driver::library::{call, on};

impl GraphDriver for Cuda {
    fn create_timed_event(&self, device: usize) -> Result<Handle> {
        let mut event = ptr::null_mut();
        on!(self, cuEventCreate(&mut event, sys::CU_EVENT_DEFAULT), device)?;
        Ok(event as Handle)
    }

    fn milliseconds_between(&self, device: usize, start: Handle, end: Handle) -> Result<f32> {
        let mut milliseconds = 0.0;
        on!(self, cuEventElapsedTime(&mut milliseconds, start as _, end as _), device)?;
        Ok(milliseconds)
    }

    fn begin_capture(&self, device: usize, stream: Handle) -> Result<()> {
        on!(self, cuStreamBeginCapture_v2(stream as _, sys::CU_STREAM_CAPTURE_MODE_RELAXED), device)
    }

    fn end_capture(&self, device: usize, stream: Handle) -> Result<Handle> {
        let _entered = self.enter(device)?;
        let (mut captured, mut ready) = (ptr::null_mut(), ptr::null_mut());
        call!(self, cuStreamEndCapture(stream as _, &mut captured))?;
        let instantiated = call!(self, cuGraphInstantiateWithFlags(&mut ready, captured, 0));
        released(call!(self, cuGraphDestroy(captured)));
        instantiated.map(|()| ready as Handle)
    }

    unsafe fn launch_graph(&self, device: usize, stream: Handle, graph: Handle) -> Result<()> {
        on!(self, cuGraphLaunch(graph as _, stream as _), device)
    }

    fn destroy_graph(&self, device: usize, graph: Handle) -> Result<()> {
        on!(self, cuGraphExecDestroy(graph as _), device)
    }
}
