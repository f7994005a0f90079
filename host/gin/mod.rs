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
use crate::bootstrap::Mesh;
use crate::comm::Failure;
use crate::driver::Device;
use crate::error::Result;
use crate::faults::knob;
use crate::net::{Region, RegionId};
use crate::settings::{self, GinBackend, Settings};
use crate::stopwatch::Stopwatch;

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

    /// Sends what kernels have left behind, and ends the proxy.
    pub(crate) fn shutdown(&self) {
        if let Some(proxy) = self.0.proxy.get() {
            self.0.settle(proxy);
            if !self.0.linger(proxy, |work| self.0.is_drained(work)) {
                log!(WARN, "rank {}: the network closes with GIN transfers still queued", self.0.mesh.rank());
            }
            proxy.stop();
        }
    }
}

impl State {
    /// How long giving something up waits while nothing moves, as when a peer has stopped reading.
    const LINGER: Duration = Duration::from_secs(5);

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

    /// Waits until the commands that kernels have posted no longer need this rank's memory, and returns whether the
    /// copy engine is through with them. A kernel may end without a flush, and its last signal must still leave.
    fn settle(&self, proxy: &Proxy) -> bool {
        let is_over = || self.failure.has_failed() || proxy.has_stopped();
        let marks = proxy.visit(|work| work.marks());
        let limit = if self.failure.has_failed() { Some(Self::LINGER) } else { self.settings.timeout };
        let has_copied = proxy.wait_until(limit, |work| work.has_copied(&marks, is_over()));
        if !self.linger(proxy, |work| is_over() || work.has_sent(&marks)) {
            log!(WARN, "rank {}: GIN transfers that nobody flushed may be cut short", self.mesh.rank());
        }
        has_copied
    }

    /// Waits until `is_met` for as long as the network keeps moving, up to the timeout. Returns whether it was met.
    fn linger(&self, proxy: &Proxy, is_met: impl Fn(&Work) -> bool) -> bool {
        let (started, patience) = (Instant::now(), knob("gin_linger_ms").map_or(Self::LINGER, Duration::from_millis));
        let (mut quiet_since, mut stopwatch) = (started, Stopwatch::start(Duration::from_millis(50)));
        let mut is_stuck = |work: &Work| {
            let now = Instant::now();
            quiet_since = (quiet_since + stopwatch.lost(now)).max(work.last_traffic.unwrap_or(started));
            now - quiet_since > patience
        };
        let mut was_met = false;
        proxy.wait_until(self.settings.timeout, |work| {
            was_met = is_met(work);
            was_met || is_stuck(work)
        });
        was_met
    }

    /// Whether the transport has got rid of all that it ever will.
    fn is_drained(&self, work: &Work) -> bool {
        self.failure.has_failed() || work.is_transport_idle()
    }
}
