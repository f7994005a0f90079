//! GDAKI's host side: it opens the NIC, registers windows and sets up queue pairs, which kernels then drive alone.

mod doorbells;
mod mlx5;
mod pair;
mod poller;
mod queues;
mod rings;

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Mutex, Weak};

pub(super) use queues::Queues;
use symlane_device_api::gdaki::Region;

use self::doorbells::Doorbells;
use self::poller::Links;
use super::ResourceWindow;
use crate::base::error::{Context, Error, Result};
use crate::base::settings::Settings;
use crate::base::sync::lock;
use crate::bootstrap::Mesh;
use crate::driver::{Device, DeviceBuffer};
use crate::net::verbs::adapter::{Adapter, Registration};
use crate::net::{self, Access, Gpu};
use crate::topology::Topology;

/// One rank's mlx5 port in a communicator.
pub(super) struct Nic {
    adapter: Arc<Adapter>,
    device: Device,
    gpu: Option<Arc<dyn Gpu>>,
    doorbells: Doorbells,
    /// The pairs of every device communicator, any of which may be reading a window.
    live: Mutex<Vec<Weak<Links>>>,
}

/// Keeps a window known to the NIC. Drop it before the memory goes.
pub(super) struct Keys {
    nic: Arc<Nic>,
    _registration: Registration,
    /// A `Region` for each rank.
    pub regions: DeviceBuffer,
}

fn open_adapter(settings: &Settings, gpu: Option<&dyn Gpu>, rank: usize, ip: IpAddr) -> Result<Arc<Adapter>> {
    let adapter = Adapter::open(settings, gpu, rank, ip)?;
    // SAFETY: the context is open, and so its device is valid.
    if !unsafe { mlx5::library()?.mlx5dv_is_supported((*adapter.context.raw()).device) } {
        return Err(Error::system(format!("{} is not a ConnectX (mlx5) NIC; see NCCL_IB_HCA", adapter.port)));
    }
    if !adapter.has_atomics() {
        return Err(Error::system(format!("{} has no atomic operations, which signals need", adapter.port)));
    }
    if gpu.is_some_and(|gpu| !adapter.port.locality.may_reach(gpu, settings)) {
        return Err(Error::system(format!("NCCL_NET_GDR_LEVEL keeps {} from this GPU's memory", adapter.port)));
    }
    Ok(adapter)
}

/// What GDAKI would use on this machine, or what it lacks.
pub(crate) fn survey(settings: &Settings) -> Result<String> {
    let adapter = open_adapter(settings, None, 0, Ipv4Addr::LOCALHOST.into())?;
    Ok(format!("with SYMLANE_GIN=gdaki, kernels drive {} themselves", adapter.port))
}

impl Nic {
    /// Involves no peer. The error says what this machine lacks.
    pub(super) fn open(Topology { mesh, settings, device, .. }: &Topology) -> Result<Arc<Self>> {
        let open = || {
            if settings.chaos_seed.is_some() {
                return Err(Error::invalid_argument("chaos mode works through the proxy"));
            }
            let (gpu, rank) = (net::gpu(device, None), mesh.rank());
            let elsewhere = (0..mesh.size()).find(|&peer| !mesh.same_host(peer)).unwrap_or(rank);
            let adapter = open_adapter(settings, gpu.as_deref(), rank, mesh.route(elsewhere).0)?;
            Ok(Arc::new(Self {
                adapter,
                device: *device,
                gpu,
                doorbells: Doorbells::default(),
                live: Mutex::default(),
            }))
        };
        open().context("SYMLANE_GIN=gdaki cannot be used, though SYMLANE_GIN=proxy can")
    }

    /// Within a collective call.
    ///
    /// # Safety
    /// The range must stay mapped until the result is dropped.
    pub(super) unsafe fn register(self: &Arc<Self>, mesh: &Mesh, address: u64, len: u64) -> Result<Keys> {
        // SAFETY: the caller's promise.
        let registration = unsafe { self.adapter.register(address as usize, len, self.gpu.as_deref(), Access::Peers) }?;
        let all = mesh.all_gather("GDAKI keys", &(address, registration.keys()))?;
        let region = |(address, (local_key, remote_key))| Region { address, local_key, remote_key };
        let regions = upload(&self.device, &all.into_iter().map(region).collect::<Vec<_>>())?;
        Ok(Keys { nic: self.clone(), _registration: registration, regions })
    }

    /// Waits until what kernels have posted so far is complete. The NIC's own retries bound that.
    pub(super) fn drain(&self) {
        let live: Vec<_> = lock(&self.live).iter().filter_map(Weak::upgrade).collect();
        live.iter().for_each(|links| links.drain());
    }

    fn region(&self, window: &ResourceWindow, rank: usize) -> Result<Region> {
        let mut bytes = [0; size_of::<Region>()];
        // SAFETY: the window's table has a region for each rank, and any bytes are a region.
        unsafe {
            self.device.download(&mut bytes, window.view.gin.gdaki.0 + (rank * size_of::<Region>()) as u64)?;
            Ok(std::mem::transmute::<[u8; size_of::<Region>()], Region>(bytes))
        }
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        self.nic.drain();
    }
}

fn upload<T: symlane_device_api::declare::Declared>(device: &Device, values: &[T]) -> Result<DeviceBuffer> {
    // SAFETY: a declared struct has no hidden padding, so every byte is initialised.
    DeviceBuffer::holding(device, unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) })
}
