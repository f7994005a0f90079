//! From a rendezvous to a mesh: each rank calls those below it, then admits those above it.

use std::sync::Arc;
use std::time::Instant;

use symlane_device_api::ABI_HASH;

use super::agree::{agree_on, name_ranks};
use super::deadline::Deadline;
use super::dialer::Dialer;
use super::inbox::{Attachment, Inbox, Message};
use super::link::Link;
use super::listener::Listener;
use super::mesh::{Mesh, Route};
use super::peer_info::PeerInfo;
use super::rendezvous::RendezvousPoint;
use super::secret::Secret;
use super::wire;
use crate::base::descriptor_limit;
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::faults;
use crate::base::settings::Settings;

/// Links this rank to every other rank of the rendezvous.
pub(crate) fn connect(
    rendezvous: &mut dyn RendezvousPoint,
    settings: &Settings,
    failure: &Arc<Failure>,
) -> Result<Arc<Mesh>> {
    let mesh = join(rendezvous, settings, failure);
    rendezvous.finish(mesh.as_ref().map(drop));
    mesh
}

fn join(rendezvous: &mut dyn RendezvousPoint, settings: &Settings, failure: &Arc<Failure>) -> Result<Arc<Mesh>> {
    let (rank, size) = rendezvous.rank_and_size();
    descriptor_limit::raise();
    let prepared = prepare(rendezvous, settings, failure);
    let offer = prepared.as_ref().map(|(info, ..)| wire::encode(&(version(), wire::encode(info))));
    let (offers, secret) = rendezvous.swap(offer.map_err(Error::clone), failure)?;
    let (own, mut listener, inbox) = prepared?;
    let infos = read_infos(&offers, size)?;
    if infos[rank].listener != own.listener {
        return Err(Error::invalid_usage(format!("the all-gather's part {rank} is not what this rank gave it")));
    }
    // The listeners' names are fresh, so each communicator gets a secret of its own.
    let secret = secret.derive(&infos.iter().map(|info| &info.listener.name[..]).collect::<Vec<_>>());

    let mut news = || failure.check().and_then(|()| rendezvous.check());
    let mut deadline = Deadline::new(settings.timeout, &mut news);
    let neighbours: Vec<_> =
        infos.iter().filter(|info| info.process == own.process).map(|info| info.listener.name).collect();
    let mut links = Vec::new();
    let routes = link_up(&infos, rank, &mut listener, &secret, settings, &mut deadline, &mut links);
    routes.and_then(|routes| Mesh::start(rank, infos, routes, secret, inbox, settings.timeout)).inspect_err(|error| {
        // Ranks in this process may be past the rendezvous, and have no socket whose closing would tell them.
        let news = Message::Failed(if error.is_remote() { error.clone() } else { error.on_rank(rank) });
        for inbox in neighbours.iter().filter(|name| **name != own.listener.name).filter_map(Inbox::find) {
            inbox.deliver(rank, news.clone(), Ok(Attachment::default()));
        }
        // The others would take the closing for this rank's death, and blame it.
        for link in &links {
            let _ = wire::frame(&news, false).and_then(|frame| link.send(frame, Vec::new()));
        }
    })
}

fn prepare(
    rendezvous: &dyn RendezvousPoint,
    settings: &Settings,
    failure: &Arc<Failure>,
) -> Result<(PeerInfo, Listener, Arc<Inbox>)> {
    let (rank, size) = rendezvous.rank_and_size();
    let mut listener = Listener::local()?;
    if rendezvous.may_span_hosts() {
        listener.reserve_ports(settings.socket_ifname.as_deref())?;
    }
    let inbox = Inbox::new(listener.address().name, rank, size, failure.clone());
    Ok((PeerInfo::new(rank, size, listener.address().clone(), settings.timeout)?, listener, inbox))
}

fn version() -> String {
    let version = faults::knob("version").unwrap_or_else(|| env!("CARGO_PKG_VERSION").to_owned());
    format!("{version} (ABI {ABI_HASH:016x})")
}

/// The version is read before the peer info, whose layout may depend on it.
fn read_infos(offers: &[Vec<u8>], size: usize) -> Result<Vec<PeerInfo>> {
    let offers: Vec<(String, Vec<u8>)> = offers.iter().map(|offer| wire::decode(offer)).collect::<Result<_>>()?;
    agree_on("the version of symlane", offers.iter().map(|(version, _)| version).enumerate())?;
    let infos: Vec<PeerInfo> = offers.iter().map(|(_, info)| wire::decode(info)).collect::<Result<_>>()?;
    agree_on("the number of ranks (nranks)", infos.iter().map(|info| info.size).enumerate())?;
    if let Some((place, info)) = infos.iter().enumerate().find(|(place, info)| info.rank != *place) {
        let claimed = info.rank;
        return Err(Error::invalid_usage(format!(
            "the all-gather's part {place} came from a caller with rank {claimed}"
        )));
    }
    if infos.len() != size {
        return Err(Error::remote(format!("the rendezvous returned peer info for {} of {size} ranks", infos.len())));
    }
    Ok(infos)
}

/// Each link that it makes is also left in `links`, even if it then fails.
fn link_up(
    infos: &[PeerInfo],
    rank: usize,
    listener: &mut Listener,
    secret: &Secret,
    settings: &Settings,
    deadline: &mut Deadline<'_>,
    links: &mut Vec<Arc<Link>>,
) -> Result<Vec<Route>> {
    let mut route_over = |socket| {
        let link = Arc::new(Link::new(socket));
        links.push(link.clone());
        Route::Socket(link)
    };
    let own = &infos[rank];
    if infos[rank..].iter().any(|info| info.listener.host != own.listener.host) {
        listener.open_to_network()?;
    }
    let mut dialer = Dialer::new(secret, rank, settings.socket_ifname.as_deref());
    let mut routes: Vec<Option<Route>> = Vec::new();
    for info in infos {
        let route = if info.process == own.process {
            Inbox::find(&info.listener.name).map(Route::Memory)
        } else if info.rank < rank {
            dialer.dial(&info.listener, &info.describe(), deadline)?.map(&mut route_over)
        } else {
            routes.push(None);
            continue;
        };
        if route.is_none() {
            // The rendezvous may be about to hear that another rank's death was the cause.
            let started = Instant::now();
            while started.elapsed() < Failure::GRACE {
                deadline.pause(info.describe())?;
            }
            return Err(Error::remote(format!("{} failed or exited during the rendezvous", info.describe())));
        }
        routes.push(route);
    }
    while routes.iter().any(Option::is_none) {
        let missing = name_ranks((0..infos.len()).filter(|peer| routes[*peer].is_none()));
        let awaited = format!("{missing} to connect (NCCL_SOCKET_IFNAME chooses the network)");
        // Strangers can keep the listener busy, so the deadline is checked even when there are events.
        deadline.check(&awaited)?;
        deadline.slice(&mut listener.poll_fds(), &awaited)?;
        for (socket, peer) in listener.admit(secret)? {
            if let Some(route @ None) = routes.get_mut(peer) {
                *route = Some(route_over(socket));
            }
        }
    }
    Ok(routes.into_iter().flatten().collect())
}
