//! What the findings come to: the table's rows, and a summary for the user.

use std::fmt;

use symlane::tune::{COLLECTIVE_NAMES, Collective, Row, Rule, counted, form_name};

use super::search::{Finding, Way};
use crate::bench::{size_name, three_digits};

#[derive(Clone, Copy)]
pub struct Point {
    pub kind: Collective,
    pub bytes: u64,
    pub finding: Finding,
}

pub struct Report {
    pub ranks: usize,
    pub teams: usize,
    /// The devices and the kind of memory.
    pub conditions: String,
    /// Each collective's sizes double from one to the next.
    pub points: Vec<Point>,
}

fn mean_gain(points: &[Point]) -> f64 {
    (points.iter().map(|point| point.finding.gain().ln()).sum::<f64>() / points.len() as f64).exp()
}

impl Report {
    /// A finding holds half of the way to the next size. Larger calls than that were not measured, and get no row.
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for points in self.points.chunk_by(|one, next| one.kind == next.kind) {
            let mut least = 0;
            for run in points.chunk_by(|one, next| one.finding.way() == next.finding.way()) {
                let (way, most) = (run[0].finding.way(), run[run.len() - 1].bytes * 3 / 2);
                let gain = way.map_or("no gain".into(), |_| format!("{:.2} times as fast", mean_gain(run)));
                let (rule, note) =
                    (way.map_or_else(Rule::default, Way::rule), format!("{gain} on {}", self.conditions));
                rows.push(Row::new(run[0].kind, [self.ranks as u32, self.teams as u32], least..=most, rule, note));
                least = most + 1;
            }
        }
        rows
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{} in {} on {}\n", counted(self.ranks, "rank"), counted(self.teams, "team"), self.conditions)?;
        let gains: Vec<_> = self.points.iter().filter_map(|point| Some((point, point.finding.better?))).collect();
        let sizes = counted(self.points.len(), "size");
        if gains.is_empty() {
            return writeln!(out, "Nothing beat the default by more than noise at the {sizes} measured.");
        }
        let mut line = |[name, size, default, before, tuned, after, gain]: [&str; 7]| {
            writeln!(out, "{name:<14} {size:>8}  {default:<11} {before:>7}  {tuned:<30} {after:>7}  {gain:>5}")
        };
        line(["collective", "size", "default", "µs", "tuned", "µs", "gain"])?;
        for &(Point { kind, bytes, finding }, (way, microseconds)) in &gains {
            line([
                COLLECTIVE_NAMES[kind.0 as usize],
                &size_name(*bytes),
                form_name(finding.default_form),
                &three_digits(finding.default_microseconds),
                &way.rule().to_string(),
                &three_digits(microseconds),
                &format!("{:.2}", finding.gain()),
            ])?;
        }
        let (count, mean) = (gains.len(), mean_gain(&self.points));
        writeln!(out, "\nFaster at {count} of {sizes}, and {mean:.2} times as fast in the geometric mean of all.")
    }
}

#[cfg(test)]
mod tests {
    use symlane::tune::Form;

    use super::*;

    #[test]
    fn sizes_with_one_finding_share_a_row_and_rows_leave_no_gap() {
        let point = |kind, bytes, better: Option<f64>| {
            let better = better.map(|time| (Way { form: Form::TWO_SHOT, max_blocks: 4.try_into().ok() }, time));
            Point { kind, bytes, finding: Finding { default_form: Form::ONE_SHOT, default_microseconds: 8.0, better } }
        };
        let points = vec![
            point(Collective::REDUCE, 1024, None),
            point(Collective::REDUCE, 2048, Some(4.0)),
            point(Collective::REDUCE, 4096, Some(1.0)),
            point(Collective::GATHER, 1024, None),
        ];
        let report = Report { ranks: 8, teams: 2, conditions: "GPUs".into(), points };
        let rows = [
            "reduce, 0 to 1536 bytes, 8 ranks, 2 teams: the default form",
            "reduce, 1537 to 6144 bytes, 8 ranks, 2 teams: two-shot, at most 4 blocks",
            "gather, 0 to 1536 bytes, 8 ranks, 2 teams: the default form",
        ];
        assert_eq!(report.rows().iter().map(Row::to_string).collect::<Vec<_>>(), rows);
        assert!(report.to_string().contains("Faster at 2 of 4 sizes, and 2.00 times as fast"), "{report}");
    }
}
