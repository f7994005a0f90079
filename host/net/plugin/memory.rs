//! The memory that a plug-in may be given.

use std::collections::BTreeMap;
use std::os::fd::OwnedFd;

use super::comm::Span;
use crate::base::error::{Error, Result};
use crate::net::staging::{Gpu, Pool};

/// The most bytes in one transfer.
pub(super) const PIECE_BYTES: usize = 8 << 20;

pub(super) struct Range {
    /// Never used again.
    pub key: usize,
    address: usize,
    len: usize,
    pub is_host: bool,
    pub is_for_peers: bool,
    /// With the offset of the range's first page.
    pub dma_buf: Option<(OwnedFd, u64)>,
}

impl Range {
    pub(super) fn of_host(key: usize, (address, len): (usize, usize)) -> Self {
        Self { key, address, len, is_host: true, is_for_peers: false, dma_buf: None }
    }

    /// The start and length of the pages around it. Plug-ins round to those, but leave a dma-buf's offset as it is.
    pub(super) fn pages(&self) -> (usize, usize) {
        let page = rustix::param::page_size();
        let start = self.address / page * page;
        (start, (self.address + self.len).next_multiple_of(page) - start)
    }

    pub(super) fn export(&mut self, gpu: &dyn Gpu) {
        let (start, len) = self.pages();
        self.dma_buf = gpu.dma_buf(start, len as u64);
    }

    pub(super) fn span(&self, address: usize, len: usize) -> Result<Span<'_>> {
        let end = address.checked_sub(self.address).and_then(|offset| offset.checked_add(len));
        match end.is_some_and(|end| end <= self.len) {
            true => Ok(Span { range: self, address, len }),
            false => Err(Error::remote(format!("a transfer of {len} bytes does not fit in its window"))),
        }
    }
}

#[derive(Default)]
pub(super) struct Ranges {
    known: BTreeMap<usize, Range>,
    last_key: usize,
    /// Takes the puts to windows that are gone.
    sink: Option<(Range, Pool)>,
}

impl Ranges {
    pub(super) fn new_key(&mut self) -> usize {
        self.last_key += 1;
        self.last_key
    }

    pub(super) fn insert(&mut self, range: Range) {
        self.known.insert(range.key, range);
    }

    pub(super) fn remove(&mut self, key: usize) {
        self.known.remove(&key);
    }

    pub(super) fn get(&self, key: usize) -> Option<&Range> {
        self.known.get(&key)
    }

    pub(super) fn span(&self, key: usize, address: usize, len: usize) -> Result<Span<'_>> {
        self.get(key)
            .ok_or_else(|| Error::internal("a transfer names memory that is not registered"))?
            .span(address, len)
    }

    pub(super) fn sink(&mut self, len: usize) -> Result<Span<'_>> {
        let sink = match self.sink.take() {
            Some(sink) => sink,
            None => {
                Pool::new(None, 1, PIECE_BYTES).map(|pool| (Range::of_host(self.new_key(), pool.extent()), pool))?
            }
        };
        let (range, _) = self.sink.insert(sink);
        range.span(range.address, len)
    }
}
