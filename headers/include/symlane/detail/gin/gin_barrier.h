// The bodies of nccl_device/gin_barrier.h.
#pragma once

#include <nccl_device/gin_barrier.h>

template <typename Coop>
SYMLANE_DEVICE ncclGinBarrierSession<Coop>::ncclGinBarrierSession(Coop coop, symlane::detail::gin::Barrier barrier)
    : coop_(coop), barrier_(barrier) {
  barrier_.open(symlane::detail::wholeGroup(coop, "ncclGinBarrierSession"));
}

template <typename Coop>
SYMLANE_DEVICE ncclGinBarrierSession<Coop>::ncclGinBarrierSession(Coop coop, ncclGin gin, ncclTeam team,
                                                                  ncclGinBarrierHandle handle, uint32_t index)
    : ncclGinBarrierSession(coop,
                            symlane::detail::gin::Barrier({gin.comm, gin.contextId}, false, team, handle, index)) {}

template <typename Coop>
SYMLANE_DEVICE ncclGinBarrierSession<Coop>::ncclGinBarrierSession(Coop coop, ncclGin gin, ncclTeamTagRail,
                                                                  uint32_t index)
    : ncclGinBarrierSession(coop, gin, ncclTeamRail(gin.comm), gin.comm.railGinBarrier, index) {}

template <typename Coop>
SYMLANE_DEVICE ncclGinBarrierSession<Coop>::ncclGinBarrierSession(Coop coop, ncclGin gin, ncclTeamTagWorld,
                                                                  uint32_t index)
    : ncclGinBarrierSession(coop, gin, ncclTeamWorld(gin.comm), gin.comm.worldGinBarrier, index) {}

template <typename Coop>
SYMLANE_DEVICE ncclGinBarrierSession<Coop>::ncclGinBarrierSession(Coop coop, ncclGinAllContexts all, ncclTeam team,
                                                                  ncclGinBarrierHandle handle, uint32_t index)
    : ncclGinBarrierSession(coop, symlane::detail::gin::Barrier({all.comm, 0}, true, team, handle, index)) {}

template <typename Coop>
SYMLANE_DEVICE ncclGinBarrierSession<Coop>::ncclGinBarrierSession(Coop coop, ncclGinAllContexts all, ncclTeamTagRail,
                                                                  uint32_t index)
    : ncclGinBarrierSession(coop, all, ncclTeamRail(all.comm), all.comm.railGinBarrier, index) {}

template <typename Coop>
SYMLANE_DEVICE ncclGinBarrierSession<Coop>::ncclGinBarrierSession(Coop coop, ncclGinAllContexts all, ncclTeamTagWorld,
                                                                  uint32_t index)
    : ncclGinBarrierSession(coop, all, ncclTeamWorld(all.comm), all.comm.worldGinBarrier, index) {}

template <typename Coop>
SYMLANE_DEVICE ncclGinBarrierSession<Coop>::~ncclGinBarrierSession() {
  barrier_.close(coop_);
}

template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrierSession<Coop>::sync(Coop coop, cuda::memory_order order, ncclGinFenceLevel fence) {
  barrier_.sync(symlane::detail::wholeGroup(coop, "ncclGinBarrierSession::sync"), order, fence,
                symlane::detail::NoDeadline());
}

template <typename Coop>
SYMLANE_DEVICE ncclResult_t ncclGinBarrierSession<Coop>::sync(Coop coop, cuda::memory_order order,
                                                              ncclGinFenceLevel fence, uint64_t timeoutCycles) {
  return barrier_.sync(symlane::detail::wholeGroup(coop, "ncclGinBarrierSession::sync"), order, fence,
                       symlane::detail::Deadline(timeoutCycles));
}

template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGin gin, ncclTeam team, ncclGinBarrierHandle handle, uint32_t index,
                                   cuda::memory_order order, ncclGinFenceLevel fence) {
  ncclGinBarrierSession<Coop>(coop, gin, team, handle, index).sync(coop, order, fence);
}

template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGin gin, ncclTeamTagRail, uint32_t index, cuda::memory_order order,
                                   ncclGinFenceLevel fence) {
  ncclGinBarrierSession<Coop>(coop, gin, ncclTeamTagRail(), index).sync(coop, order, fence);
}

template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGin gin, ncclTeamTagWorld, uint32_t index, cuda::memory_order order,
                                   ncclGinFenceLevel fence) {
  ncclGinBarrierSession<Coop>(coop, gin, ncclTeamTagWorld(), index).sync(coop, order, fence);
}

template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGinAllContexts all, ncclTeam team, ncclGinBarrierHandle handle,
                                   uint32_t index, cuda::memory_order order, ncclGinFenceLevel fence) {
  ncclGinBarrierSession<Coop>(coop, all, team, handle, index).sync(coop, order, fence);
}

template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGinAllContexts all, ncclTeamTagRail, uint32_t index,
                                   cuda::memory_order order, ncclGinFenceLevel fence) {
  ncclGinBarrierSession<Coop>(coop, all, ncclTeamTagRail(), index).sync(coop, order, fence);
}

template <typename Coop>
SYMLANE_DEVICE void ncclGinBarrier(Coop coop, ncclGinAllContexts all, ncclTeamTagWorld, uint32_t index,
                                   cuda::memory_order order, ncclGinFenceLevel fence) {
  ncclGinBarrierSession<Coop>(coop, all, ncclTeamTagWorld(), index).sync(coop, order, fence);
}
