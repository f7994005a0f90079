// Reduce `count` elements from several ranges and store the result to several.
//
// A call is collective over the group, not over ranks, and holds no barrier among them. It starts once all members have
// arrived; synchronise the group before one member reads what another stored. Ranges may overlap only exactly in place.
// Any count and any element alignment is right. Accesses are 16 bytes wide whenever the sources are aligned alike and
// the destinations are aligned alike, however the two sides lie against each other.
//
// Sources are combined in their order, so results are the same on every rank and every run. Sums of half, bf16 and fp8
// accumulate in float, and so do symlane/operators.h's; an operator of the user's is a const functor on T itself.
// UNROLL bounds how many elements a thread holds from one source at a time.
#pragma once

#include <nccl_device/core.h>
#include <symlane/operators.h>

#if SYMLANE_DEVICE_CODE

// From the ranges that `src(0)` to `src(nSrc - 1)` point to, into those of `dst`. On a side that the name calls
// Multimem, the pointers are multimem pointers.
template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename RedOp, typename IntCount,
          int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceLsaCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst, const RedOp& op,
                                         IntCount count);
template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename RedOp, typename IntCount,
          int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceMultimemCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                              const RedOp& op, IntCount count);
template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename IntCount,
          int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSumLsaCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                            IntCount count);
template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename IntCount,
          int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSumMultimemCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                                 IntCount count);
template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename IntCount,
          int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSumLsaCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                                 IntCount count);
template <typename T, typename Coop, typename SrcLambda, typename DstLambda, typename IntCount,
          int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSumMultimemCopy(Coop coop, SrcLambda src, int nSrc, DstLambda dst, int nDst,
                                                      IntCount count);

// The sum over a team, or over a list, into one local range. A device communicator stands for its LSA team.
template <typename T, typename Coop, typename SrcLambda, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, SrcLambda src, int nSrc, T* dst, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, ncclSymPtr<T> src, T* dst, IntCount count, ncclTeam team);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, ncclSymPtr<T> src, T* dst, IntCount count, ncclDevComm_t comm);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, T* dst, IntCount count,
                                     ncclTeam team);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSum(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, T* dst, IntCount count,
                                     ncclDevComm_t comm);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSum(Coop coop, ncclSymPtr<T> src, T* dst, IntCount count,
                                          ncclMultimemHandle mmHandle);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSum(Coop coop, T* multimemSrc, T* dst, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSum(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, T* dst, IntCount count,
                                          ncclMultimemHandle mmHandle);

// One local range to every member of a team, or to a list, bit for bit.
template <typename T, typename Coop, typename DstLambda, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, DstLambda dst, int nDst, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, ncclSymPtr<T> dst, IntCount count, ncclTeam team);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, ncclSymPtr<T> dst, IntCount count, ncclDevComm_t comm);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, ncclWindow_t dstWindow, size_t dstOffset, IntCount count,
                                ncclTeam team);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaCopy(Coop coop, T* src, ncclWindow_t dstWindow, size_t dstOffset, IntCount count,
                                ncclDevComm_t comm);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemCopy(Coop coop, T* src, ncclSymPtr<T> dst, IntCount count, ncclMultimemHandle mmHandle);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemCopy(Coop coop, T* src, T* multimemDst, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemCopy(Coop coop, T* src, ncclWindow_t dstWindow, size_t dstOffset, IntCount count,
                                     ncclMultimemHandle mmHandle);

// The sum over a team to every member of a team.
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclSymPtr<T> src, ncclSymPtr<T> dst, IntCount count,
                                         ncclTeam team);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclSymPtr<T> src, ncclSymPtr<T> dst, IntCount count,
                                         ncclDevComm_t comm);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, ncclWindow_t dstWindow,
                                         size_t dstOffset, IntCount count, ncclTeam team);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclWindow_t srcWindow, size_t srcOffset, ncclWindow_t dstWindow,
                                         size_t dstOffset, IntCount count, ncclDevComm_t comm);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSumCopy(Coop coop, ncclSymPtr<T> src, ncclTeam srcTeam, ncclSymPtr<T> dst,
                                         ncclTeam dstTeam, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSumCopy(Coop coop, ncclSymPtr<T> src, ncclMultimemHandle srcHandle,
                                              ncclSymPtr<T> dst, ncclMultimemHandle dstHandle, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSumCopy(Coop coop, T* multimemSrc, T* multimemDst, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSumCopy(Coop coop, ncclWindow_t srcWindow, size_t srcOffset,
                                              ncclMultimemHandle srcHandle, ncclWindow_t dstWindow, size_t dstOffset,
                                              ncclMultimemHandle dstHandle, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSumMultimemCopy(Coop coop, ncclSymPtr<T> src, ncclTeam srcTeam, ncclSymPtr<T> dst,
                                                 ncclMultimemHandle dstHandle, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLsaReduceSumMultimemCopy(Coop coop, ncclSymPtr<T> src, ncclTeam srcTeam, T* multimemDst,
                                                 IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSumLsaCopy(Coop coop, ncclSymPtr<T> src, ncclMultimemHandle srcHandle,
                                                 ncclSymPtr<T> dst, ncclTeam dstTeam, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclMultimemReduceSumLsaCopy(Coop coop, T* multimemSrc, ncclSymPtr<T> dst, ncclTeam dstTeam,
                                                 IntCount count);

// Within the caller's own memory. Steps from one range to the next are in elements.
template <typename T, typename Coop, typename SrcLambda, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLocalReduceSum(Coop coop, SrcLambda src, int nSrc, T* dst, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLocalReduceSum(Coop coop, int nSrc, T* src, size_t srcStep, T* dst, IntCount count);
template <typename T, typename Coop, typename DstLambda, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLocalCopy(Coop coop, T* src, DstLambda dst, int nDst, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLocalCopy(Coop coop, T* src, int nDst, T* dst, size_t dstStep, IntCount count);
template <typename T, typename Coop, typename IntCount, int UNROLL = 64 / sizeof(T)>
SYMLANE_DEVICE void ncclLocalReduceSumCopy(Coop coop, int nSrc, T* src, size_t srcStep, int nDst, T* dst,
                                           size_t dstStep, IntCount count);

// The same as ncclLsaCopy on every platform. They leave the shared memory that they are offered alone.
template <typename T, typename Coop, typename DstLambda, typename IntCount>
SYMLANE_DEVICE void ncclLsaCopyTma(Coop coop, T* src, DstLambda dst, int nDst, IntCount count, char* /*smem*/,
                                   int /*smemBytes*/) {
  ncclLsaCopy(coop, src, dst, nDst, count);
}
template <typename T, typename Coop, typename IntCount>
SYMLANE_DEVICE void ncclLsaCopyTma(Coop coop, T* src, ncclSymPtr<T> dst, IntCount count, ncclTeam team, char* /*smem*/,
                                   int /*smemBytes*/) {
  ncclLsaCopy(coop, src, dst, count, team);
}
template <typename T, typename Coop, typename IntCount>
SYMLANE_DEVICE void ncclLsaCopyTma(Coop coop, T* src, ncclSymPtr<T> dst, IntCount count, ncclDevComm_t comm,
                                   char* /*smem*/, int /*smemBytes*/) {
  ncclLsaCopy(coop, src, dst, count, comm);
}
template <typename T, typename Coop, typename IntCount>
SYMLANE_DEVICE void ncclLsaCopyTma(Coop coop, T* src, ncclWindow_t dstWindow, size_t dstOffset, IntCount count,
                                   ncclTeam team, char* /*smem*/, int /*smemBytes*/) {
  ncclLsaCopy(coop, src, dstWindow, dstOffset, count, team);
}
template <typename T, typename Coop, typename IntCount>
SYMLANE_DEVICE void ncclLsaCopyTma(Coop coop, T* src, ncclWindow_t dstWindow, size_t dstOffset, IntCount count,
                                   ncclDevComm_t comm, char* /*smem*/, int /*smemBytes*/) {
  ncclLsaCopy(coop, src, dstWindow, dstOffset, count, comm);
}

#include <symlane/detail/reduce_copy/forms.h>

#endif
