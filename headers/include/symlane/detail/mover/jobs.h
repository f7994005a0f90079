// The kernels' end of a job queue. symlane/abi/mover.h has the protocol.
#pragma once

#include <symlane/abi/gin.h>
#include <symlane/detail/gin/copy.h>

namespace symlane::detail::mover {

using platform::Scope;

struct Job {
  uint64_t first, second;

  // Each word is written once a lap, so two words of the right lap are one whole job.
  SYMLANE_DEVICE bool isAt(uint32_t position) const {
    const uint32_t lap = position / SYMLANE_MOVER_DEPTH % 2;
    return first >> 63 == lap && second >> 63 == lap;
  }

  SYMLANE_DEVICE uint32_t kind() const { return static_cast<uint32_t>(first >> SYMLANE_MOVER_ADDRESS_BITS) % 8; }
  SYMLANE_DEVICE bool isOrdered() const { return (first >> SYMLANE_MOVER_ORDERED_SHIFT & 1) != 0; }
  SYMLANE_DEVICE uintptr_t to() const { return first % kAddresses; }
  SYMLANE_DEVICE uintptr_t from() const { return second % kAddresses; }
  SYMLANE_DEVICE uint64_t value() const { return second << 1 >> 1 | uint64_t{highBits()} << 63; }

  // Zero for all but a copy.
  SYMLANE_DEVICE uint32_t bytes() const {
    const auto low = static_cast<uint32_t>(second << 1 >> (SYMLANE_MOVER_ADDRESS_BITS + 1));
    return kind() == symlaneJobCopy ? low | highBits() << (63 - SYMLANE_MOVER_ADDRESS_BITS) : 0;
  }

 private:
  static constexpr uint64_t kAddresses = uint64_t{1} << SYMLANE_MOVER_ADDRESS_BITS;

  SYMLANE_DEVICE uint32_t highBits() const {
    return static_cast<uint32_t>(first << 1 >> (SYMLANE_MOVER_OPERAND_SHIFT + 1));
  }
};

struct JobQueue {
  symlaneMover* mover;
  uint32_t index;

  SYMLANE_DEVICE uint64_t* claim() const { return &mover->claims[index].word; }

  SYMLANE_DEVICE symlaneMoverHost* host() const {
    return platform::globalPointer<symlaneMoverHost>(
        platform::loadConstant(reinterpret_cast<const uintptr_t*>(&mover->host)));
  }

  // Relaxed. Acquire before doing the job.
  SYMLANE_DEVICE Job load(uint32_t position) const {
    const uint32_t slot = (2 * index + position % 2) * (SYMLANE_MOVER_DEPTH / 2) + position % SYMLANE_MOVER_DEPTH / 2;
    Job job{};
    platform::loadPairRelaxed(&jobs()[slot].first, job.first, job.second);
    return job;
  }

  // Tells the host that jobs are done. The release also serves the claim's next holder. Each receipt has a word
  // of its own, so those of successive holders may land in any order.
  SYMLANE_DEVICE void report(uint32_t position, uint32_t receipt) const {
    auto* const receipts = reinterpret_cast<uint32_t*>(jobs() + size_t{SYMLANE_MOVER_QUEUES} * SYMLANE_MOVER_DEPTH);
    platform::releaseFence();
    platform::storeRelaxed(receipts + (index * SYMLANE_MOVER_DEPTH + position % SYMLANE_MOVER_DEPTH), receipt);
  }

  // Gives the claim up, `count` jobs further on, and takes `marks` off its lower half.
  SYMLANE_DEVICE void leave(uint32_t count, uint32_t marks) const {
    platform::addRelaxed<Scope::Device>(claim(), (uint64_t{count} << 32) - marks);
  }

 private:
  SYMLANE_DEVICE Job* jobs() const { return reinterpret_cast<Job*>(host() + 1); }
};

// The old value. It releases and acquires.
SYMLANE_DEVICE uint64_t updateWord(uint64_t* word, const symlaneGinAtomic& atomic) {
  platform::releaseFence();
  const uint64_t old = atomic.kind == symlaneGinAtomicAdd ? platform::fetchAdd(word, atomic.value)
                       : atomic.kind == symlaneGinAtomicSwap
                           ? platform::exchange(word, atomic.value)
                           : platform::compareExchange(word, atomic.expected, atomic.value);
  platform::acquireFence();
  return old;
}

// This is part of every wait, so it has few registers for loads in flight. It first loads a byte of each sector, which
// brings a stretch into the nearest cache in one trip. An aligned word is one access, so that it is never seen torn.
SYMLANE_DEVICE void copyThroughCache(uintptr_t to, uintptr_t from, uint32_t bytes, gin::Share share) {
  constexpr uint32_t kSector = 32, kInFlight = 4;
  const uint32_t alignment = static_cast<uint32_t>(to | from) | bytes, stretch = share.threads * kInFlight * kSector;
  const uint32_t unit = alignment % 8 == 0 ? 8 : alignment % 4 == 0 ? 4 : 1;
  SYMLANE_NO_UNROLL
  for (uint32_t start = 0; start < bytes; start += stretch) {
    uint32_t seen = 0;
    SYMLANE_UNROLL
    for (uint32_t i = 0; i < kInFlight; i++)
      seen |= *platform::globalPointer<uint8_t>(from +
                                                min(start + (i * share.threads + share.thread) * kSector, bytes - 1));
    // Adds nothing, since no size has its top bit set, but a compiler drops loads whose values go unused.
    const uint32_t end = min(start + stretch, bytes) + (seen & platform::opaque(bytes) >> 31);
    SYMLANE_NO_UNROLL
    for (uint32_t at = start + share.thread * unit; at < end; at += share.threads * unit)
      gin::storeValue(to + at, gin::loadValue(from + at, unit), unit);
  }
}

// The threads of `share` all call this, and synchronise before the next job.
SYMLANE_DEVICE void doJob(Job job, gin::Share share) {
  if (job.kind() == symlaneJobCopy) return copyThroughCache(job.to(), job.from(), job.bytes(), share);
  if (share.thread != 0) return;
  auto* const word = platform::globalPointer<uint64_t>(job.to());
  const uint32_t kind = job.kind();
  if (kind == symlaneJobStore || kind == symlaneJobAdd) platform::releaseFence();
  if (kind == symlaneJobAdd) {
    platform::addRelaxed(word, job.value());
  } else if (kind == symlaneJobStore || kind == symlaneJobPut64) {
    platform::storeRelaxed(word, job.value());
  } else if (kind == symlaneJobPut32) {
    platform::storeRelaxed(platform::globalPointer<uint32_t>(job.to()), static_cast<uint32_t>(job.value()));
  } else if (kind == symlaneJobAtomic) {
    auto* const atomic = platform::globalPointer<symlaneGinAtomic>(job.from());
    atomic->value = updateWord(word, *atomic);
  }
}

}  // namespace symlane::detail::mover
