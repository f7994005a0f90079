// Vector arithmetic on integers and bits.
#include <algorithm>
#include <limits>

#include "lane_ops.h"

namespace amd_model::isa {
namespace {

template <class T>
T saturate(i64 value) {
  return std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

template <class T>
void addArithmetic(std::string_view type) {
  addLaneOp("v_add_", [](T a, T b) -> T { return i64{a} + b; }, type);
  addLaneOp("v_sub_", [](T a, T b) -> T { return i64{a} - b; }, type);
  addLaneOp("v_min_", [](T a, T b) { return std::min(a, b); }, type);
  addLaneOp("v_max_", [](T a, T b) { return std::max(a, b); }, type);
  addLaneOp("v_min3_", [](T a, T b, T c) { return std::min(std::min(a, b), c); }, type);
  addLaneOp("v_max3_", [](T a, T b, T c) { return std::max(std::max(a, b), c); }, type);
  addLaneOp("v_med3_", [](T a, T b, T c) { return std::clamp(c, std::min(a, b), std::max(a, b)); }, type);

  const std::string saturating = std::string(type).append(kSaturating);
  addLaneOp("v_add_", [](T a, T b) { return saturate<T>(i64{a} + b); }, saturating);
  addLaneOp("v_sub_", [](T a, T b) { return saturate<T>(i64{a} - b); }, saturating);
  if constexpr (std::is_unsigned_v<T>) {
    addLaneOp("v_subrev_", [](T a, T b) -> T { return b - a; }, type);
    addLaneOp("v_subrev_", [](T a, T b) { return saturate<T>(i64{b} - a); }, saturating);
  }
  if constexpr (sizeof(T) == 2) {
    addLaneOp("v_mad_", [](T a, T b, T c) -> T { return i64{a} * b + c; }, type);
    addLaneOp("v_mad_", [](T a, T b, T c) { return saturate<T>(i64{a} * b + c); }, saturating);
  } else {
    addLaneOp("v_maxmin_", [](T a, T b, T c) { return std::min(std::max(a, b), c); }, type);
    addLaneOp("v_minmax_", [](T a, T b, T c) { return std::max(std::min(a, b), c); }, type);
  }
}

template <class T>
void addBitOps(std::string_view width) {
  using Signed = std::make_signed_t<T>;
  using Count = std::conditional_t<sizeof(T) == 2, u16, u32>;
  addLaneOp("v_mov_b", [](T a) { return a; }, width);
  addLaneOp("v_lshlrev_b", [](Count a, T b) -> T { return b << a % kWidth<T>; }, width);
  addLaneOp("v_lshrrev_b", [](Count a, T b) -> T { return b >> a % kWidth<T>; }, width);
  addLaneOp("v_ashrrev_i", [](Count a, Signed b) -> Signed { return b >> a % kWidth<T>; }, width);
  if constexpr (sizeof(T) < 8) {
    addLaneOp("v_not_b", [](T a) -> T { return ~a; }, width);
    addLaneOp("v_and_b", [](T a, T b) -> T { return a & b; }, width);
    addLaneOp("v_or_b", [](T a, T b) -> T { return a | b; }, width);
    addLaneOp("v_xor_b", [](T a, T b) -> T { return a ^ b; }, width);
    addLaneOp("v_cndmask_b", [](T a, T b, bool second) { return second ? b : a; }, width);
  }
}

// Each byte of `selectors` picks a byte, the sign of a 16-bit word, or a constant.
u32 permuteBytes(u64 bytes, u32 selectors) {
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u32 selector = field(selectors, shift, 8);
    const u32 byte = selector < 8     ? field(bytes, 8 * selector, 8)
                     : selector < 12  ? field(bytes, 16 * (selector - 8) + 15, 1) * 0xff
                     : selector == 12 ? 0
                                      : 0xff;
    result |= byte << shift;
  }
  return result;
}

u32 countBelow(u32 bits, LaneId lane, unsigned firstLane) {
  return std::popcount(bits & static_cast<u32>(lowBits(static_cast<u32>(lane)) >> firstLane));
}

void addBitFieldOps() {
  for (const std::string_view name : {"v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"})
    addLaneOp(name, [](u32 a) { return a; });
  addLaneOp("v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
  addLaneOp("v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  addLaneOp("v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  addLaneOp("v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  addLaneOp("v_lshl_or_b32", [](u32 a, u32 b, u32 c) { return a << b % 32 | c; });
  addLaneOp("v_bfi_b32", [](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); });
  addLaneOp("v_bfm_b32", [](u32 a, u32 b) { return ((1u << a % 32) - 1) << b % 32; });
  addLaneOp("v_bfe_u32", [](u32 a, u32 b, u32 c) { return a >> b % 32 & ((1u << c % 32) - 1); });
  addLaneOp("v_bfe_i32", [](i32 a, u32 b, u32 c) -> i32 { return signExtend(a >> b % 32, c % 32); });
  addLaneOp("v_bfrev_b32", [](u32 a) { return __builtin_bitreverse32(a); });
  addLaneOp("v_alignbit_b32", [](u32 a, u32 b, u32 c) -> u32 { return join(b, a) >> c % 32; });
  addLaneOp("v_alignbyte_b32", [](u32 a, u32 b, u32 c) -> u32 { return join(b, a) >> c % 4 * 8; });
  addLaneOp("v_perm_b32", [](u32 a, u32 b, u32 c) { return permuteBytes(join(b, a), c); });
  addLaneOp("v_ffbl_b32", [](u32 a) { return firstOneFromBottom(a); });
  addLaneOp("v_ffbh_u32", [](u32 a) { return firstOneFromTop(a); });
  addLaneOp("v_ffbh_i32", [](i32 a) { return firstUnlikeSign(a); });
  addLaneOp("v_bcnt_u32_b32", [](u32 a, u32 b) { return std::popcount(a) + b; });
  addLaneOp("v_mbcnt_lo_u32_b32", [](u32 a, u32 b, LaneId lane) { return countBelow(a, lane, 0) + b; });
  addLaneOp("v_mbcnt_hi_u32_b32", [](u32 a, u32 b, LaneId lane) { return countBelow(a, lane, 32) + b; });
}

WithFlag<u32> addWithCarry(u32 a, u32 b, bool carry) {
  const u32 sum = a + b + carry;
  return {sum, carry ? sum <= a : sum < a};
}

WithFlag<u32> subtractWithBorrow(u32 a, u32 b, bool borrow) { return {a - b - borrow, borrow ? a <= b : a < b}; }

u32 distance(u32 a, u32 b) { return a > b ? a - b : b - a; }

void addSums() {
  addLaneOp("v_add_co_u32", [](u32 a, u32 b) { return addWithCarry(a, b, false); });
  addLaneOp("v_sub_co_u32", [](u32 a, u32 b) { return subtractWithBorrow(a, b, false); });
  addLaneOp("v_subrev_co_u32", [](u32 a, u32 b) { return subtractWithBorrow(b, a, false); });
  addLaneOp("v_addc_co_u32", [](u32 a, u32 b, bool c) { return addWithCarry(a, b, c); });
  addLaneOp("v_subb_co_u32", [](u32 a, u32 b, bool c) { return subtractWithBorrow(a, b, c); });
  addLaneOp("v_subbrev_co_u32", [](u32 a, u32 b, bool c) { return subtractWithBorrow(b, a, c); });
  addLaneOp("v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
  addLaneOp("v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  addLaneOp("v_sad_u32", [](u32 a, u32 b, u32 c) { return distance(a, b) + c; });
  addLaneOp("v_add_lshl_u32", [](u32 a, u32 b, u32 c) { return (a + b) << c % 32; });
  addLaneOp("v_lshl_add_u32", [](u32 a, u32 b, u32 c) { return (a << b % 32) + c; });
  addLaneOp("v_lshl_add_u64", [](u64 a, u32 b, u64 c) { return (a << b % 8) + c; });
}

u64 unsigned24(u32 a, u32 b) { return field(a, 0, 24) * field(b, 0, 24); }
i64 signed24(u32 a, u32 b) { return signExtend(a, 24) * signExtend(b, 24); }

template <class Element>
u32 dotProduct(u32 a, u32 b, u32 sum) {
  const auto element = [](u32 bits) -> u32 {
    return std::is_signed_v<Element> ? signExtend(bits, kWidth<Element>) : field(bits, 0, kWidth<Element>);
  };
  for (unsigned shift = 0; shift < 32; shift += kWidth<Element>) sum += element(a >> shift) * element(b >> shift);
  return sum;
}

void addProducts() {
  addLaneOp("v_mul_lo_u16", [](u16 a, u16 b) -> u16 { return u32{a} * b; });
  addLaneOp("v_mul_lo_u32", [](u32 a, u32 b) { return a * b; });
  addLaneOp("v_mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; });
  addLaneOp("v_mul_hi_i32", [](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; });
  addLaneOp("v_mul_u32_u24", [](u32 a, u32 b) -> u32 { return unsigned24(a, b); });
  addLaneOp("v_mul_i32_i24", [](u32 a, u32 b) -> i32 { return signed24(a, b); });
  addLaneOp("v_mul_hi_u32_u24", [](u32 a, u32 b) -> u32 { return unsigned24(a, b) >> 32; });
  addLaneOp("v_mul_hi_i32_i24", [](u32 a, u32 b) -> i32 { return signed24(a, b) >> 32; });
  addLaneOp("v_mad_u32_u24", [](u32 a, u32 b, u32 c) -> u32 { return unsigned24(a, b) + c; });
  addLaneOp("v_mad_i32_i24", [](u32 a, u32 b, i32 c) -> i32 { return signed24(a, b) + c; });
  addLaneOp("v_mad_u32_u16", [](u16 a, u16 b, u32 c) { return u32{a} * b + c; });
  addLaneOp("v_mad_i32_i16", [](i16 a, i16 b, u32 c) { return a * b + c; });
  // The flag is the 65th bit of the sum.
  addLaneOp("v_mad_u64_u32", [](u32 a, u32 b, u64 c) {
    const u64 sum = u64{a} * b + c;
    return WithFlag<u64>{sum, sum < c};
  });
  addLaneOp("v_mad_i64_i32", [](i32 a, i32 b, i64 c) {
    const __int128 sum = __int128{a} * b + c;
    return WithFlag<i64>{static_cast<i64>(sum), sum < 0};
  });
  addLaneOp("v_dot2_u32_u16", [](u32 a, u32 b, u32 c) { return dotProduct<u16>(a, b, c); });
  addLaneOp("v_dot4_u32_u8", [](u32 a, u32 b, u32 c) { return dotProduct<u8>(a, b, c); });
  for (const std::string_view name : {"v_dot2_i32_i16", "v_dot2c_i32_i16"})
    addLaneOp(name, [](u32 a, u32 b, u32 c) { return dotProduct<i16>(a, b, c); });
  for (const std::string_view name : {"v_dot4_i32_i8", "v_dot4c_i32_i8"})
    addLaneOp(name, [](u32 a, u32 b, u32 c) { return dotProduct<i8>(a, b, c); });
}

template <class T, class Wide>
u32 packSaturated(Wide low, Wide high) {
  return toBits(saturate<T>(low)) | u32{toBits(saturate<T>(high))} << kWidth<T>;
}

void addResizing() {
  addLaneOp("v_cvt_u32_u16", [](u16 a) -> u32 { return a; });
  addLaneOp("v_cvt_i32_i16", [](i16 a) -> i32 { return a; });
  addLaneOp("v_cvt_pk_u16_u32", [](u32 a, u32 b) { return packSaturated<u16>(a, b); });
  addLaneOp("v_cvt_pk_i16_i32", [](i32 a, i32 b) { return packSaturated<i16>(a, b); });
  addLaneOp("v_sat_pk_u8_i16", [](u32 a) -> u16 { return packSaturated<u8, i16>(a, a >> 16); });
}

}  // namespace

void addIntegerOps() {
  addArithmetic<u16>("u16");
  addArithmetic<i16>("i16");
  addArithmetic<u32>("u32");
  addArithmetic<i32>("i32");
  addBitOps<u16>("16");
  addBitOps<u32>("32");
  addBitOps<u64>("64");
  addBitFieldOps();
  addSums();
  addProducts();
  addResizing();
}

}  // namespace amd_model::isa
