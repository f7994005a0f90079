//! Jobs in the form that kernels read.

use symlane_device_api::mover::{ADDRESS_BITS, JobKind, OPERAND_SHIFT, ORDERED_SHIFT};

use crate::driver::CopyOp;

/// A job's two words, without their lap bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Job(pub(super) [u64; 2]);

impl Job {
    /// Short enough that a lone thread soon gives its claim back, and that a block's warps get equal shares.
    const STAGED_BYTES: usize = 16 << 10;

    pub(crate) fn new(kind: JobKind, to: u64, operand: u64) -> Self {
        Self::wide(kind, to, operand.into())
    }

    /// The jobs that together make `copy`, to or from the host.
    pub(crate) fn copies(copy: CopyOp) -> impl Iterator<Item = Self> {
        Self::copies_of(Self::STAGED_BYTES, copy)
    }

    pub(super) fn copies_of(most: usize, CopyOp { to, from, len }: CopyOp) -> impl Iterator<Item = Self> {
        (0..len).step_by(most).map(move |at| {
            let bytes = (len - at).min(most) as u128;
            Self::wide(JobKind::COPY, to + at as u64, u128::from(address(from + at as u64)) | bytes << ADDRESS_BITS)
        })
    }

    /// The same, after all earlier jobs of its queue.
    pub(crate) fn ordered(self) -> Self {
        Self([self.0[0] | 1 << ORDERED_SHIFT, self.0[1]])
    }

    pub(super) fn cancelled() -> Self {
        Self::new(JobKind::CANCELLED, 0, 0)
    }

    /// Zero for all but a copy.
    pub(super) fn bytes(self) -> usize {
        let [first, second] = self.0;
        let is_copy = (first >> ADDRESS_BITS) % 8 == u64::from(JobKind::COPY.0);
        if is_copy { (second >> ADDRESS_BITS | first >> OPERAND_SHIFT << (63 - ADDRESS_BITS)) as usize } else { 0 }
    }

    fn wide(kind: JobKind, to: u64, operand: u128) -> Self {
        let first = address(to) | u64::from(kind.0) << ADDRESS_BITS | ((operand >> 63) as u64) << OPERAND_SHIFT;
        Self([first, operand as u64 & u64::MAX >> 1])
    }
}

/// No mapping lies higher. A kernel's wild address stays a wild one, and spoils no other field.
fn address(address: u64) -> u64 {
    address.min((1 << ADDRESS_BITS) - 1)
}
