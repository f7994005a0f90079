// Groups of threads that make a call together. Each has thread_rank(), size(), num_threads() and sync(), and a type of
// the user's with those four serves as well, provided that its threads are consecutive in one block.
//
// A call that takes a group acts once for the whole group, after every member has arrived.
#pragma once

#include <nccl_device/utility.h>

#if SYMLANE_DEVICE_CODE

// One bit for each lane of a wave: 32 bits on NVIDIA, 64 elsewhere.
using ncclCoopMask_t = symlane::platform::LaneMask;
constexpr ncclCoopMask_t ncclCoopFullMask = ~ncclCoopMask_t{0};

// An aligned run of lanes. Where a wave has 32 lanes, a tile of 64 is the whole wave.
template <int threads>
struct ncclCoopTile {
  static_assert(threads > 0 && (threads & (threads - 1)) == 0 && threads <= symlane::platform::kWidestWave,
                "a tile is a power of two, and no wider than a wave");

  SYMLANE_DEVICE int thread_rank() const;
  SYMLANE_DEVICE constexpr int size() const { return threads <= 32 ? threads : symlane::platform::waveSize(); }
  SYMLANE_DEVICE constexpr int num_threads() const { return size(); }
  SYMLANE_DEVICE ncclCoopMask_t laneMask() const;
  SYMLANE_DEVICE void sync() const;
};

using ncclCoopThread = ncclCoopTile<1>;
using ncclCoopWarp = ncclCoopTile<symlane::platform::kWidestWave>;

// Any lanes of one wave.
struct ncclCoopLanes {
  ncclCoopMask_t lmask;

  SYMLANE_DEVICE constexpr ncclCoopLanes(ncclCoopMask_t lanes = ncclCoopFullMask) : lmask(lanes) {}
  SYMLANE_DEVICE int thread_rank() const;
  SYMLANE_DEVICE int size() const;
  SYMLANE_DEVICE int num_threads() const { return size(); }
  SYMLANE_DEVICE ncclCoopMask_t laneMask() const;
  SYMLANE_DEVICE void sync() const;
};

// Consecutive whole waves of a block. Spans that are in use together have different ids, from 0 to 14.
struct ncclCoopWarpSpan {
  int warp0, nWarps, id;

  SYMLANE_DEVICE constexpr ncclCoopWarpSpan(int firstWarp, int warps, int spanId)
      : warp0(firstWarp), nWarps(warps), id(spanId) {}
  SYMLANE_DEVICE int thread_rank() const;
  SYMLANE_DEVICE int size() const;
  SYMLANE_DEVICE int num_threads() const { return size(); }
  SYMLANE_DEVICE void sync() const;
};

// The whole block, in any number of dimensions.
struct ncclCoopCta {
  SYMLANE_DEVICE int thread_rank() const { return symlane::platform::threadInBlock(); }
  SYMLANE_DEVICE int size() const { return symlane::platform::blockThreads(); }
  SYMLANE_DEVICE int num_threads() const { return size(); }
  SYMLANE_DEVICE void sync() const { __syncthreads(); }
};

// Any group of at most 16 bytes, chosen at run time. By default it is the calling thread.
struct ncclCoopAny {
  SYMLANE_DEVICE ncclCoopAny() : ncclCoopAny(ncclCoopThread()) {}
  template <typename Coop, typename = decltype(nccl::utility::declval<Coop&>().thread_rank())>
  SYMLANE_DEVICE ncclCoopAny(Coop coop);

  SYMLANE_DEVICE int thread_rank() const { return rank_; }
  SYMLANE_DEVICE int size() const { return size_; }
  SYMLANE_DEVICE int num_threads() const { return size(); }
  // Zero unless the group lies within a wave.
  SYMLANE_DEVICE ncclCoopMask_t laneMask() const { return lanes_; }
  SYMLANE_DEVICE void sync() const;

 private:
  int rank_, size_;
  ncclCoopMask_t lanes_ = 0;
  void (*sync_)(const void*) = nullptr;
  uint64_t group_[2] = {};
};

// In a kernel that uses spans, the whole block calls this first. AMD GPUs need it, and the checked build on the CPU
// insists.
SYMLANE_DEVICE void ncclCoopNamedBarrierInit();

// Whether the group's type alone shows it to be one thread, or to lie within one wave.
template <typename Coop>
SYMLANE_DEVICE constexpr bool ncclCoopIsThread(Coop);
template <typename Coop>
SYMLANE_DEVICE constexpr bool ncclCoopWithinWarp(Coop);

// The members in the caller's wave.
template <typename Coop>
SYMLANE_DEVICE ncclCoopMask_t ncclCoopGetLaneMask(Coop coop);

// The lanes of this wave that are here together, and the same for the members of a group, all of which call it.
SYMLANE_DEVICE ncclCoopLanes ncclCoopCoalesced();
template <typename Coop>
SYMLANE_DEVICE auto ncclCoopCoalesced(Coop coop);

// The `value` of member `root`. Pass false for `entrySync` only if the group has synchronised since its last broadcast.
template <typename Coop, typename T>
SYMLANE_DEVICE T ncclCoopBcast(Coop coop, T value, int root, bool entrySync = true);

#include <symlane/detail/coop.h>

#endif
