// platform.h for NVIDIA GPUs, sm_70 and later.
#pragma once

#include <cuda_runtime.h>
#include <stdio.h>

// NOLINTBEGIN(bugprone-branch-clone): it takes any two asm statements for the same
namespace symlane::platform {

using LaneMask = uint32_t;
constexpr int kWidestWave = 32;
constexpr bool kLockstep = false;

SYMLANE_DEVICE constexpr int waveSize() { return kWidestWave; }

SYMLANE_DEVICE int laneId() {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

SYMLANE_DEVICE LaneMask activeLanes() { return __activemask(); }
SYMLANE_DEVICE LaneMask ballot(LaneMask lanes, bool bit) { return __ballot_sync(lanes, bit); }
SYMLANE_DEVICE uint32_t shuffle(LaneMask lanes, uint32_t word, int lane) { return __shfl_sync(lanes, word, lane); }
SYMLANE_DEVICE uint32_t sameInWave(uint32_t word) { return __shfl_sync(~0U, word, 0); }
SYMLANE_DEVICE void syncLanes(LaneMask lanes) { __syncwarp(lanes); }

// Hardware barrier 0 belongs to __syncthreads.
SYMLANE_DEVICE void syncWaves(int id, int waves) {
  // A span is whole warps. Gathering each first allows the aligned barrier, which counts a warp once.
  __syncwarp();
  asm volatile("barrier.sync.aligned %0, %1;" ::"r"(id + 1), "r"(waves * waveSize()) : "memory");
}

SYMLANE_DEVICE void initWaveBarriers() {}
SYMLANE_DEVICE void endThread() { asm volatile("exit;" ::: "memory"); }

SYMLANE_DEVICE void nameCall(const char* /*call*/) {}

// A store that faults. Around a trap, even one never reached, ptxas no longer takes warps to be converged, which costs
// the all-reduce kernels 5%.
SYMLANE_DEVICE void trapIf(bool stop) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.u32 [%1], %0; }" ::"r"(uint32_t{stop}), "l"(0ULL));
}

SYMLANE_DEVICE void stopKernel(const char* message, const char* rest = "") {
  printf("symlane: %s%s\n", message, rest);
  __trap();
}

// PTX takes scope and width as part of the instruction's text, so each atomic is spelt for all six pairs.
#define SYMLANE_PTX_SCOPED(statement, ...)       \
  if constexpr (scope == Scope::System) {        \
    statement(".sys", __VA_ARGS__);              \
  } else if constexpr (scope == Scope::Device) { \
    statement(".gpu", __VA_ARGS__);              \
  } else {                                       \
    statement(".cta", __VA_ARGS__);              \
  }
#define SYMLANE_PTX_ATOMIC(statement, before, after)                               \
  static_assert(std::is_integral<T>::value && (sizeof(T) == 4 || sizeof(T) == 8)); \
  if constexpr (sizeof(T) == 4) {                                                  \
    SYMLANE_PTX_SCOPED(statement, before, ".global" after "32", "r")               \
  } else {                                                                         \
    SYMLANE_PTX_SCOPED(statement, before, ".global" after "64", "l")               \
  }
#define SYMLANE_PTX_READ(scope, before, after, r) \
  asm volatile(before scope after " %0, [%1];" : "=" r(old) : "l"(__cvta_generic_to_global(word)) : "memory")
#define SYMLANE_PTX_WRITE(scope, before, after, r) \
  asm volatile(before scope after " [%0], %1;" ::"l"(__cvta_generic_to_global(word)), r(value) : "memory")
#define SYMLANE_PTX_UPDATE(scope, before, after, r)            \
  asm volatile(before scope after " %0, [%1], %2;"             \
               : "=" r(old)                                    \
               : "l"(__cvta_generic_to_global(word)), r(value) \
               : "memory")
#define SYMLANE_PTX_SWAP(scope, before, after, r)                           \
  asm volatile(before scope after " %0, [%1], %2, %3;"                      \
               : "=" r(old)                                                 \
               : "l"(__cvta_generic_to_global(word)), r(expected), r(value) \
               : "memory")

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T loadRelaxed(const T* word) {
  T old;
  SYMLANE_PTX_ATOMIC(SYMLANE_PTX_READ, "ld.relaxed", ".b")
  return old;
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T loadAcquire(const T* word) {
  T old;
  SYMLANE_PTX_ATOMIC(SYMLANE_PTX_READ, "ld.acquire", ".b")
  return old;
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE void storeRelaxed(T* word, Operand<T> value) {
  SYMLANE_PTX_ATOMIC(SYMLANE_PTX_WRITE, "st.relaxed", ".b")
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE void storeRelease(T* word, Operand<T> value) {
  SYMLANE_PTX_ATOMIC(SYMLANE_PTX_WRITE, "st.release", ".b")
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE void addRelaxed(T* word, Operand<T> value) {
  SYMLANE_PTX_ATOMIC(SYMLANE_PTX_WRITE, "red.relaxed", ".add.u")
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T fetchAdd(T* word, Operand<T> value) {
  T old;
  SYMLANE_PTX_ATOMIC(SYMLANE_PTX_UPDATE, "atom.relaxed", ".add.u")
  return old;
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T fetchOr(T* word, Operand<T> value) {
  T old;
  SYMLANE_PTX_ATOMIC(SYMLANE_PTX_UPDATE, "atom.relaxed", ".or.b")
  return old;
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T exchange(T* word, Operand<T> value) {
  T old;
  SYMLANE_PTX_ATOMIC(SYMLANE_PTX_UPDATE, "atom.relaxed", ".exch.b")
  return old;
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T compareExchange(T* word, Operand<T> expected, Operand<T> value) {
  T old;
  SYMLANE_PTX_ATOMIC(SYMLANE_PTX_SWAP, "atom.relaxed", ".cas.b")
  return old;
}

SYMLANE_DEVICE void storePairRelaxed(uint64_t* pair, uint64_t first, uint64_t second) {
  asm volatile("st.relaxed.sys.global.v2.b64 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(pair)), "l"(first),
               "l"(second)
               : "memory");
}

SYMLANE_DEVICE void loadPairRelaxed(const uint64_t* pair, uint64_t& first, uint64_t& second) {
  asm volatile("ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2];"
               : "=l"(first), "=l"(second)
               : "l"(__cvta_generic_to_global(pair))
               : "memory");
}

// One-sided fences came with PTX 8.6 and sm_90. The release one leaves the L1 cache alone, and the acquire one does
// not wait for stores.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
constexpr bool kOneSidedFences = true;
#define SYMLANE_PTX_FENCE(scope, side) asm volatile("fence" side scope ";" ::: "memory")
#else
constexpr bool kOneSidedFences = false;
#define SYMLANE_PTX_FENCE(scope, side) asm volatile("fence.acq_rel" scope ";" ::: "memory")
#endif

template <Scope scope = Scope::System>
SYMLANE_DEVICE void releaseFence() {
  SYMLANE_PTX_SCOPED(SYMLANE_PTX_FENCE, ".release")
}

template <Scope scope = Scope::System>
SYMLANE_DEVICE void acquireFence() {
  SYMLANE_PTX_SCOPED(SYMLANE_PTX_FENCE, ".acquire")
}
#undef SYMLANE_PTX_FENCE
#undef SYMLANE_PTX_SWAP
#undef SYMLANE_PTX_UPDATE
#undef SYMLANE_PTX_WRITE
#undef SYMLANE_PTX_READ
#undef SYMLANE_PTX_ATOMIC
#undef SYMLANE_PTX_SCOPED

// A release in PTX covers all that a block barrier has ordered before it.
SYMLANE_DEVICE void finishStores() {}

// Without one-sided fences, an acquire fence costs as much as a release, and acquire loads are the cheaper way.
template <typename T>
SYMLANE_DEVICE T pollLoad(const T* word, bool acquire) {
  return acquire && !kOneSidedFences ? loadAcquire(word) : loadRelaxed(word);
}

// With a predicate in place of a branch, an order that is given at run time is worked out ahead of the wait.
SYMLANE_DEVICE void endPoll([[maybe_unused]] bool acquire) {
  if constexpr (kOneSidedFences) {
    asm volatile("{ .reg .pred wanted; setp.ne.u32 wanted, %0, 0; @wanted fence.acquire.sys; }" ::"r"(uint32_t{acquire})
                 : "memory");
  }
}

SYMLANE_DEVICE void relax(bool /*firstSpin*/ = false) {}
SYMLANE_DEVICE uint64_t cycles() { return static_cast<uint64_t>(clock64()); }

// A spin is one trip to the L2 cache, about a quarter of a microsecond.
constexpr uint32_t kSpinsPerBurst = 64;
constexpr uint32_t kBurstsPerReport = 64;

template <typename T>
SYMLANE_DEVICE T* globalPointer(uintptr_t address) {
  return static_cast<T*>(__cvta_global_to_generic(address));
}

template <typename T>
SYMLANE_DEVICE T loadConstant(const T* word) {
  // Volatile, or the compiler hoists the load out of the very test that says whether `word` exists.
  if constexpr (sizeof(T) == 4) {
    T value;
    asm volatile("ld.global.nc.b32 %0, [%1];" : "=r"(value) : "l"(__cvta_generic_to_global(word)));
    return value;
  } else {
    T value;
    asm volatile("ld.global.nc.b64 %0, [%1];" : "=l"(value) : "l"(__cvta_generic_to_global(word)));
    return value;
  }
}

SYMLANE_DEVICE Vector loadVector(const void* from) {
  const uint4 v = *static_cast<const uint4*>(from);
  return {{v.x, v.y, v.z, v.w}};
}

SYMLANE_DEVICE void storeVector(void* to, const Vector& v) {
  *static_cast<uint4*>(to) = uint4{v.words[0], v.words[1], v.words[2], v.words[3]};
}

SYMLANE_DEVICE size_t opaque(size_t value) {
  asm volatile("" : "+l"(value));
  return value;
}

SYMLANE_DEVICE uint32_t opaque(uint32_t value) {
  asm volatile("" : "+r"(value));
  return value;
}

SYMLANE_DEVICE uint32_t swapBytes(uint32_t word) { return __byte_perm(word, 0, 0x0123); }

SYMLANE_DEVICE uint32_t funnelShift(uint32_t low, uint32_t high, int bits) { return __funnelshift_r(low, high, bits); }

}  // namespace symlane::platform
// NOLINTEND(bugprone-branch-clone)
