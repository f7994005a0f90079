//! `symlane tune`: times the forms and block counts of the host's collectives, and writes a table that jobs load.
//!
//! It makes nothing that would outlast it before it saves the table, so a signal may simply kill it.

mod destination;
mod ranks;
mod report;
mod search;
mod trial;

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::value_parser;
use symlane::tune::{self, COLLECTIVE_NAMES, Collective, Table, counted};
use symlane::{Communicator, Device, Platform};

use crate::bench::{parse_size, size_name};
use crate::failure::{Result, print};
use crate::progress::Progress;
use crate::run::{check_team_size, gpu_sharing_settings};
use destination::Destination;
use ranks::together;
use report::{Point, Report};
use search::Search;
use trial::Rig;

const MAX_LOCAL_RANKS: usize = 64;
/// Smaller calls take the same time.
const SMALLEST_SIZE: u64 = 512;

/// Find the fastest form and block count for each collective and size, and write a table that jobs load
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The table; rows that it has for other collectives, ranks or teams are kept
    #[arg(short, long, value_name = "FILE", default_value = "symlane-tuning.csv")]
    output: PathBuf,
    /// How many ranks, without a launcher; they are threads [default: one for each GPU, and at least 2]
    #[arg(short = 'n', long, value_name = "N", value_parser = value_parser!(u32).range(2..=MAX_LOCAL_RANKS as i64))]
    ranks: Option<u32>,
    /// Ranks in an LSA team; teams are joined by the network
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    lsa_size: Option<u32>,
    /// hip, cuda or cpu [default: the GPU found here, else cpu]
    #[arg(long)]
    platform: Option<Platform>,
    /// Measure only these, separated by commas, such as all-reduce,all-gather [default: all eight]
    #[arg(long, value_name = "COLLECTIVE", value_delimiter = ',', value_parser = parse_collective)]
    only: Vec<Collective>,
    /// The largest buffer, such as 64K or 1GiB; each rank has two [default: 64MiB, and 1MiB on the CPU]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,
    /// Measure on windows, for a job whose buffers are windows [default: plain memory]
    #[arg(long)]
    windows: bool,
    /// About how long one sample lasts; it has at least one call
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 3, value_parser = value_parser!(u64).range(..=1000))]
    sample: u64,
    /// Measure nothing, and print the rows of a table or of RCCL's tuner file as a job reads them
    #[arg(long, value_name = "FILE", exclusive = true)]
    show: Option<PathBuf>,
}

const EXAMPLES: &str = "Examples:
  symlane tune -o tuning.csv                                       one rank for each GPU of this host
  srun --nodes 2 --ntasks-per-node 8 symlane tune -o tuning.csv    across hosts; mpirun and torchrun work too
  SYMLANE_TUNING=tuning.csv symlane run -n 8 ./program             a job that uses the table";

fn parse_collective(name: &str) -> std::result::Result<Collective, String> {
    tune::collective_named(name).ok_or_else(|| format!("it must be one of {}", COLLECTIVE_NAMES.join(", ")))
}

pub fn tune(arguments: &Arguments) -> Result {
    if let Some(file) = &arguments.show {
        let rows: String = Table::read(file)?.rows().map(|row| format!("{row}\n")).collect();
        return if rows.is_empty() { Err(format!("{} has no rows", file.display()).into()) } else { print(rows) };
    }
    let (launched, has_forms) =
        (tune::launched_ranks()?, env::var("SYMLANE_FORMS").is_ok_and(|it| !it.trim().is_empty()));
    if launched > 1 && arguments.ranks.is_some() {
        return Err(format!("the launcher has started {launched} processes, each one rank; leave out -n").into());
    }
    arguments.set_environment(launched);
    let platform = arguments.platform.map_or_else(|| Device::detect().map(|device| device.platform()), Ok)?;
    let comms = if launched > 1 {
        check_team_size(launched as u32, arguments.lsa_size)?;
        vec![Communicator::from_env(platform)?]
    } else {
        let count = Device::count(platform)?;
        let ranks = arguments.ranks.unwrap_or(count.clamp(2, MAX_LOCAL_RANKS) as u32);
        check_team_size(ranks, arguments.lsa_size)?;
        let devices = (0..ranks as usize).map(|rank| Device::new(platform, rank % count));
        Communicator::all(&devices.collect::<symlane::Result<Vec<_>>>()?)?
    };
    if has_forms && comms[0].rank() == 0 {
        eprintln!("symlane: SYMLANE_FORMS is left out here, but in a job it wins over the table");
    }

    ranks::run(&comms, |comm| tune_rank(arguments, comm))
}

fn tune_rank(arguments: &Arguments, comm: &Communicator) -> Result {
    let (is_first, device) = (comm.rank() == 0, comm.device());
    let max_size = arguments.max_size.unwrap_or(if device.platform() == Platform::Cpu { 1 << 20 } else { 64 << 20 });
    let calls = together(comm, arguments.agreed_calls(comm, max_size))?;
    let destination = together(comm, is_first.then(|| Destination::new(&arguments.output)).transpose())?;

    let progress = Progress::new(is_first)?;
    let (devices, memory) = (tune::devices(comm), if arguments.windows { "windows" } else { "plain memory" });
    let conditions = format!("{devices} x {} with {memory}", device.name());
    progress.announce(&format!("tuning {} on {conditions}", counted(comm.size(), "rank")));
    if devices < comm.size() && device.platform() != Platform::Cpu {
        progress.warn("ranks share a GPU, so the table will not suit ranks that have one each");
    }
    progress.expect(calls.len());
    let rig = together(comm, Rig::new(comm, max_size, arguments.windows, Duration::from_millis(arguments.sample)))?;
    let mut points = Vec::new();
    for sizes in calls.chunk_by(|one, next| one.0 == next.0) {
        let mut search = Search::default();
        for &(kind, bytes) in sizes {
            progress.begin(&format!("{} {}", COLLECTIVE_NAMES[kind.0 as usize], size_name(bytes)));
            points.push(Point { kind, bytes, finding: search.next(&mut rig.trial(kind, bytes)?)? });
        }
    }
    drop(progress);

    let report = Report { ranks: comm.size(), teams: comm.rail_team().size(), conditions, points };
    together(comm, destination.map_or(Ok(()), |destination| conclude(&report, &destination)))
}

fn conclude(report: &Report, destination: &Destination) -> Result {
    let rows = report.rows();
    let kept = match destination.save(&rows)? {
        0 => String::new(),
        kept => format!(", and kept {}", counted(kept, "earlier row")),
    };
    let (rows, path) = (counted(rows.len(), "row"), for_a_shell(&destination.path));
    print(format!(
        "{report}Wrote {rows}{kept}. To use the table, give every rank of a job:\n\n  export SYMLANE_TUNING={path}\n"
    ))
}

fn for_a_shell(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

impl Arguments {
    fn set_environment(&self, launched: usize) {
        // Gains are measured against the built-in choice. An empty value also hides what NCCL's files say.
        let hidden = ["SYMLANE_FORMS", "SYMLANE_TUNING", "NCCL_TUNER_CONFIG_FILE"].map(|name| (name, "".into()));
        let teams = self.lsa_size.map(|size| ("NCCL_LSA_TEAM_SIZE", size.to_string().into()));
        for (name, value) in hidden.into_iter().chain(teams).chain(gpu_sharing_settings().filter(|_| launched == 1)) {
            // SAFETY: the process has no other thread yet.
            unsafe { env::set_var(name, value) };
        }
    }

    /// Each collective with each size, as count times element size.
    fn agreed_calls(&self, comm: &Communicator, max_size: u64) -> Result<Vec<(Collective, u64)>> {
        let kinds = (0..COLLECTIVE_NAMES.len() as u32)
            .filter(|&it| self.only.is_empty() || self.only.contains(&Collective(it)));
        let mine = (kinds.collect::<Vec<_>>(), max_size, self.windows, self.sample);
        let all = tune::all_gather(comm, &mine)?;
        if let Some(rank) = all.iter().position(|theirs| *theirs != all[0]) {
            return Err(format!("ranks 0 and {rank} differ in --only, --max-size, --windows or --sample").into());
        }
        let mut calls = Vec::new();
        for kind in mine.0.into_iter().map(Collective) {
            let (inputs, outputs) = tune::pieces(kind, tune::ROOT, comm.size());
            let pieces = inputs.max(outputs) as u64;
            if SMALLEST_SIZE * pieces > max_size {
                let (name, least) = (COLLECTIVE_NAMES[kind.0 as usize], size_name(SMALLEST_SIZE * pieces));
                return Err(format!("--max-size must be at least {least} for {name} on {} ranks", comm.size()).into());
            }
            calls.extend((SMALLEST_SIZE.ilog2()..=(max_size / pieces).ilog2()).map(|bits| (kind, 1 << bits)));
        }
        Ok(calls)
    }
}
