//! The host's side of GIN: its state in a device communicator, and the proxy that serves kernels' queues.
//!
//! ```text
//! kernel ── LSA peer ─────────────────────────────► its own stores
//!        ├─ LSA peer, large ─► queue ─► engine ───► a copy engine
//!        └─ any other peer ──► queue ─► relay ─► outbox ─► transport, or with GDAKI straight to the NIC
//! ```
//! Nothing starts before the first device communicator that asks for GIN, and the transport only if one needs it.

mod affinity;
mod chaos;
mod command;
mod create;
mod engine;
mod faulty;
mod gdaki;
mod layout;
mod outbox;
mod pinned;
mod proxy;
mod regions;
mod relay;
mod ring;
mod signals;
mod sources;
mod trial;
mod turn_clock;
mod work;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

pub(crate) use create::DevCommGuard;
pub(crate) use gdaki::survey as survey_gdaki;
pub(crate) use layout::resource_bytes;
pub(crate) use regions::WindowGuard;
use symlane_device_api::host_api::GinType;

use self::proxy::Proxy;
use self::work::Work;
use crate::bootstrap::{Mesh, name_ranks};
use crate::comm::Failure;
use crate::driver::Device;
use crate::error::{Error, Result};
use crate::net::{Region, RegionId};
use crate::settings::{self, GinBackend, Settings};
use crate::stopwatch::Stopwatch;
use crate::watch::ReportTimes;

/// Below this a few threads finish sooner than a copy engine that has to be woken.
const DEFAULT_ENGINE_BYTES: u64 = 256 << 10;

/// One rank's GIN state in a communicator.
pub(crate) struct CommGin(Arc<State>);

/// What the guards of windows and device communicators share with it.
struct State {
    mesh: Arc<Mesh>,
    failure: Arc<Failure>,
    device: Device,
    settings: Settings,
    lsa_size: usize,
    /// Zero for never.
    engine_bytes: u64,
    /// With `SYMLANE_GIN=gdaki`. The proxy then serves only the copy engine.
    nic: Option<Arc<gdaki::Nic>>,
    proxy: OnceLock<Proxy>,
    /// Every live window and signal table. Take this lock before the proxy's.
    regions: Mutex<BTreeMap<RegionId, Region>>,
    /// Relaxed: only collective calls use it, and they do not overlap.
    is_connected: AtomicBool,
    /// Relaxed: it only spares a visit to the proxy, whose lock orders the queues themselves.
    has_dormant: AtomicBool,
}

impl CommGin {
    /// Involves no peer, and starts nothing.
    pub(crate) fn new(
        mesh: &Arc<Mesh>,
        failure: &Arc<Failure>,
        device: &Device,
        settings: &Settings,
        lsa_size: usize,
    ) -> Result<Self> {
        let engine_bytes = settings::number("SYMLANE_GIN_ENGINE_BYTES", 0..=layout::MOST_WINDOW_BYTES)?;
        let nic =
            (settings.gin == Some(GinBackend::Gdaki)).then(|| gdaki::Nic::open(mesh, settings, device)).transpose()?;
        Ok(Self(Arc::new(State {
            mesh: mesh.clone(),
            failure: failure.clone(),
            device: *device,
            settings: settings.clone(),
            lsa_size,
            engine_bytes: engine_bytes.unwrap_or(DEFAULT_ENGINE_BYTES),
            nic,
            proxy: OnceLock::new(),
            regions: Mutex::default(),
            is_connected: AtomicBool::new(false),
            has_dormant: AtomicBool::new(false),
        })))
    }

    pub(crate) fn gin_type(&self) -> u32 {
        if self.0.settings.gin == Some(GinBackend::Gdaki) { GinType::GDAKI.0 } else { GinType::PROXY.0 }
    }

    /// Has the proxy watch the queues of dormant device communicators from now on.
    pub(crate) fn wake(&self) {
        if let Some(proxy) = self.0.proxy.get().filter(|_| self.0.has_dormant.swap(false, Ordering::Relaxed)) {
            proxy.visit(|work| work.queues.values_mut().for_each(|queues| queues.dormant = false));
        }
    }

    /// Waits until all that kernels have posted has landed, or its receiver has left.
    pub(crate) fn deliver(&self) {
        self.0.nic.iter().for_each(|nic| nic.drain());
        if let Some(proxy) = self.0.proxy.get() {
            self.0.settle(proxy);
            proxy.visit(Work::probe_receivers);
            self.0.await_transfers(proxy, |work| work.is_probe_over(&self.0.mesh));
        }
    }

    /// Ends the proxy's thread, and frees nothing.
    pub(crate) fn pause(&self) {
        self.0.proxy.get().inspect(|proxy| proxy.end_thread());
    }

    /// Ends the proxy, and closes the transport.
    pub(crate) fn stop(&self) {
        self.0.proxy.get().inspect(|proxy| proxy.stop());
    }
}

impl State {
    /// The NIC that kernels drive themselves, if any peer needs one.
    fn gdaki(&self) -> Option<&Arc<gdaki::Nic>> {
        self.nic.as_ref().filter(|_| self.needs_network())
    }

    fn is_chaotic(&self) -> bool {
        self.settings.chaos_seed.is_some()
    }

    fn needs_network(&self) -> bool {
        self.mesh.size() > self.lsa_size || self.is_chaotic()
    }

    /// Waits until the commands that kernels have posted no longer need this rank's memory. A kernel may end without a
    /// flush, and its last signal must still leave.
    fn settle(&self, proxy: &Proxy) {
        let marks = proxy.visit(|work| work.marks());
        self.await_transfers(proxy, |work| work.has_passed(&marks, &self.mesh));
        // A copy that the driver has cannot be taken back, whatever has failed. An error means that it has ended too.
        proxy.visit(|work| work.busy_streams()).iter().for_each(|stream| drop(stream.synchronize()));
    }

    /// Waits until `is_met` or a failure. Like a kernel's wait, it is reported when long and fails at the user's limit.
    fn await_transfers(&self, proxy: &Proxy, is_met: impl Fn(&Work) -> bool) {
        let (mut started, mut stopwatch) = (Instant::now(), Stopwatch::start(Duration::from_secs(1)));
        let mut reports = ReportTimes::default();
        let is_over = |work: &Work| self.failure.has_failed() || proxy.has_stopped() || is_met(work);
        while !proxy.wait_until(Some(Duration::from_millis(100)), is_over) {
            started += stopwatch.lost(Instant::now());
            let (waited, rank) = (started.elapsed(), self.mesh.rank());
            let transfers = || {
                let peers: Vec<_> = proxy.visit(|work| work.status()).backlog.iter().map(|(peer, _)| *peer).collect();
                if peers.is_empty() {
                    "GIN's transfers".into()
                } else {
                    format!("GIN's transfers to {}", name_ranks(peers))
                }
            };
            if let Some(limit) = self.mesh.wait_limit().filter(|limit| waited >= limit.duration()) {
                self.failure.fail(Error::timeout(format!("the wait for {} outlasted {limit}", transfers())));
            } else if reports.is_due(waited) {
                log!(WARN, "rank {rank}: has waited {} s for {}, and goes on waiting", waited.as_secs(), transfers());
            }
        }
    }

    /// Whether the transport has got rid of all that it ever will.
    fn is_drained(&self, work: &Work) -> bool {
        self.failure.has_failed() || work.is_transport_idle()
    }
}
