// Stress through the host's collectives: calls back to back in one stream, in changing sizes and so in changing forms.
#include "stress.h"

namespace conformance::stress {
namespace {

enum Call : uint8_t { kAllReduce, kAllGather, kSendRecv };

// Here a message is `length` words in one piece, whichever block handles them.
template <typename Visit>
__device__ void forEachWord(size_t length, Visit visit) {
  for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < length; i += size_t(gridDim.x) * blockDim.x)
    visit(i);
}

__global__ void fill(Probe, Traffic traffic, uint64_t round, Call call, int ranks, uint64_t* input) {
  const size_t length = traffic.length(round);
  for (int to = 0; to < (call == kSendRecv ? ranks : 1); to++)
    forEachWord(length,
                [&](size_t i) { input[to * length + i] = traffic.sent(round, call == kSendRecv ? to : kEveryone, i); });
}

__global__ void verify(Probe, Traffic traffic, uint64_t round, Call call, int ranks, const uint64_t* output) {
  const size_t length = traffic.length(round);
  const int to = call == kSendRecv ? traffic.me : kEveryone;
  forEachWord(length, [&](size_t i) {
    if (call == kAllReduce)
      return traffic.check(round, kEveryone, i, output[i], Traffic::wantedSum(round, 0, ranks, i));
    for (int from = 0; from < ranks; from++)
      traffic.check(round, from, i, output[from * length + i], Traffic::wanted(round, from, to, i));
  });
}

void enqueue(const Rank& rank, Call call, const uint64_t* input, uint64_t* output, size_t length) {
  if (call == kAllReduce) REQUIRE(ncclAllReduce(input, output, length, ncclUint64, ncclSum, rank.comm, rank.stream));
  if (call == kAllGather) REQUIRE(ncclAllGather(input, output, length, ncclUint64, rank.comm, rank.stream));
  if (call != kSendRecv) return;
  REQUIRE(ncclGroupStart());
  for (int peer = 0; peer < rank.count; peer++) {
    REQUIRE(ncclSend(input + peer * length, length, ncclUint64, peer, rank.comm, rank.stream));
    REQUIRE(ncclRecv(output + peer * length, length, ncclUint64, peer, rank.comm, rank.stream));
  }
  REQUIRE(ncclGroupEnd());
}

// Windows and plain memory take turns.
void callRepeatedly(Rank& rank, Call call) {
  const size_t words = rank.size(512, 16384, 262144), half = words * 8 * rank.count;
  const Window window(rank, 2 * half);
  const Buffer plain(rank, 2 * half);
  repeat(rank, {}, nullptr, words, rank.count, [&](const Traffic& traffic) {
    for (uint64_t round = traffic.firstRound; round < traffic.endRound; round++) {
      const Memory& memory = round % 2 ? static_cast<const Memory&>(plain) : window;
      uint64_t *input = memory.as<uint64_t>(), *output = memory.as<uint64_t>(half);
      rank.launch(fill, blocks(rank), threads(rank), traffic, round, call, rank.count, input);
      enqueue(rank, call, input, output, traffic.length(round));
      rank.launch(verify, blocks(rank), threads(rank), traffic, round, call, rank.count, output);
    }
  });
}

CASE(stress, host_all_reduce, kAnyRanks) { callRepeatedly(rank, kAllReduce); }

CASE(stress, host_all_gather, kAnyRanks) { callRepeatedly(rank, kAllGather); }

CASE(stress, host_send_recv, kAnyRanks) { callRepeatedly(rank, kSendRecv); }

}  // namespace
}  // namespace conformance::stress
