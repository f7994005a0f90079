// A program that expects one device for each of its ranks.
#include <hip/hip_runtime.h>

#include "expect.h"

__global__ void store(int* to, int value) { *to = value; }

__device__ int launches = 10, unused;
__constant__ __align__(64) int steps[2] = {1, 100};

__global__ void countLaunch() { atomicAdd(&launches, steps[0] * steps[1]); }

// Each device starts from the initial values, and sees only its own changes.
void checkVariables(int count) {
  for (int device = 0; device < count; device++) {
    OK(hipSetDevice(device));
    if (device != 1) OK(hipMemcpyToSymbol(HIP_SYMBOL(steps), &device, sizeof device, sizeof device));
  }
  for (int device = 0; device < 2 * count; device++) {
    OK(hipSetDevice(device % count));
    countLaunch<<<8, 1>>>();
  }
  for (int device = 0; device < count; device++) {
    int value = 0, *address = nullptr;
    OK(hipSetDevice(device));
    OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(launches), sizeof value));
    REQUIRE(value == 10 + 16 * (device == 1 ? 100 : device));
    OK(hipGetSymbolAddress(reinterpret_cast<void**>(&address), HIP_SYMBOL(steps)));
    OK(hipMemcpy(&value, address + 1, sizeof value, hipMemcpyDeviceToHost));
    REQUIRE(value == (device == 1 ? 100 : device) && reinterpret_cast<size_t>(address) % 64 == 0);
  }
}

int main() {
  int count = 0, *first = nullptr;
  if (const hipError_t error = hipGetDeviceCount(&count)) {
    fprintf(stderr, "%s\n", hipGetErrorString(error));
    return 1;
  }
  for (int device = 0; device < count; device++) {
    int current = -1, value = -1, canAccess = 0, *memory = nullptr;
    hipDeviceProp_t properties;
    OK(hipSetDevice(device));
    OK(hipGetDevice(&current));
    OK(hipGetDeviceProperties(&properties, device));
    OK(hipDeviceCanAccessPeer(&canAccess, device, 0));
    REQUIRE(current == device && properties.warpSize >= 32 && canAccess == (device != 0));
    if (canAccess) OK(hipDeviceEnablePeerAccess(0, 0));
    OK(hipMalloc(&memory, sizeof value));
    store<<<1, 1>>>(memory, device);
    if (device == 0) first = memory;
    if (device != 0) OK(hipMemcpyPeer(first, 0, memory, device, sizeof value));
    OK(hipMemcpy(&value, first, sizeof value, hipMemcpyDeviceToHost));
    REQUIRE(value == device);
  }
#if defined(SYMLANE_PLATFORM_CPU)
  checkVariables(count);
#endif
  REQUIRE(hipSetDevice(count) == hipErrorInvalidDevice);
  printf("%d devices\n", count);
}
