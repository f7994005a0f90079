//! Everything that one rank's proxy serves, and one step of serving it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::engine::{EngineQueue, Underway};
use super::outbox::{Outbox, Receipt};
use super::pinned::QueueMemory;
use super::relay::{Relay, Serving};
use super::ring::Ring;
use super::sources::{Reader, Sources};
use crate::base::error::Result;
use crate::bootstrap::Mesh;
use crate::net::{Op, Region, RegionId};
use crate::watch::{GinStatus, QueueStatus, Tracer};

/// The queues of one device communicator.
pub(super) struct Queues {
    pub engine: Option<EngineQueue>,
    pub relay: Option<Relay>,
    /// No kernel uses them yet, so they need no polling.
    pub dormant: bool,
}

impl Queues {
    fn rings(&self) -> impl Iterator<Item = (&'static str, &Ring<QueueMemory>)> {
        let network = self.relay.iter().map(|relay| ("network", &relay.ring));
        network.chain(self.engine.iter().map(|engine| ("copy engine", &engine.ring)))
    }
}

/// How many commands each device communicator had posted at some time.
pub(super) struct Marks(Vec<Mark>);

struct Mark {
    id: u64,
    engine: u64,
    network: u64,
}

#[derive(Default)]
pub(super) struct Work {
    /// By a number that is never zero.
    pub queues: BTreeMap<u64, Queues>,
    pub outbox: Option<Outbox>,
    /// What the transport has registered.
    pub regions: BTreeMap<RegionId, Region>,
    pub tracer: Option<Arc<Tracer>>,
    /// In chaos mode.
    pub reader: Option<Reader>,
    /// How many probes each peer has yet to answer.
    probes: BTreeMap<usize, usize>,
    due: Vec<(usize, Receipt)>,
}

impl Work {
    /// Returns whether anything happened.
    pub(super) fn step(&mut self, now: Instant) -> Result<bool> {
        let tracer = self.tracer.as_deref();
        let mut happened = false;
        for engine in self.queues.values_mut().filter_map(|queues| queues.engine.as_mut()) {
            happened |= engine.serve(tracer)?;
        }
        let Some(outbox) = &mut self.outbox else { return Ok(happened) };
        let sources = Sources { reader: self.reader.as_mut(), regions: &self.regions };
        let mut serving = Serving { outbox, sources, tracing: tracer.is_some(), now };
        for relay in self.queues.values_mut().filter_map(|queues| queues.relay.as_mut()) {
            happened |= relay.serve(&mut serving)?;
        }
        happened |= outbox.progress(&mut self.due)?;
        for (peer, receipt) in self.due.drain(..) {
            if receipt.queue == Outbox::PROBE {
                self.probes.entry(peer).and_modify(|count| *count -= 1);
            }
            if let Some(relay) = self.queues.get_mut(&receipt.queue).and_then(|queues| queues.relay.as_mut()) {
                relay.redeem(peer, &receipt, tracer);
            }
        }
        Ok(happened)
    }

    /// Whether a kernel may post at any time.
    pub(super) fn expects_commands(&self) -> bool {
        self.queues.values().any(|queues| !queues.dormant && queues.rings().next().is_some())
    }

    /// How long the proxy may sleep before something here is due.
    pub(super) fn sleep_limit(&self, now: Instant) -> Duration {
        const SOON: Duration = Duration::from_micros(200);
        let is_pending = self.outbox.as_ref().is_some_and(Outbox::is_pending);
        let held = self.queues.values().filter_map(|queues| queues.relay.as_ref()?.next_due());
        held.map(|due| due.saturating_duration_since(now))
            .chain(is_pending.then_some(SOON))
            .min()
            .unwrap_or(Duration::MAX)
    }

    pub(super) fn rings(&self) -> impl Iterator<Item = &Ring<QueueMemory>> {
        self.queues.values().flat_map(Queues::rings).map(|(_, ring)| ring)
    }

    /// Sends `peer` a question, after `transfers`.
    pub(super) fn probe(&mut self, peer: usize, transfers: &[Op]) {
        let Some(outbox) = &mut self.outbox else { return };
        outbox.open(peer, Outbox::PROBE, 0);
        transfers.iter().for_each(|&op| outbox.push(peer, op));
        outbox.close(|token| Op::Flush { token }, |_, _| {});
        *self.probes.entry(peer).or_default() += 1;
    }

    /// Probes every peer that kernels have addressed since its last probe.
    pub(super) fn probe_receivers(&mut self) {
        let receivers = self.outbox.as_ref().map(Outbox::unconfirmed).unwrap_or_default();
        receivers.into_iter().for_each(|peer| self.probe(peer, &[]));
    }

    /// Whether every probed peer has answered or left.
    pub(super) fn is_probe_over(&self, mesh: &Mesh) -> bool {
        self.probes.iter().all(|(&peer, &count)| count == 0 || mesh.has_left(peer))
    }

    pub(super) fn marks(&self) -> Marks {
        let mark = |(&id, queues): (&u64, &Queues)| Mark {
            id,
            engine: queues.engine.as_ref().map_or(0, |engine| engine.ring.posted()),
            network: queues.relay.as_ref().map_or(0, |relay| relay.ring.posted()),
        };
        Marks(self.queues.iter().map(mark).collect())
    }

    fn marked<'a>(&'a self, marks: &'a Marks) -> impl Iterator<Item = (&'a Queues, &'a Mark)> {
        marks.0.iter().filter_map(|mark| Some((self.queues.get(&mark.id)?, mark)))
    }

    /// Whether the copy engine has been given the marked commands, and the network is through with them. Some networks
    /// never tell that a peer has gone, so what only such peers have yet to take does not count.
    pub(super) fn has_passed(&self, marks: &Marks, mesh: &Mesh) -> bool {
        let is_in_vain = || self.outbox.iter().flat_map(Outbox::awaited_peers).all(|peer| mesh.has_left(peer));
        self.marked(marks).all(|(queues, mark)| {
            let has_sent =
                |relay: &Relay| relay.sent() >= mark.network || (relay.forwarded() >= mark.network && is_in_vain());
            queues.engine.iter().all(|engine| engine.started() >= mark.engine) && queues.relay.iter().all(has_sent)
        })
    }

    /// What the copy engines may still be at work on.
    pub(super) fn underway(&self) -> Vec<Underway> {
        self.queues.values().flat_map(|queues| &queues.engine).flat_map(EngineQueue::underway).collect()
    }

    pub(super) fn is_transport_idle(&self) -> bool {
        self.outbox.as_ref().is_none_or(|outbox| outbox.transport.is_idle())
    }

    pub(super) fn status(&self) -> GinStatus {
        let queues = self.queues.iter().flat_map(|(id, queues)| {
            queues.rings().map(move |(route, ring)| QueueStatus {
                name: format!("{route} queue of device communicator {id}"),
                depth: ring.depth(),
                posted: ring.posted(),
                done: ring.done(),
            })
        });
        GinStatus {
            transport: self.outbox.as_ref().map_or("direct stores".into(), |outbox| outbox.transport.describe()),
            neighbours: None,
            queues: queues.collect(),
            backlog: self.outbox.as_ref().map(Outbox::backlog).unwrap_or_default(),
            held: false,
        }
    }
}
