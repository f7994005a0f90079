//! What can be measured, and at which sizes.

use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Primitive {
    /// An LSA barrier with acquire and release
    Barrier,
    /// An LSA barrier that orders no memory
    BarrierRelaxed,
    /// One epoch of the low-latency all-to-all, summing what arrives; up to 4 KiB
    LlA2a,
    /// ncclLsaCopy of each rank's share to all, between two barriers
    AllGather,
    /// ncclLsaReduceSumCopy of each rank's share, between two barriers
    AllReduce,
    /// A GIN put with a signal from the first rank to the last, and one back
    PutRoundTrip,
    /// GIN puts from all threads of one block, back to back
    PutStream,
}

impl Primitive {
    /// From 8 bytes in steps of eight times, and then `largest` itself. A barrier has the one size 0.
    pub fn sizes(self, largest: u64) -> Vec<u64> {
        let largest = match self {
            Self::Barrier | Self::BarrierRelaxed => return vec![0],
            Self::LlA2a => largest.min(4096),
            _ => largest,
        };
        std::iter::successors(Some(8), |size| Some(size * 8))
            .take_while(|&size| size < largest)
            .chain([largest])
            .collect()
    }

    /// How often the payload crosses in one operation.
    pub fn crossings(self) -> f64 {
        if self == Self::PutRoundTrip { 2.0 } else { 1.0 }
    }
}

impl fmt::Display for Primitive {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.to_possible_value().expect("no variant is skipped").get_name())
    }
}
