#pragma once

#include "l1_cache.h"
#include "l2_cache.h"

namespace amd_model {

// A gfx942 may have one L2 cache or one for each die, and code must be right for both. The model takes the worse of
// each: local memory is cached in each die, so that agent scope needs a write-back, and all else in one cache for the
// GPU, so that agent scope does nothing for a peer.
struct L2Caches {
  L2Cache& ofDie;
  L2Cache& ofGpu;

  L2Cache& of(Caching caching) const { return caching == Caching::Local ? ofDie : ofGpu; }
};

// What lies between a unit's waves and the L2 cache: the vector and scalar L1 caches, and the stores on their way. The
// unit's own waves see a store at once, since a work-group needs no fence. Others see it once it has landed.
class UnitMemory {
 public:
  explicit UnitMemory(L2Caches l2) : l2_(l2) {}

  void load(const Place& place, isa::Scope scope, std::byte* to);
  void loadScalar(const Place& place, std::byte* to);
  void store(const Place& place, isa::Scope scope, const std::byte* from);
  // Gives the old value and the new.
  std::pair<uint64_t, uint64_t> atomic(const Place& place, isa::AtomicUpdate update, const isa::LaneData& operands);

  // Completes whatever stores to the line are on their way.
  void land(std::byte* line);

  void writeBack(isa::Scope scope);
  void invalidate(isa::Scope scope);
  void invalidateScalar() { scalar_.invalidate(); }
  void evict(std::span<const std::byte> range);

 private:
  struct Stores {
    DirtyLine written;
    bool through = false;
  };

  void landAll();

  const L2Caches l2_;
  L1Cache vector_;
  L1Cache scalar_;
  LineMap<Stores> onTheirWay_;
  // Neighbouring lanes mostly store to one line.
  const std::byte* latestLine_ = nullptr;
  Stores* latest_ = nullptr;
};

}  // namespace amd_model
