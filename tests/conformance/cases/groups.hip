// Cooperating groups and their helpers.
#include "groups.h"

namespace conformance::group_cases {

// Members count themselves, so the ranks and sizes are checked against who really came.
template <typename By>
__global__ void rollCall(Probe probe, int rounds) {
  __shared__ unsigned present[kGroupsPerBlock];
  __shared__ uint64_t notes[kGroupsPerBlock][kLargestGroup];
  if (threadIdx.x < kGroupsPerBlock) present[threadIdx.x] = 0;
  __syncthreads();
  prepareGroups();
  const int index = By::index();
  if (index >= 0) atomicAdd(&present[index], 1U);
  __syncthreads();
  if (index < 0) return;
  auto group = By::make();
  const int me = group.thread_rank(), size = group.size();
  DEVICE_EXPECT_EQ(size, present[index]);
  DEVICE_EXPECT_EQ(group.num_threads(), size);
  for (int round = 0; round < rounds + 3 * index; round++) {
    if (me == round * 7 % size) probe.dawdle(10);
    notes[index][me] = stamp(round, me);
    group.sync();
    const int other = (me + round + 1) % size;
    DEVICE_EXPECT_EQ(notes[index][other], stamp(round, other));
    group.sync();
  }
}

CASE(groups, ranks_sizes_and_sync, kOnce) {
  forEveryKind(rank, [&](auto by) { rank.launch(rollCall<decltype(by)>, 2, kBlockWaves * rank.wave, 40); });
}

// Stock NCCL broadcasts at most 8 bytes to a group wider than a wave.
struct Wide {
  uint8_t first, middle[CONFORMANCE_SYMLANE ? 19 : 3], last;
};

template <typename By>
__global__ void broadcast(Probe probe) {
  prepareGroups();
  if (By::index() < 0) return;
  auto group = By::make();
  const int me = group.thread_rank();
  for (int root = group.size() - 1; root >= 0; root -= 1 + root / 4) {
    if (me == root) probe.dawdle(3);
    DEVICE_EXPECT_EQ(ncclCoopBcast(group, stamp(me, By::index()), root), stamp(root, By::index()));
    DEVICE_EXPECT_EQ(ncclCoopBcast(group, uint8_t(me + 1), root), uint8_t(root + 1));
    const Wide wide = ncclCoopBcast(group, Wide{1, {}, uint8_t(me)}, root);
    DEVICE_EXPECT(wide.first == 1 && wide.last == root);
    group.sync();
    DEVICE_EXPECT_EQ(ncclCoopBcast(group, -me, root, false), -root);
  }
}

CASE(groups, broadcast, kOnce) {
  const auto run = [&](auto by) { rank.launch(broadcast<decltype(by)>, 2, kBlockWaves * rank.wave); };
  forKinds<ByThread, ByTile, ByWarp, ByLanes, BySpan, ByBlock>(rank, run);
#if CONFORMANCE_SYMLANE
  forKinds<ByAny>(rank, run);
#endif
}

#if CONFORMANCE_SYMLANE
// A timed wait ends with a vote, which has synchronised the group, so the broadcast needs no sync of its own.
__global__ void broadcastAfterVote(Probe probe) {
  prepareGroups();
  const auto group = BySpan::make();
  for (const int root : {0, group.size() - 1}) {
    DEVICE_EXPECT(!symlane::detail::syncAny(group, false));
    DEVICE_EXPECT(ncclCoopBcast(group, true, root, false));
  }
}

CASE(groups, a_broadcast_leaves_a_vote_alone, kOnce) { rank.launch(broadcastAfterVote, 1, kBlockWaves * rank.wave); }
#endif

template <int N>
__device__ void checkTile(Probe probe) {
  ncclCoopTile<N> tile;
  const int first = laneIndex() / N * N;
  DEVICE_EXPECT_EQ(tile.thread_rank(), laneIndex() % N);
  DEVICE_EXPECT_EQ(tile.size(), N);
  DEVICE_EXPECT_EQ(ncclCoopGetLaneMask(tile), (~0ULL >> (64 - N)) << first);
  DEVICE_EXPECT_EQ(ncclCoopBcast(tile, laneIndex(), N - 1), first + N - 1);
  DEVICE_EXPECT_EQ(ncclCoopIsThread(tile), N == 1);
  DEVICE_EXPECT(ncclCoopWithinWarp(tile));
}

__global__ void helpers(Probe probe) {
  prepareGroups();
  const uint64_t wholeWave = ~0ULL >> (64 - warpSize);
  checkTile<1>(probe);
  checkTile<2>(probe);
  checkTile<8>(probe);
  checkTile<32>(probe);
  DEVICE_EXPECT_EQ(ncclCoopWarp().size(), warpSize);
  DEVICE_EXPECT_EQ(ncclCoopWarp().thread_rank(), laneIndex());
  DEVICE_EXPECT_EQ(ncclCoopCta().thread_rank(), threadIdx.x);
  DEVICE_EXPECT_EQ(BySpan::make().thread_rank(), threadIdx.x - BySpan::index() * warpSize);
  DEVICE_EXPECT_EQ(ncclCoopGetLaneMask(ncclCoopWarp()), wholeWave);
  DEVICE_EXPECT_EQ(ncclCoopGetLaneMask(ncclCoopCta()), wholeWave);
  DEVICE_EXPECT_EQ(ncclCoopGetLaneMask(ByLanes::make()), ByLanes::mask());
  DEVICE_EXPECT(ncclCoopIsThread(ncclCoopThread()) && !ncclCoopIsThread(ncclCoopCta()));
  DEVICE_EXPECT(!ncclCoopIsThread(ByLanes::make()) && !ncclCoopIsThread(BySpan::make()));
  DEVICE_EXPECT(ncclCoopWithinWarp(ncclCoopWarp()) && ncclCoopWithinWarp(ByLanes::make()));
  DEVICE_EXPECT(!ncclCoopWithinWarp(ncclCoopCta()) && !ncclCoopWithinWarp(BySpan::make()));
  DEVICE_EXPECT_EQ(ncclCoopCoalesced(ncclCoopCta()).size(), warpSize);
#if CONFORMANCE_SYMLANE
  DEVICE_EXPECT_EQ(ncclCoopFullMask & wholeWave, wholeWave);
#endif
  // Any set of lanes that took the branch may come together, as long as they agree on who they are.
  if (laneIndex() % 3 == 1) {
    auto lanes = ncclCoopCoalesced();
    const uint64_t mask = ncclCoopGetLaneMask(lanes);
    DEVICE_EXPECT(mask >> laneIndex() & 1);
    DEVICE_EXPECT_EQ(mask & ~0x2492492492492492ULL, 0);
    DEVICE_EXPECT_EQ(lanes.size(), __popcll(mask));
    DEVICE_EXPECT_EQ(lanes.thread_rank(), __popcll(mask & ((1ULL << laneIndex()) - 1)));
    DEVICE_EXPECT_EQ(ncclCoopBcast(lanes, mask, 0), mask);
    DEVICE_EXPECT(ncclCoopGetLaneMask(ncclCoopCoalesced(ncclCoopThread())) >> laneIndex() & 1);
  }
}

CASE(groups, helpers, kOnce) { rank.launch(helpers, 1, kBlockWaves * rank.wave); }

__global__ void wholeBlock(Probe probe) {
  ncclCoopCta block;
  DEVICE_EXPECT_EQ(block.size(), blockDim.x);
  DEVICE_EXPECT_EQ(ncclCoopBcast(block, threadIdx.x, block.size() - 1), blockDim.x - 1);
}

CASE(groups, block_with_a_partial_wave, kOnce) {
  for (const int threads : {1, 7, rank.wave + 5, 1000}) rank.launch(wholeBlock, 1, threads);
}

}  // namespace conformance::group_cases
