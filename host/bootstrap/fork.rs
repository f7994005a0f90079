//! Forked children, such as data loaders. They must not hold our links open after this process has died, nor take
//! its communicators for their own.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::os::fd::RawFd;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, Once};

use crate::base::sync::lock;

static LINKS: Mutex<BTreeSet<RawFd>> = Mutex::new(BTreeSet::new());
/// Relaxed: it changes only in a child, while that has one thread.
static FORKS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Held across a fork, so that the child sees a whole set.
    static HELD: Cell<Option<MutexGuard<'static, BTreeSet<RawFd>>>> = const { Cell::new(None) };
}

/// Differs between a process and every child that it forks from now on. Unlike the pid, it costs no system call.
pub(crate) fn fork_count() -> u32 {
    watch_forks();
    FORKS.load(Ordering::Relaxed)
}

fn watch_forks() {
    static HANDLERS: Once = Once::new();

    HANDLERS.call_once(|| {
        // SAFETY: the handlers are plain functions, and the C library forgets them if this library is unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    });
}

/// While this lives, a forked child does not share the socket. Drop it before the socket.
pub(super) struct NotInherited(RawFd);

impl NotInherited {
    pub(super) fn new(socket: RawFd) -> Self {
        watch_forks();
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
    FORKS.fetch_add(1, Ordering::Relaxed);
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
