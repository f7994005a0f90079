// Integer intrinsics, bit casts, loads and stores with cache hints, and min and max.
#pragma once

#include <stdint.h>
#include <type_traits>

#include <symlane/platform/cpu/vectors.h>

namespace symlane::cpu {

template <typename To, typename From>
To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

// What mixed arguments of min and max convert to. Enumerators count as numbers.
template <typename A, typename B>
using CommonNumber =
    std::enable_if_t<(std::is_arithmetic_v<A> || std::is_enum_v<A>) && (std::is_arithmetic_v<B> || std::is_enum_v<B>),
                     decltype(+A{} + +B{})>;

template <typename T>
constexpr bool isNan(T value) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(value);
  return false;
}

}  // namespace symlane::cpu

// Like fmin and fmax, these pass over a NaN. std::min and a program's own overloads are better matches.
template <typename A, typename B, typename T = symlane::cpu::CommonNumber<A, B>>
constexpr T min(A a, B b) {
  return T(b) < T(a) || symlane::cpu::isNan(T(a)) ? T(b) : T(a);
}

template <typename A, typename B, typename T = symlane::cpu::CommonNumber<A, B>>
constexpr T max(A a, B b) {
  return T(a) < T(b) || symlane::cpu::isNan(T(a)) ? T(b) : T(a);
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffs(unsigned bits) { return bits == 0 ? 0 : __builtin_ctz(bits) + 1; }
inline int __ffsll(unsigned long long bits) { return bits == 0 ? 0 : __builtin_ctzll(bits) + 1; }
inline int __clz(unsigned bits) { return bits == 0 ? 32 : __builtin_clz(bits); }
inline int __clzll(unsigned long long bits) { return bits == 0 ? 64 : __builtin_clzll(bits); }

inline unsigned long long __brevll(unsigned long long bits) {
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  return __builtin_bswap64((bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f));
}
inline unsigned __brev(unsigned bits) { return static_cast<unsigned>(__brevll(bits) >> 32); }

// The place of the `offset`th set bit, counting from bit `base` upwards or, for a negative offset, downwards.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return (mask >> base & 1) != 0 ? base : ~0u;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += static_cast<unsigned>(step)) {
    if ((mask >> bit & 1) == 0) continue;
    offset -= step;
    if (offset == 0) return bit;
  }
  return ~0u;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; i++) result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((uint64_t{high} << 32 | low) >> min(shift, 32u));
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, 32 - min(shift, 32u));
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}

// Averages. Without them, the 16-bit floats' __hadd would take two integers and add them.
inline int __hadd(int a, int b) { return static_cast<int>((int64_t{a} + b) >> 1); }
inline int __rhadd(int a, int b) { return static_cast<int>((int64_t{a} + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return static_cast<unsigned>((uint64_t{a} + b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) { return static_cast<unsigned>((uint64_t{a} + b + 1) >> 1); }

inline int __mulhi(int a, int b) { return static_cast<int>(int64_t{a} * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(uint64_t{a} * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return static_cast<long long>(__int128_t{a} * b >> 64); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(__uint128_t{a} * b >> 64);
}

inline int __float_as_int(float value) { return symlane::cpu::bitCast<int>(value); }
inline unsigned __float_as_uint(float value) { return symlane::cpu::bitCast<unsigned>(value); }
inline float __int_as_float(int bits) { return symlane::cpu::bitCast<float>(bits); }
inline float __uint_as_float(unsigned bits) { return symlane::cpu::bitCast<float>(bits); }
inline long long __double_as_longlong(double value) { return symlane::cpu::bitCast<long long>(value); }
inline double __longlong_as_double(long long bits) { return symlane::cpu::bitCast<double>(bits); }

// Some of these are used to poll, so the compiler must not keep a value from one to the next.
#define SYMLANE_LOAD(name)                   \
  template <typename T>                      \
  T name(const T* address) {                 \
    __atomic_signal_fence(__ATOMIC_SEQ_CST); \
    return *address;                         \
  }
SYMLANE_LOAD(__ldg)
SYMLANE_LOAD(__ldca)
SYMLANE_LOAD(__ldcg)
SYMLANE_LOAD(__ldcs)
SYMLANE_LOAD(__ldcv)
SYMLANE_LOAD(__ldlu)
#undef SYMLANE_LOAD

#define SYMLANE_STORE(name)                                 \
  template <typename T>                                     \
  void name(T* address, symlane::cpu::Converted<T> value) { \
    *address = value;                                       \
  }
SYMLANE_STORE(__stwb)
SYMLANE_STORE(__stcg)
SYMLANE_STORE(__stcs)
SYMLANE_STORE(__stwt)
#undef SYMLANE_STORE

// Clang has these two by itself.
#if !defined(__clang__)
#define __builtin_nontemporal_load(address) __ldcs(address)
#define __builtin_nontemporal_store(value, address) __stcs(address, value)
#endif
