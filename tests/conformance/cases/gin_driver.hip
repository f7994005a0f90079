// Transfers go on while the program is in a call that waits for its kernel. A driver holds locks during such a call, or
// has its hardware queues blocked. Ranks are processes, since such a call may also hold up another thread's launch.
#include <functional>
#include <utility>

#include "gin.h"

namespace conformance::gin_driver_cases {

enum Manner { kAllReduces, kWaits, kReads, kPollsMemory };

// The window has a signal, a unit of padding, the source and the inbox.
constexpr size_t kSource = 16;

// Every block stays until the data has come.
__global__ void __launch_bounds__(1024) exchange(Probe probe, Ring ring, Manner manner, size_t words, uint64_t round) {
  const ncclGin gin{ring.comm, 0};
  const bool sends = blockIdx.x == 0 && threadIdx.x == 0;
  if (sends) {
    gin.put(ring.world(), ring.next(), ring.at(kSource + words), ring.at(kSource), words,
            ncclGin_VASignalInc{ring.window, 0});
  }
  if (manner == kWaits) gin.waitSignal(ncclCoopCta(), ring.window, 0, round);
  while (manner == kReads && threadIdx.x == 0 && gin.readSignal(ring.window, 0) < round) continue;
  while (manner == kPollsMemory && threadIdx.x == 0 && *static_cast<volatile uint64_t*>(ring.local(0)) < round)
    __threadfence_system();
  __threadfence_system();
  __syncthreads();
  if (blockIdx.x == 0)
    DEVICE_EXPECT_STAMPS(ncclCoopCta(), ring.local(kSource + words), words, stamp(round, ring.previous()));
  if (sends) gin.flush(ncclCoopThread());
}

// Each instance is loaded at its first launch.
template <int>
__global__ void touch(int* word) {
  *word = 1;
}

// Makes each call on rank 0, after its transfer has started and before the other ranks' have.
template <Manner manner, bool fills>
void duringEachCall(Rank& rank) {
  const size_t words = rank.size(512, 1 << 15, 1 << 15), bytes = 8 * words;
  const Window window(rank, 8 * kSource + 2 * bytes);
  const DevComm dev(rank, ginResources(0));
  const Shape shape = fills ? shapeThatFills(rank, exchange) : Shape{1, 64};
  uint64_t* const source = window.as<uint64_t>(8 * kSource);
  window.set(0);

  std::vector<uint64_t> pageable(words);
  std::vector<hipStream_t> pool(rank.size(6, 6, 40));
  void *spare = nullptr, *pinned = nullptr;
  hipEvent_t event = nullptr;
  const Buffer word(rank, sizeof(int));
  REQUIRE(hipMalloc(&spare, 32 << 20));
  REQUIRE(hipHostMalloc(&pinned, 32 << 20, 0));
  REQUIRE(hipEventCreateWithFlags(&event, hipEventDisableTiming));
  for (hipStream_t& stream : pool) REQUIRE(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  const auto launch = [&](void (*kernel)(int*), hipStream_t stream) {
    hipLaunchKernelGGL(kernel, dim3(1), dim3(1), 0, stream, word.as<int>());
  };
  launch(touch<-1>, nullptr);

  const std::pair<const char*, std::function<void()>> calls[] = {
      {"nothing", [] {}},
      {"a blocking copy", [&] { REQUIRE(hipMemcpy(pageable.data(), source, bytes, hipMemcpyDeviceToHost)); }},
      {"a pageable copy", [&] { REQUIRE(hipMemcpyAsync(pageable.data(), source, 8, hipMemcpyDeviceToHost, nullptr)); }},
      {"a free", [&] { REQUIRE(hipFree(std::exchange(spare, nullptr))); }},
      {"a free of pinned memory", [&] { REQUIRE(hipHostFree(std::exchange(pinned, nullptr))); }},
      {"pinning memory", [&] { REQUIRE(hipHostMalloc(&pinned, 64 << 20, 0)); }},
      {"a first launch", [&] { launch(touch<2 * manner + fills>, nullptr); }},
      {"a full queue",
       [&] {
         for (size_t i = 0; i < rank.size(20, 100, 3000); i++) launch(touch<-1>, nullptr);
       }},
      {"a pool of streams",
       [&] {
         REQUIRE(hipEventRecord(event, nullptr));
         for (hipStream_t stream : pool) REQUIRE(hipStreamWaitEvent(stream, event, 0)), launch(touch<-1>, stream);
       }},
  };
  uint64_t round = 0;
  for (const auto& [name, call] : calls) {
    rank.context("during %s", name);
    round++;
    for (size_t i = 0; i < words; i++) pageable[i] = stamp(round, rank.id) + i;
    window.write(8 * kSource, pageable);
    REQUIRE(hipDeviceSynchronize());
    rank.meet();
    if (rank.id != 0) sleepMillis(50);
    if (manner == kAllReduces) {
      REQUIRE(ncclAllReduce(source, source + words, words, ncclUint64, ncclMax, rank.comm, nullptr));
    } else {
      hipLaunchKernelGGL(exchange, dim3(shape.blocks), dim3(shape.threads), 0, nullptr, rank.probe,
                         Ring{dev.handle, window.handle}, manner, words, round);
    }
    if (rank.id == 0) call();
    REQUIRE(hipDeviceSynchronize());
    if (manner == kAllReduces) {
      for (size_t i = 0; i < words; i++) {
        for (int peer = 0; peer < rank.count; peer++) pageable[i] = std::max(pageable[i], stamp(round, peer) + i);
      }
      EXPECT_BYTES(window.read(8 * kSource + bytes, bytes).data(), pageable.data(), bytes);
    }
    rank.settle();
  }
  for (hipStream_t stream : pool) REQUIRE(hipStreamDestroy(stream));
  REQUIRE(hipEventDestroy(event));
  REQUIRE(hipFree(spare));
  REQUIRE(hipHostFree(pinned));
}

constexpr unsigned kNeeds = kTwoRanks | kProcesses | kByName;

CASE(driver, all_reduce, kNeeds) { duringEachCall<kAllReduces, false>(rank); }
CASE(driver, kernel_waits, kNeeds) { duringEachCall<kWaits, false>(rank); }
CASE(driver, kernel_waits_and_fills_the_device, kNeeds) { duringEachCall<kWaits, true>(rank); }
CASE(driver, kernel_reads, kNeeds) { duringEachCall<kReads, false>(rank); }
CASE(driver, kernel_reads_and_fills_the_device, kNeeds) { duringEachCall<kReads, true>(rank); }
CASE(driver, memory_is_polled, kNeeds) { duringEachCall<kPollsMemory, false>(rank); }
CASE(driver, memory_is_polled_on_a_full_device, kNeeds) { duringEachCall<kPollsMemory, true>(rank); }

}  // namespace conformance::gin_driver_cases
