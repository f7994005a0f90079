#pragma once

#include <cstdint>
#include <ctime>

namespace amd_model {

constexpr uint64_t kMicrosecond = 1000;
constexpr uint64_t kMillisecond = 1000 * kMicrosecond;
constexpr uint64_t kSecond = 1000 * kMillisecond;

inline uint64_t nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

constexpr uint64_t kGpuTicksPerSecond = 100'000'000;

inline uint64_t gpuTicks() { return nanoseconds() / (kSecond / kGpuTicksPerSecond); }

}  // namespace amd_model
