//! The built-in transport. One socket to each peer carries all contexts' frames. Bursts of data also take a few extra
//! streams, each with threads of its own at both ends, because one core cannot fill a fast link.

mod link;
mod listener;
mod sockets;
mod stream;
#[cfg(test)]
mod tests;

use std::net::IpAddr;
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(super) use self::sockets::{SocketAddress, Sockets};
use self::stream::{Buffers, Endpoint, Stream};
use super::framed::Report;
use super::routed::{Choice, MAX_ROUTES, Routed, Routes};
use super::{Config, Op, Region, RegionId, Transport, exchange};
use crate::base::error::Result;
use crate::base::settings;
use crate::base::waker::Waker;

/// The first stream serves every peer, and its signals wait behind its batches, so it has many small buffers.
const FIRST_BUFFERS: Buffers = Buffers { count: 16, bytes: 256 << 10 };

/// The extra streams carry only bulk, which is a fifth faster in batches of this size than of half of it.
const EXTRA_BUFFERS: Buffers = Buffers { count: 6, bytes: 512 << 10 };

/// A burst moves on to the next stream after this many bytes, which with their records fill one batch.
const STRIPE_BYTES: u64 = EXTRA_BUFFERS.bytes as u64 - 4096;

/// A burst stays on the first socket up to this size, since a signal behind the other streams waits a round trip.
const BURST_BYTES: u64 = 256 << 10;

/// Smaller transfers gain nothing from another thread.
const SMALLEST_SPREAD: u64 = 1024;
const SMALLEST_SPREAD_ALONE: u64 = 8 << 10;

const ENOUGH_EXTRA_STREAMS: usize = 3;

/// How many streams a peer gets at most, on a host with so many ranks. Each stream's thread needs a core, and so does
/// the program's: one that has to share it is slower than none.
pub(super) fn stream_count(ranks_here: usize) -> Result<usize> {
    let ours = std::thread::available_parallelism().map_or(1, usize::from);
    // SAFETY: it only reads a number.
    let all = usize::try_from(unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }).unwrap_or(ours);
    let default = (1 + (ours / 4).min(4)).min((all / ranks_here).max(2) - 1);
    Ok(settings::number("SYMLANE_TCP_STREAMS", 1..=MAX_ROUTES)?.unwrap_or(default))
}

pub(super) fn open(config: &Config, streams: usize) -> Result<Box<dyn Transport>> {
    let waker = Waker::new()?;
    let tcp = Tcp {
        ip: config.ip(),
        first: Endpoint::new(config, FIRST_BUFFERS)?,
        extra: (1..streams).map(|_| Stream::start(config, waker.clone())).collect::<Result<_>>()?,
        bursts: Vec::new(),
        loads: Loads::default(),
        reports: Vec::new(),
    };
    Ok(Box::new(Routed::new(tcp, config.ranks, waker)))
}

#[derive(Serialize, Deserialize)]
struct Address {
    first: SocketAddress,
    extra: Vec<SocketAddress>,
}

struct Tcp {
    ip: IpAddr,
    first: Endpoint,
    extra: Vec<Stream>,
    bursts: Vec<Burst>,
    loads: Loads,
    reports: Vec<Report>,
}

/// The bytes that each stream has lately been given for all peers, beyond those of the lightest.
#[derive(Default)]
struct Loads([u64; MAX_ROUTES]);

impl Loads {
    fn lightest(&mut self, routes: Range<usize>) -> usize {
        let route = routes.min_by_key(|&route| self.0[route]).expect("there is a stream");
        let least = self.0[route];
        self.0.iter_mut().for_each(|load| *load = load.saturating_sub(least).min(2 * STRIPE_BYTES));
        route
    }
}

/// The data posted to a peer since nothing to it was under way.
#[derive(Default)]
struct Burst {
    /// The extra streams that both ends have.
    streams: usize,
    bytes: u64,
    /// The stream that gets the present stripe, and the bytes of that stripe so far.
    route: usize,
    stripe_bytes: u64,
    /// The flushes that the extra streams have not answered.
    flushes: usize,
    /// Whether an extra stream has operations that no flush follows yet.
    unflushed: bool,
}

impl Routes for Tcp {
    const TAKES_PUT_AND_ADD: bool = true;

    fn describe(&self) -> String {
        let streams = 1 + self.extra.len();
        let plural = if streams == 1 { "" } else { "s" };
        format!("tcp on {} ({streams} stream{plural})", self.ip)
    }

    fn address(&self) -> Vec<u8> {
        let extra = self.extra.iter().map(Stream::address).collect();
        exchange::encode("tcp", &Address { first: self.first.sockets.address(), extra })
    }

    fn introduce(&mut self, addresses: &[Vec<u8>]) -> Result<()> {
        let addresses: Vec<Address> = exchange::decode_all("tcp", addresses)?;
        let shared = |address: &Address| address.extra.len().min(self.extra.len());
        self.bursts = addresses.iter().map(|address| Burst { streams: shared(address), ..Burst::default() }).collect();
        for (index, stream) in self.extra.iter_mut().enumerate() {
            let peers = addresses.iter().map(|address| address.extra.get(index).copied()).collect();
            stream.call(move |endpoint| endpoint.sockets.introduce(peers))?;
        }
        self.first.sockets.introduce(addresses.iter().map(|address| Some(address.first)).collect())
    }

    unsafe fn register(&mut self, id: RegionId, region: &Region) -> Result<Vec<u8>> {
        for stream in &mut self.extra {
            let region = region.clone();
            // SAFETY: the caller's promise. Releasing and dropping both wait for the stream's thread.
            stream.call(move |endpoint| unsafe { endpoint.register(id, region) })?;
        }
        // SAFETY: the caller's promise.
        unsafe { self.first.register(id, region.clone()) }.map(|()| Vec::new())
    }

    fn publish(&mut self, _: RegionId, _: &[&[u8]]) -> Result<()> {
        Ok(())
    }

    fn release(&mut self, id: RegionId) -> Result<()> {
        let mut outcome = self.first.release(id);
        for stream in &mut self.extra {
            outcome = outcome.and(stream.call(move |endpoint| endpoint.release(id)));
        }
        outcome
    }

    fn choose(&mut self, peer: usize, op: &Op) -> Choice {
        let Some(burst) = self.bursts.get_mut(peer).filter(|burst| burst.streams > 0 && op.len() >= SMALLEST_SPREAD)
        else {
            return Choice::FRAMES;
        };
        // With few streams, the first cannot be spared for signals alone.
        let (streams, first) = (burst.streams, usize::from(burst.streams >= ENOUGH_EXTRA_STREAMS));
        let mut next_route = || self.loads.lightest(first..1 + streams);
        // It needs no confirmation to follow its data, so even a lone one gains from a thread of its own.
        if let Op::PutAndAdd { .. } = op {
            return Choice { route: if op.len() < SMALLEST_SPREAD_ALONE { 0 } else { next_route() }, bytes: u64::MAX };
        }
        if burst.flushes == 0 && !burst.unflushed && self.first.framed.backlog(peer) == 0 {
            (burst.bytes, burst.stripe_bytes) = (0, STRIPE_BYTES);
        }
        if burst.bytes + op.len() <= BURST_BYTES {
            return Choice::FRAMES;
        }
        if burst.stripe_bytes + op.len().min(STRIPE_BYTES) > STRIPE_BYTES {
            (burst.route, burst.stripe_bytes) = (next_route(), 0);
        }
        Choice { route: burst.route, bytes: STRIPE_BYTES }
    }

    fn post(&mut self, route: usize, peer: usize, op: Op) -> bool {
        if route == 0 && !self.first.framed.post(peer, op) {
            return false;
        }
        self.loads.0[route] += op.len();
        if let Some(burst) = self.bursts.get_mut(peer) {
            burst.bytes += op.len();
            burst.stripe_bytes += op.len();
            if route > 0 {
                burst.unflushed = !matches!(op, Op::Flush { .. });
                burst.flushes += usize::from(!burst.unflushed);
                self.extra[route - 1].post(peer, op);
            }
        }
        true
    }

    fn progress(&mut self, reports: &mut Vec<(usize, Report)>) -> Result<bool> {
        let mut busy = false;
        for (index, stream) in self.extra.iter_mut().enumerate() {
            let outcome = stream.progress(&mut self.reports);
            for report in self.reports.drain(..) {
                if let Report::Done { peer, .. } = report {
                    self.bursts[peer].flushes -= 1;
                }
                reports.push((1 + index, report));
            }
            busy |= outcome?;
        }
        busy |= self.first.progress(&mut self.reports)?;
        reports.extend(self.reports.drain(..).map(|report| (0, report)));
        Ok(busy)
    }

    fn sleep(&mut self, waker: &Waker, limit: Duration) {
        if !self.extra.iter().any(Stream::has_unsent) {
            self.first.sleep(waker, limit);
        }
    }

    fn backlog(&self, peer: usize) -> usize {
        self.first.framed.backlog(peer)
    }

    fn is_idle(&self) -> bool {
        self.first.framed.is_idle()
    }
}
