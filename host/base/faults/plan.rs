//! The faults that a test asks for.
//!
//! `SYMLANE_TEST_FAULTS` holds entries parted by commas. `step` fails that step every time, `step@3` only its third
//! time in this process, `any@7` the seventh step of any name, and `knob=value` sets a knob.

use std::str::FromStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::error::{Error, Result};

static PLAN: LazyLock<Plan> = LazyLock::new(|| Plan::parse(&std::env::var("SYMLANE_TEST_FAULTS").unwrap_or_default()));

/// Marks a step that can fail, and fails it if the plan says so.
pub(crate) fn step(name: &str) -> Result<()> {
    PLAN.step(name)
}

/// The value of a knob, if the plan sets it.
pub(crate) fn knob<T: FromStr>(name: &str) -> Option<T> {
    PLAN.knob(name)
}

#[derive(Default)]
struct Plan {
    failures: Vec<Failure>,
    knobs: Vec<(String, String)>,
}

struct Failure {
    step: String,
    occurrence: Option<u64>,
    seen: AtomicU64,
}

impl Plan {
    fn parse(text: &str) -> Self {
        let mut plan = Self::default();
        for entry in text.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            if let Some((name, value)) = entry.split_once('=') {
                plan.knobs.push((name.to_owned(), value.to_owned()));
                continue;
            }
            let (step, occurrence) = match entry.split_once('@') {
                Some((step, count)) => (step, Some(count.parse().expect("SYMLANE_TEST_FAULTS: a number follows @"))),
                None => (entry, None),
            };
            plan.failures.push(Failure { step: step.to_owned(), occurrence, seen: AtomicU64::new(0) });
        }
        plan
    }

    fn step(&self, name: &str) -> Result<()> {
        for failure in self.failures.iter().filter(|failure| failure.step == name || failure.step == "any") {
            let seen = failure.seen.fetch_add(1, Ordering::Relaxed) + 1;
            if failure.occurrence.is_none_or(|wanted| wanted == seen) {
                // Said at once, since a peer's echo of the error may end the process before the error itself is shown.
                eprintln!("symlane: step {name} fails as planned");
                return Err(Error::system(format!("injected fault at {name}")));
            }
        }
        Ok(())
    }

    fn knob<T: FromStr>(&self, name: &str) -> Option<T> {
        let (_, value) = self.knobs.iter().find(|(knob, _)| knob == name)?;
        Some(value.parse().unwrap_or_else(|_| panic!("SYMLANE_TEST_FAULTS: {value:?} does not suit {name}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fails_only_the_planned_steps() {
        let plan = Plan::parse("map@2, listen, depth=2");
        let outcomes = ["map", "other", "map", "map", "listen", "listen"].map(|name| plan.step(name).is_ok());
        assert_eq!(outcomes, [true, true, false, true, false, false]);
        assert_eq!(plan.knob("depth"), Some(2));
        assert_eq!(plan.knob::<u32>("width"), None);
    }

    #[test]
    fn any_counts_steps_of_every_name() {
        let plan = Plan::parse("any@3");
        assert_eq!(["a", "b", "c", "d"].map(|name| plan.step(name).is_ok()), [true, true, false, true]);
    }
}
