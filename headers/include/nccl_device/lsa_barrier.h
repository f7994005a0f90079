// A barrier among ranks that reach each other's memory. Reserve barriers with `lsaBarrierCount`, or with
// ncclLsaBarrierCreateRequirement for a smaller team.
#pragma once

#include <nccl_device/core.h>

#if SYMLANE_DEVICE_CODE

#include <symlane/detail/lsa_barrier_state.h>

// One group on each rank of the team makes a session with the same index, and groups that run at the same time use
// different indices. A session reads its epoch when made and saves it when destroyed, so relaunch and graph replay
// work.
template <typename Coop>
struct ncclLsaBarrierSession {
  // With `multimem`, one store to the switch tells all members; without multicast hardware it changes nothing.
  SYMLANE_DEVICE ncclLsaBarrierSession(Coop coop, const ncclDevComm& comm, ncclTeam team, ncclLsaBarrierHandle handle,
                                       uint32_t index, bool multimem = false, ncclMultimemHandle mmHandle = {});
  SYMLANE_DEVICE ncclLsaBarrierSession(Coop coop, const ncclDevComm& comm, ncclTeamTagLsa, uint32_t index,
                                       bool multimem = false);
  SYMLANE_DEVICE ~ncclLsaBarrierSession();
  ncclLsaBarrierSession(const ncclLsaBarrierSession&) = delete;
  ncclLsaBarrierSession& operator=(const ncclLsaBarrierSession&) = delete;

  // `arrive` applies the release half of `order` for the whole group and `wait` the acquire half, at system scope.
  SYMLANE_DEVICE void arrive(Coop coop, cuda::memory_order order);
  SYMLANE_DEVICE void wait(Coop coop, cuda::memory_order order);
  SYMLANE_DEVICE void sync(Coop coop, cuda::memory_order order);

  // The whole group gets ncclSuccess, ncclTimeout, or ncclRemoteError once the communicator has failed. After
  // ncclTimeout the arrival stands, and the session's next `wait` or `sync` goes on with the same barrier.
  SYMLANE_DEVICE ncclResult_t wait(Coop coop, cuda::memory_order order, uint64_t timeoutCycles);
  SYMLANE_DEVICE ncclResult_t sync(Coop coop, cuda::memory_order order, uint64_t timeoutCycles);

 private:
  template <typename>
  friend struct ncclBarrierSession;

  SYMLANE_DEVICE void beginSync(Coop coop, cuda::memory_order order);
  template <typename Limit>
  SYMLANE_DEVICE ncclResult_t await(Coop coop, cuda::memory_order order, Limit deadline);

  Coop coop_;
  symlane::detail::LsaBarrier barrier_;
  bool timedOut_ = false;  // a constant in a kernel that uses no timed form
};

#include <symlane/detail/lsa_barrier.h>

#endif
