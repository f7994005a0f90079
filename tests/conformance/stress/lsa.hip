// Stress between every pair of ranks of an LSA team.
#include "stress.h"

namespace conformance::stress {
namespace {

using Barrier = ncclLsaBarrierSession<ncclCoopCta>;

__device__ int firstOfTeam(const Traffic& traffic) { return traffic.comm.rank - traffic.comm.lsaRank; }

// With `pulled` a message waits in the sender's window, and else it is stored in the receiver's.
__global__ void passThroughBarrier(Probe probe, Traffic traffic, bool pulled) {
  const ncclCoopCta block;
  Barrier barrier{block, traffic.comm, ncclTeamTagLsa(), blockIdx.x};
  const int me = traffic.comm.lsaRank, peers = traffic.comm.lsaSize, first = firstOfTeam(traffic);
  const auto slot = [&](uint64_t round, int from, int to) {
    return pulled ? traffic.place(round, to).lsaPtr(from) : traffic.place(round, from).lsaPtr(to);
  };
  for (uint64_t round = traffic.firstRound; round < traffic.endRound; round++) {
    traffic.sometimesDawdle(probe, round);
    // Each peer in turn is written to last, just before the flag.
    for (int i = 0; i < peers; i++) {
      const int to = int((round + i) % peers);
      traffic.write(round, first + to, slot(round, me, to));
    }
    barrier.sync(block, cuda::memory_order_acq_rel);
    for (int i = 0; i < peers; i++) {
      const int from = int((round + i) % peers);
      traffic.read(round, first + from, traffic.me, slot(round, from, me));
    }
  }
}

template <typename... Parameters>
void withBarriers(Rank& rank, int kinds, bool multimem, void (*kernel)(Probe, Traffic, Parameters...),
                  Parameters... arguments) {
  const size_t words = rank.size(256, 1024, 8192);
  ncclDevCommRequirements wanted = lsaBarriers(blocks(rank));
  wanted.lsaMultimem = multimem;
  const Window window(rank, windowBytes(rank, words, rank.lsaCount, kinds));
  const DevComm dev(rank, wanted);
  window.set(0);
  repeat(rank, dev.handle, window.handle, words, rank.lsaCount,
         [&](const Traffic& traffic) { rank.launch(kernel, blocks(rank), threads(rank), traffic, arguments...); });
}

CASE(stress, stores_then_barrier, kAnyRanks) { withBarriers(rank, 1, false, passThroughBarrier, false); }

CASE(stress, barrier_then_loads, kAnyRanks) { withBarriers(rank, 1, false, passThroughBarrier, true); }

__global__ void passTagged(Probe probe, Traffic traffic, ncclLLA2AHandle handle) {
  const ncclCoopCta block;
  const int peers = traffic.comm.lsaSize, first = firstOfTeam(traffic), words = int(traffic.words);
  ncclLLA2ASession<ncclCoopCta> ll{block, traffic.comm, ncclTeamLsa(traffic.comm), handle, blockIdx.x, peers * words};
  for (uint64_t round = traffic.firstRound; round < traffic.endRound; round++) {
    traffic.sometimesDawdle(probe, round);
    const int slots = peers * int(traffic.length(round));
    for (int i = int(threadIdx.x); i < slots; i += int(blockDim.x)) {
      const int to = i % peers, word = i / peers;
      ll.send(to, traffic.comm.lsaRank * words + word, traffic.sent(round, first + to, traffic.index(word)));
    }
    // Lanes of a wave run in lockstep on some GPUs, so none may wait while another has yet to send.
    block.sync();
    for (int i = slots - 1 - int(threadIdx.x); i >= 0; i -= int(blockDim.x)) {
      const int from = first + i % peers, word = i / peers;
      const size_t index = traffic.index(word);
      traffic.check(round, from, index, ll.recv<uint64_t>(i % peers * words + word),
                    Traffic::wanted(round, from, traffic.me, index));
    }
    ll.endEpoch(block);
  }
}

CASE(stress, ll_a2a, kAnyRanks) {
  const size_t words = rank.size(64, 128, 512);
  ncclLLA2AHandle handle{};
  ncclDevResourceRequirements buffer{};
  REQUIRE(
      ncclLLA2ACreateRequirement(blocks(rank), ncclLLA2ACalcSlots(rank.lsaCount * int(words), 8), &handle, &buffer));
  ncclDevCommRequirements wanted = noRequirements();
  wanted.resourceRequirementsList = &buffer;
  const DevComm dev(rank, wanted);
  repeat(rank, dev.handle, nullptr, words, rank.lsaCount,
         [&](const Traffic& traffic) { rank.launch(passTagged, blocks(rank), threads(rank), traffic, handle); });
}

// All ranks add to the same few words of each. An add that is atomic only within one GPU loses some.
__global__ void addAtPeers(Probe probe, Traffic traffic) {
  constexpr unsigned kSums = 4;
  const ncclCoopCta block;
  Barrier barrier{block, traffic.comm, ncclTeamTagLsa(), blockIdx.x};
  const int peers = traffic.comm.lsaSize, first = firstOfTeam(traffic);
  for (uint64_t round = traffic.firstRound; round < traffic.endRound; round++) {
    const ncclSymPtr<uint64_t> sum = traffic.place(round, 0) + threadIdx.x % kSums;
    const size_t index = traffic.index(threadIdx.x % kSums);
    traffic.sometimesDawdle(probe, round);
    for (int to = 0; to < peers; to++) {
      const uint64_t amount = Traffic::wanted(round, traffic.me, kEveryone, index);
      atomicAdd_system(reinterpret_cast<unsigned long long*>(sum.lsaPtr(to)),
                       amount ^ traffic.spoilt(round, first + to, traffic.index(threadIdx.x)));
    }
    barrier.sync(block, cuda::memory_order_acq_rel);
    if (threadIdx.x < kSums) {
      traffic.check(round, kEveryone, index, *sum.localPtr(),
                    blockDim.x / kSums * Traffic::wantedSum(round, first, peers, index));
      // The next round's barrier orders this before the adds of the round after.
      *sum.localPtr() = 0;
    }
  }
}

CASE(stress, contended_atomic_adds, kAnyRanks) { withBarriers(rank, 1, false, addAtPeers); }

// Each rank's message goes to all through one multimem pointer, or all messages are summed through one.
__global__ void passThroughMultimem(Probe probe, Traffic traffic, bool summed) {
  const ncclCoopCta block;
  Barrier barrier{block, traffic.comm, ncclTeamTagLsa(), blockIdx.x, true};
  const ncclMultimemHandle multimem = traffic.comm.lsaMultimem;
  const int peers = traffic.comm.lsaSize, first = firstOfTeam(traffic);
  for (uint64_t round = traffic.firstRound; round < traffic.endRound; round++) {
    const ncclSymPtr<uint64_t> own = traffic.place(round, 0, 0, 2);
    const auto inbox = [&](int from) { return traffic.place(round, from, 1, 2); };
    const size_t length = traffic.length(round);
    traffic.sometimesDawdle(probe, round);
    traffic.write(round, kEveryone, own.localPtr());
    block.sync();
    if (!summed) ncclMultimemCopy<uint64_t>(block, own.localPtr(), inbox(traffic.comm.lsaRank), length, multimem);
    barrier.sync(block, cuda::memory_order_acq_rel);
    if (!summed) {
      for (int from = 0; from < peers; from++) traffic.read(round, first + from, kEveryone, inbox(from).localPtr());
      continue;
    }
    ncclMultimemReduceSum<uint64_t>(block, own, inbox(0).localPtr(), length, multimem);
    block.sync();
    for (size_t i = threadIdx.x; i < length; i += blockDim.x)
      traffic.check(round, kEveryone, traffic.index(i), inbox(0).localPtr()[i],
                    Traffic::wantedSum(round, first, peers, traffic.index(i)));
  }
}

CASE(stress, multimem_stores, kAnyRanks) { withBarriers(rank, 2, true, passThroughMultimem, false); }

CASE(stress, multimem_sums, kAnyRanks) { withBarriers(rank, 2, true, passThroughMultimem, true); }

}  // namespace
}  // namespace conformance::stress
