//! One reliable queue pair and its completion queue, in memory that kernels reach.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use symlane_device_api::gdaki::{Completion, Entry};
use symlane_sys::verbs as sys;

use super::mlx5::{self, extended};
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::driver::{Device, HostBuffer};
use crate::net::verbs::adapter::{Adapter, QueuePairEnd, checked, made};

/// Gives the provider pinned memory for its rings and records, and keeps it until the pair is gone.
struct Allocator {
    device: Device,
    buffers: Mutex<Vec<HostBuffer>>,
}

impl Allocator {
    unsafe extern "C" fn allocate(
        _: *mut sys::ibv_pd,
        this: *mut c_void,
        len: usize,
        alignment: usize,
        _: u64,
    ) -> *mut c_void {
        // SAFETY: this is the parent domain's context, which outlives it.
        let this = unsafe { &*this.cast::<Self>() };
        let Ok(buffer) = HostBuffer::new(&this.device, len + alignment) else { return null_mut() };
        let start = buffer.as_ptr().map_addr(|address| address.next_multiple_of(alignment.max(1)));
        lock(&this.buffers).push(buffer);
        start.cast()
    }

    unsafe extern "C" fn free(_: *mut sys::ibv_pd, _: *mut c_void, _: *mut c_void, _: u64) {}

    fn holds(&self, address: u64) -> bool {
        lock(&self.buffers).iter().any(|buffer| address.wrapping_sub(buffer.address()) < buffer.len() as u64)
    }
}

pub(super) struct Pair {
    adapter: Arc<Adapter>,
    allocator: Box<Allocator>,
    thread_domain: *mut sys::ibv_td,
    domain: *mut sys::ibv_pd,
    completion_queue: *mut sys::ibv_cq,
    raw: *mut sys::ibv_qp,
    pub send: sys::mlx5dv_qp,
    pub completions: sys::mlx5dv_cq,
}

// SAFETY: no verbs object is tied to a thread, and after set-up the rings are only accessed atomically.
unsafe impl Send for Pair {}
// SAFETY: the same.
unsafe impl Sync for Pair {}

impl Pair {
    /// With room for `depth` incomplete entries.
    pub(super) fn new(adapter: &Arc<Adapter>, device: &Device, depth: u32) -> Result<Self> {
        let (mlx5, context) = (mlx5::library()?, adapter.context.raw());
        let mut pair = Self {
            adapter: adapter.clone(),
            allocator: Box::new(Allocator { device: *device, buffers: Mutex::default() }),
            thread_domain: null_mut(),
            domain: null_mut(),
            completion_queue: null_mut(),
            raw: null_mut(),
            send: sys::mlx5dv_qp::default(),
            completions: sys::mlx5dv_cq::default(),
        };
        // SAFETY: the device is an mlx5, each object is made from live ones, and dropping `pair` destroys those made.
        unsafe {
            let extensions = extended(context);
            let alloc_parent_domain = (*extensions).alloc_parent_domain.ok_or_else(|| too_old("parent domains"))?;
            // A thread domain brings a doorbell of its own. When those run out, sharing one is only slower.
            pair.thread_domain =
                (*extensions).alloc_td.map_or(null_mut(), |alloc| alloc(context, &mut Default::default()));
            let mut domain = sys::ibv_parent_domain_init_attr {
                pd: adapter.domain(),
                td: pair.thread_domain,
                comp_mask: sys::IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | sys::IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
                alloc: Some(Allocator::allocate),
                free: Some(Allocator::free),
                pd_context: (&raw const *pair.allocator).cast_mut().cast(),
            };
            pair.domain = made(alloc_parent_domain(context, &mut domain), "ibv_alloc_parent_domain")?.as_ptr();
            pair.make_queues(mlx5, depth)?;
        }
        pair.check_shape(depth).map(|()| pair)
    }

    /// # Safety
    /// The parent domain must exist, and the queues not.
    unsafe fn make_queues(&mut self, mlx5: &symlane_sys::mlx5::Table, depth: u32) -> Result<()> {
        let context = self.adapter.context.raw();
        let (comp_mask, parent_domain) = (sys::IBV_CQ_INIT_ATTR_MASK_PD, self.domain);
        let mut completions = sys::ibv_cq_init_attr_ex { cqe: depth, comp_mask, parent_domain, ..Default::default() };
        let (comp_mask, cqe_size) = (sys::MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE.into(), size_of::<Completion>() as u16);
        let mut completion_size = sys::mlx5dv_cq_init_attr { comp_mask, cqe_size, ..Default::default() };
        // SAFETY: the caller's promise.
        let made_queue: *mut sys::ibv_cq_ex =
            unsafe { mlx5.mlx5dv_create_cq(context, &mut completions, &mut completion_size) };
        // An extended queue starts with the plain one's fields.
        self.completion_queue = made(made_queue, "mlx5dv_create_cq")?.as_ptr().cast();

        let mut attributes = sys::ibv_qp_init_attr_ex {
            send_cq: self.completion_queue,
            recv_cq: self.completion_queue,
            cap: sys::ibv_qp_cap {
                max_send_wr: depth,
                max_send_sge: 1,
                max_inline_data: 8,
                ..sys::ibv_qp_cap::default()
            },
            qp_type: sys::IBV_QPT_RC,
            comp_mask: sys::IBV_QP_INIT_ATTR_PD,
            pd: self.domain,
            ..Default::default()
        };
        // Otherwise the NIC leaves a small get's data in its completion, for the provider's polling to copy.
        let mut no_scatter = sys::mlx5dv_qp_init_attr {
            comp_mask: sys::MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS.into(),
            create_flags: sys::MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE,
            ..Default::default()
        };
        // SAFETY: the completion queue was just made.
        let raw = unsafe { mlx5.mlx5dv_create_qp(context, &mut attributes, &mut no_scatter) };
        self.raw = made(raw, "mlx5dv_create_qp")?.as_ptr();

        let mut query = sys::mlx5dv_obj::default();
        (query.qp.in_, query.qp.out) = (self.raw, &mut self.send);
        (query.cq.in_, query.cq.out) = (self.completion_queue, &mut self.completions);
        // SAFETY: both objects are alive, and the outputs have room.
        checked(
            unsafe { mlx5.mlx5dv_init_obj(&mut query, (sys::MLX5DV_OBJ_QP | sys::MLX5DV_OBJ_CQ).into()) },
            "mlx5dv_init_obj",
        )
    }

    /// Kernels take all this for granted.
    fn check_shape(&self, depth: u32) -> Result<()> {
        let (send, completions) = (&self.send, &self.completions);
        let places = [send.sq.buf as u64, send.dbrec as u64, completions.buf as u64, completions.dbrec as u64];
        if !places.iter().all(|&address| self.allocator.holds(address)) {
            return Err(too_old("queues in memory that the caller allocates"));
        }
        let fits = |count: u32| count.is_power_of_two() && count >= depth;
        let sizes = (send.sq.stride as usize, completions.cqe_size as usize);
        if sizes != (size_of::<Entry>(), size_of::<Completion>())
            || !fits(send.sq.wqe_cnt)
            || !fits(completions.cqe_cnt)
        {
            let counts = (send.sq.wqe_cnt, completions.cqe_cnt);
            return Err(Error::system(format!(
                "libmlx5 made {counts:?} entries of {sizes:?} bytes for a depth of {depth}"
            )));
        }
        Ok(())
    }

    pub(super) fn number(&self) -> u32 {
        // SAFETY: the pair is alive.
        unsafe { (*self.raw).qp_num }
    }

    pub(super) fn end(&self) -> QueuePairEnd {
        self.adapter.end(self.number())
    }

    pub(super) fn join(&self, theirs: &QueuePairEnd) -> Result<()> {
        // SAFETY: the pair is alive, and this adapter's.
        unsafe { self.adapter.join(self.raw, theirs) }
    }
}

fn too_old(feature: &str) -> Error {
    Error::system(format!("this libmlx5 lacks {feature}; GDAKI needs rdma-core 28 or later"))
}

impl Drop for Pair {
    fn drop(&mut self) {
        let functions = self.adapter.functions();
        // SAFETY: each object is ours, and is destroyed after those that use it. The allocator's memory goes last.
        unsafe {
            if !self.raw.is_null() {
                functions.ibv_destroy_qp(self.raw);
            }
            if !self.completion_queue.is_null() {
                functions.ibv_destroy_cq(self.completion_queue);
            }
            if !self.domain.is_null() {
                functions.ibv_dealloc_pd(self.domain);
            }
            let dealloc_td = (*extended(self.adapter.context.raw())).dealloc_td;
            if let Some(dealloc_td) = dealloc_td.filter(|_| !self.thread_domain.is_null()) {
                dealloc_td(self.thread_domain);
            }
        }
    }
}
