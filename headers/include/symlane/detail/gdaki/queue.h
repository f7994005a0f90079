// Moving a queue pair along: ringing its doorbell and reading its completions. symlane/abi/gdaki.h has the protocol.
// Neither call waits. A thread that finds another at the same work leaves it to that one, and comes back if it must.
#pragma once

#include <symlane/abi/gdaki.h>
#include <symlane/detail/wait.h>

namespace symlane::detail::gdaki {

SYMLANE_DEVICE uint32_t bigEndian(uint32_t value) { return platform::swapBytes(value); }

SYMLANE_DEVICE uint64_t bigEndian(uint64_t value) {
  return uint64_t{bigEndian(static_cast<uint32_t>(value))} << 32 | bigEndian(static_cast<uint32_t>(value >> 32));
}

// Everything here is in global memory, which the compiler cannot know of a pointer that it has loaded.
template <typename T>
SYMLANE_DEVICE T* follow(T* const& field) {
  return platform::globalPointer<T>(platform::loadConstant(reinterpret_cast<const uintptr_t*>(&field)));
}

template <typename T>
SYMLANE_DEVICE T current(const T& word) {
  return platform::loadRelaxed<Scope::Device>(&word);
}

SYMLANE_DEVICE bool tryLock(uint32_t& lock) {
  if (current(lock) != 0 || platform::compareExchange<Scope::Device>(&lock, 0, 1) != 0) return false;
  platform::acquireFence<Scope::Device>();
  return true;
}

SYMLANE_DEVICE void unlock(uint32_t& lock) { platform::storeRelease<Scope::Device>(&lock, 0); }

SYMLANE_DEVICE symlaneGdakiSlot& slotAt(const symlaneGdakiQueue& queue, uint64_t position) {
  return follow(queue.slots)[position & queue.slotMask];
}

SYMLANE_DEVICE uint64_t* entryAt(const symlaneGdakiQueue& queue, uint64_t position) {
  return reinterpret_cast<uint64_t*>(follow(queue.entries) + (position & queue.entryMask));
}

// Hands the NIC every entry that is ready and has only ready ones before it.
SYMLANE_DEVICE void ring(symlaneGdakiQueue& queue) {
  if (!tryLock(queue.ringing)) return;
  const uint64_t first = current(queue.rung);
  uint64_t end = first;
  SYMLANE_NO_UNROLL
  while (current(slotAt(queue, end).ready) == static_cast<uint32_t>(end + 1)) end++;
  if (end != first) {
    // Takes over what the entries' authors released, their source data too, and passes it on to the NIC.
    platform::acquireFence<Scope::Device>();
    const uint64_t head = platform::loadRelaxed(entryAt(queue, end - 1));
    platform::storeRelease(follow(queue.entryRecord), bigEndian(static_cast<uint32_t>(end) & 0xffff));
    // The NIC reads the record when the doorbell rings, so the record goes first.
    if (queue.doorbell != nullptr) platform::storeRelease(follow(queue.doorbell), head);
    platform::storeRelaxed<Scope::Device>(&queue.rung, end);
  }
  unlock(queue.ringing);
}

// Moves `done` past what the NIC has completed, and counts it. An error stays unread: the host finds it there and ends
// all waits, so nothing after it is ever taken for complete.
SYMLANE_DEVICE void reap(const symlaneGdakiNic& nic, symlaneGdakiQueue& queue) {
  if (!tryLock(queue.reaping)) return;
  const uint32_t readBefore = current(queue.completionsRead);
  uint32_t read = readBefore;
  uint64_t done = current(queue.done);
  SYMLANE_NO_UNROLL
  for (;; read++) {
    const symlaneMlx5Completion& next = follow(queue.completions)[read & ((1U << queue.completionShift) - 1)];
    const uint32_t last = bigEndian(platform::loadRelaxed(&next.indexKindLap));
    if ((last >> 4 & 15) != SYMLANE_MLX5_COMPLETION_SUCCESS || ((last ^ read >> queue.completionShift) & 1) != 0) break;
    platform::acquireFence();
    // A completion stands for its own entry and all before it, of which there are fewer than 2^16.
    SYMLANE_NO_UNROLL
    for (const uint64_t end = done + (((last >> 16) - done) & 0xffff) + 1; done != end; done++) {
      const uint32_t counter = current(slotAt(queue, done).counter);
      if (counter == 0) continue;
      platform::releaseFence<Scope::Device>();
      platform::addRelaxed<Scope::Device>(follow(nic.counters) + (counter - 1), 1);
    }
  }
  if (read != readBefore) {
    platform::storeRelaxed(follow(queue.completionRecord), bigEndian(read & SYMLANE_MLX5_COMPLETION_COUNT_MASK));
    platform::storeRelaxed<Scope::Device>(&queue.completionsRead, read);
    platform::storeRelease<Scope::Device>(&queue.done, done);
  }
  unlock(queue.reaping);
}

}  // namespace symlane::detail::gdaki
