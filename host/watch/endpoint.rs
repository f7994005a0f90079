//! What a rank and `symlane status` agree on. The library and the command each compile this file.
//!
//! Each rank listens on an abstract Unix socket, which leaves no file behind. A visitor sends nothing, and gets one
//! [`Status`] as JSON. Such a socket has no permissions, so both ends check the other's user.

use std::os::unix::net::UnixStream;

use serde::{Deserialize, Serialize};

/// How the socket names of this user's ranks begin. `PID/COMMUNICATOR/RANK` follows.
pub(crate) fn name_prefix() -> String {
    format!("symlane-status/{}/", rustix::process::geteuid().as_raw())
}

pub(crate) fn is_same_user(connection: &UnixStream) -> bool {
    rustix::net::sockopt::socket_peercred(connection).is_ok_and(|other| other.uid == rustix::process::geteuid())
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Status {
    pub communicator: String,
    pub rank: usize,
    pub ranks: usize,
    pub pid: u32,
    pub device: String,
    /// Sets of peers, each with where they are.
    pub peers: Vec<String>,
    pub gin: Vec<GinStatus>,
    /// The oldest first.
    pub waits: Vec<WaitStatus>,
    pub error: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WaitStatus {
    pub seconds: f64,
    pub what: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GinStatus {
    pub transport: String,
    /// The ranks outside the LSA team that get their data by direct stores all the same.
    pub neighbours: Option<String>,
    pub queues: Vec<QueueStatus>,
    /// Peers with operations in flight, and how many.
    pub backlog: Vec<(usize, u64)>,
    /// Whether the proxy is waiting for the device to take or give data. The rest may then be out of date.
    pub held: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct QueueStatus {
    pub name: String,
    pub depth: u64,
    pub posted: u64,
    pub done: u64,
}

impl GinStatus {
    pub(crate) fn in_flight(&self) -> u64 {
        let queued = self.queues.iter().map(QueueStatus::in_use).sum::<u64>();
        queued.max(self.backlog.iter().map(|(_, operations)| operations).sum())
    }
}

impl QueueStatus {
    /// The two counts are read at different moments, so `done` may be ahead.
    pub(crate) fn in_use(&self) -> u64 {
        self.posted.wrapping_sub(self.done).cast_signed().max(0).cast_unsigned()
    }
}
