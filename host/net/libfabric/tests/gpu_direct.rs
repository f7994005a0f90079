//! What goes straight to and from GPU memory, over the tcp provider dressed as NICs that reach the model GPU.

use std::cell::RefCell;

use crate::base::error::Result;
use crate::net::conformance::{faults, order};
use crate::net::libfabric::endpoint::{Endpoint, Guard};
use crate::net::libfabric::{gpu, provider};
use crate::net::nearness::{Distance, Locality};
use crate::net::rdma::nic::{Abilities, Access, Action, Alarm, Local, Nic, NicEvent, Registered, Work};
use crate::net::testing::{Job, Kind, ModelGpu, Network, Open, pattern};
use crate::net::{Config, Gpu, Op, Transport, rdma};

/// With the name of the provider that it plays, and the number of its rail.
struct ReachesGpu(Endpoint, &'static str, usize);

thread_local! {
    /// The bytes that each rail was given to write.
    static WRITTEN: RefCell<[usize; 3]> = RefCell::default();
}

fn open(config: &Config) -> Result<Box<dyn Transport>> {
    open_as(config, "efa", 1)
}

fn open_as(config: &Config, played: &'static str, rails: usize) -> Result<Box<dyn Transport>> {
    let nic = |rail| Ok(ReachesGpu(Endpoint::new(provider::choose(config, Some("tcp"))?, config)?, played, rail));
    rdma::open(config, (0..rails).map(nic).collect::<Result<_>>()?)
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

impl Nic for ReachesGpu {
    type Guard = Guard;

    unsafe fn register(
        &mut self,
        address: usize,
        len: u64,
        gpu: Option<&dyn Gpu>,
        access: Access,
    ) -> Result<Registered<Guard>> {
        let address = if gpu.is_some() { ModelGpu::host_address(address) } else { address };
        // SAFETY: the caller's promise covers the pages behind the model's addresses.
        let mut registered = unsafe { self.0.register(address, len, None, access) }?;
        registered.local.is_host = gpu.is_none();
        Ok(registered)
    }

    unsafe fn post(&mut self, peer: usize, work: &[Work]) -> Result<usize> {
        let reads_into_gpu = |work: &Work| matches!(work.action, Action::Read(_)) && !work.local.is_host;
        assert!(!work.iter().any(reads_into_gpu), "a read's completion does not prove that its data is in the GPU");
        // SAFETY: the same promise.
        let taken = unsafe { self.0.post(peer, work) }?;
        let writes = work[..taken].iter().filter(|work| matches!(work.action, Action::Write(_)));
        WRITTEN.with_borrow_mut(|rails| rails[self.2] += writes.map(|work| work.len).sum::<usize>());
        Ok(taken)
    }

    unsafe fn receive(&mut self, slot: usize, buffer: Local, len: usize) -> Result<bool> {
        // SAFETY: the same promise.
        unsafe { self.0.receive(slot, buffer, len) }
    }

    fn kind(&self) -> String {
        self.0.kind()
    }

    fn describe(&self) -> String {
        self.0.describe()
    }

    fn abilities(&self) -> Abilities {
        Abilities { framed_from_gpu: gpu::largest_copied_put(self.1), ..self.0.abilities() }
    }

    fn locality(&self) -> Locality {
        self.0.locality()
    }

    fn open(&mut self, peer: usize) -> Result<Vec<u8>> {
        self.0.open(peer)
    }

    fn join(&mut self, peer: usize, theirs: &[u8]) -> Result<()> {
        self.0.join(peer, theirs)
    }

    fn abandon(&mut self, peer: usize) -> bool {
        self.0.abandon(peer)
    }

    fn close(&mut self) {
        self.0.close()
    }

    fn poll(&mut self, events: &mut Vec<NicEvent>) -> Result<()> {
        self.0.poll(events)
    }

    fn arm(&mut self) -> bool {
        self.0.arm()
    }

    fn alarm(&self) -> Alarm<'_> {
        self.0.alarm()
    }
}
