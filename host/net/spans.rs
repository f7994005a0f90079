//! A set of numbers that takes little room while they are mostly consecutive.

use std::collections::BTreeMap;

/// The first and last of each span.
#[derive(Default)]
pub(super) struct Spans(BTreeMap<u64, u64>);

impl Spans {
    pub(super) fn insert(&mut self, mut first: u64, mut last: u64) {
        while let Some((&start, &end)) = self.0.range(..=last.saturating_add(1)).next_back()
            && end.saturating_add(1) >= first
        {
            self.0.remove(&start);
            (first, last) = (first.min(start), last.max(end));
        }
        self.0.insert(first, last);
    }

    pub(super) fn contains(&self, number: u64) -> bool {
        self.0.range(..=number).next_back().is_some_and(|(_, &last)| number <= last)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter().map(|(&first, &last)| (first, last))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_that_touch_or_overlap_become_one() {
        let mut spans = Spans::default();
        for (first, last) in [(5, 5), (3, 3), (9, 12), (4, 4), (14, 15), (11, 14), (u64::MAX, u64::MAX), (0, 0), (4, 4)]
        {
            spans.insert(first, last);
        }
        assert_eq!(spans.iter().collect::<Vec<_>>(), [(0, 0), (3, 5), (9, 15), (u64::MAX, u64::MAX)]);
        assert_eq!((0..11).filter(|&number| spans.contains(number)).collect::<Vec<_>>(), [0, 3, 4, 5, 9, 10]);
    }
}
