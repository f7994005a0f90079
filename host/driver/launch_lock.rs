//! Keeps threads from asking CUDA for a hardware queue at the same moment.
//!
//! CUDA picks a stream's queue when it gets work and has none, and threads that are at that point together get the
//! same queue. A kernel behind one that has a successor cannot start, so ranks that wait for each other then stall.

use std::hint;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use super::device::DeviceKey;
use super::{Device, Platform};
use crate::base::sync::{lock, wait};

/// The lock lapses after this long, since its holder may be in a launch that blocks until the next thread has launched.
const LONGEST: Duration = Duration::from_millis(50);

/// A launch is over sooner than a sleeping thread wakes, so threads sleep only for a holder that has taken this long.
const BRIEF: Duration = Duration::from_micros(50);

static LOCKS: LaunchLocks = LaunchLocks::new(LONGEST);

impl Device {
    /// Records that two ranks of one communicator, both in this process, have this device. Only then do launches take
    /// the lock.
    pub(crate) fn note_shared(&self) {
        LOCKS.note_shared(self.key());
    }

    pub(crate) fn has_launch_lock(&self) -> bool {
        self.platform() == Platform::Cuda && LOCKS.is_shared(self.key())
    }

    /// Hold this while giving work to a stream that may have no queue.
    pub(crate) fn lock_launches(&self) -> Option<LaunchGuard<'static>> {
        self.has_launch_lock().then(|| LOCKS.take(self.key()))
    }

    /// The same for a new stream, which is often made before anyone knows whether ranks will share the device.
    pub(crate) fn lock_for_new_stream(&self) -> Option<LaunchGuard<'static>> {
        (self.platform() == Platform::Cuda).then(|| LOCKS.take(self.key()))
    }
}

struct LaunchLocks {
    shared: Mutex<Vec<DeviceKey>>,
    /// Each with its start, which tells it from the lapsed holders on its device.
    held: Mutex<Vec<(DeviceKey, Instant)>>,
    ended: Condvar,
    /// How many holds have ended, which only tells a spinning thread when to look again.
    ends: AtomicU32,
    longest: Duration,
}

impl LaunchLocks {
    const fn new(longest: Duration) -> Self {
        Self {
            shared: Mutex::new(Vec::new()),
            held: Mutex::new(Vec::new()),
            ended: Condvar::new(),
            ends: AtomicU32::new(0),
            longest,
        }
    }

    fn note_shared(&self, device: DeviceKey) {
        let mut shared = lock(&self.shared);
        if !shared.contains(&device) {
            shared.push(device);
        }
    }

    fn is_shared(&self, device: DeviceKey) -> bool {
        lock(&self.shared).contains(&device)
    }

    fn take(&self, device: DeviceKey) -> LaunchGuard<'_> {
        let mut held = lock(&self.held);
        while let Some(left) = held
            .iter()
            .rfind(|holder| holder.0 == device)
            .and_then(|holder| self.longest.checked_sub(holder.1.elapsed()))
        {
            if self.longest - left < BRIEF {
                // Without the mutex, or the holder would have to sleep for that.
                let (ends, start) = (self.ends.load(Relaxed), Instant::now());
                drop(held);
                while self.ends.load(Relaxed) == ends && start.elapsed() < BRIEF {
                    hint::spin_loop();
                }
                held = lock(&self.held);
            } else {
                held = wait(&self.ended, held, Some(left));
            }
        }
        let entry = (device, Instant::now());
        held.push(entry);
        LaunchGuard { locks: self, entry }
    }
}

pub(crate) struct LaunchGuard<'a> {
    locks: &'a LaunchLocks,
    entry: (DeviceKey, Instant),
}

impl Drop for LaunchGuard<'_> {
    fn drop(&mut self) {
        lock(&self.locks.held).retain(|entry| *entry != self.entry);
        self.locks.ends.fetch_add(1, Relaxed);
        self.locks.ended.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::thread;

    use super::*;

    const FIRST: DeviceKey = (Platform::Cuda, 0, 0);
    const SECOND: DeviceKey = (Platform::Cuda, 1, 0);
    const NEVER: Duration = Duration::from_secs(3600);

    #[test]
    fn one_thread_at_a_time_has_a_device() {
        let (locks, inside) = (LaunchLocks::new(NEVER), AtomicBool::new(false));
        let visit = || {
            let _guard = locks.take(FIRST);
            assert!(!inside.swap(true, SeqCst));
            thread::sleep(Duration::from_micros(100));
            inside.store(false, SeqCst);
        };
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| (0..50).for_each(|_| visit()))));
        assert!(lock(&locks.held).is_empty());
    }

    #[test]
    fn sharing_one_device_leaves_the_others_unshared() {
        let locks = LaunchLocks::new(NEVER);
        assert!(!locks.is_shared(FIRST));
        (0..3).for_each(|_| locks.note_shared(FIRST));
        assert!(locks.is_shared(FIRST) && !locks.is_shared(SECOND));
        assert_eq!(lock(&locks.shared).len(), 1);
    }

    #[test]
    fn devices_do_not_wait_for_each_other() {
        let locks = LaunchLocks::new(NEVER);
        let _both = [locks.take(FIRST), locks.take(SECOND)];
        assert_eq!(lock(&locks.held).len(), 2);
    }

    #[test]
    fn a_lock_lapses_and_its_end_leaves_the_next_one_alone() {
        let locks = LaunchLocks::new(LONGEST);
        let (stuck, next) = (locks.take(FIRST), locks.take(FIRST));
        assert!(next.entry.1 - stuck.entry.1 >= LONGEST);
        drop(stuck);
        assert!(locks.take(FIRST).entry.1 - next.entry.1 >= LONGEST);
    }
}
