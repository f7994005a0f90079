//! The copy engine's route: transfers within the LSA team that are too large for the threads that ask for them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use super::command::Command;
use super::pinned::QueueMemory;
use super::ring::{Ring, Words};
use crate::base::error::{Context, Result};
use crate::driver::{Device, Platform, Stream, Write};
use crate::watch::Tracer;

/// One device communicator's queue of copies. Its stream, not the proxy, reports them complete.
pub(super) struct EngineQueue {
    pub ring: Ring<QueueMemory>,
    device: Device,
    stream: Option<Arc<Stream>>,
    batch: Vec<Words>,
    traced: VecDeque<(u64, Command, Instant)>,
}

impl EngineQueue {
    const BATCH: usize = 256;

    pub(super) fn new(device: &Device, ring: Ring<QueueMemory>) -> Result<Self> {
        // A GPU driver may block while kernels run, and on the CPU a stream is a thread that few programs need.
        let stream = (device.platform() != Platform::Cpu).then(|| Stream::new(device).map(Arc::new)).transpose()?;
        Ok(Self { ring, device: *device, stream, batch: Vec::new(), traced: VecDeque::new() })
    }

    pub(super) fn is_busy(&self) -> bool {
        self.ring.done() != self.ring.taken()
    }

    pub(super) fn busy_stream(&self) -> Option<Arc<Stream>> {
        self.stream.clone().filter(|_| self.is_busy())
    }

    /// Starts what kernels have asked for, and returns whether there was any.
    pub(super) fn serve(&mut self, tracer: Option<&Tracer>) -> Result<bool> {
        let first = self.ring.taken();
        self.batch.clear();
        self.ring.take(Self::BATCH, &mut self.batch);
        if let Some(tracer) = tracer {
            self.trace(tracer, first);
        }
        if self.batch.is_empty() {
            return Ok(false);
        }
        let stream = match &mut self.stream {
            Some(stream) => stream,
            empty => empty.insert(Arc::new(Stream::new(&self.device)?)),
        };
        let copies: Vec<_> = self.batch.iter().map(|&words| Command(words).copy()).collect();
        let done =
            Write::U64 { address: self.ring.memory().done_address(), value: self.ring.position(self.ring.taken()) };
        // SAFETY: the addresses are those that the kernel would have used itself, and puts promise no order among
        // themselves. Windows and this queue are given up only once the stream has passed their copies.
        unsafe { stream.copy_batch(&copies).and_then(|()| stream.write(&[done])) }
            .context("the copy engine refused a GIN transfer (SYMLANE_GIN_ENGINE_BYTES=0 turns it off)")?;
        Ok(true)
    }

    fn trace(&mut self, tracer: &Tracer, first: u64) {
        let (now, done) = (Instant::now(), self.ring.done());
        self.traced.extend((first..).zip(&self.batch).map(|(number, &words)| (number, Command(words), now)));
        let finished = self.traced.partition_point(|&(number, ..)| number < done);
        for (_, command, since) in self.traced.drain(..finished) {
            let (name, bytes) = command.describe();
            tracer.span(name, command.peer(), bytes, since, now);
        }
    }
}
