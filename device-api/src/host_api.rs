//! The C API of the host library: its result codes, option structs and prototypes.

use core::ffi::c_void;

use crate::comm::{MultimemHandle, ResourceHandle, Team};
use crate::declare::{Char, Declared, Header, Padding};

mod functions;
pub use functions::calls;

shared_constants! { CONSTANTS {
    /// The version of NCCL's API that symlane implements.
    MAJOR as "NCCL_MAJOR": u32 = 2,
    MINOR as "NCCL_MINOR": u32 = 30,
    PATCH as "NCCL_PATCH": u32 = 7,
    VERSION_CODE as "NCCL_VERSION_CODE": u32 = MAJOR * 10000 + MINOR * 100 + PATCH,
    /// Marks a struct that was set up by its initialiser.
    API_MAGIC as "NCCL_API_MAGIC": u32 = 0xcafe_beef,
    UNIQUE_ID_BYTES as "NCCL_UNIQUE_ID_BYTES": usize = 128,
    /// The colour of a rank that joins no part of a split.
    SPLIT_NOCOLOR as "NCCL_SPLIT_NOCOLOR": i32 = -1,
    /// The offset into an allocation at which a window can start with any NCCL. Here a multiple of 16 is enough.
    WINDOW_ALIGNMENT as "NCCL_WIN_REQUIRED_ALIGNMENT": usize = 4096,
    CTA_POLICY_DEFAULT as "NCCL_CTA_POLICY_DEFAULT": i32 = 0,
    CTA_POLICY_EFFICIENCY as "NCCL_CTA_POLICY_EFFICIENCY": i32 = 1,
    CTA_POLICY_ZERO as "NCCL_CTA_POLICY_ZERO": i32 = 2,
    /// The most ranks in a communicator.
    MAX_RANKS as "SYMLANE_MAX_RANKS": usize = 4096,
    /// The most windows that a communicator holds at a time.
    MAX_WINDOWS as "SYMLANE_MAX_WINDOWS": usize = 4096,
} }

/// The value of an `int` option that is left to the library: `NCCL_CONFIG_UNDEF_INT`.
pub const UNDEFINED: i32 = i32::MIN;

shared_flags! {
    /// Promises about a window. Every rank gives the same ones.
    pub struct WindowFlags: i32 as "NCCL_WIN_" {
        DEFAULT = 0,
        /// Collectives are called with the same offset into this window on every rank.
        COLL_SYMMETRIC = 1,
        /// The network may not relax the order of writes to this window.
        STRICT_ORDERING = 2,
    }
}

shared_enum! {
    /// How a call went. `ncclGetLastError` has the cause of a failure in words.
    pub enum Status as "ncclResult_t" {
        SUCCESS as "ncclSuccess" = 0,
        /// The GPU driver refused a call, on any platform.
        DRIVER_ERROR as "ncclUnhandledCudaError" = 1,
        SYSTEM_ERROR as "ncclSystemError" = 2,
        INTERNAL_ERROR as "ncclInternalError" = 3,
        INVALID_ARGUMENT as "ncclInvalidArgument" = 4,
        INVALID_USAGE as "ncclInvalidUsage" = 5,
        /// Another rank failed, left or died.
        REMOTE_ERROR as "ncclRemoteError" = 6,
        /// A non-blocking communicator is still at work: poll `ncclCommGetAsyncError`.
        IN_PROGRESS as "ncclInProgress" = 7,
        TIMEOUT as "ncclTimeout" = 8,
        COUNT as "ncclNumResults" = 9,
    }

    /// The element type of a collective.
    pub enum DataType as "ncclDataType_t" {
        INT8 as "ncclInt8" = 0,
        CHAR as "ncclChar" = 0,
        UINT8 as "ncclUint8" = 1,
        INT32 as "ncclInt32" = 2,
        INT as "ncclInt" = 2,
        UINT32 as "ncclUint32" = 3,
        INT64 as "ncclInt64" = 4,
        UINT64 as "ncclUint64" = 5,
        FLOAT16 as "ncclFloat16" = 6,
        HALF as "ncclHalf" = 6,
        FLOAT32 as "ncclFloat32" = 7,
        FLOAT as "ncclFloat" = 7,
        FLOAT64 as "ncclFloat64" = 8,
        DOUBLE as "ncclDouble" = 8,
        BFLOAT16 as "ncclBfloat16" = 9,
        FLOAT8_E4M3 as "ncclFloat8e4m3" = 10,
        FLOAT8_E5M2 as "ncclFloat8e5m2" = 11,
        COUNT as "ncclNumTypes" = 12,
    }

    /// The operator of a reduction. Values from `ncclNumOps` up come from `ncclRedOpCreatePreMulSum`.
    pub enum RedOp as "ncclRedOp_t" {
        SUM as "ncclSum" = 0,
        PROD as "ncclProd" = 1,
        MAX as "ncclMax" = 2,
        MIN as "ncclMin" = 3,
        AVG as "ncclAvg" = 4,
        COUNT as "ncclNumOps" = 5,
        LAST as "ncclMaxRedOp" = 0x7fff_ffff,
    }

    /// Where the scalar of a custom operator is.
    pub enum ScalarResidence as "ncclScalarResidence_t" {
        /// On the device, and read when each collective runs.
        DEVICE as "ncclScalarDevice" = 0,
        /// On the host, and read when the operator is made.
        HOST_IMMEDIATE as "ncclScalarHostImmediate" = 1,
    }

    /// Which peers GIN can address.
    pub enum GinConnection as "ncclGinConnectionType_t" {
        NONE as "NCCL_GIN_CONNECTION_NONE" = 0,
        FULL as "NCCL_GIN_CONNECTION_FULL" = 1,
        RAIL as "NCCL_GIN_CONNECTION_RAIL" = 2,
    }

    /// What becomes of a kernel that waits when its communicator has failed, and the program has not asked.
    pub enum FailurePolicy as "symlaneFailurePolicy" {
        /// The default. After 5 s the kernel is stopped, so that the next synchronising call fails.
        STOP_KERNELS as "symlaneFailureStopsKernels" = 0,
        /// Its waits end, and it runs on with data that means nothing. The program promises to call
        /// `ncclCommGetAsyncError` after it has synchronised, and before it trusts a result.
        END_WAITS as "symlaneFailureEndsWaits" = 1,
    }

    /// Who drives the network for GIN.
    pub enum GinType as "ncclGinType_t" {
        NONE as "NCCL_GIN_TYPE_NONE" = 0,
        PROXY as "NCCL_GIN_TYPE_PROXY" = 2,
        GDAKI as "NCCL_GIN_TYPE_GDAKI" = 3,
    }
}

shared_opaque! {
    /// What an `ncclComm_t` points to.
    pub struct OpaqueComm as "ncclComm";
}

shared_typedef! {
    /// One rank's end of a communicator.
    pub type CommHandle as "ncclComm_t" = *mut OpaqueComm;
    /// A stream of the caller's platform.
    pub type Stream as "symlaneStream_t" = *mut c_void;
    /// Gathers `bytes` from every rank into the second buffer, in rank order, and returns 0. The last parameter is the
    /// caller's context.
    pub type AllGather as "symlaneAllGather_t" =
        Option<unsafe extern "C" fn(*const c_void, *mut c_void, usize, *mut c_void) -> i32>;
}

shared_struct! {
    /// The rendezvous of a new communicator, and the secret that admits them.
    pub struct UniqueId as "ncclUniqueId" {
        internal: [Char; UNIQUE_ID_BYTES],
    }

    /// Options of a communicator. Start from `NCCL_CONFIG_INITIALIZER`. Those without a comment tune parts of NCCL
    /// that symlane does not have, and are accepted without effect.
    pub struct Config as "ncclConfig" {
        size: usize,
        magic: u32,
        version: u32,
        /// 0: calls that wait for other ranks return `ncclInProgress` and finish in the background.
        blocking: i32,
        cga_cluster_size: i32,
        min_ctas as "minCTAs": i32,
        /// The most blocks that a collective launches. `NCCL_MAX_CTAS` overrides it.
        max_ctas as "maxCTAs": i32,
        /// The transport: tcp (or Socket), verbs (or IB), or libfabric. `SYMLANE_NET` overrides it.
        net_name: *const Char,
        split_share: i32,
        /// The traffic class of RDMA connections. `NCCL_IB_TC` overrides it.
        traffic_class: i32,
        /// A name for the log.
        comm_name: *const Char,
        collnet_enable: i32,
        cta_policy as "CTAPolicy": i32,
        shrink_share: i32,
        nvls_ctas as "nvlsCTAs": i32,
        n_channels_per_net_peer: i32,
        nvlink_centric_sched: i32,
        graph_usage_mode: i32,
        num_rma_ctx: i32,
        max_p2p_peers: i32,
        graph_stream_ordering: i32,
    }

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
        /// Set by the initialiser, so that the library can refuse kernels built with other headers.
        symlane_abi_hash: u64,
    }
}

/// `symlane/abi/host_api.h`.
pub const HEADER: Header = Header {
    file: "host_api.h",
    includes: &["symlane/abi/comm.h", "symlane/detail/stream.h"],
    items: &[
        CONSTANTS,
        WindowFlags::ITEM,
        Status::ITEM,
        DataType::ITEM,
        RedOp::ITEM,
        ScalarResidence::ITEM,
        GinConnection::ITEM,
        FailurePolicy::ITEM,
        GinType::ITEM,
        CommHandle::ITEM,
        AllGather::ITEM,
        UniqueId::ITEM,
        Config::ITEM,
        Properties::ITEM,
        ResourceRequirements::ITEM,
        TeamRequirements::ITEM,
        Requirements::ITEM,
        functions::ITEM,
    ],
};
