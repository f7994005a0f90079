// Host calls among more than four teams, where small calls move in passes and large ones in turns.
#include "disagreement.h"

using namespace collectives;
using namespace conformance;

namespace {

// A piece of two chunks, each so large that a turn serves at most four teams. A GPU needs NCCL_MAX_CTAS=1 for that.
constexpr size_t kWideBytes = kOnCpu ? 18'000 : 112'000;

}  // namespace

CASE(many_teams, every_type_and_operator_in_turns, kThreeRanks | kByName) {
  Trials trials(rank, kWideBytes * rank.count);
  for (const Type& type : kTypes) {
    for (const Op op : kOps) {
      trials.run({kReduceScatter, type, kWideBytes / type.bytes - op, op}, {kPlain, op % 2 == 0, op % 3, op % 2});
    }
  }
}

CASE(many_teams, an_average_survives_a_sum_that_overflows_between_turns, kThreeRanks | kByName) {
  constexpr float kHuge = 0x1p127F;
  const size_t count = kWideBytes / sizeof(float);
  const Buffer buffer(rank, kWideBytes * rank.count), average(rank, kWideBytes);
  buffer.write(0, std::vector<float>(count * rank.count, kHuge));
  REQUIRE(ncclReduceScatter(buffer.data, average.data, count, ncclFloat, ncclAvg, rank.comm, rank.stream));
  EXPECT(average.read<float>(0, count) == std::vector<float>(count, kHuge));
}

// One pass or two, turns that serve all teams, and several chunks for each group.
CASE(many_teams, sizes_from_passes_to_turns, kThreeRanks | kByName) {
  const size_t pieces[] = {4, 404, kWideBytes / 4 + 4, 5 * kWideBytes / 4 + 4};
  Trials trials(rank, pieces[3] * rank.count);
  int turn = 0;
  for (const size_t bytes : pieces) {
    for (const Kind kind : kKinds) {
      Call call{kind, kind == kAllReduce ? kFloat : kInt32, bytes / 4};
      if (!call.inputHasPieces() && !call.outputHasPieces()) call.count = call.count * rank.count - 1;
      turn++;
      trials.run(call, {kPlain, (turn + turn / 8) % 2 == 0, turn % 3, turn % 5});
    }
  }
}

// With nine teams of one, ranks 4 to 6 hear of the last only through others.
CASE(many_teams, a_late_rank_is_named, kThreeRanks | kByName) {
  const Buffer buffer(rank, 28);
  const Doomed doomed(rank);
  if (rank.id == rank.count - 4) REQUIRE(symlaneCommSetTimeout(doomed.comm, 1000));
  if (!rank.isLast()) {
    doomed.requireStartedOrTold(
        ncclAllReduce(buffer.data, buffer.data, 7, ncclFloat, ncclSum, doomed.comm, rank.stream));
  }
  const std::string cause = "rank " + std::to_string(rank.count - 1) + " has not made the matching call";
  EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, cause.c_str());
}

CASE(many_teams, a_receive_in_place_of_the_collective, kThreeRanks | kByName) {
  const Buffer buffer(rank, 28);
  const Doomed doomed(rank);
  doomed.requireStartedOrTold(
      rank.isLast() ? ncclRecv(buffer.data, 7, ncclFloat, rank.count - 4, doomed.comm, rank.stream)
                    : ncclAllReduce(buffer.data, buffer.data, 7, ncclFloat, ncclSum, doomed.comm, rank.stream));
  EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, "is in ncclRecv (28 bytes) and rank ");
}
