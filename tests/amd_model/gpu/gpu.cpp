#include "gpu.h"

#include "../base/report.h"
#include "events.h"

namespace amd_model {

Gpu::Gpu(unsigned index) : index(index) {
  for (unsigned unit = 0; unit < settings().units; unit++)
    units.emplace_back(L2Caches{l2OfDies_[unit % l2OfDies_.size()], l2_});
}

Activity Gpu::takeTurn() {
  Activity activity = Activity::None;
  if (halted_) return activity;
  try {
    for (const auto& queue : queues_) {
      if (!queue->suspended) activity |= queue->takeTurn();
    }
  } catch (const isa::Fault& fault) {
    if (pages.fault() == nullptr) giveUp("GPU %u: %s", index, fault.what());
    // As the driver does, stop the process's queues and leave the rest to the runtime.
    report("GPU %u: %s", index, fault.what());
    halted_ = true;
    events().raiseMemoryFault({idOfGpu(index), pages.fault()->address, pages.fault()->readOnly});
  }
  return activity;
}

void Gpu::addQueue(std::unique_ptr<Queue> queue) {
  const auto isLower = [&](const auto& other) { return other->priority < queue->priority; };
  const auto before = std::find_if(queues_.begin(), queues_.end(), isLower);
  queues_.insert(before, std::move(queue));
}

Queue* Gpu::findQueue(uint32_t id) {
  const auto found = std::find_if(queues_.begin(), queues_.end(), [&](const auto& queue) { return queue->id == id; });
  return found == queues_.end() ? nullptr : found->get();
}

std::unique_ptr<Queue> Gpu::removeQueue(uint32_t id) {
  const auto found = std::find_if(queues_.begin(), queues_.end(), [&](const auto& queue) { return queue->id == id; });
  std::unique_ptr<Queue> queue = std::move(*found);
  queues_.erase(found);
  return queue;
}

void Gpu::release() {
  for (L2Cache& cache : l2OfDies_) cache.writeBack();
  l2_.writeBack();
}

void Gpu::invalidateL1Caches() {
  for (Unit& unit : units) {
    unit.memory.invalidate(isa::Scope::Agent);
    unit.memory.invalidateScalar();
  }
}

void Gpu::evict(std::span<const std::byte> range) {
  for (Unit& unit : units) unit.memory.evict(range);
  for (L2Cache& cache : l2OfDies_) cache.evict(range);
  l2_.evict(range);
}

void Gpu::reportHeldWrites() {
  if (reportedHeldWrites_ || !l2_.holdsDeviceWideWrites()) return;
  reportedHeldWrites_ = true;
  report("GPU %u: its waves only poll, and its L2 cache holds writes to coarse-grained memory of a peer or the host",
         index);
}

}  // namespace amd_model
