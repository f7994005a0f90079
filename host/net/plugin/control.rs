//! Small messages to and from one peer, for which receives are always posted.
//!
//! The interface cannot take a receive back, and some plug-ins give up all their connections when one is closed with a
//! request under way. So each end finishes with as many goodbyes as the other keeps receives posted.

use std::collections::VecDeque;

use super::comm::{Duplex, Request};
use super::memory::Range;
use crate::base::error::{Error, Result};
use crate::net::staging::Pool;

/// How many messages may be under way in each direction. Every version of the interface takes that many.
const SLOTS: usize = 8;
pub(super) const MESSAGE_BYTES: usize = 8 << 10;

/// A message starts with how much of the receiver's work the sender has finished, and whether it is a goodbye.
const HEADER_BYTES: usize = 16;
pub(super) const BODY_BYTES: usize = MESSAGE_BYTES - HEADER_BYTES;

/// The little-endian words at the start of `bytes`.
pub(super) fn read_words<const N: usize>(bytes: &[u8]) -> Option<[u64; N]> {
    let (words, _) = bytes.as_chunks();
    Some(words.first_chunk()?.map(u64::from_le_bytes))
}

pub(super) fn write_words(bytes: &mut [u8], words: &[u64]) {
    words.iter().enumerate().for_each(|(index, word)| bytes[8 * index..][..8].copy_from_slice(&word.to_le_bytes()));
}

/// The connections are dropped before the memory.
pub(super) struct Control {
    duplex: Duplex,
    range: Range,
    /// The slots for sending, and then those for receiving.
    memory: Pool,
    sending: VecDeque<Request>,
    sent: usize,
    /// The length of a message that the plug-in has yet to take.
    unsent: Option<usize>,
    receiving: VecDeque<Request>,
    posted: usize,
    /// How many messages other than goodbyes have been read.
    read: usize,
    /// What is left of the message being read.
    unread: Option<std::ops::Range<usize>>,
    goodbyes_sent: usize,
    goodbyes_read: usize,
    /// How much of the peer's work we have told it is finished, and how much of ours it has told us.
    told: u64,
    pub finished: u64,
    /// Set whenever something moves.
    pub moved: bool,
}

impl Control {
    pub(super) fn new(duplex: Duplex, key: usize) -> Result<Self> {
        let memory = Pool::new(None, 1, 2 * SLOTS * MESSAGE_BYTES)?;
        Ok(Self {
            duplex,
            range: Range::of_host(key, memory.extent()),
            memory,
            sending: VecDeque::new(),
            sent: 0,
            unsent: None,
            receiving: VecDeque::new(),
            posted: 0,
            read: 0,
            unread: None,
            goodbyes_sent: 0,
            goodbyes_read: 0,
            told: 0,
            finished: 0,
            moved: true,
        })
    }

    fn outgoing_slot(&self) -> usize {
        self.memory.extent().0 + self.sent % SLOTS * MESSAGE_BYTES
    }

    fn incoming_slot(&self, message: usize) -> usize {
        self.memory.extent().0 + (SLOTS + message % SLOTS) * MESSAGE_BYTES
    }

    pub(super) fn has_heard_goodbye(&self) -> bool {
        self.goodbyes_read > 0
    }

    /// Whether the news that so much is `finished` has left, or comes too late.
    pub(super) fn has_told(&self, finished: u64) -> bool {
        self.has_heard_goodbye() || (self.told == finished && self.unsent.is_none() && self.sending.is_empty())
    }

    /// Whether both ends have said all their goodbyes, so that no request is left.
    pub(super) fn has_ended(&self) -> bool {
        [self.goodbyes_sent, self.goodbyes_read] == [SLOTS; 2] && self.unsent.is_none() && self.sending.is_empty()
    }

    /// Shows `take` what has arrived, until it takes nothing. It returns how many bytes it has taken.
    pub(super) fn read(&mut self, mut take: impl FnMut(&[u8]) -> Result<usize>) -> Result<()> {
        loop {
            self.post_receives()?;
            let slot = self.incoming_slot(self.read + self.goodbyes_read) as *const u8;
            if self.unread.is_none() {
                let Some(&request) = self.receiving.front() else { return Ok(()) };
                // SAFETY: it is the oldest receive.
                let Some(len) = unsafe { self.duplex.receive.test(request) }? else { return Ok(()) };
                self.receiving.pop_front();
                self.moved = true;
                // SAFETY: the slot is ours until it is posted again.
                let header = read_words(unsafe { std::slice::from_raw_parts(slot, len.min(MESSAGE_BYTES)) });
                match header.filter(|_| len <= MESSAGE_BYTES) {
                    Some([finished, 0]) if !self.has_heard_goodbye() => self.finished = finished,
                    Some([finished, 1]) => {
                        (self.finished, self.goodbyes_read) = (finished, self.goodbyes_read + 1);
                        continue;
                    }
                    _ => return Err(Error::remote(format!("a message of {len} bytes is malformed"))),
                }
                self.unread = Some(HEADER_BYTES..len);
            }
            while let Some(unread) = self.unread.as_mut().filter(|unread| unread.start < unread.end) {
                // SAFETY: as above.
                match take(unsafe { std::slice::from_raw_parts(slot.add(unread.start), unread.len()) })? {
                    0 => return Ok(()),
                    taken => (unread.start, self.moved) = (unread.start + taken, true),
                }
            }
            (self.unread, self.read) = (None, self.read + 1);
        }
    }

    fn post_receives(&mut self) -> Result<()> {
        while self.posted < self.read + SLOTS {
            let slot = self.range.span(self.incoming_slot(self.posted), MESSAGE_BYTES)?;
            // SAFETY: the slot's last message has been read, and the memory outlives the connection.
            let Some(request) = unsafe { self.duplex.receive.receive(slot) }? else { break };
            self.receiving.push_back(request);
            self.posted += 1;
        }
        Ok(())
    }

    /// Sends what `fill` writes, for as long as it writes something and there is room, and tells the peer that so much
    /// of its work is `finished`. `fill` returns how many bytes it has written.
    pub(super) fn write(&mut self, finished: u64, mut fill: impl FnMut(&mut [u8]) -> usize) -> Result<()> {
        while let Some(slot) = self.free_slot()? {
            let len = HEADER_BYTES + fill(&mut slot[HEADER_BYTES..]);
            write_words(slot, &[finished, 0]);
            if len == HEADER_BYTES && finished == self.told {
                break;
            }
            (self.unsent, self.told) = (Some(len), finished);
        }
        Ok(())
    }

    /// Takes the place of [`write`](Self::write) for good.
    pub(super) fn say_goodbye(&mut self, finished: u64) -> Result<()> {
        let mut is_due = self.goodbyes_sent < SLOTS;
        while let Some(slot) = self.free_slot()?.filter(|_| is_due) {
            write_words(slot, &[finished, 1]);
            (self.unsent, self.goodbyes_sent) = (Some(HEADER_BYTES), self.goodbyes_sent + 1);
            is_due = self.goodbyes_sent < SLOTS;
        }
        Ok(())
    }

    /// Moves the sends along, and returns the slot for the next message if that may be written now.
    fn free_slot(&mut self) -> Result<Option<&mut [u8]>> {
        if let Some(len) = self.unsent {
            let message = self.range.span(self.outgoing_slot(), len)?;
            // SAFETY: the slot is left alone until its send is done, and the memory outlives the connection.
            if let Some(request) = unsafe { self.duplex.send.send(message) }? {
                self.sending.push_back(request);
                (self.unsent, self.sent, self.moved) = (None, self.sent + 1, true);
            }
        }
        while let Some(&request) = self.sending.front()
            // SAFETY: it is the oldest send.
            && unsafe { self.duplex.send.test(request) }?.is_some()
        {
            self.sending.pop_front();
            self.moved = true;
        }
        let is_free = self.unsent.is_none() && self.sending.len() < SLOTS;
        // SAFETY: no send uses the slot.
        Ok(is_free.then(|| unsafe { std::slice::from_raw_parts_mut(self.outgoing_slot() as *mut u8, MESSAGE_BYTES) }))
    }
}
