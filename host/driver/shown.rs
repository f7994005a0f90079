//! `SYMLANE_DEVICES`: showing a program more GPUs than there are. Shown device `i` is real device `i % count`.
//!
//! The CPU runtime makes that many devices of its own, so nothing is translated there.

use std::cell::Cell;

use super::Platform;
use crate::base::error::Result;

thread_local! {
    static CHOSEN: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn count(platform: Platform, real_count: usize) -> Result<usize> {
    if platform == Platform::Cpu {
        return Ok(real_count);
    }
    Ok(crate::base::settings::shown_devices()?.unwrap_or(real_count))
}

pub(crate) fn choose(shown: usize) {
    CHOSEN.set(shown);
}

pub(crate) fn chosen() -> usize {
    CHOSEN.get()
}

/// The device that this thread chose last, unless the real one has been changed behind our back.
pub(super) fn current(platform: Platform, real: usize, real_count: usize) -> usize {
    let chosen = chosen();
    if platform != Platform::Cpu && chosen % real_count == real { chosen } else { real }
}
