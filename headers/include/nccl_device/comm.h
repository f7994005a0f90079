// ncclDevComm, which a kernel takes by value. Its fields are in symlane/abi/comm.h; clients may read rank, nRanks,
// lsaRank, lsaSize, ginContextCount, ginSignalCount, ginCounterCount, lsaBarrier, lsaLLA2A, lsaMultimem, railGinBarrier
// and worldGinBarrier.
#pragma once

#include <nccl_device/core.h>

#if SYMLANE_DEVICE_CODE
namespace symlane {

// Whether the communicator has failed or was aborted, and its waits have been ended. What the kernel has received is
// then not to be trusted. This goes to host memory, so keep it out of inner loops.
SYMLANE_DEVICE bool hasFailed(const ncclDevComm& comm);

}  // namespace symlane

#include <symlane/detail/wait.h>

SYMLANE_DEVICE bool symlane::hasFailed(const ncclDevComm& comm) {
  if (detail::knownToHaveFailed(comm.watch)) return true;
  // A kernel that never waits shows the host in no other way that it is running.
  platform::storeRelaxed(&detail::tableOf(comm.watch)->asked, 1);
  return detail::hostReportsFailure(comm.watch);
}
#endif
