//! The ways out of a communicator: destroy, abort, drop, and the end of the process.
//!
//! None of them is a failure. Each has the peers confirm what this rank has sent, and then says goodbye. So a peer that
//! is still waiting for this rank after the goodbye knows that it waits in vain.

use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, Once, Weak, mpsc};
use std::time::Duration;

use super::Comm;
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::bootstrap::{Departure, fork_count};
use crate::driver::Platform;

/// How long an abort, or a destroy after a failure, waits for peers and kernels before it leaves them to a thread.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Every communicator of this process, with the [`fork_count`] at which it was made.
static LIVE: Mutex<Vec<(u32, Weak<Comm>)>> = Mutex::new(Vec::new());

impl Comm {
    /// Makes this rank leave in order if the process exits first.
    pub(super) fn leave_at_exit(self: &Arc<Self>) {
        static HANDLER: Once = Once::new();

        if self.topology.device.platform() != Platform::Cpu {
            // The driver is loaded by now, so this runs before its own handler takes pinned memory and streams away.
            // SAFETY: the handler is a plain function, which the C library also runs if this library is unloaded.
            HANDLER.call_once(|| _ = unsafe { libc::atexit(before_the_driver_ends) });
        }
        crate::net::before_plugins_end(|| leave_all(|_| true));
        let mut live = lock(&LIVE);
        live.retain(|(_, known)| known.strong_count() > 0);
        live.push((fork_count(), Arc::downgrade(self)));
    }

    /// Ends this rank's host calls, and leaves. If a kernel turns out to be at work, the communicator fails.
    pub(crate) fn abort(self: &Arc<Self>) {
        self.topology.failure.abort();
        let comm = self.clone();
        within_bounds(move || comm.say_goodbye());
    }

    /// Gives the library's kernels a while to end after a revoke.
    pub(crate) fn quiesce(&self) {
        let collectives = self.collectives.clone();
        within_bounds(move || collectives.finish());
    }

    /// Lets go of the communicator and of the `resources` made from it. Returns a failure that no call has returned.
    ///
    /// The user of a healthy communicator has waited for the kernels. After a failure or an abort they may still be
    /// running, and the only way to wait for them also waits for unrelated work.
    pub(crate) fn dispose(self: Arc<Self>, resources: impl Send + 'static) -> Result<()> {
        let failure = self.topology.failure.clone();
        failure.give_up();
        self.watch.poll();
        if failure.error().is_none() {
            self.collectives.finish();
            drop(resources);
            self.say_goodbye();
        } else {
            within_bounds(move || {
                self.say_goodbye();
                // An error here means that the device has already stopped its kernels.
                let _ = self.topology.device.synchronize();
                drop(resources);
            });
        }
        failure.take_unheard()
    }

    fn say_goodbye(&self) {
        self.watch.poll();
        self.gin.deliver();
        self.topology.mesh.say_goodbye(if self.topology.failure.is_aborted() {
            Departure::Aborted
        } else {
            Departure::Destroyed
        });
    }
}

impl Drop for Comm {
    fn drop(&mut self) {
        self.topology.failure.give_up();
        self.collectives.finish();
        self.say_goodbye();
        self.topology.mesh.close();
    }
}

/// Runs `work` on a thread, which may outlast this call.
fn within_bounds(work: impl FnOnce() + Send + 'static) {
    let (done, finished) = mpsc::channel::<()>();
    // If no thread can be had, a leak is better than unmapping memory under a kernel.
    let work = ManuallyDrop::new(work);
    let thread = std::thread::Builder::new().name("symlane-leave".into()).spawn(move || {
        ManuallyDrop::into_inner(work)();
        drop(done);
    });
    if finished.recv_timeout(LONGEST_WAIT) == Err(mpsc::RecvTimeoutError::Disconnected) {
        let _ = thread.map(std::thread::JoinHandle::join);
    }
}

extern "C" fn before_the_driver_ends() {
    leave_all(|comm| comm.topology.device.platform() != Platform::Cpu);
}

/// Runs after the program's exit handlers and static destructors, which may still use a communicator on the CPU.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_THE_VERY_END: extern "C" fn() = {
    extern "C" fn run() {
        leave_all(|_| true);
    }
    run
};

fn leave_all(is_due: fn(&Comm) -> bool) {
    // In a forked child the lock's holder may not exist.
    let Some(live) = (if fork_count() == 0 { Some(lock(&LIVE)) } else { LIVE.try_lock().ok() }) else { return };
    let ours = live.iter().filter(|(forks, _)| *forks == fork_count());
    // Never dropped: freeing memory could wait for a kernel.
    let comms = ManuallyDrop::new(ours.filter_map(|(_, comm)| comm.upgrade()).collect::<Vec<_>>());
    drop(live);
    let leaving = || comms.iter().filter(|comm| is_due(comm));
    // Ranks of this process confirm each other's transfers, so none stops its proxy before all have delivered.
    for comm in leaving() {
        comm.watch.poll();
        comm.gin.deliver();
    }
    for comm in leaving() {
        comm.topology.mesh.say_goodbye(Departure::Exited);
        comm.watch.finish();
        comm.topology.mesh.close();
        comm.gin.pause();
    }
}
