//! The conformance suite over the providers that need no hardware.

mod gpu_direct;

use super::open;
use crate::net::conformance::{tests, with_cases};
use crate::net::testing::Network;

with_cases!(tests!(tcp, Network::on_loopback(|config| open(config, Some("tcp")));));
with_cases!(tests!(shm, Network::on_loopback(|config| open(config, Some("shm")));));
