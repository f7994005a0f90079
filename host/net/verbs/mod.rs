//! InfiniBand and RoCE through libibverbs: a reliable queue pair to each peer, and one completion queue and one
//! receive queue for all of them.

pub(crate) mod adapter;
mod library;
pub(crate) mod port;
mod queues;
#[cfg(all(test, feature = "toolchain-tests"))]
mod tests;

use self::adapter::Adapter;
use self::queues::Queues;
use super::{Config, Transport, rdma};
use crate::base::error::Result;

pub(super) fn open(config: &Config) -> Result<Box<dyn Transport>> {
    let adapter = Adapter::open(&config.settings, config.gpu.as_deref(), config.rank, config.ip())?;
    rdma::open(config, Queues::new(adapter, config.ranks)?)
}
