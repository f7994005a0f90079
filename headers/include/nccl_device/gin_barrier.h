// A barrier among any ranks that GIN connects. Reserve barriers with `railGinBarrierCount` and `worldGinBarrierCount`,
// or with ncclGinBarrierCreateRequirement for another team.
#pragma once

#include <nccl_device/gin.h>

#if SYMLANE_DEVICE_CODE

// What a barrier does for GIN's transfers, on the session's context.
enum ncclGinFenceLevel : uint32_t {
  // It only synchronises.
  None = 0,
  // Afterwards the members' earlier puts to the caller are visible, the caller's own too.
  Put = 1,
  // Afterwards the caller's earlier gets have landed.
  Get = 2,
  Relaxed = None,
};

SYMLANE_HOST_DEVICE constexpr ncclGinFenceLevel operator|(ncclGinFenceLevel a, ncclGinFenceLevel b) {
  return static_cast<ncclGinFenceLevel>(static_cast<uint32_t>(a) | static_cast<uint32_t>(b));
}

SYMLANE_HOST_DEVICE constexpr ncclGinFenceLevel operator&(ncclGinFenceLevel a, ncclGinFenceLevel b) {
  return static_cast<ncclGinFenceLevel>(static_cast<uint32_t>(a) & static_cast<uint32_t>(b));
}

// Stands in for an ncclGin, and extends the fence to every context.
struct ncclGinAllContexts {
  const ncclDevComm& comm;

  SYMLANE_HOST_DEVICE constexpr ncclGinAllContexts(const ncclDevComm& devComm) : comm(devComm) {}
};

#include <symlane/detail/gin/barrier_state.h>

// One group on each rank of the team makes a session with the same index, and groups that run at the same time use
// different indices. A session reads its epoch when made and saves it when destroyed, so relaunch and graph replay
// work.
template <typename Coop>
struct ncclGinBarrierSession {
  SYMLANE_DEVICE ncclGinBarrierSession(Coop coop, ncclGin gin, ncclTeam team, ncclGinBarrierHandle handle,
                                       uint32_t index);
  SYMLANE_DEVICE ncclGinBarrierSession(Coop coop, ncclGin gin, ncclTeamTagRail, uint32_t index);
  SYMLANE_DEVICE ncclGinBarrierSession(Coop coop, ncclGin gin, ncclTeamTagWorld, uint32_t index);
  SYMLANE_DEVICE ncclGinBarrierSession(Coop coop, ncclGinAllContexts all, ncclTeam team, ncclGinBarrierHandle handle,
                                       uint32_t index);
  SYMLANE_DEVICE ncclGinBarrierSession(Coop coop, ncclGinAllContexts all, ncclTeamTagRail, uint32_t index);
  SYMLANE_DEVICE ncclGinBarrierSession(Coop coop, ncclGinAllContexts all, ncclTeamTagWorld, uint32_t index);
  SYMLANE_DEVICE ~ncclGinBarrierSession();
  ncclGinBarrierSession(const ncclGinBarrierSession&) = delete;
  ncclGinBarrierSession& operator=(const ncclGinBarrierSession&) = delete;

  SYMLANE_DEVICE void sync(Coop coop, cuda::memory_order order,
                           ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get);

  // The whole group gets ncclSuccess, ncclTimeout, or ncclRemoteError once the communicator has failed. After
  // ncclTimeout the next `sync`, of this session or a later one, goes on with the same barrier, and takes the same
  // order and fence.
  SYMLANE_DEVICE ncclResult_t sync(Coop coop, cuda::memory_order order, ncclGinFenceLevel fence,
                                   uint64_t timeoutCycles);

 private:
  template <typename>
  friend struct ncclBarrierSession;

  SYMLANE_DEVICE ncclGinBarrierSession(Coop coop, symlane::detail::gin::Barrier barrier);

  Coop coop_;
  symlane::detail::gin::Barrier barrier_;
};

// A session with one `sync`.
template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGin gin, ncclTeam team, ncclGinBarrierHandle handle, uint32_t index,
                                   cuda::memory_order order = cuda::memory_order_acq_rel,
                                   ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get);
template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGin gin, ncclTeamTagRail, uint32_t index,
                                   cuda::memory_order order = cuda::memory_order_acq_rel,
                                   ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get);
template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGin gin, ncclTeamTagWorld, uint32_t index,
                                   cuda::memory_order order = cuda::memory_order_acq_rel,
                                   ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get);
template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGinAllContexts all, ncclTeam team, ncclGinBarrierHandle handle,
                                   uint32_t index, cuda::memory_order order = cuda::memory_order_acq_rel,
                                   ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get);
template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGinAllContexts all, ncclTeamTagRail, uint32_t index,
                                   cuda::memory_order order = cuda::memory_order_acq_rel,
                                   ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get);
template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGinAllContexts all, ncclTeamTagWorld, uint32_t index,
                                   cuda::memory_order order = cuda::memory_order_acq_rel,
                                   ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get);

#include <symlane/detail/gin/gin_barrier.h>

#endif
