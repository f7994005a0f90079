// While CUDA's blocking copy waits for earlier kernels, it holds a lock that every other copy in the process needs.
// A kernel that waits for the GIN proxy's copies would then never end. So `symlane cc` links this file with --wrap for
// each call below, and the same wait is done first, by a call that holds no lock.
#include <cuda_runtime_api.h>

#define WRAP(name, ...)                       \
  cudaError_t __real_cuda##name(__VA_ARGS__); \
  cudaError_t __wrap_cuda##name(__VA_ARGS__)

// Null stands for a symbol.
static int isOnHost(const void* pointer) {
  struct cudaPointerAttributes attributes;
  return pointer != NULL && cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess &&
         (attributes.type == cudaMemoryTypeUnregistered || attributes.type == cudaMemoryTypeHost);
}

// Copies of nothing and copies within the device do not wait, and must not begin to.
static cudaError_t awaitStream(const void* to, const void* from, size_t bytes, enum cudaMemcpyKind kind) {
  const int waits = kind == cudaMemcpyDefault ? isOnHost(to) || isOnHost(from) : kind != cudaMemcpyDeviceToDevice;
  return waits && bytes != 0 ? cudaStreamSynchronize(cudaStreamLegacy) : cudaSuccess;
}

WRAP(Memcpy, void* to, const void* from, size_t bytes, enum cudaMemcpyKind kind) {
  const cudaError_t error = awaitStream(to, from, bytes, kind);
  return error != cudaSuccess ? error : __real_cudaMemcpy(to, from, bytes, kind);
}

WRAP(Memcpy2D, void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t rows,
     enum cudaMemcpyKind kind) {
  const cudaError_t error = awaitStream(to, from, width * rows, kind);
  return error != cudaSuccess ? error : __real_cudaMemcpy2D(to, toPitch, from, fromPitch, width, rows, kind);
}

WRAP(MemcpyToSymbol, const void* symbol, const void* from, size_t bytes, size_t offset, enum cudaMemcpyKind kind) {
  const cudaError_t error = awaitStream(NULL, from, bytes, kind);
  return error != cudaSuccess ? error : __real_cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}

WRAP(MemcpyFromSymbol, void* to, const void* symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind) {
  const cudaError_t error = awaitStream(to, NULL, bytes, kind);
  return error != cudaSuccess ? error : __real_cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
}
