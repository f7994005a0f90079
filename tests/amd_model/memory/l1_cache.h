#pragma once

#include <memory>

#include "line.h"

namespace amd_model {

// A direct-mapped cache of 32 KiB that holds only clean lines. Nothing from outside its unit updates them.
class L1Cache {
 public:
  // On a miss, calls `fill(data)` for the whole line.
  template <typename Fill>
  void read(const Place& place, std::byte* to, const Fill& fill) {
    if (!data_) data_ = std::make_unique_for_overwrite<LineData[]>(kLines);
    const size_t slot = slotOf(place);
    if (tags_[slot] != place.line()) {
      fill(data_[slot].data());
      tags_[slot] = place.line();
      empty_ = false;
    }
    copyUntorn(to, &data_[slot][place.offset()], place.bytes);
  }

  void update(const Place& place, const std::byte* from) {
    const size_t slot = slotOf(place);
    if (tags_[slot] == place.line()) copyUntorn(&data_[slot][place.offset()], from, place.bytes);
  }

  void invalidate() {
    if (!empty_) tags_.fill(nullptr);
    empty_ = true;
  }

  void evict(std::span<const std::byte> range) {
    if (empty_) return;
    for (auto& tag : tags_) {
      if (isWithin(tag, range)) tag = nullptr;
    }
  }

 private:
  static constexpr size_t kLines = 256;

  static size_t slotOf(const Place& place) { return reinterpret_cast<uintptr_t>(place.start) / kLineBytes % kLines; }

  std::array<const std::byte*, kLines> tags_{};
  std::unique_ptr<LineData[]> data_;
  bool empty_ = true;
};

}  // namespace amd_model
