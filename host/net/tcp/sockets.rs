//! The sockets under one stream: a listener, and a connection to each peer, made on first use.
//!
//! A rank writes to a peer on the first connection that it had with it, whoever called. If both call at once there are
//! two, each used in one direction, and every small message then costs an acknowledgement of its own. So the higher
//! rank retires its call: it ends its writing, and moves to the other connection once the peer has read to that end
//! and closed.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::net::{IpAddr, Shutdown, SocketAddr};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::epoll::{self, EventData, EventFlags};
use serde::{Deserialize, Serialize};
use socket2::{Domain, Socket, Type};

use super::link::{Link, Received};
use super::listener::Listener;
use crate::base::error::{Cause, Context, Error, Result};
use crate::bootstrap::{Greeter, Greeting, Nonce};
use crate::net::framed::{Wire, WireEvent};
use crate::net::regions::Regions;
use crate::net::staging::{Buffer, Pool};
use crate::net::{Config, Region, RegionId};

const LISTENER: u64 = u64::MAX;

/// How long a caller has to prove itself, and how many may be trying beside the ranks themselves.
const GREETING_LIMIT: Duration = Duration::from_secs(60);
pub(super) const SPARE_CALLERS: usize = 16;

/// How long after a peer's last connection has ended another may still turn up with its final batches.
pub(super) const CLOSING_GRACE: Duration = Duration::from_millis(50);

/// How long closing waits for the kernel to send what it holds.
const LINGER: Duration = Duration::from_secs(1);

/// Between two looks at all sockets, the one that spoke last is read this often. That saves a call on each reply.
const DIRECT_READS: u32 = 7;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::net) struct SocketAddress {
    pub(super) port: u16,
    pub(super) nonce: Nonce,
}

#[derive(Clone, Copy, Default)]
struct Contact {
    /// Its listener, and the challenge that goes with it.
    address: Option<(SocketAddr, Nonce)>,
    /// The connection that we write on.
    writer: Option<u64>,
    /// The connection that it made, which may have ended.
    its_call: Option<u64>,
    unreachable: bool,
}

pub(in crate::net) struct Sockets {
    rank: usize,
    poller: OwnedFd,
    listener: Listener,
    peer_ips: Vec<IpAddr>,
    greeter: Greeter,
    contacts: Vec<Contact>,
    links: BTreeMap<u64, Link>,
    next_link: u64,
    /// Callers that have not proved themselves, oldest first, with their deadlines.
    strangers: VecDeque<(u64, Instant)>,
    /// Connections with a batch that found no buffer.
    starved: VecDeque<u64>,
    closing: VecDeque<(usize, Instant)>,
    last_speaker: u64,
    direct_reads: u32,
    pool: Pool,
    /// Where attachments may land.
    regions: Regions,
    events: VecDeque<WireEvent>,
    moved: bool,
}

impl Sockets {
    /// Receives into the buffers of `pool`.
    pub(in crate::net) fn listen(config: &Config, pool: Pool) -> Result<Self> {
        crate::base::faults::step("net-listen")?;
        let listener = Listener::open(config)?;
        let greeter = Greeter::new(config.secret.clone(), config.rank)?;
        Ok(Self {
            rank: config.rank,
            poller: epoll::create(epoll::CreateFlags::CLOEXEC).context("cannot watch sockets")?,
            listener,
            peer_ips: config.routes.iter().map(|&(_, theirs)| theirs).collect(),
            greeter,
            contacts: vec![Contact::default(); config.ranks],
            links: BTreeMap::new(),
            next_link: 0,
            strangers: VecDeque::new(),
            starved: VecDeque::new(),
            closing: VecDeque::new(),
            last_speaker: LISTENER,
            direct_reads: 0,
            pool,
            regions: Regions::default(),
            events: VecDeque::new(),
            moved: false,
        })
    }

    pub(in crate::net) fn address(&self) -> SocketAddress {
        SocketAddress { port: self.listener.bound.port(), nonce: self.greeter.nonce() }
    }

    /// Callers wait in the listener's queue until now, since greeting them takes their addresses.
    pub(in crate::net) fn introduce(&mut self, addresses: Vec<Option<SocketAddress>>) -> Result<()> {
        for ((contact, address), &ip) in self.contacts.iter_mut().zip(addresses).zip(&self.peer_ips) {
            contact.address = address.map(|address| (SocketAddr::new(ip, address.port), address.nonce));
        }
        epoll::add(&self.poller, &self.listener.socket, EventData::new_u64(LISTENER), EventFlags::IN)
            .context("cannot watch the listener")
    }

    /// # Safety
    /// The region must stay mapped until it is released or the sockets are dropped.
    pub(super) unsafe fn register(&mut self, id: RegionId, region: Region) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.regions.insert(id, region) }
    }

    pub(super) fn release(&mut self, id: RegionId) {
        self.regions.remove(id);
        self.links.values_mut().for_each(|link| link.let_go(id));
    }

    /// Prepares for sleep. Unless there is work, returns what to watch, and for how much of `limit`.
    pub(in crate::net) fn doze(&mut self, limit: Duration) -> Option<(BorrowedFd<'_>, Duration)> {
        self.direct_reads = 0;
        let deadlines = self.strangers.front().map(|stranger| stranger.1).into_iter();
        let deadlines = deadlines.chain(self.closing.front().map(|closing| closing.1));
        let limit = deadlines.map(|at| at.saturating_duration_since(Instant::now())).fold(limit, Duration::min);
        (self.events.is_empty() && self.starved.is_empty()).then(|| (self.poller.as_fd(), limit))
    }

    fn adopt(&mut self, socket: Socket, peer: Option<usize>) -> io::Result<u64> {
        socket.set_tcp_nodelay(true)?;
        self.next_link += 1;
        epoll::add(&self.poller, &socket, EventData::new_u64(self.next_link), EventFlags::IN)?;
        self.links.insert(self.next_link, Link::new(socket, peer));
        Ok(self.next_link)
    }

    fn call(&mut self, peer: usize) -> io::Result<()> {
        let (listener, nonce) =
            self.contacts[peer].address.ok_or_else(|| io::Error::other("its address is not known"))?;
        let socket = Socket::new(Domain::for_address(listener), Type::STREAM.nonblocking(), None)?;
        match socket.connect(&listener.into()) {
            Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => return Err(error),
            _ => {}
        }
        let (id, greeting) = (self.adopt(socket, Some(peer))?, self.greeter.greeting(nonce, true));
        let sealer = self.greeter.sealer(nonce, true);
        self.link(id).greet(greeting, sealer);
        self.contacts[peer].writer = Some(id);
        Ok(())
    }

    fn accept(&mut self) -> Result<()> {
        for _ in 0..SPARE_CALLERS {
            let Some(socket) = self.listener.next_caller()? else { break };
            let id = self.adopt(socket, None).context("cannot watch a connection")?;
            self.strangers.push_back((id, Instant::now() + GREETING_LIMIT));
            self.read(id);
        }
        Ok(())
    }

    fn link(&mut self, id: u64) -> &mut Link {
        self.links.get_mut(&id).expect("the connection is open")
    }

    fn write(&mut self, id: u64) {
        let Some((peer, link)) = self.links.get_mut(&id).and_then(|link| Some((link.peer?, link))) else { return };
        match link.write(|buffer| self.events.push_back(WireEvent::Sent { peer, buffer, delivered: true })) {
            Err(error) if !link.has_written && !link.greeted => return self.close(id, Some(error)),
            // The peer's last batches may still be unread, so the connection stays until reading ends it.
            Err(_) => self.events.extend(link.abandon_writes().map(|buffer| undelivered(peer, buffer))),
            Ok(()) => {}
        }
        if link.watches_room != link.has_unsent() {
            link.watches_room = link.has_unsent();
            let flags = if link.watches_room { EventFlags::IN | EventFlags::OUT } else { EventFlags::IN };
            if let Err(error) = epoll::modify(&self.poller, &link.socket, EventData::new_u64(id), flags) {
                self.close(id, Some(error.into()));
            }
        }
        self.retire_crossed_call(peer);
    }

    fn retire_crossed_call(&mut self, peer: usize) {
        if let Contact { writer: Some(ours), its_call: Some(theirs), .. } = self.contacts[peer]
            && ours != theirs
            && self.rank > peer
            && let Some(link) = self.links.get_mut(&ours)
        {
            link.retire_if_quiet();
        }
    }

    /// Closes a connection that the peer has closed. It has read all of a retired one, so what has waited there may
    /// now follow on the peer's call.
    fn end(&mut self, id: u64) {
        let link = self.link(id);
        if let Some(peer) = link.peer.filter(|_| link.is_retired())
            && let Some(theirs) = self.contacts[peer].its_call.filter(|theirs| self.links.contains_key(theirs))
        {
            self.contacts[peer].writer = Some(theirs);
            let waiting: Vec<_> = self.link(id).abandon_writes().collect();
            waiting.into_iter().for_each(|batch| self.send(peer, batch));
        }
        self.close(id, None);
    }

    fn read(&mut self, id: u64) {
        while let Some(link) = self.links.get_mut(&id) {
            match link.read(&mut self.pool, &self.regions, &mut self.moved) {
                Ok(Received::Batch(buffer)) => {
                    let peer = link.peer.expect("a greeting names the peer");
                    self.last_speaker = id;
                    self.events.push_back(WireEvent::Received { peer, buffer });
                }
                Ok(Received::Greeting(greeting)) => self.admit(id, &greeting),
                Ok(Received::Starved) if !self.starved.contains(&id) => return self.starved.push_back(id),
                Ok(Received::Nothing | Received::Starved) => return,
                Ok(Received::End) => self.end(id),
                Err(error) => self.close(id, Some(error)),
            }
        }
    }

    fn admit(&mut self, id: u64, greeting: &Greeting) {
        let called = self.link(id).peer;
        let admitted = self.greeter.sender(greeting, called.is_none()).and_then(|rank| {
            let contact = self.contacts.get(rank)?;
            // A rank calls once, so a recorded greeting is of no use to anyone.
            called.map_or(contact.its_call.is_none(), |called| called == rank).then_some((rank, contact.address?))
        });
        let Some((peer, (_, nonce))) = admitted else {
            return self.close(id, Some(io::Error::other("what answers there does not hold the job's secret")));
        };
        let link = self.links.get_mut(&id).expect("the connection is open");
        (link.peer, link.greeted, link.opener) = (Some(peer), true, self.greeter.opener(peer, called.is_none()));
        if called.is_none() {
            link.greet(self.greeter.greeting(nonce, false), self.greeter.sealer(nonce, false));
            self.contacts[peer].its_call = Some(id);
            self.contacts[peer].writer.get_or_insert(id);
            self.strangers.retain(|&(stranger, _)| stranger != id);
            self.write(id);
        }
        self.retire_crossed_call(peer);
    }

    fn close(&mut self, id: u64, cause: Option<io::Error>) {
        let Some(mut link) = self.links.remove(&id) else { return };
        // A forked child may hold the socket open, and then closing ours would neither unwatch nor end it.
        let _ = epoll::delete(&self.poller, &link.socket);
        let _ = link.socket.shutdown(Shutdown::Both);
        let was_cut_short = link.is_inside_a_batch();
        link.abandon_read().into_iter().for_each(|buffer| self.pool.give(buffer));
        let Some(peer) = link.peer else {
            self.strangers.retain(|&(stranger, _)| stranger != id);
            return log!(DEBUG, "dropped a stray client of {}", self.listener.bound);
        };
        self.contacts[peer].unreachable |= self.contacts[peer].writer == Some(id);
        let is_hangup = |error: &io::Error| matches!(error.kind(), ErrorKind::ConnectionReset | ErrorKind::BrokenPipe);
        match cause.filter(|error| !is_hangup(error)) {
            Some(error) => self.broken(peer, link.greeted, error),
            None if !link.greeted => self.broken(peer, false, io::Error::other("it hung up without an answer")),
            None if was_cut_short => self.broken(peer, true, io::Error::other("it ended in the middle of a batch")),
            None => self.closing.push_back((peer, Instant::now() + CLOSING_GRACE)),
        }
        self.events.extend(link.abandon_writes().map(|buffer| undelivered(peer, buffer)));
    }

    fn broken(&mut self, peer: usize, was_connected: bool, error: io::Error) {
        let place = self.contacts[peer].address.map_or(String::new(), |(listener, _)| format!(" at {listener}"));
        let cause = error.into_error();
        let why = Error::remote(match was_connected {
            true => format!("the connection to rank {peer}{place} has failed: {cause}"),
            false => format!(
                "cannot connect to rank {peer}{place}: {cause}; if that rank is alive, check the firewall, or choose \
                 another interface with NCCL_SOCKET_IFNAME"
            ),
        });
        self.contacts[peer].unreachable = true;
        self.events.push_back(WireEvent::Broken { peer, why });
    }

    fn look_at_all(&mut self) -> Result<()> {
        let mut ready = [MaybeUninit::uninit(); 64];
        let ready = match epoll::wait(&self.poller, &mut ready, Some(&Default::default())) {
            Err(rustix::io::Errno::INTR) => return Ok(()),
            outcome => outcome.context("cannot watch sockets")?.0,
        };
        for &mut epoll::Event { flags, data, .. } in ready {
            if data.u64() == LISTENER {
                self.accept()?;
                continue;
            }
            if flags.contains(EventFlags::OUT) {
                self.moved = true;
                self.write(data.u64());
            }
            if flags != EventFlags::OUT {
                self.read(data.u64());
            }
        }
        self.expire();
        Ok(())
    }

    fn expire(&mut self) {
        while let Some(&(id, deadline)) = self.strangers.front()
            && (self.strangers.len() > self.contacts.len() + SPARE_CALLERS || deadline <= Instant::now())
        {
            self.close(id, None);
        }
        while let Some(&(peer, deadline)) = self.closing.front()
            && deadline <= Instant::now()
        {
            self.closing.pop_front();
            // If another connection is left, its end will come here too.
            if !self.links.values().any(|link| link.peer == Some(peer)) {
                self.contacts[peer].unreachable = true;
                let why = Error::remote(format!("rank {peer} has closed its connection: it has ended or failed"));
                self.events.push_back(WireEvent::Closed { peer, why });
            }
        }
    }
}

fn undelivered(peer: usize, buffer: Buffer) -> WireEvent {
    WireEvent::Sent { peer, buffer, delivered: false }
}

impl Wire for Sockets {
    fn send(&mut self, peer: usize, buffer: Buffer) {
        if let Contact { writer: None, unreachable: false, .. } = self.contacts[peer]
            && let Err(error) = self.call(peer)
        {
            self.broken(peer, false, error);
        }
        let Contact { writer: Some(id), unreachable: false, .. } = self.contacts[peer] else {
            return self.events.push_back(undelivered(peer, buffer));
        };
        let link = self.link(id);
        link.queue(buffer);
        if !link.watches_room {
            self.write(id);
        }
    }

    fn takes_attachments(&self) -> bool {
        true
    }

    fn poll(&mut self, events: &mut VecDeque<WireEvent>) -> Result<bool> {
        for id in std::mem::take(&mut self.starved) {
            self.read(id);
        }
        if self.direct_reads > 0 && self.links.contains_key(&self.last_speaker) {
            self.direct_reads -= 1;
            self.read(self.last_speaker);
        } else {
            self.direct_reads = DIRECT_READS;
            self.look_at_all()?;
        }
        events.append(&mut self.events);
        Ok(std::mem::take(&mut self.moved))
    }

    fn recycle(&mut self, buffer: Buffer) {
        self.pool.give(buffer);
    }

    fn disconnect(&mut self, peer: usize) {
        self.contacts[peer].unreachable = true;
        let theirs = self.links.iter().filter(|(_, link)| link.peer == Some(peer)).map(|(&id, _)| id);
        theirs.collect::<Vec<_>>().into_iter().for_each(|id| self.close(id, None));
    }
}

impl Drop for Sockets {
    fn drop(&mut self) {
        let (deadline, loopback) = (Instant::now() + LINGER, self.listener.bound.ip().is_loopback());
        while !self.links.is_empty() {
            self.links.retain(|_, link| {
                let stays = link.is_still_sending(loopback) && Instant::now() < deadline;
                if !stays {
                    let _ = link.socket.shutdown(Shutdown::Write);
                }
                stays
            });
            std::thread::sleep(Duration::from_micros(if self.links.is_empty() { 0 } else { 200 }));
        }
    }
}
