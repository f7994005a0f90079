//! Keeps forked children, such as data loaders, from holding our links open after this process has died.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::os::fd::RawFd;
use std::sync::{Mutex, MutexGuard, Once};

use crate::sync::lock;

static LINKS: Mutex<BTreeSet<RawFd>> = Mutex::new(BTreeSet::new());

thread_local! {
    /// Held across a fork, so that the child sees a whole set.
    static HELD: Cell<Option<MutexGuard<'static, BTreeSet<RawFd>>>> = const { Cell::new(None) };
}

/// While this lives, a forked child does not share the socket. Drop it before the socket.
pub(super) struct NotInherited(RawFd);

impl NotInherited {
    pub(super) fn new(socket: RawFd) -> Self {
        static HANDLERS: Once = Once::new();

        HANDLERS.call_once(|| {
            // SAFETY: the handlers are plain functions, and the C library forgets them if this library is unloaded.
            unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        });
        lock(&LINKS).insert(socket);
        Self(socket)
    }
}

impl Drop for NotInherited {
    fn drop(&mut self) {
        lock(&LINKS).remove(&self.0);
    }
}

extern "C" fn before() {
    let _ = HELD.try_with(|held| held.set(Some(lock(&LINKS))));
}

extern "C" fn in_parent() {
    let _ = HELD.try_with(Cell::take);
}

extern "C" fn in_child() {
    let Ok(Some(links)) = HELD.try_with(Cell::take) else { return };
    // SAFETY: these calls are safe after a fork. Each number stays open, so its owner still closes only its own.
    unsafe {
        let null = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR | libc::O_CLOEXEC);
        if null >= 0 {
            for &link in links.iter() {
                libc::dup3(null, link, libc::O_CLOEXEC);
            }
            libc::close(null);
        }
    }
}
