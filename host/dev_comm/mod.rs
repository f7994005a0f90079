//! Device communicators: a kernel's view of a communicator, with its barriers, buffers and GIN state.

mod needs;
mod trial;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

pub use needs::Connection;
pub(crate) use needs::{GinNeeds, Grant, Needs, ResourceNeed, barrier_pool_bytes, ll_pool_bytes};
use symlane_device_api::comm::{
    self as device_api, LlA2aHandle, LsaBarrierHandle, MultimemHandle, RESOURCE_UNIT, ResourceHandle, WindowHandle,
};
use symlane_device_api::declare::DevicePtr;

use self::needs::Arena;
use crate::bootstrap::agree;
use crate::comm::Comm;
use crate::driver::Caching;
use crate::error::{Error, Result};
use crate::gin;
use crate::memory::Allocation;
use crate::sync::lock;
use crate::watch::Resources;
use crate::window::{Window, multimem_team};

/// The device communicators of this process by id, since the C API knows one only by a copy of its view.
static LIVE: Mutex<BTreeMap<u64, Weak<DevComm>>> = Mutex::new(BTreeMap::new());

/// Dropping the last reference destroys it, and involves no peer. GIN's state goes before the window that holds it.
pub(crate) struct DevComm {
    pub view: device_api::DevComm,
    /// One for each of [`Needs::resources`].
    pub resources: Vec<Grant>,
    /// One for each of [`Needs::multimem_teams`].
    pub multimem: Vec<MultimemHandle>,
    pub gin: Option<gin::DevCommGuard>,
    /// Holds every buffer, at the same offset on all ranks. It starts as zeros.
    pub window: Option<Arc<Window>>,
}

impl Comm {
    /// Makes a device communicator, together with every other rank. If the needs have turned out bad, those hear so.
    pub(crate) fn create_dev_comm(&self, needs: Result<Needs>) -> Result<Arc<DevComm>> {
        let dev_comm = Arc::new(self.mesh.collective("device communicator creation", || self.build_dev_comm(needs?))?);
        lock(&self.registry).lsa_proven |= dev_comm.window.is_some();
        dev_comm.window.iter().for_each(|window| self.watch.add_resources(Arc::<Window>::downgrade(window)));
        lock(&LIVE).insert(dev_comm.view.id, Arc::downgrade(&dev_comm));
        Ok(dev_comm)
    }

    fn build_dev_comm(&self, mut needs: Needs) -> Result<DevComm> {
        let fields = needs.fields();
        let mut arena = Arena::default();
        let mut view = self.view_with_pools(&needs, &mut arena)?;
        let resources = needs.grant(&mut arena)?;
        needs.check_connection(self.size / self.lsa_size)?;
        let uses_gin = needs.gin.connection != Connection::None;
        let gin_room = uses_gin.then(|| arena.take(gin::resource_bytes(self, &needs)?.max(1), 0)).transpose()?;
        let needs_trial = arena.bytes > 0 && !lock(&self.registry).lsa_proven;
        let trial_room = needs_trial.then(|| arena.take(trial::bytes(self), 0)).transpose()?;
        let teams = needs.lsa_multimem.then(|| self.lsa_team()).into_iter().chain(needs.multimem_teams.iter().copied());
        let teams: Vec<_> = teams.map(|team| multimem_team(team, self.lsa_team())).collect::<Result<_>>()?;

        agree(&self.mesh.all_gather("device communicator creation", &fields)?)?;

        // Zeroed before any peer can map it.
        let allocation = (arena.bytes > 0).then(|| Allocation::zeroed(&self.device, arena.bytes, Caching::Uncached));
        let window = allocation.map(|allocation| self.register_internal(allocation?, arena.bytes)).transpose()?;
        let mut gin = None;
        if let Some(window) = &window {
            view.resource_window = WindowHandle(DevicePtr::new(window.handle));
            view.resource_base = window.view.flat_base;
            view.resource_stride_shift = window.view.stride_shift;
            trial_room.map(|room| trial::run(self, window, offset_of(room))).transpose()?;
            let start_gin = |room| self.gin.create_dev_comm(self, &needs, window, offset_of(room), &mut view);
            gin = gin_room.map(start_gin).transpose()?;
        }
        let mut multimem: Vec<_> = teams.into_iter().map(|team| self.add_multimem_team(team)).collect::<Result<_>>()?;
        if needs.lsa_multimem {
            view.lsa_multimem = multimem.remove(0);
        }
        Ok(DevComm { view, resources, multimem, gin, window })
    }

    fn view_with_pools(&self, needs: &Needs, arena: &mut Arena) -> Result<device_api::DevComm> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);

        let mut barrier_pool = |barriers: usize| -> Result<_> {
            let buf_handle = arena.take(barrier_pool_bytes(self.lsa_size, barriers)?, 0)?;
            let too_many = |_| Error::invalid_argument(format!("a pool holds at most {} barriers", i32::MAX));
            Ok(LsaBarrierHandle {
                buf_handle,
                n_barriers: barriers.try_into().map_err(too_many)?,
                n_ranks: self.lsa_size as i32,
            })
        };
        Ok(device_api::DevComm {
            rank: self.rank as i32,
            n_ranks: self.size as i32,
            lsa_rank: self.lsa_rank() as i32,
            lsa_size: self.lsa_size as i32,
            watch: DevicePtr::new(self.watch.device_address()),
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            // Older clients size their LSA barriers with `barrierCount`.
            lsa_barrier: barrier_pool(needs.lsa_barriers.max(needs.barriers))?,
            hybrid_lsa_barrier: barrier_pool(needs.barriers)?,
            lsa_ll_a2a: LlA2aHandle {
                buf_handle: arena.take(ll_pool_bytes(needs.ll_blocks, needs.ll_slots)?, 0)?,
                n_slots: needs.ll_slots as u32,
                n_blocks: needs.ll_blocks as u32,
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
