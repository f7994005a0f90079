//! A peer is killed, stopped or cut off, in every blocking call and at random.

use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::Signal;

use super::job::{Job, await_step, stop, survives};
use crate::support::{Program, Run, Running, wait_until};

const VICTIM: usize = 1;
/// Seconds. Long enough for set-up on a loaded machine.
const SHORT_TIMEOUT: u32 = 8;
/// Each blocking call, and an LSA team size at which it waits for the victim.
const STEPS: [(&str, usize); 10] = [
    ("register", 3),
    ("dev-comm", 3),
    ("split", 3),
    ("barrier", 3),
    ("ll", 3),
    ("signal", 3),
    ("flush", 1),
    ("full-queue", 1),
    ("gin-barrier", 1),
    ("all-reduce", 3),
];

/// The victim is stopped before the others take the step, or it would serve their gets and drain their queues.
fn lose(job: &Job, signal: Signal) -> Vec<String> {
    let mut ranks = job.start();
    await_step(&ranks, Some(VICTIM));
    let victim = ranks.remove(VICTIM);
    stop(&victim);
    job.open_gate();
    thread::sleep(Duration::from_millis(300));
    victim.signal(signal);
    ranks.into_iter().map(|rank| survives(rank, VICTIM)).collect()
}

fn in_every_step(signal: Signal, timeout: u32) {
    thread::scope(|scope| {
        for (step, lsa_size) in STEPS {
            scope.spawn(move || {
                let job = Job::new(3, step).victim(VICTIM).set("NCCL_LSA_TEAM_SIZE", lsa_size);
                for error in lose(&job.set("SYMLANE_TIMEOUT", timeout), signal) {
                    assert!(error.contains(&format!(" in {step}: ")), "{step} did not block: {error}");
                }
            });
        }
    });
}

#[test]
fn a_killed_peer_ends_every_blocking_call_without_a_timeout() {
    in_every_step(Signal::KILL, 0);
}

#[test]
fn a_stopped_peer_ends_every_blocking_call_at_the_timeout() {
    in_every_step(Signal::STOP, SHORT_TIMEOUT);
}

#[test]
fn a_peer_that_never_joins_is_named_at_the_timeout() {
    lose(&Job::new(3, "init").victim(VICTIM).set("SYMLANE_TIMEOUT", SHORT_TIMEOUT), Signal::KILL);
}

#[test]
fn a_network_that_connects_but_carries_nothing_fails_set_up() {
    let job = Job::new(2, "gate").set("SYMLANE_TEST_FAULTS", "gin_late_us=3600000000").set("NCCL_LSA_TEAM_SIZE", 1);
    let job = job.set("SYMLANE_TIMEOUT", SHORT_TIMEOUT);
    for rank in job.start().into_iter().map(Running::finish) {
        rank.says("the data path is dead").says(" in init: ");
    }
}

#[cfg(feature = "toolchain-tests")]
#[test]
fn a_host_that_is_cut_off_is_named_at_the_timeout() {
    thread::scope(|scope| {
        for step in ["register", "signal", "full-queue"] {
            scope.spawn(move || {
                let hosts = crate::conformance::hosts::Hosts::new(2);
                let job = Job::new(3, step).victim(2).set("SYMLANE_TIMEOUT", SHORT_TIMEOUT);
                let start = |(rank, host)| job.start_under(hosts.enter(host), rank);
                let mut ranks: Vec<_> = [0, 0, 1].into_iter().enumerate().map(start).collect();
                await_step(&ranks, Some(2));
                hosts.cut(1);
                job.open_gate();
                let _still_running = ranks.pop();
                ranks.into_iter().for_each(|rank| drop(survives(rank, 2)));
            });
        }
    });
}

/// `SYMLANE_TEST_SOAK_ROUNDS=200` gives the long form. The survivors check their own data, descriptors and mappings.
#[test]
fn a_random_rank_is_killed_at_a_random_moment() {
    let rounds = env::var("SYMLANE_TEST_SOAK_ROUNDS").map_or(12, |rounds| rounds.parse().expect("a number of rounds"));
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    for round in 0..rounds {
        let (victim, lsa_size) = (random.random_range(0..4), [1, 2, 4][random.random_range(0..3)]);
        // From before the rendezvous to well into the work.
        let delay = Duration::from_micros(random.random_range(0..256_000) >> random.random_range(0..7));
        println!("round {round}: rank {victim} after {delay:?}, in teams of {lsa_size}");
        let job = Job::new(4, "soak").victim(victim).set("NCCL_LSA_TEAM_SIZE", lsa_size);
        let job = job.set("SYMLANE_TIMEOUT", SHORT_TIMEOUT);
        let mut ranks = job.start();
        wait_until("rank 0 has made the id", || job.file("first").exists() || ranks[0].has_ended());
        thread::sleep(delay);
        let killed = ranks.remove(victim);
        killed.signal(Signal::KILL);
        assert!(killed.finish().never_says("FAILED").status.code().is_none());
        for rank in ranks {
            let outcome = rank.finish().success().says("PASSED");
            let error = outcome.stdout.split_once("error ").unwrap_or_else(|| panic!("no call failed: {outcome}")).1;
            // Until the ranks have met, they know rank 0 only as the maker of the id.
            let names_maker = victim == 0 && error.contains("the process that made");
            assert!(error.contains(&format!("rank {victim}")) || names_maker, "rank {victim} is not named: {outcome}");
        }
    }
}

#[test]
fn ranks_are_killed_and_replaced_round_after_round() {
    let program = Program::new("bench/recovery.cu").flags(["-Wall", "-Wextra", "-Werror"]).build();
    // Ten ranks pass news through relays, and ranks in teams of one have only the network.
    for (ranks, lsa_size, rounds) in [(4, 4, 200), (10, 10, 5), (3, 1, 4)] {
        let mut job = Command::new(&program);
        job.args([ranks, rounds].map(|number| number.to_string())).env("NCCL_LSA_TEAM_SIZE", lsa_size.to_string());
        job.env("NCCL_SOCKET_IFNAME", "lo").env("SYMLANE_LOG", "off").run().success().says("all sums right");
    }
}
