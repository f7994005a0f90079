//! Which route GIN takes, by counting in a trace what the proxies carry.

#[cfg(feature = "toolchain-tests")]
mod uneven_hosts;

use std::collections::BTreeMap;

use serde_json::Value;

use super::{GIN_CASES, Job, suite};
use crate::support::scratch;

/// What one rank's proxy did for one peer.
#[derive(Debug, Default)]
struct Carried {
    /// Of puts, gets and values that went to the transport.
    network_bytes: u64,
    engine_bytes: u64,
    signals: u64,
}

/// By rank and peer. A pair with no traffic is left out.
fn traffic(job: Job, run: impl FnOnce(&Job)) -> BTreeMap<(usize, usize), Carried> {
    let folder = scratch();
    let file = folder.path().join("trace.json");
    run(&job.env("SYMLANE_TRACE", &file));
    let events: Vec<Value> = serde_json::from_str(&(std::fs::read_to_string(file).unwrap() + "]")).unwrap();
    let mut pairs = BTreeMap::<_, Carried>::new();
    for event in events.iter().filter(|event| event["cat"] == "proxy" && event["ph"] == "b") {
        let [track, peer, bytes] =
            [&event["pid"], &event["args"]["peer"], &event["args"]["bytes"]].map(|field| field.as_u64().unwrap());
        let pair = pairs.entry(((track & 0xffff) as usize, peer as usize)).or_default();
        match event["name"].as_str().unwrap() {
            "signal" | "atomic" => pair.signals += 1,
            "engine copy" => pair.engine_bytes += bytes,
            _ => pair.network_bytes += bytes,
        }
    }
    pairs
}

/// One rank's lack counts for all, or its peers' kernels and its proxy would add to the same words.
#[test]
fn without_peer_atomics_proxies_add_every_signal_and_kernels_still_move_the_data() {
    let job = suite().threads(&[3]).slow();
    let lacking = job.clone().env("SYMLANE_TEST_FAULTS", "no_peer_atomics=1").cases(GIN_CASES);
    let pairs = traffic(lacking, |job| drop(job.pass()));
    assert_eq!(pairs.values().filter(|pair| pair.signals > 0).count(), 9, "{pairs:?}");
    assert!(pairs.values().all(|pair| pair.network_bytes == 0), "{pairs:?}");

    let pairs = traffic(job.cases(&["gin.all_to_all"]), |job| drop(job.pass()));
    assert!(pairs.values().all(|pair| pair.signals == 0), "{pairs:?}");
}

#[test]
fn signals_within_a_team_stay_off_the_network_when_there_are_several_teams() {
    let pairs = traffic(suite().threads(&[4]).lsa_size(2).cases(&["gin.all_to_all"]), |job| drop(job.pass()));
    let signalled: Vec<_> = pairs.iter().filter(|(_, pair)| pair.signals > 0).map(|(ranks, _)| *ranks).collect();
    assert!(signalled.len() == 8 && signalled.iter().all(|(rank, peer)| rank / 2 != peer / 2), "{pairs:?}");
}
