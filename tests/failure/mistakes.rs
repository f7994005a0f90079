//! Wrong kernels, and the messages that lead to their fixes.

use std::fs;
use std::process::Command;
use std::time::Duration;

use rustix::process::Signal;

use super::job::stop;
use super::program;
use super::status::status_of;
use crate::support::{Outcome, Platform, Run, compiler, include_dir, repo, scratch, symlane, wait_until};

/// Seconds. It also bounds set-up, on a loaded machine.
const TIMEOUT: u64 = 8;

/// Runs a mistake, and its fix. The phrases must be in the report and on the debugging page.
#[track_caller]
fn is_caught(mistake: &str, flags: &[&str], phrases: &[&str]) -> Outcome {
    let command = || {
        let mut command = symlane();
        command.args(["run", "-n", "2"]).args(flags).arg(program("wrong_kernels")).arg(mistake);
        command
    };
    command().arg("fixed").run().success().never_says("ERROR").never_says("WARN");
    let page = fs::read_to_string(repo("docs/debugging.md")).unwrap();
    // Chaos delays by the clock, so on a busy machine a wrong kernel can be lucky.
    let tries = if flags.contains(&"--chaos") { 10 } else { 1 };
    let mut runs = (0..tries).map(|_| command().env("SYMLANE_TIMEOUT", TIMEOUT.to_string()).run());
    let caught = runs.find(|outcome| !outcome.status.success()).expect("the mistake went unnoticed");
    phrases.iter().fold(caught, |outcome, phrase| {
        assert!(page.contains(phrase), "docs/debugging.md lacks {phrase:?}: {outcome}");
        outcome.says(phrase)
    })
}

#[test]
fn missing_barrier_arrival() {
    let wait = "on rank 0, block 2 waits for rank 1 at LSA barrier 2 (wanted epoch 1, saw 0)";
    is_caught("missing-arrival", &[], &[wait, "rank 1 has not arrived", "rank 1 skipped LSA barrier 2"]);
}

#[test]
fn signal_count_one_short() {
    let wait = "block 0 waits for signal 3 of context 0 (wanted 2, saw 1)";
    is_caught("signal-one-short", &[], &[wait, "stuck too", "the signal is 1 short and nothing is in flight"]);
}

#[test]
fn source_reused_before_flush() {
    is_caught("source-reused", &["--chaos", "1"], &["changed before the put had read it: call flush"]);
}

#[test]
fn weak_signal_taken_for_strong() {
    is_caught("weak-for-strong", &["--chaos", "1"], &["use a strong one to cover earlier puts"])
        .says("values are wrong");
}

#[test]
fn put_past_the_end_of_the_window() {
    let limit = "the access ends at byte 6144, past the end of the window, which has 4096 bytes on rank 0";
    is_caught("put-past-the-end", &[], &["put in block 0, thread 0", limit]);
}

#[test]
fn barrier_index_out_of_range() {
    is_caught(
        "barrier-index",
        &[],
        &["ncclLsaBarrierSession in block 4", "barrier index 4 is out of range: 4 reserved"],
    );
}

#[test]
fn each_broken_rule_is_named_and_touches_nothing() {
    Command::new(program("violations")).run().success().says("PASSED");
}

#[test]
fn a_mistake_that_has_no_communicator_stops_the_kernel() {
    let violations = program("violations");
    let stops = |mistake, phrase| Command::new(&violations).arg(mistake).run().success().says(phrase);
    stops("plain-pointer", "this is no multimem pointer");
    stops("span-unprepared", "before its block called ncclCoopNamedBarrierInit()");
    stops("span-id", "ids run from 0 to 14");
    stops("span-too-long", "a span reaches past the end of its block");
    stops("partial-warp", "a warp or tile reaches past the end of its block");
}

#[test]
fn a_build_option_of_zero_is_off() {
    let folder = scratch();
    let source = folder.path().join("options.cpp");
    let claim = "static_assert(symlane::detail::kChecked == ON && symlane::detail::kAsksForGdaki == ON);";
    fs::write(&source, format!("#include <symlane/platform/options.h>\n{claim}\n")).unwrap();
    for (value, on) in [("", true), ("=", true), ("=1", true), ("=0", false)] {
        let mut compile = compiler(Platform::Cpu);
        compile.args(["-std=c++17", "-fsyntax-only", "-I"]).arg(include_dir()).arg(&source).arg(format!("-DON={on}"));
        compile.args(["CHECKED", "GDAKI"].map(|name| format!("-DSYMLANE_{name}{value}"))).run().success();
    }
}

#[test]
fn each_stall_is_explained() {
    let stalls = program("stalls");
    let scenarios =
        ["every-kind", "crossed-barriers", "crossed-communicators", "slow-but-alive", "retries", "large-grid"];
    let start = |scenario| Command::new(&stalls).arg(scenario).env("SYMLANE_TIMEOUT", TIMEOUT.to_string()).start();
    for running in scenarios.map(start) {
        running.finish().success().says("PASSED");
    }
}

#[test]
fn time_for_which_a_job_is_suspended_is_no_stall() {
    let job = Command::new(program("stalls")).arg("suspended").env("SYMLANE_TIMEOUT", TIMEOUT.to_string()).start();
    wait_until("the wait is on record", || status_of(&job, &[]).stdout.contains("waits for rank 1"));
    stop(&job);
    std::thread::sleep(Duration::from_secs(TIMEOUT + 1));
    job.signal(Signal::CONT);
    job.finish().success().says("PASSED");
}
