// Conversions for floating-point formats of 16 and 8 bits. Each rounds once, to nearest and ties to even.
#pragma once

#include <stdint.h>
#include <type_traits>

#include <symlane/platform/cpu/intrinsics.h>

namespace symlane::cpu {

// How a format spends its highest exponent and its negative zero.
enum class Specials {
  Ieee,
  // No infinity; all ones is the only NaN.
  Finite,
  // No infinity; what would be negative zero is the only NaN.
  FiniteUnsignedZero,
};

template <int exponentBits, int fractionBits, Specials specials>
struct FloatFormat {
  static constexpr unsigned kSign = 1u << (exponentBits + fractionBits);
  static constexpr unsigned kTopExponent = kSign - (1u << fractionBits);
  static constexpr bool kUnsignedZero = specials == Specials::FiniteUnsignedZero;
  static constexpr int kBias = (1 << (exponentBits - 1)) - (kUnsignedZero ? 0 : 1);
  static constexpr unsigned kNan = kUnsignedZero ? kSign : kSign - 1;
  static constexpr unsigned kLargest = specials == Specials::Ieee ? kTopExponent - 1 : kNan - 1;

  // A value out of range becomes the largest finite one if `saturate`, else infinity or, where there is none, NaN.
  static unsigned encode(double value, bool saturate = false) {
    if (__builtin_isnan(value)) return kNan;
    const auto bits = bitCast<uint64_t>(value);
    const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023 + kBias;
    const uint64_t significand = (bits & ~uint64_t{0} >> 12) | uint64_t{1} << 52;
    const int dropped = min(52 - fractionBits + max(1 - exponent, 0), 63);
    const uint64_t belowHalf = (uint64_t{1} << (dropped - 1)) - 1;
    const uint64_t kept = (significand + belowHalf + (significand >> dropped & 1)) >> dropped;
    // The leading one adds one to the exponent, and so does a carry out of the fraction.
    uint64_t magnitude = (static_cast<uint64_t>(max(exponent - 1, 0)) << fractionBits) + kept;
    if (magnitude > kLargest) {
      if (!saturate && specials != Specials::Ieee) return kNan;
      magnitude = saturate ? kLargest : kTopExponent;
    }
    const bool negative = bits >> 63 != 0 && !(kUnsignedZero && magnitude == 0);
    return static_cast<unsigned>(magnitude) | (negative ? kSign : 0);
  }

  static float decode(unsigned bits) {
    if constexpr (exponentBits == 8) {
      return bitCast<float>(bits << 16);
    } else {
      const unsigned magnitude = bits & (kSign - 1);
      float value;
      if (magnitude > kLargest || (kUnsignedZero && bits == kNan)) {
        value = specials == Specials::Ieee && magnitude == kTopExponent ? __builtin_inff() : __builtin_nanf("");
      } else if (magnitude >> fractionBits == 0) {
        value = static_cast<float>(magnitude) / static_cast<float>(1 << (kBias - 1 + fractionBits));
      } else {
        value = bitCast<float>((magnitude << (23 - fractionBits)) + (unsigned{127 - kBias} << 23));
      }
      return (bits & kSign) != 0 ? -value : value;
    }
  }
};

// A double that rounds to any small format as `value` would. Where a long integer does not fit, the lowest bit that
// is kept records whether any was dropped.
template <typename T>
double widen(T value) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    const T high = value >> 53;
    if (high != 0 && high != T(-1) && (value & 0x7ff) != 0) value = (value & ~T{0x7ff}) | 0x800;
  }
  if constexpr (std::is_class_v<T>) {
    return static_cast<float>(value);
  } else {
    return static_cast<double>(value);
  }
}

// a * b + c, for small formats, as a double that rounds like the exact result.
inline double fusedForRounding(double a, double b, double c) {
  const double product = a * b, sum = product + c, part = sum - product;
  const double error = (product - (sum - part)) + (c - part);
  const auto bits = bitCast<uint64_t>(sum);
  if (!__builtin_isfinite(sum) || error == 0 || bits % 2 != 0) return sum;
  return bitCast<double>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

// Marks the types that other small types convert from.
template <typename T, typename = void>
inline constexpr bool kIsSmallFloat = false;
template <typename T>
inline constexpr bool kIsSmallFloat<T, std::void_t<typename T::SmallFormat>> = true;

template <typename T>
using IfNumber = std::enable_if_t<std::is_arithmetic_v<T>, int>;
template <typename T>
using IfSmallFloat = std::enable_if_t<kIsSmallFloat<T>, int>;

}  // namespace symlane::cpu
