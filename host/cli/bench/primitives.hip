// The program behind `symlane bench` and `symlane doctor`. Each rank is a thread, and ranks are dealt out over the
// GPUs.
//   primitives RANKS MILLISECONDS NAME:BYTES...
// Prints the size of an LSA team and the devices, then the microseconds that one operation takes for each case. Wrong
// data ends the run.
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device.h>
#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace {

#ifdef SYMLANE_PLATFORM_CPU
constexpr bool kOnCpu = true;
constexpr int kThreads = 32;
#else
constexpr bool kOnCpu = false;
constexpr int kThreads = 512;
#endif
constexpr int kLlMostWords = 1024;
constexpr uint32_t kPoison = ~0U;
constexpr uint32_t kPingSignal = 0;
constexpr uint32_t kStreamSignal = 1;

struct Job {
  ncclDevComm comm;
  ncclLLA2AHandle ll;
  ncclWindow_t input;
  ncclWindow_t output;
  size_t words;
  int rounds;
  int places;  // How many puts fit side by side in a window.
};

__host__ __device__ uint32_t inputOf(int rank, size_t index) {
  return static_cast<uint32_t>(index * 2654435761U >> 12 & 0xffff) + static_cast<uint32_t>(rank) * 977;
}

__global__ void barrierLoop(Job job, cuda::memory_order order) {
  ncclLsaBarrierSession<ncclCoopCta> barrier{ncclCoopCta(), job.comm, ncclTeamTagLsa(), 0};
  for (int round = 0; round < job.rounds; round++) barrier.sync(ncclCoopCta(), order);
}

__global__ void llLoop(Job job) {
  const int words = static_cast<int>(job.words);
  const int peers = job.comm.lsaSize;
  const int first = static_cast<int>(threadIdx.x);
  const int step = static_cast<int>(blockDim.x);
  auto* sums = static_cast<uint32_t*>(ncclGetLocalPointer(job.output, 0));
  ncclLLA2ASession<ncclCoopCta> ll{ncclCoopCta(), job.comm, ncclTeamLsa(job.comm), job.ll, 0, peers * kLlMostWords};
  for (int round = 0; round < job.rounds; round++) {
    for (int i = first; i < words; i += step) ll.bcast(job.comm.lsaRank * words + i, inputOf(job.comm.rank, i));
    for (int i = first; i < words; i += step) {
      sums[i] = ll.recvReduce<8, uint32_t>(
          i, peers, words, [](uint32_t word) { return word; }, [](uint32_t a, uint32_t b) { return a + b; });
    }
    ll.endEpoch(ncclCoopCta());
  }
}

// Each block of each rank takes one part of the words, and either sums it or sends its own to everyone.
template <bool kSum>
__global__ void __launch_bounds__(kThreads) reduceCopyLoop(Job job) {
  const ncclCoopCta block;
  const ncclTeam team = ncclTeamLsa(job.comm);
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, job.comm, ncclTeamTagLsa(), blockIdx.x};
  const size_t parts = static_cast<size_t>(team.nRanks) * gridDim.x;
  const size_t part = static_cast<size_t>(team.rank) * gridDim.x + blockIdx.x;
  const size_t first = job.words * part / parts;
  const size_t count = job.words * (part + 1) / parts - first;
  const size_t offset = first * sizeof(uint32_t);
  for (int round = 0; round < job.rounds; round++) {
    barrier.sync(block, cuda::memory_order_acquire);
    if constexpr (kSum) {
      ncclLsaReduceSumCopy<uint32_t>(block, job.input, offset, job.output, offset, count, team);
    } else {
      ncclLsaCopy(block, static_cast<uint32_t*>(ncclGetLocalPointer(job.input, offset)), job.output, offset, count,
                  team);
    }
    barrier.sync(block, cuda::memory_order_acq_rel);
  }
}

// The first and the last rank bounce a put, or a bare signal. `before` is the signal's value at the launch.
__global__ void __launch_bounds__(kThreads) pingPongLoop(Job job, uint64_t before) {
  const ncclCoopCta block;
  const ncclTeam world = ncclTeamWorld(job.comm);
  if (world.rank != 0 && world.rank != world.nRanks - 1) return;
  const int peer = world.nRanks - 1 - world.rank;
  const ncclGin gin{job.comm, 0};
  for (int round = 1; round <= job.rounds; round++) {
    if (world.rank != 0) gin.waitSignal(block, kPingSignal, before + round);
    gin.put(world, peer, job.output, 0, job.input, 0, job.words * sizeof(uint32_t), ncclGin_SignalInc{kPingSignal},
            ncclGin_None{}, block);
    if (world.rank == 0) gin.waitSignal(block, kPingSignal, before + round);
  }
  gin.flush(block);
}

// Every thread of the first rank's block sends puts to the last rank, and one signal follows them all.
__global__ void __launch_bounds__(kThreads) streamLoop(Job job, uint64_t before) {
  const ncclCoopCta block;
  const ncclTeam world = ncclTeamWorld(job.comm);
  const int last = world.nRanks - 1;
  const size_t bytes = job.words * sizeof(uint32_t);
  const ncclGin gin{job.comm, 0};
  if (world.rank == last) gin.waitSignal(block, kStreamSignal, before + 1);
  if (world.rank != 0) return;
  for (int round = static_cast<int>(threadIdx.x); round < job.rounds; round += static_cast<int>(blockDim.x)) {
    const size_t offset = round % job.places * bytes;
    gin.put(world, last, job.output, offset, job.input, offset, bytes);
  }
  gin.signal(world, last, ncclGin_SignalInc{kStreamSignal}, block);
  gin.flush(block);
}

[[noreturn]] void fail(const std::string& cause) {
  std::fprintf(stderr, "%s\n", cause.c_str());
  std::_Exit(1);
}

void check(ncclResult_t result) {
  if (result != ncclSuccess) fail(ncclGetLastError(nullptr));
}

void check(hipError_t error) {
  if (error != hipSuccess) fail(hipGetErrorString(error));
}

struct Case {
  std::string name;
  size_t bytes;
};

struct Plan {
  int ranks = 0;
  int devices = 0;  // in use
  int blocks = 0;   // the most for a rank
  double microsPerSample = 0;
  std::vector<Case> cases;
  ncclUniqueId id{};
  pthread_barrier_t everyone{};
  double lastMicros = 0;  // Rank 0's clock, which all ranks go by.
};

// Every block must be resident at once, also when ranks share a GPU or the GPUs differ.
int blocksForEachRank(const Plan& plan) {
  int blocks = kOnCpu ? 8 : 64;
  for (int device = 0; device < plan.devices && !kOnCpu; device++) {
    int processors = 0;
    check(hipDeviceGetAttribute(&processors, hipDeviceAttributeMultiprocessorCount, device));
    blocks = std::min(blocks, processors);
  }
  const bool mayAllBeOne = kOnCpu || std::getenv("SYMLANE_DEVICES");
  return std::max(1, blocks / (mayAllBeOne ? plan.ranks : (plan.ranks + plan.devices - 1) / plan.devices));
}

class Rank {
 public:
  Rank(Plan& plan, int rank) : plan_(plan), rank_(rank) {}

  void run() {
    setUp();
    for (const Case& next : plan_.cases) {
      job_.words = next.bytes / sizeof(uint32_t);
      job_.places = static_cast<int>(words_.size() / std::max<size_t>(job_.words, 1));
      check(hipMemsetAsync(output_, 0xff, next.bytes, stream_));
      const double micros = microsPerRound(next.name);
      verify(next.name);
      if (rank_ == 0) std::printf("%.6f\n", micros);
    }
    barrier();
    check(ncclCommDestroy(comm_));
  }

 private:
  void setUp() {
    check(hipSetDevice(rank_ % plan_.devices));
    hipDeviceProp_t properties{};
    check(hipGetDeviceProperties(&properties, rank_ % plan_.devices));
    check(hipStreamCreateWithFlags(&stream_, hipStreamNonBlocking));
    check(ncclCommInitRank(&comm_, plan_.ranks, plan_.id, rank_));
    if (rank_ == 0) std::printf("%d %d %s\n", ncclTeamLsa(comm_).nRanks, plan_.devices, properties.name);

    size_t bytes = size_t{1} << 20;
    for (const Case& next : plan_.cases) bytes = std::max(bytes, next.bytes);
    check(ncclMemAlloc(&input_, bytes));
    check(ncclMemAlloc(&output_, bytes));
    check(ncclCommWindowRegister(comm_, input_, bytes, &job_.input, NCCL_WIN_COLL_SYMMETRIC));
    check(ncclCommWindowRegister(comm_, output_, bytes, &job_.output, NCCL_WIN_COLL_SYMMETRIC));
    words_.resize(bytes / sizeof(uint32_t));
    for (size_t i = 0; i < words_.size(); i++) words_[i] = inputOf(rank_, i);
    check(hipMemcpyAsync(input_, words_.data(), bytes, hipMemcpyHostToDevice, stream_));

    ncclDevResourceRequirements llBuffer{};
    check(ncclLLA2ACreateRequirement(1, ncclLLA2ACalcSlots(plan_.ranks * kLlMostWords, 4), &job_.ll, &llBuffer));
    ncclDevCommRequirements wanted = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
    wanted.resourceRequirementsList = &llBuffer;
    wanted.lsaBarrierCount = plan_.blocks;
    wanted.ginSignalCount = 2;
    wanted.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
    check(ncclDevCommCreate(comm_, &wanted, &job_.comm));
  }

  int reduceCopyBlocks() const {
    return static_cast<int>(std::clamp<size_t>(job_.words / job_.comm.lsaSize / 8192, 1, plan_.blocks));
  }

  void launch(const std::string& name) {
    // No more threads than the size keeps busy, as a user's kernel would have it.
    const dim3 threads(static_cast<unsigned>(std::clamp<size_t>((job_.words + 63) / 64 * 64, 32, kThreads)));
    if (name == "barrier" || name == "barrier-relaxed") {
      const auto order = name == "barrier" ? cuda::memory_order_acq_rel : cuda::memory_order_relaxed;
      hipLaunchKernelGGL(barrierLoop, dim3(1), threads, 0, stream_, job_, order);
    } else if (name == "ll-a2a") {
      hipLaunchKernelGGL(llLoop, dim3(1), threads, 0, stream_, job_);
    } else if (name == "all-gather") {
      hipLaunchKernelGGL(reduceCopyLoop<false>, dim3(reduceCopyBlocks()), threads, 0, stream_, job_);
    } else if (name == "all-reduce") {
      hipLaunchKernelGGL(reduceCopyLoop<true>, dim3(reduceCopyBlocks()), threads, 0, stream_, job_);
    } else if (name == "put-round-trip") {
      hipLaunchKernelGGL(pingPongLoop, dim3(1), threads, 0, stream_, job_, pings_);
      pings_ += job_.rounds;
    } else if (name == "put-stream") {
      hipLaunchKernelGGL(streamLoop, dim3(1), dim3(kThreads), 0, stream_, job_, streams_++);
    } else {
      fail("no primitive is called " + name);
    }
    check(hipGetLastError());
  }

  void barrier() {
    check(hipStreamSynchronize(stream_));
    ncclResult_t outcome = ncclSuccess;
    check(ncclCommGetAsyncError(comm_, &outcome));
    check(outcome);
    pthread_barrier_wait(&plan_.everyone);
  }

  // From the launch until every rank's kernel has ended.
  double microsPerLaunch(const std::string& name) {
    barrier();
    const auto start = std::chrono::steady_clock::now();
    launch(name);
    barrier();
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
    if (rank_ == 0) plan_.lastMicros = elapsed.count();
    pthread_barrier_wait(&plan_.everyone);
    return plan_.lastMicros;
  }

  // Adds rounds until the launch itself no longer counts, and takes the median of five such launches.
  double microsPerRound(const std::string& name) {
    job_.rounds = 1;
    microsPerLaunch(name);
    while (microsPerLaunch(name) < plan_.microsPerSample && job_.rounds < (1 << 24)) job_.rounds *= 2;
    std::vector<double> samples(5);
    for (double& sample : samples) sample = microsPerLaunch(name);
    std::sort(samples.begin(), samples.end());
    return samples[2] / job_.rounds;
  }

  std::function<uint32_t(size_t)> expectation(const std::string& name) const {
    const int peers = job_.comm.lsaSize;
    const int firstPeer = rank_ - job_.comm.lsaRank;
    const int last = plan_.ranks - 1;
    if (name == "ll-a2a" || name == "all-reduce") {
      return [=](size_t i) {
        uint32_t sum = 0;
        for (int peer = 0; peer < peers; peer++) sum += inputOf(firstPeer + peer, i);
        return sum;
      };
    }
    if (name == "all-gather") {
      return [=, words = job_.words](size_t i) {
        return inputOf(firstPeer + static_cast<int>(((i + 1) * peers - 1) / words), i);
      };
    }
    const bool received = rank_ == last || (rank_ == 0 && name == "put-round-trip");
    return [=, sender = last - rank_](size_t i) { return received ? inputOf(sender, i) : kPoison; };
  }

  void verify(const std::string& name) {
    check(hipMemcpyAsync(words_.data(), output_, job_.words * sizeof(uint32_t), hipMemcpyDeviceToHost, stream_));
    barrier();
    const auto expected = expectation(name);
    for (size_t i = 0; i < job_.words; i++) {
      if (words_[i] == expected(i)) continue;
      fail(name + ": word " + std::to_string(i) + " is wrong on rank " + std::to_string(rank_));
    }
    barrier();
  }

  Plan& plan_;
  int rank_;
  hipStream_t stream_ = nullptr;
  ncclComm_t comm_ = nullptr;
  void* input_ = nullptr;
  void* output_ = nullptr;
  Job job_{};
  std::vector<uint32_t> words_;
  uint64_t pings_ = 0;
  uint64_t streams_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  Plan plan;
  plan.ranks = std::stoi(arguments.at(1));
  plan.microsPerSample = 1000 * std::stod(arguments.at(2));
  for (size_t i = 3; i < arguments.size(); i++) {
    const size_t colon = arguments[i].find(':');
    plan.cases.push_back({arguments[i].substr(0, colon), std::stoull(arguments[i].substr(colon + 1))});
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  check(hipGetDeviceCount(&plan.devices));
  plan.devices = std::min(plan.devices, plan.ranks);
  plan.blocks = blocksForEachRank(plan);
  check(ncclGetUniqueId(&plan.id));
  pthread_barrier_init(&plan.everyone, nullptr, plan.ranks);
  std::vector<std::thread> threads;
  threads.reserve(plan.ranks);
  for (int rank = 0; rank < plan.ranks; rank++) threads.emplace_back([&plan, rank] { Rank(plan, rank).run(); });
  for (std::thread& thread : threads) thread.join();
}
