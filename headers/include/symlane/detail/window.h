// The bodies of nccl_device/core.h that turn windows into addresses.
#pragma once

#include <nccl_device/core.h>
#include <symlane/detail/check.h>
#include <symlane/detail/spread.h>
#include <symlane/detail/team.h>
#include <symlane/platform/multicast.h>

namespace symlane::detail {

SYMLANE_DEVICE uintptr_t loadAddress(char* const* field) {
  return platform::loadConstant(reinterpret_cast<const uintptr_t*>(field));
}

// Where a window lies on each LSA rank. None of these calls checks anything.
struct FlatRange {
  uintptr_t base;
  uint32_t strideShift;
  int lsaRank;

  SYMLANE_DEVICE uintptr_t address(size_t offset, int lsaPeer) const {
    return base + (static_cast<size_t>(static_cast<uint32_t>(lsaPeer)) << strideShift) + offset;
  }

  template <typename T = char>
  SYMLANE_DEVICE T* at(size_t offset, int lsaPeer) const {
    return platform::globalPointer<T>(address(offset, lsaPeer));
  }

  SYMLANE_DEVICE Spread over(ncclTeam team, size_t offset) const {
    return {address(offset, lsaRank + distanceTo(team, 0)), static_cast<size_t>(team.stride) << strideShift,
            team.nRanks};
  }
};

SYMLANE_DEVICE FlatRange flatRangeOf(ncclWindow_t window) {
  return {loadAddress(&window->flatBase), platform::loadConstant(&window->strideShift),
          platform::loadConstant(&window->lsaRank)};
}

SYMLANE_DEVICE FlatRange resourcesOf(const ncclDevComm& comm) {
  return {reinterpret_cast<uintptr_t>(comm.resourceBase), comm.resourceStrideShift, comm.lsaRank};
}

SYMLANE_DEVICE void checkLsaRange(Check check, ncclWindow_t window, int lsaPeer, size_t offset, size_t bytes) {
  if constexpr (kChecked) {
    check.below(symlaneRuleLsaPeer, lsaPeer, window->lsaSize);
    check.range(window, window->worldRank - window->lsaRank + lsaPeer, offset, bytes);
  }
}

// The team's multicast address of `offset`, or zero where it has none.
SYMLANE_DEVICE uintptr_t multicastAddress(ncclWindow_t window, size_t offset, ncclMultimemHandle team) {
  const uintptr_t base = team.multicastSlot == 0 ? 0 : loadAddress(&window->multicast[team.multicastSlot - 1]);
  return base == 0 ? 0 : base + offset;
}

// A multimem pointer to `bytes` bytes. It is the hardware's if there is one and the caller can use it.
SYMLANE_DEVICE uintptr_t multimemAddress(const char* call, ncclWindow_t window, size_t offset, size_t bytes,
                                         ncclMultimemHandle team, bool hardware) {
  const Check check = checkOf(window, call);
  check.that(team.nRanks != 0, symlaneRuleNoMultimem, 0, 0);
  for (int member = 0; kChecked && member < team.nRanks; member++) {
    checkLsaRange(check, window, team.firstLsaRank + member * team.stride, offset, bytes);
  }
  if (const uintptr_t multicast = hardware ? multicastAddress(window, offset, team) : 0) return multicast;
  const FlatRange range = flatRangeOf(window);
  return softwareMultimem(range.address(offset, team.firstLsaRank), range.strideShift, team);
}

SYMLANE_DEVICE void* lsaPointer(const char* call, ncclWindow_t window, size_t offset, int lsaPeer) {
  checkLsaRange(checkOf(window, call), window, lsaPeer, offset, 0);
  return flatRangeOf(window).at(offset, lsaPeer);
}

// `distance` is in world ranks from the caller.
SYMLANE_DEVICE void* peerPointer(ncclWindow_t window, size_t offset, int distance) {
  const int lsaPeer = platform::loadConstant(&window->lsaRank) + distance;
  if (lsaPeer < 0 || lsaPeer >= platform::loadConstant(&window->lsaSize)) return nullptr;
  return lsaPointer("ncclGetPeerPointer", window, offset, lsaPeer);
}

}  // namespace symlane::detail

// Each member looks for itself. They read the same words, which costs a wave no more than one member would.
template <typename Coop>
SYMLANE_DEVICE ncclWindow_t ncclFindWindow(Coop /*coop*/, const ncclDevComm& comm, const void* ptr) {
  using namespace symlane;
  const symlaneDirectoryEntry* entry = comm.directory->entries;
  SYMLANE_NO_UNROLL
  for (uint64_t left = platform::loadRelaxed(&comm.directory->used); left > 0; left--, entry++) {
    const auto holds = [&] {
      return reinterpret_cast<uintptr_t>(ptr) - platform::loadRelaxed(&entry->address) <
             platform::loadRelaxed(&entry->bytes);
    };
    if (!holds()) continue;
    // The host may be giving this entry to another window. A range read between two sights of one window is its own.
    const auto* const handle = reinterpret_cast<const uintptr_t*>(&entry->window);
    const uintptr_t window = platform::loadAcquire(handle);
    if (window == 0 || !holds()) continue;
    platform::acquireFence();
    if (platform::loadRelaxed(handle) == window) return platform::globalPointer<ncclWindow_vidmem>(window);
  }
  return nullptr;
}

SYMLANE_DEVICE void* ncclGetLocalPointer(ncclWindow_t window, size_t offset) {
  using namespace symlane;
  detail::checkOf(window, __func__);
  return detail::lsaPointer(__func__, window, offset, platform::loadConstant(&window->lsaRank));
}

SYMLANE_DEVICE void* ncclGetLsaPointer(ncclWindow_t window, size_t offset, int peer) {
  return symlane::detail::lsaPointer(__func__, window, offset, peer);
}

SYMLANE_DEVICE void* ncclGetPeerPointer(ncclWindow_t window, size_t offset, int peer) {
  using namespace symlane;
  detail::checkOf(window, __func__);
  return detail::peerPointer(window, offset, peer - platform::loadConstant(&window->worldRank));
}

SYMLANE_DEVICE void* ncclGetPeerPointer(ncclWindow_t window, size_t offset, ncclTeam team, int peer) {
  using namespace symlane::detail;
  checkOf(window, __func__).below(symlaneRulePeer, peer, team.nRanks);
  return peerPointer(window, offset, distanceTo(team, peer));
}

SYMLANE_DEVICE void* ncclGetMultimemPointer(ncclWindow_t window, size_t offset, ncclMultimemHandle mmHandle) {
  using namespace symlane;
  return reinterpret_cast<void*>(detail::multimemAddress(__func__, window, offset, 0, mmHandle, platform::kMulticast));
}

SYMLANE_DEVICE void* ncclGetLsaMultimemPointer(ncclWindow_t window, size_t offset, const ncclDevComm& comm) {
  return ncclGetMultimemPointer(window, offset, comm.lsaMultimem);
}

SYMLANE_DEVICE void* ncclGetResourceBufferLocalPointer(const ncclDevComm& comm, ncclDevResourceHandle handle) {
  return ncclGetResourceBufferLsaPointer(comm, handle, comm.lsaRank);
}

SYMLANE_DEVICE void* ncclGetResourceBufferLsaPointer(const ncclDevComm& comm, ncclDevResourceHandle handle, int peer) {
  using namespace symlane::detail;
  const Check check{comm.watch, __func__};
  check.below(symlaneRuleLsaPeer, peer, comm.lsaSize);
  check.range(comm.resourceWindow, comm.rank, ncclGetResourceBufferOffset(handle), 0);
  return resourcesOf(comm).at(ncclGetResourceBufferOffset(handle), peer);
}

SYMLANE_DEVICE void* ncclGetResourceBufferPeerPointer(const ncclDevComm& comm, ncclDevResourceHandle handle,
                                                      ncclTeam team, int peer) {
  symlane::detail::Check{comm.watch, __func__}.below(symlaneRulePeer, peer, team.nRanks);
  const int lsaPeer = ncclTeamRankToLsa(comm, team, peer);
  return lsaPeer >= 0 && lsaPeer < comm.lsaSize ? ncclGetResourceBufferLsaPointer(comm, handle, lsaPeer) : nullptr;
}

SYMLANE_DEVICE void* ncclGetResourceBufferMultimemPointer(const ncclDevComm& comm, ncclDevResourceHandle handle,
                                                          ncclMultimemHandle mmHandle) {
  return ncclGetMultimemPointer(comm.resourceWindow, ncclGetResourceBufferOffset(handle), mmHandle);
}

SYMLANE_DEVICE void* ncclGetResourceBufferLsaMultimemPointer(const ncclDevComm& comm, ncclDevResourceHandle handle) {
  return ncclGetResourceBufferMultimemPointer(comm, handle, comm.lsaMultimem);
}
