#pragma once

#include "late_stores.h"
#include "page_table.h"

namespace amd_model {

// One wave's way through the page table and the caches. It also notices when the wave does nothing but poll.
class WavePort final : public isa::MemoryPort {
 public:
  WavePort(PageTable& pages, UnitMemory& unit);

  void load(const isa::Access& access) override;
  void store(const isa::Access& access) override;
  void atomic(const isa::Access& access, isa::AtomicUpdate update) override;
  void loadScalar(uint64_t address, std::span<uint32_t> words) override;
  void writeBack(isa::Scope scope) override;
  void invalidate(isa::Scope scope) override;
  void invalidateScalar() override;
  void wait(isa::Counter counter, unsigned outstanding) override;
  size_t fetch(uint64_t address, std::span<std::byte> bytes) override;
  uint64_t realTime() override;

  LateStores& lateStores() { return late_; }

  void startTurn();
  bool wroteThisTurn() const { return wrote_; }
  bool polledThisTurn() const { return repeats_ > 0; }

 private:
  // Calls `visit(place, bytes before it)` for each line that the bytes touch.
  template <typename Visit>
  void forEachPlace(uint64_t address, size_t bytes, Use use, const Visit& visit);
  void noteRead(const isa::Access& access);

  PageTable& pages_;
  UnitMemory& unit_;
  LateStores late_;
  const bool caches_;

  std::array<uint64_t, 4> latestReads_{};  // hashes of addresses and values
  unsigned reads_ = 0;
  unsigned repeats_ = 0;
  bool wrote_ = false;
};

}  // namespace amd_model
