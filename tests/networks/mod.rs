//! Whole jobs over each network but TCP. The transports' own suite is among the library's unit tests.

mod plugins;
#[cfg(feature = "toolchain-tests")]
mod rdma;
#[cfg(feature = "toolchain-tests")]
mod stock_nccl;
