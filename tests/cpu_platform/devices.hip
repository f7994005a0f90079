// A program that expects one device for each of its ranks.
#include <hip/hip_runtime.h>

#include "expect.h"

__global__ void store(int* to, int value) { *to = value; }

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
  REQUIRE(hipSetDevice(count) == hipErrorInvalidDevice);
  printf("%d devices\n", count);
}
