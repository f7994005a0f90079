//! Our work for one peer, from being announced to being confirmed.

use std::collections::VecDeque;

use super::comm::{Comm, Request};
use super::control::{BODY_BYTES, write_words};
use super::memory::Ranges;
use crate::base::error::{Error, Result};
use crate::net::rdma::nic::{Action, Work};

/// An announcement is four words: its kind, then a window's key and address, and the length.
pub(super) const ANNOUNCEMENT_BYTES: usize = 32;

/// A batch that follows in the same message, padded to whole words.
pub(super) const INLINE_BATCH: u64 = 1;
/// These two come on the data connection.
pub(super) const BATCH: u64 = 2;
pub(super) const PUT: u64 = 3;

#[derive(Default)]
pub(super) struct Outgoing {
    pub unannounced: VecDeque<Work>,
    /// Announced work whose data has not left. The first ones have their requests in `sending`.
    bulk: VecDeque<Work>,
    sending: VecDeque<Request>,
    announced: u64,
    reported: u64,
}

impl Outgoing {
    /// Fills the body of a control message, and returns its length.
    pub(super) fn announce(&mut self, body: &mut [u8]) -> usize {
        let mut used = 0;
        while let Some(&work) = self.unannounced.front() {
            let (kind, key, address) = match work.action {
                Action::Send if ANNOUNCEMENT_BYTES + work.len <= BODY_BYTES => (INLINE_BATCH, 0, 0),
                Action::Send => (BATCH, 0, 0),
                Action::Write(remote) => (PUT, remote.key, remote.address),
                _ => {
                    unreachable!("the abilities rule them out")
                }
            };
            let inline = if kind == INLINE_BATCH { work.len } else { 0 };
            let len = ANNOUNCEMENT_BYTES + inline.next_multiple_of(8);
            let Some(space) = body.get_mut(used..used + len) else { break };
            write_words(space, &[kind, key, address, work.len as u64]);
            if kind == INLINE_BATCH {
                // SAFETY: a batch is in host memory, which stays as it is until its work is done.
                let batch = unsafe { std::slice::from_raw_parts(work.local.address as *const u8, inline) };
                space[ANNOUNCEMENT_BYTES..][..inline].copy_from_slice(batch);
            } else {
                self.bulk.push_back(work);
            }
            self.unannounced.pop_front();
            (used, self.announced) = (used + len, self.announced + 1);
        }
        used
    }

    /// Moves announced data along, and returns whether any moved. `comm` must always be the same.
    pub(super) fn send(&mut self, comm: &mut Comm, ranges: &Ranges) -> Result<bool> {
        let mut moved = false;
        while let Some(Work { local, len, .. }) = self.bulk.get(self.sending.len())
            // SAFETY: work's memory stays registered until the work is done, or the connection has been dropped.
            && let Some(request) = unsafe { comm.send(ranges.span(local.key, local.address, *len)?) }?
        {
            self.sending.push_back(request);
            moved = true;
        }
        while let Some(&request) = self.sending.front()
            // SAFETY: it is the oldest send.
            && unsafe { comm.test(request) }?.is_some()
        {
            self.sending.pop_front();
            self.bulk.pop_front();
            moved = true;
        }
        Ok(moved)
    }

    /// The numbers of the work that is newly done, given how much the peer has `finished`. A send's own completion says
    /// only that its source is free.
    pub(super) fn done(&mut self, finished: u64) -> Result<std::ops::Range<u64>> {
        if !(self.reported..=self.announced).contains(&finished) {
            return Err(Error::remote("it confirms what was not sent"));
        }
        let end = self.bulk.front().map_or(finished, |unsent| unsent.number.min(finished));
        Ok(std::mem::replace(&mut self.reported, end)..end)
    }
}
