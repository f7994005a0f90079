//! NCCL's interface to network plug-ins, in versions 6 to 12. Kernels do not see it, so it is no part of the ABI hash.

use core::ffi::c_void;

use crate::declare::{Char, Declared, Header, Padding};
use crate::host_api::Status;

shared_constants! { CONSTANTS {
    /// The size of the handle that `listen` fills and `connect` takes.
    HANDLE_BYTES as "NCCL_NET_HANDLE_MAXSIZE": usize = 128,
    /// How many requests one connection must take at a time.
    MAX_REQUESTS as "NCCL_NET_MAX_REQUESTS": usize = 32,
    MAX_REQUESTS_V6 as "NCCL_NET_MAX_REQUESTS_V6": usize = 8,
    /// The most that `maxP2pBytes` and `maxCollBytes` may say.
    MAX_BYTES as "NCCL_MAX_NET_SIZE_BYTES": u64 = 1 << 40,
    /// In `*request` before an `irecv` whose completion the caller does not need. symlane always needs it.
    OPTIONAL_RECV_COMPLETION as "NCCL_NET_OPTIONAL_RECV_COMPLETION": usize = 1,
    /// The bits of `ptrSupport`. The first two are also the types of `regMr`, and CUDA stands for any GPU.
    PTR_HOST as "NCCL_PTR_HOST": i32 = 1,
    PTR_CUDA as "NCCL_PTR_CUDA": i32 = 2,
    PTR_DMABUF as "NCCL_PTR_DMABUF": i32 = 4,
    TRAFFIC_CLASS_UNDEFINED as "NCCL_NET_TRAFFIC_CLASS_UNDEF": i32 = -1,
    ATTRIBUTE_UNDEFINED as "NCCL_NET_ATTR_UNDEF": i32 = -1,
    ID_UNDEFINED as "NCCL_NET_ID_UNDEF": i32 = -1,
    MAX_DEVICES_PER_NIC_V11 as "NCCL_NET_MAX_DEVS_PER_NIC_V11": usize = 4,
    MAX_DEVICES_PER_NIC_V12 as "NCCL_NET_MAX_DEVS_PER_NIC_V12": usize = 8,
    DEVICE_INVALID_VERSION as "NCCL_NET_DEVICE_INVALID_VERSION": i32 = 0,
} }

shared_typedef! {
    /// The function that a plug-in logs with. It takes a format and its arguments, so only C can define one.
    pub type Logger as "ncclDebugLogger_t" = *const c_void;
    /// Who finishes a receive: 0 for the host, and 1 for a kernel that unpacks it.
    pub type DeviceType as "enum ncclNetDeviceType" = u32;
    /// The function that a plug-in reports its events to.
    pub type Profiler as "ncclProfilerCallback_t" = Option<unsafe extern "C" fn(Out, i32, Object, i64, Object) -> Status>;
}

/// A context, a connection, a registration, a request or a buffer.
pub type Object = *mut c_void;
type Out = *mut Object;
type OutDevice = *mut *mut DeviceHandle;

shared_struct! {
    /// What a kernel needs to drive a connection.
    pub struct DeviceHandle as "ncclNetDeviceHandle_v7" {
        net_device_type: DeviceType,
        net_device_version: i32,
        handle: Object,
        size: usize,
        needs_proxy_progress: i32,
        _padding: Padding<4>,
    }
    /// The devices that a virtual one is made of.
    pub struct PartsV9 as "ncclNetVDeviceProps_v9" { ndevs: i32, devs: [i32; MAX_DEVICES_PER_NIC_V11], }
    /// The devices that a virtual one is made of.
    pub struct PartsV12 as "ncclNetVDeviceProps_v12" { ndevs: i32, devs: [i32; MAX_DEVICES_PER_NIC_V12], }
    /// A communicator's choices.
    pub struct CommConfig as "ncclNetCommConfig_v10" { traffic_class: i32, }
    /// Hints at the traffic in one direction.
    pub struct CommAttributes as "ncclNetCommAttr_v11" {
        max_concurrent_peers: i32,
        min_concurrent_peers: i32,
        max_flows_per_peer: i32,
        min_flows_per_peer: i32,
    }
    /// Hints at the traffic to come.
    pub struct Attributes as "ncclNetAttr_v11" {
        send_comm_attr: CommAttributes,
        recv_comm_attr: CommAttributes,
        op: u32,
        algo: u32,
        proto: u32,
    }
}

macro_rules! properties {
    ($($name:ident as $c_name:literal { $($middle:tt)* } { $($end:tt)* })*) => { shared_struct! { $(
        /// One device. `speed` is in Mb/s and `latency` in microseconds; `pciPath` is its folder in sysfs, or null.
        pub struct $name as $c_name {
            name: *mut Char,
            pci_path: *mut Char,
            guid: u64,
            ptr_support: i32,
            $($middle)*
            speed: i32,
            port: i32,
            latency: f32,
            max_comms: i32,
            max_recvs: i32,
            $($end)*
        }
    )* } };
}

macro_rules! later_properties {
    ($($name:ident as $c_name:literal, $parts:ty { $($end:tt)* })*) => { properties! { $(
        $name as $c_name { reg_is_global: i32, force_flush: i32, } {
            net_device_type: DeviceType,
            net_device_version: i32,
            v_props: $parts,
            _padding: Padding<4>,
            max_p2p_bytes: usize,
            max_coll_bytes: usize,
            $($end)*
        }
    )* } };
}

properties! {
    PropertiesV6 as "ncclNetProperties_v6" {} {}
    PropertiesV7 as "ncclNetProperties_v7" {} { net_device_type: DeviceType, net_device_version: i32, }
    PropertiesV8 as "ncclNetProperties_v8" { reg_is_global: i32, } {
        net_device_type: DeviceType, net_device_version: i32, _padding: Padding<4>,
    }
}

later_properties! {
    PropertiesV9 as "ncclNetProperties_v9", PartsV9 {}
    PropertiesV11 as "ncclNetProperties_v11", PartsV9 { max_multi_request_size: i32, _end: Padding<4>, }
    PropertiesV12 as "ncclNetProperties_v12", PartsV12 { max_multi_request_size: i32, rail_id: i16, plane_id: i16, }
}

macro_rules! call {
    ($($parameter:ty),*) => { Option<unsafe extern "C" fn($($parameter),*) -> Status> };
}

/// The tables differ in what some calls take, and in the calls at their end.
macro_rules! tables {
    ($($name:ident as $c_name:literal {
        init($($init:ty),*), $properties:ty, context($($context:ty)?), config($($config:ty)?), device($($device:ty)?),
        registers $region:ty, sends $size:ty, profile($($profile:ty)?) $(, $extra:ident($($parameter:ty),*))*
    })*) => { shared_struct! { $(
        /// What a plug-in exports. No call waits for a peer: `connect`, `accept`, `isend` and `irecv` succeed with a null
        /// result until they can do their work, and are then called again.
        pub struct $name as $c_name {
            name: *const Char,
            init: call!($($init),*),
            devices: call!(*mut i32),
            get_properties: call!(i32, *mut $properties),
            listen: call!($($context,)? i32, Object, Out),
            connect: call!($($context,)? i32, $($config,)? Object, Out $(, $device)?),
            accept: call!(Object, Out $(, $device)?),
            reg_mr: call!(Object, Object, $region, i32, Out),
            reg_mr_dma_buf: call!(Object, Object, usize, i32, u64, i32, Out),
            dereg_mr: call!(Object, Object),
            isend: call!(Object, Object, $size, i32, Object, $($profile,)? Out),
            irecv: call!(Object, i32, Out, *mut $size, *mut i32, Out, $(*mut $profile,)? Out),
            iflush: call!(Object, i32, Out, *mut i32, Out, Out),
            test: call!(Object, *mut i32, *mut i32),
            close_send: call!(Object),
            close_recv: call!(Object),
            close_listen: call!(Object),
            $($extra: call!($($parameter),*),)*
        }
    )* } };
}

tables! {
    NetV6 as "ncclNet_v6" {
        init(Logger), PropertiesV6, context(), config(), device(), registers i32, sends i32, profile()
    }
    NetV7 as "ncclNet_v7" {
        init(Logger), PropertiesV7, context(), config(), device(OutDevice), registers i32, sends i32, profile(),
        get_device_mr(Object, Object, Out), irecv_consumed(Object, i32, Object)
    }
    NetV8 as "ncclNet_v8" {
        init(Logger), PropertiesV8, context(), config(), device(OutDevice), registers usize, sends i32, profile(),
        get_device_mr(Object, Object, Out), irecv_consumed(Object, i32, Object)
    }
    NetV9 as "ncclNet_v9" {
        init(Logger), PropertiesV9, context(), config(), device(OutDevice), registers usize, sends usize, profile(),
        get_device_mr(Object, Object, Out), irecv_consumed(Object, i32, Object), make_v_device(*mut i32, *mut PartsV9)
    }
    NetV10 as "ncclNet_v10" {
        init(Logger, Profiler), PropertiesV9, context(), config(*mut CommConfig), device(OutDevice),
        registers usize, sends usize, profile(Object),
        get_device_mr(Object, Object, Out), irecv_consumed(Object, i32, Object), make_v_device(*mut i32, *mut PartsV9)
    }
    NetV11 as "ncclNet_v11" {
        init(Out, u64, *mut CommConfig, Logger, Profiler), PropertiesV11, context(Object), config(), device(OutDevice),
        registers usize, sends usize, profile(Object),
        get_device_mr(Object, Object, Out), irecv_consumed(Object, i32, Object), make_v_device(*mut i32, *mut PartsV9),
        finalize(Object), set_net_attr(Object, *mut Attributes)
    }
    NetV12 as "ncclNet_v12" {
        init(Out, u64, *mut CommConfig, Logger, Profiler), PropertiesV12, context(Object), config(), device(OutDevice),
        registers usize, sends usize, profile(Object),
        get_device_mr(Object, Object, Out), irecv_consumed(Object, i32, Object), make_v_device(*mut i32, *mut PartsV12),
        finalize(Object), set_net_attr(Object, *mut Attributes)
    }
}

/// `symlane/abi/net_plugin.h`.
pub const HEADER: Header = Header {
    file: "net_plugin.h",
    includes: &["nccl_device/net_device.h", "symlane/abi/host_api.h", "symlane/detail/net_logger.h"],
    items: &[
        CONSTANTS,
        Profiler::ITEM,
        DeviceHandle::ITEM,
        PartsV9::ITEM,
        PartsV12::ITEM,
        CommConfig::ITEM,
        CommAttributes::ITEM,
        Attributes::ITEM,
        PropertiesV6::ITEM,
        PropertiesV7::ITEM,
        PropertiesV8::ITEM,
        PropertiesV9::ITEM,
        PropertiesV11::ITEM,
        PropertiesV12::ITEM,
        NetV6::ITEM,
        NetV7::ITEM,
        NetV8::ITEM,
        NetV9::ITEM,
        NetV10::ITEM,
        NetV11::ITEM,
        NetV12::ITEM,
    ],
};
