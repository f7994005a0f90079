#include "transfer.h"

#include "floats.h"
#include "syntax.h"

namespace amd_model::isa {
namespace {

struct Size {
  std::string_view name;
  u32 bytes;
  bool isSigned = false;
};

constexpr Size kSizes[] = {
    {"byte", 1},     {"ubyte", 1},     {"sbyte", 1, true}, {"b8", 1},           {"u8", 1},
    {"i8", 1, true}, {"short", 2},     {"ushort", 2},      {"sshort", 2, true}, {"b16", 2},
    {"u16", 2},      {"i16", 2, true}, {"dword", 4},       {"dwordx2", 8},      {"dwordx3", 12},
    {"dwordx4", 16}, {"b32", 4},       {"b64", 8},         {"b96", 12},         {"b128", 16},
};

template <size_t kWords>
void scatterWords(const LaneData* data, Row* rows, u64 lanes) {
  for (const unsigned lane : EachLane{lanes})
    for (size_t word = 0; word < kWords; word++) rows[word][lane] = data[lane][word];
}

template <size_t kWords>
void gatherWords(const Row* rows, LaneData* data, u64 lanes) {
  for (const unsigned lane : EachLane{lanes})
    for (size_t word = 0; word < kWords; word++) data[lane][word] = rows[word][lane];
}

template <class T>
T operandOf(const LaneData& data, size_t index) {
  return fromBits<T>(sizeof(T) == 8 ? join(data[2 * index], data[2 * index + 1]) : data[index]);
}

// `F` takes the old value and one operand, or two.
template <class T, class F>
constexpr Atomic atomic(F) {
  constexpr bool kTakesTwo = std::is_invocable_v<F, T, T, T>;
  const AtomicUpdate update = [](u64 old, const LaneData& data) -> u64 {
    if constexpr (kTakesTwo) {
      return toBits<T>(F{}(fromBits<T>(old), operandOf<T>(data, 0), operandOf<T>(data, 1)));
    } else {
      return toBits<T>(F{}(fromBits<T>(old), operandOf<T>(data, 0)));
    }
  };
  return {update, sizeof(T), kTakesTwo ? 2 : 1};
}

template <class T>
std::optional<Atomic> numericAtomic(std::string_view name) {
  if (name == "min") return atomic<T>([](T old, T x) { return x < old ? x : old; });
  if (name == "max") return atomic<T>([](T old, T x) { return x > old ? x : old; });
  if (name == "cmpswap") return atomic<T>([](T old, T x, T expected) { return old == expected ? x : old; });
  if constexpr (!std::is_integral_v<T> || std::is_unsigned_v<T>)
    if (name == "add") return atomic<T>([](T old, T x) { return old + x; });
  return {};
}

template <class T>
std::optional<Atomic> unsignedAtomic(std::string_view name) {
  if (name == "swap") return atomic<T>([](T, T x) { return x; });
  if (name == "sub") return atomic<T>([](T old, T x) { return old - x; });
  if (name == "rsub") return atomic<T>([](T old, T x) { return x - old; });
  if (name == "csub") return atomic<T>([](T old, T x) { return old < x ? 0 : old - x; });
  if (name == "inc") return atomic<T>([](T old, T x) { return old >= x ? 0 : old + 1; });
  if (name == "dec") return atomic<T>([](T old, T x) { return old == 0 || old > x ? x : old - 1; });
  if (name == "and") return atomic<T>([](T old, T x) { return old & x; });
  if (name == "or") return atomic<T>([](T old, T x) { return old | x; });
  if (name == "xor") return atomic<T>([](T old, T x) { return old ^ x; });
  if (name == "mskor") return atomic<T>([](T old, T mask, T x) { return (old & ~mask) | x; });
  return numericAtomic<T>(name);
}

u32 addHalves(u32 a, u32 b) { return toBits<f16>(fromBits<f16>(a) + fromBits<f16>(b)); }

u32 addBfloats(u32 a, u32 b) {
  const f32 sum = fromBits<f32>(a << 16) + fromBits<f32>(b << 16);
  const u32 bits = toBits(sum);
  return (isNan(sum) ? bits : bits + 0x7fff + field(bits, 16, 1)) >> 16;
}

template <u32 (*kAdd)(u32, u32)>
constexpr Atomic kPackedSum = atomic<u32>([](u32 old, u32 x) { return kAdd(old, x) | kAdd(old >> 16, x >> 16) << 16; });

}  // namespace

std::optional<Transfer> Transfer::named(std::string_view name) {
  const Half half = removePrefix(name, "d16_hi_") || removeSuffix(name, "_d16_hi") ? Half::High
                    : removePrefix(name, "d16_") || removeSuffix(name, "_d16")     ? Half::Low
                                                                                   : Half::Both;
  for (const Size& size : kSizes)
    if (name == size.name) return Transfer{size.bytes, size.isSigned, half};
  return {};
}

void Transfer::toRegisters(const LaneData* data, Row* rows, u64 lanes) const {
  constexpr std::array kByWords{scatterWords<1>, scatterWords<2>, scatterWords<3>, scatterWords<4>};
  if (bytes >= 4) return kByWords[bytes / 4 - 1](data, rows, lanes);
  const unsigned width = 8 * bytes, shift = half == Half::High ? 16 : 0;
  const u32 written = half == Half::Both ? ~0u : 0xffffu << shift;
  for (const unsigned lane : EachLane{lanes}) {
    const u32 value = isSigned ? signExtend(data[lane][0], width) : field(data[lane][0], 0, width);
    rows[0][lane] = (rows[0][lane] & ~written) | (value << shift & written);
  }
}

void Transfer::fromRegisters(const Row* rows, LaneData* data, u64 lanes) const {
  constexpr std::array kByWords{gatherWords<1>, gatherWords<2>, gatherWords<3>, gatherWords<4>};
  if (half != Half::High) return kByWords[(bytes - 1) / 4](rows, data, lanes);
  for (const unsigned lane : EachLane{lanes}) data[lane][0] = rows[0][lane] >> 16;
}

std::optional<Atomic> Atomic::named(std::string_view name) {
  if (name == "pk_add_f16") return kPackedSum<addHalves>;
  if (name == "pk_add_bf16") return kPackedSum<addBfloats>;
  if (removeSuffix(name, "_u32") || removeSuffix(name, "_b32")) return unsignedAtomic<u32>(name);
  if (removeSuffix(name, "_u64") || removeSuffix(name, "_b64")) return unsignedAtomic<u64>(name);
  if (removeSuffix(name, "_i32")) return numericAtomic<i32>(name);
  if (removeSuffix(name, "_i64")) return numericAtomic<i64>(name);
  if (removeSuffix(name, "_f32")) return numericAtomic<f32>(name);
  if (removeSuffix(name, "_f64")) return numericAtomic<f64>(name);
  return {};
}

void Atomic::applyTo(std::byte* place, LaneData& data) const {
  u64 old = 0;
  copyLane(&old, place, bytes);
  const u64 updated = update(old, data);
  copyLane(place, &updated, bytes);
  copyLane(data.data(), &old, bytes);
}

}  // namespace amd_model::isa
