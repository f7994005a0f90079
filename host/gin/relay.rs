//! One device communicator's network queue: from commands to operations, and from receipts to counters and `done`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::time::Instant;

use symlane_device_api::gin::Operation;

use super::chaos::{Chaos, Held};
use super::command::Command;
use super::outbox::{Outbox, Receipt};
use super::pinned::{PinnedWords, QueueMemory};
use super::ring::{Ring, Words};
use super::sources::Sources;
use crate::base::error::{Error, Result};
use crate::net::Op;
use crate::watch::Tracer;

/// The proxy's part of each counter, a row for each context.
pub(super) struct Counters {
    pub words: PinnedWords,
    pub per_context: usize,
}

/// What serving a queue takes from the proxy.
pub(super) struct Serving<'a> {
    pub outbox: &'a mut Outbox,
    pub sources: Sources<'a>,
    pub tracing: bool,
    pub now: Instant,
}

pub(super) struct Relay {
    pub ring: Ring<QueueMemory>,
    id: u64,
    counters: Counters,
    chaos: Option<Chaos>,
    batch: Vec<Words>,
    /// How many receipts are awaited for each oldest command.
    unfinished: BTreeMap<u64, usize>,
    /// The peers that have been sent something since the last wait for delivery.
    undelivered: BTreeSet<usize>,
    done: u64,
}

impl Relay {
    /// Enough to share the cost of a send, and little enough that kernels refill the ring meanwhile.
    const BATCH: usize = 2048;

    pub(super) fn new(id: u64, ring: Ring<QueueMemory>, counters: Counters, chaos: Option<Chaos>) -> Self {
        let (batch, unfinished, undelivered) = Default::default();
        Self { ring, id, counters, chaos, batch, unfinished, undelivered, done: 0 }
    }

    /// How many commands have been through the transport's hands. In chaos mode `done` may be ahead of this.
    pub(super) fn sent(&self) -> u64 {
        self.first_of(self.chaos.as_ref().and_then(Chaos::oldest))
    }

    /// How many commands have gone to the outbox.
    pub(super) fn forwarded(&self) -> u64 {
        self.chaos.as_ref().and_then(Chaos::oldest).unwrap_or(self.ring.taken())
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.chaos.as_ref().and_then(Chaos::next_due)
    }

    /// Moves commands to the outbox, and returns whether there were any.
    pub(super) fn serve(&mut self, serving: &mut Serving) -> Result<bool> {
        let first = self.ring.taken();
        let mut batch = std::mem::take(&mut self.batch);
        batch.clear();
        self.ring.take(Self::BATCH, &mut batch);
        let mut happened = !batch.is_empty();
        if let Some(mut chaos) = self.chaos.take() {
            let held = self.hold(&mut chaos, (first..).zip(batch.iter().copied().map(Command)), serving);
            let released = chaos.release(serving.now);
            self.chaos = Some(chaos);
            held?;
            happened |= !released.is_empty();
            released.into_iter().try_for_each(|held| self.forward_held(held, serving))?;
        } else {
            self.forward_all(first, &batch, serving)?;
        }
        self.batch = batch;
        if happened {
            self.close(serving.outbox);
            self.report_done();
        }
        Ok(happened)
    }

    /// Acts on a receipt that has come due.
    pub(super) fn redeem(&mut self, peer: usize, receipt: &Receipt, tracer: Option<&Tracer>) {
        receipt.counters.iter().for_each(|&slot| self.count(slot));
        if let Some(tracer) = tracer {
            let now = Instant::now();
            for (command, since) in &receipt.traced {
                let (name, bytes) = command.describe();
                tracer.span(name, peer, bytes, *since, now);
            }
        }
        if let Some(awaited) = self.unfinished.remove(&receipt.first).filter(|&awaited| awaited > 1) {
            self.unfinished.insert(receipt.first, awaited - 1);
        }
        self.report_done();
    }

    /// This loop bounds the rate of all commands. Most only join others to the same peer, and a wave's mostly differ in
    /// their places alone, so such a run is looked at once.
    fn forward_all(&mut self, first: u64, batch: &[Words], serving: &mut Serving) -> Result<()> {
        let (tracing, mut rest) = (serving.tracing, batch);
        while let [words, later @ ..] = rest {
            let command = Command(*words);
            if !tracing
                && command.is_plain()
                && let Some(waiting) = serving.outbox.begun(command.peer())
            {
                let run;
                (run, rest) = rest.split_at(1 + later.iter().take_while(|next| next[0] == words[0]).count());
                command.append_ops(run, waiting);
            } else {
                self.forward(first + (batch.len() - rest.len()) as u64, command, serving.now, serving)?;
                rest = later;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn forward(&mut self, number: u64, command: Command, since: Instant, serving: &mut Serving) -> Result<()> {
        let Some(op) = command.op() else { return self.deliver(number, command, since, serving) };
        let counter = self.counter_slot(command)?;
        let receipt = self.receipt(number, command, since, serving)?;
        receipt.counters.extend(counter);
        receipt.has_gets |= matches!(op, Op::Get { .. } | Op::Atomic { .. });
        serving.outbox.push(command.peer(), op);
        Ok(())
    }

    fn receipt<'a>(
        &self,
        number: u64,
        command: Command,
        since: Instant,
        serving: &'a mut Serving,
    ) -> Result<&'a mut Receipt> {
        let ranks = serving.outbox.ranks();
        if command.peer() >= ranks {
            return Err(Error::invalid_usage(format!(
                "a kernel's GIN call named a peer outside the {ranks} ranks (a checked build names the call)"
            )));
        }
        let receipt = serving.outbox.open(command.peer(), self.id, number);
        if serving.tracing {
            receipt.traced.push((command, since));
        }
        Ok(receipt)
    }

    /// Asks every peer that was sent something to confirm it. Peers that an earlier command has asked need no second
    /// question, since `done` passes commands in order.
    fn deliver(&mut self, number: u64, command: Command, since: Instant, serving: &mut Serving) -> Result<()> {
        if command.operation() != Operation::DELIVER {
            return Err(Error::invalid_usage("a GIN queue holds an unknown command: a kernel has overwritten it"));
        }
        self.close(serving.outbox);
        for peer in std::mem::take(&mut self.undelivered) {
            serving.outbox.open(peer, self.id, number).traced.extend(serving.tracing.then_some((command, since)));
        }
        serving.outbox.close(|token| Op::Flush { token }, |_, _| *self.unfinished.entry(number).or_default() += 1);
        Ok(())
    }

    fn close(&mut self, outbox: &mut Outbox) {
        outbox.close(
            |token| Op::Notify { token },
            |peer, receipt| {
                self.undelivered.insert(peer);
                *self.unfinished.entry(receipt.first).or_default() += 1;
            },
        );
    }

    fn hold(
        &self,
        chaos: &mut Chaos,
        commands: impl Iterator<Item = (u64, Command)>,
        serving: &mut Serving,
    ) -> Result<()> {
        for (number, command) in commands {
            let snapshot = if chaos.wants_snapshot() { serving.sources.snapshot(command)? } else { None };
            if let Some(slot) = self.counter_slot(command)?.filter(|_| snapshot.is_some()) {
                self.count(slot);
            }
            chaos.hold(number, command, snapshot, serving.now);
        }
        Ok(())
    }

    fn forward_held(&mut self, held: Held, serving: &mut Serving) -> Result<()> {
        let Held { number, command, since, .. } = held;
        let (Some(data), Some(Op::Put { to, .. } | Op::PutInline { to, .. })) = (held.snapshot, command.op()) else {
            serving.sources.check_unchanged(command)?;
            return self.forward(number, command, since, serving);
        };
        self.receipt(number, command, since, serving)?;
        for (piece, at) in data.chunks(8).zip((0..).step_by(8)) {
            let mut bytes = [0; 8];
            bytes[..piece.len()].copy_from_slice(piece);
            serving.outbox.push(command.peer(), Op::PutInline { to: to.advanced(at), bytes, len: piece.len() as u8 });
        }
        Ok(())
    }

    fn counter_slot(&self, command: Command) -> Result<Option<usize>> {
        let Some(counter) = command.counter() else { return Ok(None) };
        let reserved = self.counters.per_context;
        let slot = command.context() * reserved + counter;
        if counter >= reserved || slot >= self.counters.words.as_ref().len() {
            return Err(Error::invalid_usage(format!("a kernel's put named counter {counter} of {reserved} reserved")));
        }
        Ok(Some(slot))
    }

    /// The release passes on that the source has been read.
    fn count(&self, slot: usize) {
        self.counters.words.as_ref()[slot].fetch_add(1, Ordering::Release);
    }

    fn first_of(&self, held: Option<u64>) -> u64 {
        held.into_iter().chain(self.unfinished.keys().next().copied()).min().unwrap_or(self.ring.taken())
    }

    fn report_done(&mut self) {
        let done = self.first_of(self.chaos.as_ref().and_then(Chaos::oldest_incomplete));
        // A put with a snapshot gets its receipt when `done` is already past it.
        if done > self.done {
            self.done = done;
            self.ring.complete(done);
        }
    }
}
