// What an instruction can read and change.
#pragma once

#include <optional>

#include "bits.h"
#include "isa.h"

namespace amd_model::isa {

constexpr unsigned kMaxLanes = 64;

// One vector register. A value of 64 bits is in two consecutive rows.
struct alignas(64) Row {
  u32 lanes[kMaxLanes];

  u32& operator[](size_t lane) { return lanes[lane]; }
  u32 operator[](size_t lane) const { return lanes[lane]; }
};

// Places among the scalar registers. With kZero and kDiscard, an operand of any width is read and written alike.
constexpr unsigned kFlatScratch = 102, kVcc = 106, kTrapTemporaries = 108, kM0 = 124, kExec = 126;
constexpr unsigned kScc = 128, kZero = 129, kDiscard = 130, kScalarPlaces = 131;

// Accumulation registers come after the last possible vector register.
constexpr unsigned kFirstAccumulator = 256;

// Fields of the MODE register.
constexpr u32 kRoundingModes = 0x0f, kDenormalModes = 0xf0, kIndexingMode = 1u << 27;
// Rounding to nearest, and denormals kept.
constexpr u32 kUsualMode = kDenormalModes;

struct Machine {
  std::array<u32, kScalarPlaces> s{};
  Row* v = nullptr;
  unsigned vectorRegisters = 0;
  u64 allLanes = 0;
  u64 pc = 0;  // of the instruction after the one that is running
  u32 mode = kUsualMode;
  std::optional<Stop> stop;
  u32 stopCode = 0;
  std::span<std::byte> lds;
  std::span<std::byte> scratch;  // lane after lane
  u32 scratchPerLane = 0;
  MemoryPort* memory = nullptr;

  u64 exec() const { return join(s[kExec], s[kExec + 1]) & allLanes; }
  u64 vcc() const { return join(s[kVcc], s[kVcc + 1]) & allLanes; }

  // These three throw a Fault where a GPU would read zero or drop the write, since no right program goes there.
  Row& indexedRow(u64 index) const {
    if (index >= vectorRegisters) outOfRange("vector register", index, vectorRegisters);
    return v[index];
  }

  std::byte* ldsAt(u32 address, u32 bytes) const {
    if (u64{address} + bytes > lds.size()) outOfRange("LDS address", address, lds.size());
    return lds.data() + address;
  }

  std::byte* scratchAt(unsigned lane, u32 address, u32 bytes) const {
    if (u64{address} + bytes > scratchPerLane) outOfRange("scratch address", address, scratchPerLane);
    return scratch.data() + size_t{lane} * scratchPerLane + address;
  }

  [[noreturn]] static void outOfRange(const char* what, u64 place, u64 size);
};

}  // namespace amd_model::isa
