// The 8-bit floating-point types on the CPU: the two OCP formats under both vendors' names, and AMD's FNUZ pair.
// Constructors saturate, as the vendors' do.
#pragma once

#include <symlane/platform/cpu/bf16.h>
#include <symlane/platform/cpu/fp16.h>

namespace symlane::cpu {

using E4m3 = FloatFormat<4, 3, Specials::Finite>;
using E5m2 = FloatFormat<5, 2, Specials::Ieee>;
using E4m3Fnuz = FloatFormat<4, 3, Specials::FiniteUnsignedZero>;
using E5m2Fnuz = FloatFormat<5, 2, Specials::FiniteUnsignedZero>;

template <typename Format>
struct Float8 {
  using SmallFormat = Format;

  unsigned char __x;

  Float8() = default;
  template <typename T, IfNumber<T> = 0>
  Float8(T value) : __x(static_cast<unsigned char>(Format::encode(widen(value), true))) {}
  template <typename T, IfSmallFloat<T> = 0>
  explicit Float8(T value) : Float8(static_cast<float>(value)) {}

  operator float() const { return Format::decode(__x); }
};

template <typename Format>
struct Float8x2 {
  unsigned short __x;

  Float8x2() = default;
  explicit Float8x2(float2 values)
      : __x(static_cast<unsigned short>(Format::encode(values.x, true) | Format::encode(values.y, true) << 8)) {}
  explicit Float8x2(__half2 values) : Float8x2(__half22float2(values)) {}
  explicit Float8x2(__hip_bfloat162 values) : Float8x2(__bfloat1622float2(values)) {}

  explicit operator float2() const { return {Format::decode(__x & 0xffu), Format::decode(__x >> 8)}; }
  explicit operator __half2() const { return __float22half2_rn(float2(*this)); }
};

template <typename Format>
struct Float8x4 {
  unsigned __x;

  Float8x4() = default;
  explicit Float8x4(float4 values)
      : __x(Format::encode(values.x, true) | Format::encode(values.y, true) << 8 |
            Format::encode(values.z, true) << 16 | Format::encode(values.w, true) << 24) {}

  explicit operator float4() const {
    return {Format::decode(__x & 0xff), Format::decode(__x >> 8 & 0xff), Format::decode(__x >> 16 & 0xff),
            Format::decode(__x >> 24)};
  }
};

}  // namespace symlane::cpu

#define SYMLANE_FLOAT8_NAMES(vendor, name, Format)                            \
  using vendor##_fp8_##name = symlane::cpu::Float8<symlane::cpu::Format>;     \
  using vendor##_fp8x2_##name = symlane::cpu::Float8x2<symlane::cpu::Format>; \
  using vendor##_fp8x4_##name = symlane::cpu::Float8x4<symlane::cpu::Format>;
SYMLANE_FLOAT8_NAMES(__hip, e4m3, E4m3)
SYMLANE_FLOAT8_NAMES(__hip, e5m2, E5m2)
SYMLANE_FLOAT8_NAMES(__hip, e4m3_fnuz, E4m3Fnuz)
SYMLANE_FLOAT8_NAMES(__hip, e5m2_fnuz, E5m2Fnuz)
SYMLANE_FLOAT8_NAMES(__nv, e4m3, E4m3)
SYMLANE_FLOAT8_NAMES(__nv, e5m2, E5m2)
#undef SYMLANE_FLOAT8_NAMES

enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE, __NV_NOSAT = __HIP_NOSAT, __NV_SATFINITE = __HIP_SATFINITE };
enum __hip_fp8_interpretation_t {
  __HIP_E4M3,
  __HIP_E5M2,
  __HIP_E4M3_FNUZ,
  __HIP_E5M2_FNUZ,
  __NV_E4M3 = __HIP_E4M3,
  __NV_E5M2 = __HIP_E5M2,
};
using __hip_fp8_storage_t = unsigned char;
using __hip_fp8x2_storage_t = unsigned short;
using __nv_saturation_t = __hip_saturation_t;
using __nv_fp8_interpretation_t = __hip_fp8_interpretation_t;
using __nv_fp8_storage_t = __hip_fp8_storage_t;
using __nv_fp8x2_storage_t = __hip_fp8x2_storage_t;

namespace symlane::cpu {

template <typename Use>
auto withFormat(__hip_fp8_interpretation_t format, Use use) {
  if (format == __HIP_E4M3) return use(E4m3{});
  if (format == __HIP_E5M2) return use(E5m2{});
  return format == __HIP_E4M3_FNUZ ? use(E4m3Fnuz{}) : use(E5m2Fnuz{});
}

}  // namespace symlane::cpu

inline __hip_fp8_storage_t __hip_cvt_double_to_fp8(double value, __hip_saturation_t saturation,
                                                   __hip_fp8_interpretation_t format) {
  const auto encode = [=](auto chosen) { return chosen.encode(value, saturation == __HIP_SATFINITE); };
  return static_cast<__hip_fp8_storage_t>(symlane::cpu::withFormat(format, encode));
}

inline __hip_fp8_storage_t __hip_cvt_float_to_fp8(float value, __hip_saturation_t saturation,
                                                  __hip_fp8_interpretation_t format) {
  return __hip_cvt_double_to_fp8(value, saturation, format);
}

inline __hip_fp8x2_storage_t __hip_cvt_float2_to_fp8x2(float2 values, __hip_saturation_t saturation,
                                                       __hip_fp8_interpretation_t format) {
  return static_cast<__hip_fp8x2_storage_t>(__hip_cvt_float_to_fp8(values.x, saturation, format) |
                                            __hip_cvt_float_to_fp8(values.y, saturation, format) << 8);
}

inline __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t bits, __hip_fp8_interpretation_t format) {
  return __half(symlane::cpu::withFormat(format, [=](auto chosen) { return chosen.decode(bits); }));
}

#define __nv_cvt_double_to_fp8 __hip_cvt_double_to_fp8
#define __nv_cvt_float_to_fp8 __hip_cvt_float_to_fp8
#define __nv_cvt_float2_to_fp8x2 __hip_cvt_float2_to_fp8x2
#define __nv_cvt_fp8_to_halfraw __hip_cvt_fp8_to_halfraw
