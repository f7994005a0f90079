// Host calls that cannot go on: the ranks disagree, or one never comes.
#include "disagreement.h"

using namespace collectives;
using namespace conformance;

namespace {

// Counts that make an all-reduce low-latency, one-shot and two-shot.
size_t countFor(const Rank& rank, int form) {
  return form == 0 ? 301 : (form == 1 ? 530'000 : 1'050'000) / 4 / rank.count;
}

}  // namespace

CASE(disagreement, on_each_field_in_each_form, kTwoRanks | kByName) {
  for (int form = rank.lsaCount < rank.count ? 2 : 0; form < 3; form++) {
    for (const Disagreement& quarrel : disagreements(countFor(rank, form))) expectToldOnHost(rank, quarrel);
  }
}

CASE(disagreement, on_counts_that_pick_different_forms, kTwoRanks | kByName) {
  for (int form = 0; form < 3; form++) {
    const size_t count = countFor(rank, (form + 1) % 3);
    expectToldOnHost(rank, {{kAllReduce, countFor(rank, form)}, {kAllReduce, count}, "count", std::to_string(count)});
  }
}

// With SYMLANE_FORMS=low-latency. The tags cannot spell counts as large as these.
CASE(forced, disagreement_on_a_large_count, kTwoRanks | kByName) {
  expectToldOnHost(rank, {{kAllReduce, 1'100'000}, {kAllReduce, 1'100'001}, "count", "1100001"});
}

// Earlier calls leave claims in the staging that the failed one must not take for its peer's.
CASE(disagreement, after_calls_that_agreed, kTwoRanks | kByName) {
  const size_t count = countFor(rank, 2), bytes = count * 4;
  const Doomed doomed(rank);
  const Lent window(doomed, bytes * (1 + rank.count));
  const auto gather = [&](size_t elements) {
    return ncclAllGather(window.data, window.data + bytes, elements, ncclFloat, doomed.comm, rank.stream);
  };
  window.set(0, bytes, 1);
  for (const size_t elements : {count, size_t{0}, count, count}) REQUIRE(gather(elements));
  rank.settle();
  window.set(bytes, bytes * rank.count, kUntouched);
  rank.settle();
  doomed.requireStartedOrTold(gather(rank.isLast() ? 0 : count));
  EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, "ncclAllGather (collective 5, count ");
  rank.settle();
  EXPECT(window.read(bytes, bytes * rank.count) == Bytes(bytes * rank.count, kUntouched));
}

CASE(disagreement, a_receive_in_place_of_the_collective, kTwoRanks | kByName) {
  const Buffer buffer(rank, 28);
  const Doomed doomed(rank);
  doomed.requireStartedOrTold(
      rank.isLast() ? ncclRecv(buffer.data, 7, ncclFloat, rank.id - 1, doomed.comm, rank.stream)
                    : ncclAllReduce(buffer.data, buffer.data, 7, ncclFloat, ncclSum, doomed.comm, rank.stream));
  EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, "is in ncclRecv (28 bytes) and rank ");
}

// With SYMLANE_TIMEOUT set.
CASE(stall, names_the_call, kTwoRanks | kByName) {
  const Buffer buffer(rank, 28);
  for (const bool collective : {true, false}) {
    const Doomed doomed(rank);
    if (rank.id == 0) {
      REQUIRE(collective ? ncclAllReduce(buffer.data, buffer.data, 7, ncclFloat, ncclSum, doomed.comm, rank.stream)
                         : ncclRecv(buffer.data, 7, ncclFloat, 1, doomed.comm, rank.stream));
    }
    EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm,
                   collective ? "ncclAllReduce (collective 1, count 7) waits for rank 1" : "ncclRecv (28 bytes)");
  }
}
