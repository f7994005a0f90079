// Two ranks on one device add up arrays of several sizes. It builds against stock NCCL as well as symlane, so that both
// can be shown to run over the same plug-in. With an argument, it keeps its communicators until after the plug-in's
// exit handler.
#include <cuda_runtime.h>
#include <nccl.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int kRanks = 2;
constexpr size_t kMost = 1 << 20;

void check(int result, const char* call) {
  if (result == 0) return;
  std::printf("FAILED: %s gave %d\n", call, result);
  std::exit(1);
}
#define CHECK(call) check(static_cast<int>(call), #call)

ncclComm_t comms[kRanks];

void destroy() {
  for (ncclComm_t comm : comms) ncclCommDestroy(comm);
}

}  // namespace

int main(int argumentCount, char**) {
  const int devices[kRanks] = {};
  cudaStream_t streams[kRanks];
  void *inputs[kRanks], *outputs[kRanks];
  std::vector<int> values(kMost);
  const bool destroysAtExit = argumentCount > 1;
  if (destroysAtExit) CHECK(std::atexit(destroy));
  CHECK(ncclCommInitAll(comms, kRanks, devices));
  for (int rank = 0; rank < kRanks; rank++) {
    for (size_t i = 0; i < kMost; i++) values[i] = static_cast<int>(i + 1) * (rank + 1);
    CHECK(cudaStreamCreateWithFlags(&streams[rank], cudaStreamNonBlocking));
    CHECK(cudaMalloc(&inputs[rank], kMost * sizeof(int)));
    CHECK(cudaMalloc(&outputs[rank], kMost * sizeof(int)));
    CHECK(cudaMemcpy(inputs[rank], values.data(), kMost * sizeof(int), cudaMemcpyHostToDevice));
  }
  CHECK(cudaDeviceSynchronize());
  for (const size_t count : {size_t{1}, size_t{5001}, kMost}) {
    CHECK(ncclGroupStart());
    for (int rank = 0; rank < kRanks; rank++) {
      CHECK(ncclAllReduce(inputs[rank], outputs[rank], count, ncclInt, ncclSum, comms[rank], streams[rank]));
    }
    CHECK(ncclGroupEnd());
    for (cudaStream_t stream : streams) CHECK(cudaStreamSynchronize(stream));
    for (void* output : outputs) {
      CHECK(cudaMemcpy(values.data(), output, count * sizeof(int), cudaMemcpyDeviceToHost));
      for (size_t i = 0; i < count; i++) CHECK(values[i] != static_cast<int>(i + 1) * 3);
    }
  }
  if (!destroysAtExit) destroy();
  std::printf("PASSED\n");
}
