//! A NIC with a connection to each peer, made on first use, and batches of frames carried as its messages.
//!
//! The two ends are introduced over a TCP socket, which proves the job's secret. The socket then stays open, since its
//! end is the quickest sign that the peer has gone. It also carries the news of [withdrawals](super::withdrawal).

use std::collections::VecDeque;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::connection::{Connection, Envelope, Purpose};
use super::nic::{Access, Local, Nic, NicEvent, Registered, Work};
use super::withdrawal::{NEWS_LIFETIME, Withdrawal};
use crate::base::error::{Context, Error, Result};
use crate::bootstrap::random;
use crate::net::framed::batch::{Builder, Record, decode};
use crate::net::framed::{Report, Wire, WireEvent};
use crate::net::spans::Spans;
use crate::net::sparse::Sparse;
use crate::net::staging::{Buffer, ENVELOPE_BYTES, Pool};
use crate::net::tcp::Sockets;
use crate::net::{Config, RegionId};

const NOTE_BYTES: usize = 1024;

/// The sockets get one look in this many steps, which keeps system calls off the fast path.
const SOCKET_STEPS: u32 = 8;

const CATCH_UP_LOOKS: usize = 4096;

#[derive(Serialize, Deserialize)]
enum Note {
    /// The sender's end of the connection, and the cookie that it wants to see on messages.
    Open { end: Vec<u8>, cookie: u64 },
    /// The sender has joined our end.
    Joined,
    /// The sender wants no more signals to its registrations with these serial numbers.
    Withdrawn { first: u64, last: u64 },
    /// The sender heeds this many notes of that kind.
    Confirmed { notes: u64 },
}

pub(super) struct Fabric<N: Nic> {
    /// Before the NIC and the buffers, so that they are dropped first.
    send_memory: Registered<N::Guard>,
    receive_memory: Registered<N::Guard>,
    pub nic: N,
    pub sockets: Sockets,
    pub connections: Sparse<Connection>,
    /// What the side route has to tell.
    pub reports: Vec<Report>,
    rank: usize,
    /// Some providers take messages from anyone. Only peers know this.
    cookie: u64,
    active: Vec<usize>,
    /// The receive buffers that the NIC holds, and those that it has yet to take.
    offered: Vec<Option<Buffer>>,
    spare: Pool,
    /// Peers whose socket has closed, and whose last messages may still be with the NIC.
    closing: Vec<(usize, Error)>,
    /// Regions that abandoned work may still touch.
    haunted: Vec<RegionId>,
    note_buffers: Pool,
    unsent_notes: VecDeque<(usize, Note)>,
    /// When the sockets last had no unread note.
    informed: Instant,
    /// The serial numbers of our withdrawn registrations.
    withdrawn: Spans,
    steps: u32,
    chain: Vec<Work>,
    nic_events: Vec<NicEvent>,
    events: VecDeque<WireEvent>,
}

impl<N: Nic> Fabric<N> {
    /// The pool that `sends` come from must outlive the result.
    pub(super) fn new(config: &Config, mut nic: N, sends: &Pool, receives: Pool) -> Result<Self> {
        let (sockets, note_buffers) =
            (Sockets::listen(config, Pool::new(None, 16, NOTE_BYTES)?)?, Pool::new(None, 64, NOTE_BYTES)?);
        let cookie = u64::from_ne_bytes(random()?);
        let mut register = |pool: &Pool| {
            let (address, len) = pool.extent();
            // SAFETY: both pools outlive the guards.
            unsafe { nic.register(address, len as u64, None, Access::ThisRank) }.context("cannot register buffers")
        };
        Ok(Self {
            send_memory: register(sends)?,
            receive_memory: register(&receives)?,
            nic,
            sockets,
            connections: Sparse::new(config.ranks),
            reports: Vec::new(),
            rank: config.rank,
            cookie,
            active: Vec::new(),
            offered: Vec::new(),
            spare: receives,
            closing: Vec::new(),
            haunted: Vec::new(),
            note_buffers,
            unsent_notes: VecDeque::new(),
            informed: Instant::now(),
            withdrawn: Spans::default(),
            steps: 0,
            chain: Vec::new(),
            nic_events: Vec::new(),
            events: VecDeque::new(),
        })
    }

    /// The connection, about to be given work, or why it takes none.
    pub(super) fn activate(&mut self, peer: usize) -> Result<&mut Connection> {
        if let Err(why) = self.open(peer) {
            self.break_off(peer, why);
        }
        let connection = &mut self.connections[peer];
        if connection.gone.is_none() && !std::mem::replace(&mut connection.listed, true) {
            self.active.push(peer);
        }
        connection.gone.clone().map_or(Ok(connection), Err)
    }

    fn open(&mut self, peer: usize) -> Result<()> {
        let connection = &mut self.connections[peer];
        if connection.gone.is_none() && !std::mem::replace(&mut connection.is_open, true) {
            let end = self.nic.open(peer).with_context(|| format!("cannot connect to rank {peer}"))?;
            self.unsent_notes.push_back((peer, Note::Open { end, cookie: self.cookie }));
        }
        Ok(())
    }

    /// Ends a connection. That is an error only if something is lost by it.
    fn end(&mut self, peer: usize, why: Error) {
        if self.connections[peer].gone.is_some() {
            return;
        }
        self.retire(peer);
        let has_stopped = self.nic.abandon(peer);
        let connection = &mut self.connections[peer];
        connection.gone = Some(why.clone());
        let mut lost = false;
        for (purpose, started, delivered) in connection.abandon() {
            match purpose {
                Purpose::Batch(buffer, _) => self.events.push_back(WireEvent::Sent { peer, buffer, delivered }),
                Purpose::Transfer(region) => {
                    lost = true;
                    self.haunted.extend(region.filter(|id| started && !has_stopped && !self.haunted.contains(id)));
                }
                Purpose::Signal(_) | Purpose::Push(_) => lost = true,
            }
        }
        connection.early.drain(..).for_each(|(_, buffer)| self.spare.give(buffer));
        self.reports.extend(lost.then(|| Report::Failed { peer, why: why.clone() }));
        self.events.push_back(WireEvent::Closed { peer, why });
        self.sockets.disconnect(peer);
    }

    fn break_off(&mut self, peer: usize, why: Error) {
        if self.connections[peer].gone.is_none() {
            self.events.push_back(WireEvent::Broken { peer, why: why.clone() });
            self.end(peer, why);
        }
    }

    /// Ends a connection, and reports the peer as failed even if no work of the NIC's is lost.
    pub(super) fn fail(&mut self, peer: usize, why: Error) {
        self.reports.push(Report::Failed { peer, why: why.clone() });
        self.end(peer, why);
    }

    /// Tells the peers that may send to us to drop their signals to a registration.
    pub(super) fn withdraw(&mut self, serial: u64) -> Withdrawal {
        self.withdrawn.insert(serial, serial);
        let mut notes = Vec::new();
        for peer in 0..self.connections.len() {
            if self.connections[peer].cookie.is_some() && self.connections[peer].gone.is_none() {
                notes.push((peer, self.connections[peer].told.tell()));
                self.unsent_notes.push_back((peer, Note::Withdrawn { first: serial, last: serial }));
            }
        }
        // At once, since the wait for an answer starts now.
        self.send_notes();
        Withdrawal { since: Instant::now(), notes }
    }

    pub(super) fn is_over(&self, withdrawal: &Withdrawal) -> bool {
        withdrawal.notes.iter().all(|&(peer, note)| {
            let connection = &self.connections[peer];
            connection.gone.is_some() || connection.told.is_settled(note, withdrawal.since)
        })
    }

    /// Makes sure that no work touches a region any more. Peers to which some was under way fail.
    pub(super) fn forget(&mut self, id: RegionId) {
        let why =
            |peer| Error::invalid_usage(format!("a window was released while a transfer with rank {peer} used it"));
        for peer in self.active.clone() {
            if self.connections[peer].touches(id) {
                self.break_off(peer, why(peer));
            }
        }
        if self.haunted.contains(&id) {
            self.nic.close();
            self.haunted.clear();
            self.closing.clear();
            for peer in 0..self.connections.len() {
                let why = format!("cannot reach rank {peer}: the network was closed to stop a failed transfer");
                self.end(peer, Error::system(why));
            }
        }
    }

    fn retire(&mut self, peer: usize) {
        let connection = &mut self.connections[peer];
        while let Some(purpose) = connection.retire() {
            if let Purpose::Batch(buffer, _) = purpose {
                self.events.push_back(WireEvent::Sent { peer, buffer, delivered: true });
            }
        }
        self.reports.extend(std::iter::from_fn(|| connection.take_flush()).map(|token| Report::Done { peer, token }));
        self.unsent_notes.extend(connection.take_confirmation().map(|notes| (peer, Note::Confirmed { notes })));
    }

    /// Reads all notes that have come, unless that was done just now.
    fn catch_up(&mut self) -> Result<bool> {
        let (now, mut busy) = (Instant::now(), false);
        if now - self.informed > NEWS_LIFETIME {
            // The bound only keeps a flood of stray callers from holding us here.
            for _ in 0..CATCH_UP_LOOKS {
                // After this the next look is at every socket.
                self.sockets.doze(Duration::ZERO);
                if !self.poll_sockets()? {
                    break;
                }
                busy = true;
            }
            self.informed = now;
        }
        Ok(busy)
    }

    /// Starts what can start and reports what has ended.
    pub(super) fn tend(&mut self) -> Result<bool> {
        let (mut busy, mut index) = (!self.active.is_empty() && self.nic.abilities().signals && self.catch_up()?, 0);
        while let Some(&peer) = self.active.get(index) {
            self.retire(peer);
            match self.connections[peer].start(self.rank, peer, &mut self.nic, &mut self.chain) {
                Ok(started) => busy |= started,
                Err(why) => self.end(peer, Error::remote(format!("cannot send to rank {peer}: {why}"))),
            }
            let connection = &mut self.connections[peer];
            connection.listed = connection.backlog() > 0;
            if connection.listed {
                index += 1;
            } else {
                self.active.swap_remove(index);
            }
        }
        Ok(busy || !self.reports.is_empty())
    }

    fn poll_nic(&mut self) -> Result<bool> {
        while let Some(buffer) = self.spare.take() {
            let slot = self.offered.iter().position(Option::is_none).unwrap_or(self.offered.len());
            self.offered.resize_with(self.offered.len().max(slot + 1), || None);
            let local = Local { address: buffer.address() - ENVELOPE_BYTES, ..self.receive_memory.local };
            // SAFETY: the buffer stays in `offered` until it is back, or the NIC is closed.
            if !unsafe { self.nic.receive(slot, local, ENVELOPE_BYTES + buffer.capacity()) }? {
                self.spare.give(buffer);
                break;
            }
            self.offered[slot] = Some(buffer);
        }
        let mut events = std::mem::take(&mut self.nic_events);
        let outcome = self.nic.poll(&mut events).map(|()| !events.is_empty());
        for event in events.drain(..) {
            match event {
                NicEvent::Done { peer, number } => self.connections[peer].finish(number, self.nic.abilities().in_order),
                NicEvent::Failed { peer, why } => self.end(peer, why),
                NicEvent::Received { slot, len } => {
                    self.offered[slot].take().into_iter().for_each(|buffer| self.unwrap_message(buffer, len));
                }
            }
        }
        self.nic_events = events;
        outcome
    }

    /// Hands on a peer's messages in the order in which they were sent.
    fn unwrap_message(&mut self, mut buffer: Buffer, len: usize) {
        let Envelope { cookie, sender: peer, number } = Envelope::read(&mut buffer);
        let sender = self.connections.used_mut(peer).filter(|sender| cookie == self.cookie && sender.gone.is_none());
        let (Some(connection), Some(len)) = (sender, len.checked_sub(ENVELOPE_BYTES)) else {
            return self.spare.give(buffer);
        };
        buffer.len = len;
        connection.early.push((number, buffer));
        self.events.extend(
            std::iter::from_fn(|| connection.next_message()).map(|buffer| WireEvent::Received { peer, buffer }),
        );
    }

    fn poll_sockets(&mut self) -> Result<bool> {
        let mut events = VecDeque::new();
        let busy = self.sockets.poll(&mut events)? || !events.is_empty();
        for event in events {
            match event {
                WireEvent::Sent { buffer, .. } => self.note_buffers.give(buffer),
                WireEvent::Received { peer, buffer } => {
                    if let Err(why) = self.read_note(peer, &buffer) {
                        self.break_off(peer, why);
                    }
                    self.sockets.recycle(buffer);
                }
                WireEvent::Closed { peer, why } => self.closing.push((peer, why)),
                WireEvent::Broken { peer, why } => self.break_off(peer, why),
            }
        }
        self.send_notes();
        Ok(busy)
    }

    fn send_notes(&mut self) {
        while !self.unsent_notes.is_empty()
            && let Some(mut buffer) = self.note_buffers.take()
            && let Some((peer, note)) = self.unsent_notes.pop_front()
        {
            let (mut builder, note) =
                (Builder::new(NOTE_BYTES), postcard::to_stdvec(&note).expect("a note is plain data"));
            let place = builder.push(Record::Reply { len: note.len() as u64 });
            buffer.space()[place].copy_from_slice(&note);
            buffer.len = builder.finish(buffer.space());
            self.sockets.send(peer, buffer);
        }
    }

    fn read_note(&mut self, peer: usize, batch: &Buffer) -> Result<()> {
        let frame = decode(batch.message()).ok().and_then(|mut frames| frames.next()?.ok());
        let connection = &mut self.connections[peer];
        match frame.and_then(|(_, note)| postcard::from_bytes(note).ok()) {
            _ if connection.gone.is_some() => {}
            Some(Note::Open { end, cookie }) if connection.cookie.is_none() => {
                connection.cookie = Some(cookie);
                self.open(peer)?;
                self.nic.join(peer, &end).with_context(|| format!("cannot connect to rank {peer}"))?;
                // The peer sends nothing before it has read that we have joined.
                for (first, last) in self.withdrawn.iter() {
                    self.connections[peer].told.tell();
                    self.unsent_notes.push_back((peer, Note::Withdrawn { first, last }));
                }
                self.unsent_notes.push_back((peer, Note::Joined));
            }
            Some(Note::Joined) if connection.cookie.is_some() => connection.is_ready = true,
            Some(Note::Withdrawn { first, last }) if first <= last => {
                connection.hear(first, last);
                self.retire(peer);
            }
            Some(Note::Confirmed { notes }) => connection.told.confirm(notes),
            _ => return Err(Error::remote(format!("rank {peer} sent a malformed request to connect"))),
        }
        Ok(())
    }

    /// Prepares for sleep. Unless there is work, adds what to watch, and returns for how much of `limit`.
    pub(super) fn doze<'a>(&'a mut self, watched: &mut Vec<BorrowedFd<'a>>, limit: Duration) -> Option<Duration> {
        self.steps = 0;
        // An error that is passed over here comes again at the next step.
        let is_quiet = self.nic.arm() && self.poll_nic() == Ok(false) && self.closing.is_empty();
        if !(is_quiet && self.events.is_empty() && self.reports.is_empty() && self.unsent_notes.is_empty()) {
            return None;
        }
        let (alarm, depth) = (self.nic.alarm(), self.nic.abilities().depth);
        // Nothing announces that a provider has room again, and some announce nothing at all.
        let is_refused = self.active.iter().any(|&peer| self.connections[peer].can_start(depth));
        let must_look = is_refused || (alarm.descriptor.is_none() && !self.active.is_empty());
        let limit = limit.min(alarm.limit).min(if must_look { Duration::from_micros(50) } else { Duration::MAX });
        let (sockets, limit) = self.sockets.doze(limit)?;
        watched.extend(alarm.descriptor.into_iter().chain([sockets]));
        Some(limit)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.active.is_empty() && self.events.is_empty() && self.reports.is_empty() && self.nic.is_idle()
    }
}

impl<N: Nic> Wire for Fabric<N> {
    fn send(&mut self, peer: usize, buffer: Buffer) {
        let (memory, abilities) = (self.send_memory.local, self.nic.abilities());
        match self.activate(peer) {
            Ok(connection) => connection.push_batch(buffer, memory, &abilities),
            Err(_) => self.events.push_back(WireEvent::Sent { peer, buffer, delivered: false }),
        }
    }

    fn poll(&mut self, events: &mut VecDeque<WireEvent>) -> Result<bool> {
        let (mut busy, nic_had_news) = (self.tend()?, self.poll_nic()?);
        // A NIC that has buffers and puts nothing in them holds nothing more.
        if !nic_had_news && !self.closing.is_empty() && self.offered.iter().any(Option::is_some) {
            std::mem::take(&mut self.closing).into_iter().for_each(|(peer, why)| self.end(peer, why));
        }
        busy |= nic_had_news;
        if self.steps == 0 || !self.unsent_notes.is_empty() {
            busy |= self.poll_sockets()?;
        }
        self.steps = (self.steps + 1) % SOCKET_STEPS;
        busy |= self.tend()?;
        events.append(&mut self.events);
        Ok(busy)
    }

    fn recycle(&mut self, buffer: Buffer) {
        self.spare.give(buffer);
    }

    fn disconnect(&mut self, peer: usize) {
        self.end(peer, Error::remote(format!("the connection to rank {peer} was given up")));
    }
}

impl<N: Nic> Drop for Fabric<N> {
    fn drop(&mut self) {
        self.nic.close();
    }
}
