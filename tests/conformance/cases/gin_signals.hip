// Signals, counters, shadows and contexts.
#include "gin.h"

#if CONFORMANCE_SYMLANE
#include <symlane/gin.h>
#endif

namespace conformance::gin_signal_cases {

constexpr uint64_t kLarge = 0x0123456789abcdefULL;

// Sends the action with a put, a put of nothing, a putValue and alone.
template <typename Action>
__device__ void sendFourWays(const ncclGin& gin, const Ring& ring, Action action) {
  for (const size_t words : {1, 0})
    gin.put(ring.world(), ring.next(), ring.at(7), ring.at(6), words, action, ncclGin_WeakCounterInc{0});
  gin.putValue(ring.world(), ring.next(), ring.at(8), uint64_t{0}, action);
  gin.signal(ring.world(), ring.next(), action);
}

template <typename Action>
__device__ void sendAlone(const ncclGin& gin, const Ring& ring, Action action) {
  for (int i = 0; i < 4; i++) gin.signal(ring.world(), ring.next(), action);
}

// Signals 0 to 5 and the window's words 0 to 5 each get one kind of action four times. Signal 6 gets zeros.
__global__ void everyAction(Probe probe, Ring ring) {
  const ncclGin gin{ring.comm, 0};
  sendAlone(gin, ring, ncclGin_SignalInc{0});
  sendAlone(gin, ring, ncclGin_StrongSignalInc{1});
  sendFourWays(gin, ring, ncclGin_WeakSignalInc{2});
  sendAlone(gin, ring, ncclGin_SignalAdd{3, kLarge});
  sendFourWays(gin, ring, ncclGin_StrongSignalAdd{4, kLarge});
  sendAlone(gin, ring, ncclGin_WeakSignalAdd{5, kLarge});
  sendAlone(gin, ring, ncclGin_VASignalInc{ring.window, 0});
  sendFourWays(gin, ring, ncclGin_StrongVASignalInc{ring.window, 8});
  sendAlone(gin, ring, ncclGin_WeakVASignalInc{ring.window, 16});
  sendAlone(gin, ring, ncclGin_VASignalAdd{ring.window, 24, kLarge});
  sendAlone(gin, ring, ncclGin_StrongVASignalAdd{ring.window, 32, kLarge});
  sendFourWays(gin, ring, ncclGin_WeakVASignalAdd{ring.window, 40, kLarge});
  sendAlone(gin, ring, ncclGin_SignalAdd{6, 0});
  gin.signal(ring.world(), ring.next(), ncclGin_StrongSignalInc{7});
  gin.waitSignal(ncclCoopThread(), 7, 1);
  for (uint32_t i = 0; i < 6; i++) {
    DEVICE_EXPECT_EQ(gin.readSignal(i), i < 3 ? 4 : 4 * kLarge);
    DEVICE_EXPECT_EQ(gin.readSignal(ring.window, sizeof(uint64_t) * i), i < 3 ? 4 : 4 * kLarge);
  }
  DEVICE_EXPECT_EQ(gin.readSignal(6), 0);
  DEVICE_EXPECT_EQ(gin.readSignal(3, 20), 4 * kLarge % (1 << 20));
  gin.waitCounter(ncclCoopThread(), 0, 8);
  gin.flush(ncclCoopThread());
  DEVICE_EXPECT_EQ(gin.readCounter(0), 8);
  DEVICE_EXPECT_EQ(gin.readCounter(0, 3), 0);
  gin.resetCounter(0);
  DEVICE_EXPECT_EQ(gin.readCounter(0), 0);
  for (uint32_t i = 0; i < 8; i++) gin.resetSignal(i);
  for (uint32_t i = 0; i < 6; i++) gin.resetSignal(ring.window, sizeof(uint64_t) * i);
}

// The second launch counts from zero again, which proves the resets.
CASE(gin, every_action_fires_once, kAnyRanks) {
  const Window window(rank, size_t{9} * 8);
  const DevComm dev(rank, ginResources(8, 1));
  window.set(0);
  for (int launch = 0; launch < 2; launch++) {
    rank.beLate();
    rank.launch(everyAction, 1, 1, Ring{dev.handle, window.handle});
    rank.finish();
  }
}

// Signal 0 and the VA signal in word 0 jump to `start`, then count on one at a time, each step proving a word.
// Signal 1 brings the receiver's answer back.
__global__ void countFrom(Probe probe, Ring ring, uint64_t start, int bits) {
  const ncclGin gin{ring.comm, 0};
  const ncclCoopThread thread;
  const uint64_t mask = ~0ULL >> (64 - bits);
  gin.signal(ring.world(), ring.next(), ncclGin_SignalAdd{0, start});
  gin.signal(ring.world(), ring.next(), ncclGin_VASignalAdd{ring.window, 0, start});
  ncclGinBarrier(thread, gin, ncclTeamTagWorld(), 0);
  for (uint64_t step = 1; step <= 6; step++) {
    if (ring.comm.rank == 0) probe.dawdle(30);
    gin.putValue(ring.world(), ring.next(), ring.at(1), stamp(start, step), ncclGin_SignalInc{0});
    gin.waitSignal(thread, 0, (start + step) & mask, bits);
    DEVICE_EXPECT_EQ(*ring.local(1), stamp(start, step));
    gin.putValue(ring.world(), ring.next(), ring.at(2), stamp(step, start), ncclGin_VASignalInc{ring.window, 0});
    gin.waitSignal(thread, ring.window, 0, (start + step) & mask, bits);
    DEVICE_EXPECT_EQ(*ring.local(2), stamp(step, start));
    DEVICE_EXPECT_EQ(gin.readSignal(0, bits), (start + step) & mask);
    gin.waitSignal(thread, 0, start & mask, bits);  // a target in the past is met, across the wrap too
    gin.signal(ring.world(), ring.previous(), ncclGin_SignalInc{1});
    gin.waitSignal(thread, 1, step);
  }
  gin.flush(thread);
}

CASE(gin, signals_wrap_around, kTwoRanks) {
  const Window window(rank, 24);
  for (const int bits : {16, 24, 32, 63, 64}) {
    for (const int compared : {bits, 64}) {
      rank.context("just below 2^%d, comparing %d bits", bits, compared);
      const DevComm dev(rank, withWorldBarrier(ginResources(2)));
      window.set(0);
      rank.meet();
      rank.launch(countFrom, 1, 1, Ring{dev.handle, window.handle}, (~0ULL >> (64 - bits)) - 2, compared);
    }
  }
}

// Each wait is for one put, whose source is then spoiled.
__global__ void countPuts(Probe probe, Ring ring, uint64_t start) {
  constexpr uint64_t kMask = (1ULL << 56) - 1;
  const ncclGin gin{ring.comm, 0};
  const ncclCoopThread thread;
  DEVICE_EXPECT_EQ(gin.readCounter(0), start & kMask);
  for (uint64_t step = 1; step <= 6; step++) {
    *ring.local(0) = stamp(step);
    gin.put(ring.world(), ring.next(), ring.at(step), ring.at(0), 1, ncclGin_SignalInc{0}, ncclGin_CounterInc{0});
    gin.waitCounter(thread, 0, (start + step) & kMask);
    *ring.local(0) = 0;
    DEVICE_EXPECT_EQ(gin.readCounter(0), (start + step) & kMask);
    gin.waitCounter(thread, 0, start & kMask);
  }
  gin.waitSignal(thread, 0, 6);
  for (uint64_t step = 1; step <= 6; step++) DEVICE_EXPECT_EQ(*ring.local(step), stamp(step));
}

// The API cannot preset a counter. A caller that does it through the library's test hook names the value here.
CASE(gin, counters_wrap_around, kAnyRanks) {
  const char* start = getenv("CONFORMANCE_COUNTER_START");
  const Window window(rank, size_t{7} * 8);
  const DevComm dev(rank, ginResources(1, 1));
  rank.launch(countPuts, 1, 1, Ring{dev.handle, window.handle}, start ? strtoull(start, nullptr, 10) : 0);
}

__global__ void followShadows(Probe probe, Ring ring, uint64_t launch) {
  const ncclGin gin{ring.comm, 0};
  ncclCoopCta block;
  const uint64_t base = 12 * launch;
  DEVICE_EXPECT_EQ(*gin.getSignalShadowPtr(1), base);
  block.sync();
  if (threadIdx.x == 0) gin.increaseSignalShadow(1, 5);
  if (ring.comm.rank == 0) probe.dawdle(30);
  gin.putValue(ring.world(), ring.next(), ring.at(0), stamp(launch), ncclGin_SignalAdd{1, 5}, block);
  gin.waitSignalMeetShadow(block, 1);
  DEVICE_EXPECT_EQ(*ring.local(0), stamp(launch));
  ncclGinBarrier(block, gin, ncclTeamTagWorld(), 0);

  // The signal jumps by more than the least that is waited for.
  gin.putValue(ring.world(), ring.next(), ring.at(1), stamp(launch, 1), ncclGin_SignalAdd{1, 7}, block);
  uint64_t before = 0, delta = 0;
  gin.waitSignalFollowShadow(block, 1, uint64_t{2}, &before, &delta);
  DEVICE_EXPECT_EQ(before, base + 5);
  DEVICE_EXPECT_EQ(delta, 7);
  DEVICE_EXPECT_EQ(*ring.local(1), stamp(launch, 1));
  uint32_t narrowBefore = 0, narrowDelta = 1;
  gin.waitSignalFollowShadow(block, 1, uint32_t{0}, &narrowBefore, &narrowDelta, 32);
  DEVICE_EXPECT(narrowBefore == base + 12 && narrowDelta == 0);
  DEVICE_EXPECT_EQ(*gin.getSignalShadowPtr(0), 0);
  block.sync();
  if (launch == 2 && threadIdx.x == 0) {
    gin.resetSignal(1);
    DEVICE_EXPECT(gin.readSignal(1) == 0 && *gin.getSignalShadowPtr(1) == 0);
  }
  ncclGinBarrier(block, gin, ncclTeamTagWorld(), 0);
}

CASE(gin, shadows, kAnyRanks) {
  const Window window(rank, 16);
  const DevComm dev(rank, withWorldBarrier(ginResources(2)));
  rank.beLate();
  for (const int launch : {0, 1, 2, 0})
    rank.launch(followShadows, 1, 2 * rank.wave, Ring{dev.handle, window.handle}, launch);
}

constexpr uint32_t kPool = 4096;

// Thread c uses context c, and the highest signal and counter.
__global__ void useEveryContext(Probe, Ring ring) {
  const int context = int(threadIdx.x);
  const ncclGin gin{ring.comm, context};
  *ring.local(size_t{2} * context) = stamp(ring.comm.rank, context);
  for (int i = 0; i <= context % 3; i++)
    gin.put(ring.world(), ring.next(), ring.at(size_t{2} * context + 1), ring.at(size_t{2} * context), 1,
            ncclGin_SignalAdd{kPool - 1, uint64_t(context) + 1}, ncclGin_CounterInc{kPool - 1});
  gin.flush(ncclCoopThread());
}

__global__ void checkEveryContext(Probe probe, Ring ring) {
  const int context = int(threadIdx.x);
  const uint64_t puts = context % 3 + 1;
  const ncclGin gin{ring.comm, context};
  gin.waitSignal(ncclCoopThread(), kPool - 1, puts * (context + 1));
  gin.waitCounter(ncclCoopThread(), kPool - 1, puts);
  DEVICE_EXPECT_EQ(gin.readSignal(kPool - 1), puts * (context + 1));
  DEVICE_EXPECT_EQ(gin.readCounter(kPool - 1), puts);
  DEVICE_EXPECT_EQ(*ring.local(size_t{2} * context + 1), stamp(ring.previous(), context));
  DEVICE_EXPECT(gin.readSignal(0) == 0 && gin.readCounter(0) == 0 && *gin.getSignalShadowPtr(kPool - 1) == 0);
#if CONFORMANCE_SYMLANE
  // DeepEP reads signals this way.
  const auto* contexts = static_cast<const ncclGinGdakiGPUContext*>(gin._ginHandle);
  const volatile uint64_t* table = reinterpret_cast<uint64_t*>(contexts[gin.contextId].signals_table.buffer);
  DEVICE_EXPECT_EQ(table[kPool - 1], puts * (context + 1));
#endif
}

CASE(gin, contexts_have_their_own_pools, kTwoRanks | kOnce) {
  const int asked = int(rank.size(5, 129, 129));
  const Window window(rank, size_t{16} * asked);
  const DevComm dev(rank, ginResources(kPool, kPool, asked));
  const int given = int(dev.handle.ginContextCount) < asked ? int(dev.handle.ginContextCount) : asked;
  EXPECT(given >= 2);
  rank.beLate();
  rank.launch(useEveryContext, 1, given, Ring{dev.handle, window.handle});
  rank.launch(checkEveryContext, 1, given, Ring{dev.handle, window.handle});
}

// Each of the signals and counters that the requirements reserved gets its own amount.
__global__ void useReserved(Probe probe, Ring ring, const uint32_t* signals, const uint32_t* counters, int count) {
  const ncclGin gin{ring.comm, 0};
  for (int i = 0; i < count; i++)
    for (int again = 0; again <= i; again++)
      gin.put(ring.world(), ring.next(), ring.at(1), ring.at(0), 1, ncclGin_SignalInc{signals[i]},
              ncclGin_CounterInc{counters[i]});
  ncclGinBarrier(ncclCoopThread(), gin, ncclTeamTagWorld(), 0);
  for (int i = 0; i < count; i++) {
    gin.waitSignal(ncclCoopThread(), signals[i], i + 1);
    gin.waitCounter(ncclCoopThread(), counters[i], i + 1);
    DEVICE_EXPECT(gin.readSignal(signals[i]) == i + 1U && gin.readCounter(counters[i]) == i + 1U);
  }
}

CASE(gin, resource_requirements_reserve_signals, kAnyRanks) {
  std::vector<uint32_t> signals(5, 0), counters(5, 0);
  ncclDevResourceRequirements resources[2] = {};
  for (int i = 0; i < 2; i++) {
    resources[i].ginSignalCount = resources[i].ginCounterCount = 2;
    resources[i].outGinSignalStart = &signals[1 + 2 * i];
    resources[i].outGinCounterStart = &counters[1 + 2 * i];
  }
  resources[0].next = &resources[1];
  ncclDevCommRequirements wanted = withWorldBarrier(ginResources(1, 1));
  wanted.resourceRequirementsList = resources;
  const Window window(rank, 16);
  const Buffer indices(rank, 40);
  const DevComm dev(rank, wanted);
  for (const int i : {2, 4}) signals[i] = signals[i - 1] + 1, counters[i] = counters[i - 1] + 1;
  indices.write(0, signals);
  indices.write(20, counters);
  rank.launch(useReserved, 1, 1, Ring{dev.handle, window.handle}, indices.as<uint32_t>(), indices.as<uint32_t>(20), 5);
}

#if CONFORMANCE_SYMLANE
template <typename By>
__global__ void timedWaits(Probe probe, Ring ring) {
  prepareGroups();
  if (By::index() < 0) return;
  auto group = By::make();
  const ncclGin gin{ring.comm, 0};
  const uint32_t index = By::index();
  constexpr auto kAcquire = cuda::memory_order_acquire;
  DEVICE_EXPECT_EQ(gin.waitSignal(group, index, 2, 64, kAcquire, kBrief), ncclTimeout);
  DEVICE_EXPECT_EQ(gin.waitSignal(group, ring.window, sizeof(uint64_t) * index, 2, 64, kAcquire, kBrief), ncclTimeout);
  DEVICE_EXPECT_EQ(gin.waitCounter(group, index, 1, 56, kAcquire, kBrief), ncclTimeout);
  gin.put(ring.world(), ring.next(), ring.at(2), ring.at(3), 1, ncclGin_SignalInc{index}, ncclGin_CounterInc{index},
          group);
  gin.signal(ring.world(), ring.next(), ncclGin_VASignalInc{ring.window, sizeof(uint64_t) * index}, group);
  DEVICE_EXPECT_EQ(gin.waitSignal(group, index, 1, 64, kAcquire, kEndless), ncclSuccess);
  DEVICE_EXPECT_EQ(gin.waitSignal(group, ring.window, sizeof(uint64_t) * index, 1, 64, kAcquire, kEndless),
                   ncclSuccess);
  DEVICE_EXPECT_EQ(gin.waitCounter(group, index, 1, 56, kAcquire, kEndless), ncclSuccess);
  DEVICE_EXPECT_EQ(gin.waitSignal(group, index, 1, 64, kAcquire, 0), ncclSuccess);  // already met
  ncclGinRequest_t request{};
  gin.flushAsync(ring.world(), ring.next(), &request, group);
  DEVICE_EXPECT_EQ(gin.wait(request, group, ncclGin_None{}, kAcquire, kEndless), ncclSuccess);
  DEVICE_EXPECT_EQ(gin.flush(group, kAcquire, ncclGin_None{}, kEndless), ncclSuccess);
}

__global__ void waitForAny(Probe probe, Ring ring, uint32_t raised) {
  const ncclGin gin{ring.comm, 0};
  ncclCoopCta block;
  const ncclGinSignal_t signals[3] = {2, 1, 0};
  uint64_t least[3];
  for (int i = 0; i < 3; i++) least[i] = signals[i] < raised ? 6 : 5;
  gin.putValue(ring.world(), ring.next(), ring.at(raised), stamp(raised), ncclGin_SignalAdd{raised, 5}, block);
  DEVICE_EXPECT_EQ(symlane::waitAnySignal(gin, block, signals, least, 3), 2 - raised);
  DEVICE_EXPECT_EQ(*ring.local(raised), stamp(raised));
}

CASE(gin, wait_for_any_and_from_the_host, kAnyRanks) {
  const Window window(rank, 24);
  const DevComm dev(rank, ginResources(3));
  for (uint32_t raised = 0; raised < 3; raised++) {
    EXPECT_EQ(symlaneGinWaitSignal(&dev.handle, 0, raised, 5, 1), ncclTimeout);
    rank.beLate();
    rank.launch(waitForAny, 1, rank.wave, Ring{dev.handle, window.handle}, raised);
    uint64_t value = 0;
    REQUIRE(symlaneGinWaitSignal(&dev.handle, 0, raised, 5, -1));
    REQUIRE(symlaneGinReadSignal(&dev.handle, 0, raised, &value));
    EXPECT_EQ(value, 5);
    rank.settle();
  }
}

CASE(gin, timed_waits, kAnyRanks) {
  const Window window(rank, 32);
  forKinds<ByThread, BySpan>(rank, [&](auto by) {
    const DevComm dev(rank, ginResources(kGroupsPerBlock, kGroupsPerBlock));
    window.set(0);
    rank.beLate();
    rank.launch(timedWaits<decltype(by)>, 1, kBlockWaves * rank.wave, Ring{dev.handle, window.handle});
  });
}
#endif

}  // namespace conformance::gin_signal_cases
