//! Probes the path between the members of an LSA team.

use crate::base::error::{Context, Result};
use crate::base::faults;
use crate::bootstrap::Probe;
use crate::driver::{CopyOp, HostBuffer, Stream};
use crate::topology::Topology;
use crate::window::Window;

const SLOT_BYTES: usize = Probe::TOKEN.len();

/// The room that the probe needs in a zeroed window.
pub(super) fn bytes(topology: &Topology) -> usize {
    topology.lsa_size * SLOT_BYTES
}

/// Each member writes a token to its own slot in every member's window, and then looks for everyone's in its own.
pub(super) fn run(topology: &Topology, window: &Window, offset: usize) -> Result<()> {
    let &Topology { rank, lsa_size, ref device, ref mesh, .. } = topology;
    if lsa_size == 1 {
        return Ok(());
    }
    let (stream, stage) = (Stream::new(device)?, HostBuffer::new(device, bytes(topology))?);
    let slot = (offset + topology.lsa_rank() * SLOT_BYTES) as u64;
    let copy = |peer| CopyOp { to: window.view.lsa_pointer(slot, peer), from: stage.address(), len: SLOT_BYTES };
    let is_dead = faults::knob("dead_lsa") == Some(rank);
    let copies: Vec<CopyOp> = (0..lsa_size as u32).filter(|_| !is_dead).map(copy).collect();
    // SAFETY: the stage holds a token, each slot is in a mapped window and is this rank's alone, and both outlive the
    // wait.
    unsafe {
        stage.as_ptr().cast::<[u8; SLOT_BYTES]>().write(Probe::TOKEN);
        stream.copy_batch(&copies).and(stream.synchronize()).context("cannot write to the peers' memory")?;
    }
    mesh.all_gather("the probe of the LSA path", &())?;

    // SAFETY: the slots lie in this rank's own window, and the stage is as large as they are and is idle when read.
    let slots = unsafe {
        stream.copy(stage.address(), window.address + offset as u64, bytes(topology)).and(stream.synchronize())?;
        std::slice::from_raw_parts(stage.as_ptr(), bytes(topology))
    };
    let remedy =
        "Check the IOMMU and PCIe access control (ACS) settings, or set NCCL_LSA_TEAM_SIZE=1 to use the network";
    Probe { rank, path: "mapped memory".into(), remedy }
        .check_tokens(topology.lsa_ranks().zip(slots.chunks(SLOT_BYTES)))
}
