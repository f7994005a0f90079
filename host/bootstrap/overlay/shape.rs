//! Which ranks are linked at first. They stand on a ring, and each is linked to those 1 to 7, 8, 16, 32 and so on
//! places away, in both directions.

use std::collections::BTreeSet;

/// Up to this many ranks all talk directly, and none relays for another.
pub(super) const DIRECT_RANKS: usize = 8;

/// One rank's place on the ring.
#[derive(Clone, Copy, Debug)]
pub(in crate::bootstrap) struct Shape {
    pub rank: usize,
    pub size: usize,
}

impl Shape {
    pub(in crate::bootstrap) fn has_relays(self) -> bool {
        self.size > DIRECT_RANKS
    }

    /// The distances of the links, in rising order.
    pub(super) fn spans(self) -> impl Iterator<Item = usize> {
        let next = |span: &usize| Some(if *span < DIRECT_RANKS { span + 1 } else { span * 2 });
        std::iter::successors(Some(1), next).take_while(move |span| *span < self.size)
    }

    pub(in crate::bootstrap) fn neighbours(self) -> BTreeSet<usize> {
        self.spans().flat_map(|span| [self.ahead(span), self.behind(span)]).collect()
    }

    pub(in crate::bootstrap) fn ahead(self, places: usize) -> usize {
        (self.rank + places) % self.size
    }

    pub(super) fn behind(self, places: usize) -> usize {
        self.ahead(self.size - places)
    }

    /// How many places `peer` is ahead.
    pub(super) fn places_to(self, peer: usize) -> usize {
        (peer + self.size - self.rank) % self.size
    }

    /// Between any two ranks, by the shorter way round.
    pub(super) fn distance(self, one: usize, other: usize) -> usize {
        one.abs_diff(other).min(self.size - one.abs_diff(other))
    }
}
