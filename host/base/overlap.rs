//! Finding ranges that must not overlap, and do.

use std::ops::Range;

/// An empty range overlaps nothing.
pub(crate) fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

/// Whether any range that is written, as its flag says, overlaps another. It sorts, since a call may name buffers for
/// thousands of ranks.
pub(crate) fn any_conflict<T: Ord + Copy + Default>(ranges: impl Iterator<Item = (Range<T>, bool)>) -> bool {
    let mut ranges: Vec<_> = ranges.filter(|(range, _)| !range.is_empty()).collect();
    ranges.sort_by_key(|(range, _)| range.start);
    let (mut accessed_to, mut written_to) = (T::default(), T::default());
    ranges.into_iter().any(|(range, is_written)| {
        let conflicts = range.start < if is_written { accessed_to } else { written_to };
        accessed_to = accessed_to.max(range.end);
        if is_written {
            written_to = written_to.max(range.end);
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
        let all: Vec<_> =
            ranges.iter().flat_map(|range| [false, true].map(|written| (range.clone(), written))).collect();
        for choice in 0..all.len().pow(3) {
            let three = [0, 1, 2].map(|digit| all[choice / all.len().pow(digit) % all.len()].clone());
            let conflicts = |pair: [usize; 2]| {
                let [(one, writes), (other, also_writes)] = pair.map(|index| three[index].clone());
                (writes || also_writes) && one.start.max(other.start) < one.end.min(other.end)
            };
            let wanted = [[0, 1], [0, 2], [1, 2]].into_iter().any(conflicts);
            assert_eq!(any_conflict(three.iter().cloned()), wanted, "{three:?}");
        }
    }
}
