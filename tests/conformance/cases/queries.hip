// What clients ask of a communicator and of its windows, and the helpers that their kernels use.
#include "gin.h"

namespace conformance::query_cases {

__global__ void find(Probe probe, ncclDevComm comm, const char* address, ncclWindow_t wanted, const void* start) {
  const ncclWindow_t found = ncclFindWindow(ncclCoopCta(), comm, address);
  DEVICE_EXPECT_EQ(uintptr_t(found), uintptr_t(wanted));
  if (CONFORMANCE_SYMLANE && found != nullptr) DEVICE_EXPECT_EQ(uintptr_t(found->winHost), uintptr_t(start));
}

__global__ void compute(Probe probe, uint64_t seed) {
  using namespace nccl::utility;
  const uint64_t x = threadIdx.x % 8 == 0 ? ~uint64_t{0} : stamp(seed, threadIdx.x);
  const uint64_t y = (stamp(seed, 0, threadIdx.x) >> threadIdx.x % 64) | 1;
  const auto low = uint32_t(x), divisor = (uint32_t(y) >> threadIdx.x % 32) | 1;
  DEVICE_EXPECT_EQ(idivFast32(low, divisor, idivRcp32(divisor)), low / divisor);
  DEVICE_EXPECT_EQ(imodFast32(low, divisor, idivRcp32(divisor)), low % divisor);
  DEVICE_EXPECT_EQ(imodFast64(x, y, idivRcp64(y)) + idivFast64(x, y, idivRcp64(y)) * y, x);
  DEVICE_EXPECT_EQ(imodFast64(x, y, idivRcp64(y)) < y, true);
  DEVICE_EXPECT_EQ(alignDown(x, 16U), x - x % 16);
  DEVICE_EXPECT_EQ(roundDown(low, 3U), low - low % 3);
  DEVICE_EXPECT_EQ(lane() + opaqueZero(), threadIdx.x % warpSize);
  DEVICE_EXPECT_EQ(lanemask_lt(), (uint64_t{1} << lane()) - 1);
}

__global__ void spread(Probe /*probe*/, Ring ring, size_t count) {
  __shared__ __align__(128) char staging[4096];
  const ncclSymPtr<uint64_t> mine = ring.at((1 + ring.comm.lsaRank) * count);
  ncclLsaCopyTma(ncclCoopCta(), ring.local(0), mine, count, ncclTeamLsa(ring.comm), staging, int(sizeof staging));
}

CASE(pointers, a_window_is_found_by_its_address, kAnyRanks) {
  const Window early(rank, 4096);
  const DevComm dev(rank, noRequirements());
  char* gone = nullptr;
  {
    const Window late(rank, 8192);
    rank.launch(find, 1, 64, dev.handle, early.data, early.handle, early.data);
    rank.launch(find, 1, 64, dev.handle, late.data + 8191, late.handle, late.data);
    gone = late.data;
  }
  if (!CONFORMANCE_SYMLANE) return;
  for (char* outside : {gone, early.data + 4096}) rank.launch(find, 1, 64, dev.handle, outside, nullptr, nullptr);
  rank.settle();
}

CASE(reduce_copy, a_copy_that_is_offered_shared_memory, kAnyRanks) {
  constexpr size_t kBytes = 5600;
  const Window words(rank, kBytes * (1 + rank.lsaCount));
  words.write(0, pattern(rank.lsaId, kBytes));
  const DevComm dev(rank, noRequirements());
  rank.launch(spread, 1, 64, Ring{dev.handle, words.handle}, kBytes / 8);
  rank.settle();
  for (int peer = 0; peer < rank.lsaCount; peer++)
    EXPECT(words.read((1 + peer) * kBytes, kBytes) == pattern(peer, kBytes));
}

CASE(setup, the_helpers_compute_exactly, kOnce) { rank.launch(compute, 1, 256, 3); }

#if CONFORMANCE_SYMLANE
// As DeepEP asks.
CASE(gin, a_client_that_insists_on_gdaki_and_a_stride, kAnyRanks) {
  ncclCommProperties_t properties = NCCL_COMM_PROPERTIES_INITIALIZER;
  REQUIRE(ncclCommQueryProperties(rank.comm, &properties));
  EXPECT(properties.ginSupport[NCCL_GIN_TYPE_GDAKI] && !properties.ginSupport[NCCL_GIN_TYPE_GPI] &&
         properties.hostRmaSupport);
  EXPECT_EQ(properties.devCommRuntimeVersionSize, sizeof(ncclDevComm));
  EXPECT_EQ(rank.gather(properties.commHash)[0], properties.commHash);
  int peers[] = {rank.next(), rank.previous()};
  const Window words(rank, 16);
  for (const ncclGinConnectionType_t type : {NCCL_GIN_CONNECTION_CUSTOM_STRIDE, NCCL_GIN_CONNECTION_CUSTOM_ARRAY}) {
    ncclDevCommRequirements wanted = ginResources(3, 2);
    wanted.useRuntimeVersion = true;
    wanted.ginType = NCCL_GIN_TYPE_GDAKI;
    wanted.ginConnectionType = type;
    wanted.ginCustomStride = properties.ginMinStride;
    wanted.ginCustomArray = peers;
    wanted.ginCustomArrayCount = 2;
    {
      const DevComm dev(rank, wanted);
      EXPECT(dev.handle.ginSignalCount == 3 && dev.handle.ginCounterCount == 2);
      rank.launch(passSignalled<>, 1, 1, Ring{dev.handle, words.handle}, 0, 1);
    }
    ncclDevComm refused;
    wanted.ginCustomStride = 0;
    if (type == NCCL_GIN_CONNECTION_CUSTOM_ARRAY) peers[1] = rank.count;
    EXPECT_REFUSAL(ncclDevCommCreate(rank.comm, &wanted, &refused), rank.comm, "ginCustom");
  }
}
#endif

}  // namespace conformance::query_cases
