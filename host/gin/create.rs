//! Setting up GIN in a device communicator, and taking it down.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};

use symlane_device_api::comm as device_api;
use symlane_device_api::declare::DevicePtr;
use symlane_device_api::gin::{Backend, DevGin, ENGINE_QUEUE, NEIGHBOURS_BIT, NETWORK_QUEUE, Queue};

use super::chaos::Chaos;
use super::command::place_of;
use super::engine::{Engine, EngineQueue};
use super::layout::{Layout, MAX_WINDOW_BYTES};
use super::pinned::{PinnedWords, QueueMemory};
use super::proxy::Proxy;
use super::regions::{WindowGuard, table_region, window_region};
use super::relay::{Counters, Relay};
use super::ring::Ring;
use super::sources::Reader;
use super::work::Queues;
use super::{Connection, GinRequirements};
use super::{Gin, gdaki};
use crate::base::error::Result;
use crate::base::faults::knob;
use crate::base::random::Random;
use crate::driver::Platform;
use crate::mover::{Mover, Spread};
use crate::net::{Memory, Region};

/// More copies than this in flight gain nothing.
const MAX_ENGINE_DEPTH: usize = 1024;

/// Keeps a device communicator's queues served. Drop it before the resource window.
pub(crate) struct DevCommGuard {
    pub(super) gin: Arc<Gin>,
    /// Whether transfers over the network pass through host memory anyway. The same on all ranks. Chaos mode looks at
    /// GIN's own calls, and so counts as direct.
    pub is_staged: bool,
    id: u64,
    table: Option<WindowGuard>,
    pairs: Option<gdaki::Queues>,
}

/// A device communicator's resource window, which is zeroed and which no kernel knows of yet.
pub(crate) struct ResourceWindow {
    pub address: u64,
    pub view: device_api::Window,
}

/// The resource window, as GIN sets it up.
struct Site<'a> {
    owner: &'a Arc<Gin>,
    proxy: &'a Proxy,
    requirements: &'a GinRequirements,
    window: &'a ResourceWindow,
    layout: Layout,
}

impl Gin {
    /// Fills GIN's part of `view`, using the zeros at `offset` of the resource window. Within a collective call.
    ///
    /// # Safety
    /// The window must have [`resource_bytes`](super::resource_bytes) there, and outlive the guard.
    pub(crate) unsafe fn create_dev_comm(
        self: &Arc<Self>,
        requirements: &GinRequirements,
        window: &ResourceWindow,
        offset: usize,
        view: &mut device_api::DevComm,
    ) -> Result<DevCommGuard> {
        let layout = Layout::new(&self.topology, requirements, offset)?;
        let site = Site { owner: self, proxy: self.proxy()?, requirements, window, layout };
        let mut guard = DevCommGuard { gin: self.clone(), is_staged: false, id: view.id, table: None, pairs: None };
        let mut gin = site.tables()?;
        let mut queues = Queues { engine: site.engine(&mut gin)?, relay: None, dormant: requirements.dormant };
        // The library's own kernels are built without GDAKI.
        if let Some(nic) = self.gdaki().filter(|_| !requirements.dormant) {
            let pairs = guard.pairs.insert(nic.queues(&self.topology, requirements, window, &site.layout)?);
            (gin.backend, gin.gdaki) = (Backend::GDAKI, DevicePtr::new(pairs.view.address()));
            gin.proxy_counters = DevicePtr::new(pairs.counters.address());
            // A kernel built without GDAKI looks at this queue when it flushes, and finds it empty.
            gin.network.device = site.pointer(site.layout.network_queue);
        } else if self.needs_network() {
            self.connect(site.proxy)?;
            // On AMD the proxy reads a word and then writes it.
            let has_atomics = self.topology.has_peer_atomics && self.topology.device.direct().is_none();
            let by_nic = site.proxy.ask_transport(|transport| transport.adds_by_nic());
            gin.adds_directly = (has_atomics && !by_nic && !self.is_chaotic()).into();
            let is_direct = site.proxy.ask_transport(|it| it.is_reached_by_nic(window_region(window.view.id)));
            guard.is_staged = !is_direct && !self.topology.device.host_can_access() && !self.is_chaotic();
            guard.table = site.open_signals(&mut gin)?;
            queues.relay = Some(site.relay(view.id, &mut gin)?);
            // A transfer needs buffers and copies on the device, which a dormant communicator should not cost.
            if requirements.dormant || knob("gin_probe_puts") == Some(false) {
                self.probe(site.proxy, &[]).map(drop)
            } else {
                self.probe_puts(site.proxy, window, &site.layout)
            }?;
        }
        site.proxy.visit(|work| work.queues.insert(view.id, queues));
        self.has_dormant.fetch_or(requirements.dormant, Ordering::Relaxed);

        view.gin = gin;
        view.gin_context_count = site.layout.contexts as u32;
        (view.gin_signal_count, view.gin_counter_count) = (requirements.signals as u32, requirements.counters as u32);
        view.rail_gin_barrier = site.layout.rail_barrier;
        view.world_gin_barrier = site.layout.world_barrier;
        Ok(guard)
    }

    fn proxy(&self) -> Result<&Proxy> {
        if let Some(kernel) = &self.mover_kernel {
            made_once(&self.mover, || Mover::new(&self.topology.device, kernel))?;
        }
        made_once(&self.proxy, || Proxy::start(&self.topology.device, &self.topology.failure, self.tracer.clone()))
    }

    fn engine(&self) -> Result<Engine> {
        let spread = |mover| made_once(&self.spread, || Ok(Arc::new(Mutex::new(Spread::new(mover)?)))).cloned();
        Ok(match (self.mover.get(), self.topology.device.direct()) {
            (Some(mover), _) => Engine::Mover(spread(mover)?),
            (None, Some(direct)) => Engine::Sdma(direct, Default::default()),
            (None, None) => Engine::Proxy,
        })
    }
}

/// Collective calls do not overlap, so only one thread makes it.
fn made_once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

impl Site<'_> {
    fn pointer<T>(&self, offset: usize) -> DevicePtr<T> {
        DevicePtr::new(self.window.view.lsa_pointer(offset as u64, self.window.view.lsa_rank as u32))
    }

    fn store(&self, offset: usize, words: impl IntoIterator<Item = u64>) -> Result<()> {
        let bytes: Vec<u8> = words.into_iter().flat_map(u64::to_ne_bytes).collect();
        // SAFETY: the layout lies in the resource window, which no kernel knows of yet.
        unsafe { self.owner.topology.device.upload(self.window.address + offset as u64, &bytes) }
    }

    /// Everything but the queues.
    fn tables(&self) -> Result<DevGin> {
        let Self { owner, requirements, layout, .. } = self;
        let signals = self.pointer(layout.signals);
        let row = (requirements.signals * size_of::<u64>()) as u64;
        self.store(layout.context_views, (0..layout.contexts as u64).map(|context| signals.0 + context * row))?;
        for (name, words) in
            [("gin_counter_start", layout.counters..layout.barriers), ("gin_epoch_start", layout.barriers..layout.end)]
        {
            if let Some(start) = knob(name) {
                self.store(words.start, std::iter::repeat_n(start, words.len() / size_of::<u64>()))?;
            }
        }
        Ok(DevGin {
            signals,
            shadows: self.pointer(layout.shadows),
            counters: self.pointer(layout.counters),
            contexts: self.pointer(layout.context_views),
            signal_place: place_of(table_region(self.window.view.id)),
            resource_place: place_of(window_region(self.window.view.id)),
            atomic_slots: layout.atomic_slots as u64,
            // Flushes look at the engine's queue even where there is none, and find it empty.
            engine: Queue { device: self.pointer(layout.engine_queue), number: ENGINE_QUEUE, ..Queue::ZERO },
            engine_bytes: MAX_WINDOW_BYTES + 1,
            neighbours: self.window.view.gin.neighbours,
            direct_ranks: if owner.is_chaotic() { 0 } else { owner.topology.lsa_size as u32 },
            adds_directly: (!owner.needs_network()).into(),
            rail_only: (requirements.connection == Connection::Rail).into(),
            hybrid_barrier: layout.hybrid_barrier,
            ..DevGin::ZERO
        })
    }

    fn queue(&self, number: u32, offset: usize, depth: usize) -> Result<(Queue, Ring<QueueMemory>)> {
        let memory = QueueMemory::new(&self.owner.topology.device, depth, self.proxy.doorbell())?;
        let start = knob("gin_queue_start").unwrap_or(0);
        if start != 0 {
            self.store(offset, [start, start])?;
        }
        let host = DevicePtr::new(memory.address());
        let mover = DevicePtr::new(self.owner.mover.get().map_or(0, |mover| mover.address()));
        Ok((
            Queue { host, device: self.pointer(offset), mover, depth_shift: depth.ilog2(), number },
            Ring::new(memory, start),
        ))
    }

    fn engine(&self, gin: &mut DevGin) -> Result<Option<EngineQueue>> {
        let topology = &self.owner.topology;
        if self.owner.engine_bytes == 0 || gin.direct_ranks == 0 {
            return Ok(None);
        }
        let depth = self.layout.queue_depth.min(MAX_ENGINE_DEPTH);
        let (queue, ring) = self.queue(ENGINE_QUEUE, self.layout.engine_queue, depth)?;
        (gin.engine, gin.engine_bytes) = (queue, self.owner.engine_bytes);
        if topology.device.platform() != Platform::Cpu {
            let own = topology.device.info();
            let shares = |&(_, rank): &(usize, usize)| topology.devices[rank].uuid == own.uuid;
            let bit = |(place, _)| 1_u64 << if place < topology.lsa_size { place as u32 } else { NEIGHBOURS_BIT };
            let sharers: Vec<u64> = topology.mapped_ranks().enumerate().filter(shares).map(bit).collect();
            gin.same_gpu = sharers.iter().fold(0, |bits, bit| bits | bit);
            // If all the ranks here launch such a grid, half of the GPU stays free.
            gin.small_grid = (own.multiprocessors / 2 / sharers.len() as u32).into();
        }
        Ok(Some(EngineQueue::new(self.owner.engine()?, ring)))
    }

    /// The signals are a region of their own, so that on AMD an add to them needs no read from the device.
    fn open_signals(&self, gin: &mut DevGin) -> Result<Option<WindowGuard>> {
        let count = self.layout.contexts * self.requirements.signals;
        if count == 0 {
            return Ok(None);
        }
        let memory = if self.owner.topology.device.host_can_access() {
            Memory::Host
        } else if self.owner.mover.get().is_some() {
            Memory::Device
        } else {
            let mirror = PinnedWords::new(&self.owner.topology.device, count)?;
            gin.signal_mirror = DevicePtr::new(mirror.address());
            Memory::Mirrored(Arc::new(mirror))
        };
        let address = self.window.address as usize + self.layout.signals;
        let region = Region { address, len: (count * size_of::<u64>()) as u64, memory, is_strict: true };
        // SAFETY: the signals lie in the resource window, which outlives the guard.
        unsafe { self.owner.open(table_region(self.window.view.id), region) }.map(Some)
    }

    fn relay(&self, id: u64, gin: &mut DevGin) -> Result<Relay> {
        let (queue, ring) = self.queue(NETWORK_QUEUE, self.layout.network_queue, self.layout.queue_depth)?;
        let per_context = self.requirements.counters;
        let words = PinnedWords::new(&self.owner.topology.device, self.layout.contexts * per_context)?;
        (gin.backend, gin.network, gin.proxy_counters) = (Backend::PROXY, queue, DevicePtr::new(words.address()));
        let stream = self.window.view.id << 32 | self.owner.topology.mesh.rank() as u64;
        let chaos =
            self.owner.topology.settings.chaos_seed.map(|seed| Chaos::new(Random::new(seed).below(u64::MAX) ^ stream));
        if chaos.is_some() && self.proxy.visit(|work| work.reader.is_none()) {
            let reader = Reader::new(&self.owner.topology.device, self.owner.mover.get())?;
            self.proxy.visit(|work| work.reader = Some(reader));
        }
        Ok(Relay::new(id, ring, Counters { words, per_context }, chaos))
    }
}

impl Drop for DevCommGuard {
    fn drop(&mut self) {
        let Some(proxy) = self.gin.proxy.get() else { return };
        self.gin.settle(proxy);
        drop(proxy.visit(|work| work.queues.remove(&self.id)));
    }
}
