//! Checks received batches and makes them take effect.
//!
//! A batch's data starts for its destination as soon as the batch is decoded. Everything that must come after data
//! (changes to words, answers, completions) becomes a [`Step`], and steps run strictly in order.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use super::Wire;
use super::batch::{self, ATOMIC_BYTES, Record, largest_payload};
use super::change::Change;
use super::peer::{Answer, Ending, Peer, Peers, QUESTION_LIMIT, Question};
use crate::base::error::{Context, Error, Result};
use crate::net::regions::{Located, Regions};
use crate::net::staging::{Buffer, Copier, Direction, Gpu, Piece, Pool, Ticket, Word, WordKind};
use crate::net::{Memory, Place};

/// Batches wait undecoded while this many steps do, which in turn holds up the senders.
const STEP_LIMIT: usize = 16384;

/// Up to this many words reach the device sooner as stores than by a copy.
const STORE_LIMIT: usize = 8;

/// The most changes to device words that share one read.
const READ_LIMIT: usize = 256;
const SLOT_BYTES: usize = ATOMIC_BYTES as usize;

enum Arrival {
    Batch(Buffer),
    End(Error),
}

enum Action {
    /// A signal, or with `answers` an atomic operation.
    Signal {
        to: Place,
        change: Change,
        answers: bool,
    },
    Answer(Answer),
    /// The answer to one of our questions has landed.
    Answered,
    End(Error),
}

struct Step {
    peer: usize,
    action: Action,
    /// The device work that must be done first.
    after: Ticket,
}

pub(super) struct Inbound {
    // First, so that its copies end before their buffers are dropped.
    copier: Copier,
    arrivals: VecDeque<(usize, Arrival)>,
    /// Batches whose data is on its way to the device.
    copying: VecDeque<(Buffer, Ticket)>,
    steps: VecDeque<Step>,
    pieces: Vec<Piece>,
    /// Stores that are in order but not yet submitted.
    words: Vec<Word>,
    /// The latest device work that carries data, and the latest that a step has started.
    data: Ticket,
    stepped: Ticket,
    /// The old values of device words under the leading steps: how many are being read, and until when.
    reading: Option<(usize, Ticket)>,
    old_values: Buffer,
}

impl Inbound {
    pub(super) fn new(gpu: Option<&dyn Gpu>) -> Result<Self> {
        Ok(Self {
            copier: Copier::new(gpu)?,
            arrivals: VecDeque::new(),
            copying: VecDeque::new(),
            steps: VecDeque::new(),
            pieces: Vec::new(),
            words: Vec::new(),
            data: Ticket::default(),
            stepped: Ticket::default(),
            reading: None,
            old_values: Pool::new(gpu, 1, SLOT_BYTES * READ_LIMIT)?.take().expect("the pool has one buffer"),
        })
    }

    pub(super) fn accept(&mut self, peer: usize, batch: Buffer) {
        self.arrivals.push_back((peer, Arrival::Batch(batch)));
    }

    pub(super) fn accept_end(&mut self, peer: usize, why: Error) {
        self.arrivals.push_back((peer, Arrival::End(why)));
    }

    pub(super) fn is_idle(&self) -> bool {
        self.arrivals.is_empty() && self.copying.is_empty() && self.steps.is_empty() && self.copier.is_idle()
    }

    pub(super) fn finish_copies(&mut self) -> Result<()> {
        self.copier.finish()
    }

    pub(super) fn land(&mut self, peers: &mut Peers, regions: &Regions, wire: &mut impl Wire) -> Result<bool> {
        let mut busy = false;
        while self.steps.len() < STEP_LIMIT
            && let Some((peer, arrival)) = self.arrivals.pop_front()
        {
            match arrival {
                Arrival::Batch(buffer) if peers[peer].is_gone() => wire.recycle(buffer),
                Arrival::Batch(buffer) => self.start(peer, buffer, peers, regions, wire)?,
                Arrival::End(why) => self.steps.push_back(Step { peer, action: Action::End(why), after: self.data }),
            }
            busy = true;
        }
        self.copier.tend()?;
        while self.step(peers, regions)? {
            busy = true;
        }
        self.submit_words()?;
        while let Some(&(_, ticket)) = self.copying.front()
            && self.copier.has_reached(ticket)
            && let Some((buffer, _)) = self.copying.pop_front()
        {
            wire.recycle(buffer);
            busy = true;
        }
        Ok(busy)
    }

    fn start(
        &mut self,
        peer: usize,
        buffer: Buffer,
        peers: &mut Peers,
        regions: &Regions,
        wire: &mut impl Wire,
    ) -> Result<()> {
        let first_step = self.steps.len();
        let decoded = self.decode(peer, &buffer, wire.takes_attachments(), &mut peers[peer], regions);
        if let Err(why) = decoded.with_context(|| format!("rank {peer} sent what cannot be done")) {
            self.pieces.clear();
            self.steps.truncate(first_step);
            peers.end(peer, Ending::Broken(why));
        }
        if self.pieces_to_words(&buffer) {
            wire.recycle(buffer);
        } else {
            // Earlier stores go first, so that a later put to the same bytes still wins.
            self.submit_words()?;
            // SAFETY: the pieces lie in registered regions, whose release waits for the copier, and in the buffer,
            // which stays in `copying` until the ticket is reached.
            self.data = unsafe { self.copier.copy(Direction::ToDevice, &mut self.pieces) }?;
            self.copying.push_back((buffer, self.data));
        }
        self.steps.range_mut(first_step..).for_each(|step| step.after = self.data);
        Ok(())
    }

    fn decode(
        &mut self,
        rank: usize,
        buffer: &Buffer,
        has_attachments: bool,
        peer: &mut Peer,
        regions: &Regions,
    ) -> Result<()> {
        let signal = |to, change, answers| regions.locate_word(to).map(|_| Action::Signal { to, change, answers });
        for frame in batch::decode(buffer.message())? {
            let (record, data) = frame?;
            let action = match record {
                // Nobody has to wait for a signal, so one may well arrive after its table is gone.
                Record::Add { to, .. } | Record::Store { to, .. } if regions.was_released(to.region) => continue,
                Record::Put { to, len } | Record::Attached { to, len } if regions.was_released(to.region) => {
                    log!(INFO, "dropped a put of {len} bytes from rank {rank} to a window that was deregistered");
                    continue;
                }
                Record::Put { to, .. } => {
                    self.write(to, data, regions)?;
                    continue;
                }
                Record::Attached { to, len } if has_attachments && regions.locate(to, len)?.is_host() => continue,
                Record::Attached { .. } => return Err(Error::remote("an attachment has no way to its window")),
                Record::Add { to, value } => signal(to, Change::Add(value), false)?,
                Record::Store { to, value } => signal(to, Change::Store(value), false)?,
                Record::Atomic { word } => hear(peer, signal(word, Change::decode(data)?, true)?)?,
                Record::Get { len, .. } if len > largest_payload(buffer.capacity()) => {
                    return Err(Error::remote(format!("a get of {len} bytes does not fit in one batch")));
                }
                Record::Get { from, len } => {
                    regions.locate(from, len)?;
                    hear(peer, Action::Answer(Answer::Data { place: from, len }))?
                }
                Record::Flush => hear(peer, Action::Answer(Answer::Flushed))?,
                Record::Reply { .. } | Record::Flushed => match (peer.asked.pop_front(), record) {
                    (Some(Question::Flush), Record::Flushed) => Action::Answered,
                    (Some(Question::Get { place, len }), Record::Reply { len: given }) if len == given => {
                        self.write(place, data, regions).map(|()| Action::Answered)?
                    }
                    _ => return Err(Error::remote("an answer matches no question")),
                },
            };
            self.steps.push_back(Step { peer: rank, action, after: Ticket::default() });
        }
        Ok(())
    }

    fn write(&mut self, to: Place, data: &[u8], regions: &Regions) -> Result<()> {
        let target = regions.locate(to, data.len() as u64)?;
        if target.is_host() {
            // SAFETY: the range lies in a registered region.
            unsafe { write_host(target.address, data) };
        } else if !data.is_empty() {
            self.pieces.push(Piece { host: data.as_ptr() as usize, device: target.address, len: data.len() });
        }
        Ok(())
    }

    /// Turns the pieces into stores if they are few and aligned. Returns whether none is left.
    fn pieces_to_words(&mut self, buffer: &Buffer) -> bool {
        let width = |piece: &Piece| [8, 4].into_iter().find(|width| (piece.device | piece.len).is_multiple_of(*width));
        let count = self.pieces.iter().map(|piece| width(piece).map(|width| piece.len / width)).sum::<Option<usize>>();
        if count.is_none_or(|count| count > 0 && self.words.len() + count > STORE_LIMIT) {
            return false;
        }
        for piece in self.pieces.drain(..) {
            let width = width(&piece).expect("every piece was counted");
            let data = &buffer.message()[piece.host - buffer.address()..][..piece.len];
            for (bytes, address) in data.chunks(width).zip((piece.device..).step_by(width)) {
                let mut value = [0; 8];
                value[..width].copy_from_slice(bytes);
                let kind = if width == 8 { WordKind::Put64 } else { WordKind::Put32 };
                self.words.push(Word { address, value: u64::from_le_bytes(value), kind });
            }
        }
        true
    }

    fn submit_words(&mut self) -> Result<()> {
        if self.words.is_empty() {
            return Ok(());
        }
        // SAFETY: every word was located during this progress step, and releasing a region waits for the copier.
        self.stepped = unsafe { self.copier.store(&mut self.words) }?;
        self.copier.tend()
    }

    /// Runs the leading step if it can run now.
    fn step(&mut self, peers: &mut Peers, regions: &Regions) -> Result<bool> {
        if let Some((count, ticket)) = self.reading {
            return self.finish_reading(count, ticket, regions);
        }
        let Some(&Step { peer, ref action, after }) = self.steps.front() else { return Ok(false) };
        let mut host_word = None;
        if let Action::Signal { to, change, answers } = *action {
            let Ok(Located { address, memory }) = regions.locate_word(to) else {
                // Its region has been released meanwhile. Nobody has to wait for a signal.
                if answers {
                    let why = format!("rank {peer} has an atomic operation on a window that was deregistered");
                    peers.end(peer, Ending::Broken(Error::invalid_usage(why)));
                }
                return Ok(self.steps.pop_front().is_some());
            };
            let word = match (memory, change) {
                (Memory::Host, _) => None,
                (Memory::Device, Change::Store(value)) if !answers => Some((WordKind::Store, value)),
                (Memory::Device, Change::Add(value)) if !answers && self.copier.has_atomics() => {
                    Some((WordKind::Add, value))
                }
                (Memory::Device, _) => return self.start_reading(regions),
                (Memory::Mirrored(mirror), _) => {
                    let old = change.apply(&(**mirror).as_ref()[to.offset as usize / 8]);
                    self.push_signal(address, WordKind::Store, change.of(old));
                    self.conclude(0, old);
                    return Ok(true);
                }
            };
            if let Some((kind, value)) = word {
                // The device queue puts the change behind the data, so there is nothing to wait for.
                self.push_signal(address, kind, value);
                return Ok(self.steps.pop_front().is_some());
            }
            host_word = Some((address, change));
        }
        self.submit_words()?;
        if !self.copier.has_reached(after.max(self.stepped)) {
            return Ok(false);
        }
        if let Some((address, change)) = host_word {
            // SAFETY: the word is aligned and lies in a registered region.
            self.conclude(0, change.apply(unsafe { AtomicU64::from_ptr(address as *mut u64) }));
            return Ok(true);
        }
        match self.steps.pop_front().map(|step| step.action) {
            Some(Action::Answer(answer)) => peers.activate(peer).owed.push_back(answer),
            Some(Action::Answered) => peers.activate(peer).answers += 1,
            Some(Action::End(why)) => peers.end(peer, Ending::Closed(why)),
            Some(Action::Signal { .. }) | None => {}
        }
        Ok(true)
    }

    /// For a step that has changed its word. An answer stays in its place, and so leaves once the word is stored.
    fn conclude(&mut self, index: usize, old: u64) {
        match &mut self.steps[index].action {
            action @ Action::Signal { answers: true, .. } => *action = Action::Answer(Answer::Value(old)),
            _ => drop(self.steps.remove(index)),
        }
    }

    /// Queues a store or an add. It takes in one of the same kind to the same word just before it.
    fn push_signal(&mut self, address: usize, kind: WordKind, value: u64) {
        let earlier = self.words.pop_if(|last| (last.address, last.kind) == (address, kind));
        let earlier = earlier.filter(|_| kind == WordKind::Add).map_or(0, |earlier| earlier.value);
        self.words.push(Word { address, value: value.wrapping_add(earlier), kind });
    }

    /// Gets the old values of the words under the leading changes to device memory. A queue with atomics makes the
    /// changes as well.
    fn start_reading(&mut self, regions: &Regions) -> Result<bool> {
        self.submit_words()?;
        let device_word = |step: &Step| match step.action {
            Action::Signal { to, change, .. } => {
                let word = regions.locate_word(to).ok().filter(|word| matches!(word.memory, Memory::Device));
                word.map(|word| (word.address, change))
            }
            _ => None,
        };
        let start = self.old_values.address();
        let slots = self.old_values.space().chunks_exact_mut(SLOT_BYTES).zip((start..).step_by(SLOT_BYTES));
        for ((address, change), (slot, host)) in self.steps.iter().map_while(device_word).zip(slots) {
            if self.copier.has_atomics() {
                change.encode(slot);
                self.words.push(Word { address, value: host as u64, kind: WordKind::Atomic });
            } else {
                self.pieces.push(Piece { host, device: address, len: 8 });
            }
        }
        let count = self.words.len() + self.pieces.len();
        self.submit_words()?;
        // SAFETY: the words lie in registered regions, and `old_values` is left alone until the ticket is reached.
        let read = unsafe { self.copier.copy(Direction::ToHost, &mut self.pieces) }?;
        self.reading = Some((count, read.max(self.stepped)));
        self.copier.tend().map(|()| true)
    }

    fn finish_reading(&mut self, count: usize, read: Ticket, regions: &Regions) -> Result<bool> {
        if !self.copier.has_reached(read) {
            return Ok(false);
        }
        self.reading = None;
        self.submit_words()?;
        let mut next = 0;
        for index in 0..count {
            let Action::Signal { to, change, answers } = self.steps[next].action else {
                unreachable!("only signals are read")
            };
            let mut old = u64::from_le_bytes(batch::field(self.old_values.space(), SLOT_BYTES * index));
            if !self.copier.has_atomics() {
                // The steps from here on go their usual way, in which a released region is noticed.
                let Ok(word) = regions.locate_word(to) else { break };
                old = self.words.iter().rfind(|stored| stored.address == word.address).map_or(old, |last| last.value);
                // A comparison that fails stores nothing, so it cannot undo the store with which the owner frees a lock.
                if change.of(old) != old {
                    self.push_signal(word.address, WordKind::Store, change.of(old));
                }
            }
            self.conclude(next, old);
            next += usize::from(answers);
        }
        Ok(true)
    }
}

fn hear(peer: &mut Peer, action: Action) -> Result<Action> {
    peer.heard += 1;
    if peer.heard > QUESTION_LIMIT {
        return Err(Error::remote(format!("more than {QUESTION_LIMIT} gets and flushes are unanswered")));
    }
    Ok(action)
}

/// Copies `data` to `address`, in one store if it is an aligned word that a kernel may be polling.
///
/// # Safety
/// The range must be writable.
unsafe fn write_host(address: usize, data: &[u8]) {
    // SAFETY: the caller's promise, and each atomic is used only where it is aligned.
    unsafe {
        if let (Ok(bytes), 0) = (data.try_into(), address % 8) {
            AtomicU64::from_ptr(address as *mut u64).store(u64::from_ne_bytes(bytes), Ordering::Relaxed);
        } else if let (Ok(bytes), 0) = (data.try_into(), address % 4) {
            AtomicU32::from_ptr(address as *mut u32).store(u32::from_ne_bytes(bytes), Ordering::Relaxed);
        } else {
            std::ptr::copy_nonoverlapping(data.as_ptr(), address as *mut u8, data.len());
        }
    }
}
