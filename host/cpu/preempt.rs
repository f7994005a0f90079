//! Takes the time slice away from a lane that never switches, such as one that polls a `volatile` word.
//!
//! A timer interrupts each busy thread. If the same lane has run without a break since the last tick, the signal
//! handler lets the other lanes run. The interrupted registers wait on that lane's stack until the handler returns.

use std::ffi::{c_int, c_void};
use std::mem::zeroed;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use super::lanes::Running;
use super::valgrind;

/// It is ignored by default, and debuggers pass it on in silence.
const SIGNAL: c_int = libc::SIGURG;
/// In the thread's own CPU time, so a thread that sleeps or is stopped gets no ticks.
const TICK_NANOS: i64 = 5_000_000;
/// The time slice of the lane after one that was interrupted, since all of a block's lanes may be polling.
const SHORT_SLICE_NANOS: i64 = 50_000;

struct Timer(libc::timer_t);

impl Timer {
    /// One that signals the calling thread.
    fn new(clock: libc::clockid_t) -> Option<Self> {
        // SAFETY: plain C structs, filled in as timer_create asks.
        unsafe {
            let (mut event, mut timer): (libc::sigevent, libc::timer_t) = (zeroed(), zeroed());
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = SIGNAL;
            event.sigev_notify_thread_id = libc::gettid();
            (libc::timer_create(clock, &raw mut event, &raw mut timer) == 0).then(|| Self(timer))
        }
    }

    fn set(&self, first_nanos: i64, then_nanos: i64) {
        let span = |tv_nsec| libc::timespec { tv_sec: 0, tv_nsec };
        let times = libc::itimerspec { it_value: span(first_nanos), it_interval: span(then_nanos) };
        // SAFETY: our own timer. Signal handlers may make this call.
        unsafe { libc::timer_settime(self.0, 0, &raw const times, null_mut()) };
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: our own timer.
        unsafe { libc::timer_delete(self.0) };
    }
}

pub(super) struct Preemption {
    _ticks: Timer,
    short_slice: Timer,
    /// The machine code of the program or library that holds the kernel. Elsewhere a lane may hold a lock.
    kernel_code: Range<usize>,
    /// The count of [`Running::stretch`] at which the next signal ends a time slice.
    overdue_stretch: u64,
}

impl Preemption {
    /// `None` if the program has its own use for the signal, or the system has no timers left.
    pub(super) fn start() -> Option<Self> {
        static HANDLED: LazyLock<bool> = LazyLock::new(|| !valgrind::is_running() && install_handler());
        if !*HANDLED {
            return None;
        }
        let (ticks, short_slice) = (Timer::new(libc::CLOCK_THREAD_CPUTIME_ID)?, Timer::new(libc::CLOCK_MONOTONIC)?);
        // SAFETY: changes the mask of this thread, which is ours, for this one signal.
        unsafe {
            let mut only_ours = zeroed();
            libc::sigaddset(&raw mut only_ours, SIGNAL);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const only_ours, null_mut());
        }
        ticks.set(TICK_NANOS, TICK_NANOS);
        Some(Self { _ticks: ticks, short_slice, kernel_code: 0..0, overdue_stretch: 0 })
    }

    pub(super) fn allow_in_code_around(&mut self, address: usize) {
        if !self.kernel_code.contains(&address) {
            self.kernel_code = segment_around(address);
        }
    }
}

fn install_handler() -> bool {
    // SAFETY: plain C structs, and a handler of the type that SA_SIGINFO calls.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(SIGNAL, null(), &raw mut action);
        if action.sa_sigaction > libc::SIG_IGN {
            log!(WARN, "SIGURG is in use, so a lane that polls without atomics or fences will stop its block");
            return false;
        }
        action.sa_sigaction = on_tick as *const () as usize;
        // Other lanes run before the handler returns, and must be open to the signal too.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_NODEFER;
        libc::sigaction(SIGNAL, &raw const action, null_mut()) == 0
    }
}

/// The loaded segment that holds `address`.
fn segment_around(address: usize) -> Range<usize> {
    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, wanted: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and the pointer that `segment_around` gave it.
        let (object, wanted) = unsafe { (&*object, &mut *wanted.cast::<Range<usize>>()) };
        // SAFETY: as above.
        let headers = unsafe { std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
        for header in headers.iter().filter(|header| header.p_type == libc::PT_LOAD) {
            let start = object.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            let segment = start..start + header.p_memsz as usize;
            if segment.contains(&wanted.start) {
                *wanted = segment;
                return 1;
            }
        }
        0
    }

    let mut found = address..address;
    // SAFETY: `visit` uses the pointer only during this call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}

fn interrupted_at(context: &libc::ucontext_t) -> usize {
    #[cfg(target_arch = "x86_64")]
    return context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    return context.uc_mcontext.pc as usize;
}

extern "C" fn on_tick(_: c_int, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    let Some(lane) = Running::try_get().filter(|lane| lane.is_in_kernel()) else { return };
    // From here on a second signal returns above.
    let stretch = lane.stretch();
    lane.leave_kernel();
    let Some(preemption) = &mut lane.worker().preemption else { return lane.resume_kernel() };
    // Going back to the kernel, this lane or the next, begins the stretch with this number.
    let overdue = std::mem::replace(&mut preemption.overdue_stretch, stretch + 2) == stretch;
    // SAFETY: the system passes the interrupted context.
    if overdue && preemption.kernel_code.contains(&interrupted_at(unsafe { &*context })) {
        // SAFETY: this thread's errno, which other lanes may change.
        let errno = unsafe { *libc::__errno_location() };
        lane.give_up_if_failed();
        if lane.worker().block.has_ready_lanes() {
            if let Some(preemption) = &lane.worker().preemption {
                preemption.short_slice.set(SHORT_SLICE_NANOS, 0);
            }
            lane.yield_slice();
        }
        // SAFETY: as above.
        unsafe { *libc::__errno_location() = errno };
    }
    lane.resume_kernel();
}
