// The commonest small call, an all-reduce that sums floats, in the low-latency form. So few threads run it that each
// instruction adds to its latency, and the general code spends as long on kinds, types and operators as on the
// exchange.
#pragma once

#include <symlane/collectives.h>

namespace symlane::kernels {

// The whole of `call` must fit in one epoch, and not be empty. Receives wait for `together` ranks at once.
template <typename T, int together>
SYMLANE_DEVICE void sumInOneEpoch(const detail::coll::Channel<ncclCoopCta>& channel, const symlaneSignature& signature,
                                  const symlaneCollectiveCall& call) {
  using namespace detail::coll;
  using Word = Elements<T, kWordBytes / sizeof(T)>;
  constexpr uint32_t kWord = kWordBytes;
  const auto bytes = static_cast<uint32_t>(call.bytes);
  const int words = static_cast<int>((bytes + kWord - 1) / kWord), ranks = channel.comm.nRanks;
  const int first = static_cast<int>(threadIdx.x), step = static_cast<int>(blockDim.x);
  const auto bytesOf = [=](int word) { return bytes - word * kWord < kWord ? bytes - word * kWord : kWord; };
  const auto input = [&](int word) {
    return word < words ? loadWord(call.input.data + size_t{kWord} * word, bytesOf(word)) : 0;
  };

  // Ahead of the exchange, so that this load and that of the epoch are one trip to memory.
  uint64_t value = input(first);
  WordExchange<ncclCoopCta> exchange(channel, signature, false);
  SYMLANE_NO_UNROLL
  for (int word = first; word < words; value = input(word += step)) {
    exchange.broadcast(channel.comm.rank * words + word, value);
  }
  exchange.introduce();

  SYMLANE_NO_UNROLL
  for (int word = first; word < words; word += step) {
    Partials<T, kWordBytes / sizeof(T)> sums[1] = {};
    SYMLANE_NO_UNROLL
    for (int done = 0; done < ranks; done += together) {
      uint64_t values[together];
      exchange.receive(done, ranks - done, done * words + word, words, values);
      SYMLANE_UNROLL
      for (int i = 0; i < together; i++) {
        const Word next[] = {{values[i]}};
        if (i == 0 || done + i < ranks) fold(sums, next, i == 0 && done == 0, ncclSum);
      }
    }
    Word result[1];
    finish(result, sums, {ncclSum, Arithmetic::kNothing, 0});
    storeWord(call.output.data + size_t{kWord} * word, bytesOf(word), result[0].bits);
  }
  exchange.endEpoch();
}

template <typename T>
SYMLANE_DEVICE void smallSum(const detail::coll::Channel<ncclCoopCta>& channel, const symlaneSignature& signature,
                             const symlaneCollectiveCall& call) {
  channel.comm.nRanks <= 2 ? sumInOneEpoch<T, 2>(channel, signature, call)
                           : sumInOneEpoch<T, 8>(channel, signature, call);
}

}  // namespace symlane::kernels
