// Instructions that reach every GPU of a multicast team: NVIDIA's, from sm_90. Elsewhere `kMulticast` is false, and
// the functions are only named in discarded branches.
#pragma once

#include <symlane/platform/platform.h>

namespace symlane::platform {

// Whether the machine may have multicast, whatever this code was built for.
#if defined(SYMLANE_PLATFORM_CUDA)
constexpr bool kMayRunBehindSwitch = true;
#else
constexpr bool kMayRunBehindSwitch = false;
#endif

}  // namespace symlane::platform

#if defined(SYMLANE_PLATFORM_CUDA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#include <symlane/platform/cuda/multicast.h>
#else
namespace symlane::platform {

constexpr bool kMulticast = false;

// Whether the switch can sum elements of this type.
template <typename T>
constexpr bool kMulticastSums = false;

// The elementwise sum over all members of the `Unit` at `address`: a Vector of T, or one T.
template <typename T, typename Unit>
SYMLANE_DEVICE Unit multicastSum(uintptr_t /*address*/) {
  return {};
}

// A plain store of any `Unit`, aligned as its type is.
template <typename Unit>
SYMLANE_DEVICE void multicastStore(uintptr_t /*address*/, const Unit& /*value*/) {}

// A relaxed store of a 4- or 8-byte word at system scope, which members read through their own addresses.
template <typename Word>
SYMLANE_DEVICE void multicastSignal(uintptr_t /*address*/, Word /*value*/) {}

// Orders accesses through a multicast address with those through a member's own address of the same memory.
SYMLANE_DEVICE void aliasFence() {}

}  // namespace symlane::platform
#endif
