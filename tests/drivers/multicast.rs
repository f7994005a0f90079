//! Hardware multicast on a switch that has few objects, or that refuses, and memory with fabric handles.

use std::process::Command;

use super::CUDA_CLIENT;
use crate::support::{Run, ranks};

const FALLBACK: &str = "multimem is software";

/// Three teams register `count` windows, and keep every `kept`-th.
fn many_windows(count: usize, kept: usize) -> Command {
    let mut command = Command::new(&*CUDA_CLIENT);
    command.args(["multimem", &count.to_string(), &kept.to_string()]);
    command
}

#[test]
fn a_team_takes_one_object_for_all_its_windows() {
    many_windows(150, 1).env("MOCK_MULTICAST_SLOTS", "3").run().success().says("150 of 150").never_says(FALLBACK);
}

/// An object holds 10 windows here. Each team keeps two for those that stay, and needs two more while it changes over.
#[test]
fn a_full_object_is_replaced_and_goes_with_its_last_window() {
    let mut command = many_windows(50, 50);
    command.env("SYMLANE_TEST_FAULTS", format!("multicast_object_bytes={}", 20 << 20));
    command.env("MOCK_MULTICAST_SLOTS", "12").run().success().says("50 of 50").never_says(FALLBACK);
    command.env("MOCK_MULTICAST_SLOTS", "6").run().success().says(FALLBACK).never_says("50 of 50");
}

#[test]
fn all_ranks_turn_to_software_when_one_is_refused() {
    for (name, value, cause) in [
        ("MOCK_MULTICAST_SLOTS", "0", "may have none left"),
        ("MOCK_FAIL_CREATE", "1", "cannot make a multicast object"),
        ("MOCK_FAIL_JOIN", "3", "cannot join a multicast object"),
        ("MOCK_FAIL_BIND", "2", "fabric manager"),
    ] {
        let mut command = many_windows(3, 2);
        let outcome = command.env(name, value).run().success().says("and 0 of 3").says(cause);
        assert_eq!(outcome.stderr.matches(FALLBACK).count(), 2, "once for each requirement: {}", outcome.stderr);
        let demanded = command.env("NCCL_NVLS_ENABLE", "1").run().failure();
        demanded.says("NCCL_NVLS_ENABLE demands").says(cause).never_says("broken rule");
    }
}

#[test]
fn multicast_can_be_turned_off() {
    let outcome = many_windows(3, 2).env("NCCL_NVLS_ENABLE", "0").env("MOCK_FAIL_CREATE", "1").run();
    outcome.success().says("multimemSupport is 0, and 0 of 3").never_says(FALLBACK);
}

/// The mock's multicast objects do not cross between processes.
#[test]
fn memory_with_only_a_fabric_handle_is_shared_within_a_host() {
    let mut job = ranks(4, &*CUDA_CLIENT);
    job.arg("process").env("NCCL_NVLS_ENABLE", "0");
    job.env("MOCK_FABRIC", "1").run().success().says("teams of 4, no multicast");
    job.env("MOCK_FABRIC", "2").run().failure().says("IMEX channel").never_says("broken rule");
}
