// Low-latency all-to-all: small elements that carry their own epoch tag, so that they need no barrier and no fence.
// Reserve buffers with ncclLLA2ACreateRequirement, and size them with ncclLLA2ACalcSlots.
#pragma once

#include <nccl_device/core.h>

#if SYMLANE_DEVICE_CODE

#include <symlane/detail/ll_a2a_state.h>

// One group on each rank of the team makes a session with the same `block` and `maxElts`. In an epoch each slot, from 0
// to maxElts - 1, is written at most once. Elements are of any trivially copyable type. Any thread may send and
// receive.
template <typename Coop>
struct ncclLLA2ASession {
  // With `multimem`, a broadcast is one store to the switch; without multicast hardware it changes nothing.
  SYMLANE_DEVICE ncclLLA2ASession(Coop coop, const ncclDevComm& comm, ncclTeam team, ncclLLA2AHandle handle,
                                  uint32_t block, int maxElts, bool multimem = false, ncclMultimemHandle mmHandle = {});
  SYMLANE_DEVICE ~ncclLLA2ASession();
  ncclLLA2ASession(const ncclLLA2ASession&) = delete;
  ncclLLA2ASession& operator=(const ncclLLA2ASession&) = delete;

  // Writes a slot of one member, or of all, the caller included.
  template <typename T>
  SYMLANE_DEVICE void send(int peer, int slot, T data);
  template <typename T>
  SYMLANE_DEVICE void bcast(int slot, T data);

  template <typename T>
  SYMLANE_DEVICE T recv(int slot);

  // Waits for `eltCount` slots together, `eltStride` apart. The count is between the two template arguments.
  template <int MinEltCount, int MaxEltCount, typename T>
  SYMLANE_DEVICE void recvUnrolled(int eltStart, int eltCount, int eltStride, T (&vals)[MaxEltCount]);

  // Receives one or more slots, `Unroll` at a time, and folds them in order.
  template <int Unroll, typename Elt, typename EltToAcc, typename Reduce>
  SYMLANE_DEVICE auto recvReduce(int eltStart, int eltCount, int eltStride, EltToAcc eltToAcc, Reduce red)
      -> decltype(eltToAcc(nccl::utility::declval<Elt>()));

  // Makes the slots usable again. By now the group must have sent to and received from every peer.
  SYMLANE_DEVICE void endEpoch(Coop coop);

 private:
  Coop coop_;
  symlane::detail::LlChannel channel_;
};

#include <symlane/detail/ll_a2a.h>

#endif
