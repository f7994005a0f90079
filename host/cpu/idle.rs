//! How a block whose lanes all wait gives its core away.

use std::time::{Duration, Instant};

/// A yield is the quickest way to let a peer run, but leaves the waiter runnable.
const YIELDS: u32 = 16;
/// A yield that takes this long went to a busy thread, which keeps the core for a whole time slice. Waking from a
/// sleep gets the core back sooner, so such a yield suspends yielding for a while.
const SLOW_YIELD: Duration = Duration::from_micros(500);
const YIELD_BAN: Duration = Duration::from_millis(100);
const SHORTEST_SLEEP: Duration = Duration::from_micros(10);
const LONGEST_SLEEP: Duration = Duration::from_millis(2);

pub(super) struct Idle {
    wait_began: Instant,
    no_yields_before: Instant,
}

impl Idle {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self { wait_began: now, no_yields_before: now }
    }

    /// `rounds` counts the rests since the block last made progress.
    pub(super) fn rest(&mut self, rounds: u32) {
        let now = Instant::now();
        if rounds == 0 {
            self.wait_began = now;
        }
        if rounds < YIELDS && now >= self.no_yields_before {
            std::thread::yield_now();
            if now.elapsed() > SLOW_YIELD {
                self.no_yields_before = now + YIELD_BAN;
            }
        } else {
            // Oversleeping adds at most a quarter to the wait so far.
            std::thread::sleep(((now - self.wait_began) / 4).clamp(SHORTEST_SLEEP, LONGEST_SLEEP));
        }
    }
}
