//! The addresses by which two ranks reach each other, judged from the few links that each has.
//!
//! Both ranks must come to the same pair, since a transport listens only on the addresses of its own routes.

use std::cmp::Reverse;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use super::peer_info::PeerInfo;

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

pub(super) struct Routes {
    /// Our address and the peer's on each link to another host, by peer.
    pub linked: Vec<(usize, (IpAddr, IpAddr))>,
    /// For each rank, its own addresses on such links. Empty if all ranks are linked to each other.
    pub proven: Vec<Vec<IpAddr>>,
}

impl Routes {
    /// Our address and the peer's. Loopback within a host.
    pub(super) fn between(&self, own: &PeerInfo, peer: &PeerInfo) -> (IpAddr, IpAddr) {
        let linked = self.linked.iter().find(|(linked, _)| *linked == peer.rank).map(|(_, route)| *route);
        let likely = || self.likely(own, peer).map(|(ours, theirs)| (ours.ip(), theirs.ip()));
        linked.or_else(likely).unwrap_or((LOOPBACK, LOOPBACK))
    }

    /// Of the pairs of addresses that seem to share a network, the best that has worked. `None` within a host.
    pub(super) fn likely(&self, own: &PeerInfo, peer: &PeerInfo) -> Option<(SocketAddr, SocketAddr)> {
        if own.listener.host == peer.listener.host {
            return None;
        } else if own.rank > peer.rank {
            return self.likely(peer, own).map(|(theirs, ours)| (ours, theirs));
        }
        let (ours, theirs) = (&own.listener.network, &peer.listener.network);
        let has_worked = |info: &PeerInfo, address: &SocketAddr| {
            u8::from(self.proven.get(info.rank).is_some_and(|proven| proven.contains(&address.ip())))
        };
        let merit = |&(one, other): &(usize, usize)| {
            let (our, their) = (&ours[one], &theirs[other]);
            let bits = likeness(our, their);
            let is_match = theirs.iter().all(|rival| likeness(our, rival) <= bits)
                && ours.iter().all(|rival| likeness(rival, their) <= bits);
            (bits.is_some(), is_match, has_worked(own, our) + has_worked(peer, their), Reverse(one + other))
        };
        let pairs = (0..ours.len()).flat_map(|one| (0..theirs.len()).map(move |other| (one, other)));
        pairs.max_by_key(merit).map(|(one, other)| (ours[one], theirs[other]))
    }
}

/// The length of the prefix that two hosts' addresses share, if they can reach each other at all.
fn likeness(one: &SocketAddr, other: &SocketAddr) -> Option<u32> {
    match (one.ip(), other.ip()) {
        // Container bridges have the same address on every host.
        (one, other) if one == other && !one.is_loopback() => None,
        (IpAddr::V4(one), IpAddr::V4(other)) => Some((one.to_bits() ^ other.to_bits()).leading_zeros()),
        (IpAddr::V6(one), IpAddr::V6(other)) => Some((one.to_bits() ^ other.to_bits()).leading_zeros()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bootstrap::listener::Address;

    fn ips(text: &str) -> Vec<IpAddr> {
        text.split_whitespace().map(|ip| ip.parse().unwrap()).collect()
    }

    /// The route between two ranks that have no link, which must be the same from either end.
    fn route(offered: [&str; 2], proven: [&str; 2]) -> String {
        let [one, other] = [0, 1].map(|rank| {
            let network = ips(offered[rank]).into_iter().map(|ip| (ip, 9).into()).collect();
            PeerInfo::new(rank, 2, Address { host: [rank as u8; 8], name: [0; 8], network }, None).unwrap()
        });
        let routes = Routes { linked: Vec::new(), proven: proven.map(ips).into() };
        let (ours, theirs) = routes.between(&one, &other);
        assert_eq!(routes.between(&other, &one), (theirs, ours));
        format!("{ours} {theirs}")
    }

    #[test]
    fn both_ends_choose_the_best_network_that_has_worked() {
        let hosts = ["10.0.0.1 fd00::1 192.0.2.1 172.17.0.1", "10.0.9.2 fd00::2 192.0.2.2 172.17.0.1"];
        assert_eq!(route(hosts, ["192.0.2.1", "192.0.2.2"]), "192.0.2.1 192.0.2.2");
        assert_eq!(route(hosts, ["fd00::1", ""]), "fd00::1 fd00::2");
        assert_eq!(route(hosts, ["192.0.2.1 10.0.0.1", "192.0.2.2 10.0.9.2"]), "10.0.0.1 10.0.9.2");
        assert_eq!(route(hosts, ["fd00::1", "192.0.2.2"]), "fd00::1 fd00::2");
        assert_eq!(route([hosts[0], "192.0.2.2"], ["10.0.0.1", "192.0.2.2"]), "192.0.2.1 192.0.2.2");
        assert_eq!(route(["127.0.0.1 ::1"; 2], ["127.0.0.1 ::1", "127.0.0.1"]), "127.0.0.1 127.0.0.1");
    }
}
