//! The flat mapping of an LSA team: member i's part of a window is at `base + (i << stride_shift)`.
//!
//! Drivers map only whole allocations, so each is placed such that the windows in them line up. Windows that lie alike
//! in the same allocations share one mapping.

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
    /// Each member's pieces, and how far into its stride they start.
    members: Vec<(Vec<Piece>, usize)>,
    pub range: Reservation,
}

#[derive(Debug, PartialEq, Eq)]
struct Layout {
    stride_shift: u32,
    starts: Vec<usize>,
    /// How far into each stride the window starts.
    lead: usize,
}

impl Layout {
    fn new(placements: &[Placement], granularity: usize, first_rank: usize) -> Result<Self> {
        let first = placements[0].offset;
        if let Some(odd) = placements.iter().position(|other| other.offset % granularity != first % granularity) {
            return Err(Error::invalid_usage(format!(
                "ranks disagree on the window's offset into its allocation: {first} on rank {first_rank}; {} on rank \
                 {}. Within an LSA team, offsets may differ only by multiples of {granularity}",
                placements[odd].offset,
                first_rank + odd
            )));
        }
        let lead = placements.iter().map(|placement| placement.offset).max().unwrap_or_default();
        let starts: Vec<usize> = placements.iter().map(|placement| lead - placement.offset).collect();
        let ends = starts.iter().zip(placements).map(|(start, placement)| start + placement.size());
        let stride_shift = ends.max().unwrap_or_default().next_power_of_two().ilog2().max(MIN_STRIDE_SHIFT);
        Ok(Self { stride_shift, starts, lead })
    }
}

impl Flat {
    /// Maps the team's pieces, or finds them mapped. Also returns the address of member 0's byte 0.
    ///
    /// Each of the `rounds` gives a batch from every member. All are taken, since other ranks may need them.
    pub(super) fn map(
        Windows { topology, registry, .. }: &Windows,
        placements: &[Placement],
        mut rounds: impl Iterator<Item = Result<Vec<Attachment>>>,
    ) -> Result<(Arc<Self>, u64)> {
        let first_rank = topology.lsa_ranks().start;
        let Layout { stride_shift, starts, lead } = Layout::new(placements, topology.device.granularity(), first_rank)?;
        let members: Vec<_> = placements.iter().map(|placement| placement.pieces.clone()).zip(starts).collect();
        let known = lock(registry).mappings.iter().filter_map(Weak::upgrade).find(|flat| flat.members == members);
        if let Some(flat) = known {
            rounds.try_for_each(|attachments| attachments.map(drop))?;
            let base = flat.range.address() + lead as u64;
            return Ok((flat, base));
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
            for (member, attachment) in attachments?.into_iter().enumerate() {
                let batch = pieces::unpack(&topology.device, attachment, pieces::batch(&members[member].0, round));
                let append =
                    |memory: &Arc<Memory>| range.map(ends[member], memory).map(|()| ends[member] += memory.size());
                let mapped = batch.and_then(|batch| batch.iter().try_for_each(append));
                mapped.with_context(|| format!("cannot map the window of rank {}", first_rank + member))?;
            }
        }
        let base = range.address() + lead as u64;
        let flat = Arc::new(Self { stride_shift, members, range });
        let mappings = &mut lock(registry).mappings;
        mappings.retain(|flat| flat.strong_count() > 0);
        mappings.push(Arc::downgrade(&flat));
        Ok((flat, base))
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
        let error = Layout::new(&[at(4096), at(UNIT + 4096), at(8192)], UNIT, 4).unwrap_err();
        assert!(error.message().contains("4096 on rank 4; 8192 on rank 6"), "{error}");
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
            let layout = Layout::new(&placements, UNIT, 0).unwrap();
            for (start, placement) in layout.starts.iter().zip(&placements) {
                prop_assert_eq!(start % UNIT, 0);
                prop_assert_eq!(start + placement.offset, layout.lead);
                prop_assert!(start + placement.size() <= 1 << layout.stride_shift);
            }
        }
    }
}
