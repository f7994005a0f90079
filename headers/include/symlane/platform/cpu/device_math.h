// The C library's mathematics, which GPU compilers provide without an include, and the GPUs' additions to it.
#pragma once

#include <math.h>
#include <stdlib.h>

// Templates, because newer C libraries declare these two, and theirs then take precedence.
template <typename = void>
float rsqrtf(float x) {
  return 1.0f / sqrtf(x);
}

template <typename T>
auto rsqrt(T x) {
  return 1 / sqrt(x);
}

// Macros, because the C library reserves these names without defining them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf

inline float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
inline float __fdividef(float a, float b) { return a / b; }

namespace symlane::cpu {

// The _rn operations must not be fused with their neighbours.
template <typename T>
T rounded(T value) {
  const volatile T stored = value;
  return stored;
}

}  // namespace symlane::cpu

inline float __fadd_rn(float a, float b) { return symlane::cpu::rounded(a) + symlane::cpu::rounded(b); }
inline float __fsub_rn(float a, float b) { return symlane::cpu::rounded(a) - symlane::cpu::rounded(b); }
inline float __fmul_rn(float a, float b) { return symlane::cpu::rounded(a * b); }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __frcp_rn(float x) { return 1.0f / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __frsqrt_rn(float x) { return static_cast<float>(1.0 / sqrt(static_cast<double>(x))); }
inline double __dadd_rn(double a, double b) { return symlane::cpu::rounded(a) + symlane::cpu::rounded(b); }
inline double __dmul_rn(double a, double b) { return symlane::cpu::rounded(a * b); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
