// The LSA barrier.
#include "groups.h"

namespace conformance::barrier_cases {

constexpr int kBlocks = 2;
constexpr int kBarriers = kBlocks * kGroupsPerBlock;

struct Exchange {
  ncclDevComm comm;
  ncclWindow_t window;
  ncclTeam team;
  ncclLsaBarrierHandle handle;
  bool multimem;
  ncclMultimemHandle multimemHandle;
  unsigned firstIndex;
};

size_t windowBytes(const Rank& rank) { return size_t(kBarriers) * (1 + 2 * rank.lsaCount) * kLargestGroup * 8; }

Exchange overLsa(Rank& rank, const DevComm& dev, const Window& window) {
  window.set(0);
  rank.meet();
  return {dev.handle, window.handle, ncclTeamLsa(rank.comm), dev.handle.lsaBarrier, false, {}, 0};
}

// In each round every member stores a word at every peer, passes the barrier once and checks what it was sent. Two
// buffers take turns, so a barrier that lets a rank run ahead shows as well as one that does not order stores. The
// round number is kept in the window, so that a relaunch or a replayed graph goes on with new data.
template <typename By>
__global__ void exchange(Probe probe, Exchange job, int rounds) {
  prepareGroups();
  if (By::index() < 0) return;
  auto group = By::make();
  const ncclTeam team = job.team;
  const unsigned index = blockIdx.x * kGroupsPerBlock + By::index();
  const int me = group.thread_rank();
  const auto rows = ncclSymPtr<uint64_t>{job.window, 0} + (index * (1 + 2 * team.nRanks) * kLargestGroup + me);
  ncclLsaBarrierSession<typename By::Group> barrier{
      group, job.comm, team, job.handle, job.firstIndex + index, job.multimem, job.multimemHandle};
  uint64_t round = *rows.localPtr();
  for (const uint64_t end = round + rounds; round < end; round++) {
    const auto buffer = rows + (1 + round % 2 * team.nRanks) * kLargestGroup;
    if (isLastMember(group) && int(round / 4 % 8) == team.rank) probe.dawdle(10);
    for (int peer = 0; peer < team.nRanks; peer++)
      buffer.peerPtr(team, peer)[size_t(team.rank) * kLargestGroup] = stamp(round, job.comm.rank, me);
    if (round % 4 < 2) barrier.arrive(group, cuda::memory_order_release);
    if (round % 4 == 0) barrier.wait(group, cuda::memory_order_acquire);
    if (round % 4 == 1) DEVICE_EXPECT_EQ(barrier.wait(group, cuda::memory_order_acquire, kEndless), ncclSuccess);
    if (round % 4 == 2) barrier.sync(group, cuda::memory_order_acq_rel);
    if (round % 4 == 3) DEVICE_EXPECT_EQ(barrier.sync(group, cuda::memory_order_acq_rel, kEndless), ncclSuccess);
    for (int peer = 0; peer < team.nRanks; peer++)
      DEVICE_EXPECT_EQ(buffer.localPtr()[size_t(peer) * kLargestGroup],
                       stamp(round, ncclTeamRankToWorld(job.comm, team, peer), me));
  }
  *rows.localPtr() = round;
}

template <typename By>
void runExchange(Rank& rank, const Exchange& job, const Window& window, int rounds) {
  rank.settle();
  window.set(0);
  rank.beLate();
  for (int launch = 0; launch < 2; launch++) rank.launch(exchange<By>, kBlocks, kBlockWaves * rank.wave, job, rounds);
  rank.finish();
}

CASE(barrier, orders_stores_for_every_group, kAnyRanks) {
  const Window window(rank, windowBytes(rank));
  const DevComm dev(rank, lsaBarriers(kBarriers));
  const Exchange job = overLsa(rank, dev, window);
  forEveryKind(rank, [&](auto by) { runExchange<decltype(by)>(rank, job, window, rank.rounds(5, 17, 2001)); });
}

CASE(barrier, highest_of_4096, kTwoRanks | kOnce) {
  const Window window(rank, windowBytes(rank));
  const DevComm dev(rank, lsaBarriers(4096));
  Exchange job = overLsa(rank, dev, window);
  job.firstIndex = 4096 - kBarriers;
  runExchange<ByTile>(rank, job, window, 9);
}

CASE(barrier, launches_back_to_back, kAnyRanks) {
  const Window window(rank, windowBytes(rank));
  const DevComm dev(rank, lsaBarriers(kBarriers));
  const Exchange job = overLsa(rank, dev, window);
  const int launches = rank.rounds(30, 2000, 3000);
  rank.beLate();
  for (int i = 0; i < launches; i++) rank.launch(exchange<ByThread>, 1, 4, job, 1);
  EXPECT_EQ(window.read<uint64_t>(0, 1)[0], launches);
}

#if CONFORMANCE_SYMLANE
// On CUDA this stalls unless `symlane cc` has each new stream take a hardware queue.
CASE(barrier, ranks_start_on_new_streams_at_the_same_moment, kTwoRanks | kThreads) {
  constexpr int kLaunches = 8;
  const Window window(rank, windowBytes(rank));
  const DevComm dev(rank, lsaBarriers(kBarriers));
  const Exchange job = overLsa(rank, dev, window);
  const int rounds = rank.rounds(1, 2, 30);
  for (int round = 0; round < rounds; round++) {
    REQUIRE(hipStreamDestroy(rank.stream));
    REQUIRE(hipStreamCreateWithFlags(&rank.stream, hipStreamNonBlocking));
    rank.meet();
    for (int i = 0; i < kLaunches; i++) rank.launch(exchange<ByThread>, 1, 4, job, 1);
    rank.settle();
  }
  EXPECT_EQ(window.read<uint64_t>(0, 1)[0], rounds * kLaunches);
}
#endif

CASE(barrier, replayed_graph, kAnyRanks) {
  const Window window(rank, windowBytes(rank));
  const DevComm dev(rank, lsaBarriers(kBarriers));
  const Exchange job = overLsa(rank, dev, window);
  const int replays = rank.rounds(5, 20, 300);
  replay(rank, replays, [&] {
    rank.launch(exchange<ByBlock>, kBlocks, rank.wave, job, 1);
    rank.launch(exchange<ByBlock>, kBlocks, rank.wave, job, 2);
  });
  EXPECT_EQ(window.read<uint64_t>(0, 1)[0], 3 * replays);
}

// Pairs of neighbours, then every second rank. Teams side by side run different numbers of rounds.
CASE(barrier, over_part_of_the_team, kAnyRanks) {
  const Window window(rank, windowBytes(rank));
  const ncclTeam lsa = ncclTeamLsa(rank.comm);
  const int size = lsa.nRanks % 2 == 0 ? 2 : 1;
  const ncclTeam teams[2] = {ncclTeamInnerFactor(lsa, size), ncclTeamOuterFactor(lsa, size)};
  ncclLsaBarrierHandle handles[2];
  ncclDevResourceRequirements resources[2];
  for (int i = 0; i < 2; i++) REQUIRE(ncclLsaBarrierCreateRequirement(teams[i], kBarriers, &handles[i], &resources[i]));
  resources[0].next = &resources[1];
  ncclDevCommRequirements wanted = noRequirements();
  wanted.resourceRequirementsList = resources;
  const DevComm dev(rank, wanted);
  for (int i = 0; i < 2; i++)
    runExchange<ByWarp>(rank, {dev.handle, window.handle, teams[i], handles[i], false, {}, 0}, window,
                        6 + teams[1 - i].rank);
}

CASE(multimem, barrier, kAnyRanks) {
  const Window window(rank, windowBytes(rank));
  ncclDevCommRequirements wanted = lsaBarriers(kBarriers);
  wanted.lsaMultimem = true;
  const DevComm dev(rank, wanted);
  Exchange job = overLsa(rank, dev, window);
  job.multimemHandle = dev.handle.lsaMultimem;
  // One barrier serves both modes in turn.
  for (const bool multimem : {true, false, true}) {
    job.multimem = multimem;
    forKinds<ByThread, ByBlock>(rank,
                                [&](auto by) { runExchange<decltype(by)>(rank, job, window, rank.rounds(3, 9, 501)); });
  }
}

// A relaxed barrier orders nothing, but no rank may pass it before all have come.
__global__ void relaxed(Probe probe, ncclDevComm comm, ncclWindow_t window, int rounds) {
  ncclLsaBarrierSession<ncclCoopCta> barrier{ncclCoopCta(), comm, ncclTeamTagLsa(), 0};
  auto* arrivals = static_cast<unsigned*>(ncclGetLsaPointer(window, 0, 0));
  for (int round = 1; round <= rounds; round++) {
    if (threadIdx.x == blockDim.x - 1) atomicAdd_system(arrivals, 1U);
    __threadfence_system();
    barrier.sync(ncclCoopCta(), cuda::memory_order_relaxed);
    __threadfence_system();
    if (threadIdx.x == 0) DEVICE_EXPECT(int(atomicAdd_system(arrivals, 0U)) >= round * comm.lsaSize);
  }
}

CASE(barrier, relaxed_still_waits, kTwoRanks) {
  const Window window(rank, 4);
  const DevComm dev(rank, lsaBarriers(1));
  window.set(0);
  rank.beLate();
  rank.launch(relaxed, 1, 2 * rank.wave, dev.handle, window.handle, rank.rounds(5, 50, 2000));
}

template <typename By>
__global__ void waitAlone(Probe probe, ncclDevComm comm, uint64_t timeout, bool expires) {
  prepareGroups();
  if (By::index() < 0) return;
  auto group = By::make();
  ncclLsaBarrierSession<typename By::Group> barrier{group, comm, ncclTeamTagLsa(), uint32_t(By::index())};
  const ncclResult_t result = barrier.sync(group, cuda::memory_order_acq_rel, timeout);
  if (expires) DEVICE_EXPECT_EQ(result, ncclTimeout);
  DEVICE_EXPECT_EQ(result == ncclSuccess, comm.lsaSize == 1);
}

// The last rank stays away. Only one lane misses it, and every member must hear of that.
CASE(barrier, timeout_reaches_the_whole_group, kTwoRanks) {
  const auto run = [&](auto by) {
    const DevComm dev(rank, lsaBarriers(kGroupsPerBlock));
    if (rank.lsaId < rank.lsaCount - 1 || rank.lsaCount == 1)
      rank.launch(waitAlone<decltype(by)>, 1, kBlockWaves * rank.wave, dev.handle, kBrief, rank.lsaCount > 1);
  };
  forKinds<ByThread>(rank, run);
#if CONFORMANCE_SYMLANE
  forKinds<ByLanes, BySpan, ByBlock>(rank, run);
#endif
}

#if CONFORMANCE_SYMLANE
// The last rank comes only after the others have given up once, which they announce in its window.
__global__ void waitAgain(Probe probe, ncclDevComm comm, ncclWindow_t window) {
  ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, comm, ncclTeamTagLsa(), 0};
  auto* gaveUp = static_cast<unsigned*>(ncclGetLsaPointer(window, 0, comm.lsaSize - 1));
  if (comm.lsaRank == comm.lsaSize - 1) {
    while (threadIdx.x == 0 && atomicAdd_system(gaveUp, 0U) != comm.lsaSize - 1U) probe.dawdle(1);
    if (threadIdx.x == 0) gaveUp[1] = 7;
    barrier.arrive(block, cuda::memory_order_release);
  } else {
    DEVICE_EXPECT_EQ(barrier.sync(block, cuda::memory_order_acq_rel, kBrief), ncclTimeout);
    // Were this a second barrier, the last rank would never reach it.
    DEVICE_EXPECT_EQ(barrier.sync(block, cuda::memory_order_acq_rel, kBrief), ncclTimeout);
    if (threadIdx.x == 0) atomicAdd_system(gaveUp, 1U);
  }
  DEVICE_EXPECT_EQ(barrier.wait(block, cuda::memory_order_acquire, kEndless), ncclSuccess);
  DEVICE_EXPECT_EQ(gaveUp[1], 7);
}

CASE(barrier, wait_again_after_a_timeout, kTwoRanks) {
  const Window window(rank, 8);
  const DevComm dev(rank, lsaBarriers(1));
  window.set(0);
  rank.meet();
  rank.launch(waitAgain, 1, rank.wave + 1, dev.handle, window.handle);
}

// Reaches into the library's state, since billions of rounds would take too long.
__global__ void presetEpochs(Probe, ncclDevComm comm, uint32_t epoch) {
  const size_t offset = symlane::detail::lsaBarrierOffset(comm.lsaBarrier, blockIdx.x);
  static_cast<uint32_t*>(ncclGetLocalPointer(comm.resourceWindow, offset))[threadIdx.x] = epoch;
}

CASE(barrier, epochs_wrap_around, kTwoRanks) {
  const Window window(rank, windowBytes(rank));
  const DevComm dev(rank, lsaBarriers(kBarriers));
  const Exchange job = overLsa(rank, dev, window);
  for (const uint64_t wrap : kWrapPoints) {
    rank.context("below %#llx", static_cast<unsigned long long>(wrap));
    rank.settle();
    rank.launch(presetEpochs, kBarriers, rank.lsaCount + 1, dev.handle, uint32_t(wrap - 1));
    runExchange<ByTile>(rank, job, window, 4);
  }
}

__global__ void waitUntimed(Probe, ncclDevComm comm) {
  ncclLsaBarrierSession<ncclCoopCta> barrier{ncclCoopCta(), comm, ncclTeamTagLsa(), 0};
  for (int round = 0; round < 100; round++) barrier.sync(ncclCoopCta(), cuda::memory_order_acq_rel);
}

CASE(barrier, abort_ends_waits, kTwoRanks) {
  for (const bool timed : {false, true}) {
    Comm comm(rank);
    ncclDevComm dev;
    const ncclDevCommRequirements wanted = lsaBarriers(kGroupsPerBlock);
    REQUIRE(ncclDevCommCreate(comm.handle, &wanted, &dev));
    rank.meet();
    const bool waits = rank.lsaId < rank.lsaCount - 1;
    if (waits && timed) rank.launch(waitAlone<BySpan>, 1, kBlockWaves * rank.wave, dev, kEndless, false);
    if (waits && !timed) rank.launch(waitUntimed, 1, rank.wave, dev);
    sleepMillis(20);
    if (waits) EXPECT_EQ(hipStreamQuery(rank.stream), hipErrorNotReady);
    (void)hipGetLastError();
    rank.meet();
    REQUIRE(ncclCommAbort(comm.handle));
    comm.handle = nullptr;
  }
}
#endif

}  // namespace conformance::barrier_cases
