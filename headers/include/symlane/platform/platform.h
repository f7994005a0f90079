// The few operations in which platforms differ. Each `primitives.h` defines all of these in `symlane::platform`.
//
// Threads    LaneMask, kWidestWave, kLockstep, waveSize(), laneId(), activeLanes(), ballot(mask, bit),
//            shuffle(mask, word, lane), syncLanes(mask), syncWaves(id, waves), initWaveBarriers(), endThread(),
//            stopKernel(message, rest), and trapIf(stop), for which the host prints the message and after which the
//            thread may run on for a moment;
//            nameCall(call), for the platform that can report a deadlock
// Atomics    loadRelaxed, loadAcquire, storeRelaxed, storeRelease, addRelaxed (no result), fetchAdd, fetchOr,
//            exchange and compareExchange (the old value). All take 4- or 8-byte words of global or pinned host memory
//            and a Scope, System by default, and are relaxed unless their name says otherwise. storePairRelaxed writes
//            two 8-byte words at a multiple of 16, each whole, and in one store where the platform can.
//            loadPairRelaxed reads them likewise.
// Fences     releaseFence<Scope>(), acquireFence<Scope>(); finishStores(), for threads on whose behalf another releases
// Waiting    pollLoad(word, acquire) in the loop and endPoll(acquire) after it, which together acquire at system scope;
//            relax(), cycles(), kSpinsPerBurst and kBurstsPerReport
// Memory     globalPointer<T>(address), loadConstant(word), funnelShift(low, high, bits); loadVector and storeVector
//            for the 16 aligned bytes of a Vector
// Registers  swapBytes(word); opaque(value) is `value`, but what follows from it is worked out here and not ahead of
//            a loop; sameInWave(word), which all lanes call with one value, lets the compiler know that they have
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <type_traits>

#include <symlane/platform/options.h>
#include <symlane/platform/select.h>

#if !SYMLANE_DEVICE_CODE
#define SYMLANE_HOST_DEVICE inline
#else

#if defined(SYMLANE_PLATFORM_CPU)
// Forcing these inline would only make programs slower to compile.
#define SYMLANE_DEVICE inline
#define SYMLANE_HOST_DEVICE inline
#define SYMLANE_OUTLINED inline
#define SYMLANE_UNROLL
#define SYMLANE_NO_UNROLL
#else
#define SYMLANE_DEVICE __device__ __forceinline__
#define SYMLANE_HOST_DEVICE __host__ __device__ __forceinline__
#define SYMLANE_OUTLINED __device__ inline __attribute__((noinline))
#define SYMLANE_UNROLL _Pragma("unroll")
#define SYMLANE_NO_UNROLL _Pragma("unroll 1")
#endif

namespace symlane::platform {

enum class Scope { Block, Device, System };

struct alignas(16) Vector {
  uint32_t words[4];
};

template <typename T>
struct Identity {
  using Type = T;
};

// The pointer alone decides an atomic's width; its operands convert.
template <typename T>
using Operand = typename Identity<T>::Type;

template <typename T, typename... Options>
constexpr bool kIsOneOf = (std::is_same<T, Options>::value || ...);

}  // namespace symlane::platform

#include <symlane/platform/memory_order.h>

#if defined(SYMLANE_PLATFORM_HIP)
#include <symlane/platform/hip/primitives.h>
#elif defined(SYMLANE_PLATFORM_CUDA)
#include <symlane/platform/cuda/primitives.h>
#else
#include <symlane/platform/cpu/primitives.h>
#endif

namespace symlane::platform {

#if !defined(SYMLANE_PLATFORM_CUDA)
SYMLANE_DEVICE void loadPairRelaxed(const uint64_t* pair, uint64_t& first, uint64_t& second) {
  first = loadRelaxed(pair);
  second = loadRelaxed(pair + 1);
}
#endif

// Keeps the compiler from moving memory accesses across it, and emits nothing.
SYMLANE_DEVICE void compilerFence() { asm volatile("" ::: "memory"); }

SYMLANE_DEVICE int threadInBlock() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}

SYMLANE_DEVICE int blockThreads() { return static_cast<int>(blockDim.x * blockDim.y * blockDim.z); }

// Only reports need these two, so they must not take registers from the loops around them.
SYMLANE_DEVICE uint32_t blockInGrid() { return blockIdx.x + gridDim.x * (blockIdx.y + opaque(gridDim.y) * blockIdx.z); }
SYMLANE_DEVICE uint32_t gridBlocks() { return gridDim.x * (opaque(gridDim.y) * gridDim.z); }

// The lowest `count` lanes, for a count from 1 to the width of the mask.
SYMLANE_DEVICE constexpr LaneMask firstLanes(int count) { return ~LaneMask{0} >> (8 * sizeof(LaneMask) - count); }

SYMLANE_DEVICE LaneMask lanesBelow() { return (LaneMask{1} << laneId()) - 1; }

SYMLANE_DEVICE int countLanes(LaneMask lanes) {
  return static_cast<int>(sizeof lanes == 4 ? __popc(static_cast<uint32_t>(lanes)) : __popcll(lanes));
}

SYMLANE_DEVICE int lowestLane(LaneMask lanes) { return countLanes(~lanes & (lanes - 1)); }

// A bit test, because nvcc turns two comparisons with an order given at run time into a jump table.
SYMLANE_DEVICE constexpr bool acquires(cuda::memory_order order) {
  constexpr uint32_t kWithout =
      1U << static_cast<int>(cuda::memory_order_relaxed) | 1U << static_cast<int>(cuda::memory_order_release);
  return (kWithout >> static_cast<int>(order) & 1) == 0;
}

SYMLANE_DEVICE constexpr bool releases(cuda::memory_order order) {
  return order == cuda::memory_order_release || order == cuda::memory_order_acq_rel ||
         order == cuda::memory_order_seq_cst;
}

}  // namespace symlane::platform

#endif
