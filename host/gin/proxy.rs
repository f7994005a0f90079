//! The proxy's thread: when it spins, when it sleeps, and how other threads get at its work.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::pinned::Doorbell;
use super::ring::Ring;
use super::step_clock::StepClock;
use super::work::Work;
use crate::base::error::{Context, Error, ErrorKind, Result};
use crate::base::failure::Failure;
use crate::base::sync::lock;
use crate::base::waker::Waker;
use crate::driver::{Device, Platform};
use crate::net::Transport;
use crate::watch::{GinStatus, Tracer};

/// How the proxy waits for more to do.
#[derive(Clone, Copy)]
struct Pace {
    /// How long it spins after the last event, and from when on it offers its core to others while it does.
    spin: Duration,
    share_after: Duration,
    /// Whether kernels can wake it.
    has_doorbell: bool,
}

impl Pace {
    /// Kernels on the CPU need the cores, and ring.
    const CPU: Self = Self { spin: Duration::from_micros(30), share_after: Duration::ZERO, has_doorbell: true };
    /// A GPU cannot ring, so the proxy stays up across the gaps of a running job, such as a training step's.
    const GPU: Self =
        Self { spin: Duration::from_millis(400), share_after: Duration::from_micros(100), has_doorbell: false };

    /// A command waits at most a 64th of the time since the spinning ended, and never more than this. Each look can
    /// cost 60 µs in a virtual machine, and an idle rank must stay under 1% of a core.
    const LONGEST_POLL: Duration = Duration::from_millis(10);
    const LONGEST_SLEEP: Duration = Duration::from_secs(1);

    fn sleep(self, idle: Duration, expects_commands: bool) -> Duration {
        let poll = (idle.saturating_sub(self.spin) / 64).min(Self::LONGEST_POLL);
        if self.has_doorbell || !expects_commands { Self::LONGEST_SLEEP } else { poll }
    }
}

struct Shared {
    /// The thread holds this even while it sleeps, and gives it up when there are visitors.
    work: Mutex<Work>,
    visitors: AtomicUsize,
    stop: AtomicBool,
    /// Whether the thread has stopped spinning. Clearing it makes that start again. Relaxed: it is only a hint.
    is_drowsy: AtomicBool,
    doorbell: Arc<Doorbell>,
    /// What the thread sleeps on until there is a transport.
    waker: Waker,
    device: Device,
    failure: Arc<Failure>,
    status: Mutex<GinStatus>,
    steps: StepClock,
}

pub(super) struct Proxy {
    shared: Arc<Shared>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Proxy {
    pub(super) fn start(device: &Device, failure: &Arc<Failure>, tracer: Option<Arc<Tracer>>) -> Result<Self> {
        crate::base::faults::step("gin_proxy")?;
        let waker = Waker::new()?;
        let mut work = Work::default();
        work.tracer = tracer;
        let shared = Arc::new(Shared {
            status: Mutex::new(work.status()),
            steps: StepClock::new(),
            work: Mutex::new(work),
            visitors: AtomicUsize::new(0),
            stop: AtomicBool::new(false),
            is_drowsy: AtomicBool::new(false),
            doorbell: Arc::new(Doorbell::new(waker.clone())),
            waker,
            device: *device,
            failure: failure.clone(),
        });
        let pace = if device.platform() == Platform::Cpu { Pace::CPU } else { Pace::GPU };
        let (theirs, node) = (shared.clone(), device.numa_node());
        let thread = std::thread::Builder::new().name("symlane-proxy".into()).spawn(move || {
            node.into_iter().for_each(super::affinity::move_to_node);
            // This only spares each driver call a change of context. The calls report what is wrong with the device.
            let _ = theirs.device.make_current();
            if catch_unwind(AssertUnwindSafe(|| theirs.run(pace))).is_err() {
                theirs.failure.fail(Error::internal("the GIN proxy panicked"));
            }
        });
        Ok(Self { shared, thread: Mutex::new(Some(thread.context("cannot start the GIN proxy")?)) })
    }

    pub(super) fn doorbell(&self) -> &Arc<Doorbell> {
        &self.shared.doorbell
    }

    /// Has the thread poll closely again, since the host has launched a kernel that will post.
    pub(super) fn alert(&self) {
        if self.shared.is_drowsy.swap(false, Ordering::Relaxed) {
            self.shared.doorbell.ring();
        }
    }

    /// Runs `visit` between two steps of the thread. What it changes shows in the status at once.
    pub(super) fn visit<T>(&self, visit: impl FnOnce(&mut Work) -> T) -> T {
        let mut work = self.interrupt();
        let result = visit(&mut work);
        self.shared.publish_status(&work);
        result
    }

    /// False without a transport.
    pub(super) fn ask_transport(&self, ask: impl FnOnce(&dyn Transport) -> bool) -> bool {
        self.interrupt().outbox.as_ref().is_some_and(|outbox| ask(&*outbox.transport))
    }

    /// Holds the thread between two steps.
    fn interrupt(&self) -> MutexGuard<'_, Work> {
        // The doorbell's lock and system call order the count before the thread's next look at it.
        self.shared.visitors.fetch_add(1, Ordering::SeqCst);
        self.shared.doorbell.ring();
        let work = lock(&self.shared.work);
        self.shared.visitors.fetch_sub(1, Ordering::SeqCst);
        work
    }

    /// Waits until `is_met`, and returns whether it was within `limit`.
    pub(super) fn wait_until(&self, limit: Option<Duration>, mut is_met: impl FnMut(&Work) -> bool) -> bool {
        let started = Instant::now();
        while !is_met(&self.interrupt()) {
            if limit.is_some_and(|limit| started.elapsed() > limit) {
                return false;
            }
            std::thread::sleep((started.elapsed() / 4).clamp(Duration::from_micros(50), Duration::from_millis(10)));
        }
        true
    }

    /// The state of the queues a moment ago. It never waits for the thread, which may be waiting for an SDMA engine.
    pub(super) fn status(&self) -> GinStatus {
        GinStatus { held: self.shared.steps.is_held(Instant::now()), ..lock(&self.shared.status).clone() }
    }

    /// Closes the transport, and goes on without one.
    pub(super) fn disconnect(&self) {
        self.visit(|work| {
            self.shared.doorbell.rewire(self.shared.waker.clone());
            work.outbox = None;
            work.regions.clear();
        });
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.shared.stop.load(Ordering::SeqCst)
    }

    pub(super) fn end_thread(&self) {
        self.shared.stop.store(true, Ordering::SeqCst);
        self.shared.doorbell.ring();
        if let Some(thread) = lock(&self.thread).take() {
            // The thread has reported its own panic.
            let _ = thread.join();
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.end_thread();
        self.disconnect();
    }
}

impl Shared {
    const STATUS_PERIOD: Duration = Duration::from_millis(100);

    fn run(&self, pace: Pace) {
        let mut work = lock(&self.work);
        let (mut last_event, mut last_status) = (Instant::now(), Instant::now());
        let mut is_status_stale = false;
        while !self.stop.load(Ordering::SeqCst) {
            if self.visitors.load(Ordering::SeqCst) != 0 {
                drop(work);
                while self.visitors.load(Ordering::SeqCst) != 0 {
                    std::thread::yield_now();
                }
                work = lock(&self.work);
            }
            let now = Instant::now();
            if is_status_stale && now - last_status >= Self::STATUS_PERIOD {
                self.publish_status(&work);
                (last_status, is_status_stale) = (now, false);
            }
            if self.failure.has_failed() {
                self.rest();
            } else if self.step(&mut work, now) {
                // The first transfer after a pause must not wait for the status to be written.
                (last_event, last_status) = (now, if is_status_stale { last_status } else { now });
                is_status_stale = true;
            } else if now - last_event < pace.share_after {
                std::hint::spin_loop();
            } else if now - last_event < pace.spin && work.expects_commands() {
                std::thread::yield_now();
            } else {
                let limit = pace.sleep(now - last_event, work.expects_commands()).min(work.sleep_limit(now));
                self.is_drowsy.store(!pace.has_doorbell, Ordering::Relaxed);
                self.sleep(&mut work, if is_status_stale { limit.min(Self::STATUS_PERIOD) } else { limit });
                if !pace.has_doorbell && !self.is_drowsy.swap(false, Ordering::Relaxed) {
                    last_event = Instant::now();
                }
            }
        }
    }

    fn publish_status(&self, work: &Work) {
        let status = work.status();
        *lock(&self.status) = status;
    }

    fn step(&self, work: &mut Work, now: Instant) -> bool {
        self.steps.time(now, || work.step(now)).unwrap_or_else(|error| {
            if error.kind() == ErrorKind::Remote {
                self.failure.fail_for_peer(error)
            } else {
                self.failure.fail(error)
            }
            true
        })
    }

    fn sleep(&self, work: &mut Work, limit: Duration) {
        if work.rings().all(Ring::doze) {
            match &mut work.outbox {
                Some(outbox) => outbox.transport.sleep(limit),
                None => self.waker.sleep(&[], limit),
            }
        }
        work.rings().for_each(Ring::rouse);
    }

    /// After a failure nothing more is sent or received: kernels now go on with bad data, which must reach nobody.
    fn rest(&self) {
        self.doorbell.rewire(self.waker.clone());
        if self.visitors.load(Ordering::SeqCst) == 0 && !self.stop.load(Ordering::SeqCst) {
            self.waker.sleep(&[], Pace::LONGEST_SLEEP);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::engine::{Engine, EngineQueue};
    use super::super::pinned::QueueMemory;
    use super::super::work::Queues;
    use super::*;

    #[test]
    fn the_status_is_there_from_the_start_and_follows_each_visit() {
        let device = Platform::Cpu.device(0).unwrap();
        let proxy = Proxy::start(&device, &Arc::default(), None).unwrap();
        assert_eq!(proxy.status().queues.len(), 0);

        let ring = Ring::new(QueueMemory::new(&device, 2, proxy.doorbell()).unwrap(), 0);
        let queues = Queues { engine: Some(EngineQueue::new(Engine::Proxy, ring)), relay: None, dormant: false };
        proxy.visit(|work| work.queues.insert(1, queues));
        assert_eq!(proxy.status().queues.len(), 1);
    }
}
