// Host calls among streams, graphs and groups.
#include <numeric>

#include "trial.h"

using namespace collectives;
using namespace conformance;

namespace {

// Sizes that get packets in one shot and in two, and barriers; across teams, each form.
std::vector<size_t> countsForEachForm(const Rank& rank) {
  return {3, size_t{530'000} / 4 / rank.count, size_t{kOnCpu ? 1'050'000 : 4'200'000} / 4 / rank.count};
}

// Rank r starts with i + r in element i. The maximum over the ranks is then i + ranks - 1 everywhere.
std::vector<uint32_t> ramp(size_t count, uint32_t first) {
  std::vector<uint32_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

// What `times` sums in place make of the ramps.
std::vector<uint32_t> summed(size_t count, uint32_t ranks, int times) {
  std::vector<uint32_t> values = ramp(count, 0);
  for (uint32_t& value : values) {
    value = value * ranks + ranks * (ranks - 1) / 2;
    for (int again = 1; again < times; again++) value *= ranks;
  }
  return values;
}

__global__ void addRank(Probe /*probe*/, uint32_t* values, size_t count, uint32_t rank) {
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) values[i] += rank;
}

}  // namespace

// Each call feeds the next, through a kernel of the user's, and nothing waits on the host.
CASE(order, calls_back_to_back_in_changing_forms, kAnyRanks) {
  const std::vector<size_t> counts = countsForEachForm(rank);
  const Window window(rank, counts.back() * 4);
  std::vector<uint32_t> wanted = ramp(counts.back(), 0);
  window.write(0, wanted);
  rank.beLate();
  for (int round = 0; round < rank.rounds(6, 30, 600); round++) {
    const size_t count = counts[stamp(round) % 3];
    rank.launch(addRank, 1, kOnCpu ? 1 : 256, window.as<uint32_t>(), count, rank.id);
    REQUIRE(ncclAllReduce(window.data, window.data, count, ncclUint32, ncclMax, rank.comm, rank.stream));
    for (size_t i = 0; i < count; i++) wanted[i] += rank.count - 1;
  }
  EXPECT(window.read<uint32_t>(0, wanted.size()) == wanted);
}

CASE(order, the_first_call_can_be_captured_and_replayed, kAnyRanks) {
  constexpr int kReplays = 5;
  const Comm fresh(rank);
  for (const size_t count : countsForEachForm(rank)) {
    const Window window(rank, count * 4, fresh.handle);
    window.write(0, ramp(count, rank.id));
    replay(rank, kReplays, [&] {
      REQUIRE(ncclAllReduce(window.data, window.data, count, ncclUint32, ncclSum, fresh.handle, rank.stream));
    });
    EXPECT(window.read<uint32_t>(0, count) == summed(count, rank.count, kReplays));
  }
}

CASE(order, a_scalar_on_the_device_is_read_when_the_call_runs, kAnyRanks) {
  const Buffer buffer(rank, 12);
  buffer.write<uint32_t>(0, {0, 10, 0});
  ncclRedOp_t op = ncclSum;
  REQUIRE(ncclRedOpCreatePreMulSum(&op, buffer.data, ncclUint32, ncclScalarDevice, rank.comm));
  replay(rank, 3, [&] {
    rank.launch(addRank, 1, 1, buffer.as<uint32_t>(), 1, rank.id + 1);
    REQUIRE(ncclAllReduce(buffer.data + 4, buffer.data + 8, 1, ncclUint32, op, rank.comm, rank.stream));
    REQUIRE(ncclRedOpDestroy(op, rank.comm));
  });
  EXPECT_EQ(buffer.read<uint32_t>(8, 1)[0], 3 * 10 * rank.count * (rank.count + 1) / 2);
}

CASE(order, calls_on_two_streams_run_in_call_order, kTwoRanks) {
  constexpr int kCalls = 8;
  const size_t count = countsForEachForm(rank)[1];
  const Buffer buffer(rank, count * 4);
  buffer.write(0, ramp(count, rank.id));
  hipStream_t streams[] = {nullptr, rank.stream};
  REQUIRE(hipStreamCreateWithFlags(&streams[0], hipStreamNonBlocking));
  rank.beLate();
  for (int call = 0; call < kCalls; call++) {
    REQUIRE(ncclAllReduce(buffer.data, buffer.data, count, ncclUint32, ncclSum, rank.comm, streams[call % 2]));
  }
  EXPECT(buffer.read<uint32_t>(0, count) == summed(count, rank.count, kCalls));
  rank.settle();
  REQUIRE(hipStreamDestroy(streams[0]));
}

// On CUDA the ranks' streams lose their hardware queues to the others, and all ask for new ones at the same moment.
CASE(order, calls_after_many_other_streams_were_used, kTwoRanks | kThreads) {
  constexpr int kCalls = 8, kOtherStreams = 40;
  constexpr size_t kCount = 3;
  // A proxy's streams would lose theirs too, and it takes no turns.
  if (!kOnCpu && rank.lsaCount < rank.count) return;
  const Buffer buffer(rank, kCount * 4);
  for (int round = 0; round < rank.rounds(1, 1, 30); round++) {
    buffer.write(0, ramp(kCount, rank.id));
    rank.meet();
    for (int i = 0; rank.id == 0 && i < kOtherStreams; i++) {
      hipStream_t other = nullptr;
      REQUIRE(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
      hipLaunchKernelGGL(addRank, dim3(1), dim3(1), 0, other, rank.probe, buffer.as<uint32_t>(), kCount, 0U);
      REQUIRE(hipStreamSynchronize(other));
      REQUIRE(hipStreamDestroy(other));
    }
    rank.meet();
    for (int call = 0; call < kCalls; call++) {
      REQUIRE(ncclAllReduce(buffer.data, buffer.data, kCount, ncclUint32, ncclSum, rank.comm, rank.stream));
    }
    EXPECT(buffer.read<uint32_t>(0, kCount) == summed(kCount, rank.count, kCalls));
  }
}

CASE(order, one_thread_drives_every_rank_in_a_group, kThreads) {
  struct Member {
    ncclComm_t comm;
    hipStream_t stream;
    char* data;
  };
  constexpr size_t kCount = 1001, kBytes = kCount * 4;
  const Buffer buffer(rank, 3 * kBytes);
  buffer.write(0, ramp(kCount, rank.id));
  buffer.write(kBytes, ramp(kCount, rank.id));
  const std::vector<Member> members = rank.gather(Member{rank.comm, rank.stream, buffer.data});
  if (rank.id == 0) {
    REQUIRE(ncclGroupStart());
    for (int id = 0; id < rank.count; id++) {
      const auto [comm, stream, data] = members[id];
      const int before = (id + rank.count - 1) % rank.count;
      REQUIRE(ncclRecv(data + 2 * kBytes, kCount, ncclUint32, before, comm, stream));
      REQUIRE(ncclAllReduce(data, data, kCount, ncclUint32, ncclSum, comm, stream));
      REQUIRE(ncclSend(data + kBytes, kCount, ncclUint32, (id + 1) % rank.count, comm, stream));
      // Nothing has started yet, or this would wait for the ranks to come.
      REQUIRE(hipStreamSynchronize(stream));
    }
    REQUIRE(ncclGroupEnd());
  }
  rank.meet();
  EXPECT(buffer.read<uint32_t>(0, kCount) == summed(kCount, rank.count, 1));
  EXPECT(buffer.read<uint32_t>(2 * kBytes, kCount) == ramp(kCount, rank.previous()));
}

CASE(order, destroying_a_communicator_lets_its_calls_finish, kTwoRanks) {
  const size_t count = countsForEachForm(rank)[2];
  const Buffer buffer(rank, count * 4);
  buffer.write(0, ramp(count, rank.id));
  ncclComm_t comm = nullptr;
  REQUIRE(ncclCommInitRank(&comm, rank.count, rank.sharedId(), rank.id));
  rank.beLate();
  REQUIRE(ncclAllReduce(buffer.data, buffer.data, count, ncclUint32, ncclSum, comm, rank.stream));
  REQUIRE(ncclCommDestroy(comm));
  EXPECT(buffer.read<uint32_t>(0, count) == summed(count, rank.count, 1));
}
