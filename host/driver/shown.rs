//! `SYMLANE_DEVICES`: showing a program more GPUs than there are. Shown device `i` is real device `i % count`.
//!
//! The CPU runtime makes that many devices of its own, so nothing is translated there.

use std::cell::Cell;

use super::Platform;
use crate::error::Result;

thread_local! {
    static CHOSEN: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn count(platform: Platform, real_count: usize) -> Result<usize> {
    let _ = platform;
    Ok(real_count)
}

pub(super) fn choose(shown: usize) {
    CHOSEN.set(shown);
}

/// The device that this thread chose last, unless the real one has been changed behind our back.
pub(super) fn current(platform: Platform, real: usize, real_count: usize) -> usize {
    let chosen = CHOSEN.get();
    if platform != Platform::Cpu && chosen % real_count == real { chosen } else { real }
}
