// Turning a transfer and a signal into a queue pair's entries.
#pragma once

#include <symlane/abi/gin.h>
#include <symlane/detail/gdaki/queue.h>

namespace symlane::detail::gdaki {

// A byte of a window, on whichever rank.
struct Place {
  uintptr_t regions;
  uint64_t offset;

  SYMLANE_DEVICE const symlaneGdakiRegion& on(uint32_t rank) const {
    // Opaque, because nvcc does not terminate once it sees that this may be a constant null.
    return platform::globalPointer<symlaneGdakiRegion>(platform::opaque(regions))[rank];
  }
};

struct Work {
  // An opcode, with SYMLANE_MLX5_FENCE and SYMLANE_MLX5_INLINE as wanted. An inline write's value is `local.offset`.
  uint32_t operation;
  Place remote, local;
  uint64_t bytes;    // zero for a signal alone
  uint32_t counter;  // as in a slot
  Place signal;      // without regions for a transfer alone; the offset is then what a compare-and-swap expects
  uint64_t addend;   // or what a compare-and-swap stores
};

constexpr uint32_t kOpcodeMask = 0x1f;

SYMLANE_DEVICE Place scratchOf(const symlaneGdakiNic& nic) {
  return {reinterpret_cast<uintptr_t>(nic.resources), nic.scratch};
}

SYMLANE_DEVICE uint64_t halves(uint32_t first, uint32_t second) { return uint64_t{second} << 32 | first; }

// Writes the entry for the next piece of `work`, and takes that piece off it.
SYMLANE_DEVICE void fill(const symlaneGdakiNic& nic, symlaneGdakiQueue& queue, int peer, uint64_t position,
                         Work& work) {
  static_assert(offsetof(symlaneMlx5Entry, remoteAddress) == 16 && offsetof(symlaneMlx5Entry, data) == 32);
  if (work.bytes == 0) {
    work = {SYMLANE_MLX5_OPCODE_ADD, work.signal, scratchOf(nic), sizeof(uint64_t), 0, {}, work.addend};
  }
  const bool atomic = (work.operation & kOpcodeMask) >= SYMLANE_MLX5_OPCODE_COMPARE_AND_SWAP;
  const uint64_t longest = uint64_t{1} << nic.pieceShift;
  const auto bytes = static_cast<uint32_t>(work.bytes < longest ? work.bytes : longest);
  work.bytes -= bytes;
  const uint32_t counter = work.bytes == 0 ? work.counter : 0;
  // A signal's completion serves for the put before it.
  const bool covered = work.bytes == 0 && work.signal.regions != 0 && counter == 0;
  const uint32_t flags = (work.operation & SYMLANE_MLX5_FENCE) | (covered ? 0 : SYMLANE_MLX5_WANTS_COMPLETION);
  const uint32_t index = static_cast<uint32_t>(position) & 0xffff;

  uint64_t* entry = entryAt(queue, position);
  platform::storePairRelaxed(entry,
                             halves(bigEndian(index << 8 | (work.operation & kOpcodeMask)),
                                    bigEndian(queue.pairNumber << 8 | (atomic ? 4 : 3))),
                             bigEndian(flags));
  const symlaneGdakiRegion& remote = work.remote.on(peer);
  platform::storePairRelaxed(entry + 2, bigEndian(remote.address + work.remote.offset), bigEndian(remote.remoteKey));
  if (atomic) platform::storePairRelaxed(entry + 4, bigEndian(work.addend), bigEndian(work.signal.offset));
  if ((work.operation & SYMLANE_MLX5_INLINE) != 0) {
    const uint64_t value = work.local.offset;
    platform::storePairRelaxed(entry + 4, halves(bigEndian(SYMLANE_MLX5_INLINE | bytes), static_cast<uint32_t>(value)),
                               value >> 32);
  } else {
    const symlaneGdakiRegion& local = work.local.on(nic.rank);
    platform::storePairRelaxed(entry + (atomic ? 6 : 4), halves(bigEndian(bytes), bigEndian(local.localKey)),
                               bigEndian(local.address + work.local.offset));
  }
  work.remote.offset += bytes;
  work.local.offset += bytes;

  symlaneGdakiSlot& slot = slotAt(queue, position);
  platform::storeRelaxed<Scope::Device>(&slot.counter, counter);
  // Device scope is enough here, as whoever rings releases to the system.
  platform::storeRelease<Scope::Device>(&slot.ready, static_cast<uint32_t>(position + 1));
}

// Returns once the NIC has been told of `work`, or the communicator has failed, with the position after its entries.
//
// Both room and the doorbell may depend on another lane of the wave having filled its entry. So lanes fill and ring
// inside the loop that waits, and leave it together.
SYMLANE_DEVICE uint64_t post(const symlaneGdakiNic& nic, symlaneGdakiQueue& queue, int peer, Work work) {
  const platform::LaneMask lanes = platform::activeLanes();
  const uint64_t pieces = (work.bytes + (uint64_t{1} << nic.pieceShift) - 1) >> nic.pieceShift;
  const uint32_t count = static_cast<uint32_t>(pieces) + (work.signal.regions != 0 ? 1 : 0);
  uint64_t position = platform::fetchAdd<Scope::Device>(&queue.tail, count);
  const uint64_t end = position + count;
  const Awaited what{symlaneWaitQueue, SYMLANE_GIN_NETWORK_QUEUE, peer};
  WaitTracker tracker;
  bool waiting = true;
  SYMLANE_NO_UNROLL
  for (uint32_t spins = 0;; spins++) {
    // The stores depend on this test, so they cannot overtake the reading of the slot's last use.
    const uint64_t done = current(queue.done);
    SYMLANE_NO_UNROLL
    while (waiting && position != end && position - done <= queue.slotMask) fill(nic, queue, peer, position++, work);
    platform::syncLanes(lanes);
    if (waiting) {
      ring(queue);
      waiting = current(queue.rung) < end;
    }
    if (platform::ballot(lanes, waiting) == 0) break;
    if (waiting && position != end) reap(nic, queue);
    if (waiting && spins % platform::kSpinsPerBurst == platform::kSpinsPerBurst - 1 &&
        tracker.look(follow(nic.watch), what, end - queue.slotMask - 1, done)) {
      waiting = false;
      tracker = WaitTracker();  // the slot stays claimed, as in waitUntil
    }
    platform::relax(spins == 0);
  }
  tracker.end(follow(nic.watch), what);
  return end;
}

}  // namespace symlane::detail::gdaki
