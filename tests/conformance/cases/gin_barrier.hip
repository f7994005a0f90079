// GIN barriers and the hybrid barrier.
#include "gin.h"

namespace conformance::gin_barrier_cases {

constexpr int kContexts = 2;
constexpr uint32_t kBarriers = 4096;
constexpr auto kAcqRel = cuda::memory_order_acq_rel;
constexpr auto kBoth = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get;

struct Job {
  Ring ring;
  ncclTeam team;
  ncclGinBarrierHandle handle;
  size_t words;
  int rounds;
};

// Repeats a sync whose timeout is shorter than a slow network's round trip. GDAKI needs one that is longer.
template <typename Sync>
__device__ void retry(Probe probe, const ncclGin& gin, Sync sync) {
  ncclResult_t result = ncclTimeout;
  while (result == ncclTimeout) result = sync(gin._ginBackend == NCCL_NET_DEVICE_GIN_GDAKI ? kEndless : kBrief);
  DEVICE_EXPECT_EQ(result, ncclSuccess);
}

// The ways to pass a barrier. `pass` makes a session, so every round also saves and reloads the epoch.
// `kContextsCovered` says on how many contexts, counting from `gin`'s, the fence holds.
#define WAY(Name, contextsCovered, ...)                                                                         \
  struct Name {                                                                                                 \
    static constexpr const char* kName = #Name;                                                                 \
    static constexpr int kContextsCovered = contextsCovered;                                                    \
    template <typename Group>                                                                                   \
    __device__ static void pass([[maybe_unused]] Probe probe, Group group, [[maybe_unused]] const ncclGin& gin, \
                                [[maybe_unused]] const Job& job, uint32_t index, ncclGinFenceLevel fence) {     \
      using Session [[maybe_unused]] = ncclGinBarrierSession<Group>;                                            \
      using Hybrid [[maybe_unused]] = ncclBarrierSession<Group>;                                                \
      __VA_ARGS__;                                                                                              \
    }                                                                                                           \
  }

WAY(WorldSession, 1, Session{group, gin, ncclTeamTagWorld(), index}.sync(group, kAcqRel, fence));
WAY(RailSessionTimed, 1, retry(probe, gin, [&](uint64_t cycles) {
      return Session{group, gin, ncclTeamTagRail(), index}.sync(group, kAcqRel, fence, cycles);
    }));
WAY(TeamCall, 1, ncclGinBarrier(group, gin, job.team, job.handle, index, kAcqRel, fence));
WAY(RailCall, 1, ncclGinBarrier(group, gin, ncclTeamTagRail(), index, kAcqRel, fence));
WAY(AllContextsWorld, kContexts,
    ncclGinBarrier(group, ncclGinAllContexts(job.ring.comm), ncclTeamTagWorld(), index, kAcqRel, fence));
WAY(AllContextsRail, kContexts,
    ncclGinBarrier(group, ncclGinAllContexts(job.ring.comm), ncclTeamTagRail(), index, kAcqRel, fence));
WAY(AllContextsTeam, kContexts,
    ncclGinBarrier(group, ncclGinAllContexts(job.ring.comm), job.team, job.handle, index, kAcqRel, fence));
WAY(HybridWorld, 1, ncclBarrier(group, ncclTeamTagWorld(), gin, index, kAcqRel, fence));
WAY(HybridWorldTimed, 1, Hybrid session(group, ncclTeamTagWorld(), gin, index);
    retry(probe, gin, [&](uint64_t cycles) { return session.sync(group, kAcqRel, fence, cycles); }));
WAY(HybridSessionsTimed, 1, retry(probe, gin, [&](uint64_t cycles) {
      return Hybrid(group, ncclTeamTagWorld(), gin, index).sync(group, kAcqRel, fence, cycles);
    }));
WAY(HybridRail, 1, ncclBarrier(group, ncclTeamTagRail(), gin, index, kAcqRel, fence));

// A group's row holds two sources, which take turns, and for each member of the team an inbox and a fetched copy.
__host__ __device__ inline size_t rowWords(size_t words, int members) { return words * (2 + 2 * members); }

// In each round a group puts to every member with no signal, and gets from every member with no flush. The barriers
// alone must prove both.
template <typename Way, typename By>
__global__ void fenced(Probe probe, Job job) {
  prepareGroups();
  if (By::index() < 0) return;
  auto group = By::make();
  const Ring& ring = job.ring;
  const ncclTeam team = job.team;
  const uint32_t index = By::index() ? kBarriers - 1 : 0;
  const ncclGin gin{ring.comm, Way::kContextsCovered == 1 ? By::index() : 0};
  const size_t words = job.words, row = By::index() * rowWords(words, team.nRanks);
  const auto inbox = [&](int from) { return row + (2 + 2 * from) * words; };
  for (int round = 0; round < job.rounds; round++) {
    const size_t source = row + round % 2 * words;
    const auto seed = [&](int member) { return stamp(round, ncclTeamRankToWorld(ring.comm, team, member), index); };
    const auto context = [&](int peer) {
      return Way::kContextsCovered == 1 ? By::index() : (peer + round) % kContexts;
    };
    writeStamps(group, ring.local(source), words, seed(team.rank));
    // One loop for all three barriers keeps the code small.
    for (int step = 0; step < 3; step++) {
      if (isLastMember(group) && (round + step) % team.nRanks == team.rank) probe.dawdle(20);
      for (int peer = 0; peer < team.nRanks; peer++) {
        const ncclGin via{ring.comm, context(peer)};
        if (step == 0)
          via.put(team, peer, ring.at(inbox(team.rank)), ring.at(source), words, ncclGin_None{}, ncclGin_None{}, group);
        if (step == 1)
          via.get(team, peer, ring.window, source * 8, ring.window, (inbox(peer) + words) * 8, words * 8, group);
      }
      const ncclGinFenceLevel least = step == 0   ? ncclGinFenceLevel::Put
                                      : step == 1 ? ncclGinFenceLevel::Get
                                                  : ncclGinFenceLevel::None;
      Way::pass(probe, group, gin, job, index, round % 2 ? kBoth : least);
      for (int peer = 0; peer < team.nRanks && step < 2; peer++)
        DEVICE_EXPECT_STAMPS(group, ring.local(inbox(peer) + step * words), words, seed(peer));
    }
  }
}

template <typename Way, typename By>
void check(Rank& rank, ncclTeam team) {
  rank.context("%s, %s", Way::kName, By::kName);
  const size_t words = rank.size(100, 3001, 8001) / team.nRanks + 1;
  ncclGinBarrierHandle handle{};
  ncclDevResourceRequirements resources{};
  REQUIRE(ncclGinBarrierCreateRequirement(rank.comm, team, kBarriers, &handle, &resources));
  ncclDevCommRequirements wanted = ginResources(0, 0, kContexts);
  wanted.resourceRequirementsList = &resources;
  wanted.worldGinBarrierCount = wanted.railGinBarrierCount = wanted.barrierCount = kBarriers;
  const Window window(rank, kGroupsPerBlock * rowWords(words, team.nRanks) * 8);
  const DevComm dev(rank, wanted);
  rank.beLate();
  rank.launch(fenced<Way, By>, 1, kBlockWaves * rank.wave,
              Job{{dev.handle, window.handle}, team, handle, words, rank.rounds(2, 4, 40)});
}

// Every second rank, where their number is even.
ncclTeam alternate(const Rank& rank) { return ncclTeamOuterFactor(ncclTeamWorld(rank.comm), rank.count % 2 ? 1 : 2); }

CASE(gin_barrier, fences_on_one_context, kAnyRanks) {
  check<WorldSession, ByBlock>(rank, ncclTeamWorld(rank.comm));
  check<RailSessionTimed, ByTile>(rank, ncclTeamRail(rank.comm));
  check<RailCall, ByThread>(rank, ncclTeamRail(rank.comm));
  check<TeamCall, BySpan>(rank, alternate(rank));
}

CASE(gin_barrier, fences_on_all_contexts, kAnyRanks) {
  check<AllContextsWorld, ByWarp>(rank, ncclTeamWorld(rank.comm));
  check<AllContextsRail, ByThread>(rank, ncclTeamRail(rank.comm));
  check<AllContextsTeam, ByLanes>(rank, alternate(rank));
}

CASE(gin_barrier, hybrid_fences, kAnyRanks) {
  check<HybridWorld, ByBlock>(rank, ncclTeamWorld(rank.comm));
  check<HybridWorldTimed, BySpan>(rank, ncclTeamWorld(rank.comm));
  check<HybridSessionsTimed, BySpan>(rank, ncclTeamWorld(rank.comm));
  check<HybridRail, ByWarp>(rank, ncclTeamRail(rank.comm));
}

// Each block passes barrier 0 of a different pool, a different number of times, and the pools must not notice each
// other. A rank announces each round before the barrier: to its LSA team by a store, to the others by a put.
__global__ void separatePools(Probe probe, Ring ring, ncclLsaBarrierHandle inner, ncclGinBarrierHandle outer,
                              uint64_t* launches) {
  ncclCoopCta block;
  const ncclGin gin{ring.comm, 0};
  const int pool = int(blockIdx.x), n = ring.comm.nRanks;
  const ncclTeam lsa = ncclTeamLsa(ring.comm), rail = ncclTeamRail(ring.comm);
  const ncclTeam team = pool == 0 || pool == 5 ? lsa : pool == 1 ? rail : ring.world();
  const uint64_t launch = launches[pool];
  for (uint64_t round = launch * (pool + 1); round < (launch + 1) * (pool + 1); round++) {
    const auto word = [&](int from) { return (size_t(pool) * 2 + round % 2) * n + from; };
    for (int peer = int(threadIdx.x); peer < team.nRanks; peer += int(blockDim.x)) {
      const bool near = pool != 1 && pool != 2 && ncclTeamRankIsMember(lsa, team, peer);
      if (near)
        *ring.at(word(team.rank)).peerPtr(team, peer) = stamp(round, team.rank);
      else if (pool != 4 || ncclTeamRankIsMember(rail, team, peer))
        gin.putValue(team, peer, ring.at(word(team.rank)), stamp(round, team.rank));
    }
    if (pool == 0) ncclLsaBarrierSession<ncclCoopCta>{block, ring.comm, ncclTeamTagLsa(), 0}.sync(block, kAcqRel);
    if (pool == 1)
      ncclGinBarrierSession<ncclCoopCta>{block, gin, rail, ring.comm.railGinBarrier, 0}.sync(block, kAcqRel);
    if (pool == 2)
      ncclGinBarrierSession<ncclCoopCta>{block, gin, team, ring.comm.worldGinBarrier, 0}.sync(block, kAcqRel);
    if (pool == 3) ncclBarrier(block, ncclTeamTagWorld(), gin, 0);
    if (pool == 4) ncclBarrierSession<ncclCoopCta>{block, lsa, rail, gin, inner, outer, 0}.sync(block, kAcqRel);
    if (pool == 5)
      ncclBarrierSession<ncclCoopCta>{block, ncclTeamTagLsa(), ring.comm, 1}.lsaBarrier().sync(block, kAcqRel);
    for (int peer = int(threadIdx.x); peer < team.nRanks; peer += int(blockDim.x))
      if (pool != 4 || ncclTeamRankIsMember(lsa, team, peer) || ncclTeamRankIsMember(rail, team, peer))
        DEVICE_EXPECT_EQ(*ring.local(word(peer)), stamp(round, peer));
  }
  if (threadIdx.x == 0) launches[pool] = launch + 1;
}

CASE(gin_barrier, pools_are_separate_in_a_graph, kAnyRanks) {
  constexpr size_t kPools = 6;
  ncclLsaBarrierHandle inner{};
  ncclGinBarrierHandle outer{};
  ncclDevResourceRequirements resources[2] = {};
  REQUIRE(ncclLsaBarrierCreateRequirement(ncclTeamLsa(rank.comm), 1, &inner, &resources[0]));
  REQUIRE(ncclGinBarrierCreateRequirement(rank.comm, ncclTeamRail(rank.comm), 1, &outer, &resources[1]));
  resources[0].next = &resources[1];
  ncclDevCommRequirements wanted = ginResources(0);
  wanted.resourceRequirementsList = resources;
  wanted.lsaBarrierCount = wanted.railGinBarrierCount = wanted.worldGinBarrierCount = 1;
  wanted.barrierCount = 2;
  const Window window(rank, kPools * 2 * rank.count * 8);
  const Buffer launches(rank, kPools * 8);
  const DevComm dev(rank, wanted);
  launches.set(0);
  const int replays = rank.rounds(2, 4, 40);
  replay(rank, replays, [&] {
    rank.launch(separatePools, kPools, 4, Ring{dev.handle, window.handle}, inner, outer, launches.as<uint64_t>());
  });
  EXPECT_EQ(launches.read<uint64_t>(0, 1)[0], replays);
}

// Older clients ask for `barrierCount` alone and then use LSA barriers.
__global__ void lsaPoolFromHybrid(Probe probe, Ring ring, bool multimem) {
  ncclCoopCta block;
  const int next = (ring.comm.lsaRank + 1) % ring.comm.lsaSize;
  *ring.at(0).lsaPtr(next) = stamp(next);
  ncclLsaBarrierSession<ncclCoopCta>{block, ring.comm, ncclTeamTagLsa(), 2, multimem}.sync(block, kAcqRel);
  DEVICE_EXPECT_EQ(*ring.local(0), stamp(ring.comm.lsaRank));
  *ring.at(1).lsaPtr(next) = stamp(next, 1);
  ncclBarrier(block, ncclTeamTagWorld(), ncclGin(ring.comm, 0), 2, kAcqRel, ncclGinFenceLevel::Relaxed, multimem);
  DEVICE_EXPECT_EQ(*ring.local(1), stamp(ring.comm.lsaRank, 1));
}

CASE(gin_barrier, hybrid_orders_lsa_stores, kAnyRanks) {
  for (const bool multimem : {false, true}) {
    ncclDevCommRequirements wanted = ginResources(0);
    wanted.ginConnectionType = NCCL_GIN_CONNECTION_RAIL;
    wanted.barrierCount = 3;
    wanted.lsaMultimem = multimem;
    const Window window(rank, 16);
    const DevComm dev(rank, wanted);
    rank.beLate();
    rank.launch(lsaPoolFromHybrid, 1, 1, Ring{dev.handle, window.handle}, multimem);
  }
}

__global__ void waitAlone(Probe probe, Ring ring) {
  ncclCoopCta block;
  const ncclGin gin{ring.comm, 0};
  const ncclResult_t result =
      blockIdx.x == 0
          ? ncclGinBarrierSession<ncclCoopCta>{block, gin, ncclTeamTagWorld(), 0}.sync(block, kAcqRel, kBoth, kBrief)
          : ncclBarrierSession<ncclCoopCta>{block, ncclTeamTagWorld(), gin, 0}.sync(block, kAcqRel, kBoth, kBrief);
  DEVICE_EXPECT_EQ(result, ncclTimeout);
}

CASE(gin_barrier, timeout_reaches_the_whole_group, kTwoRanks) {
  ncclDevCommRequirements wanted = withWorldBarrier(ginResources(0));
  wanted.barrierCount = 1;
  const DevComm dev(rank, wanted);
  if (!rank.isLast()) rank.launch(waitAlone, 2, 2 * rank.wave, Ring{dev.handle, nullptr});
}

#if CONFORMANCE_SYMLANE
__device__ uint64_t posted(const Ring& ring) {
  return ring.comm.gin.backend == symlaneGinBackendProxy ? symlane::detail::gin::tailOf(ring.comm.gin.network) : 0;
}

// Retries must post nothing: a second arrival can land on top of a later one, and hang that barrier.
__global__ void resume(Probe probe, Ring ring, bool hasArrived, uint64_t cycles) {
  ncclCoopCta block;
  const ncclGin gin{ring.comm, 0};
  const uint64_t before = posted(ring);
  ncclGinBarrierSession<ncclCoopCta> session{block, gin, ncclTeamTagWorld(), 0};
  if (cycles == kEndless) {
    session.sync(block, kAcqRel, kBoth);
  } else {
    DEVICE_EXPECT_EQ(session.sync(block, kAcqRel, kBoth, cycles), ncclTimeout);
  }
  if (hasArrived) DEVICE_EXPECT_EQ(posted(ring), before);
}

CASE(gin_barrier, a_retry_does_not_arrive_again, kTwoRanks) {
  const DevComm dev(rank, withWorldBarrier(ginResources(0)));
  const Ring ring{dev.handle, nullptr};
  for (const bool hasArrived : {false, true}) {
    if (!rank.isLast()) rank.launch(resume, 1, 2, ring, hasArrived, kBrief);
  }
  rank.settle();
  rank.launch(resume, 1, 2, ring, !rank.isLast(), kEndless);
  // The next barrier is a new one.
  rank.launch(resume, 1, 2, ring, false, kEndless);
}

// No try has time for a round trip, and there is always newer traffic, so the fence must keep to the first try's.
__global__ void pollAmidTraffic(Probe probe, Ring ring) {
  ncclCoopCta block;
  const ncclGin gin{ring.comm, 0};
  ncclBarrierSession<ncclCoopCta> session{block, ncclTeamTagWorld(), gin, 0};
  retry(probe, gin, [&](uint64_t cycles) {
    gin.waitSignal(block, 0, 1, 64, cuda::memory_order_relaxed, kBrief);  // a pause
    gin.get(ring.world(), ring.next(), ring.window, 0, ring.window, 64, 64, block);
    return session.sync(block, kAcqRel, kBoth, cycles == kEndless ? kEndless : 0);
  });
  // The later gets must land too.
  session.sync(block, kAcqRel, kBoth);
}

CASE(gin_barrier, a_retry_keeps_the_first_fence, kTwoRanks) {
  ncclDevCommRequirements wanted = ginResources(1);
  wanted.barrierCount = 1;
  const Window window(rank, 128);
  const DevComm dev(rank, wanted);
  rank.launch(pollAmidTraffic, 1, 2, Ring{dev.handle, window.handle});
}
#endif

}  // namespace conformance::gin_barrier_cases
