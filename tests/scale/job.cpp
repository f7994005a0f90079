// One rank of a large job on the CPU platform. Usage: job SCENE
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device/host.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>

namespace {

void expect(bool holds, int line) {
  if (holds) return;
  std::printf("FAILED at line %d: %s\n", line, ncclGetLastError(nullptr));
  std::_Exit(1);
}

#define CHECK(call) expect(static_cast<int>(call) == 0, __LINE__)

long entries(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

// This process's share of the memory that is resident.
long kibibytes() {
  std::ifstream figures("/proc/self/smaps_rollup");
  for (std::string word; figures >> word && word != "Pss:";) {
  }
  long share = 0;
  figures >> share;
  return share;
}

class Rank {
 public:
  Rank() {
    CHECK(symlaneCommInitFromEnv(&comm_));
    CHECK(symlaneCommSetFailurePolicy(comm_, symlaneFailureEndsWaits));
    world_ = ncclTeamWorld(comm_);
    CHECK(ncclMemAlloc(&memory_, sizeof(int)));
    CHECK(ncclCommWindowRegister(comm_, memory_, sizeof(int), &window_, NCCL_WIN_DEFAULT));
    std::printf("joined with descriptors=%ld\n", entries("/proc/self/fd"));
  }

  // Only once the test has seen every rank join, or the failure could meet one in set-up.
  void limitWaits() const {
    const auto gate = std::filesystem::path(std::getenv("SYMLANE_JOB_DIR")) / "gate";
    while (!std::filesystem::exists(gate)) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    CHECK(symlaneCommSetTimeout(comm_, 1000));
  }

  // False if the communicator has failed.
  bool sum() const {
    int* word = static_cast<int*>(memory_);
    *word = world_.rank;
    if (ncclAllReduce(word, word, 1, ncclInt, ncclSum, comm_, nullptr) != ncclSuccess) return false;
    CHECK(hipStreamSynchronize(nullptr));
    if (hasFailed()) return false;
    expect(*word == world_.nRanks * (world_.nRanks - 1) / 2, __LINE__);
    std::printf("summed with connected=%ld threads=%ld kibibytes=%ld\n", entries("/proc/self/fd"),
                entries("/proc/self/task"), kibibytes());
    return true;
  }

  void awaitFailure() const {
    while (!hasFailed()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::printf("heard: %s\n", ncclGetLastError(comm_));
    CHECK(ncclCommAbort(comm_));
  }

  void leave() const {
    CHECK(ncclCommDestroy(comm_));
    CHECK(ncclMemFree(memory_));
  }

 private:
  bool hasFailed() const {
    ncclResult_t state = ncclSuccess;
    CHECK(ncclCommGetAsyncError(comm_, &state));
    return state != ncclSuccess;
  }

  ncclComm_t comm_ = nullptr;
  ncclTeam_t world_ = {};
  void* memory_ = nullptr;
  ncclWindow_t window_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  expect(argc == 2, __LINE__);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string scene = argv[1];
  const Rank rank;
  if (scene == "sum") {
    expect(rank.sum(), __LINE__);
    rank.leave();
  } else if (scene == "vanish") {
    std::_Exit(0);
  } else if (scene == "leave") {
    rank.leave();
  } else {
    if (scene == "impatient-sum") rank.limitWaits();
    expect(scene == "idle" || !rank.sum(), __LINE__);
    rank.awaitFailure();
  }
}
