//! The addresses by which two ranks reach each other, judged from the few links that a rank has.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};

use super::listener::Address;

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

pub(super) struct Routes {
    pub own: Address,
    /// Our address and the peer's on each link to another host, by peer.
    pub proven: Vec<(usize, (IpAddr, IpAddr))>,
}

impl Routes {
    /// Our address and the peer's. Loopback within a host.
    pub(super) fn between(&self, peer: usize, listener: &Address) -> (IpAddr, IpAddr) {
        let linked = self.proven.iter().find(|(linked, _)| *linked == peer).map(|(_, route)| *route);
        let ours = |theirs| source_for(theirs).or(self.proven.first().map(|(_, (ours, _))| *ours)).unwrap_or(LOOPBACK);
        let likely = || self.likely(listener).map(|theirs| (ours(theirs), theirs.ip()));
        linked.or_else(likely).unwrap_or((LOOPBACK, LOOPBACK))
    }

    /// The listener's address that is most like one that has worked. `None` on this host.
    pub(super) fn likely(&self, listener: &Address) -> Option<SocketAddr> {
        let merit = |candidate: &&SocketAddr| {
            let ip = candidate.ip();
            // Container bridges have the same address on every host.
            let is_also_ours = self.own.network.iter().any(|ours| ours.ip() == ip);
            (!is_also_ours, self.proven.iter().filter_map(|(_, (_, theirs))| common_bits(ip, *theirs)).max())
        };
        // Of equals, the last wins, and the peer has put its best first.
        listener.network.iter().rev().max_by_key(merit).copied().filter(|_| listener.host != self.own.host)
    }
}

/// The length of the prefix that two addresses of one family share.
fn common_bits(one: IpAddr, other: IpAddr) -> Option<u32> {
    match (one, other) {
        (IpAddr::V4(one), IpAddr::V4(other)) => Some((one.to_bits() ^ other.to_bits()).leading_zeros()),
        (IpAddr::V6(one), IpAddr::V6(other)) => Some((one.to_bits() ^ other.to_bits()).leading_zeros()),
        _ => None,
    }
}

/// The address that the kernel would send from. Connecting a datagram socket sends nothing.
fn source_for(destination: SocketAddr) -> Option<IpAddr> {
    let any = if destination.is_ipv4() { IpAddr::from([0; 4]) } else { IpAddr::from([0u16; 8]) };
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect(destination).and_then(|()| socket.local_addr()).ok().map(|address| address.ip())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_is_sought_on_the_network_that_has_worked() {
        let ip = |text: &str| text.parse::<IpAddr>().unwrap();
        let host = |number: u8| {
            let ips = [format!("10.0.0.{number}"), format!("fd00::{number}"), format!("192.0.2.{number}")];
            let network = ips.iter().map(String::as_str).chain(["172.17.0.1"]).map(|text| (ip(text), 9).into());
            Address { host: [number; 8], name: [0; 8], network: network.collect() }
        };
        let likely = |theirs: &str, peer| {
            let routes = Routes { own: host(1), proven: vec![(5, (LOOPBACK, ip(theirs)))] };
            routes.likely(&host(peer)).map(|address| address.ip())
        };
        assert_eq!(likely("10.0.0.2", 3), Some(ip("10.0.0.3")));
        assert_eq!(likely("192.0.2.2", 3), Some(ip("192.0.2.3")));
        assert_eq!(likely("fd00::2", 3), Some(ip("fd00::3")));
        assert_ne!(likely("172.17.0.2", 3), Some(ip("172.17.0.1")));
        assert_eq!(likely("10.0.0.2", 1), None);
    }
}
