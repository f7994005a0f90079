// What only a NIC's own queues can get wrong. These run against the model, beside the GIN conformance cases.

#include "../conformance/cases/gin.h"

namespace conformance::gdaki_cases {

// Every put has a word of its own, so one that is lost, repeated or overwritten in the ring shows.
__global__ void stream(Probe probe, Ring ring, size_t puts) {
  const ncclGin gin{ring.comm, 0};
  ncclCoopCta block;
  writeStamps(block, ring.local(0), puts, stamp(ring.comm.rank));
  block.sync();
  for (size_t i = threadIdx.x; i < puts; i += blockDim.x) {
    gin.put(ring.world(), ring.next(), ring.at(puts + i), ring.at(i), 1, ncclGin_SignalInc{0}, ncclGin_CounterInc{0});
  }
  gin.waitCounter(block, 0, puts);
  gin.waitSignal(block, 0, puts);
  gin.flush(block);
  DEVICE_EXPECT_STAMPS(block, ring.local(puts), puts, stamp(ring.previous()));
  DEVICE_EXPECT_EQ(gin.readSignal(0), puts);
  DEVICE_EXPECT_EQ(gin.readCounter(0), puts);
}

void runStream(Rank& rank, size_t puts, int depth) {
  ncclDevCommRequirements wanted = ginResources(1, 1);
  wanted.ginQueueDepth = depth;
  const Window window(rank, 2 * puts * sizeof(uint64_t));
  const DevComm dev(rank, wanted);
  rank.beLate();
  rank.launch(stream, 1, 128, Ring{dev.handle, window.handle}, puts);
}

// Two entries for each put.
CASE(gdaki, past_the_sixteen_bit_index, kTwoRanks) { runStream(rank, 33500, 0); }
CASE(gdaki, through_a_full_queue, kTwoRanks) { runStream(rank, 600, 2); }

// No try lasts as long as the late NIC's round trip, so each must build on the last.
__global__ void getAndRetry(Probe probe, Ring ring) {
  constexpr uint64_t kBriefCycles = 50000;
  const ncclGin gin{ring.comm, 0};
  gin.get(ring.world(), ring.next(), ring.window, 0, ring.window, sizeof(uint64_t), sizeof(uint64_t));
  ncclResult_t result = ncclTimeout;
  for (int tries = 0; tries < 500000 && result == ncclTimeout; tries++) {
    result = gin.flush(ncclCoopThread(), cuda::memory_order_acquire, ncclGin_None{}, kBriefCycles);
  }
  DEVICE_EXPECT_EQ(result, ncclSuccess);
  DEVICE_EXPECT_EQ(*ring.local(1), stamp(ring.next()));
}

CASE(gdaki, retrying_a_short_flush_ends, kTwoRanks) {
  const Window window(rank, 2 * sizeof(uint64_t));
  const uint64_t mine = stamp(rank.id);
  window.writeBytes(0, &mine, sizeof mine);
  const DevComm dev(rank, ginResources(1));
  rank.launch(getAndRetry, 1, 1, Ring{dev.handle, window.handle});
}

// Neither the signal nor the counter may pass for done after a put that failed.
__global__ void putAndWait(Probe probe, Ring ring, size_t toWord, size_t fromWord, int puts) {
  const ncclGin gin{ring.comm, 0};
  if (ring.comm.rank == 0) {
    for (int i = 0; i < puts; i++) {
      gin.put(ring.world(), 1, ring.at(toWord), ring.at(fromWord), 2, ncclGin_SignalInc{0}, ncclGin_CounterInc{0});
    }
    DEVICE_EXPECT_EQ(gin.flush(ncclCoopThread(), cuda::memory_order_acquire, ncclGin_None{}, kEndless),
                     ncclRemoteError);
    DEVICE_EXPECT(gin.readCounter(0) < uint64_t(puts));
  } else {
    DEVICE_EXPECT_EQ(gin.waitSignal(ncclCoopThread(), 0, puts, 64, cuda::memory_order_acquire, kEndless),
                     ncclRemoteError);
  }
}

constexpr size_t kWords = 512;

void expectFailure(Rank& rank, size_t toWord, size_t fromWord, int puts, const char* cause) {
  const Comm comm(rank);
  const Window window(rank, kWords * sizeof(uint64_t), comm.handle);
  const DevComm dev(rank, ginResources(1, 1), comm.handle);
  rank.launch(putAndWait, 1, 1, Ring{dev.handle, window.handle}, toWord, fromWord, puts);
  rank.settle();
  ncclResult_t state = ncclSuccess;
  REQUIRE(ncclCommGetAsyncError(comm.handle, &state));
  EXPECT_REFUSAL(state, comm.handle, "rank 0 with rank 1", cause);
  EXPECT_EQ(window.read<uint64_t>((kWords - 1) * sizeof(uint64_t), 1)[0], kUntouchedWord);
}

CASE(gdaki, a_range_outside_a_window_fails_the_communicator, kTwoRanks) {
  expectFailure(rank, kWords - 1, 0, 1, "outside the peer's window");
  expectFailure(rank, 0, kWords - 1, 1, "outside this rank's window");
}

// Needs MODEL_NIC_FAIL_AT below the number of entries. The rest then meet a queue that never drains.
CASE(gdaki_fault, a_lost_peer_ends_puts_into_a_full_queue, kTwoRanks | kByName) {
  expectFailure(rank, 0, 2, 400, "the peer has died");
}

}  // namespace conformance::gdaki_cases
