//! The suite on the CPU platform.

use std::fs;
use std::time::Duration;

use super::{GIN_CASES, Job, checked_wide_suite, suite};
use crate::support::{Outcome, Run, scratch};

const DEVICE_CASES: &[&str] = &["teams.*", "pointers.*", "groups.*", "barrier.*", "ll_a2a.*", "reduce*", "multimem.*"];
const HOST_CASES: &[&str] = &["setup.*", "refusals.*", "lifetime.*"];
const ORDERING_CASES: &[&str] =
    &["gin.strong*", "gin.weak*", "gin.source*", "gin.every*", "gin.many_producers_and_a_queue*", "gin_barrier.*"];

#[test]
fn lsa_with_threads() {
    suite().threads(&[2, 3]).cases(DEVICE_CASES).pass();
    suite().threads(&[1, 5, 8]).cases(DEVICE_CASES).slow().pass();
}

#[test]
fn set_up_with_threads() {
    suite().threads(&[2, 3]).cases(HOST_CASES).pass();
    suite().threads(&[1, 5, 8]).cases(HOST_CASES).slow().pass();
}

#[test]
fn everything_with_processes() {
    suite().processes(3).slow().pass();
}

#[test]
fn everything_checked_at_wave_64() {
    checked_wide_suite().threads(&[3]).slow().pass();
    checked_wide_suite().processes(4).lsa_size(2).slow().pass();
}

#[test]
fn gin_inside_a_team() {
    suite().threads(&[2]).cases(GIN_CASES).cases(&["large.gin_far*"]).pass();
    suite().threads(&[1, 5, 8]).cases(GIN_CASES).slow().pass();
}

#[test]
fn gin_over_tcp() {
    let job = suite().env("SYMLANE_NET", "tcp").cases(GIN_CASES);
    job.clone().lsa_size(1).threads(&[2]).cases(&["large.gin_far*"]).pass();
    job.clone().lsa_size(1).processes(3).slow().pass();
    job.lsa_size(2).threads(&[6]).slow().pass();
}

/// Nearly every transfer goes to the copy engine, and signals must still follow their data.
#[test]
fn gin_across_both_routes_of_a_team() {
    suite().threads(&[3]).env("SYMLANE_GIN_ENGINE_BYTES", "64").cases(GIN_CASES).slow().pass();
}

fn with_faults(faults: &str) -> Job {
    suite().lsa_size(1).env("SYMLANE_TEST_FAULTS", faults).slow()
}

#[test]
fn gin_with_a_transport_that_refuses_and_is_late() {
    with_faults("gin_refuse=50,gin_queue_depth=2").threads(&[3]).cases(ORDERING_CASES).pass();
    with_faults("gin_late_us=2000").cases(ORDERING_CASES).skip("gin.many*").pass();
    // Without peer atomics, signals to an LSA peer take the network while data does not.
    with_faults("gin_late_us=2000,no_peer_atomics=0")
        .threads(&[4])
        .lsa_size(2)
        .cases(&["gin.signals_wrap*", "gin_barrier.*"])
        .pass();
}

#[test]
fn gin_state_wraps_around() {
    for bits in [16, 24, 32, 56, 64] {
        let start = (u64::MAX >> (64 - bits)) - 2;
        with_faults(&format!("gin_queue_start={start},gin_epoch_start={start}")).cases(ORDERING_CASES).pass();
        for lsa_size in [1, 2] {
            let job = with_faults(&format!("gin_counter_start={start}")).lsa_size(lsa_size);
            job.env("CONFORMANCE_COUNTER_START", start.to_string()).cases(&["gin.counters_wrap_around"]).pass();
        }
    }
}

#[test]
fn under_chaos() {
    for seed in 1..=3 {
        let job = if seed == 2 { checked_wide_suite() } else { suite() };
        let job = job.threads(&[seed + 1]).lsa_size(seed).env("SYMLANE_CHAOS", seed.to_string()).slow();
        job.cases(GIN_CASES).cases(&["groups.*", "barrier.*", "ll_a2a.*"]).pass();
    }
}

/// Fails step 1, 2, 3 and so on, until set-up has no step of that number.
#[test]
fn each_step_of_set_up_may_fail() {
    const NO_SPARE_MAPPINGS: &str = "glibc.malloc.arena_max=1:glibc.pthread.stack_cache_size=0";
    let run = |step: usize| {
        // Nothing warms up here, so the arenas and stacks that the C library keeps would pass for a leak.
        let job = with_faults(&format!("any@{step}")).env("GLIBC_TUNABLES", NO_SPARE_MAPPINGS);
        job.env("SYMLANE_TIMEOUT", "20").cases(&["faults.*"]).command().run()
    };
    let has_fault = |outcome: &Outcome| outcome.stderr.contains("fails as planned");
    // The first steps make the harness's own communicator.
    let in_harness = |outcome: &Outcome| outcome.stdout.contains("rank.hip") && has_fault(outcome);
    let outcomes = (1..500).map(run).skip_while(in_harness).map(|outcome| outcome.success().says("PASSED"));
    let mut failed = 0;
    for outcome in outcomes.take_while(has_fault) {
        outcome.says("injected fault");
        failed += 1;
    }
    assert!((10..400).contains(&failed), "{failed} steps failed");
}

#[test]
fn exit_with_everything_live() {
    for job in [suite().threads(&[3]), suite().processes(4).lsa_size(2)] {
        let folder = scratch();
        let mut command = job.env("TMPDIR", folder.path()).cases(&["exit.*"]).command();
        // Well below the library's own timeout, which a hang at exit would wait for.
        command.current_dir(folder.path()).run_within(Duration::from_secs(120)).success().says("PASSED");
        let left: Vec<_> = fs::read_dir(folder.path()).unwrap().collect();
        assert!(left.is_empty(), "{left:?}");
    }
}

#[test]
fn an_idle_communicator_sleeps() {
    suite().processes(4).lsa_size(2).cases(&["idle.*"]).pass();
}

/// With four times the ranks, a rank may hold four times as much, and no more.
#[test]
fn sixty_four_ranks_hold_no_more_than_their_share() {
    for lsa_size in [1, 64] {
        let [few, many] = [16, 64].map(|ranks| {
            let output = suite().processes(ranks).lsa_size(lsa_size).cases(&["gin.all_to_all"]).pass().stdout;
            ["descriptors=", "threads=", "resident="].map(|key| {
                let figure = output.split_whitespace().find_map(|word| word.strip_prefix(key)?.parse::<u64>().ok());
                figure.unwrap_or_else(|| panic!("no {key} in {output}"))
            })
        });
        assert!(few.iter().zip(many).all(|(few, many)| many * 15 <= few * 63), "{few:?} at 16 ranks, {many:?} at 64");
    }
}
