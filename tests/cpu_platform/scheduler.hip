// What the CPU platform's scheduler does under load, under chaos and when a kernel is wrong. The argument picks a case.
#include <hip/hip_runtime.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "expect.h"

__global__ void meetEveryBlock(unsigned* arrived, unsigned blocks, unsigned rounds) {
  for (unsigned round = 1; round <= rounds; round++) {
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(arrived, 1);
    while (__atomic_load_n(arrived, __ATOMIC_RELAXED) < round * blocks) symlane::cpu::relax();
  }
}

__global__ void countBlocks(unsigned* count) {
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(count, 1);
}

void meetAcrossStreams(unsigned streams, unsigned blocks, unsigned threads) {
  unsigned* arrived = pinned<unsigned>();
  for (unsigned i = 0; i < streams; i++) {
    hipStream_t stream = nullptr;
    OK(hipStreamCreate(&stream));
    meetEveryBlock<<<blocks, threads, 0, stream>>>(arrived, streams * blocks, 3);
  }
  finishKernels();
  REQUIRE(*arrived == 3 * streams * blocks);
}

void launchMuch() {
  unsigned* count = pinned<unsigned>();
  countBlocks<<<50000, 2>>>(count);
  for (int i = 0; i < 2000; i++) countBlocks<<<2, 64>>>(count);
  finishKernels();
  REQUIRE(*count == 54000);
}

// Each lane waits for a later one without ever switching, in the midst of arithmetic that must survive that.
__global__ void pollWithoutSwitching(volatile unsigned* flags) {
  double sum = threadIdx.x + 0.5;
  unsigned long long turns = 0;
  for (; threadIdx.x + 1 < blockDim.x && flags[blockDim.x - 1] == 0; turns++) sum += 1;
  flags[threadIdx.x] = 1;
  EXPECT(sum == double(turns) + threadIdx.x + 0.5);
  __syncthreads();
}

__global__ void pollWithAClock(volatile unsigned* flag) {
  if (threadIdx.x == 32) *flag = 1;
  for (const long long start = clock64(); *flag == 0 && clock64() - start < 1'000'000'000;) {
  }
  EXPECT(*flag == 1);
}

long sleepsSoFar() {
  rusage usage{};
  REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
  return usage.ru_nvcsw;
}

__global__ void offerLess(int* greatest, int rounds) {
  for (int i = 0; i < rounds; i++) atomicMax(greatest, -(i % 2));
}

__global__ void pollByAtomics(int* flags) {
  while (atomicMax(flags, 0) == 0 && atomicAdd(flags + 1, 0) == 0) {
  }
}

// Neither kernel's atomics change anything. Only the one that waits may sleep, and it has to.
void sleepOnlyWhenPolling() {
  int* word = pinned<int>(2);
  const long start = sleepsSoFar();
  offerLess<<<1, 32>>>(word, 6000);
  finishKernels();
  REQUIRE(sleepsSoFar() - start < 1000);
  pollByAtomics<<<1, 32>>>(word);
  int looks = 0;
  for (const long before = sleepsSoFar(); sleepsSoFar() - before < looks + 100; looks++) {
    REQUIRE(looks < 600);
    usleep(100'000);
  }
  __atomic_store_n(word, 1, __ATOMIC_RELAXED);
}

// Right only if lanes run in ascending order.
__global__ void forgetsABarrier(unsigned* wrong) {
  __shared__ unsigned value;
  if (threadIdx.x == 0) value = 7;
  if (value != 7) *wrong = 1;
}

__global__ void notesWhenItStarts(unsigned* clock, unsigned* started) { started[blockIdx.x] = atomicAdd(clock, 1); }

void relyOnOrder() {
  const unsigned blocks = 4000;
  unsigned *wrong = pinned<unsigned>(), *started = pinned<unsigned>(blocks), early = 0;
  forgetsABarrier<<<1, 256>>>(wrong);
  notesWhenItStarts<<<blocks, 1>>>(pinned<unsigned>(), started);
  finishKernels();
  // In ascending order, a block can overtake only those that are resident.
  for (unsigned i = 0; i < blocks; i++) early += started[i] + SYMLANE_CPU_RESIDENT_BLOCKS < i ? 1 : 0;
  printf("lanes %s, blocks %s\n", *wrong != 0 ? "shuffled" : "in order", early != 0 ? "shuffled" : "in order");
}

__global__ void splitBarrier() {
  if (threadIdx.x < 8) {
    __syncwarp(0xffff);
  } else {
    __syncthreads();
  }
}

// The other blocks wait for one that never comes.
__global__ void trapInOneBlock(unsigned* flag) {
  if (blockIdx.x == 1 && threadIdx.x == 3) __trap();
  while (atomicAdd(flag, 0) == 0) {
  }
}

__global__ void trapBesideABarrierLoop(volatile unsigned* flags) {
  if (blockIdx.x == 1) {
    while (flags[0] == 0) __threadfence();
    __trap();
  }
  for (flags[0] = 1; __syncthreads_and(flags[1] == 0) != 0;) {
  }
}

__global__ void launchAChild() { splitBarrier<<<1, 1>>>(); }
__global__ void leaveOutOwnLane() { __syncwarp(0xff); }
__global__ void storeTo(volatile int* address) { *address = 1; }

__global__ void useMuchStack() {
  volatile char large[300000];
  for (volatile char& byte : large) byte = 1;
  __syncthreads();
}

// The failure stays until the device is reset, after which kernels run again.
void expectFailure() {
  REQUIRE(hipDeviceSynchronize() == hipErrorLaunchFailure && hipStreamQuery(nullptr) == hipErrorLaunchFailure);
  printf("the host was told: %s\n", hipGetErrorString(hipGetLastError()));
  OK(hipDeviceReset());
  meetAcrossStreams(1, 2, 64);
}

void misuseTheHostCalls() {
  const auto report = [] { puts(hipGetErrorString(hipGetLastError())); };
  splitBarrier<<<1, dim3(32, 33)>>>();
  report();
  splitBarrier<<<0, 1>>>();
  report();
  splitBarrier<<<1, 1, 1 << 20>>>();
  report();
  hipStream_t stream = nullptr;
  OK(hipStreamCreate(&stream));
  OK(hipStreamDestroy(stream));
  splitBarrier<<<1, 1, 0, stream>>>();
  report();
}

int main(int argc, char** argv) {
  const auto asked = [=](const char* name) { return argc == 2 && strcmp(argv[1], name) == 0; };
  if (asked("ranks")) {
    meetAcrossStreams(8, 16, 512);
  } else if (asked("resident")) {
    meetAcrossStreams(1, SYMLANE_CPU_RESIDENT_BLOCKS, 2);
  } else if (asked("much")) {
    launchMuch();
  } else if (asked("poll")) {
    pollWithoutSwitching<<<1, 300>>>(pinned<unsigned>(300));
  } else if (asked("clock")) {
    // With the signal taken, nothing but the clock can end a lane's turn.
    signal(SIGURG, [](int) {});
    pollWithAClock<<<1, 33>>>(pinned<unsigned>());
  } else if (asked("sleep")) {
    sleepOnlyWhenPolling();
  } else if (asked("order")) {
    relyOnOrder();
  } else if (asked("deadlock")) {
    splitBarrier<<<1, 64>>>();
    expectFailure();
  } else if (asked("trap")) {
    trapInOneBlock<<<100000, 32>>>(pinned<unsigned>());
    expectFailure();
    trapBesideABarrierLoop<<<2, 32>>>(pinned<unsigned>(2));
    expectFailure();
  } else if (asked("child")) {
    launchAChild<<<1, 1>>>();
    expectFailure();
  } else if (asked("mask")) {
    leaveOutOwnLane<<<1, 9>>>();
    expectFailure();
  } else if (asked("address")) {
    storeTo<<<1, 1>>>(reinterpret_cast<int*>(64));
  } else if (asked("overflow") || asked("large-stack")) {
    if (asked("large-stack")) OK(hipDeviceSetLimit(hipLimitStackSize, 300000));
    useMuchStack<<<1, 4>>>();
  } else {
    REQUIRE(asked("misuse"));
    misuseTheHostCalls();
  }
  finishKernels();
  puts("PASSED");
}
