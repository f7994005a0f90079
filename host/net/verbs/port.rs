//! The choice of device, port and GID.

use std::net::{IpAddr, Ipv6Addr};
use std::path::PathBuf;

use symlane_sys::verbs as sys;

use super::adapter::Context;
use crate::base::error::{Error, Result};
use crate::base::settings::Settings;
use crate::base::settings::nccl::NameList;
use crate::net::nearness::{Locality, best_for_rank};
use crate::net::rdma::MAX_RAILS;

/// An active port.
#[derive(Clone)]
pub(crate) struct Port {
    pub device: String,
    pub number: u8,
    pub attributes: sys::ibv_port_attr,
    pub gigabits: u32,
    /// Whether the kernel plays the NIC, which is slower than TCP.
    pub is_software: bool,
    pub locality: Locality,
}

impl Port {
    pub(crate) fn is_ethernet(&self) -> bool {
        self.attributes.link_layer == sys::IBV_LINK_LAYER_ETHERNET as u8
    }

    fn read(&self, file: &str) -> String {
        let path = device_folder(&self.device).join(format!("ports/{}/{file}", self.number));
        std::fs::read_to_string(path).unwrap_or_default()
    }
}

impl std::fmt::Display for Port {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{} ", self.device, self.number)?;
        match (self.is_software, self.is_ethernet()) {
            (true, _) => write!(out, "(Soft-RoCE)"),
            (false, true) => write!(out, "(RoCE, {} Gb/s)", self.gigabits),
            (false, false) => write!(out, "(InfiniBand, {} Gb/s)", self.gigabits),
        }
    }
}

fn device_folder(device: &str) -> PathBuf {
    PathBuf::from("/sys/class/infiniband").join(device)
}

/// The active ports that `filter`, which is `NCCL_IB_HCA`, lets through: at least one, or an error that says why not.
pub(crate) fn usable_ports(filter: Option<&str>) -> Result<Vec<Port>> {
    let list = NameList::parse(filter.unwrap_or(""));
    let (mut ports, mut passed_over) = (Vec::new(), Vec::new());
    for (device, context) in Context::open_each(|_| true)? {
        let context = match context {
            Ok(context) => context,
            Err(why) => {
                passed_over.push(why.to_string());
                continue;
            }
        };
        for number in 1..=context.attributes().phys_port_cnt {
            let attributes = context.port(number)?;
            if list.place(&device, Some(number)).is_none() {
                passed_over.push(format!("{device}:{number} does not match NCCL_IB_HCA={}", filter.unwrap_or("")));
            } else if attributes.state != sys::IBV_PORT_ACTIVE {
                passed_over.push(format!("{device}:{number} is down"));
            } else {
                // Only a software device names a parent interface.
                let (folder, device) = (device_folder(&device), device.clone());
                let (is_software, locality) = (folder.join("parent").exists(), Locality::of(&folder.join("device")));
                let port = Port { device, number, attributes, gigabits: 0, is_software, locality };
                let rate = port.read("rate").split([' ', '.']).next().and_then(|rate| rate.parse().ok());
                ports.push(Port { gigabits: rate.unwrap_or(0), ..port });
            }
        }
    }
    match (&ports[..], &passed_over[..]) {
        ([], []) => Err(Error::system("there is no InfiniBand or RoCE device; a container needs /dev/infiniband")),
        ([], _) => Err(Error::system(format!("no port is usable: {}", passed_over.join("; ")))),
        _ => Ok(ports),
    }
}

/// The ports nearest the GPU among the fastest, since slower ones tend to lead to other networks. The first is the
/// rank's own. The others are as good, and are on its card or on the GPU's switch: ports that only seem equal, as in a
/// virtual machine that hides its buses, belong to other GPUs.
pub(super) fn choose_ports(ports: Vec<Port>, gpu: &Locality, rank: usize) -> Vec<Port> {
    let mut best = best_for_rank(ports, rank, |port| {
        (!port.is_software, port.gigabits, !port.is_ethernet(), port.locality.nearness(gpu))
    });
    let mut others = best.split_off(best.len().min(1));
    others.retain(|port| port.locality.is_same_card(&best[0].locality) || port.locality.shares_a_switch(gpu));
    best.extend(others.into_iter().take(MAX_RAILS - 1));
    best
}

/// The entry of the port's table of partition keys that `NCCL_IB_PKEY_VALUE` or else `NCCL_IB_PKEY` names.
pub(super) fn choose_partition(port: &Port, settings: &Settings) -> Result<u16> {
    // The top bit tells full members from limited ones, and zero marks an empty entry.
    const PARTITION: u16 = 0x7fff;

    let entries = port.attributes.pkey_tbl_len;
    let key = |index| u16::from_str_radix(port.read(&format!("pkeys/{index}")).trim().strip_prefix("0x")?, 16).ok();
    let partition = |index| key(index).map(|key| key & PARTITION).filter(|&partition| partition != 0);
    match (settings.ib_pkey_value, settings.ib_pkey.unwrap_or(0)) {
        (Some(value), _) => (0..entries).find(|&index| partition(index) == Some(value & PARTITION)).ok_or_else(|| {
            Error::invalid_argument(format!("NCCL_IB_PKEY_VALUE is {value:#x}, but {port} is not in that partition"))
        }),
        (None, index) if index == 0 || index < entries => Ok(index),
        (None, index) => Err(Error::invalid_argument(format!(
            "NCCL_IB_PKEY is {index}, but it is an index, and {port} has only {entries}; NCCL_IB_PKEY_VALUE takes a key"
        ))),
    }
}

/// The GID that `wanted`, which is `NCCL_IB_GID_INDEX`, names, or else the likeliest to reach other hosts.
pub(super) fn choose_gid(context: &Context, port: &Port, wanted: Option<u8>, ip: IpAddr) -> Result<(u8, Ipv6Addr)> {
    let indices = (0..=u8::MAX).take(port.attributes.gid_tbl_len.max(0) as usize);
    let entry = |index| Some((index, context.gid(port.number, index).filter(|gid| !gid.is_unspecified())?));
    let table: Vec<(u8, Ipv6Addr)> = indices.filter_map(entry).collect();
    let is_v2 = |index| port.read(&format!("gid_attrs/types/{index}")).contains("v2");
    // Job scripts name RoCE's entry whatever the network, since NCCL does not look at it on InfiniBand.
    let wanted = wanted.filter(|&wanted| port.is_ethernet() || table.iter().any(|&(index, _)| index == wanted));
    let chosen = match wanted {
        Some(wanted) => table.iter().find(|&&(index, _)| index == wanted),
        None if port.is_ethernet() => table.iter().rev().max_by_key(|&&(index, gid)| gid_score(gid, is_v2(index), ip)),
        None => table.first(),
    };
    chosen.copied().ok_or_else(|| {
        let known: Vec<_> = table.iter().map(|(index, gid)| format!("{index} ({})", gid.to_canonical())).collect();
        match wanted {
            Some(wanted) => Error::invalid_argument(format!(
                "NCCL_IB_GID_INDEX is {wanted}, but {port} has only these: {}",
                known.join(", ")
            )),
            None => Error::system(format!("{port} has no GID; give its interface an IP address")),
        }
    })
}

/// RoCE v2 can be routed, and so can all but link-local addresses.
fn gid_score(gid: Ipv6Addr, is_v2: bool, ip: IpAddr) -> impl Ord {
    (is_v2, gid.to_canonical() == ip, gid.to_canonical().is_ipv4(), !gid.is_unicast_link_local())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// InfiniBand if its name says so.
    fn port(device: &str, gigabits: u32, locality: Locality) -> Port {
        let layer =
            if device.starts_with("ib") { sys::IBV_LINK_LAYER_INFINIBAND } else { sys::IBV_LINK_LAYER_ETHERNET };
        let attributes = sys::ibv_port_attr { link_layer: layer as u8, ..sys::ibv_port_attr::default() };
        Port { device: device.into(), number: 1, attributes, gigabits, is_software: false, locality }
    }

    fn names(ports: &[Port], gpu: &Locality, rank: usize) -> String {
        choose_ports(ports.to_vec(), gpu, rank).into_iter().map(|port| port.device).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn speed_counts_before_the_kind_of_network() {
        let anywhere = Locality::default;
        let ports = [port("ib_slow", 100, anywhere()), port("roce", 400, anywhere()), port("ib", 400, anywhere())];
        assert_eq!([&ports[..2], &ports].map(|ports| names(ports, &anywhere(), 0)), ["roce", "ib"]);
    }

    #[test]
    fn only_ports_on_the_same_card_or_the_gpus_switch_join_the_first() {
        let places = ["r/p0/up/d0/03:00.0", "r/p0/up/d1/04:00.0", "r/p1/05:00.0", "r/p1/05:00.1", "r/p2/06:00.0"];
        let ports: Vec<_> = ["a", "b", "c0", "c1", "d"]
            .into_iter()
            .zip(places)
            .map(|(name, at)| port(name, 200, Locality::at(at, 0)))
            .collect();
        assert_eq!([0, 1].map(|rank| names(&ports, &Locality::at("r/p0/up/d2/gpu", 0), rank)), ["a b", "b a"]);
        let hidden = [0, 1, 2, 3, 4].map(|rank| names(&ports, &Locality::at("r/p3/gpu", 0), rank));
        assert_eq!(hidden, ["a", "b", "c0 c1", "c1 c0", "d"]);
    }

    #[test]
    fn the_nearest_of_the_fast_ports_is_chosen_and_equals_are_shared_out() {
        let ports = vec![
            port("slow", 25, Locality::at("root0/switch0/bridge0/nic", 0)),
            port("a", 400, Locality::at("root0/switch0/bridge1/nic", 0)),
            port("b", 400, Locality::at("root0/switch1/bridge0/nic", 0)),
            port("c", 400, Locality::at("root1/switch0/bridge0/nic", 1)),
        ];
        let chosen = |gpu: Locality, rank| names(&ports, &gpu, rank);
        assert_eq!(chosen(Locality::at("root0/switch0/bridge0/gpu", 0), 1), "a");
        assert_eq!(chosen(Locality::at("root0/switch1/bridge1/gpu", 0), 0), "b");
        assert_eq!(chosen(Locality::at("root2/gpu", 1), 0), "c");
        assert_eq!([0, 1, 2, 3].map(|rank| chosen(Locality::default(), rank)), ["a", "b", "c", "a"]);
    }

    #[test]
    fn routable_gids_rank_first() {
        let ip = "192.0.2.7".parse().unwrap();
        let worst_first = [
            ("::ffff:192.0.2.7", false),
            ("fe80::1", true),
            ("2001:db8::1", true),
            ("::ffff:198.51.100.1", true),
            ("::ffff:192.0.2.7", true),
        ];
        assert!(worst_first.map(|(gid, is_v2)| gid_score(gid.parse().unwrap(), is_v2, ip)).is_sorted_by(|a, b| a < b));
    }
}
