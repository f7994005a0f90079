// CUDA picks a stream's hardware queue at its first work, and threads that are at that point together get the same
// queue. One rank's kernel may then lie behind another's wait for it. So `symlane cc` links this file with --wrap for
// each call below, and new streams get their first work under the library's launch lock.
#include <cuda_runtime_api.h>
#include <symlane/abi/wrappers.h>

#define WRAP(name, ...)                       \
  cudaError_t __real_cuda##name(__VA_ARGS__); \
  cudaError_t __wrap_cuda##name(__VA_ARGS__)

// An event counts as work only if it has timing. The stream is usable whatever happens here, so `made` is the result.
static cudaError_t claimQueue(cudaError_t made, const cudaStream_t* stream) {
  cudaEvent_t event = NULL;
  if (made != cudaSuccess || cudaEventCreate(&event) != cudaSuccess) return made;
  void* const guard = symlane_lock_launches();
  cudaEventRecord(event, *stream);
  symlane_unlock_launches(guard);
  cudaEventDestroy(event);
  return made;
}

WRAP(StreamCreate, cudaStream_t* stream) { return claimQueue(__real_cudaStreamCreate(stream), stream); }

WRAP(StreamCreateWithFlags, cudaStream_t* stream, unsigned flags) {
  return claimQueue(__real_cudaStreamCreateWithFlags(stream, flags), stream);
}

WRAP(StreamCreateWithPriority, cudaStream_t* stream, unsigned flags, int priority) {
  return claimQueue(__real_cudaStreamCreateWithPriority(stream, flags, priority), stream);
}
