//! Joins a rank's [`Node`] to its links, to its failure state, and to the threads that wait for it.
//!
//! Whatever happens is posted as an [`Input`], by the service thread or straight from peers in the same process. No
//! hub's state is locked while another's is, nor while a callback runs.

use std::any::Any;
use std::collections::BTreeMap;
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, Weak};
use std::time::{Duration, Instant};

use super::handshake::ListenerName;
use super::invitation::Invitation;
use super::link::Link;
use super::overlay::{LinkId, Message, Node, Notice, Output, RankSet, Shape};
use super::peer_info::PeerInfo;
use super::{Departure, wire};
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::sync::{lock, wait};
use crate::base::waker::Waker;

/// The hubs of this process, by the name of their rank's listener.
static HUBS: Mutex<BTreeMap<ListenerName, Weak<Hub>>> = Mutex::new(BTreeMap::new());
/// Both ends of a link through memory use one number. It publishes nothing.
static NEXT_LINK: AtomicU64 = AtomicU64::new(0);

/// What goes with a value and cannot be encoded.
#[derive(Clone, Default)]
pub(crate) struct Attachment {
    /// For other processes on this host.
    pub descriptors: Vec<Arc<OwnedFd>>,
    /// For ranks in this process.
    pub object: Option<Arc<dyn Any + Send + Sync>>,
}

pub(crate) type NoticeHandler = dyn Fn(Notice) + Send + Sync;

pub(super) enum Route {
    Memory(Weak<Hub>),
    Socket(Arc<Link>),
}

pub(super) enum Input {
    Opened(LinkId, usize, Route),
    Message(LinkId, Arc<Message>),
    /// A round's number, the sender, and what it sent.
    Attachment(u64, usize, Result<Attachment>),
    Invitation(usize, Option<Invitation>),
    Closed(LinkId),
    Refused(usize),
    GivenUp(usize),
}

/// What only the service thread can do.
pub(super) enum Chore {
    Read(LinkId, usize, Arc<Link>),
    Dial(usize),
    CloseListener,
}

pub(super) struct Hub {
    name: ListenerName,
    pub shape: Shape,
    pub failure: Arc<Failure>,
    /// Set once the rendezvous has given them.
    pub infos: OnceLock<Vec<PeerInfo>>,
    /// Wakes the service thread.
    pub waker: Waker,
    /// `None` once the hub is closed.
    inputs: Mutex<Option<Vec<Input>>>,
    /// Whether a peer's failure has been put in `failure`, which has its own lock.
    has_heard_failure: AtomicBool,
    state: Mutex<State>,
    changed: Condvar,
}

pub(super) struct State {
    pub node: Node,
    /// How and when.
    pub left: BTreeMap<usize, (Departure, Instant)>,
    /// By round and sender.
    pub attachments: BTreeMap<(u64, usize), Result<Attachment>>,
    /// Each sender's latest, and when it came.
    pub invitations: BTreeMap<usize, (Invitation, Instant)>,
    pub chores: Vec<Chore>,
    pub on_notice: Option<Arc<NoticeHandler>>,
    /// When the service thread will wake by itself.
    pub alarm: Option<Instant>,
    routes: BTreeMap<LinkId, (usize, Route)>,
    /// The ranks in `left`, and this one once it is leaving.
    noted: RankSet,
    pub messages_sent: u64,
    pub most_links: usize,
}

/// What must be done once the state is unlocked.
#[derive(Default)]
struct Effects {
    posted_to: Vec<Arc<Hub>>,
    notices: Vec<Notice>,
    error: Option<Error>,
    has_departures: bool,
}

impl Hub {
    pub(super) fn new(name: ListenerName, shape: Shape, failure: Arc<Failure>) -> Result<Arc<Self>> {
        let (left, attachments, invitations, chores, on_notice, alarm, routes, noted, messages_sent, most_links) =
            Default::default();
        let node = Node::new(shape, Instant::now());
        let state = State {
            node,
            left,
            attachments,
            invitations,
            chores,
            on_notice,
            alarm,
            routes,
            noted,
            messages_sent,
            most_links,
        };
        let hub = Arc::new(Self {
            name,
            shape,
            failure,
            infos: OnceLock::new(),
            waker: Waker::new()?,
            inputs: Mutex::new(Some(Vec::new())),
            has_heard_failure: AtomicBool::new(false),
            state: Mutex::new(state),
            changed: Condvar::new(),
        });
        let weak = Arc::downgrade(&hub);
        lock(&HUBS).insert(name, weak.clone());
        hub.failure.on_change(move || {
            if let Some(hub) = weak.upgrade() {
                // The lock puts this after a waiter's last look, or before its next.
                drop(hub.state());
                hub.changed.notify_all();
            }
        });
        Ok(hub)
    }

    pub(super) fn find(name: &ListenerName) -> Option<Arc<Self>> {
        lock(&HUBS).get(name)?.upgrade()
    }

    /// For looking, and for changes that leave the node nothing to send.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn describe(&self, rank: usize) -> String {
        self.infos.get().and_then(|infos| infos.get(rank)).map_or_else(|| format!("rank {rank}"), PeerInfo::describe)
    }

    /// Leaves an input for the next [`Self::act`]. False if the hub is closed.
    pub(super) fn post(&self, input: Input) -> bool {
        lock(&self.inputs).as_mut().map(|inputs| inputs.push(input)).is_some()
    }

    pub(super) fn deliver(&self, input: Input) {
        self.post(input);
        self.catch_up();
    }

    pub(super) fn add_socket(&self, peer: usize, link: Link) {
        self.deliver(Input::Opened(NEXT_LINK.fetch_add(1, Ordering::Relaxed), peer, Route::Socket(Arc::new(link))));
    }

    /// Links to a rank in this process. False if that has closed its hub.
    pub(super) fn link_in_memory(self: &Arc<Self>, peer: &PeerInfo) -> bool {
        let Some(other) = Self::find(&peer.listener.name) else { return false };
        let link = NEXT_LINK.fetch_add(1, Ordering::Relaxed);
        // Each end must know of the link before it gets the other's first message. Holding our state keeps ours back.
        let state = self.state();
        let is_open = self.post(Input::Opened(link, peer.rank, Route::Memory(Arc::downgrade(&other))))
            && other.post(Input::Opened(link, self.shape.rank, Route::Memory(Arc::downgrade(self))));
        drop(state);
        if !is_open {
            self.post(Input::Closed(link));
        }
        self.catch_up();
        is_open
    }

    fn catch_up(&self) {
        self.act(|_, _| ());
    }

    /// Takes in what has been posted, calls `action`, and carries out all that follows.
    pub(super) fn act<T>(&self, action: impl FnOnce(&mut State, Instant) -> T) -> T {
        let (mut state, inputs) = self.take_inputs();
        let now = Instant::now();
        inputs.into_iter().for_each(|input| state.take_in(input, now));
        let outcome = action(&mut state, now);
        let effects = self.carry_out(&mut state, now);
        let handler = state.on_notice.clone();
        drop(state);

        self.changed.notify_all();
        for hub in effects.posted_to {
            // In a large job the calls would nest too deeply.
            if self.shape.has_relays() { hub.waker.wake() } else { hub.catch_up() }
        }
        handler.inspect(|handler| effects.notices.into_iter().for_each(&**handler));
        effects.error.into_iter().for_each(|error| self.failure.fail(error));
        if effects.has_departures {
            self.failure.notify();
        }
        outcome
    }

    /// A failure is recorded before anything that follows it shows, or the ranks that leave over it would be blamed.
    fn take_inputs(&self) -> (MutexGuard<'_, State>, Vec<Input>) {
        loop {
            let (state, mut inputs) = (self.state(), lock(&self.inputs));
            let failure = inputs.iter().flatten().find_map(|input| match input {
                Input::Message(_, message) => {
                    if let Message::Failed(error) = &**message {
                        Some(error)
                    } else {
                        None
                    }
                }
                _ => None,
            });
            let Some(error) = failure.filter(|_| !self.has_heard_failure.load(Ordering::Acquire)).cloned() else {
                return (state, inputs.as_mut().map(std::mem::take).unwrap_or_default());
            };
            drop((state, inputs));
            self.failure.fail_for_peer(error);
            self.has_heard_failure.store(true, Ordering::Release);
        }
    }

    fn carry_out(&self, state: &mut State, now: Instant) -> Effects {
        let mut effects = Effects::default();
        for output in state.node.take_outputs() {
            match output {
                Output::Send(links, message) => self.send(state, &links, message, &mut effects),
                Output::Dial(peer) => state.chores.push(Chore::Dial(peer)),
                Output::Notice(notice) => effects.notices.push(notice),
            }
        }
        let State { node, left, noted, .. } = state;
        if node.gone() != noted {
            for rank in node.gone().without(noted).filter(|rank| *rank != self.shape.rank) {
                let how = node.departure(rank).expect("a rank that is gone has left somehow");
                if how == Departure::Died {
                    self.failure.note_death(Error::remote(format!("{} {how}", self.describe(rank))));
                }
                left.insert(rank, (how, now));
            }
            noted.clone_from(node.gone());
            effects.has_departures = true;
        }
        let is_early = state.node.next_tick().is_some_and(|at| state.alarm.is_none_or(|alarm| at < alarm));
        if is_early || !state.chores.is_empty() {
            self.waker.wake();
        }
        effects
    }

    /// One bad link does not keep the message from the rest.
    fn send(&self, state: &mut State, links: &[LinkId], message: Message, effects: &mut Effects) {
        let (message, mut frame) = (Arc::new(message), None);
        for (id, (_, route)) in links.iter().filter_map(|id| state.routes.get_key_value(id)) {
            state.messages_sent += 1;
            match route {
                Route::Memory(hub) => {
                    effects
                        .posted_to
                        .extend(hub.upgrade().filter(|hub| hub.post(Input::Message(*id, message.clone()))));
                }
                Route::Socket(link) => {
                    let frame = frame.get_or_insert_with(|| wire::frame(&*message, false)).clone();
                    if let Err(error) = frame.and_then(|frame| self.write(link, frame, Vec::new())) {
                        effects.error = Some(error);
                    }
                }
            }
        }
    }

    pub(super) fn write(&self, link: &Link, frame: wire::Frame, descriptors: Vec<Arc<OwnedFd>>) -> Result<()> {
        link.send(frame, descriptors)?;
        if !link.is_flushed() {
            self.waker.wake();
        }
        Ok(())
    }

    /// Waits until `look` finds something, or for `limit`. It must leave the node nothing to send.
    pub(super) fn wait_for<T>(
        &self,
        limit: Option<Duration>,
        mut look: impl FnMut(&mut State) -> Option<T>,
    ) -> Option<T> {
        let (started, mut state) = (Instant::now(), self.state());
        loop {
            let found = look(&mut state);
            let rest = limit.map(|limit| limit.saturating_sub(started.elapsed()));
            if found.is_some() || rest == Some(Duration::ZERO) {
                return found;
            }
            state = wait(&self.changed, state, rest);
        }
    }

    /// Closes the links, after a last message on each that needs one. Peers in this process may hold the hub for longer
    /// than its rank lives, so it lets go of everything.
    pub(super) fn close(&self) {
        let held = self.act(|state, now| {
            let last = lock(&self.inputs).take();
            last.into_iter().flatten().for_each(|input| state.take_in(input, now));
            state.node.send_batch();
            (state.on_notice.take(), std::mem::take(&mut state.attachments))
        });
        drop(held);
        let mut state = self.state();
        let (routes, chores) = (std::mem::take(&mut state.routes), std::mem::take(&mut state.chores));
        drop((state, chores));
        for (link, (_, route)) in routes {
            if let Route::Memory(hub) = route {
                hub.upgrade().inspect(|hub| hub.deliver(Input::Closed(link)));
            }
        }
    }
}

impl State {
    fn take_in(&mut self, input: Input, now: Instant) {
        match input {
            Input::Opened(link, peer, route) => {
                if let Route::Socket(socket) = &route {
                    self.chores.push(Chore::Read(link, peer, socket.clone()));
                }
                self.routes.insert(link, (peer, route));
                self.most_links = self.most_links.max(self.routes.len());
                self.node.link_opened(link, peer);
            }
            Input::Message(link, message) => self.node.receive(link, &message, now),
            // It is awaited only between the end of its round and the next.
            Input::Attachment(round, ..) if round.saturating_add(1) < self.node.round() => {}
            Input::Attachment(round, from, attachment) => drop(self.attachments.insert((round, from), attachment)),
            Input::Invitation(from, Some(invitation)) => drop(self.invitations.insert(from, (invitation, now))),
            Input::Invitation(from, None) => drop(self.invitations.remove(&from)),
            Input::Closed(link) => {
                self.routes.remove(&link);
                self.node.link_closed(link, now);
            }
            Input::Refused(peer) => self.node.dial_refused(peer, now),
            Input::GivenUp(peer) => self.node.give_up_on(peer, now),
        }
    }

    /// The links that are sockets, each with its peer.
    pub(super) fn sockets(&self) -> impl Iterator<Item = (usize, &Arc<Link>)> {
        self.routes.values().filter_map(|(peer, route)| match route {
            Route::Socket(link) => Some((*peer, link)),
            Route::Memory(_) => None,
        })
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        lock(&HUBS).remove(&self.name);
    }
}
