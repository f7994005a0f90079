// The types of operands, and their bits.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace amd_model::isa {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;

// A source that no instruction spells out: the number of the lane.
enum class LaneId : u32 {};

// A Mask is a scalar register with a bit for each lane.
enum class Type { U16, I16, F16, U32, I32, F32, U64, I64, F64, Mask, Lane };

constexpr bool isWide(Type type) { return type == Type::U64 || type == Type::I64 || type == Type::F64; }
constexpr bool isNarrow(Type type) { return type == Type::U16 || type == Type::I16 || type == Type::F16; }
constexpr bool isFloat(Type type) { return type == Type::F16 || type == Type::F32 || type == Type::F64; }

template <class T>
constexpr Type typeOf() {
  if (std::is_same_v<T, bool>) return Type::Mask;
  if (std::is_same_v<T, LaneId>) return Type::Lane;
  const int kind = !std::is_integral_v<T> ? 2 : std::is_signed_v<T> ? 1 : 0;
  return static_cast<Type>(3 * (std::countr_zero(sizeof(T)) - 1) + kind);
}

template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, u64,
                                std::conditional_t<sizeof(T) == 4, u32, std::conditional_t<sizeof(T) == 2, u16, u8>>>;

template <class T>
constexpr unsigned kWidth = 8 * sizeof(T);

template <class T>
constexpr Bits<T> toBits(T value) {
  return __builtin_bit_cast(Bits<T>, value);
}

// Takes the low bits.
template <class T>
constexpr T fromBits(u64 bits) {
  return __builtin_bit_cast(T, static_cast<Bits<T>>(bits));
}

constexpr u64 join(u32 low, u32 high) { return low | u64{high} << 32; }
constexpr u64 lowBits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }
constexpr u64 field(u64 bits, unsigned first, unsigned count) { return bits >> first & lowBits(count); }

constexpr i64 signExtend(u64 bits, unsigned width) {
  if (width == 0) return 0;
  return width >= 64 ? static_cast<i64>(bits) : static_cast<i64>(bits << (64 - width)) >> (64 - width);
}

// The next three give -1 when they find no such bit.
template <class T>
constexpr i32 firstOneFromBottom(T bits) {
  return bits ? std::countr_zero(bits) : -1;
}

template <class T>
constexpr i32 firstOneFromTop(T bits) {
  return bits ? std::countl_zero(bits) : -1;
}

template <class T>
constexpr i32 firstUnlikeSign(T value) {
  return firstOneFromTop(static_cast<Bits<T>>(value < 0 ? ~value : value));
}

// For a range-based loop over the lanes of a mask.
struct EachLane {
  u64 mask;

  unsigned operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const EachLane&) const = default;
  EachLane begin() const { return *this; }
  static EachLane end() { return {0}; }
};

}  // namespace amd_model::isa
