//! The meeting place that a unique id names: a thread that collects every rank's card and hands out the set.
//!
//! Ranks stay connected until they have linked to each other, so that the root can tell all of them if one fails.

use std::collections::BTreeSet;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use serde::{Deserialize, Serialize};

use super::agree::{agree_on, name_ranks};
use super::card::{ProcessId, process_id};
use super::door::Door;
use super::id::UniqueId;
use super::link::{Link, Received};
use super::patience::{poll, timed_out};
use super::secret::Secret;
use super::wire;
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::waker::Waker;

/// With [`Reach::Unknown`], how long local ranks have to complete the meeting before other hosts are let in.
const LOCAL_GRACE: Duration = Duration::from_millis(500);
/// The same when not even a local rank has come.
const EMPTY_GRACE: Duration = Duration::from_secs(2);

/// Where the ranks are, as far as is known before they come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    ThisHost,
    Network,
    Unknown,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Join {
    pub rank: usize,
    pub size: usize,
    pub timeout: Option<Duration>,
    pub process: ProcessId,
    pub card: Result<Vec<u8>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ToRoot {
    Join(Join),
    GiveUp(Error),
    Linked,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum FromRoot {
    /// This rank shares the root's process, so it is gone too if the root goes.
    HostedBy(usize),
    Cards(Vec<Vec<u8>>),
    Failed(Error),
}

/// A meeting place for the ranks that a launcher starts on this host.
///
/// Unlike that of [`UniqueId::new`], it serves one communicator after another until it is dropped, and it never listens
/// on a network.
///
/// ```
/// let rendezvous = symlane::Rendezvous::local()?;
/// let mut rank = std::process::Command::new("./my-program");
/// rank.env("SYMLANE_ID", rendezvous.id().to_string()).env("SYMLANE_RANK", "0").env("SYMLANE_NRANKS", "1");
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Debug)]
pub struct Rendezvous {
    id: UniqueId,
    stop: Waker,
    thread: Option<JoinHandle<()>>,
}

impl Rendezvous {
    /// Opens the meeting place.
    pub fn local() -> Result<Self> {
        let open = || {
            crate::log::level_from_env()?;
            let stop = Waker::new()?;
            let (id, thread) = Root::start(Door::local()?, Reach::ThisHost, Some(stop.clone()))?;
            Ok(Self { id, stop, thread: Some(thread) })
        };
        open().map_err(|error: Error| error.in_call("Rendezvous::local"))
    }

    /// What each rank needs to get in.
    pub fn id(&self) -> &UniqueId {
        &self.id
    }
}

impl Drop for Rendezvous {
    fn drop(&mut self) {
        self.stop.wake();
        self.thread.take().map(JoinHandle::join);
    }
}

/// Opens a meeting place for one communicator. It closes by itself.
pub(crate) fn open_once(reach: Reach, settings: &Settings) -> Result<UniqueId> {
    let mut door = Door::local()?;
    if reach != Reach::ThisHost {
        door.reserve_ports(settings.socket_ifname.as_deref())?;
    }
    Ok(Root::start(door, reach, None)?.0)
}

struct Root {
    door: Door,
    secret: Secret,
    process: ProcessId,
    /// Present if the root serves many meetings, until this is signalled.
    stop: Option<Waker>,
    open_at: Option<Instant>,
    /// Callers that have proven the secret and not yet joined.
    lobby: Vec<Link>,
    meetings: Vec<Session>,
}

#[derive(Default)]
struct Session {
    guests: Vec<Guest>,
    /// The rank and the size that each arrival claimed, and its card.
    claims: Vec<(usize, usize, Vec<u8>)>,
    hosted_by: Option<usize>,
    deadline: Option<(Instant, Duration)>,
    expired: bool,
    /// After a rank has come twice, the count no longer shows that all have been told. So it waits until then.
    linger_until: Option<Instant>,
    failure: Option<Error>,
}

struct Guest {
    rank: usize,
    link: Link,
}

impl Root {
    fn start(mut door: Door, reach: Reach, stop: Option<Waker>) -> Result<(UniqueId, JoinHandle<()>)> {
        if reach == Reach::Network {
            door.open_to_network()?;
        }
        let (secret, process) = (Secret::random()?, process_id()?);
        let id = UniqueId::of(secret.clone(), door.address().clone());
        let open_at = (reach == Reach::Unknown).then(|| Instant::now() + EMPTY_GRACE);
        let mut root = Self { door, secret, process, stop, open_at, lobby: Vec::new(), meetings: Vec::new() };
        let thread = std::thread::Builder::new().name("symlane-root".into()).spawn(move || {
            if let Err(error) = root.serve().context("the meeting place failed") {
                // First, as a rank that hears of it may end the process.
                log!(ERROR, "{error}");
                let _ = root.turn_away(error);
            }
        });
        Ok((id, thread.context("cannot start a thread")?))
    }

    fn serve(&mut self) -> Result<()> {
        while self.wait()? {
            if self.open_at.take_if(|at| *at <= Instant::now()).is_some() {
                self.door.open_to_network()?;
            }
            self.lobby.extend(self.door.admit(&self.secret)?.into_iter().map(|(socket, _)| Link::new(socket)));
            for link in std::mem::take(&mut self.lobby) {
                match link.receive() {
                    Ok(Received::Nothing) => self.lobby.push(link),
                    Ok(Received::Message(ToRoot::Join(join), _)) => self.join(link, join),
                    _ => {}
                }
            }
            self.meetings.iter_mut().for_each(Session::advance);
            let had_meeting = !self.meetings.is_empty();
            self.meetings.retain(|meeting| !meeting.is_over());
            if had_meeting && self.meetings.is_empty() && self.stop.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// Gives the error to all who have come, which frees their descriptors, and for a while to those who come later.
    fn turn_away(&mut self, error: Error) -> Result<()> {
        self.meetings.drain(..).for_each(|mut meeting| meeting.fail(error.clone()));
        let (frame, started) = (wire::frame(&FromRoot::Failed(error), false)?, Instant::now());
        while started.elapsed() < Settings::GIVING_UP {
            self.lobby.drain(..).for_each(|link| drop(link.send(frame.clone(), Vec::new())));
            let mut stop: Vec<_> = self.stop.iter().map(|stop| PollFd::new(stop, PollFlags::IN)).collect();
            if poll(&mut stop, Some(Duration::from_millis(2)))? > 0 {
                break;
            }
            self.lobby.extend(self.door.admit(&self.secret).into_iter().flatten().map(|(socket, _)| Link::new(socket)));
        }
        Ok(())
    }

    /// Sleeps until there may be something to do. False once told to stop.
    fn wait(&self) -> Result<bool> {
        let mut fds: Vec<PollFd<'_>> = self.stop.iter().map(|stop| PollFd::new(stop, PollFlags::IN)).collect();
        fds.extend(self.door.poll_fds());
        let guests = self.meetings.iter().flat_map(|meeting| &meeting.guests).map(|guest| &guest.link);
        fds.extend(self.lobby.iter().chain(guests).map(Link::poll_fd));
        let deadlines = self.meetings.iter().filter_map(|meeting| meeting.deadline.map(|(at, _)| at));
        let lingering = self.meetings.iter().filter_map(|meeting| meeting.linger_until);
        let wake_at = deadlines.chain(lingering).chain(self.open_at).chain(self.door.full_until()).min();
        poll(&mut fds, wake_at.map(|at| at.saturating_duration_since(Instant::now())))?;
        Ok(self.stop.is_none() || fds[0].revents().is_empty())
    }

    fn join(&mut self, link: Link, Join { rank, size, timeout, process, card }: Join) {
        let serves_many = self.stop.is_some();
        let takes = |meeting: &Session| !serves_many || meeting.awaits(rank);
        let index = self.meetings.iter().position(takes).unwrap_or_else(|| {
            self.meetings.push(Session::default());
            self.meetings.len() - 1
        });
        let meeting = &mut self.meetings[index];
        meeting.join(Guest { rank, link }, size, timeout, card, process == self.process);
        let all_local = meeting.is_full();
        self.open_at = self.open_at.filter(|_| !all_local).map(|at| at.min(Instant::now() + LOCAL_GRACE));
    }
}

impl Session {
    /// Whether as many have come as anyone expected.
    fn is_full(&self) -> bool {
        self.claims.iter().all(|(_, size, _)| *size <= self.claims.len())
    }

    /// Whether a rank that comes now belongs here. One that was already told of a failure is trying anew.
    fn awaits(&self, rank: usize) -> bool {
        let retries = self.failure.is_some() && self.claims.iter().any(|(claimed, ..)| *claimed == rank);
        !self.is_full() && !self.expired && !retries
    }

    /// A failed meeting lasts until the late ranks have been told too.
    fn is_over(&self) -> bool {
        self.guests.is_empty() && (self.expired || self.is_full() && self.linger_until.is_none())
    }

    fn join(&mut self, guest: Guest, size: usize, timeout: Option<Duration>, card: Result<Vec<u8>>, hosts: bool) {
        let rank = guest.rank;
        let deadline = timeout.and_then(|timeout| Some((Instant::now().checked_add(timeout)?, timeout)));
        self.deadline = self.deadline.into_iter().chain(deadline).min();
        let repeated = self.claims.iter().any(|(claimed, ..)| *claimed == rank);
        self.linger_until = self.linger_until.or(repeated.then(|| Instant::now() + Settings::GIVING_UP));
        self.claims.push((rank, size, card.clone().unwrap_or_default()));
        self.guests.push(guest);

        if let Some(host) = self.hosted_by {
            self.tell(self.guests.len() - 1, &FromRoot::HostedBy(host));
        } else if hosts {
            self.hosted_by = Some(rank);
            self.tell(0, &FromRoot::HostedBy(rank));
        }

        let sizes = self.claims.iter().map(|(rank, size, _)| (*rank, *size));
        let problem = (self.failure.clone())
            .or(card.err().map(|error| error.on_rank(rank)))
            .or(agree_on("the number of ranks (nranks)", sizes).err())
            .or(repeated.then(|| {
                Error::invalid_usage(format!(
                    "rank {rank} is used twice; each process needs its own rank, and each job its own id or port"
                ))
            }));
        if let Some(error) = problem {
            self.fail(error);
        } else if self.is_full() {
            self.deadline = None;
            self.claims.sort_by_key(|(rank, ..)| *rank);
            let cards = self.claims.iter_mut().map(|(.., card)| std::mem::take(card)).collect();
            self.tell(0, &FromRoot::Cards(cards));
        }
    }

    /// Sends to the guests from `first` on. One that cannot be reached is noticed when its link is read.
    fn tell(&self, first: usize, message: &FromRoot) {
        let frame = wire::frame(message, false).or_else(|error| wire::frame(&FromRoot::Failed(error), false));
        for guest in &self.guests[first..] {
            let _ = frame.clone().and_then(|frame| guest.link.send(frame, Vec::new()));
        }
    }

    fn fail(&mut self, error: Error) {
        let error = self.failure.get_or_insert(error).clone();
        self.tell(0, &FromRoot::Failed(error));
        self.guests.clear();
    }

    fn advance(&mut self) {
        self.linger_until.take_if(|until| *until <= Instant::now());
        let mut problem = None;
        self.guests.retain(|Guest { rank, link }| {
            let error = match link.flush().and_then(|()| link.receive()) {
                Ok(Received::Nothing) => return true,
                Ok(Received::Message(ToRoot::Linked, _)) => return false,
                Ok(Received::Message(ToRoot::GiveUp(error), _)) | Err(error) => error.on_rank(*rank),
                Ok(_) => Error::remote(format!("rank {rank} exited or was killed while the ranks were meeting")),
            };
            problem.get_or_insert(error);
            false
        });
        if let Some((_, timeout)) = self.deadline.take_if(|(at, _)| *at <= Instant::now()) {
            self.expired = true;
            let present: BTreeSet<usize> = self.claims.iter().map(|(rank, ..)| *rank).collect();
            let size = self.claims.first().map_or(0, |(_, size, _)| *size);
            let missing = name_ranks((0..size).filter(|rank| !present.contains(rank)));
            problem.get_or_insert(timed_out(timeout, format!("{missing} to join")));
        }
        if let Some(error) = problem {
            self.fail(error);
        }
    }
}
