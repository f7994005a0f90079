// Bad arguments and ranks that disagree. Stock NCCL hangs or crashes on many of these.
#include "ring.h"

#if CONFORMANCE_SYMLANE
namespace conformance::refusal_cases {

CASE(refusals, bad_windows, kAnyRanks) {
  const Window good(rank, size_t{2} << 20);
  const Buffer plain(rank, 8192);
  std::vector<char> onHost(8192);
  ncclWindow_t window = nullptr;
  const auto registered = [&](void* start, size_t bytes) {
    return ncclCommWindowRegister(rank.comm, start, bytes, &window, 0);
  };
  EXPECT_REFUSAL(registered(nullptr, 4096), rank.comm, "null");
  EXPECT_REFUSAL(registered(good.data, 0), rank.comm, "the size is 0");
  EXPECT_REFUSAL(registered(good.data + 8, 4096), rank.comm, "multiple of 16");
  EXPECT_REFUSAL(registered(good.data + 4096, size_t{1} << 30), rank.comm, "allocation");
  EXPECT_REFUSAL(registered(plain.data, 4096), rank.comm, "ncclMemAlloc");
  EXPECT_REFUSAL(registered(onHost.data(), 4096), rank.comm, "ncclMemAlloc");
  // One rank's mistake must not leave the others waiting.
  EXPECT(registered(good.data, rank.isLast() ? 0 : 4096) != ncclSuccess);
  EXPECT(window == nullptr);
  proveWorks(rank, rank.comm);
}

CASE(refusals, bad_requirements, kAnyRanks) {
  ncclDevComm dev;
  const auto invalid = [&](const char* word, auto spoil) {
    rank.context("%s", word);
    ncclDevCommRequirements wanted = noRequirements();
    spoil(wanted);
    const ncclResult_t result = ncclDevCommCreate(rank.comm, &wanted, &dev);
    EXPECT_EQ(result, ncclInvalidArgument);
    EXPECT_REFUSAL(result, rank.comm, word);
  };
  invalid("lsaBarrierCount", [](auto& wanted) { wanted.lsaBarrierCount = -1; });
  invalid("INITIALIZER", [](auto& wanted) { wanted.magic = 0; });
  invalid("ginConnectionType", [](auto& wanted) { wanted.ginSignalCount = 1; });
  invalid("ginConnectionType", [](auto& wanted) { wanted.ginCounterCount = 1; });
  invalid("ginConnectionType", [](auto& wanted) { wanted.railGinBarrierCount = 1; });
  invalid("worldGinBarrierCount", [](auto& wanted) {
    wanted.ginConnectionType = NCCL_GIN_CONNECTION_RAIL;
    wanted.worldGinBarrierCount = 1;
  });
  ncclDevCommRequirements foreign = noRequirements();
  foreign.symlaneAbiHash ^= 1;
  EXPECT_REFUSAL(ncclDevCommCreate(rank.comm, &foreign, &dev), rank.comm, "headers");
  proveWorks(rank, rank.comm);
}

CASE(refusals, bad_communicators, kOnce) {
  ncclComm_t comm = nullptr;
  int value = 0;
  const ncclUniqueId id = rank.sharedId();
  EXPECT_REFUSAL(ncclCommInitRank(&comm, 2, id, 2), nullptr, "rank");
  EXPECT_REFUSAL(ncclCommInitRank(&comm, 0, id, 0), nullptr, "rank");
  EXPECT_REFUSAL(ncclCommInitRank(&comm, 2, ncclUniqueId{}, 0), nullptr, "ncclGetUniqueId");
  EXPECT_REFUSAL(ncclCommCount(nullptr, &value), nullptr, "null");
  EXPECT_REFUSAL(ncclCommCount(rank.comm, nullptr), rank.comm, "null");
  EXPECT_REFUSAL(ncclGroupEnd(), nullptr, "ncclGroupStart");
  EXPECT(comm == nullptr);
}

// Every rank's error must name the field, and the last rank, which is the one that differs.
void expectDisagreement(Rank& rank, ncclResult_t result, ncclComm_t comm, const char* field) {
  char last[24];
  snprintf(last, sizeof last, "on rank %d", rank.count - 1);
  rank.context("%s", field);
  EXPECT_REFUSAL(result, comm, field, last);
}

CASE(refusals, ranks_disagree_on_requirements, kTwoRanks) {
  const auto differ = [&](const char* field, auto change) {
    const Comm comm(rank);
    ncclDevResourceHandle handle = 0;
    ncclDevResourceRequirements buffer{};
    buffer.bufferSize = 128;
    buffer.outBufferHandle = &handle;
    ncclDevCommRequirements wanted = ginResources(1);
    wanted.resourceRequirementsList = &buffer;
    if (rank.isLast()) change(wanted);
    ncclDevComm dev;
    expectDisagreement(rank, ncclDevCommCreate(comm.handle, &wanted, &dev), comm.handle, field);
  };
  differ("lsaBarrierCount", [](auto& wanted) { wanted.lsaBarrierCount = 7; });
  differ("ginSignalCount", [](auto& wanted) { wanted.ginSignalCount = 9; });
  differ("ginContextCount", [](auto& wanted) { wanted.ginContextCount = 3; });
  differ("ginConnectionType", [](auto& wanted) { wanted.ginConnectionType = NCCL_GIN_CONNECTION_RAIL; });
  differ("lsaMultimem", [](auto& wanted) { wanted.lsaMultimem = true; });
  differ("bufferSize", [](auto& wanted) { wanted.resourceRequirementsList->bufferSize = 4096; });
}

CASE(refusals, ranks_disagree_on_flags_or_order, kTwoRanks) {
  const Window memory(rank, 4096);
  ncclWindow_t window = nullptr;
  {
    const Comm comm(rank);
    const int flags = rank.isLast() ? NCCL_WIN_STRICT_ORDERING : NCCL_WIN_COLL_SYMMETRIC;
    expectDisagreement(rank, ncclCommWindowRegister(comm.handle, memory.data, 4096, &window, flags), comm.handle,
                       "flags");
  }
  const Comm comm(rank);
  const ncclDevCommRequirements wanted = noRequirements();
  ncclDevComm dev;
  const ncclResult_t result = rank.isLast() ? ncclDevCommCreate(comm.handle, &wanted, &dev)
                                            : ncclCommWindowRegister(comm.handle, memory.data, 4096, &window, 0);
  expectDisagreement(rank, result, comm.handle, "order of calls");
}

CASE(refusals, ranks_disagree_on_their_number, kTwoRanks) {
  ncclComm_t comm = nullptr;
  const ncclUniqueId id = rank.sharedId();
  rank.beLate();
  expectDisagreement(rank, ncclCommInitRank(&comm, rank.count + rank.isLast(), id, rank.id), nullptr, "nranks");
}

CASE(refusals, rank_number_used_twice, kThreeRanks) {
  ncclComm_t comm = nullptr;
  const ncclUniqueId id = rank.sharedId();
  rank.beLate();
  EXPECT_REFUSAL(ncclCommInitRank(&comm, rank.count, id, rank.isLast() ? 1 : rank.id), nullptr, "rank 1");
}

}  // namespace conformance::refusal_cases
#endif
