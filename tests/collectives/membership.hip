// Ranks that leave and join, and communicators that pause.
#include "trial.h"

using namespace collectives;
using namespace conformance;

namespace {

// Every rank calls it. Those with a communicator add up a bit for their place in the world, and check their rank.
void expectMembers(Rank& rank, const Buffer& word, ncclComm_t comm, uint64_t members, int place) {
  word.write<uint64_t>(0, {uint64_t{1} << rank.id});
  rank.settle();
  if (comm != nullptr) {
    int own = -1;
    REQUIRE(ncclCommUserRank(comm, &own));
    EXPECT_EQ(own, place);
    REQUIRE(ncclAllReduce(word.data, word.data, 1, ncclUint64, ncclSum, comm, rank.stream));
    EXPECT_EQ(word.read<uint64_t>(0, 1)[0], members);
  }
  rank.settle();
}

uint64_t everyone(const Rank& rank) { return ~uint64_t{0} >> (64 - rank.count); }

void destroy(Rank& rank, std::initializer_list<ncclComm_t> comms) {
  rank.settle();
  for (ncclComm_t comm : comms) {
    if (comm != nullptr) REQUIRE(ncclCommDestroy(comm));
  }
  rank.meet();
}

uint64_t statistic(ncclComm_t comm, ncclCommMemStat_t which) {
  uint64_t value = 0;
  REQUIRE(ncclCommMemStats(comm, which, &value));
  return value;
}

}  // namespace

CASE(membership, the_first_rank_leaves_and_comes_back_as_the_last, kTwoRanks) {
  const Buffer word(rank, 8);
  ncclComm_t fewer = nullptr, more = nullptr;
  int excluded = 0;
  if (rank.id != 0) REQUIRE(ncclCommShrink(rank.comm, &excluded, 1, &fewer, nullptr, NCCL_SHRINK_DEFAULT));
  expectMembers(rank, word, fewer, everyone(rank) - 1, rank.id - 1);

  ncclUniqueId id{};
  if (rank.isLast()) REQUIRE(ncclCommGetUniqueId(fewer, &id));
  id = rank.gather(id).back();
  const bool isNew = rank.id == 0;
  REQUIRE(ncclCommGrow(fewer, rank.count, isNew || rank.isLast() ? &id : nullptr, isNew ? rank.count - 1 : -1, &more,
                       nullptr));
  destroy(rank, {fewer});
  expectMembers(rank, word, more, everyone(rank), rank.previous());
  destroy(rank, {more});
}

CASE(membership, a_revoked_communicator_can_be_shrunk, kTwoRanks | kOnce) {
  const Buffer word(rank, 8);
  const Comm parent(rank);
  ncclComm_t fewer = nullptr;
  int excluded = rank.count - 1;
  expectMembers(rank, word, parent.handle, everyone(rank), rank.id);
  REQUIRE(ncclCommRevoke(parent.handle, NCCL_REVOKE_DEFAULT));
  if (!rank.isLast()) REQUIRE(ncclCommShrink(parent.handle, &excluded, 1, &fewer, nullptr, NCCL_SHRINK_DEFAULT));
  expectMembers(rank, word, fewer, everyone(rank) >> 1, rank.id);
  destroy(rank, {fewer});
}

// The last rank never comes to the collective. With stock NCCL, and ranks that share a GPU, this does not end.
#if CONFORMANCE_SYMLANE
CASE(membership, a_revoke_ends_a_collective_and_the_rest_go_on, kTwoRanks | kOnce) {
  const Buffer word(rank, 8);
  for (const bool byShrinking : {false, true}) {
    const Comm parent(rank);
    ncclComm_t fewer = nullptr;
    int excluded = rank.count - 1;
    if (!rank.isLast())
      REQUIRE(ncclAllReduce(word.data, word.data, 1, ncclUint64, ncclSum, parent.handle, rank.stream));
    rank.meet();
    if (!byShrinking || rank.isLast()) {
      REQUIRE(ncclCommRevoke(parent.handle, NCCL_REVOKE_DEFAULT));
      ncclResult_t state = ncclInProgress;
      REQUIRE(ncclCommGetAsyncError(parent.handle, &state));
      EXPECT_EQ(state, ncclSuccess);
      EXPECT_REFUSAL(ncclBcast(word.data, 1, ncclUint64, 0, parent.handle, rank.stream), parent.handle, "revoked");
      EXPECT_REFUSAL(ncclCommFinalize(parent.handle), parent.handle, "revoked");
    }
    const int flags = byShrinking ? NCCL_SHRINK_ABORT : NCCL_SHRINK_DEFAULT;
    if (!rank.isLast()) REQUIRE(ncclCommShrink(parent.handle, &excluded, 1, &fewer, nullptr, flags));
    expectMembers(rank, word, fewer, everyone(rank) >> 1, rank.id);

    ncclComm_t again = nullptr;
    if (byShrinking) REQUIRE(ncclCommSplit(parent.handle, 0, 0, &again, nullptr));
    expectMembers(rank, word, again, everyone(rank), rank.id);
    destroy(rank, {fewer, again});
  }
}
#endif

CASE(membership, several_ids_make_one_communicator, kTwoRanks) {
  const Buffer word(rank, 8);
  ncclUniqueId own{};
  // Each id is made on the first rank of its share.
  const int count = std::min(rank.count, 3), share = rank.count / count, longer = rank.count % count;
  const auto maker = [&](int index) { return index * share + std::min(index, longer); };
  for (int index = 0; index < count; index++) {
    if (maker(index) == rank.id) REQUIRE(ncclGetUniqueId(&own));
  }
  const std::vector<ncclUniqueId> made = rank.gather(own);
  std::vector<ncclUniqueId> ids(count);
  for (int index = 0; index < count; index++) ids[index] = made[maker(index)];
  ncclComm_t comm = nullptr;
  rank.beLate();
  REQUIRE(ncclCommInitRankScalable(&comm, rank.count, rank.id, count, ids.data(), nullptr));
  expectMembers(rank, word, comm, everyone(rank), rank.id);
  destroy(rank, {comm});
}

CASE(membership, a_suspension_gives_memory_back, kOnce) {
  const Buffer word(rank, 8);
  const Comm comm(rank);
  expectMembers(rank, word, comm.handle, everyone(rank), rank.id);
  const uint64_t total = statistic(comm.handle, ncclStatGpuMemTotal),
                 given = statistic(comm.handle, ncclStatGpuMemSuspend);
  EXPECT(given > 0 && given + statistic(comm.handle, ncclStatGpuMemPersist) == total);
  REQUIRE(ncclCommSuspend(comm.handle, NCCL_SUSPEND_MEM));
  EXPECT_EQ(statistic(comm.handle, ncclStatGpuMemSuspended), 1);
  EXPECT_EQ(statistic(comm.handle, ncclStatGpuMemPersist), total - given);
  if (CONFORMANCE_SYMLANE) {
    EXPECT_REFUSAL(ncclBcast(word.data, 1, ncclUint64, 0, comm.handle, rank.stream), comm.handle, "suspended");
  }
  rank.meet();
  REQUIRE(ncclCommResume(comm.handle));
  EXPECT_EQ(statistic(comm.handle, ncclStatGpuMemSuspended), 0);
  expectMembers(rank, word, comm.handle, everyone(rank), rank.id);
#if CONFORMANCE_SYMLANE
  EXPECT_REFUSAL(ncclCommResume(comm.handle), comm.handle, "not suspended");

  // The memory holds a signal that nobody has waited for, so it stays.
  ncclWaitSignalDesc_t awaited{1, rank.previous(), 0, 0};
  const uint64_t held = statistic(comm.handle, ncclStatGpuMemTotal);
  REQUIRE(ncclSignal(rank.next(), 0, 0, 0, comm.handle, rank.stream));
  REQUIRE(ncclCommSuspend(comm.handle, NCCL_SUSPEND_MEM));
  EXPECT_EQ(statistic(comm.handle, ncclStatGpuMemPersist), held);
  REQUIRE(ncclCommResume(comm.handle));
  REQUIRE(ncclWaitSignal(1, &awaited, comm.handle, rank.stream));
#endif
}

#if CONFORMANCE_SYMLANE
CASE(membership, bad_arguments_are_refused, kTwoRanks | kOnce) {
  ncclComm_t child = nullptr;
  const auto shrink = [&](int excluded, int flags) {
    return ncclCommShrink(rank.comm, &excluded, 1, &child, nullptr, flags);
  };
  EXPECT_REFUSAL(shrink(rank.id, NCCL_SHRINK_ABORT), rank.comm, "among those to exclude");
  EXPECT_REFUSAL(shrink(rank.count, 0), rank.comm, "cannot be excluded");
  EXPECT_REFUSAL(shrink(rank.next(), 2), rank.comm, "shrinkFlags is 2");
  EXPECT_REFUSAL(ncclCommRevoke(rank.comm, 1), rank.comm, "revokeFlags is 1");
  EXPECT_REFUSAL(ncclCommSuspend(rank.comm, 0), rank.comm, "flags is 0");
  EXPECT_REFUSAL(ncclCommGrow(rank.comm, rank.count, nullptr, -1, &child, nullptr), rank.comm, "nRanks is");
  EXPECT_REFUSAL(ncclCommGrow(rank.comm, rank.count + 1, nullptr, -1, &child, nullptr), rank.comm,
                 "ncclCommGetUniqueId first");
  EXPECT_REFUSAL(ncclCommGrow(nullptr, 2, nullptr, 1, &child, nullptr), rank.comm, "uniqueId is null");
  EXPECT_REFUSAL(ncclCommInitRankScalable(&child, 2, 0, 0, nullptr, nullptr), rank.comm, "0 ids");
  EXPECT(child == nullptr);
  // None of that has spoilt the communicator.
  Trials(rank, 64).run({kAllReduce, kFloat, 16});
}
#endif
