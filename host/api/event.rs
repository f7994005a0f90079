//! Events.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Device, Error, Owner, Result, Stream, named};
use crate::base::sync::lock;
use crate::comm::Comm;
use crate::driver;

/// A point in a stream's work, for which the host or another stream can wait. It also notes when it was reached.
///
/// Whoever waits for it hears of a failed communicator as [`Stream::synchronize`] would tell them. For that the event
/// keeps the communicators of the work before it alive, until it is dropped or recorded again.
///
/// ```
/// use symlane::{Buffer, Device, Event, Platform, Stream};
///
/// let device = Device::new(Platform::Cpu, 0)?;
/// let (first, second) = (Stream::new(&device)?, Stream::new(&device)?);
/// let [start, copied] = [Event::new(&device)?, Event::new(&device)?];
/// let (from, to) = (Buffer::from_slice(&device, &[7u8; 4])?, Buffer::zeroed(&device, 4)?);
/// first.record(&start)?;
/// first.copy(&from, &to)?;
/// first.record(&copied)?;
/// second.wait(&copied)?;
/// second.zero(&from)?;
/// second.synchronize()?;
/// assert_eq!((from.read()?, to.read()?), (vec![0; 4], vec![7; 4]));
/// println!("the copy took {:?}", copied.duration_since(&start)?);
/// # Ok::<(), symlane::Error>(())
/// ```
pub struct Event {
    device: Device,
    inner: Arc<driver::Event>,
    owner: Arc<Owner>,
    /// Locked while a stream records or waits, so that what was checked here is what the driver has.
    latest: Mutex<Option<Record>>,
}

#[derive(Clone)]
struct Record {
    capture: Option<u64>,
    comms: Vec<Arc<Comm>>,
}

impl Event {
    /// An event for the streams of `device`. Until it is first recorded, it counts as reached.
    pub fn new(device: &Device) -> Result<Self> {
        let inner = Arc::new(named("Event::new", || driver::Event::timed(&device.inner))?);
        Ok(Self { device: *device, owner: Owner::new(inner.clone(), None), inner, latest: Mutex::default() })
    }

    /// The device whose streams can record it.
    pub fn device(&self) -> Device {
        self.device
    }

    /// Whether the work before its latest record has ended. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        named("Event::is_done", || {
            let comms = self.outside_capture()?;
            let is_done = self.inner.is_done()?;
            comms.iter().try_for_each(|comm| comm.ask()).map(|()| is_done)
        })
    }

    /// Waits for the work before its latest record.
    pub fn synchronize(&self) -> Result<()> {
        named("Event::synchronize", || {
            let comms = self.outside_capture()?;
            self.inner.synchronize()?;
            comms.iter().try_for_each(|comm| comm.ask())
        })
    }

    /// Waits for both events, and gives the device's time from `earlier` to this one, or zero if this one came first.
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        named("Event::duration_since", || {
            if self.device != earlier.device {
                return Err(Error::invalid_argument(format!(
                    "the events are on {} and {}",
                    earlier.device, self.device
                )));
            }
            for event in [earlier, self] {
                if lock(&event.latest).is_none() {
                    return Err(Error::invalid_usage("an event has never been recorded"));
                }
                event.synchronize()?;
            }
            self.inner.duration_since(&earlier.inner)
        })
    }

    /// The communicators of the latest record, if the host can wait for that.
    fn outside_capture(&self) -> Result<Vec<Arc<Comm>>> {
        match lock(&self.latest).clone() {
            Some(Record { capture: Some(_), .. }) => Err(only_in_its_graph()),
            record => Ok(record.map(|record| record.comms).unwrap_or_default()),
        }
    }
}

fn only_in_its_graph() -> Error {
    Error::invalid_usage(
        "the event was last recorded in a graph's capture, so only that capture's streams can wait for it",
    )
}

impl Stream {
    /// Moves `event` to the end of the work queued so far. Waits that have been queued keep to its old place.
    pub fn record(&self, event: &Event) -> Result<()> {
        named("Stream::record", || {
            if self.device() != event.device {
                let (ours, theirs) = (self.device(), event.device);
                return Err(Error::invalid_argument(format!("the stream is on {ours}, and the event on {theirs}")));
            }
            let record = Record { capture: self.inner.capture_id()?, comms: self.comms() };
            let mut latest = lock(&event.latest);
            self.inner.record(&event.inner)?;
            self.hold_if_captured(event, &record);
            *latest = Some(record);
            Ok(())
        })
    }

    /// Holds later work back until `event` is reached, which may be another device's. The host does not wait.
    pub fn wait(&self, event: &Event) -> Result<()> {
        named("Stream::wait", || {
            if self.device().platform() != event.device.platform() {
                let (ours, theirs) = (self.device(), event.device);
                return Err(Error::invalid_argument(format!("the stream is on {ours}, and the event on {theirs}")));
            }
            let latest = lock(&event.latest);
            let Some(record) = &*latest else { return Ok(()) };
            // A driver would draw this stream into the capture, and the graph would not know what its work uses.
            if record.capture != self.inner.capture_id()? {
                let outside = || Error::invalid_usage("a graph cannot wait for an event from outside its capture");
                return Err(if record.capture.is_some() { only_in_its_graph() } else { outside() });
            }
            self.inner.wait(&event.inner)?;
            self.hold_if_captured(event, record);
            record.comms.iter().for_each(|comm| self.hold_comm(comm));
            Ok(())
        })
    }

    /// Drivers let an event go while work waits for it, but a capture refers to its events until it ends.
    fn hold_if_captured(&self, event: &Event, record: &Record) {
        if record.capture.is_some() {
            self.hold(&event.owner);
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Event(on {})", self.device)
    }
}
