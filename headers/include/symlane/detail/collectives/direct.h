// The two-shot form straight between the windows of one team.
//
// A rank knows only where its own buffers are. So the opening barrier carries each rank's claim, and the windows are
// used only if all claims are equal. All ranks see the same claims, and so come to the same decision.
#pragma once

#include <symlane/detail/collectives/combine.h>
#include <symlane/detail/collectives/exchange.h>

namespace symlane::detail::coll {

// The buffers that peers would touch. The call's number keeps an earlier claim from passing for that of a peer that
// never arrived, when a failure ends the wait.
struct alignas(kPackBytes) Claim {
  static constexpr uint64_t kNone = ~uint64_t{0};

  uint64_t inputWindow, inputOffset, outputWindow, outputOffset, number, stride;

  SYMLANE_DEVICE uint64_t difference(const Claim& other) const {
    return (inputWindow ^ other.inputWindow) | (inputOffset ^ other.inputOffset) | (outputWindow ^ other.outputWindow) |
           (outputOffset ^ other.outputOffset) | (number ^ other.number) | (stride ^ other.stride);
  }
};

// Whether a call could go straight between windows. The answer is the same on all ranks.
template <typename Coop>
SYMLANE_DEVICE bool mayGoDirect(const Channel<Coop>& channel, const symlaneCollectiveCall& call,
                                const symlaneOperator& op) {
  // Only the root has a reduce's output, and only its owner can scale an input or add a bias.
  return channel.oneTeam() && call.kind != symlaneCollectiveReduce && op.scales == 0 && call.bias == nullptr;
}

// Reducing calls and a gather read their peers' inputs. The others, and all-reduce too, write their peers' outputs.
SYMLANE_DEVICE Claim claimFor(const symlaneCollectiveCall& call) {
  const bool sharesInput = reduces(call) || isToRoot(call);
  const bool sharesOutput = !sharesInput || call.kind == symlaneCollectiveAllReduce;
  const bool overwritesInput = call.kind == symlaneCollectiveAllToAll && call.input.data == call.output.data;
  if ((sharesInput && call.input.window == nullptr) || (sharesOutput && call.output.window == nullptr) ||
      overwritesInput) {
    return {0, 0, 0, 0, 0, Claim::kNone};
  }
  return {sharesInput ? call.input.window->id : 0,
          sharesInput ? call.input.offset : 0,
          sharesOutput ? call.output.window->id : 0,
          sharesOutput ? call.output.offset : 0,
          0,
          call.stride};
}

// Also a barrier: afterwards every rank's input is ready, and its output free to be written.
template <typename Coop>
SYMLANE_DEVICE bool allClaim(const Channel<Coop>& channel, Exchange<Coop>& exchange, Claim mine) {
  mine.number = exchange.callNumber();
  const Lane lane = channel.lane();
  const Strided outboxes = exchange.lsaOutboxes(sizeof(Claim));
  SYMLANE_NO_UNROLL
  for (int peer = lane.index; peer < outboxes.count; peer += lane.count)
    *reinterpret_cast<Claim*>(outboxes.at(peer)) = mine;
  const Strided claims = exchange.finishLsa(sizeof(Claim));
  uint64_t difference = 0;
  SYMLANE_NO_UNROLL
  for (int peer = lane.index; peer < claims.count; peer += lane.count)
    difference |= mine.difference(*reinterpret_cast<Claim*>(claims.at(peer)));
  return !syncAny(channel.coop, difference != 0) && exchange.agreed() && mine.stride != Claim::kNone;
}

SYMLANE_DEVICE Strided onAllPeers(const symlaneOperand& operand, int ranks) {
  char* const first = static_cast<char*>(ncclGetLsaPointer(operand.window, operand.offset, 0));
  return {first, size_t{1} << operand.window->strideShift, ranks};
}

// The threads that reduce a call together, and that call. In a user's kernel they are the group. In the library's they
// are the whole grid, since memory is quicker when all sweep one range together. That is sound there because the
// buffers are ready before a kernel starts and in use until it ends, and all its blocks find the same calls and claims
// equal.
struct Crew {
  Lane lane;
  const symlaneCollectiveCall& call;
};

template <typename Types>
SYMLANE_DEVICE void reduceDirectly(const ncclDevComm& comm, Crew crew, const Reduction<Types>& reduction) {
  const symlaneCollectiveCall& call = crew.call;
  const bool toAll = call.kind == symlaneCollectiveAllReduce;
  const Pieces pieces = toAll ? shares(call.bytes, comm.nRanks) : Pieces{call.stride, call.bytes, SIZE_MAX};
  const size_t mine = pieces.start(comm.rank);
  const Strided to = toAll ? onAllPeers(call.output, comm.nRanks) + mine : only(call.output.data);
  reduce(reduction.types, crew.lane, onAllPeers(call.input, comm.nRanks) + mine, to, pieces.size(comm.rank),
         reduction.step(comm.nRanks, true), toAll && platform::outgrowsCache(call.bytes));
}

template <typename Coop>
SYMLANE_DEVICE void copyDirectly(const Channel<Coop>& channel, Exchange<Coop>& exchange,
                                 const symlaneCollectiveCall& call) {
  const int ranks = channel.comm.nRanks, me = channel.comm.rank;
  const bool isBroadcast = call.kind == symlaneCollectiveBroadcast;
  const Pieces pieces = isBroadcast ? shares(call.bytes, ranks) : Pieces{call.stride, call.bytes, SIZE_MAX};
  const size_t mine = pieces.start(me);
  const bool pulls = isToRoot(call);
  const Strided peers = onAllPeers(pulls ? call.input : call.output, ranks);
  if (call.kind == symlaneCollectiveAllGather) return copy(channel.coop, call.input.data, peers + mine, call.bytes);

  SYMLANE_NO_UNROLL
  for (int step = 1; step <= ranks && hasInput(call, me) && hasOutput(call, me); step++) {
    const int peer = (me + step) % ranks;
    char* const here = (pulls ? call.output.data : call.input.data) + pieces.start(peer);
    char* const there = peers.at(peer) + (isBroadcast                              ? pieces.start(peer)
                                          : call.kind == symlaneCollectiveAllToAll ? mine
                                                                                   : 0);
    copy(channel.coop, pulls ? there : here, only(pulls ? here : there), pieces.size(peer));
  }
  if (isBroadcast) {
    // The root has dealt out the shares, and now each rank passes its own on.
    exchange.barrier();
    copy(channel.coop, call.output.data + mine, peers + mine, pieces.size(me));
  }
}

}  // namespace symlane::detail::coll
