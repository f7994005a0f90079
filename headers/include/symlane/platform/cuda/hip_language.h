/* What HIP's device language has beyond CUDA's. */
#pragma once

#include <symlane/platform/cuda/hip_names.h>

#ifdef __CUDACC__
#include <assert.h>
#include <stdio.h>
// It declares shuffles without a mask, so it has to come before the macros below.
#include <cuda_fp16.h>

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// clang-format off
#define hipLaunchKernelGGL(kernel, grid, block, sharedBytes, stream, ...) \
  kernel<<<(grid), (block), (sharedBytes), (stream)>>>(__VA_ARGS__)
// clang-format on

/* NVIDIA's lanes do not run in lockstep, so here an operation without a mask is for the whole warp. */
#define __shfl(...) __shfl_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0xffffffffu, __VA_ARGS__)
/* CUDA's C++ library has its own uses for the names __any and __all, so those two are left out. */
#define __ballot(...) __ballot_sync(0xffffffffu, __VA_ARGS__)

__device__ inline unsigned __lane_id() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}
#endif
