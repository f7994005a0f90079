//! Jobs that load a tuning table, ours or RCCL's.

use std::process::Command;
use std::{env, fs};

use symlane::{Buffer, Communicator, Device, Op, Platform, Stream};

use super::launch_each;
use crate::support::{Outcome, Run, repo, scratch, symlane};

const OURS: &str = "collective,ranks,teams,min_bytes,max_bytes,form,max_blocks
all-reduce,3,1,0,1k,two-shot,default
all-reduce,3,1,1025,any,low-latency,2
";
const RCCLS: &str = "allreduce,0,1024,tree,simple,-1,1,3\nallreduce,0,-1,ring,ll,2,-1,-1\n";

/// This program as a job of so many ranks in one process, or with no number as one rank under a launcher.
pub(super) fn job(ranks: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["a_table_changes_the_launches_and_no_bit", "--nocapture"]).env("SYMLANE_TEST_IN_CHILD", ranks);
    command
}

/// A small and a large sum, whose rounding shows the order of its terms.
fn be_the_job(ranks: &str) -> symlane::Result<()> {
    let comms = match ranks.parse() {
        Ok(ranks) => Communicator::all(&vec![Device::new(Platform::Cpu, 0)?; ranks])?,
        Err(_) => vec![Communicator::from_env(Platform::Cpu)?],
    };
    let input = |rank: usize, index: usize| 1.0 / (1 + rank * 7 + index % 1000) as f32;
    for count in [256, 4000] {
        let mut queued = Vec::new();
        for comm in &comms {
            let values: Vec<_> = (0..count).map(|index| input(comm.rank(), index)).collect();
            let (values, stream) = (Buffer::from_slice(&comm.device(), &values)?, Stream::new(&comm.device())?);
            comm.all_reduce(&values, &values, Op::Sum, &stream)?;
            queued.push((values, stream));
        }
        let sums: Vec<f32> =
            (0..count).map(|index| (0..comms[0].size()).map(|rank| input(rank, index)).sum()).collect();
        for (values, stream) in queued {
            stream.synchronize()?;
            assert!(values.read()? == sums);
        }
    }
    Ok(())
}

/// The form's number and the blocks of each call, which all ranks must share.
fn launches(outcome: Outcome) -> Vec<(u32, u32)> {
    let number = |line: &str, label| line.split_once(label)?.1.split([' ', ',']).next()?.parse().ok();
    let launch = |line| number(line, " in form ").zip(number(line, "blocks: "));
    let mut launches: Vec<_> = outcome.success().stderr.lines().filter_map(launch).collect();
    launches.dedup();
    launches
}

#[test]
fn a_table_changes_the_launches_and_no_bit() {
    if let Ok(ranks) = env::var("SYMLANE_TEST_IN_CHILD") {
        return be_the_job(&ranks).unwrap_or_else(|error| panic!("{error}"));
    }
    let folder = scratch();
    fs::write(folder.path().join("ours"), OURS).unwrap();
    fs::write(folder.path().join("rccls"), RCCLS).unwrap();
    let run = |ranks, variables: &[(&str, &str)]| {
        launches(job(ranks).current_dir(&folder).env("SYMLANE_LOG", "trace").envs(variables.iter().copied()).run())
    };
    let (ours, rccls) = (("SYMLANE_TUNING", "ours"), ("NCCL_TUNER_CONFIG_FILE", "rccls"));
    let (low_latency, one_shot, two_shot) = (1, 2, 3);
    assert_eq!(run("3", &[rccls]), [(one_shot, 1), (low_latency, 2)]);
    assert_eq!(run("3", &[rccls, ours]), [(two_shot, 1), (low_latency, 2)]);
    let forced = ("SYMLANE_FORMS", "one-shot");
    assert_eq!(run("3", &[ours, forced]), run("3", &[forced]));
    assert_eq!(run("2", &[ours]), run("2", &[]));
}

#[test]
fn ranks_whose_tables_differ_are_all_told() {
    let folder = scratch();
    let saved_again = format!("\u{feff}# again\r\n{}", OURS.replace(',', ";").replace("1k", "1024"));
    let files = [("ours", OURS), ("again", &saved_again), ("rccls", RCCLS), ("empty", "")];
    let [edited, damaged] = ["4", "2E+00"].map(|blocks| OURS.replace("latency,2", &format!("latency,{blocks}")));
    for (name, text) in files.into_iter().chain([("edited", &*edited), ("damaged", &*damaged)]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let differ = "ranks disagree on the table in SYMLANE_TUNING (or NCCL_TUNER_CONFIG_FILE): 2 rows with the checksum";
    for (setting, files, succeeds, text) in [
        ("SYMLANE_TUNING", ["ours", "again"], true, "1 passed"),
        ("SYMLANE_TUNING", ["ours", "edited"], false, differ),
        ("SYMLANE_TUNING", ["ours", ""], false, "on rank 0; none on rank 1"),
        ("SYMLANE_TUNING", ["ours", "lost"], false, "SYMLANE_TUNING: cannot read lost: No such file"),
        ("SYMLANE_TUNING", ["empty", "ours"], false, "SYMLANE_TUNING: empty has no rows"),
        ("NCCL_TUNER_CONFIG_FILE", ["damaged", "rccls"], false, "NCCL_TUNER_CONFIG_FILE: damaged:3: max_blocks is"),
        ("NCCL_TUNER_CONFIG_FILE", ["rccls", "lost"], false, "a file that cannot be read on rank 1"),
        ("NCCL_TUNER_CONFIG_FILE", ["lost", "lost"], true, "NCCL_TUNER_CONFIG_FILE is ignored: cannot read lost"),
    ] {
        let (ranks, _rendezvous) = launch_each(2, |rank| {
            let mut command = job("");
            command.current_dir(&folder).env(setting, files[rank]);
            command
        });
        for outcome in ranks.into_iter().map(|rank| rank.finish().says(text)) {
            assert_eq!(outcome.status.success(), succeeds, "{outcome}");
        }
    }
}

/// Users keep their tables. These files never change, and every release must read them as the first did.
#[test]
fn the_tables_of_earlier_releases_mean_the_same() {
    let table = repo("tests/command/saved/tuning-0.1.csv");
    let shown = symlane().args(["tune", "--show"]).arg(&table).run().success().stdout;
    assert_eq!(shown, fs::read_to_string(table.with_extension("txt")).unwrap());
    job("3").env("SYMLANE_TUNING", table).env("SYMLANE_LOG", "info").run().success().says("for 3 ranks in 1 team");
}
