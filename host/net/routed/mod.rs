//! The part of a transport that all networks share: it checks each operation, and keeps the promised order while
//! operations travel by several routes.
//!
//! Route 0 carries frames and can take any operation. The side routes are TCP's extra streams, or a NIC's own reads,
//! writes and atomics.

mod sequence;

use std::time::Duration;

use self::sequence::Sequence;
use super::framed::Report;
use super::framed::batch::ATOMIC_BYTES;
use super::regions::{Regions, check_aligned, check_range, not_registered};
use super::sparse::Sparse;
use super::{Completion, Op, Place, Region, RegionId, Transport};
use crate::base::error::{Context, Error, Result};
use crate::base::waker::Waker;

pub(super) const MAX_ROUTES: usize = 8;

/// The most operations that a side route may have unconfirmed for one peer.
pub(super) const SIDE_WINDOW: u64 = 2048;

/// A route's number, and the most bytes of an operation that it takes at once.
pub(super) struct Choice {
    pub route: usize,
    pub bytes: u64,
}

impl Choice {
    pub(super) const FRAMES: Self = Self { route: 0, bytes: u64::MAX };
}

/// One network's routes. Each keeps [the promised order](super) by itself, except that a side route is given a signal
/// only once its gets are done. All operations are checked. The methods without a comment are [`Transport`]'s.
pub(super) trait Routes: Send {
    /// Whether every route takes an [`Op::PutAndAdd`] whole. If not, they get its parts.
    const TAKES_PUT_AND_ADD: bool = false;

    fn describe(&self) -> String;
    fn address(&self) -> Vec<u8>;
    fn introduce(&mut self, addresses: &[Vec<u8>]) -> Result<()>;
    unsafe fn register(&mut self, id: RegionId, region: &Region) -> Result<Vec<u8>>;
    fn publish(&mut self, id: RegionId, keys: &[&[u8]]) -> Result<()>;
    fn release(&mut self, id: RegionId) -> Result<()>;

    fn adds_by_nic(&self) -> bool {
        false
    }

    fn is_reached_by_nic(&self, _id: RegionId) -> bool {
        false
    }

    fn withdraw(&mut self, _id: RegionId) {}

    fn is_withdrawn(&self, _id: RegionId) -> bool {
        true
    }

    /// The route for a put, a get, or a change to a word.
    fn choose(&mut self, peer: usize, op: &Op) -> Choice;

    /// Returns whether there was room. Only route 0 is given an [`Op::Notify`].
    fn post(&mut self, route: usize, peer: usize, op: Op) -> bool;

    /// Appends each report with its route, and returns whether anything happened.
    fn progress(&mut self, reports: &mut Vec<(usize, Report)>) -> Result<bool>;

    fn sleep(&mut self, waker: &Waker, limit: Duration);
    fn backlog(&self, peer: usize) -> usize;
    fn is_idle(&self) -> bool;
}

pub(super) struct Routed<R> {
    routes: R,
    waker: Waker,
    regions: Regions,
    /// Each published region's length on every rank.
    lengths: std::collections::BTreeMap<RegionId, Vec<u64>>,
    peers: Sparse<Sequence>,
    /// The peers whose sequences have work.
    active: Vec<usize>,
    /// Whether a sequence may be able to move on.
    news: bool,
    reports: Vec<(usize, Report)>,
    /// Failures not yet returned: one call returns one.
    failures: Vec<Error>,
}

impl<R: Routes> Routed<R> {
    pub(super) fn new(routes: R, ranks: usize, waker: Waker) -> Self {
        Self {
            routes,
            waker,
            regions: Regions::default(),
            lengths: Default::default(),
            peers: Sparse::new(ranks),
            active: Vec::new(),
            news: false,
            reports: Vec::new(),
            failures: Vec::new(),
        }
    }

    fn check(&self, peer: usize, op: &Op) -> Result<()> {
        let remote = |place: Place, len| {
            let lengths = self.lengths.get(&place.region).ok_or_else(|| not_registered(place.region))?;
            check_range(place, len, lengths[peer])
        };
        let local = |place, len| self.regions.locate(place, len).map(drop);
        match *op {
            Op::Put { to, from, len } => {
                local(from, len).with_context(|| format!("the source of a put to rank {peer}"))?;
                remote(to, len).with_context(|| format!("a put to rank {peer}"))
            }
            Op::PutInline { len: len @ 9.., .. } => {
                Err(Error::invalid_usage(format!("a value of {len} bytes for rank {peer} is longer than 8")))
            }
            Op::PutInline { to, len, .. } => remote(to, len.into()).with_context(|| format!("a put to rank {peer}")),
            Op::Get { to, from, len } => {
                local(to, len).with_context(|| format!("the destination of a get from rank {peer}"))?;
                remote(from, len).with_context(|| format!("a get from rank {peer}"))
            }
            Op::Add { to, .. } | Op::Store { to, .. } => {
                remote(to, 8).and(check_aligned(to.offset, to)).with_context(|| format!("a signal to rank {peer}"))
            }
            Op::Atomic { word, slot } => local(slot, ATOMIC_BYTES)
                .and(remote(word, 8))
                .and(check_aligned(word.offset, word))
                .with_context(|| format!("an atomic operation on rank {peer}")),
            // Several threads may serve such adds, which only the CPU's own atomics allow.
            Op::PutAndAdd { to, .. } if !self.regions.locate(Place { offset: 0, ..to }, 0)?.is_host() => {
                Err(Error::invalid_usage(format!("window {} is not in host memory", to.region)))
            }
            Op::PutAndAdd { .. } => op.parts().try_for_each(|part| self.check(peer, &part)),
            Op::Notify { .. } | Op::Flush { .. } => Ok(()),
        }
    }

    fn one_for_each_rank(&self, what: &str, given: usize) -> Result<()> {
        let ranks = self.peers.len();
        if given == ranks { Ok(()) } else { Err(Error::internal(format!("{given} {what} for {ranks} ranks"))) }
    }

    fn dispatch(&mut self, completions: &mut Vec<Completion>) -> bool {
        let mut busy = false;
        self.active.retain(|&peer| {
            let sequence = &mut self.peers[peer];
            busy |= sequence.advance(peer, &mut self.routes, completions);
            sequence.listed = !sequence.is_idle();
            sequence.listed
        });
        // A completion may have made room for what is held.
        self.news = busy;
        busy
    }
}

impl<R: Routes> Transport for Routed<R> {
    fn describe(&self) -> String {
        self.routes.describe()
    }

    fn address(&self) -> Vec<u8> {
        self.routes.address()
    }

    fn introduce(&mut self, addresses: &[Vec<u8>]) -> Result<()> {
        self.one_for_each_rank("addresses", addresses.len())?;
        self.routes.introduce(addresses)
    }

    fn adds_by_nic(&self) -> bool {
        self.routes.adds_by_nic()
    }

    unsafe fn register(&mut self, id: RegionId, region: Region) -> Result<Vec<u8>> {
        crate::base::faults::step("net-register")?;
        // SAFETY: the caller's promise.
        unsafe { self.regions.insert(id, region.clone()) }?;
        // SAFETY: the same.
        match unsafe { self.routes.register(id, &region) } {
            Ok(key) => Ok([&region.len.to_le_bytes()[..], &key].concat()),
            Err(error) => self.release(id).and(Err(error)),
        }
    }

    fn publish(&mut self, id: RegionId, keys: &[Vec<u8>]) -> Result<()> {
        self.one_for_each_rank("keys", keys.len())?;
        let parts = keys.iter().enumerate().map(|(rank, key)| {
            let parts = key.split_first_chunk().map(|(len, rest)| (u64::from_le_bytes(*len), rest));
            parts.ok_or_else(|| Error::remote(format!("rank {rank} sent a window key that is too short")))
        });
        let (lengths, keys): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        self.routes.publish(id, &keys)?;
        self.lengths.insert(id, lengths);
        Ok(())
    }

    fn is_reached_by_nic(&self, id: RegionId) -> bool {
        self.routes.is_reached_by_nic(id)
    }

    fn withdraw(&mut self, id: RegionId) {
        self.routes.withdraw(id)
    }

    fn is_withdrawn(&self, id: RegionId) -> bool {
        self.routes.is_withdrawn(id)
    }

    fn release(&mut self, id: RegionId) -> Result<()> {
        self.regions.remove(id);
        self.lengths.remove(&id);
        self.routes.release(id)
    }

    fn post(&mut self, peer: usize, ops: &[Op]) -> Result<usize> {
        let ranks = self.peers.len();
        let sequence = self.peers.get(peer);
        let room = sequence.ok_or_else(|| Error::invalid_usage(format!("peer {peer} is not below {ranks}")))?.room()?;
        let taken = &ops[..ops.len().min(room)];
        taken.iter().try_for_each(|op| self.check(peer, op))?;
        let sequence = &mut self.peers[peer];
        if R::TAKES_PUT_AND_ADD {
            sequence.take(taken.iter().copied());
        } else {
            sequence.take(taken.iter().flat_map(|op| op.parts()));
        }
        if !std::mem::replace(&mut sequence.listed, true) {
            self.active.push(peer);
        }
        self.news = true;
        Ok(taken.len())
    }

    fn progress(&mut self, completions: &mut Vec<Completion>) -> Result<bool> {
        let mut busy = self.news && self.dispatch(completions);
        // Whatever a route does may have made room in it.
        let routes_moved = self.routes.progress(&mut self.reports)?;
        for (route, report) in self.reports.drain(..) {
            match report {
                Report::Done { peer, token } => self.peers[peer].confirm(route, token),
                Report::Failed { peer, why } => self.failures.extend(self.peers[peer].fail(why)),
            }
        }
        if routes_moved {
            self.dispatch(completions);
            busy = true;
        }
        if self.failures.is_empty() { Ok(busy) } else { Err(self.failures.remove(0)) }
    }

    fn sleep(&mut self, limit: Duration) {
        if !self.news && self.failures.is_empty() {
            self.routes.sleep(&self.waker, limit);
        }
    }

    fn waker(&self) -> Waker {
        self.waker.clone()
    }

    fn has_failed(&self, peer: usize) -> bool {
        self.peers[peer].has_failed()
    }

    fn backlog(&self, peer: usize) -> usize {
        self.peers[peer].backlog() + self.routes.backlog(peer)
    }

    fn is_idle(&self) -> bool {
        self.active.is_empty() && self.failures.is_empty() && self.routes.is_idle()
    }
}
