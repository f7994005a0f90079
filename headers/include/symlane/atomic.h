// Atomic operations on the windows of any rank, and ordered accesses to those that are mapped.
#pragma once

#include <nccl_device/gin.h>

#if SYMLANE_DEVICE_CODE

#include <symlane/detail/gin/atomic.h>

namespace symlane {

// Each of these three changes the aligned 64-bit word at byte `offset` of a member's window, and returns its old value.
// One thread makes the call, which takes effect after its earlier puts, gets and signals to that peer on the context.
// It releases and acquires at system scope. They are atomic against each other and against VA signals, from all ranks.
// They are not atomic against a kernel's own stores and atomics, so the word's owner uses them too.
SYMLANE_DEVICE uint64_t fetchAdd(const ncclGin& gin, ncclTeam team, int peer, ncclWindow_t window, size_t offset,
                                 uint64_t value) {
  return detail::gin::update("symlane::fetchAdd", {gin.comm, gin.contextId}, team, peer, {window, offset},
                             {value, 0, symlaneGinAtomicAdd});
}

SYMLANE_DEVICE uint64_t swap(const ncclGin& gin, ncclTeam team, int peer, ncclWindow_t window, size_t offset,
                             uint64_t value) {
  return detail::gin::update("symlane::swap", {gin.comm, gin.contextId}, team, peer, {window, offset},
                             {value, 0, symlaneGinAtomicSwap});
}

// Stores `value` only if the word holds `expected`.
SYMLANE_DEVICE uint64_t compareAndSwap(const ncclGin& gin, ncclTeam team, int peer, ncclWindow_t window, size_t offset,
                                       uint64_t expected, uint64_t value) {
  return detail::gin::update("symlane::compareAndSwap", {gin.comm, gin.contextId}, team, peer, {window, offset},
                             {value, expected, symlaneGinAtomicCompareAndSwap});
}

// These two take an integer of 4 or 8 bytes in a window: the caller's own, or a peer's through its pointer. A thread
// that loads what `storeRelease` stored, on any rank, then sees all that the storing thread had written or seen. A loop
// may poll with `loadAcquire`.
template <typename T>
SYMLANE_DEVICE T loadAcquire(const T* word) {
  static_assert(std::is_integral<T>::value && (sizeof(T) == 4 || sizeof(T) == 8),
                "it takes an integer of 4 or 8 bytes");
#if defined(SYMLANE_PLATFORM_CPU)
  // The writer may be a thread of this block, which runs only when this one gives way.
  platform::relax(false);
#endif
  return static_cast<T>(platform::loadAcquire(reinterpret_cast<const std::make_unsigned_t<T>*>(word)));
}

template <typename T>
SYMLANE_DEVICE void storeRelease(T* word, std::common_type_t<T> value) {
  static_assert(std::is_integral<T>::value && (sizeof(T) == 4 || sizeof(T) == 8),
                "it takes an integer of 4 or 8 bytes");
  platform::storeRelease(reinterpret_cast<std::make_unsigned_t<T>*>(word), static_cast<std::make_unsigned_t<T>>(value));
}

}  // namespace symlane

#endif
