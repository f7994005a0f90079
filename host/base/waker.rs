//! Waking a thread that sleeps on descriptors.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};

use crate::base::error::{Context, Result};

/// Ends the current sleep of one thread, or else its next one.
#[derive(Clone, Debug)]
pub(crate) struct Waker(Arc<OwnedFd>);

impl Waker {
    pub(crate) fn new() -> Result<Self> {
        let event = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK).context("cannot make an eventfd")?;
        Ok(Self(Arc::new(event)))
    }

    pub(crate) fn wake(&self) {
        // It fails only when the count is full, and then the sleeper wakes anyway.
        let _ = rustix::io::write(&*self.0, &1u64.to_ne_bytes());
    }

    /// Forgets the wake-ups so far, for a thread that polls this among its own descriptors.
    pub(crate) fn reset(&self) {
        let _ = rustix::io::read(&*self.0, &mut [0; 8]);
    }

    /// Sleeps until woken, until one of `others` is readable, or for `limit`.
    pub(crate) fn sleep(&self, others: &[BorrowedFd<'_>], limit: Duration) {
        let descriptors = [self.0.as_fd()].into_iter().chain(others.iter().copied());
        let mut watched: Vec<_> = descriptors.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        // An interrupted sleep is only a short one.
        let _ = poll(&mut watched, Timespec::try_from(limit).ok().as_ref());
        if !watched[0].revents().is_empty() {
            self.reset();
        }
    }
}

impl AsFd for Waker {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
