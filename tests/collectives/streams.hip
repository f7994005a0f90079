// NCCL's stream rules: groups on several streams, and graphs beside each other and beside plain calls.
#include <functional>
#include <thread>

#include "disagreement.h"
#include "graph.h"

using namespace collectives;
using namespace conformance;

namespace {

constexpr size_t kCount = 256, kBytes = kCount * 4;

// Rows of `kCount` words, in which each word is the same.
struct Rows : Buffer {
  Rows(Rank& rank, std::initializer_list<uint32_t> values) : Buffer(rank, values.size() * kBytes) {
    int row = 0;
    for (const uint32_t value : values) write(row++ * kBytes, std::vector<uint32_t>(kCount, value));
  }
  char* at(int row) const { return data + row * kBytes; }
  bool has(int row, uint32_t value) const {
    return read<uint32_t>(row * kBytes, kCount) == std::vector<uint32_t>(kCount, value);
  }
  void sum(int from, int to, ncclComm_t comm, hipStream_t stream) const {
    REQUIRE(ncclAllReduce(at(from), at(to), kCount, ncclUint32, ncclSum, comm, stream));
  }
  void copy(int from, int to, hipStream_t stream) const {
    REQUIRE(hipMemcpyAsync(at(to), at(from), kBytes, hipMemcpyDeviceToDevice, stream));
  }
};

// The first call reads what the second one's stream makes late, and that stream then reads the first call's result.
void groupOnTwoStreams(Rank& rank, ncclComm_t second) {
  const Rows rows(rank, {10, 1, 0, 0, 0});
  const Stream other;
  hold(other.handle);
  rows.copy(0, 1, other.handle);
  REQUIRE(ncclGroupStart());
  rows.sum(1, 2, rank.comm, rank.stream);
  rows.sum(3, 3, second, other.handle);
  REQUIRE(ncclGroupEnd());
  rows.copy(2, 4, other.handle);
  REQUIRE(hipStreamSynchronize(other.handle));
  EXPECT(rows.has(4, 10 * rank.count));
  rank.settle();
}

}  // namespace

CASE(streams, a_group_starts_after_all_its_streams_and_holds_them, kTwoRanks | kOnce) {
  groupOnTwoStreams(rank, rank.comm);
  const Comm second(rank);
  groupOnTwoStreams(rank, second.handle);
}

// Each launch sums the result of the one before, which is held back on another stream.
CASE(streams, graphs_and_plain_calls_run_in_launch_order, kTwoRanks | kOnce) {
  const Rows rows(rank, {1, 0, 0, 0, 0, 0, 0, 0});
  const Stream other;
  const auto step = [&](int from, hipStream_t stream) { rows.sum(from, from + 1, rank.comm, stream); };
  const Graph first(rank.stream, [&] {
    step(1, rank.stream);
    hold(rank.stream);
    step(2, rank.stream);
    rows.copy(3, 7, rank.stream);
  });
  const Graph second(rank.stream, [&] { step(3, rank.stream); });
  rank.meet();
  for (int round = 0; round < 2; round++) {
    rows.set(kBytes, 5 * kBytes, 0);
    rank.settle();
    hold(other.handle);
    step(0, other.handle);
    first.launch(rank.stream);
    second.launch(other.handle);
    step(4, rank.stream);
    const uint32_t ranks = rank.count;
    EXPECT(rows.has(5, ranks * ranks * ranks * ranks * ranks));
    REQUIRE(hipStreamSynchronize(other.handle));
  }
  rank.settle();
}

CASE(streams, a_rank_may_capture_what_its_peers_call_plainly, kTwoRanks | kOnce) {
  const Rows rows(rank, {1, 0});
  const Comm fresh(rank);
  const auto sum = [&] { rows.sum(0, 1, fresh.handle, rank.stream); };
  if (rank.isLast()) {
    const Graph graph(rank.stream, sum);
    rank.meet();
    graph.launch(rank.stream);
    rank.settle();
  } else {
    rank.meet();
    sum();
    rank.settle();
  }
  EXPECT(rows.has(1, rank.count));
}

// Each message is more than its link holds, and the ranks name the communicators in opposite orders.
CASE(streams, sends_on_several_communicators_share_a_stream, kTwoRanks | kOnce) {
  const size_t bytes = rank.size(1'200'000, 1'200'000, 5'000'000);
  const Buffer buffer(rank, 4 * bytes);
  const Comm second(rank);
  const ncclComm_t comms[] = {rank.comm, second.handle};
  const auto ring = [&] {
    REQUIRE(ncclGroupStart());
    for (const int i : {rank.id % 2, 1 - rank.id % 2}) {
      REQUIRE(ncclSend(buffer.data + i * bytes, bytes, ncclChar, rank.next(), comms[i], rank.stream));
      REQUIRE(ncclRecv(buffer.data + (2 + i) * bytes, bytes, ncclChar, rank.previous(), comms[i], rank.stream));
    }
    REQUIRE(ncclGroupEnd());
  };
  for (const bool captured : {false, true}) {
    buffer.write(0, pattern(2 * rank.id + captured, 2 * bytes));
    captured ? replay(rank, 2, ring) : ring();
    EXPECT(buffer.read(2 * bytes, 2 * bytes) == pattern(2 * rank.previous() + captured, 2 * bytes));
  }
}

// Thread-locals end in the reverse of the order in which they were first used, as before an exit handler.
CASE(streams, a_group_works_after_thread_locals_have_ended, kOnce) {
  struct AtEnd {
    std::function<void()> work;
    ~AtEnd() { work(); }
  };
  const Rows rows(rank, {1, 0, 0});
  const auto group = [&](int from) {
    REQUIRE(ncclGroupStart());
    rows.sum(from, from + 1, rank.comm, rank.stream);
    REQUIRE(ncclGroupEnd());
  };
  std::thread([&] {
    thread_local const AtEnd atEnd{[&] { group(1); }};
    group(0);
  }).join();
  EXPECT(rows.has(2, rank.count * rank.count));
}

CASE(disagreement, on_the_order_of_graphs_and_plain_calls, kTwoRanks | kByName) {
  const Rows rows(rank, {1, 0});
  for (const bool againstPlain : {false, true}) {
    const Doomed doomed(rank);
    const auto sum = [&] { rows.sum(0, 1, doomed.comm, rank.stream); };
    const Graph first(rank.stream, sum), second(rank.stream, sum);
    rank.meet();
    if (rank.isLast() && againstPlain) {
      sum();
    } else {
      (rank.isLast() ? second : first).launch(rank.stream);
    }
    EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, "captured call 1 on", "in the same order");
    rank.settle();
  }
}

CASE(disagreement, on_the_order_of_captured_and_plain_messages, kTwoRanks | kByName) {
  const Rows rows(rank, {1, 0});
  const Doomed doomed(rank);
  const auto transfer = [&] {
    if (rank.id == 0) REQUIRE(ncclSend(rows.data, kBytes, ncclChar, 1, doomed.comm, rank.stream));
    if (rank.id == 1) REQUIRE(ncclRecv(rows.data, kBytes, ncclChar, 0, doomed.comm, rank.stream));
    rows.copy(0, 1, rank.stream);
  };
  const Graph graph(rank.stream, transfer);
  rank.meet();
  rank.id == 0 ? graph.launch(rank.stream) : transfer();
  EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, "ncclRecv", "a plain call on rank 1", "captured call 1 on rank 0");
  rank.settle();
}

// With NCCL_GRAPH_MIXING_SUPPORT=0. No peer comes, so whichever call is first is still running.
CASE(unordered, calls_that_overlap_fail_the_communicator, kTwoRanks | kByName) {
  const Rows rows(rank, {1, 0});
  const Stream other;
  for (const bool collective : {true, false}) {
    const Doomed doomed(rank);
    const auto call = [&](hipStream_t stream) {
      collective ? rows.sum(0, 1, doomed.comm, stream)
                 : REQUIRE(ncclRecv(rows.data, kBytes, ncclChar, rank.next(), doomed.comm, stream));
    };
    const Graph graph(rank.stream, [&] { call(rank.stream); });
    rank.meet();
    if (rank.id == 0) {
      graph.launch(rank.stream);
      call(other.handle);
    }
    EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, collective ? "ncclAllReduce" : "ncclRecv", "while another call");
    REQUIRE(hipStreamSynchronize(other.handle));
    rank.settle();
  }
}
