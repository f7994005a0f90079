/* What symlane adds to GIN: signals from the host, and a wait for any of several. The host half is valid C.
 *
 * symlaneGinReadSignal and symlaneGinWaitSignal are declared, with their contracts, in symlane/abi/gin_host.h. */
#pragma once

#include <nccl_device/host.h>
#include <symlane/abi/gin_host.h>

#if SYMLANE_DEVICE_CODE

#include <nccl_device/gin.h>

namespace symlane {

// Waits until `signals[i]` has reached `least[i]` for some i below `count`, and gives every member the first such i.
// Gives -1 if the list is empty or the communicator has failed.
template <typename Coop>
SYMLANE_DEVICE int waitAnySignal(const ncclGin& gin, Coop coop, const ncclGinSignal_t* signals, const uint64_t* least,
                                 int count, cuda::memory_order order = cuda::memory_order_acquire) {
  return detail::gin::awaitAnySignal({gin.comm, gin.contextId}, detail::wholeGroup(coop, "symlane::waitAnySignal"),
                                     signals, least, count, order, detail::NoDeadline());
}

// The same, and -1 after `timeoutCycles`.
template <typename Coop>
SYMLANE_DEVICE int waitAnySignal(const ncclGin& gin, Coop coop, const ncclGinSignal_t* signals, const uint64_t* least,
                                 int count, cuda::memory_order order, uint64_t timeoutCycles) {
  return detail::gin::awaitAnySignal({gin.comm, gin.contextId}, detail::wholeGroup(coop, "symlane::waitAnySignal"),
                                     signals, least, count, order, detail::Deadline(timeoutCycles));
}

}  // namespace symlane

#endif
