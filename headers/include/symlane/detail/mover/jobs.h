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

  // Tells the host that `count` jobs are done. The release also serves the claim's next holder. Each receipt has a word
  // of its own, so those of successive holders may land in any order.
  SYMLANE_DEVICE void report(uint32_t position, uint32_t count) const {
    auto* const receipts = reinterpret_cast<uint32_t*>(jobs() + size_t{SYMLANE_MOVER_QUEUES} * SYMLANE_MOVER_DEPTH);
    platform::releaseFence();
    platform::storeRelaxed(receipts + (index * SYMLANE_MOVER_DEPTH + position % SYMLANE_MOVER_DEPTH), count);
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

// This is part of every wait, so it spends few registers, and has the cache fetch a stretch in one trip instead.
SYMLANE_DEVICE void copyAlone(uintptr_t to, uintptr_t from, uint32_t bytes) {
  constexpr uint32_t kSector = 32, kStretch = 2048, kWords = kSector / sizeof(uint64_t);
  SYMLANE_NO_UNROLL
  for (uint32_t fetched = 0, at = 0, step = 0; at < bytes; at += step) {
    const uint32_t left = bytes - at, alignment = static_cast<uint32_t>(to | from) | at;
    SYMLANE_NO_UNROLL
    for (; fetched < bytes && fetched < at + kStretch; fetched += kSector) platform::prefetch(from + fetched);
    if (alignment % 8 == 0 && left >= kSector) {
      uint64_t words[kWords];
      SYMLANE_UNROLL
      for (uint32_t i = 0; i < kWords; i++) words[i] = platform::globalPointer<uint64_t>(from + at)[i];
      SYMLANE_UNROLL
      for (uint32_t i = 0; i < kWords; i++) platform::globalPointer<uint64_t>(to + at)[i] = words[i];
      step = kSector;
    } else {
      step = left < 8 ? left : alignment % 8 == 4 ? 4 : 8;
      gin::storeValue(to + at, gin::loadValue(from + at, step), step);
    }
  }
}

// One thread does all of a job.
SYMLANE_DEVICE void doAlone(Job job) {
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
  } else {
    copyAlone(job.to(), job.from(), job.bytes());
  }
}

}  // namespace symlane::detail::mover
