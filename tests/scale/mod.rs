//! Jobs in which ranks relay for each other, as processes on hosts that `NCCL_HOSTID` sets apart.

use std::fs;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use tempfile::TempDir;

use crate::support::{Outcome, Program, Run, Running, scratch, wait_until};

const RANKS_PER_HOST: usize = 8;
const SIZE: usize = 24;

/// Starts each rank as a task of Slurm's, in the scene given for it.
fn start(size: usize, variables: &[(&str, &str)], scene: impl Fn(usize) -> &'static str) -> (Vec<Running>, TempDir) {
    let (program, folder) = (Program::new("tests/scale/job.cpp").build(), scratch());
    let start = |rank| {
        let place = [
            ("SLURM_PROCID", rank),
            ("SLURM_STEP_NUM_TASKS", size),
            ("SLURM_STEP_NUM_NODES", size / RANKS_PER_HOST),
            ("NCCL_HOSTID", rank / RANKS_PER_HOST),
        ];
        let mut command = Command::new(&program);
        command.arg(scene(rank)).envs(place.map(|(name, value)| (name, value.to_string())));
        command.env("SYMLANE_JOB_DIR", folder.path()).env("NCCL_SOCKET_IFNAME", "lo").env("SYMLANE_NET", "tcp");
        command.envs(variables.iter().copied()).start()
    };
    ((0..size).map(start).collect(), folder)
}

#[test]
fn a_killed_rank_is_named_by_ranks_whose_neighbours_have_all_left() {
    let stays = |rank| [0, 10, 20].contains(&rank);
    let (ranks, _folder) = start(32, &[], |rank| if stays(rank) { "idle" } else { "leave" });
    let (staying, leaving): (Vec<_>, Vec<_>) = ranks.into_iter().enumerate().partition(|(rank, _)| stays(*rank));
    leaving.into_iter().for_each(|(_, rank)| drop(rank.finish().success().never_says("ERROR")));
    staying.iter().for_each(|(_, rank)| rank.wait_for("joined"));
    staying[1].1.signal(Signal::KILL);
    for (_, rank) in staying.into_iter().step_by(2) {
        rank.finish().success().says("rank 10 (pid").says("exited or was killed");
    }
}

#[test]
fn ranks_that_vanish_when_they_are_done_fail_nobodys_set_up() {
    let (ranks, _folder) = start(SIZE, &[], |_| "vanish");
    ranks.into_iter().for_each(|rank| drop(rank.finish().success().says("joined")));
}

#[test]
fn one_rank_prints_a_stall_report_and_the_others_a_line() {
    let scene = |rank| if rank == 13 { "idle" } else { "endless-sum" };
    let (ranks, _folder) = start(SIZE, &[("SYMLANE_TEST_FAULTS", "first_report_ms=1000")], scene);
    wait_until("a rank has left the report to another", || {
        let logs: String = ranks.iter().map(Running::stderr).collect();
        let is_named = ["rank 13: no kernel", "rank 13 has not arrived: no kernel"].iter().any(|it| logs.contains(it));
        is_named && logs.contains("prints the stall report")
    });
    drop(ranks);

    let scene = |rank| if rank == 12 { "impatient-sum" } else { "idle" };
    let (ranks, folder) = start(SIZE, &[], scene);
    ranks.iter().for_each(|rank| rank.wait_for("joined"));
    fs::write(folder.path().join("gate"), "").unwrap();
    for (rank, running) in ranks.into_iter().enumerate() {
        let outcome = running.finish().success();
        assert!(outcome.stdout.contains("on rank 12, "), "the error is not whole: {outcome}");
        assert_eq!(outcome.stderr.contains("on rank 12, "), rank == 12, "{outcome}");
        outcome.says("rank 12");
    }
}

/// Each rank sums with the one ten places on, to which it has no link.
#[cfg(feature = "toolchain-tests")]
#[test]
fn ranks_that_have_no_link_find_the_network_that_works() {
    let mut command = crate::support::tool("unshare");
    command.args(["--net", "--mount"]).arg(crate::support::repo("tests/host/awkward_hosts.sh"));
    command.arg(Program::new("tests/scale/job.cpp").build()).arg("sum").env("TASKS_PER_HOST", "10");
    command.env("SYMLANE_JOB_DIR", "/run").env("SYMLANE_NET", "tcp").env_remove("NCCL_SOCKET_IFNAME");
    assert_eq!(command.run().success().stdout.matches("summed").count(), 20);
}

/// What one rank has, except for the memory, which is that of all.
#[derive(Debug)]
struct Cost {
    messages: u64,
    links: u64,
    descriptors_after_set_up: u64,
    descriptors_after_sum: u64,
    threads: u64,
    mebibytes: u64,
}

fn number_after(text: &str, key: &str) -> u64 {
    let rest = text.split_once(key).unwrap_or_else(|| panic!("no {key:?} in {text}")).1.trim_start();
    rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
}

/// Joins, registers a window, all-reduces and leaves. `check` is called while the ranks run. Each count is the `nth`
/// lowest.
fn measure(size: usize, nth: usize, variables: &[(&str, &str)], check: impl Fn()) -> Cost {
    let (ranks, _folder) = start(size, &[&[("SYMLANE_LOG", "debug")], variables].concat(), |_| "sum");
    while !ranks.iter().all(Running::has_ended) {
        check();
        std::thread::sleep(Duration::from_millis(100));
    }
    let outcomes: Vec<Outcome> = ranks.into_iter().map(|rank| rank.finish().success().never_says("ERROR")).collect();
    let each =
        |key: &'static str| outcomes.iter().map(move |it| number_after(&format!("{}{}", it.stdout, it.stderr), key));
    let count = |key| *Vec::from_iter(each(key)).select_nth_unstable(nth).1;
    let cost = Cost {
        messages: count(": sent "),
        links: count("to peers, over "),
        descriptors_after_set_up: count("descriptors="),
        descriptors_after_sum: count("connected="),
        threads: count("threads="),
        mebibytes: each("kibibytes=").sum::<u64>() >> 10,
    };
    println!("{size} ranks: {cost:?}");
    cost
}

/// The scheduler decides how many messages leaving takes, and what the unluckiest rank holds. So this takes the median
/// rank, and the simulation holds the rest.
#[test]
fn four_times_the_ranks_take_only_a_few_more_links() {
    let [few, many] = [16, 64].map(|size| {
        let started = std::time::Instant::now();
        measure(size, size / 2, &[], || assert!(started.elapsed() < Duration::from_secs(600), "the job hangs"))
    });
    assert!(many.descriptors_after_set_up <= few.descriptors_after_set_up + 16, "{few:?} {many:?}");
    assert!(many.descriptors_after_sum <= few.descriptors_after_sum + 32, "{few:?} {many:?}");
    assert!(many.threads <= few.threads + 16 && many.links < 40, "{few:?} {many:?}");
    assert!(many.messages > 0 && many.mebibytes > 0, "{many:?}");
}

/// `SYMLANE_TEST_RANKS` gives another size. All ranks are killed if they take too much memory or too many threads.
#[test]
#[ignore = "starts 1,024 processes"]
fn a_thousand_ranks_join_register_sum_and_leave() {
    const MAX_KIBIBYTES: u64 = 16 << 20;
    const MAX_THREADS_PER_RANK: u64 = 16;

    let size = std::env::var("SYMLANE_TEST_RANKS").map_or(1024, |size| size.parse().expect("a number of ranks"));
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
    let figure = |file, key| number_after(&fs::read_to_string(file).unwrap(), key);
    let use_now = || (figure("/proc/meminfo", "MemAvailable:"), figure("/proc/loadavg", "/"));
    let ((free_before, threads_before), least_free) = (use_now(), std::cell::Cell::new(u64::MAX));
    let cost = measure(size, size - 1, &[("SYMLANE_TIMEOUT", "1200")], || {
        let (free, threads) = use_now();
        least_free.set(least_free.get().min(free));
        assert!(free + MAX_KIBIBYTES > free_before && free > 1 << 20, "the job takes too much memory");
        assert!(threads < threads_before + MAX_THREADS_PER_RANK * size as u64, "the job has too many threads");
    });
    println!("the machine's free memory fell by {} MiB at most", free_before.saturating_sub(least_free.get()) >> 10);
    assert!(cost.mebibytes << 10 < MAX_KIBIBYTES);
}
