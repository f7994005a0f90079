// The two OCP formats of 8-bit floats. The vendors' types will not do: on some AMD GPUs they exist only on the host.
#pragma once

#include <symlane/detail/words.h>

namespace symlane::kernels {

// `largest` is the bits of the largest finite number. Rounding is to nearest even, and saturates there.
template <int fractionBits, uint32_t largest>
class Float8 {
 public:
  Float8() = default;

  SYMLANE_DEVICE explicit Float8(float value) {
    const auto whole = detail::asBits<uint32_t>(value);
    const uint32_t size = whole & ~kFloatSign;
    uint32_t bits = 0;
    if (size < kRebias + kFloatOne) {
      // Adding 2^23 leaves the rounded whole number in the low bits.
      bits = detail::asBits<uint32_t>(detail::asBits<float>(size) * kSmallestPerOne + 0x1p23F) & kSize;
    } else {
      bits = (size - kRebias + (1U << (kDropped - 1)) - 1 + (size >> kDropped & 1)) >> kDropped;
    }
    bits_ = uint8_t((whole & kFloatSign) >> 24 | (size > kFloatInfinity ? kSize : bits < largest ? bits : largest));
  }

  SYMLANE_DEVICE explicit operator float() const {
    const uint32_t bits = bits_ & kSize;
    uint32_t size = (bits << kDropped) + kRebias;
    if (bits < 1U << fractionBits) size = detail::asBits<uint32_t>(float(bits) * (1 / kSmallestPerOne));
    // Only e5m2 has room for an infinity between its largest number and its NaNs.
    // NOLINTNEXTLINE(misc-redundant-expression): constant for one of the two formats only
    if (bits > largest) size = bits == largest + 1 && bits != kSize ? kFloatInfinity : ~kFloatSign;
    return detail::asBits<float>((uint32_t{bits_} << 24 & kFloatSign) | size);
  }

 private:
  static constexpr uint32_t kSize = 0x7f, kFloatSign = 1U << 31, kFloatOne = 1U << 23, kFloatInfinity = 0xffU << 23;
  static constexpr int kBias = (1 << (6 - fractionBits)) - 1, kDropped = 23 - fractionBits;
  static constexpr uint32_t kRebias = (127 - kBias) * kFloatOne;
  static constexpr float kSmallestPerOne = 1 << (kBias - 1 + fractionBits);

  uint8_t bits_;
};

using E4m3 = Float8<3, 0x7e>;
using E5m2 = Float8<2, 0x7b>;

}  // namespace symlane::kernels
