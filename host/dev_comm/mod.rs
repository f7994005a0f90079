//! Device communicators: a kernel's view of a communicator, with its barriers, buffers and GIN state.

mod probe;
mod probe_kernel;
mod requirements;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

pub(crate) use requirements::{DevRequirements, Grant, ResourceRequirement, barrier_pool_bytes, ll_pool_bytes};
use symlane_device_api::comm::{
    self as device_api, LlA2aHandle, LsaBarrierHandle, MultimemHandle, RESOURCE_UNIT, ResourceHandle, WindowHandle,
};
use symlane_device_api::declare::DevicePtr;

use self::requirements::Arena;
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::bootstrap::agree;
use crate::gin::{self, Connection, ResourceWindow, Signal};
use crate::memory::Allocation;
use crate::topology::Topology;
use crate::watch::{Resources, Watchdog};
use crate::window::{Window, Windows, multimem_team};

/// The device communicators of this process by id, since the C API knows one only by a copy of its view.
static LIVE: Mutex<BTreeMap<u64, Weak<DevComm>>> = Mutex::new(BTreeMap::new());

/// Dropping the last reference destroys it, and involves no peer. GIN's state goes before the window that holds it.
pub(crate) struct DevComm {
    pub view: device_api::DevComm,
    /// One for each of [`DevRequirements::resources`].
    pub resources: Vec<Grant>,
    /// One for each of [`DevRequirements::multimem_teams`].
    pub multimem: Vec<MultimemHandle>,
    pub gin: Option<gin::DevCommGuard>,
    /// Holds every buffer, at the same offset on all ranks. It starts as zeros.
    pub window: Option<Arc<Window>>,
}

/// Makes one rank's device communicators.
pub(crate) struct DevComms {
    pub windows: Arc<Windows>,
    pub watch: Arc<Watchdog>,
    /// Whether stores have been seen to reach every member of the LSA team. Relaxed: collective calls do not overlap.
    is_lsa_probed: AtomicBool,
}

impl DevComms {
    pub(crate) fn new(windows: &Arc<Windows>, watch: &Arc<Watchdog>) -> Self {
        Self { windows: windows.clone(), watch: watch.clone(), is_lsa_probed: AtomicBool::new(false) }
    }

    /// Makes a device communicator, together with every other rank. If the requirements have turned out bad, those hear
    /// so.
    pub(crate) fn create(&self, requirements: Result<DevRequirements>) -> Result<Arc<DevComm>> {
        let dev_comm = Arc::new(
            self.windows.topology.mesh.collective("device communicator creation", || self.build(requirements?))?,
        );
        self.is_lsa_probed.fetch_or(dev_comm.window.is_some(), Ordering::Relaxed);
        dev_comm.window.iter().for_each(|window| self.watch.add_resources(Arc::<Window>::downgrade(window)));
        lock(&LIVE).insert(dev_comm.view.id, Arc::downgrade(&dev_comm));
        Ok(dev_comm)
    }

    fn build(&self, mut requirements: DevRequirements) -> Result<DevComm> {
        let (windows, topology) = (&*self.windows, &*self.windows.topology);
        let fields = requirements.fields();
        let mut arena = Arena::default();
        let mut view = self.view_with_pools(topology, &requirements, &mut arena)?;
        let resources = requirements.grant(&mut arena)?;
        requirements.check_connection(topology.lsa_teams())?;
        let uses_gin = requirements.gin.connection != Connection::None;
        let gin_room =
            uses_gin.then(|| arena.take(gin::resource_bytes(topology, &requirements.gin)?.max(1), 0)).transpose()?;
        let needs_probe = arena.bytes > 0 && !self.is_lsa_probed.load(Ordering::Relaxed);
        let probe_room = needs_probe.then(|| arena.take(probe::BYTES, 0)).transpose()?;
        let teams = requirements
            .lsa_multimem
            .then(|| topology.lsa_team())
            .into_iter()
            .chain(requirements.multimem_teams.iter().copied());
        let teams: Vec<_> = teams.map(|team| multimem_team(team, topology.lsa_team())).collect::<Result<_>>()?;

        agree(&topology.mesh.all_gather("device communicator creation", &fields)?)?;

        // Zeroed before any peer can map it.
        let allocation = (arena.bytes > 0).then(|| Allocation::zeroed(&topology.device, arena.bytes));
        let window = allocation.map(|allocation| windows.register_internal(allocation?, arena.bytes)).transpose()?;
        let mut gin = None;
        if let Some(window) = &window {
            view.resource_window = WindowHandle(DevicePtr::new(window.handle));
            view.resource_base = window.view.flat_base;
            view.resource_stride_shift = window.view.stride_shift;
            probe_room.map(|room| probe::run(topology, window, offset_of(room))).transpose()?;
            let described = ResourceWindow { address: window.address, view: window.view };
            // SAFETY: the room was taken for this, and the guard is dropped before the window.
            let start_gin = |room| unsafe {
                windows.gin.create_dev_comm(&requirements.gin, &described, offset_of(room), &mut view)
            };
            gin = gin_room.map(start_gin).transpose()?;
        }
        let mut multimem: Vec<_> =
            teams.into_iter().map(|team| windows.add_multimem_team(team)).collect::<Result<_>>()?;
        for team in &mut multimem {
            team.mc_base_ptr =
                DevicePtr::new(window.as_ref().and_then(|window| window.multicast_base(*team)).unwrap_or(0));
        }
        if !requirements.is_internal {
            view.directory = DevicePtr::new(windows.directory()?);
        }
        if requirements.lsa_multimem {
            view.lsa_multimem = multimem.remove(0);
        }
        Ok(DevComm { view, resources, multimem, gin, window })
    }

    fn view_with_pools(
        &self,
        topology: &Topology,
        requirements: &DevRequirements,
        arena: &mut Arena,
    ) -> Result<device_api::DevComm> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);

        let mut barrier_pool = |barriers: usize| -> Result<_> {
            let buf_handle = arena.take(barrier_pool_bytes(topology.lsa_size, barriers)?, 0)?;
            let too_many = |_| Error::invalid_argument(format!("a pool holds at most {} barriers", i32::MAX));
            Ok(LsaBarrierHandle {
                buf_handle,
                n_barriers: barriers.try_into().map_err(too_many)?,
                n_ranks: topology.lsa_size as i32,
            })
        };
        Ok(device_api::DevComm {
            rank: topology.rank as i32,
            n_ranks: topology.size as i32,
            lsa_rank: topology.lsa_rank() as i32,
            lsa_size: topology.lsa_size as i32,
            watch: DevicePtr::new(self.watch.device_address()),
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            // Older clients size their LSA barriers with `barrierCount`.
            lsa_barrier: barrier_pool(requirements.lsa_barriers.max(requirements.gin.hybrid_barriers))?,
            hybrid_lsa_barrier: barrier_pool(requirements.gin.hybrid_barriers)?,
            lsa_ll_a2a: LlA2aHandle {
                buf_handle: arena.take(ll_pool_bytes(requirements.ll_blocks, requirements.ll_slots)?, 0)?,
                n_slots: requirements.ll_slots as u32,
                n_blocks: requirements.ll_blocks as u32,
            },
            ..device_api::DevComm::ZERO
        })
    }
}

impl Resources for Window {
    fn revoke(&self) -> Result<()> {
        self.revoke_access()
    }
}

fn offset_of(handle: ResourceHandle) -> usize {
    handle.0 as usize * RESOURCE_UNIT
}

impl DevComm {
    pub(crate) fn signal(&self, context: usize, index: usize) -> Result<Signal<'_>> {
        let no_gin = || Error::invalid_usage("the device communicator has no GIN connection, and so no signals");
        // SAFETY: the guard was made for this view.
        unsafe { Signal::new(self.gin.as_ref().ok_or_else(no_gin)?, &self.view, context, index) }
    }

    /// The device communicator that a view came from.
    pub(crate) fn from_view(view: &device_api::DevComm) -> Result<Arc<Self>> {
        let dev_comm = lock(&LIVE).get(&view.id).and_then(Weak::upgrade);
        dev_comm
            .ok_or_else(|| Error::invalid_argument("the device communicator was never created, or has been destroyed"))
    }
}

impl Drop for DevComm {
    fn drop(&mut self) {
        lock(&LIVE).remove(&self.view.id);
    }
}
