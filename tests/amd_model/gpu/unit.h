#pragma once

#include <algorithm>
#include <optional>

#include "../base/settings.h"
#include "../memory/unit_memory.h"

namespace amd_model {

// What a work-group holds while it is on a unit.
struct Needs {
  unsigned waves;
  unsigned registers;  // for each lane of each wave
  unsigned ldsBytes;
};

// A compute unit or work-group processor, with its finite room.
class Unit {
 public:
  using WavesBySimd = std::array<unsigned, kSimdsPerUnit>;

  explicit Unit(L2Caches l2) : memory(l2), freeLdsBytes_(settings().chip.ldsBytesPerUnit) {
    freeSlots_.fill(settings().chip.wavesPerSimd);
    freeRegisters_.fill(settings().chip.registersPerSimd);
  }

  // Spreads the waves over the SIMDs, if there is room for all.
  std::optional<WavesBySimd> place(const Needs& needs) const {
    if (needs.ldsBytes > freeLdsBytes_) return std::nullopt;
    WavesBySimd room;
    for (unsigned simd = 0; simd < kSimdsPerUnit; simd++) {
      room[simd] = std::min(freeSlots_[simd], freeRegisters_[simd] / needs.registers);
    }
    WavesBySimd placed{};
    for (unsigned wave = 0; wave < needs.waves; wave++) {
      const auto emptiest = std::max_element(room.begin(), room.end());
      if (*emptiest == 0) return std::nullopt;
      --*emptiest;
      placed[emptiest - room.begin()]++;
    }
    return placed;
  }

  void occupy(const Needs& needs, const WavesBySimd& placed) {
    freeLdsBytes_ -= needs.ldsBytes;
    for (unsigned simd = 0; simd < kSimdsPerUnit; simd++) {
      freeSlots_[simd] -= placed[simd];
      freeRegisters_[simd] -= placed[simd] * needs.registers;
    }
  }

  void vacate(const Needs& needs, const WavesBySimd& placed) {
    freeLdsBytes_ += needs.ldsBytes;
    for (unsigned simd = 0; simd < kSimdsPerUnit; simd++) {
      freeSlots_[simd] += placed[simd];
      freeRegisters_[simd] += placed[simd] * needs.registers;
    }
  }

  UnitMemory memory;

 private:
  unsigned freeLdsBytes_;
  WavesBySimd freeSlots_;
  WavesBySimd freeRegisters_;
};

}  // namespace amd_model
