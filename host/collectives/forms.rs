//! What picks a collective's form and blocks by its size: the built-in limits, a tuning table, and the setting that
//! overrides both.

use std::num::NonZero;

use symlane_device_api::collectives::{COLLECTIVE_KINDS, Collective, Form, FormLimits};

use super::table::{FormChoice, Loaded, Rules};
use crate::base::error::Result;
use crate::base::settings::{self, parse_size};
use crate::bootstrap::Fields;
use crate::topology::Topology;

const SETTING: &str = "SYMLANE_FORMS";

/// By [`Collective`].
pub const COLLECTIVE_NAMES: [&str; COLLECTIVE_KINDS] =
    ["all-reduce", "reduce-scatter", "all-gather", "all-to-all", "broadcast", "reduce", "gather", "scatter"];

/// By [`Collective`]: the most KiB that may reach one rank in the low-latency and the one-shot form. Where each rank
/// has its own piece, one-shot would only add a copy to what two-shot does.
type Defaults = [(u64, u64); COLLECTIVE_KINDS];

const USUAL: Defaults = [
    (512, 1024),  // all-reduce
    (512, 512),   // reduce-scatter
    (512, 512),   // all-gather
    (512, 512),   // all-to-all
    (1024, 4096), // broadcast
    (512, 4096),  // reduce
    (512, 512),   // gather
    (512, 512),   // scatter
];

/// The host's calls within one team have packets, which carry further and leave nothing to the one-shot form.
const IN_PACKETS: [u64; COLLECTIVE_KINDS] = [4096, 2048, 1024, 1024, 4096, 4096, 1024, 1024];

/// The choices for one communicator.
#[derive(Clone, Debug)]
pub(super) struct Forms {
    /// What a handle gives users' kernels.
    pub limits: [FormLimits; COLLECTIVE_KINDS],
    on_host: [FormLimits; COLLECTIVE_KINDS],
    /// What the setting gives.
    forced: [Option<FormLimits>; COLLECTIVE_KINDS],
    rules: Rules,
    one_team: bool,
}

impl Forms {
    /// Also gives what the ranks must agree on.
    pub(super) fn from_env(topology: &Topology) -> Result<(Self, Fields)> {
        let defaults = Self::defaults(topology.size, topology.lsa_size);
        let expected = "a list such as \"one-shot\" or \"16k/1m, all-reduce=two-shot\": each entry is low-latency, \
                        one-shot, two-shot or the largest sizes for the first two, for one collective or for all";
        let forms = settings::parsed(SETTING, expected, |text| defaults.clone().overridden(text))?.unwrap_or(defaults);
        let table = Loaded::from_env()?;
        let choices = Fields::new()
            .with(SETTING, forms.setting())
            .with("the table in SYMLANE_TUNING (or NCCL_TUNER_CONFIG_FILE)", table.identity());
        Ok((Self { rules: table.rules(topology), ..forms }, choices))
    }

    pub(super) fn defaults(ranks: usize, lsa_size: usize) -> Self {
        // Every rank hears from all the others in these two forms.
        let limits = |(low_latency, one_shot): (u64, u64)| FormLimits {
            low_latency: (low_latency << 10) / ranks as u64,
            // Between two hosts, two shots move no fewer bytes.
            one_shot: if (ranks, lsa_size) == (2, 1) { u64::MAX } else { (one_shot << 10) / ranks as u64 },
        };
        Self {
            limits: USUAL.map(limits),
            on_host: if ranks == lsa_size { IN_PACKETS.map(|most| (most, most)) } else { USUAL }.map(limits),
            forced: [None; COLLECTIVE_KINDS],
            rules: Rules::default(),
            one_team: ranks == lsa_size,
        }
    }

    /// Later entries win.
    fn overridden(mut self, text: &str) -> Option<Self> {
        for entry in text.split(',') {
            match entry.split_once('=') {
                Some((name, value)) => self.forced[collective_named(name)?.0 as usize] = Some(parse_limits(value)?),
                None => self.forced.fill(Some(parse_limits(entry)?)),
            }
        }
        self.limits = std::array::from_fn(|kind| self.forced[kind].unwrap_or(self.limits[kind]));
        Some(self)
    }

    /// The setting, in one spelling.
    fn setting(&self) -> String {
        let entry = |(name, limits): (&&str, Option<FormLimits>)| {
            limits.map(|limits| format!("{name}={}/{}", limits.low_latency, limits.one_shot))
        };
        let entries: Vec<_> = COLLECTIVE_NAMES.iter().zip(self.forced).filter_map(entry).collect();
        if entries.is_empty() { "unset".into() } else { entries.join(",") }
    }

    /// The form of a host's call. `bytes` is count times element size.
    pub(super) fn choose(&self, kind: Collective, bytes: u64, asked: Option<Form>) -> Form {
        let forced = || self.forced[kind.0 as usize].map(|limits| within(limits, bytes));
        let from_table = || self.given_by(self.rules.find(kind, bytes).form, kind, bytes);
        self.possible(asked.or_else(forced).unwrap_or_else(from_table))
    }

    /// The table's limit on a call's blocks. One that was given for another form says nothing about this one.
    pub(super) fn max_blocks(&self, kind: Collective, bytes: u64, form: Form) -> Option<NonZero<u32>> {
        let rule = self.rules.find(kind, bytes);
        let fits = || rule.form == FormChoice::Default || self.possible(self.given_by(rule.form, kind, bytes)) == form;
        rule.max_blocks.filter(|_| fits())
    }

    fn given_by(&self, choice: FormChoice, kind: Collective, bytes: u64) -> Form {
        match (choice, within(self.on_host[kind.0 as usize], bytes)) {
            // One-shot is no stand-in for it at the sizes for which a table may name it.
            (FormChoice::Exactly(Form::LOW_LATENCY), default) if !self.one_team => default,
            (FormChoice::Exactly(form), _) => form,
            (FormChoice::NotLowLatency, Form::LOW_LATENCY) => Form::ONE_SHOT,
            (_, default) => default,
        }
    }

    fn possible(&self, form: Form) -> Form {
        if form == Form::LOW_LATENCY && !self.one_team { Form::ONE_SHOT } else { form }
    }
}

/// The same choice as `run` makes on the device.
fn within(limits: FormLimits, bytes: u64) -> Form {
    match bytes {
        _ if bytes <= limits.low_latency => Form::LOW_LATENCY,
        _ if bytes <= limits.one_shot => Form::ONE_SHOT,
        _ => Form::TWO_SHOT,
    }
}

pub(super) fn reduces(kind: Collective) -> bool {
    matches!(kind, Collective::ALL_REDUCE | Collective::REDUCE_SCATTER | Collective::REDUCE)
}

/// Whether a call has no piece for each rank, so that the two-shot form cuts it into shares.
pub(super) fn has_shares(kind: Collective) -> bool {
    matches!(kind, Collective::ALL_REDUCE | Collective::BROADCAST | Collective::REDUCE)
}

/// A name without its case, spaces and joining marks.
pub(super) fn letters(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '_', ' '], "")
}

/// The collective with this name, in any case and with any joining marks.
pub fn collective_named(name: &str) -> Option<Collective> {
    let name = letters(name);
    COLLECTIVE_NAMES.iter().position(|known| letters(known) == name).map(|kind| Collective(kind as u32))
}

/// A form as settings and tables spell it.
pub fn form_name(form: Form) -> &'static str {
    match form {
        Form::LOW_LATENCY => "low-latency",
        Form::ONE_SHOT => "one-shot",
        _ => "two-shot",
    }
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

#[cfg(test)]
mod tests {
    use super::super::table::{Ranks, Table};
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
    fn ranks_compare_what_the_setting_means() {
        let spelt = |text| forms(text).unwrap().setting();
        assert_eq!(spelt("reduce=ll, Gather = 1k/2k, reduce=two-shot"), "reduce=0/0,gather=1024/2048");
        // It hides a table, even where it repeats the defaults.
        assert_ne!(spelt("gather=128k/128k"), Forms::defaults(4, 4).setting());
    }

    #[test]
    fn several_teams_have_no_low_latency_form() {
        assert_eq!(Forms::defaults(4, 2).choose(Collective::ALL_REDUCE, 8, None), Form::ONE_SHOT);
    }

    fn tuned(lsa_size: usize, table: &str) -> Forms {
        let layout = Ranks { ranks: 4, teams: 4 / lsa_size, hosts: 1 };
        Forms { rules: Table::parse(table.as_bytes()).unwrap().rules(layout), ..Forms::defaults(4, lsa_size) }
    }

    fn call(forms: &Forms, kind: Collective, bytes: u64, asked: Option<Form>) -> (Form, u32) {
        let form = forms.choose(kind, bytes, asked);
        (form, forms.max_blocks(kind, bytes, form).map_or(0, NonZero::get))
    }

    #[test]
    fn a_call_wins_over_the_setting_and_that_over_a_table() {
        let table = "collective,ranks,teams,min_bytes,max_bytes,form,max_blocks
            reduce,4,1,0,100,two-shot,2
            gather,4,1,0,100,two-shot,2
            scatter,4,1,0,100,default,8";
        let forms = tuned(4, table).overridden("gather=one-shot, scatter=one-shot").unwrap();
        assert_eq!(call(&forms, Collective::REDUCE, 100, None), (Form::TWO_SHOT, 2));
        assert_eq!(call(&forms, Collective::REDUCE, 101, None), (Form::LOW_LATENCY, 0));
        assert_eq!(call(&forms, Collective::REDUCE, 100, Some(Form::ONE_SHOT)), (Form::ONE_SHOT, 0));
        assert_eq!(call(&forms, Collective::GATHER, 100, None), (Form::ONE_SHOT, 0));
        assert_eq!(call(&forms, Collective::GATHER, 100, Some(Form::TWO_SHOT)), (Form::TWO_SHOT, 2));
        assert_eq!(call(&forms, Collective::SCATTER, 100, None), (Form::ONE_SHOT, 8));
        let in_kernel = |kind: Collective| within(forms.limits[kind.0 as usize], 100);
        assert_eq!([Collective::REDUCE, Collective::GATHER].map(in_kernel), [Form::LOW_LATENCY, Form::ONE_SHOT]);
    }

    #[test]
    fn rccls_protocols_ask_for_the_low_latency_form_or_rule_it_out() {
        let table = "allreduce,0,-1,tree,ll,-1,-1,-1
            reduce,0,-1,ring,simple,4,-1,-1
            broadcast,0,-1,ring,ll128,-1,-1,-1";
        let forms = |lsa_size, kind| [8, 1 << 30].map(|bytes| tuned(lsa_size, table).choose(kind, bytes, None));
        assert_eq!(forms(4, Collective::ALL_REDUCE), [Form::LOW_LATENCY; 2]);
        assert_eq!(forms(2, Collective::ALL_REDUCE), [Form::ONE_SHOT, Form::TWO_SHOT]);
        assert_eq!(forms(4, Collective::REDUCE), [Form::ONE_SHOT, Form::TWO_SHOT]);
        assert_eq!(forms(4, Collective::BROADCAST), [Form::LOW_LATENCY, Form::TWO_SHOT]);
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["fast", "scan=ll", "4k", "2m/1m", "-1/5", "1x/2", "ll,", "99999999999g/99999999999g"] {
            assert!(forms(text).is_none(), "{text}");
        }
    }
}
