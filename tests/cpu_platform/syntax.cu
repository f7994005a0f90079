// An ordinary CUDA program, with the forms of launch and of dynamic shared memory that such programs use.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <algorithm>
#include <memory>
#include <string>

#include "expect.h"
#include "syntax.h"

using namespace std;

extern __shared__ int atFileScope[];
// The host's first use of this initialises the file's other thread-local variables too, and so the one above.
thread_local string onTheHost;

__global__ void add(int* to, const int* optional, int amount = 1) {
  const int total = amount + (optional != nullptr ? *optional : 0);
  *to += total;  // A debugger stops here.
}

__global__ void overloaded(int* to) { *to += 10; }
__global__ void overloaded(int* to, float amount) { *to += int(amount); }

template <typename T>
__global__ void reverseThroughShared(T* data) {
  extern __shared__ __align__(16) unsigned char bytes[];
  extern __shared__ float rows[][4];
  HIP_DYNAMIC_SHARED(int, byMacro)
  static __shared__ int count;
  T* staged = reinterpret_cast<T*>(bytes);
  data += size_t{blockIdx.x} * blockDim.x;
  staged[threadIdx.x] = data[threadIdx.x];
  if (threadIdx.x == 0) count = int(blockDim.x);
  __syncthreads();
  data[threadIdx.x] = staged[count - 1 - threadIdx.x];
  EXPECT(static_cast<void*>(rows[1]) == bytes + 16 && static_cast<void*>(atFileScope) == bytes);
  EXPECT(static_cast<void*>(&bytes) == staged && static_cast<void*>(&byMacro) == staged);
}

__global__ void sumTile(int* to) {
  const auto tile = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
  *to = cooperative_groups::reduce(tile, min(int(threadIdx.x), 2), cooperative_groups::plus<int>());
}

// It cannot be copied, so it must become a pointer at the launch.
struct Owner {
  unique_ptr<int, cudaError_t (*)(void*)> memory{pinned<int>(), cudaFreeHost};

  operator int*() const { return memory.get(); }
};

struct Dispatcher {
  void (*kernels[1])(int*, const int*, int) = {add};

  void run(int* to) const { this->kernels[0]<<<1, 1>>>(to, nullptr, 100); }
};

int main() {
  const Owner owner;
  int* number = owner;
  add<<<1, 1>>>(owner, NULL, 2);  // NOLINT(modernize-use-nullptr): NULL must convert at a launch too
  library::triple(number);
  LAUNCH_ONE(add, owner, nullptr);
  if (number != nullptr)
    ::library::scale<(2 > 1) + 1, int><<<1, 1>>>(number);
  else
    add<<<1, 1>>>(number, nullptr);
  overloaded<<<1, 1>>>(number);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(library::scale<2, int>), 1, 1, 0, nullptr, number);
  overloaded<<<(4 >> 2), dim3{1, 1}>>>(number, 3.5f);
  Dispatcher().run(number);
  finishKernels();
  REQUIRE(*number == ((2 * 3 + 1) * 2 + 10) * 2 + 3 + 100);

  const dim3 gridDim(3), blockDim(50);
  double* data = pinned<double>(150);
  for (int i = 0; i < 150; i++) data[i] = i;
  reverseThroughShared<<<gridDim, blockDim, 50 * sizeof(double)>>>(data);
  sumTile<<<1, 32>>>(number);
  finishKernels();
  for (int i = 0; i < 150; i++) REQUIRE(int(data[i]) == i / 50 * 50 + 49 - i % 50);
  onTheHost = "k<<<1, 1>>>()";
  REQUIRE(*number == 61 && onTheHost.size() == 13);
  puts("PASSED");
}
