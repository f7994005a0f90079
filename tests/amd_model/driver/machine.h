#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "../base/bell.h"
#include "../gpu/gpu.h"
#include "allocation.h"

namespace amd_model {

// All that the driver keeps for this process. One thread, the engine, gives turns to all of its GPUs, so ranks that
// are threads meet without the host's scheduler, and in an order that repeats.
class Machine {
 public:
  // An allocation, as the runtime names it.
  struct Handle {
    std::shared_ptr<Allocation> allocation;
    uint64_t address;  // where the KFD interface maps it
  };

  // Holds the engine still between two turns.
  class Locked {
   public:
    Locked();
    ~Locked();
    Machine* operator->() const { return &machine_; }
    Machine& operator*() const { return machine_; }

   private:
    Machine& machine_;
  };

  // Ends the engine's nap, since there may be work.
  static void wake();

  Gpu* findGpu(uint32_t id);
  void addQueue(Gpu& gpu, std::unique_ptr<Queue> queue);

  uint64_t addHandle(std::shared_ptr<Allocation> allocation, uint64_t address);
  const Handle* findHandle(uint64_t handle) const;
  // Takes its mappings with it.
  void removeHandle(uint64_t handle);
  // The one that the process has already, if it has.
  std::shared_ptr<Allocation> import(int dmaBuf) const;
  // What the process's own allocations and its imports leave of a GPU's memory.
  uint64_t freeVram(unsigned gpu) const;

  // A handle's offset in the device files, for mmap().
  static constexpr unsigned kOffsetShift = 36;

  std::deque<Gpu> gpus;

 private:
  Machine();
  static Machine& instance();
  [[noreturn]] void runEngine();
  Activity giveTurns();

  std::mutex lock_;
  std::atomic<unsigned> callers_{0};  // that hold the lock or want it
  Bell callerLeft_;
  std::map<uint64_t, Handle> handles_;
  uint64_t lastHandle_ = 0;
  uint32_t queuesMade_ = 0;
};

}  // namespace amd_model
