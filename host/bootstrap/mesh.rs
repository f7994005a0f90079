//! A rank's view of its peers: who they are, who has left, and the way to tell them things.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use super::hub::{Hub, NoticeHandler, State};
use super::overlay::Inquiry;
use super::peer_info::PeerInfo;
use super::secret::Secret;
use super::service::Service;
use super::{Departure, Limit};
use crate::base::failure::Failure;
use crate::base::sync::lock;

/// How long closing waits for a goodbye to be passed on. Only a neighbour that is stopped takes that long.
const LINGER: Duration = Duration::from_secs(30);

pub(crate) struct Mesh {
    pub(super) hub: Arc<Hub>,
    pub(super) service: Service,
    wait_limit: Mutex<Option<Limit>>,
    /// The thread that is inside [`Self::collective`].
    pub(super) driver: Mutex<Option<ThreadId>>,
    /// Whether the last round failed, which it then did on every rank. Only `driver` uses it.
    pub(super) round_failed: AtomicBool,
    /// These two publish nothing.
    has_said_goodbye: AtomicBool,
    is_closed: AtomicBool,
}

impl Mesh {
    pub(super) fn new(service: Service) -> Arc<Self> {
        let hub = service.shared.hub.clone();
        let weak = Arc::downgrade(&hub);
        hub.failure.announce_with(
            Box::new(move |error| {
                weak.upgrade().inspect(|hub| hub.act(|state, _| state.node.fail(error)));
            }),
            hub.shape.rank,
        );
        let (wait_limit, driver, round_failed, has_said_goodbye, is_closed) = Default::default();
        Arc::new(Self { hub, service, wait_limit, driver, round_failed, has_said_goodbye, is_closed })
    }

    pub(crate) fn rank(&self) -> usize {
        self.hub.shape.rank
    }

    pub(crate) fn size(&self) -> usize {
        self.hub.shape.size
    }

    pub(crate) fn peer(&self, rank: usize) -> &PeerInfo {
        &self.service.shared.infos()[rank]
    }

    /// The same on all ranks, and new for each communicator.
    pub(crate) fn secret(&self) -> &Secret {
        &self.service.shared.secret
    }

    /// Names the communicator. The same on all ranks, and no secret.
    pub(crate) fn job_id(&self) -> u64 {
        u64::from_be_bytes(self.peer(0).listener.name)
    }

    pub(crate) fn same_host(&self, peer: usize) -> bool {
        self.share_host(self.rank(), peer)
    }

    pub(crate) fn share_host(&self, one: usize, other: usize) -> bool {
        self.peer(one).listener.host == self.peer(other).listener.host
    }

    pub(crate) fn same_process(&self, peer: usize) -> bool {
        self.peer(peer).process == self.peer(self.rank()).process
    }

    /// Our address and the peer's, which has the same pair, on a network that has worked. Loopback within a host.
    pub(crate) fn route(&self, peer: usize) -> (IpAddr, IpAddr) {
        let routes = self.service.shared.routes.get().expect("a mesh is handed out once it is linked");
        routes.between(self.peer(self.rank()), self.peer(peer))
    }

    /// Whether news passes through other ranks, and so takes longer than a message over the network.
    pub(crate) fn has_relays(&self) -> bool {
        self.hub.shape.has_relays()
    }

    /// About how many links news crosses on its longest way.
    pub(crate) fn hops(&self) -> u32 {
        (self.size().ilog2() / 2).max(1)
    }

    /// How the peer has left, if it has. Its other connections may then close too.
    pub(crate) fn departure(&self, peer: usize) -> Option<Departure> {
        self.hub.state().left.get(&peer).map(|(how, _)| *how)
    }

    pub(crate) fn has_left(&self, peer: usize) -> bool {
        self.departure(peer).is_some()
    }

    /// The peers that have left, with when this rank learnt of it.
    pub(crate) fn departures(&self) -> BTreeMap<usize, (Departure, Instant)> {
        self.hub.state().left.clone()
    }

    /// The limit on a wait for peers that are alive.
    pub(crate) fn wait_limit(&self) -> Option<Limit> {
        *lock(&self.wait_limit)
    }

    pub(crate) fn set_wait_limit(&self, limit: Option<Limit>) {
        *lock(&self.wait_limit) = limit;
    }

    /// Sends a small message outside the rounds. It never blocks, and is lost if the peer is gone or has no handler, or
    /// if a rank on the way is stopped.
    pub(crate) fn send_note(&self, peer: usize, note: &[u8]) {
        self.hub.act(|state, _| state.node.send_note(peer, note.to_vec()));
    }

    /// Puts a question to all ranks, unless another rank has one open that is as urgent. Returns the one that is then
    /// open. For `term`, ours gives way only to a more urgent one, or to one that was opened at about the same time.
    pub(crate) fn inquire(&self, urgency: u8, term: Duration) -> Inquiry {
        self.hub.act(|state, now| state.node.inquire(urgency, term, now))
    }

    pub(crate) fn answer(&self, inquiry: Inquiry, text: Vec<u8>) {
        self.hub.act(|state, _| state.node.answer(inquiry, text));
    }

    /// The handler runs on any thread, a peer's too, and must not block.
    pub(crate) fn on_notice(&self, handler: Box<NoticeHandler>) {
        self.hub.state().on_notice = Some(handler.into());
    }

    /// Tells the peers of a failed communicator that bad data can do no harm here.
    pub(crate) fn announce_guarded(&self) {
        self.hub.act(|state, now| state.node.announce_guarded(now));
    }

    pub(crate) fn are_peers_guarded(&self) -> bool {
        self.hub.state().node.are_peers_guarded()
    }

    /// Tells the peers that this rank will do no more for them. The links stay, for news of a failure.
    pub(crate) fn say_goodbye(&self, how: Departure) {
        self.has_said_goodbye.store(true, Ordering::Relaxed);
        self.hub.act(|state, now| state.node.say_goodbye(how, now));
    }

    pub(crate) fn has_said_goodbye(&self) -> bool {
        self.has_said_goodbye.load(Ordering::Relaxed)
    }

    /// Stops listening. What happens to the others no longer concerns this rank.
    pub(crate) fn close(&self) {
        if self.is_closed.swap(true, Ordering::Relaxed) {
            return;
        }
        let failure = &self.hub.failure;
        failure.retire();
        self.say_goodbye(if failure.is_aborted() { Departure::Aborted } else { Departure::Destroyed });
        let is_through = |state: &mut State| {
            (state.node.may_close() && state.sockets().all(|(_, link)| link.is_flushed())).then_some(())
        };
        self.hub.wait_for(Some(if failure.error().is_some() { Failure::GRACE } else { LINGER }), is_through);
        self.service.stop();
        self.hub.close();
        let State { messages_sent, most_links, .. } = *self.hub.state();
        log!(DEBUG, "rank {}: sent {messages_sent} messages to peers, over {most_links} links at most", self.rank());
    }
}

impl Drop for Mesh {
    fn drop(&mut self) {
        self.close();
    }
}
