//! Which bytes a buffer stands for. A peer's part of a window has other addresses here than with its owner, and in
//! each window, so addresses alone do not tell.

use std::ops::Range;
use std::sync::{Condvar, Mutex};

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
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let (start, end) = (self.bytes.start.max(other.bytes.start), self.bytes.end.min(other.bytes.end));
        self.allocation == other.allocation && start < end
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

/// Whether any that is written overlaps another. It sorts, since a call may name buffers for thousands of ranks.
pub(super) fn any_conflict(accesses: impl Iterator<Item = (Extent, Access)>) -> bool {
    let mut accesses: Vec<_> = accesses.filter(|(extent, _)| !extent.bytes.is_empty()).collect();
    accesses.sort_by_key(|(extent, _)| (extent.allocation, extent.bytes.start));
    let (mut accessed_to, mut written_to) = ((0, 0), (0, 0));
    accesses.into_iter().any(|(Extent { allocation, bytes }, access)| {
        let conflicts = (allocation, bytes.start) < if access == Access::Write { accessed_to } else { written_to };
        accessed_to = accessed_to.max((allocation, bytes.end));
        if access == Access::Write {
            written_to = written_to.max((allocation, bytes.end));
        }
        conflicts
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorting_finds_the_conflicts_that_comparing_all_pairs_does() {
        let ranges = [0..0, 0..2, 0..6, 1..3, 2..4, 3..3, 4..6];
        let each = |bytes| [(0, Access::Read), (0, Access::Write), (1, Access::Write)].map(|kind| (kind, bytes));
        let all: Vec<_> = (ranges.iter().flat_map(each))
            .map(|((allocation, access), bytes)| (Extent { allocation, bytes: bytes.clone() }, access))
            .collect();
        for choice in 0..all.len().pow(3) {
            let three = [0, 1, 2].map(|digit| all[choice / all.len().pow(digit) % all.len()].clone());
            let conflicts = |(one, other): (usize, usize)| {
                [three[one].1, three[other].1].contains(&Access::Write) && three[one].0.overlaps(&three[other].0)
            };
            let wanted = [(0, 1), (0, 2), (1, 2)].into_iter().any(conflicts);
            assert_eq!(any_conflict(three.iter().cloned()), wanted, "{three:?}");
        }
    }
}
