//! Probing a data path at set-up. A mapping or a NIC can be accepted and still carry nothing, as when an IOMMU drops
//! writes between devices, and the first kernel would then wait for ever.
//!
//! Each path sends the token in its own way. Waiting for it, checking it and the error are the same for all.

use std::time::{Duration, Instant};

use super::name_ranks;
use crate::base::error::{Error, Result};

pub(crate) struct Probe<'a> {
    pub rank: usize,
    /// Completes "a probe sent through ...".
    pub path: String,
    /// What to check if the path is dead.
    pub remedy: &'a str,
}

impl Probe<'_> {
    pub(crate) const TOKEN: [u8; 8] = *b"symlane!";

    /// Polls `has_answered` until `peer` has confirmed what this rank sent it.
    pub(crate) fn await_answer(
        &self,
        peer: usize,
        limit: Option<Duration>,
        mut has_answered: impl FnMut() -> Result<bool>,
    ) -> Result<()> {
        let (Self { rank, path, remedy }, started) = (self, Instant::now());
        while !has_answered()? {
            if limit.is_some_and(|limit| started.elapsed() >= limit) {
                return Err(Error::timeout(format!(
                    "the data path is dead: rank {peer} did not answer rank {rank} through {path}. {remedy}"
                )));
            }
            std::thread::sleep((started.elapsed() / 4).clamp(Duration::from_micros(50), Duration::from_millis(5)));
        }
        Ok(())
    }

    /// Takes each sender with the bytes of this rank's memory that it was to fill with tokens.
    pub(crate) fn check_tokens<'a>(&self, landed: impl IntoIterator<Item = (usize, &'a [u8])>) -> Result<()> {
        let is_lost = |(_, bytes): &(usize, &[u8])| bytes.chunks(Self::TOKEN.len()).any(|token| token != Self::TOKEN);
        let lost: Vec<usize> = landed.into_iter().filter(is_lost).map(|(sender, _)| sender).collect();
        if lost.is_empty() {
            return Ok(());
        }
        let Self { rank, path, remedy } = self;
        Err(Error::system(format!(
            "the data path is dead: a probe that {} sent through {path} did not reach the memory of rank {rank}. {remedy}",
            name_ranks(lost)
        )))
    }
}
