//! A thread that launches the mover kernel on request. The driver may hold it for as long as it likes.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use symlane_device_api::declare::DevicePtr;
use symlane_device_api::mover::MoverLaunch;

use super::{Kernel, Memory, Use};
use crate::base::error::{Context as _, Error, Result};
use crate::base::faults::knob;

/// A launch ends after about 0.3 ms without a job, and after 5 ms in all.
const IDLE_CYCLES: u32 = 600_000;
const MAX_CYCLES: u32 = 10_000_000;

/// How often the thread asks the driver about a launch that has not ended, to learn of a fault.
const CHECK_PERIOD: Duration = Duration::from_millis(10);

/// How long dropping waits for the thread, which otherwise ends when the driver lets it.
const JOIN_LIMIT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Program,
    Second,
}

pub(super) struct Launcher {
    shared: Arc<Shared>,
    thread: OnceLock<Option<JoinHandle<()>>>,
}

struct Shared {
    memory: Arc<Memory>,
    kernel: Result<Kernel>,
    purpose: Use,
    context: Context,
    /// The number of the last launch that was asked for.
    requested: AtomicU32,
    stop: AtomicBool,
    /// Why it has given up.
    error: OnceLock<Error>,
}

impl Launcher {
    pub(super) fn new(memory: &Arc<Memory>, kernel: &Result<Kernel>, purpose: Use, context: Context) -> Self {
        let (requested, stop, error) = Default::default();
        let (memory, kernel) = (memory.clone(), kernel.clone());
        let shared = Shared { memory, kernel, purpose, context, requested, stop, error };
        Self { shared: Arc::new(shared), thread: OnceLock::new() }
    }

    /// Asks for a launch, unless one is under way. That one may end first, so ask until the jobs are done.
    pub(super) fn request(&self) {
        let (Shared { requested, error, .. }, ended) = (&*self.shared, self.shared.ended());
        let ask = || requested.compare_exchange(ended, ended.wrapping_add(1), Ordering::Release, Ordering::Relaxed);
        if requested.load(Ordering::Relaxed) != ended || ask().is_err() {
            return;
        }
        let start = || {
            let shared = self.shared.clone();
            let thread = thread::Builder::new().name("symlane-mover".into()).spawn(move || shared.serve());
            thread.context("cannot start a thread").map_err(|why| error.set(why)).ok()
        };
        self.thread.get_or_init(start).iter().for_each(|thread| thread.thread().unpark());
    }

    pub(super) fn has_run(&self) -> bool {
        self.shared.ended() != 0
    }

    pub(super) fn error(&self) -> Option<&Error> {
        self.shared.error.get()
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        let Some(thread) = self.thread.take().flatten() else { return };
        self.shared.stop.store(true, Ordering::Relaxed);
        thread.thread().unpark();
        let start = Instant::now();
        while !thread.is_finished() && start.elapsed() < JOIN_LIMIT {
            thread::sleep(Duration::from_micros(100));
        }
        if thread.is_finished() {
            // A panic there has already been printed.
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn state(&self) -> u32 {
        2 * self.purpose as u32 + self.context as u32
    }

    /// Relaxed: streams order the launches.
    fn ended(&self) -> u32 {
        self.memory.ended(self.state()).load(Ordering::Relaxed)
    }

    fn serve(&self) {
        // Tests withhold launches, as a full GPU or a blocked hardware queue does.
        if knob(if self.context == Context::Program { "mover_starts" } else { "second_context" }) == Some(false) {
            return;
        }
        if let Err(why) = self.kernel.clone().and_then(|kernel| self.launch_on_request(kernel)) {
            // That launch never ends, so nobody asks again.
            let _ = self.error.set(why);
        }
    }

    fn launch_on_request(&self, kernel: Kernel) -> Result<()> {
        let (device, mut stream) = (&self.memory.device, None);
        let mut launch = MoverLaunch {
            mover: DevicePtr::new(self.memory.device_address()),
            first_queue: self.purpose.queues().start as u32,
            state: self.state(),
            number: 0,
            idle_cycles: IDLE_CYCLES,
            max_cycles: MAX_CYCLES,
            awaits_claims: (self.context == Context::Program).into(),
        };
        if self.context == Context::Second {
            crate::base::faults::step("second_context")?;
            log!(INFO, "no kernel on {device} takes GIN's transfers, so a second context does");
        }
        while !self.stop.load(Ordering::Relaxed) {
            let requested = self.requested.load(Ordering::Acquire);
            if requested != launch.number {
                launch.number = requested;
                let blocks = self.memory.taken_of(self.purpose.queues()).len() as u32;
                // SAFETY: this thread keeps the memory until the kernel has ended, and the queues lie in it.
                unsafe { kernel.launch(device, self.context, &mut stream, blocks, &launch) }?;
                // It sleeps, and not in the driver, which spins: the proxy's threads have better use for the core.
                thread::park_timeout(CHECK_PERIOD);
            } else if self.ended() == requested || stream.as_ref().map_or(Ok(true), |stream| stream.is_idle())? {
                thread::park();
            } else {
                thread::park_timeout(CHECK_PERIOD);
            }
        }
        stream.map_or(Ok(()), |stream| stream.synchronize())
    }
}
