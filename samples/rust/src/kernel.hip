#include <nccl_device.h>
#include <symlane/kernel.h>

// Sums the window over the LSA team, in place. Each block of each rank takes one part.
__global__ void allReduce(ncclDevComm comm, ncclWindow_t values, size_t count) {
  const ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, comm, ncclTeamTagLsa(), blockIdx.x};

  const size_t parts = static_cast<size_t>(comm.lsaSize) * gridDim.x;
  const size_t part = static_cast<size_t>(comm.lsaRank) * gridDim.x + blockIdx.x;
  const size_t first = count * part / parts;
  const size_t end = count * (part + 1) / parts;
  const ncclSymPtr<uint32_t> mine(values, first * sizeof(uint32_t));

  barrier.sync(block, cuda::memory_order_acquire);
  ncclLsaReduceSumCopy(block, mine, mine, end - first, ncclTeamLsa(comm));
  barrier.sync(block, cuda::memory_order_acq_rel);
}

SYMLANE_EXPORT_KERNEL_AS(all_reduce, allReduce);
