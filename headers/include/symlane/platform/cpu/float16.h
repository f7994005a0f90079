// What half and bfloat16 have in common: the scalar, the pair, and their arithmetic. Each operation is computed in
// double, which is wide enough that rounding the result again is exact.
#pragma once

#include <symlane/platform/cpu/conversions.h>
#include <symlane/platform/cpu/small_float.h>

namespace symlane::cpu {

template <typename Format>
struct Raw16 {
  unsigned short x;
};

template <typename Format>
struct Float16 {
  using SmallFormat = Format;

  unsigned short __x;

  Float16() = default;
  constexpr Float16(Raw16<Format> raw) : __x(raw.x) {}
  template <typename T, IfNumber<T> = 0>
  Float16(T value) : __x(static_cast<unsigned short>(Format::encode(widen(value)))) {}
  template <typename T, IfSmallFloat<T> = 0>
  explicit Float16(T value) : Float16(static_cast<float>(value)) {}

  operator float() const { return Format::decode(__x); }
  operator float() const volatile { return Format::decode(__x); }
  constexpr operator Raw16<Format>() const { return {__x}; }

  Float16 operator-() const { return Raw16<Format>{static_cast<unsigned short>(__x ^ Format::kSign)}; }
};

template <typename Format>
struct alignas(4) Float16x2 {
  Float16<Format> x, y;

  Float16x2() = default;
  constexpr Float16x2(Float16<Format> low, Float16<Format> high) : x(low), y(high) {}

  Float16x2 operator-() const { return {-x, -y}; }
  bool operator==(Float16x2 other) const { return float(x) == float(other.x) && float(y) == float(other.y); }
  bool operator!=(Float16x2 other) const { return !(*this == other); }
};

// Comparisons, and arithmetic with other types, go through the conversion to float.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators
#define SYMLANE_FLOAT16_OPERATOR(op, assign)                            \
  template <typename F>                                                 \
  Float16<F> operator op(Float16<F> a, Float16<F> b) {                  \
    return widen(a) op widen(b);                                        \
  }                                                                     \
  template <typename F>                                                 \
  Float16x2<F> operator op(Float16x2<F> a, Float16x2<F> b) {            \
    return {a.x op b.x, a.y op b.y};                                    \
  }                                                                     \
  template <typename F>                                                 \
  Float16<F>& operator assign(Float16<F>& a, Converted<Float16<F>> b) { \
    return a = a op b;                                                  \
  }                                                                     \
  template <typename F>                                                 \
  Float16x2<F>& operator assign(Float16x2<F>& a, Float16x2<F> b) {      \
    return a = a op b;                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
SYMLANE_FLOAT16_OPERATOR(+, +=)
SYMLANE_FLOAT16_OPERATOR(-, -=)
SYMLANE_FLOAT16_OPERATOR(*, *=)
SYMLANE_FLOAT16_OPERATOR(/, /=)
#undef SYMLANE_FLOAT16_OPERATOR

// As on a GPU, -0 is less than +0, and a NaN loses to any number.
template <typename F>
Float16<F> extreme(Float16<F> a, Float16<F> b, bool greatest) {
  if (isNan(float(a))) return b;
  if (isNan(float(b))) return a;
  const bool less = float(a) == float(b) ? a.__x > b.__x : float(a) < float(b);
  return less == greatest ? b : a;
}

}  // namespace symlane::cpu

// The intrinsics of a scalar type T and its pair T2. They are plain functions, so that arguments convert.
#define SYMLANE_FLOAT16_BINARY(T, T2, name, result) \
  inline T name(T a, T b) { return result; }        \
  inline T2 name##2(T2 a, T2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }

#define SYMLANE_FLOAT16_INTRINSICS(T, T2)                                                                 \
  SYMLANE_FLOAT16_BINARY(T, T2, __hadd, a + b)                                                            \
  SYMLANE_FLOAT16_BINARY(T, T2, __hsub, a - b)                                                            \
  SYMLANE_FLOAT16_BINARY(T, T2, __hmul, (a * b))                                                          \
  SYMLANE_FLOAT16_BINARY(T, T2, __hmin, symlane::cpu::extreme(a, b, false))                               \
  SYMLANE_FLOAT16_BINARY(T, T2, __hmax, symlane::cpu::extreme(a, b, true))                                \
  inline T __hdiv(T a, T b) { return a / b; }                                                             \
  inline T2 __h2div(T2 a, T2 b) { return a / b; }                                                         \
  inline T __hfma(T a, T b, T c) { return symlane::cpu::fusedForRounding(float(a), float(b), float(c)); } \
  inline T2 __hfma2(T2 a, T2 b, T2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }          \
  inline T __hneg(T a) { return -a; }                                                                     \
  inline T2 __hneg2(T2 a) { return -a; }                                                                  \
  inline T __habs(T a) { return __builtin_fabsf(a); }                                                     \
  inline T2 __habs2(T2 a) { return {__habs(a.x), __habs(a.y)}; }                                          \
  inline T hsqrt(T a) { return __builtin_sqrt(float(a)); }                                                \
  inline T hrsqrt(T a) { return 1 / __builtin_sqrt(float(a)); }                                           \
  inline T hrcp(T a) { return 1.0 / float(a); }                                                           \
  inline T hexp(T a) { return __builtin_exp(float(a)); }                                                  \
  inline T hlog(T a) { return __builtin_log(float(a)); }                                                  \
  inline bool __heq(T a, T b) { return float(a) == float(b); }                                            \
  inline bool __hne(T a, T b) { return float(a) < float(b) || float(a) > float(b); }                      \
  inline bool __hlt(T a, T b) { return float(a) < float(b); }                                             \
  inline bool __hle(T a, T b) { return float(a) <= float(b); }                                            \
  inline bool __hgt(T a, T b) { return float(a) > float(b); }                                             \
  inline bool __hge(T a, T b) { return float(a) >= float(b); }                                            \
  inline bool __hisnan(T a) { return __builtin_isnan(float(a)); }                                         \
  inline int __hisinf(T a) { return __builtin_isinf_sign(float(a)); }                                     \
  inline float __low2float(T2 pair) { return pair.x; }                                                    \
  inline float __high2float(T2 pair) { return pair.y; }                                                   \
  inline T2 __lowhigh2highlow(T2 pair) { return {pair.y, pair.x}; }

// The conversions, which have the type's `name` in theirs. `plural` is that word where two scalars make a pair.
#define SYMLANE_FLOAT16_CONVERSIONS(T, T2, name, plural)                                      \
  SYMLANE_CONVERSION(T, __float2##name, float, toFloat<T, uint16_t>)                          \
  SYMLANE_CONVERSIONS(short, short, T, name, uint16_t)                                        \
  SYMLANE_CONVERSIONS(unsigned short, ushort, T, name, uint16_t)                              \
  SYMLANE_WIDE_CONVERSIONS(T, name, uint16_t)                                                 \
  inline T __float2##name(float value) { return value; }                                      \
  inline T __double2##name(double value) { return value; }                                    \
  inline float __##name##2float(T value) { return value; }                                    \
  inline T __ushort_as_##name(unsigned short bits) { return symlane::cpu::bitCast<T>(bits); } \
  inline T __short_as_##name(short bits) { return symlane::cpu::bitCast<T>(bits); }           \
  inline unsigned short __##name##_as_ushort(T value) { return value.__x; }                   \
  inline short __##name##_as_short(T value) { return static_cast<short>(value.__x); }         \
  inline T2 make_##name##2(T low, T high) { return {low, high}; }                             \
  inline T2 __##plural##2##name##2(T low, T high) { return {low, high}; }                     \
  inline T2 __##name##2##name##2(T value) { return {value, value}; }                          \
  inline T2 __float2##name##2_rn(float value) { return {value, value}; }                      \
  inline T2 __floats2##name##2_rn(float low, float high) { return {low, high}; }              \
  inline T2 __float22##name##2_rn(float2 values) { return {values.x, values.y}; }             \
  inline float2 __##name##22float2(T2 pair) { return {pair.x, pair.y}; }                      \
  inline T __low2##name(T2 pair) { return pair.x; }                                           \
  inline T __high2##name(T2 pair) { return pair.y; }
