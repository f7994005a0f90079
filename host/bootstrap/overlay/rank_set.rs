//! A set of ranks, with one bit for each.

use serde::{Deserialize, Serialize};

/// Its last word is never zero, so equal sets have equal words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::bootstrap) struct RankSet(Vec<u64>);

impl RankSet {
    pub(in crate::bootstrap) fn contains(&self, rank: usize) -> bool {
        rank / 64 < self.0.len() && self.0[rank / 64] >> (rank % 64) & 1 != 0
    }

    /// Tells whether the rank is new.
    pub(in crate::bootstrap) fn insert(&mut self, rank: usize) -> bool {
        let is_new = !self.contains(rank);
        self.0.resize(self.0.len().max(rank / 64 + 1), 0);
        self.0[rank / 64] |= 1 << (rank % 64);
        is_new
    }

    /// Adds the ranks of `other`, and tells whether any was new.
    pub(in crate::bootstrap) fn absorb(&mut self, other: &Self) -> bool {
        if other.is_empty() || self == other {
            return false;
        }
        self.0.resize(self.0.len().max(other.0.len()), 0);
        let mut added = 0;
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            added |= theirs & !*ours;
            *ours |= theirs;
        }
        added != 0
    }

    pub(in crate::bootstrap) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(in crate::bootstrap) fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The ranks that `other` lacks, in order.
    pub(in crate::bootstrap) fn without<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        self.0.iter().enumerate().flat_map(|(index, word)| {
            let rest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
            let words = std::iter::successors(Some(word & !other.0.get(index).unwrap_or(&0)), rest);
            words.take_while(|bits| *bits != 0).map(move |bits| index * 64 + bits.trailing_zeros() as usize)
        })
    }
}
