// ncclDevComm, which a kernel takes by value. Its fields are in symlane/abi/comm.h; clients may read rank, nRanks,
// lsaRank, lsaSize, ginContextCount, lsaBarrier, lsaLLA2A, lsaMultimem, railGinBarrier and worldGinBarrier.
#pragma once

#include <nccl_device/core.h>

#if SYMLANE_DEVICE_CODE
namespace symlane {

// Whether the communicator was aborted, lost a peer, stalled or broke a rule. From then on every wait ends early, and
// what the kernel has received is not to be trusted. This reads host memory, so keep it out of inner loops.
SYMLANE_DEVICE bool hasFailed(const ncclDevComm& comm);

}  // namespace symlane

#include <symlane/detail/wait.h>

SYMLANE_DEVICE bool symlane::hasFailed(const ncclDevComm& comm) {
  return detail::knownToHaveFailed(comm.watch) || detail::hostReportsFailure(comm.watch);
}
#endif
