//! InfiniBand and RoCE through libibverbs: on each near port, a reliable queue pair to each peer that is used.

pub(crate) mod adapter;
mod completions;
mod inbox;
mod library;
pub(crate) mod port;
mod queues;
#[cfg(all(test, feature = "toolchain-tests"))]
mod tests;

use std::sync::Arc;

use self::adapter::Adapter;
use self::queues::Queues;
use super::{Config, Transport, rdma};
use crate::base::error::Result;

pub(super) fn open(config: &Config) -> Result<Box<dyn Transport>> {
    let ports = Adapter::near_ports(&config.settings, config.gpu.as_deref(), config.rank)?;
    let ports = ports.into_iter().take(if config.settings.ib_one_port { 1 } else { usize::MAX });
    open_on(config, ports.map(|port| Adapter::on(port, &config.settings, config.ip())).collect::<Result<_>>()?)
}

fn open_on(config: &Config, adapters: Vec<Arc<Adapter>>) -> Result<Box<dyn Transport>> {
    let queues = adapters.into_iter().enumerate().map(|(rail, adapter)| Queues::new(adapter, config.ranks, rail == 0));
    rdma::open(config, queues.collect::<Result<_>>()?)
}

const OFFERED: &str = "every provider has this call";
