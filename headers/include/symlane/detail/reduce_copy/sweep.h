// How a group divides a reduce_copy among its threads.
//
// The body moves in aligned 16-byte vectors on both sides, and the few elements before and after it move singly. Where
// sources and destinations are misaligned against each other, vectors are reduced as the sources have them, and each
// result is then spliced with the next. Nothing outside the ranges is read.
#pragma once

#include <symlane/detail/reduce_copy/batch.h>

namespace symlane::detail {

struct Body {
  size_t start;  // in bytes from the start of a destination
  size_t vectors;
  uint32_t shift;  // the source vectors start this many bytes earlier, and there is then one more of them
};

template <typename T, typename Sources, typename Destinations>
SYMLANE_DEVICE Body planBody(const Sources& sources, const Destinations& destinations, size_t bytes) {
  constexpr uint32_t kVector = sizeof(Vector), kLine = 128, kWorthWholeLines = 64 << 10;
  const int from = commonPhase(sources), to = commonPhase(destinations);
  if (from < 0 || to < 0 || (from | to) % sizeof(T) != 0) return {};
  const uint32_t shift = static_cast<uint32_t>(from - to) % kVector;
  const uint32_t alignment = bytes < kWorthWholeLines ? kVector : kLine;
  uint32_t start = (0 - static_cast<uint32_t>(reinterpret_cast<uintptr_t>(destinations.at(0)))) & (alignment - 1);
  if (start < shift) start += alignment;
  const uint32_t outside = start + (kVector - shift) % kVector;
  if (bytes < outside + kVector) return {};
  return {start, (bytes - outside) / kVector, shift};
}

template <typename T, typename Sources, typename Destinations, typename Op>
struct Sweep {
  const Sources& sources;
  const Destinations& destinations;
  const Op& op;
  uint32_t thread, threads;

  // The `count` elements outside the body. The last threads take them, as the first have the most of the body.
  SYMLANE_DEVICE void edges(size_t count, const Body& body) const {
    const Batch<T, T, 1> batch{0, 1};
    SYMLANE_NO_UNROLL
    for (size_t i = threads - 1 - thread; i < count; i += threads) {
      const size_t offset = i * sizeof(T) + (i * sizeof(T) < body.start ? 0 : body.vectors * sizeof(Vector));
      T value[1] = {};
      batch.template gather<kFewUnitsTogether>(sources, offset, op, value);
      batch.scatter(destinations, offset, value);
    }
  }

  // One vector at a time from many sources at once, which is the quickest way through a small body. With a shift, a
  // thread reduces both vectors that it splices, so it needs no other thread.
  SYMLANE_DEVICE void narrow(const Body& body) const {
    const Batch<T, Vector, 1> batch{0, 1};
    SYMLANE_NO_UNROLL
    for (size_t i = thread; i < body.vectors; i += threads) {
      const size_t offset = body.start + i * sizeof(Vector);
      Vector value[1] = {};
      SYMLANE_NO_UNROLL
      for (uint32_t half = 0; half < (body.shift == 0 ? 1 : 2); half++) {
        const Vector low = value[0];
        batch.template gather<kFewUnitsTogether>(sources, offset - body.shift + half * sizeof(Vector), op, value);
        if (half == 1) value[0] = splice(low, value[0], body.shift);
      }
      batch.scatter(destinations, offset, value);
    }
  }

  // Each row of `width` threads takes a run of `units * width` vectors at a time. A shift needs rows that are waves.
  template <int units, bool rowsAreWaves>
  SYMLANE_DEVICE void wide(const Body& body, uint32_t width) const {
    const uint32_t column = rowsAreWaves ? platform::laneId() : thread;
    const uint32_t row = rowsAreWaves ? thread / width : 0, rows = rowsAreWaves ? threads / width : 1;
    if (row >= rows) return;
    // A run's last vector has no next one to splice with. Giving up a whole cache line keeps the stores aligned.
    const bool shifted = rowsAreWaves && body.shift != 0;
    const uint32_t run = units * width - (shifted ? 8 : 0);
    const auto batchOf = [&](uint32_t vectors) {
      return Batch<T, Vector, units>{width * static_cast<uint32_t>(sizeof(Vector)),
                                     static_cast<int>((vectors + width - 1 - column) / width)};
    };
    SYMLANE_NO_UNROLL
    for (size_t first = size_t{row} * run; first < body.vectors; first += rows * run) {
      const auto vectors = static_cast<uint32_t>(body.vectors - first < run ? body.vectors - first : run);
      const size_t offset = body.start + (first + column) * sizeof(Vector);
      Vector values[units] = {};
      batchOf(vectors + (shifted ? 1 : 0)).template gather<2>(sources, offset - body.shift, op, values);
      if (shifted) spliceAcrossWave(values, body.shift);
      batchOf(vectors).scatter(destinations, offset, values);
    }
  }

 private:
  static constexpr int kFewUnitsTogether = 8;

  // The vector after a lane's is the next lane's, or for the last lane the first lane's next unit.
  template <int units>
  SYMLANE_DEVICE static void spliceAcrossWave(Vector (&values)[units], uint32_t shift) {
    const int lane = platform::laneId();
    SYMLANE_UNROLL
    for (int u = 0; u < units; u++) {
      Vector offered;
      SYMLANE_UNROLL
      for (int w = 0; w < 4; w++)
        offered.words[w] = choose(lane == 0, values[(u + 1) % units].words[w], values[u].words[w]);
      const Vector next = shuffleValue(ncclCoopWarp().laneMask(), offered, (lane + 1) & (platform::waveSize() - 1));
      values[u] = splice(values[u], next, shift);
    }
  }
};

template <typename T, int unroll, typename Coop, typename Sources, typename Destinations, typename IntCount,
          typename Op>
SYMLANE_DEVICE void reduceCopy(Coop coop, const Sources& sources, const Destinations& destinations, IntCount count,
                               const Op& op) {
  using Element = std::remove_cv_t<T>;
  const Sweep<Element, Sources, Destinations, Op> sweep{
      sources, destinations, op, static_cast<uint32_t>(coop.thread_rank()), static_cast<uint32_t>(coop.size())};
  coop.sync();
  if (!(count > 0) || sources.count <= 0 || destinations.count <= 0) return;
  size_t singles = static_cast<size_t>(count);
  Body body{};
  if constexpr (sizeof(Vector) % sizeof(T) == 0) {
    // More units than these would only cost registers.
    constexpr int kMost = sizeof(T) == 1 && !std::is_same_v<Op, KeepBits> ? 2 : 4,
                  kAsked = unroll * sizeof(T) / sizeof(Vector);
    constexpr int kUnits = kAsked < 1 ? 1 : kAsked < kMost ? kAsked : kMost;
    constexpr bool kWaves = std::is_same_v<Coop, ncclCoopCta> || std::is_same_v<Coop, ncclCoopWarpSpan> ||
                            std::is_same_v<Coop, ncclCoopWarp>;
    const uint32_t width = kWaves ? platform::waveSize() : sweep.threads;
    body = planBody<T>(sources, destinations, singles * sizeof(T));
    if (body.vectors > sweep.threads && (kWaves ? sweep.threads >= width : body.shift == 0)) {
      sweep.template wide<kUnits, kWaves>(body, width);
    } else {
      sweep.narrow(body);
    }
    singles -= body.vectors * (sizeof(Vector) / sizeof(T));
  }
  sweep.edges(singles, body);
}

}  // namespace symlane::detail
