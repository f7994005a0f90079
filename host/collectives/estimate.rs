//! A rough time for a group's work, from the bytes that one rank sends. It measures nothing.

use std::time::Duration;

use super::{Collectives, Work};

/// The fixed cost of a step, and the bytes in a second.
type Link = (Duration, f64);

const IN_A_TEAM: Link = (Duration::from_micros(5), 100e9);
const BETWEEN_TEAMS: Link = (Duration::from_micros(50), 10e9);

/// Collectives run one after another. Sends, receives and puts share one launch.
pub(super) fn time_of<'a>(entries: impl Iterator<Item = (&'a Collectives, &'a Work)>) -> Duration {
    let (mut total, mut shared_start) = (Duration::ZERO, Duration::ZERO);
    for (Collectives { topology, .. }, work) in entries {
        let is_near = |peer| topology.mapped_ranks().any(|rank| rank == peer);
        let (bytes, is_near) = match work {
            Work::Collective(call) => (call.bytes_moved(topology.size), topology.lsa_teams() == 1),
            Work::Transfer(transfer) => (transfer.bytes, is_near(transfer.peer)),
            Work::Put(put) => (put.bytes, is_near(put.peer())),
            Work::Wait(_) => (0, true),
        };
        let (start, rate) = if is_near { IN_A_TEAM } else { BETWEEN_TEAMS };
        total += Duration::from_secs_f64(bytes as f64 / rate);
        match work {
            Work::Collective(_) => total += start,
            _ => shared_start = shared_start.max(start),
        }
    }
    total + shared_start
}
