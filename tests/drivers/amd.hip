// What AMD's runtime makes hard. Usage: amd CASE. One thread drives two GPUs, or `symlane run` starts a rank for each.
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define REQUIRE(condition)                                                                                      \
  ((condition)                                                                                                  \
       ? void()                                                                                                 \
       : (std::fprintf(stderr, "FAILED at line %d: %s\n%s\n", __LINE__, #condition, ncclGetLastError(nullptr)), \
          std::_Exit(2)))
#define REQUIRE_OK(call) REQUIRE((call) == 0)

namespace {

constexpr int kRanks = 2, kWave = 64;
// HIP has this many hardware queues for each priority, and an MI300X this many SDMA engines.
constexpr int kQueues = 4, kEngines = 16;
// A window holds an inbox and then an outbox.
constexpr size_t kWords = 16 << 10, kBox = kWords * sizeof(unsigned);

struct Rank {
  ncclComm_t comm = nullptr;
  unsigned* memory = nullptr;
  ncclWindow_t window = nullptr;
  ncclDevComm devComm = {};
} ranks[kRanks];

template <typename Call>
void each(Call call) {
  for (int rank = 0; rank < kRanks; rank++) REQUIRE_OK(hipSetDevice(rank)), call(ranks[rank], rank);
}

template <typename Call>
void together(Call call) {
  REQUIRE_OK(ncclGroupStart());
  each([&](Rank& rank, int) { REQUIRE_OK(call(rank)); });
  REQUIRE_OK(ncclGroupEnd());
}

void registerWindows() {
  ncclComm_t comms[kRanks];
  REQUIRE_OK(ncclCommInitAll(comms, kRanks, nullptr));
  each([&](Rank& rank, int number) {
    rank.comm = comms[number];
    REQUIRE_OK(ncclMemAlloc(reinterpret_cast<void**>(&rank.memory), 2 * kBox));
  });
  together([](Rank& rank) { return ncclCommWindowRegister(rank.comm, rank.memory, 2 * kBox, &rank.window, 0); });
}

void createDevComms() {
  ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  requirements.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
  requirements.ginSignalCount = 1;
  together([&](Rank& rank) { return ncclDevCommCreate(rank.comm, &requirements, &rank.devComm); });
}

template <typename T = unsigned>
T* pinned(size_t count = 1) {
  T* memory = nullptr;
  REQUIRE_OK(hipHostMalloc(&memory, count * sizeof(T), hipHostMallocPortable | hipHostMallocCoherent));
  std::fill_n(memory, count, T{});
  return memory;
}

hipStream_t newStream(unsigned flags = hipStreamNonBlocking, bool urgent = false) {
  hipStream_t stream = nullptr;
  int lowest = 0, highest = 0;
  REQUIRE_OK(hipDeviceGetStreamPriorityRange(&lowest, &highest));
  REQUIRE_OK(hipStreamCreateWithPriority(&stream, flags, urgent ? highest : 0));
  return stream;
}

void awaitCount(const unsigned* word, unsigned count) {
  while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != count) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

// Counts the blocks that have started, and holds them until the host says so.
struct Gate {
  unsigned arrived, open;

  __device__ void arrive() { __hip_atomic_fetch_add(&arrived, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM); }

  __device__ void await() const {
    while (__hip_atomic_load(&open, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM) == 0) __builtin_amdgcn_s_sleep(127);
  }

  void release() { __atomic_store_n(&open, 1, __ATOMIC_RELEASE); }
};

__global__ void hold(Gate* gate) { gate->arrive(), gate->await(); }

// Few enough registers for a compute unit to take as many of these blocks as it has room for waves.
__global__ __launch_bounds__(kWave)
    __attribute__((amdgpu_waves_per_eu(8))) void exchange(ncclDevComm comm, ncclWindow_t window, Gate* gate,
                                                          bool sends) {
  const ncclGin gin{comm, 0};
  if (threadIdx.x == 0) gate->arrive();
  if (sends && blockIdx.x == 0) {
    gate->await();
    gin.put(ncclTeamWorld(comm), 1 - comm.rank, window, 0, window, kBox, kBox, ncclGin_SignalInc{0}, ncclGin_None{},
            ncclCoopCta());
    gin.flush(ncclCoopCta());
  }
  gin.waitSignal(ncclCoopCta(), 0, 1);
}

// The kernels fill each GPU and all its urgent hardware queues, and `copies` copies of the program's wait behind them.
void putOnFullGpus(int copies) {
  registerWindows();
  createDevComms();
  hipDeviceProp_t properties;
  REQUIRE_OK(hipGetDeviceProperties(&properties, 0));
  const int blocks = properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor / kWave;
  Gate* gate = pinned<Gate>();
  unsigned* inboxes = pinned(size_t{kRanks} * copies * kWords);
  std::vector<hipStream_t> streams[kRanks];
  each([&](Rank& rank, int number) {
    std::vector<unsigned> outbox(kWords);
    for (size_t i = 0; i < kWords; i++) outbox[i] = 2 * i + number;
    REQUIRE_OK(hipMemcpy(rank.memory + kWords, outbox.data(), kBox, hipMemcpyHostToDevice));
    for (int i = 0; i < std::max(kQueues, copies); i++)
      streams[number].push_back(newStream(hipStreamNonBlocking, true));
  });
  each([&](Rank& rank, int number) {
    hipEvent_t ended = nullptr;
    REQUIRE_OK(hipEventCreate(&ended));
    for (int i = 0; i < kQueues; i++)
      exchange<<<blocks / kQueues, kWave, 0, streams[number][i]>>>(rank.devComm, rank.window, gate, i == 0);
    REQUIRE_OK(hipEventRecord(ended, streams[number][0]));
    for (int i = 0; i < copies; i++) {
      if (i >= kQueues) REQUIRE_OK(hipStreamWaitEvent(streams[number][i], ended, 0));
      unsigned* inbox = inboxes + (number * copies + i) * kWords;
      REQUIRE_OK(hipMemcpyAsync(inbox, rank.memory, kBox, hipMemcpyDeviceToHost, streams[number][i]));
    }
  });
  awaitCount(&gate->arrived, kRanks * blocks);
  gate->release();
  each([&](Rank&, int number) {
    REQUIRE_OK(hipDeviceSynchronize());
    for (size_t i = 0; i < copies * kWords; i++)
      REQUIRE(inboxes[kWords * number * copies + i] == 2 * (i % kWords) + 1 - number);
  });
}

void setUpBehindUrgentKernels() {
  registerWindows();
  Gate* gate = pinned<Gate>();
  each([&](Rank&, int) {
    for (int i = 0; i < kQueues; i++) hold<<<1, 1, 0, newStream(hipStreamNonBlocking, true)>>>(gate);
  });
  awaitCount(&gate->arrived, kRanks * kQueues);
  createDevComms();
  gate->release();
  each([](Rank&, int) { REQUIRE_OK(hipDeviceSynchronize()); });
}

void copyToPeerPointer() {
  registerWindows();
  unsigned* words = pinned(kWords);
  each([&](Rank& rank, int number) {
    void* peer = nullptr;
    REQUIRE_OK(ncclGetPeerDevicePointer(rank.window, 0, 1 - number, &peer));
    std::fill_n(words, kWords, 7 + number);
    REQUIRE_OK(hipMemcpy(peer, words, kBox, hipMemcpyDefault));
  });
  each([&](Rank& rank, int number) {
    REQUIRE_OK(hipMemcpy(words, rank.memory, kBox, hipMemcpyDefault));
    REQUIRE(std::count(words, words + kWords, 8U - number) == kWords);
  });
}

// The program knows that each copy has ended, but has not told the runtime so by synchronising.
void freeAfterUnretiredCopy() {
  unsigned* words = pinned(2);
  hipStream_t stream = newStream();
  for (unsigned round = 1; round <= 20; round++) {
    void* memory = nullptr;
    REQUIRE_OK(ncclMemAlloc(&memory, 2 << 20));
    REQUIRE_OK(hipMemcpyAsync(memory, words + 1, sizeof(unsigned), hipMemcpyDefault, stream));
    REQUIRE_OK(hipStreamWriteValue32(stream, words, round, 0));
    awaitCount(words, round);
    REQUIRE_OK(ncclMemFree(memory));
  }
  REQUIRE_OK(hipStreamSynchronize(stream));
}

// One thread's free waits for a kernel, which ends only once another thread has allocated on another GPU.
void allocateDuringBlockedFree() {
  void *first = nullptr, *second = nullptr;
  Gate* gate = pinned<Gate>();
  REQUIRE_OK(ncclMemAlloc(&first, kBox));
  hold<<<1, 1>>>(gate);
  std::thread freeing([&] { REQUIRE_OK(ncclMemFree(first)); });
  // Should that thread be later still, the case passes without showing anything.
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  REQUIRE_OK(hipSetDevice(1));
  REQUIRE_OK(ncclMemAlloc(&second, kBox));
  gate->release();
  freeing.join();
}

// Of both GPUs, since an import counts where its memory lies.
size_t availableBytes() {
  size_t sum = 0, available = 0, total = 0;
  int current = 0;
  REQUIRE_OK(hipGetDevice(&current));
  each([&](Rank&, int) { REQUIRE_OK(hipMemGetInfo(&available, &total)), sum += available; });
  REQUIRE_OK(hipSetDevice(current));
  return sum;
}

void freeWindowsOfOtherProcesses() {
  ncclComm_t comm = nullptr;
  REQUIRE_OK(symlaneCommInitFromEnv(&comm));
  constexpr size_t kBytes = 64 << 20;
  size_t atFirst = 0;
  for (int round = 0; round < 4; round++) {
    void* memory = nullptr;
    ncclWindow_t window = nullptr;
    REQUIRE_OK(ncclMemAlloc(&memory, kBytes));
    REQUIRE_OK(ncclCommWindowRegister(comm, memory, kBytes, &window, 0));
    REQUIRE_OK(ncclCommWindowDeregister(comm, window));
    REQUIRE_OK(ncclMemFree(memory));
    if (round == 0) atFirst = availableBytes();
  }
  REQUIRE(availableBytes() + kBytes > atFirst);
  REQUIRE_OK(ncclCommDestroy(comm));
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases = {
      {"full-gpus", [] { putOnFullGpus(kQueues); }},    {"full-engines", [] { putOnFullGpus(kEngines); }},
      {"urgent-kernels", setUpBehindUrgentKernels},     {"peer-pointer", copyToPeerPointer},
      {"unretired-copy", freeAfterUnretiredCopy},       {"blocked-free", allocateDuringBlockedFree},
      {"other-processes", freeWindowsOfOtherProcesses},
  };
  REQUIRE(argc == 2);
  cases.at(argv[1])();
  std::puts("PASSED");
}
