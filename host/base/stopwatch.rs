//! Time that leaves out the spans for which this process stood still.

use std::time::{Duration, Instant};

/// A job that a scheduler has suspended, or a debugger stopped, has not been waiting for anything meanwhile. So a gap
/// between two readings counts only up to a limit, which must be well above the reader's period.
pub(crate) struct Stopwatch {
    longest_gap: Duration,
    read_at: Instant,
}

impl Stopwatch {
    pub(crate) fn start(longest_gap: Duration) -> Self {
        Self { longest_gap, read_at: Instant::now() }
    }

    /// How much of the time since the last reading does not count.
    pub(crate) fn lost(&mut self, now: Instant) -> Duration {
        (now - std::mem::replace(&mut self.read_at, now)).saturating_sub(self.longest_gap)
    }
}
