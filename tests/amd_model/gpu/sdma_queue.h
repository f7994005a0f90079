#pragma once

#include "gpu.h"

namespace amd_model {

// A queue of a copy engine. It goes through its GPU's page table and past all caches, so it reads what a kernel has
// written only after a release.
class SdmaQueue final : public Queue {
 public:
  SdmaQueue(Gpu& gpu, const Ring& ring) : gpu_(gpu), ring_(ring) {}

  Activity takeTurn() override;

 private:
  // Gives the packet's length in words, or 0 if it must wait.
  unsigned execute(const uint32_t* packet);
  void copy(uint64_t to, uint64_t from, uint64_t bytes);
  void copyBox(const uint32_t* packet);
  void fill(uint64_t to, uint32_t word, uint64_t bytes);

  Gpu& gpu_;
  const Ring ring_;
};

}  // namespace amd_model
