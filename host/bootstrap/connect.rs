//! From a rendezvous to a mesh: each rank calls its neighbours below it, while its service admits those above it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use symlane_device_api::ABI_HASH;

use super::Departure;
use super::agree::{agree_on, name_ranks};
use super::deadline::{Deadline, SLICE};
use super::dialer::Dialer;
use super::encryption::{Key, process_key};
use super::hub::{Chore, Hub, State};
use super::listener::Listener;
use super::mesh::Mesh;
use super::overlay::Shape;
use super::peer_info::PeerInfo;
use super::rendezvous::RendezvousPoint;
use super::routes::Routes;
use super::secret::Secret;
use super::service::Service;
use super::wire::{self, Bytes};
use crate::base::descriptor_limit;
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::faults;
use crate::base::settings::Settings;

/// Links this rank to the other ranks of the rendezvous.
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
    descriptor_limit::raise();
    let prepared = prepare(rendezvous, settings, failure);
    let key = process_key();
    let offer =
        prepared.as_ref().map(|(info, ..)| wire::encode(&(version(), Bytes(wire::encode(&(info, name_of(key)))))));
    let swapped = rendezvous.swap(offer.map_err(Error::clone), failure);
    let (own, mut listener, hub) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => return Err(swapped.err().unwrap_or(error)),
    };
    let Shape { rank, size } = hub.shape;
    // The linked ranks would take the closing for this rank's death, and blame it.
    let tell = |error: &Error| {
        let news = if error.is_remote() { error.clone() } else { error.on_rank(rank) };
        hub.act(|state, _| state.node.fail(&news));
    };
    let service = swapped.and_then(|(offers, secret)| {
        let infos = read_infos(&offers, size)?;
        if infos[rank].listener != own.listener {
            return Err(Error::invalid_usage(format!("the all-gather's part {rank} is not what this rank gave it")));
        }
        if infos.iter().any(|info| info.listener.host != own.listener.host) {
            listener.open_to_network()?;
        }
        // The listeners' names are fresh, so each communicator gets a secret of its own.
        let secret =
            secret.derive(&[&infos.iter().flat_map(|info| info.listener.name).collect::<Vec<_>>()]).with_key(key);
        hub.infos.get_or_init(|| infos);
        Service::start(hub.clone(), listener, secret, settings.timeout)
    });
    // Ranks in this process may have linked to this one already.
    let mesh = Mesh::new(service.inspect_err(|error| {
        tell(error);
        hub.act(|state, now| state.node.say_goodbye(Departure::Destroyed, now));
        hub.close();
    })?);
    let mut news = || failure.check().and_then(|()| rendezvous.check()).and_then(|()| mesh.check_next_round());
    link_up(&mesh, settings, &mut Deadline::new(settings.timeout, &mut news)).inspect_err(tell)?;
    Ok(mesh)
}

fn prepare(
    rendezvous: &dyn RendezvousPoint,
    settings: &Settings,
    failure: &Arc<Failure>,
) -> Result<(PeerInfo, Listener, Arc<Hub>)> {
    let (rank, size) = rendezvous.rank_and_size();
    let mut listener = Listener::local()?;
    if rendezvous.may_span_hosts() {
        listener.reserve_ports(settings.socket_ifname.as_deref())?;
    }
    let hub = Hub::new(listener.address().name, Shape { rank, size }, failure.clone())?;
    Ok((PeerInfo::new(rank, size, listener.address().clone(), settings.timeout)?, listener, hub))
}

fn version() -> String {
    let version = faults::knob("version").unwrap_or_else(|| env!("CARGO_PKG_VERSION").to_owned());
    format!("{version} (ABI {ABI_HASH:016x})")
}

/// Tells keys apart, and gives none away.
fn name_of(key: Option<Key>) -> String {
    key.map_or("none".into(), |key| format!("one with the digest {}", hex::encode(&Secret::from_phrase(&key)[..4])))
}

/// The version is read before the peer info, whose layout may depend on it.
fn read_infos(offers: &[Vec<u8>], size: usize) -> Result<Vec<PeerInfo>> {
    let offers: Vec<(String, Bytes)> = offers.iter().map(|offer| wire::decode(offer)).collect::<Result<_>>()?;
    agree_on("the version of symlane", offers.iter().map(|(version, _)| version).enumerate())?;
    let (infos, keys): (Vec<PeerInfo>, Vec<String>) =
        offers.iter().map(|(_, info)| wire::decode(&info.0)).collect::<Result<_>>()?;
    agree_on("the key for ncclSetEncryption", keys.iter().enumerate())?;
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

fn link_up(mesh: &Mesh, settings: &Settings, deadline: &mut Deadline<'_>) -> Result<()> {
    let (hub, rank) = (&mesh.hub, mesh.rank());
    let neighbours = hub.shape.neighbours();
    // Only a link to another host shows which network leads there.
    let abroad = (1..mesh.size()).map(|places| hub.shape.ahead(places)).find(|peer| !mesh.same_host(*peer));
    let abroad = abroad.filter(|_| neighbours.iter().all(|peer| mesh.same_host(*peer)));
    let mut dialer = Dialer::new(mesh.secret(), rank, settings.socket_ifname.as_deref());
    for info in neighbours.range(..rank).chain(&abroad).map(|peer| mesh.peer(*peer)) {
        let is_open = if mesh.same_process(info.rank) {
            hub.link_in_memory(info)
        } else {
            let link = dialer.dial(&info.listener, &info.describe(), deadline)?;
            link.map(|link| hub.add_socket(info.rank, link)).is_some()
        };
        if !is_open {
            // The rendezvous may be about to hear that another rank's death was the cause.
            let started = Instant::now();
            while started.elapsed() < Failure::GRACE {
                deadline.pause(info.describe())?;
            }
            return Err(Error::remote(format!("{} failed or exited during the rendezvous", info.describe())));
        }
    }
    let missing =
        |state: &State| Vec::from_iter(neighbours.iter().copied().filter(|peer| !state.node.is_linked(*peer)));
    while hub.wait_for(Some(SLICE), |state| missing(state).is_empty().then_some(())).is_none() {
        let missing = name_ranks(missing(&hub.state()));
        deadline.check(format!("{missing} to connect (NCCL_SOCKET_IFNAME chooses the network)"))?;
    }
    hub.act(|state, _| state.chores.extend((!mesh.has_relays()).then_some(Chore::CloseListener)));
    let linked = || Vec::from_iter(hub.state().sockets().filter_map(|(peer, link)| Some((peer, link.route()?))));
    let mut routes = Routes { linked: linked(), proven: Vec::new() };
    if mesh.has_relays() {
        // The other end of any other link may not have it yet.
        routes.linked.retain(|(peer, _)| neighbours.contains(peer));
        let own = BTreeSet::from_iter(linked().into_iter().map(|(_, (ours, _))| ours));
        routes.proven = mesh.all_gather("the choice of networks", &Vec::from_iter(own))?;
    }
    mesh.service.shared.routes.get_or_init(|| routes);
    Ok(())
}
