//! Tries the path between the members of an LSA team once. A mapping can succeed and still carry nothing, as when an
//! IOMMU or a PCIe switch drops writes between GPUs, and the first barrier would then wait for ever.

use crate::bootstrap::name_ranks;
use crate::comm::Comm;
use crate::driver::{CopyOp, HostBuffer, Stream};
use crate::error::{Context, Error, Result};
use crate::faults;
use crate::window::Window;

const TOKEN: [u8; 8] = *b"symlane!";

/// The room that the trial needs in a zeroed window.
pub(super) fn bytes(comm: &Comm) -> usize {
    comm.lsa_size * TOKEN.len()
}

/// Each member writes a token to its own slot in every member's window, and then looks for everyone's in its own.
pub(super) fn run(comm: &Comm, window: &Window, offset: usize) -> Result<()> {
    if comm.lsa_size == 1 {
        return Ok(());
    }
    let stream = Stream::new(&comm.device)?;
    let stage = HostBuffer::new(&comm.device, bytes(comm))?;
    let slot = (offset + comm.lsa_rank() * TOKEN.len()) as u64;
    let copy = |peer| CopyOp { to: window.view.lsa_pointer(slot, peer), from: stage.address(), len: TOKEN.len() };
    let is_dead = faults::knob("dead_lsa") == Some(comm.rank);
    let copies: Vec<CopyOp> = (0..comm.lsa_size as u32).filter(|_| !is_dead).map(copy).collect();
    // SAFETY: the stage holds a token, each slot is in a mapped window and is this rank's alone, and both outlive the wait.
    unsafe {
        stage.as_ptr().cast::<[u8; 8]>().write(TOKEN);
        stream.copy_batch(&copies).and(stream.synchronize()).context("cannot write to the peers' memory")?;
    }
    comm.mesh.all_gather("the trial of the LSA path", &())?;

    // SAFETY: the slots lie in this rank's own window, and the stage is as large as they are and is idle when read.
    let slots = unsafe {
        stream.copy(stage.address(), window.address + offset as u64, bytes(comm)).and(stream.synchronize())?;
        std::slice::from_raw_parts(stage.as_ptr(), bytes(comm))
    };
    let slots = comm.lsa_ranks().zip(slots.chunks(TOKEN.len()));
    let lost: Vec<usize> = slots.filter(|(_, slot)| *slot != TOKEN).map(|(rank, _)| rank).collect();
    if lost.is_empty() {
        return Ok(());
    }
    Err(Error::system(format!(
        "the data path is dead: a trial write by {} did not reach the memory of rank {}. Check the IOMMU and PCIe \
         access control (ACS) settings, or set NCCL_LSA_TEAM_SIZE=1 to use the network",
        name_ranks(lost),
        comm.rank
    )))
}
