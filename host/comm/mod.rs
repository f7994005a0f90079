//! The communicator: one rank's links, device and teams, and the state that each part of the library keeps with them.

mod failure;
mod init;
mod teams;

use std::ops::Range;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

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

    /// Lets go of the communicator and of the `resources` made from it, once kernels are done with them.
    ///
    /// The user of a healthy communicator has waited for the kernels. After a failure they may still be running, and
    /// the only way to wait for them also waits for unrelated work, so a thread does it and may outlast this call.
    pub(crate) fn dispose(self: Arc<Self>, resources: impl Send + 'static) {
        const LONGEST_WAIT: Duration = Duration::from_secs(2);

        let finish = |comm: Arc<Self>, resources| {
            comm.collectives.shutdown();
            drop(resources);
        };
        if self.check().is_ok() {
            return finish(self, resources);
        }
        self.failure.settle();
        self.mesh.leave();
        let (done, finished) = mpsc::channel::<()>();
        // If no thread can be had, a leak is better than unmapping memory under a kernel.
        let held = std::mem::ManuallyDrop::new((self, resources));
        let reaper = std::thread::Builder::new().name("symlane-reaper".into()).spawn(move || {
            let (comm, resources) = std::mem::ManuallyDrop::into_inner(held);
            // An error here means that the device has already stopped its kernels.
            let _ = comm.device.synchronize();
            finish(comm, resources);
            drop(done);
        });
        if finished.recv_timeout(LONGEST_WAIT) == Err(mpsc::RecvTimeoutError::Disconnected) {
            let _ = reaper.map(std::thread::JoinHandle::join);
        }
    }
}

impl Drop for Comm {
    fn drop(&mut self) {
        self.collectives.shutdown();
        self.watch.poll();
        self.gin.shutdown();
        self.failure.settle();
        self.mesh.leave();
    }
}
