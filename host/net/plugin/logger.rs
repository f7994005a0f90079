//! Passing a plug-in's messages to our log, and its warnings to our errors, since its calls return only a code.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::LazyLock;

use symlane_device_api::net_plugin::Logger;

use crate::net::library::text;

unsafe extern "C" {
    /// In `logger.c`.
    fn symlane_net_logger(sink: unsafe extern "C" fn(c_int, *const c_char)) -> *const c_void;
}

thread_local! {
    static FIRST_WARNING: Cell<Option<String>> = const { Cell::new(None) };
    static IS_TRYING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn logger() -> Logger {
    // SAFETY: this is the one call.
    static ADDRESS: LazyLock<usize> = LazyLock::new(|| unsafe { symlane_net_logger(pass_on) } as usize);
    Logger(*ADDRESS as *const c_void)
}

unsafe extern "C" fn pass_on(level: c_int, message: *const c_char) {
    const WARNING: c_int = 2;
    const TRACE: c_int = 5;

    // SAFETY: `logger.c` passes a string.
    let message = unsafe { text(message) };
    let message = message.trim();
    if level == WARNING {
        // A plug-in may log from an exit handler, when the thread's variables are gone.
        let _ = FIRST_WARNING.try_with(|first| first.set(first.take().or_else(|| Some(message.into()))));
    }
    match level {
        WARNING if !IS_TRYING.get() => log!(WARN, "network plug-in: {message}"),
        TRACE => log!(TRACE, "network plug-in: {message}"),
        _ => log!(INFO, "network plug-in: {message}"),
    }
}

/// The first warning on this thread since the last look.
pub(super) fn take_warning() -> Option<String> {
    FIRST_WARNING.try_with(Cell::take).ok().flatten()
}

/// Runs calls that may well fail, and whose caller says so if it matters. Their warnings are logged as information.
pub(super) fn trying<T>(calls: impl FnOnce() -> T) -> T {
    let before = IS_TRYING.replace(true);
    let outcome = calls();
    IS_TRYING.set(before);
    outcome
}
