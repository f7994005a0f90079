//! Timed events and graphs in HIP's calls.

use std::ptr;

use super::{Hip, sys};
use crate::base::error::Result;
use crate::driver::backend::{GraphDriver, Handle, released};
use crate::driver::library::{call, on};

impl GraphDriver for Hip {
    fn create_timed_event(&self, device: usize) -> Result<Handle> {
        let mut event = ptr::null_mut();
        on!(self, hipEventCreateWithFlags(&mut event, sys::hipEventDefault), device)?;
        Ok(event as Handle)
    }

    fn milliseconds_between(&self, device: usize, start: Handle, end: Handle) -> Result<f32> {
        let mut milliseconds = 0.0;
        on!(self, hipEventElapsedTime(&mut milliseconds, start as _, end as _), device)?;
        Ok(milliseconds)
    }

    fn begin_capture(&self, device: usize, stream: Handle) -> Result<()> {
        on!(self, hipStreamBeginCapture(stream as _, sys::hipStreamCaptureModeRelaxed), device)
    }

    fn end_capture(&self, device: usize, stream: Handle) -> Result<Handle> {
        let _entered = self.enter(device)?;
        let (mut captured, mut ready) = (ptr::null_mut(), ptr::null_mut());
        call!(self, hipStreamEndCapture(stream as _, &mut captured))?;
        let instantiated = call!(self, hipGraphInstantiateWithFlags(&mut ready, captured, 0));
        released(call!(self, hipGraphDestroy(captured)));
        instantiated.map(|()| ready as Handle)
    }

    unsafe fn launch_graph(&self, device: usize, stream: Handle, graph: Handle) -> Result<()> {
        on!(self, hipGraphLaunch(graph as _, stream as _), device)
    }

    fn destroy_graph(&self, device: usize, graph: Handle) -> Result<()> {
        on!(self, hipGraphExecDestroy(graph as _), device)
    }
}
