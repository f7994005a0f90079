// What signals, counters and flushes prove, also under load.
#include <algorithm>

#include "gin.h"

namespace conformance::gin_ordering_cases {

// One large put and then small ones, which may well take a quicker route, each from a different thread. Only the
// closing signal says that any has arrived. The kind of that signal changes with the round.
__global__ void burstThenSignal(Probe probe, Ring ring, size_t words, int rounds) {
  const ncclGin gin{ring.comm, 0};
  ncclCoopCta block;
  const size_t inbox = words, vaSignal = 2 * words, large = words - 3 * size_t{blockDim.x};
  for (uint64_t round = 0; round < uint64_t(rounds); round++) {
    writeStamps(block, ring.local(0), words, stamp(round, ring.comm.rank));
    block.sync();
    const size_t mine = large + 3 * size_t{threadIdx.x};
    if (threadIdx.x == round % blockDim.x) gin.put(ring.world(), ring.next(), ring.at(inbox), ring.at(0), large);
    gin.put(ring.world(), ring.next(), ring.at(inbox + mine), ring.at(mine), 2);
    gin.putValue(ring.world(), ring.next(), ring.at(inbox + mine + 2), *ring.local(mine + 2), ncclGin_WeakSignalInc{2});
    if (round % 3 == 0) gin.signal(ring.world(), ring.next(), ncclGin_StrongSignalInc{0}, block);
    if (round % 3 == 1)
      gin.put(ring.world(), ring.next(), ring.at(vaSignal + 1), ring.at(0), 1, ncclGin_SignalInc{0}, ncclGin_None{},
              block);
    if (round % 3 == 2) gin.signal(ring.world(), ring.next(), ncclGin_VASignalInc{ring.window, vaSignal * 8}, block);
    if (round % 3 == 2)
      gin.waitSignal(block, ring.window, vaSignal * 8, round / 3 + 1);
    else
      gin.waitSignal(block, 0, round - round / 3 + 1);
    DEVICE_EXPECT_EQ(gin.readSignal(2), (round + 1) * blockDim.x);
    DEVICE_EXPECT_STAMPS(block, ring.local(inbox), words, stamp(round, ring.previous()));
    gin.signal(ring.world(), ring.previous(), ncclGin_SignalInc{1}, block);
    gin.waitSignal(block, 1, round + 1);
    gin.flush(block);
  }
}

CASE(gin, strong_signal_proves_earlier_puts, kAnyRanks) {
  for (const size_t words : {size_t{300}, rank.size(9001, 150001, 600001) / rank.count + 300}) {
    rank.context("%zu words", words);
    const Window window(rank, (2 * words + 2) * 8);
    const DevComm dev(rank, ginResources(3));
    window.set(0);
    rank.beLate();
    rank.launch(burstThenSignal, 1, 64, Ring{dev.handle, window.handle}, words,
                rank.rounds(3, 9, words > 300 ? 12 : 300));
  }
}

// Each block has its own pieces and signal, on one of two contexts.
__global__ void weakSignals(Probe probe, Ring ring, size_t words, int rounds) {
  const ncclGin gin{ring.comm, int(blockIdx.x % 2)};
  ncclCoopCta block;
  const uint32_t arrived = 2 * blockIdx.x, done = arrived + 1;
  const size_t source = 2 * words * blockIdx.x, inbox = source + words;
  for (uint64_t round = 1; round <= uint64_t(rounds); round++) {
    const size_t count = 1 + stamp(round, blockIdx.x) % (round % 2 ? words : 40);
    writeStamps(block, ring.local(source), count, stamp(round, ring.comm.rank));
    gin.put(ring.world(), ring.next(), ring.at(inbox), ring.at(source), count, ncclGin_WeakSignalInc{arrived},
            ncclGin_None{}, block);
    gin.waitSignal(block, arrived, round);
    DEVICE_EXPECT_STAMPS(block, ring.local(inbox), count, stamp(round, ring.previous()));
    gin.signal(ring.world(), ring.previous(), ncclGin_WeakSignalInc{done}, block);
    gin.waitSignal(block, done, round);
    gin.flush(block);
  }
}

CASE(gin, weak_signal_proves_its_put, kAnyRanks) {
  constexpr int kBlocks = 3;
  const size_t words = rank.size(2000, 40000, 100000);
  const Window window(rank, 2 * words * 8 * kBlocks);
  const DevComm dev(rank, ginResources(2 * kBlocks, 0, 2));
  rank.beLate();
  rank.launch(weakSignals, kBlocks, rank.wave, Ring{dev.handle, window.handle}, words, rank.rounds(4, 12, 100));
}

enum Proof : uint8_t { kFlush, kCounter, kFlushAsync, kProofs };

// One source serves every round, and is spoiled the moment that it is said to be free. The receiver looks only at
// the end, so the sender never waits for it.
__global__ void reuseSource(Probe probe, Ring ring, size_t words, int rounds) {
  const ncclGin gin{ring.comm, 0};
  ncclCoopCta block;
  for (int round = 0; round < rounds; round++) {
    writeStamps(block, ring.local(0), words, stamp(round, ring.comm.rank));
    const auto inbox = ring.at((round + 1) * words);
    if (round % kProofs == kCounter) {
      gin.put(ring.world(), ring.next(), inbox, ring.at(0), words, ncclGin_None{}, ncclGin_CounterInc{0}, block);
      gin.waitCounter(block, 0, round / kProofs + 1);
    } else {
      block.sync();
      if (isLastMember(block)) gin.put(ring.world(), ring.next(), inbox, ring.at(0), words);
    }
    if (round % kProofs == kFlush) gin.flush(block);
    if (round % kProofs == kFlushAsync) {
      ncclGinRequest_t request{};
      gin.flushAsync(ring.world(), ring.next(), &request, block);
      gin.wait(request, block);
    }
    ring.local(0)[words - 1 - threadIdx.x % words] = 0;
    block.sync();
  }
  gin.signal(ring.world(), ring.next(), ncclGin_SignalInc{0}, block);
  gin.waitSignal(block, 0, 1);
  for (int round = 0; round < rounds; round++)
    DEVICE_EXPECT_STAMPS(block, ring.local((round + 1) * words), words, stamp(round, ring.previous()));
}

CASE(gin, source_is_free_after_flush_or_counter, kAnyRanks) {
  for (const size_t words : {size_t{1}, size_t{100}, rank.size(4001, 200001, 600001) / rank.count}) {
    rank.context("%zu words", words);
    const int rounds = rank.rounds(3, words > 100 ? 6 : 30, words > 100 ? 9 : 300);
    const Window window(rank, (rounds + 1) * words * 8);
    const DevComm dev(rank, ginResources(1, 1));
    rank.beLate();
    rank.launch(reuseSource, 1, rank.wave, Ring{dev.handle, window.handle}, words, rounds);
  }
}

constexpr int kProducerBlocks = 4;

// Each thread sends its messages to changing peers, by turns as a put and as a value, and adds a number of its own to
// the peer's signal 0. The sum tells a lost or doubled message. Signal 1 closes each thread's stream to each peer.
__global__ void produce(Probe, Ring ring, int messages) {
  const ncclGin gin{ring.comm, 0};
  const int n = ring.comm.nRanks, producer = int(blockIdx.x * blockDim.x + threadIdx.x);
  const size_t all = size_t{gridDim.x} * blockDim.x * messages;
  for (int i = 0; i < messages; i++) {
    const size_t message = size_t(producer) * messages + i;
    const uint64_t value = stamp(ring.comm.rank, message);
    const auto inbox = ring.at((1 + ring.comm.rank) * all + message);
    const ncclGin_WeakSignalAdd action{0, value >> 32};
    *ring.local(message) = value;
    if ((i + producer / 3) % 2)
      gin.put(ring.world(), (producer + i) % n, inbox, ring.at(message), 1, action, ncclGin_CounterInc{0});
    else
      gin.putValue(ring.world(), (producer + i) % n, inbox, value, action);
  }
  for (int peer = 0; peer < n; peer++) gin.signal(ring.world(), peer, ncclGin_StrongSignalInc{1}, ncclCoopWarp());
}

__global__ void consume(Probe probe, Ring ring, uint64_t closings, uint64_t sum, uint64_t puts) {
  const ncclGin gin{ring.comm, 0};
  gin.waitSignal(ncclCoopThread(), 1, closings);
  DEVICE_EXPECT_EQ(gin.readSignal(0), sum);
  gin.waitCounter(ncclCoopThread(), 0, puts);
  gin.flush(ncclCoopThread());
  DEVICE_EXPECT_EQ(gin.readCounter(0), puts);
}

void floodQueue(Rank& rank, int depth, int messages) {
  rank.context("depth %d", depth);
  const int producers = rank.slow ? kProducerBlocks * rank.wave : 1024;
  const size_t all = size_t(producers) * messages;
  ncclDevCommRequirements wanted = ginResources(2, 1);
  wanted.ginQueueDepth = depth;
  const Window window(rank, (1 + rank.count) * all * 8);
  const DevComm dev(rank, wanted);
  std::vector<uint64_t> inbox(rank.count * all, kUntouchedWord);
  uint64_t sum = 0, puts = 0;
  for (size_t message = 0; message < all; message++) {
    const int producer = int(message / messages), i = int(message % messages);
    puts += (i + producer / 3) % 2;
    for (int from = 0; from < rank.count && (producer + i) % rank.count == rank.id; from++)
      sum += (inbox[from * all + message] = stamp(from, message)) >> 32;
  }
  const Ring ring{dev.handle, window.handle};
  rank.beLate();
  rank.launch(produce, kProducerBlocks, producers / kProducerBlocks, ring, messages);
  rank.launch(consume, 1, 1, ring, rank.count * producers / rank.wave, sum, puts);
  EXPECT_BYTES(window.read<uint64_t>(all * 8, inbox.size()).data(), inbox.data(), inbox.size() * 8);
}

CASE(gin, many_producers_and_a_queue_two_deep, kAnyRanks) { floodQueue(rank, 2, rank.rounds(1, 1, 2)); }

// Past 2^16 messages on one queue.
CASE(gin, many_producers_and_the_usual_queue, kTwoRanks | kOnce) { floodQueue(rank, 0, rank.rounds(2, 70, 280)); }

// Block b has context b to itself, so it may claim any sharing mode; in mode THREAD only one thread works.
__global__ void useOptions(Probe probe, Ring ring, ncclGinResourceSharingMode mode, uint64_t round) {
  __shared__ ncclGinDescriptorSmem descriptor;
  const ncclGin gin{ring.comm, int(blockIdx.x), mode};
  ncclCoopCta block;
  const size_t source = size_t{blockIdx.x} * 16, inbox = source + 8;
  writeStamps(block, ring.local(source), 8, stamp(round, ring.comm.rank));
  __threadfence_system();
  const auto put = [&](size_t word, auto action, auto smem, uint32_t flags) {
    gin.put(ring.world(), ring.next(), ring.at(inbox + word), ring.at(source + word), 2, action, ncclGin_None{}, block,
            smem, cuda::thread_scope_system, cuda::thread_scope_system, flags);
  };
  for (size_t word = 0; word < 6; word += 2)
    put(word, ncclGin_None{}, ncclGin_None{},
        ncclGinOptFlagsAggregateRequests | (word ? ncclGinOptFlagsMaySkipCreditCheck : 0));
  put(6, ncclGin_SignalInc{0}, ncclGin_DescriptorSmem{&descriptor}, ncclGinOptFlagsDefault);
  gin.waitSignal(block, 0, round);
  DEVICE_EXPECT_STAMPS(block, ring.local(inbox), 8, stamp(round, ring.previous()));
  gin.flush(block);
}

CASE(gin, sharing_modes_and_flags, kAnyRanks) {
  const Window window(rank, size_t{2} * 16 * 8);
  ncclDevCommRequirements wanted = ginResources(1, 0, 2);
  wanted.ginExclusiveContexts = true;
  const DevComm dev(rank, wanted);
  uint64_t round = 0;
  for (const auto mode : {NCCL_GIN_RESOURCE_SHARING_GPU, NCCL_GIN_RESOURCE_SHARING_CTA,
                          NCCL_GIN_RESOURCE_SHARING_THREAD, NCCL_GIN_RESOURCE_SHARING_GPU}) {
    rank.beLate();
    rank.launch(useOptions, 2, mode == NCCL_GIN_RESOURCE_SHARING_THREAD ? 1 : 2 * rank.wave,
                Ring{dev.handle, window.handle}, mode, ++round);
    rank.finish();
  }
}

}  // namespace conformance::gin_ordering_cases
