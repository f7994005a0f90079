// The six mistakes of docs/debugging.md, each beside its fix. Two ranks. Usage: wrong_kernels NAME [fixed]
#include <map>

#include "job.h"

namespace {

constexpr uint64_t kRounds = 48;
// Words of the window: what is sent, what is received, and the count of wrong values.
constexpr size_t kSource = 0, kTarget = 64, kWrong = 128;

__device__ ncclSymPtr<uint64_t> word(const Rank& rank, size_t index) { return {rank.window, index * sizeof(uint64_t)}; }

__global__ void missingArrival(Rank rank, bool fixed) {
  const ncclCoopCta block;
  const bool hasWork = rank.comm.rank == 0 || blockIdx.x != 2;
  if (!hasWork && !fixed) return;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, rank.comm, ncclTeamTagLsa(), blockIdx.x};
  barrier.sync(block, cuda::memory_order_acq_rel);
}

__global__ void signalOneShort(Rank rank, bool fixed) {
  const ncclGin gin{rank.comm, 0};
  for (int peer = 0; peer < rank.comm.nRanks; peer++) {
    if (peer != rank.comm.rank) gin.signal(ncclTeamWorld(rank.comm), peer, ncclGin_SignalInc{3});
  }
  gin.waitSignal(ncclCoopThread(), 3, fixed ? rank.comm.nRanks - 1 : rank.comm.nRanks);
}

__global__ void sourceReused(Rank rank, bool fixed) {
  const ncclGin gin{rank.comm, 0};
  for (uint64_t i = 0; i < kRounds; i++) {
    rank.words()[kSource] = i + 1;
    gin.put(ncclTeamWorld(rank.comm), rank.next(), word(rank, kTarget + i), word(rank, kSource), 1,
            ncclGin_SignalInc{0});
    if (fixed) gin.flush(ncclCoopThread());
  }
  gin.waitSignal(ncclCoopThread(), 0, kRounds);
  for (uint64_t i = 0; i < kRounds; i++) rank.words()[kWrong] += rank.words()[kTarget + i] != i + 1;
}

__global__ void weakForStrong(Rank rank, bool fixed) {
  const ncclGin gin{rank.comm, 0};
  const ncclTeam world = ncclTeamWorld(rank.comm);
  for (uint64_t i = 0; i < kRounds; i++) {
    rank.words()[kSource + i] = i + 1;
    gin.put(world, rank.next(), word(rank, kTarget + i), word(rank, kSource + i), 1);
    if (fixed) {
      gin.signal(world, rank.next(), ncclGin_StrongSignalInc{0});
    } else {
      gin.signal(world, rank.next(), ncclGin_WeakSignalInc{0});
    }
    gin.waitSignal(ncclCoopThread(), 0, i + 1);
    rank.words()[kWrong] += rank.words()[kTarget + i] != i + 1;
  }
}

__global__ void putPastTheEnd(Rank rank, bool fixed) {
  const ncclGin gin{rank.comm, 0};
  const size_t slot = fixed ? rank.comm.rank : rank.comm.rank + 1;
  const size_t slotBytes = kWindowBytes / rank.comm.nRanks;
  gin.put(ncclTeamWorld(rank.comm), rank.next(), rank.window, slot * slotBytes, rank.window, rank.comm.rank * slotBytes,
          slotBytes, ncclGin_SignalInc{0});
  gin.waitSignal(ncclCoopThread(), 0, 1);
}

__global__ void barrierIndex(Rank rank, bool) {
  const ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, rank.comm, ncclTeamTagLsa(), blockIdx.x};
  barrier.sync(block, cuda::memory_order_acq_rel);
}

// No rank leaves while another may still need it.
__global__ void meet(Rank rank) { ncclGinBarrier(ncclCoopThread(), ncclGin{rank.comm, 0}, ncclTeamTagWorld(), 0); }

struct Mistake {
  void (*kernel)(Rank, bool);
  int blocks, threads;
};

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, Mistake> mistakes = {
      {"missing-arrival", {missingArrival, kReserved, 64}},
      {"signal-one-short", {signalOneShort, 1, 1}},
      {"source-reused", {sourceReused, 1, 1}},
      {"weak-for-strong", {weakForStrong, 1, 1}},
      {"put-past-the-end", {putPastTheEnd, 1, 1}},
      {"barrier-index", {barrierIndex, kReserved + 1, 64}},
  };
  REQUIRE(argc > 1 && mistakes.count(argv[1]) == 1);
  const Mistake mistake = mistakes.at(argv[1]);
  const bool fixed = argc > 2;

  Job job;
  if (fixed && mistake.kernel == barrierIndex) job.requirements.lsaBarrierCount = mistake.blocks;
  REQUIRE_OK(symlaneCommInitFromEnv(&job.comm));
  job.allocate();
  REQUIRE_OK(job.registerWindow());
  REQUIRE_OK(job.createDevComm());
  job.launch(mistake.kernel, mistake.blocks, mistake.threads, fixed);
  if (fixed || mistake.kernel == weakForStrong) job.launch(meet, 1, 1);
  const ncclResult_t result = job.outcome();
  const uint64_t wrong = job.words()[kWrong];
  if (result != ncclSuccess) {
    std::printf("%s\n", ncclGetLastError(job.comm));
  } else if (wrong != 0) {
    std::printf("%d values are wrong\n", static_cast<int>(wrong));
  }
  job.end(ncclCommDestroy);
  return result == ncclSuccess && wrong == 0 ? 0 : 1;
}
