// Two ranks bounce a message with GIN, all inside one kernel. Each adds 1 to every word before it sends it back.
//
//   symlane run -n 2 samples/ping_pong.hip                 (by stores into the peer's memory)
//   symlane run -n 2 --lsa-size 1 samples/ping_pong.hip    (over the network)
//
// With more ranks, 0 plays 1, 2 plays 3 and so on, and an odd one out plays itself.
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int kWords = 64;
constexpr int kRounds = 100;
constexpr size_t kBytes = sizeof(unsigned) * 2 * kWords;
constexpr ncclGinSignal_t kArrived = 0;

// The window holds an inbox and then an outbox.
__global__ void pingPong(ncclDevComm comm, ncclWindow_t window, int rounds) {
  const ncclCoopCta block;
  const ncclGin gin{comm, 0};
  const ncclSymPtr<unsigned> inbox(window, 0);
  const ncclSymPtr<unsigned> outbox = inbox + kWords;
  const int peer = (comm.rank ^ 1) < comm.nRanks ? comm.rank ^ 1 : comm.rank;
  const bool serves = comm.rank <= peer;

  // Every rank has cleared its inbox.
  ncclGinBarrier(block, gin, ncclTeamTagWorld(), 0);
  for (int round = 1; round <= rounds; round++) {
    if (!serves) gin.waitSignal(block, kArrived, round);
    outbox.localPtr()[threadIdx.x] = inbox.localPtr()[threadIdx.x] + 1;
    // The signal reaches the peer after the data.
    gin.put(ncclTeamWorld(comm), peer, inbox, outbox, kWords, ncclGin_SignalInc{kArrived}, ncclGin_None{}, block);
    // Only now may the outbox be written again.
    gin.flush(block);
    if (serves) gin.waitSignal(block, kArrived, round);
  }
}

void check(ncclResult_t result) {
  if (result == ncclSuccess) return;
  std::fprintf(stderr, "%s: %s\n", ncclGetErrorString(result), ncclGetLastError(nullptr));
  std::exit(1);
}

void check(hipError_t error) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorString(error));
  std::exit(1);
}

unsigned lastMessageOf(const ncclDevComm& comm) {
  if ((comm.rank ^ 1) >= comm.nRanks) return kRounds;
  return 2 * kRounds - comm.rank % 2;
}

}  // namespace

int main() {
  ncclComm_t comm = nullptr;
  check(symlaneCommInitFromEnv(&comm));

  void* memory = nullptr;
  ncclWindow_t window = nullptr;
  check(ncclMemAlloc(&memory, kBytes));
  check(ncclCommWindowRegister(comm, memory, kBytes, &window, NCCL_WIN_COLL_SYMMETRIC));

  ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  requirements.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
  requirements.ginSignalCount = 1;
  requirements.worldGinBarrierCount = 1;
  ncclDevComm devComm;
  check(ncclDevCommCreate(comm, &requirements, &devComm));

  check(hipMemset(memory, 0, kBytes));
  const auto start = std::chrono::steady_clock::now();
  hipLaunchKernelGGL(pingPong, dim3(1), dim3(kWords), 0, nullptr, devComm, window, kRounds);
  check(hipGetLastError());
  check(hipDeviceSynchronize());
  std::vector<unsigned> inbox(kWords);
  check(hipMemcpy(inbox.data(), memory, kWords * sizeof(unsigned), hipMemcpyDeviceToHost));
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  // A kernel whose peer is lost ends early, and this says why.
  ncclResult_t outcome = ncclSuccess;
  check(ncclCommGetAsyncError(comm, &outcome));
  check(outcome);

  const bool right = std::count(inbox.begin(), inbox.end(), lastMessageOf(devComm)) == kWords;
  std::printf("rank %d of %d: %d round trips in %.2f ms: %s\n", devComm.rank, devComm.nRanks, kRounds, elapsed.count(),
              right ? "PASSED" : "FAILED");

  check(ncclDevCommDestroy(comm, &devComm));
  check(ncclCommWindowDeregister(comm, window));
  check(ncclMemFree(memory));
  check(ncclCommDestroy(comm));
  return right ? 0 : 1;
}
