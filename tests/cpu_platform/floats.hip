// Rounding to the small floating-point types, at every value and on both sides of every tie. It is portable, so that
// a GPU's own types can show that the checks are right.
#include <hip/hip_runtime.h>
// The number types need the runtime first.
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp8.h>
#include <math.h>
#include <string.h>

#include "expect.h"

template <typename T, typename From>
unsigned bitsOf(From value) {
  const T converted(value);
  unsigned bits = 0;
  memcpy(&bits, &converted, sizeof converted);
  return bits;
}

template <typename T>
T fromBits(unsigned bits) {
  T value;
  memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

struct Format {
  int fractionBits, bias;
  unsigned largest;
  bool saturates, hasNegativeZero;

  // From the definition of a format. It goes on past the largest value.
  double valueOf(unsigned bits) const {
    const int exponent = int(bits >> fractionBits);
    const double fraction = ldexp(bits % (1u << fractionBits), -fractionBits);
    return exponent == 0 ? ldexp(fraction, 1 - bias) : ldexp(1 + fraction, exponent - bias);
  }
};

template <typename T>
void checkRounding(Format format) {
  const unsigned sign = 1u << (8 * sizeof(T) - 1);
  for (unsigned bits = 0; bits <= format.largest; bits++) {
    const double value = format.valueOf(bits), tie = (value + format.valueOf(bits + 1)) / 2;
    const unsigned above = bits == format.largest && format.saturates ? bits : bits + 1;
    REQUIRE(float(fromBits<T>(bits)) == value && bitsOf<T>(float(value)) == bits);
    REQUIRE(bitsOf<T>(float(-value)) == (bits == 0 && !format.hasNegativeZero ? 0 : bits | sign));
    REQUIRE(bitsOf<T>(float(tie)) == (bits % 2 == 0 ? bits : above));
    REQUIRE(bitsOf<T>(nextafterf(float(tie), 0)) == bits && bitsOf<T>(nextafterf(float(tie), INFINITY)) == above);
    // These two would be wrong if a double went through float.
    REQUIRE(bitsOf<T>(nextafter(tie, 0.0)) == bits && bitsOf<T>(nextafter(tie, 1e300)) == above);
  }
  REQUIRE(bitsOf<T>(INFINITY) == format.largest + (format.saturates ? 0 : 1));
  REQUIRE(bitsOf<T>(1e-300) == 0 && isnan(float(T(NAN))));
}

__global__ void arithmetic(float one) {
  const __half big = __float2half(2048 * one), unit = __float2half(one);
  EXPECT(__half2float(big + unit) == 2048 && __half2float(big + __float2half(3)) == 2052);
  EXPECT(__half2float(__hmax(__float2half(nanf("")), unit)) == 1 && unit < big);
  EXPECT(__half_as_ushort(__hmin(__float2half(0), __float2half(-0.0f * one))) == 0x8000);
  const __half2 pair = __hmul2(__floats2half2_rn(1.5f, -2), __float2half2_rn(4 * one));
  EXPECT(__low2float(pair) == 6 && __high2float(pair) == -8);
  // 7 * 37 is a tie, which an addend far too small for a double must still break.
  const __hip_bfloat16 fused = __hfma(__float2bfloat16(7 * one), __float2bfloat16(37), __float2bfloat16(-1e-30f));
  EXPECT(__bfloat162float(fused) == 258);
  const float2 decoded = float2(__hip_fp8x2_e4m3(make_float2(1000 * one, -0.3f)));
  EXPECT(decoded.x == 448 && decoded.y == -0.3125f);
}

#if defined(SYMLANE_PLATFORM_CPU)
void checkDirectedRounding() {
  REQUIRE(float(__ull2half_rn(2049)) == 2048 && float(__ull2half_ru(2049)) == 2050 &&
          float(__ll2half_rd(-2049)) == -2050);
  REQUIRE(float(__int2half_rz(-2051)) == -2050 && float(__float2half_rz(1e9F)) == 65504 &&
          __float2half_rd(-1e-20F).__x == 0x8001);
  REQUIRE(float(__short2bfloat16_ru(257)) == 258 && __half2short_rn(__float2half(4e4F)) == 32767 &&
          __half2uint_rd(__float2half(-0.5F)) == 0);
  REQUIRE(__ull2float_rz(~0ULL) < __ull2float_rn(~0ULL) && __double2ull_rz(1e30) == ~0ULL &&
          __double2float_ru(1 + 1e-12) > 1);
  float stored = 0;
  __builtin_nontemporal_store(2.5F, &stored);
  REQUIRE(__float2int_rn(__builtin_nontemporal_load(&stored)) == 2);
}
#endif

int main() {
#if defined(SYMLANE_PLATFORM_CPU)
  checkDirectedRounding();
#endif
  checkRounding<__half>({10, 15, 0x7bff, false, true});
  checkRounding<__hip_bfloat16>({7, 127, 0x7f7f, false, true});
  checkRounding<__hip_fp8_e4m3>({3, 7, 0x7e, true, true});
  checkRounding<__hip_fp8_e5m2>({2, 15, 0x7b, true, true});
#if !defined(SYMLANE_PLATFORM_CUDA)
  checkRounding<__hip_fp8_e4m3_fnuz>({3, 8, 0x7f, true, false});
  checkRounding<__hip_fp8_e5m2_fnuz>({2, 16, 0x7f, true, false});
#endif
  REQUIRE(__hip_cvt_float_to_fp8(500, __HIP_NOSAT, __HIP_E4M3) == 0x7f);
  REQUIRE(__hip_cvt_float_to_fp8(-1e6f, __HIP_NOSAT, __HIP_E5M2) == 0xfc);
#if !defined(SYMLANE_PLATFORM_HIP)  // AMD's type has no constructor from 64 bits
  REQUIRE(bitsOf<__hip_bfloat16>((257ll << 54) + 1) == bitsOf<__hip_bfloat16>(258ll << 54));
#endif
  arithmetic<<<1, 1>>>(1);
  finishKernels();
  puts("PASSED");
}
