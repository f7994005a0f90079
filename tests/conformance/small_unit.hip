// One use of each part of the device API, for targets that do not get the whole suite.
#include <nccl_device.h>

__global__ void oneOfEach(ncclDevComm comm, ncclWindow_t window, ncclLLA2AHandle handle, int count) {
  ncclCoopNamedBarrierInit();
  ncclCoopWarpSpan span{0, 2, 0};
  const ncclSymPtr<__half> data{window, 0};
  ncclLsaBarrierSession<ncclCoopWarpSpan> barrier{span, comm, ncclTeamTagLsa(), 0};
  barrier.sync(span, cuda::memory_order_acq_rel);
  ncclLsaReduceSumCopy<__half>(span, data, data, count, comm);

  ncclLLA2ASession<ncclCoopWarp> ll{ncclCoopWarp(), comm, ncclTeamLsa(comm), handle, 0, count};
  ll.bcast(comm.lsaRank, count);
  const int peer = ncclCoopBcast(span, ll.recv<int>(0), 0);
  ll.endEpoch(ncclCoopWarp());

  const ncclGin gin{comm, 0};
  gin.put(ncclTeamWorld(comm), peer, data, data, count, ncclGin_SignalInc{0});
  gin.waitSignal(span, 0, 1);
  gin.flush(span);
}
