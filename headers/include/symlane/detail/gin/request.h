// One GIN call in the form that every route takes, and the checks on it. All of it folds away when inlined.
#pragma once

#include <nccl_device/gin/gin_device_common.h>
#include <symlane/detail/window.h>

namespace symlane::detail::gin {

// Where a neighbour's resource window is mapped. Zero for any other rank, also one out of range.
SYMLANE_DEVICE uintptr_t resourcesOnNeighbour(const ncclDevComm& comm, int worldRank) {
  if (comm.gin.neighbours == nullptr || static_cast<uint32_t>(worldRank) >= static_cast<uint32_t>(comm.nRanks))
    return 0;
  return platform::loadConstant(comm.gin.neighbours + worldRank);
}

// One context of a device communicator.
struct Context {
  const ncclDevComm& comm;
  uint32_t id;

  SYMLANE_DEVICE size_t signalSlot(ncclGinSignal_t signal) const { return id * comm.ginSignalCount + signal; }
  SYMLANE_DEVICE size_t counterSlot(ncclGinCounter_t counter) const { return id * comm.ginCounterCount + counter; }
  SYMLANE_DEVICE bool hasNetwork() const { return comm.gin.backend != symlaneGinBackendNone; }
  SYMLANE_DEVICE bool addsDirectly() const { return comm.gin.addsDirectly != 0; }
  SYMLANE_DEVICE int lsaRankOf(int worldRank) const { return worldRank - comm.rank + comm.lsaRank; }

  // Whether this rank's kernels load and store that rank's windows themselves, as a member of the team or as a
  // neighbour.
  SYMLANE_DEVICE bool isDirectInTeam(int worldRank) const {
    return static_cast<uint32_t>(lsaRankOf(worldRank)) < comm.gin.directRanks;
  }
  SYMLANE_DEVICE bool isDirectNeighbour(int worldRank) const {
    return resourcesOnNeighbour(comm, worldRank) != 0 && comm.gin.directRanks != 0;
  }
};

struct Location {
  ncclWindow_t window;
  size_t offset;
};

struct Transfer {
  enum Kind { Nothing, Put, PutValue, Get } kind;
  Location remote, local;
  size_t bytes;
  uint64_t value;
};

struct Signal {
  enum Kind { Nothing, Indexed, InWindow } kind;
  bool strong;
  Location word;  // the index, for an indexed signal, is the offset
  uint64_t value;
};

struct Counter {
  bool wanted;
  ncclGinCounter_t index;
};

struct Request {
  int peer;  // a world rank
  Transfer transfer;
  Signal signal;
  Counter counter;
  bool released;  // by the caller, at system scope
};

using platform::kIsOneOf;

template <typename Action>
SYMLANE_DEVICE Signal signalOf([[maybe_unused]] Action action) {
  constexpr bool strong =
      !kIsOneOf<Action, ncclGin_WeakSignalInc, ncclGin_WeakSignalAdd, ncclGin_WeakVASignalInc, ncclGin_WeakVASignalAdd>;
  if constexpr (kIsOneOf<Action, ncclGin_SignalInc, ncclGin_StrongSignalInc, ncclGin_WeakSignalInc>) {
    return {Signal::Indexed, strong, {nullptr, action.signal}, 1};
  } else if constexpr (kIsOneOf<Action, ncclGin_SignalAdd, ncclGin_StrongSignalAdd, ncclGin_WeakSignalAdd>) {
    return {Signal::Indexed, strong, {nullptr, action.signal}, action.value};
  } else if constexpr (kIsOneOf<Action, ncclGin_VASignalInc, ncclGin_StrongVASignalInc, ncclGin_WeakVASignalInc>) {
    return {Signal::InWindow, strong, {action.signalWindow, action.signalOffset}, 1};
  } else if constexpr (kIsOneOf<Action, ncclGin_VASignalAdd, ncclGin_StrongVASignalAdd, ncclGin_WeakVASignalAdd>) {
    return {Signal::InWindow, strong, {action.signalWindow, action.signalOffset}, action.value};
  } else {
    static_assert(std::is_same<Action, ncclGin_None>::value, "a remote action is a signal, or ncclGin_None");
    return {Signal::Nothing, strong, {}, 0};
  }
}

template <typename Action>
SYMLANE_DEVICE Counter counterOf([[maybe_unused]] Action action) {
  if constexpr (kIsOneOf<Action, ncclGin_CounterInc, ncclGin_WeakCounterInc>) {
    return {true, action.counter};
  } else {
    static_assert(std::is_same<Action, ncclGin_None>::value, "a local action is a counter, or ncclGin_None");
    return {};
  }
}

// The world rank of a member that GIN reaches.
SYMLANE_DEVICE int checkedPeer(Check check, const ncclDevComm& comm, ncclTeam team, int peer) {
  check.below(symlaneRulePeer, peer, team.nRanks);
  const int rank = ncclTeamRankToWorld(comm, team, peer);
  check.below(symlaneRulePeer, rank, comm.nRanks);
  if constexpr (kChecked) {
    const bool onRail = (rank - comm.rank) % comm.lsaSize == 0;
    check.that(comm.ginContextCount != 0 && (onRail || comm.gin.railOnly == 0), symlaneRuleNotConnected, rank, 0, rank);
  }
  return rank;
}

SYMLANE_DEVICE void checkWord(Check check, Location word, int rank) {
  check.range(word.window, rank, word.offset, sizeof(uint64_t));
  check.that(word.offset % sizeof(uint64_t) == 0, symlaneRuleAlignment, static_cast<int64_t>(word.offset),
             sizeof(uint64_t), rank);
}

SYMLANE_DEVICE void checkRequest(Check check, const ncclDevComm& comm, const Request& request) {
  const Transfer& transfer = request.transfer;
  // An empty transfer touches nothing, so it may start anywhere.
  const auto checkRange = [&](Location range, int rank) {
    check.range(range.window, rank, transfer.bytes == 0 ? 0 : range.offset, transfer.bytes);
  };
  if (transfer.kind != Transfer::Nothing) checkRange(transfer.remote, request.peer);
  if (transfer.kind == Transfer::Put || transfer.kind == Transfer::Get) checkRange(transfer.local, comm.rank);
  if (request.signal.kind == Signal::Indexed) {
    check.below(symlaneRuleSignal, static_cast<int64_t>(request.signal.word.offset), comm.ginSignalCount, request.peer);
  }
  if (request.signal.kind == Signal::InWindow) checkWord(check, request.signal.word, request.peer);
  if (request.counter.wanted) check.below(symlaneRuleCounter, request.counter.index, comm.ginCounterCount);
}

SYMLANE_DEVICE uintptr_t addressOn(int lsaRank, Location location) {
  return flatRangeOf(location.window).address(location.offset, lsaRank);
}

}  // namespace symlane::detail::gin
