// Stalls of two ranks in one process, and the reports that they must get. Usage: stalls SCENARIO
// Run it with a short SYMLANE_TIMEOUT. The script on_gpu, beside this file, has the settings for a GPU's scenarios.
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <map>
#include <thread>
#include <utility>

#include "job.h"

namespace {

__device__ void meetAt(const Rank& rank, uint32_t index) {
  const ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta>{block, rank.comm, ncclTeamTagLsa(), index}.sync(block, cuda::memory_order_acq_rel);
}

__global__ void barrier(Rank rank, int index) {
  meetAt(rank, index);
  rank.words()[0] = symlane::hasFailed(rank.comm);
}

// The same under another name, which lazy loading has not loaded when the first is running.
__global__ void otherBarrier(Rank rank, int index) { meetAt(rank, index); }

__global__ void waitForEverything(Rank rank) {
  const ncclCoopThread thread;
  const ncclGin gin{rank.comm, 0};
  if (blockIdx.x == 0) gin.waitCounter(thread, 2, 7);
  if (blockIdx.x == 1) gin.waitSignal(thread, rank.window, 64, 9);
  if (blockIdx.x == 2) ncclGinBarrier(thread, gin, ncclTeamTagWorld(), 3);
  if (blockIdx.x == 3)
    ncclLLA2ASession<ncclCoopThread>{thread, rank.comm, ncclTeamLsa(rank.comm), rank.ll, 1, 4}.recv<int>(2);
}

__global__ void awaitSignal(Rank rank) { ncclGin{rank.comm, 0}.waitSignal(ncclCoopThread(), 0, 1); }

// The wait only passes about a tenth of a second.
__global__ void signalLate(Rank rank) {
  const ncclGin gin{rank.comm, 0};
  static_cast<void>(gin.waitSignal(ncclCoopThread(), 1, 1, 64, cuda::memory_order_acquire, 200'000'000));
  gin.signal(ncclTeamWorld(rank.comm), rank.next(), ncclGin_SignalInc{0});
}

__global__ void retryBriefly(Rank rank) {
  const ncclGin gin{rank.comm, 0};
  ncclResult_t result = ncclTimeout;
  while (result == ncclTimeout) result = gin.waitSignal(ncclCoopThread(), 0, 1, 64, cuda::memory_order_acquire, 1000);
  rank.words()[0] = result;
}

// Every block waits for the last, which cannot start while the others hold their places.
__global__ void waitForLastBlock(Rank rank) {
  const ncclGin gin{rank.comm, 0};
  if (blockIdx.x == gridDim.x - 1)
    gin.signal(ncclTeamWorld(rank.comm), rank.comm.rank, ncclGin_SignalInc{0}, ncclCoopCta());
  gin.waitSignal(ncclCoopCta(), 0, 1);
}

void everyKind(Pair& pair) {
  pair.jobs[0].launch(waitForEverything, 4, 1);
  const std::vector<std::string> phrases = {
      "on rank 0, block 0 waits for counter 2 of context 0 (wanted 7, saw 0)",
      "on rank 0, block 1 waits for the signal at byte 64 of a window, on context 0 (wanted 9, saw 0)",
      "GIN barrier 3",
      "on rank 0, block 3 waits for element 2 of ll_a2a block 1",
      "no kernel is waiting there",
  };
  requireError(pair.jobs[0], ncclTimeout, phrases);
  requireError(pair.jobs[1], ncclTimeout, phrases);
}

void crossedBarriers(Pair& pair) {
  for (int i = 0; i < 2; i++) pair.jobs[i].launch(barrier, 1, 64, i + 1);
  for (Job& job : pair.jobs) {
    requireError(job, ncclTimeout,
                 {"waits for rank 1 at LSA barrier 1", "waits for rank 0 at LSA barrier 2", "wait for each other"});
    REQUIRE(job.words()[0] == 1);
  }
  // Waits that start after the failure end too.
  pair.jobs[0].launch(barrier, 1, 64, 3);
  REQUIRE(pair.jobs[0].outcome() == ncclTimeout);
}

void crossedCommunicators(Pair& pair) {
  Pair other;
  other.start();
  pair.jobs[0].launch(barrier, 1, 1, 1);
  other.jobs[1].launch(barrier, 1, 1, 2);
  REQUIRE(pair.jobs[0].outcome() == ncclTimeout && other.jobs[1].outcome() == ncclTimeout);
  // The first to fail ends its wait, which the second then no longer sees.
  const std::string first = ncclGetLastError(pair.jobs[0].comm);
  const std::string both = first + ncclGetLastError(other.jobs[1].comm);
  REQUIRE(both.find("on another communicator, block 0 waits") != std::string::npos);
  other.abort();
}

// Together the waits outlast the timeout, though none does alone.
void slowButAlive(Pair& pair) {
  const auto start = std::chrono::steady_clock::now();
  while (std::chrono::steady_clock::now() - start <
         std::chrono::duration<double>(1.5 * std::stod(std::getenv("SYMLANE_TIMEOUT")))) {
    pair.jobs[0].launch(barrier, 1, 1, 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    pair.jobs[1].launch(barrier, 1, 1, 0);
    for (Job& job : pair.jobs) REQUIRE(job.outcome() == ncclSuccess && job.words()[0] == 0);
  }
}

// The caller stops the process for longer than the timeout, with the wait on record.
void suspended(Pair& pair) {
  static std::atomic<bool> resumed{false};
  std::signal(SIGCONT, [](int) { resumed = true; });
  pair.jobs[0].launch(barrier, 1, 1, 0);
  while (!resumed) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  // Time for the watchdog to jump to a conclusion.
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  pair.jobs[1].launch(barrier, 1, 1, 0);
  for (Job& job : pair.jobs) REQUIRE(job.outcome() == ncclSuccess);
}

// No try lasts long enough to go on record as a wait.
void retriesEndWithAnAbort(Pair& pair) {
  for (Job& job : pair.jobs) job.launch(retryBriefly, 1, 1);
  REQUIRE_OK(ncclCommAbort(std::exchange(pair.jobs[1].comm, nullptr)));
  requireError(pair.jobs[0], ncclRemoteError, {"rank 1"});
  REQUIRE(pair.jobs[0].words()[0] == ncclRemoteError);
}

void largeGrid(Pair& pair) {
  pair.jobs[0].launch(waitForLastBlock, 20000, 1);
  requireError(pair.jobs[0], ncclTimeout, {"20000 blocks of 1 threads cannot all be resident", "launch fewer"});
}

// Under a hostile setting the ranks either meet, or the report has the remedy.
void meetOrRemedy(Pair& pair, const std::string& remedy) {
  if (pair.jobs[0].outcome() == ncclSuccess) {
    REQUIRE(pair.jobs[1].outcome() == ncclSuccess);
    std::printf("finished\n");
    return;
  }
  requireError(pair.jobs[0], ncclTimeout, {"rank 1 has not arrived", remedy});
}

void lazyLoading(Pair& pair) {
  pair.jobs[0].launch(barrier, 1, 64, 0);
  pair.jobs[1].launch(otherBarrier, 1, 64, 0);
  meetOrRemedy(pair, "CUDA_MODULE_LOADING=EAGER");
}

void launchInTurn(Pair& pair, int launches, const std::string& remedy) {
  for (Job& job : pair.jobs) {
    for (int i = 0; i < launches; i++) job.launch(barrier, 1, 1, 0);
  }
  meetOrRemedy(pair, remedy);
}

// A kernel behind a waiting one blocks its hardware queue, and rank 0 blocks them all. So rank 1 never starts.
void blockEveryQueue(Pair& pair) {
  std::array<hipStream_t, 40> streams{};
  for (hipStream_t& stream : streams) REQUIRE_OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  for (hipStream_t& stream : streams) {
    std::swap(stream, pair.jobs[0].stream);
    for (int i = 0; i < 2; i++) pair.jobs[0].launch(awaitSignal, 1, 1);
  }
  pair.jobs[1].launch(signalLate, 1, 1);
  requireError(pair.jobs[0], ncclTimeout, {"one of its 32 hardware queues"});
  for (hipStream_t stream : streams) REQUIRE_OK(hipStreamDestroy(stream));
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(Pair&)> scenarios = {
      {"every-kind", everyKind},
      {"crossed-barriers", crossedBarriers},
      {"crossed-communicators", crossedCommunicators},
      {"slow-but-alive", slowButAlive},
      {"suspended", suspended},
      {"retries", retriesEndWithAnAbort},
      {"large-grid", largeGrid},
      {"lazy-loading", lazyLoading},
      {"blocking-launches", [](Pair& pair) { launchInTurn(pair, 1, "LAUNCH_BLOCKING"); }},
      {"one-queue", [](Pair& pair) { launchInTurn(pair, 2, "hardware queue (of 1)"); }},
      {"many-streams", blockEveryQueue},
      {"full-launch-queue", [](Pair& pair) { launchInTurn(pair, 5000, "a launch into a full queue"); }},
  };
  REQUIRE(argc == 2 && scenarios.count(argv[1]) == 1);
  Pair pair;
  pair.start();
  scenarios.at(argv[1])(pair);
  pair.abort();
  std::printf("PASSED\n");
}
