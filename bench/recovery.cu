// How soon a job works again after a rank is killed. Usage: recovery [RANKS [ROUNDS]]
//
// Ranks are processes that all-reduce without a pause. In each round one is killed. The others learn of it from the
// library alone, shrink, and finish an all-reduce; then a new process joins. Every sum that is reported as good is
// checked. The parent process touches no GPU, and stands in for a cluster's manager, which knows whom it has lost.
#include <cuda_runtime.h>
#include <nccl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <random>
#include <string>
#include <vector>

namespace {

#define REQUIRE(condition) \
  ((condition) ? void() : (std::printf("FAILED at line %d: %s\n", __LINE__, ncclGetLastError(nullptr)), std::exit(1)))
#define CHECK(call) REQUIRE(static_cast<int>(call) == 0)

constexpr int kMostRanks = 64, kCount = 1024;

double nowMillis() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// What the processes share. Each count says that the fields before it are set.
struct Board {
  ncclUniqueId id;
  std::atomic<int> idsMade;
  double recoveredAt[kMostRanks];
  pid_t pids[kMostRanks];
  std::atomic<int> joins, victim;
};

class Member {
 public:
  Member(Board& board, int ranks, int rank, int device) : board_(board), ranks_(ranks), rank_(rank) {
    int devices = 0;
    CHECK(cudaGetDeviceCount(&devices));
    CHECK(cudaSetDevice(device % devices));
    CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    CHECK(cudaMallocHost(&onHost_, sizeof(int) * kCount));
    CHECK(cudaMalloc(&values_, sizeof(int) * kCount));
  }

  [[noreturn]] void run(int round) {
    if (round == 0 && rank_ == 0) offerId(ncclGetUniqueId(&board_.id));
    while (board_.idsMade <= round) usleep(100);
    CHECK(round == 0 ? ncclCommInitRank(&comm_, ranks_, board_.id, rank_)
                     : ncclCommGrow(nullptr, ranks_, &board_.id, rank_, &comm_, nullptr));
    CHECK(symlaneCommSetFailurePolicy(comm_, symlaneFailureEndsWaits));
    for (;;) {
      REQUIRE(sum(ranks_, 0));
      board_.pids[rank_] = getpid();
      board_.joins++;
      for (int step = 1; sum(ranks_, step); step++) continue;
      recover();
    }
  }

 private:
  void offerId(ncclResult_t made) {
    CHECK(made);
    board_.idsMade++;
  }

  // Returns whether the communicator is well.
  bool sum(int ranks, int step) {
    for (int i = 0; i < kCount; i++) onHost_[i] = (rank_ + 1) * (step % 1000 + i);
    CHECK(cudaMemcpyAsync(values_, onHost_, sizeof(int) * kCount, cudaMemcpyHostToDevice, stream_));
    ncclResult_t state = ncclAllReduce(values_, values_, kCount, ncclInt, ncclSum, comm_, stream_);
    CHECK(cudaMemcpyAsync(onHost_, values_, sizeof(int) * kCount, cudaMemcpyDeviceToHost, stream_));
    CHECK(cudaStreamSynchronize(stream_));
    if (state == ncclSuccess) CHECK(ncclCommGetAsyncError(comm_, &state));
    for (int i = 0; state == ncclSuccess && i < kCount; i++)
      REQUIRE(onHost_[i] == ranks * (ranks + 1) / 2 * (step % 1000 + i));
    return state == ncclSuccess;
  }

  void recover() {
    ncclComm_t failed = comm_;
    int victim = board_.victim;
    CHECK(ncclCommShrink(failed, &victim, 1, &comm_, nullptr, NCCL_SHRINK_ABORT));
    CHECK(ncclCommUserRank(comm_, &rank_));
    REQUIRE(sum(ranks_ - 1, 0));
    board_.recoveredAt[rank_] = nowMillis();
    CHECK(ncclCommDestroy(failed));

    ncclComm_t smaller = comm_;
    if (rank_ == 0) offerId(ncclCommGetUniqueId(smaller, &board_.id));
    CHECK(ncclCommGrow(smaller, ranks_, rank_ == 0 ? &board_.id : nullptr, -1, &comm_, nullptr));
    CHECK(ncclCommDestroy(smaller));
  }

  Board& board_;
  int ranks_, rank_;
  ncclComm_t comm_ = nullptr;
  cudaStream_t stream_ = nullptr;
  int *values_ = nullptr, *onHost_ = nullptr;
};

// Waits for a count, and fails if a rank ends meanwhile.
void await(const std::atomic<int>& count, int wanted) {
  for (; count < wanted; usleep(500)) REQUIRE(waitpid(-1, nullptr, WNOHANG) == 0);
}

}  // namespace

int main(int argc, char** argv) {
  const int ranks = argc > 1 ? std::stoi(argv[1]) : 8, rounds = argc > 2 ? std::stoi(argv[2]) : 200;
  if (ranks < 2 || ranks > kMostRanks || rounds < 1) {
    std::puts("give 2 to 64 ranks, and at least one round");
    return 2;
  }
  Board& board = *new (mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Board{};
  const auto start = [&](int rank, int device, int round) {
    if (fork() != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    Member(board, ranks, rank, device).run(round);
  };
  std::vector<int> devices;
  for (int rank = 0; rank < ranks; rank++) start(rank, devices.emplace_back(rank), 0);

  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): runs should repeat
  std::vector<double> times;
  await(board.joins, ranks);
  for (int round = 1; round <= rounds; round++) {
    usleep(random() % 3000);
    const int victim = board.victim = int(random() % ranks);
    const pid_t pid = board.pids[victim];
    const double killedAt = nowMillis();
    REQUIRE(kill(pid, SIGKILL) == 0 && waitpid(pid, nullptr, 0) == pid);
    await(board.idsMade, round + 1);
    std::rotate(devices.begin() + victim, devices.begin() + victim + 1, devices.end());
    start(ranks - 1, devices.back(), round);
    await(board.joins, (round + 1) * ranks);
    times.push_back(*std::max_element(board.recoveredAt, board.recoveredAt + ranks - 1) - killedAt);
    std::fprintf(stderr, "round %d: %.1f ms to the next sum, %.1f ms until a new rank had joined\n", round,
                 times.back(), nowMillis() - killedAt);
  }
  std::sort(times.begin(), times.end());
  std::printf(
      "%d ranks, %d rounds, all sums right; from the kill to the next sum: median %.1f ms, 90%% %.1f ms, most %.1f "
      "ms\n",
      ranks, rounds, times[times.size() / 2], times[times.size() * 9 / 10], times.back());
}
