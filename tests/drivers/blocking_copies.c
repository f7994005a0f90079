// Takes the place of CUDA's runtime under the wrappers of `symlane cc`, and records which calls they make.
#include "../../host/cli/cc/blocking_copies.c"  // NOLINT(bugprone-suspicious-include): the wrappers have no header

#include <stdio.h>
#include <string.h>

static char pageable, pinned, device, otherDevice;
static const char symbol;
static char calls[64];
static cudaError_t kernelsEndWith = cudaSuccess;
static int failures;

static cudaError_t record(const char* call, cudaError_t result) {
  const size_t used = strlen(calls);
  snprintf(calls + used, sizeof calls - used, "%s%s", used == 0 ? "" : " ", call);
  return result;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes* attributes, const void* ptr) {
  attributes->type = cudaMemoryTypeUnregistered;
  if (ptr == &pinned) attributes->type = cudaMemoryTypeHost;
  if (ptr == &device || ptr == &otherDevice) attributes->type = cudaMemoryTypeDevice;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return record(stream == cudaStreamLegacy ? "wait" : "wait-for-another-stream", kernelsEndWith);
}

cudaError_t __real_cudaMemcpy(void* to, const void* from, size_t bytes, enum cudaMemcpyKind kind) {
  return record("copy", cudaSuccess);
}

cudaError_t __real_cudaMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t rows,
                                enum cudaMemcpyKind kind) {
  return record("copy", width <= toPitch && width <= fromPitch ? cudaSuccess : cudaErrorInvalidPitchValue);
}

cudaError_t __real_cudaMemcpyToSymbol(const void* to, const void* from, size_t bytes, size_t offset,
                                      enum cudaMemcpyKind kind) {
  return record("copy", to == &symbol ? cudaSuccess : cudaErrorInvalidSymbol);
}

cudaError_t __real_cudaMemcpyFromSymbol(void* to, const void* from, size_t bytes, size_t offset,
                                        enum cudaMemcpyKind kind) {
  return record("copy", from == &symbol ? cudaSuccess : cudaErrorInvalidSymbol);
}

static void expect(int line, cudaError_t result, cudaError_t wantedResult, const char* wantedCalls) {
  if (result != wantedResult || strcmp(calls, wantedCalls) != 0) {
    printf("line %d: \"%s\" gave %d, not \"%s\" and %d\n", line, calls, result, wantedCalls, wantedResult);
    failures++;
  }
  calls[0] = '\0';
}

#define WAITS(call) expect(__LINE__, __wrap_cuda##call, cudaSuccess, "wait copy")
#define DOES_NOT_WAIT(call) expect(__LINE__, __wrap_cuda##call, cudaSuccess, "copy")

int main(void) {
  WAITS(Memcpy(&pageable, &device, 1, cudaMemcpyDeviceToHost));
  WAITS(Memcpy(&device, &pinned, 1, cudaMemcpyHostToDevice));
  WAITS(Memcpy(&pinned, &device, 1, cudaMemcpyDefault));
  WAITS(Memcpy(&device, &pageable, 1, cudaMemcpyDefault));
  WAITS(Memcpy2D(&pageable, 1, &device, 1, 1, 2, cudaMemcpyDeviceToHost));
  WAITS(MemcpyToSymbol(&symbol, &pageable, 1, 0, cudaMemcpyHostToDevice));
  WAITS(MemcpyFromSymbol(&pinned, &symbol, 1, 0, cudaMemcpyDefault));

  DOES_NOT_WAIT(Memcpy(&device, &otherDevice, 1, cudaMemcpyDeviceToDevice));
  DOES_NOT_WAIT(Memcpy(&device, &otherDevice, 1, cudaMemcpyDefault));
  DOES_NOT_WAIT(Memcpy(&pageable, &device, 0, cudaMemcpyDeviceToHost));
  DOES_NOT_WAIT(Memcpy2D(&pageable, 1, &device, 1, 1, 0, cudaMemcpyDeviceToHost));
  DOES_NOT_WAIT(MemcpyToSymbol(&symbol, &device, 1, 0, cudaMemcpyDefault));
  DOES_NOT_WAIT(MemcpyFromSymbol(&device, &symbol, 1, 0, cudaMemcpyDefault));

  expect(__LINE__, __wrap_cudaMemcpy2D(&pageable, 1, &device, 1, 2, 1, cudaMemcpyDeviceToHost),
         cudaErrorInvalidPitchValue, "wait copy");
  kernelsEndWith = cudaErrorIllegalAddress;
  expect(__LINE__, __wrap_cudaMemcpy(&pageable, &device, 1, cudaMemcpyDeviceToHost), cudaErrorIllegalAddress, "wait");

  puts(failures == 0 ? "PASSED" : "FAILED");
  return failures != 0;
}
