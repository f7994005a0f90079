//! The rendezvous root that a unique id names: a thread that collects every rank's peer info and hands out the set.
//!
//! Ranks stay connected until they have linked to each other, so that the root can tell all of them if one fails.

use std::collections::BTreeSet;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use serde::{Deserialize, Serialize};

use super::agree::{agree_on, name_ranks};
use super::deadline::{poll, timed_out};
use super::encryption::process_key;
use super::id::UniqueId;
use super::link::{Link, Received};
use super::listener::Listener;
use super::peer_info::{ProcessId, process_id};
use super::secret::Secret;
use super::wire;
use crate::base::error::{Context, Error, Result};
use crate::base::faults;
use crate::base::settings::Settings;
use crate::base::waker::Waker;

/// With [`Reach::Unknown`], how long local ranks have to complete the rendezvous before other hosts are let in.
const LOCAL_GRACE: Duration = Duration::from_millis(500);
/// The same when not even a local rank has come.
const EMPTY_GRACE: Duration = Duration::from_secs(2);
/// How long a root for one communicator waits for its first rank, unless `SYMLANE_TIMEOUT` is longer.
const SHORTEST_LIFE: Duration = Duration::from_secs(3600);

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
    pub info: Result<Vec<u8>>,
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
    PeerInfos(Vec<Vec<u8>>),
    Failed(Error),
}

/// A rendezvous root for the ranks that a launcher starts on this host.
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
    /// Opens the rendezvous root.
    pub fn local() -> Result<Self> {
        let open = || {
            crate::base::log::level_from_env()?;
            let stop = Waker::new()?;
            let (id, thread) = Root::start(Listener::local()?, Reach::ThisHost, Some(stop.clone()), None)?;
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

/// Opens a rendezvous root for one communicator. It closes by itself, also if nobody comes.
pub(crate) fn open_once(reach: Reach, settings: &Settings) -> Result<UniqueId> {
    let shortest = faults::knob("id_life_ms").map_or(SHORTEST_LIFE, Duration::from_millis);
    let life = settings.timeout.map(|timeout| timeout.max(shortest));
    let mut listener = Listener::local()?;
    if reach != Reach::ThisHost {
        listener.reserve_ports(settings.socket_ifname.as_deref())?;
    }
    Ok(Root::start(listener, reach, None, life)?.0)
}

struct Root {
    listener: Listener,
    secret: Secret,
    process: ProcessId,
    /// Present if the root serves many rendezvous, until this is signalled.
    stop: Option<Waker>,
    open_at: Option<Instant>,
    /// Until the first rank joins.
    expires_at: Option<Instant>,
    /// Callers that have proven the secret and not yet joined.
    unjoined: Vec<Link>,
    sessions: Vec<Session>,
}

#[derive(Default)]
struct Session {
    members: Vec<Member>,
    /// The rank and the size that each arrival claimed, and its peer info.
    claims: Vec<(usize, usize, Vec<u8>)>,
    hosted_by: Option<usize>,
    deadline: Option<(Instant, Duration)>,
    expired: bool,
    /// After a rank has come twice, the count no longer shows that all have been told. So it waits until then.
    linger_until: Option<Instant>,
    failure: Option<Error>,
}

struct Member {
    rank: usize,
    link: Link,
}

impl Root {
    fn start(
        mut listener: Listener,
        reach: Reach,
        stop: Option<Waker>,
        life: Option<Duration>,
    ) -> Result<(UniqueId, JoinHandle<()>)> {
        if reach == Reach::Network {
            listener.open_to_network()?;
        }
        let (secret, process) = (Secret::random()?, process_id()?);
        let id = UniqueId::of(secret.clone(), listener.address().clone());
        let open_at = (reach == Reach::Unknown).then(|| Instant::now() + EMPTY_GRACE);
        let (expires_at, unjoined, sessions) = (life.map(|life| Instant::now() + life), Vec::new(), Vec::new());
        let secret = secret.with_key(process_key());
        let mut root = Self { listener, secret, process, stop, open_at, expires_at, unjoined, sessions };
        let thread = std::thread::Builder::new().name("symlane-root".into()).spawn(move || {
            if let Err(error) = root.serve().context("the rendezvous root failed") {
                // First, as a rank that hears of it may end the process.
                log!(ERROR, "{error}");
                let _ = root.fail_all(error);
            }
        });
        Ok((id, thread.context("cannot start a thread")?))
    }

    fn serve(&mut self) -> Result<()> {
        while self.wait()? {
            if self.open_at.take_if(|at| *at <= Instant::now()).is_some() {
                self.listener.open_to_network()?;
            }
            self.unjoined.extend(self.listener.admit(&self.secret)?.into_iter().map(|(link, _)| link));
            for link in std::mem::take(&mut self.unjoined) {
                match link.receive() {
                    Ok(Received::Nothing) => self.unjoined.push(link),
                    Ok(Received::Message(ToRoot::Join(join), _)) => self.join(link, join),
                    _ => {}
                }
            }
            self.sessions.iter_mut().for_each(Session::advance);
            let had_session = !self.sessions.is_empty();
            self.sessions.retain(|session| !session.is_over());
            let has_expired = self.expires_at.is_some_and(|at| at <= Instant::now());
            if had_session && self.sessions.is_empty() && self.stop.is_none() || has_expired {
                break;
            }
        }
        Ok(())
    }

    /// Gives the error to all who have come, which frees their descriptors, and for a while to those who come later.
    fn fail_all(&mut self, error: Error) -> Result<()> {
        self.sessions.drain(..).for_each(|mut session| session.fail(error.clone()));
        let (frame, started) = (wire::frame(&FromRoot::Failed(error), false)?, Instant::now());
        while started.elapsed() < Settings::GIVING_UP {
            self.unjoined.drain(..).for_each(|link| drop(link.send(frame.clone(), Vec::new())));
            let mut stop: Vec<_> = self.stop.iter().map(|stop| PollFd::new(stop, PollFlags::IN)).collect();
            if poll(&mut stop, Some(Duration::from_millis(2)))? > 0 {
                break;
            }
            self.unjoined.extend(self.listener.admit(&self.secret).into_iter().flatten().map(|(link, _)| link));
        }
        Ok(())
    }

    /// Sleeps until there may be something to do. False once told to stop.
    fn wait(&self) -> Result<bool> {
        let mut fds: Vec<PollFd<'_>> = self.stop.iter().map(|stop| PollFd::new(stop, PollFlags::IN)).collect();
        fds.extend(self.listener.poll_fds());
        let members = self.sessions.iter().flat_map(|session| &session.members).map(|member| &member.link);
        fds.extend(self.unjoined.iter().chain(members).map(Link::poll_fd));
        let deadlines = self.sessions.iter().filter_map(|session| session.deadline.map(|(at, _)| at));
        let lingering = self.sessions.iter().filter_map(|session| session.linger_until);
        let own = [self.open_at, self.expires_at, self.listener.full_until()];
        let wake_at = deadlines.chain(lingering).chain(own.into_iter().flatten()).min();
        poll(&mut fds, wake_at.map(|at| at.saturating_duration_since(Instant::now())))?;
        Ok(self.stop.is_none() || fds[0].revents().is_empty())
    }

    fn join(&mut self, link: Link, Join { rank, size, timeout, process, info }: Join) {
        self.expires_at = None;
        let serves_many = self.stop.is_some();
        let takes = |session: &Session| !serves_many || session.awaits(rank);
        let index = self.sessions.iter().position(takes).unwrap_or_else(|| {
            self.sessions.push(Session::default());
            self.sessions.len() - 1
        });
        let session = &mut self.sessions[index];
        session.join(Member { rank, link }, size, timeout, info, process == self.process);
        let all_local = session.is_full();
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

    /// A failed rendezvous lasts until the late ranks have been told too.
    fn is_over(&self) -> bool {
        self.members.is_empty() && (self.expired || self.is_full() && self.linger_until.is_none())
    }

    fn join(&mut self, member: Member, size: usize, timeout: Option<Duration>, info: Result<Vec<u8>>, hosts: bool) {
        let rank = member.rank;
        let deadline = timeout.and_then(|timeout| Some((Instant::now().checked_add(timeout)?, timeout)));
        self.deadline = self.deadline.into_iter().chain(deadline).min();
        let repeated = self.claims.iter().any(|(claimed, ..)| *claimed == rank);
        // A second rank 0 may say so before the first has come.
        let may_be_extra = repeated || (rank == 0 && info.is_err() && !hosts);
        self.linger_until = self.linger_until.or(may_be_extra.then(|| Instant::now() + Settings::GIVING_UP));
        self.claims.push((rank, size, info.clone().unwrap_or_default()));
        self.members.push(member);

        if let Some(host) = self.hosted_by {
            self.tell(self.members.len() - 1, &FromRoot::HostedBy(host));
        } else if hosts {
            self.hosted_by = Some(rank);
            self.tell(0, &FromRoot::HostedBy(rank));
        }

        let sizes = self.claims.iter().map(|(rank, size, _)| (*rank, *size));
        let problem = (self.failure.clone())
            .or(info.err().map(|error| error.on_rank(rank)))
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
            let infos = self.claims.iter_mut().map(|(.., info)| std::mem::take(info)).collect();
            self.tell(0, &FromRoot::PeerInfos(infos));
        }
    }

    /// Sends to the members from `first` on. One that cannot be reached is noticed when its link is read.
    fn tell(&self, first: usize, message: &FromRoot) {
        let frame = wire::frame(message, false).or_else(|error| wire::frame(&FromRoot::Failed(error), false));
        for member in &self.members[first..] {
            let _ = frame.clone().and_then(|frame| member.link.send(frame, Vec::new()));
        }
    }

    fn fail(&mut self, error: Error) {
        let error = self.failure.get_or_insert(error).clone();
        self.tell(0, &FromRoot::Failed(error));
        self.members.clear();
    }

    fn advance(&mut self) {
        self.linger_until.take_if(|until| *until <= Instant::now());
        let mut problem = None;
        // One call spares one for each member. If it fails, all are read.
        let mut fds: Vec<_> = self.members.iter().map(|member| member.link.poll_fd()).collect();
        let is_polled = poll(&mut fds, Some(Duration::ZERO)).is_ok();
        let mut is_idle = Vec::from_iter(fds.iter().map(|fd| is_polled && fd.revents().is_empty())).into_iter();
        self.members.retain(|Member { rank, link }| {
            if is_idle.next() == Some(true) {
                return true;
            }
            let error = match link.flush().and_then(|()| link.receive()) {
                Ok(Received::Nothing) => return true,
                Ok(Received::Message(ToRoot::Linked, _)) => return false,
                Ok(Received::Message(ToRoot::GiveUp(error), _)) | Err(error) => error.on_rank(*rank),
                Ok(_) => Error::remote(format!("rank {rank} exited or was killed during the rendezvous")),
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
