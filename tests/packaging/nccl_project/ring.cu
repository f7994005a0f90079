// Written for NCCL, with one process that drives one rank on each device. Each rank stores its number in the next one.
#include <cuda_runtime.h>
#include <nccl.h>
#include <nccl_device.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

int countDevices();

namespace {

__global__ void pass(ncclDevComm comm, ncclWindow_t window) {
  ncclLsaBarrierSession<ncclCoopCta> barrier{ncclCoopCta(), comm, ncclTeamTagLsa(), 0};
  if (threadIdx.x == 0) *static_cast<int*>(ncclGetLsaPointer(window, 0, (comm.rank + 1) % comm.nRanks)) = comm.rank;
  barrier.sync(ncclCoopCta(), cuda::memory_order_acq_rel);
}

void check(int code) {
  if (code == 0) return;
  std::fprintf(stderr, "a call gave %d: %s\n", code, ncclGetLastError(nullptr));
  std::exit(1);
}

struct Rank {
  cudaStream_t stream;
  void* inbox;
  ncclWindow_t window;
  ncclDevComm devComm;
};

}  // namespace

int main() {
  const int count = countDevices();
  std::vector<ncclComm_t> comms(count);
  std::vector<Rank> ranks(count);
  check(ncclCommInitAll(comms.data(), count, nullptr));
  for (int i = 0; i < count; i++) {
    int current = -1;
    check(cudaSetDevice(i));
    check(cudaGetDevice(&current));
    check(current - i);
    check(cudaStreamCreateWithFlags(&ranks[i].stream, cudaStreamNonBlocking));
    check(ncclMemAlloc(&ranks[i].inbox, sizeof(int)));
  }
  check(ncclGroupStart());
  for (int i = 0; i < count; i++) {
    check(ncclCommWindowRegister(comms[i], ranks[i].inbox, sizeof(int), &ranks[i].window, NCCL_WIN_COLL_SYMMETRIC));
  }
  check(ncclGroupEnd());
  ncclDevCommRequirements wanted = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  wanted.lsaBarrierCount = 1;
  check(ncclGroupStart());
  for (int i = 0; i < count; i++) check(ncclDevCommCreate(comms[i], &wanted, &ranks[i].devComm));
  check(ncclGroupEnd());

  for (int i = 0; i < count; i++) {
    check(cudaSetDevice(i));
    pass<<<1, 32, 0, ranks[i].stream>>>(ranks[i].devComm, ranks[i].window);
  }
  std::printf("received");
  for (const Rank& rank : ranks) {
    int received = -1;
    check(cudaMemcpyAsync(&received, rank.inbox, sizeof(int), cudaMemcpyDeviceToHost, rank.stream));
    check(cudaStreamSynchronize(rank.stream));
    std::printf(" %d", received);
  }
  std::printf("\n");
  for (ncclComm_t comm : comms) check(ncclCommDestroy(comm));
}
