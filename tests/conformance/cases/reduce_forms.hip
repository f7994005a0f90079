// Every LSA and local form of reduce_copy. Types, groups and count types take turns.
#include "reduce_trials.h"

namespace conformance::reduce_form_cases {

FORM(SumLambda, kSkewed, kOwn, ncclLsaReduceSum<T>(group, c.skewedIn(), c.team.nRanks, c.to.localPtr(), c.count));
FORM(SumPtrTeam, kAlternate, kOwn, ncclLsaReduceSum<T>(group, c.from, c.to.localPtr(), int(c.count), c.alternate));
FORM(SumPtrComm, kTeam, kOwn, ncclLsaReduceSum<T>(group, c.from, c.to.localPtr(), c.count, c.comm));
FORM(SumWindowTeam, kTeam, kOwn,
     ncclLsaReduceSum<T>(group, c.from.window, c.from.offset, c.to.localPtr(), uint32_t(c.count), c.team));
FORM(SumWindowComm, kTeam, kOwn,
     ncclLsaReduceSum<T>(group, c.from.window, c.from.offset, c.to.localPtr(), c.count, c.comm));

CASE(reduce_copy, sum_forms, kAnyRanks) {
  check<SumLambda, Half, ByWarp>(rank, kAllCounts);
  check<SumPtrTeam, int32_t, ByTile>(rank);
  check<SumPtrComm, double, ByThread>(rank);
  check<SumWindowTeam, uint64_t, BySpan>(rank);
  check<SumWindowComm, float, ByLanes>(rank);
}

FORM(CopyLambda, kOwn, kSkewed, ncclLsaCopy<T>(group, c.from.localPtr(), c.skewedOut(), c.team.nRanks, c.count));
FORM(CopyPtrTeam, kOwn, kAlternate, ncclLsaCopy<T>(group, c.from.localPtr(), c.to, uint32_t(c.count), c.alternate));
FORM(CopyPtrComm, kOwn, kTeam, ncclLsaCopy<T>(group, c.from.localPtr(), c.to, c.count, c.comm));
FORM(CopyWindowTeam, kOwn, kTeam, ncclLsaCopy<T>(group, c.from.localPtr(), c.to.window, c.to.offset, c.count, c.team));
FORM(CopyWindowComm, kOwn, kTeam,
     ncclLsaCopy<T>(group, c.from.localPtr(), c.to.window, c.to.offset, int64_t(c.count), c.comm));

CASE(reduce_copy, copy_forms, kAnyRanks) {
  check<CopyLambda, uint8_t, ByBlock>(rank, kAllCounts);
  check<CopyPtrTeam, Bfloat, ByLanes>(rank);
  check<CopyPtrComm, float, ByWarp>(rank);
  check<CopyPtrComm, float, ByWarp>(rank, kInPlace);
  check<CopyWindowTeam, int64_t, ByAny>(rank);
  check<CopyWindowComm, uint32_t, ByTile>(rank);
}

FORM(BothLambdas, kSkewed, kOwnPlanes,
     ncclLsaReduceSumLsaCopy<T>(group, c.skewedIn(), c.team.nRanks, c.ownOut(), kPlanes, c.count));
FORM(BothPtrComm, kTeam, kTeam, ncclLsaReduceSumCopy<T>(group, c.from, c.to, c.count, c.comm));
FORM(BothWindowTeam, kAlternate, kAlternate,
     ncclLsaReduceSumCopy<T>(group, c.from.window, c.from.offset, c.to.window, c.to.offset, c.count, c.alternate));
FORM(BothWindowComm, kTeam, kTeam,
     ncclLsaReduceSumCopy<T>(group, c.from.window, c.from.offset, c.to.window, c.to.offset, int(c.count), c.comm));
FORM(TwoTeams, kTeam, kAlternate, ncclLsaReduceSumCopy<T>(group, c.from, c.team, c.to, c.alternate, c.count));
FORM(UnrolledOnce, kTeam, kTeam,
     ncclLsaReduceSumCopy<T, Group, size_t, 16 / sizeof(T)>(group, c.from, c.to, c.count, c.team));

CASE(reduce_copy, sum_and_copy_forms, kAnyRanks) {
  check<BothLambdas, float, BySpan>(rank);
  check<BothPtrComm, uint32_t, ByAny>(rank);
  check<BothWindowTeam, double, ByWarp>(rank);
  check<BothWindowTeam, double, ByWarp>(rank, kInPlace);
  check<BothWindowComm, int64_t, ByLanes>(rank);
  check<TwoTeams, int32_t, ByBlock>(rank);
  check<UnrolledOnce, Bfloat, ByTile>(rank);
}

FORM(LocalSumLambda, kOwnPlanes, kOwn, ncclLocalReduceSum<T>(group, c.ownIn(), kPlanes, c.to.localPtr(), c.count));
FORM(LocalSumStrided, kOwnPlanes, kOwn,
     ncclLocalReduceSum<T>(group, kPlanes, c.from.localPtr(), c.stride, c.to.localPtr(), c.count));
FORM(LocalCopyLambda, kOwn, kOwnPlanes, ncclLocalCopy<T>(group, c.from.localPtr(), c.ownOut(), kPlanes, c.count));
FORM(LocalCopyStrided, kOwn, kOwnPlanes,
     ncclLocalCopy<T>(group, c.from.localPtr(), kPlanes, c.to.localPtr(), c.stride, int(c.count)));
FORM(LocalBoth, kOwnPlanes, kOwnPlanes,
     ncclLocalReduceSumCopy<T>(group, kPlanes, c.from.localPtr(), c.stride, kPlanes, c.to.localPtr(), c.stride,
                               c.count));

CASE(reduce_copy, local_forms, kOnce) {
  check<LocalSumLambda, uint64_t, ByBlock>(rank);
  check<LocalSumStrided, int8_t, ByWarp>(rank, kAllCounts);
  check<LocalCopyLambda, double, BySpan>(rank);
  check<LocalCopyStrided, Half, ByThread>(rank);
  check<LocalBoth, float, ByBlock>(rank, kAllCounts);
  check<LocalBoth, float, ByBlock>(rank, kAllCounts | kInPlace);
}

}  // namespace conformance::reduce_form_cases
