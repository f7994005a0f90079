//! Handles that C holds. They are numbers and are never used again, so a stale one is refused rather than followed.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use symlane_device_api::cpu_runtime::Code;

use super::{Failure, Result, lock};

pub(super) struct Handles<T> {
    kind: &'static str,
    live: Mutex<BTreeMap<usize, T>>,
}

/// A number that no handle of any kind has had. Small ones name the default streams.
pub(super) fn fresh() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
    NEXT.fetch_add(16, Ordering::Relaxed)
}

impl<T: Clone> Handles<T> {
    pub(super) const fn new(kind: &'static str) -> Self {
        Self { kind, live: Mutex::new(BTreeMap::new()) }
    }

    pub(super) fn insert(&self, handle: usize, value: T) -> usize {
        lock(&self.live).insert(handle, value);
        handle
    }

    pub(super) fn get(&self, handle: usize) -> Result<T> {
        lock(&self.live).get(&handle).cloned().ok_or_else(|| self.unknown(handle))
    }

    pub(super) fn remove(&self, handle: usize) -> Result<T> {
        lock(&self.live).remove(&handle).ok_or_else(|| self.unknown(handle))
    }

    fn unknown(&self, handle: usize) -> Failure {
        Failure::new(Code::INVALID_HANDLE, format!("{handle:#x} is not a live {} of the CPU platform", self.kind))
    }
}
