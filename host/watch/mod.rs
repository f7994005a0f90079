//! Watching a rank's kernels from the host: stalls, broken rules, `symlane status` and the trace.
//!
//! Kernels write to a wait [`table`] in pinned memory. One thread for each rank, the [`watchdog`], reads it a few times
//! a second. Until a kernel has been told to stop, none of this calls the driver, which may be blocked behind that
//! kernel.

mod absence;
mod board;
mod call;
mod causes;
mod deadlock;
mod endpoint;
mod meeting;
mod polls;
mod rank;
mod report;
mod schedule;
mod status;
mod table;
mod trace;
mod verdict;
mod violation;
mod wait;
mod watchdog;

use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

pub(crate) use board::Board;
pub(crate) use call::UserCall;
pub(crate) use endpoint::{GinStatus, QueueStatus};
pub(crate) use meeting::{Meeting, Terms};
pub(crate) use rank::Resources;
pub(crate) use schedule::ReportTimes;
pub(crate) use trace::Tracer;

use crate::base::error::{Context, Result};
use crate::base::failure::Failure;
use crate::base::faults;
use crate::base::settings::Settings;
use crate::bootstrap::Mesh;
use crate::driver::Device;
use rank::{GinProbe, Rank};
use watchdog::{Mailbox, WatchdogThread};

/// The watch over one rank of a communicator. Dropping it ends the watch.
pub(crate) struct Watchdog {
    rank: Arc<Rank>,
    mailbox: Arc<Mailbox>,
    thread: Option<JoinHandle<()>>,
}

impl Watchdog {
    pub(crate) fn start(
        mesh: &Arc<Mesh>,
        failure: &Arc<Failure>,
        device: &Device,
        settings: &Settings,
        lsa_size: usize,
    ) -> Result<Self> {
        faults::step("watch")?;
        let rank = Rank::new(mesh, failure, device, settings, lsa_size)?;
        let mailbox = Arc::new(Mailbox::new()?);
        let (for_notices, for_failure) = (Arc::downgrade(&mailbox), Arc::downgrade(&mailbox));
        mesh.on_notice(Box::new(move |notice| {
            for_notices.upgrade().inspect(|mailbox| mailbox.deliver(notice));
        }));
        failure.on_change(move || {
            for_failure.upgrade().inspect(|mailbox| mailbox.wake());
        });
        let watchdog = WatchdogThread::new(rank.clone(), mailbox.clone());
        let thread = std::thread::Builder::new().name("symlane-watch".into()).spawn(|| watchdog.run());
        Ok(Self { rank, mailbox, thread: Some(thread.context("cannot start the watchdog's thread")?) })
    }

    /// Where kernels find their `symlaneWatch`.
    pub(crate) fn device_address(&self) -> u64 {
        self.rank.table.device_address()
    }

    /// Fails the communicator now if a checked kernel has broken a rule. Otherwise it costs one load.
    pub(crate) fn poll(&self) {
        self.rank.report_violation();
    }

    /// `None` unless a trace was asked for.
    pub(crate) fn tracer(&self) -> Option<Arc<Tracer>> {
        self.rank.tracer.clone()
    }

    /// Adds queues to status and stall reports, until `probe` gives `None`. It must not block or call the driver.
    pub(crate) fn add_gin_status(&self, probe: GinProbe) {
        self.rank.add_gin_probe(probe);
    }

    /// Names memory that kernels must lose if they have to be stopped.
    pub(crate) fn add_resources(&self, resources: Weak<dyn Resources>) {
        self.rank.add_resources(resources);
    }

    /// As [`Board::share`], and watches the board too.
    pub(crate) fn share_board(&self, is_usable: bool) -> Result<Option<Arc<Board>>> {
        let board = Board::share(&self.rank.mesh, &self.rank.device, is_usable)?;
        Ok(board.map(|board| self.rank.board.get_or_init(|| Arc::new(board)).clone()))
    }

    /// Takes a last look and completes the trace, for a process that exits with its communicator.
    pub(crate) fn finish(&self) {
        self.mailbox.close();
        self.rank.finish();
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.mailbox.close();
        if let Some(thread) = self.thread.take() {
            // A panic there has been printed, and has failed the communicator.
            let _ = thread.join();
        }
        self.rank.finish();
    }
}
