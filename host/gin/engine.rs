//! The copy engine's route: transfers to mapped peers that are too large for the threads that ask for them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::command::Command;
use super::pinned::QueueMemory;
use super::ring::{Ring, Words};
use crate::base::error::{Context, Result};
use crate::base::sync::lock;
use crate::driver::{CopyOp, Copying, Direct, EngineWait, racy};
use crate::mover::{Marks, Spread};
use crate::watch::Tracer;

const REFUSED: &str = "the copy engine refused a GIN transfer (SYMLANE_GIN_ENGINE_BYTES=0 turns it off)";

/// What makes the copies.
pub(super) enum Engine {
    /// On the CPU platform, the proxy's own thread.
    Proxy,
    /// On AMD, whichever SDMA engine is idle.
    Sdma(&'static Direct, EngineWait),
    /// On NVIDIA, the mover. All device communicators share its queues.
    Mover(Arc<Mutex<Spread>>),
}

/// Copies that have left the proxy's hands.
#[derive(Clone)]
pub(super) enum Underway {
    Sdma(Arc<Copying>),
    Mover(Arc<Mutex<Spread>>, Marks),
}

impl Underway {
    fn is_done(&self) -> Result<bool> {
        match self {
            Self::Sdma(copy) => Ok(copy.is_done()),
            Self::Mover(spread, marks) => lock(spread).has_reached(marks),
        }
    }

    /// An error means that they touch no memory any more, either.
    pub(super) fn wait(&self) {
        while self.is_done() == Ok(false) {
            std::thread::yield_now();
        }
    }
}

/// One device communicator's queue of copies.
pub(super) struct EngineQueue {
    pub ring: Ring<QueueMemory>,
    engine: Engine,
    waiting: VecDeque<CopyOp>,
    /// Each with the number of commands up to its end.
    running: VecDeque<(Underway, u64)>,
    batch: Vec<Words>,
    traced: VecDeque<(u64, Command, Instant)>,
}

impl EngineQueue {
    const BATCH: usize = 256;
    /// What the proxy's own thread copies in one step, between which it serves the network.
    const STEP_BYTES: usize = 1 << 20;

    pub(super) fn new(engine: Engine, ring: Ring<QueueMemory>) -> Self {
        let (waiting, running, batch, traced) = Default::default();
        Self { ring, engine, waiting, running, batch, traced }
    }

    /// How many commands have left the proxy's hands.
    pub(super) fn started(&self) -> u64 {
        self.ring.taken() - self.waiting.len() as u64
    }

    pub(super) fn underway(&self) -> impl Iterator<Item = Underway> {
        self.running.iter().map(|(copies, _)| copies.clone())
    }

    /// Starts what kernels have asked for. An unfinished copy counts as work, since nothing would wake the proxy at its
    /// end.
    pub(super) fn serve(&mut self, tracer: Option<&Tracer>) -> Result<bool> {
        let first = self.ring.taken();
        self.batch.clear();
        self.ring.take(Self::BATCH, &mut self.batch);
        if self.ring.done() == self.ring.taken() {
            return Ok(false);
        }
        self.waiting.extend(self.batch.iter().map(|&words| Command(words).copy()));
        // SAFETY: the addresses are those that the kernel would have used itself, and puts promise no order among
        // themselves. Windows and this queue are given up only once their copies are done.
        unsafe { self.start() }.context(REFUSED)?;
        let mut done = if matches!(self.engine, Engine::Proxy) { self.started() } else { self.ring.done() };
        while let Some((copies, end)) = self.running.front()
            && copies.is_done().context(REFUSED)?
        {
            done = *end;
            self.running.pop_front();
        }
        if done != self.ring.done() {
            self.ring.complete(done);
        } else if self.batch.is_empty() {
            std::thread::yield_now();
        }
        tracer.into_iter().for_each(|tracer| self.trace(tracer, first));
        Ok(true)
    }

    /// # Safety
    /// The waiting copies' ranges must stay valid until they are done.
    unsafe fn start(&mut self) -> Result<()> {
        let (taken, waiting) = (self.ring.taken(), &mut self.waiting);
        match &mut self.engine {
            Engine::Proxy => {
                let mut room = Self::STEP_BYTES;
                while let Some(CopyOp { to, from, len }) = waiting.pop_front() {
                    let part = len.min(room);
                    // SAFETY: the caller's promise.
                    unsafe { racy::copy(to as _, from as _, part) };
                    room -= part;
                    if part < len {
                        waiting.push_front(CopyOp { to: to + part as u64, from: from + part as u64, len: len - part });
                        break;
                    }
                }
            }
            Engine::Sdma(direct, wait) => {
                while let Some(&copy) = waiting.front()
                    // SAFETY: the caller's promise.
                    && let Some(copying) = unsafe { direct.start(copy, wait) }?
                {
                    waiting.pop_front();
                    self.running.push_back((Underway::Sdma(Arc::new(copying)), taken - waiting.len() as u64));
                }
            }
            Engine::Mover(spread) if !waiting.is_empty() => {
                // SAFETY: the caller's promise.
                let marks = unsafe { lock(spread).copy(waiting.drain(..)) };
                self.running.push_back((Underway::Mover(spread.clone(), marks), taken));
            }
            Engine::Mover(_) => {}
        }
        Ok(())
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
