// What GIN does at its edges: wrong calls, limits, and ranks that go away. Two ranks run one scenario, named by the
// argument, and print what they saw.
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device.h>
#include <symlane/gin.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#define REQUIRE(condition) require((condition), #condition, __LINE__)

namespace {

constexpr size_t kWords = 512;
constexpr size_t kBytes = kWords * sizeof(uint64_t);
constexpr int64_t kDeadlineMs = 60000;

void require(bool holds, const char* what, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: %s (%s)\n", line, what, ncclGetLastError(nullptr));
  std::exit(1);
}

struct Rank {
  ncclComm_t comm = nullptr;
  uint64_t* words = nullptr;
  ncclWindow_t window = nullptr;
  ncclDevComm dev{};

  explicit Rank(ncclGinConnectionType_t connection) {
    REQUIRE(symlaneCommInitFromEnv(&comm) == ncclSuccess);
    REQUIRE(symlaneCommSetFailurePolicy(comm, symlaneFailureEndsWaits) == ncclSuccess);
    REQUIRE(ncclMemAlloc(reinterpret_cast<void**>(&words), 2 * kBytes) == ncclSuccess);
    std::fill_n(words, 2 * kWords, 0);
    REQUIRE(ncclCommWindowRegister(comm, words, kBytes, &window, NCCL_WIN_COLL_SYMMETRIC) == ncclSuccess);
    ncclDevCommRequirements wanted = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
    wanted.ginConnectionType = connection;
    wanted.ginSignalCount = wanted.ginCounterCount = 2;
    wanted.railGinBarrierCount = wanted.lsaBarrierCount = 1;
    REQUIRE(ncclDevCommCreate(comm, &wanted, &dev) == ncclSuccess);
  }

  // Runs `body` in a kernel of one thread.
  template <typename Body>
  void run(Body body) const;

  ncclResult_t outcome() const {
    ncclResult_t result = ncclSuccess;
    REQUIRE(ncclCommGetAsyncError(comm, &result) == ncclSuccess);
    return result;
  }
};

template <typename Body>
__global__ void kernel(ncclDevComm dev, Body body) {
  body(ncclGin(dev, 0), ncclTeamWorld(dev));
}

template <typename Body>
void Rank::run(Body body) const {
  hipLaunchKernelGGL(kernel<Body>, dim3(1), dim3(1), 0, nullptr, dev, body);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
}

// Rank 0 makes a wrong call. Both ranks must fail, with no byte written in or behind their windows.
void wrongCall(const std::string& name) {
  const Rank rank(name == "off-rail" ? NCCL_GIN_CONNECTION_RAIL : NCCL_GIN_CONNECTION_FULL);
  ncclWindow_t window = rank.window;
  const ncclCoopThread thread;
  rank.run([&](const ncclGin& gin, ncclTeam world) {
    if (world.rank == 0) {
      if (name == "peer") gin.putValue(world, -1, window, 0, 1);
      if (name == "offset") gin.putValue(world, 1, window, kBytes, 1);
      if (name == "huge-offset") gin.putValue(world, 1, window, size_t{1} << 40, 1);
      if (name == "huge-size") gin.put(world, 1, window, 0, window, 0, (size_t{1} << 40) + 16);
      if (name == "counter") gin.put(world, 1, window, 0, window, 0, 16, ncclGin_None{}, ncclGin_CounterInc{2});
      if (name == "signal") gin.signal(world, 1, ncclGin_SignalInc{1000});
      if (name == "off-rail") gin.putValue(world, 1, window, 0, 1);
      if (name == "bits") gin.readCounter(0, 57);
      if (name == "handle") ncclGinBarrier(thread, gin, world, gin.comm.railGinBarrier, 0);
      if (name == "reset") gin.resetSignal(2);
      if (name == "shadow") gin.increaseSignalShadow(2, 1);
    }
    gin.waitSignal(thread, 0, 1);
  });
  REQUIRE(rank.outcome() != ncclSuccess);
  std::printf("%s\n", ncclGetLastError(rank.comm));
  REQUIRE(std::count(rank.words, rank.words + 2 * kWords, 0) == 2 * kWords);
}

// Rank 1 ends its kernel without a flush and leaves at once. Rank 0 gets its data, and may go on signalling to it.
void farewell(size_t pieces) {
  const Rank rank(NCCL_GIN_CONNECTION_FULL);
  ncclWindow_t window = rank.window;
  if (rank.dev.rank == 1) {
    std::fill_n(rank.words, kWords, 7);
    rank.run([=](const ncclGin& gin, ncclTeam world) {
      const size_t piece = kBytes / pieces;
      for (size_t at = piece; at < kBytes; at += piece) gin.put(world, 0, window, at, window, at, piece);
      gin.put(world, 0, window, 0, window, 0, piece, ncclGin_SignalInc{0});
    });
  } else {
    REQUIRE(symlaneGinWaitSignal(&rank.dev, 0, 0, 1, kDeadlineMs) == ncclSuccess);
    REQUIRE(std::count(rank.words, rank.words + kWords, 7) == kWords);
    for (int round = 0; round < 30; round++) {
      rank.run([](const ncclGin& gin, ncclTeam world) {
        gin.signal(world, 1, ncclGin_SignalInc{0});
        gin.flush(ncclCoopThread());
      });
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    REQUIRE(rank.outcome() == ncclSuccess);
  }
  REQUIRE(ncclDevCommDestroy(rank.comm, &rank.dev) == ncclSuccess);
  REQUIRE(ncclCommWindowDeregister(rank.comm, window) == ncclSuccess);
  REQUIRE(ncclCommDestroy(rank.comm) == ncclSuccess);
}

// A flush does not prove arrival, and chaos mode must show a kernel that thinks so.
void flushTakenForArrival() {
  const Rank rank(NCCL_GIN_CONNECTION_FULL);
  int stale = 0;
  rank.run([&](const ncclGin& gin, ncclTeam world) {
    const ncclCoopThread thread;
    ncclLsaBarrierSession<ncclCoopThread> barrier{thread, gin.comm, ncclTeamTagLsa(), 0};
    for (size_t round = 0; round < 200; round++) {
      gin.putValue(world, 1 - world.rank, rank.window, round * sizeof(uint64_t), uint64_t{1});
      gin.flush(thread);
      barrier.sync(thread, cuda::memory_order_acq_rel);
      if (__atomic_load_n(rank.words + round, __ATOMIC_RELAXED) == 0) stale++;
    }
  });
  std::printf(stale == 0 ? "every put had landed\n" : "a put had not landed\n");
  REQUIRE(ncclCommDestroy(rank.comm) == ncclSuccess);
}

void refusals() {
  const Rank rank(NCCL_GIN_CONNECTION_FULL);
  const auto refused = [&](ncclResult_t result, ncclResult_t wanted) {
    REQUIRE(result == wanted);
    std::printf("%s\n", ncclGetLastError(nullptr));
  };
  uint64_t value = 0;
  refused(symlaneGinReadSignal(&rank.dev, 4, 0, &value), ncclInvalidArgument);
  refused(symlaneGinReadSignal(&rank.dev, 0, 2, &value), ncclInvalidArgument);
  refused(symlaneGinReadSignal(&rank.dev, 0, 0, nullptr), ncclInvalidArgument);
  refused(symlaneGinWaitSignal(&rank.dev, 3, 1, 5, 1), ncclTimeout);
  ncclDevCommRequirements wanted = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  wanted.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
  wanted.ginSignalCount = (1 << 20) + 1;
  ncclDevComm other{};
  refused(ncclDevCommCreate(rank.comm, &wanted, &other), ncclInvalidArgument);
  REQUIRE(rank.outcome() == ncclSuccess);
  REQUIRE(ncclCommDestroy(rank.comm) == ncclSuccess);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string scenario = argc > 1 ? argv[1] : "";
  if (scenario == "farewell") {
    farewell(1);
  } else if (scenario == "long-farewell") {
    farewell(kWords / 2);
  } else if (scenario == "flush") {
    flushTakenForArrival();
  } else if (scenario == "refusals") {
    refusals();
  } else {
    wrongCall(scenario);
  }
  std::printf("PASSED\n");
}
