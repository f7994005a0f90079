//! Graphs.

use std::fmt;
use std::sync::Arc;

use super::{Device, Error, Owner, Result, Stream, named};
use crate::driver::{self, Capture};

/// Work that was recorded once and can be launched many times, each for the cost of one call.
///
/// It keeps alive all that its work uses. A launch sees what the buffers hold then, and the values that arguments had
/// when they were captured. Ranks launch their graphs in the same order, as they make their collectives.
///
/// ```
/// use symlane::{Buffer, Communicator, Graph, Op, Platform, Stream};
///
/// let comm = Communicator::from_env(Platform::Cpu)?;
/// let device = comm.device();
/// let values = Buffer::from_slice(&device, &[1.0f32])?;
/// let doubling = Graph::capture(&device, |stream| comm.all_reduce(&values, &values, Op::PreMulSum(2.0), stream))?;
///
/// let stream = Stream::new(&device)?;
/// for _ in 0..3 {
///     doubling.launch(&stream)?;
/// }
/// stream.synchronize()?;
/// assert_eq!(values.read()?, [8.0]);
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Clone)]
pub struct Graph {
    device: Device,
    // Dropped first, so that the owners decide the order of what is left.
    inner: Arc<driver::Graph>,
    /// The graph's own, and then those of what it uses.
    owners: Arc<[Arc<Owner>]>,
}

impl Graph {
    /// Records what `work` queues on the stream that it is given, and runs none of it.
    ///
    /// That stream cannot be synchronised, launch a graph, or share an [`Event`](super::Event) with a stream outside
    /// the capture. All other calls act at once, as ever: [`Buffer::write`](super::Buffer::write) is not recorded.
    pub fn capture(device: &Device, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Self> {
        Self::record("Graph::capture", device, 1, |streams| work(&streams[0]))
    }

    /// The same with `count` streams, whose work may run side by side. Events order it between them.
    ///
    /// ```
    /// use symlane::{Buffer, Device, Event, Graph, Platform, Stream};
    ///
    /// let device = Device::new(Platform::Cpu, 0)?;
    /// let (from, to) = (Buffer::from_slice(&device, &[7u8])?, Buffer::zeroed(&device, 1)?);
    /// let copied = Event::new(&device)?;
    /// let moving = Graph::capture_streams(&device, 2, |streams| {
    ///     streams[0].copy(&from, &to)?;
    ///     streams[0].record(&copied)?;
    ///     streams[1].wait(&copied)?;
    ///     streams[1].zero(&from)
    /// })?;
    /// let stream = Stream::new(&device)?;
    /// moving.launch(&stream)?;
    /// stream.synchronize()?;
    /// assert_eq!((from.read()?[0], to.read()?[0]), (0, 7));
    /// # Ok::<(), symlane::Error>(())
    /// ```
    pub fn capture_streams(device: &Device, count: usize, work: impl FnOnce(&[Stream]) -> Result<()>) -> Result<Self> {
        Self::record("Graph::capture_streams", device, count, work)
    }

    /// The streams are new and only lent, so all that they come to hold is the graph's, and nothing else is.
    fn record(
        call: &'static str,
        device: &Device,
        count: usize,
        work: impl FnOnce(&[Stream]) -> Result<()>,
    ) -> Result<Self> {
        let mut streams = named(call, || (0..count).map(|_| Stream::new(device)).collect::<Result<Vec<_>>>())?;
        let capture = named(call, || Capture::begin(streams.iter().map(|stream| &stream.inner).collect()))?;
        work(&streams)?;
        let inner = Arc::new(named(call, || capture.end())?);
        let used = streams.iter_mut().flat_map(Stream::take_held);
        let owners = std::iter::once(Owner::new(inner.clone(), None)).chain(used).collect();
        Ok(Self { device: *device, inner, owners })
    }

    /// The device that does the work.
    pub fn device(&self) -> Device {
        self.device
    }

    /// Queues the work. As with any other, the stream keeps it alive, and reports the failure of its communicators.
    pub fn launch(&self, stream: &Stream) -> Result<()> {
        named("Graph::launch", || {
            if stream.device() != self.device {
                let (ours, theirs) = (self.device, stream.device());
                return Err(Error::invalid_argument(format!("the graph is on {ours}, and the stream on {theirs}")));
            }
            stream.refuse_capture("it cannot launch another")?;
            self.owners.iter().filter_map(|owner| owner.comm.as_ref()).try_for_each(|comm| comm.ask())?;
            // SAFETY: the owners keep all that the work uses valid, and the stream holds them until it has passed it.
            let queued = unsafe { self.inner.launch(&stream.inner) };
            self.owners.iter().for_each(|owner| stream.hold(owner));
            queued
        })
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Graph(on {})", self.device)
    }
}
