// A thread that waits for the proxy does the proxy's jobs meanwhile. So it never depends on the mover kernel, whose
// launch the driver may hold back, and for which the GPU may have no room.
#pragma once

#include <symlane/detail/mover/jobs.h>

namespace symlane::detail::mover {

// On AMD the proxy reaches device memory by itself.
#if defined(SYMLANE_PLATFORM_HIP)
constexpr bool kHasJobs = false;
#else
constexpr bool kHasJobs = true;
#endif

// Does up to two jobs of one queue: a put and its signal. The lanes that are here together share a copy. Only a claim's
// holders read host memory, since a crowd of readers would slow the very copies that they wait for.
// While nothing comes and `isInVain()` holds, they keep the claim for a few more looks, which then follow closely.
template <typename IsInVain>
SYMLANE_DEVICE void help(symlaneMover* mover, IsInVain isInVain) {
  constexpr uint32_t kLooks = platform::kSpinsPerBurst / 2;
  if (!kHasJobs || mover == nullptr) return;
  const platform::LaneMask lanes = platform::activeLanes();
  const gin::Share share{static_cast<uint32_t>(platform::countLanes(lanes & platform::lanesBelow())),
                         static_cast<uint32_t>(platform::countLanes(lanes))};
  // All lanes must take the same branches, so they go by what the first has seen.
  const auto agreed = [&](auto value) { return shuffleValue(lanes, value, platform::lowestLane(lanes)); };
  JobQueue queue{agreed(mover), 0};
  SYMLANE_NO_UNROLL
  for (;;) {
    uint64_t claim = SYMLANE_MOVER_HELD;
    if (share.thread == 0 && static_cast<uint32_t>(platform::loadRelaxed<Scope::Device>(queue.claim())) == 0)
      claim = platform::fetchOr<Scope::Device>(queue.claim(), SYMLANE_MOVER_HELD);
    claim = agreed(claim);
    if ((claim & SYMLANE_MOVER_HELD) != 0) return;
    const auto position = static_cast<uint32_t>(claim >> 32);
    Job job, next;
    uint64_t wanted;
    SYMLANE_NO_UNROLL
    for (uint32_t looks = 0;; looks++) {
      job = queue.load(position);
      next = queue.load(position + 1);
      wanted = platform::loadRelaxed(&queue.host()->helpWanted);
      const bool goesOn = isInVain() && !job.isAt(position) && wanted == 0 && looks < kLooks;
      if (platform::ballot(lanes, !goesOn) != 0) break;
    }
    wanted = agreed(wanted);
    uint32_t count = 0;
    SYMLANE_NO_UNROLL
    for (; count < 2; count++, job = next) {
      job = agreed(job);
      if (!job.isAt(position + count)) break;
      if (job.bytes() > SYMLANE_MOVER_SMALL_BYTES && (wanted >> queue.index & 1) == 0) break;
      // Pairs with the host's release of the job, and with the last holder's of the claim.
      platform::acquireFence();
      platform::syncLanes(lanes);
      doJob(job, share);
      platform::syncLanes(lanes);
    }
    if (share.thread == 0 && count != 0) queue.report(position, count | SYMLANE_MOVER_HELPED);
    if (share.thread == 0) queue.leave(count, SYMLANE_MOVER_HELD);
    if (count != 0 || queue.index != 0 || wanted <= 1) return;
    // The clock spreads the helpers over the other queues.
    const uint64_t others = wanted & ~uint64_t{1};
    const uint64_t onwards = others & ~uint64_t{0}
                                          << static_cast<uint32_t>(platform::cycles()) / 16 % SYMLANE_MOVER_QUEUES;
    queue.index = agreed(__ffsll(static_cast<long long>(onwards != 0 ? onwards : others)) - 1);
  }
}

struct OneLook {
  SYMLANE_DEVICE bool operator()() const { return false; }
};

// For a loop that polls. A wait for a mapped peer is mostly over before it would pay for a trip to host memory.
template <typename IsInVain = OneLook>
SYMLANE_DEVICE void helpIfLong(symlaneMover* mover, uint32_t& spins, IsInVain isInVain = {}) {
  if (kHasJobs && __builtin_expect(++spins > platform::kSpinsPerBurst / 4, 0)) help(mover, isInVain);
}

// For a call that reads a word and returns. It has no state, so the clock picks one read in 16.
SYMLANE_DEVICE void helpNowAndThen(symlaneMover* mover) {
  constexpr uint32_t kPeriod = 1 << 14;
  if (kHasJobs && __builtin_expect(static_cast<uint32_t>(platform::cycles()) % kPeriod < kPeriod / 16, 0))
    help(mover, OneLook());
}

}  // namespace symlane::detail::mover
