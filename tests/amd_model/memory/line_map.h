#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "line.h"

namespace amd_model {

// A hash table by the address of a line. Every line that a kernel writes passes through two of these, and
// std::unordered_map would allocate for each. Any change moves the entries.
template <typename Value>
class LineMap {
 public:
  struct Entry {
    std::byte* line;
    Value value;
  };

  const std::vector<Entry>& entries() const { return entries_; }

  Value* find(const std::byte* line) {
    if (entries_.empty()) return nullptr;
    const uint32_t slot = slots_[slotOf(line)];
    return slot == kFree ? nullptr : &entries_[slot].value;
  }

  // The line must be new.
  Value& add(std::byte* line, const Value& value) {
    if (2 * entries_.size() >= slots_.size()) grow();
    slots_[slotOf(line)] = entries_.size();
    return entries_.emplace_back(Entry{line, value}).value;
  }

  // The line must be there.
  void remove(const std::byte* line) {
    size_t hole = slotOf(line);
    const uint32_t index = slots_[hole];
    if (index + 1 != entries_.size()) {
      slots_[slotOf(entries_.back().line)] = index;
      entries_[index] = entries_.back();
    }
    entries_.pop_back();
    // Entries that were pushed past the hole move into it, or a search would stop short of them.
    for (size_t next = wrapped(hole + 1); slots_[next] != kFree; next = wrapped(next + 1)) {
      if (wrapped(next - homeOf(entries_[slots_[next]].line)) < wrapped(next - hole)) continue;
      slots_[hole] = slots_[next];
      hole = next;
    }
    slots_[hole] = kFree;
  }

  // `goes(line, value)` sees each entry once.
  template <typename Predicate>
  void removeIf(const Predicate& goes) {
    for (size_t index = entries_.size(); index-- > 0;) {
      if (goes(entries_[index].line, entries_[index].value)) remove(entries_[index].line);
    }
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;

  size_t wrapped(size_t slot) const { return slot & (slots_.size() - 1); }
  size_t homeOf(const std::byte* line) const {
    return wrapped(reinterpret_cast<uintptr_t>(line) / kLineBytes * 0x9e3779b97f4a7c15 >> 32);
  }

  // The line's, or the free one that it would take.
  size_t slotOf(const std::byte* line) const {
    size_t slot = homeOf(line);
    while (slots_[slot] != kFree && entries_[slots_[slot]].line != line) slot = wrapped(slot + 1);
    return slot;
  }

  void grow() {
    slots_.assign(std::max<size_t>(64, 2 * slots_.size()), kFree);
    for (size_t index = 0; index < entries_.size(); index++) slots_[slotOf(entries_[index].line)] = index;
  }

  std::vector<Entry> entries_;
  std::vector<uint32_t> slots_;  // indices of entries
};

}  // namespace amd_model
