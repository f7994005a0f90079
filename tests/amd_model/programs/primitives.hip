// Like litmus.hip, but through the device API, from rank 0 to rank 1 on two GPUs. With an argument, the ranks
// are threads.
#include <nccl.h>
#include <nccl_device.h>

#include <thread>

#include "check.h"

namespace {

constexpr unsigned kThreads = 128;
constexpr unsigned kRounds = 8;
constexpr size_t kBytes = sizeof(unsigned) * kThreads * kRounds;
constexpr ncclGinSignal_t kArrived = 0;

// Rank 1 reads rank 0's window. Rounds share cache lines, but no words.
__global__ void pullAfterBarrier(ncclDevComm comm, ncclWindow_t window, unsigned* stale) {
  const ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, comm, ncclTeamTagLsa(), 0};
  unsigned* words = ncclSymPtr<unsigned>(window, 0).lsaPtr(0) + size_t{threadIdx.x} * kRounds;
  for (unsigned round = 0; round < kRounds; round++) {
    barrier.sync(block, cuda::memory_order_relaxed);
    if (comm.rank == 0) {
      words[round] = round + 1;
      barrier.sync(block, cuda::memory_order_release);
    } else {
      barrier.sync(block, cuda::memory_order_acquire);
      if (words[round] != round + 1) *stale = 1;
    }
  }
  barrier.sync(block, cuda::memory_order_relaxed);
}

// Rank 0 puts one word at a time into the same line of rank 1's window.
__global__ void putWithSignal(ncclDevComm comm, ncclWindow_t window, unsigned* stale) {
  const ncclCoopCta block;
  const ncclGin gin{comm, 0};
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, comm, ncclTeamTagLsa(), 0};
  const ncclSymPtr<unsigned> words(window, 0);
  for (unsigned round = 0; round < kRounds; round++) {
    barrier.sync(block, cuda::memory_order_relaxed);
    if (comm.rank == 0) {
      gin.put(ncclTeamWorld(comm), 1, words + round, words + round, 1, ncclGin_SignalInc{kArrived}, ncclGin_None{},
              block);
    } else {
      gin.waitSignal(block, kArrived, round + 1);
      if (words.localPtr()[round] != round + 1) *stale = 1;
    }
  }
  barrier.sync(block, cuda::memory_order_relaxed);
}

void check(ncclResult_t result) {
  if (result == ncclSuccess) return;
  std::fprintf(stderr, "%s: %s\n", ncclGetErrorString(result), ncclGetLastError(nullptr));
  std::exit(1);
}

void runRank(ncclComm_t comm) {
  void* memory = nullptr;
  ncclWindow_t window = nullptr;
  check(ncclMemAlloc(&memory, kBytes));
  ::check(hipMemset(memory, 0, kBytes));
  ::check(hipDeviceSynchronize());
  auto* stale = newOnHost<unsigned>(2);
  check(ncclCommWindowRegister(comm, memory, kBytes, &window, NCCL_WIN_COLL_SYMMETRIC));

  ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  requirements.lsaBarrierCount = 1;
  requirements.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
  requirements.ginSignalCount = 1;
  ncclDevComm devComm;
  check(ncclDevCommCreate(comm, &requirements, &devComm));

  hipLaunchKernelGGL(pullAfterBarrier, 1, kThreads, 0, nullptr, devComm, window, stale);
  hipLaunchKernelGGL(putWithSignal, 1, kThreads, 0, nullptr, devComm, window, stale + 1);
  ::check(hipDeviceSynchronize());
  if (devComm.rank == 1)
    std::printf("barrier: %s\nput: %s\n", stale[0] ? "wrong" : "right", stale[1] ? "wrong" : "right");

  check(ncclDevCommDestroy(comm, &devComm));
  check(ncclCommWindowDeregister(comm, window));
  check(ncclMemFree(memory));
  check(ncclCommDestroy(comm));
}

void runThread(ncclUniqueId id, int rank) {
  ::check(hipSetDevice(rank));
  ncclComm_t comm = nullptr;
  check(ncclCommInitRank(&comm, 2, id, rank));
  runRank(comm);
}

}  // namespace

int main(int arguments, char** /*unused*/) {
  if (arguments == 1) {
    ncclComm_t comm = nullptr;
    check(symlaneCommInitFromEnv(&comm));
    runRank(comm);
    return 0;
  }
  ncclUniqueId id;
  check(ncclGetUniqueId(&id));
  std::thread peer(runThread, id, 1);
  runThread(id, 0);
  peer.join();
}
