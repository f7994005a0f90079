// The device language. It is portable, so that a GPU can show that the checks themselves are right.
#include <hip/hip_runtime.h>
// HIP needs its runtime first.
#include <hip/hip_cooperative_groups.h>

#include "expect.h"

namespace cg = cooperative_groups;

using Mask = unsigned long long;

__device__ Mask firstLanes(int count) { return ~Mask{0} >> (64 - count); }
__device__ Mask wholeWave() { return firstLanes(warpSize); }
__device__ Mask evenLanes() { return wholeWave() & 0x5555555555555555; }
__device__ int laneId() { return int(threadIdx.x) % warpSize; }

__global__ void countVisits(unsigned* visits) {
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  visits[block * blockDim.x * blockDim.y * blockDim.z + thread]++;
}

__global__ void blockBarriers() {
  __shared__ unsigned ring[1024];
  const unsigned t = threadIdx.x, n = blockDim.x;
  unsigned value = t + 5000 * blockIdx.x;
  for (int round = 0; round < 3; round++) {
    ring[t] = value;
    __syncthreads();
    value = ring[(t + 1) % n];
    __syncthreads();
  }
  EXPECT(value == (t + 3) % n + 5000 * blockIdx.x);
  const int thirds = __syncthreads_count(t % 3 == 0);
  const int all = __syncthreads_and(1), allButOne = __syncthreads_and(t != n - 1);
  const int one = __syncthreads_or(t == n - 1), none = __syncthreads_or(0);
  EXPECT(thirds == int(n + 2) / 3 && all && !allButOne && one && !none);
}

__global__ void exitedLanes() {
  __shared__ int values[128];
  if (threadIdx.x % 2 == 1) return;
  values[threadIdx.x] = int(threadIdx.x);
  __syncthreads();
  EXPECT(values[126 - threadIdx.x] == int(126 - threadIdx.x));
  EXPECT(__ballot_sync(wholeWave(), 1) == evenLanes());
}

__global__ void shuffles() {
  const int lane = laneId();
  for (int width = 1; width <= warpSize; width *= 2) {
    const int index = lane % width;
    EXPECT(__shfl_sync(wholeWave(), lane, 5, width) == lane - index + 5 % width);
    EXPECT(__shfl_up_sync(wholeWave(), lane, 3, width) == (index >= 3 ? lane - 3 : lane));
    EXPECT(__shfl_down_sync(wholeWave(), lane, 3, width) == (index + 3 < width ? lane + 3 : lane));
    EXPECT(__shfl_xor_sync(wholeWave(), lane, 4, width) == ((lane ^ 4) < lane - index + width ? lane ^ 4 : lane));
  }
  EXPECT(__shfl_sync(wholeWave(), lane + 0.1, warpSize - 1) == warpSize - 1 + 0.1);
  int sum = lane;
  for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_xor(sum, distance);
  EXPECT(sum == warpSize * (warpSize - 1) / 2);
}

__global__ void votesInBranches() {
  const int lane = laneId();
  if (lane % 2 == 0) {
    for (int i = 0; i < 3; i++) EXPECT(__shfl_sync(evenLanes(), lane + i, 2) == 2 + i);
  } else {
    EXPECT(__ballot_sync(evenLanes() << 1, lane < 8) == 0xaa);
  }
  EXPECT(__any_sync(wholeWave(), lane == warpSize - 1));
  EXPECT(!__all_sync(wholeWave(), lane != 3));
  EXPECT(__match_any_sync(wholeWave(), lane / 4) == Mask{0xf} << lane / 4 * 4);
  int same = 0;
  EXPECT(__match_all_sync(wholeWave(), 7, &same) == wholeWave() && same);
  EXPECT(__match_all_sync(wholeWave(), lane / 8, &same) == 0 && !same);
#if !defined(__HIP__)
  EXPECT(__reduce_min_sync(wholeWave(), lane - 5) == -5);
  EXPECT(__reduce_max_sync(wholeWave(), unsigned(lane - 1)) == ~0u);
  EXPECT(__reduce_add_sync(wholeWave(), -1) == -warpSize);
#endif
}

// Every lane of a wave takes a lock in turn, which works only if the holder runs while the others spin.
__global__ void lockedIncrements(unsigned* lock, volatile unsigned* count) {
  for (bool done = false; !done;) {
    if (atomicCAS(lock, 0, 1) == 0) {
      __threadfence();
      const unsigned before = *count;
      __threadfence();
      *count = before + 1;
      __threadfence();
      atomicExch(lock, 0);
      done = true;
    }
  }
}

struct Totals {
  int sum, least, greatest;
  unsigned bits, wrapped;
  float halves;
  unsigned long long wide;
};

__global__ void atomics(Totals* totals) {
  const int t = int(blockIdx.x * blockDim.x + threadIdx.x);
  atomicAdd(&totals->sum, 3);
  atomicSub(&totals->sum, 1);
  atomicMin(&totals->least, -t);
  atomicMax(&totals->greatest, t);
  atomicOr(&totals->bits, 1u << t % 20);
  atomicInc(&totals->wrapped, 6);
  atomicAdd(&totals->halves, 0.5f);
  atomicAdd_system(&totals->wide, 1ull << 33);
}

__global__ void intrinsics(unsigned one) {
  EXPECT(__popcll(~0ull * one) == 64 && __ffs(0x50 * one) == 5 && __ffsll(Mask{one - 1}) == 0 && __clz(one) == 31);
  EXPECT(__brev(6 * one) == 0x60000000 && __byte_perm(0x33221100 * one, 0x77665544, 0x1740) == 0x11774400);
  EXPECT(__funnelshift_l(0x80000000, one, 33) == 3 && __funnelshift_r(2, one, 1) == 0x80000001);
  EXPECT(__hadd(3, 5 * int(one)) == 4 && __rhadd(3, 4 * int(one)) == 4 && __uhadd(3, 4 * one) == 3);
  EXPECT(__umulhi(one << 31, 6) == 3 && __float_as_uint(float(one)) == 0x3f800000);
  EXPECT(__float2int_rn(2.5f * float(one)) == 2 && __float2int_rz(1e20f * float(one)) == 0x7fffffff);
  EXPECT(min(-1, int(one)) == -1 && max(size_t{one}, size_t{7}) == 7 && min(nanf(""), float(one)) == 1);
  static_assert(alignof(uint4) == 16 && alignof(float2) == 8 && alignof(uchar4) == 4 && sizeof(int3) == 12);
}

__global__ void groups() {
  __shared__ unsigned last;
  const cg::thread_block block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<8>(block);
  if (block.thread_rank() == block.size() - 1) last = block.thread_rank();
  block.sync();
  EXPECT(last == blockDim.x - 1 && tile.thread_rank() == threadIdx.x % 8);
  EXPECT(tile.meta_group_rank() == threadIdx.x / 8 && tile.meta_group_size() == blockDim.x / 8);
  EXPECT(tile.shfl(threadIdx.x, 2) == threadIdx.x / 8 * 8 + 2);
  EXPECT(tile.shfl_down(tile.thread_rank(), 6) == (tile.thread_rank() < 2 ? 6 : 0) + tile.thread_rank());
  EXPECT(tile.ballot(threadIdx.x % 2 == 1) == 0xaa);
#if !defined(__HIP__)
  const auto pair = cg::tiled_partition<2>(tile);
  EXPECT(pair.shfl_xor(threadIdx.x, 1) == (threadIdx.x ^ 1));
#endif
}

#if defined(SYMLANE_PLATFORM_CPU)
// A GPU promises less about which lanes are active together.
__attribute__((noinline)) Mask activeInHelper() { return __activemask(); }

__global__ void activeLanes(unsigned* counter, Mask* seen) {
  const bool even = laneId() % 2 == 0;
  if (even) {
    seen[threadIdx.x] = activeInHelper();
    atomicAdd(counter, 1);
  } else {
    EXPECT(activeInHelper() == evenLanes() << 1);
  }
  // The same condition on both sides invites the compiler to make two copies of the call.
  const Mask rejoined = __activemask();
  if (even) EXPECT(seen[threadIdx.x] == evenLanes());
  EXPECT(rejoined == wholeWave());
  if (laneId() % 3 == 0) {
    const cg::coalesced_group group = cg::coalesced_threads();
    const int members = (warpSize + 2) / 3;
    EXPECT(int(group.size()) == members && int(group.thread_rank()) == laneId() / 3);
    EXPECT(cg::reduce(group, laneId(), cg::plus<int>()) == 3 * members * (members - 1) / 2);
    EXPECT(cg::exclusive_scan(group, 2u) == 2 * group.thread_rank());
  }
}

// Lane 0 waits for the others, so they cannot wait for it.
__global__ void activeBesideAWaiter(unsigned* flag) {
  if (threadIdx.x == 0) {
    while (atomicAdd(flag, 0) == 0) {
    }
  } else {
    EXPECT(__activemask() == wholeWave() - 1);
    atomicExch(flag, 1);
  }
}

// As on AMD's hardware, the wave comes together again after a branch, however long that takes.
__device__ int fromLaneOne(int value) { return __shfl(value, 1); }

__global__ void lockstep(unsigned* counter) {
  int value = laneId();
  if (laneId() < 4) EXPECT(__ballot(1) == 0xf);
  if (laneId() == 1) {
    for (int i = 0; i < 100; i++) atomicAdd(counter, 1);
    value = 77;
  }
  EXPECT(__shfl(value, 1) == 77);
  // The helper's line comes first in the file, and its call last.
  if (laneId() < 4) value = __shfl(value, 3);
  EXPECT(fromLaneOne(value) == 3);
}

__global__ void namedBarriersAndEndedThreads() {
  __shared__ int values[128];
  const int t = int(threadIdx.x), half = t / 64;
  for (int round = 0; round <= 2 * half; round++) {
    values[t] = round;
    symlane::cpu::namedBarrier(half, 64);
    EXPECT(values[t ^ 63] == round);
    symlane::cpu::namedBarrier(half, 64);
  }
  if (t % 4 != 0) symlane::cpu::endThread();
  EXPECT(__syncthreads_count(1) == 32);
}

void checkCpuPromises() {
  activeLanes<<<1, 128>>>(pinned<unsigned>(), pinned<Mask>(128));
  activeBesideAWaiter<<<1, warpSize>>>(pinned<unsigned>());
  lockstep<<<2, 128>>>(pinned<unsigned>());
  namedBarriersAndEndedThreads<<<3, 128>>>();
  finishKernels();
}
#endif

void checkIndices() {
  const int count = 3 * 4 * 2 * 5 * 3 * 7;
  unsigned* visits = pinned<unsigned>(count);
  hipLaunchKernelGGL(countVisits, dim3(3, 4, 2), dim3(5, 3, 7), 0, nullptr, visits);
  finishKernels();
  for (int i = 0; i < count; i++) REQUIRE(visits[i] == 1);
}

void checkAtomics() {
  Totals totals{};
  unsigned words[2]{};
  Totals* deviceTotals = nullptr;
  unsigned* deviceWords = nullptr;
  OK(hipMalloc(&deviceTotals, sizeof totals));
  OK(hipMalloc(&deviceWords, sizeof words));
  OK(hipMemset(deviceTotals, 0, sizeof totals));
  OK(hipMemset(deviceWords, 0, sizeof words));
  atomics<<<10, 100>>>(deviceTotals);
  lockedIncrements<<<3, 40>>>(deviceWords, deviceWords + 1);
  OK(hipMemcpy(&totals, deviceTotals, sizeof totals, hipMemcpyDeviceToHost));
  OK(hipMemcpy(words, deviceWords, sizeof words, hipMemcpyDeviceToHost));
  REQUIRE(totals.sum == 2000 && totals.least == -999 && totals.greatest == 999 && totals.bits == 0xfffff);
  REQUIRE(totals.wrapped == 1000 % 7 && totals.halves == 500 && totals.wide == 1000ull << 33);
  REQUIRE(words[1] == 120);
}

int main() {
  checkIndices();
  checkAtomics();
  for (const unsigned threads : {1, 33, 100, 1024}) blockBarriers<<<5, threads>>>();
  exitedLanes<<<2, 128>>>();
  shuffles<<<2, 128>>>();
  votesInBranches<<<2, 128>>>();
  intrinsics<<<1, 1>>>(1);
  groups<<<2, 128>>>();
  finishKernels();
#if defined(SYMLANE_PLATFORM_CPU)
  checkCpuPromises();
#endif
  puts("PASSED");
}
