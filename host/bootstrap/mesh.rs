//! A rank's links to all its peers, and the rounds in which they set things up together.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::agree::agree_on;
use super::inbox::{Attachment, Inbox, Message, NoteHandler};
use super::link::Link;
use super::peer_info::PeerInfo;
use super::secret::Secret;
use super::service::Service;
use super::{Departure, Limit, wire};
use crate::base::error::{Error, Result};
use crate::base::faults;
use crate::base::sync::lock;

pub(super) enum Route {
    Memory(Arc<Inbox>),
    Socket(Arc<Link>),
}

pub(crate) struct Mesh {
    rank: usize,
    infos: Vec<PeerInfo>,
    routes: Vec<Route>,
    addresses: Vec<(IpAddr, IpAddr)>,
    secret: Secret,
    inbox: Arc<Inbox>,
    /// The limit on a round, unless there is a `wait_limit`.
    timeout: Option<Duration>,
    wait_limit: Mutex<Option<Limit>>,
    /// Absent when all ranks share this process.
    service: Option<Service>,
    /// The thread that is inside [`Self::collective`].
    driver: Mutex<Option<ThreadId>>,
    /// Whether the last round failed, which it then did on every rank. Only `driver` uses it.
    round_failed: AtomicBool,
    has_said_goodbye: AtomicBool,
}

impl Mesh {
    pub(super) fn start(
        rank: usize,
        infos: Vec<PeerInfo>,
        routes: Vec<Route>,
        secret: Secret,
        inbox: Arc<Inbox>,
        timeout: Option<Duration>,
    ) -> Result<Arc<Self>> {
        let link = |route: &Route| if let Route::Socket(link) = route { Some(link.clone()) } else { None };
        let loopback = IpAddr::from(Ipv4Addr::LOCALHOST);
        let addresses =
            routes.iter().map(|route| link(route).and_then(|link| link.route()).unwrap_or((loopback, loopback)));
        let addresses = addresses.collect();
        let remote: Vec<_> =
            infos.iter().zip(&routes).filter_map(|(info, route)| Some((info.clone(), link(route)?))).collect();
        let service = if remote.is_empty() { None } else { Some(Service::start(remote, inbox.clone(), timeout)?) };
        let (wait_limit, driver, round_failed, has_said_goodbye) = Default::default();
        let mesh = Arc::new(Self {
            rank,
            infos,
            routes,
            addresses,
            secret,
            inbox,
            timeout,
            wait_limit,
            service,
            driver,
            round_failed,
            has_said_goodbye,
        });

        let weak = Arc::downgrade(&mesh);
        mesh.inbox.failure.announce_with(
            Box::new(move |error| {
                weak.upgrade().inspect(|mesh| mesh.tell_peers(&Message::Failed(error.clone())));
            }),
            rank,
        );
        Ok(mesh)
    }

    pub(crate) fn rank(&self) -> usize {
        self.rank
    }

    pub(crate) fn size(&self) -> usize {
        self.infos.len()
    }

    pub(crate) fn peer(&self, rank: usize) -> &PeerInfo {
        &self.infos[rank]
    }

    /// The same on all ranks, and new for each communicator.
    pub(crate) fn secret(&self) -> &Secret {
        &self.secret
    }

    /// Names the communicator. The same on all ranks, and no secret.
    pub(crate) fn job_id(&self) -> u64 {
        u64::from_be_bytes(self.infos[0].listener.name)
    }

    pub(crate) fn same_host(&self, peer: usize) -> bool {
        self.share_host(self.rank, peer)
    }

    pub(crate) fn share_host(&self, one: usize, other: usize) -> bool {
        self.infos[one].listener.host == self.infos[other].listener.host
    }

    pub(crate) fn same_process(&self, peer: usize) -> bool {
        matches!(self.routes[peer], Route::Memory(_))
    }

    /// Our address and the peer's, known to reach each other. Loopback within a host.
    pub(crate) fn route(&self, peer: usize) -> (IpAddr, IpAddr) {
        self.addresses[peer]
    }

    /// How the peer has left, if it has. Its other connections may then close too.
    pub(crate) fn departure(&self, peer: usize) -> Option<Departure> {
        self.inbox.departure(peer)
    }

    pub(crate) fn has_left(&self, peer: usize) -> bool {
        self.departure(peer).is_some()
    }

    /// The peers that have left, with when this rank learnt of it.
    pub(crate) fn departures(&self) -> BTreeMap<usize, (Departure, Instant)> {
        self.inbox.departures()
    }

    /// The limit on a wait for peers that are alive.
    pub(crate) fn wait_limit(&self) -> Option<Limit> {
        *lock(&self.wait_limit)
    }

    pub(crate) fn set_wait_limit(&self, limit: Option<Limit>) {
        *lock(&self.wait_limit) = limit;
    }

    /// Sends a small message outside the rounds. It never blocks, and is lost if the peer is gone or has no handler.
    pub(crate) fn send_note(&self, peer: usize, note: &[u8]) {
        let _ = self.send(peer..peer + 1, &Message::Note(note.to_vec()), &Attachment::default());
    }

    /// The handler gets the sender's rank and the note. It runs on any thread, the sender's too, and must not block.
    pub(crate) fn on_note(&self, handler: Box<NoteHandler>) {
        self.inbox.set_note_handler(handler.into());
    }

    /// Runs a call that all ranks make together, so that it succeeds on all of them or on none.
    ///
    /// `work` may fail at any point between its rounds. The error takes the place of this rank's part in the next
    /// round, at which the others stop too, so all stay in step for the next call. Calls may nest.
    pub(crate) fn collective<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _driving = self.drive()?;
        self.inbox.failure.check()?;
        self.round_failed.store(false, Ordering::Relaxed);
        let outcome = work().and_then(|value| self.all_gather(&format!("the end of {name}"), &()).map(|_| value));
        if let Err(error) = &outcome
            && !self.round_failed.swap(true, Ordering::Relaxed)
        {
            let refusal = Message::Round(self.inbox.next_round(), Err(error.clone()));
            self.inbox.skip_round();
            let _ = self.send(0..self.size(), &refusal, &Attachment::default());
        }
        outcome
    }

    fn drive(&self) -> Result<Option<Driving<'_>>> {
        let current = std::thread::current().id();
        match &mut *lock(&self.driver) {
            Some(driver) if *driver == current => Ok(None),
            Some(_) => Err(Error::invalid_usage("another thread is in a set-up call on this communicator")),
            vacant => {
                *vacant = Some(current);
                Ok(Some(Driving(self)))
            }
        }
    }

    /// One round of a [`Self::collective`]: every rank's value, in rank order. All ranks name the same `step`.
    pub(crate) fn all_gather<T: Serialize + DeserializeOwned>(&self, step: &str, value: &T) -> Result<Vec<T>> {
        Ok(self
            .all_gather_with(step, value, &Attachment::default(), 0..0)?
            .into_iter()
            .map(|(value, _)| value)
            .collect())
    }

    /// The same, with an attachment for the ranks in `receivers`, which share this host.
    pub(crate) fn all_gather_with<T: Serialize + DeserializeOwned>(
        &self,
        step: &str,
        value: &T,
        attachment: &Attachment,
        receivers: Range<usize>,
    ) -> Result<Vec<(T, Attachment)>> {
        self.round_failed.store(false, Ordering::Relaxed);
        faults::step("round")?;
        let part = Message::Round(self.inbox.next_round(), Ok((step.to_owned(), wire::encode(value))));
        let none = Attachment::default();
        for (ranks, attachment) in
            [(0..receivers.start, &none), (receivers.end..self.size(), &none), (receivers, attachment)]
        {
            // Some peers may have the part already, so the round cannot be taken back.
            self.send(ranks, &part, attachment).inspect_err(|error| self.inbox.failure.fail(error.clone()))?;
        }
        let parts =
            self.inbox.take_round(step, self.wait_limit().or(self.timeout.map(Limit::Setting))).and_then(|parts| {
                agree_on("the order of calls", parts.iter().map(|part| &part.step).enumerate()).map(|()| parts)
            });
        self.round_failed.store(parts.is_err(), Ordering::Relaxed);
        parts?.into_iter().map(|part| Ok((wire::decode(&part.value)?, part.attachment?))).collect()
    }

    /// Fails if the next round is already known to fail.
    pub(super) fn check_next_round(&self) -> Result<()> {
        self.inbox.check_next_round()
    }

    fn send(&self, ranks: Range<usize>, message: &Message, attachment: &Attachment) -> Result<()> {
        let mut frame = None;
        for route in &self.routes[ranks] {
            match route {
                Route::Memory(inbox) => inbox.deliver(self.rank, message.clone(), Ok(attachment.clone())),
                Route::Socket(link) => {
                    let frame = frame.get_or_insert_with(|| wire::frame(message, !attachment.descriptors.is_empty()));
                    link.send(frame.clone()?, attachment.descriptors.clone())?;
                    if !link.is_flushed() {
                        self.service.iter().for_each(Service::wake);
                    }
                }
            }
        }
        Ok(())
    }

    /// Each peer by itself, so that one bad link does not keep the news from the rest.
    fn tell_peers(&self, message: &Message) {
        for peer in (0..self.size()).filter(|peer| *peer != self.rank) {
            let _ = self.send(peer..peer + 1, message, &Attachment::default());
        }
    }

    /// Tells the peers of a failed communicator that bad data can do no harm here.
    pub(crate) fn announce_guarded(&self) {
        self.tell_peers(&Message::Guarded);
    }

    pub(crate) fn are_peers_guarded(&self) -> bool {
        self.inbox.are_all_guarded()
    }

    /// Tells the peers that this rank will do no more for them. The links stay, for news of a failure.
    pub(crate) fn say_goodbye(&self, how: Departure) {
        // Relaxed: only the first goodbye counts, and the flag publishes nothing.
        if !self.has_said_goodbye.swap(true, Ordering::Relaxed) {
            self.tell_peers(&Message::Goodbye(how));
        }
    }

    pub(crate) fn has_said_goodbye(&self) -> bool {
        self.has_said_goodbye.load(Ordering::Relaxed)
    }

    /// Stops listening. What happens to the others no longer concerns this rank.
    pub(crate) fn close(&self) {
        self.inbox.failure.retire();
        self.say_goodbye(if self.inbox.failure.is_aborted() { Departure::Aborted } else { Departure::Destroyed });
        self.inbox.close();
        self.service.iter().for_each(Service::stop);
    }
}

impl Drop for Mesh {
    fn drop(&mut self) {
        self.close();
    }
}

struct Driving<'a>(&'a Mesh);

impl Drop for Driving<'_> {
    fn drop(&mut self) {
        *lock(&self.0.driver) = None;
        if std::thread::panicking() {
            self.0.inbox.failure.fail(Error::internal("a set-up call panicked"));
        }
    }
}
