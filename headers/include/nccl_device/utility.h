// Small helpers that clients of the device API use by name.
#pragma once

#include <symlane/platform/platform.h>

#define NCCL_HOST_DEVICE_INLINE SYMLANE_HOST_DEVICE
#if SYMLANE_DEVICE_CODE
#define NCCL_DEVICE_INLINE SYMLANE_DEVICE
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
SYMLANE_HOST_DEVICE constexpr auto alignUp(X x, Y powerOfTwo) {
  using Wide = decltype(x + powerOfTwo);
  return (x + powerOfTwo - 1) & ~static_cast<Wide>(powerOfTwo - 1);
}

// Whether `b` has reached `a`, for counts that wrap at 2^bits: their distance is in the lower half of the range.
template <typename Uint>
SYMLANE_HOST_DEVICE constexpr bool rollingLessEq(Uint a, Uint b, int bits = 8 * sizeof(Uint)) {
  return (static_cast<Uint>(b - a) >> (bits - 1) & 1) == 0;
}

}  // namespace nccl::utility
