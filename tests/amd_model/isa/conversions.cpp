// Vector conversions to and from floating-point numbers.
#include <algorithm>
#include <cmath>
#include <limits>

#include "floats.h"
#include "lane_ops.h"

namespace amd_model::isa {
namespace {

// Towards zero and saturating, with 0 for a NaN.
template <class Integer>
Integer toInteger(f64 x) {
  using Limits = std::numeric_limits<Integer>;
  return isNan(x) ? 0 : static_cast<Integer>(std::clamp<f64>(x, Limits::min(), Limits::max()));
}

template <class Float, class Integer>
void addBothWays(const std::string& floatType, const std::string& integerType) {
  addLaneOp("v_cvt_", [](Integer a) { return static_cast<Float>(a); }, floatType + "_" + integerType);
  addLaneOp("v_cvt_", [](Float a) { return toInteger<Integer>(a); }, integerType + "_" + floatType);
}

u32 halfTowardsZero(f32 x) {
  const f16 nearest = static_cast<f16>(x);
  return toBits(nearest) - (std::fabs(f32{nearest}) > std::fabs(x));
}

// gfx942's numbers of 8 bits have no infinity and no negative zero, whose code is the only NaN.
template <int kFraction>
struct Float8 {
  static constexpr int kOffset = 1 << (6 - kFraction);  // the exponent's bias
  static constexpr u8 kSign = 0x80, kNan = 0x80;

  static f32 decode(u8 code) {
    if (code == kNan) return quiet(kInfinity<f32>);
    const int exponent = (code & ~kSign) >> kFraction;
    const int significand = field(code, 0, kFraction) | (exponent != 0) << kFraction;
    return withSign(std::ldexp(static_cast<f32>(significand), std::max(exponent, 1) - kOffset - kFraction),
                    code & kSign);
  }

  // To the nearest, with a NaN for what is too large.
  static u8 encode(f32 x) {
    if (exponentOf(x) == kTopExponent<f32>) return kNan;
    const int exponent = std::max(exponentOf(x) - kBias<f32> + kOffset, 1);
    const int significand = std::nearbyint(std::ldexp(std::fabs(x), kFraction + kOffset - exponent));
    const int code = ((exponent - 1) << kFraction) + significand;
    if (code >= kSign) return kNan;
    return code != 0 && isNegative(x) ? code | kSign : code;
  }
};

template <class Format>
void addFloat8(const std::string& type) {
  addLaneOp("v_cvt_f32_", [](u32 a) { return Format::decode(a); }, type);
  addLaneOp(
      "v_cvt_pk_f32_", [](u32 a) { return join(toBits(Format::decode(a)), toBits(Format::decode(a >> 8))); }, type);
  addLaneOp("v_cvt_pk_", [](f32 a, f32 b) -> u16 { return Format::encode(a) | Format::encode(b) << 8; }, type + "_f32");
}

}  // namespace

void addConversions() {
  addBothWays<f16, u16>("f16", "u16");
  addBothWays<f16, i16>("f16", "i16");
  addBothWays<f32, u32>("f32", "u32");
  addBothWays<f32, i32>("f32", "i32");
  addBothWays<f64, u32>("f64", "u32");
  addBothWays<f64, i32>("f64", "i32");
  addFloat8<Float8<3>>("fp8");
  addFloat8<Float8<2>>("bf8");
  addLaneOp("v_cvt_f16_f32", [](f32 a) -> f16 { return a; });
  addLaneOp("v_cvt_f32_f16", [](f16 a) -> f32 { return a; });
  addLaneOp("v_cvt_f32_f64", [](f64 a) -> f32 { return a; });
  addLaneOp("v_cvt_f64_f32", [](f32 a) -> f64 { return a; });
  addLaneOp("v_cvt_f32_ubyte0", [](u32 a) -> f32 { return a & 0xff; });
  addLaneOp("v_cvt_f32_ubyte1", [](u32 a) -> f32 { return a >> 8 & 0xff; });
  addLaneOp("v_cvt_f32_ubyte2", [](u32 a) -> f32 { return a >> 16 & 0xff; });
  addLaneOp("v_cvt_f32_ubyte3", [](u32 a) -> f32 { return a >> 24 & 0xff; });
  addLaneOp("v_cvt_rpi_i32_f32", [](f32 a) { return toInteger<i32>(std::floor(a + 0.5f)); });
  addLaneOp("v_cvt_flr_i32_f32", [](f32 a) { return toInteger<i32>(std::floor(a)); });
  addLaneOp("v_cvt_pkrtz_f16_f32", [](f32 a, f32 b) { return halfTowardsZero(a) | halfTowardsZero(b) << 16; });
  addLaneOp("v_pack_b32_f16", [](f16 a, f16 b) { return toBits(a) | u32{toBits(b)} << 16; });
}

}  // namespace amd_model::isa
