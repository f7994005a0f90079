//! What is known about one watched rank.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use symlane_device_api::watch::{Verdict, WAIT_SLOTS, WaitRecord};

use super::board::Board;
use super::causes::Setup;
use super::meeting::Sighting;
use super::polls::Polls;
use super::table::WaitTable;
use super::wait::Wait;
use super::{GinStatus, Tracer, violation};
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::settings::Settings;
use crate::base::stopwatch::Stopwatch;
use crate::base::sync::lock;
use crate::bootstrap::Mesh;
use crate::driver::Device;

pub(super) type GinProbe = Box<dyn Fn() -> Option<GinStatus> + Send + Sync>;

/// Memory that kernels poll.
pub(crate) trait Resources: Send + Sync {
    /// Makes every later access by this rank's kernels fault.
    fn revoke(&self) -> Result<()>;
}

/// Between two scans. The watchdog makes ten a second.
pub(super) const LONGEST_GAP: Duration = Duration::from_millis(500);

/// Every watched rank of this process.
static RANKS: Mutex<Vec<Weak<Rank>>> = Mutex::new(Vec::new());

pub(super) struct Rank {
    pub mesh: Arc<Mesh>,
    pub failure: Arc<Failure>,
    pub device: Device,
    /// The world ranks of its LSA team.
    pub team: Range<usize>,
    pub table: Arc<WaitTable>,
    pub board: OnceLock<Arc<Board>>,
    pub tracer: Option<Arc<Tracer>>,
    setup: Setup,
    has_finished: AtomicBool,
    /// `None` once the watch has finished.
    slots: Mutex<Option<Slots>>,
    gin_probes: Mutex<Vec<GinProbe>>,
    resources: Mutex<Vec<Weak<dyn Resources>>>,
}

struct Slots {
    /// The wait in each slot, and when it was first seen, or later by the time that the process stood still.
    /// After the wait table's slots, a stream that has waited at the board has one for each peer.
    waits: Vec<Option<(WaitRecord, Instant)>>,
    sighting: Sighting,
    polls: Polls,
    stopwatch: Stopwatch,
}

/// What a rank tells a peer that is stuck.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Snapshot {
    /// The oldest first.
    pub waits: Vec<Wait>,
    /// The oldest wait on the same device of this process for any other communicator.
    pub elsewhere: Option<Wait>,
    /// GIN operations that were posted and are not complete.
    pub in_flight: u64,
    /// Whether the GIN proxy is waiting for the device to take or give data.
    pub proxy_held: bool,
    pub setup: Setup,
}

impl Snapshot {
    pub(super) fn is_idle(&self) -> bool {
        self.waits.is_empty() && self.elsewhere.is_none()
    }

    /// With only the waits that a peer's report looks at: the oldest, and that of the largest grid.
    pub(super) fn abridged(mut self) -> Self {
        let largest = self.waits.iter().skip(1).max_by_key(|wait| wait.grid_blocks).cloned();
        self.waits.truncate(1);
        self.waits.extend(largest);
        self
    }
}

impl Rank {
    pub(super) fn new(
        mesh: &Arc<Mesh>,
        failure: &Arc<Failure>,
        device: &Device,
        settings: &Settings,
        lsa_size: usize,
    ) -> Result<Arc<Self>> {
        let first = mesh.rank() - mesh.rank() % lsa_size;
        let tracer = settings.trace.as_deref().map(|path| Tracer::new(path, mesh.job_id(), mesh.rank()));
        let rank = Arc::new(Self {
            mesh: mesh.clone(),
            failure: failure.clone(),
            device: *device,
            team: first..first + lsa_size,
            tracer: tracer.transpose()?.map(Arc::new),
            table: Arc::new(WaitTable::new(device)?),
            board: OnceLock::new(),
            has_finished: AtomicBool::new(false),
            setup: Setup::of(device, mesh.peer(mesh.rank())),
            slots: Mutex::new(Some(Slots {
                waits: vec![None; WAIT_SLOTS],
                sighting: Sighting::default(),
                polls: Polls::new(),
                stopwatch: Stopwatch::start(LONGEST_GAP),
            })),
            gin_probes: Mutex::default(),
            resources: Mutex::default(),
        });
        let mut ranks = lock(&RANKS);
        ranks.retain(|known| known.strong_count() > 0);
        ranks.push(Arc::downgrade(&rank));
        Ok(rank)
    }

    pub(super) fn report_violation(&self) {
        // Relaxed: the wait table goes only in the driver's exit handler, which the thread that set this runs later.
        if self.has_finished.load(Ordering::Relaxed) {
            return;
        }
        if let Some(broken) = self.table.violation().filter(|_| !self.failure.has_failed()) {
            self.failure.fail(Error::invalid_usage(violation::describe(&broken)));
        }
    }

    /// Reads the wait table, and returns the waits in it with the oldest first.
    pub(super) fn scan(&self) -> Vec<Wait> {
        let mut slots = lock(&self.slots);
        let Some(Slots { waits: slots, sighting, polls, stopwatch }) = slots.as_mut() else { return Vec::new() };
        self.report_violation();
        let now = Instant::now();
        let lost = stopwatch.lost(now);
        let at_board = self.scan_board(sighting);
        if !at_board.is_empty() {
            slots.resize(WAIT_SLOTS + self.mesh.size(), None);
        }
        for (index, slot) in slots.iter_mut().enumerate() {
            let record = match index.checked_sub(WAIT_SLOTS) {
                Some(peer) => at_board.iter().find(|record| record.detail as usize == peer).copied(),
                None => self.table.wait(index),
            };
            // After a failure the records stay, whether or not their waits have ended.
            let record = record.filter(|_| !self.failure.has_failed());
            let since = match slot.take() {
                Some((earlier, since)) if record.is_some_and(|record| record.ticket == earlier.ticket) => since + lost,
                Some((ended, since)) => {
                    self.tracer.iter().for_each(|tracer| tracer.wait(Wait::new(&ended, now - since), since));
                    now
                }
                None => now,
            };
            *slot = record.map(|record| (record, since));
        }
        let mut waits: Vec<_> = slots.iter().flatten().map(|(record, since)| Wait::new(record, now - *since)).collect();
        if !self.failure.has_failed() {
            waits.extend(polls.scan(&self.table, now, lost));
        }
        if self.table.take_question() {
            self.failure.confirm_death(Failure::DEATH_GRACE);
            self.failure.confirm_abort();
        }
        waits.sort_by_key(|wait| (std::cmp::Reverse(wait.age), wait.block, wait.detail));
        waits
    }

    fn scan_board(&self, sighting: &mut Sighting) -> Vec<WaitRecord> {
        let scan = |board: &Arc<Board>| board.scan(sighting).map_err(|error| self.failure.fail(error)).ok();
        self.board.get().and_then(scan).unwrap_or_default()
    }

    pub(super) fn decide(&self, verdict: Verdict) {
        lock(&self.slots).iter().for_each(|_| self.publish(verdict));
    }

    fn publish(&self, verdict: Verdict) {
        self.table.decide(verdict);
        self.board.get().inspect(|board| board.decide(verdict));
    }

    pub(super) fn add_resources(&self, resources: Weak<dyn Resources>) {
        let mut known = lock(&self.resources);
        known.retain(|known| known.strong_count() > 0);
        known.push(resources);
    }

    pub(super) fn revoke_resources(&self) {
        let known = std::mem::take(&mut *lock(&self.resources));
        // An error means that a kernel has trapped already, which stops all others too.
        known.iter().filter_map(Weak::upgrade).for_each(|resources| drop(resources.revoke()));
    }

    pub(super) fn add_gin_probe(&self, probe: GinProbe) {
        let mut probes = lock(&self.gin_probes);
        probes.retain(|known| known().is_some());
        probes.push(probe);
    }

    pub(super) fn gin(&self) -> Vec<GinStatus> {
        lock(&self.gin_probes).iter().filter_map(|probe| probe()).collect()
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let same_device = |other: &Arc<Self>| other.device == self.device && other.mesh.job_id() != self.mesh.job_id();
        let elsewhere =
            all().into_iter().filter(same_device).flat_map(|other| other.scan()).max_by_key(|wait| wait.age);
        let gin = self.gin();
        let (in_flight, proxy_held) = (gin.iter().map(GinStatus::in_flight).sum(), gin.iter().any(|gin| gin.held));
        Snapshot { waits: self.scan(), elsewhere, in_flight, proxy_held, setup: self.setup.clone() }
    }

    /// Takes a last look, and never touches the wait table again.
    pub(super) fn finish(&self) {
        let unfinished = self.scan();
        if lock(&self.slots).take().is_none() {
            return;
        }
        self.has_finished.store(true, Ordering::Relaxed);
        if let Some(tracer) = &self.tracer {
            let now = Instant::now();
            unfinished.iter().for_each(|wait| tracer.wait(wait.clone(), now - wait.age));
            tracer.flush();
        }
        if self.failure.error().is_some() {
            self.publish(if self.failure.is_expected() { Verdict::END } else { Verdict::STOP });
            self.table.keep();
        }
    }
}

fn all() -> Vec<Arc<Rank>> {
    lock(&RANKS).iter().filter_map(Weak::upgrade).collect()
}
