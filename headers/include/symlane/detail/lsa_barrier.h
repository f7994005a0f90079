// The bodies of nccl_device/lsa_barrier.h.
#pragma once

#include <nccl_device/lsa_barrier.h>

template <typename Coop>
SYMLANE_DEVICE ncclLsaBarrierSession<Coop>::ncclLsaBarrierSession(Coop coop, const ncclDevComm& comm, ncclTeam team,
                                                                  ncclLsaBarrierHandle handle, uint32_t index,
                                                                  bool multimem, ncclMultimemHandle mmHandle)
    : coop_(coop),
      barrier_(symlane::detail::wholeGroup(coop, "ncclLsaBarrierSession"), comm, team, handle, index, multimem,
               mmHandle) {}

template <typename Coop>
SYMLANE_DEVICE ncclLsaBarrierSession<Coop>::ncclLsaBarrierSession(Coop coop, const ncclDevComm& comm, ncclTeamTagLsa,
                                                                  uint32_t index, bool multimem)
    : ncclLsaBarrierSession(coop, comm, ncclTeamLsa(comm), comm.lsaBarrier, index, multimem, comm.lsaMultimem) {}

template <typename Coop>
SYMLANE_DEVICE ncclLsaBarrierSession<Coop>::~ncclLsaBarrierSession() {
  barrier_.close(coop_);
}

template <typename Coop>
SYMLANE_DEVICE void ncclLsaBarrierSession<Coop>::beginSync(Coop coop, cuda::memory_order order) {
  if (timedOut_) barrier_.takeBackArrival();
  barrier_.arrive(symlane::detail::wholeGroup(coop, "ncclLsaBarrierSession::sync"), symlane::platform::releases(order));
}

template <typename Coop>
template <typename Limit>
SYMLANE_DEVICE ncclResult_t ncclLsaBarrierSession<Coop>::await(Coop coop, cuda::memory_order order, Limit deadline) {
  const ncclResult_t result = barrier_.wait(coop, symlane::platform::acquires(order), deadline);
  timedOut_ = std::is_same<Limit, symlane::detail::Deadline>::value && result == ncclTimeout;
  return result;
}

template <typename Coop>
SYMLANE_DEVICE void ncclLsaBarrierSession<Coop>::arrive(Coop coop, cuda::memory_order order) {
  barrier_.arrive(symlane::detail::wholeGroup(coop, "ncclLsaBarrierSession::arrive"),
                  symlane::platform::releases(order));
}

template <typename Coop>
SYMLANE_DEVICE void ncclLsaBarrierSession<Coop>::wait(Coop coop, cuda::memory_order order) {
  await(symlane::detail::wholeGroup(coop, "ncclLsaBarrierSession::wait"), order, symlane::detail::NoDeadline());
}

template <typename Coop>
SYMLANE_DEVICE void ncclLsaBarrierSession<Coop>::sync(Coop coop, cuda::memory_order order) {
  beginSync(coop, order);
  await(coop, order, symlane::detail::NoDeadline());
}

template <typename Coop>
SYMLANE_DEVICE ncclResult_t ncclLsaBarrierSession<Coop>::wait(Coop coop, cuda::memory_order order,
                                                              uint64_t timeoutCycles) {
  symlane::detail::wholeGroup(coop, "ncclLsaBarrierSession::wait");
  return await(coop, order, symlane::detail::Deadline(timeoutCycles));
}

template <typename Coop>
SYMLANE_DEVICE ncclResult_t ncclLsaBarrierSession<Coop>::sync(Coop coop, cuda::memory_order order,
                                                              uint64_t timeoutCycles) {
  beginSync(coop, order);
  return await(coop, order, symlane::detail::Deadline(timeoutCycles));
}
