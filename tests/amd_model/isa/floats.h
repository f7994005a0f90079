// The fields of IEEE numbers of 16, 32 and 64 bits.
#pragma once

#include "bits.h"

namespace amd_model::isa {

template <class T>
constexpr unsigned kFractionBits = sizeof(T) == 2   ? 10
                                   : sizeof(T) == 4 ? 23
                                                    : 52;
template <class T>
constexpr int kTopExponent = lowBits(kWidth<T> - 1 - kFractionBits<T>);
template <class T>
constexpr int kBias = kTopExponent<T> / 2;
template <class T>
constexpr u64 kSignBit = u64{1} << (kWidth<T> - 1);
template <class T>
constexpr u64 kQuietBit = u64{1} << (kFractionBits<T> - 1);
template <class T>
constexpr T kInfinity = static_cast<T>(__builtin_inf());

// With its bias.
template <class T>
int exponentOf(T x) {
  return toBits(x) >> kFractionBits<T> & kTopExponent<T>;
}

template <class T>
bool isNegative(T x) {
  return toBits(x) & kSignBit<T>;
}

template <class T>
T withSign(T x, bool negative) {
  return fromBits<T>((toBits(x) & ~kSignBit<T>) | (negative ? kSignBit<T> : 0));
}

template <class T>
bool isNan(T x) {
  return __builtin_isnan(x);
}

template <class T>
bool isInfinite(T x) {
  return withSign(x, false) == kInfinity<T>;
}

template <class T>
bool isSignalling(T x) {
  return isNan(x) && !(toBits(x) & kQuietBit<T>);
}

template <class T>
T quiet(T nan) {
  return fromBits<T>(toBits(nan) | kQuietBit<T>);
}

template <class T>
T flushDenormal(T x) {
  return exponentOf(x) == 0 ? withSign(T{0}, isNegative(x)) : x;
}

}  // namespace amd_model::isa
