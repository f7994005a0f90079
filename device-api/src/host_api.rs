//! The C API of the host library: its result codes, option structs and prototypes.

use core::ffi::c_void;

use crate::comm::WindowHandle;
use crate::declare::{Char, Declared, Header, Padding};

mod functions;
pub use functions::calls;

/// The version of NCCL's API that symlane implements. `nccl.h` spells it out, since build systems read it there.
pub const VERSION_CODE: u32 = 23207;

shared_constants! { CONSTANTS {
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
    SHRINK_DEFAULT as "NCCL_SHRINK_DEFAULT": i32 = 0,
    /// Revokes the parent first.
    SHRINK_ABORT as "NCCL_SHRINK_ABORT": i32 = 1,
    REVOKE_DEFAULT as "NCCL_REVOKE_DEFAULT": i32 = 0,
    SUSPEND_MEMORY as "NCCL_SUSPEND_MEM": i32 = 1,
    /// The most that `numRmaCtx` times `numRmaSig` may be.
    MAX_RMA_SIGNALS as "SYMLANE_MAX_RMA_SIGNALS": usize = 1024,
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
        /// Only GIN will use this window. It serves the other calls all the same.
        GIN_ONLY = 4,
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

    /// What becomes of a kernel that waits when its communicator has failed, and the program has not asked.
    pub enum FailurePolicy as "symlaneFailurePolicy" {
        /// The default. After 5 s the kernel is stopped, so that the next synchronising call fails.
        STOP_KERNELS as "symlaneFailureStopsKernels" = 0,
        /// Its waits end, and it runs on with data that means nothing. The program promises to call
        /// `ncclCommGetAsyncError` after it has synchronised, and before it trusts a result.
        END_WAITS as "symlaneFailureEndsWaits" = 1,
    }

    /// A figure about the device memory that a communicator holds for itself and for its device communicators.
    pub enum MemoryStatistic as "ncclCommMemStat_t" {
        /// The bytes that a suspension gives back, or has given back.
        SUSPENDABLE as "ncclStatGpuMemSuspend" = 0,
        /// 1 while the communicator is suspended, and otherwise 0.
        IS_SUSPENDED as "ncclStatGpuMemSuspended" = 1,
        /// The bytes that stay.
        PERSISTENT as "ncclStatGpuMemPersist" = 2,
        TOTAL as "ncclStatGpuMemTotal" = 3,
    }

    /// Whether TCP connections are encrypted.
    pub enum EncryptionMode as "ncclEncryptionMode_t" {
        NONE as "NCCL_ENCRYPTION_MODE_NONE" = 0,
        /// With a key that all ranks were given beforehand.
        SHARED_KEY as "NCCL_ENCRYPTION_MODE_PSK" = 1,
    }
}

shared_opaque! {
    /// What an `ncclComm_t` points to.
    pub struct OpaqueComm as "ncclComm";
    /// What an `ncclParamHandle_t` points to.
    pub struct OpaqueParameter as "ncclParamHandle";
    /// A vendor's option for one call. symlane has none, and reads none.
    pub struct ConfigExtension as "ncclConfigExt";
}

shared_typedef! {
    /// One rank's end of a communicator.
    pub type CommHandle as "ncclComm_t" = *mut OpaqueComm;
    /// A stream of the caller's platform.
    pub type Stream as "symlaneStream_t" = *mut c_void;
    /// An event of the caller's platform.
    pub type Event as "symlaneEvent_t" = *mut c_void;
    /// One of NCCL's settings. It lasts as long as the process.
    pub type ParameterHandle as "ncclParamHandle_t" = *mut OpaqueParameter;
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
        /// How many contexts one-sided calls may name; 1 unless given. `NCCL_NUM_RMA_CTX` overrides it.
        num_rma_ctx: i32,
        max_p2p_peers: i32,
        graph_stream_ordering: i32,
        launch_order_implicit: i32,
        /// How many signals they may name on each context; 1 unless given.
        num_rma_sig: i32,
        rma_eager_init: i32,
        host_cft_mode: i32,
        nvls_host_mode: i32,
        pad: Padding<4>,
    }

    /// Options of one collective, the same on every rank. Start from `NCCL_COLLCONFIG_INITIALIZER`. Those without a
    /// comment are accepted without effect.
    pub struct CallConfig as "ncclCollConfig" {
        size: usize,
        magic: u32,
        version: u32,
        ext: *mut ConfigExtension,
        min_ctas as "minCTAs": i32,
        /// The most blocks that it launches.
        max_ctas as "maxCTAs": i32,
        nvls_ctas as "nvlsCTAs": i32,
        cga_cluster_size: i32,
        /// Its form: low-latency, one-shot or two-shot. The names of NCCL's algorithms leave the choice to the library.
        alg_selection: *const Char,
        /// 0: so does any other name, which is otherwise refused.
        force_alg_selection: i32,
        cta_policy as "CTAPolicy": i32,
        user_profiler_tag: u64,
        /// Recorded on the call's stream just before its kernel.
        launch_completion_event: Event,
    }

    /// What `ncclGroupSimulateEnd` finds. Start from `NCCL_SIM_INFO_INITIALIZER`.
    pub struct SimulationInfo as "ncclSimInfo" {
        size: usize,
        magic: u32,
        version: u32,
        /// In microseconds.
        estimated_time: f32,
        pad: Padding<4>,
    }

    /// Start from `NCCL_ENCRYPTION_CONFIG_INITIALIZER`.
    pub struct EncryptionConfig as "ncclEncryptionConfig" {
        size: usize,
        magic: u32,
        version: u32,
        /// An `ncclEncryptionMode_t`.
        mode: i32,
        pad: Padding<4>,
        /// The key: a text of at least 32 bytes, which is copied.
        psk: *const Char,
    }

    /// So many more signals from one peer, beyond those that earlier waits have taken.
    pub struct AwaitedSignals as "ncclWaitSignalDesc" {
        op_cnt: i32,
        peer: i32,
        sig_idx: i32,
        ctx: i32,
    }
}

/// `symlane/abi/host_api.h`.
pub const HEADER: Header = Header {
    file: "host_api.h",
    includes: &["symlane/detail/stream.h"],
    items: &[
        CONSTANTS,
        WindowFlags::ITEM,
        Status::ITEM,
        DataType::ITEM,
        RedOp::ITEM,
        ScalarResidence::ITEM,
        FailurePolicy::ITEM,
        MemoryStatistic::ITEM,
        EncryptionMode::ITEM,
        CommHandle::ITEM,
        WindowHandle::ITEM,
        ParameterHandle::ITEM,
        AllGather::ITEM,
        UniqueId::ITEM,
        Config::ITEM,
        CallConfig::ITEM,
        SimulationInfo::ITEM,
        EncryptionConfig::ITEM,
        AwaitedSignals::ITEM,
        functions::ITEM,
    ],
};
