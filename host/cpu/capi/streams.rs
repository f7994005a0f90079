//! Calls about streams, events and graphs.

use std::ffi::c_void;
use std::sync::Arc;

use symlane_device_api::cpu_runtime::{self as c, CaptureMode, CaptureStatus, Code, HostFunction};

use super::{output, stream_at};
use crate::cpu::graph::{Graph, Replay};
use crate::cpu::handles::{Handles, fresh};
use crate::cpu::{Event, Failure, Result, Stream, current_device};

static EVENTS: Handles<Event> = Handles::new("event");
static GRAPHS: Handles<Graph> = Handles::new("graph");
static REPLAYS: Handles<Arc<Replay>> = Handles::new("instantiated graph");

fn check_flags(flags: impl Into<u64>, known: u32) -> Result<()> {
    match flags.into() & !u64::from(known) {
        0 => Ok(()),
        unknown => Err(Failure::invalid(format!("the CPU platform does not know the flags {unknown:#x}"))),
    }
}

fn ready(done: bool) -> Result<()> {
    if done { Ok(()) } else { Err(Failure::new(Code::NOT_READY, "")) }
}

host_calls! {
    symlane_hipStreamCreateWithFlags is hipStreamCreateWithFlags(stream: *mut *mut c::Stream, flags: u32) {
        check_flags(flags, c::STREAM_NON_BLOCKING)?;
        // SAFETY: the caller's place for the result.
        unsafe { output(stream, || Ok(Stream::create(current_device(), flags == 0)?.handle() as _)) }
    }

    symlane_hipStreamDestroy is hipStreamDestroy(stream: *mut c::Stream) {
        Stream::destroy(stream as usize)
    }

    symlane_hipStreamSynchronize is hipStreamSynchronize(stream: *mut c::Stream) {
        stream_at(stream)?.synchronize()
    }

    symlane_hipStreamQuery is hipStreamQuery(stream: *mut c::Stream) {
        ready(stream_at(stream)?.is_done()?)
    }

    symlane_hipStreamWaitEvent is hipStreamWaitEvent(stream: *mut c::Stream, event: *mut c::Event, flags: u32) {
        check_flags(flags, 0)?;
        stream_at(stream)?.wait(&EVENTS.get(event as usize)?)
    }

    symlane_hipLaunchHostFunc is hipLaunchHostFunc(stream: *mut c::Stream, function: HostFunction, data: *mut c_void) {
        let (function, data) = (function.ok_or_else(|| Failure::invalid("the host function is null"))?, data as usize);
        // SAFETY: the caller asked for this call.
        stream_at(stream)?.enqueue(move || unsafe { function(data as *mut c_void) })
    }

    symlane_hipEventCreateWithFlags is hipEventCreateWithFlags(event: *mut *mut c::Event, flags: u32) {
        check_flags(flags, c::EVENT_BLOCKING_SYNC | c::EVENT_DISABLE_TIMING)?;
        let timed = flags & c::EVENT_DISABLE_TIMING == 0;
        // SAFETY: the caller's place for the result.
        unsafe { output(event, || Ok(EVENTS.insert(fresh(), Event::with_timing(timed)) as _)) }
    }

    symlane_hipEventDestroy is hipEventDestroy(event: *mut c::Event) {
        EVENTS.remove(event as usize).map(drop)
    }

    symlane_hipEventRecord is hipEventRecord(event: *mut c::Event, stream: *mut c::Stream) {
        EVENTS.get(event as usize)?.record(&stream_at(stream)?)
    }

    symlane_hipEventSynchronize is hipEventSynchronize(event: *mut c::Event) {
        EVENTS.get(event as usize)?.synchronize()
    }

    symlane_hipEventQuery is hipEventQuery(event: *mut c::Event) {
        ready(EVENTS.get(event as usize)?.is_done()?)
    }

    symlane_hipEventElapsedTime is hipEventElapsedTime(millis: *mut f32, start: *mut c::Event, stop: *mut c::Event) {
        let (start, stop) = (EVENTS.get(start as usize)?, EVENTS.get(stop as usize)?);
        // SAFETY: the caller's place for the result.
        unsafe { output(millis, || stop.milliseconds_since(&start)) }
    }

    symlane_hipStreamBeginCapture is hipStreamBeginCapture(stream: *mut c::Stream, mode: CaptureMode) {
        if mode.0 > CaptureMode::RELAXED.0 {
            return Err(Failure::invalid(format!("{} is not a capture mode", mode.0)));
        }
        stream_at(stream)?.begin_capture()
    }

    symlane_hipStreamEndCapture is hipStreamEndCapture(stream: *mut c::Stream, graph: *mut *mut c::Graph) {
        // SAFETY: the caller's place for the result, which is null after a failure.
        unsafe {
            output(graph, || Ok(std::ptr::null_mut()))?;
            output(graph, || Ok(GRAPHS.insert(fresh(), stream_at(stream)?.end_capture()?) as _))
        }
    }

    symlane_hipStreamIsCapturing is hipStreamIsCapturing(stream: *mut c::Stream, status: *mut CaptureStatus) {
        // SAFETY: the caller's place for the result.
        unsafe { output(status, || Ok(stream_at(stream)?.capture_status())) }
    }

    symlane_hipGraphInstantiateWithFlags is hipGraphInstantiateWithFlags(
        exec: *mut *mut c::GraphExec, graph: *mut c::Graph, flags: u64,
    ) {
        check_flags(flags, 0)?;
        let graph = GRAPHS.get(graph as usize)?;
        // SAFETY: the caller's place for the result.
        unsafe { output(exec, || Ok(REPLAYS.insert(fresh(), Arc::new(Replay::new(graph))) as _)) }
    }

    symlane_hipGraphUpload is hipGraphUpload(exec: *mut c::GraphExec, stream: *mut c::Stream) {
        REPLAYS.get(exec as usize).and(stream_at(stream)).map(drop)
    }

    symlane_hipGraphLaunch is hipGraphLaunch(exec: *mut c::GraphExec, stream: *mut c::Stream) {
        REPLAYS.get(exec as usize)?.launch(&stream_at(stream)?)
    }

    symlane_hipGraphExecDestroy is hipGraphExecDestroy(exec: *mut c::GraphExec) {
        REPLAYS.remove(exec as usize).map(drop)
    }

    symlane_hipGraphDestroy is hipGraphDestroy(graph: *mut c::Graph) {
        GRAPHS.remove(graph as usize).map(drop)
    }
}
