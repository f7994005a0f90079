//! State for each peer that costs a rank one pointer until the peer is used.

use std::ops::{Index, IndexMut};

/// Reads as a row of defaults. Writing to an entry makes it.
pub(super) struct Sparse<T> {
    used: Vec<Option<Box<T>>>,
    unused: T,
}

impl<T: Default> Sparse<T> {
    pub(super) fn new(ranks: usize) -> Self {
        Self { used: (0..ranks).map(|_| None).collect(), unused: T::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.used.len()
    }

    pub(super) fn get(&self, peer: usize) -> Option<&T> {
        self.used.get(peer).map(|entry| entry.as_deref().unwrap_or(&self.unused))
    }

    /// The entry, if it has been written to.
    pub(super) fn used_mut(&mut self, peer: usize) -> Option<&mut T> {
        self.used.get_mut(peer)?.as_deref_mut()
    }
}

impl<T> Index<usize> for Sparse<T> {
    type Output = T;

    fn index(&self, peer: usize) -> &T {
        self.used[peer].as_deref().unwrap_or(&self.unused)
    }
}

impl<T: Default> IndexMut<usize> for Sparse<T> {
    fn index_mut(&mut self, peer: usize) -> &mut T {
        self.used[peer].get_or_insert_default()
    }
}
