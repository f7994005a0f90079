//! How near two PCI devices are to each other.

use std::path::{Path, PathBuf};

use super::Gpu;
pub(crate) use crate::base::settings::Distance;
use crate::base::settings::Settings;

/// Where a device sits in the machine. The default is nowhere in particular.
#[derive(Clone, Debug, Default)]
pub(crate) struct Locality {
    /// The root complex and the bridges above the device.
    path: PathBuf,
    numa_node: Option<usize>,
}

impl Locality {
    /// The locality of the device with an address such as `0000:1b:00.0`.
    pub(crate) fn of_pci(address: Option<&str>) -> Self {
        address.map_or_else(Self::default, |address| Self::of(&Path::new("/sys/bus/pci/devices").join(address)))
    }

    pub(crate) fn of_gpu(gpu: Option<&dyn Gpu>) -> Self {
        Self::of_pci(gpu.and_then(Gpu::pci_address).as_deref())
    }

    /// The locality of a device's folder in sysfs, or of a link to it.
    pub(crate) fn of(device: &Path) -> Self {
        let path = device.canonicalize().unwrap_or_default();
        let numa_node =
            std::fs::read_to_string(device.join("numa_node")).ok().and_then(|text| text.trim().parse().ok());
        Self { path: path.strip_prefix("/sys/devices").unwrap_or(&path).to_owned(), numa_node }
    }

    #[cfg(test)]
    pub(super) fn at(path: &str, numa_node: usize) -> Self {
        Self { path: path.into(), numa_node: Some(numa_node) }
    }

    /// Larger is nearer: more bridges in common, and failing that the same NUMA node.
    pub(crate) fn nearness(&self, other: &Self) -> (usize, bool) {
        let shared = self.path.iter().zip(&other.path).take_while(|(ours, theirs)| ours == theirs).count();
        (shared, self.numa_node.is_some() && self.numa_node == other.numa_node)
    }

    fn distance(&self, other: &Self) -> Distance {
        let (shared, _) = self.nearness(other);
        let deepest = self.path.iter().count().max(other.path.iter().count());
        // A path is the root complex, its port, two bridges for each switch, and the device.
        match shared {
            2.. if deepest - shared <= 2 => Distance::OneSwitch,
            2.. => Distance::Switches,
            _ if self.numa_node == other.numa_node => Distance::Processor,
            _ => Distance::NumaLink,
        }
    }

    /// Whether traffic between the two stays clear of the processor.
    pub(super) fn shares_a_switch(&self, other: &Self) -> bool {
        self.distance(other) <= Distance::Switches
    }

    /// Whether the two are one PCI device, or functions of one.
    pub(super) fn is_same_card(&self, other: &Self) -> bool {
        self.path.parent().is_some() && self.path.with_extension("") == other.path.with_extension("")
    }

    /// Whether `NCCL_NET_GDR_LEVEL` lets a NIC here read and write the memory of `gpu`.
    pub(crate) fn may_reach(&self, gpu: &dyn Gpu, settings: &Settings) -> bool {
        settings.gdr_level.is_none_or(|level| self.distance(&Self::of_gpu(Some(gpu))) <= level)
    }
}

/// The candidates with the highest score. Ranks put each of them first in turn, which spreads a host's load.
pub(super) fn best_for_rank<T, S: Ord>(mut candidates: Vec<T>, rank: usize, score: impl Fn(&T) -> S) -> Vec<T> {
    let top = candidates.iter().map(&score).max();
    candidates.retain(|candidate| Some(score(candidate)) == top);
    let first = rank.checked_rem(candidates.len()).unwrap_or(0);
    candidates.rotate_left(first);
    candidates
}

#[cfg(test)]
mod tests {
    use super::Distance::{NumaLink, OneSwitch, Processor, Switches};
    use super::*;

    #[test]
    fn distance_counts_what_lies_between() {
        let gpu = Locality::at("pci0/port0/up/down0/gpu", 0);
        let nics = [
            Locality::at("pci0/port0/up/down1/nic", 0),
            Locality::at("pci0/port0/up/down1/up/down0/nic", 0),
            Locality::at("pci0/port1/nic", 0),
            Locality::at("pci1/port0/nic", 1),
        ];
        assert_eq!(nics.map(|nic| nic.distance(&gpu)), [OneSwitch, Switches, Processor, NumaLink]);
    }
}
