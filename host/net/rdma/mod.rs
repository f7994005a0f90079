//! What the verbs and libfabric transports share. The NIC itself reads and writes memory that is registered at both
//! ends. All else travels as frames in its messages, and is staged and checked as over TCP.

mod connection;
mod fabric;
pub(super) mod nic;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::connection::Purpose;
use self::fabric::Fabric;
use self::nic::{Abilities, Access, Action, Local, Nic, Registered, Remote};
use super::framed::{Framed, Report};
use super::routed::{Choice, Routed, Routes};
use super::staging::{Gpu, Pool};
use super::tcp::SocketAddress;
use super::{Config, Memory, Op, Place, Region, RegionId, Transport, exchange};
use crate::base::error::{Context, Error, Result};
use crate::base::waker::Waker;

pub(super) const BATCH_BYTES: usize = 128 << 10;
pub(super) const RECEIVE_BUFFERS: usize = 24;
const SEND_BUFFERS: usize = 16;

/// A longer read or write goes in pieces, whose completions show that it is moving.
pub(super) const PIECE_BYTES: u64 = 64 << 20;

/// Where a signal has to wait for a write's completion, a put this small is quicker in the signal's own message.
const LARGEST_FRAMED_PUT: u64 = 2048;

pub(super) fn open<N: Nic + 'static>(config: &Config, nic: N) -> Result<Box<dyn Transport>> {
    let (gpu, bytes) = (config.gpu.as_deref(), nic.abilities().batch_bytes);
    let (sends, receives) = (Pool::new(gpu, SEND_BUFFERS, bytes)?, Pool::new(gpu, RECEIVE_BUFFERS, bytes)?);
    let (sink_memory, waker) = (Pool::new(None, 1, 8)?, Waker::new()?);
    let (abilities, (address, len)) = (nic.abilities(), sink_memory.extent());
    let direct_gpu = config.gpu.clone().filter(|gpu| nic.locality().may_reach(&**gpu, &config.settings));
    let mut fabric = Fabric::new(config, nic, &sends, receives)?;
    // SAFETY: `_sink_memory` outlives the guard.
    let sink = unsafe { fabric.nic.register(address, len as u64, None, Access::ThisRank) };
    let rdma = Rdma {
        sink: sink.context("cannot register buffers")?,
        framed: Framed::new(config.ranks, gpu, sends)?,
        regions: BTreeMap::new(),
        fabric,
        _sink_memory: sink_memory,
        abilities,
        direct_gpu,
        reports: Vec::new(),
    };
    Ok(Box::new(Routed::new(rdma, config.ranks, waker)))
}

/// What a peer needs to reach a region with its NIC.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Key {
    remote: Remote,
    is_host: bool,
}

/// A region, on the ranks whose NIC knows it.
struct Known<N: Nic> {
    ours: Option<Registered<N::Guard>>,
    theirs: Vec<Option<Key>>,
}

/// The fields are dropped in this order: registrations, the NIC, and then the memory that they name.
struct Rdma<N: Nic> {
    regions: BTreeMap<RegionId, Known<N>>,
    /// Takes the byte that a flush reads.
    sink: Registered<N::Guard>,
    fabric: Fabric<N>,
    framed: Framed,
    _sink_memory: Pool,
    abilities: Abilities,
    /// The GPU, if the NIC may read and write its memory.
    direct_gpu: Option<Arc<dyn Gpu>>,
    reports: Vec<Report>,
}

/// An operation as the NIC would do it.
struct Direct {
    action: Action,
    local: Local,
    region: Option<RegionId>,
    remote_is_host: bool,
}

impl<N: Nic> Rdma<N> {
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
            Op::Put { to, from, len } => {
                let ((remote, key), local) = (theirs(to)?, ours(from)?);
                let is_worth_it = self.abilities.in_order || len > LARGEST_FRAMED_PUT || !local.is_host;
                is_worth_it.then(|| direct(Action::Write(remote), local, Some(from.region), key))
            }
            Op::Get { to, from, .. } => {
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

    fn post_direct(&mut self, peer: usize, op: Op) -> Result<()> {
        let (direct, nic) = (self.direct(peer, &op), &self.abilities);
        let connection = self.fabric.activate(peer)?;
        if let Op::Flush { token } = op {
            // An acknowledged write may still be on its way from the peer's NIC to its GPU. A read pushes it there.
            if let Some(remote) = connection.unflushed.take().filter(|_| nic.in_order) {
                connection.push(Action::Read(remote), self.sink.local, 1, Purpose::Transfer(None), nic);
            }
            connection.push_flush(token);
            return Ok(());
        }
        let Direct { action, local, region, remote_is_host } = direct.expect("`choose` found that the NIC can do it");
        match action {
            _ if remote_is_host => {}
            Action::Write(remote) | Action::WriteValue(remote, _) => connection.unflushed = Some(remote),
            _ => connection.unflushed = None,
        }
        connection.push(action, local, op.len() as usize, Purpose::Transfer(region), nic);
        Ok(())
    }
}

impl<N: Nic> Routes for Rdma<N> {
    fn describe(&self) -> String {
        self.fabric.nic.describe()
    }

    fn address(&self) -> Vec<u8> {
        exchange::encode(&self.fabric.nic.kind(), &self.fabric.sockets.address())
    }

    fn introduce(&mut self, addresses: &[Vec<u8>]) -> Result<()> {
        let addresses: Vec<SocketAddress> = exchange::decode_all(&self.fabric.nic.kind(), addresses)?;
        self.fabric.sockets.introduce(addresses.into_iter().map(Some).collect())
    }

    unsafe fn register(&mut self, id: RegionId, region: &Region) -> Result<Vec<u8>> {
        // SAFETY: the caller's promise.
        unsafe { self.framed.register(id, region.clone()) }?;
        let is_host = matches!(region.memory, Memory::Host);
        // A NIC's writes would pass a mirror by.
        let is_for_nic = self.abilities.one_sided && region.len > 0 && !matches!(region.memory, Memory::Mirrored(_));
        let ours = is_for_nic.then(|| {
            let gpu = self.direct_gpu.as_deref().filter(|_| !is_host);
            if !is_host && gpu.is_none() {
                return Err(Error::system("NCCL_NET_GDR_LEVEL keeps the NIC from this GPU's memory"));
            }
            // SAFETY: the caller's promise; `release` drops the guard.
            unsafe { self.fabric.nic.register(region.address, region.len, gpu, Access::Peers) }
        });
        let ours = ours.transpose().unwrap_or_else(|why| {
            let len = region.len;
            match is_host {
                true => log!(WARN, "a window of {len} bytes will be copied through buffers: {why}"),
                false => log!(INFO, "a window of {len} bytes will be staged through the host: {why}"),
            }
            None
        });
        let key = ours.as_ref().map(|ours| Key { remote: ours.remote, is_host });
        self.regions.insert(id, Known { ours, theirs: Vec::new() });
        Ok(postcard::to_stdvec(&key).expect("a key is plain data"))
    }

    fn publish(&mut self, id: RegionId, keys: &[&[u8]]) -> Result<()> {
        let decode = |(rank, key): (usize, &&[u8])| {
            postcard::from_bytes(key).map_err(|_| Error::remote(format!("rank {rank} sent a malformed window key")))
        };
        let known = self.regions.get_mut(&id).ok_or_else(|| super::regions::not_registered(id))?;
        known.theirs = keys.iter().enumerate().map(decode).collect::<Result<_>>()?;
        Ok(())
    }

    fn release(&mut self, id: RegionId) -> Result<()> {
        self.fabric.forget(id);
        self.regions.remove(&id);
        self.framed.release(id)
    }

    fn choose(&mut self, peer: usize, op: &Op) -> Choice {
        self.direct(peer, op).map_or(Choice::FRAMES, |_| Choice { route: 1, bytes: self.abilities.longest })
    }

    fn post(&mut self, route: usize, peer: usize, op: Op) -> bool {
        if route == 0 {
            return self.framed.post(peer, op);
        }
        if let Err(why) = self.post_direct(peer, op) {
            self.fabric.reports.push(Report::Failed { peer, why });
        }
        true
    }

    fn progress(&mut self, reports: &mut Vec<(usize, Report)>) -> Result<bool> {
        // Answers that the step has just produced leave with the second send.
        let busy = self.framed.progress(&mut self.fabric, &mut self.reports)? | self.fabric.tend();
        reports.extend(self.fabric.reports.drain(..).map(|report| (1, report)));
        reports.extend(self.reports.drain(..).map(|report| (0, report)));
        Ok(busy)
    }

    fn sleep(&mut self, waker: &Waker, limit: Duration) {
        if !self.framed.must_poll() {
            self.fabric.sleep(waker, limit);
        }
    }

    fn backlog(&self, peer: usize) -> usize {
        self.framed.backlog(peer)
    }

    fn is_idle(&self) -> bool {
        self.framed.is_idle() && self.fabric.is_idle()
    }
}

impl<N: Nic> Drop for Rdma<N> {
    fn drop(&mut self) {
        self.fabric.nic.close();
    }
}
