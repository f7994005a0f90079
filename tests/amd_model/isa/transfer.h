// What loads, stores and atomics have in common, whichever memory they reach.
#pragma once

#include <cstring>
#include <string_view>

#include "state.h"

namespace amd_model::isa {

// How a lane's bytes lie in its registers.
struct Transfer {
  enum class Half { Both, Low, High };

  u32 bytes = 0;
  bool isSigned = false;
  Half half = Half::Both;

  // From the end of an instruction's name in either target's spelling, such as `sbyte_d16_hi` or `d16_hi_i8`.
  static std::optional<Transfer> named(std::string_view name);

  void toRegisters(const LaneData* data, Row* rows, u64 lanes) const;
  void fromRegisters(const Row* rows, LaneData* data, u64 lanes) const;
};

// Faster than a call of memcpy.
inline void copyLane(void* to, const void* from, u32 bytes) {
  switch (bytes) {
    case 4:
      std::memcpy(to, from, 4);
      break;
    case 8:
      std::memcpy(to, from, 8);
      break;
    case 16:
      std::memcpy(to, from, 16);
      break;
    default:
      std::memcpy(to, from, bytes);
  }
}

struct Atomic {
  AtomicUpdate update;
  u32 bytes;
  u32 operandCount;

  // As gfx1100 spells it for global memory, such as `min_i32`.
  static std::optional<Atomic> named(std::string_view name);

  // For LDS and scratch, which only one thread reaches. It leaves the old value in `data`.
  void applyTo(std::byte* place, LaneData& data) const;
};

}  // namespace amd_model::isa
