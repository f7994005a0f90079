#pragma once

#include <vector>

#include "unit_memory.h"

namespace amd_model {

// A wave's stores and write-backs that have not completed.
//
// They complete only when the wave waits for them, sleeps or ends, or after some turns. Then the newest goes first,
// and the wave stalls while the other waves of the process get turns in which to see that one without the rest.
class LateStores {
 public:
  explicit LateStores(UnitMemory& unit) : unit_(unit) {}

  // Every vector memory instruction is counted before it is added.
  void count(isa::Counter counter) { issued_[static_cast<size_t>(counter)]++; }
  void addStore(isa::Counter counter, std::span<std::byte* const> lines);
  void addWriteBack(isa::Scope scope);
  // Something of the wave's has become visible before the operations here.
  void stallAsOvertaken();

  void wait(isa::Counter counter, unsigned outstanding);
  void waitForAll();

  void passTurn();
  bool stalls() const { return turnsToStall_ > 0; }
  bool empty() const { return operations_.empty(); }

 private:
  struct Operation {
    isa::Counter counter;
    uint64_t number;
    size_t firstLine;
    size_t lines;      // none for a write-back
    isa::Scope scope;  // of a write-back
    bool due = false;
  };

  void completeSomeThatAreDue();

  UnitMemory& unit_;
  std::vector<Operation> operations_;  // oldest first
  std::vector<std::byte*> lines_;
  std::array<uint64_t, 3> issued_{};
  unsigned age_ = 0;
  unsigned completedAlone_ = 0;
  unsigned turnsToStall_ = 0;
  uint64_t stallUntil_ = 0;
};

}  // namespace amd_model
