// The bodies of nccl_device/ll_a2a.h.
#pragma once

#include <nccl_device/ll_a2a.h>

template <typename Coop>
SYMLANE_DEVICE ncclLLA2ASession<Coop>::ncclLLA2ASession(Coop coop, const ncclDevComm& comm, ncclTeam team,
                                                        ncclLLA2AHandle handle, uint32_t block, int maxElts,
                                                        bool multimem, ncclMultimemHandle mmHandle)
    : coop_(coop),
      channel_(symlane::detail::wholeGroup(coop, "ncclLLA2ASession"), comm, team, handle, block, maxElts, multimem,
               mmHandle) {}

template <typename Coop>
SYMLANE_DEVICE ncclLLA2ASession<Coop>::~ncclLLA2ASession() {
  channel_.close(coop_);
}

template <typename Coop>
template <typename T>
SYMLANE_DEVICE void ncclLLA2ASession<Coop>::send(int peer, int slot, T data) {
  channel_.send(peer, slot, data);
}

template <typename Coop>
template <typename T>
SYMLANE_DEVICE void ncclLLA2ASession<Coop>::bcast(int slot, T data) {
  channel_.broadcast(slot, data);
}

template <typename Coop>
template <typename T>
SYMLANE_DEVICE T ncclLLA2ASession<Coop>::recv(int slot) {
  symlane::detail::Words<T> element[1];
  channel_.receive<1>(slot, 1, 0, element);
  return symlane::detail::asBits<T>(element[0]);
}

template <typename Coop>
template <int MinEltCount, int MaxEltCount, typename T>
SYMLANE_DEVICE void ncclLLA2ASession<Coop>::recvUnrolled(int eltStart, int eltCount, int eltStride,
                                                         T (&vals)[MaxEltCount]) {
  symlane::detail::Words<T> elements[MaxEltCount];
  channel_.receive<MinEltCount>(eltStart, eltCount, eltStride, elements);
  SYMLANE_UNROLL
  for (int i = 0; i < MaxEltCount; i++) {
    if (i < MinEltCount || i < eltCount) vals[i] = symlane::detail::asBits<T>(elements[i]);
  }
}

template <typename Coop>
template <int Unroll, typename Elt, typename EltToAcc, typename Reduce>
SYMLANE_DEVICE auto ncclLLA2ASession<Coop>::recvReduce(int eltStart, int eltCount, int eltStride, EltToAcc eltToAcc,
                                                       Reduce red)
    -> decltype(eltToAcc(nccl::utility::declval<Elt>())) {
  using namespace symlane::detail;
  auto total = asBits<decltype(eltToAcc(nccl::utility::declval<Elt>()))>(0);
  SYMLANE_NO_UNROLL
  for (int done = 0; done < eltCount; done += Unroll) {
    Words<Elt> elements[Unroll];
    channel_.receive<1>(eltStart + done * eltStride, eltCount - done, eltStride, elements);
    const auto next = [&](int i) { return eltToAcc(asBits<Elt>(elements[i])); };
    if (done == 0) {
      total = next(0);
    } else {
      total = red(total, next(0));
    }
    SYMLANE_UNROLL
    for (int i = 1; i < Unroll; i++) {
      if (done + i < eltCount) total = red(total, next(i));
    }
  }
  return total;
}

template <typename Coop>
SYMLANE_DEVICE void ncclLLA2ASession<Coop>::endEpoch(Coop coop) {
  channel_.endEpoch(symlane::detail::wholeGroup(coop, "ncclLLA2ASession::endEpoch"));
}
