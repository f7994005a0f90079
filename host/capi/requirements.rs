//! Reads `ncclDevCommRequirements` and its lists, and fills the outputs that they point to.

use symlane_device_api::ABI_HASH;
use symlane_device_api::comm::{MultimemHandle, ResourceHandle};
use symlane_device_api::dev_comm_host::{GinConnection, GinType, Requirements, ResourceRequirements, TeamRequirements};

use super::{Out, array, config, count, null_argument};
use crate::base::error::{Error, Result};
use crate::dev_comm::{DevComm, DevRequirements, ResourceRequirement};
use crate::gin::{Connection, GinRequirements};

const LONGEST_LIST: usize = 4096;

/// Where the caller wants each list entry's results. Any of them may be unwanted.
#[derive(Default)]
pub(super) struct Outputs {
    resources: Vec<ResourceOutputs>,
    teams: Vec<Option<Out<MultimemHandle>>>,
}

struct ResourceOutputs {
    buffer: Option<Out<ResourceHandle>>,
    first_signal: Option<Out<u32>>,
    first_counter: Option<Out<u32>>,
}

impl Outputs {
    pub(super) fn fill(&self, dev_comm: &DevComm) {
        for (out, grant) in self.resources.iter().zip(&dev_comm.resources) {
            out.buffer.iter().for_each(|out| out.set(grant.buffer));
            out.first_signal.iter().for_each(|out| out.set(grant.first_signal));
            out.first_counter.iter().for_each(|out| out.set(grant.first_counter));
        }
        for (out, handle) in self.teams.iter().zip(&dev_comm.multimem) {
            out.iter().for_each(|out| out.set(*handle));
        }
    }
}

/// Copies everything, so that the caller's structs may go before a deferred call runs. `ranks` is unknown while
/// the communicator is being made.
///
/// # Safety
/// `requirements` is null or valid, as are its lists, and their outputs stay valid for as long as the result is kept.
pub(super) unsafe fn read(
    requirements: *const Requirements,
    ranks: Option<usize>,
) -> Result<(DevRequirements, Outputs)> {
    if requirements.is_null() {
        return Err(null_argument("reqs"));
    }
    // SAFETY: the caller's promise, and the header says that the whole struct is there.
    let given = unsafe {
        config::check_header(requirements, "NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER")?;
        &*requirements
    };
    if given.symlane_abi_hash != ABI_HASH {
        return Err(config::other_headers());
    }
    let (mut requirements, mut outputs) = (plain_needs(given)?, Outputs::default());
    // SAFETY: the caller's promise covers the lists and their outputs.
    unsafe {
        if given.gin_connection_type == GinConnection::LIST {
            let peers = array(
                given.gin_custom_array,
                count(given.gin_custom_array_count, "ginCustomArrayCount")?,
                "ginCustomArray",
            )?;
            let is_rank = |peer: i32| usize::try_from(peer).is_ok_and(|peer| ranks.is_none_or(|ranks| peer < ranks));
            if let Some(peer) = peers.iter().find(|peer| !is_rank(**peer)) {
                return Err(Error::invalid_argument(format!("ginCustomArray holds {peer}, which is not a rank")));
            }
        }
        for entry in list(given.resource_requirements_list, |entry: &ResourceRequirements| entry.next)? {
            requirements.resources.push(ResourceRequirement {
                bytes: entry.buffer_size,
                align: entry.buffer_align,
                signals: count(entry.gin_signal_count, "a resource's ginSignalCount")?,
                counters: count(entry.gin_counter_count, "a resource's ginCounterCount")?,
            });
            outputs.resources.push(ResourceOutputs {
                buffer: Out::optional(entry.out_buffer_handle),
                first_signal: Out::optional(entry.out_gin_signal_start),
                first_counter: Out::optional(entry.out_gin_counter_start),
            });
        }
        for entry in list(given.team_requirements_list, |entry: &TeamRequirements| entry.next)? {
            // A team without multimem needs nothing set up.
            if entry.multimem {
                requirements.multimem_teams.push(entry.team);
                outputs.teams.push(Out::optional(entry.out_multimem_handle));
            }
        }
    }
    Ok((requirements, outputs))
}

fn plain_needs(given: &Requirements) -> Result<DevRequirements> {
    if ![GinType::NONE, GinType::PROXY, GinType::GDAKI].contains(&given.gin_type) {
        let number = given.gin_type.0;
        return Err(Error::invalid_argument(format!(
            "ginType is {number}; it must be NCCL_GIN_TYPE_NONE, _PROXY or _GDAKI"
        )));
    }
    if given.cft_caps != 0 || given.cft_barrier_count != 0 {
        return Err(Error::invalid_argument("cftCaps and cftBarrierCount must be 0, since cftSupport is false"));
    }
    let connection = match given.gin_connection_type {
        _ if given.gin_force_enable => Connection::Full,
        GinConnection::NONE => Connection::None,
        GinConnection::STRIDE if given.gin_custom_stride < 1 => {
            return Err(Error::invalid_argument(format!(
                "ginCustomStride is {}; it must be at least 1",
                given.gin_custom_stride
            )));
        }
        GinConnection::FULL | GinConnection::STRIDE | GinConnection::LIST => Connection::Full,
        GinConnection::RAIL => Connection::Rail,
        GinConnection(other) => {
            return Err(Error::invalid_argument(format!(
                "ginConnectionType is {other}, which is no NCCL_GIN_CONNECTION_"
            )));
        }
    };
    Ok(DevRequirements {
        lsa_barriers: count(given.lsa_barrier_count, "lsaBarrierCount")?,
        ll_blocks: count(given.lsa_ll_a2a_block_count, "lsaLLA2ABlockCount")?,
        ll_slots: count(given.lsa_ll_a2a_slot_count, "lsaLLA2ASlotCount")?,
        lsa_multimem: given.lsa_multimem,
        gin: GinRequirements {
            hybrid_barriers: count(given.barrier_count, "barrierCount")?,
            rail_barriers: count(given.rail_gin_barrier_count, "railGinBarrierCount")?,
            world_barriers: count(given.world_gin_barrier_count, "worldGinBarrierCount")?,
            connection,
            contexts: count(given.gin_context_count, "ginContextCount")?,
            signals: count(given.gin_signal_count, "ginSignalCount")?,
            counters: count(given.gin_counter_count, "ginCounterCount")?,
            exclusive_contexts: given.gin_exclusive_contexts,
            queue_depth: count(given.gin_queue_depth, "ginQueueDepth")?,
            ..GinRequirements::default()
        },
        ..DevRequirements::default()
    })
}

/// # Safety
/// Each link is null or valid for `'a`.
unsafe fn list<'a, T>(first: *mut T, next: fn(&T) -> *mut T) -> Result<Vec<&'a T>> {
    // SAFETY: the caller's promise.
    let follow = |link: *mut T| unsafe { link.as_ref() };
    let entries: Vec<_> =
        std::iter::successors(follow(first), |entry| follow(next(entry))).take(LONGEST_LIST + 1).collect();
    if entries.len() > LONGEST_LIST {
        return Err(Error::invalid_argument(format!(
            "a list of requirements loops, or has over {LONGEST_LIST} entries"
        )));
    }
    Ok(entries)
}
