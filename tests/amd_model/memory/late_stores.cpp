#include "late_stores.h"

#include <algorithm>

#include "../base/clock.h"

namespace amd_model {
namespace {

// Enough for a wave that polls to see a flag, pass a block barrier and read the data.
constexpr unsigned kTurnsOfAStall = 4;
constexpr unsigned kTurnsUntilDue = 8;
// A flag is among the last stores before a wait. Completing more of them one by one would only cost time.
constexpr unsigned kCompletedAlone = 2;
// Correct code hardly ever overtakes a write-back, so this stall can be long enough for another process to look.
constexpr uint64_t kTimeOfALongStall = 5 * kMillisecond;
constexpr unsigned kTurnsOfALongStall = 100;

}  // namespace

void LateStores::addStore(isa::Counter counter, std::span<std::byte* const> lines) {
  operations_.push_back(
      {counter, issued_[static_cast<size_t>(counter)], lines_.size(), lines.size(), isa::Scope::Wave});
  lines_.insert(lines_.end(), lines.begin(), lines.end());
}

void LateStores::addWriteBack(isa::Scope scope) {
  operations_.push_back({isa::Counter::Vector, issued_[static_cast<size_t>(isa::Counter::Vector)], 0, 0, scope});
}

void LateStores::stallAsOvertaken() {
  if (empty()) return;
  const bool writesBack =
      std::any_of(operations_.begin(), operations_.end(), [](const Operation& one) { return one.lines == 0; });
  turnsToStall_ = writesBack ? kTurnsOfALongStall : kTurnsOfAStall;
  stallUntil_ = writesBack ? nanoseconds() + kTimeOfALongStall : 0;
}

void LateStores::wait(isa::Counter counter, unsigned outstanding) {
  const uint64_t issued = issued_[static_cast<size_t>(counter)];
  for (Operation& operation : operations_) {
    operation.due |= operation.counter == counter && operation.number + outstanding <= issued;
  }
  if (!stalls()) completeSomeThatAreDue();
}

void LateStores::waitForAll() {
  for (Operation& operation : operations_) operation.due = true;
  if (!stalls()) completeSomeThatAreDue();
}

void LateStores::passTurn() {
  if (stalls()) {
    if (stallUntil_ != 0 && nanoseconds() < stallUntil_) return;
    stallUntil_ = 0;
    if (--turnsToStall_ == 0) completeSomeThatAreDue();
  } else if (!empty() && ++age_ > kTurnsUntilDue) {
    waitForAll();
  }
}

void LateStores::completeSomeThatAreDue() {
  bool alone = completedAlone_ < kCompletedAlone;
  bool completedOne = false;
  for (size_t index = operations_.size(); index-- > 0;) {
    const Operation& operation = operations_[index];
    if (!operation.due) continue;
    if (alone && completedOne) {
      completedAlone_++;
      stallAsOvertaken();
      return;
    }
    for (std::byte* line : std::span(lines_).subspan(operation.firstLine, operation.lines)) unit_.land(line);
    if (operation.lines == 0) {
      // This lands the older stores too.
      unit_.writeBack(operation.scope);
      alone = false;
    }
    operations_.erase(operations_.begin() + static_cast<ptrdiff_t>(index));
    completedOne = true;
  }
  completedAlone_ = 0;
  if (empty()) {
    age_ = 0;
    lines_.clear();
  }
  // A later load must not pass these stores in the host's own store buffer.
  if (completedOne) __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

}  // namespace amd_model
