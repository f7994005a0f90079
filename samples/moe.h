// The two kernels that move tokens in a mixture-of-experts layer, among the ranks of an LSA team.
//
// Each token chooses kTopK of kExperts experts, which are spread evenly over the ranks. `dispatch` stores the token
// once in each rank that holds any of them. That rank's experts replace it by their weighted sum, and `combine` loads
// those sums and adds them up. Neither kernel stages anything, and each needs one barrier for each block.
#pragma once

#include <nccl_device.h>

#include "chunk.h"

namespace moe {

constexpr int kExperts = 64;
constexpr int kTopK = 8;
constexpr int kMaxTokens = 128;
constexpr int kThreads = 512;

// A token's choices.
struct alignas(16) Routing {
  int experts[kTopK];
  float weights[kTopK];
};

// What one rank has sent to another. A row of chunks for each token follows it.
struct alignas(128) Parcel {
  int tokens;
  Routing routings[kMaxTokens];

  __host__ __device__ static size_t bytes(int tokens, int chunks) {
    return sizeof(Parcel) + sizeof(Chunk) * tokens * chunks;
  }
  __device__ Chunk* row(int slot, int chunks) { return reinterpret_cast<Chunk*>(this + 1) + size_t(slot) * chunks; }
};

// One rank's tokens.
struct Batch {
  int tokens;  // At most kMaxTokens, and may be none.
  int chunks;  // In each token.
  const Routing* routings;
  const Chunk* input;
  Chunk* output;
};

__host__ __device__ inline int rankOf(int expert, int ranks) { return expert * ranks / kExperts; }

// Where this block's tokens go. Every block works that out for itself, so that no atomics hand out slots.
struct Plan {
  uint64_t ranksOf[kMaxTokens];
  // Null where an earlier choice of the token already goes to the same rank.
  Chunk* rows[kMaxTokens][kTopK];

  __device__ static int first(const Batch& batch) { return batch.tokens * int(blockIdx.x) / int(gridDim.x); }
  __device__ static int end(const Batch& batch) { return batch.tokens * int(blockIdx.x + 1) / int(gridDim.x); }

  // How many of the tokens before `token` go to `rank`.
  __device__ int slotOf(int token, int rank) const {
    int slot = 0;
    for (int earlier = 0; earlier < token; earlier++) slot += int(ranksOf[earlier] >> rank & 1);
    return slot;
  }

  // `parcelFor(rank)` is where this rank's parcel for that one lies. When `sending`, its header is filled in.
  template <bool sending, typename ParcelFor>
  __device__ void make(const Batch& batch, int ranks, ParcelFor parcelFor) {
    const int thread = int(threadIdx.x), threads = int(blockDim.x);
    for (int token = thread; token < batch.tokens; token += threads) {
      uint64_t mask = 0;
      for (const int expert : batch.routings[token].experts) mask |= uint64_t{1} << rankOf(expert, ranks);
      ranksOf[token] = mask;
    }
    __syncthreads();
    for (int i = first(batch) * kTopK + thread; i < end(batch) * kTopK; i += threads) {
      const int token = i / kTopK, choice = i % kTopK;
      const Routing& routing = batch.routings[token];
      const int rank = rankOf(routing.experts[choice], ranks), slot = slotOf(token, rank);
      bool repeated = false;
      for (int k = 0; k < kTopK; k++) repeated |= k < choice && rankOf(routing.experts[k], ranks) == rank;
      Parcel* parcel = parcelFor(rank);
      rows[token][choice] = repeated ? nullptr : parcel->row(slot, batch.chunks);
      if (sending && !repeated) parcel->routings[slot] = routing;
    }
    // The last threads do this, since the first are the busy ones.
    const int rank = threads - 1 - thread;
    if (sending && blockIdx.x == 0 && rank < ranks) parcelFor(rank)->tokens = slotOf(batch.tokens, rank);
    __syncthreads();
  }

  __device__ void send(const Batch& batch) const {
    // Loads come in groups, so that their latencies overlap.
    constexpr int kGroup = 4;
    const int last = end(batch) * batch.chunks, step = int(blockDim.x);
    for (int at = first(batch) * batch.chunks + int(threadIdx.x); at < last; at += kGroup * step) {
      Chunk chunks[kGroup];
#pragma unroll
      for (int i = 0; i < kGroup; i++) chunks[i] = batch.input[min(at + i * step, last - 1)];
#pragma unroll
      for (int i = 0; i < kGroup; i++) {
        const int index = at + i * step;
        if (index >= last) continue;
        // By its words, or clang keeps the group on the stack.
        const Chunk chunk = make_uint4(chunks[i].x, chunks[i].y, chunks[i].z, chunks[i].w);
        for (Chunk* row : rows[index / batch.chunks]) {
          if (row != nullptr) row[index % batch.chunks] = chunk;
        }
      }
    }
  }

  __device__ void sum(const Batch& batch) const {
    const int last = end(batch) * batch.chunks;
    for (int at = first(batch) * batch.chunks + int(threadIdx.x); at < last; at += int(blockDim.x)) {
      Chunk parts[kTopK];
#pragma unroll
      for (int k = 0; k < kTopK; k++) {
        const Chunk* row = rows[at / batch.chunks][k];
        parts[k] = make_uint4(0, 0, 0, 0);
        if (row != nullptr) parts[k] = row[at % batch.chunks];
      }
      Floats total;
#pragma unroll
      for (const Chunk& part : parts) total.add(part);
      batch.output[at] = total.rounded();
    }
  }
};

// Each rank's window holds a parcel from every rank, with room for all of that rank's tokens.
struct Inboxes {
  ncclWindow_t window;
  int chunks;

  __host__ __device__ size_t offsetOf(int source) const { return source * Parcel::bytes(kMaxTokens, chunks); }
  __device__ Parcel* parcel(int source, int receiver) const {
    return static_cast<Parcel*>(ncclGetLsaPointer(window, offsetOf(source), receiver));
  }
};

// No barrier comes first. The receiver's experts finished with the last parcel before the barrier in `combine`, and
// only the sender has read it since.
static __global__ void __launch_bounds__(kThreads) dispatch(ncclDevComm comm, Inboxes inboxes, Batch batch) {
  __shared__ Plan plan;
  const ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, comm, ncclTeamTagLsa(), blockIdx.x};
  plan.make<true>(batch, comm.lsaSize, [&](int rank) { return inboxes.parcel(comm.lsaRank, rank); });
  plan.send(batch);
  barrier.sync(block, cuda::memory_order_acq_rel);  // When every block has passed this, all parcels are here.
}

static __global__ void __launch_bounds__(kThreads) combine(ncclDevComm comm, Inboxes inboxes, Batch batch) {
  __shared__ Plan plan;
  const ncclCoopCta block;
  ncclLsaBarrierSession<ncclCoopCta> barrier{block, comm, ncclTeamTagLsa(), blockIdx.x};
  barrier.arrive(block, cuda::memory_order_release);  // This rank's experts, an earlier kernel, are done.
  plan.make<false>(batch, comm.lsaSize, [&](int rank) { return inboxes.parcel(comm.lsaRank, rank); });
  barrier.wait(block, cuda::memory_order_acquire);
  plan.sum(batch);
}

}  // namespace moe
