//! Packs queued operations into batches and sends each once its data has left the device. While one batch is on the
//! wire the next ones are being copied.

use std::collections::VecDeque;

use super::Wire;
use super::batch::{ATOMIC_BYTES, Builder, RECORD_BYTES, Record, largest_payload};
use super::peer::{Answer, Awaited, Ending, Flight, Peer, Peers, QUESTION_LIMIT, Question};
use crate::base::error::{Context, Result};
use crate::net::regions::Regions;
use crate::net::staging::{Attachment, Buffer, Copier, Direction, Gpu, Piece, Pool, Ticket};
use crate::net::{Op, Place, RegionId};

/// A peer that does not read holds no more buffers than this.
const BATCHES_PER_PEER: usize = 4;

/// A put up to this size moves to the next batch whole, which spares it a second record and copy.
const LARGEST_UNSPLIT: u64 = 16 << 10;

/// Below this, a copy costs less than the receiver's extra system call.
const SMALLEST_ATTACHED: u64 = 16 << 10;

pub(super) struct Outbound {
    // First, so that its copies end before their buffers are dropped.
    copier: Copier,
    staging: VecDeque<Staging>,
    pool: Pool,
    packer: Packer,
}

struct Staging {
    peer: usize,
    buffer: Buffer,
    ticket: Ticket,
}

impl Outbound {
    pub(super) fn new(gpu: Option<&dyn Gpu>, mut pool: Pool) -> Result<Self> {
        let sample = pool.take().expect("a pool has buffers");
        let capacity = sample.capacity();
        pool.give(sample);
        let packer =
            Packer { builder: Builder::new(capacity), pieces: Vec::new(), sorts: gpu.is_some(), attaches: false };
        Ok(Self { copier: Copier::new(gpu)?, staging: VecDeque::new(), pool, packer })
    }

    pub(super) fn send(&mut self, peers: &mut Peers, regions: &Regions, wire: &mut impl Wire) -> Result<bool> {
        self.packer.attaches = wire.takes_attachments();
        let mut busy = false;
        if peers.has_news() {
            peers.clear_news();
            let mut fruitless = 0;
            while fruitless < peers.active_count()
                && let Some(buffer) = self.pool.take()
            {
                let rank = peers.next_active();
                let built = self.build(rank, peers, regions, buffer)?;
                fruitless = if built { 0 } else { fruitless + 1 };
                busy |= built;
            }
        }
        self.copier.tend()?;
        while let Some(front) = self.staging.front()
            && self.copier.has_reached(front.ticket)
            && let Some(Staging { peer, buffer, .. }) = self.staging.pop_front()
        {
            peers[peer].batches_staged += 1;
            wire.send(peer, buffer);
            busy = true;
        }
        Ok(busy)
    }

    fn build(&mut self, rank: usize, peers: &mut Peers, regions: &Regions, mut buffer: Buffer) -> Result<bool> {
        let peer = &mut peers[rank];
        let packed = self.packer.pack(peer, regions, &mut buffer);
        let built = !self.packer.builder.is_empty();
        if built {
            buffer.len = self.packer.builder.finish(buffer.space());
            peer.batches_built += 1;
            let (is_ours, has_attachments) = (*packed.as_ref().unwrap_or(&true), !buffer.attachments.is_empty());
            peer.in_flight.push_back(Flight { is_ours, has_attachments });
            // SAFETY: the pieces lie in registered regions, whose release waits for the copier, and in the buffer,
            // which stays in `staging` until the ticket is reached.
            let ticket = unsafe { self.copier.copy(Direction::ToHost, &mut self.packer.pieces) }?;
            self.copier.tend()?;
            self.staging.push_back(Staging { peer: rank, buffer, ticket });
        } else {
            self.pool.give(buffer);
        }
        if let Err(why) = packed.with_context(|| format!("cannot read data for rank {rank}")) {
            peers.end(rank, Ending::Broken(why));
        }
        Ok(built)
    }

    pub(super) fn reclaim(&mut self, peers: &mut Peers, rank: usize, buffer: Buffer, delivered: bool) {
        self.pool.give(buffer);
        let peer = peers.activate(rank);
        let flight = peer.in_flight.pop_front().expect("the wire returns only what it was given");
        peer.lost |= flight.is_ours && !delivered;
    }

    /// Afterwards no batch here touches the region.
    pub(super) fn let_go(&mut self, id: RegionId) -> Result<()> {
        self.staging.iter_mut().for_each(|staging| staging.buffer.let_go(id));
        self.copier.finish()
    }

    pub(super) fn is_copying(&self) -> bool {
        !self.staging.is_empty()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.pool.is_full()
    }
}

/// Fills one batch.
struct Packer {
    builder: Builder,
    /// The device copies that the batch needs.
    pieces: Vec<Piece>,
    sorts: bool,
    attaches: bool,
}

impl Packer {
    /// Returns whether the batch holds operations of ours.
    fn pack(&mut self, peer: &mut Peer, regions: &Regions, buffer: &mut Buffer) -> Result<bool> {
        let may_send = !peer.is_gone() && peer.in_flight.len() < BATCHES_PER_PEER;
        if may_send {
            self.pack_answers(peer, regions, buffer)?;
        }
        let (mut ours, mut sorted) = (false, 0usize);
        while let Some(&op) = peer.queue.front() {
            if let Op::Notify { token } = op {
                let batches = peer.batches_built + u64::from(ours);
                peer.awaited.push_back(Awaited { token, batches, answers: peer.last_landing });
                peer.queue.pop_front();
                continue;
            }
            let Some(room) = self.builder.room().filter(|_| may_send) else { break };
            if self.sorts && sorted == 0 && destination(&op).is_some() {
                sorted = sort_leading_puts(&mut peer.queue, room);
                continue;
            }
            if !self.pack_op(op, room, peer, regions, buffer)? {
                break;
            }
            (ours, sorted) = (true, sorted.saturating_sub(1));
        }
        Ok(ours)
    }

    fn pack_answers(&mut self, peer: &mut Peer, regions: &Regions, buffer: &mut Buffer) -> Result<()> {
        while let (Some(&answer), Some(room)) = (peer.owed.front(), self.builder.room()) {
            match answer {
                Answer::Data { len, .. } if len > room => break,
                Answer::Data { place, len } => self.pack_data(Record::Reply { len }, place, len, regions, buffer)?,
                Answer::Value(_) if room == 0 => break,
                Answer::Value(value) => {
                    buffer.space()[self.builder.push(Record::Reply { len: 8 })].copy_from_slice(&value.to_le_bytes());
                }
                Answer::Flushed => drop(self.builder.push(Record::Flushed)),
            }
            peer.owed.pop_front();
            peer.heard -= 1;
        }
        Ok(())
    }

    /// Packs all or the start of the operation at the queue's front. Returns false if it has to wait.
    fn pack_op(&mut self, op: Op, room: u64, peer: &mut Peer, regions: &Regions, buffer: &mut Buffer) -> Result<bool> {
        let may_ask = peer.unanswered() < QUESTION_LIMIT;
        let rest = match op {
            Op::Put { to, from, len }
                if len <= room || (len > LARGEST_UNSPLIT && room > 0) || self.builder.is_empty() =>
            {
                // Splitting on a round size keeps the later parts as aligned as the first.
                let part = if len > room && room > 4096 { room / 4096 * 4096 } else { len.min(room) };
                let source = regions.locate(from, part)?;
                // A region is of the same kind on all ranks.
                let is_to_host = || regions.locate(Place { offset: 0, ..to }, 0).is_ok_and(|ours| ours.is_host());
                if self.attaches && part >= SMALLEST_ATTACHED && source.is_host() && is_to_host() {
                    self.builder.push(Record::Attached { to, len: part });
                    buffer.attachments.push(Attachment {
                        region: from.region,
                        address: source.address,
                        len: part as usize,
                    });
                } else {
                    self.pack_data(Record::Put { to, len: part }, from, part, regions, buffer)?;
                }
                op.after(part)
            }
            Op::PutInline { to, bytes, len } if room > 0 => {
                let data = self.builder.push(Record::Put { to, len: len.into() });
                buffer.space()[data].copy_from_slice(&bytes[..len.into()]);
                None
            }
            Op::Get { to, from, len } if may_ask => {
                let part = len.min(largest_payload(buffer.capacity()));
                self.builder.push(Record::Get { from, len: part });
                ask(peer, Question::Get { place: to, len: part });
                (peer.last_get, peer.last_landing) = (peer.questions, peer.questions);
                op.after(part)
            }
            // The peer may take a signal as leave to overwrite what earlier gets read.
            Op::Add { to, value } if peer.answers >= peer.last_get => {
                self.builder.push(Record::Add { to, value });
                None
            }
            Op::Store { to, value } if peer.answers >= peer.last_get => {
                self.builder.push(Record::Store { to, value });
                None
            }
            Op::Atomic { word, slot } if may_ask && room >= ATOMIC_BYTES && peer.answers >= peer.last_get => {
                self.pack_data(Record::Atomic { word }, slot, ATOMIC_BYTES, regions, buffer)?;
                ask(peer, Question::Get { place: slot, len: 8 });
                peer.last_landing = peer.questions;
                None
            }
            Op::Flush { token } if may_ask => {
                self.builder.push(Record::Flush);
                ask(peer, Question::Flush);
                peer.awaited.push_back(Awaited { token, batches: 0, answers: peer.questions });
                None
            }
            _ => return Ok(false),
        };
        match rest {
            Some(rest) => peer.queue[0] = rest,
            None => drop(peer.queue.pop_front()),
        }
        Ok(true)
    }

    fn pack_data(&mut self, record: Record, from: Place, len: u64, regions: &Regions, into: &mut Buffer) -> Result<()> {
        let source = regions.locate(from, len)?;
        let data = self.builder.push(record);
        if source.is_host() {
            let data = &mut into.space()[data];
            // SAFETY: the source lies in a registered region, and no region covers our buffers.
            unsafe { std::ptr::copy_nonoverlapping(source.address as *const u8, data.as_mut_ptr(), data.len()) };
        } else if len > 0 {
            self.pieces.push(Piece { host: into.address() + data.start, device: source.address, len: data.len() });
        }
        Ok(())
    }
}

fn ask(peer: &mut Peer, question: Question) {
    peer.asked.push_back(question);
    peer.questions += 1;
}

fn destination(op: &Op) -> Option<(Place, u64)> {
    match *op {
        Op::Put { to, len, .. } => Some((to, len)),
        Op::PutInline { to, len, .. } => Some((to, len.into())),
        _ => None,
    }
}

/// Threads of a kernel post in any order. Sorting the puts that the batch will take lets those that adjoin
/// become one copy. Returns how many were sorted, which is at least one.
fn sort_leading_puts(queue: &mut VecDeque<Op>, room: u64) -> usize {
    let mut bytes = 0;
    let fits = |&(_, len): &(Place, u64)| {
        let starts_inside = bytes <= room;
        bytes += len + RECORD_BYTES as u64;
        starts_inside
    };
    let count = queue.iter().map_while(destination).take_while(fits).count();
    if queue.as_slices().0.len() < count {
        queue.make_contiguous();
    }
    queue.as_mut_slices().0[..count].sort_by_key(|op| destination(op).map(|(to, _)| to));
    count
}
