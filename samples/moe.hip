// A mixture-of-experts layer: dispatch, the experts, and combine. moe.h has the two kernels that communicate.
//
//   symlane run -n 8 samples/moe.hip
//
// It runs several steps back to back, with uneven routing, and with ranks that send or receive no tokens.
#include "moe.h"

#include <algorithm>

#include "common.h"

namespace {

using moe::kExperts;
using moe::kMaxTokens;
using moe::kTopK;
using moe::Routing;

#if defined(SYMLANE_PLATFORM_CPU)
constexpr int kHidden = 128;
constexpr int kBlocks = 3;
constexpr int kThreads = 128;
#else
constexpr int kHidden = 7168;
constexpr int kBlocks = 16;
constexpr int kThreads = moe::kThreads;
#endif
constexpr int kChunks = kHidden / kChunkValues;
constexpr int kSteps = 4;

// What stands in for an expert's network.
__host__ __device__ float expertOutput(int expert, float input) {
  return input * float(expert % 5 - 2) + float(expert);
}

// Block (slot, source) replaces one received token by the weighted sum of its experts on this rank.
__global__ void runExperts(moe::Inboxes inboxes, int rank, int ranks) {
  const int slot = int(blockIdx.x);
  moe::Parcel* parcel = inboxes.parcel(int(blockIdx.y), rank);
  if (slot >= parcel->tokens) return;
  const Routing& routing = parcel->routings[slot];
  Chunk* row = parcel->row(slot, kChunks);
  for (unsigned chunk = threadIdx.x; chunk < kChunks; chunk += blockDim.x) {
    Floats input, output;
    input.add(row[chunk]);
    for (int k = 0; k < kTopK; k++) {
      if (moe::rankOf(routing.experts[k], ranks) != rank) continue;
#pragma unroll
      for (int i = 0; i < kChunkValues; i++) {
        output.values[i] += routing.weights[k] * expertOutput(routing.experts[k], input.values[i]);
      }
    }
    row[chunk] = output.rounded();
  }
}

// All ranks are full in step 0. Later, counts differ, and a third of the ranks have nothing.
int tokensOf(int step, int rank) {
  if (step == 0) return kMaxTokens;
  return (step + rank) % 3 == 0 ? 0 : 1 + int(scramble(step, rank, 0) % kMaxTokens);
}

// Low experts are more popular, and in the last step no token chooses one of the upper half.
Routing route(int step, uint32_t token) {
  const uint32_t candidates = step == kSteps - 1 ? kExperts / 2 : kExperts;
  Routing routing{};
  for (uint32_t chosen = 0, draw = 0; chosen < kTopK; draw++) {
    const uint32_t bits = scramble(step, token, draw);
    const int expert = int(std::min(bits % candidates, (bits >> 8) % candidates));
    if (std::count(routing.experts, routing.experts + chosen, expert) != 0) continue;
    routing.experts[chosen] = expert;
    routing.weights[chosen++] = float(1 + (bits >> 16) % 7) / 32;
  }
  return routing;
}

// The inputs and weights have so few bits that only the two roundings to bf16 are inexact.
float reference(const Routing& routing, float input, int ranks) {
  float total = 0;
  for (int rank = 0; rank < ranks; rank++) {
    float part = 0;
    for (int k = 0; k < kTopK; k++) {
      const int expert = routing.experts[k];
      if (moe::rankOf(expert, ranks) == rank) part += routing.weights[k] * expertOutput(expert, input);
    }
    total += float(Bf16(part));
  }
  return float(Bf16(total));
}

size_t countWrong(ncclComm_t comm, const ncclDevComm& devComm) {
  constexpr size_t kAllTokens = size_t{kSteps} * kMaxTokens;
  std::vector<Routing> routings(kAllTokens);
  std::vector<Bf16> values(kAllTokens * kHidden);
  for (size_t i = 0; i < kAllTokens; i++) routings[i] = route(int(i / kMaxTokens), devComm.rank * kAllTokens + i);
  for (size_t i = 0; i < values.size(); i++) values[i] = Bf16(float(scramble(devComm.rank, i, 1) % 33) - 16);

  const Array<Routing> deviceRoutings(routings.size());
  const Array<Bf16> input(values.size()), output(values.size());
  const Window<char> window(comm, devComm.lsaSize * moe::Parcel::bytes(kMaxTokens, kChunks));
  const moe::Inboxes inboxes{window.handle(), kChunks};
  deviceRoutings.write(routings);
  input.write(values);

  for (int step = 0; step < kSteps; step++) {
    const size_t first = size_t(step) * kMaxTokens;
    const moe::Batch batch{tokensOf(step, devComm.rank), kChunks, deviceRoutings.get() + first,
                           reinterpret_cast<Chunk*>(input.get() + first * kHidden),
                           reinterpret_cast<Chunk*>(output.get() + first * kHidden)};
    moe::dispatch<<<kBlocks, kThreads>>>(devComm, inboxes, batch);
    runExperts<<<dim3(kMaxTokens, devComm.lsaSize), std::min(kChunks, 128)>>>(inboxes, devComm.lsaRank,
                                                                              devComm.lsaSize);
    moe::combine<<<kBlocks, kThreads>>>(devComm, inboxes, batch);
  }
  finish(comm);

  const std::vector<Bf16> results = output.read();
  size_t wrong = 0;
  for (size_t token = 0; token < kAllTokens; token++) {
    if (int(token % kMaxTokens) >= tokensOf(int(token / kMaxTokens), devComm.rank)) continue;
    for (size_t i = token * kHidden; i < (token + 1) * kHidden; i++) {
      if (float(results[i]) != reference(routings[token], float(values[i]), devComm.lsaSize)) wrong++;
    }
  }
  return wrong;
}

}  // namespace

int main() {
  ncclComm_t comm = nullptr;
  check(symlaneCommInitFromEnv(&comm));
  ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  requirements.lsaBarrierCount = kBlocks;
  ncclDevComm devComm;
  check(ncclDevCommCreate(comm, &requirements, &devComm));

  const size_t wrong = countWrong(comm, devComm);
  std::printf("rank %d of %d: top-%d of %d experts on %d ranks, hidden size %d, %zu wrong values: %s\n", devComm.rank,
              devComm.nRanks, kTopK, kExperts, devComm.lsaSize, kHidden, wrong, wrong == 0 ? "PASSED" : "FAILED");

  check(ncclDevCommDestroy(comm, &devComm));
  check(ncclCommDestroy(comm));
  return wrong == 0 ? 0 : 1;
}
