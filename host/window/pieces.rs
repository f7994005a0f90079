//! The physical memory under a window, and how it gets to the ranks that map it.
//!
//! A window of the user's own virtual memory may lie over any number of allocations, its pieces. One message between
//! processes carries only a few descriptors, so the pieces travel in batches, one for each round.

use std::os::fd::AsFd;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::faults;
use crate::bootstrap::Attachment;
use crate::driver::{Device, Memory, Multicast};
use crate::memory::Allocation;
use crate::topology::Topology;

/// The most descriptors that a message between ranks can carry.
const BATCH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Piece {
    pub allocation: u64,
    pub size: usize,
}

/// Where a rank's part of a window lies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Placement {
    /// End to end, and at least one.
    pub pieces: Vec<Piece>,
    /// Of the window's byte 0 in the first piece.
    pub offset: usize,
    /// Whether hardware multicast can serve every piece.
    pub suits_multicast: bool,
}

impl Placement {
    pub(super) fn new(topology: &Topology, pieces: &[Arc<Allocation>], address: u64) -> Self {
        Self {
            pieces: pieces.iter().map(|piece| Piece { allocation: piece.id, size: piece.size() }).collect(),
            offset: (address - pieces[0].address()) as usize,
            suits_multicast: topology.has_multicast
                && pieces.iter().all(|piece| Multicast::can_bind(&piece.memory) == Ok(true)),
        }
    }

    /// The size of all pieces together.
    pub(super) fn size(&self) -> usize {
        self.pieces.iter().map(|piece| piece.size).sum()
    }

    pub(super) fn batches(&self) -> usize {
        self.pieces.len().div_ceil(BATCH)
    }
}

/// A rank may have fewer batches than there are rounds.
pub(super) fn batch<T>(pieces: &[T], round: usize) -> &[T] {
    pieces.chunks(BATCH).nth(round).unwrap_or_default()
}

/// A peer in this process gets the allocations themselves, and any other a descriptor for each.
pub(super) fn pack(topology: &Topology, batch: &[Arc<Allocation>]) -> Result<Attachment> {
    let memory: Vec<Arc<Memory>> = batch.iter().map(|piece| piece.memory.clone()).collect();
    let mut descriptors = Vec::new();
    if !topology.mapped_ranks().all(|peer| topology.mesh.same_process(peer)) {
        faults::step("export")?;
        descriptors = memory.iter().map(|memory| memory.export().map(Arc::new)).collect::<Result<_>>()?;
    }
    Ok(Attachment { descriptors, object: Some(Arc::new(memory)) })
}

pub(super) fn unpack(device: &Device, attachment: Attachment, batch: &[Piece]) -> Result<Vec<Arc<Memory>>> {
    faults::step("map")?;
    if let Some(memory) = attachment.object.and_then(|object| object.downcast().ok()) {
        return Ok(Arc::unwrap_or_clone(memory));
    }
    if attachment.descriptors.len() != batch.len() {
        return Err(Error::remote(format!(
            "it sent {} of {} pieces of memory",
            attachment.descriptors.len(),
            batch.len()
        )));
    }
    let sent = attachment.descriptors.iter().zip(batch);
    sent.map(|(descriptor, piece)| Memory::import(device, descriptor.as_fd(), piece.size).map(Arc::new)).collect()
}
