// A mock for libcuda, on the real header, with GPUs that have multicast.
//
// The switch has MOCK_MULTICAST_SLOTS objects, and like the real one says so only at an object's first bind.
// MOCK_FAIL_CREATE=1 refuses every object; MOCK_FAIL_JOIN and MOCK_FAIL_BIND name a device that is always refused.
// With MOCK_FABRIC=1 the program's own memory has only a fabric handle, and with 2 no other process may import that.
#include <cuda.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "controls.h"
#include "memory_operations.h"
#include "model.h"
#include "mover.h"

using namespace model;

namespace {

// A context is its device plus one, and so are its modules and functions. The mover's function also has this bit.
constexpr uintptr_t kMover = 256;
thread_local std::vector<int> contexts;
thread_local CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
// The library's streams that have had no work yet. An event counts as work only if it is timed.
std::set<Handle> withoutQueue;
// What cuMemCreate made, which only the library calls.
std::set<Handle> created;

uintptr_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }
Event& eventOf(CUevent event) { return *reinterpret_cast<Event*>(event); }

int current() {
  require(!contexts.empty(), "the call needs a current context");
  return contexts.back();
}

// Runs a call that needs a context, and that a capture would forbid in the default mode.
template <typename Body>
CUresult call(Body body) {
  const auto held = lock();
  current();
  require(!capturing || captureMode == CU_STREAM_CAPTURE_MODE_RELAXED, "the call invalidates a capture");
  body();
  return CUDA_SUCCESS;
}

template <typename Pointer, typename Body>
CUresult give(Pointer* out, Body body) {
  return call([&] { *out = reinterpret_cast<Pointer>(body()); });
}

Object& multicastObject(CUmemGenericAllocationHandle handle) {
  require(object(handle)->members != 0, "the handle is not a multicast object");
  return *object(handle);
}

// An object keeps its slot until its last release.
bool takeSlot(const std::shared_ptr<Object>& team) {
  static auto& slots = *new std::vector<std::weak_ptr<Object>>;
  slots.erase(std::remove_if(slots.begin(), slots.end(), [](const auto& slot) { return slot.expired(); }), slots.end());
  if (std::any_of(slots.begin(), slots.end(), [&](const auto& slot) { return slot.lock() == team; })) return true;
  if (slots.size() == static_cast<size_t>(setting("MULTICAST_SLOTS", 128))) return false;
  return slots.push_back(team), true;
}

}  // namespace

void standInSetDevice(int device) { contexts = {device}; }

int standInDevice() {
  require(captureMode == CU_STREAM_CAPTURE_MODE_GLOBAL, "the thread's capture mode was not put back");
  require(contexts.size() == 1, "a context was left on the thread's stack");
  return current();
}

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = kDevices, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int size, CUdevice) { return std::snprintf(name, size, "Mock GPU"), CUDA_SUCCESS; }
CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice device) {
  return std::snprintf(id, size, "FFFF:%02X:00.0", device), CUDA_SUCCESS;
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return *uuid = {{static_cast<char>(device)}}, CUDA_SUCCESS; }
CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) { return *can = device != peer, CUDA_SUCCESS; }
CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice device, CUdevice peer) {
  require(attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED && device != peer,
          "only links have this attribute");
  return *value = setting("PEER_ATOMICS", 1), CUDA_SUCCESS;
}
CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) { return *mode = CU_MODULE_EAGER_LOADING, CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult, const char** name) { return *name = "a refusal of the mock", CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  const std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED, 1},
  };
  return *value = values.count(attribute) == 1 ? values.at(attribute) : 0, CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return *context = reinterpret_cast<CUcontext>(uintptr_t{1} + device), CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* active) { return *active = 1, CUDA_SUCCESS; }
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return *id = number(context) + size_t{kDevices} * resets, CUDA_SUCCESS;
}
CUresult cuCtxGetDevice(CUdevice* device) { return *device = current(), CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext context) {
  return contexts.push_back(static_cast<int>(number(context)) - 1), CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext*) { return current(), contexts.pop_back(), CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return contexts.clear(), cuCtxPushCurrent(context); }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return std::swap(*mode, captureMode), CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return *context = reinterpret_cast<CUcontext>(contexts.empty() ? 0 : uintptr_t{1} + current()), CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(size_t* unit, const CUmemAllocationProp*, CUmemAllocationGranularity_flags) {
  return *unit = kGranularity, CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* properties,
                     unsigned long long) {
  if (size > size_t{64} << 30) return CUDA_ERROR_OUT_OF_MEMORY;
  const bool shareable = properties->requestedHandleTypes == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  return call([&] { *handle = *created.insert(create(properties->location.id, size, shareable)).first; });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call([&] { release(handle); });
}

// A fabric handle is the path of the exporter's file.
CUresult cuMemExportToShareableHandle(void* out, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type,
                                      unsigned long long) {
  const auto held = lock();
  const bool isFabric = setting("FABRIC", 0) != 0 && created.count(handle) == 0 && object(handle)->members == 0;
  if (isFabric != (type == CU_MEM_HANDLE_TYPE_FABRIC)) return CUDA_ERROR_INVALID_VALUE;
  if (!isFabric) return call([&] { *static_cast<int*>(out) = exportDescriptor(handle); });
  const int file = object(handle)->descriptor;
  return call(
      [&] { std::snprintf(static_cast<char*>(out), sizeof(CUmemFabricHandle), "/proc/%d/fd/%d", getpid(), file); });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* shared,
                                        CUmemAllocationHandleType type) {
  if (type != CU_MEM_HANDLE_TYPE_FABRIC)
    return call([&] { *handle = importDescriptor(static_cast<int>(number(shared))); });
  if (setting("FABRIC", 0) == 2) return CUDA_ERROR_NOT_PERMITTED;
  return call([&] {
    const int file = open(static_cast<const char*>(shared), O_RDWR | O_CLOEXEC);
    *handle = importDescriptor(file);
    close(file);
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment, CUdeviceptr, unsigned long long) {
  return call([&] { *address = reserve(size, alignment); });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
  return call([&] { unreserve(address, size); });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long) {
  return call([&] { map(address, size, offset, handle); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* access, size_t) {
  return call([&] { allow(address, size, access->location.id, access->flags != CU_MEM_ACCESS_FLAGS_PROT_NONE); });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return call([&] { unmap(address, size); });
}

// The real driver gives no base for memory on the host.
CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  const auto held = lock();
  const Mapping* mapping = mappingAt(address);
  if (mapping == nullptr) return CUDA_ERROR_NOT_FOUND;
  return call([&] { *base = mapping->object->onHost ? 0 : mapping->base, *size = mapping->size; });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle) {
  return call([&] {
    const auto memory = object(handle);
    *properties = {};
    properties->location.type = memory->onHost ? CU_MEM_LOCATION_TYPE_HOST_NUMA : CU_MEM_LOCATION_TYPE_DEVICE;
    properties->location.id = memory->onHost ? 0 : memory->device;
    if (memory->shareable) properties->requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* address) {
  const auto held = lock();
  const Mapping* mapping = mappingAt(number(address));
  if (mapping == nullptr || mapping->handle == 0) return CUDA_ERROR_INVALID_VALUE;
  return call([&] { *handle = retain(number(address), true); });
}

CUresult cuMulticastGetGranularity(size_t* unit, const CUmulticastObjectProp*, CUmulticastGranularity_flags) {
  return *unit = kGranularity, CUDA_SUCCESS;
}

CUresult cuMulticastCreate(CUmemGenericAllocationHandle* handle, const CUmulticastObjectProp* properties) {
  require(properties->numDevices >= 2 && properties->flags == 0, "a multicast object needs two devices, and no flags");
  require(properties->handleTypes == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, "the object must be shareable");
  if (setting("FAIL_CREATE", 0) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
  return call([&] { *handle = createMulticast(properties->numDevices, properties->size); });
}

CUresult cuMulticastAddDevice(CUmemGenericAllocationHandle handle, CUdevice device) {
  if (setting("FAIL_JOIN", -1) == device) return CUDA_ERROR_ILLEGAL_STATE;
  return call([&] {
    Object& team = multicastObject(handle);
    require(team.joined.size() < team.members && team.joined.insert(device).second, "each member is added once");
  });
}

CUresult cuMulticastBindMem(CUmemGenericAllocationHandle handle, size_t at, CUmemGenericAllocationHandle memoryHandle,
                            size_t offset, size_t size, unsigned long long flags) {
  const auto held = lock();
  if (setting("FAIL_BIND", -1) == current()) return CUDA_ERROR_SYSTEM_NOT_READY;
  if (!takeSlot(object(handle))) return CUDA_ERROR_OUT_OF_MEMORY;
  return call([&] {
    Object& team = multicastObject(handle);
    const auto memory = object(memoryHandle);
    require(team.joined.size() == team.members, "a bind blocks until every device has been added");
    require(team.joined.count(memory->device) == 1 && memory->shareable,
            "the memory must be a member's, and shareable");
    require(offset % kGranularity == 0 && size <= memory->size - offset,
            "the range must be aligned, within the memory");
    require((at | size) % kGranularity == 0 && size > 0 && at + size <= team.size && flags == 0,
            "the part must be aligned, within the object");
    for (const auto& [where, other] : team.bindings) {
      require(where.first != memory->device || where.second + other.size <= at || at + size <= where.second,
              "a member binds each part once");
    }
    team.bindings[{memory->device, at}] = {memory, offset, size};
  });
}

CUresult cuMulticastUnbind(CUmemGenericAllocationHandle handle, CUdevice device, size_t at, size_t size) {
  return call([&] {
    Object& team = multicastObject(handle);
    const auto binding = team.bindings.find({device, at});
    require(binding != team.bindings.end() && binding->second.size == size, "an unbind must match its bind");
    team.bindings.erase(binding);
  });
}

CUresult cuMemHostAlloc(void** address, size_t size, unsigned) {
  return give(address, [&] { return allocatePlain(-1, size); });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return call([&] { *address = allocatePlain(current(), size); });
}

CUresult cuCtxGetStreamPriorityRange(int* lowest, int* highest) { return *lowest = 0, *highest = -5, CUDA_SUCCESS; }

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int) {
  require(flags == CU_STREAM_NON_BLOCKING, "a blocking stream waits for the default stream");
  return give(stream, [] { return *withoutQueue.insert(createStream(current())).first; });
}

CUresult cuStreamDestroy(CUstream stream) {
  return call([&] { destroyStream(number(stream)); });
}

CUresult cuStreamQuery(CUstream stream) {
  bool idle = false;
  return call([&] { idle = isIdle(number(stream)); }), idle ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call([&] { drain(number(stream)); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  const auto held = lock();
  *status = captureId(number(stream)) == 0 ? CU_STREAM_CAPTURE_STATUS_NONE : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph*,
                                const CUgraphNode**, const CUgraphEdgeData**, size_t*) {
  return call([&] { *id = captureId(number(stream)); }), cuStreamIsCapturing(stream, status);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  require(mode == CU_STREAM_CAPTURE_MODE_RELAXED, "any other mode of capture forbids the program some calls");
  return call([&] { beginCapture(number(stream)); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return give(graph, [&] { return endCapture(number(stream)); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph, unsigned long long) {
  return give(ready, [&] { return instantiate(number(graph)); });
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
  return call([&] { launchGraph(current(), number(ready), number(stream)); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call([&] { destroyGraph(number(graph)); });
}

CUresult cuGraphExecDestroy(CUgraphExec ready) {
  return call([&] { destroyGraph(number(ready)); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return call([&] {
    require(withoutQueue.count(number(stream)) == 0, "a stream must take its hardware queue when it is made");
    // A copy may go on from one mapping into the next, and those change only at multiples of the granularity.
    for (size_t done = 0, part = 0; done < size; done += part) {
      part = std::min<size_t>(
          {size - done, kGranularity - (to + done) % kGranularity, kGranularity - (from + done) % kGranularity});
      copy(current(), number(stream), to + done, from + done, part);
    }
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream) {
  const auto fill = [=, device = current()] { std::memset(reach(device, to, size), byte, size); };
  return call([&] { enqueue(current(), number(stream), fill); });
}

CUresult cuMemHostRegister(void* start, size_t size, unsigned flags) {
  require((flags & CU_MEMHOSTREGISTER_DEVICEMAP) != 0, "devices reach only memory that is registered as mapped");
  return call([&] { require(registered.emplace(number(start), size).second, "the memory is registered already"); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* start, unsigned flags) {
  return call([&] {
    require(flags == 0 && registered.count(number(start)) == 1, "the memory is not registered");
    *address = number(start) | kAsDevice;
  });
}

CUresult cuStreamBatchMemOp(CUstream stream, unsigned count, CUstreamBatchMemOpParams* operations, unsigned flags) {
  require(count > 0 && count < 256 && flags == 0, "a batch has 1 to 255 operations, and no flags");
  return call([&] {
    for (unsigned i = 0; i < count; i++) queueMemoryOperation(current(), number(stream), operations[i]);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return give(event, [&] { return new Event{current(), (flags & CU_EVENT_DISABLE_TIMING) == 0}; });
}

CUresult cuEventDestroy(CUevent event) {
  return call([&] { delete &eventOf(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call([&] {
    eventOf(event).record(current(), number(stream));
    if (eventOf(event).timed) withoutQueue.erase(number(stream));
  });
}

CUresult cuEventQuery(CUevent event) {
  bool reached = false;
  return call([&] { reached = *eventOf(event).reached; }), reached ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  return call([&] {
    if (!*eventOf(event).reached) drain(eventOf(event).stream);
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return call([&] { eventOf(event).holdBack(number(stream)); });
}

// Drivers before CUDA 12.8 have only this first version.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return call([&] { *milliseconds = eventOf(end).millisecondsSince(eventOf(start)); });
}

CUresult cuModuleLoadData(CUmodule* module, const void*) {
  return give(module, [] { return uintptr_t{1} + current(); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return give(function, [&] { return number(module) | (std::strcmp(name, "symlaneDoJobs") == 0 ? kMover : 0); });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction) {
  require(attribute == CU_FUNC_ATTRIBUTE_PTX_VERSION, "the mock knows only a function's target");
  return call([&] { *value = 90; });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return call([&] { *id = number(stream); });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction f, void** kernelParams, void**) {
  require(number(f) % kMover == uintptr_t{1} + current(), "a kernel must be launched in its module's context");
  if (number(f) >= kMover)
    return call([&] { runMover(current(), *static_cast<symlaneMoverLaunch*>(kernelParams[0]), config->gridDimX); });
  return call([&] { enqueue(current(), number(config->hStream), [] {}), launches++; });
}
