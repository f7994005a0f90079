// The commonest small call, an all-reduce that sums floats, in the low-latency form. So few threads run it that each
// instruction adds to its latency, and the general code spends as long on kinds, types and operators as on the
// exchange.
#pragma once

#include <symlane/collectives.h>

namespace symlane::kernels {

// The whole of `call` must fit in one epoch. Receives wait for `together` ranks at once.
template <typename T, int together>
SYMLANE_DEVICE void sumInOneEpoch(const detail::coll::Channel<ncclCoopCta>& channel,
                                  const symlaneCollectiveCall& call) {
  using namespace detail::coll;
  using Word = Elements<T, kWordBytes / sizeof(T)>;
  struct Sums {
    Partials<T, kWordBytes / sizeof(T)> of[1];
  };
  constexpr uint32_t kWord = kWordBytes;
  const auto bytes = static_cast<uint32_t>(call.bytes);
  const int words = static_cast<int>((bytes + kWord - 1) / kWord), ranks = channel.comm.nRanks;
  const int first = static_cast<int>(threadIdx.x), step = static_cast<int>(blockDim.x);
  const auto bytesOf = [=](int word) { return bytes - word * kWord < kWord ? bytes - word * kWord : kWord; };
  const auto input = [&](int word) {
    return word < words ? loadWord(call.input.data + size_t{kWord} * word, bytesOf(word)) : 0;
  };

  // Ahead of the session, so that this load and that of the epoch are one trip to memory.
  uint64_t value = input(first);
  ncclLLA2ASession<ncclCoopCta> session(channel.coop, channel.comm, ncclTeamLsa(channel.comm),
                                        channel.part(channel.handle.ll), channel.index, ranks * words);
  SYMLANE_NO_UNROLL
  for (int word = first; word < words; value = input(word += step)) {
    session.bcast(channel.comm.rank * words + word, value);
  }

  const auto widen = [](uint64_t bits) {
    Sums sums = {};
    const Word values[] = {{bits}};
    fold(sums.of, values, true, ncclSum);
    return sums;
  };
  const auto add = [](Sums sums, const Sums& next) {
    update(sums.of, [&](float sum, int, int i) { return sum + next.of[0].values[i]; });
    return sums;
  };
  SYMLANE_NO_UNROLL
  for (int word = first; word < words; word += step) {
    Sums sums = session.template recvReduce<together, uint64_t>(word, ranks, words, widen, add);
    Word result[1];
    finish(result, sums.of, {ncclSum, Arithmetic::kNothing, 0});
    storeWord(call.output.data + size_t{kWord} * word, bytesOf(word), result[0].bits);
  }
  session.endEpoch(channel.coop);
}

template <typename T>
SYMLANE_DEVICE void smallSum(const detail::coll::Channel<ncclCoopCta>& channel, const symlaneCollectiveCall& call) {
  channel.comm.nRanks <= 2 ? sumInOneEpoch<T, 2>(channel, call) : sumInOneEpoch<T, 8>(channel, call);
}

}  // namespace symlane::kernels
