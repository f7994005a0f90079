//! Plug-ins tear themselves down in exit handlers, while the proxies of communicators that were never destroyed would
//! still be calling them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

static LEAVE_ALL: OnceLock<fn()> = OnceLock::new();

/// Relaxed: it is set after the proxies have been joined.
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

/// Names the function that makes every communicator leave and ends its proxy.
pub(crate) fn before_plugins_end(leave_all: fn()) {
    LEAVE_ALL.get_or_init(|| leave_all);
}

/// Comes after a plug-in's `init`, since later handlers run first.
pub(super) fn precede_its_handlers() {
    extern "C" fn handler() {
        LEAVE_ALL.get().inspect(|leave_all| leave_all());
        HAS_ENDED.store(true, Ordering::Relaxed);
    }

    // SAFETY: the handler is a plain function, which the C library also runs if this library is unloaded.
    unsafe { libc::atexit(handler) };
}

/// Whether plug-ins must be left alone. An earlier exit handler of the program may still destroy a communicator.
pub(super) fn has_ended() -> bool {
    HAS_ENDED.load(Ordering::Relaxed)
}
