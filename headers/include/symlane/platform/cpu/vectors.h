// The built-in vector types, with a GPU's sizes and alignments, and HIP's operators.
#pragma once

#include <stddef.h>

namespace symlane::cpu {

template <typename T, int N>
struct Vec;

template <typename T>
struct Vec<T, 1> {
  T x;
};

template <typename T>
struct alignas(2 * sizeof(T)) Vec<T, 2> {
  T x, y;
};

template <typename T>
struct Vec<T, 3> {
  T x, y, z;
};

template <typename T>
struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Vec<T, 4> {
  T x, y, z, w;
};

// Keeps a parameter out of deduction, so that its argument converts.
template <typename T>
struct Exactly {
  using Type = T;
};

template <typename T>
using Converted = typename Exactly<T>::Type;

template <typename T, int N, typename Visit>
constexpr void eachPair(Vec<T, N>& a, const Vec<T, N>& b, Visit visit) {
  visit(a.x, b.x);
  if constexpr (N > 1) visit(a.y, b.y);
  if constexpr (N > 2) visit(a.z, b.z);
  if constexpr (N > 3) visit(a.w, b.w);
}

template <int N, typename T>
constexpr Vec<T, N> splat(T value) {
  Vec<T, N> vector{};
  eachPair(vector, vector, [value](T& element, T) { element = value; });
  return vector;
}

// Templates, so that the operators which CUDA programs define for themselves take precedence.
#define SYMLANE_VECTOR_OPERATOR(op, assign)                                \
  template <typename T, int N>                                             \
  constexpr Vec<T, N>& operator assign(Vec<T, N>& a, const Vec<T, N>& b) { \
    eachPair(a, b, [](T& x, T y) { x = static_cast<T>(x op y); });         \
    return a;                                                              \
  }                                                                        \
  template <typename T, int N>                                             \
  constexpr Vec<T, N>& operator assign(Vec<T, N>& a, Converted<T> b) {     \
    return a assign splat<N>(b);                                           \
  }                                                                        \
  template <typename T, int N>                                             \
  constexpr Vec<T, N> operator op(Vec<T, N> a, const Vec<T, N>& b) {       \
    return a assign b;                                                     \
  }                                                                        \
  template <typename T, int N>                                             \
  constexpr Vec<T, N> operator op(Vec<T, N> a, Converted<T> b) {           \
    return a assign b;                                                     \
  }                                                                        \
  template <typename T, int N>                                             \
  constexpr Vec<T, N> operator op(Converted<T> a, const Vec<T, N>& b) {    \
    return splat<N>(a) op b;                                               \
  }
SYMLANE_VECTOR_OPERATOR(+, +=)
SYMLANE_VECTOR_OPERATOR(-, -=)
SYMLANE_VECTOR_OPERATOR(*, *=)
SYMLANE_VECTOR_OPERATOR(/, /=)
#undef SYMLANE_VECTOR_OPERATOR

template <typename T, int N>
constexpr Vec<T, N> operator-(Vec<T, N> a) {
  eachPair(a, a, [](T& x, T y) { x = static_cast<T>(-y); });
  return a;
}

template <typename T, int N>
constexpr bool operator==(Vec<T, N> a, const Vec<T, N>& b) {
  bool equal = true;
  eachPair(a, b, [&equal](T x, T y) { equal = equal && x == y; });
  return equal;
}

template <typename T, int N>
constexpr bool operator!=(const Vec<T, N>& a, const Vec<T, N>& b) {
  return !(a == b);
}

}  // namespace symlane::cpu

#define SYMLANE_VECTOR_TYPES(name, T)                                   \
  using name##1 = symlane::cpu::Vec<T, 1>;                              \
  using name##2 = symlane::cpu::Vec<T, 2>;                              \
  using name##3 = symlane::cpu::Vec<T, 3>;                              \
  using name##4 = symlane::cpu::Vec<T, 4>;                              \
  constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
SYMLANE_VECTOR_TYPES(char, signed char)
SYMLANE_VECTOR_TYPES(uchar, unsigned char)
SYMLANE_VECTOR_TYPES(short, short)
SYMLANE_VECTOR_TYPES(ushort, unsigned short)
SYMLANE_VECTOR_TYPES(int, int)
SYMLANE_VECTOR_TYPES(uint, unsigned)
SYMLANE_VECTOR_TYPES(long, long)
SYMLANE_VECTOR_TYPES(ulong, unsigned long)
SYMLANE_VECTOR_TYPES(longlong, long long)
SYMLANE_VECTOR_TYPES(ulonglong, unsigned long long)
SYMLANE_VECTOR_TYPES(float, float)
SYMLANE_VECTOR_TYPES(double, double)
#undef SYMLANE_VECTOR_TYPES

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) noexcept
      : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
