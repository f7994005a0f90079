//! Probes the path between the ranks that map each other's windows.

use std::collections::BTreeSet;

use symlane_device_api::comm::MAX_LSA_SIZE;

use super::probe_kernel::ProbeKernel;
use crate::base::error::{Context, Error, Result};
use crate::base::faults;
use crate::bootstrap::Probe;
use crate::driver::{HostBuffer, Platform, Stream};
use crate::topology::Topology;
use crate::window::Window;

const ROUND: &str = "the probe of the LSA path";
const SLOT_BYTES: usize = Probe::TOKEN.len();

/// The word after the slots, to which every rank's kernel adds 1 so many times: about a millisecond's worth.
const SUM: usize = MAX_LSA_SIZE;
const ADDS: u32 = 512;

/// The room that the probe needs in a zeroed window. It must be the same on every host.
pub(super) const BYTES: usize = (SUM + 1) * SLOT_BYTES;

/// Each rank writes a token to its own slot in every window that it maps, and then looks for everyone's in its own.
pub(super) fn run(topology: &Topology, window: &Window, offset: usize) -> Result<()> {
    let &Topology { rank, ref device, ref mesh, .. } = topology;
    let senders = BTreeSet::from_iter(topology.mapped_ranks());
    if senders.len() == 1 {
        // Another host may have more.
        return mesh.all_gather(ROUND, &()).map(drop);
    }
    let (stream, stage) = (Stream::new(device)?, HostBuffer::new(device, BYTES)?);
    let (slot, is_dead) = (senders.range(..rank).count(), faults::knob("dead_lsa") == Some(rank));
    let rooms: Vec<u64> = window.mapped.iter().filter(|_| !is_dead).map(|start| start + offset as u64).collect();
    let kernel = ProbeKernel::load(device).filter(|_| !is_dead);
    // Adds are probed where signals rely on them. This round also starts the kernels together.
    let probes_adds = topology.has_peer_atomics
        && topology.lsa_teams() == 1
        && device.platform() == Platform::Hip
        && mesh.all_gather("the probe of peer atomics", &kernel.is_some())?.iter().all(|&has_kernel| has_kernel);
    let adds = if probes_adds { ADDS } else { 0 };
    // SAFETY: the stage holds a token, each slot is in a mapped window and is this rank's alone, and both outlive the
    // wait.
    let written = unsafe {
        if let Some(kernel) = kernel {
            kernel.run(&stream, &rooms, slot as u32, SUM as u32, adds)
        } else {
            let copy = |room| stream.copy(room + (slot * SLOT_BYTES) as u64, stage.address(), SLOT_BYTES);
            stage.as_ptr().cast::<[u8; SLOT_BYTES]>().write(Probe::TOKEN);
            rooms.iter().try_for_each(copy).and(stream.synchronize())
        }
    };
    written.context("cannot write to the peers' memory")?;
    mesh.all_gather(ROUND, &())?;

    // SAFETY: the slots lie in this rank's own window, and the stage is as large as they are and is idle when read.
    let slots = unsafe {
        stream.copy(stage.address(), window.address + offset as u64, BYTES).and(stream.synchronize())?;
        std::slice::from_raw_parts(stage.as_ptr(), BYTES)
    };
    let remedy =
        "Check the IOMMU and PCIe access control (ACS) settings, or set NCCL_LSA_TEAM_SIZE=1 to use the network";
    let wanted = u64::from(adds) * senders.len() as u64;
    Probe { rank, path: "mapped memory".into(), remedy }
        .check_tokens(senders.into_iter().zip(slots.chunks(SLOT_BYTES)))?;
    match u64::from_ne_bytes(slots.as_chunks().0[SUM]) {
        sum if sum == wanted => Ok(()),
        sum => Err(Error::system(format!(
            "adds between GPUs are not atomic here, so signals would be lost: {sum} of {wanted} adds reached the \
             memory of rank {rank}. Set NCCL_LSA_TEAM_SIZE=1 to use the network"
        ))),
    }
}
