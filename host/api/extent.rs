//! Which bytes a buffer stands for. A peer's part of a window has other addresses here than with its owner, and in
//! each window, so addresses alone do not tell.

use std::ops::Range;
use std::sync::{Condvar, Mutex};

use crate::base::overlap::overlap;
use crate::base::sync::{lock, wait};

/// Bytes of an allocation, which has the same id in every process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Extent {
    pub allocation: u64,
    pub bytes: Range<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

/// The host's reads and writes that are under way in this process.
static TRANSFERS: Mutex<Vec<(Extent, Access)>> = Mutex::new(Vec::new());
static TRANSFER_ENDED: Condvar = Condvar::new();

/// Keeps other threads' conflicting transfers waiting.
pub(super) struct Locked((Extent, Access));

impl Extent {
    /// In one order with those of all other allocations.
    pub(super) fn range(&self) -> Range<(u64, u64)> {
        (self.allocation, self.bytes.start)..(self.allocation, self.bytes.end)
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.allocation == other.allocation && overlap(&self.bytes, &other.bytes)
    }

    /// Waits until no transfer under way conflicts with this one. Transfers wait for no stream, so that is soon.
    pub(super) fn lock(self, access: Access) -> Locked {
        let conflicts =
            |(other, theirs): &(Self, Access)| [access, *theirs].contains(&Access::Write) && self.overlaps(other);
        let mut transfers = lock(&TRANSFERS);
        while transfers.iter().any(conflicts) {
            transfers = wait(&TRANSFER_ENDED, transfers, None);
        }
        transfers.push((self.clone(), access));
        Locked((self, access))
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        let mut transfers = lock(&TRANSFERS);
        if let Some(at) = transfers.iter().position(|transfer| *transfer == self.0) {
            transfers.swap_remove(at);
        }
        TRANSFER_ENDED.notify_all();
    }
}
