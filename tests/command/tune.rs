//! `symlane tune`. Which way wins depends on the machine's load, so nothing here depends on that.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;

use super::launch_each;
use super::tables::job;
use crate::support::{Run, Running, files_under, scratch, symlane};

const EARLIER: &str = "collective,ranks,teams,min_bytes,max_bytes,form,max_blocks,note
reduce,3,1,0,any,two-shot,1,old
# for the large job
reduce,64,8,0,any,one-shot,2,mine
";
/// Lasts for minutes.
const LONG: &str = "--sample 1000 --max-size 64M -o table.csv";

fn tune(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = symlane();
    command.args(["tune", "--platform", "cpu"]).args(arguments.split(' '));
    command.current_dir(folder).env("NCCL_SOCKET_IFNAME", "lo");
    command
}

/// For each collective of a table with rows for `shape`, the largest size that they cover. They must leave no gap.
fn covered(table: &Path, shape: &str) -> Vec<(String, u64)> {
    let mut ends: Vec<(String, u64)> = Vec::new();
    for line in fs::read_to_string(table).unwrap().lines() {
        let Some((name, rest)) = line.split_once(',').and_then(|(name, rest)| Some((name, rest.strip_prefix(shape)?)))
        else {
            continue;
        };
        let sizes: Vec<u64> = rest.split(',').take(2).map(|size| size.parse().unwrap()).collect();
        assert_eq!(sizes[0], ends.pop_if(|(last, _)| last == name).map_or(0, |(_, end)| end + 1), "{line}");
        ends.push((name.into(), sizes[1]));
    }
    ends
}

#[test]
fn it_tunes_every_collective_and_keeps_the_rows_for_other_jobs() {
    let folder = scratch();
    let table = folder.path().join("real table.csv");
    fs::write(&table, EARLIER).unwrap();
    fs::set_permissions(&table, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&table, folder.path().join("symlane-tuning.csv")).unwrap();
    let mut command = tune(&folder, "-n 3 --max-size 2k --sample 0");
    // An earlier table, even a lost one, has no say in the measuring.
    let outcome = command.env("SYMLANE_TUNING", "lost.csv").env("SYMLANE_FORMS", "two-shot").run().success();
    let outcome = outcome.says("14/14 scatter 512 B").says("3 ranks in 1 team on").says("with plain memory");
    let outcome = outcome.says("SYMLANE_FORMS is left out").says("kept 1 earlier row.");
    outcome.says(&format!("export SYMLANE_TUNING='{}'", table.canonicalize().unwrap().display()));

    let names = "all-reduce reduce-scatter all-gather all-to-all broadcast reduce gather scatter".split(' ');
    let ends = names.map(String::from).zip([3072, 768, 768, 768, 3072, 3072, 768, 768]);
    assert_eq!(covered(&table, "3,1,"), ends.collect::<Vec<_>>());
    assert!(
        fs::read_to_string(&table).unwrap().ends_with("\n# for the large job\nreduce,64,8,0,any,one-shot,2,mine\n")
    );
    assert_eq!(fs::metadata(&table).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(files_under(folder.path()).len(), 2);
    job("3").env("SYMLANE_TUNING", &table).run().success();
}

#[test]
fn under_a_launcher_the_first_rank_writes_one_table_for_all_hosts() {
    let (folders, shared) = ([scratch(), scratch()], scratch());
    let on_two_hosts = |step: &str, command_of: &dyn Fn(usize) -> Command| {
        let start = |rank: usize| {
            let mut command = command_of(rank);
            command.envs([("SLURM_JOB_ID", "1"), ("SLURM_STEP_ID", step), ("SLURM_LOCALID", "0")]);
            command.envs([("SLURM_STEP_NUM_TASKS", "2"), ("SLURM_STEP_NUM_NODES", "2"), ("NCCL_SOCKET_IFNAME", "lo")]);
            command.envs(["SLURM_PROCID", "NCCL_HOSTID"].map(|name| (name, rank.to_string())));
            command.env("SYMLANE_JOB_DIR", shared.path()).start()
        };
        [0, 1].map(start).map(|rank| rank.finish().success())
    };
    let arguments = "--only AllGather --max-size 128k --windows --sample 0 -o table.csv";
    let [first, second] = on_two_hosts("0", &|rank| tune(&folders[rank], arguments));
    first.says("2 ranks in 2 teams on 2 x").says("with windows");
    assert_eq!(second.stdout + &second.stderr, "");
    let table = folders[0].path().join("table.csv");
    assert_eq!(covered(&table, "2,2,"), [("all-gather".into(), 96 << 10)]);
    assert!(files_under(folders[1].path()).is_empty());

    let [first, _] = on_two_hosts("1", &|_| {
        let mut job = job("");
        job.env("SYMLANE_TUNING", &table).env("SYMLANE_LOG", "info");
        job
    });
    first.says("for 2 ranks in 2 teams on 2 hosts").never_says("has 0 rows");
}

#[test]
fn under_a_launcher_every_rank_hears_why_it_cannot_start() {
    let folder = scratch();
    for (arguments, cause) in [
        (["-o lost/table.csv", "-o table.csv"], "cannot write lost/table.csv"),
        (["--only reduce", "--only gather"], "ranks 0 and 1 differ in --only"),
        (["-n 2", "-n 2"], "leave out -n"),
    ] {
        let (ranks, _rendezvous) = launch_each(2, |rank| tune(&folder, arguments[rank]));
        ranks.into_iter().for_each(|rank| drop(rank.finish().failure().says(cause)));
    }
    assert!(files_under(folder.path()).is_empty());
}

#[test]
fn an_interruption_or_a_dead_rank_leaves_the_earlier_table() {
    let folder = scratch();
    let table = folder.path().join("table.csv");
    fs::write(&table, EARLIER).unwrap();
    let alone = tune(&folder, LONG).start();
    alone.wait_for("all-reduce 512 B");
    // A background job ignores SIGINT, and its children inherit that.
    alone.signal(Signal::TERM);
    alone.finish().failure();

    let (ranks, _rendezvous) = launch_each(2, |_| tune(&folder, LONG));
    ranks[0].wait_for("all-reduce 512 B");
    ranks[1].signal(Signal::KILL);
    ranks.into_iter().map(Running::finish).next().unwrap().failure().says("rank 1");
    assert_eq!((fs::read_to_string(&table).unwrap(), files_under(folder.path())), (EARLIER.into(), vec![table]));
}

#[test]
fn what_would_spoil_the_run_is_refused_before_it() {
    let folder = scratch();
    let files = [("data.csv", "a,b\n1,2\n"), ("rccl.csv", "allreduce,0,8,ring,ll,1,1,8\n"), ("notes", "# to do\n")];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    for (arguments, cause) in [
        ("-o data.csv", "data.csv:1: colltype is \"a\""),
        ("-o rccl.csv", "rccl.csv is in RCCL's format"),
        ("-o notes", "a file of another kind"),
        ("-o .", "is a folder"),
        ("-n 4 --max-size 1k", "--max-size must be at least 2 KiB for reduce-scatter"),
        ("-n 4 --lsa-size 3", "does not divide"),
        ("--only scan", "must be one of all-reduce"),
    ] {
        tune(&folder, arguments).run().failure().says(cause).never_says("512 B");
    }
    files.iter().for_each(|(name, text)| assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), *text));
}
