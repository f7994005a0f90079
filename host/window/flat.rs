//! The flat mapping of an LSA team: member i's part of a window is at `base + (i << stride_shift)`. Each
//! neighbour has a stride after those, in which its window may start anywhere.
//!
//! Drivers map only whole allocations, so each is placed such that the windows in them line up. Windows that lie alike
//! in the same allocations share one mapping.

use std::ops::Range;
use std::sync::{Arc, Weak};

use symlane_device_api::comm::{ADDRESS_BITS, MIN_STRIDE_SHIFT};

use super::Windows;
use super::pieces::{self, Piece, Placement};
use crate::base::error::{Context, Error, Result};
use crate::base::faults;
use crate::base::sync::lock;
use crate::bootstrap::Attachment;
use crate::driver::{Memory, Reservation};

pub(super) struct Flat {
    pub stride_shift: u32,
    /// Each mapped rank's pieces, and how far into its stride they start.
    members: Vec<(Vec<Piece>, usize)>,
    pub range: Reservation,
}

#[derive(Debug, PartialEq, Eq)]
struct Layout {
    stride_shift: u32,
    /// How far into its stride each rank's pieces start.
    starts: Vec<usize>,
}

impl Layout {
    /// The first `placements` are those of the `team`.
    fn new(placements: &[Placement], granularity: usize, team: Range<usize>) -> Result<Self> {
        let (first_rank, team) = (team.start, &placements[..team.len()]);
        let first = team[0].offset;
        if let Some(odd) = team.iter().position(|other| other.offset % granularity != first % granularity) {
            return Err(Error::invalid_usage(format!(
                "ranks disagree on the window's offset into its allocation: {first} on rank {first_rank}; {} on rank \
                 {}. Within an LSA team, offsets may differ only by multiples of {granularity}",
                placements[odd].offset,
                first_rank + odd
            )));
        }
        let lead = team.iter().map(|placement| placement.offset).max().unwrap_or_default();
        let mut starts: Vec<usize> = team.iter().map(|placement| lead - placement.offset).collect();
        starts.resize(placements.len(), 0);
        let ends = starts.iter().zip(placements).map(|(start, placement)| start + placement.size());
        let stride_shift = ends.max().unwrap_or_default().next_power_of_two().ilog2().max(MIN_STRIDE_SHIFT);
        Ok(Self { stride_shift, starts })
    }
}

impl Flat {
    /// Maps the pieces of the topology's `mapped_ranks`, or finds them mapped.
    ///
    /// Each of the `rounds` gives a batch from every one of them. All are taken, since other ranks may need them.
    pub(super) fn map(
        Windows { topology, registry, .. }: &Windows,
        placements: &[Placement],
        mut rounds: impl Iterator<Item = Result<Vec<Attachment>>>,
    ) -> Result<Arc<Self>> {
        let Layout { stride_shift, starts } =
            Layout::new(placements, topology.device.granularity(), topology.lsa_ranks())?;
        let members: Vec<_> = placements.iter().map(|placement| placement.pieces.clone()).zip(starts).collect();
        let known = lock(registry).mappings.iter().filter_map(Weak::upgrade).find(|flat| flat.members == members);
        if let Some(flat) = known {
            rounds.try_for_each(|attachments| attachments.map(drop))?;
            return Ok(flat);
        }

        faults::step("reserve")?;
        let mut range = Reservation::aligned(&topology.device, members.len() << stride_shift, 1 << MIN_STRIDE_SHIFT)?;
        if (range.address() + range.size() as u64) >> ADDRESS_BITS != 0 {
            return Err(Error::driver(format!(
                "the driver gave addresses above 2^{ADDRESS_BITS}, where no window can be"
            )));
        }
        let mut ends: Vec<usize> =
            (0..members.len()).map(|member| (member << stride_shift) + members[member].1).collect();
        for (round, attachments) in rounds.enumerate() {
            for (member, (attachment, rank)) in attachments?.into_iter().zip(topology.mapped_ranks()).enumerate() {
                let batch = pieces::unpack(&topology.device, attachment, pieces::batch(&members[member].0, round));
                let append =
                    |memory: &Arc<Memory>| range.map(ends[member], memory).map(|()| ends[member] += memory.size());
                let mapped = batch.and_then(|batch| batch.iter().try_for_each(append));
                mapped.with_context(|| format!("cannot map the window of rank {rank}"))?;
            }
        }
        let flat = Arc::new(Self { stride_shift, members, range });
        let mappings = &mut lock(registry).mappings;
        mappings.retain(|flat| flat.strong_count() > 0);
        mappings.push(Arc::downgrade(&flat));
        Ok(flat)
    }

    /// Where byte 0 of each placement is.
    pub(super) fn addresses(&self, placements: &[Placement]) -> Vec<u64> {
        let offset = |member: usize| (member << self.stride_shift) + self.members[member].1 + placements[member].offset;
        (0..placements.len()).map(|member| self.range.address() + offset(member) as u64).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const UNIT: usize = 2 << 20;

    fn in_one_piece(size: usize, offset: usize) -> Placement {
        Placement { pieces: vec![Piece { allocation: 0, size }], offset, suits_multicast: false }
    }

    #[test]
    fn offsets_that_cannot_line_up_name_both_ranks() {
        let at = |offset| in_one_piece(4 * UNIT, offset);
        let error = Layout::new(&[at(4096), at(UNIT + 4096), at(8192)], UNIT, 4..7).unwrap_err();
        assert!(error.message().contains("4096 on rank 4; 8192 on rank 6"), "{error}");
    }

    #[test]
    fn a_neighbours_window_may_start_anywhere_and_be_larger() {
        let placements = [in_one_piece(UNIT, 48), in_one_piece(2 * UNIT, UNIT + 48), in_one_piece(5 * UNIT, 64)];
        let layout = Layout::new(&placements, UNIT, 0..2).unwrap();
        assert_eq!(layout, Layout { stride_shift: (8 * UNIT).ilog2(), starts: vec![UNIT, 0, 0] });
    }

    proptest! {
        #![proptest_config(crate::base::seeded(256))]

        #[test]
        fn windows_line_up_and_allocations_stay_in_their_stride(
            units in prop::collection::vec((0..5000usize, 1..5000usize), 1..9),
            pages in 0..512usize,
        ) {
            let place = |&(before, after): &(usize, usize)| {
                in_one_piece((before + after) * UNIT, before * UNIT + pages * 4096)
            };
            let placements: Vec<_> = units.iter().map(place).collect();
            let layout = Layout::new(&placements, UNIT, 0..placements.len()).unwrap();
            for (start, placement) in layout.starts.iter().zip(&placements) {
                prop_assert_eq!(start % UNIT, 0);
                prop_assert_eq!(start + placement.offset, layout.starts[0] + placements[0].offset);
                prop_assert!(start + placement.size() <= 1 << layout.stride_shift);
            }
        }
    }
}
