//! Shows other threads how long the proxy's present step has lasted.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// It publishes no data, so relaxed accesses suffice.
pub(super) struct StepClock {
    origin: Instant,
    began_nanos: AtomicU64,
}

impl StepClock {
    const BETWEEN_STEPS: u64 = u64::MAX;
    const LONGEST_STEP: Duration = Duration::from_millis(250);

    pub(super) fn new() -> Self {
        Self { origin: Instant::now(), began_nanos: AtomicU64::new(Self::BETWEEN_STEPS) }
    }

    pub(super) fn time<T>(&self, now: Instant, step: impl FnOnce() -> T) -> T {
        self.began_nanos.store((now - self.origin).as_nanos() as u64, Ordering::Relaxed);
        let result = step();
        self.began_nanos.store(Self::BETWEEN_STEPS, Ordering::Relaxed);
        result
    }

    pub(super) fn is_held(&self, now: Instant) -> bool {
        let began = Duration::from_nanos(self.began_nanos.load(Ordering::Relaxed));
        (now - self.origin).saturating_sub(began) > Self::LONGEST_STEP
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_step_counts_as_held() {
        let (clock, start) = (StepClock::new(), Instant::now());
        let later = start + 2 * StepClock::LONGEST_STEP;
        assert!(!clock.is_held(later));
        clock.time(start, || assert!(clock.is_held(later) && !clock.is_held(start)));
        assert!(!clock.is_held(later));
    }
}
