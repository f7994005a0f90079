//! The operations that a transport carries, and the memory they name.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Names a window or a signal table, the same on every rank.
pub(crate) type RegionId = u32;

/// Memory that operations may name.
#[derive(Clone)]
pub(crate) struct Region {
    pub address: usize,
    pub len: u64,
    pub memory: Memory,
    /// Whether a NIC must keep its writes to the region in order on the PCIe bus. Only then may it bring signals.
    pub is_strict: bool,
}

/// How the CPU reaches a region.
#[derive(Clone)]
pub(crate) enum Memory {
    /// By loads and stores. An add is an atomic add with release order.
    Host,
    /// By the driver's copies. An add reads the word, then writes the sum: slow, and not atomic against a kernel.
    Device,
    /// Device words whose true values the host holds here. An add changes the host's word and writes the sum to the
    /// device, which saves the read.
    Mirrored(Arc<dyn AsRef<[AtomicU64]> + Send + Sync>),
}

/// A byte of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub region: RegionId,
    pub offset: u64,
}

/// One operation to a peer. Lengths may be zero, and have no limit but their regions'.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// Copies from this rank's `from` to the peer's `to`.
    Put { to: Place, from: Place, len: u64 },
    /// A put within one region of host memory, and then an add of 1 to its word at `word`, which need follow nothing
    /// but that put. Towards all else the pair counts as a put.
    PutAndAdd { to: Place, from: u32, len: u32, word: u32 },
    /// Stores the first `len` bytes of `bytes` at the peer's `to`. An aligned store of 4 or 8 bytes is not torn.
    PutInline { to: Place, bytes: [u8; 8], len: u8 },
    /// Copies from the peer's `from` to this rank's `to`.
    Get { to: Place, from: Place, len: u64 },
    /// Adds to the peer's aligned 64-bit word, once everything before has taken effect.
    Add { to: Place, value: u64 },
    /// Stores to the peer's aligned 64-bit word in one piece, once everything before has taken effect. Like a put, it
    /// is not atomic against another rank's changes to the word.
    Store { to: Place, value: u64 },
    /// Changes the peer's aligned 64-bit word as the `Atomic` at this rank's `slot` says, once everything before has
    /// taken effect. The old value lands at `slot` as a get's data does.
    Atomic { word: Place, slot: Place },
    /// Local completion: reports `token` once earlier puts have read their sources and earlier gets have landed.
    Notify { token: u64 },
    /// Remote completion: reports `token` once everything before has taken effect, at the peer too.
    Flush { token: u64 },
}

/// Reports an [`Op::Notify`] or an [`Op::Flush`]. Those to one peer are reported in the order they were posted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Completion {
    pub peer: usize,
    pub token: u64,
}

impl Place {
    pub(crate) fn advanced(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

impl Op {
    /// The bytes that a put or a get moves.
    pub(super) fn len(&self) -> u64 {
        match *self {
            Self::Put { len, .. } | Self::Get { len, .. } => len,
            Self::PutInline { len, .. } => len.into(),
            Self::PutAndAdd { len, .. } => len.into(),
            _ => 0,
        }
    }

    /// The operation itself, or the put and the add that together promise at least as much.
    pub(super) fn parts(self) -> impl Iterator<Item = Self> {
        let Self::PutAndAdd { to, from, len, word } = self else { return [Some(self), None].into_iter().flatten() };
        let at = |offset: u32| Place { offset: offset.into(), ..to };
        let put = (len > 0).then_some(Self::Put { to, from: at(from), len: len.into() });
        [put, Some(Self::Add { to: at(word), value: 1 })].into_iter().flatten()
    }

    /// A put or a get cut down to at most its first `bytes`.
    pub(super) fn first(mut self, bytes: u64) -> Self {
        if let Self::Put { len, .. } | Self::Get { len, .. } = &mut self {
            *len = bytes.min(*len);
        }
        self
    }

    /// What is left of a put or a get after its first `bytes`.
    pub(super) fn after(mut self, bytes: u64) -> Option<Self> {
        match &mut self {
            Self::Put { to, from, len } | Self::Get { to, from, len } if *len > bytes => {
                (*to, *from, *len) = (to.advanced(bytes), from.advanced(bytes), *len - bytes);
                Some(self)
            }
            _ => None,
        }
    }
}
