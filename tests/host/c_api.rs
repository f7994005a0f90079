//! What the conformance suite cannot reach: ranks that differ in their environment, and non-blocking communicators.

use std::process::Command;

use rustix::process::Signal;
use symlane::Rendezvous;

use super::{scenes, start_each};
use crate::support::{Outcome, Run, Running};

fn start_job(rendezvous: &Rendezvous, scene: &str, prepare: impl Fn(&mut Command, usize)) -> Vec<Running> {
    start_each(3, scene, |command, rank| {
        command.env("SYMLANE_ID", rendezvous.id().to_string());
        command.env("SYMLANE_RANK", rank.to_string()).env("SYMLANE_NRANKS", "3");
        prepare(command, rank);
    })
}

/// Runs three ranks, of which rank 1 alone has a variable set.
fn with_odd_rank(scene: &str, name: &str, value: &str) -> Vec<Outcome> {
    let rendezvous = Rendezvous::local().unwrap();
    let ranks = start_job(&rendezvous, scene, |command, rank| {
        command.envs((rank == 1).then_some((name, value)));
    });
    ranks.into_iter().map(Running::finish).collect()
}

fn play_alone(scene: &str) -> Outcome {
    Command::new(scenes()).arg(scene).env("NCCL_SOCKET_IFNAME", "lo").run().success().says("PASSED")
}

#[test]
fn non_blocking_calls_finish_in_the_background() {
    play_alone("non_blocking");
}

#[test]
fn finalize_and_destroy_let_queued_collectives_finish() {
    play_alone("closing");
}

#[test]
fn a_group_reports_a_refused_call_and_does_the_rest() {
    play_alone("mixed_group");
}

#[test]
fn one_ranks_bad_config_or_setting_spares_the_others_the_wait() {
    play_alone("bad_config").says("rank 1 failed: netName is \"pigeon\"");
    for rank in with_odd_rank("join", "SYMLANE_NET", "pigeon") {
        rank.failure().says("SYMLANE_NET is \"pigeon\"");
    }
}

#[test]
fn ranks_with_other_settings_or_versions_are_all_told() {
    for rank in with_odd_rank("join", "NCCL_LSA_TEAM_SIZE", "1") {
        rank.failure()
            .says("ranks disagree on NCCL_LSA_TEAM_SIZE (or NCCL_P2P_DISABLE): unset on ranks 0, 2; 1 on rank 1");
    }
    for rank in with_odd_rank("join", "SYMLANE_TEST_FAULTS", "version=9.9.9") {
        rank.failure().says("ranks disagree on the version of symlane").says("9.9.9");
    }
}

#[test]
fn memory_may_be_freed_right_after_a_fill_or_copy() {
    Command::new(scenes()).arg("free_after_use").env("SYMLANE_DEVICES", "2").run().success().says("PASSED");
}

#[test]
fn the_maker_of_an_id_raises_its_own_descriptor_limit() {
    play_alone("host_many");
}

#[test]
fn a_dead_path_between_peers_fails_set_up() {
    for rank in with_odd_rank("dev_comm", "SYMLANE_TEST_FAULTS", "dead_lsa=1") {
        rank.failure().says("the data path is dead: a probe that rank 1 sent through mapped memory");
    }
}

#[test]
fn a_forked_child_does_not_hide_its_parents_death() {
    let rendezvous = Rendezvous::local().unwrap();
    let mut ranks = start_job(&rendezvous, "outlive", |_, _| {});
    ranks.iter().for_each(|rank| rank.wait_for("joined"));
    ranks[0].signal(Signal::KILL);
    for survivor in ranks.drain(1..) {
        survivor.finish().success().says("rank 0 (pid").says("exited or was killed");
    }
}

#[test]
fn a_stopped_rank_is_named_after_the_timeout() {
    let rendezvous = Rendezvous::local().unwrap();
    let mut ranks = start_job(&rendezvous, "outlive", |command, _| {
        command.env("SYMLANE_TIMEOUT", "8");
    });
    ranks.iter().for_each(|rank| rank.wait_for("joined"));
    ranks[0].signal(Signal::STOP);
    for survivor in ranks.drain(1..) {
        survivor.finish().success().says("rank 0 (pid").says("has been silent for 8 s");
    }
}

#[test]
fn settings_are_read_as_typed_and_nonsense_is_refused() {
    let run = |name, value| Command::new(scenes()).arg("join").env(name, value).run();
    run("SYMLANE_LOG", " Info ").success().says("rank 0 of 1 on CPU");
    run("NCCL_DEBUG", "INFO").success().says("rank 0 of 1 on CPU");
    run("SYMLANE_NET", "TCP").success().never_says("INFO");
    run("SYMLANE_TIMEOUT", "").success();
    for (name, value, expected) in [
        ("SYMLANE_NET", "carrier pigeon", "one of tcp, verbs, libfabric"),
        ("SYMLANE_TIMEOUT", "-3", "a number of seconds"),
        ("SYMLANE_LOG", "loud", "one of off, error"),
    ] {
        run(name, value).failure().says(&format!("{name} is {value:?}; it must be {expected}"));
    }
}
