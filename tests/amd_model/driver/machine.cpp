#include "machine.h"

#include <pthread.h>

#include <csignal>
#include <set>
#include <thread>

#include "../base/report.h"

namespace amd_model {
namespace {

// While waves only poll, the engine gives turns for this long and then naps for a share of the time since the last
// progress. So a wait for another process takes little longer than it must, and a long one costs little.
constexpr uint64_t kPollingBetweenNaps = 15 * kMicrosecond;
constexpr uint64_t kShareOfANap = 4;
constexpr uint64_t kShortestNap = 20 * kMicrosecond;
constexpr uint64_t kLongestNap = kMillisecond;
constexpr uint64_t kSuspectedHang = 10 * kSecond;

constinit Bell engineBell;

}  // namespace

Machine::Locked::Locked() : machine_(instance()) {
  machine_.callers_++;
  machine_.lock_.lock();
}

Machine::Locked::~Locked() {
  machine_.lock_.unlock();
  machine_.callers_--;
  machine_.callerLeft_.ring();
}

Machine::Machine() {
  for (unsigned gpu = 0; gpu < settings().gpus; gpu++) gpus.emplace_back(gpu);
}

// Never destroyed, since kernels may run while the process exits.
Machine& Machine::instance() {
  static Machine& machine = *new Machine;
  return machine;
}

void Machine::wake() { engineBell.ring(); }

Gpu* Machine::findGpu(uint32_t id) { return gpuOfId(id) < gpus.size() ? &gpus[gpuOfId(id)] : nullptr; }

void Machine::addQueue(Gpu& gpu, std::unique_ptr<Queue> queue) {
  if (queuesMade_ == 0) {
    // Or else the runtime would spin on its first copy while the engine loads LLVM.
    try {
      isa::prepare(settings().chip.target);
    } catch (const isa::Fault& fault) {
      giveUp("%s", fault.what());
    }
    std::thread(&Machine::runEngine, this).detach();
  }
  queue->id = queuesMade_++;
  gpu.addQueue(std::move(queue));
}

uint64_t Machine::addHandle(std::shared_ptr<Allocation> allocation, uint64_t address) {
  handles_.emplace(++lastHandle_, Handle{std::move(allocation), address});
  return lastHandle_;
}

const Machine::Handle* Machine::findHandle(uint64_t handle) const {
  const auto found = handles_.find(handle);
  return found == handles_.end() ? nullptr : &found->second;
}

void Machine::removeHandle(uint64_t handle) {
  const auto removed = handles_.extract(handle);
  const auto& allocation = removed.mapped().allocation;
  for (Gpu& gpu : gpus) {
    gpu.pages.unmapAll(handle);
    if (allocation.use_count() == 1) gpu.evict(allocation->memory);
  }
}

std::shared_ptr<Allocation> Machine::import(int dmaBuf) const {
  auto imported = Allocation::fromDmaBuf(dmaBuf);
  for (const auto& [number, handle] : handles_) {
    if (imported && handle.allocation->inode == imported->inode) return handle.allocation;
  }
  return imported;
}

uint64_t Machine::freeVram(unsigned gpu) const {
  std::set<const Allocation*> counted;
  uint64_t used = 0;
  for (const auto& [number, handle] : handles_) {
    const Allocation& allocation = *handle.allocation;
    if (allocation.isVram() && allocation.gpu == gpu && counted.insert(&allocation).second) {
      used += allocation.memory.size();
    }
  }
  return kVramBytes - std::min(used, kVramBytes);
}

Activity Machine::giveTurns() {
  // A mutex alone would let the engine take it again and again.
  for (uint32_t left = callerLeft_.rings(); callers_ > 0; left = callerLeft_.rings()) {
    callerLeft_.napUnlessRungSince(left, kSecond);
  }
  const std::lock_guard held(lock_);
  Activity activity = Activity::None;
  for (Gpu& gpu : gpus) activity |= gpu.takeTurn();
  return activity;
}

void Machine::runEngine() {
  pthread_setname_np(pthread_self(), "amd-model");
  // The program's signals are not for its GPU.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);

  uint64_t idleSince = 0;
  uint64_t awakeSince = 0;
  for (;;) {
    const uint32_t rings = engineBell.rings();
    const Activity activity = giveTurns();
    if (activity == Activity::Progress) {
      idleSince = 0;
      continue;
    }
    const uint64_t now = nanoseconds();
    if (idleSince == 0) idleSince = awakeSince = now;
    if (activity == Activity::Polling && now - awakeSince < kPollingBetweenNaps) continue;
    if (activity == Activity::Polling && now - idleSince > kSuspectedHang) {
      const std::lock_guard held(lock_);
      for (Gpu& gpu : gpus) gpu.reportHeldWrites();
    }
    engineBell.napUnlessRungSince(rings, std::clamp((now - idleSince) / kShareOfANap, kShortestNap, kLongestNap));
    awakeSince = nanoseconds();
  }
}

}  // namespace amd_model
