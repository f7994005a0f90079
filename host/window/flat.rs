//! The flat mapping of an LSA team: member i's part of a window is at `base + (i << stride_shift)`.
//!
//! Drivers map only whole allocations, so each is placed such that the windows in them line up. Windows that lie alike
//! in the same allocations share one mapping.

use std::os::fd::AsFd;
use std::sync::{Arc, Weak};

use serde::{Deserialize, Serialize};
use symlane_device_api::comm::{ADDRESS_BITS, MIN_STRIDE_SHIFT};

use crate::bootstrap::Parcel;
use crate::comm::Comm;
use crate::driver::{Memory, Reservation};
use crate::error::{Context, Error, Result};
use crate::faults;
use crate::sync::lock;

/// Where a rank's part of a window lies.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Placement {
    pub allocation: u64,
    pub allocation_size: usize,
    pub offset: usize,
}

pub(super) struct Flat {
    pub stride_shift: u32,
    /// Each member's allocation, and how far into its stride that starts.
    members: Vec<(u64, usize)>,
    range: Reservation,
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
        let ends = starts.iter().zip(placements).map(|(start, placement)| start + placement.allocation_size);
        let stride_shift = ends.max().unwrap_or_default().next_power_of_two().ilog2().max(MIN_STRIDE_SHIFT);
        Ok(Self { stride_shift, starts, lead })
    }
}

impl Flat {
    /// Maps the team's allocations, or finds them mapped. Also returns the address of member 0's byte 0.
    pub(super) fn map(comm: &Comm, placements: &[Placement], parcels: Vec<Parcel>) -> Result<(Arc<Self>, u64)> {
        let first_rank = comm.lsa_ranks().start;
        let Layout { stride_shift, starts, lead } = Layout::new(placements, comm.device.granularity(), first_rank)?;
        let members: Vec<_> = placements.iter().map(|placement| placement.allocation).zip(starts).collect();
        let known = lock(&comm.registry).mappings.iter().filter_map(Weak::upgrade).find(|flat| flat.members == members);
        if let Some(flat) = known {
            let base = flat.range.address() + lead as u64;
            return Ok((flat, base));
        }

        faults::step("reserve")?;
        let mut range = Reservation::aligned(&comm.device, members.len() << stride_shift, 1 << MIN_STRIDE_SHIFT)?;
        if (range.address() + range.size() as u64) >> ADDRESS_BITS != 0 {
            return Err(Error::driver(format!(
                "the driver gave addresses above 2^{ADDRESS_BITS}, where no window can be"
            )));
        }
        for (member, parcel) in parcels.into_iter().enumerate() {
            let at = (member << stride_shift) + members[member].1;
            let mapped = memory_in(comm, parcel, placements[member]).and_then(|memory| range.map(at, &memory));
            mapped.with_context(|| format!("cannot map the window of rank {}", first_rank + member))?;
        }
        let base = range.address() + lead as u64;
        let flat = Arc::new(Self { stride_shift, members, range });
        let mappings = &mut lock(&comm.registry).mappings;
        mappings.retain(|flat| flat.strong_count() > 0);
        mappings.push(Arc::downgrade(&flat));
        Ok((flat, base))
    }
}

/// A peer in this process hands over the allocation itself, and any other a descriptor for it.
fn memory_in(comm: &Comm, parcel: Parcel, placement: Placement) -> Result<Arc<Memory>> {
    faults::step("map")?;
    if let Some(memory) = parcel.object.and_then(|object| object.downcast().ok()) {
        return Ok(memory);
    }
    let descriptor = parcel.descriptors.first().ok_or_else(|| Error::remote("it sent no memory"))?;
    Memory::import(&comm.device, descriptor.as_fd(), placement.allocation_size).map(Arc::new)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const UNIT: usize = 2 << 20;

    #[test]
    fn offsets_that_cannot_line_up_name_both_ranks() {
        let at = |offset| Placement { allocation: 0, allocation_size: 4 * UNIT, offset };
        let error = Layout::new(&[at(4096), at(UNIT + 4096), at(8192)], UNIT, 4).unwrap_err();
        assert!(error.message().contains("4096 on rank 4; 8192 on rank 6"), "{error}");
    }

    proptest! {
        #![proptest_config(crate::net::testing::seeded(256))]

        #[test]
        fn windows_line_up_and_allocations_stay_in_their_stride(
            units in prop::collection::vec((0..5000usize, 1..5000usize), 1..9),
            pages in 0..512usize,
        ) {
            let place = |&(before, after): &(usize, usize)| {
                Placement { allocation: 0, allocation_size: (before + after) * UNIT, offset: before * UNIT + pages * 4096 }
            };
            let placements: Vec<_> = units.iter().map(place).collect();
            let layout = Layout::new(&placements, UNIT, 0).unwrap();
            for (start, placement) in layout.starts.iter().zip(&placements) {
                prop_assert_eq!(start % UNIT, 0);
                prop_assert_eq!(start + placement.offset, layout.lead);
                prop_assert!(start + placement.allocation_size <= 1 << layout.stride_shift);
            }
        }
    }
}
