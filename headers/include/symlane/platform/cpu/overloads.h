// The C++ forms of the host calls: typed pointers, default arguments, symbols and kernels.
#pragma once

#include <symlane/abi/cpu.h>
#include <symlane/platform/cpu/api.h>

// Programs may include the runtime inside `extern "C"`.
extern "C++" {

#define HIP_SYMBOL(symbol) symbol

template <typename T>
hipError_t hipMalloc(T** pointer, size_t bytes) {
  return hipMalloc((void**)pointer, bytes);
}

template <typename T>
hipError_t hipMallocAsync(T** pointer, size_t bytes, hipStream_t stream) {
  return hipMallocAsync((void**)pointer, bytes, stream);
}

template <typename T>
hipError_t hipMallocManaged(T** pointer, size_t bytes, unsigned flags = hipMemAttachGlobal) {
  return hipMallocManaged((void**)pointer, bytes, flags);
}

template <typename T>
hipError_t hipHostMalloc(T** pointer, size_t bytes, unsigned flags = hipHostMallocDefault) {
  return hipHostMalloc((void**)pointer, bytes, flags);
}

template <typename T>
hipError_t hipHostGetDevicePointer(T** mapped, void* pointer, unsigned flags) {
  return hipHostGetDevicePointer((void**)mapped, pointer, flags);
}

inline hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return hipMemcpyAsync(to, from, bytes, kind, nullptr);
}

inline hipError_t hipMemsetAsync(void* to, int value, size_t bytes) {
  return hipMemsetAsync(to, value, bytes, nullptr);
}
inline hipError_t hipEventRecord(hipEvent_t event) { return hipEventRecord(event, nullptr); }
inline hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event) {
  return hipStreamWaitEvent(stream, event, 0);
}

namespace symlane::cpu {

// Calls `copy` with the address of a part of a __device__ or __constant__ variable.
template <typename T, typename Copy>
hipError_t withinSymbol(T& symbol, size_t offset, size_t bytes, Copy copy) {
  if (offset > sizeof symbol || bytes > sizeof symbol - offset) {
    return symlane_cpu_refuse(hipErrorInvalidValue, "the copy runs past the end of the symbol");
  }
  return copy((char*)symlane_cpu_symbol((const void*)&symbol) + offset);
}

}  // namespace symlane::cpu

// As with the vendors, a `const void*` is the address of a symbol and not itself one. Its size is then unknown.
inline hipError_t hipGetSymbolAddress(void** address, const void* symbol) {
  *address = symlane_cpu_symbol(symbol);
  return hipSuccess;
}

inline hipError_t hipMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset = 0,
                                    hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return hipMemcpy((char*)symlane_cpu_symbol(symbol) + offset, from, bytes, kind);
}

inline hipError_t hipMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset = 0,
                                      hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return hipMemcpy(to, (const char*)symlane_cpu_symbol(symbol) + offset, bytes, kind);
}

inline hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset = 0,
                                         hipMemcpyKind kind = hipMemcpyHostToDevice, hipStream_t stream = nullptr) {
  return hipMemcpyAsync((char*)symlane_cpu_symbol(symbol) + offset, from, bytes, kind, stream);
}

inline hipError_t hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset = 0,
                                           hipMemcpyKind kind = hipMemcpyDeviceToHost, hipStream_t stream = nullptr) {
  return hipMemcpyAsync(to, (const char*)symlane_cpu_symbol(symbol) + offset, bytes, kind, stream);
}

template <typename T>
hipError_t hipGetSymbolAddress(void** address, T& symbol) {
  *address = symlane_cpu_symbol((const void*)&symbol);
  return hipSuccess;
}

template <typename T>
hipError_t hipMemcpyToSymbol(T& symbol, const void* from, size_t bytes, size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return symlane::cpu::withinSymbol(symbol, offset, bytes, [=](void* to) { return hipMemcpy(to, from, bytes, kind); });
}

template <typename T>
hipError_t hipMemcpyFromSymbol(void* to, T& symbol, size_t bytes, size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return symlane::cpu::withinSymbol(symbol, offset, bytes,
                                    [=](void* from) { return hipMemcpy(to, from, bytes, kind); });
}

template <typename T>
hipError_t hipMemcpyToSymbolAsync(T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                  hipMemcpyKind kind = hipMemcpyHostToDevice, hipStream_t stream = nullptr) {
  const auto copy = [=](void* to) { return hipMemcpyAsync(to, from, bytes, kind, stream); };
  return symlane::cpu::withinSymbol(symbol, offset, bytes, copy);
}

template <typename T>
hipError_t hipMemcpyFromSymbolAsync(void* to, T& symbol, size_t bytes, size_t offset = 0,
                                    hipMemcpyKind kind = hipMemcpyDeviceToHost, hipStream_t stream = nullptr) {
  const auto copy = [=](void* from) { return hipMemcpyAsync(to, from, bytes, kind, stream); };
  return symlane::cpu::withinSymbol(symbol, offset, bytes, copy);
}

// Every kernel may use all the shared memory without asking.
template <typename Kernel>
hipError_t hipFuncSetAttribute(Kernel, hipFuncAttribute attribute, int value) {
  if (attribute == hipFuncAttributeMaxDynamicSharedMemorySize && (value < 0 || value > SYMLANE_CPU_MAX_SHARED_BYTES)) {
    return symlane_cpu_refuse(hipErrorInvalidValue, "a block has at most 227 KiB of dynamic shared memory");
  }
  return hipSuccess;
}

template <typename Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int threads, size_t sharedBytes) {
  if (blocks == nullptr || threads < 1) return symlane_cpu_refuse(hipErrorInvalidValue, "no result, or no threads");
  const bool fits = threads <= SYMLANE_CPU_MAX_THREADS && sharedBytes <= SYMLANE_CPU_MAX_SHARED_BYTES;
  const int byThreads = fits ? SYMLANE_CPU_THREADS_PER_MULTIPROCESSOR / threads : 0;
  const int most = SYMLANE_CPU_RESIDENT_BLOCKS / SYMLANE_CPU_MULTIPROCESSORS;
  *blocks = byThreads < most ? byThreads : most;
  return hipSuccess;
}
}
