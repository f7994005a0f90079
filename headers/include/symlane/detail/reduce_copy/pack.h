// What one thread loads at once, a Vector of elements or one element, and its running total.
#pragma once

#include <symlane/detail/words.h>
#include <symlane/operators.h>
#include <symlane/platform/narrow_float.h>

namespace symlane::detail {

using platform::Vector;

template <typename Unit>
SYMLANE_DEVICE Unit loadUnit(const char* from) {
  if constexpr (std::is_same<Unit, Vector>::value) {
    return platform::loadVector(from);
  } else {
    return *reinterpret_cast<const Unit*>(from);
  }
}

template <typename Unit>
SYMLANE_DEVICE void storeUnit(char* to, const Unit& unit) {
  if constexpr (std::is_same<Unit, Vector>::value) {
    platform::storeVector(to, unit);
  } else {
    *reinterpret_cast<Unit*>(to) = unit;
  }
}

// The operator of a plain copy, which has one source and keeps its bits.
struct KeepBits {};

template <typename T, typename Unit, typename Op>
class Total {
 public:
  SYMLANE_DEVICE void start(const Unit& unit) {
    const auto in = asBits<Elements>(unit);
    if constexpr (kWidens) {
      if constexpr (kCount == 1) totals_[0] = platform::toFloat(in.at[0]);
      SYMLANE_UNROLL
      for (int i = 1; i < kCount; i += 2) platform::toFloats(in.at + i - 1, totals_ + i - 1);
    } else {
      SYMLANE_UNROLL
      for (int i = 0; i < kCount; i++) totals_[i] = in.at[i];
    }
  }

  SYMLANE_DEVICE void add(const Op& op, const Unit& unit) {
    Total next;
    next.start(unit);
    SYMLANE_UNROLL
    for (int i = 0; i < kCount; i++) totals_[i] = op(totals_[i], next.totals_[i]);
  }

  SYMLANE_DEVICE Unit result() const {
    if constexpr (kWidens) {
      Elements out;
      if constexpr (kCount == 1) platform::fromFloat(totals_[0], out.at[0]);
      SYMLANE_UNROLL
      for (int i = 1; i < kCount; i += 2) platform::fromFloats(totals_[i - 1], totals_[i], out.at + i - 1);
      return asBits<Unit>(out);
    } else {
      return asBits<Unit>(totals_);
    }
  }

 private:
  static constexpr int kCount = std::is_same<Unit, Vector>::value ? sizeof(Vector) / sizeof(T) : 1;
  static constexpr bool kWidens = platform::kNarrowFloat<T> && std::is_base_of<Widening, Op>::value;
  using Wide = std::conditional_t<kWidens, float, T>;

  struct Elements {
    T at[kCount];
  };

  Wide totals_[kCount];
};

// By value: a choice between two array elements would be one between addresses, and put the array on the stack.
SYMLANE_DEVICE uint32_t choose(bool first, uint32_t a, uint32_t b) { return first ? a : b; }

// The 16 bytes that start `shift` bytes, modulo 16, into `low` and go on into `high`.
SYMLANE_DEVICE Vector splice(const Vector& low, const Vector& high, uint32_t shift) {
  // Two rounds of selects, because indexing by a run-time value would put the words on the stack.
  uint32_t words[8];
  SYMLANE_UNROLL
  for (int i = 0; i < 8; i++) words[i] = i < 4 ? low.words[i % 4] : high.words[i % 4];
  SYMLANE_UNROLL
  for (int i = 0; i < 6; i++) words[i] = choose((shift & 8) != 0, words[i + 2], words[i]);
  SYMLANE_UNROLL
  for (int i = 0; i < 5; i++) words[i] = choose((shift & 4) != 0, words[i + 1], words[i]);
  Vector out;
  SYMLANE_UNROLL
  for (int i = 0; i < 4; i++)
    out.words[i] = platform::funnelShift(words[i], words[i + 1], static_cast<int>(shift % 4 * 8));
  return out;
}

}  // namespace symlane::detail
