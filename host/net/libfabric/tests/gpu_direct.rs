//! What goes straight to and from GPU memory, over the tcp provider dressed as a NIC that reaches the model GPU.

use crate::base::error::Result;
use crate::net::conformance::order::a_get_sees_earlier_puts_and_is_done_before_a_later_signal;
use crate::net::libfabric::endpoint::{Endpoint, Guard};
use crate::net::libfabric::provider;
use crate::net::nearness::{Distance, Locality};
use crate::net::rdma::nic::{Abilities, Access, Action, Alarm, Local, Nic, NicEvent, Registered, Work};
use crate::net::testing::{Job, Kind, ModelGpu, Network, Open, pattern};
use crate::net::{Config, Gpu, Op, Transport, rdma};

struct ReachesGpu(Endpoint);

fn open(config: &Config) -> Result<Box<dyn Transport>> {
    rdma::open(config, ReachesGpu(Endpoint::new(provider::choose(config, Some("tcp"))?, config)?))
}

#[test]
fn a_get_into_gpu_memory_is_staged() {
    a_get_sees_earlier_puts_and_is_done_before_a_later_signal(&Network::on_loopback(open));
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
        unsafe { self.0.post(peer, work) }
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
        self.0.abilities()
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
