// What the rest of GIN asks of the GDAKI back end. These functions are not inlined, so that a kernel holds one copy,
// however many calls it makes and whether or not it ever runs on such a NIC.
#pragma once

#include <symlane/detail/gdaki/post.h>

namespace symlane::detail::gdaki {

SYMLANE_DEVICE const symlaneGdakiNic& nicAt(uintptr_t address) {
  return *platform::globalPointer<symlaneGdakiNic>(address);
}

// The arguments are numbers, which travel in registers where a struct would not. `window`s are addresses of regions.
SYMLANE_OUTLINED void send(uintptr_t nicAddress, int peer, uint32_t context, uint32_t operation, uintptr_t remoteWindow,
                           uint64_t remoteOffset, uintptr_t localWindow, uint64_t localOffset, uint64_t bytes,
                           uint32_t counter, uintptr_t signalWindow, uint64_t signalOffset, uint64_t addend) {
  const symlaneGdakiNic& nic = nicAt(nicAddress);
  symlaneGdakiQueue* queue =
      follow(nic.queues) + (static_cast<uint32_t>(peer) * nic.lanes + (context & (nic.lanes - 1)));
  if (static_cast<uint32_t>(peer) >= nic.ranks || queue->entries == nullptr) {
    return platform::storeRelaxed(follow(nic.complaint), halves(peer, 1));
  }
  post(nic, *queue, peer,
       {operation,
        {remoteWindow, remoteOffset},
        {localWindow, localOffset},
        bytes,
        counter,
        {signalWindow, signalOffset},
        addend});
  // The get's position was taken before the release that marked its slot ready, and so before this. An
  // atomic operation's result lands as a get's data does.
  if ((operation & kOpcodeMask) >= SYMLANE_MLX5_OPCODE_READ) platform::addRelaxed<Scope::Device>(&queue->gets, 1);
}

// A completion says that a put has left and was acknowledged, or that a get's data has reached the NIC. The data may
// still be on the bus, and only a read through the same path pushes it into memory.
enum class Proof : uint32_t { GetsLanded, PutsDelivered };

// Waits until all that was sent to `peer`, or with -1 to anyone, is complete, on every context.
template <typename Limit>
SYMLANE_OUTLINED ncclResult_t settle(uintptr_t nicAddress, int peer, Proof proof, Limit deadline) {
  const symlaneGdakiNic& nic = nicAt(nicAddress);
  if (peer >= static_cast<int>(nic.ranks)) return ncclSuccess;
  const uint32_t first = peer < 0 ? 0 : peer * nic.lanes, last = peer < 0 ? nic.ranks * nic.lanes : first + nic.lanes;
  SYMLANE_NO_UNROLL
  for (uint32_t index = first; index < last; index++) {
    symlaneGdakiQueue& queue = follow(nic.queues)[index];
    const auto rank = static_cast<int>(index / nic.lanes);
    const uint32_t gets = current(queue.gets), provenGets = current(queue.provenGets);
    // Every get that was counted, and the proof of those that have one, has its position below this.
    platform::acquireFence<Scope::Device>();
    uint64_t end = current(queue.tail);
    const bool forGets = proof == Proof::GetsLanded;
    const bool needsProof = forGets ? gets != provenGets : end != current(queue.provenEnd);
    // First the queue as it is, so that a deadline holds even when it is full, and then the proof.
    SYMLANE_NO_UNROLL
    for (int round = 0; round < (needsProof ? 2 : 1); round++) {
      if (round == 1) {
        const uint32_t operation = forGets ? SYMLANE_MLX5_OPCODE_WRITE | SYMLANE_MLX5_FENCE : SYMLANE_MLX5_OPCODE_READ;
        end = post(nic, queue, rank, {operation, scratchOf(nic), scratchOf(nic), 1, 0, {}, 0});
        // Noted before it is complete, so that a retry waits for this proof rather than for ever new ones. A slower
        // thread may store an older value, which only costs another.
        if (forGets) platform::storeRelease<Scope::Device>(&queue.provenGets, gets);
        if (!forGets) platform::storeRelease<Scope::Device>(&queue.provenEnd, end);
      }
      const auto complete = [&](uint64_t& seen) {
        if (current(queue.done) < end) reap(nic, queue);
        seen = current(queue.done);
        return seen >= end;
      };
      const Awaited what{symlaneWaitFlush, SYMLANE_GIN_NETWORK_QUEUE, rank};
      const ncclResult_t result = waitUntil(follow(nic.watch), what, end, complete, deadline);
      if (result != ncclSuccess) return result;
    }
  }
  platform::acquireFence();
  return ncclSuccess;
}

// Brings the context's counters up to date.
SYMLANE_OUTLINED void count(uintptr_t nicAddress, uint32_t context) {
  const symlaneGdakiNic& nic = nicAt(nicAddress);
  SYMLANE_NO_UNROLL
  for (uint32_t index = context & (nic.lanes - 1); index < nic.ranks * nic.lanes; index += nic.lanes) {
    symlaneGdakiQueue& queue = follow(nic.queues)[index];
    if (current(queue.done) != current(queue.tail)) reap(nic, queue);
  }
}

}  // namespace symlane::detail::gdaki
