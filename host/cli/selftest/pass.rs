//! Runs a list of cases in one layout. After a crash or a hang, new workers go on with the next case.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fmt, mem};

use symlane::selftest::name_ranks;

use super::Arguments;
use super::report::{Report, Row, Verdict};
use super::suite::Case;
use super::supervisors::Supervisors;
use super::survey::{Job, PLACEMENT};
use super::workers::{Event, Output, State, Workers};
use crate::failure::Result;
use crate::job::describe;
use crate::progress::Progress;
use crate::run::gpu_sharing_settings;

const SET_UP: &str = "set-up";
const TEAR_DOWN: &str = "tear-down";

/// How the ranks are arranged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub threads: bool,
    pub lsa_size: Option<u32>,
}

impl fmt::Display for Layout {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if self.threads { "as threads" } else { "as processes" })?;
        self.lsa_size.map_or(Ok(()), |size| write!(out, " with --lsa-size {size}"))
    }
}

pub struct Pass<'a> {
    pub arguments: &'a Arguments,
    pub job: &'a Job,
    pub layout: Layout,
    pub program: &'a Path,
    pub supervisors: &'a mut Supervisors,
    pub progress: &'a Progress,
    pub report: &'a mut Report,
}

impl Pass<'_> {
    pub fn run(mut self, cases: &[Case]) -> Result {
        let (unsuited, cases): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| case.needs_peer_atomics() && self.job.lacks_peer_atomics());
        self.pass_over(&unsuited, Verdict::Skipped);
        let mut cases = cases.iter();
        while !cases.as_slice().is_empty() {
            let mut workers = Workers::start(self.commands(cases.as_slice()))?;
            self.progress.announce(&format!("starting the ranks {}", self.layout));
            let mut is_alive = self.step(&mut workers, SET_UP)?;
            if !is_alive {
                // Each of them would fail in the same way.
                self.pass_over(mem::take(&mut cases).as_slice(), Verdict::NotRun);
            }
            while is_alive && let Some(case) = cases.next() {
                self.progress.begin(&format!("{} {}", case.name, self.layout));
                is_alive = self.step(&mut workers, &case.name)?;
            }
            if is_alive {
                self.step(&mut workers, TEAR_DOWN)?;
            }
            self.supervisors.children.end_all();
        }
        Ok(())
    }

    fn pass_over(&mut self, cases: &[&Case], verdict: Verdict) {
        self.progress.pass_over(cases.len());
        cases.iter().for_each(|case| self.report.add(self.layout, Row::new(&case.name, verdict)));
    }

    /// Follows the workers through set-up, a case or tear-down. Tells whether they can go on.
    fn step(&mut self, workers: &mut Workers, name: &str) -> Result<bool> {
        let started = Instant::now();
        let event = workers.next_event(self.supervisors, self.arguments.deadline());
        let took = started.elapsed();
        let outputs = workers.outputs()?;
        let (event, outputs) = match event.and_then(|event| Ok((event, self.supervisors.share(&outputs)?))) {
            Ok((event, all)) => (event, all.into_iter().flatten().collect::<Vec<_>>()),
            Err(stopped) => {
                let outputs = self.by_ranks(outputs);
                self.report.add(self.layout, Row { took, outputs, ..Row::new(name, Verdict::Stopped) });
                return Err(stopped);
            }
        };
        self.report.take_notes(self.layout, outputs.iter().flat_map(|output| &output.notes));
        // Other cases provoke warnings on purpose.
        if name == SET_UP || name.starts_with("stress.") {
            self.report.take_warnings(outputs.iter().flat_map(|output| output.rest.lines()));
        }

        let (verdict, cause) = self.judge(&event, name);
        let mut row = Row { took, cause, ..Row::new(name, verdict) };
        if verdict.is_failure() {
            self.progress.warn(&format!("{verdict} {name} {}", self.layout));
            row.outputs = self.by_ranks(outputs);
        }
        if verdict.is_failure() || ![SET_UP, TEAR_DOWN].contains(&name) {
            self.report.add(self.layout, row);
        }
        let Event::News(news) = event else { return Ok(false) };
        if let Some(size) = news.strip_prefix("ready ") {
            self.report.set_team_size(self.layout, size.parse()?);
        }
        workers.release();
        Ok(true)
    }

    fn judge(&self, event: &Event, name: &str) -> (Verdict, String) {
        match event {
            Event::News(news) if news == "failed" => (Verdict::Failed, String::new()),
            Event::News(news) if news == "skipped" => (Verdict::Skipped, String::new()),
            Event::News(_) => (Verdict::Passed, String::new()),
            Event::Finished if name == TEAR_DOWN => (Verdict::Passed, String::new()),
            Event::Finished => (Verdict::Failed, "the ranks exited before it was done".into()),
            Event::OutOfStep => (Verdict::Failed, "the ranks took different paths through it".into()),
            Event::Hung(states) => {
                let busy = self.ranks_where(states, |state| matches!(state, State::Busy));
                (Verdict::Hung, format!("{busy} made no progress for {} s (--deadline)", self.arguments.deadline))
            }
            Event::Ended(states) => {
                let mut statuses: Vec<_> = states.iter().filter_map(State::status).collect();
                // A rank that was killed makes the others fail, so it comes first.
                statuses.sort_by_key(|status| (status.code(), describe(*status)));
                statuses.dedup();
                let endings = statuses.iter().map(|&status| {
                    let ranks = self.ranks_where(states, |state| state.status() == Some(status));
                    format!("the process of {ranks} {}", describe(status))
                });
                let verdict = if statuses[0].code().is_none() { Verdict::Crashed } else { Verdict::Failed };
                (verdict, endings.collect::<Vec<_>>().join("; "))
            }
        }
    }

    fn ranks_of(&self, worker: usize) -> std::ops::Range<usize> {
        if self.layout.threads { 0..self.job.ranks.len() } else { worker..worker + 1 }
    }

    fn ranks_where(&self, states: &[State], holds: impl Fn(&State) -> bool) -> String {
        name_ranks((0..states.len()).filter(|&worker| holds(&states[worker])).flat_map(|worker| self.ranks_of(worker)))
    }

    fn by_ranks(&self, outputs: Vec<Output>) -> Vec<(usize, String)> {
        let each = outputs.into_iter().enumerate().filter(|(_, output)| !output.rest.is_empty());
        each.flat_map(|(worker, output)| self.ranks_of(worker).map(move |rank| (rank, output.rest.clone()))).collect()
    }

    /// One for each of this supervisor's workers.
    fn commands(&self, cases: &[&Case]) -> Vec<Command> {
        let ranks = self.job.ranks.len().to_string();
        if self.layout.threads {
            let mut command = self.command(cases, 0, 1);
            command.args(["--ranks", &ranks]);
            return vec![command];
        }
        let own = self.job.ranks.iter().enumerate().filter(|(_, rank)| rank.supervisor == self.supervisors.links.rank);
        own.map(|(number, rank)| {
            let mut command = self.command(cases, number, self.job.ranks.len());
            command.args(["--process", &number.to_string(), &ranks, "-", "--device", &rank.device.ordinal.to_string()]);
            command
        })
        .collect()
    }

    fn command(&self, cases: &[&Case], process: usize, processes: usize) -> Command {
        let Self { arguments, job, layout, .. } = self;
        let mut command = Command::new(self.program);
        command.arg("--supervised").args(cases.iter().map(|case| &case.name));
        // Processes that share a GPU take turns of milliseconds on it.
        command.args((arguments.slow || (job.shares_gpus() && !layout.threads)).then_some("--slow"));
        command.args((job.hosts() > 1).then_some("--several-hosts"));

        command.env("CONFORMANCE_STRESS_SECONDS", arguments.stress.as_secs_f64().to_string());
        command.envs(layout.lsa_size.map(|size| ("NCCL_LSA_TEAM_SIZE", size.to_string())));
        command.envs(gpu_sharing_settings());
        let setting = |name| env::var(name).unwrap_or_default().trim().to_ascii_lowercase();
        if setting("SYMLANE_TIMEOUT").is_empty() {
            // A stall is then reported, with its cause, before the workers are ended.
            command.env("SYMLANE_TIMEOUT", (arguments.deadline().as_secs_f64() / 4.0).to_string());
        }
        if !["debug", "trace"].contains(&&*setting("SYMLANE_LOG")) {
            command.env("SYMLANE_LOG", "info");
        }
        // The log must reach the report, and the ranks get each id from each other. An empty value hides a file's.
        command.env("NCCL_DEBUG_FILE", "").env("NCCL_COMM_ID", "");
        for name in PLACEMENT {
            command.env_remove(name);
        }
        if job.hosts() == 1 && processes > 1 {
            // This tells the library to open no port for the rendezvous.
            command.env("SYMLANE_RANK", process.to_string()).env("SYMLANE_NRANKS", processes.to_string());
        }
        command
    }
}
