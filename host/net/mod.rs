//! Transports: what carries the GIN proxy's operations to other ranks.
//!
//! A [`Transport`] belongs to one thread at a time, and no call on it waits for a peer. Its life is: [`connect`];
//! for each window or signal table [`register`](Transport::register) it, gather the keys and
//! [`publish`](Transport::publish) them; then [`post`](Transport::post) and [`progress`](Transport::progress) in a
//! loop; and for each region [`withdraw`](Transport::withdraw) and [`release`](Transport::release) it.
//!
//! # Order
//! Operations to one peer, which may be oneself, form one sequence. All contexts share it, which is more than GIN
//! promises and needs no connection per context.
//! - Puts are unordered among themselves, and may overtake earlier adds and gets.
//! - An [`Op::Add`], an [`Op::Store`], an [`Op::Atomic`] or an [`Op::Flush`] takes effect after everything before it.
//! - An [`Op::Get`] sees the puts and adds before it.

mod choice;
#[cfg(test)]
mod conformance;
mod exchange;
mod framed;
mod libfabric;
pub(crate) mod library;
pub(crate) mod nearness;
mod op;
mod plugin;
mod rdma;
mod regions;
mod routed;
mod spans;
mod sparse;
mod staging;
mod tcp;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod verbs;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use choice::{connect, likely, named, survey};
pub(crate) use op::{Completion, Memory, Op, Place, Region, RegionId};
pub(crate) use plugin::before_plugins_end;
pub(crate) use rdma::nic::Access;
pub(crate) use staging::{Gpu, gpu};

use crate::base::error::Result;
use crate::base::settings::Settings;
use crate::base::waker::Waker;
use crate::bootstrap::Secret;

/// What opening a transport takes.
#[derive(Clone)]
struct Config {
    pub rank: usize,
    pub ranks: usize,
    pub settings: Settings,
    pub secret: Secret,
    /// For each peer, an address of ours and one of its own that reach each other. Loopback within a host.
    pub routes: Vec<(IpAddr, IpAddr)>,
    /// The GPU that owns the regions the CPU cannot reach, if there will be any.
    pub gpu: Option<Arc<dyn Gpu>>,
}

impl Config {
    /// Our address for other hosts, if there are any.
    fn ip(&self) -> IpAddr {
        self.routes.iter().map(|&(ours, _)| ours).find(|ip| !ip.is_loopback()).unwrap_or(self.routes[self.rank].0)
    }

    fn vendor(&self) -> Option<staging::Vendor> {
        self.gpu.as_ref().map(|gpu| gpu.vendor())
    }

    fn ranks_here(&self) -> usize {
        self.routes.iter().filter(|(ours, _)| ours.is_loopback()).count().max(1)
    }

    fn is_on_one_host(&self) -> bool {
        self.routes.iter().all(|(ours, _)| ours.is_loopback())
    }
}

/// One rank's end of a network. See the [module](self) for the order of calls and of operations.
pub(crate) trait Transport: Send {
    /// The transport and the interface, NIC or provider under it, for the log and for `symlane status`.
    fn describe(&self) -> String;

    /// What peers need to reach this rank.
    fn address(&self) -> Vec<u8>;

    /// Takes every rank's address, by rank. Connections are made on first use.
    fn introduce(&mut self, addresses: &[Vec<u8>]) -> Result<()>;

    /// Whether a NIC may make some [`Op::Add`] or [`Op::Atomic`], which is then not atomic against a kernel's changes
    /// to the word. The same on every rank, once they are introduced.
    fn adds_by_nic(&self) -> bool {
        false
    }

    /// Opens a window or a signal table to peers, and returns its key. `id` is the same on every rank and is never
    /// used again.
    ///
    /// # Safety
    /// The region must stay mapped, readable and writable until it is released or the transport is dropped.
    unsafe fn register(&mut self, id: RegionId, region: Region) -> Result<Vec<u8>>;

    /// Takes every rank's key for `id`, by rank. After this, operations may name the region.
    fn publish(&mut self, id: RegionId, keys: &[Vec<u8>]) -> Result<()>;

    /// Whether a NIC reads and writes a published region itself on every rank, with no staging.
    fn is_reached_by_nic(&self, id: RegionId) -> bool;

    /// Asks peers to drop their signals to a region from now on. Make progress until
    /// [`is_withdrawn`](Self::is_withdrawn), and then release it.
    fn withdraw(&mut self, id: RegionId);

    /// Whether no NIC will bring the region another signal. It waits only a few seconds for a peer that is silent.
    fn is_withdrawn(&self, id: RegionId) -> bool;

    /// Closes a region: once this returns its memory is not touched again. A peer's later signals to it are dropped if
    /// it was withdrawn. Later puts are dropped, or fail at the peer if a NIC carries them. Anything else fails.
    /// Wait for [`is_idle`](Self::is_idle) first if operations of this rank may be queued.
    fn release(&mut self, id: RegionId) -> Result<()>;

    /// Queues operations to `peer` and returns how many of them, from the front, were taken. Fewer than all is
    /// back-pressure: make progress and offer the rest again. Work starts at the next [`progress`](Self::progress),
    /// so that many posts share one send. An operation outside its region is an error, and then none is taken.
    fn post(&mut self, peer: usize, ops: &[Op]) -> Result<usize>;

    /// Sends, receives, serves peers, and appends what has completed. Returns whether anything happened.
    ///
    /// An error names the peer. Operations to that peer never complete and later posts to it fail; the other peers go
    /// on. A peer that closes its end while nothing to it is outstanding is no error.
    fn progress(&mut self, completions: &mut Vec<Completion>) -> Result<bool>;

    /// Sleeps until the network needs attention, the [`waker`](Self::waker) is woken or `limit` has passed. Returns at
    /// once while the transport waits for something that cannot wake it, such as a device copy.
    fn sleep(&mut self, limit: Duration);

    /// Ends a [`sleep`](Self::sleep) from another thread.
    fn waker(&self) -> Waker;

    /// Whether `peer` is one that an error of [`progress`](Self::progress) has named, or is about to.
    fn has_failed(&self, peer: usize) -> bool;

    /// How many operations to `peer`, or batches of them, have not yet left this rank or await an answer.
    fn backlog(&self, peer: usize) -> usize;

    /// Whether nothing is queued or under way, for this rank or on behalf of a peer. A transport that is dropped
    /// then has lost nothing.
    fn is_idle(&self) -> bool;
}
