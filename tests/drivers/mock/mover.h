// The mover kernel's work, done by the model, so that each job's addresses are checked against its device's mappings.
#pragma once

#include <symlane/abi/mover.h>

#include <cstring>

#include "model.h"

namespace model {

template <typename T>
T& reachOne(int device, uintptr_t address) {
  return *reinterpret_cast<T*>(reach(device, address, sizeof(T)));
}

inline void doJob(int device, uint64_t first, uint64_t second) {
  constexpr uint64_t kAddresses = uint64_t{1} << SYMLANE_MOVER_ADDRESS_BITS;
  const uint64_t to = first % kAddresses, kind = first / kAddresses % 8;
  const uint64_t low = second << 1 >> 1, high = first << 1 >> (SYMLANE_MOVER_OPERAND_SHIFT + 1);
  const uint64_t value = low | high << 63;
  if (kind == symlaneJobCopy) {
    const size_t bytes = low / kAddresses | high << (63 - SYMLANE_MOVER_ADDRESS_BITS);
    std::memmove(reach(device, to, bytes), reach(device, low % kAddresses, bytes), bytes);
  } else if (kind == symlaneJobPut32) {
    reachOne<uint32_t>(device, to) = static_cast<uint32_t>(value);
  } else if (kind == symlaneJobPut64 || kind == symlaneJobStore) {
    reachOne<uint64_t>(device, to) = value;
  } else if (kind == symlaneJobAdd) {
    reachOne<uint64_t>(device, to) += value;
  } else {
    require(kind == symlaneJobCancelled, "the model does no atomic operations, which only kernels ask for");
  }
}

// Does the jobs that are there, and ends. The host's threads run meanwhile, hence the atomic accesses.
inline void runMover(int device, const symlaneMoverLaunch& launch, unsigned blocks) {
  auto& mover = reachOne<symlaneMover>(device, reinterpret_cast<uintptr_t>(launch.mover));
  auto& host = reachOne<symlaneMoverHost>(device, reinterpret_cast<uintptr_t>(mover.host));
  auto* const jobs = reinterpret_cast<uint64_t*>(&host + 1);
  auto* const receipts = reinterpret_cast<uint32_t*>(jobs + size_t{2} * SYMLANE_MOVER_QUEUES * SYMLANE_MOVER_DEPTH);
  for (size_t queue = launch.firstQueue; queue < launch.firstQueue + blocks; queue++) {
    for (uint64_t& claim = mover.claims[queue].word;; claim += uint64_t{1} << 32) {
      const size_t place = (claim >> 32) % SYMLANE_MOVER_DEPTH, lap = (claim >> 32) / SYMLANE_MOVER_DEPTH % 2;
      const uint64_t* const job = jobs + 2 * ((2 * queue + place % 2) * (SYMLANE_MOVER_DEPTH / 2) + place / 2);
      const uint64_t first = __atomic_load_n(job, __ATOMIC_ACQUIRE),
                     second = __atomic_load_n(job + 1, __ATOMIC_ACQUIRE);
      if (first >> 63 != lap || second >> 63 != lap) break;
      doJob(device, first, second);
      __atomic_store_n(receipts + (queue * SYMLANE_MOVER_DEPTH + place), 1, __ATOMIC_RELEASE);
    }
  }
  __atomic_store_n(&host.ended[launch.state], launch.number, __ATOMIC_RELEASE);
}

}  // namespace model
