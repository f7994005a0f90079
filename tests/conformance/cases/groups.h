// One way to make each kind of cooperating group, so that a kernel can be tried with all of them.
// A block has `kBlockWaves` waves and holds up to `kGroupsPerBlock` groups. `index()` is a thread's group, or -1.
#pragma once

#include "../harness/harness.h"

namespace conformance {

constexpr int kBlockWaves = 3;
constexpr int kGroupsPerBlock = 2;
constexpr int kLargestGroup = kBlockWaves * 64;

#if CONFORMANCE_SYMLANE
using LaneMask = ncclCoopMask_t;
#else
using LaneMask = uint32_t;
#endif

__device__ inline int waveIndex() { return int(threadIdx.x) / warpSize; }
__device__ inline int laneIndex() { return int(threadIdx.x) % warpSize; }

// Every thread of the block calls this before it makes a group.
__device__ inline void prepareGroups() {
#if CONFORMANCE_SYMLANE
  ncclCoopNamedBarrierInit();
#endif
}

struct ByThread {
  static constexpr const char* kName = "thread";
  using Group = ncclCoopThread;
  __device__ static int index() { return waveIndex() < 2 && laneIndex() == 3 ? waveIndex() : -1; }
  __device__ static Group make() { return {}; }
};

struct ByTile {
  static constexpr const char* kName = "tile";
  using Group = ncclCoopTile<4>;
  __device__ static int index() { return waveIndex() < 2 && laneIndex() >= warpSize - 4 ? waveIndex() : -1; }
  __device__ static Group make() { return {}; }
};

struct ByWarp {
  static constexpr const char* kName = "warp";
  using Group = ncclCoopWarp;
  __device__ static int index() { return waveIndex() - 1; }
  __device__ static Group make() { return {}; }
};

struct ByLanes {
  static constexpr const char* kName = "lanes";
  using Group = ncclCoopLanes;
  // Five lanes, with gaps, without the first and with the last.
  __device__ static uint64_t mask() { return 0x116ULL | 1ULL << (warpSize - 1); }
  __device__ static int index() { return waveIndex() < 2 && (mask() >> laneIndex() & 1) ? waveIndex() : -1; }
  __device__ static Group make() { return Group{LaneMask(mask())}; }
};

// A span of one wave beside a span of two.
struct BySpan {
  static constexpr const char* kName = "span";
  using Group = ncclCoopWarpSpan;
  __device__ static int index() { return waveIndex() == 0 ? 0 : 1; }
  __device__ static Group make() { return {index(), index() + 1, index()}; }
};

struct ByBlock {
  static constexpr const char* kName = "block";
  using Group = ncclCoopCta;
  __device__ static int index() { return 0; }
  __device__ static Group make() { return {}; }
};

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 32, 0)
using ByAny = BySpan;  // these versions have no ncclCoopAny
#else
struct ByAny {
  static constexpr const char* kName = "any";
  using Group = ncclCoopAny;
  __device__ static int index() { return BySpan::index(); }
  __device__ static Group make() { return Group(BySpan::make()); }
};
#endif

// Calls `body(By{})` for each kind.
template <typename... By, typename Body>
void forKinds(Rank& rank, Body body) {
  ((rank.context("%s", By::kName), body(By{})), ...);
}

template <typename Body>
void forEveryKind(Rank& rank, Body body) {
  forKinds<ByThread, ByTile, ByWarp, ByLanes, BySpan, ByBlock, ByAny>(rank, body);
}

template <typename Group>
__device__ bool isLastMember(Group group) {
  return group.thread_rank() == group.size() - 1;
}

// A timeout that no test outlasts, and one that any wait does.
constexpr uint64_t kEndless = 1ULL << 60;
constexpr uint64_t kBrief = 100000;

// Where counters that wrap tend to break. Cases start a little below each.
constexpr uint64_t kWrapPoints[] = {1ULL << 16, 1ULL << 24, 1ULL << 31, 1ULL << 32};

}  // namespace conformance
