//! HSA, the runtime beneath HIP, for what HIP does wrongly or only with a kernel.
//!
//! No call here waits for a kernel.

mod bar;
mod direct;
mod memory;
mod sdma;
mod table_lock;

use std::ffi::c_void;
use std::ptr;

use libloading::os::unix::Library;
use symlane_sys::hsa as sys;

pub(crate) use self::direct::Direct;
pub(super) use self::memory::exported;
pub(crate) use self::sdma::{Copying, EngineWait};
use self::table_lock::TableLock;
use super::library::{self, call, status};
use crate::base::error::{Error, Result};

pub(super) struct Hsa {
    table: sys::Table,
    pub allocations: TableLock,
}

/// What HSA knows of one of HIP's devices.
#[derive(Clone, Copy)]
pub(super) struct Gpu {
    hsa: &'static Hsa,
    agent: sys::hsa_agent_t,
    cpu: sys::hsa_agent_t,
    /// The pool that `hipDeviceMallocUncached` draws on, or else the plain fine-grained one.
    fine_pool: Option<sys::hsa_amd_memory_pool_t>,
}

impl Hsa {
    /// Opens the copy that `hip`, a running HIP runtime, uses. It stays up until the process ends, as our threads may.
    pub(super) fn beneath(hip: libloading::Library) -> Result<&'static Self> {
        // HIP either links it, under whatever name a Python wheel has given it, or has opened it by its own.
        let hip = Library::from(hip);
        // SAFETY: the symbol is not used.
        let is_linked = unsafe { hip.get::<*const c_void>(b"hsa_init") }.is_ok();
        let library = if is_linked { hip.into() } else { library::open(&["libhsa-runtime64.so.1".into()])? };
        // SAFETY: the table was generated from this library's header.
        let table = unsafe { sys::Table::from_library(library) }.map_err(Error::driver)?;
        let hsa = &*Box::leak(Box::new(Self { table, allocations: TableLock::default() }));
        call!(hsa, hsa_init()).map(|()| hsa)
    }

    fn check(&self, call: &str, status: sys::hsa_status_t) -> Result<()> {
        if status == sys::HSA_STATUS_SUCCESS {
            return Ok(());
        }
        let mut name = ptr::null();
        status!(self, hsa_status_string(status, &mut name))?;
        // SAFETY: the runtime gives a static string, or leaves it null.
        Err(unsafe { library::refusal(call, status, name) })
    }

    /// The GPU that holds an allocation. Names will not do: HIP renumbers devices, and partitions share a PCI address.
    pub(super) fn owner_of(&'static self, address: u64) -> Result<Gpu> {
        let size = size_of::<sys::hsa_amd_pointer_info_t>() as u32;
        let mut info = sys::hsa_amd_pointer_info_t { size, ..Default::default() };
        call!(self, hsa_amd_pointer_info(address as _, &mut info, None, ptr::null_mut(), ptr::null_mut()))?;
        let (agent, mut cpu) = (info.agentOwner, sys::hsa_agent_t::default());
        call!(self, hsa_agent_get_info(agent, sys::HSA_AMD_AGENT_INFO_NEAREST_CPU, (&raw mut cpu).cast()))?;
        Ok(Gpu { hsa: self, agent, cpu, fine_pool: self.fine_pool(agent)? })
    }

    fn pools(&self, agent: sys::hsa_agent_t) -> Result<Vec<sys::hsa_amd_memory_pool_t>> {
        unsafe extern "C" fn collect(pool: sys::hsa_amd_memory_pool_t, pools: *mut c_void) -> sys::hsa_status_t {
            // SAFETY: this is the vector below.
            unsafe { &mut *pools.cast::<Vec<sys::hsa_amd_memory_pool_t>>() }.push(pool);
            sys::HSA_STATUS_SUCCESS
        }
        let mut pools: Vec<sys::hsa_amd_memory_pool_t> = Vec::new();
        call!(self, hsa_amd_agent_iterate_memory_pools(agent, Some(collect), (&raw mut pools).cast())).map(|()| pools)
    }

    fn fine_pool(&self, agent: sys::hsa_agent_t) -> Result<Option<sys::hsa_amd_memory_pool_t>> {
        let pools = self.pools(agent)?;
        let has = |pool, kind: u32| {
            let (attribute, mut flags) = (sys::HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, 0u32);
            call!(self, hsa_amd_memory_pool_get_info(pool, attribute, (&raw mut flags).cast())).is_ok()
                && flags & kind != 0
        };
        let kinds = [
            sys::HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED,
            sys::HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
        ];
        Ok(kinds.into_iter().find_map(|kind| pools.iter().copied().find(|&pool| has(pool, kind))))
    }
}
