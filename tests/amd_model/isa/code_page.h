// Decoded code, kept from one dispatch to the next.
#pragma once

#include <atomic>

#include "instruction.h"

namespace amd_model::isa {

// Pages are found by their bytes rather than their address, so that code which is replaced needs no invalidation.
class CodePage {
 public:
  static constexpr size_t kBytes = 4096;

  // The page that starts at `address`, which lasts as long as the process.
  static CodePage& at(u64 address, Dialect dialect, MemoryPort& memory);

  CodePage(Dialect dialect, std::string_view bytes) : dialect_(dialect), bytes_(bytes) {}

  const Instruction& instructionAt(size_t offset) {
    const Instruction* const known = decoded_[offset / 4].load(std::memory_order_acquire);
    return known ? *known : decodeAt(offset);
  }

 private:
  const Instruction& decodeAt(size_t offset);

  Dialect dialect_;
  std::string bytes_;  // with the start of the next page, where the last instruction may end
  std::array<std::atomic<const Instruction*>, kBytes / 4> decoded_{};
};

}  // namespace amd_model::isa
