//! Finds the fastest way to run a call, and whether it beats the default by more than noise.
//!
//! It depends on nothing but the times that it is given. All ranks get the same times, so all take the same steps.

use std::num::NonZero;

use symlane::tune::{Form, FormChoice, Rule};

use crate::failure::Result;

/// Samples of each way in the search, and pairs of samples in the final comparison.
const SCREENING: usize = 3;
const PAIRS: usize = 9;
/// A way replaces the default if in all pairs but one the default takes this many times as long.
const LEAST_GAIN: f64 = 1.03;
/// Ways within this factor count as equally fast.
const ALIKE: f64 = 1.02;
/// Once fewer blocks cost this factor, fewer still will not help.
const PAST_THE_BEST: f64 = 1.15;
/// A form for small calls that is this far behind two-shot at two sizes in a row will not catch up.
const HOPELESS: f64 = 2.0;

/// One way to run a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Way {
    pub form: Form,
    pub max_blocks: Option<NonZero<u32>>,
}

impl Way {
    pub fn unlimited(form: Form) -> Self {
        Self { form, max_blocks: None }
    }

    pub fn rule(self) -> Rule {
        Rule { form: FormChoice::Exactly(self.form), max_blocks: self.max_blocks }
    }
}

/// A collective at one size.
pub trait Call {
    /// The form that it takes when asked for one or for none, and its blocks when nothing limits them.
    fn plan(&self, asked: Option<Form>) -> Result<(Form, u32)>;

    /// For each of `rounds`, the microseconds that each way takes on the slowest rank.
    fn time<const N: usize>(&mut self, ways: [Way; N], rounds: usize) -> Result<Vec<[f64; N]>>;
}

/// What was found at one size.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    pub default_form: Form,
    pub default_microseconds: f64,
    /// A better way, and its time.
    pub better: Option<(Way, f64)>,
}

impl Finding {
    pub fn way(&self) -> Option<Way> {
        self.better.map(|(way, _)| way)
    }

    pub fn gain(&self) -> f64 {
        self.better.map_or(1.0, |(_, microseconds)| self.default_microseconds / microseconds)
    }
}

/// The search through one collective's sizes, from the smallest up.
#[derive(Default)]
pub struct Search {
    /// For low-latency and one-shot, at how many sizes in a row they were far behind.
    defeats: [u32; 2],
    previous: Option<Way>,
}

impl Search {
    pub fn next(&mut self, call: &mut impl Call) -> Result<Finding> {
        let default_form = call.plan(None)?.0;
        let mut times = screen(call, Form::TWO_SHOT)?;
        let two_shot = fastest(&times);
        for (form, defeats) in [Form::LOW_LATENCY, Form::ONE_SHOT].into_iter().zip(&mut self.defeats) {
            if form == default_form || *defeats < 2 && call.plan(Some(form))?.0 == form {
                let more = screen(call, form)?;
                *defeats = if fastest(&more) > HOPELESS * two_shot { *defeats + 1 } else { 0 };
                times.extend(more);
            }
        }
        let (default, limit) = (Way::unlimited(default_form), ALIKE * fastest(&times));
        let default_microseconds = times.iter().find(|(way, _)| *way == default).expect("it was screened").1;
        // Among equals, the way that makes the fewest rows and restricts the least.
        let equals = times.iter().filter(|&&(_, time)| time <= limit).map(|&(way, _)| way);
        let best = equals.max_by_key(|&way| {
            (way == default, Some(way) == self.previous, way.max_blocks.map_or(u32::MAX, NonZero::get))
        });

        let mut finding = Finding { default_form, default_microseconds, better: None };
        if let Some(best) = best.filter(|&best| best != default) {
            // The best of many was partly lucky, so it is judged on new samples. Taking turns cancels drift.
            let pairs = call.time([default, best], PAIRS)?;
            let misses = pairs.iter().filter(|[default, best]| *default < LEAST_GAIN * best).count();
            finding.default_microseconds = median(pairs.iter().map(|pair| pair[0]));
            finding.better = (misses <= 1).then(|| (best, median(pairs.iter().map(|pair| pair[1]))));
        }
        self.previous = finding.way();
        Ok(finding)
    }
}

/// Times a form with all its blocks, and then with each lower power of two for as long as that may help.
fn screen(call: &mut impl Call, form: Form) -> Result<Vec<(Way, f64)>> {
    let blocks = call.plan(Some(form))?.1;
    let limits = (0..blocks.next_power_of_two().ilog2()).rev().map(|bits| NonZero::new(1 << bits));
    let mut times = Vec::new();
    for max_blocks in [None].into_iter().chain(limits) {
        let way = Way { form, max_blocks };
        let time = median(call.time([way], SCREENING)?.into_iter().flatten());
        times.push((way, time));
        if time > PAST_THE_BEST * fastest(&times) {
            break;
        }
    }
    Ok(times)
}

fn fastest(times: &[(Way, f64)]) -> f64 {
    times.iter().map(|&(_, time)| time).fold(f64::INFINITY, f64::min)
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A call whose default is one-shot on 48 blocks. Each sample takes up to `noise` times its `cost` longer.
    struct Model {
        cost: fn(Form, u32) -> f64,
        noise: f64,
        random: u64,
        tried: Vec<Way>,
    }

    impl Call for Model {
        fn plan(&self, asked: Option<Form>) -> Result<(Form, u32)> {
            Ok((asked.unwrap_or(Form::ONE_SHOT), 48))
        }

        fn time<const N: usize>(&mut self, ways: [Way; N], rounds: usize) -> Result<Vec<[f64; N]>> {
            self.tried.extend(ways);
            let mut sample = |way: Way| {
                self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                let delay = self.noise * self.random as f64 / u64::MAX as f64;
                (self.cost)(way.form, way.max_blocks.map_or(48, NonZero::get)) * (1.0 + delay)
            };
            Ok((0..rounds).map(|_| ways.map(&mut sample)).collect())
        }
    }

    fn search(sizes: usize, noise: f64, cost: fn(Form, u32) -> f64) -> (Vec<Finding>, Vec<Way>) {
        let (mut model, mut search) = (Model { cost, noise, random: 1, tried: Vec::new() }, Search::default());
        ((0..sizes).map(|_| search.next(&mut model).unwrap()).collect(), model.tried)
    }

    #[test]
    fn the_best_form_and_blocks_are_found_through_noise() {
        let cost = |form, blocks: u32| if form == Form::TWO_SHOT { 64 / blocks + blocks } else { 24 }.into();
        for finding in search(20, 0.1, cost).0 {
            assert_eq!(finding.way(), Some(Way { form: Form::TWO_SHOT, max_blocks: NonZero::new(8) }));
            assert!((1.35..1.65).contains(&finding.gain()), "{finding:?}");
        }
    }

    #[test]
    fn noise_and_tiny_gains_keep_the_default() {
        let departures = |findings: Vec<Finding>| findings.iter().filter_map(Finding::way).count();
        assert_eq!(departures(search(200, 0.1, |_, _| 10.0).0), 0);
        assert_eq!(departures(search(1, 0.0, |form, _| if form == Form::TWO_SHOT { 9.75 } else { 10.0 }).0), 0);
    }

    #[test]
    fn what_is_far_behind_is_not_tried_again() {
        let cost = |form, blocks| if form == Form::LOW_LATENCY { 900.0 } else { 300.0 } / f64::from(blocks);
        let (_, tried) = search(5, 0.0, cost);
        assert_eq!(tried.iter().filter(|&&way| way == Way::unlimited(Form::LOW_LATENCY)).count(), 2);
        assert_eq!(tried.iter().filter_map(|way| way.max_blocks).min(), NonZero::new(32));
    }
}
