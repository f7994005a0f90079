// Probes the path between GPUs as kernels use it. Each block is one thread, and serves one peer's `rooms` entry.
#include <symlane/platform/platform.h>

extern "C" __global__ void symlaneProbe(const uint64_t* rooms, uint64_t token, uint32_t slot, uint32_t sum,
                                        uint32_t adds) {
  namespace platform = symlane::platform;
  auto* room = platform::globalPointer<uint64_t>(rooms[blockIdx.x]);
  for (uint32_t done = 0; done < adds; done++) {
    // Waiting for each answer draws the adds out, so that they meet those of the other ranks.
    platform::opaque(platform::fetchAdd(room + sum, 1));
  }
  platform::storeRelaxed(room + slot, token);
}
