//! Waiting on sockets with a deadline, and with an ear open for other reasons to stop.

use std::fmt::Display;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::base::error::{Context, Error, Result};

/// How long an abort, or news from the rendezvous, can go unnoticed. Events on the sockets end a wait at once.
pub(super) const SLICE: Duration = Duration::from_millis(50);

/// Waits for an event on `fds`, or for `limit`. A signal counts as an event.
pub(super) fn poll(fds: &mut [PollFd<'_>], limit: Option<Duration>) -> Result<usize> {
    let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
    match rustix::event::poll(fds, limit.as_ref()) {
        Err(rustix::io::Errno::INTR) => Ok(0),
        outcome => outcome.context("cannot wait on sockets"),
    }
}

pub(crate) struct Deadline<'a> {
    started: Instant,
    timeout: Option<Duration>,
    interrupt: &'a mut dyn FnMut() -> Result<()>,
}

impl<'a> Deadline<'a> {
    /// `interrupt` is asked now and then whether waiting still makes sense.
    pub(crate) fn new(timeout: Option<Duration>, interrupt: &'a mut dyn FnMut() -> Result<()>) -> Self {
        Self { started: Instant::now(), timeout, interrupt }
    }

    /// Fails if it is time to stop waiting for `what`.
    pub(crate) fn check(&mut self, what: impl Display) -> Result<()> {
        (self.interrupt)()?;
        match self.timeout {
            Some(timeout) if self.started.elapsed() >= timeout => Err(timed_out(timeout, what)),
            _ => Ok(()),
        }
    }

    /// Pauses before another try at `what`: briefly at first, longer the longer it has taken.
    pub(crate) fn pause(&mut self, what: impl Display) -> Result<()> {
        self.check(what)?;
        std::thread::sleep((self.started.elapsed() / 8).clamp(Duration::from_micros(200), SLICE));
        Ok(())
    }

    /// Waits a slice at most, and tells whether any of `fds` is ready.
    pub(crate) fn slice(&mut self, fds: &mut [PollFd<'_>], what: impl Display) -> Result<bool> {
        let ready = poll(fds, Some(SLICE))? > 0;
        if !ready {
            self.check(what)?;
        }
        Ok(ready)
    }

    pub(crate) fn until(&mut self, fd: impl AsFd, event: PollFlags, what: impl Display) -> Result<()> {
        while !self.slice(&mut [PollFd::new(&fd, event)], &what)? {}
        Ok(())
    }

    /// Fills `bytes` from a non-blocking socket. False if the other end has gone.
    pub(crate) fn read(
        &mut self,
        mut socket: impl Read + AsFd,
        mut bytes: &mut [u8],
        what: impl Display,
    ) -> Result<bool> {
        while !bytes.is_empty() {
            match socket.read(bytes) {
                Ok(read @ 1..) => bytes = &mut bytes[read..],
                Err(error) if is_transient(&error) => self.until(&socket, PollFlags::IN, &what)?,
                Ok(0) | Err(_) => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Writes `bytes` to a non-blocking socket. False if the other end has gone.
    pub(crate) fn write(&mut self, socket: impl AsFd, mut bytes: &[u8], what: impl Display) -> Result<bool> {
        while !bytes.is_empty() {
            match Quiet(&socket).write(bytes) {
                Ok(written) => bytes = &bytes[written..],
                Err(error) if is_transient(&error) => self.until(&socket, PollFlags::OUT, &what)?,
                Err(_) => return Ok(false),
            }
        }
        Ok(true)
    }
}

pub(super) fn timed_out(timeout: Duration, what: impl Display) -> Error {
    Error::timeout(format!("timed out after {} s (SYMLANE_TIMEOUT) waiting for {what}", timeout.as_secs_f64()))
}

pub(super) fn is_transient(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Writes to a socket without SIGPIPE, which would end a C program.
pub(crate) struct Quiet<S>(pub S);

impl<S: AsFd> Write for Quiet<S> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        Ok(rustix::net::send(&self.0, bytes, rustix::net::SendFlags::NOSIGNAL)?)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
