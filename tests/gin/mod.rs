//! GIN's samples, and its edges. The conformance suite has the API itself.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Program, Run, ranks};

const TEAM: &str = "NCCL_LSA_TEAM_SIZE";

fn edges() -> Program {
    Program::new("tests/gin/edges.hip")
}

fn in_teams(count: usize, team: usize, program: &Path) -> Command {
    let mut command = ranks(count, program);
    command.env(TEAM, team.to_string());
    command
}

fn sample(name: &str) -> PathBuf {
    Program::new(format!("samples/{name}.hip")).checked().build()
}

#[test]
fn ping_pong_runs_on_each_route() {
    let program = sample("ping_pong");
    in_teams(3, 3, &program).run().success().says("PASSED");
    in_teams(2, 2, &program).env("SYMLANE_GIN_ENGINE_BYTES", "16").run().success().says("PASSED");
    in_teams(2, 1, &program).run().success().says("PASSED");
    in_teams(2, 2, &program).env("SYMLANE_CHAOS", "1").run().success().says("PASSED").never_says("weak signal");
}

#[test]
fn all_to_all_runs_for_any_shape_of_teams() {
    let program = sample("all_to_all");
    for (count, team) in [(1, 1), (3, 3), (3, 1), (6, 2)] {
        in_teams(count, team, &program).run().success().says("PASSED");
    }
    for seed in 0..5 {
        let outcome = in_teams(4, 2, &program).env("SYMLANE_CHAOS", seed.to_string()).run();
        outcome.success().says("PASSED").never_says("weak signal");
    }
}

#[test]
fn the_proxy_refuses_wrong_calls_of_an_unchecked_kernel() {
    let program = edges().build();
    for (call, message) in [
        ("peer", "a peer outside the 2 ranks"),
        ("offset", "4 bytes at offset 4096 do not fit"),
        ("huge-offset", "do not fit"),
        ("huge-size", "do not fit"),
        ("counter", "counter 2 of 2 reserved"),
        ("signal", "do not fit"),
    ] {
        in_teams(2, 1, &program).arg(call).run().success().says(message);
    }
}

#[test]
fn the_checked_build_names_wrong_calls() {
    let program = edges().checked().build();
    for (call, name, message) in [
        ("off-rail", "ncclGin::putValue", "rank 1 is not connected"),
        ("bits", "ncclGin::readCounter", "57 bits"),
        ("handle", "ncclGinBarrierSession", "made for a team of 1"),
        ("reset", "ncclGin::resetSignal", "signal 2"),
        ("shadow", "ncclGin::increaseSignalShadow", "signal 2"),
    ] {
        ranks(2, &program).arg(call).run().success().says(name).says(message);
    }
}

#[test]
fn a_rank_may_leave_right_after_its_last_put() {
    let program = edges().build();
    in_teams(2, 1, &program).arg("farewell").run().success();
    in_teams(2, 1, &program).arg("farewell").env("SYMLANE_TEST_FAULTS", "gin_late_us=50000").run().success();
    in_teams(2, 2, &program).arg("farewell").env("SYMLANE_GIN_ENGINE_BYTES", "16").run().success();
}

#[test]
fn leaving_waits_for_a_slow_transfer_as_long_as_it_moves() {
    // 256 puts take four seconds.
    let faults = "gin_pace_us=16000";
    let outcome = in_teams(2, 1, &edges().build()).arg("long-farewell").env("SYMLANE_TEST_FAULTS", faults).run();
    outcome.success().never_says("WARN");
}

#[test]
fn a_network_that_answers_but_loses_data_fails_set_up() {
    let mut job = in_teams(2, 1, &edges().build());
    let outcome = job.arg("refusals").env("SYMLANE_TEST_FAULTS", "gin_lose_puts=true").run().failure();
    outcome.says("the data path is dead: a probe that rank").says("NCCL_NET_GDR_LEVEL=0");
}

#[test]
fn chaos_shows_a_flush_taken_for_arrival() {
    let program = edges().build();
    ranks(2, &program).arg("flush").run().success().never_says("had not landed");
    ranks(2, &program).arg("flush").env("SYMLANE_CHAOS", "1").run().success().says("had not landed");
}

#[test]
fn host_calls_and_settings_name_their_limits() {
    let program = edges().build();
    (ranks(2, &program).arg("refusals").run().success())
        .says("no context 4: ginContextCount is 4")
        .says("no signal 2: ginSignalCount is 2")
        .says("value is null")
        .says("signal 1 of context 3 is 0 and has not reached 5")
        .says("ginSignalCount comes to 1048577; the limit is 1048576");
    let outcome = ranks(2, &program).arg("refusals").env("SYMLANE_GIN_ENGINE_BYTES", "lots").run();
    outcome.failure().says("SYMLANE_GIN_ENGINE_BYTES is \"lots\"");
}
