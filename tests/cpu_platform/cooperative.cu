// Launches by address, a grid that synchronises, and libcu++'s atomics.
#include <cooperative_groups.h>
#include <cuda/atomic>

#include <new>

#include "expect.h"

// Each round reads what another block wrote in the one before.
template <int kRounds>
__global__ void rotate(int* values, cuda::atomic<unsigned, cuda::thread_scope_device>* visits) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const auto own = grid.thread_rank(), other = (own + blockDim.x) % grid.size();
  for (int round = 0; round < kRounds; round++) {
    const int next = values[other] + 1;
    grid.sync();
    values[own] = next;
    sync(grid);
  }
  ++*visits;
}

// The threads take turns, from the last to the first.
__global__ void countDown(int* turn, long long step) {
  const cuda::atomic_ref<int, cuda::thread_scope_system> word(*turn);
  const int mine = int(blockIdx.x * blockDim.x + threadIdx.x) + 1;
  int expected = 0;
  EXPECT(!word.compare_exchange_strong(expected, 7) && expected >= mine);
  while (word.load(cuda::std::memory_order_acquire) != mine) continue;
  EXPECT(word.fetch_sub(int(step), cuda::memory_order_release) == mine);
}

template <typename Kernel>
cudaError_t launchAny(Kernel kernel, void** arguments) {
  return cudaLaunchKernel((const void*)kernel, 2, 40, arguments, 0, nullptr);
}

int main() {
  int* values = pinned<int>(size_t{6} * 33);
  auto* visits = new (pinned<unsigned>()) cuda::atomic<unsigned, cuda::thread_scope_device>(0);
  for (int i = 0; i < 6 * 33; i++) values[i] = i / 33 * 100;
  void* const kernel = reinterpret_cast<void*>(&rotate<5>);
  void* arguments[] = {static_cast<void*>(&values), static_cast<void*>(&visits)};
  OK(cudaLaunchCooperativeKernel(kernel, dim3(3, 2), 33, arguments));
  finishKernels();
  for (int i = 0; i < 6 * 33; i++) REQUIRE(values[i] == (i / 33 + 5) % 6 * 100 + 5);
  REQUIRE(visits->load() == 6 * 33);
  REQUIRE(cudaLaunchCooperativeKernel(kernel, 100'000, 33, arguments) == cudaErrorCooperativeLaunchTooLarge);
  REQUIRE(cudaGetLastError() != cudaSuccess);

  long long step = 1;
  arguments[1] = &step;
  values[0] = 80;
  OK(launchAny(countDown, arguments));
  finishKernels();
  REQUIRE(values[0] == 0);
  REQUIRE(cudaLaunchKernel(values, 1, 1, arguments, 0, nullptr) != cudaSuccess);

  arguments[1] = static_cast<void*>(&visits);
  OK(cudaLaunchKernel(kernel, 2, 1, arguments, 0, nullptr));
  puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
