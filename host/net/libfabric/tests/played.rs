//! Software providers dressed as NICs that reach the model GPU.

use std::cell::{Cell, RefCell};

use crate::base::error::Result;
use crate::net::libfabric::endpoint::{Endpoint, Guard};
use crate::net::libfabric::{gpu, provider};
use crate::net::nearness::Locality;
use crate::net::rdma::nic::{Abilities, Access, Action, Alarm, Local, Nic, NicEvent, Registered, Work};
use crate::net::testing::ModelGpu;
use crate::net::{Config, Gpu, Transport, rdma};

/// With the name of the provider that it plays, the number of its rail, and the events that it holds back.
struct ReachesGpu(Endpoint, &'static str, usize, Vec<NicEvent>);

thread_local! {
    /// The bytes that each rail was given to write.
    pub(super) static WRITTEN: RefCell<[usize; 3]> = RefCell::default();
    /// The kinds of work that all rails were given.
    pub(super) static STARTED: RefCell<Vec<&'static str>> = RefCell::default();
    /// While this is set, no NIC reports anything.
    pub(super) static IS_HELD: Cell<bool> = Cell::default();
}

pub(super) fn open_as(config: &Config, played: &'static str, rails: usize) -> Result<Box<dyn Transport>> {
    let actor = if matches!(played, "efa" | "cxi") { "tcp" } else { "sockets" };
    let nic =
        |rail| Ok(ReachesGpu(Endpoint::new(provider::choose(config, Some(actor))?, config)?, played, rail, Vec::new()));
    rdma::open(config, (0..rails).map(nic).collect::<Result<_>>()?)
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
        let kinds = work[..taken].iter().map(|work| match work.action {
            Action::Send => "send",
            Action::Write(_) => "write",
            Action::WriteValue(..) => "value",
            Action::Read(_) => "read",
            Action::Add(..) => "add",
            Action::FetchAdd(..) | Action::CompareAndSwap { .. } => "atomic",
        });
        STARTED.with_borrow_mut(|started| started.extend(kinds));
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
        let own = self.0.abilities();
        let (in_order, signals) = (self.1 == "verbs", own.signals && self.1 != "no atomics");
        Abilities { framed_from_gpu: gpu::largest_copied_put(self.1), in_order, signals, ..own }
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
        self.0.poll(&mut self.3)?;
        if !IS_HELD.get() {
            events.append(&mut self.3);
        }
        Ok(())
    }

    fn arm(&mut self) -> bool {
        self.0.arm()
    }

    fn alarm(&self) -> Alarm<'_> {
        self.0.alarm()
    }
}
