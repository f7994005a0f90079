//! A plug-in dressed as a NIC that can write to a peer's memory.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use symlane_device_api::net_plugin::{PTR_CUDA, PTR_DMABUF};

use super::comm::{Dial, Duplex};
use super::control::MESSAGE_BYTES;
use super::incoming::{DEPTH, Slot};
use super::link::{Link, Shared};
use super::logger::trying;
use super::memory::{PIECE_BYTES, Range};
use super::session::{Session, locality};
use crate::base::error::{Error, Result};
use crate::net::nearness::Locality;
use crate::net::rdma::BATCH_BYTES;
use crate::net::rdma::nic::{Abilities, Access, Alarm, Local, Nic, NicEvent, Registered, Remote, Work};
use crate::net::staging::{ENVELOPE_BYTES, Gpu};

/// Up to this size, a put and its signal fit in one control message, which saves two round trips.
const LARGEST_FRAMED_PUT: u64 = 4096;

const LOOPBACK_LIMIT: Duration = Duration::from_secs(15);
const POLL_PAUSE: Duration = Duration::from_micros(100);

/// The links are dropped before the memory that they share.
pub(super) struct Endpoint {
    links: BTreeMap<usize, Link>,
    /// A connection to ourselves, on which windows are tried before a peer relies on them.
    loopback: Option<Result<Duplex>>,
    shared: Shared,
    session: Arc<Session>,
    abilities: Abilities,
    /// How long closing waits for the peers' goodbyes.
    linger: Duration,
    /// The peer that gets the first pick of the slots.
    cursor: usize,
    failures: Vec<NicEvent>,
    last_move: Instant,
}

impl Endpoint {
    pub(super) fn new(session: Arc<Session>, linger: Duration) -> Result<Self> {
        let longest = session.properties.max_bytes.min(PIECE_BYTES) / MESSAGE_BYTES * MESSAGE_BYTES;
        if longest == 0 {
            return Err(Error::system(format!("it takes messages of only {} bytes", session.properties.max_bytes)));
        }
        let abilities = Abilities {
            in_order: false,
            one_sided: true,
            values: false,
            reads: false,
            signals: false,
            framed_from_host: LARGEST_FRAMED_PUT,
            framed_from_gpu: LARGEST_FRAMED_PUT,
            longest: longest as u64,
            batch_bytes: BATCH_BYTES.min(longest - ENVELOPE_BYTES),
            depth: DEPTH,
        };
        let (links, shared, last_move) = (BTreeMap::new(), Shared::default(), Instant::now());
        Ok(Self {
            links,
            loopback: None,
            shared,
            session,
            abilities,
            linger,
            cursor: 0,
            failures: Vec::new(),
            last_move,
        })
    }

    fn connect_to_self(session: &Arc<Session>) -> Result<Duplex> {
        let ((mut dial, handle), start) = (Dial::listen(session)?, Instant::now());
        dial.call(&handle)?;
        while !dial.poll()? {
            if start.elapsed() > LOOPBACK_LIMIT {
                return Err(Error::system("the plug-in does not connect to itself"));
            }
            std::thread::sleep(POLL_PAUSE);
        }
        Ok(dial.finish())
    }

    /// Finds out whether the plug-in takes a window, and how. Where registrations are global this one stays, which makes
    /// those for each peer quick.
    ///
    /// # Safety
    /// As for [`Nic::register`].
    unsafe fn try_window(&mut self, range: &mut Range, gpu: Option<&dyn Gpu>) -> Result<()> {
        let device = &self.session.properties;
        // With any other type, a kernel of NCCL's has to unpack what arrives in a GPU.
        if gpu.is_some() && (device.ptr_support & (PTR_CUDA | PTR_DMABUF) == 0 || device.device_type != 0) {
            return Err(Error::system(format!("{} does not reach GPU memory", self.kind())));
        }
        let loopback = self.loopback.get_or_insert_with(|| Self::connect_to_self(&self.session));
        let comm = &mut loopback.as_mut().map_err(|why| why.clone())?.receive;
        if let Some(gpu) = gpu.filter(|_| device.ptr_support & PTR_DMABUF != 0) {
            range.export(gpu);
        }
        // SAFETY: the caller's promise, and no request uses this connection.
        unsafe {
            if range.dma_buf.is_none() || comm.register(range).is_err() {
                range.dma_buf = None;
                if gpu.is_some() && device.ptr_support & PTR_CUDA == 0 {
                    return Err(Error::system("the plug-in reaches GPU memory only by dma-buf, which has failed"));
                }
                comm.register(range)?;
            }
            if !device.reg_is_global {
                comm.deregister(range.key);
            }
        }
        Ok(())
    }

    fn fail(&mut self, peer: usize, cause: &Error) {
        self.abandon(peer);
        let why = Error::remote(format!("a transfer with rank {peer} failed on {}: {cause}", self.describe()));
        // If nothing of ours is lost, only the peer gets an error, and it cannot know the cause.
        if !cause.is_remote() {
            log!(WARN, "{why}");
        }
        self.failures.push(NicEvent::Failed { peer, why });
    }
}

impl Nic for Endpoint {
    type Guard = ();

    fn kind(&self) -> String {
        format!("plug-in {}", self.session.context.plugin.name)
    }

    fn describe(&self) -> String {
        format!("{} (version {}) on {}", self.kind(), self.session.context.plugin.version, self.session.properties.name)
    }

    fn abilities(&self) -> Abilities {
        self.abilities
    }

    fn locality(&self) -> Locality {
        locality(&self.session.properties)
    }

    unsafe fn register(
        &mut self,
        address: usize,
        len: u64,
        gpu: Option<&dyn Gpu>,
        access: Access,
    ) -> Result<Registered<()>> {
        let (key, is_host) = (self.shared.ranges.new_key(), gpu.is_none());
        let mut range = Range::of_host(key, (address, len as usize));
        (range.is_host, range.is_for_peers) = (is_host, access != Access::ThisRank);
        if range.is_for_peers {
            // SAFETY: the caller's promise.
            trying(|| unsafe { self.try_window(&mut range, gpu) })?;
        }
        self.shared.ranges.insert(range);
        let remote = Remote { address: address as u64, key: key as u64 };
        Ok(Registered { local: Local { address, key, is_host }, remote, _guard: () })
    }

    fn deregister(&mut self, Local { key, .. }: Local) {
        let writers: Vec<usize> = self.links.iter().filter(|(_, link)| link.uses(key)).map(|(&peer, _)| peer).collect();
        for peer in writers {
            self.fail(peer, &Error::invalid_usage("a window was deregistered while that rank wrote to it"));
        }
        // SAFETY: the links that received into it have stopped, and the transport has abandoned those that sent from it.
        unsafe {
            self.links.values_mut().for_each(|link| link.deregister(key));
            self.loopback.iter_mut().flatten().for_each(|loopback| loopback.receive.deregister(key));
        }
        self.shared.ranges.remove(key);
    }

    fn open(&mut self, peer: usize) -> Result<Vec<u8>> {
        let (link, ours) = Link::open(&self.session)?;
        self.links.insert(peer, link);
        Ok(ours)
    }

    fn join(&mut self, peer: usize, theirs: &[u8]) -> Result<()> {
        self.last_move = Instant::now();
        self.links.get_mut(&peer).map_or(Ok(()), |link| link.join(theirs))
    }

    fn abandon(&mut self, peer: usize) -> bool {
        self.links.get_mut(&peer).into_iter().for_each(|link| link.stop(&mut self.shared));
        true
    }

    fn close(&mut self) {
        let links = std::mem::take(&mut self.links).into_values();
        let (mut answered, mut silent): (Vec<_>, Vec<_>) = links.partition(Link::is_answered);
        answered.iter_mut().chain(&mut silent).for_each(|link| link.stop(&mut self.shared));
        let start = Instant::now();
        // The peer may have gone, which is no cause for a warning.
        trying(|| {
            while !answered.is_empty() && start.elapsed() < self.linger {
                answered.retain_mut(Link::take_leave);
                std::thread::sleep(POLL_PAUSE);
            }
            drop((answered, silent));
        });
        self.loopback = None;
    }

    unsafe fn post(&mut self, peer: usize, work: &[Work]) -> Result<usize> {
        self.links.get_mut(&peer).ok_or_else(|| Error::system("the plug-in is closed"))?.post(work);
        Ok(work.len())
    }

    unsafe fn receive(&mut self, number: usize, buffer: Local, len: usize) -> Result<bool> {
        self.shared.slots.push(Slot { number, buffer, len });
        Ok(true)
    }

    fn poll(&mut self, events: &mut Vec<NicEvent>) -> Result<()> {
        let (mut moved, mut failed) = (false, Vec::new());
        for peers in [self.cursor..usize::MAX, 0..self.cursor] {
            for (&peer, link) in self.links.range_mut(peers) {
                match link.poll(peer, &mut self.shared, events) {
                    Ok(link_moved) => moved |= link_moved,
                    Err(cause) => failed.push((peer, cause)),
                }
            }
        }
        if moved {
            self.cursor = self.links.range(self.cursor + 1..).next().map_or(0, |(&peer, _)| peer);
            self.last_move = Instant::now();
        }
        failed.iter().for_each(|(peer, cause)| self.fail(*peer, cause));
        events.append(&mut self.failures);
        Ok(())
    }

    fn is_idle(&self) -> bool {
        self.links.values().all(Link::is_idle)
    }

    fn arm(&mut self) -> bool {
        true
    }

    /// A plug-in has nothing to sleep on. A message after a silence waits at most a 64th of that silence.
    fn alarm(&self) -> Alarm<'_> {
        let pause = (self.last_move.elapsed() / 64).min(Duration::from_millis(10));
        Alarm {
            descriptor: None,
            limit: if self.links.values().all(Link::has_stopped) { Duration::MAX } else { pause },
        }
    }
}
