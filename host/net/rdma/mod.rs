//! What the verbs, libfabric and plug-in transports share. The NIC itself reads and writes memory that is registered at
//! both ends. All else travels as frames in its messages, and is staged and checked as over TCP.
//!
//! A rank may have several NICs, its rails. Each talks to the peer's rail of the same number. The first carries the
//! frames, and large transfers are striped over all.
//!
//! Where every rank's first NIC can, it also carries signals, straight behind the puts on the same connection. It
//! then makes the atomic operations on the same words too.

mod atomics;
mod connection;
mod fabric;
pub(super) mod nic;
mod rail;
mod withdrawal;

use std::time::Duration;

use self::atomics::Atomics;
use self::nic::Nic;
use self::rail::{Key, Rail, Signals};
use super::framed::{Framed, Report};
use super::routed::{Choice, MAX_ROUTES, Routed, Routes};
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

/// PCIe keeps writes in order only on their way to one place, so a signal in host memory could pass a put to the GPU,
/// or the other way round. If the first rail carries signals, its work on the peer's host memory is therefore a route
/// of its own, and a signal waits until the other route has confirmed its puts.
const HOST_ROUTE: usize = 1 + MAX_RAILS;

/// Marks that route's tokens while the rail has them.
const HOST_TOKEN: u64 = 1 << 62;

/// For atomic operations on the peer's device memory and on its host memory. They take several steps, so other
/// operations wait until these routes have confirmed them.
const ATOMIC_ROUTES: [usize; 2] = [HOST_ROUTE + 1, HOST_ROUTE + 2];
const _: () = assert!(ATOMIC_ROUTES[1] < MAX_ROUTES);

/// Takes one NIC for each rail.
pub(super) fn open<N: Nic + 'static>(config: &Config, nics: Vec<N>) -> Result<Box<dyn Transport>> {
    let (gpu, bytes, waker) = (config.gpu.as_deref(), nics[0].abilities().batch_bytes, Waker::new()?);
    let sends = Pool::new(gpu, SEND_BUFFERS, bytes)?;
    let mut frames = Some((&sends, Pool::new(gpu, RECEIVE_BUFFERS, bytes)?));
    let rails = nics.into_iter().map(|nic| Rail::new(config, nic, frames.take())).collect::<Result<_>>()?;
    let mut framed = Framed::new(config.ranks, gpu, sends)?;
    // SAFETY: the order of the fields.
    let atomics = unsafe { Atomics::new(config.rank, &mut framed) }?;
    let rdma = Rdma { rails, framed, atomics, cursor: 0, reports: Vec::new() };
    Ok(Box::new(Routed::new(rdma, config.ranks, waker)))
}

/// The rails are dropped before the buffers that they know, and the frames before the atomic operations' cells.
struct Rdma<N: Nic> {
    rails: Vec<Rail<N>>,
    framed: Framed,
    atomics: Atomics,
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
        exchange::encode(&self.rails[0].fabric.nic.kind(), &(addresses, self.rails[0].signals))
    }

    fn introduce(&mut self, addresses: &[Vec<u8>]) -> Result<()> {
        let all: Vec<(Vec<SocketAddress>, Signals)> =
            exchange::decode_all(&self.rails[0].fabric.nic.kind(), addresses)?;
        self.rails[0].signals = all.iter().map(|&(_, signals)| signals).fold(self.rails[0].signals, Signals::min);
        self.rails.iter_mut().enumerate().try_for_each(|(index, rail)| {
            rail.fabric.sockets.introduce(all.iter().map(|(rails, _)| rails.get(index).copied()).collect())
        })
    }

    fn adds_by_nic(&self) -> bool {
        self.rails[0].signals == Signals::All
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

    fn is_reached_by_nic(&self, id: RegionId) -> bool {
        self.rails[0].is_reached_everywhere(id)
    }

    fn withdraw(&mut self, id: RegionId) {
        self.rails[0].withdraw(id)
    }

    fn is_withdrawn(&self, id: RegionId) -> bool {
        self.rails[0].is_withdrawn(id)
    }

    fn release(&mut self, id: RegionId) -> Result<()> {
        self.rails.iter_mut().for_each(|rail| rail.release(id));
        self.framed.release(id)
    }

    fn choose(&mut self, peer: usize, op: &Op) -> Choice {
        let count = if op.len() < SMALLEST_STRIPED { 1 } else { self.rails.len() };
        let rails = (0..count).map(|step| (self.cursor + step) % count);
        let mut able = rails.filter_map(|rail| Some((rail, self.rails[rail].takes(peer, op)?)));
        let Some((rail, is_host)) = able.next() else { return Choice::FRAMES };
        let stripe = if able.next().is_some() { STRIPE_BYTES } else { u64::MAX };
        let route = match op {
            Op::Atomic { .. } => ATOMIC_ROUTES[usize::from(is_host)],
            _ if is_host && self.rails[rail].signals != Signals::None => HOST_ROUTE,
            _ => 1 + rail,
        };
        Choice { route, bytes: stripe.min(self.rails[rail].abilities.longest) }
    }

    fn post(&mut self, route: usize, peer: usize, op: Op) -> bool {
        if route == 0 {
            return self.framed.post(peer, op);
        }
        if ATOMIC_ROUTES.contains(&route) {
            return self.atomics.post(route, peer, op);
        }
        let (rail, op) = match (route, op) {
            (HOST_ROUTE, Op::Flush { token }) => (0, Op::Flush { token: token | HOST_TOKEN }),
            (HOST_ROUTE, _) => (0, op),
            _ => (route - 1, op),
        };
        if op.len() >= SMALLEST_STRIPED {
            self.cursor = rail + 1;
        }
        self.rails[rail].post(peer, op);
        true
    }

    fn progress(&mut self, reports: &mut Vec<(usize, Report)>) -> Result<bool> {
        let (first, others) = self.rails.split_first_mut().expect("there is a rail");
        // Answers that the step has just produced leave with the second send.
        let mut busy = self.framed.progress(&mut first.fabric, &mut self.reports)? | first.fabric.tend()?;
        for rail in others {
            busy |= rail.progress_alone()?;
        }
        for (route, rail) in (1..).zip(&mut self.rails) {
            busy |= !rail.fabric.reports.is_empty();
            let mut found = std::mem::take(&mut rail.fabric.reports);
            let passed_on = found.drain(..).filter(|report| route != 1 || !self.atomics.hear_rail(report, rail));
            reports.extend(passed_on.map(|report| match report {
                Report::Done { peer, token } if token & HOST_TOKEN != 0 => {
                    (HOST_ROUTE, Report::Done { peer, token: token & !HOST_TOKEN })
                }
                _ => (route, report),
            }));
            rail.fabric.reports = found;
        }
        reports.extend(
            self.reports.drain(..).filter(|report| !self.atomics.hear_frames(report)).map(|report| (0, report)),
        );
        busy |= self.atomics.progress(&mut self.rails[0], &mut self.framed, reports);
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
        self.framed.is_idle() && self.atomics.is_idle() && self.rails.iter().all(|rail| rail.fabric.is_idle())
    }
}

impl<N: Nic> Drop for Rdma<N> {
    fn drop(&mut self) {
        self.rails.iter_mut().for_each(|rail| rail.fabric.nic.close());
    }
}
