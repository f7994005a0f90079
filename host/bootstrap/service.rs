//! The thread that reads a rank's links, admits new ones, and so notices peers that die or fall silent. It sleeps when
//! idle.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::deadline::{Deadline, poll};
use super::dialer::redial;
use super::hub::{Attachment, Chore, Hub, Input};
use super::link::{Link, Received};
use super::listener::Listener;
use super::overlay::{LinkId, Message};
use super::peer_info::PeerInfo;
use super::routes::Routes;
use super::secret::Secret;
use super::wire;
use crate::base::error::{Context, Error, Result};
use crate::base::faults;
use crate::base::sync::lock;

const HEARTBEATS_PER_TIMEOUT: u32 = 8;
/// How long a call may take to show whether a rank whose link was reset is still there. One that runs answers at
/// once, but one that is ending may be slow to close its listener.
const TIME_TO_CHECK: Duration = Duration::from_secs(5);

pub(super) struct Service {
    pub shared: Arc<Shared>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

pub(super) struct Shared {
    pub hub: Arc<Hub>,
    pub secret: Secret,
    /// The limit on a peer's silence.
    pub timeout: Option<Duration>,
    /// Set once the first links are made.
    pub routes: OnceLock<Routes>,
    stop: AtomicBool,
}

impl Service {
    /// The hub has its peer infos.
    pub(super) fn start(hub: Arc<Hub>, listener: Listener, secret: Secret, timeout: Option<Duration>) -> Result<Self> {
        faults::step("service")?;
        let shared = Arc::new(Shared { hub, secret, timeout, routes: OnceLock::new(), stop: AtomicBool::new(false) });
        // The rank with the shortest timeout sets the pace. Our own timeout counts too, so that we wake to check on the
        // others.
        let shortest = shared.infos().iter().filter_map(|info| info.timeout).min();
        let period = shortest.map(|timeout| (timeout / HEARTBEATS_PER_TIMEOUT).max(Duration::from_millis(10)));
        let (listener, peers, calls) = (Some(listener), Vec::new(), Vec::new());
        let mut reader = Reader { shared: shared.clone(), listener, peers, calls, period, beat_at: Instant::now() };
        let thread = std::thread::Builder::new().name("symlane-peers".into()).spawn(move || {
            if let Err(error) = reader.run() {
                reader.shared.hub.failure.fail(error);
            }
            reader.listener = None;
            reader.calls.drain(..).for_each(|call| drop(call.join()));
        });
        Ok(Self { shared, thread: Mutex::new(Some(thread.context("cannot start a thread")?)) })
    }

    pub(super) fn stop(&self) {
        self.shared.stop.store(true, Ordering::Release);
        self.shared.hub.waker.wake();
        let thread = lock(&self.thread).take();
        thread.map(JoinHandle::join);
    }
}

impl Shared {
    pub(super) fn infos(&self) -> &[PeerInfo] {
        self.hub.infos.get().expect("the service starts after the rendezvous")
    }

    /// Calls a rank that is known to have listened. `None` if it no longer does.
    pub(super) fn call(&self, peer: usize, deadline: &mut Deadline<'_>) -> Result<Option<Link>> {
        let info = &self.infos()[peer];
        let routes = loop {
            match self.routes.get() {
                Some(routes) => break routes,
                None => deadline.pause("the first links")?,
            }
        };
        let rank = self.hub.shape.rank;
        let address = routes.likely(&self.infos()[rank], info).map(|(_, theirs)| theirs);
        redial(&info.listener, address, &self.secret, rank, &info.describe(), deadline)
    }

    /// The same in the background, where it ends when it is no longer needed.
    fn call_within(&self, peer: usize, limit: Option<Duration>) -> Result<Option<Link>> {
        let is_needless = || self.stop.load(Ordering::Acquire) || self.hub.state().left.contains_key(&peer);
        let mut interrupt = || if is_needless() { Err(Error::internal("the call is needless")) } else { Ok(()) };
        let outcome = self.call(peer, &mut Deadline::new(limit, &mut interrupt));
        outcome.or_else(|error| if is_needless() { Ok(None) } else { Err(error) })
    }

    /// The communicator fails, unless that rank has left anyway.
    fn give_up_on(&self, peer: usize, error: Error) {
        if !self.hub.act(|state, _| state.left.contains_key(&peer)) {
            self.hub.failure.fail_for_peer(error);
        }
        self.hub.deliver(Input::GivenUp(peer));
        self.hub.failure.notify();
    }
}

struct Peer {
    id: LinkId,
    rank: usize,
    link: Arc<Link>,
    heard_at: Instant,
}

enum Health {
    Open,
    Closed,
    Reset(Error),
}

struct Reader {
    shared: Arc<Shared>,
    listener: Option<Listener>,
    /// Those whose links are open and have not been given up.
    peers: Vec<Peer>,
    /// A call blocks, so each has a thread.
    calls: Vec<JoinHandle<()>>,
    period: Option<Duration>,
    beat_at: Instant,
}

impl Reader {
    fn run(&mut self) -> Result<()> {
        while !self.shared.stop.load(Ordering::Acquire) {
            let (chores, alarm) = self.shared.hub.act(|state, now| {
                state.node.tick(now);
                state.alarm = state.node.next_tick();
                (std::mem::take(&mut state.chores), state.alarm)
            });
            chores.into_iter().try_for_each(|chore| self.do_chore(chore))?;
            let (ready, has_callers) = self.wait(alarm)?;
            let now = Instant::now();
            self.beat(now)?;
            for (mut peer, is_ready) in std::mem::take(&mut self.peers).into_iter().zip(ready) {
                let health = if is_ready { peer.serve(&self.shared.hub, now) } else { Ok(Health::Open) };
                match health.and_then(|health| peer.check_silence(&self.shared, now).map(|()| health)) {
                    Ok(Health::Open) => self.peers.push(peer),
                    Ok(Health::Closed) => drop(self.shared.hub.post(Input::Closed(peer.id))),
                    Ok(Health::Reset(error)) => self.look_into_reset(&peer, error)?,
                    Err(error) => self.shared.give_up_on(peer.rank, error),
                }
            }
            if has_callers {
                self.admit();
            }
        }
        Ok(())
    }

    fn do_chore(&mut self, chore: Chore) -> Result<()> {
        match chore {
            Chore::Read(id, rank, link) => self.peers.push(Peer { id, rank, link, heard_at: Instant::now() }),
            Chore::CloseListener => self.listener = None,
            Chore::Dial(peer) => {
                let Shared { hub, .. } = &*self.shared;
                let (own, info) = (&self.shared.infos()[hub.shape.rank], &self.shared.infos()[peer]);
                if info.process != own.process {
                    return self.spawn(move |shared| match shared.call_within(peer, shared.timeout) {
                        Ok(Some(link)) => shared.hub.add_socket(peer, link),
                        Ok(None) => shared.hub.deliver(Input::Refused(peer)),
                        Err(error) => shared.give_up_on(peer, error),
                    });
                } else if !hub.link_in_memory(info) {
                    hub.deliver(Input::Refused(peer));
                }
            }
        }
        Ok(())
    }

    fn spawn(&mut self, call: impl FnOnce(&Shared) + Send + 'static) -> Result<()> {
        let shared = self.shared.clone();
        let thread = std::thread::Builder::new().name("symlane-call".into()).spawn(move || call(&shared));
        self.calls.retain(|call| !call.is_finished());
        self.calls.push(thread.context("cannot start a thread")?);
        Ok(())
    }

    /// A process that ends with news unread also resets its links. Where ranks relay, that is common.
    fn look_into_reset(&mut self, &Peer { id, rank, .. }: &Peer, error: Error) -> Result<()> {
        let hub = &self.shared.hub;
        if hub.act(|state, _| state.left.contains_key(&rank)) {
            hub.post(Input::Closed(id));
        } else if hub.shape.has_relays() {
            return self.spawn(move |shared| match shared.call_within(rank, Some(TIME_TO_CHECK)) {
                Ok(None) => shared.hub.deliver(Input::Closed(id)),
                answer => {
                    shared.give_up_on(rank, error);
                    answer.into_iter().flatten().for_each(|link| shared.hub.add_socket(rank, link));
                }
            });
        } else {
            self.shared.give_up_on(rank, error);
        }
        Ok(())
    }

    fn admit(&mut self) {
        let Shared { hub, secret, .. } = &*self.shared;
        match self.listener.as_mut().map_or(Ok(Vec::new()), |listener| listener.admit(secret)) {
            Ok(callers) => {
                let ranks = callers.into_iter().filter(|(_, peer)| *peer < hub.shape.size);
                ranks.for_each(|(link, peer)| hub.add_socket(peer, link));
            }
            Err(error) => {
                hub.failure.fail(error);
                self.listener = None;
            }
        }
    }

    /// Sleeps until something is due. Tells which peers' links are ready, and whether the listener is.
    fn wait(&self, alarm: Option<Instant>) -> Result<(Vec<bool>, bool)> {
        let waker = &self.shared.hub.waker;
        let mut fds: Vec<PollFd<'_>> = self.peers.iter().map(|peer| peer.link.poll_fd()).collect();
        fds.extend(self.listener.iter().flat_map(Listener::poll_fds));
        fds.push(PollFd::new(waker, PollFlags::IN));
        let silent_at = self.peers.iter().filter_map(|peer| Some(peer.heard_at + self.shared.timeout?));
        let beat_at = self.period.filter(|_| !self.peers.is_empty()).map(|period| self.beat_at + period);
        let room_at = self.listener.as_ref().and_then(Listener::full_until);
        let wake_at = silent_at.chain(beat_at).chain(alarm).chain(room_at).min();
        poll(&mut fds, wake_at.map(|at| at.saturating_duration_since(Instant::now())))?;
        if fds.pop().is_some_and(|signal| !signal.revents().is_empty()) {
            waker.reset();
        }
        let mut ready: Vec<bool> = fds.iter().map(|fd| !fd.revents().is_empty()).collect();
        let has_callers = ready.split_off(self.peers.len()).contains(&true) || room_at.is_some();
        Ok((ready, has_callers))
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
    fn serve(&mut self, hub: &Hub, now: Instant) -> Result<Health> {
        self.link.flush()?;
        loop {
            match self.link.receive().with_context(|| format!("the link to {} broke", hub.describe(self.rank)))? {
                Received::Message(message, descriptors) => {
                    self.heard_at = now;
                    hub.post(match message {
                        Message::Attachment(round) => {
                            let descriptors =
                                descriptors.map(|descriptors| descriptors.into_iter().map(Arc::new).collect());
                            let attachment = descriptors.map(|descriptors| Attachment { descriptors, object: None });
                            Input::Attachment(round, self.rank, attachment)
                        }
                        Message::Invitation(invitation) => Input::Invitation(self.rank, invitation),
                        message => Input::Message(self.id, Arc::new(message)),
                    });
                }
                Received::Nothing => return Ok(Health::Open),
                Received::Closed => {
                    let Some(cause) = self.link.fault() else { return Ok(Health::Closed) };
                    return Ok(Health::Reset(Error::remote(format!(
                        "the connection to {} broke: {cause}. Something on the network may have reset it, such as a \
                         firewall or a change of address, so that rank may still be running",
                        hub.describe(self.rank)
                    ))));
                }
            }
        }
    }

    fn check_silence(&self, shared: &Shared, now: Instant) -> Result<()> {
        match shared.timeout {
            Some(timeout) if now.saturating_duration_since(self.heard_at) >= timeout => Err(Error::remote(format!(
                "{} has been silent for {} s (SYMLANE_TIMEOUT): it is stopped, or the network to it is cut",
                shared.hub.describe(self.rank),
                timeout.as_secs_f64()
            ))),
            _ => Ok(()),
        }
    }
}
