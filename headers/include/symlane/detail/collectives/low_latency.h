// The low-latency form in a user's kernel: every collective as one exchange of 8-byte words.
#pragma once

#include <symlane/detail/collectives/combine.h>
#include <symlane/detail/collectives/words.h>

namespace symlane::detail::coll {

constexpr size_t kWordBytes = sizeof(uint64_t);

// Reads `bytes` of a word, wherever it lies.
SYMLANE_DEVICE uint64_t loadWord(const char* from, size_t bytes) {
  if (bytes == kWordBytes && reinterpret_cast<uintptr_t>(from) % kWordBytes == 0) {
    return Elements<uint64_t, 1>::load(from).bits;
  }
  uint64_t word = 0;
  SYMLANE_NO_UNROLL
  for (size_t byte = 0; byte < bytes; byte++) word |= uint64_t(uint8_t(from[byte])) << (8 * byte);
  return word;
}

SYMLANE_DEVICE void storeWord(char* to, size_t bytes, uint64_t word) {
  if (bytes == kWordBytes && reinterpret_cast<uintptr_t>(to) % kWordBytes == 0) {
    Elements<uint64_t, 1>{word}.store(to, true);
    return;
  }
  SYMLANE_NO_UNROLL
  for (size_t byte = 0; byte < bytes; byte++) to[byte] = char(word >> (8 * byte));
}

// Reduces one word from each rank, a batch at a time. Only the arithmetic depends on the element type.
class WordReducer {
 public:
  static constexpr int kBatch = 8;

  // Adds the first `count` of `words`, which it uses up. Returns the result if this batch is the `last`.
  template <typename Types>
  SYMLANE_DEVICE uint64_t add(Types types, uint64_t (&words)[kBatch], int count, bool first, bool last,
                              Arithmetic arithmetic) {
    uint64_t result = 0;
    types.visit([&](auto type) {
      using T = typename decltype(type)::Type;
      using Word = Elements<T, kWordBytes / sizeof(T)>;
      Partials<T, kWordBytes / sizeof(T)> partials[1];
      __builtin_memcpy(partials, partials_, sizeof(partials));
      // Shifting the words down keeps them in registers without a copy of the arithmetic for each.
      SYMLANE_NO_UNROLL
      for (int done = 0; done < count; done++) {
        Word word[1];
        __builtin_memcpy(word, words, kWordBytes);
        fold(partials, word, first && done == 0, arithmetic.op);
        SYMLANE_UNROLL
        for (int next = 1; next < kBatch; next++) words[next - 1] = words[next];
      }
      __builtin_memcpy(partials_, partials, sizeof(partials));
      if (!last) return;
      Word word[1];
      finish(word, partials, arithmetic);
      __builtin_memcpy(&result, word, kWordBytes);
    });
    return result;
  }

 private:
  uint64_t partials_[4] = {};  // room for eight 8-bit floats, widened
};

template <typename Coop, typename Types>
class LowLatency {
 public:
  SYMLANE_DEVICE LowLatency(const Channel<Coop>& channel, const symlaneSignature& signature,
                            const symlaneCollectiveCall& call, const Reduction<Types>& reduction)
      : channel_(channel), call_(call), reduction_(reduction), words_(channel, signature) {}

  // In place is safe: the thread that writes a word is the one that has read that word of every piece.
  SYMLANE_DEVICE void run() {
    const Lane lane = channel_.lane();
    const size_t epochBytes = channel_.handle.ll.nSlots / uint32_t(ranks()) * kWordBytes;
    SYMLANE_NO_UNROLL
    for (size_t start = 0; start < call_.bytes || start == 0; start += epochBytes) {
      // An empty call has one empty word, by which the ranks compare their calls.
      const int words =
          call_.bytes == 0 ? 1 : int((least(epochBytes, call_.bytes - start) + kWordBytes - 1) / kWordBytes);
      SYMLANE_NO_UNROLL
      for (int word = lane.index; word < words; word += lane.count) send(start + word * kWordBytes, word, words);
      if (start == 0) words_.introduce();
      SYMLANE_NO_UNROLL
      for (int word = lane.index; word < words; word += lane.count) receive(start + word * kWordBytes, word, words);
      words_.endEpoch();
    }
  }

 private:
  SYMLANE_DEVICE int ranks() const { return channel_.comm.nRanks; }

  SYMLANE_DEVICE void send(size_t at, int word, int words) {
    const int slot = channel_.comm.rank * words + word;
    if (!hasInput(call_, channel_.comm.rank)) {
      // An epoch needs something from every rank.
      if (word == 0) words_.broadcast(slot, uint64_t{0});
      return;
    }
    const size_t stride = inputStride(call_);
    SYMLANE_NO_UNROLL
    for (int peer = 0; peer < (stride == 0 ? 1 : ranks()); peer++) {
      uint64_t value = loadWord(call_.input.data + peer * stride + at, least(kWordBytes, call_.bytes - at));
      if (reduction_.op.scales != 0) value = scaled(value);
      if (stride == 0) {
        words_.broadcast(slot, value);
      } else {
        words_.send(peer, slot, value);
      }
    }
  }

  SYMLANE_DEVICE uint64_t scaled(uint64_t value) const {
    uint64_t words[WordReducer::kBatch] = {value};
    return WordReducer().add(reduction_.types, words, 1, true, true, reduction_.scaling());
  }

  SYMLANE_DEVICE void receive(size_t at, int word, int words) {
    const size_t bytes = least(kWordBytes, call_.bytes - at);
    const bool fromRootAlone = isFromRoot(call_) && word != 0;
    const int begin = fromRootAlone ? call_.root : 0;
    const int end = fromRootAlone ? begin + 1 : ranks();
    WordReducer reducer;
    SYMLANE_NO_UNROLL
    for (int first = begin; first < end; first += WordReducer::kBatch) {
      const int count = int(least(WordReducer::kBatch, end - first));
      uint64_t values[WordReducer::kBatch];
      words_.receive(first, count, first * words + word, words, values);
      if (!reduces(call_)) {
        if (hasOutput(call_, channel_.comm.rank)) deliver(values, first, count, at, bytes);
        continue;
      }
      const bool last = first + count == end;
      const uint64_t result =
          reducer.add(reduction_.types, values, count, first == 0, last, reduction_.step(ranks(), true));
      if (last && hasOutput(call_, channel_.comm.rank)) storeWord(call_.output.data + at, bytes, result);
    }
  }

  SYMLANE_DEVICE void deliver(const uint64_t (&values)[WordReducer::kBatch], int first, int count, size_t at,
                              size_t bytes) const {
    const size_t stride = isFromRoot(call_) ? 0 : call_.stride;
    SYMLANE_UNROLL
    for (int index = 0; index < WordReducer::kBatch; index++) {
      if (index >= count || !hasInput(call_, first + index)) continue;
      storeWord(call_.output.data + (first + index) * stride + at, bytes, values[index]);
    }
  }

  const Channel<Coop>& channel_;
  const symlaneCollectiveCall& call_;
  const Reduction<Types>& reduction_;
  WordExchange<Coop> words_;
};

}  // namespace symlane::detail::coll
