// The sources or destinations of one call. Each kind has `count` and `at(i)`, a pointer to a range's first byte.
#pragma once

#include <nccl_device/core.h>

namespace symlane::detail {

// `count` ranges, `step` bytes apart, through pointers that may lead to shared memory too.
struct Strided {
  char* first;
  size_t step;
  int count;

  SYMLANE_DEVICE char* at(int i) const { return first + i * step; }
  SYMLANE_DEVICE Strided operator+(size_t bytes) const { return {first + bytes, step, count}; }
};

template <typename Lambda>
struct Listed {
  Lambda& lambda;
  int count;

  SYMLANE_DEVICE char* at(int i) const { return const_cast<char*>(reinterpret_cast<const char*>(lambda(i))); }
};

struct Single {
  static constexpr int count = 1;
  char* only;

  SYMLANE_DEVICE char* at(int /*i*/) const { return only; }
};

// Ranges whose pointers are multimem pointers.
template <typename Ranges>
struct Multimem : Ranges {};

template <typename Ranges>
constexpr bool kIsMultimem = false;
template <typename Ranges>
constexpr bool kIsMultimem<Multimem<Ranges>> = true;

template <typename T>
SYMLANE_DEVICE Single single(T* pointer) {
  return {const_cast<char*>(reinterpret_cast<const char*>(pointer))};
}

template <typename T>
SYMLANE_DEVICE Strided strided(T* first, size_t stepInElements, int count) {
  return {single(first).only, stepInElements * sizeof(T), count};
}

template <typename Lambda>
SYMLANE_DEVICE Listed<Lambda> listed(Lambda& lambda, int count) {
  return {lambda, count};
}

template <typename Ranges>
SYMLANE_DEVICE Multimem<Ranges> multimem(Ranges ranges) {
  return {ranges};
}

template <typename T, typename IntCount>
SYMLANE_DEVICE size_t checkedBytes(const char* call, ncclSymPtr<T> place, IntCount count) {
  const auto signedCount = static_cast<int64_t>(count);
  checkOf(place.window, call).that(signedCount >= 0, symlaneRuleNegativeCount, signedCount, 0);
  return static_cast<size_t>(count) * sizeof(T);
}

template <typename T, typename IntCount>
SYMLANE_DEVICE Spread onTeam(const char* call, ncclSymPtr<T> place, ncclTeam team, IntCount count) {
  const size_t bytes = checkedBytes(call, place, count);
  const FlatRange range = flatRangeOf(place.window);
  if constexpr (kChecked) {
    const Check check = checkOf(place.window, call);
    check.that(place.offset % alignof(T) == 0, symlaneRuleAlignment, static_cast<int64_t>(place.offset), alignof(T));
    for (int member = 0; member < team.nRanks; member++) {
      checkLsaRange(check, place.window, range.lsaRank + distanceTo(team, member), place.offset, bytes);
    }
  }
  return range.over(team, place.offset);
}

// `hardware` says whether the switch can do what the call needs.
template <typename T, typename IntCount>
SYMLANE_DEVICE Multimem<Single> onTeam(const char* call, ncclSymPtr<T> place, ncclMultimemHandle team, IntCount count,
                                       bool hardware) {
  const size_t bytes = checkedBytes(call, place, count);
  return multimem(
      single(reinterpret_cast<char*>(multimemAddress(call, place.window, place.offset, bytes, team, hardware))));
}

// Worked out on the spot and once: otherwise each range holds a pair of registers for the length of a whole sweep.
template <typename Ranges>
SYMLANE_DEVICE char* addressIn(const Ranges& ranges, int i, size_t offset) {
  return ranges.at(i) + platform::opaque(offset);
}

SYMLANE_DEVICE char* addressIn(const Spread& members, int i, size_t offset) {
  return platform::globalPointer<char>(platform::opaque(members.first + platform::opaque(offset) + i * members.step));
}

// Where the ranges start within a 16-byte vector, or -1 if they disagree.
template <typename Ranges>
SYMLANE_DEVICE int commonPhase(const Ranges& ranges) {
  const auto low = [&](int i) { return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(ranges.at(i))); };
  uint32_t differences = 0;
  SYMLANE_NO_UNROLL
  for (int i = 1; i < ranges.count; i++) differences |= low(i) ^ low(0);
  return differences % sizeof(platform::Vector) == 0 ? static_cast<int>(low(0) % sizeof(platform::Vector)) : -1;
}

SYMLANE_DEVICE int commonPhase(const Spread& members) {
  return static_cast<int>(members.first % sizeof(platform::Vector));
}

}  // namespace symlane::detail
