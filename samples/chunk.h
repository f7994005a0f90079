// bf16 values in chunks of 16 bytes, the widest access that a GPU thread makes.
#pragma once

#include <nccl.h>

#if defined(__CUDACC__)
using Bf16 = __nv_bfloat16;
#else
using Bf16 = __hip_bfloat16;
#endif

using Chunk = uint4;
constexpr int kChunkValues = sizeof(Chunk) / sizeof(Bf16);

// A chunk's values as floats.
struct Floats {
  float values[kChunkValues] = {};

  __device__ void add(Chunk chunk) {
    const uint32_t pairs[] = {chunk.x, chunk.y, chunk.z, chunk.w};
#pragma unroll
    for (int i = 0; i < kChunkValues; i++) {
      values[i] += __uint_as_float(i % 2 == 0 ? pairs[i / 2] << 16 : pairs[i / 2] & 0xffff0000);
    }
  }

  __device__ Chunk rounded() const { return make_uint4(pair(0), pair(2), pair(4), pair(6)); }

 private:
  __device__ uint32_t pair(int first) const {
    const auto both = __float22bfloat162_rn(make_float2(values[first], values[first + 1]));
    return __bfloat16_as_ushort(both.x) | static_cast<uint32_t>(__bfloat16_as_ushort(both.y)) << 16;
  }
};
