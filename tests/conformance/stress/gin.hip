// Stress through GIN, between every pair of ranks.
#include "stress.h"

namespace conformance::stress {
namespace {

constexpr int kOutbox = 0, kInbox = 1, kKinds = 2;

// Each block of each sender counts its rounds in a signal of its own.
__device__ ncclGinSignal_t signalOf(int sender) { return sender * gridDim.x + blockIdx.x; }

// Even rounds attach the signal to the put. In odd ones it must prove an earlier put too.
template <typename Group>
__device__ void send(const ncclGin& gin, Group group, const Traffic& traffic, uint64_t round, int to) {
  const ncclTeam world = ncclTeamWorld(traffic.comm);
  const ncclSymPtr<uint64_t> outbox = traffic.place(round, to, kOutbox, kKinds),
                             inbox = traffic.place(round, traffic.me, kInbox, kKinds);
  const size_t length = traffic.length(round), early = round % 2 * (length - 1);
  if (early) gin.put(world, to, inbox, outbox, early, ncclGin_None{}, ncclGin_None{}, group);
  gin.put(world, to, inbox + early, outbox + early, length - early, ncclGin_SignalInc{signalOf(traffic.me)},
          ncclGin_None{}, group);
}

// A large put by one thread goes to a copy engine.
template <bool kByOneThread>
__global__ void putMessages(Probe probe, Traffic traffic) {
  const ncclCoopCta block;
  const ncclGin gin{traffic.comm, 0};
  const int ranks = traffic.comm.nRanks;
  for (uint64_t round = traffic.firstRound; round < traffic.endRound; round++) {
    traffic.sometimesDawdle(probe, round);
    for (int i = 0; i < ranks; i++) {
      const int to = int((round + i) % ranks);
      traffic.write(round, to, traffic.place(round, to, kOutbox, kKinds).localPtr());
      if constexpr (kByOneThread) {
        __threadfence();
        block.sync();
        if (threadIdx.x == 0) send(gin, ncclCoopThread(), traffic, round, to);
      } else {
        send(gin, block, traffic, round, to);
      }
    }
    for (int i = 0; i < ranks; i++) {
      const int from = int((round + i) % ranks);
      gin.waitSignal(block, signalOf(from), round + 1);
      traffic.read(round, from, traffic.me, traffic.place(round, from, kInbox, kKinds).localPtr());
    }
    gin.flush(block);
  }
}

__global__ void getMessages(Probe probe, Traffic traffic) {
  const ncclCoopCta block;
  const ncclGin gin{traffic.comm, 0};
  const ncclTeam world = ncclTeamWorld(traffic.comm);
  for (uint64_t round = traffic.firstRound; round < traffic.endRound; round++) {
    traffic.sometimesDawdle(probe, round);
    for (int to = 0; to < world.nRanks; to++) {
      traffic.write(round, to, traffic.place(round, to, kOutbox, kKinds).localPtr());
      gin.signal(world, to, ncclGin_SignalInc{signalOf(traffic.me)}, block, ncclGin_None{}, cuda::thread_scope_thread,
                 cuda::thread_scope_system);
    }
    for (int from = 0; from < world.nRanks; from++) {
      gin.waitSignal(block, signalOf(from), round + 1);
      gin.get(world, from, traffic.window, traffic.place(round, traffic.me, kOutbox, kKinds).offset, traffic.window,
              traffic.place(round, from, kInbox, kKinds).offset, traffic.length(round) * 8, block);
    }
    gin.flush(block);
    for (int from = 0; from < world.nRanks; from++)
      traffic.read(round, from, traffic.me, traffic.place(round, from, kInbox, kKinds).localPtr());
  }
}

// Threads of all ranks add to one signal of each. The senders' own signals prove that the adds have landed, so a lost
// add shows as a wrong sum rather than as an endless wait.
__global__ void addToSignals(Probe probe, Traffic traffic) {
  constexpr unsigned kAdders = 16;
  const ncclCoopCta block;
  const ncclGin gin{traffic.comm, 0};
  const ncclTeam world = ncclTeamWorld(traffic.comm);
  const size_t index = traffic.index(0);
  for (uint64_t round = traffic.firstRound; round < traffic.endRound; round++) {
    const ncclGinSignal_t sum = signalOf(world.nRanks + int(round % 2));
    const uint64_t amount = Traffic::wanted(round, traffic.me, kEveryone, index);
    traffic.sometimesDawdle(probe, round);
    for (int to = 0; to < world.nRanks; to++) {
      if (threadIdx.x < kAdders)
        gin.signal(world, to, ncclGin_SignalAdd{sum, amount ^ traffic.spoilt(round, to, traffic.index(threadIdx.x))});
      gin.signal(world, to, ncclGin_SignalInc{signalOf(traffic.me)}, block);
    }
    for (int from = 0; from < world.nRanks; from++) gin.waitSignal(block, signalOf(from), round + 1);
    if (threadIdx.x == 0) {
      uint64_t& before = *gin.getSignalShadowPtr(sum);
      const uint64_t now = gin.readSignal(sum);
      traffic.check(round, kEveryone, index, now - before, kAdders * Traffic::wantedSum(round, 0, world.nRanks, index));
      before = now;
    }
  }
}

void withSignals(Rank& rank, size_t words, void (*kernel)(Probe, Traffic)) {
  const Window window(rank, windowBytes(rank, words, rank.count, kKinds));
  const DevComm dev(rank, ginResources((rank.count + 2) * blocks(rank)));
  repeat(rank, dev.handle, window.handle, words, rank.count,
         [&](const Traffic& traffic) { rank.launch(kernel, blocks(rank), threads(rank), traffic); });
}

CASE(stress, gin_puts_with_signals, kAnyRanks) { withSignals(rank, rank.size(256, 1024, 4096), putMessages<false>); }

CASE(stress, gin_large_puts, kAnyRanks) { withSignals(rank, rank.size(1024, 49152, 49152), putMessages<true>); }

CASE(stress, gin_gets, kAnyRanks) { withSignals(rank, rank.size(256, 1024, 4096), getMessages); }

CASE(stress, gin_contended_signals, kAnyRanks) { withSignals(rank, 1, addToSignals); }

}  // namespace
}  // namespace conformance::stress
