#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "../memory/page_table.h"
#include "queue.h"
#include "unit.h"

namespace amd_model {

// One GPU, as one process has it. Processes that share a GPU share only its memory.
class Gpu {
 public:
  explicit Gpu(unsigned index);

  Activity takeTurn();

  void addQueue(std::unique_ptr<Queue> queue);
  Queue* findQueue(uint32_t id);
  std::unique_ptr<Queue> removeQueue(uint32_t id);

  // The fences of packets. An MI300X needs them to cover everything even at agent scope, to join its dies.
  void acquire() { l2_.invalidate(); }
  void release();
  void invalidateL1Caches();
  void evict(std::span<const std::byte> range);

  // Explains, once, a hang that coarse-grained memory may be the cause of.
  void reportHeldWrites();

  const unsigned index;
  PageTable pages;
  std::deque<Unit> units;
  unsigned nextUnit = 0;  // work-groups go round the units

 private:
  L2Cache l2_;
  std::array<L2Cache, 8> l2OfDies_;
  std::vector<std::unique_ptr<Queue>> queues_;  // the highest priority first
  bool halted_ = false;
  bool reportedHeldWrites_ = false;
};

}  // namespace amd_model
