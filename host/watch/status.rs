//! A rank's answer to `symlane status`.

use std::collections::BTreeMap;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::time::Duration;

use rustix::net::{SendFlags, send};

use super::endpoint::{self, Status, WaitStatus};
use super::rank::Rank;
use super::report::distinct;
use crate::base::error::{Context, Result};
use crate::bootstrap::{Mesh, name_ranks};

pub(super) struct Listener(UnixListener);

impl Listener {
    pub(super) fn new(rank: &Rank) -> Result<Self> {
        let (prefix, mesh) = (endpoint::name_prefix(), &rank.mesh);
        let name = format!("{prefix}{}/{}/{}", std::process::id(), communicator(mesh), mesh.rank());
        let listen = || {
            let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)?;
            listener.set_nonblocking(true).map(|()| Self(listener))
        };
        listen().context("`symlane status` will not show this rank")
    }

    /// Answers one visitor. It never waits for one, so none can hold the watchdog up.
    pub(super) fn serve(&self, rank: &Rank) {
        let Ok((visitor, _)) = self.0.accept() else {
            // Out of descriptors, the visitor stays in the queue and would keep this thread spinning.
            return std::thread::sleep(Duration::from_millis(10));
        };
        if endpoint::is_same_user(&visitor) {
            let answer = serde_json::to_vec(&status(rank)).expect("a status is plain data");
            // The answer fits the socket's buffer. A visitor that has left misses it, without a SIGPIPE here.
            let _ = send(&visitor, &answer, SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
        }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

fn communicator(mesh: &Mesh) -> String {
    format!("{:016x}", mesh.job_id())
}

fn status(rank: &Rank) -> Status {
    let mesh = &rank.mesh;
    let waits = rank.scan();
    let waits = distinct(&waits).into_iter();
    Status {
        communicator: communicator(mesh),
        rank: mesh.rank(),
        ranks: mesh.size(),
        pid: std::process::id(),
        device: rank.device.to_string(),
        peers: peers(mesh),
        gin: rank.gin(),
        waits: waits.map(|wait| WaitStatus { seconds: wait.age.as_secs_f64(), what: wait.to_string() }).collect(),
        error: rank.failure.error().map(|error| error.to_string()),
    }
}

fn peers(mesh: &Mesh) -> Vec<String> {
    let mut places: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for peer in (0..mesh.size()).filter(|peer| *peer != mesh.rank()) {
        let place = if mesh.has_left(peer) {
            "gone".into()
        } else if mesh.same_process(peer) {
            "in this process".into()
        } else if mesh.same_host(peer) {
            "on this host".into()
        } else {
            format!("on {} ({})", mesh.peer(peer).hostname, mesh.route(peer).1)
        };
        places.entry(place).or_default().push(peer);
    }
    let mut places = Vec::from_iter(places);
    places.sort_by_key(|(_, ranks)| ranks[0]);
    places.into_iter().map(|(place, ranks)| format!("{} {place}", name_ranks(ranks))).collect()
}
