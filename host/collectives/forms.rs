//! The table that picks a collective's form by its size, and the setting that overrides it.

use symlane_device_api::collectives::{COLLECTIVE_KINDS, Collective, Form, FormLimits};

use crate::base::error::Result;
use crate::base::settings;

pub(super) const SETTING: &str = "SYMLANE_FORMS";

const KIB: u64 = 1 << 10;

/// By [`Collective`]: its name, and the most bytes that may reach one rank in the low-latency and the one-shot form.
/// Where each rank has its own piece, one-shot would only add a copy to what two-shot does.
const TABLE: [(&str, u64, u64); COLLECTIVE_KINDS] = [
    ("all-reduce", 512 * KIB, 1024 * KIB),
    ("reduce-scatter", 512 * KIB, 512 * KIB),
    ("all-gather", 512 * KIB, 512 * KIB),
    ("all-to-all", 512 * KIB, 512 * KIB),
    ("broadcast", 1024 * KIB, 4096 * KIB),
    ("reduce", 512 * KIB, 4096 * KIB),
    ("gather", 512 * KIB, 512 * KIB),
    ("scatter", 512 * KIB, 512 * KIB),
];

/// The limits for one communicator.
#[derive(Clone, Debug)]
pub(super) struct Forms {
    pub limits: [FormLimits; COLLECTIVE_KINDS],
    one_team: bool,
}

impl Forms {
    pub(super) fn from_env(ranks: usize, lsa_size: usize) -> Result<Self> {
        let defaults = Self::defaults(ranks, lsa_size);
        let expected = "a list such as \"one-shot\" or \"16k/1m, all-reduce=two-shot\": each entry is low-latency, \
                        one-shot, two-shot or the largest sizes for the first two, for one collective or for all";
        Ok(settings::parsed(SETTING, expected, |text| defaults.clone().overridden(text))?.unwrap_or(defaults))
    }

    pub(super) fn defaults(ranks: usize, lsa_size: usize) -> Self {
        // Every rank hears from all the others in these two forms.
        let limits = TABLE.map(|(_, low_latency, one_shot)| FormLimits {
            low_latency: low_latency / ranks as u64,
            // Between two hosts, two shots move no fewer bytes.
            one_shot: if (ranks, lsa_size) == (2, 1) { u64::MAX } else { one_shot / ranks as u64 },
        });
        Self { limits, one_team: ranks == lsa_size }
    }

    /// Later entries win.
    fn overridden(mut self, text: &str) -> Option<Self> {
        for entry in text.split(',') {
            match entry.split_once('=') {
                Some((name, value)) => {
                    let row = TABLE.iter().position(|row| letters(row.0) == letters(name))?;
                    self.limits[row] = parse_limits(value)?;
                }
                None => self.limits.fill(parse_limits(entry)?),
            }
        }
        Some(self)
    }

    /// The whole table, spelt as the setting would be.
    pub(super) fn setting(&self) -> String {
        let rows = TABLE.iter().zip(&self.limits);
        let rows = rows.map(|(row, limits)| format!("{}={}/{}", row.0, limits.low_latency, limits.one_shot));
        rows.collect::<Vec<_>>().join(",")
    }

    /// The same choice as `run` makes on the device. `bytes` is count times element size.
    pub(super) fn choose(&self, kind: Collective, bytes: u64, asked: Option<Form>) -> Form {
        let form = asked.unwrap_or(match self.limits[kind.0 as usize] {
            limits if bytes <= limits.low_latency => Form::LOW_LATENCY,
            limits if bytes <= limits.one_shot => Form::ONE_SHOT,
            _ => Form::TWO_SHOT,
        });
        if form == Form::LOW_LATENCY && !self.one_team { Form::ONE_SHOT } else { form }
    }
}

/// Whether a call has no piece for each rank, so that the two-shot form cuts it into shares.
pub(super) fn has_shares(kind: Collective) -> bool {
    matches!(kind, Collective::ALL_REDUCE | Collective::BROADCAST | Collective::REDUCE)
}

/// A name without its case, spaces and joining marks.
fn letters(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '_', ' '], "")
}

pub(crate) fn named(name: &str) -> Option<Form> {
    match letters(name).as_str() {
        "lowlatency" | "ll" => Some(Form::LOW_LATENCY),
        "oneshot" => Some(Form::ONE_SHOT),
        "twoshot" => Some(Form::TWO_SHOT),
        _ => None,
    }
}

fn parse_limits(text: &str) -> Option<FormLimits> {
    let (low_latency, one_shot) = match named(text) {
        Some(Form::LOW_LATENCY) => (u64::MAX, u64::MAX),
        Some(Form::ONE_SHOT) => (0, u64::MAX),
        Some(_) => (0, 0),
        None => text.split_once('/').and_then(|(first, second)| parse_size(first).zip(parse_size(second)))?,
    };
    (low_latency <= one_shot).then_some(FormLimits { low_latency, one_shot })
}

fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim_start() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        _ => return None,
    };
    number.parse::<u64>().ok()?.checked_mul(1 << shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forms(text: &str) -> Option<Forms> {
        Forms::defaults(4, 4).overridden(text)
    }

    #[test]
    fn limits_are_inclusive_and_later_entries_win() {
        let forms = forms(" 16 KiB / 1m , AllReduce = Two_Shot").unwrap();
        let choices =
            [16 << 10, (16 << 10) + 1, 1 << 20, (1 << 20) + 1].map(|n| forms.choose(Collective::REDUCE, n, None));
        assert_eq!(choices, [Form::LOW_LATENCY, Form::ONE_SHOT, Form::ONE_SHOT, Form::TWO_SHOT]);
        assert_eq!(forms.choose(Collective::ALL_REDUCE, 1, None), Form::TWO_SHOT);
    }

    #[test]
    fn the_table_reads_back_as_it_is_spelt() {
        let spelt = forms("broadcast=ll,all-gather=3/5").unwrap().setting();
        assert_eq!(forms(&format!("two-shot,{spelt}")).unwrap().setting(), spelt);
    }

    #[test]
    fn several_teams_have_no_low_latency_form() {
        assert_eq!(Forms::defaults(4, 2).choose(Collective::ALL_REDUCE, 8, None), Form::ONE_SHOT);
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["fast", "scan=ll", "4k", "2m/1m", "-1/5", "1x/2", "ll,", "99999999999g/99999999999g"] {
            assert!(forms(text).is_none(), "{text}");
        }
    }
}
