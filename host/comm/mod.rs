//! The communicator: one rank's links, device and teams, and the state that each part of the library keeps with them.

mod failure;
mod init;
mod leave;
mod teams;

use std::ops::Range;
use std::sync::{Arc, Mutex};

pub(crate) use failure::Failure;
pub(crate) use init::Options;

use crate::bootstrap::Mesh;
use crate::driver::{Device, DeviceInfo};
use crate::error::Result;
use crate::settings::Settings;
use crate::{collectives, gin, watch, window};

/// Fields drop in order: what uses windows, then what kernels poll, then the links.
pub(crate) struct Comm {
    pub rank: usize,
    pub size: usize,
    pub lsa_size: usize,
    pub device: Device,
    /// Every rank's device.
    pub devices: Vec<DeviceInfo>,
    /// Whether the GPUs of every LSA team have hardware multicast.
    pub has_multicast: bool,
    /// With the options folded in.
    pub settings: Settings,
    pub options: Options,
    pub collectives: collectives::CommState,
    pub gin: gin::CommGin,
    pub registry: Mutex<window::Registry>,
    pub watch: watch::Watchdog,
    pub failure: Arc<Failure>,
    pub mesh: Arc<Mesh>,
}

impl Comm {
    pub(crate) fn lsa_rank(&self) -> usize {
        self.rank % self.lsa_size
    }

    /// The world ranks of this rank's LSA team.
    pub(crate) fn lsa_ranks(&self) -> Range<usize> {
        let first = self.rank - self.lsa_rank();
        first..first + self.lsa_size
    }

    /// Fails if the communicator has, or if a checked kernel has just broken a rule.
    pub(crate) fn check(&self) -> Result<()> {
        self.watch.poll();
        self.failure.check()
    }

    /// The same as the program's own question, after which the waits in its kernels may end.
    pub(crate) fn ask(&self) -> Result<()> {
        self.watch.poll();
        self.failure.ask()
    }
}
