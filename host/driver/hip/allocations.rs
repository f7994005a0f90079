//! What we keep count of ourselves because not every HIP runtime does.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard};

use crate::base::sync::lock;
use crate::driver::CopyOp;
use crate::driver::backend::{Backing, Handle};

#[derive(Default)]
pub(super) struct AllocationTable(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Our own ranges by address: the allocation mapped there, or `None` for pinned host memory.
    ranges: BTreeMap<u64, (usize, Option<Handle>)>,
    /// References that the runtime does not know of.
    uncounted: BTreeMap<Handle, usize>,
    /// The starts of reserved ranges in which nothing is mapped, by size, oldest first.
    spare: BTreeMap<usize, VecDeque<u64>>,
}

impl AllocationTable {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        lock(&self.0)
    }

    pub(super) fn keep_addresses(&self, address: u64, size: usize) {
        self.entries().spare.entry(size).or_default().push_back(address);
    }

    pub(super) fn take_addresses(&self, size: usize, alignment: usize) -> Option<u64> {
        let mut entries = self.entries();
        let spare = entries.spare.get_mut(&size)?;
        spare.remove(spare.iter().position(|address| address.is_multiple_of(alignment as u64))?)
    }

    pub(super) fn add_range(&self, address: u64, size: usize, memory: Option<Handle>) {
        self.entries().ranges.insert(address, (size, memory));
    }

    pub(super) fn remove_range(&self, address: u64) {
        self.entries().ranges.remove(&address);
    }

    fn range(&self, address: u64) -> Option<(u64, usize, Option<Handle>)> {
        let (&base, &(size, memory)) = self.entries().ranges.range(..=address).next_back()?;
        (address - base < size as u64).then_some((base, size, memory))
    }

    pub(super) fn is_pinned(&self, address: u64) -> bool {
        matches!(self.range(address), Some((.., None)))
    }

    /// How many bytes one transfer can take from `address` on: older runtimes refuse to go on into the next mapping.
    pub(super) fn room(&self, address: u64) -> usize {
        self.range(address).map_or(usize::MAX, |(base, size, _)| size - (address - base) as usize)
    }

    /// Cuts a copy wherever either end passes from one of our mappings into the next.
    pub(super) fn cut(&self, mut rest: CopyOp) -> impl Iterator<Item = CopyOp> {
        std::iter::from_fn(move || {
            let part = CopyOp { len: rest.len.min(self.room(rest.to)).min(self.room(rest.from)), ..rest };
            rest =
                CopyOp { to: rest.to + part.len as u64, from: rest.from + part.len as u64, len: rest.len - part.len };
            (part.len > 0).then_some(part)
        })
    }

    pub(super) fn backing(&self, address: u64) -> Option<Backing> {
        let (base, size, memory) = self.range(address)?;
        Some(Backing { memory: memory?, base, size })
    }

    pub(super) fn add_uncounted(&self, memory: Handle) {
        *self.entries().uncounted.entry(memory).or_default() += 1;
    }

    /// Uses up one uncounted reference, if there is one. So the runtime hears only of the last release.
    pub(super) fn take_uncounted(&self, memory: Handle) -> bool {
        let uncounted = &mut self.entries().uncounted;
        let Some(count) = uncounted.remove(&memory) else { return false };
        if count > 1 {
            uncounted.insert(memory, count - 1);
        }
        true
    }
}
