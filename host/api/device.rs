//! Devices.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::{Platform, Result, named};
use crate::base::settings;
use crate::driver;

/// A GPU, or the CPU posing as one. It is only a name, and cheap to copy.
///
/// ```
/// use symlane::{Device, Platform};
///
/// let device = Device::new(Platform::Cpu, 0)?;
/// assert_eq!(device.platform(), Platform::Cpu);
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    pub(crate) inner: driver::Device,
}

pub(crate) fn driver_platform(platform: Platform) -> driver::Platform {
    match platform {
        Platform::Hip => driver::Platform::Hip,
        Platform::Cuda => driver::Platform::Cuda,
        Platform::Cpu => driver::Platform::Cpu,
        _ => unreachable!("symlane-headers has this crate's version"),
    }
}

impl Device {
    /// The device with this number. The error says what is missing if the platform has none.
    pub fn new(platform: Platform, ordinal: usize) -> Result<Self> {
        named("Device::new", || Ok(Self { inner: driver_platform(platform).device(ordinal)? }))
    }

    /// Device 0 of the platform that `SYMLANE_PLATFORM` names, or else of the first that has one, GPUs before the CPU.
    pub fn detect() -> Result<Self> {
        named("Device::detect", || {
            let chosen =
                settings::choice("SYMLANE_PLATFORM", &Platform::ALL.map(|platform| (platform.name(), platform)))?;
            Ok(Self { inner: chosen.map_or_else(driver::Platform::detect, driver_platform).device(0)? })
        })
    }

    /// How many devices the platform has: at least one, or an error that says why there is none.
    pub fn count(platform: Platform) -> Result<usize> {
        named("Device::count", || driver_platform(platform).device_count())
    }

    /// The platform that the device belongs to.
    pub fn platform(&self) -> Platform {
        match self.inner.platform() {
            driver::Platform::Hip => Platform::Hip,
            driver::Platform::Cuda => Platform::Cuda,
            driver::Platform::Cpu => Platform::Cpu,
        }
    }

    /// Its number within the platform.
    pub fn ordinal(&self) -> usize {
        self.inner.ordinal()
    }

    /// Its product name.
    pub fn name(&self) -> &'static str {
        &self.inner.info().name
    }

    /// Its number of multiprocessors or compute units. A grid of so many blocks is resident all at once.
    pub fn multiprocessors(&self) -> u32 {
        self.inner.info().multiprocessors
    }

    /// Makes it the calling thread's device for HIP or CUDA code of your own. Nothing in this crate needs that.
    pub fn make_current(&self) -> Result<()> {
        named("Device::make_current", || self.inner.make_current())
    }
}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.platform(), self.ordinal()).hash(state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(out)
    }
}
