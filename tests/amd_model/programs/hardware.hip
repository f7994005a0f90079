// Plain HIP that shows how the model's GPUs behave. Each argument names a part to run.
#include <hip/hip_ext.h>

#include <chrono>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

namespace {

constexpr int kLargestBlock = 1024;
constexpr size_t kMostLds = 64 << 10;

struct Gate {
  unsigned arrived;
  unsigned open;
};

// With an index that the compiler cannot know, the array is in scratch.
template <unsigned Words>
__global__ void sumThroughScratch(unsigned* words) {
  volatile unsigned own[Words];
  for (unsigned index = 0; index < 4; index++) own[(words[threadIdx.x] + index) % Words] = index;
  words[threadIdx.x] += own[(words[threadIdx.x] + 3) % Words];
}

__global__ void greet() { printf("hello from a wave of %d\n", warpSize); }
__global__ void strayWrite(unsigned* to) { *to = 1; }
__global__ void giveUp() { __builtin_trap(); }
__global__ void mapCube() { asm volatile("v_cubeid_f32 v0, v0, v0, v0" ::: "v0"); }

__device__ void waitAt(Gate* gate) {
  if (threadIdx.x == 0) {
    atomicAdd_system(&gate->arrived, 1);
    while (*static_cast<volatile unsigned*>(&gate->open) == 0) {
    }
  }
  __syncthreads();
}

__global__ void hold(Gate* gate) { waitAt(gate); }

__global__ __launch_bounds__(512) void holdRegisters(Gate* gate) {
  asm volatile("" ::: "v255");
  waitAt(gate);
}

void describe() {
  int count = 0;
  check(hipGetDeviceCount(&count));
  hipDeviceProp_t last;
  check(hipGetDeviceProperties(&last, count - 1));
  int reachesPeer = 0;
  if (count > 1) check(hipDeviceCanAccessPeer(&reachesPeer, 0, 1));
  std::printf("%d of %s, with %d units, waves of %d, a %s BAR and %s peers\n", count, strtok(last.gcnArchName, ":"),
              last.multiProcessorCount, last.warpSize, last.isLargeBar ? "large" : "small",
              reachesPeer ? "near" : "no");
}

// From the host to GPU 0, through two kernels, to GPU 1 and back.
void compute() {
  constexpr size_t kWords = 1 << 18;
  constexpr size_t kBytes = kWords * sizeof(unsigned);
  std::vector<unsigned> words(kWords);
  std::iota(words.begin(), words.end(), 0);
  unsigned* second = newOnGpu(1, kWords);
  unsigned* first = newOnGpu(0, kWords);
  check(hipMemcpy(first, words.data(), kBytes, hipMemcpyDefault));
  hipLaunchKernelGGL(sumThroughScratch<64>, 1, 100, 0, nullptr, first);
  hipLaunchKernelGGL(sumThroughScratch<8192>, 1, 100, 0, nullptr, first);
  hipLaunchKernelGGL(greet, 1, 1, 0, nullptr);
  check(hipMemcpyPeer(second, 1, first, 0, kBytes));
  finishTwoGpus();
  check(hipMemcpy(words.data(), second, kBytes, hipMemcpyDefault));
  size_t wrong = 0;
  for (size_t index = 0; index < kWords; index++) wrong += words[index] != index + (index < 100 ? 6 : 0);
  std::printf("%zu words are wrong\n", wrong);
}

void awaitArrivals(const Gate* gate, unsigned count) {
  while (__atomic_load_n(&gate->arrived, __ATOMIC_ACQUIRE) < count) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// Waits until `count` blocks have arrived, gives others time to, and says how many did.
void countArrivals(const char* name, Gate* gate, unsigned count) {
  awaitArrivals(gate, count);
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const unsigned before = __atomic_load_n(&gate->arrived, __ATOMIC_ACQUIRE);
  __atomic_store_n(&gate->open, 1, __ATOMIC_RELEASE);
  check(hipDeviceSynchronize());
  std::printf("%s: %u of %u at once\n", name, before, gate->arrived);
}

hipStream_t newStream() {
  hipStream_t stream = nullptr;
  check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

// For a gfx942 of two units.
void fill() {
  auto* gates = newOnHost<Gate>(5);
  hipStream_t first = newStream();
  hipStream_t second = newStream();
  hipLaunchKernelGGL(hold, 5, kLargestBlock, 0, first, gates);
  countArrivals("wave slots", gates, 4);
  hipLaunchKernelGGL(hold, 5, 1, kMostLds, first, gates + 1);
  countArrivals("LDS", gates + 1, 2);
  hipLaunchKernelGGL(holdRegisters, 5, 512, 0, first, gates + 2);
  countArrivals("registers", gates + 2, 2);

  hipLaunchKernelGGL(hold, 4, kLargestBlock, 0, first, gates + 3);
  awaitArrivals(gates + 3, 4);
  hipLaunchKernelGGL(hold, 1, 1, 0, second, gates + 3);
  countArrivals("a full GPU", gates + 3, 4);

  const uint32_t oneUnit = 1;
  hipStream_t masked = nullptr;
  check(hipExtStreamCreateWithCUMask(&masked, 1, &oneUnit));
  hipLaunchKernelGGL(hold, 5, kLargestBlock, 0, masked, gates + 4);
  countArrivals("one unit", gates + 4, 2);
}

// HIP has four hardware queues for the streams of one priority.
void shareQueues() {
  auto* gate = newOnHost<Gate>();
  for (int stream = 0; stream < 6; stream++) hipLaunchKernelGGL(hold, 1, 1, 0, newStream(), gate);
  countArrivals("streams", gate, 4);
}

// Peer access is not enabled.
void writeToPeer() {
  unsigned* word = newOnGpu(0, 1);
  std::printf("%p\n", static_cast<void*>(word));
  std::fflush(stdout);
  check(hipSetDevice(1));
  hipLaunchKernelGGL(strayWrite, 1, 1, 0, nullptr, word);
  check(hipDeviceSynchronize());
}

void runUnknownInstruction() {
  mapCube<<<1, 1>>>();
  check(hipDeviceSynchronize());
}

void trap() {
  hipLaunchKernelGGL(giveUp, 1, 1, 0, nullptr);
  check(hipDeviceSynchronize());
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> parts{{"describe", describe},
                                                {"compute", compute},
                                                {"fill", fill},
                                                {"share-queues", shareQueues},
                                                {"write-to-peer", writeToPeer},
                                                {"trap", trap},
                                                {"unknown", runUnknownInstruction}};
  for (int index = 1; index < count; index++) parts.at(arguments[index])();
}
