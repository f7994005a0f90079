/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>

struct hipGraphExec;
struct hipPointerAttribute;
struct ihipEvent_t;
struct ihipGraph;
struct ihipStream_t;

/* The result of a runtime call. */
typedef enum {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorNotInitialized = 3,
  hipErrorInvalidConfiguration = 9,
  hipErrorInvalidMemcpyDirection = 21,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorUnsupportedLimit = 215,
  hipErrorInvalidHandle = 400,
  hipErrorIllegalState = 401,
  hipErrorNotReady = 600,
  hipErrorLaunchOutOfResources = 701,
  hipErrorPeerAccessAlreadyEnabled = 704,
  hipErrorHostMemoryAlreadyRegistered = 712,
  hipErrorHostMemoryNotRegistered = 713,
  hipErrorLaunchFailure = 719,
  hipErrorCooperativeLaunchTooLarge = 720,
  hipErrorNotSupported = 801,
  hipErrorStreamCaptureUnsupported = 900,
  hipErrorStreamCaptureInvalidated = 901,
  hipErrorStreamCaptureMerge = 902,
  hipErrorStreamCaptureUnmatched = 903,
  hipErrorStreamCaptureUnjoined = 904,
  hipErrorStreamCaptureIsolation = 905,
  hipErrorStreamCaptureImplicit = 906,
  hipErrorCapturedEvent = 907,
  hipErrorUnknown = 999
} hipError_t;

/* The direction of a copy. */
typedef enum {
  hipMemcpyHostToHost = 0,
  hipMemcpyHostToDevice = 1,
  hipMemcpyDeviceToHost = 2,
  hipMemcpyDeviceToDevice = 3,
  hipMemcpyDefault = 4
} hipMemcpyKind;

/* Where memory came from. */
typedef enum {
  hipMemoryTypeUnregistered = 0,
  hipMemoryTypeHost = 1,
  hipMemoryTypeDevice = 2,
  hipMemoryTypeManaged = 3
} hipMemoryType;

/* Which other calls a capture forbids. The CPU platform treats all three as relaxed. */
typedef enum {
  hipStreamCaptureModeGlobal = 0,
  hipStreamCaptureModeThreadLocal = 1,
  hipStreamCaptureModeRelaxed = 2
} hipStreamCaptureMode;

/* Whether a stream is being captured. */
typedef enum {
  hipStreamCaptureStatusNone = 0,
  hipStreamCaptureStatusActive = 1,
  hipStreamCaptureStatusInvalidated = 2
} hipStreamCaptureStatus;

/* A limit that a program may change. */
typedef enum {
  hipLimitStackSize = 0
} hipLimit_t;

#define hipStreamNonBlocking 1
#define hipEventBlockingSync 1
#define hipEventDisableTiming 2
/* How many multiprocessors a device reports. */
#define SYMLANE_CPU_MULTIPROCESSORS 16
/* How many blocks of one launch run at the same time. */
#define SYMLANE_CPU_RESIDENT_BLOCKS 256

/* What is known about an address. */
typedef struct hipPointerAttribute {
  hipMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
} hipPointerAttribute_t;
SYMLANE_ASSERT_SIZE(hipPointerAttribute, 24);
SYMLANE_ASSERT_OFFSET(hipPointerAttribute, type, 0);
SYMLANE_ASSERT_OFFSET(hipPointerAttribute, device, 4);
SYMLANE_ASSERT_OFFSET(hipPointerAttribute, devicePointer, 8);
SYMLANE_ASSERT_OFFSET(hipPointerAttribute, hostPointer, 16);

SYMLANE_EXTERN_C hipError_t hipGetLastError(void) SYMLANE_SYMBOL(hipGetLastError);
SYMLANE_EXTERN_C hipError_t hipPeekAtLastError(void) SYMLANE_SYMBOL(hipPeekAtLastError);
SYMLANE_EXTERN_C const char* hipGetErrorName(hipError_t code) SYMLANE_SYMBOL(hipGetErrorName);
/* For the calling thread's latest failure, the text also gives the cause. */
SYMLANE_EXTERN_C const char* hipGetErrorString(hipError_t code) SYMLANE_SYMBOL(hipGetErrorString);
SYMLANE_EXTERN_C hipError_t hipGetDeviceCount(int* count) SYMLANE_SYMBOL(hipGetDeviceCount);
SYMLANE_EXTERN_C hipError_t hipGetDevice(int* device) SYMLANE_SYMBOL(hipGetDevice);
SYMLANE_EXTERN_C hipError_t hipSetDevice(int device) SYMLANE_SYMBOL(hipSetDevice);
SYMLANE_EXTERN_C hipError_t hipDeviceSynchronize(void) SYMLANE_SYMBOL(hipDeviceSynchronize);
/* Waits for the device and forgets a failed kernel. Memory, streams and events stay. */
SYMLANE_EXTERN_C hipError_t hipDeviceReset(void) SYMLANE_SYMBOL(hipDeviceReset);
SYMLANE_EXTERN_C hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t limit) SYMLANE_SYMBOL(hipDeviceGetLimit);
SYMLANE_EXTERN_C hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value) SYMLANE_SYMBOL(hipDeviceSetLimit);
SYMLANE_EXTERN_C hipError_t hipDeviceCanAccessPeer(int* can, int device, int peer) SYMLANE_SYMBOL(hipDeviceCanAccessPeer);
SYMLANE_EXTERN_C hipError_t hipMemGetInfo(size_t* available, size_t* total) SYMLANE_SYMBOL(hipMemGetInfo);
SYMLANE_EXTERN_C hipError_t hipStreamCreateWithFlags(struct ihipStream_t** stream, uint32_t flags) SYMLANE_SYMBOL(hipStreamCreateWithFlags);
SYMLANE_EXTERN_C hipError_t hipStreamDestroy(struct ihipStream_t* stream) SYMLANE_SYMBOL(hipStreamDestroy);
SYMLANE_EXTERN_C hipError_t hipStreamSynchronize(struct ihipStream_t* stream) SYMLANE_SYMBOL(hipStreamSynchronize);
SYMLANE_EXTERN_C hipError_t hipStreamQuery(struct ihipStream_t* stream) SYMLANE_SYMBOL(hipStreamQuery);
SYMLANE_EXTERN_C hipError_t hipStreamWaitEvent(struct ihipStream_t* stream, struct ihipEvent_t* event, uint32_t flags) SYMLANE_SYMBOL(hipStreamWaitEvent);
SYMLANE_EXTERN_C hipError_t hipLaunchHostFunc(struct ihipStream_t* stream, void (*function)(void*), void* data) SYMLANE_SYMBOL(hipLaunchHostFunc);
SYMLANE_EXTERN_C hipError_t hipEventCreateWithFlags(struct ihipEvent_t** event, uint32_t flags) SYMLANE_SYMBOL(hipEventCreateWithFlags);
SYMLANE_EXTERN_C hipError_t hipEventDestroy(struct ihipEvent_t* event) SYMLANE_SYMBOL(hipEventDestroy);
SYMLANE_EXTERN_C hipError_t hipEventRecord(struct ihipEvent_t* event, struct ihipStream_t* stream) SYMLANE_SYMBOL(hipEventRecord);
SYMLANE_EXTERN_C hipError_t hipEventSynchronize(struct ihipEvent_t* event) SYMLANE_SYMBOL(hipEventSynchronize);
SYMLANE_EXTERN_C hipError_t hipEventQuery(struct ihipEvent_t* event) SYMLANE_SYMBOL(hipEventQuery);
SYMLANE_EXTERN_C hipError_t hipEventElapsedTime(float* milliseconds, struct ihipEvent_t* start, struct ihipEvent_t* stop) SYMLANE_SYMBOL(hipEventElapsedTime);
SYMLANE_EXTERN_C hipError_t hipStreamBeginCapture(struct ihipStream_t* stream, hipStreamCaptureMode mode) SYMLANE_SYMBOL(hipStreamBeginCapture);
SYMLANE_EXTERN_C hipError_t hipStreamEndCapture(struct ihipStream_t* stream, struct ihipGraph** graph) SYMLANE_SYMBOL(hipStreamEndCapture);
SYMLANE_EXTERN_C hipError_t hipStreamIsCapturing(struct ihipStream_t* stream, hipStreamCaptureStatus* status) SYMLANE_SYMBOL(hipStreamIsCapturing);
SYMLANE_EXTERN_C hipError_t hipGraphInstantiateWithFlags(struct hipGraphExec** exec, struct ihipGraph* graph, uint64_t flags) SYMLANE_SYMBOL(hipGraphInstantiateWithFlags);
SYMLANE_EXTERN_C hipError_t hipGraphUpload(struct hipGraphExec* exec, struct ihipStream_t* stream) SYMLANE_SYMBOL(hipGraphUpload);
SYMLANE_EXTERN_C hipError_t hipGraphLaunch(struct hipGraphExec* exec, struct ihipStream_t* stream) SYMLANE_SYMBOL(hipGraphLaunch);
SYMLANE_EXTERN_C hipError_t hipGraphExecDestroy(struct hipGraphExec* exec) SYMLANE_SYMBOL(hipGraphExecDestroy);
SYMLANE_EXTERN_C hipError_t hipGraphDestroy(struct ihipGraph* graph) SYMLANE_SYMBOL(hipGraphDestroy);
SYMLANE_EXTERN_C hipError_t hipMalloc(void** pointer, size_t bytes) SYMLANE_SYMBOL(hipMalloc);
SYMLANE_EXTERN_C hipError_t hipMallocManaged(void** pointer, size_t bytes, uint32_t flags) SYMLANE_SYMBOL(hipMallocManaged);
SYMLANE_EXTERN_C hipError_t hipHostMalloc(void** pointer, size_t bytes, uint32_t flags) SYMLANE_SYMBOL(hipHostMalloc);
SYMLANE_EXTERN_C hipError_t hipFree(void* pointer) SYMLANE_SYMBOL(hipFree);
SYMLANE_EXTERN_C hipError_t hipFreeAsync(void* pointer, struct ihipStream_t* stream) SYMLANE_SYMBOL(hipFreeAsync);
SYMLANE_EXTERN_C hipError_t hipHostFree(void* pointer) SYMLANE_SYMBOL(hipHostFree);
SYMLANE_EXTERN_C hipError_t hipHostRegister(void* pointer, size_t bytes, uint32_t flags) SYMLANE_SYMBOL(hipHostRegister);
SYMLANE_EXTERN_C hipError_t hipHostUnregister(void* pointer) SYMLANE_SYMBOL(hipHostUnregister);
SYMLANE_EXTERN_C hipError_t hipHostGetDevicePointer(void** mapped, void* pointer, uint32_t flags) SYMLANE_SYMBOL(hipHostGetDevicePointer);
SYMLANE_EXTERN_C hipError_t hipPointerGetAttributes(struct hipPointerAttribute* attributes, const void* pointer) SYMLANE_SYMBOL(hipPointerGetAttributes);
SYMLANE_EXTERN_C hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) SYMLANE_SYMBOL(hipMemcpy);
SYMLANE_EXTERN_C hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, struct ihipStream_t* stream) SYMLANE_SYMBOL(hipMemcpyAsync);
SYMLANE_EXTERN_C hipError_t hipMemset(void* to, int value, size_t bytes) SYMLANE_SYMBOL(hipMemset);
SYMLANE_EXTERN_C hipError_t hipMemsetAsync(void* to, int value, size_t bytes, struct ihipStream_t* stream) SYMLANE_SYMBOL(hipMemsetAsync);
/* Records a failure that a header found as the calling thread's last error, and returns its code. */
SYMLANE_EXTERN_C hipError_t symlane_cpu_refuse(hipError_t code, const char* cause);
/* Succeeds if there is such a device. */
SYMLANE_EXTERN_C hipError_t symlane_cpu_check_device(int device);
