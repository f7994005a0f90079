//! EFA, Slingshot and whatever else libfabric has a provider for.

mod atomics;
mod endpoint;
mod gpu;
mod library;
mod provider;
mod siblings;
#[cfg(all(test, feature = "toolchain-tests"))]
mod tests;

use std::path::Path;

use self::endpoint::Endpoint;
use super::{Config, Transport, rdma};
use crate::base::error::Result;

/// Opens the named provider, or else the first that `FI_PROVIDER` allows.
pub(super) fn open(config: &Config, provider: Option<&str>) -> Result<Box<dyn Transport>> {
    rdma::open(config, vec![Endpoint::new(provider::choose(config, provider)?, config)?])
}

/// The providers that would do, best first.
pub(super) fn providers() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in provider::offers(None, 0)?.iter().map(provider::Offer::provider) {
        names.extend(Some(name).filter(|name| !names.contains(name)));
    }
    Ok(names)
}

/// The provider for a NIC of this host that only libfabric drives. Asking sysfs spares all other hosts the loading of
/// the library, which takes a noticeable time.
pub(super) fn provider_for_hardware() -> Option<&'static str> {
    let has_devices = |folder: &Path| {
        let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().contains(':'))
    };
    let drivers = [("cxi_ss1", "cxi"), ("cxi_core", "cxi"), ("efa", "efa")];
    drivers
        .into_iter()
        .find(|(driver, _)| has_devices(&Path::new("/sys/bus/pci/drivers").join(driver)))
        .map(|found| found.1)
}
