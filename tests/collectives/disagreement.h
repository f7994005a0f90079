// Calls on which the last rank differs from the rest, and what must come of them.
#pragma once

#include <string>

#include "trial.h"

namespace collectives {

// A further communicator, which is meant to fail.
struct Doomed {
  ncclComm_t comm = nullptr;
  Rank& rank;

  explicit Doomed(Rank& rank) : rank(rank) {
    rank.settle();
    REQUIRE(ncclCommInitRank(&comm, rank.count, rank.sharedId(), rank.id));
    REQUIRE(symlaneCommSetFailurePolicy(comm, symlaneFailureEndsWaits));
    rank.meet();
  }
  ~Doomed() {
    rank.settle();
    REQUIRE(ncclCommAbort(comm));
    rank.meet();
  }
  Doomed(const Doomed&) = delete;
  Doomed& operator=(const Doomed&) = delete;

  // Two other ranks may find that they disagree before this one calls. Its call then returns their failure.
  void requireStartedOrTold(ncclResult_t result) const {
    ncclResult_t state = ncclSuccess;
    if (result != ncclSuccess) REQUIRE(ncclCommGetAsyncError(comm, &state));
    if (result != state) REQUIRE(result);
  }

  ncclResult_t awaitFailure() const {
    ncclResult_t state = ncclSuccess;
    for (; state == ncclSuccess; conformance::sleepMillis(1)) REQUIRE(ncclCommGetAsyncError(comm, &state));
    return state;
  }
};

// A window that is not deregistered, since that would fail with its communicator.
struct Lent : conformance::Memory {
  ncclWindow_t handle = nullptr;

  Lent(const Doomed& doomed, size_t size) : Memory(doomed.rank, size) {
    REQUIRE(ncclMemAlloc(reinterpret_cast<void**>(&data), bytes));
    set(conformance::kUntouched);
    rank_.settle();
    REQUIRE(ncclCommWindowRegister(doomed.comm, data, bytes, &handle, NCCL_WIN_COLL_SYMMETRIC));
    rank_.meet();
  }
  ~Lent() {
    rank_.settle();
    REQUIRE(ncclMemFree(data));
    rank_.meet();
  }
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;
};

struct Side {
  Kind kind;
  size_t count;  // of 4-byte elements
  bool isFloat = true;
  Op op = kSum;
  int root = 0;
};

struct Disagreement {
  Side others, last;
  std::string field, lastHas;
};

// One for each field, and some more for the count and the kind.
inline std::vector<Disagreement> disagreements(size_t count) {
  const Side sum{kAllReduce, count};
  return {
      {sum, {kAllReduce, count, false}, "type", "ncclInt32"},
      {sum, {kAllReduce, count, true, kMax}, "operator", "ncclMax"},
      {sum, {kAllReduce, count - 1}, "count", std::to_string(count - 1)},
      {sum, {kAllReduce, 0}, "count", "0"},
      {{kAllGather, count}, {kAllGather, count / 2}, "count", std::to_string(count / 2)},
      {{kBroadcast, count}, {kBroadcast, count, true, kSum, 1}, "root", "1"},
      {{kAllGather, count}, {kBroadcast, count}, "kind", "broadcast"},
      {{kReduceScatter, count}, {kAllToAll, count}, "kind", "allToAll"},
  };
}

constexpr const char* kFirstCall = "(collective 1, count ";

// `make(side, input, output)` makes the call, with offsets into a window of `doomed`. Every rank must be told, with the
// field and the last rank's value, and nothing but its own output may change.
template <typename Make>
void expectTold(const Doomed& doomed, const Lent& window, const Disagreement& quarrel, Make make,
                const char* label = kFirstCall) {
  Rank& rank = doomed.rank;
  const Side side = rank.isLast() ? quarrel.last : quarrel.others;
  rank.context("%s %s against %s of %zu", quarrel.field.c_str(), quarrel.lastHas.c_str(),
               kKindNames[quarrel.others.kind], quarrel.others.count);
  const size_t half = window.bytes / 2;
  const size_t lent = 4 * side.count * (side.kind == kAllGather || side.kind == kAllToAll ? rank.count : 1);
  window.set(0, half, 1);
  rank.settle();
  make(side, 0, half);
  const std::string field = "the " + quarrel.field + " is ";
  const std::string value = quarrel.lastHas + " on rank " + std::to_string(rank.count - 1);
  EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, label, field.c_str(), value.c_str());
  rank.settle();
  EXPECT(window.read(0, half) == Bytes(half, 1));
  EXPECT(window.read(half + lent, half - lent) == Bytes(half - lent, conformance::kUntouched));
}

inline void expectToldOnHost(Rank& rank, const Disagreement& quarrel, const char* label = kFirstCall) {
  const Doomed doomed(rank);
  const Lent window(doomed, std::max(quarrel.others.count, quarrel.last.count) * 4 * 2 * rank.count);
  const auto make = [&](const Side& side, size_t in, size_t out) {
    Call call{side.kind, side.isFloat ? kFloat : kInt32, side.count, side.op};
    call.root = side.root;
    const auto op = static_cast<ncclRedOp_t>(side.op);
    doomed.requireStartedOrTold(enqueueWith(op, rank, call, window.data + in, window.data + out, doomed.comm));
  };
  expectTold(doomed, window, quarrel, make, label);
}

}  // namespace collectives
