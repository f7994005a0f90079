//! What the verbs, libfabric and plug-in transports share. The NIC itself reads and writes memory that is registered at
//! both ends. All else travels as frames in its messages, and is staged and checked as over TCP.
//!
//! A rank may have several NICs, its rails. Each talks to the peer's rail of the same number. The first carries the
//! frames, and large transfers are striped over all.

mod connection;
mod fabric;
pub(super) mod nic;
mod rail;

use std::time::Duration;

use self::nic::Nic;
use self::rail::{Key, Rail};
use super::framed::{Framed, Report};
use super::routed::{Choice, Routed, Routes};
use super::staging::Pool;
use super::tcp::SocketAddress;
use super::{Config, Op, Region, RegionId, Transport, exchange};
use crate::base::error::{Error, Result};
use crate::base::waker::Waker;

pub(super) const BATCH_BYTES: usize = 128 << 10;
pub(super) const RECEIVE_BUFFERS: usize = 24;
const SEND_BUFFERS: usize = 16;

/// A longer read or write goes in pieces, whose completions show that it is moving.
pub(super) const PIECE_BYTES: u64 = 64 << 20;

pub(super) const MAX_RAILS: usize = 4;
const STRIPE_BYTES: u64 = 256 << 10;

/// A smaller transfer takes the first rail, so that a peer which gets only such costs one connection.
const SMALLEST_STRIPED: u64 = 32 << 10;

/// Takes one NIC for each rail.
pub(super) fn open<N: Nic + 'static>(config: &Config, nics: Vec<N>) -> Result<Box<dyn Transport>> {
    let (gpu, bytes, waker) = (config.gpu.as_deref(), nics[0].abilities().batch_bytes, Waker::new()?);
    let sends = Pool::new(gpu, SEND_BUFFERS, bytes)?;
    let mut frames = Some((&sends, Pool::new(gpu, RECEIVE_BUFFERS, bytes)?));
    let rails = nics.into_iter().map(|nic| Rail::new(config, nic, frames.take())).collect::<Result<_>>()?;
    let rdma = Rdma { rails, framed: Framed::new(config.ranks, gpu, sends)?, cursor: 0, reports: Vec::new() };
    Ok(Box::new(Routed::new(rdma, config.ranks, waker)))
}

/// The rails are dropped before the buffers that they know.
struct Rdma<N: Nic> {
    rails: Vec<Rail<N>>,
    framed: Framed,
    /// The rail for the next stripe.
    cursor: usize,
    reports: Vec<Report>,
}

impl<N: Nic> Routes for Rdma<N> {
    fn describe(&self) -> String {
        self.rails.iter().map(|rail| rail.fabric.nic.describe()).collect::<Vec<_>>().join(" and ")
    }

    fn address(&self) -> Vec<u8> {
        let addresses: Vec<_> = self.rails.iter().map(|rail| rail.fabric.sockets.address()).collect();
        exchange::encode(&self.rails[0].fabric.nic.kind(), &addresses)
    }

    fn introduce(&mut self, addresses: &[Vec<u8>]) -> Result<()> {
        let addresses: Vec<Vec<SocketAddress>> = exchange::decode_all(&self.rails[0].fabric.nic.kind(), addresses)?;
        self.rails.iter_mut().enumerate().try_for_each(|(index, rail)| {
            rail.fabric.sockets.introduce(addresses.iter().map(|rails| rails.get(index).copied()).collect())
        })
    }

    unsafe fn register(&mut self, id: RegionId, region: &Region) -> Result<Vec<u8>> {
        // SAFETY: the caller's promise.
        unsafe { self.framed.register(id, region.clone()) }?;
        // SAFETY: the same.
        let keys: Vec<_> = self.rails.iter_mut().map(|rail| unsafe { rail.register(id, region) }).collect();
        Ok(postcard::to_stdvec(&keys).expect("a key is plain data"))
    }

    fn publish(&mut self, id: RegionId, keys: &[&[u8]]) -> Result<()> {
        let decode = |(rank, key): (usize, &&[u8])| {
            postcard::from_bytes(key).map_err(|_| Error::remote(format!("rank {rank} sent a malformed window key")))
        };
        let keys: Vec<Vec<Option<Key>>> = keys.iter().enumerate().map(decode).collect::<Result<_>>()?;
        self.rails.iter_mut().enumerate().try_for_each(|(index, rail)| {
            rail.publish(id, keys.iter().map(|rails| rails.get(index).copied().flatten()).collect())
        })
    }

    fn release(&mut self, id: RegionId) -> Result<()> {
        self.rails.iter_mut().for_each(|rail| rail.release(id));
        self.framed.release(id)
    }

    fn choose(&mut self, peer: usize, op: &Op) -> Choice {
        let count = if op.len() < SMALLEST_STRIPED { 1 } else { self.rails.len() };
        let mut able =
            (0..count).map(|step| (self.cursor + step) % count).filter(|&rail| self.rails[rail].takes(peer, op));
        let Some(rail) = able.next() else { return Choice::FRAMES };
        let stripe = if able.next().is_some() { STRIPE_BYTES } else { u64::MAX };
        Choice { route: 1 + rail, bytes: stripe.min(self.rails[rail].abilities.longest) }
    }

    fn post(&mut self, route: usize, peer: usize, op: Op) -> bool {
        if route == 0 {
            return self.framed.post(peer, op);
        }
        if op.len() >= SMALLEST_STRIPED {
            self.cursor = route;
        }
        self.rails[route - 1].post(peer, op);
        true
    }

    fn progress(&mut self, reports: &mut Vec<(usize, Report)>) -> Result<bool> {
        let (first, others) = self.rails.split_first_mut().expect("there is a rail");
        // Answers that the step has just produced leave with the second send.
        let mut busy = self.framed.progress(&mut first.fabric, &mut self.reports)? | first.fabric.tend();
        for rail in others {
            busy |= rail.progress_alone()?;
        }
        for (route, rail) in (1..).zip(&mut self.rails) {
            busy |= !rail.fabric.reports.is_empty();
            reports.extend(rail.fabric.reports.drain(..).map(|report| (route, report)));
        }
        reports.extend(self.reports.drain(..).map(|report| (0, report)));
        Ok(busy)
    }

    fn sleep(&mut self, waker: &Waker, limit: Duration) {
        let mut watched = Vec::new();
        if !self.framed.must_poll()
            && let Some(limit) =
                self.rails.iter_mut().try_fold(limit, |limit, rail| rail.fabric.doze(&mut watched, limit))
        {
            waker.sleep(&watched, limit);
        }
    }

    fn backlog(&self, peer: usize) -> usize {
        self.framed.backlog(peer)
    }

    fn is_idle(&self) -> bool {
        self.framed.is_idle() && self.rails.iter().all(|rail| rail.fabric.is_idle())
    }
}

impl<N: Nic> Drop for Rdma<N> {
    fn drop(&mut self) {
        self.rails.iter_mut().for_each(|rail| rail.fabric.nic.close());
    }
}
