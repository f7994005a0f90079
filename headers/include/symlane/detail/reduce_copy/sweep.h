// How a group divides a reduce_copy among its threads.
//
// The body moves in aligned 16-byte vectors on both sides, and the few elements before and after it move singly. Where
// sources and destinations are misaligned against each other, vectors are reduced as the sources have them, and each
// result is then spliced with the next. Nothing outside the ranges is read.
#pragma once

#include <symlane/detail/reduce_copy/batch.h>

namespace symlane::detail {

constexpr uint32_t kVectorBytes = sizeof(Vector), kLineVectors = 8, kLineBytes = kLineVectors * kVectorBytes;

struct Body {
  size_t start;  // in bytes from the start of a range
  size_t vectors;
  uint32_t shift;  // zero, or how far the sources are past alignment at `start`: less than a cache line
};

// A large body starts on a cache line of the destinations, and if shifted is read from a cache line of the sources.
template <typename T, typename Sources, typename Destinations>
SYMLANE_DEVICE Body planBody(const Sources& sources, const Destinations& destinations, size_t bytes) {
  constexpr size_t kWorthWholeLines = 64 << 10, kWorthWholePairs = 512 << 10;
  const int from = commonPhase(sources), to = commonPhase(destinations);
  if (from < 0 || to < 0 || (from | to) % sizeof(T) != 0) return {};
  const auto lowBits = [](const char* pointer) { return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer)); };
  const uint32_t alignment = bytes < kWorthWholeLines ? kVectorBytes : kLineBytes;
  uint32_t start = (0 - lowBits(destinations.at(0))) & (alignment - 1);
  const uint32_t shift = from == to ? 0 : (lowBits(sources.at(0)) + start) & (alignment - 1);
  if (start < shift) start += alignment;
  // The stores of a huge body start on a pair of lines, which is 3% quicker. With a shift they are one line behind.
  if (bytes >= kWorthWholePairs)
    start += (lowBits(destinations.at(0)) + start + (shift != 0 ? kLineBytes : 0)) & kLineBytes;
  const uint32_t outside = start + (0 - shift) % kVectorBytes;
  if (bytes < outside + kVectorBytes) return {};
  return {start, (bytes - outside) / kVectorBytes, shift};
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
        batch.template gather<kFewUnitsTogether>(sources, offset - body.shift % kVectorBytes + half * sizeof(Vector),
                                                 op, value);
        if (half == 1) value[0] = splice(low, value[0], body.shift);
      }
      batch.scatter(destinations, offset, value);
    }
  }

  // Each row of `width` threads takes runs of `units * width` vectors. A shift needs rows that are waves, and they take
  // stretches of runs for as long as there is one for each.
  template <int units, bool rowsAreWaves>
  SYMLANE_DEVICE void wide(const Body& body, uint32_t width) const {
    const uint32_t column = rowsAreWaves ? platform::laneId() : thread;
    const uint32_t row = rowsAreWaves ? platform::sameInWave(thread / width) : 0;
    const uint32_t rows = rowsAreWaves ? threads / width : 1;
    if (row >= rows) return;
    const uint32_t run = units * width;
    const uint32_t ranges = sources.count > destinations.count ? sources.count : destinations.count;
    const bool large = platform::outgrowsCache(body.vectors * sizeof(Vector) * platform::gridBlocks() * ranges);
    const platform::CacheHints hints(large ? platform::Traffic::kSweep : platform::Traffic::kOrdinary);
    const bool shifted = rowsAreWaves && body.shift != 0;
    const uint32_t lag = shifted ? kLineVectors : 0, extra = shifted ? body.shift / kVectorBytes + 1 : 0;
    const Row mine{body, width, column, shifted, lag, lag - extra + 1, body.vectors + extra, body.vectors + lag, hints};
    Vector carried = {};
    size_t dealt = 0, first = 0;
    SYMLANE_NO_UNROLL
    for (uint32_t runsLeft = 0;; runsLeft--, first += run) {
      if (runsLeft == 0) {
        runsLeft = shifted && dealt + uint32_t{kRunsInStretch * rows * run} <= mine.storesEnd ? kRunsInStretch : 1;
        first = dealt + uint32_t{runsLeft * row * run};
        dealt += uint32_t{runsLeft * rows * run};
        if (first >= mine.storesEnd) return;
        if (shifted) carried = carriedInto(mine, first);
      }
      moveRun<units>(mine, first, carried);
    }
  }

 private:
  static constexpr int kFewUnitsTogether = 8;
  // Each stretch repeats a few loads. Longer ones put the waves so far apart that memory slows down.
  static constexpr uint32_t kRunsInStretch = 16;

  // With a shift, a row stores `lag` vectors behind those it loads, and each begins in the one loaded `reach` before.
  struct Row {
    const Body& body;
    uint32_t width, column;
    bool shifted;
    uint32_t lag, reach;
    size_t loadsEnd, storesEnd;
    platform::CacheHints hints;
  };

  // The vectors just before a stretch are another wave's, so the few that it needs are reduced again.
  SYMLANE_DEVICE Vector carriedInto(const Row& row, size_t first) const {
    const uint32_t back = row.width - row.column;
    const bool needed = first != 0 && back <= row.reach && first - back < row.loadsEnd;
    const Batch<T, Vector, 1, platform::CacheHints> batch{0, needed, true, row.hints};
    const size_t offset = row.body.start - row.body.shift + (first - back) * kVectorBytes;
    Vector value[1] = {};
    batch.template gather<kFewUnitsTogether>(sources, offset, op, value);
    return value[0];
  }

  // With a shift, `carried` takes the wave's last vectors from run to run.
  template <int units>
  SYMLANE_DEVICE void moveRun(const Row& row, size_t first, Vector& carried) const {
    const uint32_t width = row.width, run = units * width, shift = row.body.shift;
    const auto batchUpTo = [&](size_t limit, bool storesFirst) {
      const auto vectors = static_cast<uint32_t>(limit <= first ? 0 : limit - first < run ? limit - first : run);
      return Batch<T, Vector, units, platform::CacheHints>{
          width * kVectorBytes, static_cast<int>((vectors + width - 1 - row.column) / width), storesFirst, row.hints};
    };
    const size_t offset = row.body.start + (first + row.column) * kVectorBytes;
    Vector values[units] = {};
    batchUpTo(row.loadsEnd, true).template gather<2>(sources, offset - shift, op, values);
    if (row.shifted) {
      SYMLANE_UNROLL
      for (Vector& value : values) {
        const Vector loaded = value;
        value = splice(earlier(carried, loaded, row.reach), earlier(carried, loaded, row.reach - 1), shift);
        carried = loaded;
      }
    }
    batchUpTo(row.storesEnd, first != 0 || row.column >= row.lag)
        .scatter(destinations, offset - size_t{row.lag} * kVectorBytes, values);
  }

  // The vector `distance` places before this lane's, where the wave loaded `previous` and then `current`.
  SYMLANE_DEVICE static Vector earlier(const Vector& previous, const Vector& current, uint32_t distance) {
    const uint32_t lane = platform::laneId(), lanes = platform::waveSize();
    Vector offered;
    SYMLANE_UNROLL
    for (int w = 0; w < 4; w++)
      offered.words[w] = choose(lane + distance >= lanes, previous.words[w], current.words[w]);
    return shuffleValue(ncclCoopWarp().laneMask(), offered, static_cast<int>((lane - distance) & (lanes - 1)));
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
    constexpr int kMax = sizeof(T) == 1 && !std::is_same<Op, KeepBits>::value ? 2 : 4,
                  kAsked = unroll * sizeof(T) / sizeof(Vector);
    constexpr int kUnits = kAsked < 1 ? 1 : kAsked < kMax ? kAsked : kMax;
    constexpr bool kWaves = std::is_same<Coop, ncclCoopCta>::value || std::is_same<Coop, ncclCoopWarpSpan>::value ||
                            std::is_same<Coop, ncclCoopWarp>::value;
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
