// 8-bit floats in the device's format. The vendors' types will not do: on some AMD GPUs they exist only on the host.
#pragma once

#include <symlane/detail/words.h>
#include <symlane/platform/narrow_float.h>

namespace symlane::kernels {

// Rounding is to nearest even, and saturates. The FNUZ formats differ from the OCP ones in a bias that is greater by
// one, and in having no infinity and one NaN, in the place of minus zero.
template <int fractionBits, bool fnuz>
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
    bits = size > kFloatInfinity ? kNan : bits < kLargest ? bits : kLargest;
    bits_ = uint8_t(fnuz && bits == 0 ? 0 : (whole & kFloatSign) >> 24 | bits);
  }

  SYMLANE_DEVICE explicit operator float() const {
    const uint32_t bits = bits_ & kSize;
    uint32_t size = (bits << kDropped) + kRebias;
    if (bits < 1U << fractionBits) size = detail::asBits<uint32_t>(float(bits) * (1 / kSmallestPerOne));
    if (fnuz ? bits_ == kNan : bits > kLargest) size = ~kFloatSign;
    if (kHasInfinity && bits == kLargest + 1) size = kFloatInfinity;
    return detail::asBits<float>((uint32_t{bits_} << 24 & kFloatSign) | size);
  }

 private:
  static constexpr uint32_t kSize = 0x7f, kFloatSign = 1U << 31, kFloatOne = 1U << 23, kFloatInfinity = 0xffU << 23;
  static constexpr bool kHasInfinity = !fnuz && fractionBits == 2;
  static constexpr uint32_t kLargest = fnuz ? 0x7f : kHasInfinity ? 0x7b : 0x7e, kNan = fnuz ? 0x80 : 0x7f;
  static constexpr int kBias = (1 << (6 - fractionBits)) - (fnuz ? 0 : 1), kDropped = 23 - fractionBits;
  static constexpr uint32_t kRebias = (127 - kBias) * kFloatOne;
  static constexpr float kSmallestPerOne = 1 << (kBias - 1 + fractionBits);

  uint8_t bits_;
};

using E4m3 = Float8<3, platform::kFloat8IsFnuz>;
using E5m2 = Float8<2, platform::kFloat8IsFnuz>;

}  // namespace symlane::kernels
