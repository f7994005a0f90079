// GIN keeps going when the device is busy, when device communicators come and go, and with many ranks.
#include <algorithm>
#include <optional>

#include "../harness/usage.h"
#include "gin.h"
#include "ring.h"

namespace conformance::gin_progress_cases {

// Three device communicators, the middle one without GIN, are made in one order and destroyed in another. After
// each step all that live must work, and a new one must count from zero.
CASE(gin, device_communicators_in_every_order, kTwoRanks | kOnce) {
  const Window window(rank, 24);
  int making[3] = {0, 1, 2}, ending[3] = {0, 1, 2};
  std::optional<DevComm> live[3];
  uint64_t rounds[3] = {};
  const auto useAll = [&] {
    for (int i = 0; i < 3; i++) {
      if (!live[i]) continue;
      if (i == 1)
        rank.launch(passWord<>, 1, 1, live[i]->handle, window.handle, 16, ++rounds[i]);
      else
        rank.launch(passSignalled<>, 1, 1, Ring{live[i]->handle, window.handle}, i, ++rounds[i]);
      rank.settle();
    }
  };
  for (int turn = 0; turn < rank.rounds(6, 36, 36); turn++) {
    rank.context("turn %d", turn);
    for (const int i : making) {
      live[i].emplace(rank, i == 1 ? lsaBarriers(1) : ginResources(1 + i, 0, 1 + i));
      rounds[i] = 0;
      useAll();
    }
    for (const int i : ending) {
      live[i].reset();
      useAll();
    }
    std::next_permutation(making, making + 3);
    if (turn % 6 != 5) std::next_permutation(ending, ending + 3);
  }
}

constexpr size_t kWords = 512;

// No block ends before every block of every rank has received its data, so nothing else can get a processor.
__global__ void __launch_bounds__(1024) holdTheDevice(Probe probe, Ring ring, int rounds) {
  const ncclGin gin{ring.comm, 0};
  ncclCoopCta block;
  const size_t source = 2 * kWords * blockIdx.x, inbox = source + kWords;
  for (uint64_t round = 1; round <= uint64_t(rounds); round++) {
    writeStamps(block, ring.local(source), kWords, stamp(round, ring.comm.rank, blockIdx.x));
    gin.put(ring.world(), ring.next(), ring.at(inbox), ring.at(source), kWords, ncclGin_SignalInc{0}, ncclGin_None{},
            block);
    gin.waitSignal(block, 0, round * gridDim.x);
    DEVICE_EXPECT_STAMPS(block, ring.local(inbox), kWords, stamp(round, ring.previous(), blockIdx.x));
    gin.signal(ring.world(), ring.previous(), ncclGin_SignalInc{1}, block);
    gin.waitSignal(block, 1, round * gridDim.x);
    gin.flush(block);
  }
}

CASE(gin, kernel_fills_the_device, kTwoRanks | kOnce) {
  const auto [blocks, threads] = shapeThatFills(rank, holdTheDevice);
  const Window window(rank, 2 * kWords * 8 * blocks);
  const DevComm dev(rank, ginResources(2));
  rank.beLate();
  rank.launch(holdTheDevice, blocks, threads, Ring{dev.handle, window.handle}, 3);
}

// Words 2 and 3 take turns, since the previous rank may be a launch ahead. Word 0 counts the launches.
__global__ void oneStep(Probe probe, Ring ring) {
  const ncclGin gin{ring.comm, 0};
  const uint64_t round = ++*ring.local(0);
  *ring.local(1) = stamp(round, ring.comm.rank);
  gin.put(ring.world(), ring.next(), ring.at(2 + round % 2), ring.at(1), 1, ncclGin_SignalInc{0});
  gin.signal(ring.world(), ring.previous(), ncclGin_SignalInc{1});
  gin.waitSignal(ncclCoopThread(), 0, round);
  gin.waitSignal(ncclCoopThread(), 1, round);
  DEVICE_EXPECT_EQ(*ring.local(2 + round % 2), stamp(round, ring.previous()));
  gin.flush(ncclCoopThread());
}

// While the last rank is late, the others queue more launches than a driver holds.
CASE(gin, launch_queue_is_full, kTwoRanks | kOnce) {
  const Window window(rank, 32);
  const DevComm dev(rank, ginResources(2));
  const int launches = rank.rounds(20, 1500, 3000);
  window.set(0);
  rank.meet();
  if (rank.isLast()) sleepMillis(100);
  for (int i = 0; i < launches; i++) rank.launch(oneStep, 1, 1, Ring{dev.handle, window.handle});
  EXPECT_EQ(window.read<uint64_t>(0, 1)[0], launches);
}

CASE(gin, replayed_graph, kAnyRanks) {
  const Window window(rank, 32);
  const DevComm dev(rank, ginResources(2));
  const int replays = rank.rounds(4, 20, 200);
  window.set(0);
  replay(rank, replays, [&] { rank.launch(oneStep, 1, 1, Ring{dev.handle, window.handle}); });
  EXPECT_EQ(window.read<uint64_t>(0, 1)[0], replays);
}

// Thread p sends a row to rank p, on a context that changes with p.
__global__ void allToAll(Probe probe, Ring ring) {
  const int peer = int(threadIdx.x), me = ring.comm.rank, n = ring.comm.nRanks;
  const ncclGin gin{ring.comm, (peer + me) % int(ring.comm.ginContextCount)};
  writeStamps(ncclCoopThread(), ring.local(peer * kWords), kWords, stamp(me, peer));
  gin.put(ring.world(), peer, ring.at((n + me) * kWords), ring.at(peer * kWords), kWords,
          ncclGin_SignalInc{uint32_t(me)});
  __syncthreads();
  gin.waitSignal(ncclCoopThread(), peer, 1);
  DEVICE_EXPECT_STAMPS(ncclCoopThread(), ring.local((n + peer) * kWords), kWords, stamp(peer, me));
  gin.flush(ncclCoopThread());
}

// Ranks that are processes print the most that any holds afterwards, for a caller that compares rank counts.
CASE(gin, all_to_all, kAnyRanks) {
  const Window window(rank, 2 * kWords * 8 * rank.count);
  const DevComm dev(rank, ginResources(rank.count, 0, 4));
  rank.beLate();
  rank.launch(allToAll, 1, rank.count, Ring{dev.handle, window.handle});
  rank.settle();
  if (!rank.isProcess) return;
  long descriptors = 0, threads = 0, resident = 0;
  for (const Usage& usage : rank.gather(Usage::now())) {
    descriptors = std::max(descriptors, usage.descriptors);
    threads = std::max(threads, usage.threads);
    resident = std::max(resident, usage.residentBytes);
  }
  if (rank.id == 0) std::printf("  descriptors=%ld threads=%ld resident=%ld\n", descriptors, threads, resident);
}

// Processor time, unlike elapsed time, does not depend on what else the machine is doing.
CASE(idle, under_one_percent_of_a_core, kTwoRanks | kOnce | kByName) {
  constexpr int kMillis = 3000;
  const Window window(rank, 2 * kWords * 8 * rank.count);
  const DevComm dev(rank, ginResources(rank.count, 0, 4));
  rank.launch(allToAll, 1, rank.count, Ring{dev.handle, window.handle});
  rank.settle();
  sleepMillis(1000);
  const double before = cpuSeconds();
  sleepMillis(kMillis);
  const double percent = (cpuSeconds() - before) / (kMillis * 1e-5) / (rank.isProcess ? 1 : rank.count);
  if (rank.id == 0) std::printf("  %.3f%% of a core for each rank\n", percent);
  EXPECT(percent < 1);
}

}  // namespace conformance::gin_progress_cases
