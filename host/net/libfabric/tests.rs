//! The conformance suite over the providers that need no hardware.

mod gpu_direct;
mod played;
mod signal_order;

use super::open;
use crate::net::conformance::signals::{self, on_nvidia};
use crate::net::conformance::{atomics, tests, with_cases};
use crate::net::testing::Network;

with_cases!(tests!(tcp, Network::on_loopback(|config| open(config, Some("tcp")));));
with_cases!(tests!(shm, Network::on_loopback(|config| open(config, Some("shm")));));

/// The one software provider that orders atomics behind writes. Its own thread plays the NIC.
const SOCKETS: Network = Network::on_loopback(|config| open(&on_nvidia(config), Some("sockets")));

with_cases!(tests!(sockets, SOCKETS;));

#[test]
fn a_put_with_a_signal_needs_nothing_of_the_receiver() {
    signals::a_put_with_a_signal_needs_nothing_of_the_receiver(&SOCKETS);
}

#[test]
fn atomic_operations_need_nothing_of_the_receiver() {
    atomics::atomic_operations_need_nothing_of_the_receiver(&SOCKETS);
}
