// Several waves of several blocks pass a plain pointer for a multimem one.
#include <hip/hip_runtime.h>
#include <nccl_device.h>

__global__ void misuse(int* words) { ncclMultimemCopy(ncclCoopThread(), words, words + 1, 1); }

int main() {
  int* words = nullptr;
  if (hipMalloc(&words, 2 * sizeof(int)) != hipSuccess) return 0;
  misuse<<<3, 128>>>(words);
  return hipDeviceSynchronize() == hipSuccess ? 0 : 1;
}
