// What the GIN cases share.
#pragma once

#include <algorithm>

#include "groups.h"

namespace conformance {

// A kernel's view of the ring of ranks, and of a window of 64-bit words.
struct Ring {
  ncclDevComm comm;
  ncclWindow_t window;

  __device__ ncclTeam world() const { return ncclTeamWorld(comm); }
  __device__ int next() const { return (comm.rank + 1) % comm.nRanks; }
  __device__ int previous() const { return (comm.rank + comm.nRanks - 1) % comm.nRanks; }
  __device__ ncclSymPtr<uint64_t> at(size_t word) const { return {window, word * 8}; }
  __device__ uint64_t* local(size_t word) const { return at(word).localPtr(); }
};

// The members share the words out. Checking goes backwards, because the last word is the likeliest to be late.
template <typename Group>
__device__ void writeStamps(Group group, uint64_t* words, size_t count, uint64_t seed) {
  for (size_t i = group.thread_rank(); i < count; i += group.size()) words[i] = seed + i;
}

template <typename Group>
__device__ void expectStamps(Probe probe, unsigned line, Group group, const uint64_t* words, size_t count,
                             uint64_t seed) {
  for (size_t i = group.thread_rank() + 1; i <= count; i += group.size())
    probe.equal(line, words[count - i], seed + count - i);
}
#define DEVICE_EXPECT_STAMPS(group, words, count, seed) expectStamps(probe, __LINE__, group, words, count, seed)

// Puts word 0 into the next rank's word 1. Signal 0 of `context` must have been `round - 1` before.
template <typename Gin = ncclGin>
__global__ void passSignalled(Probe probe, Ring ring, int context, uint64_t round) {
  const Gin gin{ring.comm, context};
  *ring.local(0) = stamp(round, ring.comm.rank);
  gin.put(ring.world(), ring.next(), ring.at(1), ring.at(0), 1, ncclGin_SignalInc{0});
  gin.waitSignal(ncclCoopThread(), 0, round);
  DEVICE_EXPECT_EQ(gin.readSignal(0), round);
  DEVICE_EXPECT_EQ(*ring.local(1), stamp(round, ring.previous()));
  gin.flush(ncclCoopThread());
}

// Whether processes that share a GPU each have all of it in turn. On AMD their kernels run side by side.
#if defined(SYMLANE_PLATFORM_HIP)
constexpr bool kSlicesTime = false;
#else
constexpr bool kSlicesTime = true;
#endif

struct Shape {
  int blocks, threads;
};

// With this on every rank, nothing else can get a processor. It is a meeting of all ranks.
template <typename Kernel>
Shape shapeThatFills(Rank& rank, Kernel kernel) {
  if (kOnCpu) return {8, 64};
  constexpr int kThreads = 1024;
  int processors = 0, perProcessor = 0;
  REQUIRE(hipDeviceGetAttribute(&processors, hipDeviceAttributeMultiprocessorCount, rank.device));
  REQUIRE(hipOccupancyMaxActiveBlocksPerMultiprocessor(&perProcessor, kernel, kThreads, 0));
  const std::vector<int> devices = rank.gather(rank.device);
  const int sharers = rank.isProcess && kSlicesTime ? 1 : int(std::count(devices.begin(), devices.end(), 0));
  const std::vector<int> room = rank.gather(processors * perProcessor / std::max(sharers, 1));
  return {*std::min_element(room.begin(), room.end()), kThreads};
}

inline ncclDevCommRequirements withWorldBarrier(ncclDevCommRequirements wanted) {
  wanted.worldGinBarrierCount = 1;
  return wanted;
}

}  // namespace conformance
