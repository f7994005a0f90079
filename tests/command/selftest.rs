//! `symlane selftest` on the CPU platform, and on model AMD GPUs.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use symlane::Rendezvous;

use crate::support::{Outcome, Run, Running, files_under, scratch, symlane, wait_until};

/// The stress cases are compiled once for all tests.
static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut first = symlane();
    first.args("selftest --platform cpu -n 1 --stress 0 --slow --deadline 500 stress".split(' '));
    first.env("XDG_CACHE_HOME", cache()).run().success();
    cache()
});

fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("selftest")
}

/// `command` ends with the executable.
fn with_arguments(mut command: Command, arguments: &str) -> Command {
    command.args(["selftest", "--platform", "cpu"]).args(arguments.split(' '));
    command.env("XDG_CACHE_HOME", &*CACHE).env("NCCL_SOCKET_IFNAME", "lo");
    // A loaded machine is no stall.
    command.env("SYMLANE_TIMEOUT", "300").args((!arguments.contains("--deadline")).then_some("--deadline=500"));
    command
}

fn selftest(arguments: &str) -> Command {
    with_arguments(symlane(), arguments)
}

/// Starts supervisors as a launcher would that ends none of them. `adjust` gets each with its rank.
fn launch(count: usize, arguments: &str, adjust: impl Fn(usize, &mut Command)) -> (Vec<Running>, Rendezvous) {
    super::launch_each(count, |rank| {
        let mut command = selftest(arguments);
        adjust(rank, &mut command);
        command
    })
}

/// Rank 0's outcome. All must end with `code`, and no other may print a report.
#[track_caller]
fn all_end_with(code: i32, ranks: Vec<Running>) -> Outcome {
    let mut outcomes: Vec<_> = ranks.into_iter().map(Running::finish).collect();
    for (rank, outcome) in outcomes.iter().enumerate() {
        assert_eq!((outcome.status.code(), outcome.stdout.is_empty()), (Some(code), rank > 0), "{outcome}");
    }
    outcomes.swap_remove(0)
}

/// The verdict on each run of a case.
fn verdicts<'a>(report: &'a Outcome, case: &str) -> Vec<&'a str> {
    let rows = report.stdout.lines().filter(|line| line.starts_with("  ") && line.ends_with(&format!("  {case}")));
    rows.map(|row| row[..9].trim()).collect()
}

fn stress_cases() -> Vec<String> {
    let names = selftest("--list stress").run().success().stdout;
    assert!(names.lines().count() >= 13, "{names}");
    names.lines().map(String::from).collect()
}

/// A supervisor's two workers, in the order of their ranks.
fn workers(supervisor: &Running) -> Vec<Pid> {
    let parent = format!("\nPPid:\t{}\n", supervisor.pid().as_raw_nonzero());
    let with_rank = |process: PathBuf| {
        let read = |name| fs::read_to_string(process.join(name)).ok();
        read("status").filter(|status| status.contains(&parent))?;
        let rank: usize = read("cmdline")?.split_once("--process\0")?.1.split('\0').next()?.parse().ok()?;
        Some((rank, Pid::from_raw(process.file_name()?.to_str()?.parse().ok()?)?))
    };
    let found: BTreeMap<_, _> =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|it| with_rank(it.path())).collect();
    assert_eq!(found.len(), 2);
    found.into_values().collect()
}

#[test]
fn by_itself_it_tests_each_layout_and_reports_no_secret() {
    let temporary = scratch();
    let mut command = selftest("stress --stress 0");
    command.env("SYMLANE_DEVICES", "3").env("NCCL_MAX_CTAS", "4").env("TMPDIR", temporary.path());
    command.env("NCCL_IB_SL", "99");
    command.envs(["SYMLANE_SECRET", "FI_CXI_AUTH_KEY", "NCCL_UNKNOWN", "UNRELATED"].map(|name| (name, "hunter2")));
    let report = command.run().success().never_says("hunter2").never_says("compiling");
    for case in stress_cases() {
        let layouts = if case.starts_with("stress.gin") || case.starts_with("stress.host") { 3 } else { 2 };
        assert_eq!(verdicts(&report, &case), ["ok"].repeat(layouts), "{case}: {report}");
    }
    let report = report.says(concat!("symlane ", env!("CARGO_PKG_VERSION"), "\nPASSED")).says("3 ranks on the CPU");
    let report = report.says("rank 2: device 2 of").says("NCCL_MAX_CTAS=4").says("SYMLANE_DEVICES=3");
    assert!(report.stdout.split_once("\nWarnings\n").is_some_and(|(_, rest)| rest.contains("NCCL_IB_SL")), "{report}");
    let report = report.says("as threads: LSA teams of 3, software multimem");
    report.says("--lsa-size 1: LSA teams of 1").says("transport: tcp on 127.0.0.1");
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn every_stress_case_finds_one_wrong_bit_and_says_where() {
    let mut command = selftest("stress --stress 0 --slow -n 4 --lsa-size 2");
    let report = command.env("CONFORMANCE_WRONG_BIT", "1").env("SYMLANE_DEVICES", "4").run().failure();
    for case in stress_cases() {
        let details = report.stdout.split("\n\n").find(|part| part.starts_with(&format!("FAILED {case} ")));
        let details = details.unwrap_or_else(|| panic!("{case} passed: {report}"));
        let receiver = if case.starts_with("stress.gin") || case.starts_with("stress.host") { 0 } else { 2 };
        assert!(details.contains(&format!("rank {receiver} of 4: round 2: byte 5 of the ")), "{details}");
        assert!(details.contains(&format!("rank {receiver}: device {receiver} of")), "{details}");
        let names_sender = details.contains("message from rank 3") && details.contains("rank 3: device 3 of");
        assert!(names_sender || details.contains("of the sum"), "{details}");
    }
}

#[test]
fn a_crash_and_a_hang_are_named_and_ctrl_c_gives_the_report_so_far() {
    let temporary = scratch();
    let job = selftest("stress --stress 1000 --slow --deadline 90").env("TMPDIR", temporary.path()).start();
    job.wait_for("stress.stores_then_barrier");
    kill_process(workers(&job)[1], Signal::KILL).unwrap();
    job.wait_for("stress.barrier_then_loads");
    workers(&job).into_iter().for_each(|worker| kill_process(worker, Signal::STOP).unwrap());
    job.wait_for("stress.ll_a2a");
    let last = workers(&job);
    kill_process_group(job.pid(), Signal::INT).unwrap();
    wait_until("it has ended", || job.has_ended());
    assert!(last.iter().all(|pid| !Path::new(&format!("/proc/{}", pid.as_raw_nonzero())).exists()));

    let report = job.finish();
    assert_eq!(report.status.code(), Some(130), "{report}");
    let each =
        ["stores_then_barrier", "barrier_then_loads", "ll_a2a"].map(|it| verdicts(&report, &format!("stress.{it}")));
    assert_eq!(each, [["CRASHED"], ["HUNG"], ["stopped"]], "{report}");
    report.says("rank 1 was killed by SIGKILL").says("made no progress for 90 s").says("FAILED, and interrupted");
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn the_ranks_of_a_host_compile_each_needed_file_once() {
    let folder = scratch();
    let (compiler, log) = (folder.path().join("c++"), folder.path().join("log"));
    // Through another process, so that no child of ours can inherit the script while it is open for writing.
    let script = format!("#!/bin/sh\necho \"$@\" >>{}\nexec c++ \"$@\"\n", log.display());
    Command::new("sh").args(["-c", "printf %s \"$0\" >\"$1\"", &script]).arg(&compiler).run().success();
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();
    for _ in 0..2 {
        let (ranks, _rendezvous) = launch(3, "teams.world* --slow", |_, command| {
            command.env("XDG_CACHE_HOME", folder.path().join("cache")).env("CXX", &compiler);
        });
        assert_eq!(verdicts(&all_end_with(0, ranks), "teams.world_lsa_and_rail"), ["ok"]);
    }
    let log = fs::read_to_string(log).unwrap();
    assert_eq!((log.matches(" -o ").count(), log.matches("-lsymlane").count()), (3 + 1, 1), "{log}");
    assert_eq!(files_under(&folder.path().join("cache")).len(), 4);
}

#[test]
fn one_ranks_trouble_ends_all_with_one_report() {
    let (ranks, _rendezvous) = launch(3, "stress", |rank, command| {
        command.envs((rank == 2).then_some(("CXX", "/nowhere/c++")));
    });
    all_end_with(1, ranks).says("could not go on: rank 2: ").says("CXX is \"/nowhere/c++\"");

    let (ranks, _rendezvous) = launch(2, "stress", |rank, command| {
        command.envs((rank == 1).then_some(("NCCL_MAX_CTAS", "3")));
    });
    let report = all_end_with(1, ranks).says("FAILED set-up").says("disagree on NCCL_MAX_CTAS");
    assert_eq!(verdicts(&report, "stress.ll_a2a"), ["not run"]);
    report.says("NCCL_MAX_CTAS=3 (rank 1)");

    let (ranks, _rendezvous) = launch(2, "stress --stress 1000 --slow", |_, _| ());
    ranks[0].wait_for("stress.stores_then_barrier");
    ranks[1].signal(Signal::TERM);
    all_end_with(143, ranks).says("INTERRUPTED: 0 ok, 0 failed");

    let (mut ranks, _rendezvous) = launch(2, "stress --stress 1000 --slow", |_, _| ());
    ranks[0].wait_for("stress.stores_then_barrier");
    ranks.remove(1).signal(Signal::KILL);
    all_end_with(1, ranks).says("could not go on: rank 1");
}

#[test]
fn what_cannot_be_tested_is_no_pass() {
    selftest("stress,pigeon").run().failure().says("no case is called \"pigeon\"");
    selftest("stress -n 3 --lsa-size 2").run().failure().says("does not divide 3 ranks");
    selftest("stress").env("SYMLANE_NET", "pigeon").run().failure().says("SYMLANE_NET is \"pigeon\"");
    let mut broken = selftest("stress");
    broken.env("CXXFLAGS", "-include pigeon.h").run().failure().says("the compiler").says("pigeon.h: No such file");
    let (ranks, _rendezvous) = launch(2, "stress -n 2", |_, _| ());
    all_end_with(1, ranks).says("leave out -n");
}

#[cfg(feature = "toolchain-tests")]
mod with_tools {
    use std::time::Duration;

    use super::*;
    use crate::amd_model::Model;
    use crate::conformance::hosts::Hosts;
    use crate::support::{hip_runtime_dir, tool};

    /// The command on model GPUs. The runtime is not under `ROCM_PATH` here, so clang is told its folder.
    fn on_amd(gpus: usize, arguments: &str) -> Command {
        let mut command = symlane();
        command.args(arguments.split(' ')).args(["--platform", "hip"]).envs(Model::new().gpus(gpus).env());
        command.env("CCC_OVERRIDE_OPTIONS", format!("#+-L{}", hip_runtime_dir().display()));
        command.env("XDG_CACHE_HOME", cache()).env("NCCL_SOCKET_IFNAME", "lo");
        command
    }

    #[test]
    fn on_amd_gpus() {
        let mut command = on_amd(2, "selftest stress --stress 0 --slow --deadline 1200");
        let report = command.run_within(Duration::from_secs(1800)).success().says("2 ranks on 2 GPUs");
        assert_eq!(verdicts(&report, "stress.gin_puts_with_signals"), ["ok"; 3], "{report}");
        report.says("rank 1: device 1 of").says("(gfx942, wave 64, PCI").says("libamdhip64.so.").never_says("skipped");
    }

    #[test]
    fn bench_on_amd_gpus() {
        let report = on_amd(3, "bench --max-size 64").run_within(Duration::from_secs(1800)).success();
        report.says("3 ranks on 3 × ").says("all-reduce").says("put-stream");
    }

    #[test]
    fn under_mpirun() {
        let (mut mpirun, folder) = (tool("mpirun"), scratch());
        mpirun.args("--allow-run-as-root --oversubscribe -n 3 --mca oob_tcp_if_include lo".split(' '));
        mpirun.env("TMPDIR", folder.path()).arg(symlane().get_program());
        let report = with_arguments(mpirun, "stress --stress 0 --slow").run().success().says("3 ranks on the CPU");
        assert_eq!(report.stdout.matches("Self-test of").count(), 1, "{report}");
        assert_eq!(verdicts(&report, "stress.gin_gets"), ["ok", "ok"], "{report}");
    }

    /// The variables are torchrun's. Each host has a network of its own, so the port is free.
    #[test]
    fn on_two_hosts() {
        let hosts = Hosts::new(2);
        let start = |rank: usize| {
            let mut host = hosts.enter(rank / 2);
            host.arg(symlane().get_program());
            let mut command = with_arguments(host, "stress setup.calls_are_true* --stress 0 --slow");
            let place = [("RANK", rank), ("WORLD_SIZE", 4), ("LOCAL_RANK", rank % 2), ("LOCAL_WORLD_SIZE", 2)];
            command.envs(place.map(|(name, value)| (name, value.to_string()))).env_remove("NCCL_SOCKET_IFNAME");
            command.env("MASTER_ADDR", Hosts::address(0)).env("MASTER_PORT", "29500").env("SYMLANE_SECRET", "hunter2");
            command.start()
        };
        let report = all_end_with(0, (0..4).map(start).collect()).says("4 ranks on the CPU of 2 hosts");
        for case in stress_cases() {
            assert_eq!(verdicts(&report, &case), ["ok"], "{report}");
        }
        // Hosts have clocks of their own.
        assert_eq!(verdicts(&report, "setup.calls_are_true_rendezvous"), ["skipped"], "{report}");
        report.says("LSA teams of 2").says(&format!("transport: tcp on {}", Hosts::address(1))).never_says("hunter2");
    }
}
