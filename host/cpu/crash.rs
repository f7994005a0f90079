//! Says which thread of which kernel made a bad access or overflowed its stack. The signal then takes its usual
//! course, so debuggers, core files and the program's own handlers work as before.

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use super::lanes::Running;

const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
const SIGNAL_STACK_BYTES: usize = 64 << 10;

static EARLIER_HANDLERS: OnceLock<[libc::sigaction; 2]> = OnceLock::new();

/// Room for the handler when a lane's stack is full. Empty if the thread already had such a stack.
pub(super) struct SignalStack(Vec<u8>);

impl SignalStack {
    pub(super) fn install() -> Self {
        EARLIER_HANDLERS.get_or_init(|| SIGNALS.map(take_over));
        // SAFETY: plain C structs; the memory stays in place until `drop` has withdrawn it.
        unsafe {
            let mut present: libc::stack_t = zeroed();
            libc::sigaltstack(null(), &raw mut present);
            if present.ss_flags & libc::SS_DISABLE == 0 {
                return Self(Vec::new());
            }
            let mut memory = Vec::<u8>::with_capacity(SIGNAL_STACK_BYTES);
            let stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: SIGNAL_STACK_BYTES };
            libc::sigaltstack(&raw const stack, null_mut());
            Self(memory)
        }
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        if self.0.capacity() > 0 {
            let none = libc::stack_t { ss_sp: null_mut(), ss_flags: libc::SS_DISABLE, ss_size: SIGNAL_STACK_BYTES };
            // SAFETY: withdraws this thread's own signal stack.
            unsafe { libc::sigaltstack(&raw const none, null_mut()) };
        }
    }
}

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

fn take_over(signal: c_int) -> libc::sigaction {
    // SAFETY: plain C structs, and a handler of the type that SA_SIGINFO calls.
    unsafe {
        let (mut ours, mut earlier): (libc::sigaction, libc::sigaction) = (zeroed(), zeroed());
        ours.sa_sigaction = on_fault as Handler as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &raw const ours, &raw mut earlier);
        earlier
    }
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes a valid `info`, which holds an address when its code is positive.
    let address = unsafe { ((*info).si_code > 0).then(|| (*info).si_addr() as usize) };
    if let (Some(lane), Some(address)) = (Running::try_get(), address) {
        report(lane, address);
    }
    let earlier = EARLIER_HANDLERS.get().map(|handlers| handlers[usize::from(signal == SIGNALS[1])]);
    // SAFETY: the earlier handler is called as its flags say that it expects. Without one, the default action ends
    // the process as soon as this returns.
    unsafe {
        match earlier.filter(|action| action.sa_sigaction > libc::SIG_IGN) {
            Some(action) if action.sa_flags & libc::SA_SIGINFO != 0 => {
                std::mem::transmute::<usize, Handler>(action.sa_sigaction)(signal, info, context);
            }
            Some(action) => std::mem::transmute::<usize, extern "C" fn(c_int)>(action.sa_sigaction)(signal),
            None => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}

fn report(lane: Running, address: usize) {
    let worker = lane.worker();
    let mut line = std::io::Cursor::new([0; 1024]);
    // A line that does not fit is cut short.
    let _ = if worker.is_stack_guard(address) {
        writeln!(line, "symlane: {}: {}", worker.describe_lane(), worker.describe_overflow())
    } else {
        writeln!(line, "symlane: {}: illegal memory access at {address:#x}", worker.describe_lane())
    };
    // SAFETY: writes the filled part of the buffer, with a call that signal handlers may make.
    unsafe { libc::write(libc::STDERR_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize) };
}
