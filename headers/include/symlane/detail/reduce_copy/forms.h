// The bodies of nccl_device/reduce_copy.h: each names its sources, its destinations and its operator.
#pragma once

#include <nccl_device/reduce_copy.h>
#include <symlane/detail/reduce_copy/sweep.h>

template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename RedOp, typename IntCount,
          int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceLsaCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst, const RedOp& op,
                                         IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), listed(src, nSrc), listed(dst, nDst), count, op);
}

template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename RedOp, typename IntCount,
          int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceMultimemCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                              const RedOp& op, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), listed(src, nSrc), multimem(listed(dst, nDst)), count, op);
}

template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSumLsaCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                            IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), listed(src, nSrc), listed(dst, nDst), count, symlane::Sum());
}

template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSumMultimemCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                                 IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), listed(src, nSrc), multimem(listed(dst, nDst)), count,
                        symlane::Sum());
}

template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSumLsaCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                                 IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), multimem(listed(src, nSrc)), listed(dst, nDst), count,
                        symlane::Sum());
}

template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSumMultimemCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                                      IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), multimem(listed(src, nSrc)), multimem(listed(dst, nDst)), count,
                        symlane::Sum());
}

template <typename T, typename Coop, typename SrcLambda, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, SrcLambda src, int nSrc, T* dst, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), listed(src, nSrc), single(dst), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, ncclSymPtr<T> src, T* dst, IntCount count, ncclTeam team) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), onTeam(__func__, src, team, count), single(dst), count,
                        symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, ncclSymPtr<T> src, T* dst, IntCount count, ncclDevComm_t comm) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), onTeam(__func__, src, ncclTeamLsa(comm), count), single(dst), count,
                        symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, T* dst, IntCount count,
                                     ncclTeam team) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), onTeam(__func__, ncclSymPtr<T>(srcWindow, srcOffset), team, count),
                        single(dst), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, T* dst, IntCount count,
                                     ncclDevComm_t comm) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__),
                        onTeam(__func__, ncclSymPtr<T>(srcWindow, srcOffset), ncclTeamLsa(comm), count), single(dst),
                        count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSum(Coop coop, ncclSymPtr<T> src, T* dst, IntCount count,
                                          ncclMultimemHandle mmHandle) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__),
                        onTeam(__func__, src, mmHandle, count, symlane::platform::kMulticastSums<T>), single(dst),
                        count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSum(Coop coop, T* multimemSrc, T* dst, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), multimem(single(multimemSrc)), single(dst), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSum(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, T* dst, IntCount count,
                                          ncclMultimemHandle mmHandle) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(
      wholeGroup(coop, __func__),
      onTeam(__func__, ncclSymPtr<T>(srcWindow, srcOffset), mmHandle, count, symlane::platform::kMulticastSums<T>),
      single(dst), count, symlane::Sum());
}

template <typename T, typename Coop, typename DstLambda, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, DstLambda dst, int nDst, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), single(src), listed(dst, nDst), count, KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, ncclSymPtr<T> dst, IntCount count, ncclTeam team) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), single(src), onTeam(__func__, dst, team, count), count, KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, ncclSymPtr<T> dst, IntCount count, ncclDevComm_t comm) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), single(src), onTeam(__func__, dst, ncclTeamLsa(comm), count), count,
                        KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, ncclWindow_t dstWindow, size_t dstOffset, IntCount count,
                                ncclTeam team) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), single(src),
                        onTeam(__func__, ncclSymPtr<T>(dstWindow, dstOffset), team, count), count, KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, ncclWindow_t dstWindow, size_t dstOffset, IntCount count,
                                ncclDevComm_t comm) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), single(src),
                        onTeam(__func__, ncclSymPtr<T>(dstWindow, dstOffset), ncclTeamLsa(comm), count), count,
                        KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemCopy(Coop coop, T* src, ncclSymPtr<T> dst, IntCount count,
                                     ncclMultimemHandle mmHandle) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), single(src),
                        onTeam(__func__, dst, mmHandle, count, symlane::platform::kMulticast), count, KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemCopy(Coop coop, T* src, T* multimemDst, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), single(src), multimem(single(multimemDst)), count, KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemCopy(Coop coop, T* src, ncclWindow_t dstWindow, size_t dstOffset, IntCount count,
                                     ncclMultimemHandle mmHandle) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(
      wholeGroup(coop, __func__), single(src),
      onTeam(__func__, ncclSymPtr<T>(dstWindow, dstOffset), mmHandle, count, symlane::platform::kMulticast), count,
      KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclSymPtr<T> src, ncclSymPtr<T> dst, IntCount count,
                                         ncclTeam team) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), onTeam(__func__, src, team, count),
                        onTeam(__func__, dst, team, count), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclSymPtr<T> src, ncclSymPtr<T> dst, IntCount count,
                                         ncclDevComm_t comm) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), onTeam(__func__, src, ncclTeamLsa(comm), count),
                        onTeam(__func__, dst, ncclTeamLsa(comm), count), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, ncclWindow_t dstWindow,
                                         size_t dstOffset, IntCount count, ncclTeam team) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), onTeam(__func__, ncclSymPtr<T>(srcWindow, srcOffset), team, count),
                        onTeam(__func__, ncclSymPtr<T>(dstWindow, dstOffset), team, count), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, ncclWindow_t dstWindow,
                                         size_t dstOffset, IntCount count, ncclDevComm_t comm) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(
      wholeGroup(coop, __func__), onTeam(__func__, ncclSymPtr<T>(srcWindow, srcOffset), ncclTeamLsa(comm), count),
      onTeam(__func__, ncclSymPtr<T>(dstWindow, dstOffset), ncclTeamLsa(comm), count), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclSymPtr<T> src, ncclTeam srcTeam, ncclSymPtr<T> dst,
                                         ncclTeam dstTeam, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), onTeam(__func__, src, srcTeam, count),
                        onTeam(__func__, dst, dstTeam, count), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSumCopy(Coop coop, ncclSymPtr<T> src, ncclMultimemHandle srcHandle,
                                              ncclSymPtr<T> dst, ncclMultimemHandle dstHandle, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__),
                        onTeam(__func__, src, srcHandle, count, symlane::platform::kMulticastSums<T>),
                        onTeam(__func__, dst, dstHandle, count, symlane::platform::kMulticast), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSumCopy(Coop coop, T* multimemSrc, T* multimemDst, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), multimem(single(multimemSrc)), multimem(single(multimemDst)), count,
                        symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSumCopy(Coop coop, ncclWindow_t srcWindow, size_t srcOffset,
                                              ncclMultimemHandle srcHandle, ncclWindow_t dstWindow, size_t dstOffset,
                                              ncclMultimemHandle dstHandle, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(
      wholeGroup(coop, __func__),
      onTeam(__func__, ncclSymPtr<T>(srcWindow, srcOffset), srcHandle, count, symlane::platform::kMulticastSums<T>),
      onTeam(__func__, ncclSymPtr<T>(dstWindow, dstOffset), dstHandle, count, symlane::platform::kMulticast), count,
      symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSumMultimemCopy(Coop coop, ncclSymPtr<T> src, ncclTeam srcTeam, ncclSymPtr<T> dst,
                                                 ncclMultimemHandle dstHandle, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), onTeam(__func__, src, srcTeam, count),
                        onTeam(__func__, dst, dstHandle, count, symlane::platform::kMulticast), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLsaReduceSumMultimemCopy(Coop coop, ncclSymPtr<T> src, ncclTeam srcTeam, T* multimemDst,
                                                 IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), onTeam(__func__, src, srcTeam, count),
                        multimem(single(multimemDst)), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSumLsaCopy(Coop coop, ncclSymPtr<T> src, ncclMultimemHandle srcHandle,
                                                 ncclSymPtr<T> dst, ncclTeam dstTeam, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__),
                        onTeam(__func__, src, srcHandle, count, symlane::platform::kMulticastSums<T>),
                        onTeam(__func__, dst, dstTeam, count), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclMultimemReduceSumLsaCopy(Coop coop, T* multimemSrc, ncclSymPtr<T> dst, ncclTeam dstTeam,
                                                 IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), multimem(single(multimemSrc)),
                        onTeam(__func__, dst, dstTeam, count), count, symlane::Sum());
}

template <typename T, typename Coop, typename SrcLambda, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLocalReduceSum(Coop coop, SrcLambda src, int nSrc, T* dst, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), listed(src, nSrc), single(dst), count, symlane::Sum());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLocalReduceSum(Coop coop, int nSrc, T* src, size_t srcStep, T* dst, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), strided(src, srcStep, nSrc), single(dst), count, symlane::Sum());
}

template <typename T, typename Coop, typename DstLambda, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLocalCopy(Coop coop, T* src, DstLambda dst, int nDst, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), single(src), listed(dst, nDst), count, KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLocalCopy(Coop coop, T* src, int nDst, T* dst, size_t dstStep, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), single(src), strided(dst, dstStep, nDst), count, KeepBits());
}

template <typename T, typename Coop, typename IntCount, int UNROLL>
SYMLANE_DEVICE void ncclLocalReduceSumCopy(Coop coop, int nSrc, T* src, size_t srcStep, int nDst, T* dst,
                                           size_t dstStep, IntCount count) {
  using namespace symlane::detail;
  reduceCopy<T, UNROLL>(wholeGroup(coop, __func__), strided(src, srcStep, nSrc), strided(dst, dstStep, nDst), count,
                        symlane::Sum());
}
