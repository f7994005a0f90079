//! Gets rank 0's unique id to the other ranks, by the most private channel that their launcher has.

mod fallback_store;
mod file;
mod owner;
mod placement;
mod pmi;
mod store;

use std::any::Any;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub(crate) use self::placement::Placement;
use self::placement::{Kind, Launcher};
use self::store::Store;
use crate::base::error::{Context, Error, Result};
use crate::base::failure::Failure;
use crate::base::settings::{self, Settings, nccl};
use crate::bootstrap::{Deadline, Reach, RootRendezvous, UniqueId, open_once};

const REFETCH_PERIOD: Duration = Duration::from_secs(1);

/// Withdraws a published id when dropped.
type Publication = Box<dyn Any + Send>;

/// Is shown the id of another rank 0. It fails unless that is gone, so that its id may be replaced.
type RivalCheck<'a> = &'a dyn Fn(&UniqueId) -> Result<()>;

/// A way to get one id from rank 0 to the others.
trait IdExchange {
    fn publish(&self, id: &UniqueId, rival: RivalCheck<'_>, deadline: &mut Deadline<'_>) -> Result<Publication>;
    fn fetch(&self, deadline: &mut Deadline<'_>) -> Result<UniqueId>;

    /// Whether an id of an earlier run may lie there, until rank 0 replaces it.
    fn may_be_stale(&self) -> bool {
        true
    }
}

impl Placement {
    /// Brings the ranks to one rendezvous. Every rank calls this equally often.
    pub(crate) fn rendezvous(&self, settings: &Settings, failure: &Failure) -> Result<RootRendezvous> {
        let id = match self.launcher {
            Some(launcher)
                if launcher.kind == Kind::Symlane && (self.size > 1 || settings::text("SYMLANE_ID")?.is_some()) =>
            {
                required("SYMLANE_ID")?.parse::<UniqueId>().context("SYMLANE_ID")?
            }
            Some(launcher) if self.size > 1 => {
                let exchange = self.id_exchange(launcher).with_context(|| format!("under {}", launcher.name))?;
                let reach = if self.reach == Reach::ThisHost { Reach::ThisHost } else { Reach::Network };
                return exchange_id(&*exchange, (self.rank, self.size), reach, settings, failure);
            }
            _ => open_once(Reach::ThisHost, settings)?,
        };
        rendezvous_at(id, (self.rank, self.size), settings, failure)
    }

    fn id_exchange(&self, launcher: &Launcher) -> Result<Box<dyn IdExchange>> {
        static ROUNDS: AtomicU64 = AtomicU64::new(0);

        let round = ROUNDS.fetch_add(1, Ordering::Relaxed);
        let one_host = self.reach == Reach::ThisHost;
        let wants_store = settings::text("SYMLANE_SECRET")?.is_some() && settings::text("MASTER_ADDR")?.is_some();
        Ok(match launcher.kind {
            Kind::Mpich => Box::new(pmi::Pmi::from_env(format!("symlane-{round}"))?),
            Kind::OpenMpi | Kind::Slurm if !wants_store => {
                let job: Vec<_> = launcher.job.iter().map(|name| std::env::var(name).unwrap_or_default()).collect();
                Box::new(file::PrivateFile::new(&format!("symlane/{}/{round}", job.join("/")), one_host)?)
            }
            _ => Box::new(Store::at_master_addr(round, launcher.job, one_host)?),
        })
    }
}

/// The rendezvous that an id leads to. An id made under `NCCL_COMM_ID` only says where rank 0 hands out the real one.
pub(crate) fn rendezvous_at(
    id: UniqueId,
    (rank, size): (usize, usize),
    settings: &Settings,
    failure: &Failure,
) -> Result<RootRendezvous> {
    let id = match id.store_address() {
        Some(address) if size > 1 => {
            let reach = if address.ip().is_loopback() { Reach::Unknown } else { Reach::Network };
            return exchange_id(&Store::at_comm_id(address)?, (rank, size), reach, settings, failure);
        }
        Some(_) => open_once(Reach::ThisHost, settings)?,
        None => id,
    };
    Ok(RootRendezvous::new(id, rank, size, settings))
}

fn exchange_id(
    exchange: &dyn IdExchange,
    (rank, size): (usize, usize),
    reach: Reach,
    settings: &Settings,
    failure: &Failure,
) -> Result<RootRendezvous> {
    let mut aborted = || failure.check();
    let deadline = &mut Deadline::new(settings.timeout, &mut aborted);
    if rank != 0 {
        return follow_id(exchange, (rank, size), settings, failure, deadline);
    }
    // Nothing tells the other job's ranks from ours, so that job must fail too.
    let rival = |id: &UniqueId| {
        let error = Error::invalid_usage(
            "there are two ranks 0, so ranks of two jobs could mix; give each job its own MASTER_PORT, NCCL_COMM_ID or \
             job step, and each process its own rank",
        );
        if RootRendezvous::new(id.clone(), 0, size, settings).give_up(&error) { Err(error) } else { Ok(()) }
    };
    let id = open_once(reach, settings)?;
    let publication = exchange.publish(&id, &rival, deadline)?;
    Ok(RootRendezvous::new(id, rank, size, settings).holding(publication))
}

/// Fetches the id, and fetches it again for as long as its root does not answer.
fn follow_id(
    exchange: &dyn IdExchange,
    (rank, size): (usize, usize),
    settings: &Settings,
    failure: &Failure,
    deadline: &mut Deadline<'_>,
) -> Result<RootRendezvous> {
    let mut id = exchange.fetch(deadline)?;
    loop {
        let mut rendezvous = RootRendezvous::new(id.clone(), rank, size, settings);
        if !exchange.may_be_stale() {
            return Ok(rendezvous);
        }
        let (mut newer, mut fetched_at) = (None, Instant::now());
        let mut interrupt = || {
            if fetched_at.elapsed() >= REFETCH_PERIOD {
                let fetched = exchange.fetch(&mut Deadline::new(Some(REFETCH_PERIOD), &mut || failure.check()));
                (newer, fetched_at) = (fetched.ok().filter(|fetched| *fetched != id), Instant::now());
            }
            if newer.is_some() { Err(Error::internal("the id is stale")) } else { failure.check() }
        };
        let mut reach = |deadline: &mut Deadline<'_>| {
            const AWAITED: &str = "rank 0 to hand out a new unique id; the process that made the last has ended or \
                                   failed, or has another key for ncclSetEncryption";
            let mut reached = rendezvous.reach_root(deadline)?;
            while !reached {
                deadline.pause(AWAITED)?;
                // The first refusal says more than a later try that runs out of time.
                reached = rendezvous.reach_root(deadline).or_else(|error| deadline.check(AWAITED).and(Err(error)))?;
            }
            Ok(())
        };
        let reached = reach(&mut Deadline::new(settings.timeout, &mut interrupt));
        match newer {
            Some(newer) => id = newer,
            None => return reached.map(|()| rendezvous),
        }
    }
}

/// An id for ranks that need not be the launcher's, so that what it says is only a hint.
pub(crate) fn new_id() -> Result<UniqueId> {
    let settings = Settings::from_env()?;
    if let Some(address) = nccl::text("NCCL_COMM_ID") {
        return resolve_comm_id(&address).map(UniqueId::of_store);
    }
    let placement = Placement::from_env().ok().filter(|placement| placement.size > 1);
    let spans_hosts = placement.is_some_and(|placement| placement.reach == Reach::Network);
    let reach = if spans_hosts { Reach::Network } else { Reach::Unknown };
    open_once(reach, &settings)
}

fn resolve_comm_id(text: &str) -> Result<SocketAddr> {
    let refuse = |why: &dyn std::fmt::Display| Error::invalid_argument(format!("NCCL_COMM_ID is {text:?}; {why}"));
    let parts =
        text.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok().filter(|&port| port != 0)?)));
    let (host, port): (_, u16) = parts.ok_or_else(|| refuse(&"it must be HOST:PORT, IPV4:PORT or [IPV6]:PORT"))?;
    let mut addresses = (host.trim_matches(['[', ']']), port).to_socket_addrs().map_err(|error| refuse(&error))?;
    addresses.next().ok_or_else(|| refuse(&"that host has no address"))
}

fn required(name: &str) -> Result<String> {
    settings::text(name)?.ok_or_else(|| missing(name))
}

fn missing(name: &str) -> Error {
    Error::invalid_usage(format!("{name} is not set"))
}
