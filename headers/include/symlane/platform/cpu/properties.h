/* What a device of the CPU platform says about itself. Valid C. */
#pragma once
/* NOLINTBEGIN(modernize-use-nullptr): C has none */

#include <string.h>

#include <symlane/abi/cpu.h>
#include <symlane/abi/cpu_runtime.h>

#ifndef SYMLANE_CPU_WAVE
#define SYMLANE_CPU_WAVE 32
#endif

/* Grids sized by occupancy stay well inside what can be resident, even with many ranks in a process. */
#define SYMLANE_CPU_THREADS_PER_MULTIPROCESSOR 2048

typedef struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256];
  size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  int warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
  int multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int clockRate, major, minor, pciDomainID, pciBusID, pciDeviceID;
  int concurrentKernels, canMapHostMemory, unifiedAddressing, managedMemory, cooperativeLaunch;
} hipDeviceProp_t;

typedef enum hipDeviceAttribute_t {
  hipDeviceAttributeWarpSize,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeSharedMemPerBlockOptin,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeMaxThreadsPerMultiProcessor,
  hipDeviceAttributeClockRate,
  hipDeviceAttributeWallClockRate,
  hipDeviceAttributeComputeCapabilityMajor,
  hipDeviceAttributeComputeCapabilityMinor,
  hipDeviceAttributeCooperativeLaunch
} hipDeviceAttribute_t;

typedef enum hipFuncAttribute {
  hipFuncAttributeMaxDynamicSharedMemorySize = 8,
  hipFuncAttributePreferredSharedMemoryCarveout = 9
} hipFuncAttribute;

static inline hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  size_t available;
  const hipError_t error = symlane_cpu_check_device(device);
  if (error != hipSuccess) return error;
  if (!properties) return symlane_cpu_refuse(hipErrorInvalidValue, "the pointer for the result is null");
  memset(properties, 0, sizeof *properties);
  memcpy(properties->name, "symlane CPU", sizeof "symlane CPU");
  memcpy(properties->gcnArchName, "cpu", sizeof "cpu");
  properties->sharedMemPerBlock = properties->sharedMemPerBlockOptin = SYMLANE_CPU_MAX_SHARED_BYTES;
  properties->sharedMemPerMultiprocessor = SYMLANE_CPU_MAX_SHARED_BYTES;
  properties->warpSize = SYMLANE_CPU_WAVE;
  properties->maxThreadsPerBlock = SYMLANE_CPU_MAX_THREADS;
  for (int i = 0; i < 3; i++) {
    properties->maxThreadsDim[i] = SYMLANE_CPU_MAX_THREADS;
    properties->maxGridSize[i] = i == 0 ? 0x7fffffff : 0xffff;
  }
  properties->multiProcessorCount = SYMLANE_CPU_MULTIPROCESSORS;
  properties->maxThreadsPerMultiProcessor = SYMLANE_CPU_THREADS_PER_MULTIPROCESSOR;
  properties->maxBlocksPerMultiProcessor = SYMLANE_CPU_RESIDENT_BLOCKS / SYMLANE_CPU_MULTIPROCESSORS;
  properties->clockRate = 1000000; /* In kHz: clock64 counts nanoseconds. */
  properties->major = 7;           /* Lanes make progress on their own, as from that generation on. */
  properties->pciBusID = device;
  properties->concurrentKernels = properties->canMapHostMemory = 1;
  properties->unifiedAddressing = properties->managedMemory = properties->cooperativeLaunch = 1;
  return hipMemGetInfo(&available, &properties->totalGlobalMem);
}

static inline hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  hipDeviceProp_t all;
  memset(&all, 0, sizeof all);
  const hipError_t error = hipGetDeviceProperties(value ? &all : NULL, device);
  if (error != hipSuccess || !value) return error;
  /* In the order of hipDeviceAttribute_t. */
  const int values[] = {all.warpSize,
                        all.maxThreadsPerBlock,
                        (int)all.sharedMemPerBlock,
                        (int)all.sharedMemPerBlockOptin,
                        all.multiProcessorCount,
                        all.maxThreadsPerMultiProcessor,
                        all.clockRate,
                        all.clockRate,
                        all.major,
                        all.minor,
                        all.cooperativeLaunch};
  if ((size_t)attribute >= sizeof values / sizeof *values) {
    return symlane_cpu_refuse(hipErrorInvalidValue, "the CPU platform has no such attribute");
  }
  *value = values[attribute];
  return hipSuccess;
}
/* NOLINTEND(modernize-use-nullptr) */
