//! Encryption, and reading NCCL's settings.

use std::process::Command;

use super::launchers::free_port;
use crate::support::{Outcome, Program, Run, Running};

const KEY: &str = "a key of thirty-two bytes, or more";

fn scene(name: &str) -> Command {
    let mut command = Command::new(Program::new("tests/host/process_wide.cpp").build());
    command.arg(name);
    command
}

/// Two ranks that pose as two hosts, so that set-up and data both take TCP.
fn send_text(keys: [Option<&str>; 2], seconds: &str) -> [Outcome; 2] {
    let address = format!("127.0.0.1:{}", free_port());
    let start = |rank: usize| {
        let mut command = scene("text");
        command.env("NCCL_COMM_ID", &address).env("NCCL_SOCKET_IFNAME", "lo").env("SYMLANE_NET", "tcp");
        command.env("PLACE", rank.to_string()).env("NCCL_HOSTID", rank.to_string()).env("SYMLANE_TIMEOUT", seconds);
        command.envs(keys[rank].map(|key| ("KEY", key))).start()
    };
    [0, 1].map(start).map(Running::finish)
}

#[test]
fn a_key_hides_the_data() {
    for (key, verdict) in [(None, "could be read"), (Some(KEY), "was hidden")] {
        send_text([key; 2], "300").into_iter().for_each(|rank| drop(rank.success().says(verdict)));
    }
}

#[test]
fn a_rank_without_the_key_cannot_join() {
    let [_, stranger] = send_text([Some(KEY), None], "8").map(Outcome::failure);
    stranger.says("ncclSetEncryption");
    scene("text").env("KEY", "short").run().failure().says("the key has 5 bytes; it needs at least 32");
}

#[test]
fn parameters_are_read_by_handle_and_by_name() {
    let outcome = scene("parameters").env("NCCL_IB_TC", "0x168").env("NCCL_IB_HCA", " mlx5 ").run().success();
    outcome.says("NCCL_IB_TC=360\n").says("NCCL_IB_HCA=mlx5\n");
}
