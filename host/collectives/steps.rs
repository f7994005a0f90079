//! For tests: where the library's kernels count their steps along the rail.

use std::mem::offset_of;

use symlane_device_api::collectives::ChannelState;
use symlane_device_api::comm::RESOURCE_UNIT;

use super::Collectives;

impl Collectives {
    /// The device address of the count on the first channel, which has the most to do in any call.
    pub(crate) fn rail_steps_address(&self) -> u64 {
        let resources = self.resources_for(0, false).expect("not suspended");
        let (comm, handle) = (resources.dev_comm.view, resources.handle);
        let ours = comm.resource_base.0 + ((comm.lsa_rank as u64) << comm.resource_stride_shift);
        let buffer = ours + u64::from(handle.buf_handle.0) * RESOURCE_UNIT as u64;
        buffer + handle.staging_offset + offset_of!(ChannelState, rail_rounds) as u64
    }
}
