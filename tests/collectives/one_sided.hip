// ncclPutSignal, ncclSignal and ncclWaitSignal.
#include "trial.h"

using namespace collectives;
using namespace conformance;

namespace {

void awaitSignals(const Rank& rank, int peer, int count, ncclComm_t comm, int signal = 0, int context = 0) {
  ncclWaitSignalDesc_t awaited{count, peer, signal, context};
  REQUIRE(ncclWaitSignal(1, &awaited, comm, rank.stream));
}

__global__ void advance(Probe /*probe*/, uint32_t* words, size_t count) {
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) words[i]++;
}

// The words must be one ahead of those that the last run saw.
__global__ void expectNext(Probe probe, const uint32_t* words, uint32_t* seen, size_t count) {
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) DEVICE_EXPECT_EQ(words[i], ++seen[i]);
}

}  // namespace

CASE(one_sided, puts_of_any_size_from_any_memory, kAnyRanks) {
  const size_t sizes[] = {0, 1, 8, 4099, rank.size(200'003, 700'001, 30'000'001)};
  const Window inbox(rank, sizes[4] + 64), outbox(rank, inbox.bytes);
  const Buffer plain(rank, inbox.bytes);
  size_t turn = 0;
  for (const size_t bytes : sizes) {
    // Stock NCCL reads only windows.
    for (const Memory* source : {static_cast<const Memory*>(&outbox), static_cast<const Memory*>(&plain)}) {
      if (!CONFORMANCE_SYMLANE && source == &plain) continue;
      const size_t from = ++turn % 5, to = turn * 3 % 17;
      rank.context("%zu bytes from %zu to %zu, turn %zu", bytes, from, to, turn);
      Bytes wanted(bytes + 32, kUntouched);
      std::copy_n(pattern(stamp(turn, rank.previous()), bytes).begin(), bytes, &wanted[to]);
      source->write(from, pattern(stamp(turn, rank.id), bytes));
      inbox.set(0, wanted.size(), kUntouched);
      rank.beLate();
      REQUIRE(ncclPutSignal(source->data + from, bytes, ncclUint8, rank.next(), inbox.handle, to, 0, 0, 0, rank.comm,
                            rank.stream));
      awaitSignals(rank, rank.previous(), 1, rank.comm);
      EXPECT_BYTES(inbox.read(0, wanted.size()).data(), wanted.data(), wanted.size());
    }
  }
}

// As a KV cache moves: one rank has every layer, and each of the others takes a slice of each.
CASE(one_sided, a_group_of_puts_from_one_rank_to_many, kTwoRanks) {
  constexpr size_t kLayers = 61, kSlice = 272;
  const Window cache(rank, kLayers * kSlice * rank.count);
  if (rank.id == 0) cache.write(0, pattern(5, cache.bytes));
  rank.settle();
  if (rank.id != 0) awaitSignals(rank, 0, kLayers, rank.comm);
  REQUIRE(ncclGroupStart());
  for (size_t slice = 0; rank.id == 0 && slice < kLayers * rank.count; slice++) {
    const int peer = int(slice % rank.count);
    if (peer == 0) continue;
    REQUIRE(ncclPutSignal(cache.data + slice * kSlice, kSlice / 2, ncclHalf, peer, cache.handle,
                          slice / rank.count * kSlice, 0, 0, 0, rank.comm, rank.stream));
  }
  REQUIRE(ncclGroupEnd());
  const Bytes got = cache.read(0, kLayers * kSlice);
  for (size_t layer = 0; rank.id != 0 && layer < kLayers; layer++) {
    EXPECT_BYTES(&got[layer * kSlice], pattern(5, kSlice, (layer * rank.count + rank.id) * kSlice).data(), kSlice);
  }
}

// A bare signal gives the inbox back. With two ranks both come from one peer, which sends them in turn.
CASE(one_sided, a_graph_replays_puts_signals_and_waits, kTwoRanks) {
  constexpr size_t kWords = 700;
  const Window words(rank, 3 * kWords * 4);
  words.set(0);
  uint32_t *const source = words.as<uint32_t>(), *const inbox = source + kWords, *const seen = inbox + kWords;
  const int rounds = rank.rounds(4, 20, 200);
  replay(rank, rounds, [&] {
    rank.launch(advance, 1, 64, source, kWords);
    REQUIRE(ncclPutSignal(source, kWords, ncclUint32, rank.next(), words.handle, kWords * 4, 0, 0, 0, rank.comm,
                          rank.stream));
    awaitSignals(rank, rank.previous(), 1, rank.comm);
    rank.launch(expectNext, 1, 64, inbox, seen, kWords);
    REQUIRE(ncclSignal(rank.previous(), 0, 0, 0, rank.comm, rank.stream));
    awaitSignals(rank, rank.next(), 1, rank.comm);
  });
  EXPECT_EQ(words.read<uint32_t>(kWords * 4, 1)[0], rounds);
}

#if CONFORMANCE_SYMLANE
CASE(one_sided, signals_count_apart_and_bad_arguments_are_refused, kTwoRanks | kOnce) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.numRmaCtx = config.numRmaSig = 2;
  ncclComm_t comm = nullptr;
  rank.settle();
  REQUIRE(ncclCommSplit(rank.comm, 0, 0, &comm, &config));
  {
    const Window words(rank, 64, comm), foreign(rank, 64);
    words.set(0, 8, 7);
    const auto put = [&](ncclWindow_t window, size_t offset, int signal, int context, unsigned flags = 0) {
      return ncclPutSignal(words.data, 8, ncclUint8, rank.next(), window, offset, signal, context, flags, comm,
                           rank.stream);
    };
    REQUIRE(ncclSignal(rank.next(), 0, 1, 0, comm, rank.stream));
    REQUIRE(ncclSignal(rank.next(), 1, 0, 0, comm, rank.stream));
    rank.settle();
    rank.beLate();
    REQUIRE(put(words.handle, 56, 1, 1));
    awaitSignals(rank, rank.previous(), 1, comm, 1, 1);
    EXPECT(words.read(56, 8) == Bytes(8, 7));
    awaitSignals(rank, rank.previous(), 1, comm, 0, 1);

    EXPECT_REFUSAL(put(words.handle, 57, 0, 0), comm, "offset 57", "which has 64");
    EXPECT_REFUSAL(put(foreign.handle, 8, 0, 0), comm, "another communicator");
    EXPECT_REFUSAL(put(nullptr, 8, 0, 0), comm, "not a window");
    EXPECT_REFUSAL(put(words.handle, 8, 2, 0), comm, "sigIdx is 2", "numRmaSig is 2");
    EXPECT_REFUSAL(put(words.handle, 8, 0, -1), comm, "ctx is -1");
    EXPECT_REFUSAL(put(words.handle, 8, 0, 0, 1), comm, "flags is 1");
    EXPECT_REFUSAL(ncclSignal(rank.count, 0, 0, 0, comm, rank.stream), comm, "peer is");
    EXPECT_REFUSAL(ncclWaitSignal(1, nullptr, comm, rank.stream), comm, "signalDescs is null");
  }
  REQUIRE(ncclCommDestroy(comm));
}
#endif
