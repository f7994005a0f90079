//! Timed events, stream capture and graphs.

use std::sync::Mutex;
use std::time::Duration;

use super::backend::{Handle, released};
use super::{Device, Event, StreamRef};
use crate::base::error::{Context, Error, Result};
use crate::base::sync::lock;

impl Event {
    /// One that notes when it is reached, which makes it slower.
    pub(crate) fn timed(device: &Device) -> Result<Self> {
        Ok(Self { device: *device, handle: device.driver.create_timed_event(device.real)? })
    }

    /// Both must be timed, on one device, and reached. Zero if `earlier` was not.
    pub(crate) fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        let milliseconds = self.device.driver.milliseconds_between(self.device.real, earlier.handle, self.handle)?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

/// Streams whose work is being recorded rather than run. Dropping it ends that, and discards the work.
pub(crate) struct Capture<'a> {
    /// The first began the capture. Empty once it has ended.
    streams: Vec<&'a StreamRef>,
    /// Forks the other streams from the first, and joins them to it again.
    edge: Event,
}

impl<'a> Capture<'a> {
    pub(crate) fn begin(streams: Vec<&'a StreamRef>) -> Result<Self> {
        let first = *streams.first().ok_or_else(|| Error::invalid_argument("a capture needs at least one stream"))?;
        let edge = Event::new(&first.device)?;
        first.device.driver.begin_capture(first.device.real, first.handle)?;
        let capture = Self { streams, edge };
        first.record(&capture.edge)?;
        capture.streams[1..].iter().try_for_each(|other| other.wait(&capture.edge))?;
        Ok(capture)
    }

    pub(crate) fn end(mut self) -> Result<Graph> {
        self.finish().context("cannot make a graph of the captured work")
    }

    fn finish(&mut self) -> Result<Graph> {
        let streams = std::mem::take(&mut self.streams);
        let StreamRef { device, handle } = *streams[0];
        let join = |other: &&StreamRef| other.record(&self.edge).and_then(|()| streams[0].wait(&self.edge));
        let joined = streams[1..].iter().try_for_each(join);
        let graph = Graph { device, handle: Mutex::new(device.driver.end_capture(device.real, handle)?) };
        joined.map(|()| graph)
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        if !self.streams.is_empty() {
            released(self.finish().map(drop));
        }
    }
}

/// Captured work that is ready to launch.
#[derive(Debug)]
pub(crate) struct Graph {
    device: Device,
    /// Drivers let only one thread at a time use a graph.
    handle: Mutex<Handle>,
}

impl Graph {
    /// # Safety
    /// All that the work uses must stay valid until the stream has passed it.
    pub(crate) unsafe fn launch(&self, stream: &StreamRef) -> Result<()> {
        let handle = lock(&self.handle);
        // An idle stream takes a hardware queue with this work.
        let _guard =
            if self.device.has_launch_lock() && stream.is_idle()? { self.device.lock_launches() } else { None };
        // SAFETY: the caller's promise.
        unsafe { self.device.driver.launch_graph(self.device.real, stream.handle, *handle) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        released(self.device.driver.destroy_graph(self.device.real, *lock(&self.handle)));
    }
}
