//! The transports' suite, and what is particular to plug-ins, over the strict one in `tests/networks/plugin`.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use libloading::os::unix::Library;

use super::open_lingering;
use super::table::Table;
use crate::base::error::Result;
use crate::base::settings::Distance;
use crate::base::sync::lock;
use crate::bootstrap::Secret;
use crate::net::conformance::{data, order, tests, with_cases};
use crate::net::testing::{DEADLINE, Job, Kind, Network, config, pattern};
use crate::net::{Config, Op, Transport};

/// The plug-in with these macros, such as `VERSION=9`. Each set of macros is a library with counters of its own.
fn strict(macros: &str) -> String {
    static BUILT: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

    let build = || {
        let folder = std::env::current_exe().unwrap().with_file_name("net-plugins");
        let file = folder.join(macros.replace(' ', "+") + ".so").display().to_string();
        let mut build = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/networks/plugin/build"));
        assert!(
            build.arg(&file).args(macros.split(' ').map(|one| format!("-DSTRICT_{one}"))).status().unwrap().success()
        );
        file
    };
    lock(&BUILT).entry(macros.into()).or_insert_with(build).clone()
}

/// The ranks of a job share a thread, so none can answer while another closes.
fn open(config: &Config, macros: &str) -> Result<Box<dyn Transport>> {
    open_with(config, macros, Duration::from_millis(2))
}

fn open_with(config: &Config, macros: &str, linger: Duration) -> Result<Box<dyn Transport>> {
    let mut config = config.clone();
    config.settings.net_plugin = Some(strict(macros));
    open_lingering(&config, None, linger)
}

fn library(macros: &str) -> Library {
    // SAFETY: it is our own library.
    unsafe { Library::new(strict(macros)) }.unwrap()
}

fn counter(macros: &str, name: &str) -> c_int {
    // SAFETY: both counters are ints, and the plug-in is at rest.
    unsafe { **library(macros).get::<*const c_int>(name.as_bytes()).unwrap() }
}

// It takes the GPU's memory by dma-buf alone.
with_cases!(tests!(latest_with_gpu_memory, Network::on_loopback(|config| open(config, "POINTERS=5"));));
with_cases!(tests!(oldest_with_staging, Network::on_loopback(|config| open(config, "VERSION=6"));));

#[test]
fn every_version_carries_data_and_signals() {
    let networks = [
        Network::on_loopback(|config| open(config, "VERSION=7 POINTERS=3")),
        Network::on_loopback(|config| open(config, "VERSION=8 POINTERS=7")),
        Network::on_loopback(|config| open(config, "VERSION=9 POINTERS=3 MAX_BYTES=20000")),
        Network::on_loopback(|config| open(config, "VERSION=10")),
        Network::on_loopback(|config| open(config, "VERSION=11 POINTERS=3")),
    ];
    for network in networks {
        order::a_signal_never_shows_before_its_data(&Network { emulated: true, ..network });
    }
}

#[test]
fn gpu_memory_is_staged_only_where_it_must_be() {
    let is_staged = |open| {
        let mut job = Job::new(&Network::on_loopback(open), 2);
        let window = job.window(Kind::Device, 1 << 20);
        window.write(0, 0, &pattern(0, 1 << 20));
        job.flush(0, 1, &[Op::Put { to: window.at(0), from: window.at(0), len: 1 << 20 }]);
        window.assert_holds(1, 0, &pattern(0, 1 << 20));
        job.gpu.copies() > 0
    };
    assert!(!is_staged(|config| open(config, "POINTERS=5")));
    assert!(!is_staged(|config| open(config, "VERSION=11 POINTERS=3")));
    assert!(is_staged(|config| open(config, "VERSION=6")));
    assert!(is_staged(|config| {
        let mut config = config.clone();
        config.settings.gdr_level = Some(Distance::Local);
        open(&config, "POINTERS=5")
    }));
}

#[test]
fn a_burst_keeps_within_the_limit_on_requests() {
    for network in [|config: &_| open(config, "VERSION=6"), |config: &_| open(config, "POINTERS=5")] {
        let (mut job, len) = (Job::new(&Network::on_loopback(network), 2), 5000);
        let window = job.window(Kind::Host, 400 * len);
        window.write(0, 0, &pattern(0, 400 * len));
        let put = |index| Op::Put { to: window.at(index * len), from: window.at(index * len), len };
        job.flush(0, 1, &(0..400).map(put).collect::<Vec<_>>());
        window.assert_holds(1, 0, &pattern(0, 400 * len));
    }
}

#[test]
fn more_senders_than_buffers_all_get_through() {
    let (ranks, len) = (12, 600_000);
    let mut job = Job::new(&Network::on_loopback(|config| open(config, "VERSION=6")), ranks);
    let window = job.window(Kind::Device, ranks as u64 * len);
    for rank in 1..ranks {
        let at = window.at(rank as u64 * len);
        window.write(rank, at.offset, &pattern(at.offset, len));
        job.post(rank, 0, &[Op::Put { to: at, from: at, len }]);
    }
    (1..ranks).for_each(|rank| job.flush(rank, 0, &[]));
    (1..ranks as u64).for_each(|rank| window.assert_holds(0, rank * len, &pattern(rank * len, len)));
}

#[test]
fn only_peers_that_are_used_get_connections_and_an_orderly_end_cuts_no_request_short() {
    const COUNTED: &str = "NAME=Counted";

    let mut job = Job::new(&Network::on_loopback(|config| open_with(config, COUNTED, DEADLINE)), 8);
    assert_eq!(counter(COUNTED, "strictConnections"), 0);
    let window = job.window(Kind::Host, 1 << 16);
    assert_eq!(counter(COUNTED, "strictConnections"), 8 * 2, "each rank tries the window on itself");
    job.flush(0, 5, &[Op::Put { to: window.at(0), from: window.at(0), len: 1 << 16 }]);
    assert_eq!(counter(COUNTED, "strictConnections"), 8 * 2 + 2 * 4);

    let leaver = job.transports[0].take();
    let leaving = std::thread::spawn(move || drop(leaver));
    job.run_until(|_| leaving.is_finished());
    leaving.join().unwrap();
    drop(job);
    assert_eq!(counter(COUNTED, "strictCutShort"), 0);
}

#[test]
fn a_window_that_is_being_written_is_left_alone_once_released() {
    let (mut job, len) = (Job::new(&Network::on_loopback(|config| open(config, "VERSION=6")), 2), 8 << 20);
    let window = job.window(Kind::Host, len);
    window.write(0, 0, &pattern(0, len));
    job.post(0, 1, &[Op::Put { to: window.at(0), from: window.at(0), len }, Op::Flush { token: 1 }]);
    job.run_until(|_| window.word(1, 0) != 0);
    job.rank(1).release(window.id).unwrap();
    let before = window.read(1, 0, len);
    assert!(job.error_of(0).contains("rank 1") && job.completions[0].is_empty());
    window.assert_holds(1, 0, &before);
}

#[test]
fn the_limit_on_connections_is_an_error_that_names_it() {
    let mut job = Job::new(&Network::on_loopback(|config| open(config, "MAX_COMMS=5")), 2);
    let window = job.window(Kind::Host, 8);
    job.post(0, 1, &[Op::Add { to: window.at(0), value: 1 }]);
    let error = job.error_of(0);
    assert!(error.contains("allows only 5 connections on strict1"), "{error}");
}

#[test]
fn ranks_spread_over_the_fast_devices() {
    let mut job = data::all_to_all(&Network::on_loopback(|config| open(config, "VERSION=6")), 3, 8);
    let devices = [0, 1, 2].map(|rank| job.rank(rank).describe());
    assert_eq!(devices, [1, 2, 1].map(|device| format!("plug-in Strict (version 6) on strict{device}")));
}

#[test]
fn nccl_in_the_same_process_can_still_initialise_an_old_plug_in() {
    const SHARED: &str = "VERSION=9 NAME=Shared";

    let ours = open(&config(0, 1, &Secret::random().unwrap()), SHARED).unwrap();
    let (table, _) = Table::find(&library(SHARED)).unwrap();
    // SAFETY: this version takes no config.
    unsafe { table.init(0, std::ptr::null_mut()) }.unwrap();
    drop(ours);
}
