//! The host's collectives, sends and receives: they check a call, pick its form and launch one of `kernels/`.
//!
//! All that they need is set up with the communicator, because a send involves only two ranks and so cannot be a
//! rendezvous. A call therefore never waits, and may be captured in a graph even when it is the first.

mod batch;
mod call;
mod forms;
mod kernels;
mod layout;
mod messages;
mod operators;
mod order;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use symlane_device_api::collectives::{CollectivesHandle, Member};

pub(crate) use self::batch::{Work, launch_now, submit};
pub(crate) use self::call::{Request, check_buffer, pieces};
use self::forms::Forms;
use self::kernels::Kernels;
pub(crate) use self::layout::Layout;
pub(crate) use self::messages::{Direction, Transfer};
pub(crate) use self::operators::{Combine, Operators, element_bytes};
use self::order::Order;
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::bootstrap::{Fields, agree};
use crate::dev_comm::{DevComm, DevComms, DevRequirements};
use crate::driver::{DeviceBuffer, DeviceInfo, Platform};
use crate::gin::Connection;
use crate::topology::Topology;
use crate::watch::Watchdog;
use crate::window::Windows;

/// The collectives' part of a communicator.
pub(crate) struct Collectives {
    engine: Mutex<Engine>,
    forms: Forms,
    pub operators: Mutex<Operators>,
    windows: Arc<Windows>,
    watch: Arc<Watchdog>,
    topology: Arc<Topology>,
}

/// What launches go through.
struct Engine {
    /// Not having them is an error only when they are called.
    kernels: Result<Kernels>,
    dev_comm: Arc<DevComm>,
    handle: CollectivesHandle,
    /// A [`Member`] with the two above, for a launch that serves several communicators.
    member: DeviceBuffer,
    order: Order,
}

impl Collectives {
    /// Within the collective call that makes the communicator.
    pub(crate) fn new(dev_comms: &DevComms) -> Result<Self> {
        let (windows, watch) = (dev_comms.windows.clone(), dev_comms.watch.clone());
        let topology = windows.topology.clone();
        let Topology { size, lsa_size, device, settings, mesh, .. } = &*topology;
        let forms = Forms::from_env(*size, *lsa_size)?;
        let choice = Fields::new().with(forms::SETTING, forms.setting());
        // Loading may wait for running kernels, so it is done before any rank can have launched one of these.
        let kernels = Kernels::load(device);
        agree(&mesh.all_gather("setting up collectives", &choice)?)?;

        let layout = Layout::for_library(Shape::of(&topology), max_blocks(&topology), &forms);
        let dev_comm = dev_comms.create(Ok(requirements(&topology, &layout)))?;
        let handle = layout.granted(&dev_comm.resources[0]);
        log!(DEBUG, "collectives use {} channels and {} KiB", handle.n_channels, layout.bytes >> 10);
        let member = DeviceBuffer::holding(device, bytes_of(&Member { comm: dev_comm.view, handle }))?;
        let order = Order::new(device, settings.graph_mixing)?;
        let engine = Mutex::new(Engine { kernels, dev_comm, handle, member, order });
        Ok(Self { engine, forms, operators: Mutex::default(), windows, watch, topology })
    }

    /// Waits for the last launch.
    pub(crate) fn finish(&self) {
        if let Err(error) = lock(&self.engine).order.finish() {
            log!(WARN, "cannot wait for the last collective: {error}");
        }
    }
}

fn bytes_of(member: &Member) -> &[u8] {
    // SAFETY: shared layouts are numbers, with no padding.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(member).cast(), size_of::<Member>()) }
}

/// The most blocks that every rank may launch. Blocks wait for their peers' blocks, so on a shared GPU all must fit.
fn max_blocks(topology: &Topology) -> u32 {
    let mut by_uuid = BTreeMap::<_, Vec<usize>>::new();
    topology.devices.iter().enumerate().for_each(|(rank, device)| by_uuid.entry(device.uuid).or_default().push(rank));
    let share = |(rank, device): (usize, &DeviceInfo)| {
        let sharers = by_uuid[&device.uuid].iter().filter(|&&other| topology.mesh.share_host(rank, other));
        device.multiprocessors / sharers.count() as u32
    };
    let shares = topology.devices.iter().enumerate().filter(|_| topology.device.platform() != Platform::Cpu).map(share);
    shares.chain(topology.settings.max_ctas).min().unwrap_or(u32::MAX).max(1)
}

fn requirements(topology: &Topology, layout: &Layout) -> DevRequirements {
    let mut requirements = DevRequirements { resources: vec![layout.resource()], ..DevRequirements::default() };
    if topology.lsa_size < topology.size {
        requirements.gin.connection = Connection::Full;
        requirements.gin.dormant = true;
    }
    requirements
}

/// What layouts and launches depend on.
#[derive(Clone, Copy, Debug)]
struct Shape {
    ranks: usize,
    lsa_size: usize,
    on_cpu: bool,
}

impl Shape {
    fn of(topology: &Topology) -> Self {
        Self { ranks: topology.size, lsa_size: topology.lsa_size, on_cpu: topology.device.platform() == Platform::Cpu }
    }

    fn one_team(self) -> bool {
        self.lsa_size == self.ranks
    }
}
