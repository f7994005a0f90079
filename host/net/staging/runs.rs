//! Turning many small copies into a few large or strided ones. A copy engine takes about a microsecond for each
//! separate piece, and next to nothing for each row of a strided copy.

/// Fewer rows than this are cheaper as pieces of a batch than as a driver call of their own.
const FEWEST_ROWS: usize = 8;

/// Drivers refuse strides of 2 GiB and more.
const LONGEST_STRIDE: usize = i32::MAX as usize;

/// One contiguous copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub host: usize,
    pub device: usize,
    pub len: usize,
}

/// `rows` pieces like `first`, evenly spaced on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub first: Piece,
    pub rows: usize,
    pub host_stride: usize,
    pub device_stride: usize,
}

/// Joins neighbours, moves evenly spaced stretches to `runs`, and leaves the rest in `pieces`.
pub(super) fn coalesce(pieces: &mut Vec<Piece>, runs: &mut Vec<Run>) {
    pieces.dedup_by(|next, last| {
        let adjoins = next.host == last.host + last.len && next.device == last.device + last.len;
        if adjoins {
            last.len += next.len;
        }
        adjoins
    });
    let (mut read, mut kept) = (0, 0);
    while read < pieces.len() {
        if let Some(run) = leading_run(&pieces[read..]) {
            read += run.rows;
            runs.push(run);
        } else {
            pieces[kept] = pieces[read];
            (read, kept) = (read + 1, kept + 1);
        }
    }
    pieces.truncate(kept);
}

fn leading_run(pieces: &[Piece]) -> Option<Run> {
    let [first, second, ..] = *pieces else { return None };
    let stride = |from: usize, to: usize| to.checked_sub(from).filter(|gap| (first.len..=LONGEST_STRIDE).contains(gap));
    let (host_stride, device_stride) = (stride(first.host, second.host)?, stride(first.device, second.device)?);
    let run = Run { first, rows: 0, host_stride, device_stride };
    let rows = pieces.iter().enumerate().take_while(|&(index, piece)| *piece == run.row(index)).count();
    (rows >= FEWEST_ROWS).then_some(Run { rows, ..run })
}

impl Run {
    pub(crate) fn row(&self, index: usize) -> Piece {
        let Piece { host, device, len } = self.first;
        Piece { host: host + index * self.host_stride, device: device + index * self.device_stride, len }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::seeded;

    fn bytes(pieces: impl IntoIterator<Item = Piece>) -> Vec<(usize, usize)> {
        let each = |piece: Piece| (0..piece.len).map(move |byte| (piece.host + byte, piece.device + byte));
        let mut pairs: Vec<_> = pieces.into_iter().flat_map(each).collect();
        pairs.sort_unstable();
        pairs
    }

    #[test]
    fn evenly_spaced_pieces_become_one_run_and_neighbours_one_piece() {
        let spaced = (0..100).map(|index| Piece { host: 8 * index, device: 16 * index, len: 8 });
        let adjoining = (0..50).map(|index| Piece { host: 9000 + 4 * index, device: 7000 + 4 * index, len: 4 });
        let (mut pieces, mut runs) = (spaced.chain(adjoining).collect(), Vec::new());
        coalesce(&mut pieces, &mut runs);
        let first = Piece { host: 0, device: 0, len: 8 };
        assert_eq!(runs, [Run { first, rows: 100, host_stride: 8, device_stride: 16 }]);
        assert_eq!(pieces, [Piece { host: 9000, device: 7000, len: 200 }]);
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn every_byte_keeps_its_source(
            stretches in prop::collection::vec((0..999usize, 0..999usize, 1..5usize, 0..6usize, 1..12usize), 0..6)
        ) {
            let rows = |(host, device, len, stride, rows)| {
                (0..rows).map(move |row| Piece { host: host + row * len, device: device + row * stride, len })
            };
            let original: Vec<Piece> = stretches.into_iter().flat_map(rows).collect();
            let (mut pieces, mut runs) = (original.clone(), Vec::new());
            coalesce(&mut pieces, &mut runs);
            prop_assert!(runs.iter().all(|run| run.device_stride >= run.first.len));
            pieces.extend(runs.iter().flat_map(|run| (0..run.rows).map(|row| run.row(row))));
            prop_assert_eq!(bytes(pieces), bytes(original));
        }
    }
}
