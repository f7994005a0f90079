#pragma once

#include <cstdint>
#include <vector>

#include "activity.h"

namespace amd_model {

// A ring of packets that the runtime writes. The model polls the write index, and so needs no doorbell.
class Queue {
 public:
  struct Ring {
    uint64_t address;
    uint64_t bytes;
    uint64_t* readIndex;
    const uint64_t* writeIndex;
  };

  virtual ~Queue() = default;

  // Does what it can without waiting.
  virtual Activity takeTurn() = 0;

  uint32_t id = 0;
  uint32_t priority = 0;
  bool suspended = false;
  std::vector<uint32_t> computeUnitMask;  // empty for all
};

}  // namespace amd_model
