// A collective across a few teams. It goes through staging a chunk at a time, and so works on any memory.
//
// Each collective is made of two halves. `scatter` brings every rank's version of a piece to the rank in charge of it,
// first within the team and then along the rail; `gather` spreads the pieces the other way round. So a byte crosses
// between two teams once in each half. One-shot is `scatter` alone, with every rank in charge of everything.
//
// In place is safe: a chunk of the input is in staging, behind a barrier, before that chunk of the output is written.
#pragma once

#include <symlane/detail/collectives/team_work.h>

namespace symlane::detail::coll {

template <typename Coop, typename Types>
class Staged {
 public:
  SYMLANE_DEVICE Staged(const Channel<Coop>& channel, Exchange<Coop>& exchange, const symlaneCollectiveCall& call,
                        const Reduction<Types>& reduction, symlaneForm form)
      : channel_(channel),
        exchange_(exchange),
        call_(call),
        work_{channel, exchange, call, reduction, false, {}},
        // There are at least two. Told so, the compiler leaves out the code for one team at a time.
        all_{0, max(channel.comm.nRanks / channel.comm.lsaSize, 2)},
        team_(channel.comm.rank / channel.comm.lsaSize) {
    const bool hasPieces = inputStride(call) != 0 || gathers(call);
    work_.bothHalves = !hasPieces && form == symlaneFormTwoShot;
    work_.pieces = work_.bothHalves ? shares(call.bytes, channel.comm.nRanks)
                                    : Pieces{hasPieces ? call.stride : 0, call.bytes, SIZE_MAX};
  }

  // An empty call has one chunk too, whose rounds compare the calls.
  SYMLANE_DEVICE void run() {
    SYMLANE_NO_UNROLL
    for (; exchange_.agreed() && (work_.at < work_.pieces.bytes || work_.at == 0);
         work_.at += channel_.handle.chunkBytes)
      runChunk();
  }

  // By itself, this is all of a call that has one chunk.
  SYMLANE_DEVICE void runChunk() {
    const bool bothHalves = work_.bothHalves;
    work_.pitch = wholeUnits(least(channel_.handle.chunkBytes, work_.pieces.bytes - work_.at));
    if (call_.kind == symlaneCollectiveAllToAll) return transpose();
    if (!gathers(call_)) scatter(bothHalves ? channel_.spare() : call_.output.data + work_.at);
    if (bothHalves) channel_.coop.sync();
    if (bothHalves || gathers(call_)) gather(bothHalves ? channel_.spare() : call_.input.data + work_.at);
  }

 private:
  SYMLANE_DEVICE int rootTeam() const { return call_.root / work_.members(); }
  SYMLANE_DEVICE size_t mySize() const { return work_.size(work_.me()); }
  SYMLANE_DEVICE size_t sizeOf(int team) const { return work_.size(work_.onMyRail(team)); }

  SYMLANE_DEVICE bool isLastChunk() const { return work_.at + channel_.handle.chunkBytes >= work_.pieces.bytes; }

  SYMLANE_DEVICE void scatter(char* myPiece) {
    const auto supplies = [&](int team) { return reduces(call_) || team == rootTeam(); };
    work_.mergeInput(all_, work_.spreadInput(all_), supplies(team_),
                     [&](int team) { return exchange_.rail().outbox(team); });
    const Strided partials = exchange_.finishRail(
        false, isLastChunk() && !work_.bothHalves, [&](int team) { return supplies(team_) ? sizeOf(team) : 0; },
        [&](int team) { return supplies(team) ? mySize() : 0; });
    work_.merge(partials, rootTeam(), myPiece, mySize(), true);
  }

  SYMLANE_DEVICE void gather(char* myPiece) {
    // Alone in its team, the root of a broadcast has all pieces in its input.
    const bool rootHasAll = work_.onlyRail() && isFromRoot(call_);
    const auto wants = [&](int team) {
      return rootHasAll ? team != call_.root : !isToRoot(call_) || team == rootTeam();
    };
    exchange_.rail().fillAll(myPiece, mySize());
    Strided railPieces = exchange_.finishRail(
        true, isLastChunk(), [&](int team) { return wants(team) ? mySize() : 0; },
        [&](int team) { return wants(team_) ? sizeOf(team) : 0; });
    if (rootHasAll && work_.me() == call_.root) railPieces = {work_.inputFor(0), work_.pieces.stride, all_.count};
    work_.spreadOutput(all_, wants(team_), railPieces);
  }

  SYMLANE_DEVICE void transpose() {
    work_.bundleInput(all_, work_.spreadInput(all_), [&](int team) { return exchange_.rail().outbox(team); });
    const auto bytes = [&](int /*team*/) { return work_.members() * work_.pitch; };
    const Strided inboxes = exchange_.finishRail(false, isLastChunk(), bytes, bytes);
    work_.collect(all_, inboxes.first, inboxes.step, work_.pitch);
  }

  const Channel<Coop>& channel_;
  Exchange<Coop>& exchange_;
  const symlaneCollectiveCall& call_;
  TeamWork<Coop, Types> work_;
  Teams all_;
  int team_;
};

}  // namespace symlane::detail::coll
