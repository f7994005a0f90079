//! The thread that reads a rank's links, and so notices peers that die or fall silent. It sleeps when idle.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::deadline::poll;
use super::inbox::{Attachment, Inbox, Message};
use super::link::{Link, Received};
use super::peer_info::PeerInfo;
use super::{Departure, wire};
use crate::base::error::{Context, Error, Result};
use crate::base::faults;
use crate::base::sync::lock;
use crate::base::waker::Waker;

const HEARTBEATS_PER_TIMEOUT: u32 = 8;

pub(super) struct Service {
    signal: Arc<Signal>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

struct Signal {
    waker: Waker,
    stop: AtomicBool,
}

impl Service {
    pub(super) fn start(
        peers: Vec<(PeerInfo, Arc<Link>)>,
        inbox: Arc<Inbox>,
        timeout: Option<Duration>,
    ) -> Result<Self> {
        faults::step("service")?;
        let signal = Arc::new(Signal { waker: Waker::new()?, stop: AtomicBool::new(false) });
        // The rank with the shortest timeout sets the pace. Our own timeout counts too, so that we wake to check on the
        // others.
        let shortest = peers.iter().filter_map(|(info, _)| info.timeout).chain(timeout).min();
        let period = shortest.map(|timeout| (timeout / HEARTBEATS_PER_TIMEOUT).max(Duration::from_millis(10)));
        let now = Instant::now();
        let peers = peers.into_iter().map(|(info, link)| Peer { info, link, heard_at: now }).collect();
        let mut reader = Reader { peers, inbox, signal: signal.clone(), timeout, period, beat_at: now };
        let thread = std::thread::Builder::new().name("symlane-peers".into()).spawn(move || {
            if let Err(error) = reader.run() {
                reader.inbox.failure.fail(error);
            }
        });
        Ok(Self { signal, thread: Mutex::new(Some(thread.context("cannot start a thread")?)) })
    }

    pub(super) fn wake(&self) {
        self.signal.waker.wake();
    }

    pub(super) fn stop(&self) {
        self.signal.stop.store(true, Ordering::Release);
        self.wake();
        // The thread itself can be the last to hold the mesh, while it announces a failure.
        let thread = lock(&self.thread).take();
        thread.filter(|thread| thread.thread().id() != std::thread::current().id()).map(JoinHandle::join);
    }
}

struct Peer {
    info: PeerInfo,
    link: Arc<Link>,
    heard_at: Instant,
}

struct Reader {
    /// Those whose links are open and have not been given up.
    peers: Vec<Peer>,
    inbox: Arc<Inbox>,
    signal: Arc<Signal>,
    timeout: Option<Duration>,
    period: Option<Duration>,
    beat_at: Instant,
}

impl Reader {
    fn run(&mut self) -> Result<()> {
        while !self.signal.stop.load(Ordering::Acquire) {
            let ready = self.wait()?;
            let now = Instant::now();
            self.beat(now)?;
            let mut ready = ready.into_iter();
            let (inbox, timeout) = (&self.inbox, self.timeout);
            self.peers.retain_mut(|peer| {
                let is_open = if ready.next() == Some(true) { peer.serve(inbox, now) } else { Ok(true) };
                let rank = peer.info.rank;
                match is_open.and_then(|is_open| peer.check_silence(timeout, now).map(|()| is_open)) {
                    Ok(true) => return true,
                    _ if inbox.departure(rank).is_some() => {}
                    Ok(false) => {
                        inbox.failure.note_death(Error::remote(format!(
                            "{} {}",
                            peer.info.describe(),
                            Departure::Died
                        )));
                        inbox.deliver(rank, Message::Goodbye(Departure::Died), Ok(Attachment::default()));
                    }
                    Err(error) => {
                        inbox.failure.fail_for_peer(error);
                        inbox.count_as_guarded(rank);
                    }
                }
                false
            });
        }
        Ok(())
    }

    /// Sleeps until something is due, and tells which peers' links are ready.
    fn wait(&self) -> Result<Vec<bool>> {
        let mut fds: Vec<PollFd<'_>> = self.peers.iter().map(|peer| peer.link.poll_fd()).collect();
        fds.push(PollFd::new(&self.signal.waker, PollFlags::IN));
        let silent_at = self.peers.iter().filter_map(|peer| Some(peer.heard_at + self.timeout?));
        let beat_at = self.period.map(|period| self.beat_at + period);
        let wake_at = silent_at.chain(beat_at).min();
        poll(&mut fds, wake_at.map(|at| at.saturating_duration_since(Instant::now())))?;
        if fds.pop().is_some_and(|signal| !signal.revents().is_empty()) {
            self.signal.waker.reset();
        }
        Ok(fds.iter().map(|fd| !fd.revents().is_empty()).collect())
    }

    fn beat(&mut self, now: Instant) -> Result<()> {
        let since = now - self.beat_at;
        let Some(period) = self.period.filter(|period| since >= *period) else { return Ok(()) };
        self.beat_at = now;
        let frame = wire::frame(&Message::Heartbeat, false)?;
        for peer in &mut self.peers {
            // Time for which this thread was held up, as when the whole job is suspended, is not the peer's silence.
            if since > 2 * period {
                peer.heard_at = (peer.heard_at + (since - period)).min(now);
            }
            if peer.link.is_flushed() {
                peer.link.send(frame.clone(), Vec::new())?;
            }
        }
        Ok(())
    }
}

impl Peer {
    /// Returns whether the link is still open.
    fn serve(&mut self, inbox: &Inbox, now: Instant) -> Result<bool> {
        self.link.flush()?;
        loop {
            match self.link.receive().with_context(|| format!("the link to {} broke", self.info.describe()))? {
                Received::Message(message, descriptors) => {
                    self.heard_at = now;
                    let descriptors = descriptors.map(|descriptors| descriptors.into_iter().map(Arc::new).collect());
                    let attachment = descriptors.map(|descriptors| Attachment { descriptors, object: None });
                    inbox.deliver(self.info.rank, message, attachment);
                }
                Received::Nothing => return Ok(true),
                Received::Closed => {
                    let Some(cause) = self.link.fault() else { return Ok(false) };
                    return Err(Error::remote(format!(
                        "the connection to {} broke: {cause}. Something on the network may have reset it, such as a \
                         firewall or a change of address, so that rank may still be running",
                        self.info.describe()
                    )));
                }
            }
        }
    }

    fn check_silence(&self, timeout: Option<Duration>, now: Instant) -> Result<()> {
        match timeout {
            Some(timeout) if now - self.heard_at >= timeout => Err(Error::remote(format!(
                "{} has been silent for {} s (SYMLANE_TIMEOUT): it is stopped, or the network to it is cut",
                self.info.describe(),
                timeout.as_secs_f64()
            ))),
            _ => Ok(()),
        }
    }
}
