// The hybrid barrier: an LSA barrier inside each team, then a GIN barrier between teams. Reserve with `barrierCount`.
#pragma once

#include <nccl_device/gin_barrier.h>
#include <nccl_device/lsa_barrier.h>

#if SYMLANE_DEVICE_CODE

// The rules for indices and epochs are those of its two halves. A fence covers every member, on the context of `gin`.
template <typename Coop>
struct ncclBarrierSession {
  SYMLANE_DEVICE ncclBarrierSession(Coop coop, ncclTeam innerTeam, ncclTeam outerTeam, ncclGin gin,
                                    ncclLsaBarrierHandle innerBarHandle, ncclGinBarrierHandle outerBarHandle,
                                    uint32_t index, bool multimem = false, ncclMultimemHandle innerMmHandle = {});
  // The LSA team and the rail team. With one LSA team it needs no GIN connection.
  SYMLANE_DEVICE ncclBarrierSession(Coop coop, ncclTeamTagWorld, ncclGin gin, uint32_t index, bool multimem = false);
  // Only the inner half, which has no fence, or only the outer half.
  SYMLANE_DEVICE ncclBarrierSession(Coop coop, ncclTeamTagLsa, const ncclDevComm& comm, uint32_t index,
                                    bool multimem = false);
  SYMLANE_DEVICE ncclBarrierSession(Coop coop, ncclTeamTagRail, ncclGin gin, uint32_t index);
  SYMLANE_DEVICE ~ncclBarrierSession();
  ncclBarrierSession(const ncclBarrierSession&) = delete;
  ncclBarrierSession& operator=(const ncclBarrierSession&) = delete;

  // A half that the session has.
  SYMLANE_DEVICE ncclLsaBarrierSession<Coop>& lsaBarrier() { return inner_; }
  SYMLANE_DEVICE ncclGinBarrierSession<Coop>& ginBarrier() { return outer_; }

  SYMLANE_DEVICE void sync(Coop coop, cuda::memory_order order,
                           ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get);

  // The whole group gets ncclSuccess, ncclTimeout, or ncclRemoteError once the communicator has failed. After
  // ncclTimeout the next `sync`, in any session, goes on with the same barrier, and takes the same order and fence.
  SYMLANE_DEVICE ncclResult_t sync(Coop coop, cuda::memory_order order, ncclGinFenceLevel fence,
                                   uint64_t timeoutCycles);

 private:
  enum class Stage : uint8_t { Start, Inner, Outer };

  template <typename Limit>
  SYMLANE_DEVICE ncclResult_t advance(Coop coop, cuda::memory_order order, ncclGinFenceLevel fence, Limit deadline);

  union {
    ncclLsaBarrierSession<Coop> inner_;
  };
  ncclGinBarrierSession<Coop> outer_;
  int innerRanks_;  // zero without an inner half
  Stage stage_ = Stage::Start;
  symlane::detail::gin::Settling settling_;
};

// A session with one `sync`.
template <typename Coop>
SYMLANE_DEVICE void ncclBarrier(Coop coop, ncclTeamTagWorld, ncclGin gin, uint32_t index,
                                cuda::memory_order order = cuda::memory_order_acq_rel,
                                ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get,
                                bool multimem = false);
template <typename Coop>
SYMLANE_DEVICE void ncclBarrier(Coop coop, ncclTeamTagRail, ncclGin gin, uint32_t index,
                                cuda::memory_order order = cuda::memory_order_acq_rel,
                                ncclGinFenceLevel fence = ncclGinFenceLevel::Put | ncclGinFenceLevel::Get);

#include <symlane/detail/gin/barrier.h>

#endif
