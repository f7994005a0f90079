//! What goes straight to and from GPU memory.

use super::played::{WRITTEN, open_as};
use crate::base::error::Result;
use crate::net::conformance::{faults, order};
use crate::net::nearness::Distance;
use crate::net::testing::{Job, Kind, Network, Open, pattern};
use crate::net::{Config, Op, Transport};

fn open(config: &Config) -> Result<Box<dyn Transport>> {
    open_as(config, "efa", 1)
}

/// What each rail writes for one put from rank 0 to rank 1.
fn written(open: Open, len: u64) -> [usize; 3] {
    let mut job = Job::new(&Network::on_loopback(open), 2);
    let window = job.window(Kind::Device, len);
    window.write(0, 0, &pattern(0, len));
    job.flush(0, 1, &[Op::Put { to: window.at(0), from: window.at(0), len }]);
    window.assert_holds(1, 0, &pattern(0, len));
    WRITTEN.take()
}

#[test]
fn slingshot_is_given_no_put_that_it_would_copy() {
    let slingshot: Open = |config| open_as(config, "cxi", 1);
    assert_eq!([written(slingshot, 224)[0], written(slingshot, 225)[0], written(open, 8)[0]], [0, 225, 8]);
}

#[test]
fn a_large_put_is_striped_over_the_rails_that_both_ends_have() {
    assert_eq!(written(|config| open_as(config, "efa", 3), 3 << 20), [1 << 20; 3]);
    assert_eq!(written(|config| open_as(config, "efa", 3 - config.rank), 3 << 20), [3 << 19, 3 << 19, 0]);
    assert_eq!(written(|config| open_as(config, "efa", 3), 20_000), [20_000, 0, 0]);
}

#[test]
fn several_rails_keep_the_order_and_notice_a_death() {
    let network = Network::on_loopback(|config| open_as(config, "efa", 2));
    order::a_signal_never_shows_before_its_data(&network);
    faults::a_dead_peer_is_named_and_the_others_go_on(&network);
    faults::sleep_ends_on_traffic_or_a_wake_and_not_before(&network);
}

#[test]
fn a_get_into_gpu_memory_is_staged() {
    order::a_get_sees_earlier_puts_and_is_done_before_a_later_signal(&Network::on_loopback(|config| {
        open_as(config, "efa", 2)
    }));
}

#[test]
fn a_put_is_staged_only_where_the_level_forbids_the_direct_way() {
    let is_staged = |open: Open| {
        let mut job = Job::new(&Network::on_loopback(open), 2);
        let window = job.window(Kind::Device, 4096);
        window.write(0, 0, &pattern(0, 4096));
        job.flush(0, 1, &[Op::Put { to: window.at(0), from: window.at(0), len: 4096 }]);
        window.assert_holds(1, 0, &pattern(0, 4096));
        job.gpu.copies() > 0
    };
    assert!(!is_staged(open));
    assert!(is_staged(|config| {
        let mut config = config.clone();
        config.settings.gdr_level = Some(Distance::Local);
        open(&config)
    }));
}
