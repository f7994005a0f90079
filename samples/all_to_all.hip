// An all-to-all in two levels: loads and stores inside each LSA team, and GIN between teams.
//
//   symlane run -n 4 --lsa-size 2 samples/all_to_all.hip
//
// A piece first moves to the member of its own team that is on the destination's rail. That member then sends the
// pieces of the whole team in one put, so the network sees one large message for each pair of ranks on a rail.
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int kPiece = 1001;  // words from each rank to each rank
constexpr int kBlocks = 2;
constexpr int kThreads = 64;
constexpr int kLaunches = 3;
constexpr ncclGinSignal_t kArrived = 0;

using Words = ncclSymPtr<unsigned>;

// Each buffer has a piece for every rank. `launch` counts from 1, because signals keep their values between launches.
__global__ void allToAll(ncclDevComm comm, Words input, Words staging, Words output, int launch) {
  const ncclCoopCta block;
  const ncclGin gin{comm, 0};
  const ncclTeam rail = ncclTeamRail(comm);
  const size_t teamWords = static_cast<size_t>(comm.lsaSize) * kPiece;
  ncclBarrierSession<ncclCoopCta> barrier{block, ncclTeamTagWorld(), gin, blockIdx.x};

  // Every rank has started this launch, and so is through with the last one's buffers.
  barrier.sync(block, cuda::memory_order_acq_rel, ncclGinFenceLevel::None);

  // A block serves the same destination teams on every rank.
  for (int team = static_cast<int>(blockIdx.x); team < rail.nRanks; team += kBlocks) {
    for (int member = 0; member < comm.lsaSize; member++) {
      const unsigned* from = (input + team * teamWords + member * kPiece).localPtr();
      unsigned* to = (staging + team * teamWords + comm.lsaRank * kPiece).lsaPtr(member);
      for (unsigned i = threadIdx.x; i < kPiece; i += kThreads) to[i] = from[i];
    }
  }
  barrier.lsaBarrier().sync(block, cuda::memory_order_acq_rel);

  for (int team = static_cast<int>(blockIdx.x); team < rail.nRanks; team += kBlocks) {
    // Each put has its own signal, so a weak one is enough.
    gin.put(rail, team, output + rail.rank * teamWords, staging + team * teamWords, teamWords,
            ncclGin_WeakSignalInc{kArrived}, ncclGin_None{}, block);
  }
  gin.flush(block);
  if (blockIdx.x == 0) gin.waitSignal(block, kArrived, static_cast<uint64_t>(launch) * rail.nRanks);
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

unsigned wordOf(int launch, size_t from, size_t to, size_t index) {
  return static_cast<unsigned>(((launch * size_t{251} + from) * 257 + to) * 1009 + index);
}

}  // namespace

int main() {
  ncclComm_t comm = nullptr;
  check(symlaneCommInitFromEnv(&comm));
  const ncclTeam world = ncclTeamWorld(comm);
  const size_t count = static_cast<size_t>(world.nRanks) * kPiece;
  const size_t bytes = count * sizeof(unsigned);

  void* memory = nullptr;
  ncclWindow_t window = nullptr;
  check(ncclMemAlloc(&memory, 3 * bytes));
  check(ncclCommWindowRegister(comm, memory, 3 * bytes, &window, NCCL_WIN_COLL_SYMMETRIC));
  const Words input(window, 0);

  ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  requirements.ginConnectionType = NCCL_GIN_CONNECTION_RAIL;
  requirements.ginSignalCount = 1;
  requirements.barrierCount = kBlocks;
  ncclDevComm devComm;
  check(ncclDevCommCreate(comm, &requirements, &devComm));

  size_t wrong = 0;
  std::vector<unsigned> words(count);
  for (int launch = 1; launch <= kLaunches; launch++) {
    for (size_t i = 0; i < count; i++) words[i] = wordOf(launch, world.rank, i / kPiece, i % kPiece);
    check(hipMemcpy(memory, words.data(), bytes, hipMemcpyHostToDevice));
    hipLaunchKernelGGL(allToAll, dim3(kBlocks), dim3(kThreads), 0, nullptr, devComm, input, input + count,
                       input + 2 * count, launch);
    check(hipGetLastError());
    // Not left to hipMemcpy, which on NVIDIA would hold up the network's own copies while it waits.
    check(hipDeviceSynchronize());
    check(hipMemcpy(words.data(), static_cast<unsigned*>(memory) + 2 * count, bytes, hipMemcpyDeviceToHost));
    for (size_t i = 0; i < count; i++) {
      if (words[i] != wordOf(launch, i / kPiece, world.rank, i % kPiece)) wrong++;
    }
  }

  // A kernel whose peer is lost ends early, and this says why.
  ncclResult_t outcome = ncclSuccess;
  check(ncclCommGetAsyncError(comm, &outcome));
  check(outcome);

  std::printf("rank %d of %d, in teams of %d: %zu wrong words: %s\n", world.rank, world.nRanks, devComm.lsaSize, wrong,
              wrong == 0 ? "PASSED" : "FAILED");

  check(ncclDevCommDestroy(comm, &devComm));
  check(ncclCommWindowDeregister(comm, window));
  check(ncclMemFree(memory));
  check(ncclCommDestroy(comm));
  return wrong == 0 ? 0 : 1;
}
