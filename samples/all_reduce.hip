// An all-reduce inside a kernel. Each rank sums its share of every peer's input and writes it to every peer's output.
//
//   symlane run -n 4 samples/all_reduce.hip
//
// The peers are the LSA team, whose memory a kernel can load and store: normally all the ranks on one host.
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr size_t kCount = 100003;
constexpr size_t kBytes = kCount * sizeof(float);
constexpr int kBlocks = 4;
constexpr int kThreads = 256;

__global__ void allReduce(ncclDevComm comm, ncclWindow_t input, ncclWindow_t output, size_t count) {
  // This block meets the block of the same number on every peer.
  const ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, comm, ncclTeamTagLsa(), blockIdx.x};

  const size_t parts = static_cast<size_t>(comm.lsaSize) * gridDim.x;
  const size_t part = static_cast<size_t>(comm.lsaRank) * gridDim.x + blockIdx.x;
  const size_t first = count * part / parts;
  const size_t end = count * (part + 1) / parts;
  const size_t offset = first * sizeof(float);

  barrier.sync(block, cuda::memory_order_acquire);  // Every peer's input is ready.
  ncclLsaReduceSumCopy<float>(block, input, offset, output, offset, end - first, ncclTeamLsa(comm));
  barrier.sync(block, cuda::memory_order_acq_rel);  // Every peer has written its share here.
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

// Small whole numbers, so that every sum is exact.
float inputOf(int rank, size_t index) {
  return static_cast<float>((index * 7 + static_cast<size_t>(rank) * 131) % 1000);
}

size_t countWrong(const std::vector<float>& sums, const ncclDevComm& comm) {
  const int firstPeer = comm.rank - comm.lsaRank;
  size_t wrong = 0;
  for (size_t i = 0; i < sums.size(); i++) {
    float expected = 0;
    for (int peer = 0; peer < comm.lsaSize; peer++) expected += inputOf(firstPeer + peer, i);
    if (sums[i] != expected) wrong++;
  }
  return wrong;
}

}  // namespace

int main() {
  ncclComm_t comm = nullptr;
  check(symlaneCommInitFromEnv(&comm));

  void* input = nullptr;
  void* output = nullptr;
  ncclWindow_t inputWindow = nullptr;
  ncclWindow_t outputWindow = nullptr;
  check(ncclMemAlloc(&input, kBytes));
  check(ncclMemAlloc(&output, kBytes));
  check(ncclCommWindowRegister(comm, input, kBytes, &inputWindow, NCCL_WIN_COLL_SYMMETRIC));
  check(ncclCommWindowRegister(comm, output, kBytes, &outputWindow, NCCL_WIN_COLL_SYMMETRIC));

  ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  requirements.lsaBarrierCount = kBlocks;
  ncclDevComm devComm;
  check(ncclDevCommCreate(comm, &requirements, &devComm));

  std::vector<float> values(kCount);
  for (size_t i = 0; i < kCount; i++) values[i] = inputOf(devComm.rank, i);
  check(hipMemcpy(input, values.data(), kBytes, hipMemcpyHostToDevice));
  hipLaunchKernelGGL(allReduce, dim3(kBlocks), dim3(kThreads), 0, nullptr, devComm, inputWindow, outputWindow, kCount);
  check(hipGetLastError());
  check(hipMemcpy(values.data(), output, kBytes, hipMemcpyDeviceToHost));

  // A kernel whose peer is lost ends early, and this says why.
  ncclResult_t outcome = ncclSuccess;
  check(ncclCommGetAsyncError(comm, &outcome));
  check(outcome);

  const size_t wrong = countWrong(values, devComm);
  std::printf("rank %d of %d: %zu of %zu sums over %d ranks are right: %s\n", devComm.rank, devComm.nRanks,
              kCount - wrong, kCount, devComm.lsaSize, wrong == 0 ? "PASSED" : "FAILED");

  check(ncclDevCommDestroy(comm, &devComm));
  check(ncclCommWindowDeregister(comm, inputWindow));
  check(ncclCommWindowDeregister(comm, outputWindow));
  check(ncclMemFree(input));
  check(ncclMemFree(output));
  check(ncclCommDestroy(comm));
  return wrong == 0 ? 0 : 1;
}
