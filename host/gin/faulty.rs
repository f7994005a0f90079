//! A transport with the faults that the project's tests and benchmarks ask for.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::faults::knob;
use crate::base::random::Random;
use crate::base::waker::Waker;
use crate::net::{Completion, Op, Region, RegionId, Transport};

/// Wraps `inner` if a fault is planned.
pub(super) fn as_planned(inner: Box<dyn Transport>) -> Box<dyn Transport> {
    let refusals = knob("gin_refuse").unwrap_or(0);
    let lateness = Duration::from_micros(knob("gin_late_us").unwrap_or(0));
    let discards = knob("gin_discard").unwrap_or(false);
    let loses_puts = knob("gin_lose_puts").unwrap_or(false);
    let pace = Duration::from_micros(knob("gin_pace_us").unwrap_or(0));
    if refusals == 0 && lateness.is_zero() && pace.is_zero() && !discards && !loses_puts {
        return inner;
    }
    let (late, discarded) = Default::default();
    Box::new(Faulty {
        inner,
        refusals,
        lateness,
        pace,
        last_taken: Instant::now(),
        discards,
        loses_puts,
        random: Random::new(1),
        late,
        discarded,
    })
}

struct Faulty {
    inner: Box<dyn Transport>,
    /// The percentage of posts that are refused, in whole or in part.
    refusals: u64,
    /// How long operations wait before they start.
    lateness: Duration,
    /// The least time between two operations.
    pace: Duration,
    last_taken: Instant,
    /// Whether operations complete at once, and go nowhere.
    discards: bool,
    /// Whether puts from a window complete without their data.
    loses_puts: bool,
    random: Random,
    late: VecDeque<(Instant, usize, Vec<Op>)>,
    discarded: Vec<Completion>,
}

impl Transport for Faulty {
    fn post(&mut self, peer: usize, mut ops: &[Op]) -> Result<usize> {
        if self.discards {
            self.discarded.extend(ops.iter().filter_map(|op| match *op {
                Op::Notify { token } | Op::Flush { token } => Some(Completion { peer, token }),
                _ => None,
            }));
            return Ok(ops.len());
        }
        if !ops.is_empty() && self.random.below(100) < self.refusals {
            ops = &ops[..self.random.below(ops.len() as u64) as usize];
        }
        if !self.pace.is_zero() {
            if self.last_taken.elapsed() < self.pace {
                return Ok(0);
            }
            (ops, self.last_taken) = (&ops[..ops.len().min(1)], Instant::now());
        }
        if self.loses_puts {
            let emptied = |&op| if let Op::Put { to, from, .. } = op { Op::Put { to, from, len: 0 } } else { op };
            return self.inner.post(peer, &ops.iter().map(emptied).collect::<Vec<_>>());
        }
        if self.lateness.is_zero() {
            return self.inner.post(peer, ops);
        }
        self.late.push_back((Instant::now() + self.lateness, peer, ops.to_vec()));
        Ok(ops.len())
    }

    fn progress(&mut self, completions: &mut Vec<Completion>) -> Result<bool> {
        if self.discards {
            completions.append(&mut self.discarded);
            return Ok(false);
        }
        while let Some((due, peer, mut ops)) = self.late.pop_front() {
            if due <= Instant::now() {
                ops.drain(..self.inner.post(peer, &ops)?);
            }
            if !ops.is_empty() {
                self.late.push_front((due, peer, ops));
                break;
            }
        }
        self.inner.progress(completions)
    }

    fn sleep(&mut self, limit: Duration) {
        let due = self.late.front().map(|(due, ..)| due.saturating_duration_since(Instant::now()));
        self.inner.sleep(due.map_or(limit, |due| due.min(limit)));
    }

    fn is_idle(&self) -> bool {
        self.late.is_empty() && self.inner.is_idle()
    }

    fn describe(&self) -> String {
        format!("{}, with test faults", self.inner.describe())
    }

    fn address(&self) -> Vec<u8> {
        self.inner.address()
    }

    fn introduce(&mut self, addresses: &[Vec<u8>]) -> Result<()> {
        self.inner.introduce(addresses)
    }

    fn adds_by_nic(&self) -> bool {
        self.inner.adds_by_nic()
    }

    unsafe fn register(&mut self, id: RegionId, region: Region) -> Result<Vec<u8>> {
        // SAFETY: the same promise.
        unsafe { self.inner.register(id, region) }
    }

    fn publish(&mut self, id: RegionId, keys: &[Vec<u8>]) -> Result<()> {
        self.inner.publish(id, keys)
    }

    fn is_reached_by_nic(&self, id: RegionId) -> bool {
        self.inner.is_reached_by_nic(id)
    }

    fn withdraw(&mut self, id: RegionId) {
        self.inner.withdraw(id)
    }

    fn is_withdrawn(&self, id: RegionId) -> bool {
        self.inner.is_withdrawn(id)
    }

    fn release(&mut self, id: RegionId) -> Result<()> {
        self.inner.release(id)
    }

    fn waker(&self) -> Waker {
        self.inner.waker()
    }

    fn has_failed(&self, peer: usize) -> bool {
        self.inner.has_failed(peer)
    }

    fn backlog(&self, peer: usize) -> usize {
        self.inner.backlog(peer)
    }
}
