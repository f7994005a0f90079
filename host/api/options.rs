//! A communicator's options.

use std::time::Duration;

use super::{Error, Result};
use crate::base::settings::Net;
use crate::comm;

/// What a program chooses for one communicator, as `ncclConfig_t` does in C. Each way of joining has a `_with` form
/// that takes them. A setting in the environment wins over its option, but for [`timeout`](Self::timeout).
///
/// ```
/// use symlane::{Communicator, Network, Options, Platform};
///
/// let options = Options::new().name("experts").max_ctas(8).network(Network::Tcp);
/// let comm = Communicator::from_env_with(Platform::Cpu, &options)?;
/// assert_eq!(comm.name(), Some("experts"));
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options(pub(super) comm::Options);

/// What carries data between LSA teams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Network {
    /// Sockets.
    Tcp,
    /// InfiniBand or RoCE.
    Verbs,
    /// A libfabric provider, such as AWS's EFA.
    Libfabric,
    /// The first of NCCL's network plug-ins that works, among those that `NCCL_NET_PLUGIN` names.
    Plugin,
}

impl Options {
    /// Leaves every choice to the library.
    pub fn new() -> Self {
        Self::default()
    }

    /// The communicator's name in the log.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.0.name = Some(name.into());
        self
    }

    /// The most blocks that a collective uses: at least 1, and the same on every rank. The setting is `NCCL_MAX_CTAS`.
    pub fn max_ctas(mut self, blocks: u32) -> Self {
        self.0.max_ctas = Some(blocks);
        self
    }

    /// Whether collectives that only move data take copy engines in place of kernels, as with `NCCL_CTA_POLICY_ZERO`.
    /// It must be the same on every rank. The setting is `NCCL_CTA_POLICY`.
    pub fn zero_ctas(mut self, is_on: bool) -> Self {
        self.0.zero_ctas = is_on;
        self
    }

    /// The network, the same on every rank. The setting is `SYMLANE_NET`.
    pub fn network(mut self, network: Network) -> Self {
        self.0.net = Some(match network {
            Network::Tcp => Net::Tcp,
            Network::Verbs => Net::Verbs,
            Network::Libfabric => Net::Libfabric,
            Network::Plugin => Net::Plugin(None),
        });
        self
    }

    /// The traffic class of RDMA connections. The setting is `NCCL_IB_TC`.
    pub fn traffic_class(mut self, class: u8) -> Self {
        self.0.traffic_class = Some(class);
        self
    }

    /// How many [`PeerSignal`](super::PeerSignal)s there are towards each peer: 1 to 1,024, and the same on every rank.
    pub fn signals(mut self, count: u32) -> Self {
        self.0.rma_signals = Some(count);
        self
    }

    /// How long a wait for a live peer may take before it fails the communicator, or zero for no limit. It wins over
    /// `SYMLANE_TIMEOUT`, and a split without one keeps its parent's.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.0.timeout = Some(limit);
        self
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.0.max_ctas == Some(0) {
            return Err(Error::invalid_argument("max_ctas is 0; a collective needs at least one block"));
        }
        if self.0.rma_signals == Some(0) {
            return Err(Error::invalid_argument("signals is 0; there must be at least one"));
        }
        Ok(())
    }

    pub(super) fn for_comm(&self) -> comm::Options {
        self.0.clone()
    }
}
