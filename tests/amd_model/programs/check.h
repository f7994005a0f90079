#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

inline void check(hipError_t error, int line = __builtin_LINE()) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "line %d: %s\n", line, hipGetErrorName(error));
  std::exit(1);
}

// Zeroed, and reachable by the host and every GPU.
template <typename T>
T* newOnHost(size_t count = 1) {
  T* memory = nullptr;
  check(hipHostMalloc(&memory, count * sizeof(T), hipHostMallocPortable | hipHostMallocCoherent));
  for (size_t index = 0; index < count; index++) memory[index] = T{};
  return memory;
}

// Zeroed. `kind` is one of hipExtMallocWithFlags.
inline unsigned* newOnGpu(int gpu, size_t words, unsigned kind = hipDeviceMallocDefault) {
  void* memory = nullptr;
  check(hipSetDevice(gpu));
  check(hipExtMallocWithFlags(&memory, words * sizeof(unsigned), kind));
  check(hipMemset(memory, 0, words * sizeof(unsigned)));
  check(hipDeviceSynchronize());
  return static_cast<unsigned*>(memory);
}

inline void joinTwoGpus() {
  for (const int gpu : {0, 1}) {
    check(hipSetDevice(gpu));
    check(hipDeviceEnablePeerAccess(1 - gpu, 0));
  }
}

inline void finishTwoGpus() {
  for (const int gpu : {0, 1}) {
    check(hipSetDevice(gpu));
    check(hipDeviceSynchronize());
  }
}
