//! Operations as frames in batches, over anything that delivers messages in order.
//!
//! This is all of the TCP transport above its sockets. The RDMA transports use it for memory that their NIC cannot
//! reach, and for signals.

pub(super) mod batch;
mod change;
#[cfg(test)]
mod fuzz;
mod inbound;
mod outbound;
mod peer;

use std::collections::VecDeque;

use self::inbound::Inbound;
use self::outbound::Outbound;
use self::peer::{Ending, Peers};
use super::regions::Regions;
use super::staging::{Buffer, Gpu, Pool};
use super::{Op, Region, RegionId};
use crate::base::error::{Error, Result};

/// Delivers batches to each peer, whole and in order.
pub(super) trait Wire {
    /// Takes a batch. The buffer comes back in a [`WireEvent::Sent`], even when the peer is gone.
    fn send(&mut self, peer: usize, batch: Buffer);

    /// Whether it sends a batch's attachments, and lands those that it receives before it hands the batch on.
    fn takes_attachments(&self) -> bool {
        false
    }

    /// Moves bytes and appends what came of it. Returns whether anything happened.
    fn poll(&mut self, events: &mut VecDeque<WireEvent>) -> Result<bool>;

    /// Takes back the buffer of a [`WireEvent::Received`].
    fn recycle(&mut self, buffer: Buffer);

    /// Stops talking to a peer that has broken the protocol.
    fn disconnect(&mut self, peer: usize);
}

pub(super) enum WireEvent {
    Sent {
        peer: usize,
        buffer: Buffer,
        delivered: bool,
    },
    Received {
        peer: usize,
        buffer: Buffer,
    },
    /// Nothing more will come from the peer, or reach it. That is a failure only if something was meant to.
    Closed {
        peer: usize,
        why: Error,
    },
    /// The peer or the path to it has failed.
    Broken {
        peer: usize,
        why: Error,
    },
}

/// What a route tells the layer above.
#[derive(Debug)]
pub(super) enum Report {
    Done { peer: usize, token: u64 },
    Failed { peer: usize, why: Error },
}

pub(super) struct Framed {
    outbound: Outbound,
    inbound: Inbound,
    peers: Peers,
    regions: Regions,
    events: VecDeque<WireEvent>,
}

impl Framed {
    /// Sends from the buffers of `pool`, which must be no larger than those that peers receive in.
    pub(super) fn new(ranks: usize, gpu: Option<&dyn Gpu>, pool: Pool) -> Result<Self> {
        Ok(Self {
            // First, since signals should have the quickest queue.
            inbound: Inbound::new(gpu)?,
            outbound: Outbound::new(gpu, pool)?,
            peers: Peers::new(ranks),
            regions: Regions::default(),
            events: VecDeque::new(),
        })
    }

    /// # Safety
    /// As for [`Transport::register`](super::Transport::register).
    pub(super) unsafe fn register(&mut self, id: RegionId, region: Region) -> Result<()> {
        // SAFETY: the caller's promise. `release` waits for the copies that still name the region.
        unsafe { self.regions.insert(id, region) }
    }

    pub(super) fn release(&mut self, id: RegionId) -> Result<()> {
        self.regions.remove(id);
        self.outbound.let_go(id).and(self.inbound.finish_copies())
    }

    /// Returns whether there was room for the operation.
    pub(super) fn post(&mut self, peer: usize, op: Op) -> bool {
        self.peers.post(peer, op)
    }

    pub(super) fn progress(&mut self, wire: &mut impl Wire, reports: &mut Vec<Report>) -> Result<bool> {
        let mut busy = self.outbound.send(&mut self.peers, &self.regions, wire)?;
        busy |= wire.poll(&mut self.events)?;
        while let Some(event) = self.events.pop_front() {
            busy = true;
            match event {
                WireEvent::Sent { peer, buffer, delivered } => {
                    self.outbound.reclaim(&mut self.peers, peer, buffer, delivered);
                }
                WireEvent::Received { peer, buffer } => self.inbound.accept(peer, buffer),
                // Answers that came before the end still count, so the end waits behind them.
                WireEvent::Closed { peer, why } => self.inbound.accept_end(peer, why),
                WireEvent::Broken { peer, why } => self.peers.end(peer, Ending::Broken(why)),
            }
        }
        if self.inbound.land(&mut self.peers, &self.regions, wire)? {
            self.outbound.send(&mut self.peers, &self.regions, wire)?;
            busy = true;
        }
        let earlier = reports.len();
        self.peers.report(reports);
        for report in &reports[earlier..] {
            if let Report::Failed { peer, .. } = report {
                wire.disconnect(*peer);
            }
        }
        Ok(busy || reports.len() > earlier)
    }

    /// Whether there is work that no descriptor will announce.
    pub(super) fn must_poll(&self) -> bool {
        self.outbound.is_copying() || !self.inbound.is_idle() || self.peers.has_news()
    }

    pub(super) fn backlog(&self, peer: usize) -> usize {
        self.peers[peer].backlog()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.outbound.is_idle() && self.inbound.is_idle() && self.peers.are_idle()
    }
}
