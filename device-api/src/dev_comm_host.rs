//! The host calls that go with the device API: properties, requirements, device communicators, teams and pointers.

use core::ffi::c_void;

use crate::comm::{DevComm, LlA2aHandle, LsaBarrierHandle, MultimemHandle, ResourceHandle, Team, WindowHandle};
use crate::declare::{Declared, Header, Padding};
use crate::gin::GinBarrierHandle;
use crate::host_api::{CommHandle, Status};

shared_enum! {
    /// Which peers GIN can address.
    pub enum GinConnection as "ncclGinConnectionType_t" {
        NONE as "NCCL_GIN_CONNECTION_NONE" = 0,
        FULL as "NCCL_GIN_CONNECTION_FULL" = 1,
        RAIL as "NCCL_GIN_CONNECTION_RAIL" = 2,
        /// The ranks a multiple of `ginCustomStride` away. Every other rank can be addressed too.
        STRIDE as "NCCL_GIN_CONNECTION_CUSTOM_STRIDE" = 3,
        /// The ranks in `ginCustomArray`. Every other rank can be addressed too.
        LIST as "NCCL_GIN_CONNECTION_CUSTOM_ARRAY" = 4,
    }

    /// Who drives the network for GIN.
    pub enum GinType as "ncclGinType_t" {
        NONE as "NCCL_GIN_TYPE_NONE" = 0,
        PROXY as "NCCL_GIN_TYPE_PROXY" = 2,
        GDAKI as "NCCL_GIN_TYPE_GDAKI" = 3,
        /// symlane has neither of these two.
        GPI as "NCCL_GIN_TYPE_GPI" = 4,
        EFA_GDA as "NCCL_GIN_TYPE_EFA_GDA" = 5,
        COUNT as "NCCL_GIN_MAX_TYPES" = 6,
    }
}

shared_struct! {
    /// What a communicator offers. Start from `NCCL_COMM_PROPERTIES_INITIALIZER`.
    pub struct Properties as "ncclCommProperties" {
        size: usize,
        magic: u32,
        version: u32,
        rank: i32,
        n_ranks: i32,
        cuda_dev: i32,
        nvml_dev: i32,
        device_api_support: bool,
        /// Hardware multicast. Multimem pointers work without it, in software.
        multimem_support: bool,
        pad0: Padding<2>,
        gin_type: GinType,
        n_lsa_teams: i32,
        host_rma_support: bool,
        pad1: Padding<3>,
        railed_gin_type: GinType,
        pad2: Padding<4>,
        /// The same on every rank, and different for each communicator.
        comm_hash: u64,
        /// 1, since GIN reaches every rank.
        gin_min_stride: i32,
        gin_connection_type: GinConnection,
        /// By `ncclGinType_t`, whether the requirements may name it.
        gin_support: [bool; 64],
        /// The size of an `ncclDevComm`.
        dev_comm_runtime_version_size: usize,
        /// These three are false.
        cft_support: bool,
        cft_multicast_support: bool,
        cft_counted_support: bool,
        pad3: Padding<5>,
    }

    /// A buffer, signals and counters that a device communicator reserves on every rank. All start at zero.
    pub struct ResourceRequirements as "ncclDevResourceRequirements" {
        next: *mut ResourceRequirements,
        buffer_size: usize,
        /// A power of two, or 0. Every buffer is aligned to at least 128 bytes.
        buffer_align: usize,
        out_buffer_handle: *mut ResourceHandle,
        gin_signal_count: i32,
        gin_counter_count: i32,
        out_gin_signal_start: *mut u32,
        out_gin_counter_start: *mut u32,
    }

    /// A team that kernels will use, and whether they address it through multimem pointers.
    pub struct TeamRequirements as "ncclTeamRequirements" {
        next: *mut TeamRequirements,
        team: Team,
        multimem: bool,
        pad: Padding<3>,
        out_multimem_handle: *mut MultimemHandle,
    }

    /// What kernels need of a device communicator. Start from `NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER`.
    pub struct Requirements as "ncclDevCommRequirements" {
        size: usize,
        magic: u32,
        version: u32,
        resource_requirements_list: *mut ResourceRequirements,
        team_requirements_list: *mut TeamRequirements,
        /// Fills `ncclDevComm::lsaMultimem`.
        lsa_multimem: bool,
        pad0: Padding<3>,
        /// Hybrid barriers.
        barrier_count: i32,
        lsa_barrier_count: i32,
        rail_gin_barrier_count: i32,
        lsa_ll_a2a_block_count as "lsaLLA2ABlockCount": i32,
        lsa_ll_a2a_slot_count as "lsaLLA2ASlotCount": i32,
        /// The same as `NCCL_GIN_CONNECTION_FULL`.
        gin_force_enable: bool,
        pad1: Padding<3>,
        /// A hint: `ncclDevComm::ginContextCount` has the outcome.
        gin_context_count: i32,
        /// Signals and counters on each context, numbered from 0.
        gin_signal_count: i32,
        gin_counter_count: i32,
        gin_connection_type: GinConnection,
        gin_exclusive_contexts: bool,
        pad2: Padding<3>,
        /// 0 leaves the depth to the library.
        gin_queue_depth: i32,
        /// Has no effect: device communicators share their communicator's connections, and its `trafficClass`.
        gin_traffic_class: i32,
        world_gin_barrier_count: i32,
        /// Strong and VA signals are always there, so these two have no effect.
        gin_strong_signals_required: bool,
        gin_va_signals_required: bool,
        pad3: Padding<2>,
        gin_custom_stride: i32,
        /// Either type gets the route that the communicator has, on which kernels behave the same.
        gin_type: GinType,
        /// Has no effect: the headers and the library are always of one version.
        use_runtime_version: bool,
        pad4: Padding<3>,
        /// These two must be 0.
        cft_caps: i32,
        cft_barrier_count: i32,
        pad5: Padding<4>,
        gin_custom_array: *mut i32,
        gin_custom_array_count: i32,
        pad6: Padding<4>,
        /// Set by the initialiser, so that the library can refuse kernels built with other headers.
        symlane_abi_hash: u64,
    }
}

shared_functions! { CALLS in calls {
    /// Tells what the communicator offers.
    Prefixed fn ncclCommQueryProperties(comm: CommHandle, props: *mut Properties) -> Status;

    /// The device address of `offset` in the window of an LSA rank.
    Prefixed fn ncclGetLsaDevicePointer(
        window: WindowHandle, offset: usize, lsa_rank: i32, out_ptr: *mut *mut c_void,
    ) -> Status;
    /// The same for a world rank; null if it is outside the LSA team.
    Prefixed fn ncclGetPeerDevicePointer(
        window: WindowHandle, offset: usize, peer: i32, out_ptr: *mut *mut c_void,
    ) -> Status;
    /// The multimem pointer to `offset` for the LSA team.
    Prefixed fn ncclGetLsaMultimemDevicePointer(
        window: WindowHandle, offset: usize, out_ptr: *mut *mut c_void,
    ) -> Status;
    /// The same for a team that a requirement asked for.
    Prefixed fn ncclGetMultimemDevicePointer(
        window: WindowHandle, offset: usize, multimem: MultimemHandle, out_ptr: *mut *mut c_void,
    ) -> Status;

    /// Makes a device communicator, together with every other rank. All give the same requirements.
    Prefixed fn ncclDevCommCreate(comm: CommHandle, reqs: *const Requirements, out_dev_comm: *mut DevComm) -> Status;
    /// Frees it, given any copy, once its transfers have left. No peer has to make a call for that.
    Prefixed fn ncclDevCommDestroy(comm: CommHandle, dev_comm: *const DevComm) -> Status;
    /// Describes a pool of LSA barriers for `team`. `ncclDevCommCreate` completes the handle, so it must not move.
    Prefixed fn ncclLsaBarrierCreateRequirement(
        team: Team, n_barriers: i32, out_handle: *mut LsaBarrierHandle, out_req: *mut ResourceRequirements,
    ) -> Status;
    /// The same for GIN barriers.
    Prefixed fn ncclGinBarrierCreateRequirement(
        comm: CommHandle, team: Team, n_barriers: i32, out_handle: *mut GinBarrierHandle,
        out_req: *mut ResourceRequirements,
    ) -> Status;
    /// The ll_a2a slots that so many elements need; -1 if a count is negative or the result is too large.
    Prefixed fn ncclLLA2ACalcSlots(max_elts: i32, max_elt_size: i32) -> i32;
    /// Describes ll_a2a buffers for `nBlocks` groups. `ncclDevCommCreate` completes the handle, so it must not move.
    Prefixed fn ncclLLA2ACreateRequirement(
        n_blocks: i32, n_slots: i32, out_handle: *mut LlA2aHandle, out_req: *mut ResourceRequirements,
    ) -> Status;

    /// All ranks. Each of the three teams is empty if `comm` is not a communicator.
    Prefixed fn ncclTeamWorld(comm: CommHandle) -> Team;
    /// The ranks whose windows the caller can load from and store to.
    Prefixed fn ncclTeamLsa(comm: CommHandle) -> Team;
    /// The ranks with the caller's place in their LSA team.
    Prefixed fn ncclTeamRail(comm: CommHandle) -> Team;
    /// The world rank of a team's member; -1 if `comm` is not a communicator.
    Prefixed fn ncclTeamRankToWorld(comm: CommHandle, team: Team, rank: i32) -> i32;
    /// The LSA rank of a team's member; -1 if `comm` is not a communicator.
    Prefixed fn ncclTeamRankToLsa(comm: CommHandle, team: Team, rank: i32) -> i32;
} }

/// `symlane/abi/dev_comm_host.h`.
pub const HEADER: Header = Header {
    file: "dev_comm_host.h",
    includes: &["symlane/abi/comm.h"],
    items: &[
        GinConnection::ITEM,
        GinType::ITEM,
        Properties::ITEM,
        ResourceRequirements::ITEM,
        TeamRequirements::ITEM,
        Requirements::ITEM,
        CALLS,
    ],
};
