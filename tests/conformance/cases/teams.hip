// Teams, and the pointers that windows and resource buffers give.
#include <algorithm>
#include <type_traits>

#include "../harness/harness.h"

namespace conformance::team_cases {

static_assert(std::is_trivially_copyable_v<ncclDevComm_t> && std::is_trivially_copyable_v<ncclTeam_t> &&
              std::is_trivially_copyable_v<ncclDevCommRequirements_t> &&
              std::is_trivially_copyable_v<ncclCommProperties_t> && std::is_pointer_v<ncclWindow_t>);

__host__ __device__ inline bool isTeam(ncclTeam team, int size, int me, int stride) {
  return team.nRanks == size && team.rank == me && (size == 1 || team.stride == stride);
}

__global__ void readTeams(Probe probe, ncclDevComm comm, int me, int count, int lsaCount) {
  DEVICE_EXPECT(comm.rank == me && comm.nRanks == count && comm.lsaRank == me % lsaCount && comm.lsaSize == lsaCount);
  const ncclTeam world = ncclTeamWorld(comm), lsa = ncclTeamLsa(comm), rail = ncclTeamRail(comm);
  DEVICE_EXPECT(isTeam(world, count, me, 1));
  DEVICE_EXPECT(isTeam(lsa, lsaCount, me % lsaCount, 1));
  DEVICE_EXPECT(isTeam(rail, count / lsaCount, me / lsaCount, lsaCount));
  for (int peer = 0; peer < lsaCount; peer++) {
    DEVICE_EXPECT_EQ(ncclTeamRankToWorld(comm, lsa, peer), me - lsa.rank + peer);
    DEVICE_EXPECT_EQ(ncclTeamRankToLsa(comm, world, me - lsa.rank + peer), peer);
  }
  for (int peer = 0; peer < rail.nRanks; peer++)
    DEVICE_EXPECT_EQ(ncclTeamRankToWorld(comm, rail, peer), peer * lsaCount + lsa.rank);
  for (int peer = 0; peer < count; peer++) {
    DEVICE_EXPECT_EQ(ncclTeamRankIsMember(lsa, world, peer), peer / lsaCount == me / lsaCount);
    DEVICE_EXPECT_EQ(ncclTeamRankIsMember(rail, world, peer), peer % lsaCount == me % lsaCount);
  }
}

CASE(teams, world_lsa_and_rail, kAnyRanks) {
  int value = -1;
  REQUIRE(ncclCommCount(rank.comm, &value));
  EXPECT_EQ(value, rank.count);
  REQUIRE(ncclCommUserRank(rank.comm, &value));
  EXPECT_EQ(value, rank.id);
  REQUIRE(ncclCommCuDevice(rank.comm, &value));
  EXPECT_EQ(value, rank.device);
  ncclCommProperties properties = NCCL_COMM_PROPERTIES_INITIALIZER;
  REQUIRE(ncclCommQueryProperties(rank.comm, &properties));
  EXPECT(properties.rank == rank.id && properties.nRanks == rank.count && properties.cudaDev == rank.device);
  EXPECT(properties.deviceApiSupport);
  EXPECT_EQ(properties.nLsaTeams * rank.lsaCount, rank.count);
  if (const char* expected = getenv("CONFORMANCE_LSA_SIZE")) EXPECT_EQ(rank.lsaCount, strtol(expected, nullptr, 10));

  const ncclTeam world = ncclTeamWorld(rank.comm), lsa = ncclTeamLsa(rank.comm), rail = ncclTeamRail(rank.comm);
  EXPECT(isTeam(world, rank.count, rank.id, 1));
  EXPECT(isTeam(lsa, rank.lsaCount, rank.id % rank.lsaCount, 1));
  EXPECT(isTeam(rail, properties.nLsaTeams, rank.id / rank.lsaCount, rank.lsaCount));
  EXPECT_EQ(ncclTeamRankToWorld(rank.comm, rail, 0), rank.lsaId);
  EXPECT_EQ(ncclTeamRankToWorld(rank.comm, lsa, 0), rank.id - rank.lsaId);
  EXPECT_EQ(ncclTeamRankToLsa(rank.comm, world, rank.id - rank.lsaId), 0);
  const DevComm dev(rank, noRequirements());
  EXPECT(dev.handle.rank == rank.id && dev.handle.nRanks == rank.count && dev.handle.lsaSize == rank.lsaCount);
  rank.launch(readTeams, 1, 1, dev.handle, rank.id, rank.count, rank.lsaCount);
}

// Factors of a team of 12 with stride 3, as each of its members sees them.
__global__ void factor(Probe probe) {
  const int me = int(threadIdx.x);
  const ncclTeam parent{12, me, 3};
  for (int size = 1; size <= 12; size++) {
    if (12 % size != 0) continue;
    const ncclTeam inner = ncclTeamInnerFactor(parent, size), outer = ncclTeamOuterFactor(parent, size);
    DEVICE_EXPECT(isTeam(inner, size, me % size, 3));
    DEVICE_EXPECT(isTeam(outer, 12 / size, me / size, 3 * size));
    unsigned outsideInner = 0, outsideOuter = 0;
    for (int index = 0; index < 12 - size; index++)
      outsideInner |= 1U << ncclTeamRankInDifference(parent, inner, index);
    for (int index = 0; index < 12 - 12 / size; index++)
      outsideOuter |= 1U << ncclTeamRankInDifference(parent, outer, index);
    for (int peer = 0; peer < 12; peer++) {
      const bool inInner = peer / size == me / size, inOuter = peer % size == me % size;
      DEVICE_EXPECT_EQ(ncclTeamRankIsMember(inner, parent, peer), inInner);
      DEVICE_EXPECT_EQ(ncclTeamRankIsMember(outer, parent, peer), inOuter);
      DEVICE_EXPECT_EQ(outsideInner >> peer & 1, !inInner);
      DEVICE_EXPECT_EQ(outsideOuter >> peer & 1, !inOuter);
      if (inOuter) DEVICE_EXPECT_EQ(ncclTeamRankToTeam(outer, parent, peer), peer / size);
      if (inInner) DEVICE_EXPECT_EQ(ncclTeamRankToTeam(parent, inner, peer % size), peer);
    }
  }
}

CASE(teams, factors, kOnce) { rank.launch(factor, 1, 12); }

constexpr int kWays = 9;

// Each way of naming a peer's memory stores its own word there. `fromHost` has two pointers for each peer.
__global__ void storeEveryWay(Probe probe, ncclDevComm comm, ncclWindow_t window, void* base, void** fromHost) {
  const int peer = int(threadIdx.x), world = comm.rank - comm.lsaRank + peer;
  const size_t mine = size_t(comm.lsaRank) * kWays * 8;
  const ncclSymPtr<uint64_t> symmetric{window, mine};
  void* const ways[kWays] = {ncclGetLsaPointer(window, mine, peer),
                             ncclGetPeerPointer(window, mine, world),
                             ncclGetPeerPointer(window, mine, ncclTeamLsa(comm), peer),
                             ncclGetPeerPointer(window, mine, ncclTeamWorld(comm), world),
                             symmetric.lsaPtr(peer),
                             symmetric.peerPtr(world),
                             symmetric.peerPtr(ncclTeamLsa(comm), peer),
                             fromHost[size_t{2} * peer],
                             fromHost[2 * peer + 1]};
  for (int way = 0; way < kWays; way++) static_cast<uint64_t*>(ways[way])[way] = stamp(comm.rank, world, way);
  // The user's pointer and the window's may differ, but they show the same memory.
  const size_t last = size_t(comm.lsaSize) * kWays;
  DEVICE_EXPECT_EQ(static_cast<uint64_t*>(base)[last], stamp(comm.rank));
  DEVICE_EXPECT_EQ(*static_cast<uint64_t*>(ncclGetLocalPointer(window, last * 8)), stamp(comm.rank));
  DEVICE_EXPECT(symmetric.localPtr() == ncclGetLocalPointer(window, mine));
#if CONFORMANCE_SYMLANE
  for (int other = 0; other < comm.nRanks; other++) {
    const bool near = other / comm.lsaSize == comm.rank / comm.lsaSize;
    DEVICE_EXPECT_EQ(ncclGetPeerPointer(window, 0, other) != nullptr, near);
    DEVICE_EXPECT_EQ(ncclDevCommCanGetPeerPointer(comm, other), near);
  }
#endif
}

CASE(pointers, reach_the_right_peer, kAnyRanks) {
  const size_t words = size_t(rank.lsaCount) * kWays, mine = size_t(rank.lsaId) * kWays * 8;
  const int firstPeer = rank.id - rank.lsaId;
  const Window window(rank, words * 8 + 8);
  const Buffer table(rank, 16 * size_t(rank.lsaCount));
  const DevComm dev(rank, noRequirements());
  void* pointer = nullptr;
  REQUIRE(ncclWinGetUserPtr(rank.comm, window.handle, &pointer));
  EXPECT(pointer == window.data);
  std::vector<void*> fromHost;
  for (int peer = 0; peer < rank.lsaCount; peer++) {
    REQUIRE(ncclGetLsaDevicePointer(window.handle, mine, peer, &fromHost.emplace_back()));
    REQUIRE(ncclGetPeerDevicePointer(window.handle, mine, firstPeer + peer, &fromHost.emplace_back()));
  }
  if (rank.lsaCount < rank.count) {
    REQUIRE(ncclGetPeerDevicePointer(window.handle, 0, (rank.id + rank.lsaCount) % rank.count, &pointer));
    EXPECT(pointer == nullptr);
  }
  EXPECT_REFUSAL(ncclGetLsaDevicePointer(window.handle, 0, rank.lsaCount, &pointer), nullptr, "rank");
  table.write(0, fromHost);
  window.write(words * 8, std::vector{stamp(rank.id)});
  rank.launch(storeEveryWay, 1, rank.lsaCount, dev.handle, window.handle, window.data, table.as<void*>());
  rank.settle();
  const auto got = window.read<uint64_t>(0, words);
  for (size_t i = 0; i < words; i++) EXPECT_EQ(got[i], stamp(firstPeer + i / kWays, rank.id, i % kWays));
}

__global__ void arithmetic(Probe probe, ncclWindow_t window) {
  const ncclSymPtr<double> start{window, 800};
  ncclSymPtr<double> moved = start;
  (((((moved += 1) += 2U) += 3L) += 4UL) += 5LL) += 6ULL;
  DEVICE_EXPECT_EQ(moved.offset, 800 + 21 * 8);
  DEVICE_EXPECT_EQ(moved - start, 21);
  DEVICE_EXPECT(moved.localPtr() == start.localPtr() + 21);
  (((((moved -= 6) -= 5U) -= 4L) -= 3UL) -= 2LL) -= 1ULL;
  DEVICE_EXPECT_EQ(moved.offset, 800);
  DEVICE_EXPECT_EQ((start + -3).offset, 776);
  DEVICE_EXPECT_EQ((start - size_t{100}).offset, 0);
  DEVICE_EXPECT_EQ((start + 0x7fffffff).offset, 800 + 0x7fffffffULL * 8);
  DEVICE_EXPECT_EQ((start + 0xffffffffU).offset, 800 + 0xffffffffULL * 8);
  const ncclSymPtr<char> bytes = start;
  DEVICE_EXPECT(bytes.window == window && (bytes + 1).offset == 801);
  DEVICE_EXPECT(ncclSymPtr<int>().window == nullptr && ncclSymPtr<int>().offset == 0);
#if CONFORMANCE_SYMLANE
  DEVICE_EXPECT(moved == start && moved + 1 != start && start != ncclSymPtr<double>(nullptr, 800));
  DEVICE_EXPECT_EQ(start - (start + 2), -2);
#endif
}

CASE(pointers, arithmetic, kOnce) {
  const Window window(rank, 4096);
  rank.launch(arithmetic, 1, 1, window.handle);
}

// Step 0 finds zeros, step 1 writes to the next rank, step 2 finds what the previous one wrote.
__global__ void useResource(Probe probe, ncclDevComm comm, ncclDevResourceHandle handle, size_t bytes, size_t align,
                            int step) {
  const int next = (comm.lsaRank + 1) % comm.lsaSize;
  auto* mine = static_cast<uint8_t*>(ncclGetResourceBufferLocalPointer(comm, handle));
  auto* theirs = static_cast<uint8_t*>(ncclGetResourceBufferLsaPointer(comm, handle, next));
  const ncclSymPtr<char> symmetric = ncclGetResourceBuffer(comm, handle);
  DEVICE_EXPECT_EQ(reinterpret_cast<uintptr_t>(mine) % align, 0);
  DEVICE_EXPECT_EQ(symmetric.offset, ncclGetResourceBufferOffset(handle));
  DEVICE_EXPECT(static_cast<void*>(symmetric.lsaPtr(next)) == theirs);
  DEVICE_EXPECT(ncclGetResourceBufferPeerPointer(comm, handle, ncclTeamLsa(comm), next) == theirs);
  for (size_t i = threadIdx.x; i < bytes; i += blockDim.x) {
    if (step == 0) DEVICE_EXPECT_EQ(mine[i], 0);
    if (step == 1) theirs[i] = patternByte(bytes + next, i);
    if (step == 2) DEVICE_EXPECT_EQ(mine[i], patternByte(bytes + comm.lsaRank, i));
  }
}

CASE(pointers, resource_buffers, kAnyRanks) {
  constexpr size_t kCount = 4, kBytes[kCount] = {1, 1000, 129, 70001}, kAlign[kCount] = {1, 4096, 16, 256};
  for (int again = 0; again < 2; again++) {
    ncclDevResourceHandle handles[kCount] = {};
    ncclDevResourceRequirements buffers[kCount] = {};
    ncclDevCommRequirements wanted = lsaBarriers(3);
    for (size_t i = 0; i < kCount; i++) {
      buffers[i].bufferSize = kBytes[i];
      buffers[i].bufferAlign = kAlign[i];
      buffers[i].outBufferHandle = &handles[i];
      buffers[i].next = wanted.resourceRequirementsList;
      wanted.resourceRequirementsList = &buffers[i];
    }
    const DevComm dev(rank, wanted);
    for (int step = 0; step < 3; step++) {
      for (size_t i = 0; i < kCount; i++)
        rank.launch(useResource, 1, 32, dev.handle, handles[i], kBytes[i], kAlign[i], step);
      rank.settle();
    }
  }
}

}  // namespace conformance::team_cases
