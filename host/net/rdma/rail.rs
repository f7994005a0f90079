//! One NIC's own reads, writes and atomics: the regions that it knows, and which operations it can do.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::atomics::CELLS;
use super::connection::{Purpose, Target};
use super::fabric::Fabric;
use super::nic::{Abilities, Access, Action, Local, Nic, Registered, Remote};
use super::withdrawal::Withdrawal;
use crate::base::error::{Context, Error, Result};
use crate::net::framed::{Report, Wire, WireEvent};
use crate::net::regions::not_registered;
use crate::net::staging::{Gpu, Pool, Vendor};
use crate::net::{Config, Memory, Op, Place, Region, RegionId};

const WORD_BYTES: usize = size_of::<u64>();
const TAKEN: &str = "the rail takes it";

/// What a peer needs to reach a region with its NIC.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Key {
    remote: Remote,
    serial: u64,
    is_host: bool,
    /// Whether a signal that the NIC brings here shows that earlier writes to the same kind of memory have landed.
    takes_signals: bool,
}

/// The signals that a NIC carries. All ranks go by the least that any of them offers, so that they agree on who adds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Signals {
    None,
    Stores,
    /// Stores, adds and atomic operations.
    All,
}

/// A region, on the ranks whose NIC knows it.
struct Known<N: Nic> {
    ours: Option<Registered<N::Guard>>,
    serial: u64,
    withdrawal: Option<Withdrawal>,
    theirs: Vec<Option<Key>>,
}

/// An operation as the NIC would do it.
struct Direct {
    action: Action,
    local: Local,
    purpose: Purpose,
    /// The peer's region, from the operation's first byte on.
    key: Key,
}

/// The fields are dropped in this order: registrations, the NIC, and then the memory that they name.
pub(super) struct Rail<N: Nic> {
    regions: BTreeMap<RegionId, Known<N>>,
    /// A word for what flushes and adds read, and then a cell for the result of each atomic operation.
    sink: Registered<N::Guard>,
    pub fabric: Fabric<N>,
    _sink_memory: Pool,
    pub abilities: Abilities,
    /// The GPU, if the NIC may read and write its memory.
    direct_gpu: Option<Arc<dyn Gpu>>,
    carries_frames: bool,
    /// What this rank offers, until the ranks are introduced.
    pub signals: Signals,
    registrations: u64,
}

impl<N: Nic> Rail<N> {
    /// `frames` has the buffers for sending and receiving, if this rail carries them. The first must outlive it.
    pub(super) fn new(config: &Config, nic: N, frames: Option<(&Pool, Pool)>) -> Result<Self> {
        let (sink_memory, abilities, carries_frames) =
            (Pool::new(None, 1, WORD_BYTES * (1 + CELLS))?, nic.abilities(), frames.is_some());
        let direct_gpu = config.gpu.clone().filter(|gpu| nic.locality().may_reach(&**gpu, &config.settings));
        let (sends, receives) = frames.map_or_else(|| Pool::new(None, 1, 8).map(|pool| (&sink_memory, pool)), Ok)?;
        let (mut fabric, (address, len)) = (Fabric::new(config, nic, sends, receives)?, sink_memory.extent());
        // SAFETY: `_sink_memory` outlives the guard.
        let sink = unsafe { fabric.nic.register(address, len as u64, None, Access::ThisRank) };
        let sink = sink.context("cannot register buffers")?;
        // One NIC's adds are not atomic against another's, so only the first rail has signals. What a NIC writes to an
        // AMD GPU may rest in its host data path until the proxy flushes that, so there the proxy makes the adds.
        let signals = match (carries_frames && abilities.signals, config.vendor()) {
            (false, _) => Signals::None,
            (true, Some(Vendor::Amd)) => Signals::Stores,
            (true, _) => Signals::All,
        };
        Ok(Self {
            regions: BTreeMap::new(),
            sink,
            fabric,
            _sink_memory: sink_memory,
            abilities,
            direct_gpu,
            carries_frames,
            signals,
            registrations: 0,
        })
    }

    /// Returns the key, unless the NIC will not use the region.
    ///
    /// # Safety
    /// The region must stay mapped until it is released or the rail is dropped.
    pub(super) unsafe fn register(&mut self, id: RegionId, region: &Region) -> Option<Key> {
        let is_host = matches!(region.memory, Memory::Host);
        // A NIC's writes would pass a mirror by.
        let is_for_nic = self.abilities.one_sided && region.len > 0 && !matches!(region.memory, Memory::Mirrored(_));
        let ours = is_for_nic.then(|| {
            let gpu = self.direct_gpu.as_deref().filter(|_| !is_host);
            if !is_host && gpu.is_none() {
                return Err(Error::system("NCCL_NET_GDR_LEVEL keeps the NIC from this GPU's memory"));
            }
            let access = if region.is_strict { Access::Peers } else { Access::PeersRelaxed };
            // SAFETY: the caller's promise; `release` drops the guard.
            unsafe { self.fabric.nic.register(region.address, region.len, gpu, access) }
        });
        let ours = ours.transpose().unwrap_or_else(|why| {
            let len = region.len;
            match (self.carries_frames, is_host) {
                (true, true) => log!(WARN, "a window of {len} bytes will be copied through buffers: {why}"),
                (true, false) => log!(INFO, "a window of {len} bytes will be staged through the host: {why}"),
                (false, _) => log!(INFO, "a window of {len} bytes will not use {}: {why}", self.fabric.nic.describe()),
            }
            None
        });
        // A strict write or an atomic does not pass earlier writes on the PCIe bus, even relaxed ones.
        // A relaxed one may.
        let is_ordered = region.is_strict && region.address.is_multiple_of(8);
        let is_seen = is_host || self.direct_gpu.as_ref().is_some_and(|gpu| gpu.vendor() == Vendor::Nvidia);
        let (serial, takes_signals) = (self.registrations, is_ordered && is_seen);
        self.registrations += 1;
        let key = ours.as_ref().map(|ours| Key { remote: ours.remote, serial, is_host, takes_signals });
        self.regions.insert(id, Known { ours, serial, withdrawal: None, theirs: Vec::new() });
        key
    }

    pub(super) fn publish(&mut self, id: RegionId, keys: Vec<Option<Key>>) -> Result<()> {
        self.regions.get_mut(&id).ok_or_else(|| not_registered(id))?.theirs = keys;
        Ok(())
    }

    /// Also for a region that takes no signals: the read that flushes a put to it may come after the put's signal.
    pub(super) fn withdraw(&mut self, id: RegionId) {
        if let Some(known) = self.regions.get_mut(&id).filter(|_| self.signals != Signals::None) {
            known.withdrawal.get_or_insert_with(|| self.fabric.withdraw(known.serial));
        }
    }

    pub(super) fn is_withdrawn(&self, id: RegionId) -> bool {
        let known = self.regions.get(&id).filter(|known| known.ours.is_some());
        known.and_then(|known| known.withdrawal.as_ref()).is_none_or(|withdrawal| self.fabric.is_over(withdrawal))
    }

    pub(super) fn is_reached_everywhere(&self, id: RegionId) -> bool {
        self.regions.get(&id).is_some_and(|known| known.theirs.iter().all(Option::is_some))
    }

    pub(super) fn release(&mut self, id: RegionId) {
        self.withdraw(id);
        self.fabric.forget(id);
        if let Some(Known { ours: Some(ours), .. }) = self.regions.remove(&id) {
            self.fabric.nic.deregister(ours.local);
        }
    }

    /// If the rail takes the operation, whether it names host memory of the peer.
    pub(super) fn takes(&self, peer: usize, op: &Op) -> Option<bool> {
        if let Op::Atomic { word, .. } = *op {
            return self.word(peer, word).map(|key| key.is_host);
        }
        let Direct { local, key, .. } = self.direct(peer, op)?;
        let framed = match (local.is_host, self.signals) {
            (false, _) => self.abilities.framed_from_gpu,
            // The NIC's add would have to wait until the peer has confirmed the frame.
            (true, Signals::All) => 0,
            (true, _) => self.abilities.framed_from_host,
        };
        (!matches!(*op, Op::Put { len, .. } if len <= framed)).then_some(key.is_host)
    }

    /// The key of the peer's region, from `place` on.
    fn key(&self, peer: usize, place: Place) -> Option<Key> {
        let key = (*self.regions.get(&place.region)?.theirs.get(peer)?)?;
        Some(Key { remote: Remote { address: key.remote.address + place.offset, ..key.remote }, ..key })
    }

    /// The same if the peer's NIC makes the adds and atomic operations there. Nothing of this rank's own decides that,
    /// so all ranks choose alike.
    fn word(&self, peer: usize, place: Place) -> Option<Key> {
        self.key(peer, place).filter(|key| self.signals == Signals::All && key.takes_signals)
    }

    fn direct(&self, peer: usize, op: &Op) -> Option<Direct> {
        let theirs = |place| self.key(peer, place);
        let ours = |place: Place| {
            let local = self.regions.get(&place.region)?.ours.as_ref()?.local;
            Some(Local { address: local.address + place.offset as usize, ..local })
        };
        let transfer = |action, local, region, key| Direct { action, local, purpose: Purpose::Transfer(region), key };
        let signal =
            |action, key: Key| Direct { action, local: self.sink.local, purpose: Purpose::Signal(key.serial), key };
        match *op {
            Op::Put { to, from, .. } => {
                let (key, local) = (theirs(to)?, ours(from)?);
                Some(transfer(Action::Write(key.remote), local, Some(from.region), key))
            }
            Op::Get { to, from, .. } if self.abilities.reads => {
                // A read's completion lands in host memory, and may overtake the data on its way into our GPU.
                let (key, local) = (theirs(from)?, ours(to).filter(|local| local.is_host)?);
                Some(transfer(Action::Read(key.remote), local, Some(to.region), key))
            }
            Op::PutInline { to, bytes, .. } if self.abilities.values => {
                theirs(to).map(|key| transfer(Action::WriteValue(key.remote, bytes), self.sink.local, None, key))
            }
            Op::Store { to, value } if self.signals != Signals::None => theirs(to)
                .filter(|key| key.takes_signals)
                .map(|key| signal(Action::WriteValue(key.remote, value.to_le_bytes()), key)),
            Op::Add { to, value } => self.word(peer, to).map(|key| signal(Action::Add(key.remote, value), key)),
            _ => None,
        }
    }

    /// Queues a flush, or an operation that the rail [`takes`](Self::takes) and that is no [`Op::Atomic`].
    pub(super) fn post(&mut self, peer: usize, op: Op) {
        let outcome = match op {
            Op::Flush { token } => self.flush(peer, token),
            Op::Add { .. } | Op::Store { .. } => self.queue(peer, self.direct(peer, &op).expect(TAKEN), WORD_BYTES),
            _ => self.queue(peer, self.direct(peer, &op).expect(TAKEN), op.len() as usize),
        };
        self.fabric.reports.extend(outcome.err().map(|why| Report::Failed { peer, why }));
    }

    /// Queues an atomic operation. Once a later flush is reported, the old value is the [`result`](Self::result).
    pub(super) fn post_atomic(
        &mut self,
        peer: usize,
        word: Place,
        cell: usize,
        action: impl FnOnce(Remote) -> Action,
    ) -> Result<()> {
        let key = self.word(peer, word).ok_or_else(|| not_registered(word.region))?;
        let direct =
            Direct { action: action(key.remote), local: self.cell(cell), purpose: Purpose::Transfer(None), key };
        self.queue(peer, direct, WORD_BYTES)
    }

    pub(super) fn result(&self, cell: usize) -> u64 {
        // SAFETY: the cell is an aligned word of the sink, which the NIC writes only while its operation is under way.
        unsafe { (self.cell(cell).address as *const u64).read_volatile() }
    }

    fn cell(&self, cell: usize) -> Local {
        assert!(cell < CELLS);
        Local { address: self.sink.local.address + WORD_BYTES * (1 + cell), ..self.sink.local }
    }

    fn flush(&mut self, peer: usize, token: u64) -> Result<()> {
        let connection = self.fabric.activate(peer)?;
        // An acknowledged write may still be on its way from the peer's NIC to its memory. A read pushes it there.
        for targets in std::mem::take(&mut connection.unflushed) {
            if let Some(&Target { remote, .. }) = targets.first() {
                connection.push(Action::Read(remote), self.sink.local, 1, Purpose::Push(targets), &self.abilities);
            }
        }
        connection.push_flush(token);
        Ok(())
    }

    fn queue(&mut self, peer: usize, Direct { action, local, purpose, key }: Direct, len: usize) -> Result<()> {
        let connection = self.fabric.activate(peer)?;
        // Where all signals are frames, their own arrival pushes this NIC's earlier writes into host memory.
        if self.abilities.in_order && !(key.is_host && self.carries_frames && self.signals == Signals::None) {
            let targets = &mut connection.unflushed[usize::from(key.is_host)];
            if matches!(action, Action::Read(_)) {
                targets.clear();
            } else if targets.iter().all(|target| target.serial != key.serial) {
                targets.push(Target { remote: key.remote, serial: key.serial });
            }
        }
        connection.push(action, local, len, purpose, &self.abilities);
        Ok(())
    }

    /// One step of a rail that carries no frames.
    pub(super) fn progress_alone(&mut self) -> Result<bool> {
        let mut events = VecDeque::new();
        let busy = self.fabric.poll(&mut events)?;
        for event in events {
            match event {
                WireEvent::Broken { peer, why } => self.fabric.reports.push(Report::Failed { peer, why }),
                WireEvent::Received { buffer, .. } => self.fabric.recycle(buffer),
                WireEvent::Sent { .. } | WireEvent::Closed { .. } => {}
            }
        }
        Ok(busy)
    }
}
