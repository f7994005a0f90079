//! What a rank tells the others about itself.

use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::listener::Address;
use super::secret::{Secret, random};
use crate::base::error::Result;
use crate::base::settings::nccl;

/// Equal for processes that can pass descriptors to each other.
pub(crate) type HostId = [u8; 8];
/// Equal for ranks that share this library's memory.
pub(super) type ProcessId = ([u8; 8], u32);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PeerInfo {
    pub hostname: String,
    pub pid: u32,
    pub(super) rank: usize,
    pub(super) size: usize,
    pub(super) process: ProcessId,
    pub(super) listener: Address,
    /// After how much silence this rank gives a peer up.
    pub(super) timeout: Option<Duration>,
}

impl PeerInfo {
    pub(super) fn new(rank: usize, size: usize, listener: Address, timeout: Option<Duration>) -> Result<Self> {
        Ok(Self {
            hostname: hostname(),
            pid: std::process::id(),
            rank,
            size,
            process: process_id()?,
            listener,
            timeout,
        })
    }

    /// "rank 3 (pid 4711 on node7)".
    pub(crate) fn describe(&self) -> String {
        format!("rank {} (pid {} on {})", self.rank, self.pid, self.hostname)
    }
}

fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// A name alone would not do: separate hosts can share one, and so can containers that cannot see each other's sockets.
pub(crate) fn host_id() -> Result<HostId> {
    static BOOT: OnceLock<Vec<u8>> = OnceLock::new();

    let boot = BOOT.get_or_init(|| std::fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default());
    let network = std::fs::read_link("/proc/thread-self/ns/net").unwrap_or_default();
    let name = nccl::text("NCCL_HOSTID").unwrap_or_else(hostname);
    #[cfg(test)]
    let name = format!("{name}{}", super::tests::POSE.get().host);
    let digest = Secret::from_phrase(boot).sign(&[network.as_os_str().as_encoded_bytes(), name.as_bytes()]);
    Ok(*digest.first_chunk().expect("a digest is longer than an id"))
}

/// The pid tells a forked child from its parent, and the random part tells hosts and pid namespaces apart.
pub(super) fn process_id() -> Result<ProcessId> {
    static NONCE: OnceLock<[u8; 8]> = OnceLock::new();

    let fresh = random()?;
    let pid = std::process::id();
    #[cfg(test)]
    let pid = pid + super::tests::POSE.get().process;
    Ok((*NONCE.get_or_init(|| fresh), pid))
}
