//! The device memory through which the library's kernels communicate, and giving it back for a while.

use std::sync::Arc;

use symlane_device_api::collectives::{CollectivesHandle, Member, STAGE_UNIT};
use symlane_device_api::declare::DevicePtr;
use symlane_device_api::one_sided::OneSidedHandle;

use super::engines::Staging;
use super::forms::Forms;
use super::grid::Room;
use super::one_sided::Signals;
use super::{Collectives, Layout, Shape};
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::dev_comm::{DevComm, DevComms, DevRequirements};
use crate::driver::DeviceBuffer;
use crate::gin::{Connection, PinnedWindow};

pub(super) struct Resources {
    /// The twin of the handle's buffer. It goes first, while the queue that names it is still served.
    _pinned: Option<PinnedWindow>,
    pub dev_comm: Arc<DevComm>,
    pub handle: CollectivesHandle,
    /// A [`Member`] with the two above, for a launch that serves several communicators.
    pub member: DeviceBuffer,
    pub one_sided: OneSidedHandle,
    pub staging: Staging,
}

/// The resources, and what decides whether they can be given back.
pub(super) struct Holding {
    resources: Option<Arc<Resources>>,
    bytes: u64,
    is_suspended: bool,
    /// A graph holds their addresses, and nothing tells us when it is destroyed.
    is_captured: bool,
    /// Messages and signals sent, less those received. Their memory holds any that await a receiver's call.
    surplus: i64,
}

impl Holding {
    /// Within a collective call.
    pub(super) fn new(dev_comms: &DevComms, room: Room, forms: &Forms, signals: Signals) -> Result<Self> {
        let topology = &*dev_comms.windows.topology;
        let shape = Shape::of(topology);
        let layout = Layout::for_library(shape, room.blocks, forms);
        let resources = vec![layout.resource(), signals.resource(shape), Staging::resource(topology)];
        let mut requirements = DevRequirements { resources, is_internal: true, ..DevRequirements::default() };
        if !shape.one_team() {
            requirements.gin.connection = Connection::Full;
            requirements.gin.dormant = true;
        }
        let dev_comm = dev_comms.create(Ok(requirements))?;
        let mut handle = layout.granted(&dev_comm.resources[0]);
        let windows = &dev_comms.windows;
        let pin = || windows.gin.pin_window(windows.take_id(), layout.bytes + layout.signals * STAGE_UNIT);
        let is_staged = dev_comm.gin.as_ref().is_some_and(|gin| gin.is_staged);
        let pinned = is_staged.then(|| topology.mesh.collective("setting up collectives", pin)).transpose()?;
        if let Some(twin) = &pinned {
            (handle.pinned, handle.pinned_place) = (DevicePtr::new(twin.address()), twin.place());
            handle.pinned_signals = layout.bytes as u64;
        }
        log!(DEBUG, "collectives use {} channels and {} KiB", handle.n_channels, layout.bytes >> 10);
        let member = DeviceBuffer::holding(&topology.device, bytes_of(&Member { comm: dev_comm.view, handle }))?;
        let one_sided = Signals::granted(shape, &dev_comm.resources[1]);
        let staging = Staging::granted(topology, &dev_comm, &dev_comm.resources[2]);
        let bytes = dev_comm.window.as_ref().map_or(0, |window| window.allocated_bytes());
        let resources = Some(Arc::new(Resources { _pinned: pinned, dev_comm, handle, member, one_sided, staging }));
        Ok(Self { resources, bytes, is_suspended: false, is_captured: false, surplus: 0 })
    }
}

impl Collectives {
    /// The resources for launches that add `surplus`, some of which may be captured.
    pub(super) fn resources_for(&self, surplus: i64, is_captured: bool) -> Result<Arc<Resources>> {
        let mut holding = lock(&self.holding);
        let resources = holding.resources.clone().filter(|_| !holding.is_suspended);
        let resources =
            resources.ok_or_else(|| Error::invalid_usage("the communicator is suspended; resume it first"))?;
        holding.surplus += surplus;
        holding.is_captured |= is_captured;
        Ok(resources)
    }

    /// Together with every rank. All give their memory back, or none does.
    pub(crate) fn suspend(&self, arguments: Result<()>) -> Result<()> {
        let mesh = &self.topology.mesh;
        let is_needed = mesh.collective("a suspension", || {
            arguments?;
            if lock(&self.holding).is_suspended {
                return Err(Error::invalid_usage("the communicator is suspended already"));
            }
            self.finish();
            self.windows.gin.deliver();
            let Holding { is_captured, surplus, .. } = *lock(&self.holding);
            let all = mesh.all_gather("a suspension", &(is_captured, surplus))?;
            // Every receive has ended, so no link is short, and the sum is zero only if none has anything left.
            Ok(all.iter().any(|(is_captured, _)| *is_captured) || all.iter().map(|(_, more)| more).sum::<i64>() != 0)
        })?;
        let mut holding = lock(&self.holding);
        holding.is_suspended = true;
        let released = holding.resources.take_if(|_| !is_needed);
        drop((holding, released));
        Ok(())
    }

    /// Together with every rank.
    pub(crate) fn resume(&self, dev_comms: &DevComms) -> Result<()> {
        let renewed = self.topology.mesh.collective("a resumption", || {
            let holding = lock(&self.holding);
            if !holding.is_suspended {
                return Err(Error::invalid_usage("the communicator is not suspended"));
            }
            let was_released = holding.resources.is_none();
            drop(holding);
            was_released.then(|| Holding::new(dev_comms, self.room, &self.forms, self.signals)).transpose()
        })?;
        match (&mut *lock(&self.holding), renewed) {
            (holding, Some(renewed)) => *holding = renewed,
            (holding, None) => holding.is_suspended = false,
        }
        Ok(())
    }

    pub(crate) fn memory(&self) -> Memory {
        let (allocated, holding) = (self.windows.internal_bytes(), lock(&self.holding));
        let (suspendable, persistent) = match holding.resources {
            None => (holding.bytes, allocated),
            Some(_) if holding.is_suspended || holding.is_captured => (0, allocated),
            Some(_) => (holding.bytes, allocated.saturating_sub(holding.bytes)),
        };
        Memory { is_suspended: holding.is_suspended, suspendable, persistent }
    }
}

/// The device memory that a communicator holds on one rank, for itself and for its device communicators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Whether the communicator is suspended.
    pub is_suspended: bool,
    /// The bytes that a suspension gives back, or has given back.
    pub suspendable: u64,
    /// The bytes that stay.
    pub persistent: u64,
}

fn bytes_of(member: &Member) -> &[u8] {
    // SAFETY: shared layouts are numbers, with no padding.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(member).cast(), size_of::<Member>()) }
}
