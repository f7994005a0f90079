//! Ranks that share a host but no LSA team.

use super::traffic;
use crate::collectives;
use crate::conformance::hosts::Hosts;
use crate::conformance::{Job, suite};
use crate::support::scratch;

const FOUR_AND_ONE: &[usize] = &[0, 0, 0, 0, 1];
const ALTERNATING: &[usize] = &[0, 1, 0, 1];
/// Teams of 2.
const TWO_AND_FOUR: &[usize] = &[0, 0, 1, 1, 1, 1];

/// Returns the bytes that went to copy engines between different ranks.
#[track_caller]
fn only_other_hosts_get_data_by_the_network(job: Job, placement: &[usize]) -> u64 {
    let pairs = traffic(job.slow(), |job| drop(Hosts::new(2).pass(job, placement)));
    let bytes = |is_local: bool| {
        let chosen = pairs.iter().filter(|((rank, peer), _)| (placement[*rank] == placement[*peer]) == is_local);
        chosen.map(|(_, pair)| pair.network_bytes).sum::<u64>()
    };
    assert!(bytes(true) == 0 && bytes(false) > 0, "{pairs:?}");
    pairs.iter().filter(|((rank, peer), _)| rank != peer).map(|(_, pair)| pair.engine_bytes).sum()
}

#[test]
fn puts_gets_and_values_between_neighbours_are_direct() {
    let job = suite().cases(&["gin.all_to_all", "gin.windows_of*", "gin_barrier.*fences*"]);
    for placement in [ALTERNATING, TWO_AND_FOUR] {
        only_other_hosts_get_data_by_the_network(job.clone(), placement);
    }
    only_other_hosts_get_data_by_the_network(job.cases(&["gin.get*_by_a_block", "gin.put_value*"]), FOUR_AND_ONE);
}

#[test]
fn signals_and_flushes_follow_the_copy_engine_to_a_neighbour() {
    let job = suite().cases(&["gin.strong*", "gin.weak*", "gin.source*", "gin_barrier.*fences*"]);
    assert!(only_other_hosts_get_data_by_the_network(job.env("SYMLANE_GIN_ENGINE_BYTES", "16"), &[0, 0, 1]) > 0);
}

#[test]
fn collectives_and_messages_between_neighbours_are_direct() {
    let cases = ["collective.odd*", "collective.large", "message.all_pairs*", "message.a_ring*", "in_kernel.sends*"];
    for placement in [&[0, 1, 0], TWO_AND_FOUR] {
        only_other_hosts_get_data_by_the_network(collectives::cases().cases(&cases), placement);
    }
}

#[test]
fn settings_that_ask_for_the_network_get_it() {
    for (name, value) in [("NCCL_LSA_TEAM_SIZE", "2"), ("NCCL_P2P_DISABLE", "1"), ("SYMLANE_CHAOS", "1")] {
        let job = suite().slow().cases(&["gin.all_to_all"]).env(name, value);
        let pairs = traffic(job, |job| drop(Hosts::new(2).pass(job, &[0, 0, 1])));
        assert!(pairs[&(0, 1)].network_bytes > 0 && pairs[&(1, 0)].network_bytes > 0, "{name}: {pairs:?}");
    }
}

#[test]
fn a_dead_path_to_a_neighbour_fails_set_up() {
    let (hosts, folder) = (Hosts::new(2), scratch());
    let job = suite().cases(&["teams.world*"]).env("SYMLANE_TEST_FAULTS", "dead_lsa=2");
    let ranks = hosts.start(&job, &[0, 1, 0], folder.path());
    let mut outcomes: Vec<_> = ranks.into_iter().map(|rank| rank.finish().failure()).collect();
    outcomes.remove(0).says("a probe that rank 2 sent through mapped memory did not reach the memory of rank 0");
}
