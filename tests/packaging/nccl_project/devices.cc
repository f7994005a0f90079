// A file without kernels, which goes through the host's compiler.
#include <cuda_runtime.h>
#include <nccl.h>

int countDevices() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}
