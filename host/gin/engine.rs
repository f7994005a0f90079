//! The copy engine's route: transfers within the LSA team that are too large for the threads that ask for them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use super::command::Command;
use super::pinned::QueueMemory;
use super::ring::{Ring, Words};
use crate::base::error::{Context, Result};
use crate::driver::{CopyOp, Copying, Device, Direct, EngineWait, Platform, Stream, Write};
use crate::watch::Tracer;

const REFUSED: &str = "the copy engine refused a GIN transfer (SYMLANE_GIN_ENGINE_BYTES=0 turns it off)";

/// One device communicator's queue of copies. Its stream reports them complete, or without one the proxy.
pub(super) struct EngineQueue {
    pub ring: Ring<QueueMemory>,
    device: Device,
    stream: Option<Arc<Stream>>,
    singly: Singly,
    batch: Vec<Words>,
    traced: VecDeque<(u64, Command, Instant)>,
}

/// Copies that go one by one to whichever engine is idle, on a device with direct transfers.
#[derive(Default)]
struct Singly {
    waiting: VecDeque<CopyOp>,
    wait: EngineWait,
    running: VecDeque<Arc<Copying>>,
}

/// Copies that the driver has.
pub(super) enum Underway {
    Stream(Arc<Stream>),
    Single(Arc<Copying>),
}

impl Underway {
    pub(super) fn synchronize(&self) -> Result<()> {
        match self {
            Self::Stream(stream) => return stream.synchronize(),
            Self::Single(copy) => copy.wait(),
        }
        Ok(())
    }
}

impl EngineQueue {
    const BATCH: usize = 256;

    pub(super) fn new(device: &Device, ring: Ring<QueueMemory>) -> Result<Self> {
        // A GPU driver may block while kernels run, and on the CPU a stream is a thread that few programs need.
        let needs_stream = device.platform() != Platform::Cpu && device.direct().is_none();
        let stream = needs_stream.then(|| Stream::new(device).map(Arc::new)).transpose()?;
        let (singly, batch, traced) = Default::default();
        Ok(Self { ring, device: *device, stream, singly, batch, traced })
    }

    /// How many commands the driver has been given.
    pub(super) fn started(&self) -> u64 {
        self.ring.taken() - self.singly.waiting.len() as u64
    }

    pub(super) fn is_busy(&self) -> bool {
        self.ring.done() != self.ring.taken()
    }

    pub(super) fn underway(&self) -> impl Iterator<Item = Underway> {
        let stream = self.stream.clone().filter(|_| self.is_busy()).map(Underway::Stream);
        self.singly.running.iter().cloned().map(Underway::Single).chain(stream)
    }

    /// Starts what kernels have asked for, and returns whether there was any.
    pub(super) fn serve(&mut self, tracer: Option<&Tracer>) -> Result<bool> {
        let first = self.ring.taken();
        self.batch.clear();
        self.ring.take(Self::BATCH, &mut self.batch);
        if let Some(tracer) = tracer {
            self.trace(tracer, first);
        }
        if let Some(direct) = self.device.direct() {
            return self.serve_singly(direct).context(REFUSED);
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
        unsafe { stream.copy_batch(&copies).and_then(|()| stream.write(&[done])) }.context(REFUSED)?;
        Ok(true)
    }

    /// Counts as work for as long as a copy is unfinished, since nothing would wake the proxy at its end.
    fn serve_singly(&mut self, direct: &Direct) -> Result<bool> {
        if !self.is_busy() {
            return Ok(false);
        }
        let Singly { waiting, wait, running } = &mut self.singly;
        waiting.extend(self.batch.iter().map(|&words| Command(words).copy()));
        while let Some(&copy) = waiting.front()
            // SAFETY: as in `serve`.
            && let Some(copying) = unsafe { direct.start(copy, wait) }?
        {
            running.push_back(Arc::new(copying));
            waiting.pop_front();
        }
        let finished = running.iter().take_while(|copy| copy.is_done()).count();
        if finished > 0 {
            running.drain(..finished);
            self.ring.complete(self.ring.done() + finished as u64);
        } else if self.batch.is_empty() {
            std::thread::yield_now();
        }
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
