// The exchange of 8-byte words for the low-latency form in a user's kernel.
// Each half of a word travels in one store with a 32-bit tag.
//
// The two tags spell the epoch and the call, so that words of a call that differs never count as arrived, and ranks
// that agree compare their calls at no cost. Only a wait that lasts exchanges signatures.
//
// Epochs alternate between two buffers. A peer reuses a buffer two epochs later, after it has received from this rank
// in the epoch between; and this rank sent that only after all its threads had finished with the buffer.
#pragma once

#include <symlane/detail/collectives/session.h>

namespace symlane::detail::coll {

// The words that a thread waits for, one from each of `count` ranks from `firstSender` on.
struct Expected {
  const uint64_t* first;
  uint32_t stride, halfStride, tags[2];
  int firstSender, count;

  SYMLANE_DEVICE bool has(int index) const {
    const uint64_t* const word = first + size_t{stride} * index;
    const auto wrong = [&](int half) {
      return uint32_t(platform::loadRelaxed(word + size_t{halfStride} * half) >> 32) ^ tags[half];
    };
    return (wrong(0) | wrong(1)) == 0;
  }
};

// This form has one team, so in what follows an LSA rank is also a world rank.
SYMLANE_DEVICE void tellAll(const SessionState& call) {
  SYMLANE_NO_UNROLL
  for (int peer = 0; peer < call.stagings.count; peer++)
    storeSignature(call.slot(peer, call.lsaRank), call.signature());
}

__device__ __attribute__((noinline)) inline void exchangeSignatures(SessionState call, bool compares) {
  call.confirmAlone();
  tellAll(call);
  SYMLANE_NO_UNROLL
  for (int peer = 0; compares && peer < call.stagings.count; peer++) {
    compares = awaitSignature(call.watch, call.awaited(peer), call.lsaRank, call.slot(call.lsaRank, peer));
  }
}

// Refuses the call if a signature has come that does not match.
SYMLANE_DEVICE void compareSignatures(const SessionState& call) {
  const symlaneSignature ours = call.signature();
  SYMLANE_NO_UNROLL
  for (int peer = 0; peer < call.stagings.count; peer++) {
    const symlaneSignature theirs = loadSignature(call.slot(call.lsaRank, peer));
    if (haveSameTags(ours, theirs) && !match(ours, theirs))
      return refuse(call.watch, call.awaited(peer), symlaneRuleSameCall, call.lsaRank, theirs);
  }
}

// Waits for the first word that is missing, and meanwhile compares signatures. False after a failure.
__device__ __attribute__((noinline)) inline bool awaitSender(SessionState call, Expected words) {
  call.confirmAlone();
  int missing = 0;
  while (missing < words.count && words.has(missing)) missing++;
  if (missing == words.count) return true;
  tellAll(call);
  uint32_t spins = 0;
  const auto arrived = [&](uint64_t& /*seen*/) {
    if (spins++ % (4 * platform::kSpinsPerBurst) == 0) compareSignatures(call);
    return words.has(missing);
  };
  return waitUntil(call.watch, call.awaited(words.firstSender + missing), 0, arrived) == ncclSuccess;
}

template <typename Coop>
class WordExchange {
 public:
  SYMLANE_DEVICE WordExchange(const Channel<Coop>& channel, const symlaneSignature& signature)
      : channel_(channel), session_(channel, signature) {
    const auto field = [&](int shift, int bits) { return uint32_t(signature.fields >> shift) & ((1U << bits) - 1); };
    const auto count = uint32_t(least((signature.size >> SYMLANE_COUNT_SHIFT) + 1, kMaxCount));
    // Neither is zero, which is what a wiped buffer holds.
    call_[0] = (count << 3 | field(SYMLANE_KIND_SHIFT, 3)) << kEpochBits;
    call_[1] = (field(SYMLANE_ROOT_SHIFT, 6) << 7 | (field(SYMLANE_TYPE_SHIFT, 7) + 1)) << kEpochBits;
    spellsCount_ = count < kMaxCount;
    buffers_ = channel.atAll(llBlockOffset(channel.handle.ll, channel.index) + SYMLANE_LL_HEADER_BYTES);
    session_.openAtOnce(true);
    epoch_ = session_.llEpoch();
  }

  // The last epoch must have ended.
  SYMLANE_DEVICE ~WordExchange() { session_.close(epoch_, session_.lsaArea(), session_.barrierEpoch()); }

  WordExchange(const WordExchange&) = delete;
  WordExchange& operator=(const WordExchange&) = delete;

  SYMLANE_DEVICE void send(int peer, int slot, uint64_t word) const { write(buffers_.at(peer), slot, word); }

  SYMLANE_DEVICE void broadcast(int slot, uint64_t word) const {
    char* buffers = buffers_.first;
    SYMLANE_NO_UNROLL
    for (int peer = 0; peer < buffers_.count; peer++, buffers += buffers_.step) write(buffers, slot, word);
  }

  // Every thread calls this once, between its first sends and its first receive, while the words are on their way.
  SYMLANE_DEVICE void introduce() const {
    // Each set of slots is renewed before the signatures' 8-bit tags repeat.
    const bool isDue = !spellsCount_ || session_.number() % 128 < 2;
    if (__builtin_expect(isDue && channel_.leads(), 0)) exchangeSignatures(session_, !spellsCount_);
  }

  // Waits for a word from each of `count` ranks from `sender` on, or for as many as `words` holds. They are `stride`
  // slots apart. Each spin loads them all at once.
  template <int most>
  SYMLANE_DEVICE void receive(int sender, int count, int first, int stride, uint64_t (&words)[most]) {
    char* const buffers = buffers_.at(channel_.comm.lsaRank);
    const auto arrived = [&] {
      uint64_t halves[most][2];
      SYMLANE_UNROLL
      for (int i = 0; i < 2 * most; i++) {
        halves[i / 2][i % 2] = i < 2 || i / 2 < count
                                   ? platform::loadRelaxed(at(buffers, first + i / 2 * stride, i % 2))
                                   : uint64_t{tag(i % 2)} << 32;
      }
      uint32_t wrong[2] = {};
      SYMLANE_UNROLL
      for (int i = 0; i < most; i++) {
        words[i] = halves[i][1] << 32 | uint32_t(halves[i][0]);
        wrong[0] |= uint32_t(halves[i][0] >> 32) ^ tag(0);
        wrong[1] |= uint32_t(halves[i][1] >> 32) ^ tag(1);
      }
      return (wrong[0] | wrong[1]) == 0;
    };
    SYMLANE_NO_UNROLL
    while (__builtin_expect(!spinBriefly(arrived, UntilFailure{channel_.comm.watch}), 0)) {
      // Or the compiler keeps all the words' addresses across the call, and spills.
      first = int(platform::opaque(uint32_t(first)));
      const Expected expected{at(buffers, first, 0), uint32_t(stride), channel_.handle.ll.nSlots,
                              {tag(0), tag(1)},      sender,           count < most ? count : most};
      if (!awaitSender(session_, expected)) break;
    }
    trapIfStopped(channel_.comm.watch);
  }

  SYMLANE_DEVICE void endEpoch() {
    session_.confirmAlone();
    channel_.coop.sync();
    if (__builtin_expect(epoch_ / 2 % kEpochs == kEpochs - 1, 0)) wipeBuffer();
    epoch_++;
  }

 private:
  // The first tag has the epoch, the kind and the count; the second the epoch, the type, the operator and the root.
  // Calls of a larger count compare their signatures.
  static constexpr int kEpochBits = 9;
  static constexpr uint32_t kEpochs = 1 << kEpochBits, kMaxCount = (1 << 20) - 1;
  static_assert(2 * kEpochs == SessionState::kLlEpochMask + 1);
  static_assert(SYMLANE_MAX_LSA_SIZE <= 1 << 6 && SYMLANE_OP_SHIFT == SYMLANE_TYPE_SHIFT + 4);

  SYMLANE_DEVICE uint32_t tag(int half) const { return call_[half] | epoch_ / 2 % kEpochs; }

  // Half h of slot s is at h * nSlots + s, which keeps a wave's accesses contiguous.
  SYMLANE_DEVICE uint64_t* at(char* buffers, int slot, int half) const {
    const uint32_t index = (epoch_ % 2 * 2 + half) * channel_.handle.ll.nSlots + slot;
    return platform::globalPointer<uint64_t>(reinterpret_cast<uintptr_t>(buffers)) + index;
  }

  // A half publishes nothing but itself, so its store and load are relaxed.
  SYMLANE_DEVICE void write(char* buffers, int slot, uint64_t word) const {
    platform::storeRelaxed(at(buffers, slot, 0), uint64_t{tag(0)} << 32 | uint32_t(word));
    platform::storeRelaxed(at(buffers, slot, 1), uint64_t{tag(1)} << 32 | word >> 32);
  }

  // Before tags repeat, each buffer is zeroed, so that a slot left unused since cannot pass for new.
  SYMLANE_DEVICE void wipeBuffer() const {
    const Lane lane = channel_.lane();
    SYMLANE_NO_UNROLL
    for (int slot = lane.index; slot < 2 * int(channel_.handle.ll.nSlots); slot += lane.count)
      platform::storeRelaxed(at(buffers_.at(channel_.comm.lsaRank), slot, 0), 0);
    // The zeros land before any later word of ours, which is what lets a peer write here again.
    platform::releaseFence();
    channel_.coop.sync();
  }

  const Channel<Coop>& channel_;
  Session<Coop> session_;
  Strided buffers_{};
  uint32_t epoch_, call_[2];
  bool spellsCount_;
};

}  // namespace symlane::detail::coll
