//! What we keep count of ourselves because not every HIP runtime does.

use std::collections::{BTreeMap, VecDeque};
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::fs::MetadataExt;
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
    imports: BTreeMap<Handle, Import>,
}

/// What must be given up when an imported allocation is neither held nor mapped any more.
pub(super) struct Import {
    /// HSA's handle, where HIP does not release it.
    pub beneath: Option<u64>,
    #[expect(dead_code, reason = "it is only dropped")]
    pub lent: Option<Lent>,
    /// The handle and each mapping count one.
    pub holders: usize,
}

/// A descriptor that the runtime may have kept. If it has, it closes it with the allocation.
pub(super) struct Lent {
    pub number: RawFd,
    /// The device and inode, which tell it from another file that has got its number.
    pub file: (u64, u64),
}

impl Drop for Lent {
    fn drop(&mut self) {
        let status = std::fs::metadata(format!("/proc/self/fd/{}", self.number));
        if status.is_ok_and(|status| (status.dev(), status.ino()) == self.file) {
            // SAFETY: it is still the descriptor that we opened.
            drop(unsafe { OwnedFd::from_raw_fd(self.number) });
        }
    }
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

    /// Returns the allocation that was mapped there.
    pub(super) fn remove_range(&self, address: u64) -> Option<Handle> {
        self.entries().ranges.remove(&address)?.1
    }

    pub(super) fn add_import(&self, memory: Handle, import: Import) {
        self.entries().imports.insert(memory, import);
    }

    /// Returns whether it is an import.
    pub(super) fn hold_import(&self, memory: Handle) -> bool {
        self.entries().imports.get_mut(&memory).map(|import| import.holders += 1).is_some()
    }

    pub(super) fn beneath(&self, memory: Handle) -> Option<u64> {
        self.entries().imports.get(&memory)?.beneath
    }

    pub(super) fn set_beneath(&self, memory: Handle, beneath: Option<u64>) {
        self.entries().imports.entry(memory).and_modify(|import| import.beneath = import.beneath.or(beneath));
    }

    /// Returns the import if that was its last holder.
    pub(super) fn let_go_of_import(&self, memory: Handle) -> Option<Import> {
        let imports = &mut self.entries().imports;
        let import = imports.get_mut(&memory)?;
        import.holders -= 1;
        if import.holders == 0 { imports.remove(&memory) } else { None }
    }

    fn range(&self, address: u64) -> Option<(u64, usize, Option<Handle>)> {
        let (&base, &(size, memory)) = self.entries().ranges.range(..=address).next_back()?;
        (address - base < size as u64).then_some((base, size, memory))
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
