// Checks that kernels make, and the data that they check.
#pragma once

#include <hip/hip_runtime.h>

#include <cstddef>
#include <cstdint>

namespace conformance {

// How many device checks failed, and the first of them. It lives in device memory; `Rank::finish` reports it.
struct Findings {
  unsigned failures, line, block, thread;
  unsigned long long got, wanted;
  unsigned alwaysZero;
};

// Every kernel takes one, named `probe`, as its first parameter. `Rank::launch` supplies it.
struct Probe {
  Findings* findings;

  __device__ void fail(unsigned line, uint64_t got, uint64_t wanted) const {
    if (atomicAdd(&findings->failures, 1U) != 0) return;
    findings->line = line;
    findings->block = blockIdx.x;
    findings->thread = threadIdx.x;
    findings->got = got;
    findings->wanted = wanted;
  }
  __device__ void equal(unsigned line, uint64_t got, uint64_t wanted) const {
    if (got != wanted) fail(line, got, wanted);
  }
  // Makes this thread late. Each turn is an atomic, which takes time on a GPU and lets other lanes run on the CPU.
  __device__ void dawdle(unsigned turns) const {
    for (unsigned turn = 0; turn < turns;) turn += 1 + atomicAdd(&findings->alwaysZero, 0U);
  }
};

#define DEVICE_EXPECT_EQ(got, wanted) probe.equal(__LINE__, (uint64_t)(got), (uint64_t)(wanted))
#define DEVICE_EXPECT(condition) DEVICE_EXPECT_EQ(bool(condition), true)

// A word that differs for every (a, b, c), so data from the wrong rank, round or place never passes for right.
__host__ __device__ inline uint64_t stamp(uint64_t a, uint64_t b = 0, uint64_t c = 0) {
  uint64_t x = (a + 1) * 0x9e3779b97f4a7c15ULL + (b + 1) * 0xc2b2ae3d27d4eb4fULL + (c + 1) * 0x165667b19e3779f9ULL;
  x = (x ^ (x >> 31)) * 0xd6e8feb86659fd93ULL;
  return x ^ (x >> 29);
}

// What memory holds before anything is sent to it.
constexpr uint8_t kUntouched = 0xee;
constexpr uint64_t kUntouchedWord = 0xeeeeeeeeeeeeeeeeULL;

// Byte `index` of the stream that `seed` names. It is never `kUntouched`.
__host__ __device__ inline uint8_t patternByte(uint64_t seed, uint64_t index) {
  const auto byte = uint8_t(stamp(seed, index / 8) >> (index % 8 * 8));
  return byte == kUntouched ? 0x11 : byte;
}

}  // namespace conformance
