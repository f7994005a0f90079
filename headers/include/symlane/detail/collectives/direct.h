// The two-shot form straight between the windows of one team.
//
// A rank knows only where its own buffers are. So the opening barrier carries each rank's claim, and the windows are
// used only if all claims are equal. All ranks see the same claims, and so come to the same decision.
#pragma once

#include <symlane/detail/collectives/combine.h>
#include <symlane/detail/collectives/team_rounds.h>

namespace symlane::detail::coll {

// The buffers that peers would touch. The call's number keeps an earlier claim from passing for that of a peer that
// never arrived, when a failure ends the wait.
struct alignas(kPackBytes) Claim {
  static constexpr uint64_t kNone = ~uint64_t{0};

  uint64_t inputWindow, inputOffset, outputWindow, outputOffset, number, stride;

  SYMLANE_DEVICE bool isNone() const { return stride == kNone; }

  SYMLANE_DEVICE uint64_t difference(const Claim& other) const {
    return (inputWindow ^ other.inputWindow) | (inputOffset ^ other.inputOffset) | (outputWindow ^ other.outputWindow) |
           (outputOffset ^ other.outputOffset) | (number ^ other.number) | (stride ^ other.stride);
  }
};
static_assert(sizeof(Claim) == SYMLANE_CLAIM_BYTES);

// Only the root of a broadcast has an input, and only that of a reduce an output. A rank that names no window for the
// buffer that it does not use expects the root to work in place.
SYMLANE_DEVICE symlaneOperand sharedInput(const symlaneCollectiveCall& call, int rank) {
  return call.input.window == nullptr && !hasInput(call, rank) ? call.output : call.input;
}

SYMLANE_DEVICE symlaneOperand sharedOutput(const symlaneCollectiveCall& call, int rank) {
  return call.output.window == nullptr && !hasOutput(call, rank) ? call.input : call.output;
}

// A reduce-scatter and a gather only read their peers' inputs, and the other calls with pieces only write outputs.
SYMLANE_DEVICE Claim claimFor(const symlaneCollectiveCall& call, int rank) {
  const bool reads = !isOneOf<symlaneCollectiveAllGather, symlaneCollectiveAllToAll, symlaneCollectiveScatter>(call);
  const bool writes = !isOneOf<symlaneCollectiveReduceScatter, symlaneCollectiveGather>(call);
  const symlaneOperand input = sharedInput(call, rank), output = sharedOutput(call, rank);
  const bool overwritesInput = call.kind == symlaneCollectiveAllToAll && call.input.data == call.output.data;
  if ((reads && input.window == nullptr) || (writes && output.window == nullptr) || overwritesInput)
    return {0, 0, 0, 0, 0, Claim::kNone};
  return {reads ? input.window->id : 0,
          reads ? input.offset : 0,
          writes ? output.window->id : 0,
          writes ? output.offset : 0,
          0,
          call.stride};
}

// Claims lie at the end of an area.
template <typename Coop>
SYMLANE_DEVICE Claim* claimsIn(const Channel<Coop>& channel, char* area) {
  return reinterpret_cast<Claim*>(area + channel.handle.areaBytes) - channel.comm.lsaSize;
}

// Sends the claim with the round under way. That round's barrier also proves that every rank's input is ready, and its
// output free to be written.
template <typename Coop>
SYMLANE_DEVICE void offer(const Channel<Coop>& channel, const TeamRounds<Coop>& rounds, const Claim& mine) {
  const Lane lane = channel.lane();
  SYMLANE_NO_UNROLL
  for (int peer = lane.index; peer < channel.comm.lsaSize; peer += lane.count)
    claimsIn(channel, channel.areas().at(peer) + rounds.current())[channel.comm.lsaRank] = mine;
}

template <typename Coop>
SYMLANE_DEVICE bool claimsAreEqual(const Channel<Coop>& channel, const TeamRounds<Coop>& rounds) {
  const Lane lane = channel.lane();
  const Claim* const claims = claimsIn(channel, channel.areas().at(channel.comm.lsaRank) + rounds.latest());
  uint64_t difference = 0;
  SYMLANE_NO_UNROLL
  for (int peer = lane.index; peer < channel.comm.lsaSize; peer += lane.count)
    difference |= claims[channel.comm.lsaRank].difference(claims[peer]);
  return !syncAny(channel.coop, difference != 0);
}

SYMLANE_DEVICE Strided onAllPeers(const symlaneOperand& operand, int ranks) {
  char* const first = static_cast<char*>(ncclGetLsaPointer(operand.window, operand.offset, 0));
  return {first, size_t{1} << operand.window->strideShift, ranks};
}

// The threads that carry out a call together, and that call. In a user's kernel they are the group. In the library's
// they are the whole grid, since memory is quicker when all sweep one range together. That is sound there because the
// buffers are ready before a kernel starts and in use until it ends, and all its blocks find the same calls and claims
// equal.
struct Crew {
  Lane lane;
  const symlaneCollectiveCall& call;
  // Whether the call's buffers are global memory, and outgrow the cache.
  bool large = false;
};

template <typename Types>
SYMLANE_DEVICE void reduceDirectly(const ncclDevComm& comm, Crew crew, const Reduction<Types>& reduction) {
  const symlaneCollectiveCall& call = crew.call;
  const bool scatters = call.kind == symlaneCollectiveReduceScatter;
  const Pieces pieces = scatters ? Pieces{call.stride, call.bytes, SIZE_MAX} : sharesOf(call, comm.nRanks);
  const size_t mine = pieces.start(comm.rank);
  Strided to = scatters ? only(call.output.data) : onAllPeers(sharedOutput(call, comm.rank), comm.nRanks) + mine;
  if (isToRoot(call)) to = only(to.at(call.root));
  reduce(reduction.types, crew.lane, onAllPeers(call.input, comm.nRanks) + mine, to, pieces.size(comm.rank),
         reduction.step(comm.nRanks, true), crew.large && call.kind == symlaneCollectiveAllReduce);
}

template <bool lean>
SYMLANE_DEVICE void copyDirectly(const ncclDevComm& comm, Crew crew) {
  const symlaneCollectiveCall& call = crew.call;
  const int ranks = comm.nRanks, me = comm.rank;
  const Traffic traffic = crew.large ? Traffic::kSweep : Traffic::kOrdinary;
  const Strided peers = onAllPeers(isToRoot(call) ? call.input : call.output, ranks);
  Move toAll{call.input.data, peers + me * call.stride, call.bytes};
  if (call.kind == symlaneCollectiveBroadcast) {
    // Each other rank reads a share from the root and passes it on, so the root's link carries the data once.
    const Pieces shares = sharesOf(call, ranks);
    const char* const root = onAllPeers(sharedInput(call, me), ranks).at(call.root);
    toAll = {root + shares.start(me), peers + shares.start(me), shares.size(me), ranks > 2 ? call.root : -1};
    if (me == call.root && ranks > 2) toAll = {call.input.data, only(call.output.data), call.bytes};
  }
  const bool isOneMove = isOneOf<symlaneCollectiveAllGather, symlaneCollectiveBroadcast>(call);
  if (!isOneMove && !(hasInput(call, me) && hasOutput(call, me))) return;
  const auto move = [&](int step) {
    if (isOneMove) return toAll;
    const int peer = me + step - (me + step < ranks ? 0 : ranks);
    if (isToRoot(call)) return Move{peers.at(peer), only(call.output.data + peer * call.stride), call.bytes};
    char* const there = peers.at(peer) + (isFromRoot(call) ? 0 : me * call.stride);
    return Move{call.input.data + peer * call.stride, only(there), call.bytes};
  };
  const Squad squad(crew.lane, isOneMove ? 1 : ranks);
  SYMLANE_NO_UNROLL
  for (int step = squad.first; step < squad.count; step += squad.squads) copyIn<lean>(squad.lane, move(step), traffic);
}

}  // namespace symlane::detail::coll
