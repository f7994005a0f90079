// Small helpers that clients of the device API use by name.
#pragma once

#include <symlane/platform/platform.h>

#define NCCL_EXTERN_C extern "C"
#define NCCL_IF_CONSTEXPR constexpr
#define NCCL_HOST_DEVICE_INLINE SYMLANE_HOST_DEVICE
#if SYMLANE_DEVICE_CODE
#define NCCL_DEVICE_INLINE SYMLANE_DEVICE
#define NVCC_PRAGMA_UNROLL_AUTO SYMLANE_UNROLL
#define NVCC_PRAGMA_UNROLL_DISABLED SYMLANE_NO_UNROLL
#endif

namespace nccl::utility {

template <typename T>
SYMLANE_HOST_DEVICE T&& declval() noexcept;

template <typename X, typename Y>
SYMLANE_HOST_DEVICE constexpr auto divUp(X x, Y y) {
  return (x + y - 1) / y;
}

template <typename X, typename Y>
SYMLANE_HOST_DEVICE constexpr auto roundUp(X x, Y multiple) {
  return divUp(x, multiple) * multiple;
}

template <typename X, typename Y>
SYMLANE_HOST_DEVICE constexpr auto roundDown(X x, Y multiple) {
  return x / multiple * multiple;
}

template <typename X, typename Y, typename Result = decltype(X() + 0)>
SYMLANE_HOST_DEVICE constexpr Result alignDown(X x, Y powerOfTwo) {
  return x & ~static_cast<Result>(powerOfTwo - 1);
}

template <typename X, typename Y>
SYMLANE_HOST_DEVICE constexpr auto alignUp(X x, Y powerOfTwo) {
  return alignDown(x + powerOfTwo - 1, powerOfTwo);
}

// A pointer is aligned to so many bytes.
template <typename T, typename Y>
SYMLANE_HOST_DEVICE T* alignDown(T* pointer, Y powerOfTwo) {
  return reinterpret_cast<T*>(alignDown(reinterpret_cast<uintptr_t>(pointer), powerOfTwo));
}

template <typename T, typename Y>
SYMLANE_HOST_DEVICE T* alignUp(T* pointer, Y powerOfTwo) {
  return reinterpret_cast<T*>(alignUp(reinterpret_cast<uintptr_t>(pointer), powerOfTwo));
}

// Zero counts as a power of two.
template <typename Int>
SYMLANE_HOST_DEVICE constexpr bool isPow2(Int x) {
  return (x & (x - 1)) == 0;
}

// Whether `b` has reached `a`, for counts that wrap at 2^bits: their distance is in the lower half of the range.
template <typename Uint>
SYMLANE_HOST_DEVICE constexpr bool rollingLessEq(Uint a, Uint b, int bits = 8 * sizeof(Uint)) {
  return (static_cast<Uint>(b - a) >> (bits - 1) & 1) == 0;
}

template <typename Uint>
SYMLANE_HOST_DEVICE constexpr bool rollingLessThan(Uint a, Uint b, int bits = 8 * sizeof(Uint)) {
  return !rollingLessEq(b, a, bits);
}

// The upper half of a product.
SYMLANE_HOST_DEVICE constexpr uint32_t mul32hi(uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
}

SYMLANE_HOST_DEVICE constexpr uint64_t mul64hi(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
}

// Division by a divisor whose reciprocal has been worked out before. The reciprocal is less than one unit short, so the
// first guess at the quotient is at most one short.
// NOLINTBEGIN(bugprone-macro-parentheses): Uint is a type
#define SYMLANE_FAST_DIVISION(bits, Uint)                                                                   \
  SYMLANE_HOST_DEVICE constexpr Uint idivRcp##bits(Uint y) { return ~Uint{0} / y; }                         \
  SYMLANE_HOST_DEVICE constexpr Uint idivFast##bits(Uint x, Uint y, Uint reciprocal) {                      \
    const Uint guess = mul##bits##hi(x, reciprocal);                                                        \
    return x - guess * y >= y ? guess + 1 : guess;                                                          \
  }                                                                                                         \
  SYMLANE_HOST_DEVICE constexpr Uint imodFast##bits(Uint x, Uint y, Uint reciprocal) {                      \
    return x - idivFast##bits(x, y, reciprocal) * y;                                                        \
  }                                                                                                         \
  SYMLANE_HOST_DEVICE void idivmodFast##bits(Uint* quotient, Uint* rest, Uint x, Uint y, Uint reciprocal) { \
    *quotient = idivFast##bits(x, y, reciprocal);                                                           \
    *rest = x - *quotient * y;                                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)
SYMLANE_FAST_DIVISION(32, uint32_t)
SYMLANE_FAST_DIVISION(64, uint64_t)
#undef SYMLANE_FAST_DIVISION

#if SYMLANE_DEVICE_CODE

SYMLANE_DEVICE int lane() { return symlane::platform::laneId(); }

// The lanes below the caller's, in a mask as wide as the wave.
SYMLANE_DEVICE symlane::platform::LaneMask lanemask_lt() { return symlane::platform::lanesBelow(); }

// A zero that the compiler cannot see through.
template <typename = void>
SYMLANE_DEVICE int opaqueZero() {
  return static_cast<int>(symlane::platform::opaque(uint32_t{0}));
}

// For a value that no running kernel changes.
template <typename T>
SYMLANE_DEVICE T loadConst(const T* value) {
  return *value;
}

SYMLANE_DEVICE constexpr cuda::memory_order acquireOrderOf(cuda::memory_order order) {
  return symlane::platform::acquires(order) ? cuda::memory_order_acquire : cuda::memory_order_relaxed;
}

SYMLANE_DEVICE constexpr cuda::memory_order releaseOrderOf(cuda::memory_order order) {
  return symlane::platform::releases(order) ? cuda::memory_order_release : cuda::memory_order_relaxed;
}

// A volatile access is whole and reaches past the caches on every platform, in shared memory too. Every scope gets the
// system's fences, which are never too little.
template <typename T>
SYMLANE_DEVICE T atomicLoad(T* scalar, cuda::memory_order order, cuda::thread_scope /*scope*/) {
  if (order == cuda::memory_order_seq_cst) __threadfence_system();
  const T value = *static_cast<volatile T*>(scalar);
  if (symlane::platform::acquires(order)) symlane::platform::acquireFence();
  return value;
}

template <typename T>
SYMLANE_DEVICE void atomicStore(T* scalar, T value, cuda::memory_order order, cuda::thread_scope /*scope*/) {
  if (symlane::platform::releases(order)) symlane::platform::releaseFence();
  *static_cast<volatile T*>(scalar) = value;
}

#endif

}  // namespace nccl::utility
