//! Which of this host's addresses other hosts are told to try.

use std::ffi::CStr;
use std::net::IpAddr;

use socket2::SockAddr;

use crate::base::error::{Context, Error, Result};
use crate::base::settings::nccl::NameList;

const MAX_ADDRESSES: usize = 8;
/// Bridges of containers and virtual machines, which often have the same address on every host.
const HOST_ONLY_PREFIXES: [&str; 6] = ["docker", "virbr", "br-", "cni", "podman", "lxc"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Interface {
    name: String,
    pub address: IpAddr,
    mask: IpAddr,
}

impl Interface {
    /// Whether `other` is on this interface's own network.
    pub(super) fn neighbours(&self, other: IpAddr) -> bool {
        let bits = |address| match address {
            IpAddr::V4(address) => u128::from(address.to_bits()),
            IpAddr::V6(address) => address.to_bits(),
        };
        self.address.is_ipv4() == other.is_ipv4() && (bits(self.address) ^ bits(other)) & bits(self.mask) == 0
    }
}

/// The addresses to offer, best first. `filter` is `NCCL_SOCKET_IFNAME`.
pub(super) fn usable(filter: Option<&str>) -> Result<Vec<Interface>> {
    choose(list()?, filter, default_route().as_deref())
}

fn choose(all: Vec<Interface>, filter: Option<&str>, default_route: Option<&str>) -> Result<Vec<Interface>> {
    let list = NameList::parse(filter.unwrap_or(""));
    let place = |interface: &Interface| list.place(&interface.name, None);
    let mut chosen: Vec<Interface> = all.iter().filter(|interface| place(interface).is_some()).cloned().collect();
    if let (Some(filter), true) = (filter, chosen.is_empty()) {
        let mut names: Vec<&str> = all.iter().map(|interface| interface.name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        return Err(Error::invalid_argument(format!(
            "NCCL_SOCKET_IFNAME is {filter:?}, which matches no interface that is up and has an address; this host has: {}",
            names.join(", ")
        )));
    }
    if chosen.iter().any(|interface| !interface.address.is_loopback()) {
        chosen.retain(|interface| !interface.address.is_loopback());
    }
    let class = |name: &str| match name {
        _ if name.starts_with("ib") || name.starts_with("hsn") => 0,
        _ if Some(name) == default_route => 1,
        _ if HOST_ONLY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => 3,
        _ => 2,
    };
    // The best of each class goes before the second of any, so that many fast adapters cannot crowd out the rest.
    chosen.sort_by_key(|interface| (place(interface), class(&interface.name), interface.address.is_ipv6()));
    let mut taken = [0; 4];
    let mut ranked: Vec<_> = (chosen.into_iter())
        .map(|interface| {
            let class = class(&interface.name);
            taken[class] += 1;
            ((place(&interface), class == 3, taken[class], class), interface)
        })
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, interface)| interface).take(MAX_ADDRESSES).collect())
}

fn default_route() -> Option<String> {
    let routes = std::fs::read_to_string("/proc/thread-self/net/route").ok()?;
    routes.lines().find_map(|line| {
        let mut columns = line.split_whitespace();
        let name = columns.next()?;
        (columns.next()? == "00000000").then(|| name.to_owned())
    })
}

/// Every address of an interface that is up. Link-local IPv6 ones are left out: they mean nothing on another host.
fn list() -> Result<Vec<Interface>> {
    let mut first = std::ptr::null_mut();
    // SAFETY: `first` is a valid place for the head of the list.
    if unsafe { libc::getifaddrs(&mut first) } != 0 {
        return Err(std::io::Error::last_os_error()).context("cannot list the network interfaces");
    }
    let mut found = Vec::new();
    let mut next = first;
    // SAFETY: the entries, their names and their addresses are valid until the list is freed, after the last use.
    unsafe {
        while let Some(entry) = next.as_ref() {
            next = entry.ifa_next;
            let (Some(address), Some(mask)) = (ip_of(entry.ifa_addr), ip_of(entry.ifa_netmask)) else { continue };
            let link_local = matches!(address, IpAddr::V6(address) if address.is_unicast_link_local());
            if entry.ifa_flags & libc::IFF_UP as u32 != 0 && !link_local {
                found.push(Interface { name: CStr::from_ptr(entry.ifa_name).to_string_lossy().into(), address, mask });
            }
        }
        libc::freeifaddrs(first);
    }
    Ok(found)
}

/// # Safety
/// `address` is null, or points to a whole socket address of the family that it states.
unsafe fn ip_of(address: *const libc::sockaddr) -> Option<IpAddr> {
    // SAFETY: the family says which struct this is.
    unsafe {
        match i32::from(address.as_ref()?.sa_family) {
            libc::AF_INET => Some((*address.cast::<libc::sockaddr_in>()).sin_addr.s_addr.to_ne_bytes().into()),
            libc::AF_INET6 => Some((*address.cast::<libc::sockaddr_in6>()).sin6_addr.s6_addr.into()),
            _ => None,
        }
    }
}

/// The IP address in a socket's address, with IPv4 as itself even on a socket of both families.
pub(super) fn canonical_ip(address: std::io::Result<SockAddr>) -> Option<IpAddr> {
    Some(address.ok()?.as_socket()?.ip().to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host() -> Vec<Interface> {
        let addresses = [
            ("lo", "127.0.0.1", "255.0.0.0"),
            ("docker0", "172.17.0.1", "255.255.0.0"),
            ("eth1", "192.0.2.1", "255.255.255.0"),
            ("eth10", "2001:db8::1", "ffff:ffff::"),
            ("eth0", "198.51.100.1", "255.255.255.0"),
            ("ib0", "10.0.0.1", "255.255.255.0"),
            ("ib1", "10.0.1.1", "255.255.255.0"),
        ];
        let interface = |(name, address, mask): (&str, &str, &str)| Interface {
            name: name.to_owned(),
            address: address.parse().unwrap(),
            mask: mask.parse().unwrap(),
        };
        addresses.map(interface).into()
    }

    fn chosen(filter: Option<&str>) -> Result<String> {
        Ok(choose(host(), filter, Some("eth0"))?.into_iter().map(|chosen| chosen.name).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn fast_adapters_come_first_and_container_bridges_last() {
        assert_eq!(chosen(None).unwrap(), "ib0 eth0 eth1 ib1 eth10 docker0");
        assert_eq!(choose(host()[..1].to_vec(), None, None).unwrap()[0].name, "lo");
    }

    #[test]
    fn the_filter_takes_prefixes_whole_names_and_exclusions() {
        assert_eq!(chosen(Some("ETH1, ib1")).unwrap(), "eth1 eth10 ib1");
        assert_eq!(chosen(Some("=eth1")).unwrap(), "eth1");
        assert_eq!(chosen(Some("^eth,ib")).unwrap(), "docker0");
        assert_eq!(chosen(Some("^=eth1,ib0,ib1,docker0")).unwrap(), "eth0 eth10");
        assert_eq!(chosen(Some("eth0:1,")).unwrap(), "eth0");
        assert_eq!(chosen(Some("lo")).unwrap(), "lo");
    }

    #[test]
    fn a_filter_that_matches_nothing_lists_what_there_is() {
        assert!(chosen(Some("wlan")).unwrap_err().message().ends_with("docker0, eth0, eth1, eth10, ib0, ib1, lo"));
    }

    #[test]
    fn neighbours_share_the_network_and_the_family() {
        let host = host();
        assert!(host[2].neighbours("192.0.2.77".parse().unwrap()));
        assert!(!host[2].neighbours("192.0.3.1".parse().unwrap()));
        assert!(host[3].neighbours("2001:db8:1::2".parse().unwrap()));
        assert!(!host[2].neighbours("::192.0.2.77".parse().unwrap()));
    }
}
