//! Opening a network's C library, and reading its strings.

use std::ffi::{CStr, c_char};

/// Runs `load`, and undoes the signal handlers that a library installs meanwhile. Some of libfabric's providers take
/// over Ctrl-C and crashes that way.
pub(crate) fn keeping_signal_handlers<T>(load: impl FnOnce() -> T) -> T {
    let signals = [libc::SIGINT, libc::SIGTERM, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGABRT];
    // SAFETY: the handlers that are put back are those read a moment before.
    unsafe {
        let handlers = signals.map(|signal| {
            let mut handler = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut handler);
            (signal, handler)
        });
        let library = load();
        for (signal, handler) in handlers {
            libc::sigaction(signal, &handler, std::ptr::null_mut());
        }
        library
    }
}

/// # Safety
/// `string` must be null or a C string.
pub(crate) unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if string.is_null() { String::new() } else { unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned() }
}
