// Kernels whose machine code the tests read. None of them is run.
#include <nccl_device.h>

#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx1030__) || defined(__gfx1100__)
static_assert(symlane::platform::kFloat8IsFnuz);
#else
static_assert(!symlane::platform::kFloat8IsFnuz);
#endif

namespace {

__device__ __forceinline__ void publish(const ncclDevComm& comm, ncclWindow_t window, cuda::memory_order order,
                                        bool multimem = false) {
  ncclLsaBarrierSession<ncclCoopCta> barrier{ncclCoopCta(), comm, ncclTeamTagLsa(), blockIdx.x, multimem};
  auto* data = static_cast<uint16_t*>(ncclGetLsaPointer(window, 0, 1));
  data[threadIdx.x] = 1;
  barrier.sync(ncclCoopCta(), order);
  data[threadIdx.x] = data[blockDim.x + threadIdx.x];
}

}  // namespace

extern "C" {

__global__ void barrierAcqRel(ncclDevComm comm, ncclWindow_t window) {
  publish(comm, window, cuda::memory_order_acq_rel);
}
__global__ void barrierRelaxed(ncclDevComm comm, ncclWindow_t window) {
  publish(comm, window, cuda::memory_order_relaxed);
}

__global__ void barrierLoop(ncclDevComm comm, int rounds, cuda::memory_order order) {
  ncclLsaBarrierSession<ncclCoopCta> barrier{ncclCoopCta(), comm, ncclTeamTagLsa(), blockIdx.x};
  for (int i = 0; i < rounds; i++) barrier.sync(ncclCoopCta(), order);
}

// The control: the same hand-over at device scope, which the assertions on the barrier must reject.
__global__ void deviceScope(uint16_t* data, uint32_t* flags) {
  using namespace symlane::platform;
  data[threadIdx.x] = 1;
  finishStores();
  __syncthreads();
  releaseFence<Scope::Device>();
  storeRelaxed<Scope::Device>(flags, 1);
  while (loadAcquire<Scope::Device>(flags + 1) == 0) relax();
  __syncthreads();
  data[threadIdx.x] = data[blockDim.x + threadIdx.x];
}

__global__ void lowLatency(ncclDevComm comm, uint32_t* out) {
  ncclLLA2ASession<ncclCoopCta> session{ncclCoopCta(), comm, ncclTeamLsa(comm), comm.lsaLLA2A, 0, 1024};
  session.send(1, static_cast<int>(threadIdx.x), threadIdx.x);
  *out = session.recv<uint32_t>(static_cast<int>(threadIdx.x));
}

__global__ void sumFloat(ncclDevComm comm, ncclSymPtr<float> in, ncclSymPtr<float> out, size_t count) {
  ncclLsaReduceSumCopy<float>(ncclCoopCta(), in, out, count, comm);
}

__global__ void sumHalf(ncclDevComm comm, ncclSymPtr<__half> in, ncclSymPtr<__half> out, size_t count) {
  ncclLsaReduceSumCopy<__half>(ncclCoopCta(), in, out, count, comm);
}

#if defined(SYMLANE_PLATFORM_CUDA)
__global__ void multimemBarrier(ncclDevComm comm, ncclWindow_t window) {
  publish(comm, window, cuda::memory_order_acq_rel, true);
}

__global__ void multimemBroadcast(ncclDevComm comm) {
  ncclLLA2ASession<ncclCoopCta> session{ncclCoopCta(), comm, ncclTeamLsa(comm), comm.lsaLLA2A, 0,
                                        1024,          true, comm.lsaMultimem};
  session.bcast(static_cast<int>(threadIdx.x), threadIdx.x);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MULTIMEM_SUM(name, T)                                                               \
  __global__ void name(T* in, T* out, int count) {                                          \
    ncclMultimemReduceSumCopy<T, ncclCoopThread, int, 1>(ncclCoopThread(), in, out, count); \
  }
// NOLINTEND(bugprone-macro-parentheses)
MULTIMEM_SUM(multimemFloat, float)
MULTIMEM_SUM(multimemDouble, double)
MULTIMEM_SUM(multimemHalf, __half)
MULTIMEM_SUM(multimemBfloat, __nv_bfloat16)
MULTIMEM_SUM(multimemInt, int32_t)
MULTIMEM_SUM(multimemLong, uint64_t)
MULTIMEM_SUM(multimemE4m3, __nv_fp8_e4m3)
MULTIMEM_SUM(multimemE5m2, __nv_fp8_e5m2)
#endif
}
