//! The conformance suite over the kernel's Soft-RoCE. The test starts an emulated machine and runs itself there.

use std::net::{IpAddr, Ipv4Addr};
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use symlane_sys::verbs as sys;

use super::adapter::Adapter;
use super::{open, open_on};
use crate::base::settings::Settings;
use crate::bootstrap::Secret;
use crate::net::conformance::data::{
    every_rank_reaches_every_rank, puts_of_any_size_and_alignment_touch_only_their_bytes,
};
use crate::net::conformance::faults::a_dead_peer_is_named_and_the_others_go_on;
use crate::net::conformance::order::a_signal_never_shows_before_its_data;
use crate::net::conformance::signals::{a_put_with_a_signal_needs_nothing_of_the_receiver, on_nvidia};
use crate::net::conformance::{CASES, Case, atomics};
use crate::net::staging::Vendor;
use crate::net::testing::{Job, Kind, Network, config, pattern};
use crate::net::{Access, Config, Op, libfabric, likely, survey};

const SOFT_ROCE: Network =
    Network { open: |config| open(&on_nvidia(config)), ip: IpAddr::V4(Ipv4Addr::LOCALHOST), emulated: true };

#[test]
fn conforms_over_soft_roce() {
    const LAST_WORDS: &str = "all cases passed in the guest";

    if std::env::var_os("SYMLANE_TEST_IN_GUEST").is_some() {
        let own: [Case; 8] = [
            ("choice", port_and_gid_are_found_or_refused),
            ("nic", the_nic_works_alone),
            ("signals", a_put_with_a_signal_needs_nothing_of_the_receiver),
            ("atomics", atomics::atomic_operations_need_nothing_of_the_receiver),
            ("ordering", ordering_is_relaxed_only_where_that_is_safe),
            ("own receive queues", a_nic_needs_no_shared_receive_queue),
            ("completion queues", completion_queues_grow_with_the_peers_in_use),
            ("two ports", two_ports_keep_the_order),
        ];
        for (name, case) in own.iter().chain(CASES) {
            let start = Instant::now();
            case(&SOFT_ROCE);
            println!("{name}: {:.1?}", start.elapsed());
        }
        // This provider wants local keys, its own remote keys and virtual addresses, which the software ones do not.
        let open = |config: &_| libfabric::open(config, Some("verbs"));
        for case in [puts_of_any_size_and_alignment_touch_only_their_bytes, a_signal_never_shows_before_its_data] {
            case(&Network { open, ip: Ipv4Addr::new(192, 0, 2, 1).into(), emulated: true });
        }
        return println!("{LAST_WORDS}");
    }
    let mut guest = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/soft-roce"));
    // Queues for the default number of peers are more than the software device has.
    guest.args(["env", "FI_UNIVERSE_SIZE=2"]);
    let output =
        guest.arg(std::env::current_exe().unwrap()).args(["conforms_over_soft_roce", "--nocapture"]).output().unwrap();
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    println!("{log}");
    assert!(output.status.success() && log.contains(LAST_WORDS));
}

fn port_and_gid_are_found_or_refused(_: &Network) {
    let describe = |change: fn(&mut Settings)| {
        let mut config = config(0, 1, &Secret::random().unwrap());
        change(&mut config.settings);
        open(&config).map_or_else(|error| error.to_string(), |transport| transport.describe())
    };
    assert_eq!(describe(|_| {}), "verbs on rxe0:1 (Soft-RoCE), GID 1 (192.0.2.1)");
    assert!(describe(|settings| settings.ib_gid_index = Some(9)).ends_with(", 1 (192.0.2.1)"));
    assert!(
        describe(|settings| settings.ib_hca = Some("mlx5".into())).ends_with("rxe0:1 does not match NCCL_IB_HCA=mlx5")
    );
    assert!(describe(|settings| settings.ib_pkey = Some(0x8001)).contains("it is an index"));
    assert!(describe(|settings| settings.ib_pkey_value = Some(0x8001)).ends_with("is not in that partition"));
    assert!(
        describe(|settings| (settings.ib_pkey, settings.ib_pkey_value) = (Some(9), Some(0x7fff))).starts_with("verbs")
    );
    assert_eq!(survey()[1], ("verbs", Ok("rxe0:1 (Soft-RoCE)".into())));
    assert_eq!(likely(&Settings::from_env().unwrap()), "tcp");
}

/// The device, claiming other limits.
fn adapter(config: &Config, change: fn(&mut sys::ibv_device_attr)) -> Arc<Adapter> {
    let mut adapter = Adapter::open(&config.settings, None, 0, config.ip()).unwrap();
    change(&mut Arc::get_mut(&mut adapter).unwrap().context.attributes);
    adapter
}

fn ordering_is_relaxed_only_where_that_is_safe(_: &Network) {
    let mut config = config(0, 1, &Secret::random().unwrap());
    let relaxed = |config: &Config, access| {
        let adapter = adapter(config, |_| {});
        [None, Some(Vendor::Nvidia), Some(Vendor::Amd)]
            .map(|vendor| adapter.access_flags(vendor, access) & sys::IBV_ACCESS_RELAXED_ORDERING != 0)
    };
    assert_eq!(relaxed(&config, Access::PeersRelaxed), [true, true, false]);
    assert_eq!(relaxed(&config, Access::Peers), [false; 3]);
    config.settings.ib_strict_ordering = true;
    assert_eq!(relaxed(&config, Access::PeersRelaxed), [false; 3]);
}

/// Rank 0 has a shared queue, so the two kinds meet.
fn a_nic_needs_no_shared_receive_queue(_: &Network) {
    let open = |config: &Config| {
        open_on(config, vec![adapter(config, if config.rank == 0 { |_| {} } else { |limits| limits.max_srq = 0 })])
    };
    for case in
        [a_signal_never_shows_before_its_data, every_rank_reaches_every_rank, a_dead_peer_is_named_and_the_others_go_on]
    {
        case(&Network { open, ..SOFT_ROCE });
    }
}

/// Each queue holds one pair's completions here, so a queue for the whole job could not be made.
fn completion_queues_grow_with_the_peers_in_use(_: &Network) {
    let open = |config: &Config| open_on(config, vec![adapter(config, |limits| limits.max_cqe = 300)]);
    every_rank_reaches_every_rank(&Network { open, ..SOFT_ROCE });
    open(&config(0, 4096, &Secret::random().unwrap())).unwrap();
}

fn two_ports_keep_the_order(_: &Network) {
    let open = |config: &Config| open_on(&on_nvidia(config), vec![adapter(config, |_| {}), adapter(config, |_| {})]);
    a_signal_never_shows_before_its_data(&Network { open, ..SOFT_ROCE });
}

/// Registered memory needs nothing of the peer's CPU, which also shows that these do not travel as frames.
fn the_nic_works_alone(network: &Network) {
    let mut job = Job::new(network, 2);
    let window = job.window(Kind::Host, 1 << 16);
    job.flush(0, 1, &[Op::Add { to: window.at(0), value: 1 }]);
    job.stopped = vec![1];
    window.write(0, 64, &pattern(0, 9000));
    let ops = [
        Op::Put { to: window.at(64), from: window.at(64), len: 9000 },
        Op::PutInline { to: window.at(8), bytes: 7u64.to_ne_bytes(), len: 8 },
        Op::Get { to: window.at(20_000), from: window.at(64), len: 9000 },
    ];
    job.flush(0, 1, &ops);
    window.assert_holds(0, 20_000, &pattern(0, 9000));
    assert_eq!([window.word(1, 0), window.word(1, 1)], [1, 7]);
}
