// One thread's step: load a few units from every source, reduce them in the sources' order, and store the results.
#pragma once

#include <symlane/detail/reduce_copy/pack.h>
#include <symlane/detail/reduce_copy/ranges.h>
#include <symlane/platform/cache_hints.h>
#include <symlane/platform/multicast.h>

namespace symlane::detail {

// Code for an NVIDIA GPU before sm_90 may run behind a switch, where the host gives out hardware pointers.
SYMLANE_DEVICE Spread softwareMembersOf(uintptr_t pointer) {
  if constexpr (!platform::kMulticast && (platform::kMayRunBehindSwitch || kChecked)) {
    if (!isSoftwareMultimem(pointer)) {
      platform::stopKernel(
          platform::kMayRunBehindSwitch
              ? "this is no multimem pointer, or a hardware one in code built for less than sm_90: take it from "
                "ncclGetMultimemPointer in the kernel, or build for sm_90"
              : "this is no multimem pointer: take it from ncclGetMultimemPointer");
    }
  }
  return membersOf(pointer);
}

struct NoHints {};

// `units` units, of which the first `present` exist. Unit u is `u * spacing` bytes after the first.
template <typename T, typename Unit, int units, typename Hints = NoHints>
struct Batch {
  uint32_t spacing;
  int present;
  bool storesFirst = true;
  Hints hints = {};

  // Loads from `together` sources are in flight at once, since a source may be a slow link away.
  template <int together, typename Sources, typename Op>
  SYMLANE_DEVICE void gather(const Sources& sources, size_t offset, const Op& op, Unit (&out)[units]) const {
    if constexpr (std::is_same<Op, KeepBits>::value) {
      load<Sources>(sources.at(0) + offset, out);
    } else {
      Total<T, Unit, Op> totals[units] = {};
      if constexpr (kIsMultimem<Sources>) {
        SYMLANE_NO_UNROLL
        for (int i = 0; i < sources.count; i++) {
          addMultimem<together>(reinterpret_cast<uintptr_t>(sources.at(i)) + offset, op, i == 0, totals);
        }
      } else {
        add<together>(sources, offset, op, true, totals);
      }
      SYMLANE_UNROLL
      for (int u = 0; u < units; u++) out[u] = totals[u].result();
    }
  }

  template <typename Destinations>
  SYMLANE_DEVICE void scatter(const Destinations& destinations, size_t offset, const Unit (&in)[units]) const {
    SYMLANE_NO_UNROLL
    for (int i = 0; i < destinations.count; i++) {
      char* to = addressIn(destinations, i, offset);
      if constexpr (kIsMultimem<Destinations>) {
        storeMultimem(reinterpret_cast<uintptr_t>(to), in);
      } else {
        SYMLANE_UNROLL
        for (int u = 0; u < units; u++) {
          if (stores(u)) storeOne<Destinations>(to + offsetOf(u), in[u]);
        }
      }
    }
  }

 private:
  // A batch spans a few units for each thread of a group, so 32 bits are enough.
  SYMLANE_DEVICE uint32_t offsetOf(int u) const { return u * spacing; }
  SYMLANE_DEVICE bool stores(int u) const { return u < present && (u > 0 || storesFirst); }

  // Other ranges than windows may lie in shared memory.
  template <typename Ranges>
  static constexpr bool kHinted = std::is_same<Ranges, Spread>::value && !std::is_same<Hints, NoHints>::value;

  template <typename Sources>
  SYMLANE_DEVICE void load(const char* from, Unit (&out)[units]) const {
    SYMLANE_UNROLL
    for (int u = 0; u < units; u++) {
      if constexpr (kHinted<Sources>) {
        if (u < present) out[u] = hints.load(from + offsetOf(u));
      } else {
        if (u < present) out[u] = loadUnit<Unit>(from + offsetOf(u));
      }
    }
  }

  template <typename Destinations>
  SYMLANE_DEVICE void storeOne(char* to, const Unit& unit) const {
    if constexpr (kHinted<Destinations>) {
      hints.store(to, unit);
    } else {
      storeUnit(to, unit);
    }
  }

  template <typename Op>
  SYMLANE_DEVICE void fold(const Unit (&in)[units], const Op& op, bool first,
                           Total<T, Unit, Op> (&totals)[units]) const {
    if (first) {
      SYMLANE_UNROLL
      for (int u = 0; u < units; u++) totals[u].start(in[u]);
      return;
    }
    SYMLANE_UNROLL
    for (int u = 0; u < units; u++) {
      // An operator of the user's sees only real elements; ours are cheaper without the test.
      if (u < present || std::is_base_of<Widening, Op>::value) totals[u].add(op, in[u]);
    }
  }

  template <int together, typename Sources, typename Op>
  SYMLANE_DEVICE void add(const Sources& sources, size_t offset, const Op& op, bool first,
                          Total<T, Unit, Op> (&totals)[units]) const {
    Unit in[together][units] = {};
    const auto fetch = [&](int source, Unit(&into)[units]) {
      if (source < sources.count) load<Sources>(addressIn(sources, source, offset), into);
    };
    // With much to add, a buffer is refilled as soon as it is used, so that loads are in flight during the arithmetic.
    constexpr bool kRolling = units > 1;
    SYMLANE_UNROLL
    for (int s = 0; kRolling && s < together; s++) fetch(s, in[s]);
    int done = 0;
    SYMLANE_NO_UNROLL
    do {
      SYMLANE_UNROLL
      for (int s = 0; !kRolling && s < together; s++) fetch(done + s, in[s]);
      SYMLANE_UNROLL
      for (int s = 0; s < together; s++) {
        if (s == 0 || done + s < sources.count) fold(in[s], op, first && s == 0 && done == 0, totals);
        if (kRolling) fetch(done + together + s, in[s]);
      }
      done += together;
    } while (done < sources.count);
  }

  template <int together, typename Op>
  SYMLANE_DEVICE void addMultimem(uintptr_t from, const Op& op, bool first, Total<T, Unit, Op> (&totals)[units]) const {
    if (!platform::kMulticast || isSoftwareMultimem(from))
      return add<together>(softwareMembersOf(from), 0, op, first, totals);
    if constexpr (platform::kMulticastSums<T>) {
      Unit in[units] = {};
      SYMLANE_UNROLL
      for (int u = 0; u < units; u++) {
        if (u < present) in[u] = platform::multicastSum<T, Unit>(from + offsetOf(u));
      }
      fold(in, op, first, totals);
    } else if constexpr (platform::kMulticast) {
      platform::stopKernel("the switch cannot sum this type: pass a window and a multimem handle instead of a pointer");
    }
  }

  SYMLANE_DEVICE void storeMultimem(uintptr_t to, const Unit (&in)[units]) const {
    if (!platform::kMulticast || isSoftwareMultimem(to)) return scatter(softwareMembersOf(to), 0, in);
    if constexpr (platform::kMulticast) {
      SYMLANE_UNROLL
      for (int u = 0; u < units; u++) {
        if (stores(u)) platform::multicastStore(to + offsetOf(u), in[u]);
      }
    }
  }
};

}  // namespace symlane::detail
