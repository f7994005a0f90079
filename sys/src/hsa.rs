//! Generated from hsa_ext_amd.h by scripts/driver-bindings. Do not edit.
#![allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks)]

pub type __uint32_t = ::std::os::raw::c_uint;
pub type __int64_t = ::std::os::raw::c_long;
pub type __uint64_t = ::std::os::raw::c_ulong;
pub const HSA_STATUS_SUCCESS: hsa_status_t = 0;
pub const HSA_STATUS_INFO_BREAK: hsa_status_t = 1;
pub const HSA_STATUS_ERROR: hsa_status_t = 4096;
pub const HSA_STATUS_ERROR_INVALID_ARGUMENT: hsa_status_t = 4097;
pub const HSA_STATUS_ERROR_INVALID_QUEUE_CREATION: hsa_status_t = 4098;
pub const HSA_STATUS_ERROR_INVALID_ALLOCATION: hsa_status_t = 4099;
pub const HSA_STATUS_ERROR_INVALID_AGENT: hsa_status_t = 4100;
pub const HSA_STATUS_ERROR_INVALID_REGION: hsa_status_t = 4101;
pub const HSA_STATUS_ERROR_INVALID_SIGNAL: hsa_status_t = 4102;
pub const HSA_STATUS_ERROR_INVALID_QUEUE: hsa_status_t = 4103;
pub const HSA_STATUS_ERROR_OUT_OF_RESOURCES: hsa_status_t = 4104;
pub const HSA_STATUS_ERROR_INVALID_PACKET_FORMAT: hsa_status_t = 4105;
pub const HSA_STATUS_ERROR_RESOURCE_FREE: hsa_status_t = 4106;
pub const HSA_STATUS_ERROR_NOT_INITIALIZED: hsa_status_t = 4107;
pub const HSA_STATUS_ERROR_REFCOUNT_OVERFLOW: hsa_status_t = 4108;
pub const HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS: hsa_status_t = 4109;
pub const HSA_STATUS_ERROR_INVALID_INDEX: hsa_status_t = 4110;
pub const HSA_STATUS_ERROR_INVALID_ISA: hsa_status_t = 4111;
pub const HSA_STATUS_ERROR_INVALID_ISA_NAME: hsa_status_t = 4119;
pub const HSA_STATUS_ERROR_INVALID_CODE_OBJECT: hsa_status_t = 4112;
pub const HSA_STATUS_ERROR_INVALID_EXECUTABLE: hsa_status_t = 4113;
pub const HSA_STATUS_ERROR_FROZEN_EXECUTABLE: hsa_status_t = 4114;
pub const HSA_STATUS_ERROR_INVALID_SYMBOL_NAME: hsa_status_t = 4115;
pub const HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED: hsa_status_t = 4116;
pub const HSA_STATUS_ERROR_VARIABLE_UNDEFINED: hsa_status_t = 4117;
pub const HSA_STATUS_ERROR_EXCEPTION: hsa_status_t = 4118;
pub const HSA_STATUS_ERROR_INVALID_CODE_SYMBOL: hsa_status_t = 4120;
pub const HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL: hsa_status_t = 4121;
pub const HSA_STATUS_ERROR_INVALID_FILE: hsa_status_t = 4128;
pub const HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER: hsa_status_t = 4129;
pub const HSA_STATUS_ERROR_INVALID_CACHE: hsa_status_t = 4130;
pub const HSA_STATUS_ERROR_INVALID_WAVEFRONT: hsa_status_t = 4131;
pub const HSA_STATUS_ERROR_INVALID_SIGNAL_GROUP: hsa_status_t = 4132;
pub const HSA_STATUS_ERROR_INVALID_RUNTIME_STATE: hsa_status_t = 4133;
pub const HSA_STATUS_ERROR_FATAL: hsa_status_t = 4134;
pub type hsa_status_t = ::std::os::raw::c_uint;
pub const HSA_ACCESS_PERMISSION_NONE: hsa_access_permission_t = 0;
pub const HSA_ACCESS_PERMISSION_RO: hsa_access_permission_t = 1;
pub const HSA_ACCESS_PERMISSION_WO: hsa_access_permission_t = 2;
pub const HSA_ACCESS_PERMISSION_RW: hsa_access_permission_t = 3;
pub type hsa_access_permission_t = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Default, Copy, Clone)]
pub struct hsa_agent_s {
    pub handle: u64,
}
pub type hsa_agent_t = hsa_agent_s;
pub const HSA_AGENT_INFO_NAME: hsa_agent_info_t = 0;
pub const HSA_AGENT_INFO_VENDOR_NAME: hsa_agent_info_t = 1;
pub const HSA_AGENT_INFO_FEATURE: hsa_agent_info_t = 2;
pub const HSA_AGENT_INFO_MACHINE_MODEL: hsa_agent_info_t = 3;
pub const HSA_AGENT_INFO_PROFILE: hsa_agent_info_t = 4;
pub const HSA_AGENT_INFO_DEFAULT_FLOAT_ROUNDING_MODE: hsa_agent_info_t = 5;
pub const HSA_AGENT_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: hsa_agent_info_t = 23;
pub const HSA_AGENT_INFO_FAST_F16_OPERATION: hsa_agent_info_t = 24;
pub const HSA_AGENT_INFO_WAVEFRONT_SIZE: hsa_agent_info_t = 6;
pub const HSA_AGENT_INFO_WORKGROUP_MAX_DIM: hsa_agent_info_t = 7;
pub const HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: hsa_agent_info_t = 8;
pub const HSA_AGENT_INFO_GRID_MAX_DIM: hsa_agent_info_t = 9;
pub const HSA_AGENT_INFO_GRID_MAX_SIZE: hsa_agent_info_t = 10;
pub const HSA_AGENT_INFO_FBARRIER_MAX_SIZE: hsa_agent_info_t = 11;
pub const HSA_AGENT_INFO_QUEUES_MAX: hsa_agent_info_t = 12;
pub const HSA_AGENT_INFO_QUEUE_MIN_SIZE: hsa_agent_info_t = 13;
pub const HSA_AGENT_INFO_QUEUE_MAX_SIZE: hsa_agent_info_t = 14;
pub const HSA_AGENT_INFO_QUEUE_TYPE: hsa_agent_info_t = 15;
pub const HSA_AGENT_INFO_NODE: hsa_agent_info_t = 16;
pub const HSA_AGENT_INFO_DEVICE: hsa_agent_info_t = 17;
pub const HSA_AGENT_INFO_CACHE_SIZE: hsa_agent_info_t = 18;
pub const HSA_AGENT_INFO_ISA: hsa_agent_info_t = 19;
pub const HSA_AGENT_INFO_EXTENSIONS: hsa_agent_info_t = 20;
pub const HSA_AGENT_INFO_VERSION_MAJOR: hsa_agent_info_t = 21;
pub const HSA_AGENT_INFO_VERSION_MINOR: hsa_agent_info_t = 22;
pub const HSA_AGENT_INFO_LAST: hsa_agent_info_t = 2147483647;
pub type hsa_agent_info_t = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Default, Copy, Clone)]
pub struct hsa_signal_s {
    pub handle: u64,
}
pub type hsa_signal_t = hsa_signal_s;
pub type hsa_signal_value_t = i64;
pub const HSA_AMD_AGENT_INFO_CHIP_ID: hsa_amd_agent_info_s = 40960;
pub const HSA_AMD_AGENT_INFO_CACHELINE_SIZE: hsa_amd_agent_info_s = 40961;
pub const HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT: hsa_amd_agent_info_s = 40962;
pub const HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY: hsa_amd_agent_info_s = 40963;
pub const HSA_AMD_AGENT_INFO_DRIVER_NODE_ID: hsa_amd_agent_info_s = 40964;
pub const HSA_AMD_AGENT_INFO_MAX_ADDRESS_WATCH_POINTS: hsa_amd_agent_info_s = 40965;
pub const HSA_AMD_AGENT_INFO_BDFID: hsa_amd_agent_info_s = 40966;
pub const HSA_AMD_AGENT_INFO_MEMORY_WIDTH: hsa_amd_agent_info_s = 40967;
pub const HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY: hsa_amd_agent_info_s = 40968;
pub const HSA_AMD_AGENT_INFO_PRODUCT_NAME: hsa_amd_agent_info_s = 40969;
pub const HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: hsa_amd_agent_info_s = 40970;
pub const HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: hsa_amd_agent_info_s = 40971;
pub const HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES: hsa_amd_agent_info_s = 40972;
pub const HSA_AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE: hsa_amd_agent_info_s = 40973;
pub const HSA_AMD_AGENT_INFO_HDP_FLUSH: hsa_amd_agent_info_s = 40974;
pub const HSA_AMD_AGENT_INFO_DOMAIN: hsa_amd_agent_info_s = 40975;
pub const HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES: hsa_amd_agent_info_s = 40976;
pub const HSA_AMD_AGENT_INFO_UUID: hsa_amd_agent_info_s = 40977;
pub const HSA_AMD_AGENT_INFO_ASIC_REVISION: hsa_amd_agent_info_s = 40978;
pub const HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: hsa_amd_agent_info_s = 40979;
pub const HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: hsa_amd_agent_info_s = 40980;
pub const HSA_AMD_AGENT_INFO_MEMORY_AVAIL: hsa_amd_agent_info_s = 40981;
pub const HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY: hsa_amd_agent_info_s = 40982;
pub const HSA_AMD_AGENT_INFO_ASIC_FAMILY_ID: hsa_amd_agent_info_s = 41223;
pub const HSA_AMD_AGENT_INFO_UCODE_VERSION: hsa_amd_agent_info_s = 41224;
pub const HSA_AMD_AGENT_INFO_SDMA_UCODE_VERSION: hsa_amd_agent_info_s = 41225;
pub const HSA_AMD_AGENT_INFO_NUM_SDMA_ENG: hsa_amd_agent_info_s = 41226;
pub const HSA_AMD_AGENT_INFO_NUM_SDMA_XGMI_ENG: hsa_amd_agent_info_s = 41227;
pub const HSA_AMD_AGENT_INFO_IOMMU_SUPPORT: hsa_amd_agent_info_s = 41232;
pub const HSA_AMD_AGENT_INFO_NUM_XCC: hsa_amd_agent_info_s = 41233;
pub const HSA_AMD_AGENT_INFO_DRIVER_UID: hsa_amd_agent_info_s = 41234;
pub const HSA_AMD_AGENT_INFO_NEAREST_CPU: hsa_amd_agent_info_s = 41235;
pub const HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES: hsa_amd_agent_info_s = 41236;
pub const HSA_AMD_AGENT_INFO_AQL_EXTENSIONS: hsa_amd_agent_info_s = 41237;
pub type hsa_amd_agent_info_s = ::std::os::raw::c_uint;
pub use self::hsa_amd_agent_info_s as hsa_amd_agent_info_t;
pub const HSA_AMD_SDMA_ENGINE_0: hsa_amd_sdma_engine_id = 1;
pub const HSA_AMD_SDMA_ENGINE_1: hsa_amd_sdma_engine_id = 2;
pub const HSA_AMD_SDMA_ENGINE_2: hsa_amd_sdma_engine_id = 4;
pub const HSA_AMD_SDMA_ENGINE_3: hsa_amd_sdma_engine_id = 8;
pub const HSA_AMD_SDMA_ENGINE_4: hsa_amd_sdma_engine_id = 16;
pub const HSA_AMD_SDMA_ENGINE_5: hsa_amd_sdma_engine_id = 32;
pub const HSA_AMD_SDMA_ENGINE_6: hsa_amd_sdma_engine_id = 64;
pub const HSA_AMD_SDMA_ENGINE_7: hsa_amd_sdma_engine_id = 128;
pub const HSA_AMD_SDMA_ENGINE_8: hsa_amd_sdma_engine_id = 256;
pub const HSA_AMD_SDMA_ENGINE_9: hsa_amd_sdma_engine_id = 512;
pub const HSA_AMD_SDMA_ENGINE_10: hsa_amd_sdma_engine_id = 1024;
pub const HSA_AMD_SDMA_ENGINE_11: hsa_amd_sdma_engine_id = 2048;
pub const HSA_AMD_SDMA_ENGINE_12: hsa_amd_sdma_engine_id = 4096;
pub const HSA_AMD_SDMA_ENGINE_13: hsa_amd_sdma_engine_id = 8192;
pub const HSA_AMD_SDMA_ENGINE_14: hsa_amd_sdma_engine_id = 16384;
pub const HSA_AMD_SDMA_ENGINE_15: hsa_amd_sdma_engine_id = 32768;
pub type hsa_amd_sdma_engine_id = ::std::os::raw::c_uint;
pub use self::hsa_amd_sdma_engine_id as hsa_amd_sdma_engine_id_t;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct hsa_amd_hdp_flush_s {
    pub HDP_MEM_FLUSH_CNTL: *mut u32,
    pub HDP_REG_FLUSH_CNTL: *mut u32,
}
impl Default for hsa_amd_hdp_flush_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type hsa_amd_hdp_flush_t = hsa_amd_hdp_flush_s;
pub const HSA_AMD_SIGNAL_AMD_GPU_ONLY: hsa_amd_signal_attribute_t = 1;
pub const HSA_AMD_SIGNAL_IPC: hsa_amd_signal_attribute_t = 2;
pub type hsa_amd_signal_attribute_t = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Default, Copy, Clone)]
pub struct hsa_amd_memory_pool_s {
    pub handle: u64,
}
pub type hsa_amd_memory_pool_t = hsa_amd_memory_pool_s;
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT: hsa_amd_memory_pool_global_flag_s = 1;
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED: hsa_amd_memory_pool_global_flag_s = 2;
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED: hsa_amd_memory_pool_global_flag_s = 4;
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED: hsa_amd_memory_pool_global_flag_s = 8;
pub type hsa_amd_memory_pool_global_flag_s = ::std::os::raw::c_uint;
pub use self::hsa_amd_memory_pool_global_flag_s as hsa_amd_memory_pool_global_flag_t;
pub const HSA_AMD_MEMORY_POOL_INFO_SEGMENT: hsa_amd_memory_pool_info_t = 0;
pub const HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS: hsa_amd_memory_pool_info_t = 1;
pub const HSA_AMD_MEMORY_POOL_INFO_SIZE: hsa_amd_memory_pool_info_t = 2;
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED: hsa_amd_memory_pool_info_t = 5;
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE: hsa_amd_memory_pool_info_t = 6;
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT: hsa_amd_memory_pool_info_t = 7;
pub const HSA_AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL: hsa_amd_memory_pool_info_t = 15;
pub const HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE: hsa_amd_memory_pool_info_t = 16;
pub const HSA_AMD_MEMORY_POOL_INFO_LOCATION: hsa_amd_memory_pool_info_t = 17;
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE: hsa_amd_memory_pool_info_t = 18;
pub type hsa_amd_memory_pool_info_t = ::std::os::raw::c_uint;
pub const HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED: hsa_amd_memory_pool_access_t = 0;
pub const HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT: hsa_amd_memory_pool_access_t = 1;
pub const HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT: hsa_amd_memory_pool_access_t = 2;
pub type hsa_amd_memory_pool_access_t = ::std::os::raw::c_uint;
pub const HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS: hsa_amd_agent_memory_pool_info_t = 0;
pub const HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS: hsa_amd_agent_memory_pool_info_t = 1;
pub const HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO: hsa_amd_agent_memory_pool_info_t = 2;
pub type hsa_amd_agent_memory_pool_info_t = ::std::os::raw::c_uint;
pub const HSA_EXT_POINTER_TYPE_UNKNOWN: hsa_amd_pointer_type_t = 0;
pub const HSA_EXT_POINTER_TYPE_HSA: hsa_amd_pointer_type_t = 1;
pub const HSA_EXT_POINTER_TYPE_LOCKED: hsa_amd_pointer_type_t = 2;
pub const HSA_EXT_POINTER_TYPE_GRAPHICS: hsa_amd_pointer_type_t = 3;
pub const HSA_EXT_POINTER_TYPE_IPC: hsa_amd_pointer_type_t = 4;
pub type hsa_amd_pointer_type_t = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct hsa_amd_pointer_info_s {
    pub size: u32,
    pub type_: hsa_amd_pointer_type_t,
    pub agentBaseAddress: *mut ::std::os::raw::c_void,
    pub hostBaseAddress: *mut ::std::os::raw::c_void,
    pub sizeInBytes: usize,
    pub userData: *mut ::std::os::raw::c_void,
    pub agentOwner: hsa_agent_t,
    pub global_flags: u32,
}
impl Default for hsa_amd_pointer_info_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type hsa_amd_pointer_info_t = hsa_amd_pointer_info_s;
#[repr(C)]
#[derive(Default, Copy, Clone)]
pub struct hsa_amd_vmem_alloc_handle_s {
    pub handle: u64,
}
pub type hsa_amd_vmem_alloc_handle_t = hsa_amd_vmem_alloc_handle_s;
pub const MEMORY_TYPE_NONE: hsa_amd_memory_type_t = 0;
pub const MEMORY_TYPE_PINNED: hsa_amd_memory_type_t = 1;
pub type hsa_amd_memory_type_t = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct hsa_amd_memory_access_desc_s {
    pub permissions: hsa_access_permission_t,
    pub agent_handle: hsa_agent_t,
}
impl Default for hsa_amd_memory_access_desc_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type hsa_amd_memory_access_desc_t = hsa_amd_memory_access_desc_s;
extern crate libloading;
pub struct Table {
    __library: ::libloading::Library,
    pub hsa_status_string: Result<
        unsafe extern "C" fn(status: hsa_status_t, status_string: *mut *const ::std::os::raw::c_char) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_init: Result<unsafe extern "C" fn() -> hsa_status_t, ::libloading::Error>,
    pub hsa_agent_get_info: Result<
        unsafe extern "C" fn(
            agent: hsa_agent_t,
            attribute: hsa_agent_info_t,
            value: *mut ::std::os::raw::c_void,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_signal_destroy: Result<unsafe extern "C" fn(signal: hsa_signal_t) -> hsa_status_t, ::libloading::Error>,
    pub hsa_signal_load_scacquire:
        Result<unsafe extern "C" fn(signal: hsa_signal_t) -> hsa_signal_value_t, ::libloading::Error>,
    pub hsa_amd_signal_create: Result<
        unsafe extern "C" fn(
            initial_value: hsa_signal_value_t,
            num_consumers: u32,
            consumers: *const hsa_agent_t,
            attributes: u64,
            signal: *mut hsa_signal_t,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_memory_pool_get_info: Result<
        unsafe extern "C" fn(
            memory_pool: hsa_amd_memory_pool_t,
            attribute: hsa_amd_memory_pool_info_t,
            value: *mut ::std::os::raw::c_void,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_agent_iterate_memory_pools: Result<
        unsafe extern "C" fn(
            agent: hsa_agent_t,
            callback: ::std::option::Option<
                unsafe extern "C" fn(
                    memory_pool: hsa_amd_memory_pool_t,
                    data: *mut ::std::os::raw::c_void,
                ) -> hsa_status_t,
            >,
            data: *mut ::std::os::raw::c_void,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_memory_async_copy: Result<
        unsafe extern "C" fn(
            dst: *mut ::std::os::raw::c_void,
            dst_agent: hsa_agent_t,
            src: *const ::std::os::raw::c_void,
            src_agent: hsa_agent_t,
            size: usize,
            num_dep_signals: u32,
            dep_signals: *const hsa_signal_t,
            completion_signal: hsa_signal_t,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_memory_async_copy_on_engine: Result<
        unsafe extern "C" fn(
            dst: *mut ::std::os::raw::c_void,
            dst_agent: hsa_agent_t,
            src: *const ::std::os::raw::c_void,
            src_agent: hsa_agent_t,
            size: usize,
            num_dep_signals: u32,
            dep_signals: *const hsa_signal_t,
            completion_signal: hsa_signal_t,
            engine_id: hsa_amd_sdma_engine_id_t,
            force_copy_on_sdma: bool,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_memory_copy_engine_status: Result<
        unsafe extern "C" fn(dst_agent: hsa_agent_t, src_agent: hsa_agent_t, engine_ids_mask: *mut u32) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_agent_memory_pool_get_info: Result<
        unsafe extern "C" fn(
            agent: hsa_agent_t,
            memory_pool: hsa_amd_memory_pool_t,
            attribute: hsa_amd_agent_memory_pool_info_t,
            value: *mut ::std::os::raw::c_void,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_memory_lock: Result<
        unsafe extern "C" fn(
            host_ptr: *mut ::std::os::raw::c_void,
            size: usize,
            agents: *mut hsa_agent_t,
            num_agent: ::std::os::raw::c_int,
            agent_ptr: *mut *mut ::std::os::raw::c_void,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_pointer_info: Result<
        unsafe extern "C" fn(
            ptr: *const ::std::os::raw::c_void,
            info: *mut hsa_amd_pointer_info_t,
            alloc: ::std::option::Option<unsafe extern "C" fn(arg1: usize) -> *mut ::std::os::raw::c_void>,
            num_agents_accessible: *mut u32,
            accessible: *mut *mut hsa_agent_t,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_vmem_handle_create: Result<
        unsafe extern "C" fn(
            pool: hsa_amd_memory_pool_t,
            size: usize,
            type_: hsa_amd_memory_type_t,
            flags: u64,
            memory_handle: *mut hsa_amd_vmem_alloc_handle_t,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_vmem_handle_release:
        Result<unsafe extern "C" fn(memory_handle: hsa_amd_vmem_alloc_handle_t) -> hsa_status_t, ::libloading::Error>,
    pub hsa_amd_vmem_map: Result<
        unsafe extern "C" fn(
            va: *mut ::std::os::raw::c_void,
            size: usize,
            in_offset: usize,
            memory_handle: hsa_amd_vmem_alloc_handle_t,
            flags: u64,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_vmem_unmap:
        Result<unsafe extern "C" fn(va: *mut ::std::os::raw::c_void, size: usize) -> hsa_status_t, ::libloading::Error>,
    pub hsa_amd_vmem_set_access: Result<
        unsafe extern "C" fn(
            va: *mut ::std::os::raw::c_void,
            size: usize,
            desc: *const hsa_amd_memory_access_desc_t,
            desc_cnt: usize,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_vmem_export_shareable_handle: Result<
        unsafe extern "C" fn(
            dmabuf_fd: *mut ::std::os::raw::c_int,
            handle: hsa_amd_vmem_alloc_handle_t,
            flags: u64,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_vmem_retain_alloc_handle: Result<
        unsafe extern "C" fn(
            memory_handle: *mut hsa_amd_vmem_alloc_handle_t,
            addr: *mut ::std::os::raw::c_void,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
    pub hsa_amd_vmem_get_alloc_properties_from_handle: Result<
        unsafe extern "C" fn(
            memory_handle: hsa_amd_vmem_alloc_handle_t,
            pool: *mut hsa_amd_memory_pool_t,
            type_: *mut hsa_amd_memory_type_t,
        ) -> hsa_status_t,
        ::libloading::Error,
    >,
}
impl Table {
    pub unsafe fn new<P>(path: P) -> Result<Self, ::libloading::Error>
    where
        P: AsRef<::std::ffi::OsStr>,
    {
        let library = ::libloading::Library::new(path)?;
        Self::from_library(library)
    }
    pub unsafe fn from_library<L>(library: L) -> Result<Self, ::libloading::Error>
    where
        L: Into<::libloading::Library>,
    {
        let __library = library.into();
        let hsa_status_string = __library.get(b"hsa_status_string\0").map(|sym| *sym);
        let hsa_init = __library.get(b"hsa_init\0").map(|sym| *sym);
        let hsa_agent_get_info = __library.get(b"hsa_agent_get_info\0").map(|sym| *sym);
        let hsa_signal_destroy = __library.get(b"hsa_signal_destroy\0").map(|sym| *sym);
        let hsa_signal_load_scacquire = __library.get(b"hsa_signal_load_scacquire\0").map(|sym| *sym);
        let hsa_amd_signal_create = __library.get(b"hsa_amd_signal_create\0").map(|sym| *sym);
        let hsa_amd_memory_pool_get_info = __library.get(b"hsa_amd_memory_pool_get_info\0").map(|sym| *sym);
        let hsa_amd_agent_iterate_memory_pools = __library.get(b"hsa_amd_agent_iterate_memory_pools\0").map(|sym| *sym);
        let hsa_amd_memory_async_copy = __library.get(b"hsa_amd_memory_async_copy\0").map(|sym| *sym);
        let hsa_amd_memory_async_copy_on_engine =
            __library.get(b"hsa_amd_memory_async_copy_on_engine\0").map(|sym| *sym);
        let hsa_amd_memory_copy_engine_status = __library.get(b"hsa_amd_memory_copy_engine_status\0").map(|sym| *sym);
        let hsa_amd_agent_memory_pool_get_info = __library.get(b"hsa_amd_agent_memory_pool_get_info\0").map(|sym| *sym);
        let hsa_amd_memory_lock = __library.get(b"hsa_amd_memory_lock\0").map(|sym| *sym);
        let hsa_amd_pointer_info = __library.get(b"hsa_amd_pointer_info\0").map(|sym| *sym);
        let hsa_amd_vmem_handle_create = __library.get(b"hsa_amd_vmem_handle_create\0").map(|sym| *sym);
        let hsa_amd_vmem_handle_release = __library.get(b"hsa_amd_vmem_handle_release\0").map(|sym| *sym);
        let hsa_amd_vmem_map = __library.get(b"hsa_amd_vmem_map\0").map(|sym| *sym);
        let hsa_amd_vmem_unmap = __library.get(b"hsa_amd_vmem_unmap\0").map(|sym| *sym);
        let hsa_amd_vmem_set_access = __library.get(b"hsa_amd_vmem_set_access\0").map(|sym| *sym);
        let hsa_amd_vmem_export_shareable_handle =
            __library.get(b"hsa_amd_vmem_export_shareable_handle\0").map(|sym| *sym);
        let hsa_amd_vmem_retain_alloc_handle = __library.get(b"hsa_amd_vmem_retain_alloc_handle\0").map(|sym| *sym);
        let hsa_amd_vmem_get_alloc_properties_from_handle =
            __library.get(b"hsa_amd_vmem_get_alloc_properties_from_handle\0").map(|sym| *sym);
        Ok(Table {
            __library,
            hsa_status_string,
            hsa_init,
            hsa_agent_get_info,
            hsa_signal_destroy,
            hsa_signal_load_scacquire,
            hsa_amd_signal_create,
            hsa_amd_memory_pool_get_info,
            hsa_amd_agent_iterate_memory_pools,
            hsa_amd_memory_async_copy,
            hsa_amd_memory_async_copy_on_engine,
            hsa_amd_memory_copy_engine_status,
            hsa_amd_agent_memory_pool_get_info,
            hsa_amd_memory_lock,
            hsa_amd_pointer_info,
            hsa_amd_vmem_handle_create,
            hsa_amd_vmem_handle_release,
            hsa_amd_vmem_map,
            hsa_amd_vmem_unmap,
            hsa_amd_vmem_set_access,
            hsa_amd_vmem_export_shareable_handle,
            hsa_amd_vmem_retain_alloc_handle,
            hsa_amd_vmem_get_alloc_properties_from_handle,
        })
    }
    pub unsafe fn hsa_status_string(
        &self,
        status: hsa_status_t,
        status_string: *mut *const ::std::os::raw::c_char,
    ) -> hsa_status_t {
        (self.hsa_status_string.as_ref().expect("Expected function, got error."))(status, status_string)
    }
    pub unsafe fn hsa_init(&self) -> hsa_status_t {
        (self.hsa_init.as_ref().expect("Expected function, got error."))()
    }
    pub unsafe fn hsa_agent_get_info(
        &self,
        agent: hsa_agent_t,
        attribute: hsa_agent_info_t,
        value: *mut ::std::os::raw::c_void,
    ) -> hsa_status_t {
        (self.hsa_agent_get_info.as_ref().expect("Expected function, got error."))(agent, attribute, value)
    }
    pub unsafe fn hsa_signal_destroy(&self, signal: hsa_signal_t) -> hsa_status_t {
        (self.hsa_signal_destroy.as_ref().expect("Expected function, got error."))(signal)
    }
    pub unsafe fn hsa_signal_load_scacquire(&self, signal: hsa_signal_t) -> hsa_signal_value_t {
        (self.hsa_signal_load_scacquire.as_ref().expect("Expected function, got error."))(signal)
    }
    pub unsafe fn hsa_amd_signal_create(
        &self,
        initial_value: hsa_signal_value_t,
        num_consumers: u32,
        consumers: *const hsa_agent_t,
        attributes: u64,
        signal: *mut hsa_signal_t,
    ) -> hsa_status_t {
        (self.hsa_amd_signal_create.as_ref().expect("Expected function, got error."))(
            initial_value,
            num_consumers,
            consumers,
            attributes,
            signal,
        )
    }
    pub unsafe fn hsa_amd_memory_pool_get_info(
        &self,
        memory_pool: hsa_amd_memory_pool_t,
        attribute: hsa_amd_memory_pool_info_t,
        value: *mut ::std::os::raw::c_void,
    ) -> hsa_status_t {
        (self.hsa_amd_memory_pool_get_info.as_ref().expect("Expected function, got error."))(
            memory_pool,
            attribute,
            value,
        )
    }
    pub unsafe fn hsa_amd_agent_iterate_memory_pools(
        &self,
        agent: hsa_agent_t,
        callback: ::std::option::Option<
            unsafe extern "C" fn(memory_pool: hsa_amd_memory_pool_t, data: *mut ::std::os::raw::c_void) -> hsa_status_t,
        >,
        data: *mut ::std::os::raw::c_void,
    ) -> hsa_status_t {
        (self.hsa_amd_agent_iterate_memory_pools.as_ref().expect("Expected function, got error."))(
            agent, callback, data,
        )
    }
    pub unsafe fn hsa_amd_memory_async_copy(
        &self,
        dst: *mut ::std::os::raw::c_void,
        dst_agent: hsa_agent_t,
        src: *const ::std::os::raw::c_void,
        src_agent: hsa_agent_t,
        size: usize,
        num_dep_signals: u32,
        dep_signals: *const hsa_signal_t,
        completion_signal: hsa_signal_t,
    ) -> hsa_status_t {
        (self.hsa_amd_memory_async_copy.as_ref().expect("Expected function, got error."))(
            dst,
            dst_agent,
            src,
            src_agent,
            size,
            num_dep_signals,
            dep_signals,
            completion_signal,
        )
    }
    pub unsafe fn hsa_amd_memory_async_copy_on_engine(
        &self,
        dst: *mut ::std::os::raw::c_void,
        dst_agent: hsa_agent_t,
        src: *const ::std::os::raw::c_void,
        src_agent: hsa_agent_t,
        size: usize,
        num_dep_signals: u32,
        dep_signals: *const hsa_signal_t,
        completion_signal: hsa_signal_t,
        engine_id: hsa_amd_sdma_engine_id_t,
        force_copy_on_sdma: bool,
    ) -> hsa_status_t {
        (self.hsa_amd_memory_async_copy_on_engine.as_ref().expect("Expected function, got error."))(
            dst,
            dst_agent,
            src,
            src_agent,
            size,
            num_dep_signals,
            dep_signals,
            completion_signal,
            engine_id,
            force_copy_on_sdma,
        )
    }
    pub unsafe fn hsa_amd_memory_copy_engine_status(
        &self,
        dst_agent: hsa_agent_t,
        src_agent: hsa_agent_t,
        engine_ids_mask: *mut u32,
    ) -> hsa_status_t {
        (self.hsa_amd_memory_copy_engine_status.as_ref().expect("Expected function, got error."))(
            dst_agent,
            src_agent,
            engine_ids_mask,
        )
    }
    pub unsafe fn hsa_amd_agent_memory_pool_get_info(
        &self,
        agent: hsa_agent_t,
        memory_pool: hsa_amd_memory_pool_t,
        attribute: hsa_amd_agent_memory_pool_info_t,
        value: *mut ::std::os::raw::c_void,
    ) -> hsa_status_t {
        (self.hsa_amd_agent_memory_pool_get_info.as_ref().expect("Expected function, got error."))(
            agent,
            memory_pool,
            attribute,
            value,
        )
    }
    pub unsafe fn hsa_amd_memory_lock(
        &self,
        host_ptr: *mut ::std::os::raw::c_void,
        size: usize,
        agents: *mut hsa_agent_t,
        num_agent: ::std::os::raw::c_int,
        agent_ptr: *mut *mut ::std::os::raw::c_void,
    ) -> hsa_status_t {
        (self.hsa_amd_memory_lock.as_ref().expect("Expected function, got error."))(
            host_ptr, size, agents, num_agent, agent_ptr,
        )
    }
    pub unsafe fn hsa_amd_pointer_info(
        &self,
        ptr: *const ::std::os::raw::c_void,
        info: *mut hsa_amd_pointer_info_t,
        alloc: ::std::option::Option<unsafe extern "C" fn(arg1: usize) -> *mut ::std::os::raw::c_void>,
        num_agents_accessible: *mut u32,
        accessible: *mut *mut hsa_agent_t,
    ) -> hsa_status_t {
        (self.hsa_amd_pointer_info.as_ref().expect("Expected function, got error."))(
            ptr,
            info,
            alloc,
            num_agents_accessible,
            accessible,
        )
    }
    pub unsafe fn hsa_amd_vmem_handle_create(
        &self,
        pool: hsa_amd_memory_pool_t,
        size: usize,
        type_: hsa_amd_memory_type_t,
        flags: u64,
        memory_handle: *mut hsa_amd_vmem_alloc_handle_t,
    ) -> hsa_status_t {
        (self.hsa_amd_vmem_handle_create.as_ref().expect("Expected function, got error."))(
            pool,
            size,
            type_,
            flags,
            memory_handle,
        )
    }
    pub unsafe fn hsa_amd_vmem_handle_release(&self, memory_handle: hsa_amd_vmem_alloc_handle_t) -> hsa_status_t {
        (self.hsa_amd_vmem_handle_release.as_ref().expect("Expected function, got error."))(memory_handle)
    }
    pub unsafe fn hsa_amd_vmem_map(
        &self,
        va: *mut ::std::os::raw::c_void,
        size: usize,
        in_offset: usize,
        memory_handle: hsa_amd_vmem_alloc_handle_t,
        flags: u64,
    ) -> hsa_status_t {
        (self.hsa_amd_vmem_map.as_ref().expect("Expected function, got error."))(
            va,
            size,
            in_offset,
            memory_handle,
            flags,
        )
    }
    pub unsafe fn hsa_amd_vmem_unmap(&self, va: *mut ::std::os::raw::c_void, size: usize) -> hsa_status_t {
        (self.hsa_amd_vmem_unmap.as_ref().expect("Expected function, got error."))(va, size)
    }
    pub unsafe fn hsa_amd_vmem_set_access(
        &self,
        va: *mut ::std::os::raw::c_void,
        size: usize,
        desc: *const hsa_amd_memory_access_desc_t,
        desc_cnt: usize,
    ) -> hsa_status_t {
        (self.hsa_amd_vmem_set_access.as_ref().expect("Expected function, got error."))(va, size, desc, desc_cnt)
    }
    pub unsafe fn hsa_amd_vmem_export_shareable_handle(
        &self,
        dmabuf_fd: *mut ::std::os::raw::c_int,
        handle: hsa_amd_vmem_alloc_handle_t,
        flags: u64,
    ) -> hsa_status_t {
        (self.hsa_amd_vmem_export_shareable_handle.as_ref().expect("Expected function, got error."))(
            dmabuf_fd, handle, flags,
        )
    }
    pub unsafe fn hsa_amd_vmem_retain_alloc_handle(
        &self,
        memory_handle: *mut hsa_amd_vmem_alloc_handle_t,
        addr: *mut ::std::os::raw::c_void,
    ) -> hsa_status_t {
        (self.hsa_amd_vmem_retain_alloc_handle.as_ref().expect("Expected function, got error."))(memory_handle, addr)
    }
    pub unsafe fn hsa_amd_vmem_get_alloc_properties_from_handle(
        &self,
        memory_handle: hsa_amd_vmem_alloc_handle_t,
        pool: *mut hsa_amd_memory_pool_t,
        type_: *mut hsa_amd_memory_type_t,
    ) -> hsa_status_t {
        (self.hsa_amd_vmem_get_alloc_properties_from_handle.as_ref().expect("Expected function, got error."))(
            memory_handle,
            pool,
            type_,
        )
    }
}
