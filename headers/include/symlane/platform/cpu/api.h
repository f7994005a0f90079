/* HIP's host calls on the CPU. The library has the basic ones; the others are written here in terms of those.
 * Valid C. */
#pragma once
/* NOLINTBEGIN(modernize-use-nullptr): C has none */

#include <string.h>

#include <symlane/abi/cpu_runtime.h>

typedef struct ihipStream_t* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;
typedef struct ihipGraph* hipGraph_t;
typedef struct hipGraphExec* hipGraphExec_t;
typedef struct hipGraphNode* hipGraphNode_t;
typedef void (*hipHostFn_t)(void* data);

#define hipStreamLegacy ((hipStream_t)1)
#define hipStreamPerThread ((hipStream_t)2)
#define hipStreamDefault 0u
#define hipEventDefault 0u
#define hipHostMallocDefault 0u
#define hipHostMallocPortable 1u
#define hipHostMallocMapped 2u
#define hipHostMallocWriteCombined 4u
#define hipHostMallocCoherent 0x40000000u
#define hipHostRegisterDefault 0u
#define hipHostRegisterPortable 1u
#define hipHostRegisterMapped 2u
#define hipMemAttachGlobal 1u
#define hipErrorMemoryAllocation hipErrorOutOfMemory
#define hipErrorInvalidResourceHandle hipErrorInvalidHandle

static inline hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, 0); }
static inline hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, 0); }

/* There is one priority, to which every other is clamped. */
static inline hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = 0;
  return hipSuccess;
}

static inline hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  (void)priority;
  return hipStreamCreateWithFlags(stream, flags);
}

static inline hipError_t hipGraphInstantiate(hipGraphExec_t* exec, hipGraph_t graph, hipGraphNode_t* errorNode,
                                             char* log, size_t logBytes) {
  if (errorNode) *errorNode = NULL;
  if (log && logBytes > 0) *log = '\0';
  return hipGraphInstantiateWithFlags(exec, graph, 0);
}

/* The memory exists at once, which is early enough for any stream. */
static inline hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t stream) {
  hipStreamCaptureStatus status;
  const hipError_t error = hipStreamIsCapturing(stream, &status);
  if (error != hipSuccess) return error;
  if (status == hipStreamCaptureStatusNone) return hipMalloc(pointer, bytes);
  return symlane_cpu_refuse(hipErrorStreamCaptureUnsupported, "the CPU platform's graphs cannot allocate memory");
}

/* Devices share all memory. */
static inline hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  return flags == 0 ? symlane_cpu_check_device(peer) : symlane_cpu_refuse(hipErrorInvalidValue, "flags must be 0");
}

static inline hipError_t hipMemcpyPeerAsync(void* to, int toDevice, const void* from, int fromDevice, size_t bytes,
                                            hipStream_t stream) {
  hipError_t error = symlane_cpu_check_device(toDevice);
  if (error == hipSuccess) error = symlane_cpu_check_device(fromDevice);
  return error == hipSuccess ? hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToDevice, stream) : error;
}

static inline hipError_t hipMemcpyPeer(void* to, int toDevice, const void* from, int fromDevice, size_t bytes) {
  const hipError_t error = hipMemcpyPeerAsync(to, toDevice, from, fromDevice, bytes, NULL);
  return error == hipSuccess ? hipStreamSynchronize(NULL) : error;
}

static inline hipError_t hipMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                                          size_t height, hipMemcpyKind kind, hipStream_t stream) {
  hipError_t error = hipSuccess;
  if (width > toPitch || width > fromPitch) return symlane_cpu_refuse(hipErrorInvalidValue, "a row exceeds its pitch");
  for (size_t row = 0; row < height && error == hipSuccess; row++) {
    error = hipMemcpyAsync((char*)to + row * toPitch, (const char*)from + row * fromPitch, width, kind, stream);
  }
  return error;
}

static inline hipError_t hipMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                                     size_t height, hipMemcpyKind kind) {
  const hipError_t error = hipMemcpy2DAsync(to, toPitch, from, fromPitch, width, height, kind, NULL);
  return error == hipSuccess ? hipStreamSynchronize(NULL) : error;
}

#include <symlane/platform/cpu/properties.h>

#ifdef __cplusplus
#include <symlane/platform/cpu/overloads.h>
#endif
/* NOLINTEND(modernize-use-nullptr) */
