//! When a wait that goes on is reported.

use std::time::Duration;

use crate::base::faults::knob;

/// After a minute, and again each time that the wait has become twice as long.
pub(crate) struct ReportTimes {
    next: Duration,
}

impl ReportTimes {
    pub(super) fn first() -> Duration {
        knob("first_report_ms").map_or(Duration::from_secs(60), Duration::from_millis)
    }

    /// `waited` is the age of the oldest wait. A younger one than before starts the series anew.
    pub(crate) fn is_due(&mut self, waited: Duration) -> bool {
        let is_due = waited >= self.next;
        if is_due || waited * 2 < self.next {
            self.next = std::iter::successors(Some(Self::first()), |at| at.checked_mul(2))
                .find(|at| *at > waited)
                .unwrap_or(Duration::MAX);
        }
        is_due
    }
}

impl Default for ReportTimes {
    fn default() -> Self {
        Self { next: Self::first() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_come_at_growing_intervals_for_each_wait() {
        let mut times = ReportTimes::default();
        let ages = (0..500).chain(0..70);
        let due: Vec<_> = ages.filter(|age| times.is_due(Duration::from_secs(*age))).collect();
        assert_eq!(due, [60, 120, 240, 480, 60]);
    }
}
