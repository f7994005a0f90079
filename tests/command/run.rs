//! `symlane run`: what ranks are told, and that a job ends as one.

use std::fs;
use std::process::Command;

use rustix::process::Signal;

use crate::support::{Run, Running, ranks, repo, scratch, symlane, wait_until};

/// Prints the numbers of two processes that ignore SIGTERM, one of them in a session of its own, and waits.
const STUBBORN: &str = "trap '' TERM; setsid sleep 900 & echo $! $$ ready$SYMLANE_RANK; exec sleep 900";

fn shell(count: usize, script: &str) -> Command {
    let mut command = ranks(count, "sh");
    command.args(["-c", script]);
    command
}

fn start_until_two_are_ready(command: &mut Command) -> Running {
    let job = command.start();
    ["ready0", "ready1"].iter().for_each(|text| job.wait_for(text));
    job
}

/// Those of the printed process numbers that still run.
fn survivors(output: &str) -> Vec<&str> {
    let pids: Vec<_> = output.split_whitespace().filter(|word| word.parse::<u32>().is_ok()).collect();
    assert!(!pids.is_empty(), "no process numbers in {output:?}");
    let runs = |pid: &&str| fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
    pids.into_iter().filter(runs).collect()
}

#[test]
fn the_sample_passes_and_leaves_no_file() {
    let temporary = scratch();
    let outcome = ranks(4, repo("samples/all_reduce.hip")).env("TMPDIR", temporary.path()).run();
    assert_eq!(outcome.success().says("compiling for").stdout.matches("over 4 ranks are right: PASSED").count(), 4);
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
}

#[test]
fn the_sample_fails_when_a_sum_is_wrong() {
    let folder = scratch();
    let sample = fs::read_to_string(repo("samples/all_reduce.hip")).unwrap();
    let one_short = folder.path().join("one_short.hip");
    fs::write(&one_short, sample.replace("end - first,", "end - first - 1,")).unwrap();
    ranks(2, &one_short).run().failure().says("FAILED").never_says("PASSED");
}

#[test]
fn flags_reach_every_rank_and_arguments_stay_the_programs() {
    let script =
        "echo $SYMLANE_RANK/$SYMLANE_NRANKS $NCCL_LSA_TEAM_SIZE $SYMLANE_CHAOS $SYMLANE_DEVICES $SYMLANE_TRACE $*";
    let folder = scratch();
    let mut command = symlane();
    command.current_dir(&folder).args("run -n 2 --lsa-size 1 --chaos 7 --devices 3 --trace t.json sh -c".split(' '));
    let outcome = command.args([script, "sh", "-n", "--check"]).run().success().says("chaos seed 7");
    let told = format!("1 7 3 {} -n --check", folder.path().join("t.json").display());
    outcome.says(&format!("0/2 {told}")).says(&format!("1/2 {told}"));
}

#[test]
fn one_failing_rank_ends_the_rest() {
    let folder = scratch();
    let script = format!("[ $SYMLANE_RANK != 2 ] || {{ until [ -e go ]; do sleep 0.05; done; exit 7; }}; {STUBBORN}");
    let job = start_until_two_are_ready(shell(3, &script).current_dir(&folder));
    fs::write(folder.path().join("go"), "").unwrap();
    let outcome = job.finish().says("rank 2 of 3 exited with status 7");
    assert_eq!((outcome.status.code(), survivors(&outcome.stdout)), (Some(7), vec![]));
}

#[test]
fn a_crash_is_named() {
    let outcome = shell(2, "[ $SYMLANE_RANK = 0 ] || kill -KILL $$").run().says("rank 1 of 2 was killed by SIGKILL");
    assert_eq!(outcome.status.code(), Some(137));
}

#[test]
fn ctrl_c_ends_every_process() {
    let job = start_until_two_are_ready(&mut shell(2, STUBBORN));
    job.signal(Signal::INT);
    let outcome = job.finish().says("interrupted");
    assert_eq!((outcome.status.code(), survivors(&outcome.stdout)), (Some(130), vec![]));
}

#[test]
fn success_leaves_no_process_either() {
    let outcome = shell(2, "setsid sleep 900 & echo $!").run().success();
    assert_eq!(survivors(&outcome.stdout), [""; 0]);
}

#[test]
fn ranks_die_with_a_killed_launcher() {
    let job = start_until_two_are_ready(&mut shell(2, "echo $$ ready$SYMLANE_RANK; exec sleep 900"));
    job.signal(Signal::KILL);
    wait_until("the ranks have died", || survivors(&job.stdout()).is_empty());
}

#[test]
fn nonsense_is_refused_with_its_cause() {
    for (arguments, cause) in [
        ("-n 0 true", "1..=1024"),
        ("-n 4 --lsa-size 3 true", "does not divide 4 ranks"),
        ("--check true", "give it to `symlane cc`"),
        ("--chaos often true", "whole number"),
        ("--platform tpu a.hip", "one of hip, cuda, cpu"),
        ("missing.hip", "cannot read missing.hip"),
        ("./missing", "cannot start ./missing"),
    ] {
        symlane().arg("run").args(arguments.split(' ')).run().failure().says(cause);
    }
}

#[test]
fn the_process_that_takes_the_output_is_no_part_of_the_job() {
    let folder = scratch();
    // The reader finishes only once the command has ended, and says whether it was signalled instead.
    let script = "exec \"$0\" run -n 2 echo line > >(trap 'echo cut >end' TERM; cat >log && echo whole >end)";
    let mut bash = Command::new("bash");
    let job = bash.current_dir(&folder).args(["-c", script]).arg(symlane().get_program()).start();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap_or_default();
    wait_until("the reader has ended", || job.has_ended() && !read("end").is_empty());
    assert_eq!([read("end"), read("log")], ["whole\n", "line\nline\n"]);
}

#[test]
fn a_program_in_the_current_folder_wins_over_the_systems() {
    let folder = scratch();
    std::os::unix::fs::symlink("/bin/echo", folder.path().join("sum")).unwrap();
    ranks(1, "sum").arg("mine").current_dir(&folder).run().success().says("mine");
}
