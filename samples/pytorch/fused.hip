// The native half of fused.py: output = relu(the sum of every rank's input + bias), in one kernel.
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device.h>

#include <memory>

#define RETURN_ON_ERROR(call)                                        \
  do {                                                               \
    if (const ncclResult_t result = (call)) return describe(result); \
  } while (false)

namespace {

constexpr int kBlocks = 16;
constexpr int kThreads = 256;

__global__ void sumBiasRelu(ncclDevComm comm, ncclWindow_t input, const float* bias, float* output, size_t rows,
                            size_t columns) {
  const ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, comm, ncclTeamTagLsa(), blockIdx.x};
  barrier.sync(block, cuda::memory_order_acq_rel);  // Every peer's stream has finished writing its input.
  for (size_t row = blockIdx.x; row < rows; row += gridDim.x) {
    for (size_t column = threadIdx.x; column < columns; column += blockDim.x) {
      const size_t index = row * columns + column;
      float sum = 0;
      for (int peer = 0; peer < comm.lsaSize; peer++) {
        sum += static_cast<const float*>(ncclGetLsaPointer(input, 0, peer))[index];
      }
      output[index] = fmaxf(sum + bias[column], 0.0F);
    }
  }
  barrier.sync(block, cuda::memory_order_acq_rel);  // Every peer has read ours, so it may be overwritten.
}

const char* describe(ncclResult_t result) {
  const char* cause = ncclGetLastError(nullptr);
  return *cause != '\0' ? cause : ncclGetErrorString(result);
}

}  // namespace

struct Layer {
  ncclComm_t comm;
  ncclDevComm devComm;
  ncclWindow_t window;
  void* input;
};

// Each of these returns null, or what went wrong.
extern "C" {

const char* layerUniqueId(ncclUniqueId* id) {
  RETURN_ON_ERROR(ncclGetUniqueId(id));
  return nullptr;
}

const char* layerCreate(const ncclUniqueId* id, int rank, int ranks, size_t bytes, Layer** made, void** input) {
  auto layer = std::make_unique<Layer>();
  RETURN_ON_ERROR(ncclCommInitRank(&layer->comm, ranks, *id, rank));
  if (ncclTeamLsa(layer->comm).nRanks != ranks) {
    RETURN_ON_ERROR(ncclCommDestroy(layer->comm));
    return "this layer needs all its ranks in one LSA team";
  }
  RETURN_ON_ERROR(ncclMemAlloc(&layer->input, bytes));
  RETURN_ON_ERROR(ncclCommWindowRegister(layer->comm, layer->input, bytes, &layer->window, NCCL_WIN_COLL_SYMMETRIC));
  ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  requirements.lsaBarrierCount = kBlocks;
  RETURN_ON_ERROR(ncclDevCommCreate(layer->comm, &requirements, &layer->devComm));
  *input = layer->input;
  *made = layer.release();
  return nullptr;
}

const char* layerForward(const Layer* layer, const float* bias, float* output, size_t rows, size_t columns,
                         hipStream_t stream) {
  ncclResult_t earlier = ncclSuccess;
  RETURN_ON_ERROR(ncclCommGetAsyncError(layer->comm, &earlier));
  RETURN_ON_ERROR(earlier);
  hipLaunchKernelGGL(sumBiasRelu, dim3(kBlocks), dim3(kThreads), 0, stream, layer->devComm, layer->window, bias, output,
                     rows, columns);
  const hipError_t error = hipGetLastError();
  return error == hipSuccess ? nullptr : hipGetErrorString(error);
}

const char* layerDestroy(Layer* made) {
  const std::unique_ptr<Layer> layer(made);
  RETURN_ON_ERROR(ncclDevCommDestroy(layer->comm, &layer->devComm));
  RETURN_ON_ERROR(ncclCommWindowDeregister(layer->comm, layer->window));
  RETURN_ON_ERROR(ncclMemFree(layer->input));
  RETURN_ON_ERROR(ncclCommDestroy(layer->comm));
  return nullptr;
}

}  // extern "C"
