// Every multimem form of reduce_copy, and every way to get a multimem pointer.
#include "reduce_trials.h"

namespace conformance::multimem_cases {

FORM(SumPtr, kAlternate, kOwn, ncclMultimemReduceSum<T>(group, c.from, c.to.localPtr(), c.count, c.alternateMultimem));
FORM(SumRaw, kTeam, kOwn,
     ncclMultimemReduceSum<T>(group, c.from.lsaMultimemPtr(c.comm), c.to.localPtr(), int(c.count)));
FORM(SumWindow, kTeam, kOwn,
     ncclMultimemReduceSum<T>(group, c.from.window, c.from.offset, c.to.localPtr(), c.count, c.multimem));
FORM(CopyPtr, kOwn, kAlternate, ncclMultimemCopy<T>(group, c.from.localPtr(), c.to, c.count, c.alternateMultimem));
FORM(CopyRaw, kOwn, kTeam, ncclMultimemCopy<T>(group, c.from.localPtr(), c.to.multimemPtr(c.multimem), c.count));
FORM(CopyWindow, kOwn, kTeam,
     ncclMultimemCopy<T>(group, c.from.localPtr(), c.to.window, c.to.offset, c.count, c.multimem));

CASE(multimem, sums_and_copies, kAnyRanks) {
  check<SumPtr, int32_t, ByWarp>(rank, kMultimem);
  check<SumRaw, Half, ByBlock>(rank, kMultimem | kAllCounts);
  check<SumWindow, double, ByLanes>(rank, kMultimem);
  check<CopyPtr, uint64_t, ByTile>(rank, kMultimem);
  check<CopyRaw, Bfloat, ByBlock>(rank, kMultimem | kAllCounts);
  check<CopyWindow, float, ByThread>(rank, kMultimem);
}

FORM(BothPtr, kTeam, kAlternate,
     ncclMultimemReduceSumCopy<T>(group, c.from, c.multimem, c.to, c.alternateMultimem, c.count));
// Arithmetic on the pointer to a window's first byte must keep it a multimem pointer.
// NOLINTBEGIN(bugprone-sizeof-expression): the offsets are in bytes
FORM(BothRaw, kTeam, kTeam,
     ncclMultimemReduceSumCopy<T>(
         group, static_cast<T*>(ncclGetLsaMultimemPointer(c.from.window, 0, c.comm)) + c.from.offset / sizeof(T),
         static_cast<T*>(ncclGetMultimemPointer(c.to.window, 0, c.multimem)) + c.to.offset / sizeof(T), c.count));
// NOLINTEND(bugprone-sizeof-expression)
FORM(BothWindow, kTeam, kTeam,
     ncclMultimemReduceSumCopy<T>(group, c.from.window, c.from.offset, c.multimem, c.to.window, c.to.offset, c.multimem,
                                  c.count));
FORM(FromLsaPtr, kAlternate, kTeam,
     ncclLsaReduceSumMultimemCopy<T>(group, c.from, c.alternate, c.to, c.multimem, c.count));
FORM(FromLsaRaw, kTeam, kTeam,
     ncclLsaReduceSumMultimemCopy<T>(group, c.from, c.team, c.to.multimemPtr(c.multimem), c.count));
FORM(ToLsaPtr, kTeam, kAlternate,
     ncclMultimemReduceSumLsaCopy<T>(group, c.from, c.multimem, c.to, c.alternate, c.count));
FORM(ToLsaRaw, kTeam, kTeam,
     ncclMultimemReduceSumLsaCopy<T>(group, c.from.multimemPtr(c.multimem), c.to, c.team, c.count));

CASE(multimem, sum_and_copy_forms, kAnyRanks) {
  check<BothPtr, uint32_t, BySpan>(rank, kMultimem);
  check<BothRaw, float, ByBlock>(rank, kMultimem | kAllCounts);
  check<BothRaw, float, ByBlock>(rank, kMultimem | kInPlace);
  check<BothWindow, Bfloat, ByWarp>(rank, kMultimem);
  check<FromLsaPtr, int64_t, ByWarp>(rank, kMultimem);
  check<FromLsaRaw, double, ByBlock>(rank, kMultimem);
  check<ToLsaPtr, uint64_t, ByBlock>(rank, kMultimem);
  check<ToLsaRaw, int32_t, ByTile>(rank, kMultimem);
}

FORM(OperatorLambdas, kSkewed, kAll,
     ncclLsaReduceMultimemCopy<T>(group, c.skewedIn(), c.team.nRanks, c.multimemOut(), kPlanes, Op{}, c.count));
FORM(FromLsaLambdas, kOwnPlanes, kTeam,
     ncclLsaReduceSumMultimemCopy<T>(group, c.ownIn(), kPlanes, c.multimemOut(), 1, c.count));
FORM(ToLsaLambdas, kAll, kSkewed,
     ncclMultimemReduceSumLsaCopy<T>(group, c.multimemIn(), kPlanes, c.skewedOut(), c.team.nRanks, c.count));
FORM(BothLambdas, kAll, kAll,
     ncclMultimemReduceSumMultimemCopy<T>(group, c.multimemIn(), kPlanes, c.multimemOut(), kPlanes, c.count));

CASE(multimem, lambda_forms, kAnyRanks) {
  check<OperatorLambdas, uint64_t, ByWarp, Mix<uint64_t>>(rank, kMultimem, Operation::kMix);
  check<FromLsaLambdas, double, ByBlock>(rank, kMultimem);
  check<ToLsaLambdas, float, BySpan>(rank, kMultimem);
  check<BothLambdas, uint32_t, ByBlock>(rank, kMultimem);
}

#if CONFORMANCE_SYMLANE
CASE(multimem, bytes_and_fp8, kAnyRanks) {
  check<BothRaw, int8_t, ByBlock>(rank, kMultimem | kAllCounts);
  check<SumRaw, E4M3, ByBlock>(rank, kMultimem);
}
#endif

constexpr int kWays = 4;

// Each rank broadcasts one word through each pointer: two from the host, and two to a resource buffer.
__global__ void broadcastWords(Probe, ncclDevComm comm, ncclDevResourceHandle buffer, uint64_t* words, void* overLsa,
                               void* overHandle) {
  void* const ways[kWays] = {overLsa, overHandle, ncclGetResourceBufferLsaMultimemPointer(comm, buffer),
                             ncclGetResourceBufferMultimemPointer(comm, buffer, comm.lsaMultimem)};
  const int way = int(threadIdx.x);
  words[way] = stamp(comm.rank, way);
  ncclMultimemCopy<uint64_t>(ncclCoopThread(), words + way,
                             static_cast<uint64_t*>(ways[way]) + size_t(comm.lsaRank) * kWays + way, 1);
}

__global__ void checkWords(Probe probe, ncclDevComm comm, ncclDevResourceHandle buffer, const uint64_t* window) {
  const int peer = int(threadIdx.x) / kWays, way = int(threadIdx.x) % kWays;
  const auto* words = way < 2 ? window : static_cast<uint64_t*>(ncclGetResourceBufferLocalPointer(comm, buffer));
  DEVICE_EXPECT_EQ(words[threadIdx.x], stamp(comm.rank - comm.lsaRank + peer, way));
}

CASE(multimem, host_getters_and_resource_buffers, kAnyRanks) {
  const size_t bytes = size_t{8} * kWays * rank.lsaCount, offset = 4104;
  ncclDevResourceHandle handle = 0;
  ncclDevResourceRequirements buffer{};
  buffer.bufferSize = bytes;
  buffer.bufferAlign = 8;
  buffer.outBufferHandle = &handle;
  ncclDevCommRequirements wanted = noRequirements();
  wanted.lsaMultimem = true;
  wanted.resourceRequirementsList = &buffer;
  // The window comes second here and first in the other cases: both orders must work.
  const DevComm dev(rank, wanted);
  const Window window(rank, offset + bytes);
  const Buffer words(rank, size_t{8} * kWays);
  void *overLsa = nullptr, *overHandle = nullptr;
  REQUIRE(ncclGetLsaMultimemDevicePointer(window.handle, offset, &overLsa));
  REQUIRE(ncclGetMultimemDevicePointer(window.handle, offset, dev.handle.lsaMultimem, &overHandle));
  rank.meet();
  rank.launch(broadcastWords, 1, kWays, dev.handle, handle, words.as<uint64_t>(), overLsa, overHandle);
  rank.settle();
  rank.launch(checkWords, 1, kWays * rank.lsaCount, dev.handle, handle, window.as<uint64_t>(offset));
}

}  // namespace conformance::multimem_cases
