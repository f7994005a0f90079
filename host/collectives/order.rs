//! Keeps a communicator's launches in call order, whatever their streams, since they share its channels.

use crate::driver::{Device, Event, StreamRef};
use crate::error::Result;

pub(super) struct Order {
    /// The end of the last launch outside a capture.
    launched: Event,
    /// The end of the last captured launch, and its capture. No dependency can cross the edge of a capture.
    captured: Event,
    capture: Option<u64>,
}

impl Order {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self { launched: Event::new(device)?, captured: Event::new(device)?, capture: None })
    }

    /// Runs `launch`, which queues work on `stream`, so that it counts as part of the `others` too.
    pub(super) fn queue(
        &mut self,
        stream: &StreamRef,
        others: &[StreamRef],
        launch: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let capture = stream.capture_id()?;
        let event = if capture.is_some() { &self.captured } else { &self.launched };
        if capture.is_none() || capture == self.capture {
            stream.wait(event)?;
        }
        for other in others {
            other.record(event)?;
            stream.wait(event)?;
        }
        let launched = launch();
        stream.record(event)?;
        self.capture = capture.or(self.capture);
        others.iter().try_for_each(|other| other.wait(event))?;
        launched
    }

    pub(super) fn finish(&self) -> Result<()> {
        self.launched.synchronize()
    }
}
