// A reduction whose sources come a few at a time. It keeps what the loop of combine.h has in registers, so it gives the
// same bits.
#pragma once

#include <symlane/detail/collectives/combine.h>

namespace symlane::detail::coll {

// The partial results take at most this many times the room of their elements.
constexpr size_t kWidening = 4;

// Adds `from` to the partial results, or begins them if it `isFirst`. With a `result`, it ends them there instead.
struct Instalment {
  Strided from;
  char *partials, *result;
  size_t bytes;
  bool isFirst;
};

// All ranges are aligned to a pack, and padded to whole ones.
template <typename T>
SYMLANE_DEVICE void accumulateAs(Lane lane, Instalment next, Arithmetic arithmetic) {
  constexpr int kCount = kPackBytes / sizeof(Wide<T>) < 4 ? kPackBytes / sizeof(Wide<T>) : 4;
  using Values = Elements<T, kCount>;
  using Kept = Partials<T, kCount>;
  static_assert(sizeof(Kept) <= kWidening * Values::kBytes);
  SYMLANE_NO_UNROLL
  for (size_t at = lane.index * Values::kBytes; at < next.bytes; at += lane.count * Values::kBytes) {
    Kept* const kept = reinterpret_cast<Kept*>(next.partials) + at / Values::kBytes;
    Kept partial[1] = {};
    if (!next.isFirst) partial[0] = *kept;
    SYMLANE_NO_UNROLL
    for (int source = 0; source < next.from.count; source++) {
      const Values values[] = {Values::load(next.from.at(source) + at)};
      fold(partial, values, next.isFirst && source == 0, arithmetic.op);
    }
    if (next.result == nullptr) {
      *kept = partial[0];
    } else {
      Values result[1];
      finish(result, partial, arithmetic);
      result[0].store(next.result + at, true);
    }
  }
}

template <typename Types>
__device__ __attribute__((noinline)) void accumulate(Types types, Lane lane, Instalment next, Arithmetic arithmetic) {
  types.visit([&](auto type) { accumulateAs<typename decltype(type)::Type>(lane, next, arithmetic); });
}

}  // namespace symlane::detail::coll
