// reduce_copy with operators other than the sum.
#include "reduce_trials.h"

namespace conformance::reduce_operator_cases {

FORM(WithOperator, kSkewed, kSkewed,
     ncclLsaReduceLsaCopy<T>(group, c.skewedIn(), c.team.nRanks, c.skewedOut(), c.team.nRanks, Op{}, c.count));

CASE(reduce_copy, custom_operator, kAnyRanks) {
  check<WithOperator, uint32_t, ByWarp, Mix<uint32_t>>(rank, kAllCounts, Operation::kMix);
  check<WithOperator, uint32_t, ByWarp, Mix<uint32_t>>(rank, kInPlace, Operation::kMix);
}

#if CONFORMANCE_SYMLANE
struct BareMix {
  __device__ uint8_t operator()(uint8_t a, uint8_t b) const { return a ^ b; }
};

CASE(reduce_copy, custom_operator_without_element_type, kAnyRanks) {
  check<WithOperator, uint8_t, ByBlock, BareMix>(rank, kAllCounts, Operation::kMix);
}

// Each type gets one operator; with -DCONFORMANCE_EXHAUSTIVE it gets all three.
template <Operation kChosen, typename T>
void checkOperators(Rank& rank) {
#if defined(CONFORMANCE_EXHAUSTIVE)
  constexpr bool kAll = true;
#else
  constexpr bool kAll = false;
#endif
  if constexpr (kAll || kChosen == Operation::kMin)
    check<WithOperator, T, ByBlock, symlane::Min>(rank, kSomeCounts, Operation::kMin);
  if constexpr (kAll || kChosen == Operation::kMax)
    check<WithOperator, T, ByBlock, symlane::Max>(rank, kSomeCounts, Operation::kMax);
  if constexpr (kAll || kChosen == Operation::kProduct)
    check<WithOperator, T, ByBlock, symlane::Product>(rank, kSomeCounts, Operation::kProduct);
}

template <Operation kChosen, typename... T>
void checkEach(Rank& rank) {
  (checkOperators<kChosen, T>(rank), ...);
}

CASE(reduce_copy, min_max_and_product, kAnyRanks) {
  checkEach<Operation::kMin, int8_t, uint64_t, Bfloat, E5M2>(rank);
  checkEach<Operation::kMax, uint8_t, int32_t, Half, double>(rank);
  checkEach<Operation::kProduct, uint32_t, int64_t, E4M3, float>(rank);
}

#endif

}  // namespace conformance::reduce_operator_cases
