// The smallest proof that a communicator and a window work: each rank passes a word to its LSA neighbour.
#pragma once

#include "../harness/harness.h"

namespace conformance {

// Needs one LSA barrier, and 8 bytes at `offset`.
template <typename Word = uint64_t>
__global__ void passWord(Probe probe, ncclDevComm comm, ncclWindow_t window, size_t offset, uint64_t seed) {
  ncclLsaBarrierSession<ncclCoopThread> barrier{ncclCoopThread(), comm, ncclTeamTagLsa(), 0};
  const ncclSymPtr<Word> word{window, offset};
  barrier.sync(ncclCoopThread(), cuda::memory_order_acq_rel);
  *word.lsaPtr((comm.lsaRank + 1) % comm.lsaSize) = stamp(seed, (comm.lsaRank + 1) % comm.lsaSize);
  barrier.sync(ncclCoopThread(), cuda::memory_order_acq_rel);
  DEVICE_EXPECT_EQ(*word.localPtr(), stamp(seed, comm.lsaRank));
}

inline void proveWorks(Rank& rank, ncclComm_t comm) {
  const Window window(rank, 8, comm);
  const DevComm dev(rank, lsaBarriers(1), comm);
  rank.launch(passWord<>, 1, 1, dev.handle, window.handle, 0, 1);
  EXPECT_EQ(window.read<uint64_t>(0, 1)[0], stamp(1, dev.handle.lsaRank));
}

}  // namespace conformance
