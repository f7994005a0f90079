// Checks for the programs in this folder, on the host and in kernels.
#pragma once

#include <hip/hip_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                    \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)

inline bool succeeded(hipError_t error) {
  if (error != hipSuccess) fprintf(stderr, "%s\n", hipGetErrorString(error));
  return error == hipSuccess;
}

#define OK(call) REQUIRE(succeeded(call))

// The line of a check that failed in a kernel.
static __device__ int failedLine;

// It does not switch lanes, so it cannot hide a wrong order.
#define EXPECT(condition)                    \
  do {                                       \
    if (!(condition)) failedLine = __LINE__; \
  } while (0)

inline void finishKernels() {
  OK(hipGetLastError());
  OK(hipDeviceSynchronize());
  int line = 0;
  OK(hipMemcpyFromSymbol(&line, HIP_SYMBOL(failedLine), sizeof line));
  if (line != 0) fprintf(stderr, "the check at line %d failed in a kernel\n", line);
  REQUIRE(line == 0);
}

// Zeros that both host and kernels can use. They last until the program ends.
template <typename T>
T* pinned(size_t count = 1) {
  T* memory = nullptr;
  OK(hipHostMalloc(&memory, count * sizeof(T)));
  for (size_t i = 0; i < count; i++) memory[i] = T{};
  return memory;
}
