//! Making a communicator, from a rendezvous.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use symlane_device_api::host_api::MAX_RANKS;

use super::Comm;
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::faults;
use crate::base::settings::{Net, Settings};
use crate::bootstrap::{self, Limit, Mesh, RendezvousPoint, SharedRendezvous, UniqueId};
use crate::collectives::Collectives;
use crate::dev_comm::DevComms;
use crate::driver::{Device, Platform};
use crate::gin::Gin;
use crate::launcher::{Placement, new_id, rendezvous_at};
use crate::topology::Topology;
use crate::watch::Watchdog;
use crate::window::Windows;

/// What the program chose for a communicator. Settings in the environment win over these.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub max_ctas: Option<u32>,
    pub zero_ctas: bool,
    pub net: Option<Net>,
    pub traffic_class: Option<u8>,
    pub name: Option<String>,
    pub rma_contexts: Option<u32>,
    pub rma_signals: Option<u32>,
    /// The limit on waits for peers, zero for none. This one wins over `SYMLANE_TIMEOUT`.
    pub timeout: Option<Duration>,
}

impl Comm {
    /// Checks a caller's rank and size.
    pub(crate) fn check_rank<N: TryInto<usize> + Copy + Debug>(rank: N, size: N) -> Result<(usize, usize)> {
        let Some(ranks) = size.try_into().ok().filter(|size| (1..=MAX_RANKS).contains(size)) else {
            return Err(Error::invalid_argument(format!("a communicator has 1 to {MAX_RANKS} ranks, not {size:?}")));
        };
        match rank.try_into() {
            Ok(rank) if rank < ranks => Ok((rank, ranks)),
            _ => Err(Error::invalid_argument(format!(
                "rank {rank:?} is not among the {ranks} ranks, 0 to {}",
                ranks - 1
            ))),
        }
    }

    pub(crate) fn from_id(
        device: Result<Device>,
        id: UniqueId,
        (rank, size): (usize, usize),
        options: Options,
        failure: Arc<Failure>,
    ) -> Result<Arc<Self>> {
        let settings = Settings::from_env();
        let rendezvous = match &settings {
            Ok(settings) => rendezvous_at(id, (rank, size), settings, &failure),
            Err(error) => rendezvous_at(id, (rank, size), &Settings::for_giving_up(), &failure).or(Err(error.clone())),
        };
        Self::from_rendezvous(&mut rendezvous?, device, settings, options, failure)
    }

    /// Under `NCCL_COMM_ID` all ids are the same, and lead to one rendezvous.
    pub(crate) fn from_ids(
        device: Result<Device>,
        mut ids: Vec<UniqueId>,
        place: (usize, usize),
        options: Options,
        failure: Arc<Failure>,
    ) -> Result<Arc<Self>> {
        if !(1..=place.1).contains(&ids.len()) {
            return Err(Error::invalid_argument(format!("there are {} ids; give 1 to {}", ids.len(), place.1)));
        }
        if ids.len() == 1 || ids[0].store_address().is_some() {
            return Self::from_id(device, ids.swap_remove(0), place, options, failure);
        }
        if ids.iter().map(UniqueId::to_bytes).collect::<std::collections::BTreeSet<_>>().len() < ids.len() {
            return Err(Error::invalid_argument("an id is given twice; each must come from a call of its own"));
        }
        let settings = Settings::from_env();
        let rendezvous =
            &mut SharedRendezvous::new(ids, place, settings.as_ref().unwrap_or(&Settings::for_giving_up()), new_id);
        Self::from_rendezvous(rendezvous, device, settings, options, failure)
    }

    /// Takes the device that goes with the local rank, and makes it current.
    pub(crate) fn from_env(platform: Platform, options: Options, failure: Arc<Failure>) -> Result<Arc<Self>> {
        let settings = Settings::from_env();
        let placement = Placement::from_env()?;
        let device = platform.device_count().and_then(|count| platform.device(placement.local_rank % count));
        let device = device.and_then(|device| device.make_current().map(|()| device));
        let rendezvous = match &settings {
            Ok(settings) => placement.rendezvous(settings, &failure),
            Err(error) => placement.rendezvous(&Settings::for_giving_up(), &failure).map_err(|_| error.clone()),
        };
        Self::from_rendezvous(&mut rendezvous?, device, settings, options, failure)
    }

    /// A rank with no device or with bad settings still goes to the rendezvous, to spare the others the wait.
    pub(crate) fn from_rendezvous(
        rendezvous: &mut dyn RendezvousPoint,
        device: Result<Device>,
        settings: Result<Settings>,
        options: Options,
        failure: Arc<Failure>,
    ) -> Result<Arc<Self>> {
        let ready = settings.and_then(|settings| Ok((settings, device?)));
        let (settings, device) = ready.inspect_err(|error| drop(rendezvous.swap(Err(error.clone()), &failure)))?;
        let mesh = bootstrap::connect(rendezvous, &settings, &failure)?;
        Self::from_mesh(mesh, device, settings, options, failure)
    }

    pub(super) fn from_mesh(
        mesh: Arc<Mesh>,
        device: Device,
        mut settings: Settings,
        options: Options,
        failure: Arc<Failure>,
    ) -> Result<Arc<Self>> {
        settings.max_ctas = settings.max_ctas.or(options.max_ctas);
        settings.has_zero_ctas = settings.zero_ctas.unwrap_or(options.zero_ctas);
        settings.traffic_class = settings.traffic_class.or(options.traffic_class);
        // As NCCL does.
        settings.service_level = settings.service_level.or(options.traffic_class.filter(|&class| class <= 15));
        settings.net = settings.net.or(options.net);
        settings.rma_contexts = settings.rma_contexts.or(options.rma_contexts);
        settings.rma_signals = options.rma_signals;
        mesh.set_wait_limit(options.timeout.map_or(settings.wait_limit.map(Limit::Setting), Limit::own));
        let comm = mesh.collective("communicator set-up", || {
            Self::assemble(Topology::discover(mesh.clone(), device, settings, failure)?, options).map(Arc::new)
        })?;
        comm.leave_at_exit();
        comm.report();
        Ok(comm)
    }

    fn assemble(topology: Topology, options: Options) -> Result<Self> {
        faults::step("communicator")?;
        let topology = Arc::new(topology);
        let Topology { mesh, failure, device, settings, lsa_size, .. } = &*topology;
        let watch = Arc::new(Watchdog::start(mesh, failure, device, settings, *lsa_size)?);
        let gin = Gin::new(&topology, watch.tracer())?;
        let watched = Arc::downgrade(&gin);
        watch.add_gin_status(Box::new(move || watched.upgrade()?.status()));
        let windows = Arc::new(Windows::new(&topology, &gin, watch.device_address()));
        let dev_comms = DevComms::new(&windows, &watch);
        let collectives = Arc::new(Collectives::new(&dev_comms)?);
        Ok(Self { collectives, dev_comms, windows, gin, watch, topology, options, growth_id: Mutex::default() })
    }

    fn report(&self) {
        let name = self.options.name.clone().unwrap_or_else(|| format!("{:016x}", self.topology.mesh.job_id()));
        let multimem = if self.topology.has_multicast { "hardware" } else { "software" };
        let Topology { rank, size, lsa_size, device, .. } = &*self.topology;
        log!(
            INFO,
            "communicator {name}: rank {rank} of {size} on {device}, LSA teams of {lsa_size}, {multimem} multimem"
        );
    }
}
