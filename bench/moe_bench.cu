// Times the dispatch and combine of samples/moe.h with several ranks (one host thread each) on GPU 0. The experts are
// left out, so each token comes back once from every rank that it went to. A wrong value ends the run.
//   moe_bench RANKS kernels     the sample's two kernels
//   moe_bench RANKS alltoall    the same exchange through ncclAlltoAll: pack, all-to-all, all-to-all, sum
// The second is given every advantage: the same packing and summing code, registered windows, and messages no larger
// than the fullest one, which a real program would first have to find out from its peers.
#include <cuda_runtime.h>
#include <nccl.h>
#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "../samples/moe.h"

#include "check.h"

namespace {

using moe::kMaxTokens;

constexpr int kHidden = 7168;
constexpr int kChunks = kHidden / kChunkValues;
constexpr int kValues = kMaxTokens * kHidden;
constexpr int kResidentBlocks = 256;  // Over all ranks: the blocks that meet at barriers must be resident at once.
constexpr int kStepsInGraph = 20;

// Parcels for all ranks, side by side in local memory.
struct Staged {
  char* memory;
  size_t parcelBytes;

  __device__ moe::Parcel* operator()(int rank) const {
    return reinterpret_cast<moe::Parcel*>(memory + rank * parcelBytes);
  }
};

__global__ void __launch_bounds__(moe::kThreads) pack(Staged parcels, int ranks, moe::Batch batch) {
  __shared__ moe::Plan plan;
  plan.make<true>(batch, ranks, parcels);
  plan.send(batch);
}

__global__ void __launch_bounds__(moe::kThreads) unpack(Staged parcels, int ranks, moe::Batch batch) {
  __shared__ moe::Plan plan;
  plan.make<false>(batch, ranks, parcels);
  plan.sum(batch);
}

std::vector<moe::Routing> routingsOf(int rank) {
  std::mt19937 random(rank);
  std::vector<int> experts(moe::kExperts);
  std::iota(experts.begin(), experts.end(), 0);
  std::vector<moe::Routing> routings(kMaxTokens);
  for (moe::Routing& routing : routings) {
    std::shuffle(experts.begin(), experts.end(), random);
    std::copy_n(experts.begin(), moe::kTopK, routing.experts);
  }
  return routings;
}

bool goesTo(const moe::Routing& routing, int rank, int ranks) {
  return std::any_of(routing.experts, routing.experts + moe::kTopK,
                     [=](int expert) { return moe::rankOf(expert, ranks) == rank; });
}

int fullestParcel(int ranks) {
  long most = 0;
  for (int source = 0; source < ranks; source++) {
    const std::vector<moe::Routing> routings = routingsOf(source);
    for (int rank = 0; rank < ranks; rank++) {
      const auto goes = [=](const moe::Routing& routing) { return goesTo(routing, rank, ranks); };
      most = std::max(most, std::count_if(routings.begin(), routings.end(), goes));
    }
  }
  return int(most);
}

float inputOf(int rank, int index) { return float((index + index / kHidden + 5 * rank) % 31); }

struct Rank {
  int rank, ranks;
  pthread_barrier_t* all;
  cudaStream_t stream = nullptr;
  ncclComm_t comm = nullptr;

  void meet() const {
    CHECK(cudaStreamSynchronize(stream));
    pthread_barrier_wait(all);
  }

  template <typename T>
  T* upload(const std::vector<T>& values) const {
    T* memory = nullptr;
    CHECK(cudaMalloc(&memory, values.size() * sizeof(T)));
    CHECK(cudaMemcpyAsync(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice, stream));
    CHECK(cudaStreamSynchronize(stream));
    return memory;
  }

  char* newWindow(size_t bytes, ncclWindow_t* window) const {
    void* memory = nullptr;
    CHECK(ncclMemAlloc(&memory, bytes));
    CHECK(ncclCommWindowRegister(comm, memory, bytes, window, NCCL_WIN_COLL_SYMMETRIC));
    return static_cast<char*>(memory);
  }

  // The median of the microseconds that a step takes, replayed from a graph so that launch cost stays out.
  template <typename Step>
  double time(Step step) const {
    meet();
    step();
    meet();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    for (int i = 0; i < kStepsInGraph; i++) step();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph));
    CHECK(cudaGraphUpload(replay, stream));
    std::vector<double> times;
    for (int i = 0; i < 7; i++) {
      meet();
      const auto start = std::chrono::steady_clock::now();
      CHECK(cudaGraphLaunch(replay, stream));
      meet();
      times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[3] / kStepsInGraph;
  }

  double timeKernels(const moe::Batch& batch) const {
    const int blocks = std::min(kMaxTokens, kResidentBlocks / ranks);
    ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
    requirements.lsaBarrierCount = blocks;
    ncclDevComm devComm;
    CHECK(ncclDevCommCreate(comm, &requirements, &devComm));
    moe::Inboxes inboxes{nullptr, kChunks};
    newWindow(inboxes.offsetOf(ranks), &inboxes.window);
    return time([&] {
      moe::dispatch<<<blocks, moe::kThreads, 0, stream>>>(devComm, inboxes, batch);
      moe::combine<<<blocks, moe::kThreads, 0, stream>>>(devComm, inboxes, batch);
    });
  }

  double timeAllToAll(const moe::Batch& batch) const {
    const int blocks = std::min(kMaxTokens, kResidentBlocks / ranks);
    const size_t bytes = moe::Parcel::bytes(fullestParcel(ranks), kChunks);
    ncclWindow_t windows[3];
    char* sent = newWindow(ranks * bytes, &windows[0]);
    char* received = newWindow(ranks * bytes, &windows[1]);
    char* returned = newWindow(ranks * bytes, &windows[2]);
    return time([&] {
      pack<<<blocks, moe::kThreads, 0, stream>>>({sent, bytes}, ranks, batch);
      CHECK(ncclAlltoAll(sent, received, bytes, ncclChar, comm, stream));
      CHECK(ncclAlltoAll(received, returned, bytes, ncclChar, comm, stream));
      unpack<<<blocks, moe::kThreads, 0, stream>>>({returned, bytes}, ranks, batch);
    });
  }

  void run(ncclUniqueId id, bool kernels) {
    CHECK(cudaSetDevice(0));
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(ncclCommInitRank(&comm, ranks, id, rank));
    const std::vector<moe::Routing> routings = routingsOf(rank);
    std::vector<Bf16> values(kValues, Bf16(-1.0f));
    Bf16* output = upload(values);
    for (int i = 0; i < kValues; i++) values[i] = Bf16(inputOf(rank, i));
    const moe::Batch batch{kMaxTokens, kChunks, upload(routings), reinterpret_cast<Chunk*>(upload(values)),
                           reinterpret_cast<Chunk*>(output)};

    const double micros = kernels ? timeKernels(batch) : timeAllToAll(batch);

    CHECK(cudaMemcpyAsync(values.data(), output, kValues * sizeof(Bf16), cudaMemcpyDeviceToHost, stream));
    meet();
    for (int token = 0; token < kMaxTokens; token++) {
      int copies = 0;
      for (int peer = 0; peer < ranks; peer++) copies += goesTo(routings[token], peer, ranks) ? 1 : 0;
      for (int i = token * kHidden; i < (token + 1) * kHidden; i++) {
        CHECK(float(values[i]) != float(copies) * inputOf(rank, i));
      }
    }
    meet();
    if (rank == 0) printf("%-28s %d %10zu %10.3f us\n", "moe_dispatch_combine", ranks, kValues * sizeof(Bf16), micros);
    fflush(stdout);
  }
};

}  // namespace

int main(int argc, char** argv) {
  const int ranks = argc == 3 ? int(strtol(argv[1], nullptr, 10)) : 0;
  const bool kernels = argc == 3 && strcmp(argv[2], "kernels") == 0;
  if (ranks < 2 || ranks > 8 || (!kernels && strcmp(argv[2], "alltoall") != 0)) {
    fprintf(stderr, "usage: moe_bench RANKS(2..8) kernels|alltoall\n");
    return 2;
  }
  ncclUniqueId id;
  CHECK(ncclGetUniqueId(&id));
  pthread_barrier_t all;
  pthread_barrier_init(&all, nullptr, ranks);
  std::vector<std::thread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; rank++)
    threads.emplace_back([&, rank] { Rank{rank, ranks, &all}.run(id, kernels); });
  for (std::thread& thread : threads) thread.join();
}
