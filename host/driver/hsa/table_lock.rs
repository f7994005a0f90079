//! Guards HSA's tables of virtual memory, which its import, export and retain use without taking its own lock.

use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::base::sync::{lock, wait};

/// HIP's map and unmap first wait for kernels, and those may be waiting for the thread that wants this lock. A call
/// that has taken this long is waiting, and is not in the tables.
const LAPSE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(in crate::driver) struct TableLock {
    /// When each shared holder began.
    sharers: Mutex<Vec<Instant>>,
    ended: Condvar,
}

impl TableLock {
    /// For a call that takes no lock of HSA's. It must not block.
    pub(in crate::driver) fn exclusive(&self) -> MutexGuard<'_, Vec<Instant>> {
        let mut sharers = lock(&self.sharers);
        while let Some(left) = sharers.last().and_then(|latest| LAPSE.checked_sub(latest.elapsed())) {
            sharers = wait(&self.ended, sharers, Some(left));
        }
        sharers
    }

    /// Runs a call that changes the tables under HSA's lock, and that may block.
    pub(in crate::driver) fn shared<T>(&self, call: impl FnOnce() -> T) -> T {
        let mut sharers = lock(&self.sharers);
        let began = Instant::now();
        sharers.push(began);
        drop(sharers);
        let result = call();
        let mut sharers = lock(&self.sharers);
        sharers.iter().position(|&time| time == began).map(|at| sharers.remove(at));
        self.ended.notify_all();
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blocked_call_holds_others_back_only_until_it_lapses() {
        let (table, began) = (TableLock::default(), Instant::now());
        table.shared(|| table.shared(|| drop(table.exclusive())));
        assert!(began.elapsed() >= LAPSE);
        assert!(table.exclusive().is_empty());
    }
}
