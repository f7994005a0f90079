// Ready-made operators for ncclLsaReduceLsaCopy, ncclLsaReduceMultimemCopy and recvReduce. In reduce_copy they work on
// half, bf16 and fp8 in float and round once at the end, which an operator of the user's does not.
#pragma once

#include <symlane/platform/platform.h>

#if SYMLANE_DEVICE_CODE

namespace symlane {
namespace detail {

// Integers wrap, signed ones too.
template <typename T>
using Wrapping =
    std::conditional_t<std::is_integral<T>::value, std::conditional_t<sizeof(T) <= 4, uint32_t, uint64_t>, T>;

struct Widening {};

}  // namespace detail

struct Sum : detail::Widening {
  template <typename T>
  SYMLANE_DEVICE T operator()(T a, T b) const {
    return static_cast<T>(static_cast<detail::Wrapping<T>>(a) + static_cast<detail::Wrapping<T>>(b));
  }
};

struct Product : detail::Widening {
  template <typename T>
  SYMLANE_DEVICE T operator()(T a, T b) const {
    return static_cast<T>(static_cast<detail::Wrapping<T>>(a) * static_cast<detail::Wrapping<T>>(b));
  }
};

// Like fmin and fmax, these give NaN only if both operands are NaN.
struct Min : detail::Widening {
  template <typename T>
  SYMLANE_DEVICE T operator()(T a, T b) const {
    return b < a || a != a ? b : a;  // NOLINT(misc-redundant-expression)
  }
};

struct Max : detail::Widening {
  template <typename T>
  SYMLANE_DEVICE T operator()(T a, T b) const {
    return a < b || a != a ? b : a;  // NOLINT(misc-redundant-expression)
  }
};

}  // namespace symlane

namespace nccl::utility {

template <typename T>
struct OpSum : symlane::Sum {
  using EltType = T;
};

}  // namespace nccl::utility

#endif
