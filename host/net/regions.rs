//! The table of registered regions: the one place where an offset from a kernel or a peer becomes an address.

use std::collections::BTreeMap;

use super::spans::Spans;
use super::{Memory, Place, Region, RegionId};
use crate::base::error::{Error, Result};

#[derive(Default)]
pub(super) struct Regions {
    open: BTreeMap<RegionId, Region>,
    released: Spans,
}

/// A range that lies inside a registered region.
#[derive(Clone, Copy)]
pub(super) struct Located<'a> {
    pub address: usize,
    pub memory: &'a Memory,
}

impl Located<'_> {
    pub(super) fn is_host(&self) -> bool {
        matches!(self.memory, Memory::Host)
    }
}

impl Regions {
    /// # Safety
    /// The region must stay mapped, readable and writable until it is removed or the table is dropped.
    pub(super) unsafe fn insert(&mut self, id: RegionId, region: Region) -> Result<()> {
        if self.open.contains_key(&id) {
            return Err(Error::internal(format!("window or signal table {id} is registered twice")));
        }
        if matches!(&region.memory, Memory::Mirrored(words) if ((**words).as_ref().len() as u64) < region.len / 8) {
            return Err(Error::internal(format!("signal table {id} is longer than its mirror")));
        }
        self.open.insert(id, region);
        Ok(())
    }

    pub(super) fn remove(&mut self, id: RegionId) {
        if self.open.remove(&id).is_some() {
            self.released.insert(id.into(), id.into());
        }
    }

    pub(super) fn was_released(&self, id: RegionId) -> bool {
        !self.open.contains_key(&id) && self.released.contains(id.into())
    }

    pub(super) fn locate(&self, place: Place, len: u64) -> Result<Located<'_>> {
        let region = self.open.get(&place.region).ok_or_else(|| not_registered(place.region))?;
        check_range(place, len, region.len)?;
        Ok(Located { address: region.address + place.offset as usize, memory: &region.memory })
    }

    pub(super) fn locate_word(&self, place: Place) -> Result<Located<'_>> {
        let word = self.locate(place, 8)?;
        check_aligned(place.offset | word.address as u64, place)?;
        Ok(word)
    }
}

pub(super) fn not_registered(id: RegionId) -> Error {
    Error::invalid_usage(format!("window or signal table {id} is not registered"))
}

pub(super) fn check_range(place: Place, len: u64, region_len: u64) -> Result<()> {
    if place.offset.checked_add(len).is_some_and(|end| end <= region_len) {
        return Ok(());
    }
    let Place { region, offset } = place;
    Err(Error::invalid_usage(format!(
        "{len} bytes at offset {offset} do not fit in window or signal table {region}, which has {region_len} bytes"
    )))
}

pub(super) fn check_aligned(bits: u64, Place { region, offset }: Place) -> Result<()> {
    if bits.is_multiple_of(8) {
        return Ok(());
    }
    Err(Error::invalid_usage(format!("the word at offset {offset} of window {region} is not aligned to 8 bytes")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_ids_are_remembered_as_runs() {
        let mut regions = Regions::default();
        for id in [5, 3, 9, 4, 6, RegionId::MAX, 0] {
            // SAFETY: an empty region has no bytes to keep valid.
            unsafe { regions.insert(id, Region { address: 0, len: 0, memory: Memory::Host, is_strict: false }) }
                .unwrap();
            assert!(!regions.was_released(id));
            regions.remove(id);
        }
        assert_eq!((0..12).filter(|&id| regions.was_released(id)).collect::<Vec<_>>(), [0, 3, 4, 5, 6, 9]);
        assert_eq!(regions.released.iter().count(), 4);
    }
}
