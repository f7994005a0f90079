// NCCL_CTA_POLICY_ZERO: collectives as a stream's copies and waits. With several teams the same calls take kernels.
#include <cstdio>
#include <cstdlib>

#include "disagreement.h"
#include "graph.h"

using namespace collectives;
using namespace conformance;

namespace {

constexpr Kind kMoving[] = {kAllGather, kAllToAll, kBroadcast, kGather, kScatter};

ncclResult_t joinWithPolicy(Rank& rank, int policy, ncclComm_t* comm) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.CTAPolicy = policy;
  rank.settle();
  return ncclCommInitRankConfig(comm, rank.count, rank.sharedId(), rank.id, &config);
}

// While it lives, the rank's communicator has the policy.
class ZeroCtas {
 public:
  explicit ZeroCtas(Rank& rank) : rank_(rank), usual_(rank.comm) {
    REQUIRE(joinWithPolicy(rank, NCCL_CTA_POLICY_ZERO, &rank.comm));
    rank.meet();
  }
  ~ZeroCtas() {
    rank_.settle();
    REQUIRE(ncclCommDestroy(rank_.comm));
    rank_.comm = usual_;
    rank_.meet();
  }
  ZeroCtas(const ZeroCtas&) = delete;
  ZeroCtas& operator=(const ZeroCtas&) = delete;

 private:
  Rank& rank_;
  ncclComm_t usual_;
};

ncclResult_t gatherSeven(const Memory& buffer, ncclComm_t comm, hipStream_t stream) {
  return ncclAllGather(buffer.data, buffer.data + 28, 7, ncclFloat, comm, stream);
}

// The communicator has no policy, and so little staging.
void askInTheCall(Rank& rank, size_t count) {
  Trials trials(rank, count * 4 * rank.count);
  ncclCollConfig_t config = NCCL_COLLCONFIG_INITIALIZER;
  config.CTAPolicy = NCCL_CTA_POLICY_ZERO | NCCL_CTA_POLICY_EFFICIENCY;
  for (const Placement placement : {kWindow, kPlain}) {
    trials.run({kAllGather, kInt32, count}, {placement}, [&](const Call&, const Buffers& at) {
      rank.beLate();
      REQUIRE(ncclAllGatherConfig(at.base + at.input, at.base + at.output, count, ncclInt32, rank.comm, rank.stream,
                                  &config));
    });
  }
}

// Rank 0 makes a call, and the others die without a goodbye.
void outliveThePeers(Rank& rank, const Memory& buffer) {
  if (rank.id == 0) REQUIRE(gatherSeven(buffer, rank.comm, rank.stream));
  REQUIRE(symlaneCommSetFailurePolicy(rank.comm, symlaneFailureStopsKernels));
  rank.meet();
  if (rank.id != 0) std::_Exit(0);
}

}  // namespace

CASE(engines, each_collective, kAnyRanks) {
  constexpr size_t kCount = 1031;
  const ZeroCtas policy(rank);
  Trials trials(rank, kCount * 4 * rank.count);
  for (const Kind kind : kMoving) {
    trials.run({kind, kFloat, kCount}, {kWindow, false, 1, 2});
    trials.run({kind, kUint8, kCount}, {kWindow, true, 3});
    trials.run({kind, kBfloat16, kCount}, {kPlain, kind % 2 == 0});
    trials.run({kind, kFloat, 0});
  }
  trials.run({kGather, kInt32, kCount}, {kOffsetByRank});
  trials.run({kScatter, kInt32, kCount}, {kLastIsPlain});
}

// Each call takes the result of the one before. The last rank alone captures the second all-to-all, whose input is
// that of the first again.
CASE(engines, graphs_mix_with_kernels_and_plain_calls, kTwoRanks | kOnce) {
  const ZeroCtas policy(rank);
  const size_t row = size_t{4} * rank.count;
  const Window window(rank, 6 * row);
  const Stream other;
  const auto at = [&](size_t index) { return window.data + index * row; };
  const auto transpose = [&](size_t from, size_t to, hipStream_t stream) {
    REQUIRE(ncclAlltoAll(at(from), at(to), 1, ncclUint32, rank.comm, stream));
  };
  const Graph graph(rank.stream, [&] {
    transpose(1, 2, rank.stream);
    REQUIRE(ncclAllReduce(at(2), at(3), rank.count, ncclUint32, ncclSum, rank.comm, rank.stream));
    REQUIRE(ncclScatter(at(3), at(4), 1, ncclUint32, 1, rank.comm, rank.stream));
  });
  const Graph own(rank.stream, [&] { rank.isLast() ? transpose(1, 5, rank.stream) : hold(rank.stream); });
  const uint32_t ranks = rank.count;
  for (uint32_t round = 1; round <= 3; round++) {
    window.write<uint32_t>(0, {round * (rank.id + 1)});
    rank.settle();
    if (rank.isLast()) hold(other.handle);
    REQUIRE(ncclAllGather(at(0), at(1), 1, ncclUint32, rank.comm, other.handle));
    graph.launch(rank.stream);
    rank.isLast() ? own.launch(other.handle) : transpose(1, 5, other.handle);
    REQUIRE(hipStreamSynchronize(other.handle));
    EXPECT_EQ(window.read<uint32_t>(4 * row, 1)[0], round * ranks * (ranks + 1) / 2);
    EXPECT(window.read<uint32_t>(5 * row, ranks) == std::vector<uint32_t>(ranks, round * (rank.id + 1)));
  }
  rank.settle();
}

// Staging takes several rounds, and a broadcast from a window takes two.
CASE(engines_alone, large, kTwoRanks | kByName) {
  const size_t bytes = rank.size(2'300'003, 2'300'003, 37'000'003);
  const ZeroCtas policy(rank);
  Trials trials(rank, bytes);
  for (const Kind kind : kMoving) {
    const size_t count = bytes / 4 / (kind == kBroadcast ? 1 : rank.count);
    trials.run({kind, kInt32, count}, {kPlain, kind != kGather});
    if (kind == kBroadcast) trials.run({kind, kInt32, count});
  }
}

CASE(engines_alone, a_call_may_ask_by_itself, kTwoRanks | kByName) {
  askInTheCall(rank, rank.size(40'001, 40'001, 600'001));
}

CASE(engines_beyond, too_many_rounds_keep_the_kernel, kTwoRanks | kByName) {
  askInTheCall(rank, kOnCpu ? 1'100'000 : 17'000'000);
}

CASE(engines_alone, offsets_may_differ_in_a_window_that_is_not_symmetric, kTwoRanks | kByName) {
  const ZeroCtas policy(rank);
  const Comm other(rank);
  const Window memory(rank, size_t{8} * rank.count, other.handle);
  ncclWindow_t window = nullptr;
  REQUIRE(ncclCommWindowRegister(rank.comm, memory.data, memory.bytes, &window, NCCL_WIN_DEFAULT));
  char* const output = memory.data + size_t{4} * rank.id;
  memory.write<int>(size_t{8} * rank.id, {rank.id});
  REQUIRE(ncclAllGather(output + size_t{4} * rank.id, output, 1, ncclInt32, rank.comm, rank.stream));
  const std::vector<int> got = memory.read<int>(size_t{4} * rank.id, rank.count);
  for (int peer = 0; peer < rank.count; peer++) EXPECT_EQ(got[peer], peer);
  rank.settle();
  REQUIRE(ncclCommWindowDeregister(rank.comm, window));
}

CASE(engines_alone, the_policy_is_the_same_on_all_ranks, kTwoRanks | kByName) {
  ncclComm_t comm = nullptr;
  const int policy = rank.isLast() ? NCCL_CTA_POLICY_ZERO : NCCL_CTA_POLICY_EFFICIENCY;
  EXPECT_REFUSAL(joinWithPolicy(rank, policy, &comm), nullptr, "disagree", "CTAPolicy");
  ncclCollConfig_t config = NCCL_COLLCONFIG_INITIALIZER;
  config.CTAPolicy = 4;
  EXPECT_REFUSAL(ncclAllGatherConfig(nullptr, nullptr, 0, ncclFloat, rank.comm, rank.stream, &config), rank.comm,
                 "CTAPolicy is 4");
}

#if defined(SYMLANE_PLATFORM_CUDA)
CASE(engines_alone, a_graph_has_no_kernel, kTwoRanks | kByName) {
  const ZeroCtas policy(rank);
  Trials trials(rank, size_t{400} * rank.count);
  for (const Kind kind : kMoving) {
    trials.run({kind, kInt32, 100}, {}, [&](const Call& call, const Buffers& at) {
      const Graph graph(rank.stream, [&] { enqueue(rank, call, at.base + at.input, at.base + at.output, rank.comm); });
      cudaGraphNode_t nodes[256];
      size_t count = std::size(nodes);
      REQUIRE(cudaGraphGetNodes(graph.captured(), nodes, &count));
      EXPECT(count > 2);
      for (size_t index = 0; index < count; index++) {
        // The runtime has no name for a node of stream memory operations, and so need not give its type.
        cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
        if (cudaGraphNodeGetType(nodes[index], &type) != cudaSuccess) cudaGetLastError();
        EXPECT(type != cudaGraphNodeTypeKernel);
      }
      rank.meet();
      graph.launch(rank.stream);
      rank.settle();
    });
  }
}
#endif

// The rest run with NCCL_CTA_POLICY=ZERO, in one team.

CASE(engines_failure, ranks_that_disagree_are_told, kTwoRanks | kByName) {
  const Disagreement quarrels[] = {
      {{kAllGather, 300}, {kAllGather, 300, false}, "type", "ncclInt32"},
      {{kAllGather, 300}, {kAllGather, 0}, "count", "0"},
      {{kScatter, 300}, {kScatter, 301}, "count", "301"},
      {{kBroadcast, 300}, {kBroadcast, 300, true, kSum, 1}, "root", "1"},
      {{kAllGather, 300}, {kAllToAll, 300}, "kind", "allToAll"},
      {{kScatter, 300}, {kAllReduce, 300}, "kind", "allReduce"},
  };
  for (const Disagreement& quarrel : quarrels) expectToldOnHost(rank, quarrel, "count ");
}

CASE(engines_failure, places_that_differ_are_named, kTwoRanks | kByName) {
  const Buffer plain(rank, 4096);
  for (const char* last : {"in no symmetric window", "at byte 16 of window", "in place"}) {
    const Doomed doomed(rank);
    const Lent window(doomed, 8192);
    const bool isInPlace = std::strcmp(last, "in place") == 0;
    char* const odd = isInPlace ? window.data + 4096 : last[0] == 'a' ? window.data + 16 : plain.data;
    const auto collective = isInPlace ? ncclAlltoAll : ncclAllGather;
    doomed.requireStartedOrTold(
        collective(window.data + 4096, rank.isLast() ? odd : window.data, 7, ncclFloat, doomed.comm, rank.stream));
    EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, isInPlace ? "the input is " : "the output is ", last);
  }
}

CASE(engines_failure, graphs_in_another_order_are_named, kTwoRanks | kByName) {
  const Buffer buffer(rank, 4096);
  for (const bool againstPlain : {false, true}) {
    const Doomed doomed(rank);
    const auto gather = [&] { doomed.requireStartedOrTold(gatherSeven(buffer, doomed.comm, rank.stream)); };
    const Graph first(rank.stream, gather), second(rank.stream, gather);
    rank.meet();
    rank.isLast() && againstPlain ? gather() : (rank.isLast() ? second : first).launch(rank.stream);
    EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, "captured call 1 on", "in the same order");
    rank.settle();
  }
}

// Only rank 0 calls, and the calls behind its first must end too.
CASE(engines_failure, a_limit_an_abort_or_a_departure_ends_the_waits, kTwoRanks | kByName) {
  enum Cause : uint8_t { kLimit, kAbort, kDeparture };
  const Buffer buffer(rank, 4096);
  for (const Cause cause : {kLimit, kAbort, kDeparture}) {
    Comm doomed(rank);
    for (int call = 0; call < 5 && rank.id == 0; call++) REQUIRE(gatherSeven(buffer, doomed.handle, rank.stream));
    if (cause == kLimit) REQUIRE(symlaneCommSetTimeout(doomed.handle, 100));
    rank.meet();
    if (cause == kAbort || (cause == kDeparture && rank.isLast())) {
      REQUIRE(cause == kAbort ? ncclCommAbort(doomed.handle) : ncclCommDestroy(doomed.handle));
      doomed.handle = nullptr;
    }
    rank.settle();
    if (doomed.handle == nullptr) continue;
    ncclResult_t state = ncclSuccess;
    for (; state == ncclSuccess; sleepMillis(1)) REQUIRE(ncclCommGetAsyncError(doomed.handle, &state));
    const char* const headline = cause == kLimit ? "a stream's wait outlasted" : "a stream waits in vain";
    EXPECT_REFUSAL(state, doomed.handle, headline, "ncclAllGather (count 7) waits for rank 1");
  }
}

// With NCCL_GRAPH_MIXING_SUPPORT=0 too. No peer comes, so the first call is still running.
CASE(engines_unordered, calls_that_overlap_fail_the_communicator, kTwoRanks | kByName) {
  const Buffer buffer(rank, 4096);
  const Stream other;
  const Doomed doomed(rank);
  const Graph graph(rank.stream, [&] { REQUIRE(gatherSeven(buffer, doomed.comm, rank.stream)); });
  rank.meet();
  if (rank.id == 0) {
    graph.launch(rank.stream);
    sleepMillis(200);
    REQUIRE(gatherSeven(buffer, doomed.comm, other.handle));
  }
  EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, "ncclAllGather", "while another call");
  REQUIRE(hipStreamSynchronize(other.handle));
  rank.settle();
}

// Each of these two ends the program, so it runs alone.

CASE(engines_last, a_dead_peer_fails_the_synchronisation, kTwoRanks | kProcesses | kByName) {
  const Buffer buffer(rank, 4096);
  outliveThePeers(rank, buffer);
  const bool isStopped = hipStreamSynchronize(rank.stream) != hipSuccess;
  std::puts(isStopped ? "PASSED" : "FAILED: the stream ran on");
  std::_Exit(isStopped ? 0 : 1);
}

// A free holds the driver, and the library can only end the process.
CASE(engines_last, a_dead_peer_ends_a_free, kTwoRanks | kProcesses | kByName) {
  const Buffer buffer(rank, 4096);
  outliveThePeers(rank, buffer);
  std::printf("the free returned %d\n", int(hipFree(buffer.data)));
  std::_Exit(0);
}
