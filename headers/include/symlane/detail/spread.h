// One place on several ranks, and its packing into a multimem pointer for GPUs without multicast.
#pragma once

#include <symlane/abi/comm.h>
#include <symlane/platform/platform.h>

namespace symlane::detail {

// Addresses in global memory an equal distance apart.
struct Spread {
  uintptr_t first;
  size_t step;
  int count;

  template <typename T = char>
  SYMLANE_DEVICE T* at(int member) const {
    return platform::globalPointer<T>(first + member * step);
  }
};

// The tag sits above every real address, so pointer arithmetic leaves it alone.
SYMLANE_DEVICE uintptr_t softwareMultimem(uintptr_t first, uint32_t strideShift, ncclMultimemHandle team) {
  const uint32_t spacing =
      uint32_t{team.stride} << SYMLANE_MULTIMEM_SHIFT_BITS | (strideShift - SYMLANE_MIN_STRIDE_SHIFT);
  const uint64_t tag = spacing << SYMLANE_MULTIMEM_SIZE_BITS | (team.nRanks - 1U);
  return tag << SYMLANE_ADDRESS_BITS | first;
}

SYMLANE_DEVICE bool isSoftwareMultimem(uintptr_t pointer) { return pointer >> SYMLANE_ADDRESS_BITS != 0; }

SYMLANE_DEVICE Spread membersOf(uintptr_t softwarePointer) {
  const auto tag = static_cast<uint32_t>(softwarePointer >> SYMLANE_ADDRESS_BITS);
  const uint32_t spacing = tag >> SYMLANE_MULTIMEM_SIZE_BITS;
  const uint32_t strideShift = spacing % (1U << SYMLANE_MULTIMEM_SHIFT_BITS) + SYMLANE_MIN_STRIDE_SHIFT;
  return {softwarePointer % (uintptr_t{1} << SYMLANE_ADDRESS_BITS),
          size_t{spacing >> SYMLANE_MULTIMEM_SHIFT_BITS} << strideShift,
          static_cast<int>(tag % (1U << SYMLANE_MULTIMEM_SIZE_BITS)) + 1};
}

}  // namespace symlane::detail
