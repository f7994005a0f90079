//! Tuning tables: files that give the form and the most blocks of the host's collectives. They are ours, as
//! `symlane tune` writes them, or RCCL's.

mod cells;
mod columns;
mod read;
mod rules;
#[cfg(test)]
mod tests;

use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::{self, Read};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::Path;

use sha2::{Digest, Sha256};
use symlane_device_api::collectives::{Collective, Form};

pub(super) use self::rules::{Ranks, Rules};
use super::forms::{COLLECTIVE_NAMES, form_name};
use crate::base::error::{Context, Error, Result};
use crate::base::settings::{self, nccl};
use crate::topology::Topology;

const OUR_SETTING: &str = "SYMLANE_TUNING";
const NCCLS_SETTING: &str = "NCCL_TUNER_CONFIG_FILE";
/// Some ten thousand rows. A larger file was named by mistake.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// What a row says of a call's form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FormChoice {
    /// It follows from the built-in limits.
    #[default]
    Default,
    /// This one.
    Exactly(Form),
    /// The same as the default, but one-shot in place of low-latency.
    NotLowLatency,
}

/// What a row does to the calls that it matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    /// The form.
    pub form: FormChoice,
    /// The most blocks.
    pub max_blocks: Option<NonZero<u32>>,
}

/// A rule, and the calls that it is for. `None` matches any number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    kind: Collective,
    ranks: Option<u32>,
    teams: Option<u32>,
    hosts: Option<u32>,
    bytes: RangeInclusive<u64>,
    /// Whether `bytes` counts the pieces of all ranks, as NCCL does, and not just one.
    counts_all_pieces: bool,
    /// A condition of RCCL's that no call meets here.
    unmet: Option<&'static str>,
    rule: Rule,
    note: String,
}

impl Row {
    /// One of ours, for so many ranks in so many teams. `bytes` is count times element size.
    pub fn new(
        kind: Collective,
        [ranks, teams]: [u32; 2],
        bytes: RangeInclusive<u64>,
        rule: Rule,
        note: String,
    ) -> Self {
        let (ranks, teams) = (Some(ranks), Some(teams));
        Self { kind, ranks, teams, hosts: None, bytes, counts_all_pieces: false, unmet: None, rule, note }
    }
}

#[derive(Clone, Debug)]
enum Line {
    Row(Row),
    /// Kept for when the file is written again.
    Comment(String),
}

/// Rows, of which the first that matches a call counts.
#[derive(Clone, Debug, Default)]
pub struct Table {
    lines: Vec<Line>,
    has_rccls_rows: bool,
}

impl Table {
    /// Reads a file of either format. An error in it names the line.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = contents(path).map_err(|cause| unreadable(path, &cause))?;
        Self::parse_file(path, &bytes)
    }

    fn parse_file(path: &Path, bytes: &[u8]) -> Result<Self> {
        Self::parse(bytes)
            .map_err(|(line, cause)| Error::invalid_argument(format!("{}:{line}: {cause}", path.display())))
    }

    /// In the order of the file.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.lines.iter().filter_map(|line| if let Line::Row(row) = line { Some(row) } else { None })
    }

    /// Whether it is RCCL's, whose rows our format cannot hold.
    pub fn is_rccls(&self) -> bool {
        self.has_rccls_rows
    }

    /// Puts `rows` first, and drops the earlier ones for the same collective, ranks and teams.
    pub fn replace(&mut self, rows: Vec<Row>) {
        let subject = |row: &Row| (row.kind, row.ranks, row.teams);
        let is_replaced = |old: &Row| rows.iter().any(|new| subject(new) == subject(old));
        self.lines.retain(|line| !matches!(line, Line::Row(old) if is_replaced(old)));
        self.lines.splice(..0, rows.into_iter().map(Line::Row));
    }

    /// Writes it in our format.
    pub fn write(&self, mut out: impl io::Write) -> io::Result<()> {
        fn record(out: impl io::Write, cells: [impl AsRef<[u8]>; 8]) -> io::Result<()> {
            let mut writer = csv::Writer::from_writer(out);
            writer.write_record(cells)?;
            writer.flush()
        }

        record(&mut out, columns::OURS.map(|names| names[0]))?;
        self.lines.iter().try_for_each(|line| match line {
            Line::Row(row) => record(&mut out, columns::cells_of(row)),
            Line::Comment(text) => writeln!(out, "{text}"),
        })
    }
}

fn contents(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe may wait for ever, and each communicator reads the file anew.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("a table has at most {MAX_FILE_BYTES} bytes")));
    }
    Ok(bytes)
}

fn unreadable(path: &Path, cause: &io::Error) -> Error {
    Error::invalid_argument(format!("cannot read {}: {cause}", path.display()))
}

/// The table that the settings name.
pub(super) enum Loaded {
    Unset,
    /// RCCL goes on without a file that it cannot open, so we do too, provided that no rank can.
    Unreadable,
    Table(String, Table),
}

impl Loaded {
    pub(super) fn from_env() -> Result<Self> {
        if let Some(path) = settings::text(OUR_SETTING)? {
            let table = Table::read(path.as_ref()).context(OUR_SETTING)?;
            if table.rows().next().is_none() {
                return Err(Error::invalid_argument(format!("{OUR_SETTING}: {path} has no rows")));
            }
            return Ok(Self::Table(path, table));
        }
        let Some(path) = nccl::text(NCCLS_SETTING) else { return Ok(Self::Unset) };
        match contents(path.as_ref()) {
            Ok(bytes) => {
                Table::parse_file(path.as_ref(), &bytes).context(NCCLS_SETTING).map(|it| Self::Table(path, it))
            }
            Err(cause) => {
                nccl::warn_once(format!("{NCCLS_SETTING} is ignored: {}", unreadable(path.as_ref(), &cause)));
                Ok(Self::Unreadable)
            }
        }
    }

    /// The same for tables with the same rows, wherever and however they were saved.
    pub(super) fn identity(&self) -> String {
        match self {
            Self::Unset => "none".into(),
            Self::Unreadable => "a file that cannot be read".into(),
            Self::Table(_, table) => {
                let rows: Vec<_> = table.rows().map(Row::to_string).collect();
                let digest = hex::encode(&Sha256::digest(rows.join("\n"))[..8]);
                format!("{} with the checksum {digest}", counted(rows.len(), "row"))
            }
        }
    }

    pub(super) fn rules(&self, topology: &Topology) -> Rules {
        let Self::Table(path, table) = self else { return Rules::default() };
        let ranks = Ranks::of(topology);
        if topology.rank == 0 {
            let (matching, all) = (table.rows().filter(|row| row.is_for(ranks)).count(), table.rows().count());
            log!(INFO, "{path} has {} of {all} for {ranks}", counted(matching, "row"));
        }
        table.rules(ranks)
    }
}

/// "1 rank", or "2 ranks".
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// "two-shot, at most 8 blocks".
impl Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.form {
            FormChoice::Default => "the default form",
            FormChoice::Exactly(form) => form_name(form),
            FormChoice::NotLowLatency => "not low-latency",
        })?;
        self.max_blocks.map_or(Ok(()), |most| write!(out, ", at most {}", counted(most.get() as usize, "block")))
    }
}

/// All that bears on a call, which leaves out the note.
impl Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, ", COLLECTIVE_NAMES[self.kind.0 as usize])?;
        match self.bytes.clone().into_inner() {
            (min, u64::MAX) => write!(out, "{min} bytes or more")?,
            (min, max) => write!(out, "{min} to {max} bytes")?,
        }
        out.write_str(if self.counts_all_pieces { " over all ranks" } else { "" })?;
        for (count, thing) in [(self.ranks, "rank"), (self.teams, "team"), (self.hosts, "host")] {
            count.map_or(Ok(()), |count| write!(out, ", {}", counted(count as usize, thing)))?;
        }
        write!(out, ": {}", self.rule)?;
        self.unmet.map_or(Ok(()), |condition| write!(out, " (never used: it is for {condition})"))
    }
}
