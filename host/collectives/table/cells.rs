//! The numbers and words in a table's cells, as people type them and spreadsheets save them.

use std::num::NonZero;

use super::super::forms::letters;
use crate::base::settings::parse_size;

/// A cell, with its column's name for errors.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub column: &'static str,
    pub text: &'a str,
}

impl Cell<'_> {
    /// `expected` completes "it must be ...".
    pub(super) fn refuse(self, expected: &str) -> String {
        let Self { column, text } = self;
        if text.is_empty() {
            format!("{column} is missing; it must be {expected}")
        } else if text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok() {
            format!("{column} is {text:?}, which a spreadsheet may have rounded; write out all of its digits")
        } else {
            format!("{column} is {text:?}; it must be {expected}")
        }
    }

    /// Whether it leaves the matter open.
    pub(super) fn is_open(self) -> bool {
        let is_minus_one = self.text.strip_prefix(['-', '\u{2212}']).and_then(whole_number) == Some(1);
        is_minus_one || matches!(letters(self.text).as_str(), "any" | "*" | "default")
    }

    /// A number from `least` up, or `None` if it is open, for which the format's own word is `open`.
    pub(super) fn number(self, least: u32, open: &str) -> Result<Option<u32>, String> {
        let number = whole_number(self.text).and_then(|number| number.try_into().ok()).filter(|&it| it >= least);
        if number.is_none() && !self.is_open() {
            return Err(self.refuse(&format!("a whole number from {least}, or {open}")));
        }
        Ok(number)
    }

    pub(super) fn blocks(self, least: u32, open: &str) -> Result<Option<NonZero<u32>>, String> {
        Ok(self.number(least, open)?.and_then(NonZero::new))
    }

    pub(super) fn bytes(self, has_units: bool) -> Result<u64, String> {
        let expected = if has_units { "a size, such as 4096 or 64k" } else { "a whole number of bytes, with no unit" };
        let with_unit = || parse_size(self.text).filter(|_| has_units);
        whole_number(self.text).or_else(with_unit).ok_or_else(|| self.refuse(expected))
    }
}

/// Also `1024.0` and `1,048,576`, in any country's marks. `8.000` may be either, and so is neither.
fn whole_number(text: &str) -> Option<u64> {
    let text = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    let groups: Vec<_> = text.split([',', '.', '\'', '\u{2019}', ' ', '\u{a0}', '\u{202f}']).collect();
    let is_sound = match groups[..] {
        [_] => true,
        [_, "000"] if text.contains([',', '.']) => false,
        [first, ref rest @ ..] => {
            (1..=3).contains(&first.len()) && !first.starts_with('0') && rest.iter().all(|group| group.len() == 3)
        }
        [] => false,
    };
    groups.concat().parse().ok().filter(|_| is_sound)
}
