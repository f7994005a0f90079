//! When a signal starts. No software NIC reorders anything, so these tests look at what it is given.

use super::played::{IS_HELD, STARTED, open_as};
use crate::net::Op;
use crate::net::conformance::signals::on_nvidia;
use crate::net::conformance::{atomics, order, signals};
use crate::net::testing::{Job, Kind, Network, Open, Window};

const VERBS: Open = |config| open_as(&on_nvidia(config), "verbs", 2);

/// Checks what starts while nothing completes, and what starts after that.
#[track_caller]
fn starts(open: Open, kinds: [Kind; 2], ops: impl Fn(&Window, &Window) -> Vec<Op>, at_once: &[&str], later: &[&str]) {
    let mut job = Job::new(&Network::on_loopback(open), 2);
    let (data, table) = (job.window(kinds[0], 1 << 20), job.strict_window(kinds[1], 16));
    job.flush(0, 1, &[put(&data, 1 << 20)]);
    STARTED.take();
    IS_HELD.set(true);
    job.post(0, 1, &ops(&data, &table));
    job.run_until(|_| STARTED.with_borrow(Vec::len) >= at_once.len());
    (0..100).for_each(|_| _ = job.step());
    assert_eq!(STARTED.take(), at_once);
    IS_HELD.set(false);
    job.run_until(|job| job.rank(0).is_idle());
    assert_eq!(STARTED.take(), later);
}

fn put(data: &Window, len: u64) -> Op {
    Op::Put { to: data.at(0), from: data.at(0), len }
}

fn add(table: &Window) -> Op {
    Op::Add { to: table.at(0), value: 1 }
}

fn store(table: &Window) -> Op {
    Op::Store { to: table.at(8), value: 1 }
}

#[test]
fn a_signal_goes_straight_behind_a_put_to_the_same_kind_of_memory() {
    for kind in [Kind::Host, Kind::Device] {
        starts(VERBS, [kind; 2], |data, table| vec![put(data, 64), add(table)], &["write", "add", "read"], &[]);
        starts(VERBS, [kind; 2], |data, table| vec![put(data, 64), store(table)], &["write", "value", "read"], &[]);
    }
}

#[test]
fn a_signal_waits_until_a_put_to_other_memory_is_flushed() {
    for kinds in [[Kind::Host, Kind::Device], [Kind::Device, Kind::Host]] {
        starts(VERBS, kinds, |data, table| vec![put(data, 64), add(table)], &["write", "read"], &["add", "read"]);
    }
}

#[test]
fn a_signal_waits_for_the_other_rail_and_for_gets_and_a_store_for_adds() {
    let host = [Kind::Host; 2];
    let striped = |data: &Window, table: &Window| vec![put(data, 512 << 10), add(table)];
    starts(VERBS, host, striped, &["write", "read", "write", "read"], &["add", "read"]);
    let get = |data: &Window, table: &Window| vec![Op::Get { to: data.at(0), from: data.at(0), len: 8 }, add(table)];
    starts(VERBS, host, get, &["read"], &["add", "read"]);
    starts(VERBS, host, |_, table| vec![add(table), store(table)], &["add"], &["value", "read"]);
}

#[test]
fn signals_stay_frames_where_the_nic_could_show_them_too_soon_or_not_alone() {
    let as_frames = |open, kind, ops: fn(&Window, &Window) -> Vec<Op>| starts(open, [kind; 2], ops, &["send"], &[]);
    as_frames(VERBS, Kind::Host, |relaxed, _| vec![add(relaxed), store(relaxed)]);
    starts(VERBS, [Kind::Host, Kind::Mirrored], |_, table| vec![add(table), store(table)], &["send"], &[]);
    as_frames(|config| open_as(config, "verbs", 1), Kind::Device, |_, on_amd| vec![add(on_amd), store(on_amd)]);
    let mixed: Open = |config| open_as(&on_nvidia(config), if config.rank == 0 { "verbs" } else { "no atomics" }, 1);
    as_frames(mixed, Kind::Host, |_, table| vec![add(table), store(table)]);
}

#[test]
fn all_ranks_agree_on_whether_a_nic_adds() {
    let answers = |open| {
        let mut job = Job::new(&Network::on_loopback(open), 2);
        [0, 1].map(|rank| job.rank(rank).adds_by_nic())
    };
    assert_eq!(answers(VERBS), [true; 2]);
    assert_eq!(answers(|config| open_as(config, "verbs", 1)), [false; 2]);
    assert_eq!(answers(|config| open_as(&on_nvidia(config), ["verbs", "no atomics"][config.rank], 1)), [false; 2]);
    assert_eq!(answers(|config| open_as(&on_nvidia(config), "efa", 1)), [false; 2]);
}

/// The read that would flush a live window must not be lost with a late signal.
#[test]
fn a_put_is_flushed_although_the_signal_before_it_is_dropped() {
    let mut job = Job::new(&Network::on_loopback(VERBS), 2);
    let (data, table) = (job.window(Kind::Device, 64), job.strict_window(Kind::Device, 16));
    signals::close(&mut job, 1, &table);
    STARTED.take();
    job.flush(0, 1, &[add(&table), put(&data, 64), add(&table)]);
    assert_eq!(STARTED.take(), ["write", "read"]);
}

#[test]
fn signals_and_atomic_operations_in_gpu_memory_keep_the_order_on_two_rails() {
    let network = Network::on_loopback(VERBS);
    order::a_signal_never_shows_before_its_data(&network);
    order::signals_show_in_order_across_kinds_of_memory(&network);
    order::a_get_sees_earlier_puts_and_is_done_before_a_later_signal(&network);
    atomics::atomic_operations_keep_their_place_among_all_others(&network);
    signals::a_late_signal_is_dropped(&network);
}
