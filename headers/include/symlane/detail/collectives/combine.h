// The two loops that move data: one copies bytes and one reduces. Neither is inlined, since every form calls them from
// several places.
#pragma once

#include <symlane/detail/collectives/channel.h>
#include <symlane/detail/collectives/numbers.h>
#include <symlane/platform/cache_hints.h>

namespace symlane::detail::coll {

template <typename Coop>
__device__ __attribute__((noinline)) void copy(Coop coop, char* from, Strided to, size_t bytes) {
  ncclLocalCopy(coop, from, to.count, to.first, to.step, bytes);
}

// The unit of memory access.
constexpr int kPackBytes = 16;

// Reduces the `from.count` values of each of `kPacks` packs at a time, two sources at once, so that a thread has
// 2 * kPacks loads in flight. `from` is aligned to a pack; `to` may not be, unless the accesses are `hinted`.
template <typename T, int kPacks, bool hinted>
SYMLANE_DEVICE void reducePacks(Lane lane, Strided from, Strided to, size_t bytes, Arithmetic arithmetic) {
  using Pack = Elements<T, kPackBytes / sizeof(T)>;
  const size_t step = size_t(lane.count) * kPackBytes;
  const bool alignedOutput = reinterpret_cast<uintptr_t>(to.first) % kPackBytes == 0;
  const platform::CacheHints hints(hinted);
  const auto load = [&](const char* pack) { return hinted ? Pack{hints.load(pack)} : Pack::load(pack); };

  SYMLANE_NO_UNROLL
  for (size_t at = size_t(lane.index) * kPackBytes; at < bytes; at += kPacks * step) {
    Partials<T, kPackBytes / sizeof(T)> partials[kPacks] = {};
    SYMLANE_NO_UNROLL
    for (int source = 0; source < from.count; source += 2) {
      const bool pair = source + 1 < from.count;
      Pack first[kPacks] = {}, second[kPacks] = {};
      SYMLANE_UNROLL
      for (int pack = 0; pack < kPacks; pack++) {
        if (at + pack * step >= bytes) continue;
        first[pack] = load(from.at(source) + at + pack * step);
        if (pair) second[pack] = load(from.at(source + 1) + at + pack * step);
      }
      // A loop, so that there is one copy of the arithmetic.
      SYMLANE_NO_UNROLL
      for (int next = source; next <= source + int(pair); next++) {
        fold(partials, first, next == 0, arithmetic.op);
        __builtin_memcpy(first, second, sizeof first);
      }
    }

    Pack results[kPacks];
    finish(results, partials, arithmetic);
    SYMLANE_NO_UNROLL
    for (int target = 0; target < to.count; target++) {
      SYMLANE_UNROLL
      for (int pack = 0; pack < kPacks; pack++) {
        if (at + pack * step >= bytes) continue;
        char* const place = to.at(target) + at + pack * step;
        hinted ? hints.store(place, results[pack].bits) : results[pack].store(place, alignedOutput);
      }
    }
  }
}

// Combines the sources in their order. A target may be one of them, since each element is read and written by one
// thread. Strides are multiples of a pack. `large` ranges lie in windows and outgrow the cache.
template <typename T>
SYMLANE_DEVICE void reduceAs(Lane lane, Strided from, Strided to, size_t bytes, Arithmetic arithmetic, bool large) {
  const size_t head = least(bytes, -reinterpret_cast<uintptr_t>(from.first) % kPackBytes);
  const size_t body = (bytes - head) / kPackBytes * kPackBytes;
#if defined(SYMLANE_PLATFORM_CPU)
  constexpr int kPacks = 1;
#else
  constexpr int kPacks = sizeof(T) == 1 ? 1 : 2;  // more loads in flight make an H200 slower
#endif
  if (platform::kHasCacheHints && large && reinterpret_cast<uintptr_t>(to.first + head) % kPackBytes == 0) {
    reducePacks<T, kPacks, true>(lane, from + head, to + head, body, arithmetic);
  } else {
    reducePacks<T, kPacks, false>(lane, from + head, to + head, body, arithmetic);
  }

  using One = Elements<T, 1>;
  SYMLANE_NO_UNROLL
  for (size_t edge = lane.index * sizeof(T); edge < bytes - body; edge += lane.count * sizeof(T)) {
    const size_t at = edge < head ? edge : edge + body;
    Partials<T, 1> partial[1] = {};
    SYMLANE_NO_UNROLL
    for (int source = 0; source < from.count; source++) {
      const One value[] = {One::load(from.at(source) + at)};
      fold(partial, value, source == 0, arithmetic.op);
    }
    One result[1];
    finish(result, partial, arithmetic);
    SYMLANE_NO_UNROLL
    for (int target = 0; target < to.count; target++) result[0].store(to.at(target) + at, true);
  }
}

template <typename Types>
__device__ __attribute__((noinline)) void reduce(Types types, Lane lane, Strided from, Strided to, size_t bytes,
                                                 Arithmetic arithmetic, bool large) {
  types.visit([&](auto type) { reduceAs<typename decltype(type)::Type>(lane, from, to, bytes, arithmetic, large); });
}

// A call's operator, and its element type as `Types` knows it.
template <typename Types>
struct Reduction {
  Types types;
  symlaneOperator op;
  int ranks;

  // What a rank does to its own input.
  SYMLANE_DEVICE Arithmetic scaling() const { return {ncclSum, Arithmetic::kMultiply, op.scalar}; }

  // One step, over `sources` values, of a reduction that may have two: within a team and then across teams.
  SYMLANE_DEVICE Arithmetic step(int sources, bool last) const {
    if (op.op != ncclAvg) return {op.op, Arithmetic::kNothing, 0};
    // Teams are of one size, so their averages can be averaged, and each lies in the range of the element type.
    if (!types.isInteger()) return {ncclAvg, Arithmetic::kDivide, uint64_t(sources)};
    return {ncclSum, last ? Arithmetic::kDivide : Arithmetic::kNothing, uint64_t(ranks)};
  }

  template <typename Coop>
  SYMLANE_DEVICE void apply(Coop coop, Strided from, Strided to, size_t bytes, Arithmetic arithmetic) const {
    reduce(types, {coop.thread_rank(), coop.size()}, from, to, bytes, arithmetic, false);
  }

  // Copies a part of this rank's input, scaled if the operator says so.
  template <typename Coop>
  SYMLANE_DEVICE void contribute(Coop coop, char* from, Strided to, size_t bytes) const {
    if (op.scales != 0) {
      apply(coop, only(from), to, bytes, scaling());
    } else {
      copy(coop, from, to, bytes);
    }
  }
};

}  // namespace symlane::detail::coll
