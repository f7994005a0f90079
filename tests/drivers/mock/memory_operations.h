// CUDA's stream memory operations, on registered host memory.
#pragma once

#include <cuda.h>

#include <algorithm>

#include "model.h"

namespace model {

// Registered host memory: the size of each range by its start. Devices reach it at addresses with this bit.
inline std::map<uintptr_t, size_t> registered;
inline constexpr uintptr_t kAsDevice = uintptr_t{1} << 56;

template <typename Word>
Word* registeredWord(CUdeviceptr address) {
  const uintptr_t onHost = address ^ kAsDevice;
  const auto holds = [&](const auto& range) { return onHost - range.first < range.second; };
  require(std::any_of(registered.begin(), registered.end(), holds), "a flag needs its registration's device address");
  require(address % sizeof(Word) == 0, "a flag must be aligned");
  return reinterpret_cast<Word*>(onHost);
}

inline void queueMemoryOperation(int device, Handle stream, const CUstreamBatchMemOpParams& op) {
  if (op.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32) {
    require(op.writeValue.flags == CU_STREAM_WRITE_VALUE_DEFAULT, "a flag's write needs its memory barrier");
    auto* word = registeredWord<uint32_t>(op.writeValue.address);
    return enqueue(device, stream, [=] { __atomic_store_n(word, op.writeValue.value, __ATOMIC_RELEASE); });
  }
  require(op.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64 && op.waitValue.flags == CU_STREAM_WAIT_VALUE_GEQ,
          "the mock knows only one kind of wait");
  const auto* word = registeredWord<uint64_t>(op.waitValue.address);
  wait(device, stream, [=] { return int64_t(__atomic_load_n(word, __ATOMIC_ACQUIRE) - op.waitValue.value64) >= 0; });
}

}  // namespace model
