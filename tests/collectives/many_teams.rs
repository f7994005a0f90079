//! More than four teams. `several_teams` runs every ordinary case on five, and the library's own tests hold the counts.

use super::cases;

#[test]
fn reductions_in_turns_keep_their_order() {
    cases().threads(&[5]).lsa_size(1).cases(&["many_teams.every_type*", "many_teams.an_average*"]).slow().pass();
}

#[test]
fn passes_and_turns_through_pinned_memory() {
    let job = cases().threads(&[10]).lsa_size(2).env("SYMLANE_TEST_FAULTS", "gpu_stand_in=true");
    job.cases(&["many_teams.sizes*", "variant.all_reduce_with_a_bias"]).slow().pass();
}

#[test]
fn messages_may_overtake_each_other() {
    cases().threads(&[9]).lsa_size(1).env("SYMLANE_CHAOS", "1").cases(&["many_teams.sizes*"]).slow().pass();
}

#[test]
fn a_rank_that_differs_is_named_by_ranks_that_never_hear_from_it() {
    let job = cases().threads(&[9]).lsa_size(1).slow();
    job.cases(&["disagreement.on_counts_that*", "many_teams.a_late*", "many_teams.a_receive*"]).pass();
}

#[cfg(feature = "toolchain-tests")]
#[test]
fn neighbours_among_many_teams() {
    let job = cases().cases(&["many_teams.sizes*"]).slow();
    for job in [job.clone(), job.env("SYMLANE_TEST_FAULTS", "gpu_stand_in=true")] {
        crate::conformance::hosts::Hosts::new(2).pass(&job, &[0, 1, 0, 1, 0]);
    }
}
