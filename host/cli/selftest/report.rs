//! The report: what ran on what, each case's verdict, and all that is known of each failure.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};
use std::time::{Duration, Instant};

use symlane::selftest::name_ranks;

use super::pass::Layout;
use super::supervisors::Stop;
use super::survey::Job;

/// For each failure. The ranks after these mostly say the same.
const MAX_OUTPUTS: usize = 8;
const MAX_WARNINGS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// It needs more ranks, or another layout.
    Skipped,
    Failed,
    Crashed,
    Hung,
    /// The test ended while it ran.
    Stopped,
    /// Set-up had failed.
    NotRun,
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Crashed | Self::Hung)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Passed => "ok",
            Self::Skipped => "skipped",
            Self::Failed => "FAILED",
            Self::Crashed => "CRASHED",
            Self::Hung => "HUNG",
            Self::Stopped => "stopped",
            Self::NotRun => "not run",
        })
    }
}

pub struct Row {
    pub name: String,
    pub verdict: Verdict,
    pub took: Duration,
    pub cause: String,
    /// What a rank's process printed.
    pub outputs: Vec<(usize, String)>,
}

impl Row {
    pub fn new(name: &str, verdict: Verdict) -> Self {
        Self { name: name.into(), verdict, took: Duration::ZERO, cause: String::new(), outputs: Vec::new() }
    }
}

struct Section {
    layout: Layout,
    team_size: Option<usize>,
    multimem: Option<String>,
    /// The first that each rank opened.
    transports: Vec<(usize, String)>,
    rows: Vec<Row>,
}

pub struct Report {
    pub job: Option<Job>,
    pub stop: Option<Stop>,
    sections: Vec<Section>,
    warnings: Vec<String>,
    started: Instant,
}

impl Report {
    pub fn new() -> Self {
        Self { job: None, stop: None, sections: Vec::new(), warnings: Vec::new(), started: Instant::now() }
    }

    pub fn add(&mut self, layout: Layout, row: Row) {
        self.section(layout).rows.push(row);
    }

    pub fn set_team_size(&mut self, layout: Layout, size: usize) {
        self.section(layout).team_size = Some(size);
    }

    pub fn team_size(&self, layout: Layout) -> Option<usize> {
        self.sections.iter().find(|section| section.layout == layout)?.team_size
    }

    /// Only the library's log says what it chose in the end.
    pub fn take_notes<'a>(&mut self, layout: Layout, notes: impl Iterator<Item = &'a String>) {
        let section = self.section(layout);
        for note in notes {
            if let Some((rank, transport)) = note.split_once(" reaches its peers by ")
                && let Some(rank) = ranks_in(rank).next()
                && section.transports.iter().all(|(known, _)| *known != rank)
            {
                section.transports.push((rank, transport.into()));
            } else if let Some(kind) = note.strip_suffix(" multimem").and_then(|rest| rest.rsplit(' ').next()) {
                section.multimem.get_or_insert(kind.into());
            }
        }
    }

    pub fn take_warnings<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        for warning in lines.filter_map(|line| line.strip_prefix("symlane WARN ")) {
            if self.warnings.len() < MAX_WARNINGS && self.warnings.iter().all(|known| known != warning) {
                self.warnings.push(warning.into());
            }
        }
    }

    pub fn has_passed(&self) -> bool {
        self.stop.is_none() && self.count(Verdict::is_failure) == 0 && self.count(|it| it == Verdict::Passed) > 0
    }

    fn section(&mut self, layout: Layout) -> &mut Section {
        let at = self.sections.iter().position(|section| section.layout == layout).unwrap_or_else(|| {
            let (team_size, multimem, transports, rows) = Default::default();
            self.sections.push(Section { layout, team_size, multimem, transports, rows });
            self.sections.len() - 1
        });
        &mut self.sections[at]
    }

    fn rows(&self) -> impl Iterator<Item = (Layout, &Row)> {
        self.sections.iter().flat_map(|section| section.rows.iter().map(|row| (section.layout, row)))
    }

    fn count(&self, holds: impl Fn(Verdict) -> bool) -> usize {
        self.rows().filter(|(_, row)| holds(row.verdict)).count()
    }

    fn summary(&self) -> String {
        let failed = self.count(Verdict::is_failure);
        let word = match self.stop {
            Some(Stop::Interrupted(_)) if failed == 0 => "INTERRUPTED",
            Some(Stop::Interrupted(_)) => "FAILED, and interrupted",
            _ if self.has_passed() => "PASSED",
            _ => "FAILED",
        };
        let mut text = format!("{word}: {} ok, {failed} failed", self.count(|it| it == Verdict::Passed));
        for verdict in [Verdict::Skipped, Verdict::NotRun] {
            let count = self.count(|it| it == verdict);
            text.extend((count > 0).then(|| format!(", {count} {verdict}")));
        }
        text += &format!(", in {} s", self.started.elapsed().as_secs());
        if let Some(job) = &self.job {
            let devices = if job.is_on_cpu() { "the CPU".into() } else { counted(job.devices(), "GPU") };
            text += &format!("; {} on {devices} of {}", counted(job.ranks.len(), "rank"), counted(job.hosts(), "host"));
        }
        text
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let summary = self.summary();
        writeln!(out, "Self-test of symlane {}\n{summary}\n", env!("CARGO_PKG_VERSION"))?;
        let command = std::env::args_os().skip(1).map(|word| format!(" {}", word.display()));
        writeln!(out, "  {:<10} symlane{}", "command", command.collect::<String>())?;
        if let Some(job) = &self.job {
            write_machines(out, job)?;
            self.sections.iter().try_for_each(|section| write_section(out, section, job))?;
            let is_of_note = |row: &Row| row.verdict.is_failure() || !row.outputs.is_empty();
            for (layout, row) in self.rows().filter(|(_, row)| is_of_note(row)) {
                write_failure(out, layout, row, job)?;
            }
            let caveats = [
                (job.is_on_cpu(), "No GPU was tested. `symlane doctor` says why none is in use."),
                (job.shares_gpus(), "Ranks that share a GPU use no link between GPUs."),
                (
                    job.lacks_peer_atomics(),
                    "Some GPUs have no atomics between them, so cases that use those are skipped.",
                ),
            ];
            let caveats = caveats.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text);
            for (at, warning) in caveats.chain(self.warnings.iter().map(String::as_str)).enumerate() {
                writeln!(out, "{}  {warning}", if at == 0 { "\nWarnings\n" } else { "" })?;
            }
        }
        match &self.stop {
            Some(Stop::Failed(cause) | Stop::Lost(cause)) => writeln!(out, "\nThe test could not go on: {cause}")?,
            None if self.count(|it| it != Verdict::Skipped) == 0 => writeln!(out, "\nNo chosen case suits this job.")?,
            _ => {}
        }
        writeln!(out, "\n{summary}")
    }
}

fn write_machines(out: &mut Formatter<'_>, job: &Job) -> fmt::Result {
    writeln!(out, "  {:<10} {}", "platform", job.machines[0].platform)?;
    let facts = job.ranks.iter().enumerate().flat_map(|(number, rank)| {
        let facts = job.machines[rank.supervisor].facts.iter();
        facts.map(move |(heading, text)| (number, format!("{heading:<10} {text}")))
    });
    write_shared(out, facts, job)?;
    writeln!(out, "\nDevices")?;
    (0..job.ranks.len()).try_for_each(|rank| write_device(out, rank, job))
}

fn write_device(out: &mut Formatter<'_>, number: usize, job: &Job) -> fmt::Result {
    let rank = &job.ranks[number];
    let host = &job.machines[rank.supervisor].hostname;
    writeln!(out, "  rank {number}: device {} of {host}, {}", rank.device.ordinal, rank.device.description)
}

fn write_section(out: &mut Formatter<'_>, section: &Section, job: &Job) -> fmt::Result {
    write!(out, "\nRanks {}", section.layout)?;
    section.team_size.iter().try_for_each(|size| write!(out, ": LSA teams of {size}"))?;
    section.multimem.iter().try_for_each(|kind| write!(out, ", {kind} multimem"))?;
    writeln!(out)?;
    write_shared(out, section.transports.iter().map(|(rank, text)| (*rank, format!("transport: {text}"))), job)?;
    for Row { name, verdict, took, .. } in &section.rows {
        match verdict {
            Verdict::Skipped | Verdict::NotRun => writeln!(out, "  {verdict:<7} {:9} {name}", "")?,
            _ => writeln!(out, "  {verdict:<7} {:6.2} s  {name}", took.as_secs_f64())?,
        }
    }
    Ok(())
}

fn write_failure(out: &mut Formatter<'_>, layout: Layout, row: &Row, job: &Job) -> fmt::Result {
    writeln!(out, "\n{} {} {layout}", row.verdict, row.name)?;
    row.cause.lines().try_for_each(|line| writeln!(out, "  {line}"))?;
    let mut involved: BTreeSet<_> = ranks_in(&row.cause).collect();
    let mut outputs = shared(row.outputs.iter().cloned());
    outputs.sort_by_key(|(_, ranks)| !ranks.iter().any(|rank| involved.contains(rank)));
    for (text, ranks) in outputs.iter().take(MAX_OUTPUTS) {
        writeln!(out, "  output of {}:", name_ranks(ranks.iter().copied()))?;
        text.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        involved.extend(ranks_in(text).chain(ranks.iter().copied().filter(|_| ranks.len() == 1)));
    }
    involved.range(..job.ranks.len()).try_for_each(|&rank| write_device(out, rank, job))
}

/// Each line once, with its ranks unless all have it.
fn write_shared(out: &mut Formatter<'_>, lines: impl Iterator<Item = (usize, String)>, job: &Job) -> fmt::Result {
    shared(lines).into_iter().try_for_each(|(line, ranks)| match ranks.len() == job.ranks.len() {
        true => writeln!(out, "  {line}"),
        false => writeln!(out, "  {line} ({})", name_ranks(ranks)),
    })
}

/// Each text with the ranks that have it.
fn shared(texts: impl Iterator<Item = (usize, String)>) -> Vec<(String, Vec<usize>)> {
    let mut all: Vec<(String, Vec<usize>)> = Vec::new();
    for (rank, text) in texts {
        match all.iter_mut().find(|(known, _)| *known == text) {
            Some((_, ranks)) => ranks.push(rank),
            None => all.push((text, vec![rank])),
        }
    }
    all
}

/// The numbers that follow the word "rank".
fn ranks_in(text: &str) -> impl Iterator<Item = usize> {
    text.split("rank ").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
