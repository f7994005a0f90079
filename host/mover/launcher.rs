//! A thread that launches the mover kernel on request. The driver may hold it for as long as it likes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use symlane_device_api::declare::DevicePtr;
use symlane_device_api::mover::MoverLaunch;

use super::{Kernel, Memory, Use};
use crate::base::error::{Context as _, Error, Result};
use crate::base::faults::knob;

/// A launch ends after about 0.2 ms without a job, and after 5 ms in all.
const IDLE_CYCLES: u32 = 400_000;
const MAX_CYCLES: u32 = 10_000_000;

/// How long the thread stays up after a launch. Waking it costs several launches.
const SPIN: Duration = Duration::from_micros(500);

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
    /// From a request until the end of its launch.
    is_busy: AtomicBool,
    has_run: AtomicBool,
    stop: AtomicBool,
    /// Why it has given up.
    error: OnceLock<Error>,
}

impl Launcher {
    pub(super) fn new(memory: &Arc<Memory>, kernel: &Result<Kernel>, purpose: Use, context: Context) -> Self {
        let (is_busy, has_run, stop, error) = Default::default();
        let (memory, kernel) = (memory.clone(), kernel.clone());
        let shared = Shared { memory, kernel, purpose, context, is_busy, has_run, stop, error };
        Self { shared: Arc::new(shared), thread: OnceLock::new() }
    }

    /// Asks for a launch, unless one is under way. That one may end first, so ask until the jobs are done.
    pub(super) fn request(&self) {
        let Shared { is_busy, error, .. } = &*self.shared;
        if is_busy.load(Ordering::Relaxed) || is_busy.swap(true, Ordering::Release) {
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
        self.shared.has_run.load(Ordering::Relaxed)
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
    fn serve(&self) {
        // Tests withhold launches, as a full GPU or a blocked hardware queue does.
        if knob(if self.context == Context::Program { "mover_starts" } else { "second_context" }) == Some(false) {
            return;
        }
        if let Err(why) = self.kernel.clone().and_then(|kernel| self.launch_on_request(kernel)) {
            // `is_busy` stays set, so nobody asks again.
            let _ = self.error.set(why);
        }
    }

    fn launch_on_request(&self, kernel: Kernel) -> Result<()> {
        let (device, mut stream) = (&self.memory.device, None);
        let mut launch = MoverLaunch {
            mover: DevicePtr::new(self.memory.device_address()),
            first_queue: self.purpose.queues().start as u32,
            state: 2 * self.purpose as u32 + self.context as u32,
            number: 0,
            idle_cycles: IDLE_CYCLES,
            max_cycles: MAX_CYCLES,
            awaits_claims: (self.context == Context::Program).into(),
        };
        if self.context == Context::Second {
            crate::base::faults::step("second_context")?;
            log!(INFO, "no kernel on {device} takes GIN's transfers, so a second context does");
        }
        while self.await_request() {
            launch.number = launch.number.wrapping_add(1);
            let blocks = self.memory.taken_of(self.purpose.queues()).len() as u32;
            // SAFETY: this thread keeps the memory until the kernel has ended, and the queues lie in it.
            unsafe { kernel.run(device, self.context, &mut stream, blocks, &launch) }?;
            self.has_run.store(true, Ordering::Relaxed);
            self.is_busy.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    /// False once it is to stop.
    fn await_request(&self) -> bool {
        let start = Instant::now();
        while !self.stop.load(Ordering::Relaxed) {
            if self.is_busy.load(Ordering::Acquire) {
                return true;
            }
            if start.elapsed() < SPIN { thread::yield_now() } else { thread::park() }
        }
        false
    }
}
