//! Shows other threads how long the proxy's present turn has lasted.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// It publishes no data, so relaxed accesses suffice.
pub(super) struct TurnClock {
    origin: Instant,
    began_nanos: AtomicU64,
}

impl TurnClock {
    const BETWEEN_TURNS: u64 = u64::MAX;
    const LONGEST_TURN: Duration = Duration::from_millis(250);

    pub(super) fn new() -> Self {
        Self { origin: Instant::now(), began_nanos: AtomicU64::new(Self::BETWEEN_TURNS) }
    }

    pub(super) fn time<T>(&self, now: Instant, turn: impl FnOnce() -> T) -> T {
        self.began_nanos.store((now - self.origin).as_nanos() as u64, Ordering::Relaxed);
        let result = turn();
        self.began_nanos.store(Self::BETWEEN_TURNS, Ordering::Relaxed);
        result
    }

    pub(super) fn is_held(&self, now: Instant) -> bool {
        let began = Duration::from_nanos(self.began_nanos.load(Ordering::Relaxed));
        (now - self.origin).saturating_sub(began) > Self::LONGEST_TURN
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_turn_counts_as_held() {
        let (clock, start) = (TurnClock::new(), Instant::now());
        let later = start + 2 * TurnClock::LONGEST_TURN;
        assert!(!clock.is_held(later));
        clock.time(start, || assert!(clock.is_held(later) && !clock.is_held(start)));
        assert!(!clock.is_held(later));
    }
}
