// Vector arithmetic on floating-point numbers, in IEEE mode, which every compute kernel asks for.
//
// Reciprocals, roots and the like are rounded correctly here. A GPU's may differ in the last places.
#include <cmath>
#include <numbers>

#include "floats.h"
#include "lane_ops.h"

namespace amd_model::isa {
namespace {

template <class T>
T fused(T a, T b, T c) {
  if constexpr (sizeof(T) == 2) {
    return static_cast<T>(f64{a} * f64{b} + f64{c});
  } else {
    return std::fma(a, b, c);
  }
}

template <class T>
T scaled(T x, int exponent) {
  return static_cast<T>(std::ldexp(f64{x}, exponent));
}

// A quiet NaN loses, a signalling one wins, and -0 is less than +0.
template <bool kGreater, class T>
T extreme(T a, T b) {
  if (isSignalling(a)) return quiet(a);
  if (isSignalling(b)) return quiet(b);
  if (isNan(a)) return b;
  if (isNan(b)) return a;
  return (a == b ? isNegative(a) : a < b) == kGreater ? b : a;
}

template <class T>
T minimum(T a, T b) {
  return extreme<false>(a, b);
}

template <class T>
T maximum(T a, T b) {
  return extreme<true>(a, b);
}

template <class T>
T median(T a, T b, T c) {
  if (isNan(a) || isNan(b) || isNan(c)) return minimum(minimum(a, b), c);
  const T greatest = maximum(maximum(a, b), c);
  return greatest == a ? maximum(b, c) : greatest == b ? maximum(a, c) : maximum(a, b);
}

// It stays below 1 even where the difference rounds up.
template <class T>
T fraction(T x) {
  const T result = static_cast<T>(f64{x} - std::floor(f64{x}));
  return result == 1 ? fromBits<T>(toBits(result) - 1) : result;
}

// The unit for these functions has no denormals of 32 bits, whatever the mode.
template <class T, class F>
T transcendental(T x, F function) {
  if constexpr (sizeof(T) == 4) {
    return flushDenormal(static_cast<T>(function(flushDenormal(x))));
  } else {
    return static_cast<T>(function(x));
  }
}

f64 radians(f64 turns) { return std::remainder(turns, 1) * 2 * std::numbers::pi; }

template <class T>
void addArithmetic(std::string_view type) {
  using Exponent = std::conditional_t<sizeof(T) == 2, i16, i32>;
  addLaneOp("v_add_", [](T a, T b) -> T { return a + b; }, type);
  addLaneOp("v_mul_", [](T a, T b) -> T { return a * b; }, type);
  for (const std::string_view name : {"v_fma_", "v_fmac_", "v_fmamk_", "v_fmaak_"})
    addLaneOp(name, [](T a, T b, T c) { return fused(a, b, c); }, type);
  addLaneOp("v_min_", [](T a, T b) { return minimum(a, b); }, type);
  addLaneOp("v_max_", [](T a, T b) { return maximum(a, b); }, type);
  addLaneOp("v_trunc_", [](T a) -> T { return std::trunc(f64{a}); }, type);
  addLaneOp("v_floor_", [](T a) -> T { return std::floor(f64{a}); }, type);
  addLaneOp("v_ceil_", [](T a) -> T { return std::ceil(f64{a}); }, type);
  addLaneOp("v_rndne_", [](T a) -> T { return std::nearbyint(f64{a}); }, type);
  addLaneOp("v_fract_", [](T a) { return fraction(a); }, type);
  addLaneOp("v_ldexp_", [](T a, Exponent b) { return scaled(a, b); }, type);
  addLaneOp(
      "v_frexp_mant_",
      [](T a) -> T {
        int exponent = 0;
        return std::frexp(f64{a}, &exponent);
      },
      type);
  addLaneOp(
      sizeof(T) == 2 ? "v_frexp_exp_i16_" : "v_frexp_exp_i32_",
      [](T a) -> Exponent { return a == 0 || exponentOf(a) == kTopExponent<T> ? 0 : std::ilogb(f64{a}) + 1; }, type);
  for (const std::string_view name : {"v_rcp_", "v_rcp_iflag_"})
    addLaneOp(name, [](T a) { return transcendental(a, [](f64 x) { return 1 / x; }); }, type);
  addLaneOp("v_sqrt_", [](T a) { return transcendental(a, [](f64 x) { return std::sqrt(x); }); }, type);
  addLaneOp("v_rsq_", [](T a) { return transcendental(a, [](f64 x) { return 1 / std::sqrt(x); }); }, type);
}

template <class T>
void addOpsWithoutF64(std::string_view type) {
  addLaneOp("v_sub_", [](T a, T b) -> T { return a - b; }, type);
  addLaneOp("v_subrev_", [](T a, T b) -> T { return b - a; }, type);
  addLaneOp("v_min3_", [](T a, T b, T c) { return minimum(minimum(a, b), c); }, type);
  addLaneOp("v_max3_", [](T a, T b, T c) { return maximum(maximum(a, b), c); }, type);
  addLaneOp("v_maxmin_", [](T a, T b, T c) { return minimum(maximum(a, b), c); }, type);
  addLaneOp("v_minmax_", [](T a, T b, T c) { return maximum(minimum(a, b), c); }, type);
  addLaneOp("v_med3_", [](T a, T b, T c) { return median(a, b, c); }, type);
  addLaneOp("v_exp_", [](T a) { return transcendental(a, [](f64 x) { return std::exp2(x); }); }, type);
  addLaneOp("v_log_", [](T a) { return transcendental(a, [](f64 x) { return std::log2(x); }); }, type);
  addLaneOp("v_sin_", [](T a) -> T { return std::sin(radians(a)); }, type);
  addLaneOp("v_cos_", [](T a) -> T { return std::cos(radians(a)); }, type);
}

// A division is v_div_scale on both operands, v_rcp and some steps of Newton's method, v_div_fmas and v_div_fixup.
// The scaling keeps those steps clear of denormals and of overflow, and its flag says that it changed the quotient.
template <class T>
constexpr int kDivisionScale = sizeof(T) == 4 ? 64 : 128;

template <class T>
WithFlag<T> scaleForDivision(T x, T denominator, T numerator) {
  constexpr int kUp = kDivisionScale<T>, kHugeQuotient = sizeof(T) == 4 ? 96 : 768;
  constexpr int kTinyNumerator = sizeof(T) == 4 ? 23 : 53;
  if (numerator == 0 || denominator == 0) return {quiet(kInfinity<T>), false};
  if (exponentOf(numerator) - exponentOf(denominator) >= kHugeQuotient)
    return {x == denominator ? scaled(x, kUp) : x, true};
  if (exponentOf(denominator) == 0) return {scaled(x, kUp), false};
  const bool tinyReciprocal = exponentOf(1 / denominator) == 0, tinyQuotient = exponentOf(numerator / denominator) == 0;
  if (tinyReciprocal && tinyQuotient) return {x == denominator ? scaled(x, -kUp) : x, true};
  if (tinyReciprocal) return {scaled(x, -kUp), false};
  if (tinyQuotient) return {x == numerator ? scaled(x, kUp) : x, true};
  return {exponentOf(numerator) <= kTinyNumerator ? scaled(x, kUp) : x, false};
}

// An inexact sum gets an odd last bit, so that rounding it again to fewer bits gives what rounding once would.
__float128 sumRoundedToOdd(__float128 a, __float128 b) {
  const __float128 sum = a + b, fromB = sum - a, lost = (a - (sum - fromB)) + (b - fromB);
  auto bits = __builtin_bit_cast(unsigned __int128, sum);
  if ((lost < 0 || lost > 0) && bits % 2 == 0) bits += (lost > 0) == (sum > 0) ? 1 : -1;
  return __builtin_bit_cast(__float128, bits);
}

// The size of the quotient so far shows which way it was scaled. The result is rounded once, after the scaling.
template <class T>
T lastDivisionStep(T a, T b, T quotient, bool wasScaled) {
  if (!wasScaled) return fused(a, b, quotient);
  const __float128 factor = std::ldexp(1.0, exponentOf(quotient) > kBias<T> ? kDivisionScale<T> : -kDivisionScale<T>);
  return static_cast<T>(sumRoundedToOdd(__float128{a} * b, quotient) * factor);
}

template <class T>
T fixUpDivision(T quotient, T denominator, T numerator) {
  const bool negative = isNegative(denominator) != isNegative(numerator);
  if (isNan(numerator)) return quiet(numerator);
  if (isNan(denominator)) return quiet(denominator);
  if ((denominator == 0 && numerator == 0) || (isInfinite(denominator) && isInfinite(numerator)))
    return withSign(quiet(kInfinity<T>), true);
  if (denominator == 0 || isInfinite(numerator)) return withSign(kInfinity<T>, negative);
  if (isInfinite(denominator) || numerator == 0) return withSign(T{0}, negative);
  if constexpr (sizeof(T) > 2) {
    if (exponentOf(numerator) - exponentOf(denominator) < -kBias<T> - static_cast<int>(kFractionBits<T>))
      return withSign(T{0}, negative);
    if (exponentOf(quotient) == kTopExponent<T>) return withSign(kInfinity<T>, negative);
  }
  return withSign(quotient, negative);
}

template <class T>
void addDivision(std::string_view type) {
  addLaneOp("v_div_fixup_", [](T a, T b, T c) { return fixUpDivision(a, b, c); }, type);
  if constexpr (sizeof(T) > 2) {
    addLaneOp("v_div_scale_", [](T a, T b, T c) { return scaleForDivision(a, b, c); }, type);
    addLaneOp("v_div_fmas_", [](T a, T b, T c, bool flag) { return lastDivisionStep(a, b, c, flag); }, type);
  }
}

}  // namespace

void addFloatOps() {
  addArithmetic<f16>("f16");
  addArithmetic<f32>("f32");
  addArithmetic<f64>("f64");
  addOpsWithoutF64<f16>("f16");
  addOpsWithoutF64<f32>("f32");
  addDivision<f16>("f16");
  addDivision<f32>("f32");
  addDivision<f64>("f64");
  addLaneOp("v_mul_legacy_f32", [](f32 a, f32 b) { return a == 0 || b == 0 ? 0 : a * b; });
  addLaneOp("v_fma_mix_f32", [](f32 a, f32 b, f32 c) { return fused(a, b, c); });
  for (const std::string_view name : {"v_fma_mixlo_f16", "v_fma_mixhi_f16"})
    addLaneOp(name, [](f32 a, f32 b, f32 c) -> f16 { return fused(a, b, c); });
}

}  // namespace amd_model::isa
