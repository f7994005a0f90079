//! The ready-made collectives: cases for the conformance harness, and the settings that they run under.

#[cfg(feature = "toolchain-tests")]
mod cross_compile;
mod engines;
mod many_teams;
mod rust_api;

use crate::conformance::{Job, with_cases};
use crate::support::{Program, Run};

pub const SOURCES: [&str; 12] = [
    "tests/collectives/numbers.hip",
    "tests/collectives/host_calls.hip",
    "tests/collectives/variants.hip",
    "tests/collectives/one_sided.hip",
    "tests/collectives/membership.hip",
    "tests/collectives/ordering.hip",
    "tests/collectives/streams.hip",
    "tests/collectives/disagreement.hip",
    "tests/collectives/engines.hip",
    "tests/collectives/many_teams.hip",
    "tests/collectives/messages.hip",
    "tests/collectives/device_calls.hip",
];

/// The cases whose path depends on the table of forms.
const BY_FORM: &[&str] = &["collective.every*", "collective.odd*", "collective.ranks_disagree*"];

fn program() -> Program {
    with_cases(&SOURCES)
}

pub fn cases() -> Job {
    Job::new(&program().build())
}

#[test]
fn one_team() {
    cases().threads(&[1, 2, 3, 5, 8]).pass();
}

#[test]
fn several_teams() {
    for (ranks, lsa_size) in [(2, 1), (3, 1), (5, 1), (6, 3), (8, 2)] {
        cases().threads(&[ranks]).lsa_size(lsa_size).slow().pass();
    }
}

#[test]
fn ranks_as_processes() {
    cases().processes(3).slow().pass();
    cases().processes(4).lsa_size(2).slow().pass();
}

#[test]
fn each_form_at_every_size() {
    cases().threads(&[3, 11]).env("SYMLANE_FORMS", "low-latency").cases(BY_FORM).pass();
    for form in ["low-latency", "one-shot", "two-shot"] {
        cases().threads(&[3]).env("SYMLANE_FORMS", form).cases(&["collective.large"]).slow().pass();
    }
    for form in ["One-Shot", " two-shot "] {
        cases().threads(&[1, 2, 3, 5, 8]).env("SYMLANE_FORMS", form).cases(BY_FORM).pass();
        cases().threads(&[4]).lsa_size(2).env("SYMLANE_FORMS", form).cases(&["collective.*"]).slow().pass();
    }
}

#[test]
fn ranks_that_disagree_are_told() {
    cases().threads(&[3]).cases(&["disagreement.*"]).pass();
    cases().threads(&[2]).cases(&["disagreement.on_a_config*"]).pass();
    cases().threads(&[2]).env("SYMLANE_FORMS", "low-latency").cases(&["forced.*"]).pass();
    cases().threads(&[4]).lsa_size(2).cases(&["disagreement.*"]).slow().pass();
    cases().processes(2).lsa_size(1).cases(&["disagreement.*"]).slow().pass();
}

#[test]
fn a_stall_and_its_trace_name_the_call() {
    for lsa_size in [2, 1] {
        let folder = tempfile::tempdir().unwrap();
        let trace = folder.path().join("trace.json");
        let job = cases().threads(&[2]).lsa_size(lsa_size).env("SYMLANE_TIMEOUT", "1");
        let job = job.env("SYMLANE_TRACE", trace.to_str().unwrap());
        job.cases(&["stall.*"]).pass().never_says("barrier").never_says("endEpoch").never_says("signal");
        assert!(std::fs::read_to_string(trace).unwrap().contains("wait: ncclAllReduce (collective 1, count 7)"));
    }
}

#[test]
fn graphs_that_the_program_leaves_unordered_fail_the_communicator() {
    cases().threads(&[2]).env("NCCL_GRAPH_MIXING_SUPPORT", "0").cases(&["unordered.*"]).pass();
}

#[test]
fn low_latency_tags_may_repeat() {
    cases().threads(&[2]).cases(&["order.old_words*"]).pass();
}

#[test]
fn one_block_is_enough() {
    let job = cases().threads(&[3]).env("NCCL_MAX_CTAS", "1").env("SYMLANE_LOG", "trace").slow();
    job.cases(&["collective.large", "message.*"]).pass().says("blocks: 1,").never_says("blocks: 2,");
}

#[test]
fn a_setting_that_makes_no_sense_is_refused() {
    cases().env("SYMLANE_FORMS", "all-reduce=fast").command().run().failure().says("SYMLANE_FORMS is");
}

#[test]
fn the_checked_build_at_wave_64() {
    let checked = with_cases(&["tests/collectives/device_calls.hip"]).wave(64).checked().build();
    Job::new(&checked).threads(&[1, 3]).slow().pass();
    Job::new(&checked).threads(&[4]).lsa_size(2).slow().pass();
}

#[test]
fn under_chaos() {
    for (seed, ranks, lsa_size) in [("1", 3, 3), ("2", 3, 1), ("3", 4, 2)] {
        cases().threads(&[ranks]).lsa_size(lsa_size).env("SYMLANE_CHAOS", seed).slow().pass();
    }
}
