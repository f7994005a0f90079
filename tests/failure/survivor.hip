// One rank of a job that loses a peer. Usage: survivor RANK RANKS FOLDER STEP
//
// FOLDER/victim names the rank that the test kills, stops or cuts off. That rank parks just before STEP, while the
// others block in it. They print their error, abort alone, and work on in a communicator without the victim.
// STEP `soak` has no rank park, and repeats every step. STEP `gate` loses nobody, and pauses until FOLDER/gate exists.
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <thread>

#include "job.h"

namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kDeadline = std::chrono::minutes(10);
// Words of the window. Each area has one for each rank.
constexpr size_t kSource = 0, kByPut = 16, kByStore = 32, kByLl = 48, kByGet = 64, kSum = 80;

__host__ __device__ uint64_t token(int rank, int round) { return static_cast<uint64_t>(round) * 100 + rank + 1; }

__global__ void storeAndMeet(Rank rank, int round) {
  const ncclCoopThread thread;
  rank.words()[kSource] = token(rank.comm.rank, round);
  for (int peer = 0; peer < rank.comm.lsaSize; peer++) {
    static_cast<uint64_t*>(ncclGetLsaPointer(rank.window, 0, peer))[kByStore + rank.comm.rank] = rank.words()[kSource];
  }
  ncclLsaBarrierSession<ncclCoopThread>{thread, rank.comm, ncclTeamTagLsa(), 0}.sync(thread,
                                                                                     cuda::memory_order_acq_rel);
}

__global__ void exchangeLl(Rank rank, int round) {
  ncclLLA2ASession<ncclCoopThread> ll{ncclCoopThread(), rank.comm, ncclTeamLsa(rank.comm), rank.ll, 0, kReserved};
  ll.bcast(rank.comm.lsaRank, static_cast<int>(token(rank.comm.rank, round)));
  const int first = rank.comm.rank - rank.comm.lsaRank;
  for (int peer = 0; peer < rank.comm.lsaSize; peer++) rank.words()[kByLl + first + peer] = ll.recv<int>(peer);
  ll.endEpoch(ncclCoopThread());
}

__global__ void putAndWait(Rank rank, int) {
  const ncclGin gin{rank.comm, 0};
  const ncclSymPtr<uint64_t> words{rank.window, 0};
  for (int peer = 0; peer < rank.comm.nRanks; peer++) {
    gin.put(ncclTeamWorld(rank.comm), peer, words + kByPut + rank.comm.rank, words + kSource, 1, ncclGin_SignalInc{0});
  }
  gin.waitSignal(ncclCoopThread(), 0, rank.comm.nRanks);
}

__global__ void getAndFlush(Rank rank, int) {
  const ncclGin gin{rank.comm, 0};
  for (int peer = 0; peer < rank.comm.nRanks; peer++) {
    gin.get(ncclTeamWorld(rank.comm), peer, rank.window, kSource * 8, rank.window, (kByGet + peer) * 8, 8);
  }
  gin.flush(ncclCoopThread());
}

__global__ void meetOverGin(Rank rank, int) {
  ncclGinBarrier(ncclCoopThread(), ncclGin{rank.comm, 0}, ncclTeamTagWorld(), 0);
}

// Far more than any queue and socket hold, so it blocks once the peer has stopped reading.
__global__ void flood(Rank rank, int peer) {
  const ncclGin gin{rank.comm, 0};
  const size_t half = kWindowBytes / 2;
  for (int i = 0; i < 1 << 30 && !symlane::hasFailed(rank.comm); i++) {
    gin.put(ncclTeamWorld(rank.comm), peer, rank.window, half, rank.window, half, half);
  }
}

void waitUntil(const std::function<bool()>& condition) {
  for (const auto deadline = Clock::now() + kDeadline; !condition();
       std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    REQUIRE(Clock::now() < deadline);
  }
}

// Descriptors, and mappings of the CPU platform's shared memory.
size_t countResources() {
  size_t count = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) count += line.find("memfd:symlane") != std::string::npos;
  return count;
}

class Member {
 public:
  Member(int rank, int ranks, std::filesystem::path folder, std::string step)
      : rank_(rank), ranks_(ranks), folder_(std::move(folder)), step_(std::move(step)) {}

  int victim() const {
    int victim = -1;
    std::ifstream(folder_ / "victim") >> victim;
    return victim;
  }

  // Works until a call fails or `rounds` are done, and ends the communicator.
  bool run(const std::string& name, int rounds) {
    Job job;
    job.allocate();
    const ncclUniqueId id = shareId(folder_ / name);
    bool going = take("init", job, [&] { return ncclCommInitRank(&job.comm, ranks_, id, rank_); });
    for (int round = 0; going && round < rounds; round++) going = work(job, round);
    job.end(going ? ncclCommDestroy : ncclCommAbort);
    return going;
  }

 private:
  ncclUniqueId shareId(const std::filesystem::path& file) const {
    ncclUniqueId id;
    // So that a short timeout does not have to cover the start of a process.
    std::ofstream(file.string() + "." + std::to_string(rank_)).close();
    if (step_ != "gate") {
      for (int peer = 0; peer < ranks_; peer++) {
        waitUntil([&] { return std::filesystem::exists(file.string() + "." + std::to_string(peer)); });
      }
    }
    if (rank_ == 0) {
      REQUIRE_OK(ncclGetUniqueId(&id));
      std::ofstream(file.string() + ".new").write(id.internal, sizeof id);
      std::filesystem::rename(file.string() + ".new", file);
    }
    waitUntil([&] { return std::filesystem::exists(file); });
    std::ifstream(file).read(id.internal, sizeof id);
    return id;
  }

  bool take(const std::string& step, const Job& job, const std::function<ncclResult_t()>& call) const {
    if (step == step_) {
      const bool parks = rank_ == victim();
      std::printf("%s\n", parks ? "parked" : "entering");
      waitUntil([&] { return !parks && std::filesystem::exists(folder_ / "gate"); });
    }
    const ncclResult_t result = call();
    if (result != ncclSuccess) std::printf("error %d in %s: %s\n", result, step.c_str(), ncclGetLastError(job.comm));
    return result == ncclSuccess;
  }

  bool work(Job& job, int round) const {
    const auto kernel = [&](const char* step, void (*body)(Rank, int), int argument) {
      return take(step, job, [&] { return job.launch(body, 1, 1, argument), job.outcome(); });
    };
    const auto split = [&] {
      ncclComm_t child = nullptr;
      const ncclResult_t result = ncclCommSplit(job.comm, 0, 0, &child, nullptr);
      return result == ncclSuccess ? ncclCommDestroy(child) : result;
    };
    const auto sum = [&] {
      auto* words = static_cast<uint64_t*>(job.memory());
      const ncclResult_t result = ncclAllReduce(words, words + kSum, 1, ncclUint64, ncclSum, job.comm, job.stream);
      return result == ncclSuccess ? job.outcome() : result;
    };
    const bool done = take("register", job, [&] { return job.registerWindow(); }) &&
                      take("dev-comm", job, [&] { return job.createDevComm(); }) && take("split", job, split) &&
                      kernel("barrier", storeAndMeet, round) && kernel("ll", exchangeLl, round) &&
                      kernel("signal", putAndWait, round) && kernel("flush", getAndFlush, round) &&
                      (step_ != "full-queue" || kernel("full-queue", flood, victim())) &&
                      kernel("gin-barrier", meetOverGin, round) && take("all-reduce", job, sum) &&
                      (round != 0 || take("gate", job, [] { return ncclSuccess; }));
    if (!done) return false;
    check(job, round);
    REQUIRE_OK(ncclDevCommDestroy(job.comm, &job.rank.comm));
    REQUIRE_OK(ncclCommWindowDeregister(job.comm, job.rank.window));
    return true;
  }

  // Every step has reported success, so every value must be right.
  void check(const Job& job, int round) const {
    const std::vector<uint64_t> words = job.words();
    uint64_t sum = 0;
    for (int peer = 0; peer < ranks_; peer++) {
      const uint64_t expected = token(peer, round);
      REQUIRE(words[kByPut + peer] == expected && words[kByGet + peer] == expected);
      if (peer / job.rank.comm.lsaSize == rank_ / job.rank.comm.lsaSize) {
        REQUIRE(words[kByStore + peer] == expected && words[kByLl + peer] == expected);
      }
      sum += expected;
    }
    REQUIRE(words[kSum] == sum);
  }

  int rank_, ranks_;
  std::filesystem::path folder_;
  std::string step_;
};

}  // namespace

int main(int argc, char** argv) {
  REQUIRE(argc == 5);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const int rank = std::stoi(argv[1]), ranks = std::stoi(argv[2]);
  const std::string step = argv[4];
  const size_t resources = countResources();

  Member member(rank, ranks, argv[3], step);
  const bool finished = member.run("first", step == "soak" ? 1 << 20 : 2);
  REQUIRE(finished == (step == "gate"));
  if (!finished) {
    const int victim = member.victim();
    REQUIRE(victim != rank);
    unsetenv("SYMLANE_TIMEOUT");
    REQUIRE(Member(rank - (rank > victim), ranks - 1, argv[3], "").run("second", 1));
  }
  // A GPU's driver keeps descriptors of its own, and a trace keeps its file.
  if (std::string(SYMLANE_PLATFORM_NAME) == "cpu" && std::getenv("SYMLANE_TRACE") == nullptr) {
    waitUntil([&] { return countResources() == resources; });
  }
  std::printf("PASSED\n");
}
