//! The narrow interface that verbs, libfabric and plug-ins each implement.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::net::nearness::Locality;
use crate::net::staging::Gpu;

#[derive(Clone, Copy, Debug)]
pub(in crate::net) struct Abilities {
    /// Whether a peer's work takes effect and completes in order, so that one completion stands for all before it.
    pub in_order: bool,
    /// Whether peers may read and write registered memory.
    pub one_sided: bool,
    /// Whether it takes [`Action::WriteValue`].
    pub values: bool,
    /// Whether it takes [`Action::Read`].
    pub reads: bool,
    /// Whether it takes values and atomics, and keeps the atomics in order. To memory that is registered for
    /// [`Access::Peers`], no value and no [`Action::Add`] may pass an earlier write to the same kind of memory.
    pub signals: bool,
    /// The largest puts that are better off as frames.
    pub framed_from_host: u64,
    pub framed_from_gpu: u64,
    /// The most bytes in one read or write.
    pub longest: u64,
    /// The largest batch of frames that one message should carry.
    pub batch_bytes: usize,
    /// The most work that may be under way to one peer.
    pub depth: usize,
}

/// Registered memory on this rank.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::net) struct Local {
    pub address: usize,
    pub key: usize,
    pub is_host: bool,
}

/// Registered memory as a peer names it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::net) struct Remote {
    pub address: u64,
    pub key: u64,
}

/// Memory that the NIC knows until the guard is dropped.
pub(in crate::net) struct Registered<Guard> {
    pub local: Local,
    pub remote: Remote,
    pub _guard: Guard,
}

/// Who may use registered memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    ThisRank,
    Peers,
    /// Peers too, but only a completion or a later read shows that their writes have landed.
    PeersRelaxed,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::net) enum Action {
    /// To one of the peer's receive buffers.
    Send,
    Write(Remote),
    WriteValue(Remote, [u8; 8]),
    Read(Remote),
    /// An atomic add to a 64-bit word. The old value may land in the local memory.
    Add(Remote, u64),
    /// With these two the old value does land there.
    FetchAdd(Remote, u64),
    CompareAndSwap {
        word: Remote,
        expected: u64,
        value: u64,
    },
}

#[derive(Clone, Copy, Debug)]
pub(in crate::net) struct Work {
    /// Counts one peer's work.
    pub number: u64,
    pub action: Action,
    pub local: Local,
    pub len: usize,
}

pub(in crate::net) enum NicEvent {
    /// The work has taken effect at the peer.
    Done {
        peer: usize,
        number: u64,
    },
    Failed {
        peer: usize,
        why: Error,
    },
    /// A receive buffer is back, with no bytes if its message was lost.
    Received {
        slot: usize,
        len: usize,
    },
}

/// How to sleep until a NIC has events.
pub(in crate::net) struct Alarm<'a> {
    pub descriptor: Option<BorrowedFd<'a>>,
    /// How long the NIC may be left alone even so.
    pub limit: Duration,
}

pub(in crate::net) trait Nic: Send {
    /// Must be dropped after [`close`](Self::close) or while no work names its memory, and before the NIC.
    type Guard: Send;

    /// The same on all ranks that can talk to each other, such as `verbs` or `libfabric efa`.
    fn kind(&self) -> String;

    /// The kind, and the device under it.
    fn describe(&self) -> String;

    fn abilities(&self) -> Abilities;

    fn locality(&self) -> Locality;

    /// Registers host memory, or memory of `gpu`.
    ///
    /// # Safety
    /// The range must stay mapped until the guard is dropped.
    unsafe fn register(
        &mut self,
        address: usize,
        len: u64,
        gpu: Option<&dyn Gpu>,
        access: Access,
    ) -> Result<Registered<Self::Guard>>;

    /// Comes before a guard is dropped, for a NIC whose guards cannot end a registration by themselves.
    fn deregister(&mut self, _memory: Local) {}

    /// Makes our end of a connection, and returns what the peer needs to join it.
    fn open(&mut self, peer: usize) -> Result<Vec<u8>>;

    /// Joins our end to the peer's.
    fn join(&mut self, peer: usize, theirs: &[u8]) -> Result<()>;

    /// Gives up a connection. Returns whether its work is sure to touch no more memory. Either way, no
    /// atomic's old value lands any more.
    fn abandon(&mut self, peer: usize) -> bool;

    /// Stops all work and receiving for good.
    fn close(&mut self);

    /// Starts as much of the work as there is room for, and returns how much.
    ///
    /// # Safety
    /// The local memory must stay registered until the work has ended.
    unsafe fn post(&mut self, peer: usize, work: &[Work]) -> Result<usize>;

    /// Offers a buffer for any peer's next message. Returns false if there is no room now.
    ///
    /// # Safety
    /// The buffer must stay registered and unused until it is back.
    unsafe fn receive(&mut self, slot: usize, buffer: Local, len: usize) -> Result<bool>;

    fn poll(&mut self, events: &mut Vec<NicEvent>) -> Result<()>;

    /// Whether peers' work needs no more polling to be confirmed.
    fn is_idle(&self) -> bool {
        true
    }

    /// Prepares for sleep. Poll once more afterwards, for what came just before.
    fn arm(&mut self) -> bool;

    fn alarm(&self) -> Alarm<'_>;
}
