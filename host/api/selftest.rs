//! What `symlane selftest` needs of the library. It is not part of the API.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::device::driver_platform;
use super::{Platform, Result};
use crate::base::failure::Failure;
use crate::base::settings::{Settings, nccl};
use crate::bootstrap::{self, Mesh};
use crate::launcher::Placement;
use crate::net;

/// Links between the processes that a launcher started. They use no device and no transport, so they outlast a fault
/// in either.
pub struct Links {
    mesh: Arc<Mesh>,
    failure: Arc<Failure>,
    /// This process's number, from 0.
    pub rank: usize,
    /// How many processes there are.
    pub size: usize,
    /// This process's number on its host.
    pub local_rank: usize,
}

impl Links {
    /// Waits for all processes. One with a bad setting joins too, so that the report can name it.
    pub fn from_env() -> Result<Self> {
        let (placement, failure, settings) = (Placement::from_env()?, Arc::default(), Settings::from_env());
        let usable = settings.clone().unwrap_or_else(|_| Settings::for_giving_up());
        let rendezvous = placement.rendezvous(&usable, &failure);
        let mesh = rendezvous.and_then(|mut rendezvous| bootstrap::connect(&mut rendezvous, &usable, &failure));
        let mesh = mesh.map_err(|error| settings.err().unwrap_or(error))?;
        Ok(Self { mesh, failure, rank: placement.rank, size: placement.size, local_rank: placement.local_rank })
    }

    /// Every process's bytes, in order.
    pub fn all_gather(&self, mine: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        self.mesh.all_gather("the self-test's next step", &mine)
    }

    /// Names the host of a process by the first process on it.
    pub fn host_of(&self, rank: usize) -> usize {
        (0..rank).find(|&other| self.mesh.share_host(other, rank)).unwrap_or(rank)
    }

    /// Ends an all-gather in another thread, and fails all later ones.
    pub fn abort(&self) {
        self.failure.abort();
    }
}

/// A device, for a report.
#[derive(Clone, Serialize, Deserialize)]
pub struct DeviceFacts {
    /// Its number within the platform.
    pub ordinal: usize,
    /// The compiler's name for it.
    pub architecture: String,
    /// Equal for two ranks of one host exactly when they share it.
    pub uuid: [u8; 16],
    /// Its product name and address.
    pub description: String,
}

/// The facts of one device.
pub fn device_facts(platform: Platform, ordinal: usize) -> Result<DeviceFacts> {
    let info = driver_platform(platform).device(ordinal)?.info();
    let address = info.pci_address.as_ref().map(|address| format!(", PCI {address}")).unwrap_or_default();
    let description = format!("{} ({}, wave {}{address})", info.name, info.architecture, info.wave_size);
    Ok(DeviceFacts { ordinal, architecture: info.architecture.clone(), uuid: info.uuid, description })
}

/// Whether some two of the visible devices can map each other's memory, but not add to it atomically. Devices that
/// cannot be opened do not count.
pub fn lacks_peer_atomics(platform: Platform) -> Result<bool> {
    let platform = driver_platform(platform);
    let devices: Vec<_> = (0..platform.device_count()?).filter_map(|ordinal| platform.device(ordinal).ok()).collect();
    for (device, peer) in devices.iter().flat_map(|device| devices.iter().map(move |peer| (device, peer.info()))) {
        if device.can_access(peer)? && !device.has_atomics_with(peer)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// For each transport, what it would run on or why it is off.
pub fn networks() -> Vec<(&'static str, Result<String>)> {
    net::survey()
}

/// NCCL's settings that take effect, each with its value. It fails if any setting makes no sense.
pub fn nccl_settings() -> Result<Vec<String>> {
    Settings::from_env()?;
    let [used, _] = nccl::survey();
    Ok(used)
}

/// "rank 2", or "ranks 0, 1, 4-7".
pub fn name_ranks(ranks: impl IntoIterator<Item = usize>) -> String {
    bootstrap::name_ranks(ranks)
}
