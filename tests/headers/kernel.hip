// Instantiates a part of each header, so that two units which hold this kernel both define whatever that needs.
#include <nccl_device.h>

__global__ void useTheApi(ncclDevComm comm, ncclWindow_t window, ncclLLA2AHandle handle) {
  ncclCoopNamedBarrierInit();
  const ncclCoopWarpSpan span{0, 1, 0};
  ncclLsaBarrierSession<ncclCoopWarpSpan> barrier{span, comm, ncclTeamTagLsa(), 0};
  barrier.sync(span, cuda::memory_order_acq_rel);
  ncclLsaReduceSumCopy<__half>(span, window, 0, window, 0, 100, ncclTeamLsa(comm));

  ncclLLA2ASession<ncclCoopWarpSpan> ll{span, comm, ncclTeamLsa(comm), handle, 0, 1};
  ll.bcast(0, 1);

  const ncclGin gin{comm, 0};
  gin.putValue(ncclTeamWorld(comm), 0, window, 0, ll.recv<int>(0), ncclGin_SignalInc{0});
}
