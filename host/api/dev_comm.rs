//! Device communicators and their requirements.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use symlane_device_api::comm::ll_slots;
use symlane_device_api::gin::gin_barrier_bytes;

use super::buffer::bytes_of;
use super::kernel::Passed;
use super::{Communicator, Connection, Error, KernelArg, Owner, Result, Team, named};
use crate::collectives::Layout;
use crate::dev_comm::{self, DevRequirements, ResourceRequirement, barrier_pool_bytes, ll_pool_bytes};

/// What kernels need of a device communicator. Every rank gives the same. All state starts at zero.
///
/// The chained calls size the pools that are part of every `ncclDevComm`. The `add_` calls reserve further resources,
/// each with a [`Handle`] of its own to pass to the kernel.
///
/// ```
/// use symlane::{Communicator, Platform, Requirements};
///
/// let comm = Communicator::from_env(Platform::Cpu)?;
/// let mut requirements = Requirements::new().lsa_barriers(16);
/// let scratch = requirements.add_buffer(4096, 256);
/// let dev_comm = comm.dev_comm(&requirements)?;
/// let scratch = dev_comm.handle(scratch)?;
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Requirements {
    requirements: DevRequirements,
    tickets: Vec<u64>,
    /// The first mistake, which is reported when the requirements are used.
    error: Option<Error>,
}

/// Claims a resource's [`Handle`] from the device communicator that was made with its [`Requirements`].
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    /// Never given twice in a process.
    serial: u64,
    index: usize,
    kind: Kind,
}

#[derive(Clone, Copy, Debug)]
#[expect(clippy::large_enum_variant, reason = "a ticket is `Copy`, and there are few")]
enum Kind {
    Buffer,
    /// The two words that follow the buffer in a barrier or ll_a2a handle.
    Pool(u32, u32),
    Signals,
    Counters,
    Multimem,
    Collectives(Layout),
}

/// A kernel argument that names a resource, and keeps its device communicator alive.
#[derive(Clone)]
pub struct Handle {
    words: Vec<u32>,
    owner: Arc<Owner>,
}

macro_rules! setters {
    ($($(#[doc = $doc:literal])* $name:ident($value:ident: $ty:ty) => $($field:ident).+;)*) => { $(
        $(#[doc = $doc])*
        pub fn $name(mut self, $value: $ty) -> Self {
            self.requirements.$($field).+ = $value;
            self
        }
    )* };
}

impl Requirements {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// LSA barriers: one for each group that runs at the same time.
        lsa_barriers(count: usize) => lsa_barriers;
        /// Hybrid barriers, which use LSA within a team and GIN between teams.
        barriers(count: usize) => gin.hybrid_barriers;
        /// GIN barriers over the rail team.
        rail_gin_barriers(count: usize) => gin.rail_barriers;
        /// GIN barriers over all ranks.
        world_gin_barriers(count: usize) => gin.world_barriers;
        /// Whether kernels use multimem over the LSA team.
        lsa_multimem(wanted: bool) => lsa_multimem;
        /// Which peers kernels address through GIN.
        gin(connection: Connection) => gin.connection;
        /// GIN contexts: a hint, 4 unless given.
        contexts(count: usize) => gin.contexts;
        /// Whether the contexts are shared with no other device communicator.
        exclusive_contexts(wanted: bool) => gin.exclusive_contexts;
        /// Signals on each context, numbered from 0.
        signals(count: usize) => gin.signals;
        /// Counters on each context, numbered from 0.
        counters(count: usize) => gin.counters;
        /// The operations that a context can have queued.
        queue_depth(depth: usize) => gin.queue_depth;
    }

    /// A buffer at the same offset on every rank, as an `ncclDevResourceHandle`. `align` is a power of two.
    pub fn add_buffer(&mut self, bytes: usize, align: usize) -> Ticket {
        self.add(Kind::Buffer, Ok(ResourceRequirement { bytes, align, ..Default::default() }))
    }

    /// LSA barriers for a part of the LSA team, as an `ncclLsaBarrierHandle`.
    pub fn add_lsa_barriers(&mut self, team: Team, count: u32) -> Ticket {
        self.add_pool(count, team.size() as u32, barrier_pool_bytes(team.size(), count as usize))
    }

    /// GIN barriers for any team, as an `ncclGinBarrierHandle`.
    pub fn add_gin_barriers(&mut self, team: Team, count: u32) -> Ticket {
        self.add_pool(count, team.size() as u32, Ok(gin_barrier_bytes(team.size(), count as usize)))
    }

    /// Low-latency all-to-all buffers, as an `ncclLLA2AHandle`: each of `blocks` groups receives up to `elements`
    /// elements of `element_bytes` in an epoch.
    pub fn add_ll_a2a(&mut self, blocks: u32, elements: u32, element_bytes: u32) -> Ticket {
        let slots = ll_slots(elements as usize, element_bytes as usize);
        self.add_pool(slots as u32, blocks, ll_pool_bytes(blocks as usize, slots))
    }

    /// Further signals, as the `ncclGinSignal_t` of the first.
    pub fn add_signals(&mut self, signals: usize) -> Ticket {
        self.add(Kind::Signals, Ok(ResourceRequirement { signals, ..Default::default() }))
    }

    /// Further counters, as the `ncclGinCounter_t` of the first.
    pub fn add_counters(&mut self, counters: usize) -> Ticket {
        self.add(Kind::Counters, Ok(ResourceRequirement { counters, ..Default::default() }))
    }

    /// Multimem for a part of the LSA team, as an `ncclMultimemHandle`.
    pub fn add_multimem(&mut self, team: Team) -> Ticket {
        self.requirements.multimem_teams.push(team.0);
        self.issue(self.requirements.multimem_teams.len() - 1, Kind::Multimem)
    }

    /// What `symlane::Collectives` needs for `channels` groups at a time, as a `symlaneCollectivesHandle`. With several
    /// LSA teams this also asks for full GIN connections.
    pub fn add_collectives(&mut self, comm: &Communicator, channels: u32) -> Ticket {
        if comm.inner.topology.lsa_size < comm.inner.topology.size {
            self.requirements.gin.connection = Connection::Full;
        }
        match Layout::for_user(&comm.inner.collectives, channels.into()) {
            Ok(layout) => self.add(Kind::Collectives(layout), Ok(layout.resource())),
            Err(error) => self.add(Kind::Buffer, Err(error)),
        }
    }

    fn add_pool(&mut self, second: u32, third: u32, bytes: Result<usize>) -> Ticket {
        self.add(Kind::Pool(second, third), bytes.map(|bytes| ResourceRequirement { bytes, ..Default::default() }))
    }

    fn add(&mut self, kind: Kind, resource: Result<ResourceRequirement>) -> Ticket {
        self.error = self.error.take().or(resource.clone().err());
        self.requirements.resources.push(resource.unwrap_or_default());
        self.issue(self.requirements.resources.len() - 1, kind)
    }

    fn issue(&mut self, index: usize, kind: Kind) -> Ticket {
        static ISSUED: AtomicU64 = AtomicU64::new(0);

        let serial = ISSUED.fetch_add(1, Ordering::Relaxed);
        self.tickets.push(serial);
        Ticket { serial, index, kind }
    }
}

// `Kind::Pool` relies on these.
const _: () = {
    use std::mem::offset_of;

    use symlane_device_api::comm::{LlA2aHandle, LsaBarrierHandle};
    use symlane_device_api::gin::GinBarrierHandle;
    assert!(offset_of!(LsaBarrierHandle, n_barriers) == 4 && offset_of!(LsaBarrierHandle, n_ranks) == 8);
    assert!(offset_of!(GinBarrierHandle, n_barriers) == 4 && offset_of!(GinBarrierHandle, n_ranks) == 8);
    assert!(offset_of!(LlA2aHandle, n_slots) == 4 && offset_of!(LlA2aHandle, n_blocks) == 8);
};

/// A kernel's view of a communicator, which it takes as an `ncclDevComm`. Dropping it waits for no peer.
#[derive(Clone)]
pub struct DevComm {
    // Dropped first, so that the owner decides the order of what is left.
    pub(crate) inner: Arc<dev_comm::DevComm>,
    pub(crate) owner: Arc<Owner>,
    tickets: Arc<[u64]>,
}

impl Communicator {
    /// Together with every rank, makes a device communicator.
    pub fn dev_comm(&self, requirements: &Requirements) -> Result<DevComm> {
        let checked = requirements.error.clone().map_or_else(|| Ok(requirements.requirements.clone()), Err);
        let inner = named("Communicator::dev_comm", || self.inner.dev_comms.create(checked))?;
        Ok(DevComm {
            owner: Owner::new(inner.clone(), Some(&self.inner)),
            inner,
            tickets: requirements.tickets[..].into(),
        })
    }
}

impl DevComm {
    /// The number of GIN contexts that it got.
    pub fn contexts(&self) -> usize {
        self.inner.view.gin_context_count as usize
    }

    /// The handle of a resource that its requirements added.
    pub fn handle(&self, ticket: Ticket) -> Result<Handle> {
        if !self.tickets.contains(&ticket.serial) {
            return Err(Error::invalid_argument("the ticket is from other requirements").in_call("DevComm::handle"));
        }
        let grant = || &self.inner.resources[ticket.index];
        let words = match ticket.kind {
            Kind::Buffer => vec![grant().buffer.0],
            Kind::Pool(second, third) => vec![grant().buffer.0, second, third],
            Kind::Signals => vec![grant().first_signal],
            Kind::Counters => vec![grant().first_counter],
            Kind::Collectives(layout) => layout.granted_words(grant()),
            Kind::Multimem => {
                let team = self.inner.multimem[ticket.index];
                let shape = u32::from_ne_bytes([team.n_ranks, team.first_lsa_rank, team.stride, team.multicast_slot]);
                vec![team.mc_base_ptr.0 as u32, (team.mc_base_ptr.0 >> 32) as u32, shape, 0]
            }
        };
        Ok(Handle { words, owner: self.owner.clone() })
    }
}

impl KernelArg for DevComm {
    fn pass(&self) -> Passed<'_> {
        let view = &self.inner.view;
        // SAFETY: a shared struct has no hidden padding, so all its bytes are set.
        let bytes = unsafe { std::slice::from_raw_parts(std::ptr::from_ref(view).cast(), size_of_val(view)) };
        Passed { bytes, owner: Some(&self.owner) }
    }
}

impl KernelArg for Handle {
    fn pass(&self) -> Passed<'_> {
        Passed { bytes: bytes_of(&self.words), owner: Some(&self.owner) }
    }
}

impl fmt::Debug for DevComm {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "DevComm(rank {} of {})", self.inner.view.rank, self.inner.view.n_ranks)
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Handle({:?})", self.words)
    }
}
