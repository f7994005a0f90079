// The conversions that name their rounding: _rn to nearest, _rz towards zero, _ru up and _rd down.
#pragma once

#include <limits>

#include <symlane/platform/cpu/intrinsics.h>

namespace symlane::cpu {

enum class Rounding { rn, rz, ru, rd };

// A GPU's conversions saturate, and turn NaN into zero.
template <typename Integer>
Integer toInteger(double value, Rounding mode) {
  using Limits = std::numeric_limits<Integer>;
  const double whole = mode == Rounding::rn   ? __builtin_rint(value)
                       : mode == Rounding::rz ? __builtin_trunc(value)
                       : mode == Rounding::ru ? __builtin_ceil(value)
                                              : __builtin_floor(value);
  if (__builtin_isnan(whole)) return 0;
  if (whole <= static_cast<double>(Limits::min())) return Limits::min();
  return whole >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<Integer>(whole);
}

// The nearest value, or its neighbour if that lies on the wrong side. `Bits` is an unsigned integer of Float's size. A
// long double holds every source exactly.
template <typename Float, typename Bits, typename From>
Float toFloat(From value, Rounding mode) {
  const auto nearest = static_cast<Float>(value);
  const auto exact = static_cast<long double>(value), got = static_cast<long double>(nearest);
  if (mode == Rounding::rn || !(got < exact || got > exact)) return nearest;
  const bool wantsLarger = mode == (exact > 0 ? Rounding::ru : Rounding::rd);
  const bool isLarger = exact > 0 ? got > exact : got < exact;
  if (wantsLarger == isLarger) return nearest;
  return bitCast<Float>(static_cast<Bits>(bitCast<Bits>(nearest) + (wantsLarger ? 1 : -1)));
}

}  // namespace symlane::cpu

// The last argument is one of the two templates above.
#define SYMLANE_CONVERSION(To, name, From, ...)                                                            \
  inline To name##_rn(From value) { return symlane::cpu::__VA_ARGS__(value, symlane::cpu::Rounding::rn); } \
  inline To name##_rz(From value) { return symlane::cpu::__VA_ARGS__(value, symlane::cpu::Rounding::rz); } \
  inline To name##_ru(From value) { return symlane::cpu::__VA_ARGS__(value, symlane::cpu::Rounding::ru); } \
  inline To name##_rd(From value) { return symlane::cpu::__VA_ARGS__(value, symlane::cpu::Rounding::rd); }

// Both ways between an integer type and a floating-point type, each with the word for it.
#define SYMLANE_CONVERSIONS(Integer, integer, Float, real, Bits)               \
  SYMLANE_CONVERSION(Integer, __##real##2##integer, Float, toInteger<Integer>) \
  SYMLANE_CONVERSION(Float, __##integer##2##real, Integer, toFloat<Float, Bits>)

#define SYMLANE_WIDE_CONVERSIONS(Float, real, Bits)      \
  SYMLANE_CONVERSIONS(int, int, Float, real, Bits)       \
  SYMLANE_CONVERSIONS(unsigned, uint, Float, real, Bits) \
  SYMLANE_CONVERSIONS(long long, ll, Float, real, Bits)  \
  SYMLANE_CONVERSIONS(unsigned long long, ull, Float, real, Bits)

SYMLANE_WIDE_CONVERSIONS(float, float, uint32_t)
SYMLANE_WIDE_CONVERSIONS(double, double, uint64_t)
SYMLANE_CONVERSION(float, __double2float, double, toFloat<float, uint32_t>)
