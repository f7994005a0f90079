//! What kernels need of a device communicator, checked and laid out.

use symlane_device_api::comm::{
    LL_SLOT_BYTES, MIN_STRIDE_SHIFT, RESOURCE_UNIT, ResourceHandle, Team, ll_bytes, lsa_barrier_bytes,
};

use crate::base::error::{Error, Result};
use crate::bootstrap::Fields;
use crate::gin::{Connection, GinRequirements};

/// As far as a resource handle can point.
const MAX_BYTES: usize = u32::MAX as usize * RESOURCE_UNIT;
const MAX_ALIGNMENT: usize = 1 << MIN_STRIDE_SHIFT;
const MAX_COUNT: usize = i32::MAX as usize;

#[derive(Clone, Debug, Default)]
pub(crate) struct DevRequirements {
    pub lsa_barriers: usize,
    pub ll_blocks: usize,
    pub ll_slots: usize,
    pub lsa_multimem: bool,
    /// Further teams that want multimem.
    pub multimem_teams: Vec<Team>,
    pub gin: GinRequirements,
    pub resources: Vec<ResourceRequirement>,
    /// For the library's own kernels.
    pub is_internal: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ResourceRequirement {
    pub bytes: usize,
    /// A power of two, or 0.
    pub align: usize,
    pub signals: usize,
    pub counters: usize,
}

/// What one [`ResourceRequirement`] got.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grant {
    pub buffer: ResourceHandle,
    pub first_signal: u32,
    pub first_counter: u32,
}

/// Deals out the bytes of a resource window.
#[derive(Default)]
pub(super) struct Arena {
    pub bytes: usize,
}

impl Arena {
    pub(super) fn take(&mut self, bytes: usize, align: usize) -> Result<ResourceHandle> {
        if align > MAX_ALIGNMENT || !(align == 0 || align.is_power_of_two()) {
            return Err(Error::invalid_argument(format!(
                "bufferAlign is {align}; it must be a power of two up to {MAX_ALIGNMENT}"
            )));
        }
        let start = self.bytes.next_multiple_of(align.max(RESOURCE_UNIT));
        self.bytes = start.checked_add(bytes).filter(|end| *end <= MAX_BYTES).ok_or_else(too_large)?;
        Ok(ResourceHandle((start / RESOURCE_UNIT) as u32))
    }
}

fn too_large() -> Error {
    Error::invalid_argument(format!("a device communicator's resources are limited to {MAX_BYTES} bytes"))
}

/// The size of an LSA barrier pool.
pub(crate) fn barrier_pool_bytes(ranks: usize, barriers: usize) -> Result<usize> {
    lsa_barrier_bytes(ranks, 1).checked_mul(barriers).filter(|bytes| *bytes <= MAX_BYTES).ok_or_else(too_large)
}

/// The size of ll_a2a buffers.
pub(crate) fn ll_pool_bytes(blocks: usize, slots: usize) -> Result<usize> {
    let block = (slots <= MAX_COUNT.min(MAX_BYTES / LL_SLOT_BYTES)).then(|| ll_bytes(1, slots));
    block.and_then(|block| block.checked_mul(blocks)).filter(|bytes| *bytes <= MAX_BYTES).ok_or_else(too_large)
}

impl DevRequirements {
    /// Gives each resource its buffer, signals and counters. The signals and counters asked for directly keep the
    /// numbers from 0, and `self` is left with the totals.
    pub(super) fn grant(&mut self, arena: &mut Arena) -> Result<Vec<Grant>> {
        let claim = |total: &mut usize, more: usize, what: &str| {
            let first = *total as u32;
            let too_many = || Error::invalid_argument(format!("more than {MAX_COUNT} {what} are asked for"));
            *total = total.checked_add(more).filter(|total| *total <= MAX_COUNT).ok_or_else(too_many)?;
            Ok::<_, Error>(first)
        };
        let grant = |resource: &ResourceRequirement| {
            Ok(Grant {
                buffer: arena.take(resource.bytes, resource.align)?,
                first_signal: claim(&mut self.gin.signals, resource.signals, "signals")?,
                first_counter: claim(&mut self.gin.counters, resource.counters, "counters")?,
            })
        };
        self.resources.iter().map(grant).collect()
    }

    /// Checks the totals against the kind of connection.
    pub(super) fn check_connection(&self, lsa_teams: usize) -> Result<()> {
        let uses_gin = [
            ("ginSignalCount", self.gin.signals),
            ("ginCounterCount", self.gin.counters),
            ("railGinBarrierCount", self.gin.rail_barriers),
            ("worldGinBarrierCount", self.gin.world_barriers),
            // Within one team a hybrid barrier is an LSA barrier, and older clients ask for those this way.
            ("barrierCount", if lsa_teams > 1 { self.gin.hybrid_barriers } else { 0 }),
        ];
        match (self.gin.connection, uses_gin.iter().find(|(_, count)| *count > 0)) {
            (Connection::None, Some((name, count))) => Err(Error::invalid_argument(format!(
                "{name} is {count}, which needs GIN; set ginConnectionType to NCCL_GIN_CONNECTION_FULL or _RAIL"
            ))),
            (Connection::Rail, _) if self.gin.world_barriers > 0 => Err(Error::invalid_argument(
                "worldGinBarrierCount needs every rank connected; set ginConnectionType to NCCL_GIN_CONNECTION_FULL",
            )),
            _ => Ok(()),
        }
    }

    /// What must be the same on every rank, by the names of the C API.
    pub(super) fn fields(&self) -> Fields {
        let mut fields = Fields::new()
            .with("lsaBarrierCount", self.lsa_barriers)
            .with("barrierCount", self.gin.hybrid_barriers)
            .with("railGinBarrierCount", self.gin.rail_barriers)
            .with("worldGinBarrierCount", self.gin.world_barriers)
            .with("lsaLLA2ABlockCount", self.ll_blocks)
            .with("lsaLLA2ASlotCount", self.ll_slots)
            .with("lsaMultimem", self.lsa_multimem)
            .with("ginConnectionType", format!("{:?}", self.gin.connection).to_uppercase())
            .with("ginSignalCount", self.gin.signals)
            .with("ginCounterCount", self.gin.counters)
            .with("the multimem teams in teamRequirementsList", self.multimem_teams.len())
            .with("the length of resourceRequirementsList", self.resources.len());
        if self.gin.connection != Connection::None {
            fields = fields
                .with("ginContextCount", self.gin.contexts)
                .with("ginExclusiveContexts", self.gin.exclusive_contexts)
                .with("ginQueueDepth", self.gin.queue_depth);
        }
        self.resources.iter().enumerate().fold(fields, |fields, (index, resource)| {
            let name = |field| format!("{field} of resource {index}");
            fields
                .with(name("bufferSize"), resource.bytes)
                .with(name("bufferAlign"), resource.align)
                .with(name("ginSignalCount"), resource.signals)
                .with(name("ginCounterCount"), resource.counters)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resources_follow_each_other_and_the_direct_signals() {
        let resource = |bytes, align, signals| ResourceRequirement { bytes, align, signals, counters: 1 };
        let mut requirements = DevRequirements {
            resources: vec![resource(1, 0, 2), resource(130, 8, 0), resource(8, 4096, 5)],
            ..DevRequirements::default()
        };
        requirements.gin.signals = 10;
        let mut arena = Arena::default();
        let grants = requirements.grant(&mut arena).unwrap();
        let grants: Vec<_> =
            grants.iter().map(|grant| (grant.buffer.0, grant.first_signal, grant.first_counter)).collect();
        assert_eq!(grants, [(0, 10, 0), (1, 12, 1), (32, 12, 2)]);
        assert_eq!((arena.bytes, requirements.gin.signals, requirements.gin.counters), (4104, 17, 3));
    }

    #[test]
    fn sizes_past_the_limit_are_refused_without_wrapping() {
        let mut arena = Arena { bytes: 1 };
        assert!(arena.take(usize::MAX, 0).is_err() && arena.take(MAX_BYTES, 0).is_err());
        assert!(arena.take(8, 24).unwrap_err().message().contains("power of two"));
        assert!(ll_pool_bytes(MAX_COUNT, MAX_COUNT).is_err() && ll_pool_bytes(1, usize::MAX).is_err());
        assert!(barrier_pool_bytes(64, usize::MAX).is_err());
    }
}
