//! What signals and atomic operations do to a word.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering};

use symlane_device_api::gin::{Atomic, AtomicKind};

use super::batch::field;
use crate::base::error::{Error, Result};

#[derive(Clone, Copy)]
pub(super) enum Change {
    Add(u64),
    Store(u64),
    StoreIf { expected: u64, value: u64 },
}

impl Change {
    const FIELDS: [usize; 3] = [offset_of!(Atomic, value), offset_of!(Atomic, expected), offset_of!(Atomic, kind)];

    /// From the bytes of an [`Atomic`].
    pub(super) fn decode(data: &[u8]) -> Result<Self> {
        let [value, expected, kind] = Self::FIELDS.map(|at| u64::from_le_bytes(field(data, at)));
        match u32::try_from(kind).map(AtomicKind) {
            Ok(AtomicKind::ADD) => Ok(Self::Add(value)),
            Ok(AtomicKind::SWAP) => Ok(Self::Store(value)),
            Ok(AtomicKind::COMPARE_AND_SWAP) => Ok(Self::StoreIf { expected, value }),
            _ => Err(Error::remote(format!("an atomic operation is of the unknown kind {kind}"))),
        }
    }

    /// To the bytes of an [`Atomic`].
    pub(super) fn encode(self, data: &mut [u8]) {
        let (kind, value, expected) = match self {
            Self::Add(value) => (AtomicKind::ADD, value, 0),
            Self::Store(value) => (AtomicKind::SWAP, value, 0),
            Self::StoreIf { expected, value } => (AtomicKind::COMPARE_AND_SWAP, value, expected),
        };
        for (at, word) in Self::FIELDS.into_iter().zip([value, expected, kind.0.into()]) {
            data[at..][..8].copy_from_slice(&word.to_le_bytes());
        }
    }

    pub(super) fn of(self, old: u64) -> u64 {
        match self {
            Self::Add(value) => old.wrapping_add(value),
            Self::StoreIf { expected, .. } if old != expected => old,
            Self::Store(value) | Self::StoreIf { value, .. } => value,
        }
    }

    /// Returns the old value. The release publishes the data that this thread wrote, or saw completed, before. The
    /// acquire is for the gets that follow an answer.
    pub(super) fn apply(self, word: &AtomicU64) -> u64 {
        match self {
            Self::Add(value) => word.fetch_add(value, Ordering::AcqRel),
            Self::Store(value) => word.swap(value, Ordering::AcqRel),
            Self::StoreIf { expected, value } => {
                word.compare_exchange(expected, value, Ordering::AcqRel, Ordering::Acquire).unwrap_or_else(|old| old)
            }
        }
    }
}
