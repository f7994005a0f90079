// A mock for libamdhip64, on the real header. MOCK_VERSION (700, 714, ...) picks a release's behaviour.
// It is for releases that the AMD model cannot run, and for rules that a real runtime would not report.
// Calls that wait for the whole device are left out, so a library that makes one gets an error.
#include <hip/hip_runtime_api.h>

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <utility>

#include "controls.h"
#include "model.h"

using namespace model;

namespace {

constexpr int kUncached = 0x40000000;
const int version = setting("VERSION", 700);
thread_local int current = 0;
thread_local hipStreamCaptureMode captureMode = hipStreamCaptureModeGlobal;
thread_local hipError_t lastError = hipSuccess;

uintptr_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }
Event& eventOf(hipEvent_t event) { return *reinterpret_cast<Event*>(event); }
hipError_t refuse(hipError_t error) { return lastError = error; }

// Runs a call that a capture would forbid in the default mode.
template <typename Body>
hipError_t call(Body body) {
  const auto held = lock();
  require(!capturing || captureMode == hipStreamCaptureModeRelaxed, "the call invalidates a capture");
  body();
  return hipSuccess;
}

template <typename Pointer, typename Body>
hipError_t give(Pointer* out, Body body) {
  return call([&] { *out = reinterpret_cast<Pointer>(body()); });
}

void checkProperties(const hipMemAllocationProp* properties) {
  require(properties->location.type == hipMemLocationTypeDevice, "memory must be on a device");
  require(properties->location.id == current, "the runtime allocates on the current device, whatever the location");
}

constexpr uintptr_t kProbe = 0x100;

// Does what kernels/probe.hip would. With MOCK_LOSE_ADDS=1, one add of each block is lost.
void probe(unsigned blocks, void** arguments) {
  const auto word = [&](int index) { return *static_cast<const uint32_t*>(arguments[index]); };
  const uint64_t* rooms = *static_cast<uint64_t**>(arguments[0]);
  for (unsigned block = 0; block < blocks; block++) {
    const auto at = [&](uint32_t index) {
      return reinterpret_cast<uint64_t*>(reach(current, rooms[block] + index * sizeof(uint64_t), sizeof(uint64_t)));
    };
    std::memcpy(at(word(2)), arguments[1], sizeof(uint64_t));
    __atomic_fetch_add(at(word(3)), word(4) - setting("LOSE_ADDS", 0), __ATOMIC_RELAXED);
  }
}

// What an imported handle has beyond others.
struct Import {
  // 7.14 keeps the caller's own descriptor, and closes it with the allocation.
  int kept = -1;
  int holders = 1;
};
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): without memory the test may end
auto& imports = *new std::map<Handle, Import>;

void letGo(Handle handle) {
  const auto import = imports.find(handle);
  if (import == imports.end() || --import->second.holders > 0) return;
  if (import->second.kept >= 0) {
    require(isDescriptorOf(import->second.kept, handle), "an imported descriptor must outlast its mappings");
    close(import->second.kept);
  }
  // Before 7.1, HSA's reference is left.
  if (version >= 701) release(handle);
  imports.erase(import);
}

}  // namespace

void standInSetDevice(int device) { current = device; }

int standInDevice() {
  require(captureMode == hipStreamCaptureModeGlobal, "the thread's capture mode was not put back");
  require(lastError == hipSuccess, "an error was left for the program to find");
  return current;
}

hipError_t hipGetDeviceCount(int* count) { return *count = kDevices, hipSuccess; }
hipError_t hipRuntimeGetVersion(int* out) {
  return *out = version / 100 * 10000000 + version % 100 * 100000, hipSuccess;
}
hipError_t hipGetDevice(int* device) { return *device = current, hipSuccess; }
hipError_t hipGetLastError() { return std::exchange(lastError, hipSuccess); }
const char* hipGetErrorName(hipError_t error) { return error == hipErrorOutOfMemory ? "hipErrorOutOfMemory" : "other"; }

hipError_t hipSetDevice(int device) {
  require(device >= 0 && device < kDevices, "there is no such device");
  return current = device, hipSuccess;
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return std::swap(*mode, captureMode), hipSuccess;
}

// Every card has the same UUID, as consumer cards do.
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
  *properties = {};
  std::snprintf(properties->name, sizeof properties->name, "Mock GPU");
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "gfx942:sramecc+:xnack-");
  properties->multiProcessorCount = 304;
  properties->maxThreadsPerMultiProcessor = 2048;
  properties->warpSize = 64;
  return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char* id, int size, int device) {
  return std::snprintf(id, size, "FFFF:%02X:00.0", 0xa0 + device), hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
  require(attribute == hipDeviceAttributeVirtualMemoryManagementSupported, "the mock has no such attribute");
  return *value = 1, hipSuccess;
}

// With MOCK_ISLAND=2, devices reach each other only in pairs.
hipError_t hipDeviceCanAccessPeer(int* can, int device, int peer) {
  const int island = setting("ISLAND", kDevices);
  return *can = device != peer && device / island == peer / island, hipSuccess;
}

hipError_t hipDeviceGetP2PAttribute(int* value, hipDeviceP2PAttr attribute, int device, int peer) {
  require(attribute == hipDevP2PAttrNativeAtomicSupported && device != peer, "only links have this attribute");
  return *value = setting("PEER_ATOMICS", 1), hipSuccess;
}

hipError_t hipMemGetAllocationGranularity(size_t* unit, const hipMemAllocationProp* properties,
                                          hipMemAllocationGranularity_flags) {
  return checkProperties(properties), *unit = kGranularity, hipSuccess;
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t size, const hipMemAllocationProp* properties,
                        unsigned long long flags) {
  checkProperties(properties);
  const bool uncached = static_cast<int>(properties->type) == kUncached;
  if (flags != 0 || (properties->type != hipMemAllocationTypePinned && !uncached)) return refuse(hipErrorInvalidValue);
  if (size > size_t{64} << 30) return refuse(hipErrorOutOfMemory);
  return give(handle, [&] {
    uncachedAllocations += uncached && version >= 713;
    return create(current, size, properties->requestedHandleType == hipMemHandleTypePosixFileDescriptor);
  });
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return call([&] { imports.count(number(handle)) == 1 ? letGo(number(handle)) : release(number(handle)); });
}

hipError_t hipMemExportToShareableHandle(void* out, hipMemGenericAllocationHandle_t handle,
                                         hipMemAllocationHandleType type, unsigned long long flags) {
  require(type == hipMemHandleTypePosixFileDescriptor && flags == 0, "only descriptors can be exported");
  return call([&] { *static_cast<int*>(out) = exportDescriptor(number(handle), version == 714); });
}

hipError_t hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t* handle, void* shared,
                                           hipMemAllocationHandleType type) {
  require(type == hipMemHandleTypePosixFileDescriptor, "only descriptors can be imported");
  const bool byValue = number(shared) < 1 << 20;
  require(byValue == (version >= 701), "a descriptor is passed by address before 7.1, and by value from then on");
  return give(handle, [&] {
    const int descriptor = byValue ? static_cast<int>(number(shared)) : *static_cast<int*>(shared);
    return imports.emplace(importDescriptor(descriptor), Import{version == 714 ? descriptor : -1}).first->first;
  });
}

hipError_t hipMemAddressReserve(void** address, size_t size, size_t alignment, void*, unsigned long long) {
  return give(address, [&] { return keepsAddresses = true, reserve(size, alignment); });
}

hipError_t hipMemMap(void* address, size_t size, size_t offset, hipMemGenericAllocationHandle_t handle,
                     unsigned long long) {
  return call([&] {
    map(number(address), size, offset, number(handle));
    if (imports.count(number(handle)) == 1) imports[number(handle)].holders++;
  });
}

// From 7.0 to 7.2 the size must be that of the first mappings in the whole reservation, wherever `address` lies.
hipError_t hipMemSetAccess(void* address, size_t size, const hipMemAccessDesc* access, size_t /*count*/) {
  const auto held = lock();
  size_t sum = 0;
  for (const Mapping* mapping : mappingsBeside(number(address))) sum += sum < size ? mapping->size : 0;
  if (version <= 702 && sum != size) return refuse(hipErrorInvalidValue);
  return call([&] { allow(number(address), size, access->location.id, access->flags != hipMemAccessFlagsProtNone); });
}

hipError_t hipMemUnmap(void* address, size_t size) {
  return call([&] {
    const Mapping* mapping = mappingAt(number(address));
    const Handle handle = mapping == nullptr ? 0 : mapping->handle;
    unmap(number(address), size);
    letGo(handle);
  });
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* size, hipDeviceptr_t address) {
  const auto held = lock();
  const Mapping* mapping = mappingAt(number(address));
  if (mapping == nullptr) return refuse(hipErrorNotFound);
  return *base = reinterpret_cast<void*>(mapping->base), *size = mapping->size, hipSuccess;
}

hipError_t hipMemGetAccess(unsigned long long* flags, const hipMemLocation* location, void* address) {
  const auto held = lock();
  const Mapping* mapping = mappingAt(number(address));
  if (mapping == nullptr || mapping->handle == 0) return refuse(hipErrorInvalidValue);
  return *flags = mapping->allowed.count(location->id) * hipMemAccessFlagsProtReadWrite, hipSuccess;
}

hipError_t hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t* handle, void* address) {
  return give(handle, [&] {
    const Mapping* mapping = mappingAt(number(address));
    require(mapping != nullptr && mapping->handle != 0, "the runtime crashes when asked to retain plain memory");
    return retain(number(address), version >= 713);
  });
}

hipError_t hipHostMalloc(void** address, size_t size, unsigned flags) {
  require((flags & hipHostMallocCoherent) != 0, "running kernels see the host's stores only in coherent memory");
  return give(address, [&] { return allocatePlain(-1, size); });
}

hipError_t hipExtMallocWithFlags(void** address, size_t size, unsigned) {
  return give(address, [&] { return allocatePlain(current, size); });
}

hipError_t hipExtStreamCreateWithCUMask(hipStream_t* stream, uint32_t words, const uint32_t* mask) {
  require(words == 10 && mask[words - 1] == ~0U, "the mask must name all compute units");
  return give(stream, [] { return createStream(current); });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  require(flags == hipStreamNonBlocking, "a blocking stream waits for the default stream");
  return give(stream, [] { return createStream(current); });
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return call([&] { destroyStream(number(stream)); });
}

hipError_t hipStreamQuery(hipStream_t stream) {
  bool idle = false;
  return (void)call([&] { idle = isIdle(number(stream)); }), idle ? hipSuccess : hipErrorNotReady;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return call([&] { drain(number(stream)); });
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id) {
  const auto held = lock();
  *id = captureId(number(stream));
  return *status = *id == 0 ? hipStreamCaptureStatusNone : hipStreamCaptureStatusActive, hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  require(mode == hipStreamCaptureModeRelaxed, "any other mode of capture forbids the program some calls");
  return call([&] { beginCapture(number(stream)); });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return give(graph, [&] { return endCapture(number(stream)); });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* ready, hipGraph_t graph, unsigned long long) {
  return give(ready, [&] { return instantiate(number(graph)); });
}

hipError_t hipGraphLaunch(hipGraphExec_t ready, hipStream_t stream) {
  return call([&] { launchGraph(current, number(ready), number(stream)); });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return call([&] { destroyGraph(number(graph)); });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t ready) {
  return call([&] { destroyGraph(number(ready)); });
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t size, hipMemcpyKind kind, hipStream_t stream) {
  require(kind == hipMemcpyDefault, "the library leaves the kind of a copy to the runtime");
  return call([&] { copy(current, number(stream), number(to), number(from), size); });
}

hipError_t hipMemsetAsync(void* to, int byte, size_t size, hipStream_t stream) {
  const auto fill = [=, device = current] { std::memset(reach(device, number(to), size), byte, size); };
  return call([&] { enqueue(current, number(stream), fill); });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return give(event, [&] { return new Event{current, (flags & hipEventDisableTiming) == 0}; });
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return call([&] { delete &eventOf(event); });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return call([&] { eventOf(event).record(current, number(stream)); });
}

hipError_t hipEventQuery(hipEvent_t event) {
  bool reached = false;
  return (void)call([&] { reached = *eventOf(event).reached; }), reached ? hipSuccess : hipErrorNotReady;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return call([&] {
    if (!*eventOf(event).reached) drain(eventOf(event).stream);
  });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) {
  return call([&] { eventOf(event).holdBack(number(stream)); });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  return call([&] { *milliseconds = eventOf(end).millisecondsSince(eventOf(start)); });
}

// A module is its device plus one, and so is each of its functions but the probe.
hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  const auto startsWith = [&](const char* magic) { return std::memcmp(image, magic, std::strlen(magic)) == 0; };
  require(startsWith("__CLANG_OFFLOAD_BUNDLE__") || startsWith("CCOB") || startsWith("\177ELF"), "not a code object");
  return give(module, [] { return uintptr_t{1} + current; });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return give(function, [&] { return number(module) + (std::strcmp(name, "symlaneProbe") == 0 ? kProbe : 0); });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                                 unsigned by, unsigned bz, unsigned, hipStream_t stream, void** arguments,
                                 void** extra) {
  require(number(function) % kProbe == uintptr_t{1} + current, "a kernel must be launched on its module's device");
  require(gx * gy * gz > 0 && bx * by * bz > 0 && bx * by * bz <= 1024, "the launch has no valid shape");
  require((arguments == nullptr) != (extra == nullptr), "arguments are passed in exactly one way");
  if (number(function) > kProbe) return call([&] { probe(gx, arguments); });
  return call([&] { enqueue(current, number(stream), [] {}), launches++; });
}
