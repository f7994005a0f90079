//! Platforms, and the identity of their devices.

use std::fmt;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::backend::Driver;
use super::{Direct, cpu, cuda, hip, shown};
use crate::base::error::{Error, Result};
use crate::base::sync::lock;

/// What kernels run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Platform {
    Hip,
    Cuda,
    Cpu,
}

impl Platform {
    /// Opens the driver on first use. The error says what is missing.
    fn driver(self) -> Result<&'static dyn Driver> {
        Ok(match self {
            Self::Hip => hip::Hip::get()?,
            Self::Cuda => cuda::Cuda::get()?,
            Self::Cpu => &cpu::Cpu,
        })
    }

    /// The first platform that has a device, GPUs before the CPU.
    pub(crate) fn detect() -> Self {
        [Self::Hip, Self::Cuda].into_iter().find(|platform| platform.device_count().is_ok()).unwrap_or(Self::Cpu)
    }

    /// The devices that the program sees: at least one, or an error that says why there is none.
    pub(crate) fn device_count(self) -> Result<usize> {
        shown::count(self, self.driver()?.device_count()?)
    }

    pub(crate) fn device(self, ordinal: usize) -> Result<Device> {
        let driver = self.driver()?;
        let real_count = driver.device_count()?;
        let count = shown::count(self, real_count)?;
        if ordinal >= count {
            return Err(Error::invalid_argument(format!(
                "there is no device {ordinal}: {self} shows {count}. `symlane run --devices N` shows a program N devices"
            )));
        }
        let real = ordinal % real_count;
        let (info, generation) = (self.info(driver, real)?, driver.generation(real)?);
        Ok(Device { platform: self, driver, ordinal, real, info, generation })
    }

    /// The calling thread's current device, as the program's own runtime set it.
    pub(crate) fn current_device(self) -> Result<Device> {
        let driver = self.driver()?;
        self.device(shown::current(self, driver.current_device()?, driver.device_count()?))
    }

    fn info(self, driver: &dyn Driver, real: usize) -> Result<&'static DeviceInfo> {
        static KNOWN: Mutex<Vec<(Platform, usize, &DeviceInfo)>> = Mutex::new(Vec::new());

        let mut known = lock(&KNOWN);
        if let Some(&(.., info)) = known.iter().find(|entry| (entry.0, entry.1) == (self, real)) {
            return Ok(info);
        }
        let info = &*Box::leak(Box::new(driver.info(real)?));
        known.push((self, real, info));
        Ok(info)
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Hip => "HIP",
            Self::Cuda => "CUDA",
            Self::Cpu => "CPU",
        })
    }
}

/// What never changes about a device. It may be sent to other ranks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DeviceInfo {
    pub name: String,
    /// The compiler's name for it: `gfx942`, `sm_90` or `cpu`.
    pub architecture: String,
    /// Equal for two ranks of one host exactly when they share the device.
    pub uuid: [u8; 16],
    /// As under `/sys/bus/pci/devices`: `0000:1b:00.0`.
    pub pci_address: Option<String>,
    pub multiprocessors: u32,
    pub threads_per_multiprocessor: u32,
    pub blocks_per_multiprocessor: u32,
    pub wave_size: u32,
    /// The unit of sizes and addresses for [`super::Memory`] and [`super::Reservation`].
    pub granularity: usize,
    pub multicast: bool,
    pub dma_buf: bool,
    /// Whether a kernel's first launch loads it, which waits for the kernels that are running.
    pub lazy_loading: bool,
}

impl DeviceInfo {
    /// The most blocks of `threads` threads that can run at the same time. Registers and shared memory may allow fewer.
    pub(crate) fn max_resident_blocks(&self, threads: u32) -> u32 {
        let threads = threads.max(1).next_multiple_of(self.wave_size.max(1));
        self.multiprocessors * (self.threads_per_multiprocessor / threads).min(self.blocks_per_multiprocessor)
    }

    /// The set of AMD GPUs that Infinity Fabric joins this one to. It must be a device of this host.
    fn hive(&self) -> Option<u64> {
        let path = format!("/sys/bus/pci/devices/{}/xgmi_hive_info/xgmi_hive_id", self.pci_address.as_ref()?);
        std::fs::read_to_string(path).ok()?.trim().parse().ok().filter(|&id| id != 0)
    }
}

/// Equal for devices on which the same handles and addresses are good.
pub(super) type DeviceKey = (Platform, usize, u64);

/// One device. It is cheap to copy.
#[derive(Clone, Copy)]
pub(crate) struct Device {
    platform: Platform,
    ordinal: usize,
    info: &'static DeviceInfo,
    generation: u64,
    pub(super) driver: &'static dyn Driver,
    /// The driver's ordinal, which differs from the program's under `SYMLANE_DEVICES`.
    pub(super) real: usize,
}

impl Device {
    pub(super) fn key(&self) -> DeviceKey {
        (self.platform, self.real, self.generation)
    }

    pub(crate) fn platform(&self) -> Platform {
        self.platform
    }

    /// The number by which the program knows it.
    pub(crate) fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// The number by which the driver, and libraries that call it, know it.
    pub(crate) fn driver_ordinal(&self) -> usize {
        self.real
    }

    pub(crate) fn info(&self) -> &'static DeviceInfo {
        self.info
    }

    pub(crate) fn granularity(&self) -> usize {
        self.info.granularity
    }

    /// Whether the host may load and store at this device's addresses.
    pub(crate) fn host_can_access(&self) -> bool {
        self.platform == Platform::Cpu && !crate::cpu::stands_in()
    }

    /// Whether only its own kernels can reach its memory without the driver.
    pub(crate) fn needs_mover(&self) -> bool {
        !self.host_can_access() && self.platform != Platform::Hip
    }

    /// The transfers that the library makes here in place of a stream's.
    pub(crate) fn direct(&self) -> Option<&'static Direct> {
        self.driver.direct(self.real)
    }

    pub(crate) fn numa_node(&self) -> Option<usize> {
        let path = format!("/sys/bus/pci/devices/{}/numa_node", self.info.pci_address.as_ref()?);
        std::fs::read_to_string(path).ok()?.trim().parse().ok()
    }

    pub(crate) fn make_current(&self) -> Result<()> {
        self.driver.set_current_device(self.real)?;
        if self.platform != Platform::Cpu {
            shown::choose(self.ordinal);
        }
        Ok(())
    }

    /// Whether kernels here can reach the memory of `peer`, a device of this host.
    ///
    /// The driver cannot be asked about a device that is hidden from this process, as launchers often arrange. Such a
    /// peer counts as reachable, and mapping its memory fails if it is not.
    pub(crate) fn can_access(&self, peer: &DeviceInfo) -> Result<bool> {
        if peer.uuid == self.info.uuid {
            return Ok(true);
        }
        self.visible(peer)?.map_or(Ok(true), |other| self.driver.can_access_peer(self.real, other))
    }

    /// Whether a kernel's add into the memory of `peer`, a device of this host, is atomic against other devices' adds.
    ///
    /// A wrong yes loses updates. So a hidden peer counts only if it is known to be on NVLink's switch, as multicast
    /// shows, or in the same Infinity Fabric hive.
    pub(crate) fn has_atomics_with(&self, peer: &DeviceInfo) -> Result<bool> {
        if peer.uuid == self.info.uuid {
            return Ok(true);
        }
        let shares_hive = || self.info.hive().is_some_and(|hive| peer.hive() == Some(hive));
        Ok(match self.visible(peer)? {
            Some(other) => self.driver.has_peer_atomics(self.real, other) == Ok(true),
            None => self.info.multicast && peer.multicast || shares_hive(),
        })
    }

    /// The driver's ordinal for `peer`, unless it is hidden from this process.
    fn visible(&self, peer: &DeviceInfo) -> Result<Option<usize>> {
        for other in 0..self.driver.device_count()? {
            if self.platform.info(self.driver, other)?.uuid == peer.uuid {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// Waits for all of this process's work on the device, that of other ranks included.
    pub(crate) fn synchronize(&self) -> Result<()> {
        self.driver.synchronize_device(self.real)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        (self.platform, self.ordinal) == (other.platform, other.ordinal)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} device {} ({})", self.platform, self.ordinal, self.info.name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
