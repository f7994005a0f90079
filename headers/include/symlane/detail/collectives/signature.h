// A call's signature: how a kernel makes one, how ranks compare theirs, and what happens if they differ.
#pragma once

#include <symlane/detail/collectives/numbers.h>

namespace symlane::detail::coll {

template <typename T>
SYMLANE_DEVICE uint32_t typeCode() {
  if constexpr (std::is_integral<T>::value && sizeof(T) <= 8) {
    const int code = sizeof(T) == 1   ? int{ncclInt8}
                     : sizeof(T) == 2 ? int{SYMLANE_TYPE_INT16}
                     : sizeof(T) == 4 ? int{ncclInt32}
                                      : int{ncclInt64};
    return uint32_t(std::is_signed<T>::value ? code : code + 1);
  } else if constexpr (std::is_same<T, float>::value || std::is_same<T, double>::value) {
    return sizeof(T) == 4 ? ncclFloat32 : ncclFloat64;
  } else if constexpr (platform::kNarrowFloat<T> && std::is_default_constructible<T>::value) {
    // The vendors have many names for these. The lowest set bit of 1.5 gives the width of the mantissa.
    const auto bits = asBits<typename Elements<T, 1>::Bits>(narrowed<T>(1.5F));
    if constexpr (sizeof(T) == 2) return (bits & 0x40) != 0 ? ncclBfloat16 : ncclFloat16;
    return (bits & 2) != 0 ? ncclFloat8e5m2 : ncclFloat8e4m3;
  } else {
    return SYMLANE_TYPE_BYTES;
  }
}

// `form` is automatic for a host call, and only for that.
template <typename T>
SYMLANE_DEVICE symlaneSignature sign(uint32_t kind, size_t bytes, symlaneForm form, symlaneOperator op = {},
                                     int root = 0, uint32_t origin = 0) {
  const uint32_t type = typeCode<T>(), code = op.scales != 0 ? uint32_t{SYMLANE_OP_PRE_MUL_SUM} : uint32_t(op.op);
  const uint32_t codes = kind << SYMLANE_KIND_SHIFT | type << SYMLANE_TYPE_SHIFT | code << SYMLANE_OP_SHIFT |
                         uint32_t(form) << SYMLANE_FORM_SHIFT;
  return {(type == SYMLANE_TYPE_BYTES ? bytes : bytes / sizeof(T)) << SYMLANE_COUNT_SHIFT,
          codes | uint64_t{uint16_t(root)} << SYMLANE_ROOT_SHIFT | uint64_t{origin} << SYMLANE_ORIGIN_SHIFT};
}

SYMLANE_DEVICE bool isInKernel(symlaneSignature call) { return (call.fields >> SYMLANE_FORM_SHIFT & 3) != 0; }

// Ranks that launch their graphs and plain calls in different orders would mix the data of calls that look alike. So a
// captured call matches only the same captured call, or a plain one on a rank that has not captured as many.
SYMLANE_DEVICE bool originsMatch(uint32_t one, uint32_t other) {
  const uint32_t low = one < other ? one : other, high = one ^ other ^ low;
  return low == high || high < SYMLANE_ORIGIN_CAPTURED || low < (high & SYMLANE_MAX_ORIGIN);
}

SYMLANE_DEVICE bool match(symlaneSignature one, symlaneSignature other) {
  return one.size == other.size && (one.fields ^ other.fields) << (64 - SYMLANE_ORIGIN_SHIFT) == 0 &&
         originsMatch(uint32_t(one.fields >> SYMLANE_ORIGIN_SHIFT), uint32_t(other.fields >> SYMLANE_ORIGIN_SHIFT));
}

// Reports a call that must not go on, and returns only when the communicator's failure ends all waits. The thread does
// not end, so that its group can leave the call together without touching a peer's buffers.
SYMLANE_DEVICE void refuse(symlaneWatch* watch, Awaited what, symlaneRule rule, int64_t value,
                           symlaneSignature theirs) {
  // Of a host call's blocks only the first knows its number, so the others give it a second or so to report.
  constexpr uint64_t kHeadStart = 2'000'000'000;
  const uint64_t start = platform::cycles();
  const bool defers = what.call.number == 0 && what.index != 0;
  while (defers && platform::cycles() - start < kHeadStart && !knownToHaveFailed(watch)) platform::relax();
  const bool isFirst = platform::compareExchange<Scope::Device>(&watch->violationClaim, 0, 1) == 0;
  if (isFirst) {
    symlaneViolation& violation = tableOf(watch)->violation;
    violation.peer = what.detail;
    violation.value = value;
    violation.ours = what.call;
    violation.theirs = theirs;
    platform::storeRelease(reinterpret_cast<uint32_t*>(&violation.rule), rule);
  }
  awaitVerdict(watch, isFirst);
}

}  // namespace symlane::detail::coll
