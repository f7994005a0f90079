//! Operations on their way into the transport, gathered by peer, and the receipts that say when they are complete.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::command::Command;
use crate::base::error::{Context, Error, Result};
use crate::bootstrap::Mesh;
use crate::net::{Completion, Op, Transport};

/// What follows once some commands of one queue to one peer are complete.
#[derive(Default)]
pub(super) struct Receipt {
    pub queue: u64,
    /// The number of the oldest command.
    pub first: u64,
    /// The counters to increment, by their place in the table.
    pub counters: Vec<usize>,
    pub traced: Vec<(Command, Instant)>,
    pub has_gets: bool,
}

#[derive(Default)]
struct Peer {
    waiting: Vec<Op>,
    open: Option<Receipt>,
    /// By token.
    awaited: BTreeMap<u64, Receipt>,
    lost: Option<Loss>,
    /// Whether a kernel has addressed it since its last probe.
    is_unconfirmed: bool,
}

struct Loss {
    error: Error,
    since: Instant,
}

pub(super) struct Outbox {
    pub transport: Box<dyn Transport>,
    mesh: Arc<Mesh>,
    peers: Vec<Peer>,
    /// The peers with an open receipt, and those with operations that the transport has yet to take.
    open: Vec<usize>,
    waiting: Vec<usize>,
    lost: Vec<usize>,
    tokens: u64,
    completions: Vec<Completion>,
    #[cfg(test)]
    pub tally: super::tally::Tally,
}

impl Outbox {
    /// The receipt of a probe names this in place of a queue.
    pub(super) const PROBE: u64 = 0;

    /// How long each hop of the mesh may take to bring the news that a peer whose connection has closed has left.
    const GOODBYE_GRACE: Duration = Duration::from_secs(5);

    pub(super) fn new(transport: Box<dyn Transport>, mesh: &Arc<Mesh>) -> Self {
        let peers = (0..mesh.size()).map(|_| Peer::default()).collect();
        let (open, waiting, lost, completions) = Default::default();
        Self {
            transport,
            mesh: mesh.clone(),
            peers,
            open,
            waiting,
            lost,
            tokens: 0,
            completions,
            #[cfg(test)]
            tally: Default::default(),
        }
    }

    pub(super) fn ranks(&self) -> usize {
        self.peers.len()
    }

    /// The receipt that covers the next operations to `peer`, begun by command `number` if none is open.
    pub(super) fn open(&mut self, peer: usize, queue: u64, number: u64) -> &mut Receipt {
        self.peers[peer].is_unconfirmed = queue != Self::PROBE;
        self.peers[peer].open.get_or_insert_with(|| {
            self.open.push(peer);
            Receipt { queue, first: number, ..Receipt::default() }
        })
    }

    pub(super) fn push(&mut self, peer: usize, op: Op) {
        let waiting = &mut self.peers[peer].waiting;
        if waiting.is_empty() {
            self.waiting.push(peer);
        }
        waiting.push(op);
    }

    /// Where more operations to `peer` go, if it has an open receipt that already covers some.
    pub(super) fn begun(&mut self, peer: usize) -> Option<&mut Vec<Op>> {
        let peer = self.peers.get_mut(peer)?;
        (peer.open.is_some() && !peer.waiting.is_empty()).then_some(&mut peer.waiting)
    }

    /// Closes the open receipts with `ending`, a kind of completion, and shows each with its peer.
    pub(super) fn close(&mut self, ending: fn(u64) -> Op, mut closed: impl FnMut(usize, &Receipt)) {
        while let Some(peer) = self.open.pop() {
            let Some(receipt) = self.peers[peer].open.take() else { continue };
            closed(peer, &receipt);
            self.tokens += 1;
            self.peers[peer].awaited.insert(self.tokens, receipt);
            self.push(peer, ending(self.tokens));
        }
    }

    /// Drives the transport, appends the receipts that are due, and returns whether anything happened.
    pub(super) fn progress(&mut self, due: &mut Vec<(usize, Receipt)>) -> Result<bool> {
        let mut happened = self.offer()?;
        match self.transport.progress(&mut self.completions) {
            Ok(moved) => happened |= moved,
            Err(error) => self.blame(error)?,
        }
        for Completion { peer, token } in self.completions.drain(..) {
            due.extend(self.peers[peer].awaited.remove(&token).map(|receipt| (peer, receipt)));
        }
        self.judge_lost(due)?;
        Ok(happened || !due.is_empty())
    }

    /// Whether something here needs another look soon, although nothing will wake the proxy for it.
    pub(super) fn is_pending(&self) -> bool {
        !self.waiting.is_empty() || self.lost.iter().any(|&peer| !self.mesh.has_left(peer))
    }

    pub(super) fn unconfirmed(&self) -> Vec<usize> {
        (0..self.peers.len()).filter(|&rank| self.peers[rank].is_unconfirmed).collect()
    }

    pub(super) fn awaited_peers(&self) -> impl Iterator<Item = usize> {
        (0..self.peers.len()).filter(|&rank| !self.peers[rank].awaited.is_empty())
    }

    pub(super) fn backlog(&self) -> Vec<(usize, u64)> {
        let of = |(rank, peer): (usize, &Peer)| (rank, (peer.waiting.len() + self.transport.backlog(rank)) as u64);
        self.peers.iter().enumerate().map(of).filter(|&(_, count)| count != 0).collect()
    }

    fn offer(&mut self) -> Result<bool> {
        let mut took_any = false;
        let mut waiting = std::mem::take(&mut self.waiting);
        for &rank in &waiting {
            let peer = &mut self.peers[rank];
            if peer.lost.is_some() {
                peer.waiting.clear();
                continue;
            }
            match self.transport.post(rank, &peer.waiting) {
                Ok(taken) => {
                    #[cfg(test)]
                    self.tally.count(rank, &peer.waiting[..taken]);
                    took_any |= peer.waiting.drain(..taken).len() != 0;
                }
                Err(error) if self.transport.has_failed(rank) => self.blame(error)?,
                Err(error) => Err(error).with_context(|| {
                    format!("a kernel's GIN call to rank {rank} was refused (a checked build names the call)")
                })?,
            }
        }
        waiting.retain(|&rank| !self.peers[rank].waiting.is_empty());
        self.waiting = waiting;
        Ok(took_any)
    }

    /// Puts an error down to the peers that the transport has lost, or else returns it.
    fn blame(&mut self, error: Error) -> Result<()> {
        for (rank, peer) in self.peers.iter_mut().enumerate() {
            if peer.lost.is_none() && self.transport.has_failed(rank) {
                peer.lost = Some(Loss { error: error.clone(), since: Instant::now() });
                self.lost.push(rank);
            }
        }
        // An error about a peer may come after the transport has given that peer up, so it need not name a new one.
        if self.lost.is_empty() || error.kind() != crate::base::error::ErrorKind::Remote { Err(error) } else { Ok(()) }
    }

    /// Puts and signals to a rank that has left have nobody to reach, and count as complete.
    fn judge_lost(&mut self, due: &mut Vec<(usize, Receipt)>) -> Result<()> {
        for &rank in &self.lost {
            let peer = &mut self.peers[rank];
            let Some(how) = self.mesh.departure(rank) else {
                match &peer.lost {
                    Some(loss) if loss.since.elapsed() > Self::GOODBYE_GRACE * self.mesh.hops() => {
                        return Err(loss.error.clone());
                    }
                    _ => continue,
                }
            };
            if peer.awaited.values().any(|receipt| receipt.has_gets) {
                return Err(Error::remote(format!(
                    "a get or an atomic operation on rank {rank} cannot end, because that rank {how}"
                )));
            }
            due.extend(std::mem::take(&mut peer.awaited).into_values().map(|receipt| (rank, receipt)));
        }
        Ok(())
    }
}
