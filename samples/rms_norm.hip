// An all-reduce fused with RMSNorm, as it follows a tensor-parallel layer: out = norm(sum over ranks of in) * weight.
//
//   symlane run -n 4 samples/rms_norm.hip
//
// Each token belongs to one block of one rank of the LSA team. That block loads the token from every peer, normalises
// the sum without writing it to memory, and stores the result in every peer. So each token is normalised only once.
#include <nccl_device.h>

#include <cmath>

#include "chunk.h"
#include "common.h"

namespace {

#if defined(SYMLANE_PLATFORM_CPU)
constexpr int kHidden = 1096;
constexpr int kBlocks = 3;
constexpr int kThreads = 128;
#else
constexpr int kHidden = 7168;
constexpr int kBlocks = 16;
constexpr int kThreads = 512;
#endif
constexpr int kTokens = 101;
constexpr int kChunks = kHidden / kChunkValues;
constexpr int kChunksPerThread = (kChunks + kThreads - 1) / kThreads;
constexpr float kEpsilon = 1e-6f;

// Every thread gets the sum, added in the same order.
__device__ float sumOverBlock(float value) {
  __shared__ float ofWave[kThreads / 32];
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_xor(value, distance);
  __syncthreads();  // The previous call's sums have been read.
  if (threadIdx.x % warpSize == 0) ofWave[threadIdx.x / warpSize] = value;
  __syncthreads();
  float total = 0;
  for (int wave = 0; wave < kThreads / warpSize; wave++) total += ofWave[wave];
  return total;
}

__device__ void normalizeToken(int ranks, ncclSymPtr<Chunk> input, ncclSymPtr<Chunk> output, const Chunk* weights) {
  Floats sums[kChunksPerThread];
  for (int peer = 0; peer < ranks; peer++) {
#pragma unroll
    for (int i = 0; i < kChunksPerThread; i++) {
      const unsigned chunk = i * kThreads + threadIdx.x;
      if (chunk < kChunks) sums[i].add(input.lsaPtr(peer)[chunk]);
    }
  }
  float squares = 0;
#pragma unroll
  for (const Floats& sum : sums) {
#pragma unroll
    for (const float value : sum.values) squares += value * value;
  }
  const float scale = rsqrtf(sumOverBlock(squares) / kHidden + kEpsilon);
#pragma unroll
  for (int i = 0; i < kChunksPerThread; i++) {
    const unsigned chunk = i * kThreads + threadIdx.x;
    if (chunk >= kChunks) break;
    Floats result;
    result.add(weights[chunk]);
#pragma unroll
    for (int j = 0; j < kChunkValues; j++) result.values[j] *= sums[i].values[j] * scale;
    const Chunk rounded = result.rounded();
    for (int peer = 0; peer < ranks; peer++) output.lsaPtr(peer)[chunk] = rounded;
  }
}

// The output may be the input.
__global__ void __launch_bounds__(kThreads)
    allReduceRmsNorm(ncclDevComm comm, ncclSymPtr<Chunk> input, ncclSymPtr<Chunk> output, const Chunk* weights) {
  const ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, comm, ncclTeamTagLsa(), blockIdx.x};
  barrier.sync(block, cuda::memory_order_acq_rel);  // Every peer's input is ready.
  for (size_t token = blockIdx.x * comm.lsaSize + comm.lsaRank; token < kTokens;
       token += size_t{gridDim.x} * comm.lsaSize) {
    normalizeToken(comm.lsaSize, input + token * kChunks, output + token * kChunks, weights);
  }
  barrier.sync(block, cuda::memory_order_acq_rel);  // Every peer has written its tokens here.
}

// Exact in bf16. Tokens differ in size, so that each needs its own scale, and token 0 is all zeros.
float inputOf(int rank, int token, int column) {
  return (float(scramble(rank, token, column) % 255) - 127) * (token == 0 ? 0 : float(1 << token % 7) / 64);
}

float weightOf(int column) { return 0.5f + float(column % 13) / 8; }

size_t countWrong(const std::vector<Bf16>& results, const ncclDevComm& comm) {
  size_t wrong = 0;
  for (int token = 0; token < kTokens; token++) {
    std::vector<double> sums(kHidden);
    double squares = 0;
    for (int column = 0; column < kHidden; column++) {
      for (int peer = 0; peer < comm.lsaSize; peer++)
        sums[column] += inputOf(comm.rank - comm.lsaRank + peer, token, column);
      squares += sums[column] * sums[column];
    }
    for (int column = 0; column < kHidden; column++) {
      const double expected = sums[column] / std::sqrt(squares / kHidden + kEpsilon) * weightOf(column);
      // Rounding to bf16 is off by at most one part in 256. A NaN fails this too.
      const bool close = std::abs(float(results[token * kHidden + column]) - expected) <= std::abs(expected) / 255;
      if (!close) wrong++;
    }
  }
  return wrong;
}

std::vector<Bf16> run(ncclComm_t comm, const ncclDevComm& devComm) {
  std::vector<Bf16> values(size_t{kTokens} * kHidden), weights(kHidden);
  for (int i = 0; i < kTokens * kHidden; i++) values[i] = Bf16(inputOf(devComm.rank, i / kHidden, i % kHidden));
  for (int column = 0; column < kHidden; column++) weights[column] = Bf16(weightOf(column));
  const Window<Bf16> window(comm, values.size());
  const Array<Bf16> deviceWeights(weights.size());
  window.write(values);
  deviceWeights.write(weights);

  const ncclSymPtr<Chunk> tokens(window.handle(), 0);
  allReduceRmsNorm<<<kBlocks, kThreads>>>(devComm, tokens, tokens, reinterpret_cast<Chunk*>(deviceWeights.get()));
  finish(comm);
  return window.read();
}

}  // namespace

int main() {
  ncclComm_t comm = nullptr;
  check(symlaneCommInitFromEnv(&comm));
  ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  requirements.lsaBarrierCount = kBlocks;
  ncclDevComm devComm;
  check(ncclDevCommCreate(comm, &requirements, &devComm));

  const size_t wrong = countWrong(run(comm, devComm), devComm);
  std::printf("rank %d of %d: %d tokens of %d values over %d ranks, %zu wrong: %s\n", devComm.rank, devComm.nRanks,
              kTokens, kHidden, devComm.lsaSize, wrong, wrong == 0 ? "PASSED" : "FAILED");

  check(ncclDevCommDestroy(comm, &devComm));
  check(ncclCommDestroy(comm));
  return wrong == 0 ? 0 : 1;
}
