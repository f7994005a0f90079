//! The communicator, which owns one rank's parts: making it, making others from it, and leaving it.

mod derive;
mod init;
mod leave;

use std::sync::{Arc, Mutex};

pub(crate) use init::Options;

use crate::base::error::Result;
use crate::bootstrap::UniqueId;
use crate::collectives::Collectives;
use crate::dev_comm::DevComms;
use crate::gin::Gin;
use crate::topology::Topology;
use crate::watch::Watchdog;
use crate::window::Windows;

/// Each part holds those below it, so none ends before its users.
pub(crate) struct Comm {
    pub collectives: Arc<Collectives>,
    pub dev_comms: DevComms,
    pub windows: Arc<Windows>,
    pub gin: Arc<Gin>,
    watch: Arc<Watchdog>,
    pub topology: Arc<Topology>,
    pub options: Options,
    /// The rendezvous that this rank has opened for the communicator to grow through.
    growth_id: Mutex<Option<UniqueId>>,
}

impl Comm {
    /// Fails if the communicator has, or if a checked kernel has just broken a rule.
    pub(crate) fn check(&self) -> Result<()> {
        self.watch.poll();
        self.topology.failure.check()
    }

    /// Together with every rank, ends a suspension.
    pub(crate) fn resume(&self) -> Result<()> {
        self.collectives.resume(&self.dev_comms)
    }

    /// The same as the program's own question, after which the waits in its kernels may end.
    pub(crate) fn ask(&self) -> Result<()> {
        self.watch.poll();
        self.topology.failure.ask()
    }
}
