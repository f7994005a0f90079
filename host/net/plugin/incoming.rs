//! One peer's work for us, from being announced to having landed.

use std::collections::VecDeque;

use super::comm::{Comm, Request};
use super::control::read_words;
use super::memory::{PIECE_BYTES, Ranges};
use super::outgoing::{ANNOUNCEMENT_BYTES, BATCH, INLINE_BATCH, PUT};
use crate::base::error::{Error, Result};
use crate::net::rdma::nic::{Local, NicEvent};

/// The most work that may be under way to one peer.
pub(super) const DEPTH: usize = 64;

/// One of the transport's buffers for any peer's next batch.
pub(super) struct Slot {
    pub number: usize,
    pub buffer: Local,
    pub len: usize,
}

#[derive(Clone, Copy)]
enum State {
    Announced,
    Receiving(Request),
    Flushing(Request),
    Landed,
}

struct Transfer {
    key: usize,
    address: usize,
    len: usize,
    slot: Option<Slot>,
    state: State,
}

#[derive(Default)]
pub(super) struct Incoming {
    transfers: VecDeque<Transfer>,
    pub finished: u64,
}

impl Incoming {
    /// Reads the announcement at the start of `bytes`, and returns its length, or 0 if it has to wait for a slot.
    pub(super) fn hear(&mut self, bytes: &[u8], slots: &mut Vec<Slot>, ranges: &Ranges) -> Result<usize> {
        let malformed = || Error::remote("it announced what cannot be done");
        let [kind, key, address, len] =
            read_words(bytes).filter(|_| self.transfers.len() < DEPTH).ok_or_else(malformed)?;
        let (key, address, len) = (key as usize, address as usize, len as usize);
        if kind == PUT && len <= PIECE_BYTES && ranges.get(key).is_none_or(|range| range.is_for_peers) {
            self.transfers.push_back(Transfer { key, address, len, slot: None, state: State::Announced });
            return Ok(ANNOUNCEMENT_BYTES);
        }
        let Some(&Slot { buffer, len: room, .. }) = slots.last() else { return Ok(0) };
        let (state, inline) = match (kind, bytes[ANNOUNCEMENT_BYTES..].get(..len)) {
            (BATCH, _) if len <= room => (State::Announced, 0),
            (INLINE_BATCH, Some(batch)) if len <= room => {
                // SAFETY: a slot is host memory with that much room, and is ours until it is reported.
                unsafe { (buffer.address as *mut u8).copy_from_nonoverlapping(batch.as_ptr(), len) };
                (State::Landed, len.next_multiple_of(8))
            }
            _ => return Err(malformed()),
        };
        self.transfers.push_back(Transfer { key: buffer.key, address: buffer.address, len, slot: slots.pop(), state });
        Ok(ANNOUNCEMENT_BYTES + inline)
    }

    /// Moves announced data along, and returns whether any moved. `comm` must always be the same.
    pub(super) fn receive(&mut self, comm: &mut Comm, ranges: &mut Ranges, events: &mut Vec<NicEvent>) -> Result<bool> {
        // Each stage keeps the order, so it stops at the first transfer that has to wait.
        let (mut posts, mut receives, mut flushes, mut moved) = (true, true, true, false);
        for Transfer { key, address, len, state, .. } in &mut self.transfers {
            if let (State::Announced, true) = (*state, posts) {
                let target =
                    if ranges.get(*key).is_some() { ranges.span(*key, *address, *len) } else { ranges.sink(*len) }?;
                // SAFETY: a range is removed only when no receive `uses` it, or the connection has been dropped.
                match unsafe { comm.receive(target) }? {
                    Some(request) => (*state, moved) = (State::Receiving(request), true),
                    None => posts = false,
                }
            }
            if let (State::Receiving(request), true) = (*state, receives) {
                // SAFETY: it is the oldest receive.
                match unsafe { comm.test(request) }? {
                    Some(given) if given == *len => {
                        // The completion may overtake data on its way into a GPU.
                        let flush = match ranges.get(*key).filter(|range| !range.is_host) {
                            // SAFETY: as for the receive, which has just ended.
                            Some(range) => unsafe { comm.flush(range.span(*address, *len)?) }?,
                            None => None,
                        };
                        (*state, moved) = (flush.map_or(State::Landed, State::Flushing), true);
                    }
                    Some(given) => return Err(Error::remote(format!("it announced {len} bytes and sent {given}"))),
                    None => receives = false,
                }
            }
            if let (State::Flushing(request), true) = (*state, flushes) {
                // SAFETY: it is the oldest flush.
                match unsafe { comm.test(request) }? {
                    Some(_) => (*state, moved) = (State::Landed, true),
                    None => flushes = false,
                }
            }
        }
        while let Some(Transfer { state: State::Landed, .. }) = self.transfers.front()
            && let Some(Transfer { slot, len, .. }) = self.transfers.pop_front()
        {
            events.extend(slot.map(|slot| NicEvent::Received { slot: slot.number, len }));
            self.finished += 1;
        }
        Ok(moved)
    }

    /// Whether the plug-in is at work on the range.
    pub(super) fn uses(&self, key: usize) -> bool {
        let is_started = |transfer: &Transfer| matches!(transfer.state, State::Receiving(_) | State::Flushing(_));
        self.transfers.iter().any(|transfer| transfer.key == key && is_started(transfer))
    }

    /// Once the data connection is closed, gives up all transfers and returns their slots.
    pub(super) fn abandon(&mut self) -> impl Iterator<Item = Slot> {
        self.transfers.drain(..).filter_map(|transfer| transfer.slot)
    }
}
