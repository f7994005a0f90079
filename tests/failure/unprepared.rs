//! Programs that set nothing and never poll get the right data, or a call that fails.

use std::fs;
use std::process::Command;

use super::program;
use crate::support::{Run, Running, scratch, symlane, wait_until};

const ENDINGS: [&str; 4] = ["destroy", "abort", "return", "vanish"];
const FAULTS: &str = "SYMLANE_TEST_FAULTS";

fn scene(ranks: usize, team: usize, arguments: &[&str]) -> Command {
    let mut command = symlane();
    command.args(["run", "-n", &ranks.to_string(), "--lsa-size", &team.to_string()]);
    command.arg(program("unprepared")).args(arguments);
    command
}

fn ends_quietly(job: Running) {
    job.finish().success().never_says("ERROR").never_says("WARN");
}

#[test]
fn a_rank_that_leaves_when_it_is_done_spoils_nothing() {
    for (ranks, team) in [(8, 2), (4, 4)] {
        ENDINGS
            .map(|ending| scene(ranks, team, &["leaves-when-done", ending]).start())
            .into_iter()
            .for_each(ends_quietly);
    }
}

#[test]
fn what_a_leaving_rank_has_flushed_reaches_a_receiver_that_pauses() {
    ["destroy", "abort", "return"]
        .map(|ending| scene(2, 1, &["receiver-pauses", ending]).start())
        .into_iter()
        .for_each(ends_quietly);
}

/// The first report is a day away, so only a wait that is known to be in vain can end.
#[test]
fn a_wait_for_a_rank_that_has_left_stops_the_kernel_at_once() {
    let start = |team, arguments: &[&str]| scene(4, team, arguments).env(FAULTS, "first_report_ms=86400000").start();
    let how = ["has destroyed its communicator", "has aborted its communicator", "has exited", "exited or was killed"];
    let barriers = ENDINGS.map(|ending| start(4, &["deserted-barrier", ending]));
    let others = [start(4, &["deserted-sum"]), start(2, &["deserted-sum"]), start(1, &["deserted-signal", "vanish"])];
    for (job, how) in barriers.into_iter().zip(how) {
        let outcome = job.finish().success().says("waits for rank 0 at LSA barrier 0").says(how);
        outcome.says("has not asked about its failed communicator").says("rank 3 was stopped");
    }
    others.into_iter().for_each(|job| drop(job.finish().success().says("a kernel waits in vain: rank 0")));
}

#[test]
fn a_wait_that_may_need_a_rank_that_has_left_fails_with_the_first_report() {
    let start = |name| scene(3, 3, &[name]).env(FAULTS, "first_report_ms=1000").start();
    let [blocked, looping] = ["deserted-signal", "deserted-loop"].map(start);
    blocked.finish().success().says("has destroyed its communicator").says("rank 1 was stopped");
    looping.finish().success().says("keeps reading signal 0 of context 0 (saw 0)").says("rank 1 was stopped");
}

#[test]
fn a_program_that_asks_keeps_its_device() {
    let start = |arguments: &[&str]| scene(3, 3, arguments).env(FAULTS, "ask_ms=86400000").start();
    let scenes: [&[&str]; 3] = [&["polls-and-rebuilds", "vanish"], &["idle-poller"], &["destroy-tells"]];
    for job in scenes.map(start) {
        job.finish().success().says("rank 0 (pid").never_says("stopped");
    }
}

#[test]
fn a_kernel_that_runs_on_after_an_abort_cannot_mislead_a_late_peer() {
    let folder = scratch();
    let outcome = scene(2, 2, &["late-for-an-abort"]).env("SCRATCH", folder.path()).run();
    outcome.success().says("rank 0 aborted the communicator while").says("rank 1 was stopped");
}

#[test]
fn a_late_peer_gets_reports_and_no_failure() {
    let waits = [("late-peer", "waits for signal 0"), ("late-for-a-loop", "keeps reading signal 0")];
    let jobs = waits.map(|(name, wait)| {
        let folder = scratch();
        (scene(2, 1, &[name]).env("SCRATCH", folder.path()).env(FAULTS, "first_report_ms=500").start(), folder, wait)
    });
    for (job, folder, wait) in jobs {
        wait_until("there are two reports", || job.stderr().matches("and goes on waiting").count() >= 2);
        fs::write(folder.path().join("gate"), "").unwrap();
        job.finish().success().says(wait).says("rank 0: no kernel is waiting there").never_says("ERROR");
    }
}

#[test]
fn a_communicator_can_have_a_limit_of_its_own() {
    let [waiting, looping] = ["own-limit", "reads-until-the-limit"].map(|name| scene(2, 2, &[name]).start());
    waiting.finish().success().says("outlasted the communicator's timeout (6 s)");
    looping.finish().success().says("keeps reading signal 0").says("rank 0 was stopped");
}

#[test]
fn a_window_stays_mapped_until_the_copy_engine_is_through_with_it() {
    ends_quietly(scene(1, 1, &["deregisters-under-a-copy"]).start());
}

#[test]
fn exit_handlers_may_use_a_communicator() {
    [["group-at-exit", "return"], ["sum-at-exit", "return"]]
        .map(|it| scene(4, 2, &it).start())
        .into_iter()
        .for_each(ends_quietly);
}

#[test]
fn a_forked_child_leaves_its_parents_communicator_alone() {
    for ending in ["destroy", "abort", "return"] {
        let outcome = scene(2, 1, &["forked-child", ending]).run();
        outcome.success().says("belongs to the process that forked this one").never_says("panicked");
    }
}
