// platform.h for AMD GPUs.
#pragma once

#include <hip/hip_runtime.h>

namespace symlane::platform {

using LaneMask = uint64_t;
constexpr int kWidestWave = 64;
constexpr bool kLockstep = true;

// Known only once the compiler has chosen a target, so it is not a constant expression.
SYMLANE_DEVICE int waveSize() { return static_cast<int>(__builtin_amdgcn_wavefrontsize()); }

SYMLANE_DEVICE int laneId() {
  const uint32_t low = __builtin_amdgcn_mbcnt_lo(~0U, 0);
  return static_cast<int>(waveSize() == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0U, low));
}

SYMLANE_DEVICE LaneMask activeLanes() { return __ballot(1); }
SYMLANE_DEVICE LaneMask ballot(LaneMask lanes, bool bit) { return __ballot(bit) & lanes; }

SYMLANE_DEVICE uint32_t sameInWave(uint32_t word) { return __builtin_amdgcn_readfirstlane(word); }

SYMLANE_DEVICE uint32_t shuffle(LaneMask /*lanes*/, uint32_t word, int lane) {
  return static_cast<uint32_t>(__builtin_amdgcn_ds_bpermute(lane * 4, static_cast<int>(word)));
}

// Lanes run in lockstep, so only the compiler needs holding back.
SYMLANE_DEVICE void syncLanes(LaneMask /*lanes*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// The hardware has no named barriers. Each of these words counts arrivals in its low half and rounds in its high half.
constexpr int kWaveBarriers = 16;

// No span has this id. A checked build sets its word when a broken rule ends one of the block's waves.
constexpr int kLostWave = kWaveBarriers - 1;

SYMLANE_DEVICE uint32_t* waveBarriers() {
  __shared__ uint32_t barriers[kWaveBarriers];
  return barriers;
}

SYMLANE_DEVICE void initWaveBarriers() {
  if (threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0) {
    for (int id = 0; id < kWaveBarriers; id++) waveBarriers()[id] = 0;
  }
  __syncthreads();
}

SYMLANE_DEVICE bool hasLostWave() {
  return __hip_atomic_load(waveBarriers() + kLostWave, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) != 0;
}

SYMLANE_DEVICE void syncWaves(int id, int waves) {
  constexpr uint32_t kRound = 1U << 16;
  uint32_t* barrier = waveBarriers() + id;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_wave_barrier();
  if (laneId() == 0) {
    const uint32_t before = __hip_atomic_fetch_add(barrier, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    if (before % kRound + 1 == static_cast<uint32_t>(waves)) {
      __hip_atomic_fetch_add(barrier, kRound - waves, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    }
    while (__hip_atomic_load(barrier, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) / kRound == before / kRound) {
      // The communicator has failed by then, so the data that this would order means nothing.
      if (detail::kChecked && hasLostWave()) break;
      __builtin_amdgcn_s_sleep(1);
    }
  }
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// A lane cannot end alone, so this ends its wave.
SYMLANE_DEVICE void endThread() {
  if constexpr (detail::kChecked) {
    __hip_atomic_store(waveBarriers() + kLostWave, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  }
  __builtin_amdgcn_endpgm();
}

SYMLANE_DEVICE void nameCall(const char* /*call*/) {}

SYMLANE_DEVICE void trapIf(bool stop) {
  if (stop) __builtin_trap();
}

// To stderr, as a failed assert does. What printf gives a buffered stdout is lost when the runtime aborts.
SYMLANE_DEVICE void printError(const char* message, const char* rest) {
  uint64_t line = __ockl_fprintf_stderr_begin();
#pragma nounroll
  for (int part = 0; part < 3; part++) {
    const char* text = part == 0 ? "symlane: %s%s\n" : part == 1 ? message : rest;
    uint64_t length = 0;
    while (text[length] != '\0') length++;
    line = __ockl_fprintf_append_string_n(line, text, length + 1, part == 2 ? 1 : 0);
  }
}

// One lane of the first wave prints. A trap ends the process, so other waves hold theirs until it has.
SYMLANE_DEVICE void stopKernel(const char* message, const char* rest = "") {
  static uint32_t arrivals = 0, printed = 0;
  const bool leads = static_cast<uint32_t>(laneId()) == sameInWave(laneId());
  const uint32_t before = leads ? __hip_atomic_fetch_add(&arrivals, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) : 0;
  if (sameInWave(before) == 0) {
    if (leads) printError(message, rest);
    __hip_atomic_store(&printed, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  } else {
    while (__hip_atomic_load(&printed, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) == 0) __builtin_amdgcn_s_sleep(1);
  }
  __builtin_trap();
}

template <Scope scope>
constexpr int kHipScope = scope == Scope::System   ? __HIP_MEMORY_SCOPE_SYSTEM
                          : scope == Scope::Device ? __HIP_MEMORY_SCOPE_AGENT
                                                   : __HIP_MEMORY_SCOPE_WORKGROUP;

// Naming the address space gives global instructions, where flat ones would also wait for the LDS.
template <typename T>
using Global = __attribute__((address_space(1))) T;

template <typename T>
SYMLANE_DEVICE Global<T>* inGlobal(T* pointer) {
  return reinterpret_cast<Global<T>*>(reinterpret_cast<uintptr_t>(pointer));
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T loadRelaxed(const T* word) {
  return __hip_atomic_load(inGlobal(word), __ATOMIC_RELAXED, kHipScope<scope>);
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T loadAcquire(const T* word) {
  return __hip_atomic_load(inGlobal(word), __ATOMIC_ACQUIRE, kHipScope<scope>);
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE void storeRelaxed(T* word, Operand<T> value) {
  __hip_atomic_store(inGlobal(word), value, __ATOMIC_RELAXED, kHipScope<scope>);
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T fetchAdd(T* word, Operand<T> value) {
  return __hip_atomic_fetch_add(inGlobal(word), value, __ATOMIC_RELAXED, kHipScope<scope>);
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE void addRelaxed(T* word, Operand<T> value) {
  fetchAdd<scope>(word, value);
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T fetchOr(T* word, Operand<T> value) {
  return __hip_atomic_fetch_or(inGlobal(word), value, __ATOMIC_RELAXED, kHipScope<scope>);
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T exchange(T* word, Operand<T> value) {
  return __hip_atomic_exchange(inGlobal(word), value, __ATOMIC_RELAXED, kHipScope<scope>);
}

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE T compareExchange(T* word, Operand<T> expected, Operand<T> value) {
  __hip_atomic_compare_exchange_strong(inGlobal(word), &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       kHipScope<scope>);
  return expected;
}

SYMLANE_DEVICE void storePairRelaxed(uint64_t* pair, uint64_t first, uint64_t second) {
  storeRelaxed(pair, first);
  storeRelaxed(pair + 1, second);
}

// A releasing wave waits only for its own stores, and before gfx10 a block barrier waits for none. So each wave sees
// its own stores into the L2 cache, and one write-back then serves the whole block.
SYMLANE_DEVICE void finishStores() {
#if defined(__GFX8__) || defined(__GFX9__)
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
#endif
}

// The builtin takes only literals.
#define SYMLANE_AMD_FENCE(order)             \
  if constexpr (scope == Scope::System)      \
    __builtin_amdgcn_fence(order, "");       \
  else if constexpr (scope == Scope::Device) \
    __builtin_amdgcn_fence(order, "agent");  \
  else                                       \
    __builtin_amdgcn_fence(order, "workgroup")

template <Scope scope = Scope::System>
SYMLANE_DEVICE void releaseFence() {
  SYMLANE_AMD_FENCE(__ATOMIC_RELEASE);
  // LLVM drops the wait for the fence's cache write-back when no other access is pending, and a flag could then
  // overtake its data.
  if constexpr (scope != Scope::Block) finishStores();
}

template <Scope scope = Scope::System>
SYMLANE_DEVICE void acquireFence() {
  SYMLANE_AMD_FENCE(__ATOMIC_ACQUIRE);
}
#undef SYMLANE_AMD_FENCE

template <Scope scope = Scope::System, typename T>
SYMLANE_DEVICE void storeRelease(T* word, Operand<T> value) {
  releaseFence<scope>();
  storeRelaxed<scope>(word, value);
}

// An acquire invalidates caches that other waves use, so it happens once, after the loop.
template <typename T>
SYMLANE_DEVICE T pollLoad(const T* word, bool /*acquire*/) {
  return loadRelaxed(word);
}

SYMLANE_DEVICE void endPoll(bool acquire) {
  if (acquire) acquireFence();
}

SYMLANE_DEVICE void relax(bool /*firstSpin*/ = false) { __builtin_amdgcn_s_sleep(1); }

// gfx11's cycle counter has only 20 bits, so there a cycle is a 16th of a tick of the 100 MHz clock.
SYMLANE_DEVICE uint64_t cycles() {
#if defined(__GFX11__)
  return static_cast<uint64_t>(wall_clock64()) * 16;
#else
  return static_cast<uint64_t>(clock64());
#endif
}

constexpr uint32_t kSpinsPerBurst = 64;
constexpr uint32_t kBurstsPerReport = 32;

template <typename T>
SYMLANE_DEVICE T* globalPointer(uintptr_t address) {
  return (T*)reinterpret_cast<Global<T>*>(address);  // only a C cast may leave an address space
}

// The constant address space lets the scalar unit do the load, once for the wave.
template <typename T>
SYMLANE_DEVICE T loadConstant(const T* word) {
  return *reinterpret_cast<const __attribute__((address_space(4))) T*>(reinterpret_cast<uintptr_t>(word));
}

using NativeVector = uint32_t __attribute__((ext_vector_type(4), may_alias));

SYMLANE_DEVICE Vector loadVector(const void* from) {
  const NativeVector v = *static_cast<const NativeVector*>(from);
  return {{v.x, v.y, v.z, v.w}};
}

SYMLANE_DEVICE void storeVector(void* to, const Vector& v) {
  *static_cast<NativeVector*>(to) = NativeVector{v.words[0], v.words[1], v.words[2], v.words[3]};
}

template <typename T>
SYMLANE_DEVICE T opaque(T value) {
  asm volatile("" : "+v"(value));
  return value;
}

SYMLANE_DEVICE uint32_t swapBytes(uint32_t word) { return __builtin_bswap32(word); }

SYMLANE_DEVICE uint32_t funnelShift(uint32_t low, uint32_t high, int bits) {
  return __builtin_amdgcn_alignbit(high, low, static_cast<uint32_t>(bits));
}

}  // namespace symlane::platform
