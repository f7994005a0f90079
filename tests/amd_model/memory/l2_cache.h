#pragma once

#include "../isa/isa.h"
#include "line_map.h"

namespace amd_model {

// An L2 cache. It is as unhelpful as the rules allow: it gives up a line only when it is told to or is full.
class L2Cache {
 public:
  // Whether a store goes on to memory, or stays here until a write-back.
  static bool writesThrough(Caching caching, isa::Scope scope);

  void read(const Place& place, isa::Scope scope, std::byte* to);
  void write(std::byte* line, const DirtyLine& written, bool through);
  // Gives the old value and the new.
  std::pair<uint64_t, uint64_t> atomic(const Place& place, isa::AtomicUpdate update, const isa::LaneData& operands);

  void writeBack();
  void invalidate();
  // Writes back and forgets the lines of memory that is about to go.
  void evict(std::span<const std::byte> range);

  bool holdsDeviceWideWrites() const;

 private:
  static constexpr size_t kCapacity = (1 << 20) / kLineBytes;

  void readPastCopies(const Place& place, std::byte* to);
  void updateCopy(const Place& place, const std::byte* from);
  void writeBackLine(std::byte* line);

  LineMap<DirtyLine> dirty_;
  // Of memory that is not local. They include the dirty bytes.
  LineMap<LineData> copies_;
};

}  // namespace amd_model
