//! The host's collectives, sends and receives: they check a call, pick its form and launch one of `kernels/`.
//!
//! All that they need is set up with the communicator, because a send involves only two ranks and so cannot be a
//! rendezvous. A call therefore never waits, and may be captured in a graph even when it is the first.

mod api;
mod batch;
mod call;
mod capi;
mod forms;
mod kernels;
mod layout;
mod messages;
mod number;
mod operators;
mod order;

use std::sync::{Arc, Mutex, OnceLock};

use symlane_device_api::collectives::{CollectivesHandle, Member};

use self::forms::Forms;
use self::kernels::Kernels;
pub(crate) use self::layout::Layout;
pub use self::number::{Bf16, F8E4m3, F8E5m2, F16, Number, Op};
use self::operators::Operators;
use self::order::Order;
use crate::bootstrap::{Fields, agree};
use crate::comm::Comm;
use crate::dev_comm::{Connection, DevComm, Needs};
use crate::driver::{DeviceBuffer, DeviceInfo, Platform};
use crate::error::{Error, Result};
use crate::sync::lock;

/// The collectives' part of a communicator.
#[derive(Default)]
pub(crate) struct CommState {
    /// Empty before `init` and after `shutdown`.
    engine: Mutex<Option<Engine>>,
    forms: OnceLock<Forms>,
    operators: Mutex<Operators>,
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

impl Engine {
    fn of(slot: &mut Option<Self>) -> Result<&mut Self> {
        slot.as_mut().ok_or_else(|| Error::invalid_usage("the communicator has been destroyed"))
    }
}

impl CommState {
    /// Waits for the last launch, and frees the resources.
    pub(crate) fn shutdown(&self) {
        let engine = lock(&self.engine).take();
        if let Some(Err(error)) = engine.map(|engine| engine.order.finish()) {
            log!(WARN, "cannot wait for the last collective: {error}");
        }
    }

    fn forms(&self) -> &Forms {
        self.forms.get().expect("a communicator is handed out only after init")
    }
}

/// The last step of making a communicator.
pub(crate) fn init(comm: &Arc<Comm>) -> Result<()> {
    let forms = Forms::from_env(comm.size, comm.lsa_size)?;
    let choice = Fields::new().with(forms::SETTING, forms.setting());
    // Loading may wait for running kernels, so it is done before any rank can have launched one of these.
    let kernels = Kernels::load(&comm.device);
    agree(&comm.mesh.all_gather("setting up collectives", &choice)?)?;

    let layout = Layout::for_library(Shape::of(comm), most_blocks(comm), &forms);
    let dev_comm = comm.create_dev_comm(Ok(needs(comm, &layout)))?;
    let handle = layout.granted(&dev_comm.resources[0]);
    log!(DEBUG, "collectives use {} channels and {} KiB", handle.n_channels, layout.bytes >> 10);
    let member = DeviceBuffer::holding(&comm.device, bytes_of(&Member { comm: dev_comm.view, handle }))?;
    let order = Order::new(&comm.device, comm.settings.graph_mixing)?;
    *lock(&comm.collectives.engine) = Some(Engine { kernels, dev_comm, handle, member, order });
    comm.collectives.forms.get_or_init(|| forms);
    Ok(())
}

fn bytes_of(member: &Member) -> &[u8] {
    // SAFETY: shared layouts are numbers, with no padding.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(member).cast(), size_of::<Member>()) }
}

/// The most blocks that every rank may launch. Blocks wait for their peers' blocks, so on a shared GPU all must fit.
fn most_blocks(comm: &Comm) -> u32 {
    let share = |(rank, device): (usize, &DeviceInfo)| {
        let shares_it = |&other: &usize| comm.devices[other].uuid == device.uuid && comm.mesh.share_host(rank, other);
        device.multiprocessors / (0..comm.size).filter(shares_it).count() as u32
    };
    let shares = comm.devices.iter().enumerate().filter(|_| comm.device.platform() != Platform::Cpu).map(share);
    shares.chain(comm.settings.max_ctas).min().unwrap_or(u32::MAX).max(1)
}

fn needs(comm: &Comm, layout: &Layout) -> Needs {
    let mut needs = Needs { resources: vec![layout.need()], ..Needs::default() };
    if comm.lsa_size < comm.size {
        needs.gin.connection = Connection::Full;
        needs.gin.dormant = true;
    }
    needs
}

/// What layouts and launches depend on.
#[derive(Clone, Copy, Debug)]
struct Shape {
    ranks: usize,
    lsa_size: usize,
    on_cpu: bool,
}

impl Shape {
    fn of(comm: &Comm) -> Self {
        Self { ranks: comm.size, lsa_size: comm.lsa_size, on_cpu: comm.device.platform() == Platform::Cpu }
    }

    fn one_team(self) -> bool {
        self.lsa_size == self.ranks
    }
}
