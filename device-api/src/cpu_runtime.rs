//! HIP's host calls as the CPU platform provides them. Numbers are HIP's own; layouts are ours.

use core::ffi::c_void;

use crate::declare::{Char, Declared, Header};

shared_enum! {
    /// The result of a runtime call.
    pub enum Code as "hipError_t" {
        SUCCESS as "hipSuccess" = 0,
        INVALID_VALUE as "hipErrorInvalidValue" = 1,
        OUT_OF_MEMORY as "hipErrorOutOfMemory" = 2,
        NOT_INITIALIZED as "hipErrorNotInitialized" = 3,
        INVALID_CONFIGURATION as "hipErrorInvalidConfiguration" = 9,
        INVALID_DIRECTION as "hipErrorInvalidMemcpyDirection" = 21,
        NO_DEVICE as "hipErrorNoDevice" = 100,
        INVALID_DEVICE as "hipErrorInvalidDevice" = 101,
        UNSUPPORTED_LIMIT as "hipErrorUnsupportedLimit" = 215,
        INVALID_HANDLE as "hipErrorInvalidHandle" = 400,
        ILLEGAL_STATE as "hipErrorIllegalState" = 401,
        NOT_READY as "hipErrorNotReady" = 600,
        OUT_OF_RESOURCES as "hipErrorLaunchOutOfResources" = 701,
        PEER_ACCESS_ALREADY_ENABLED as "hipErrorPeerAccessAlreadyEnabled" = 704,
        ALREADY_REGISTERED as "hipErrorHostMemoryAlreadyRegistered" = 712,
        NOT_REGISTERED as "hipErrorHostMemoryNotRegistered" = 713,
        LAUNCH_FAILURE as "hipErrorLaunchFailure" = 719,
        COOPERATIVE_LAUNCH_TOO_LARGE as "hipErrorCooperativeLaunchTooLarge" = 720,
        NOT_SUPPORTED as "hipErrorNotSupported" = 801,
        CAPTURE_UNSUPPORTED as "hipErrorStreamCaptureUnsupported" = 900,
        CAPTURE_INVALIDATED as "hipErrorStreamCaptureInvalidated" = 901,
        CAPTURE_MERGE as "hipErrorStreamCaptureMerge" = 902,
        CAPTURE_UNMATCHED as "hipErrorStreamCaptureUnmatched" = 903,
        CAPTURE_UNJOINED as "hipErrorStreamCaptureUnjoined" = 904,
        CAPTURE_ISOLATION as "hipErrorStreamCaptureIsolation" = 905,
        CAPTURE_IMPLICIT as "hipErrorStreamCaptureImplicit" = 906,
        CAPTURED_EVENT as "hipErrorCapturedEvent" = 907,
        UNKNOWN as "hipErrorUnknown" = 999,
    }

    /// The direction of a copy.
    pub enum CopyKind as "hipMemcpyKind" {
        HOST_TO_HOST as "hipMemcpyHostToHost" = 0,
        HOST_TO_DEVICE as "hipMemcpyHostToDevice" = 1,
        DEVICE_TO_HOST as "hipMemcpyDeviceToHost" = 2,
        DEVICE_TO_DEVICE as "hipMemcpyDeviceToDevice" = 3,
        DEFAULT as "hipMemcpyDefault" = 4,
    }

    /// Where memory came from.
    pub enum MemoryType as "hipMemoryType" {
        UNREGISTERED as "hipMemoryTypeUnregistered" = 0,
        HOST as "hipMemoryTypeHost" = 1,
        DEVICE as "hipMemoryTypeDevice" = 2,
        MANAGED as "hipMemoryTypeManaged" = 3,
    }

    /// Which other calls a capture forbids. The CPU platform treats all three as relaxed.
    pub enum CaptureMode as "hipStreamCaptureMode" {
        GLOBAL as "hipStreamCaptureModeGlobal" = 0,
        THREAD_LOCAL as "hipStreamCaptureModeThreadLocal" = 1,
        RELAXED as "hipStreamCaptureModeRelaxed" = 2,
    }

    /// Whether a stream is being captured.
    pub enum CaptureStatus as "hipStreamCaptureStatus" {
        NONE as "hipStreamCaptureStatusNone" = 0,
        ACTIVE as "hipStreamCaptureStatusActive" = 1,
        INVALIDATED as "hipStreamCaptureStatusInvalidated" = 2,
    }

    /// A limit that a program may change.
    pub enum Limit as "hipLimit_t" {
        STACK_SIZE as "hipLimitStackSize" = 0,
    }
}

shared_opaque! {
    /// What `hipStream_t` points to.
    pub struct Stream as "ihipStream_t";
    /// What `hipEvent_t` points to.
    pub struct Event as "ihipEvent_t";
    /// What `hipGraph_t` points to.
    pub struct Graph as "ihipGraph";
    /// What `hipGraphExec_t` points to.
    pub struct GraphExec as "hipGraphExec";
}

shared_constants! { FLAGS {
    STREAM_NON_BLOCKING as "hipStreamNonBlocking": u32 = 1,
    EVENT_BLOCKING_SYNC as "hipEventBlockingSync": u32 = 1,
    EVENT_DISABLE_TIMING as "hipEventDisableTiming": u32 = 2,
    /// How many multiprocessors a device reports.
    MULTIPROCESSORS as "SYMLANE_CPU_MULTIPROCESSORS": u32 = 16,
    /// How many blocks of one launch run at the same time.
    RESIDENT_BLOCKS as "SYMLANE_CPU_RESIDENT_BLOCKS": u32 = 256,
} }

shared_struct! {
    /// What is known about an address.
    pub struct PointerAttributes as "hipPointerAttribute" {
        kind as "type": MemoryType,
        device: i32,
        device_pointer: *mut c_void,
        host_pointer: *mut c_void,
    }
}

/// A function that a stream calls on the host.
pub type HostFunction = Option<unsafe extern "C" fn(*mut c_void)>;

shared_functions! { CALLS in calls {
    Prefixed fn hipGetLastError() -> Code;
    Prefixed fn hipPeekAtLastError() -> Code;
    Prefixed fn hipGetErrorName(code: Code) -> *const Char;
    /// For the calling thread's latest failure, the text also gives the cause.
    Prefixed fn hipGetErrorString(code: Code) -> *const Char;

    Prefixed fn hipGetDeviceCount(count: *mut i32) -> Code;
    Prefixed fn hipGetDevice(device: *mut i32) -> Code;
    Prefixed fn hipSetDevice(device: i32) -> Code;
    Prefixed fn hipDeviceSynchronize() -> Code;
    /// Waits for the device and forgets a failed kernel. Memory, streams and events stay.
    Prefixed fn hipDeviceReset() -> Code;
    Prefixed fn hipDeviceGetLimit(value: *mut usize, limit: Limit) -> Code;
    Prefixed fn hipDeviceSetLimit(limit: Limit, value: usize) -> Code;
    Prefixed fn hipDeviceCanAccessPeer(can: *mut i32, device: i32, peer: i32) -> Code;
    Prefixed fn hipMemGetInfo(available: *mut usize, total: *mut usize) -> Code;

    Prefixed fn hipStreamCreateWithFlags(stream: *mut *mut Stream, flags: u32) -> Code;
    Prefixed fn hipStreamDestroy(stream: *mut Stream) -> Code;
    Prefixed fn hipStreamSynchronize(stream: *mut Stream) -> Code;
    Prefixed fn hipStreamQuery(stream: *mut Stream) -> Code;
    Prefixed fn hipStreamWaitEvent(stream: *mut Stream, event: *mut Event, flags: u32) -> Code;
    Prefixed fn hipLaunchHostFunc(stream: *mut Stream, function: HostFunction, data: *mut c_void) -> Code;

    Prefixed fn hipEventCreateWithFlags(event: *mut *mut Event, flags: u32) -> Code;
    Prefixed fn hipEventDestroy(event: *mut Event) -> Code;
    Prefixed fn hipEventRecord(event: *mut Event, stream: *mut Stream) -> Code;
    Prefixed fn hipEventSynchronize(event: *mut Event) -> Code;
    Prefixed fn hipEventQuery(event: *mut Event) -> Code;
    Prefixed fn hipEventElapsedTime(milliseconds: *mut f32, start: *mut Event, stop: *mut Event) -> Code;

    Prefixed fn hipStreamBeginCapture(stream: *mut Stream, mode: CaptureMode) -> Code;
    Prefixed fn hipStreamEndCapture(stream: *mut Stream, graph: *mut *mut Graph) -> Code;
    Prefixed fn hipStreamIsCapturing(stream: *mut Stream, status: *mut CaptureStatus) -> Code;
    Prefixed fn hipGraphInstantiateWithFlags(exec: *mut *mut GraphExec, graph: *mut Graph, flags: u64) -> Code;
    Prefixed fn hipGraphUpload(exec: *mut GraphExec, stream: *mut Stream) -> Code;
    Prefixed fn hipGraphLaunch(exec: *mut GraphExec, stream: *mut Stream) -> Code;
    Prefixed fn hipGraphExecDestroy(exec: *mut GraphExec) -> Code;
    Prefixed fn hipGraphDestroy(graph: *mut Graph) -> Code;

    Prefixed fn hipMalloc(pointer: *mut *mut c_void, bytes: usize) -> Code;
    Prefixed fn hipMallocManaged(pointer: *mut *mut c_void, bytes: usize, flags: u32) -> Code;
    Prefixed fn hipHostMalloc(pointer: *mut *mut c_void, bytes: usize, flags: u32) -> Code;
    Prefixed fn hipFree(pointer: *mut c_void) -> Code;
    Prefixed fn hipFreeAsync(pointer: *mut c_void, stream: *mut Stream) -> Code;
    Prefixed fn hipHostFree(pointer: *mut c_void) -> Code;
    Prefixed fn hipHostRegister(pointer: *mut c_void, bytes: usize, flags: u32) -> Code;
    Prefixed fn hipHostUnregister(pointer: *mut c_void) -> Code;
    Prefixed fn hipHostGetDevicePointer(mapped: *mut *mut c_void, pointer: *mut c_void, flags: u32) -> Code;
    Prefixed fn hipPointerGetAttributes(attributes: *mut PointerAttributes, pointer: *const c_void) -> Code;
    Prefixed fn hipMemcpy(to: *mut c_void, from: *const c_void, bytes: usize, kind: CopyKind) -> Code;
    Prefixed fn hipMemcpyAsync(
        to: *mut c_void, from: *const c_void, bytes: usize, kind: CopyKind, stream: *mut Stream,
    ) -> Code;
    Prefixed fn hipMemset(to: *mut c_void, value: i32, bytes: usize) -> Code;
    Prefixed fn hipMemsetAsync(to: *mut c_void, value: i32, bytes: usize, stream: *mut Stream) -> Code;

    /// Records a failure that a header found as the calling thread's last error, and returns its code.
    Plain fn symlane_cpu_refuse(code: Code, cause: *const Char) -> Code;
    /// Succeeds if there is such a device.
    Plain fn symlane_cpu_check_device(device: i32) -> Code;
} }

/// `symlane/abi/cpu_runtime.h`.
pub const HEADER: Header = Header {
    file: "cpu_runtime.h",
    includes: &[],
    items: &[
        Code::ITEM,
        CopyKind::ITEM,
        MemoryType::ITEM,
        CaptureMode::ITEM,
        CaptureStatus::ITEM,
        Limit::ITEM,
        FLAGS,
        PointerAttributes::ITEM,
        CALLS,
    ],
};
