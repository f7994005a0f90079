//! Where GIN's state lies in a resource window, and the limits on it.

use symlane_device_api::comm::RESOURCE_UNIT;
use symlane_device_api::gin::{
    AtomicSlots, CONTEXT_SHIFT, COUNTER_SHIFT, ContextView, GinBarrierHandle, OFFSET_BITS, QueueDevice,
    gin_barrier_bytes,
};

use super::GinRequirements;
use crate::base::error::{Error, Result};
use crate::base::faults;
use crate::topology::Topology;

/// The last offset is kept for ranges that no window holds.
pub(super) const MAX_WINDOW_BYTES: u64 = (1 << OFFSET_BITS) - 1;
const MAX_CONTEXTS: usize = 1 << (COUNTER_SHIFT - CONTEXT_SHIFT);
/// Signals, counters, barriers and queue slots. Kernels number the words of a table in 32 bits.
const MAX_COUNT: usize = 1 << 20;
const DEFAULT_QUEUE_DEPTH: usize = 16384;
/// More than any transport sends inline or prefers to send as a frame.
pub(super) const PROBE_BYTES: usize = 4096;

/// Offsets in the resource window.
pub(super) struct Layout {
    pub contexts: usize,
    /// A power of two, and at least 2, since a put and its signal take a slot each.
    pub queue_depth: usize,
    pub network_queue: usize,
    pub engine_queue: usize,
    pub context_views: usize,
    /// A word that GDAKI's NIC may overwrite at any time.
    pub scratch: usize,
    /// What this rank puts to probe the path, and where a peer's probe lands.
    pub probe_source: usize,
    pub probe_target: usize,
    pub atomic_slots: usize,
    pub signals: usize,
    pub shadows: usize,
    pub counters: usize,
    /// The barrier pools run from here to the end.
    pub barriers: usize,
    pub rail_barrier: GinBarrierHandle,
    pub world_barrier: GinBarrierHandle,
    pub hybrid_barrier: GinBarrierHandle,
    pub end: usize,
}

impl Layout {
    pub(super) fn new(topology: &Topology, requirements: &GinRequirements, start: usize) -> Result<Self> {
        for (name, count) in [
            ("ginSignalCount", requirements.signals),
            ("ginCounterCount", requirements.counters),
            ("ginQueueDepth", requirements.queue_depth),
            ("railGinBarrierCount", requirements.rail_barriers),
            ("worldGinBarrierCount", requirements.world_barriers),
            ("barrierCount", requirements.hybrid_barriers),
        ] {
            if count > MAX_COUNT {
                return Err(Error::invalid_argument(format!("{name} comes to {count}; the limit is {MAX_COUNT}")));
            }
        }
        let contexts = requirements.contexts.clamp(1, MAX_CONTEXTS);
        let depth = faults::knob("gin_queue_depth").unwrap_or(requirements.queue_depth);
        let teams = topology.lsa_teams();
        let mut room = Room(start);
        Ok(Self {
            contexts,
            queue_depth: if depth == 0 { DEFAULT_QUEUE_DEPTH } else { depth.max(2).next_power_of_two() },
            network_queue: room.take::<QueueDevice>(1),
            engine_queue: room.take::<QueueDevice>(1),
            context_views: room.take::<ContextView>(contexts),
            scratch: room.take::<u64>(1),
            probe_source: room.take::<u8>(PROBE_BYTES),
            probe_target: room.take::<u8>(PROBE_BYTES),
            atomic_slots: room.take::<AtomicSlots>(1),
            signals: room.take::<u64>(contexts * requirements.signals),
            shadows: room.take::<u64>(contexts * requirements.signals),
            counters: room.take::<u64>(contexts * requirements.counters),
            barriers: room.0,
            rail_barrier: room.pool(teams, requirements.rail_barriers),
            world_barrier: room.pool(topology.size, requirements.world_barriers),
            hybrid_barrier: room.pool(teams, requirements.hybrid_barriers),
            end: room.0,
        })
    }
}

/// The next free offset.
struct Room(usize);

impl Room {
    fn take<T>(&mut self, count: usize) -> usize {
        let start = self.0;
        self.0 += (count * size_of::<T>()).next_multiple_of(RESOURCE_UNIT);
        start
    }

    fn pool(&mut self, ranks: usize, barriers: usize) -> GinBarrierHandle {
        let start = self.take::<u8>(gin_barrier_bytes(ranks, barriers));
        GinBarrierHandle {
            buf_handle: (start / RESOURCE_UNIT) as u32,
            n_barriers: barriers as i32,
            n_ranks: ranks as i32,
        }
    }
}

/// The zeroed room that GIN needs in a resource window.
pub(crate) fn resource_bytes(topology: &Topology, requirements: &GinRequirements) -> Result<usize> {
    Ok(Layout::new(topology, requirements, 0)?.end)
}
