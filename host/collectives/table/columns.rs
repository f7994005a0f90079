//! The columns of the two formats, and the row that their cells make.
//!
//! Users keep these files. Our columns may be added to, but none may go or change its meaning. A column that we do not
//! know is refused, since it may be a later release's condition on which calls a row is for.

use std::ops::RangeInclusive;

use symlane_device_api::collectives::{Collective, Form};

use super::super::forms::{self, COLLECTIVE_NAMES, collective_named, form_name, has_shares, letters};
use super::cells::Cell;
use super::{FormChoice, Row, Rule};

/// A column's name, and then others that are in use.
type Names = &'static [&'static str];

pub(super) const OURS: [Names; 8] =
    [&["collective"], &["ranks"], &["teams"], &["min_bytes"], &["max_bytes"], &["form"], &["max_blocks"], &["note"]];
const RCCLS: [Names; 10] = [
    &["colltype", "collective_type", "collective"],
    &["minbytes"],
    &["maxbytes"],
    &["algorithm", "algo"],
    &["protocol", "proto"],
    &["channels", "nChannels"],
    &["nNodes", "nodes"],
    &["nRanks", "ranks"],
    &["numPipeOps", "pipeOps"],
    &["regBuff"],
];
const ALGORITHMS: [&str; 7] = ["tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"];

/// Which cell of a line holds what.
pub(super) struct Columns {
    pub are_ours: bool,
    /// For each column of the format.
    places: Vec<Option<usize>>,
}

fn place_of(format: &[Names], name: &str) -> Option<usize> {
    format.iter().position(|names| names.iter().any(|known| letters(known) == letters(name)))
}

fn listed(format: &[Names]) -> String {
    format.iter().map(|names| names[0]).collect::<Vec<_>>().join(",")
}

impl Columns {
    /// RCCL's files have no header.
    pub(super) fn without_header() -> Self {
        Self { are_ours: false, places: (0..RCCLS.len()).map(Some).collect() }
    }

    pub(super) fn is_header(cells: &[String]) -> bool {
        cells.iter().filter(|cell| place_of(&OURS, cell).or(place_of(&RCCLS, cell)).is_some()).nth(1).is_some()
    }

    pub(super) fn of_header(cells: &[String]) -> Result<Self, String> {
        let known_in = |format| cells.iter().filter(|cell| place_of(format, cell).is_some()).count();
        let are_ours = known_in(&OURS) >= known_in(&RCCLS);
        let (format, needed) = if are_ours { (&OURS[..], 7) } else { (&RCCLS[..], 8) };
        let mut places = vec![None; format.len()];
        for (place, name) in cells.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let unknown = || format!("{name:?} is not a column that this release knows; those are {}", listed(format));
            if places[place_of(format, name).ok_or_else(unknown)?].replace(place).is_some() {
                return Err(format!("the column {name:?} is there twice"));
            }
        }
        match places[..needed].iter().position(Option::is_none) {
            Some(lacking) => Err(format!("the header lacks the column {}", format[lacking][0])),
            None => Ok(Self { are_ours, places }),
        }
    }

    /// The place of the one cell that holds free text.
    pub(super) fn note(&self) -> Option<usize> {
        self.places[OURS.len() - 1].filter(|_| self.are_ours)
    }

    pub(super) fn row(&self, cells: &[String]) -> Result<Row, String> {
        let is_form = |cell: &String| cell == "default" || cell != "ll" && forms::named(cell).is_some();
        let row = if self.are_ours { our_row(self.pick(OURS, cells)) } else { rccls_row(self.pick(RCCLS, cells)) };
        let row = row.map_err(|cause| match cells.get(5) {
            Some(cell) if !self.are_ours && is_form(cell) => format!("the header is missing: {}", listed(&OURS)),
            _ => cause,
        })?;
        match (0..cells.len()).find(|&place| !cells[place].is_empty() && !self.places.contains(&Some(place))) {
            Some(place) => Err(format!("cell {}, {:?}, is in no column", place + 1, cells[place])),
            None => Ok(row),
        }
    }

    fn pick<'a, const N: usize>(&self, format: [Names; N], cells: &'a [String]) -> [Cell<'a>; N] {
        let text = |column: usize| self.places[column].and_then(|place| cells.get(place)).map_or("", String::as_str);
        std::array::from_fn(|column| Cell { column: format[column][0], text: text(column) })
    }
}

fn collective(cell: Cell) -> Result<Collective, String> {
    collective_named(cell.text).ok_or_else(|| cell.refuse(&format!("one of {}", COLLECTIVE_NAMES.join(", "))))
}

fn sizes(min: Cell, max: Cell, has_units: bool) -> Result<RangeInclusive<u64>, String> {
    let (least, most) = (min.bytes(has_units)?, if max.is_open() { u64::MAX } else { max.bytes(has_units)? });
    if least > most {
        return Err(format!("{} is {least}, which is more than {}, {most}", min.column, max.column));
    }
    Ok(least..=most)
}

/// An empty cell is refused, since a line that was cut short would otherwise match too much.
fn our_row([kind, ranks, teams, min, max, form, blocks, note]: [Cell; 8]) -> Result<Row, String> {
    let (kind, ranks, teams) = (collective(kind)?, ranks.number(1, "any")?, teams.number(1, "any")?);
    if let Some((ranks, teams)) = ranks.zip(teams).filter(|(ranks, teams)| ranks % teams != 0) {
        return Err(format!("{ranks} ranks cannot make {teams} teams of equal size"));
    }
    let bytes = sizes(min, max, true)?;
    let form = match forms::named(form.text) {
        Some(form) => FormChoice::Exactly(form),
        None if form.is_open() => FormChoice::Default,
        None => return Err(form.refuse("low-latency, one-shot, two-shot or default")),
    };
    let (rule, note) = (Rule { form, max_blocks: blocks.blocks(1, "default")? }, note.text.into());
    Ok(Row { kind, ranks, teams, hosts: None, bytes, counts_all_pieces: false, unmet: None, rule, note })
}

pub(super) fn cells_of(row: &Row) -> [String; 8] {
    let or = |number: Option<u64>, open: &str| number.map_or(open.to_owned(), |number| number.to_string());
    [
        COLLECTIVE_NAMES[row.kind.0 as usize].into(),
        or(row.ranks.map(u64::from), "any"),
        or(row.teams.map(u64::from), "any"),
        row.bytes.start().to_string(),
        or(Some(*row.bytes.end()).filter(|&most| most != u64::MAX), "any"),
        if let FormChoice::Exactly(form) = row.rule.form { form_name(form) } else { "default" }.into(),
        or(row.rule.max_blocks.map(|most| most.get().into()), "default"),
        row.note.clone(),
    ]
}

fn rccls_row(cells: [Cell; 10]) -> Result<Row, String> {
    let [kind, min, max, algorithm, protocol, channels, hosts, ranks, pipelined, registered] = cells;
    // RCCL would read 64k as 64.
    let (kind, bytes) = (collective(kind)?, sizes(min, max, false)?);
    if !algorithm.is_open() && !ALGORITHMS.iter().any(|known| letters(known) == letters(algorithm.text)) {
        return Err(algorithm.refuse(&format!("one of {}, or -1", ALGORITHMS.join(", "))));
    }
    let form = match letters(protocol.text).as_str() {
        "ll" => FormChoice::Exactly(Form::LOW_LATENCY),
        "simple" => FormChoice::NotLowLatency,
        name if name == "ll128" || protocol.is_open() => FormChoice::Default,
        _ => return Err(protocol.refuse("ll, ll128, simple or -1")),
    };
    let rule = Rule { form, max_blocks: channels.blocks(0, "-1")? };
    let (hosts, ranks) = (hosts.number(1, "-1")?, ranks.number(1, "-1")?);
    let optional = |cell: Cell| if cell.text.is_empty() { Ok(None) } else { cell.number(0, "-1") };
    // Each call is a launch of its own. Its form cannot depend on registration, in which ranks may differ.
    let unmet = match (optional(pipelined)?, optional(registered)?) {
        (_, Some(2..)) => return Err(registered.refuse("0, 1 or -1")),
        (_, Some(1)) => Some("registered buffers"),
        (Some(0 | 2..), _) => Some("calls that share a launch"),
        _ => None,
    };
    let counts_all_pieces = !has_shares(kind);
    Ok(Row { kind, ranks, teams: None, hosts, bytes, counts_all_pieces, unmet, rule, note: String::new() })
}
