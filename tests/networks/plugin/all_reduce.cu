// Two ranks on one device add up arrays of several sizes. It builds against stock NCCL as well as symlane, so that both
// can be shown to run over the same plug-in.
//   at-exit  keeps the communicators until after the plug-in's exit handler
//   hosts    makes each rank a process on a host of its own, without which stock NCCL uses no network
#include <cuda_runtime.h>
#include <nccl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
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

// This process has the ranks from `first` to before `end`.
ncclComm_t comms[kRanks];
int first = 0, end = kRanks;

void destroy() {
  for (int rank = first; rank < end; rank++) ncclCommDestroy(comms[rank]);
}

void joinAsHosts() {
  int channel[2];
  CHECK(pipe(channel));
  first = fork() == 0 ? 1 : 0;
  end = first + 1;
  CHECK(setenv("NCCL_HOSTID", first == 0 ? "first" : "second", 1));
  ncclUniqueId id;
  if (first == 0) CHECK(ncclGetUniqueId(&id));
  CHECK((first == 0 ? write(channel[1], &id, sizeof id) : read(channel[0], &id, sizeof id)) != sizeof id);
  CHECK(ncclCommInitRank(&comms[first], kRanks, id, first));
}

void addUp() {
  cudaStream_t streams[kRanks];
  void *inputs[kRanks], *outputs[kRanks];
  std::vector<int> values(kMost);
  for (int rank = first; rank < end; rank++) {
    for (size_t i = 0; i < kMost; i++) values[i] = static_cast<int>(i + 1) * (rank + 1);
    CHECK(cudaStreamCreateWithFlags(&streams[rank], cudaStreamNonBlocking));
    CHECK(cudaMalloc(&inputs[rank], kMost * sizeof(int)));
    CHECK(cudaMalloc(&outputs[rank], kMost * sizeof(int)));
    CHECK(cudaMemcpy(inputs[rank], values.data(), kMost * sizeof(int), cudaMemcpyHostToDevice));
  }
  CHECK(cudaDeviceSynchronize());
  for (const size_t count : {size_t{1}, size_t{5001}, kMost}) {
    CHECK(ncclGroupStart());
    for (int rank = first; rank < end; rank++) {
      CHECK(ncclAllReduce(inputs[rank], outputs[rank], count, ncclInt, ncclSum, comms[rank], streams[rank]));
    }
    CHECK(ncclGroupEnd());
    for (int rank = first; rank < end; rank++) CHECK(cudaStreamSynchronize(streams[rank]));
    for (int rank = first; rank < end; rank++) {
      CHECK(cudaMemcpy(values.data(), outputs[rank], count * sizeof(int), cudaMemcpyDeviceToHost));
      for (size_t i = 0; i < count; i++) CHECK(values[i] != static_cast<int>(i + 1) * 3);
    }
  }
}

}  // namespace

int main(int argumentCount, char** arguments) {
  const std::string mode = argumentCount > 1 ? arguments[1] : "";
  const int devices[kRanks] = {};
  if (mode == "at-exit") CHECK(std::atexit(destroy));
  if (mode == "hosts") {
    joinAsHosts();
  } else {
    CHECK(ncclCommInitAll(comms, kRanks, devices));
  }
  addUp();
  if (mode != "at-exit") destroy();
  if (first != 0) return 0;
  int status = 0;
  if (mode == "hosts") CHECK(wait(&status) < 0 || status != 0);
  std::printf("PASSED\n");
}
