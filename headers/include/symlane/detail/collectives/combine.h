// The loop that reduces. Only lean kernels inline it, since every form calls it from several places.
#pragma once

#include <symlane/detail/collectives/copy.h>
#include <symlane/detail/collectives/numbers.h>

namespace symlane::detail::coll {

// Ranges that are aligned alike. The one at index `own`, if any, lies apart from the others, and may be whole words
// off.
struct Sources {
  SYMLANE_DEVICE Sources(Strided ranges, int index = -1, const char* range = nullptr)
      : all(ranges), own(index), ownRange(range) {}

  SYMLANE_DEVICE const char* at(int i) const { return i == own ? ownRange : all.at(i); }
  SYMLANE_DEVICE Sources operator+(size_t bytes) const {
    return {all + bytes, own, own < 0 ? nullptr : ownRange + bytes};
  }

  Strided all;
  int own;
  const char* ownRange;
};

// How a loop goes through its data: `packs` at a time from each of `sources` at once, so that a thread has all those
// loads in flight. One that only `sums` needs few enough instructions to keep up with memory.
template <int packs, int sources, bool sums, bool hinted = false>
struct Unrolling {};

// `from` is aligned to a pack; `to` may not be, unless the accesses are hinted.
template <typename T, int kPacks, int kTogether, bool sums, bool hinted>
SYMLANE_DEVICE void reducePacks(Unrolling<kPacks, kTogether, sums, hinted> /*unrolling*/, Lane lane, Sources from,
                                Strided to, size_t bytes, Arithmetic arithmetic) {
  if (sums) arithmetic = {ncclSum, Arithmetic::kNothing, 0};
  using Pack = Elements<T, kPackBytes / sizeof(T)>;
  const int skewed = !hinted && phaseOf(from.ownRange) != 0 ? from.own : -1;
  const bool alignedOutput = hinted || phaseOf(to.first) == 0;
  const platform::CacheHints hints(hinted ? Traffic::kSweep : Traffic::kOrdinary);
  const auto load = [&](const char* pack) { return hinted ? Pack{hints.load(pack)} : Pack::load(pack); };

  SYMLANE_NO_UNROLL
  for (size_t at = size_t(lane.index) * kPackBytes; at < bytes; at += uint32_t(kPacks * kPackBytes * lane.count)) {
    // Or the compiler keeps every multiple of these across the caller's loops, and spills.
    const uint32_t step = platform::opaque(uint32_t(lane.count * kPackBytes));
    const auto left = static_cast<uint32_t>(least(bytes - at, size_t{step} * kPacks));
    Partials<T, kPackBytes / sizeof(T)> partials[kPacks] = {};
    SYMLANE_NO_UNROLL
    for (int first = 0; first < from.all.count; first += kTogether) {
      const int sources = min(kTogether, from.all.count - first);
      Pack values[kTogether][kPacks] = {};
      const size_t apart = platform::opaque(from.all.step);
      const char* next = from.all.first + first * apart + at;
      SYMLANE_UNROLL
      for (int source = 0; source < kTogether; source++, next += apart) {
        const char* const range = first + source == from.own ? from.ownRange + at : next;
        const auto loadAll = [&](auto loadOne) {
          SYMLANE_UNROLL
          for (int pack = 0; pack < kPacks; pack++) {
            if (source < sources && (pack == 0 || pack * step < left))
              values[source][pack] = loadOne(range + size_t{step} * pack);
          }
        };
        first + source == skewed ? loadAll([](const char* pack) { return Pack{platform::loadWords(pack)}; })
                                 : loadAll(load);
      }
      if constexpr (sums) {
        SYMLANE_UNROLL
        for (int source = 0; source < kTogether; source++) {
          if (source == 0 || source < sources) fold(partials, values[source], source == 0 && first == 0, ncclSum);
        }
      } else {
        // Shifting the values down leaves one copy of the arithmetic. nvcc 13.0 miscompiles this as a memcpy of rows.
        SYMLANE_NO_UNROLL
        for (int source = 0; source < sources; source++) {
          fold(partials, values[0], first + source == 0, arithmetic.op);
          SYMLANE_UNROLL
          for (int i = kPacks; i < kTogether * kPacks; i++)
            values[i / kPacks - 1][i % kPacks] = values[i / kPacks][i % kPacks];
        }
      }
    }

    Pack results[kPacks];
    finish(results, partials, arithmetic);
    const auto storeAll = [&](auto store) {
      SYMLANE_NO_UNROLL
      for (int target = 0; target < to.count; target++) {
        SYMLANE_UNROLL
        for (int pack = 0; pack < kPacks; pack++) {
          if (pack == 0 || pack * step < left) store(results[pack], to.at(target) + at + size_t{step} * pack);
        }
      }
    };
    if (alignedOutput) {
      storeAll([&](Pack result, char* place) { hinted ? hints.store(place, result.bits) : result.store(place, true); });
    } else {
      storeAll([](Pack result, char* place) { result.store(place, false); });
    }
  }
}

// Combines the sources in their order. A target may be one of them, since each element is read and written by one
// thread. Strides are multiples of a pack. `large` ranges lie in windows and outgrow the cache.
template <typename T>
SYMLANE_DEVICE void reduceAs(Lane lane, Sources from, Strided to, size_t bytes, Arithmetic arithmetic,
                             [[maybe_unused]] bool large) {
  const size_t head = least(bytes, -reinterpret_cast<uintptr_t>(from.all.first) % kPackBytes);
  const size_t body = (bytes - head) / kPackBytes * kPackBytes;
  const auto sweep = [&](auto unrolling) { reducePacks<T>(unrolling, lane, from + head, to + head, body, arithmetic); };
#if defined(SYMLANE_PLATFORM_CPU)
  sweep(Unrolling<1, 2, false>());
#else
  constexpr bool kIsCommon = std::is_same<Wide<T>, float>::value && sizeof(T) > 1;
  if (!kIsCommon || arithmetic.op != ncclSum || arithmetic.ending != Arithmetic::kNothing) {
    sweep(Unrolling<sizeof(T) == 1 ? 1 : 2, 2, false>());
  } else if constexpr (kIsCommon) {
    if (platform::kHasCacheHints && large && phaseOf(to.first + head) == 0) {
      sweep(Unrolling<2, 2, true, true>());  // more loads in flight make an H200's memory slower
    } else if (from.all.count <= 2) {
      sweep(Unrolling<4, 2, true>());
    } else if (from.all.count <= 4) {
      sweep(Unrolling<2, 4, true>());
    } else {
      sweep(Unrolling<1, 8, true>());
    }
  }
#endif

  using One = Elements<T, 1>;
  SYMLANE_NO_UNROLL
  for (size_t edge = lane.index * sizeof(T); edge < bytes - body; edge += lane.count * sizeof(T)) {
    const size_t at = edge < head ? edge : edge + body;
    Partials<T, 1> partial[1] = {};
    SYMLANE_NO_UNROLL
    for (int source = 0; source < from.all.count; source++) {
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
SYMLANE_DEVICE void reduceInline(Types types, Lane lane, Sources from, Strided to, size_t bytes, Arithmetic arithmetic,
                                 bool large) {
  types.visit([&](auto type) { reduceAs<typename decltype(type)::Type>(lane, from, to, bytes, arithmetic, large); });
}

template <typename Types>
__device__ __attribute__((noinline)) void reduceOutOfLine(Types types, Lane lane, Sources from, Strided to,
                                                          size_t bytes, Arithmetic arithmetic, bool large) {
  reduceInline(types, lane, from, to, bytes, arithmetic, large);
}

template <typename Types>
SYMLANE_DEVICE void reduce(Types types, Lane lane, Sources from, Strided to, size_t bytes, Arithmetic arithmetic,
                           bool large) {
  if constexpr (Types::kLean) {
    reduceInline(types, lane, from, to, bytes, arithmetic, large);
  } else {
    reduceOutOfLine(types, lane, from, to, bytes, arithmetic, large);
  }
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

  // Combines a result in staging with the call's bias from `at` on. The thread that writes an element has read its
  // bias, so that may be the output. `spare` has room for `bytes`.
  template <typename Coop>
  SYMLANE_DEVICE void addBias(Coop coop, const symlaneCollectiveCall& call, char* result, size_t at, size_t bytes,
                              char* spare) const {
    // Sources must be aligned alike.
    const bool staged = phaseOf(call.bias + at) != 0;
    if (staged) {
      copy(coop, call.bias + at, only(spare), bytes);
      coop.sync();
    }
    apply(coop, both(result, staged ? spare : call.bias + at), only(call.output.data + at), bytes,
          {op.op == ncclAvg ? ncclSum : op.op, Arithmetic::kNothing, 0});
    if (staged) coop.sync();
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
