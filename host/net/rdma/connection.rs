//! One peer's work, from being queued to being done.

use std::collections::VecDeque;

use super::nic::{Abilities, Action, Local, Nic, Remote, Work};
use super::withdrawal::{Heard, Told};
use crate::base::error::{Error, Result};
use crate::net::RegionId;
use crate::net::staging::{Buffer, ENVELOPE_BYTES};

/// What goes in front of a batch, since all peers' messages arrive in the same buffers and may complete in any order.
pub(super) struct Envelope {
    pub cookie: u64,
    pub sender: usize,
    pub number: u32,
}

impl Envelope {
    pub(super) fn read(buffer: &mut Buffer) -> Self {
        let bits = u128::from_le_bytes(*buffer.envelope());
        Self { cookie: bits as u64, sender: (bits >> 64) as u32 as usize, number: (bits >> 96) as u32 }
    }

    fn write(&self, buffer: &mut Buffer) {
        let bits = u128::from(self.cookie) | (self.sender as u128) << 64 | u128::from(self.number) << 96;
        *buffer.envelope() = bits.to_le_bytes();
    }
}

/// A byte of the peer's, and the serial number of its registration.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub remote: Remote,
    pub serial: u64,
}

/// What a piece of work stands for.
pub(super) enum Purpose {
    /// A message, and its number.
    Batch(Buffer, u32),
    /// A read, a write or an atomic operation, and the region of ours that it touches.
    Transfer(Option<RegionId>),
    /// An add or a store to the registration with this serial number, unless the peer has withdrawn it.
    Signal(u64),
    /// A read that pushes earlier writes into memory. It reads any of their targets that the peer has not withdrawn.
    Push(Vec<Target>),
}

struct Entry {
    work: Work,
    purpose: Purpose,
    /// How much of the peer's work must be done before this starts.
    after: u64,
    done: bool,
}

impl Entry {
    /// Keeps the work away from what the peer has withdrawn. Returns false if nothing is left of it then.
    fn aim(&mut self, heard: &Heard) -> bool {
        match &self.purpose {
            Purpose::Batch(..) | Purpose::Transfer(_) => true,
            Purpose::Signal(serial) => !heard.serials.contains(*serial),
            Purpose::Push(targets) => {
                let target = targets.iter().find(|target| !heard.serials.contains(target.serial));
                target.map(|target| self.work.action = Action::Read(target.remote)).is_some()
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Connection {
    pub is_open: bool,
    /// What the peer wants to see on our messages, known once we have joined its end.
    pub cookie: Option<u64>,
    /// Whether the peer has joined our end too.
    pub is_ready: bool,
    pub gone: Option<Error>,
    pub listed: bool,
    messages_sent: u32,
    messages_received: u32,
    /// Messages that completed before an earlier one.
    pub early: Vec<(u32, Buffer)>,
    /// For the peer's device memory and its host memory, a byte of each region written since that memory was last read.
    pub unflushed: [Vec<Target>; 2],
    pub told: Told,
    heard: Heard,
    entries: VecDeque<Entry>,
    /// How many entries have been given to the NIC, and how many have left the queue.
    started: usize,
    retired: u64,
    /// The amount of work up to the latest write of any kind, and up to the latest atomic.
    writes: u64,
    adds: u64,
    /// Tokens to report, each with the amount of work before it.
    flushes: VecDeque<(u64, u64)>,
}

impl Connection {
    pub(super) fn backlog(&self) -> usize {
        self.entries.len() + self.flushes.len()
    }

    fn queued(&self) -> u64 {
        self.retired + self.entries.len() as u64
    }

    pub(super) fn push(&mut self, action: Action, local: Local, len: usize, purpose: Purpose, nic: &Abilities) {
        let number = self.queued();
        let after = match (action, &purpose) {
            (Action::Read(_), _) if !nic.in_order => self.writes,
            // Verbs orders a write after an atomic only with a fence, which would also wait for every read.
            (Action::WriteValue(..), Purpose::Signal(_)) if nic.in_order => self.adds,
            _ => 0,
        };
        match action {
            Action::Write(_) | Action::WriteValue(..) => self.writes = number + 1,
            Action::Add(..) | Action::FetchAdd(..) | Action::CompareAndSwap { .. } => {
                (self.writes, self.adds) = (number + 1, number + 1)
            }
            Action::Send | Action::Read(_) => {}
        }
        self.entries.push_back(Entry { work: Work { number, action, local, len }, purpose, after, done: false });
    }

    pub(super) fn push_batch(&mut self, buffer: Buffer, memory: Local, nic: &Abilities) {
        let (local, len) =
            (Local { address: buffer.address() - ENVELOPE_BYTES, ..memory }, ENVELOPE_BYTES + buffer.len);
        self.push(Action::Send, local, len, Purpose::Batch(buffer, self.messages_sent), nic);
        self.messages_sent = self.messages_sent.wrapping_add(1);
    }

    pub(super) fn push_flush(&mut self, token: u64) {
        self.flushes.push_back((token, self.queued()));
    }

    /// Takes the news that the peer has withdrawn the registrations with these serial numbers.
    pub(super) fn hear(&mut self, first: u64, last: u64) {
        let may_be_late = |entry: &Entry| matches!(entry.purpose, Purpose::Signal(_) | Purpose::Push(_));
        let under_way = self.entries.range(..self.started).rposition(may_be_late).map_or(0, |index| index + 1);
        self.heard.hear(first, last, self.retired + under_way as u64);
    }

    pub(super) fn take_confirmation(&mut self) -> Option<u64> {
        self.heard.take_confirmation(self.retired)
    }

    /// Whether there is work that could start now.
    pub(super) fn can_start(&self, depth: usize) -> bool {
        self.is_ready
            && self.started < depth
            && self.entries.get(self.started).is_some_and(|next| next.after <= self.retired)
    }

    /// The peer's next message, if it has come.
    pub(super) fn next_message(&mut self) -> Option<Buffer> {
        let next = self.early.iter().position(|&(number, _)| number == self.messages_received)?;
        self.messages_received = self.messages_received.wrapping_add(1);
        Some(self.early.swap_remove(next).1)
    }

    /// Gives the NIC all that may start, as one chain. Returns whether any has started or been dropped.
    pub(super) fn start(
        &mut self,
        rank: usize,
        peer: usize,
        nic: &mut impl Nic,
        chain: &mut Vec<Work>,
    ) -> Result<bool> {
        let depth = nic.abilities().depth;
        if !self.can_start(depth) {
            return Ok(false);
        }
        chain.clear();
        let before = self.started;
        for entry in
            self.entries.iter_mut().take(depth).skip(self.started).take_while(|entry| entry.after <= self.retired)
        {
            if !entry.aim(&self.heard) {
                if !chain.is_empty() {
                    break;
                }
                (entry.done, self.started) = (true, self.started + 1);
                continue;
            }
            // The cookie was not known when the batch was queued.
            if let Purpose::Batch(buffer, number) = &mut entry.purpose {
                Envelope { cookie: self.cookie.unwrap_or_default(), sender: rank, number: *number }.write(buffer);
            }
            chain.push(entry.work);
        }
        if !chain.is_empty() {
            // SAFETY: a batch's buffer stays in its entry, and a region is released only when no started entry names
            // it.
            self.started += unsafe { nic.post(peer, chain) }?;
        }
        Ok(self.started > before)
    }

    pub(super) fn finish(&mut self, number: u64, in_order: bool) {
        let Some(index) = number.checked_sub(self.retired).map(|index| index as usize) else { return };
        if index < self.started {
            self.entries.range_mut(if in_order { 0 } else { index }..=index).for_each(|entry| entry.done = true);
        }
    }

    /// The oldest work, if it is done.
    pub(super) fn retire(&mut self) -> Option<Purpose> {
        self.entries.front().filter(|entry| entry.done)?;
        (self.started, self.retired) = (self.started - 1, self.retired + 1);
        self.entries.pop_front().map(|entry| entry.purpose)
    }

    pub(super) fn take_flush(&mut self) -> Option<u64> {
        self.flushes.front().filter(|&&(_, before)| before <= self.retired)?;
        self.flushes.pop_front().map(|(token, _)| token)
    }

    /// Whether unfinished work touches the region.
    pub(super) fn touches(&self, id: RegionId) -> bool {
        self.entries
            .iter()
            .any(|entry| !entry.done && matches!(entry.purpose, Purpose::Transfer(Some(region)) if region == id))
    }

    /// Empties the queue, and tells for each entry whether it had started and whether it was done.
    pub(super) fn abandon(&mut self) -> Vec<(Purpose, bool, bool)> {
        let started = std::mem::take(&mut self.started);
        (self.retired, self.is_ready) = (self.queued(), false);
        self.flushes.clear();
        self.entries.drain(..).enumerate().map(|(index, entry)| (entry.purpose, index < started, entry.done)).collect()
    }
}
