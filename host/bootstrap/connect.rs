//! From a rendezvous to a mesh: each rank calls those below it, then admits those above it.

use std::sync::Arc;
use std::time::Instant;

use symlane_device_api::ABI_HASH;

use super::agree::{agree_on, name_ranks};
use super::card::Card;
use super::dialer::Dialer;
use super::inbox::{Inbox, Message, Parcel};
use super::link::Link;
use super::listener::Listener;
use super::meeting::Meeting;
use super::mesh::{Mesh, Route};
use super::patience::Deadline;
use super::secret::Secret;
use super::wire;
use crate::base::descriptor_limit;
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::faults;
use crate::base::settings::Settings;

/// Links this rank to every other rank of the rendezvous.
pub(crate) fn connect(meeting: &mut dyn Meeting, settings: &Settings, failure: &Arc<Failure>) -> Result<Arc<Mesh>> {
    let mesh = meet(meeting, settings, failure);
    meeting.finish(mesh.as_ref().map(drop));
    mesh
}

fn meet(meeting: &mut dyn Meeting, settings: &Settings, failure: &Arc<Failure>) -> Result<Arc<Mesh>> {
    let (rank, size) = meeting.seat();
    descriptor_limit::raise();
    let prepared = prepare(meeting, settings, failure);
    let offer = prepared.as_ref().map(|(card, ..)| wire::encode(&(version(), wire::encode(card))));
    let (offers, secret) = meeting.swap(offer.map_err(Error::clone), failure)?;
    let (own, mut listener, inbox) = prepared?;
    let cards = read_cards(&offers, size)?;
    if cards[rank].door != own.door {
        return Err(Error::invalid_usage(format!("the all-gather's part {rank} is not what this rank gave it")));
    }
    // The listeners' names are fresh, so each communicator gets a secret of its own.
    let secret = secret.derive(&cards.iter().map(|card| &card.door.name[..]).collect::<Vec<_>>());

    let mut news = || failure.check().and_then(|()| meeting.check());
    let mut deadline = Deadline::new(settings.timeout, &mut news);
    let neighbours: Vec<_> =
        cards.iter().filter(|card| card.process == own.process).map(|card| card.door.name).collect();
    let mut links = Vec::new();
    let routes = link_up(&cards, rank, &mut listener, &secret, settings, &mut deadline, &mut links);
    routes.and_then(|routes| Mesh::start(rank, cards, routes, secret, inbox, settings.timeout)).inspect_err(|error| {
        // Ranks in this process may be past the rendezvous, and have no socket whose closing would tell them.
        let news = Message::Failed(if error.is_remote() { error.clone() } else { error.on_rank(rank) });
        for inbox in neighbours.iter().filter(|name| **name != own.door.name).filter_map(Inbox::find) {
            inbox.deliver(rank, news.clone(), Ok(Parcel::default()));
        }
        // The others would take the closing for this rank's death, and blame it.
        for link in &links {
            let _ = wire::frame(&news, false).and_then(|frame| link.send(frame, Vec::new()));
        }
    })
}

fn prepare(meeting: &dyn Meeting, settings: &Settings, failure: &Arc<Failure>) -> Result<(Card, Listener, Arc<Inbox>)> {
    let (rank, size) = meeting.seat();
    let mut listener = Listener::local()?;
    if meeting.may_span_hosts() {
        listener.reserve_ports(settings.socket_ifname.as_deref())?;
    }
    let inbox = Inbox::new(listener.address().name, rank, size, failure.clone());
    Ok((Card::new(rank, size, listener.address().clone(), settings.timeout)?, listener, inbox))
}

fn version() -> String {
    let version = faults::knob("version").unwrap_or_else(|| env!("CARGO_PKG_VERSION").to_owned());
    format!("{version} (ABI {ABI_HASH:016x})")
}

/// The version is read before the peer info, whose layout may depend on it.
fn read_cards(offers: &[Vec<u8>], size: usize) -> Result<Vec<Card>> {
    let offers: Vec<(String, Vec<u8>)> = offers.iter().map(|offer| wire::decode(offer)).collect::<Result<_>>()?;
    agree_on("the version of symlane", offers.iter().map(|(version, _)| version).enumerate())?;
    let cards: Vec<Card> = offers.iter().map(|(_, card)| wire::decode(card)).collect::<Result<_>>()?;
    agree_on("the number of ranks (nranks)", cards.iter().map(|card| card.size).enumerate())?;
    if let Some((place, card)) = cards.iter().enumerate().find(|(place, card)| card.rank != *place) {
        let claimed = card.rank;
        return Err(Error::invalid_usage(format!(
            "the all-gather's part {place} came from a caller with rank {claimed}"
        )));
    }
    if cards.len() != size {
        return Err(Error::remote(format!("the rendezvous returned peer info for {} of {size} ranks", cards.len())));
    }
    Ok(cards)
}

/// Each link that it makes is also left in `links`, even if it then fails.
fn link_up(
    cards: &[Card],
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
    let own = &cards[rank];
    if cards[rank..].iter().any(|card| card.door.host != own.door.host) {
        listener.open_to_network()?;
    }
    let mut dialer = Dialer::new(secret, rank, settings.socket_ifname.as_deref());
    let mut routes: Vec<Option<Route>> = Vec::new();
    for card in cards {
        let route = if card.process == own.process {
            Inbox::find(&card.door.name).map(Route::Memory)
        } else if card.rank < rank {
            dialer.dial(&card.door, &card.describe(), deadline)?.map(&mut route_over)
        } else {
            routes.push(None);
            continue;
        };
        if route.is_none() {
            // The rendezvous may be about to hear that another rank's death was the cause.
            let started = Instant::now();
            while started.elapsed() < Failure::GRACE {
                deadline.pause(card.describe())?;
            }
            return Err(Error::remote(format!("{} failed or exited during the rendezvous", card.describe())));
        }
        routes.push(route);
    }
    while routes.iter().any(Option::is_none) {
        let missing = name_ranks((0..cards.len()).filter(|peer| routes[*peer].is_none()));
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
