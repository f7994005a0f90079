// What every form starts from: a group's channel, and the shape of a call.
#pragma once

#include <nccl_device.h>
#include <symlane/abi/collectives.h>

namespace symlane::detail::coll {

SYMLANE_DEVICE size_t least(size_t a, size_t b) { return a < b ? a : b; }

// How much of [at, at + most) lies below `end`. The difference must not wrap even where it goes unused: clang 22 takes
// `at < end ? least(most, end - at) : 0` for a promise that it does not, and drops the test.
SYMLANE_DEVICE size_t clipped(size_t at, size_t most, size_t end) { return least(most, end - least(at, end)); }

SYMLANE_DEVICE size_t wholeUnits(size_t bytes) {
  return (bytes + SYMLANE_STAGE_UNIT - 1) / SYMLANE_STAGE_UNIT * SYMLANE_STAGE_UNIT;
}

// A thread's place in its group. With this, all kinds of group share one copy of the reducing loop.
struct Lane {
  int index, count;
};

SYMLANE_DEVICE Strided only(char* range) { return {range, 0, 1}; }
SYMLANE_DEVICE Strided both(char* first, const char* second) {
  return {first, reinterpret_cast<uintptr_t>(second) - reinterpret_cast<uintptr_t>(first), 2};
}

// A resource buffer on a world rank of the team or on a neighbour, and null on any other.
SYMLANE_DEVICE char* mappedBuffer(const ncclDevComm& comm, ncclDevResourceHandle buffer, int peer) {
  const int lsaPeer = peer - (comm.rank - comm.lsaRank);
  if (lsaPeer >= 0 && lsaPeer < comm.lsaSize)
    return static_cast<char*>(ncclGetResourceBufferLsaPointer(comm, buffer, lsaPeer));
  const uintptr_t resources = detail::gin::resourcesOnNeighbour(comm, peer);
  return resources == 0 ? nullptr : platform::globalPointer<char>(resources + ncclGetResourceBufferOffset(buffer));
}

template <typename Coop>
struct Channel {
  mutable Coop coop;
  const ncclDevComm& comm;
  const symlaneCollectivesHandle& handle;
  uint32_t index;
  // Whether the handle has a twin, as only the library's own can.
  bool isPinned = false;

  SYMLANE_DEVICE Lane lane() const { return {coop.thread_rank(), coop.size()}; }
  SYMLANE_DEVICE bool leads() const { return coop.thread_rank() == 0; }
  SYMLANE_DEVICE bool isLast() const { return coop.thread_rank() == coop.size() - 1; }
  SYMLANE_DEVICE bool oneTeam() const { return comm.lsaSize == comm.nRanks; }

  // A place in the handle's buffer: here, on an LSA peer, on all of them, and as GIN names it.
  SYMLANE_DEVICE char* local(size_t offset) const { return at(comm.lsaRank, offset); }
  SYMLANE_DEVICE char* at(int lsaPeer, size_t offset) const {
    // The library's packet kernels are given the buffer's address, and no window to check it against.
    if (kChecked && comm.resourceWindow == nullptr && comm.resourceStrideShift != 0) {
      return static_cast<char*>(resourcesOf(comm).at(ncclGetResourceBufferOffset(handle.bufHandle), lsaPeer)) + offset;
    }
    return static_cast<char*>(ncclGetResourceBufferLsaPointer(comm, handle.bufHandle, lsaPeer)) + offset;
  }
  SYMLANE_DEVICE Strided atAll(size_t offset) const {
    return {at(0, offset), size_t{1} << comm.resourceStrideShift, comm.lsaSize};
  }
  SYMLANE_DEVICE ncclSymPtr<char> symmetric(size_t offset) const {
    return ncclGetResourceBuffer(comm, handle.bufHandle) + offset;
  }

  SYMLANE_DEVICE char* mapped(int peer) const { return mappedBuffer(comm, handle.bufHandle, peer); }

  SYMLANE_DEVICE size_t staging() const { return handle.stagingOffset + index * handle.stagingBytes; }

  // One chunk that is this rank's own, and every LSA peer's first area.
  SYMLANE_DEVICE char* spare() const { return local(staging() + handle.spareOffset); }
  SYMLANE_DEVICE Strided areas() const { return atAll(staging() + (handle.spareOffset + handle.chunkBytes)); }

  SYMLANE_DEVICE uint32_t context() const { return index % comm.ginContextCount; }

  // The handle of a barrier pool or ll_a2a state inside the buffer.
  template <typename Handle>
  SYMLANE_DEVICE Handle part(Handle relative) const {
    relative.bufHandle += handle.bufHandle;
    return relative;
  }
};

// One test, whatever the number of kinds.
template <symlaneCollective... kinds>
SYMLANE_DEVICE bool isOneOf(const symlaneCollectiveCall& call) {
  constexpr uint32_t kBits = ((1U << kinds) | ...);
  return (kBits >> call.kind & 1) != 0;
}

SYMLANE_DEVICE bool reduces(const symlaneCollectiveCall& call) {
  return isOneOf<symlaneCollectiveAllReduce, symlaneCollectiveReduceScatter, symlaneCollectiveReduce>(call);
}

// Whether each rank's whole input becomes a piece of an output.
SYMLANE_DEVICE bool gathers(const symlaneCollectiveCall& call) {
  return isOneOf<symlaneCollectiveAllGather, symlaneCollectiveGather>(call);
}

SYMLANE_DEVICE bool isFromRoot(const symlaneCollectiveCall& call) {
  return isOneOf<symlaneCollectiveBroadcast, symlaneCollectiveScatter>(call);
}

SYMLANE_DEVICE bool isToRoot(const symlaneCollectiveCall& call) {
  return isOneOf<symlaneCollectiveReduce, symlaneCollectiveGather>(call);
}

// The distance between what two ranks get from the input: zero when they get the same.
SYMLANE_DEVICE size_t inputStride(const symlaneCollectiveCall& call) {
  const bool hasPieces =
      isOneOf<symlaneCollectiveReduceScatter, symlaneCollectiveAllToAll, symlaneCollectiveScatter>(call);
  return hasPieces ? call.stride : 0;
}

SYMLANE_DEVICE bool hasInput(const symlaneCollectiveCall& call, int rank) {
  return !isFromRoot(call) || rank == call.root;
}

SYMLANE_DEVICE bool hasOutput(const symlaneCollectiveCall& call, int rank) {
  return !isToRoot(call) || rank == call.root;
}

// The part of a buffer that each rank is in charge of.
struct Pieces {
  size_t stride, bytes;
  size_t end;               // of the buffer, which cuts the last pieces short
  int skipped = INT32_MAX;  // a rank that has none

  SYMLANE_DEVICE size_t start(int rank) const { return size_t(rank - (rank > skipped ? 1 : 0)) * stride; }
  SYMLANE_DEVICE size_t size(int rank) const { return rank == skipped ? 0 : clipped(start(rank), bytes, end); }
};

// Equal shares of a buffer that has no pieces of its own.
SYMLANE_DEVICE Pieces shares(size_t bytes, int ranks) {
  const size_t share = wholeUnits((bytes + ranks - 1) / ranks);
  return {share, share, bytes};
}

// The same within one team, where the root's link is full without a share.
SYMLANE_DEVICE Pieces sharesOf(const symlaneCollectiveCall& call, int ranks) {
  const bool skipsRoot = ranks > 2 && call.kind != symlaneCollectiveAllReduce;
  Pieces pieces = shares(call.bytes, ranks - (skipsRoot ? 1 : 0));
  if (skipsRoot) pieces.skipped = call.root;
  return pieces;
}

}  // namespace symlane::detail::coll
