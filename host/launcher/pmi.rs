//! Passes the id through the process manager of MPICH and its kin, in version 1 of the PMI wire protocol.
//!
//! Each process inherits a private socket to the manager, on which it sends a line and gets a line back.

use std::os::fd::{BorrowedFd, RawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use super::{IdExchange, Publication, RivalCheck};
use crate::base::error::{Error, Result};
use crate::base::settings;
use crate::bootstrap::{Deadline, UniqueId};

const LONGEST_LINE: usize = 4096;
const MANAGER: &str = "the other ranks, through MPICH's process manager";

/// The socket and the process, once this library has opened the conversation and so must close it.
static OPENED: OnceLock<(RawFd, u32)> = OnceLock::new();
/// Set while a reply is due. It publishes nothing.
static UNANSWERED: AtomicBool = AtomicBool::new(false);

pub(super) struct Pmi {
    socket: RawFd,
    key: String,
}

impl Pmi {
    pub(super) fn from_env(key: String) -> Result<Self> {
        let socket = settings::number("PMI_FD", 0..=RawFd::MAX)?;
        Ok(Self { socket: socket.ok_or_else(|| Error::invalid_usage("PMI_FD is not set; leave out -pmi-port"))?, key })
    }

    /// The name of the job's key-value space.
    fn open(&self, deadline: &mut Deadline<'_>) -> Result<String> {
        if OPENED.get().is_none() && !program_uses_mpi() {
            request(self.socket, "cmd=init pmi_version=1 pmi_subversion=1", deadline)?;
            if OPENED.set((self.socket, std::process::id())).is_ok() {
                // SAFETY: the handler is a plain function, which the C library runs at the latest when we are unloaded.
                unsafe { libc::atexit(finalize) };
            }
        }
        field(&request(self.socket, "cmd=get_my_kvsname", deadline)?, "kvsname")
    }
}

impl IdExchange for Pmi {
    fn publish(&self, id: &UniqueId, _: RivalCheck<'_>, deadline: &mut Deadline<'_>) -> Result<Publication> {
        let space = self.open(deadline)?;
        request(self.socket, &format!("cmd=put kvsname={space} key={} value={id}", self.key), deadline)?;
        request(self.socket, "cmd=barrier_in", deadline)?;
        Ok(Box::new(()))
    }

    fn fetch(&self, deadline: &mut Deadline<'_>) -> Result<UniqueId> {
        let space = self.open(deadline)?;
        request(self.socket, "cmd=barrier_in", deadline)?;
        field(&request(self.socket, &format!("cmd=get kvsname={space} key={}", self.key), deadline)?, "value")?.parse()
    }

    /// The key-value space is the job's own, and all ranks pass a barrier before they read it.
    fn may_be_stale(&self) -> bool {
        false
    }
}

/// The manager takes an exit without this for a crash. An MPI library in the program sends its own, and a forked child
/// shares the socket without owning it.
extern "C" fn finalize() {
    if let Some(&(socket, process)) = OPENED.get()
        && process == std::process::id()
        && !program_uses_mpi()
    {
        // Which reply comes no longer matters.
        UNANSWERED.store(false, Ordering::Relaxed);
        let _ = request(socket, "cmd=finalize", &mut Deadline::new(Some(Duration::from_secs(2)), &mut || Ok(())));
    }
}

fn program_uses_mpi() -> bool {
    let program = libloading::os::unix::Library::this();
    let mut initialized = 0;
    // SAFETY: this is the signature that the MPI standard gives, and the call is allowed at any time.
    unsafe {
        let query = program.get::<unsafe extern "C" fn(*mut i32) -> i32>(b"MPI_Initialized\0");
        query.is_ok_and(|query| query(&mut initialized) == 0) && initialized != 0
    }
}

fn request(socket: RawFd, line: &str, deadline: &mut Deadline<'_>) -> Result<String> {
    // SAFETY: the launcher left this descriptor open for the life of the process. It is never closed here.
    let socket = unsafe { BorrowedFd::borrow_raw(socket) };
    let gone = || Error::system("the socket to MPICH's process manager (PMI_FD) is closed; has MPI_Finalize run?");
    if UNANSWERED.swap(true, Ordering::Relaxed) {
        return Err(Error::system(
            "an earlier request to MPICH's process manager is unanswered, so no other can follow",
        ));
    }
    if !deadline.write(socket, format!("{line}\n").as_bytes(), MANAGER)? {
        return Err(gone());
    }
    let mut reply = Vec::new();
    // The socket is shared with MPI, so it stays in blocking mode and nothing past the line is taken.
    while reply.last() != Some(&b'\n') && reply.len() < LONGEST_LINE {
        let mut byte = [0];
        match recv(socket, &mut byte, RecvFlags::DONTWAIT) {
            Ok((1, _)) => reply.push(byte[0]),
            Err(Errno::AGAIN | Errno::INTR) => deadline.until(socket, PollFlags::IN, MANAGER)?,
            _ => return Err(gone()),
        }
    }
    UNANSWERED.store(false, Ordering::Relaxed);
    let reply = String::from_utf8_lossy(&reply).trim_end().to_owned();
    match field(&reply, "rc") {
        Ok(code) if code != "0" => Err(Error::system(format!("MPICH's process manager refused a request: {reply}"))),
        _ => Ok(reply),
    }
}

fn field(reply: &str, name: &str) -> Result<String> {
    let value = reply.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    value.map(str::to_owned).ok_or_else(|| Error::system(format!("MPICH's process manager gave no {name}: {reply}")))
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    use std::os::unix::net::UnixStream;

    use super::*;

    #[test]
    fn a_late_reply_is_not_taken_for_that_of_the_next_request() {
        let (ours, mut manager) = UnixStream::pair().unwrap();
        let ask = |line| request(ours.as_raw_fd(), line, &mut Deadline::new(Some(Duration::ZERO), &mut || Ok(())));
        assert!(ask("cmd=barrier_in").unwrap_err().message().contains("timed out"));
        manager.write_all(b"cmd=barrier_out\n").unwrap();
        assert!(ask("cmd=get_my_kvsname").unwrap_err().message().contains("an earlier request"));
    }
}
