//! `symlane selftest`: runs the conformance suite on the user's own devices and network, and reports on it.
//!
//! Each process that the launcher starts is a *supervisor*. It touches no device: it compiles the cases and runs them in
//! *workers*, child processes that may crash or hang. The supervisors take every step together, so all reach the same
//! verdict.

mod cache;
mod pass;
mod report;
mod suite;
mod supervisors;
mod survey;
mod workers;

use std::process::ExitCode;
use std::time::Duration;

use clap::value_parser;
use symlane_headers::Platform;

use crate::failure::{Result, print};
use crate::progress::Progress;
use crate::run::check_team_size;
use cache::Cache;
use pass::{Layout, Pass};
use report::Report;
use suite::{Case, Suite};
use supervisors::{Stop, Supervisors};
use survey::Job;

/// The conformance harness has room for so many.
const MAX_RANKS: usize = 64;

/// Test the GPUs and the network with a few minutes of stress and conformance cases, and print a report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Run only these groups or cases; shell patterns work [default: all]
    #[arg(value_name = "CASE", value_delimiter = ',')]
    cases: Vec<String>,
    /// Leave these groups or cases out
    #[arg(long, value_name = "CASE", value_delimiter = ',')]
    skip: Vec<String>,
    /// Print the names of the cases instead
    #[arg(long)]
    list: bool,
    /// How many ranks, without a launcher [default: one for each GPU, and at least 2]
    #[arg(short = 'n', long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_RANKS as i64))]
    ranks: Option<u32>,
    /// Run every case once, in LSA teams of K ranks that are joined by the network
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    lsa_size: Option<u32>,
    /// Run every case once, with the ranks as threads of one process
    #[arg(long)]
    threads: bool,
    /// hip, cuda or cpu [default: the GPU found here, else cpu]
    #[arg(long)]
    platform: Option<Platform>,
    /// How long each stress case goes on
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = parse_seconds)]
    stress: Duration,
    /// A case has hung when its ranks make no progress for so long; a kernel's wait gets a quarter of it
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u32).range(1..))]
    deadline: u32,
    /// Use little data and few rounds, for a slow or emulated machine
    #[arg(long)]
    slow: bool,
    /// Describe this machine as the supervisor with this local rank sees it
    #[arg(long, hide = true, value_name = "LOCAL-RANK")]
    survey: Option<usize>,
}

const EXAMPLES: &str = "Examples:
  symlane selftest > report.txt                               one rank for each GPU of this host
  srun --nodes 2 --ntasks-per-node 8 symlane selftest         across hosts; mpirun and torchrun work too
  symlane selftest stress --stress 60                         a minute for each stress case";

fn parse_seconds(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "it must be a number of seconds, such as 0.5 or 60".into())
}

pub fn selftest(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(local_rank) = arguments.survey {
        return survey::print_machine(arguments, local_rank).map(|()| ExitCode::SUCCESS);
    }
    let suites = suite::select(&arguments.cases, &arguments.skip)?;
    if arguments.list {
        let names = suites.iter().flat_map(|suite| &suite.cases).map(|case| format!("{}\n", case.name));
        return print(names.collect::<String>()).map(|()| ExitCode::SUCCESS);
    }
    let mut supervisors = Supervisors::join()?;
    let mut report = Report::new();
    let outcome = test(arguments, &suites, &mut supervisors, &mut report);
    report.stop = supervisors.conclude(outcome);

    // The report comes before the workers are ended, since a launcher that has been interrupted soon kills us.
    let printed = if supervisors.is_first() { print(report.to_string()) } else { Ok(()) };
    supervisors.leave();
    printed?;
    Ok(match &report.stop {
        Some(Stop::Interrupted(signal)) => ExitCode::from(128 + *signal as u8),
        Some(Stop::Lost(cause)) if !supervisors.is_first() => return Err(cause.as_str().into()),
        _ if report.has_passed() => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    })
}

fn test(arguments: &Arguments, suites: &[Suite], supervisors: &mut Supervisors, report: &mut Report) -> Result {
    arguments.validate(supervisors.count())?;
    let progress = Progress::new(supervisors.is_first())?;
    let job = Job::survey(arguments, supervisors, &progress)?;
    report.job = Some(job.clone());
    check_team_size(job.ranks.len() as u32, arguments.lsa_size)?;

    let layouts = arguments.layouts(&job, supervisors.count());
    let cases_of = |suite: &Suite, layout| -> Vec<Case> {
        suite.cases.iter().filter(|case| layout == layouts[0] || case.bears_repeating(layout)).cloned().collect()
    };
    progress.expect(suites.iter().flat_map(|suite| layouts.iter().map(|&it| cases_of(suite, it).len())).sum());
    let cache = Cache::open(&job, supervisors)?;
    for suite in suites {
        let program = cache.program(suite, supervisors, &progress)?;
        for &layout in &layouts {
            let cases = cases_of(suite, layout);
            // Devices that cannot reach each other's memory have used the network already.
            if layout != layouts[0] && layout.lsa_size.is_some() && report.team_size(layouts[0]) == Some(1) {
                progress.pass_over(cases.len());
                continue;
            }
            Pass { arguments, job: &job, layout, program: &program, supervisors, progress: &progress, report }
                .run(&cases)?;
        }
    }
    Ok(())
}

impl Arguments {
    fn validate(&self, supervisors: usize) -> Result {
        if supervisors > MAX_RANKS {
            return Err(format!("a self-test has at most {MAX_RANKS} ranks, not {supervisors}").into());
        }
        match [(self.ranks.is_some(), "-n"), (self.threads, "--threads")].into_iter().find(|it| it.0) {
            Some((_, flag)) if supervisors > 1 => {
                Err(format!("the launcher has started {supervisors} processes, each one rank; leave out {flag}").into())
            }
            _ => Ok(()),
        }
    }

    /// Every case runs in the first. The others take paths that the first does not.
    fn layouts(&self, job: &Job, supervisors: usize) -> Vec<Layout> {
        let mut layouts = vec![Layout { threads: self.threads, lsa_size: self.lsa_size }];
        if !self.threads && self.lsa_size.is_none() && job.ranks.len() > 1 {
            layouts.extend((supervisors == 1).then_some(Layout { threads: true, lsa_size: None }));
            layouts.extend((job.hosts() == 1).then_some(Layout { threads: false, lsa_size: Some(1) }));
        }
        layouts
    }

    fn deadline(&self) -> Duration {
        Duration::from_secs(self.deadline.into())
    }
}
