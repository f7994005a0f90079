//! The loops that kernels write themselves, around `readSignal`, `readCounter` or a timed wait.
//!
//! Such a call cannot know that it is in a loop, so it leaves a sample now and then. A steady run of samples of one
//! value is taken for a wait.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use symlane_device_api::watch::{POLL_SLOTS, WaitRecord};

use super::table::WaitTable;
use super::wait::Wait;

/// A loop that has left no sample for so long has ended.
const EXPIRY: Duration = Duration::from_secs(5);
/// And it is left out of reports after this, unless it is a timed wait, whose tries may be long.
const FRESH: Duration = Duration::from_secs(1);
/// One read in 256 is sampled, so this is about 5,000 reads a second. A kernel that looks once for each launch, or
/// between pieces of work, stays below it.
const LEAST_SAMPLES_A_SECOND: f64 = 20.0;

struct Run {
    latest: WaitRecord,
    samples: u32,
    since: Instant,
    sampled_at: Instant,
}

pub(super) struct Polls {
    /// Each slot's count of samples at the last scan.
    counts: [u32; POLL_SLOTS],
    /// By kind, index and detail.
    runs: BTreeMap<(u32, u32, i32), Run>,
}

impl Polls {
    pub(super) fn new() -> Self {
        Self { counts: [0; POLL_SLOTS], runs: BTreeMap::new() }
    }

    /// `lost` is the time since the last scan for which the process stood still.
    pub(super) fn scan(&mut self, table: &WaitTable, now: Instant, lost: Duration) -> Vec<Wait> {
        for run in self.runs.values_mut() {
            (run.since, run.sampled_at) = (run.since + lost, run.sampled_at + lost);
        }
        (0..POLL_SLOTS)
            .filter_map(|slot| Some((slot, table.poll(slot)?)))
            .for_each(|(slot, it)| self.add(slot, it, now));
        self.waits(now)
    }

    fn add(&mut self, slot: usize, sample: WaitRecord, now: Instant) {
        let samples = sample.looks.wrapping_sub(std::mem::replace(&mut self.counts[slot], sample.looks));
        if samples == 0 {
            return;
        }
        let key = (sample.kind.0, sample.index, sample.detail);
        let is_same = |run: &Run| (run.latest.wanted, run.latest.seen) == (sample.wanted, sample.seen);
        let earlier = self.runs.remove(&key).filter(is_same);
        let (samples, since) = earlier.map_or((0, now), |run| (run.samples.saturating_add(samples), run.since));
        self.runs.insert(key, Run { latest: sample, samples, since, sampled_at: now });
    }

    fn waits(&mut self, now: Instant) -> Vec<Wait> {
        self.runs.retain(|_, run| now - run.sampled_at < EXPIRY);
        let is_loop = |run: &&Run| match Wait::new(&run.latest, Duration::ZERO).is_retried() {
            true => run.samples > 0,
            false => {
                let least = LEAST_SAMPLES_A_SECOND * (now - run.since).as_secs_f64();
                f64::from(run.samples) > least && now - run.sampled_at < FRESH
            }
        };
        let wait =
            |run: &Run| Wait { ticket: 0, looks: run.samples, ..Wait::new(&run.latest, run.sampled_at - run.since) };
        self.runs.values().filter(is_loop).map(wait).collect()
    }
}

#[cfg(test)]
mod tests {
    use symlane_device_api::watch::{Manner, WaitKind};

    use super::*;

    /// The age of the wait after a minute of scans that each find `samples` more, of the value that `seen` gives.
    fn age_after_a_minute(manner: Manner, samples: u32, seen: fn(u32) -> u64) -> Option<u64> {
        let (mut polls, start) = (Polls::new(), Instant::now());
        let at = |scan: u32| start + scan * Duration::from_millis(100);
        for scan in 0..=600 {
            let (kind, looks, seen) = (WaitKind::SIGNAL, (scan + 1) * samples, seen(scan));
            polls.add(3, WaitRecord { ticket: 1, kind, manner, looks, seen, ..WaitRecord::ZERO }, at(scan));
        }
        let age = polls.waits(at(600)).first().map(|wait| wait.age.as_secs());
        assert!(polls.waits(at(660)).is_empty(), "a loop that has ended is forgotten");
        age
    }

    #[test]
    fn only_a_tight_loop_on_one_value_is_a_wait() {
        assert_eq!(age_after_a_minute(Manner::READS, 200, |_| 7), Some(60));
        assert_eq!(age_after_a_minute(Manner::READS, 200, |scan| (scan / 400).into()), Some(20));
        assert_eq!(age_after_a_minute(Manner::READS, 1, |_| 7), None);
        assert_eq!(age_after_a_minute(Manner::RETRIES, 1, |_| 7), Some(60));
    }
}
