//! Probes the path between the ranks that map each other's windows.

use std::collections::BTreeSet;

use symlane_device_api::comm::MAX_LSA_SIZE;

use crate::base::error::{Context, Result};
use crate::base::faults;
use crate::bootstrap::Probe;
use crate::driver::{CopyOp, HostBuffer, Stream};
use crate::topology::Topology;
use crate::window::Window;

const ROUND: &str = "the probe of the LSA path";
const SLOT_BYTES: usize = Probe::TOKEN.len();

/// The room that the probe needs in a zeroed window. It must be the same on every host.
pub(super) const BYTES: usize = MAX_LSA_SIZE * SLOT_BYTES;

/// Each rank writes a token to its own slot in every window that it maps, and then looks for everyone's in its own.
pub(super) fn run(topology: &Topology, window: &Window, offset: usize) -> Result<()> {
    let &Topology { rank, ref device, ref mesh, .. } = topology;
    let senders = BTreeSet::from_iter(topology.mapped_ranks());
    if senders.len() == 1 {
        // Another host may have more.
        return mesh.all_gather(ROUND, &()).map(drop);
    }
    let (stream, stage) = (Stream::new(device)?, HostBuffer::new(device, BYTES)?);
    let slot = (offset + senders.range(..rank).count() * SLOT_BYTES) as u64;
    let copy = |start: &u64| CopyOp { to: start + slot, from: stage.address(), len: SLOT_BYTES };
    let is_dead = faults::knob("dead_lsa") == Some(rank);
    let copies: Vec<CopyOp> = window.mapped.iter().filter(|_| !is_dead).map(copy).collect();
    // SAFETY: the stage holds a token, each slot is in a mapped window and is this rank's alone, and both outlive the
    // wait.
    unsafe {
        stage.as_ptr().cast::<[u8; SLOT_BYTES]>().write(Probe::TOKEN);
        stream.copy_batch(&copies).and(stream.synchronize()).context("cannot write to the peers' memory")?;
    }
    mesh.all_gather(ROUND, &())?;

    // SAFETY: the slots lie in this rank's own window, and the stage is as large as they are and is idle when read.
    let slots = unsafe {
        stream.copy(stage.address(), window.address + offset as u64, BYTES).and(stream.synchronize())?;
        std::slice::from_raw_parts(stage.as_ptr(), BYTES)
    };
    let remedy =
        "Check the IOMMU and PCIe access control (ACS) settings, or set NCCL_LSA_TEAM_SIZE=1 to use the network";
    Probe { rank, path: "mapped memory".into(), remedy }.check_tokens(senders.into_iter().zip(slots.chunks(SLOT_BYTES)))
}
