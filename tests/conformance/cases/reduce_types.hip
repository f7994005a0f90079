// reduce_copy sums for every type.
#include <algorithm>

#include "reduce_trials.h"

namespace conformance::reduce_type_cases {

FORM(AllReduce, kTeam, kTeam, ncclLsaReduceSumCopy<T>(group, c.from, c.to, c.count, c.team));

template <typename... T>
void checkSums(Rank& rank) {
  ((check<AllReduce, T, ByBlock>(rank, kAllCounts), check<AllReduce, T, ByBlock>(rank, kInPlace)), ...);
}

CASE(reduce_copy, sums_of_integers, kAnyRanks) {
  checkSums<int8_t, uint8_t, int32_t, uint32_t, int64_t, uint64_t>(rank);
}

CASE(reduce_copy, sums_of_floating_point, kAnyRanks) { checkSums<Half, Bfloat, float, double>(rank); }

CASE(reduce_copy, long_and_misaligned, kAnyRanks) { check<AllReduce, float, ByBlock>(rank, kLong); }

CASE(reduce_copy, sums_of_fp8, kAnyRanks) { checkSums<E4M3, E5M2>(rank); }

#if CONFORMANCE_SYMLANE
// Sums that round. Whoever makes the call, and whichever part of the loop meets an element, the bits are the same.
__global__ void sumAtOffset(Probe, ncclDevComm comm, ncclWindow_t in, float* out, size_t first, size_t count) {
  ncclLsaReduceSum<float>(ncclCoopCta(), in, first * sizeof(float), out + first, count, ncclTeamLsa(comm));
}

CASE(reduce_copy, adds_in_a_fixed_order, kThreeRanks) {
  constexpr size_t kCount = 3001;
  const Window in(rank, kCount * 4);
  const Buffer out(rank, kCount * 4 + 4);
  const DevComm dev(rank, noRequirements());
  std::vector<float> values(kCount);
  for (size_t i = 0; i < kCount; i++)
    values[i] = float(int32_t(stamp(rank.id, i))) / float(1 + stamp(i, rank.id) % 999);
  in.write(0, values);
  rank.meet();
  rank.launch(sumAtOffset, 1, 64, dev.handle, in.handle, out.as<float>(), 0, kCount);
  const auto whole = out.read<uint32_t>(0, kCount);
  for (size_t first = 0; first < kCount; first += 333)
    rank.launch(sumAtOffset, 1, 7, dev.handle, in.handle, out.as<float>(4), first,
                std::min<size_t>(333, kCount - first));
  EXPECT_BYTES(out.read<uint32_t>(4, kCount).data(), whole.data(), kCount * 4);
  uint64_t digest = 0;
  for (const uint32_t bits : whole) digest = stamp(digest, bits);
  EXPECT_EQ(rank.gather(digest)[rank.id - rank.lsaId], digest);
}
#endif

}  // namespace conformance::reduce_type_cases
