//! An open device with a chosen port: its protection domain, its memory registrations, and the joining of queue pairs.

use std::ffi::c_int;
use std::net::{IpAddr, Ipv6Addr};
use std::os::fd::AsRawFd;
use std::ptr::NonNull;
use std::sync::Arc;

use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};
use symlane_sys::verbs as sys;

use super::library::{Library, library};
use super::port::{Port, choose_gid, choose_partition, choose_ports, usable_ports};
use crate::base::error::{Context as _, Error, Result};
use crate::base::settings::Settings;
use crate::net::library::text;
use crate::net::nearness::Locality;
use crate::net::staging::Vendor;
use crate::net::{Access, Gpu};

/// Turns a null result into the error that `errno` holds.
pub(crate) fn made<T>(pointer: *mut T, call: &str) -> Result<NonNull<T>> {
    NonNull::new(pointer).ok_or_else(|| refusal(std::io::Error::last_os_error(), call))
}

/// Turns a result that is an error number into an error.
pub(crate) fn checked(code: c_int, call: &str) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(refusal(std::io::Error::from_raw_os_error(code.abs()), call)) }
}

fn refusal(error: std::io::Error, call: &str) -> Error {
    match (error.raw_os_error(), getrlimit(Resource::Memlock).current) {
        (Some(libc::ENOMEM), Some(limit)) => Error::system(format!(
            "{call}: {error}; this process may lock only {limit} bytes, which `ulimit -l unlimited` lifts"
        )),
        _ => Error::system(format!("{call}: {error}")),
    }
}

/// An open device.
pub(crate) struct Context {
    raw: NonNull<sys::ibv_context>,
    library: &'static Library,
    pub(super) attributes: sys::ibv_device_attr,
}

impl Context {
    /// Opens each InfiniBand or RoCE device whose name is wanted.
    pub(super) fn open_each(wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Result<Self>)>> {
        let (library, mut count) = (library()?, 0);
        let functions = &library.functions;
        // SAFETY: the list holds `count` devices, which are valid until it is freed. An open one stays so afterwards.
        unsafe {
            let list = functions.ibv_get_device_list(&mut count);
            if list.is_null() {
                // The kernel has no RDMA at all.
                return Ok(Vec::new());
            }
            let open = |device, name: &str| {
                let raw = made(functions.ibv_open_device(device), &format!("cannot open {name}"))?;
                let mut context = Self { raw, library, attributes: sys::ibv_device_attr::default() };
                checked(functions.ibv_query_device(raw.as_ptr(), &mut context.attributes), "ibv_query_device")?;
                Ok(context)
            };
            let opened = (std::slice::from_raw_parts(list, count as usize).iter())
                .filter(|&&device| (*device).transport_type == sys::IBV_TRANSPORT_IB)
                .map(|&device| (device, text((*device).name.as_ptr())))
                .filter(|(_, name)| wanted(name))
                .map(|(device, name)| (name.clone(), open(device, &name)))
                .collect();
            functions.ibv_free_device_list(list);
            Ok(opened)
        }
    }

    pub(crate) fn raw(&self) -> *mut sys::ibv_context {
        self.raw.as_ptr()
    }

    pub(crate) fn attributes(&self) -> &sys::ibv_device_attr {
        &self.attributes
    }

    pub(super) fn port(&self, number: u8) -> Result<sys::ibv_port_attr> {
        let mut port = sys::ibv_port_attr::default();
        // SAFETY: the context is open. The exported function fills the struct's start, which has all that we use.
        let code = unsafe { self.library.functions.ibv_query_port(self.raw(), number, (&raw mut port).cast()) };
        checked(code, "ibv_query_port")?;
        Ok(port)
    }

    pub(super) fn gid(&self, port: u8, index: u8) -> Option<Ipv6Addr> {
        let mut gid = sys::ibv_gid::default();
        // SAFETY: the context is open, and any bytes make a GID.
        unsafe {
            (self.library.functions.ibv_query_gid(self.raw(), port, index.into(), &mut gid) == 0)
                .then(|| gid.raw.into())
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: all that was made on the context holds its adapter, so it is gone.
        unsafe { self.library.functions.ibv_close_device(self.raw()) };
    }
}

pub(crate) struct Adapter {
    domain: *mut sys::ibv_pd,
    pub context: Context,
    pub port: Port,
    gid_index: u8,
    gid: Ipv6Addr,
    service_level: u8,
    traffic_class: u8,
    timeout: u8,
    /// An index into the port's table of partition keys.
    partition: u16,
    may_relax: bool,
}

// SAFETY: libibverbs locks its own objects.
unsafe impl Send for Adapter {}
// SAFETY: the same.
unsafe impl Sync for Adapter {}

/// What a peer needs to join one of our queue pairs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct QueuePairEnd {
    number: u32,
    lid: u16,
    gid: Ipv6Addr,
    is_ethernet: bool,
    mtu: sys::ibv_mtu,
    /// How many reads and adds it serves at once.
    reads: u8,
}

impl Adapter {
    /// Opens the port that suits the settings and lies nearest the GPU. `ip` is ours for other hosts.
    pub(crate) fn open(settings: &Settings, gpu: Option<&dyn Gpu>, rank: usize, ip: IpAddr) -> Result<Arc<Self>> {
        Self::on(Self::near_ports(settings, gpu, rank)?.swap_remove(0), settings, ip)
    }

    /// At least one.
    pub(super) fn near_ports(settings: &Settings, gpu: Option<&dyn Gpu>, rank: usize) -> Result<Vec<Port>> {
        let locality = Locality::of_gpu(gpu);
        Ok(choose_ports(usable_ports(settings.ib_hca.as_deref())?, &locality, rank))
    }

    pub(super) fn on(port: Port, settings: &Settings, ip: IpAddr) -> Result<Arc<Self>> {
        let (traffic_class, timeout) = (settings.traffic_class.unwrap_or(0), settings.ib_timeout.unwrap_or(20));
        let (service_level, partition) = (settings.service_level.unwrap_or(0), choose_partition(&port, settings)?);
        let opened = Context::open_each(|name| name == port.device)?.pop();
        let context = opened.ok_or_else(|| Error::system(format!("{} has disappeared", port.device)))?.1?;
        let (gid_index, gid) = choose_gid(&context, &port, settings.ib_gid_index, ip)?;
        // SAFETY: the context is open.
        let domain = made(unsafe { context.library.functions.ibv_alloc_pd(context.raw()) }, "ibv_alloc_pd")?.as_ptr();
        // Every libibverbs that knows dma-buf knows the flag too, and drops it for a NIC or a kernel that does not.
        let may_relax = !settings.ib_strict_ordering && context.library.dmabuf.is_some();
        Ok(Arc::new(Self {
            domain,
            context,
            port,
            gid_index,
            gid,
            service_level,
            traffic_class,
            timeout,
            partition,
            may_relax,
        }))
    }

    pub(crate) fn functions(&self) -> &'static sys::Table {
        &self.context.library.functions
    }

    /// The protection domain.
    pub(crate) fn domain(&self) -> *mut sys::ibv_pd {
        self.domain
    }

    pub(crate) fn has_atomics(&self) -> bool {
        self.context.attributes.atomic_cap != sys::IBV_ATOMIC_NONE
    }

    fn peer_access(&self) -> sys::ibv_access_flags {
        let atomics = if self.has_atomics() { sys::IBV_ACCESS_REMOTE_ATOMIC } else { 0 };
        sys::IBV_ACCESS_REMOTE_WRITE | sys::IBV_ACCESS_REMOTE_READ | atomics
    }

    /// Relaxed ordering lets writes overtake each other on the PCIe bus, without which some hosts reach a fraction of
    /// the NIC's speed. A completion still follows them into host memory, and a read into an NVIDIA GPU. For an AMD GPU
    /// RCCL does not trust that read, and nor do we.
    pub(super) fn access_flags(&self, vendor: Option<Vendor>, access: Access) -> sys::ibv_access_flags {
        let is_relaxed = self.may_relax && access != Access::Peers && vendor != Some(Vendor::Amd);
        let for_peers = if access == Access::ThisRank { 0 } else { self.peer_access() };
        sys::IBV_ACCESS_LOCAL_WRITE | for_peers | if is_relaxed { sys::IBV_ACCESS_RELAXED_ORDERING } else { 0 }
    }

    /// Registers host memory, or memory of `gpu` by dma-buf or else through the peer-memory module. Either way the NIC
    /// knows it by its own addresses.
    ///
    /// # Safety
    /// The range must stay mapped until the result is dropped.
    pub(crate) unsafe fn register(
        self: &Arc<Self>,
        address: usize,
        len: u64,
        gpu: Option<&dyn Gpu>,
        access: Access,
    ) -> Result<Registration> {
        let access = self.access_flags(gpu.map(Gpu::vendor), access) as c_int;
        let by_dma_buf = || {
            let register = self.context.library.dmabuf.as_ref()?.ibv_reg_dmabuf_mr;
            let (buffer, offset) = gpu?.dma_buf(address, len)?;
            // SAFETY: the domain is alive, and the registration keeps its own hold on the dma-buf.
            NonNull::new(unsafe {
                register(self.domain, offset, len as usize, address as u64, buffer.as_raw_fd(), access)
            })
        };
        // SAFETY: the caller's promise.
        let by_address = || unsafe { self.functions().ibv_reg_mr(self.domain, address as _, len as usize, access) };
        let raw = by_dma_buf().map_or_else(|| made(by_address(), "ibv_reg_mr"), Ok);
        let raw = if gpu.is_some() {
            raw.context("the NIC reaches the GPU neither by dma-buf nor by peer memory")
        } else {
            raw
        };
        Ok(Registration { raw: raw?, adapter: self.clone() })
    }

    pub(crate) fn end(&self, number: u32) -> QueuePairEnd {
        let (sys::ibv_port_attr { lid, active_mtu: mtu, .. }, is_ethernet) =
            (self.port.attributes, self.port.is_ethernet());
        let reads = self.context.attributes.max_qp_rd_atom.clamp(1, 128) as u8;
        QueuePairEnd { number, lid, gid: self.gid, is_ethernet, mtu, reads }
    }

    /// Takes a new reliable queue pair to the state in which it sends to `theirs`.
    ///
    /// # Safety
    /// `pair` must be a live queue pair of this adapter.
    pub(crate) unsafe fn join(&self, pair: *mut sys::ibv_qp, theirs: &QueuePairEnd) -> Result<()> {
        let ours = self.end(0);
        if ours.is_ethernet != theirs.is_ethernet {
            return Err(Error::system("one port is InfiniBand and the other RoCE; choose alike with NCCL_IB_HCA"));
        }
        let same_subnet = ours.gid.octets()[..8] == theirs.gid.octets()[..8];
        let is_global = ours.is_ethernet
            || !same_subnet
            || c_int::from(self.port.attributes.flags) & sys::IBV_QPF_GRH_REQUIRED != 0;
        let grh = sys::ibv_global_route {
            dgid: sys::ibv_gid { raw: theirs.gid.octets() },
            sgid_index: self.gid_index,
            hop_limit: 255,
            traffic_class: self.traffic_class,
            flow_label: 0,
        };
        let (port_num, sl) = (self.port.number, self.service_level);
        let attributes = sys::ibv_qp_attr {
            port_num,
            pkey_index: self.partition,
            qp_access_flags: self.peer_access(),
            path_mtu: ours.mtu.min(theirs.mtu),
            dest_qp_num: theirs.number,
            ah_attr: sys::ibv_ah_attr {
                grh,
                dlid: theirs.lid,
                sl,
                is_global: is_global.into(),
                port_num,
                ..sys::ibv_ah_attr::default()
            },
            max_dest_rd_atomic: ours.reads,
            max_rd_atomic: self.context.attributes.max_qp_init_rd_atom.clamp(1, theirs.reads.max(1).into()) as u8,
            // A receiver without a buffer is asked again after 80 microseconds, for ever.
            min_rnr_timer: 6,
            rnr_retry: 7,
            timeout: self.timeout,
            retry_cnt: 7,
            ..sys::ibv_qp_attr::default()
        };
        let to_init = sys::IBV_QP_PKEY_INDEX | sys::IBV_QP_PORT | sys::IBV_QP_ACCESS_FLAGS;
        let path = sys::IBV_QP_AV | sys::IBV_QP_PATH_MTU | sys::IBV_QP_DEST_QPN;
        let to_receive = path | sys::IBV_QP_RQ_PSN | sys::IBV_QP_MAX_DEST_RD_ATOMIC | sys::IBV_QP_MIN_RNR_TIMER;
        let retries = sys::IBV_QP_TIMEOUT | sys::IBV_QP_RETRY_CNT | sys::IBV_QP_RNR_RETRY;
        let to_send = retries | sys::IBV_QP_SQ_PSN | sys::IBV_QP_MAX_QP_RD_ATOMIC;
        for (qp_state, mask) in
            [(sys::IBV_QPS_INIT, to_init), (sys::IBV_QPS_RTR, to_receive), (sys::IBV_QPS_RTS, to_send)]
        {
            let mut attributes = sys::ibv_qp_attr { qp_state, ..attributes };
            // SAFETY: the caller's promise.
            let code =
                unsafe { self.functions().ibv_modify_qp(pair, &mut attributes, (mask | sys::IBV_QP_STATE) as c_int) };
            checked(code, "ibv_modify_qp").with_context(|| {
                format!("no path from {self} to {} (see NCCL_IB_HCA and NCCL_IB_GID_INDEX)", theirs.gid.to_canonical())
            })?;
        }
        Ok(())
    }
}

impl std::fmt::Display for Adapter {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}, GID {} ({})", self.port, self.gid_index, self.gid.to_canonical())
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        // SAFETY: all that was made in the domain holds the adapter, so it is gone.
        unsafe { self.functions().ibv_dealloc_pd(self.domain) };
    }
}

/// Memory that the NIC knows until this is dropped.
pub(crate) struct Registration {
    raw: NonNull<sys::ibv_mr>,
    adapter: Arc<Adapter>,
}

// SAFETY: a registration never changes, and any thread may end it.
unsafe impl Send for Registration {}
// SAFETY: the same.
unsafe impl Sync for Registration {}

impl Registration {
    /// The key for this rank's work requests, and the one for peers'.
    pub(crate) fn keys(&self) -> (u32, u32) {
        // SAFETY: it is alive until dropped.
        let region = unsafe { self.raw.as_ref() };
        (region.lkey, region.rkey)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        unsafe { self.adapter.functions().ibv_dereg_mr(self.raw.as_ptr()) };
    }
}
