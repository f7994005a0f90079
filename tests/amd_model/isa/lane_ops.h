// The table of what vector instructions do to one lane, apart from their modifiers.
//
// An entry is written as a function of one lane's values. Its parameters' types say how the sources are read: a bool
// is the lane's bit of a mask. It returns a value, a bool for a mask, or both as WithFlag.
#pragma once

#include <string_view>
#include <utility>

#include "state.h"

namespace amd_model::isa {

constexpr unsigned kMaxSources = 4;

// The host's vector unit takes this many lanes at a time. A chunk with no active lane is skipped.
constexpr unsigned kChunkLanes = 16;
using Chunk = u32 __attribute__((ext_vector_type(kChunkLanes), may_alias));
using ChunkMask = bool __attribute__((ext_vector_type(kChunkLanes)));
constexpr Chunk kLaneInChunk = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

struct EachChunk {
  u64 lanes;

  // The chunk's first lane.
  unsigned operator*() const { return std::countr_zero(lanes) / kChunkLanes * kChunkLanes; }
  void operator++() { lanes &= ~(lowBits(kChunkLanes) << **this); }
  bool operator==(const EachChunk&) const = default;
  EachChunk begin() const { return *this; }
  static EachChunk end() { return {0}; }
};

inline Chunk& chunkAt(Row& row, unsigned first) { return *reinterpret_cast<Chunk*>(row.lanes + first); }
inline const Chunk& chunkAt(const Row& row, unsigned first) {
  return *reinterpret_cast<const Chunk*>(row.lanes + first);
}

inline void writeActive(Row& row, unsigned first, const Chunk& values, u64 active) {
  Chunk& old = chunkAt(row, first);
  old = (static_cast<u32>(active >> first) & 1u << kLaneInChunk) != 0 ? values : old;
}

template <class T>
struct WithFlag {
  T value;
  bool flag;
};

struct LaneOp {
  // Writes the active lanes of `result`, and returns their flags.
  u64 (*run)(const Row* const* sources, Row* result, u64 active);
  std::array<Type, kMaxSources> sources;
  unsigned sourceCount;
  Type result;  // Mask if there is only a flag
  bool hasFlag;
};

namespace lanewise {

template <class T>
T read(const Row* rows, size_t lane) {
  if constexpr (std::is_same_v<T, bool>) {
    return rows[0][lane] != 0;
  } else if constexpr (sizeof(T) == 8) {
    return fromBits<T>(join(rows[0][lane], rows[1][lane]));
  } else {
    return fromBits<T>(rows[0][lane]);
  }
}

template <class T>
WithFlag<T> withFlag(WithFlag<T> both) {
  return both;
}

template <class T>
WithFlag<T> withFlag(T value) {
  return {value, false};
}

inline WithFlag<bool> withFlag(bool flag) { return {false, flag}; }

template <class F, class Result, class... Sources, size_t... kIndex>
constexpr LaneOp describe(std::index_sequence<kIndex...>) {
  using Value = decltype(withFlag(Result{}).value);
  constexpr bool kHasValue = !std::is_same_v<Value, bool>;
  constexpr bool kHasFlag = !kHasValue || !std::is_same_v<Value, Result>;
  const auto run = [](const Row* const* sources, Row* result, u64 active) {
    const Row* const rows[] = {sources[kIndex]...};
    u64 allFlags = 0;
    for (const unsigned first : EachChunk{active}) {
      alignas(Chunk) u32 low[kChunkLanes], high[kChunkLanes], flags[kChunkLanes];
#pragma nounroll  // which leaves the loop whole for the vectoriser
      for (size_t lane = 0; lane < kChunkLanes; lane++) {
        const auto [value, flag] = withFlag(F{}(read<Sources>(rows[kIndex], first + lane)...));
        low[lane] = toBits(value);
        high[lane] = u64{toBits(value)} >> 32;
        flags[lane] = flag;
      }
      if constexpr (kHasValue) writeActive(result[0], first, *reinterpret_cast<Chunk*>(low), active);
      if constexpr (sizeof(Value) == 8) writeActive(result[1], first, *reinterpret_cast<Chunk*>(high), active);
      if constexpr (kHasFlag)
        allFlags |= u64{toBits(__builtin_convertvector(*reinterpret_cast<Chunk*>(flags), ChunkMask))} << first;
    }
    return allFlags & active;
  };
  return {run, {typeOf<Sources>()...}, sizeof...(Sources), typeOf<Value>(), kHasFlag};
}

template <class F, class Result, class... Sources>
constexpr LaneOp describe(Result (F::*)(Sources...) const) {
  return describe<F, Result, Sources...>(std::index_sequence_for<Sources...>{});
}

}  // namespace lanewise

// The entry's name is `name` and then `type`. One for the clamp modifier on integers ends in kSaturating.
void insertLaneOp(std::string_view name, std::string_view type, const LaneOp& op);
constexpr std::string_view kSaturating = " clamp";

template <class F>
void addLaneOp(std::string_view name, F, std::string_view type = "") {
  static constexpr LaneOp kOp = lanewise::describe(&F::operator());
  insertLaneOp(name, type, kOp);
}

void addIntegerOps();
void addFloatOps();
void addConversions();
void addComparisons();

}  // namespace amd_model::isa
