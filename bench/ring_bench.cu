// Times the queue from GPU threads to the proxy, with a transport that discards what it is given.
//   ring_bench
// Output: one "name ranks bytes value unit" row per figure, each the median of 7 launches. Rank 0 of two posts.
#include <cuda_runtime.h>
#include <nccl.h>
#include <nccl_device.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int kRanks = 2;
constexpr int kBlocks = 8;
constexpr int kThreads = 256;
constexpr int kCommands = 1 << 22;
constexpr size_t kBytes = 4096;

// With no bytes a command is a putValue, and otherwise a put, which also takes a fence.
__global__ void post(ncclDevComm comm, ncclWindow_t window, size_t bytes) {
  const ncclGin gin{comm, 0};
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < kCommands; i += gridDim.x * blockDim.x) {
    if (bytes == 0) {
      gin.putValue(ncclTeamWorld(comm), 1, window, 0, uint64_t{i});
    } else {
      gin.put(ncclTeamWorld(comm), 1, window, 0, window, 0, bytes);
    }
  }
  // Ends only when the proxy has been through every command.
  gin.flush(ncclCoopCta());
}

void check(ncclResult_t result) {
  if (result == ncclSuccess) return;
  std::fprintf(stderr, "%s\n", ncclGetLastError(nullptr));
  std::_Exit(1);
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::_Exit(1);
}

double medianMicros(const ncclDevComm& comm, ncclWindow_t window, size_t bytes) {
  std::vector<double> times;
  for (int launch = 0; launch < 8; launch++) {
    const auto start = std::chrono::steady_clock::now();
    post<<<kBlocks, kThreads>>>(comm, window, bytes);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin() + 1, times.end());  // the first is the warm-up
  return times[4];
}

}  // namespace

int main() {
  setenv("NCCL_LSA_TEAM_SIZE", "1", 1);
  setenv("SYMLANE_TEST_FAULTS", "gin_discard=true", 1);

  const int devices[kRanks] = {};
  ncclComm_t comms[kRanks];
  void* memory[kRanks];
  ncclWindow_t windows[kRanks];
  ncclDevComm devComms[kRanks];
  ncclDevCommRequirements wanted = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  wanted.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
  check(ncclCommInitAll(comms, kRanks, devices));
  check(ncclGroupStart());
  for (int rank = 0; rank < kRanks; rank++) {
    check(ncclMemAlloc(&memory[rank], kBytes));
    check(ncclCommWindowRegister(comms[rank], memory[rank], kBytes, &windows[rank], NCCL_WIN_COLL_SYMMETRIC));
    check(ncclDevCommCreate(comms[rank], &wanted, &devComms[rank]));
  }
  check(ncclGroupEnd());

  for (const size_t bytes : {size_t{0}, kBytes}) {
    const double micros = medianMicros(devComms[0], windows[0], bytes);
    ncclResult_t outcome = ncclSuccess;
    check(ncclCommGetAsyncError(comms[0], &outcome));
    check(outcome);
    std::printf("%-28s %d %10zu %10.3f M/s\n", "ring_rate", 1, bytes == 0 ? sizeof(uint64_t) : bytes,
                kCommands / micros);
  }

  for (int rank = 0; rank < kRanks; rank++) {
    check(ncclDevCommDestroy(comms[rank], &devComms[rank]));
    check(ncclCommWindowDeregister(comms[rank], windows[rank]));
    check(ncclMemFree(memory[rank]));
    check(ncclCommDestroy(comms[rank]));
  }
}
