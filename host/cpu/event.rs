//! Events: places in a stream that the host and other streams can wait for.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use symlane_device_api::cpu_runtime::Code;

use super::graph::Mark;
use super::stream::{Marker, Stream};
use super::{Failure, Result, lock};

#[derive(Clone)]
enum Record {
    Queued { place: Marker, time: Arc<OnceLock<Instant>> },
    Captured(Mark),
}

#[derive(Clone)]
pub(crate) struct Event {
    latest: Arc<Mutex<Option<Record>>>,
    timed: bool,
}

impl Event {
    pub(crate) fn new() -> Self {
        Self::with_timing(true)
    }

    pub(super) fn with_timing(timed: bool) -> Self {
        Self { latest: Arc::default(), timed }
    }

    pub(crate) fn record(&self, stream: &Stream) -> Result<()> {
        let record = match stream.branch() {
            Some(branch) => Record::Captured(branch.mark()?),
            None => {
                let time = Arc::new(OnceLock::new());
                let stamp = time.clone();
                Record::Queued { place: stream.submit(Arc::new(move || _ = stamp.set(Instant::now())))?, time }
            }
        };
        *lock(&self.latest) = Some(record);
        Ok(())
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        let Some(place) = self.place()? else { return Ok(()) };
        place.wait();
        place.device().check()
    }

    pub(crate) fn is_done(&self) -> Result<bool> {
        let Some(place) = self.place()? else { return Ok(true) };
        let reached = place.is_reached();
        place.device().check().map(|()| reached)
    }

    /// Negative if `start` came later.
    pub(crate) fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        let (start, stop) = (start.time()?, self.time()?);
        Ok(((stop - start).as_secs_f32() - (start - stop).as_secs_f32()) * 1e3)
    }

    fn place(&self) -> Result<Option<Marker>> {
        match &*lock(&self.latest) {
            None => Ok(None),
            Some(Record::Queued { place, .. }) => Ok(Some(place.clone())),
            Some(Record::Captured(_)) => Err(captured()),
        }
    }

    fn time(&self) -> Result<Instant> {
        match &*lock(&self.latest) {
            _ if !self.timed => Err(Failure::new(Code::INVALID_HANDLE, "the event was created without timing")),
            None => Err(Failure::new(Code::INVALID_HANDLE, "the event has never been recorded")),
            Some(Record::Captured(_)) => Err(captured()),
            Some(Record::Queued { time, .. }) => {
                time.get().copied().ok_or_else(|| Failure::new(Code::NOT_READY, "the event has not been reached"))
            }
        }
    }
}

fn captured() -> Failure {
    Failure::new(Code::CAPTURED_EVENT, "the event was last recorded in a capture, so it is only an edge of that graph")
}

impl Stream {
    /// Makes later work wait for the event's latest record. Waiting for a captured event joins its capture.
    pub(crate) fn wait(&self, event: &Event) -> Result<()> {
        let latest = lock(&event.latest).clone();
        match (latest, self.branch()) {
            (None, _) => Ok(()),
            (Some(Record::Captured(mark)), _) => mark.hold_back(self),
            (Some(Record::Queued { place, .. }), None) => self.enqueue(move || place.wait()),
            (Some(Record::Queued { .. }), Some(branch)) => {
                Err(branch.spoil(Code::CAPTURE_ISOLATION, "a captured stream waited for an event outside its capture"))
            }
        }
    }
}
