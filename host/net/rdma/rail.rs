//! One NIC's own reads and writes: the regions that it knows, and which operations it can do.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::connection::Purpose;
use super::fabric::Fabric;
use super::nic::{Abilities, Access, Action, Local, Nic, Registered, Remote};
use crate::base::error::{Context, Error, Result};
use crate::net::framed::{Report, Wire, WireEvent};
use crate::net::regions::not_registered;
use crate::net::staging::{Gpu, Pool};
use crate::net::{Config, Memory, Op, Place, Region, RegionId};

/// What a peer needs to reach a region with its NIC.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Key {
    remote: Remote,
    is_host: bool,
}

/// A region, on the ranks whose NIC knows it.
struct Known<N: Nic> {
    ours: Option<Registered<N::Guard>>,
    theirs: Vec<Option<Key>>,
}

/// An operation as the NIC would do it.
struct Direct {
    action: Action,
    local: Local,
    region: Option<RegionId>,
    remote_is_host: bool,
}

/// The fields are dropped in this order: registrations, the NIC, and then the memory that they name.
pub(super) struct Rail<N: Nic> {
    regions: BTreeMap<RegionId, Known<N>>,
    /// Takes the byte that a flush reads.
    sink: Registered<N::Guard>,
    pub fabric: Fabric<N>,
    _sink_memory: Pool,
    pub abilities: Abilities,
    /// The GPU, if the NIC may read and write its memory.
    direct_gpu: Option<Arc<dyn Gpu>>,
    carries_frames: bool,
}

impl<N: Nic> Rail<N> {
    /// `frames` has the buffers for sending and receiving, if this rail carries them. The first must outlive it.
    pub(super) fn new(config: &Config, nic: N, frames: Option<(&Pool, Pool)>) -> Result<Self> {
        let (sink_memory, abilities, carries_frames) = (Pool::new(None, 1, 8)?, nic.abilities(), frames.is_some());
        let direct_gpu = config.gpu.clone().filter(|gpu| nic.locality().may_reach(&**gpu, &config.settings));
        let (sends, receives) = frames.map_or_else(|| Pool::new(None, 1, 8).map(|pool| (&sink_memory, pool)), Ok)?;
        let (mut fabric, (address, len)) = (Fabric::new(config, nic, sends, receives)?, sink_memory.extent());
        // SAFETY: `_sink_memory` outlives the guard.
        let sink = unsafe { fabric.nic.register(address, len as u64, None, Access::ThisRank) };
        let sink = sink.context("cannot register buffers")?;
        Ok(Self {
            regions: BTreeMap::new(),
            sink,
            fabric,
            _sink_memory: sink_memory,
            abilities,
            direct_gpu,
            carries_frames,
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
        let key = ours.as_ref().map(|ours| Key { remote: ours.remote, is_host });
        self.regions.insert(id, Known { ours, theirs: Vec::new() });
        key
    }

    pub(super) fn publish(&mut self, id: RegionId, keys: Vec<Option<Key>>) -> Result<()> {
        self.regions.get_mut(&id).ok_or_else(|| not_registered(id))?.theirs = keys;
        Ok(())
    }

    pub(super) fn release(&mut self, id: RegionId) {
        self.fabric.forget(id);
        if let Some(Known { ours: Some(ours), .. }) = self.regions.remove(&id) {
            self.fabric.nic.deregister(ours.local);
        }
    }

    pub(super) fn takes(&self, peer: usize, op: &Op) -> bool {
        self.direct(peer, op).is_some_and(|Direct { local, .. }| {
            let framed = if local.is_host { self.abilities.framed_from_host } else { self.abilities.framed_from_gpu };
            !matches!(*op, Op::Put { len, .. } if len <= framed)
        })
    }

    fn direct(&self, peer: usize, op: &Op) -> Option<Direct> {
        let theirs = |place: Place| {
            let key = (*self.regions.get(&place.region)?.theirs.get(peer)?)?;
            Some((Remote { address: key.remote.address + place.offset, ..key.remote }, key))
        };
        let ours = |place: Place| {
            let local = self.regions.get(&place.region)?.ours.as_ref()?.local;
            Some(Local { address: local.address + place.offset as usize, ..local })
        };
        let direct = |action, local, region, key: Key| Direct { action, local, region, remote_is_host: key.is_host };
        match *op {
            Op::Put { to, from, .. } => {
                let ((remote, key), local) = (theirs(to)?, ours(from)?);
                Some(direct(Action::Write(remote), local, Some(from.region), key))
            }
            Op::Get { to, from, .. } if self.abilities.reads => {
                // A read's completion lands in host memory, and may overtake the data on its way into our GPU.
                let ((remote, key), local) = (theirs(from)?, ours(to).filter(|local| local.is_host)?);
                Some(direct(Action::Read(remote), local, Some(to.region), key))
            }
            Op::PutInline { to, bytes, .. } if self.abilities.values => {
                theirs(to).map(|(remote, key)| direct(Action::WriteValue(remote, bytes), self.sink.local, None, key))
            }
            // The peer's CPU applies signals: one may arrive after its window has gone, which a NIC would not forgive.
            _ => None,
        }
    }

    /// Queues a flush, or an operation that the rail [`takes`](Self::takes).
    pub(super) fn post(&mut self, peer: usize, op: Op) {
        let (direct, nic) = (self.direct(peer, &op), &self.abilities);
        let connection = match self.fabric.activate(peer) {
            Ok(connection) => connection,
            Err(why) => return self.fabric.reports.push(Report::Failed { peer, why }),
        };
        if let Op::Flush { token } = op {
            // An acknowledged write may still be on its way from the peer's NIC to its memory. A read pushes it there.
            for remote in std::mem::take(&mut connection.unflushed).into_iter().flatten() {
                connection.push(Action::Read(remote), self.sink.local, 1, Purpose::Transfer(None), nic);
            }
            return connection.push_flush(token);
        }
        let Direct { action, local, region, remote_is_host } = direct.expect("the rail takes it");
        // A signal's own arrival pushes earlier writes into host memory, but only those that took the same NIC.
        if nic.in_order && !(remote_is_host && self.carries_frames) {
            connection.unflushed[usize::from(remote_is_host)] = match action {
                Action::Write(remote) | Action::WriteValue(remote, _) => Some(remote),
                _ => None,
            };
        }
        connection.push(action, local, op.len() as usize, Purpose::Transfer(region), nic);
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
