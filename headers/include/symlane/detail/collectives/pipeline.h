// The forms that go through staging within one team. They work on any memory, a chunk at a time.
//
// Data that one rank needs is stored into that rank's staging. Data that several need stays in its owner's, from where
// they read it straight into their outputs. A rank's own data goes from its input to its output. So each byte crosses a
// link once in each shot and is staged once. Each round deposits one chunk, and finishes the last during its barrier.
//
// A peer's staging outlives its call, since this rank's mapping keeps it.
//
// In place is safe: a chunk of the output is written a round after that chunk of the input has been deposited, or by
// the thread that reads it.
#pragma once

#include <symlane/detail/collectives/combine.h>
#include <symlane/detail/collectives/team_rounds.h>

namespace symlane::detail::coll {

template <typename Coop, typename Types>
class Pipeline {
 public:
  // A `large` call outgrows the cache, which had better keep the staging.
  SYMLANE_DEVICE Pipeline(const Channel<Coop>& channel, TeamRounds<Coop>& rounds, const symlaneCollectiveCall& call,
                          const Reduction<Types>& reduction, symlaneForm form, bool large)
      : channel_(channel),
        rounds_(rounds),
        call_(call),
        reduction_(reduction),
        large_(large),
        // Between two ranks, only an all-reduce has work to share.
        inShares_(!hasPieces() && form == symlaneFormTwoShot &&
                  (ranks() > 2 || call.kind == symlaneCollectiveAllReduce)),
        pieces_(inShares_ ? sharesOf(call, ranks()) : Pieces{hasPieces() ? call.stride : 0, call.bytes, SIZE_MAX}),
        // An area holds a chunk from each rank, or one as large as all those.
        chunk_(channel.handle.chunkBytes * (takesFromEach() ? 1 : ranks())),
        depositors_(channel.lane(), deposits()) {
    if constexpr (Types::kLean) {
      SYMLANE_NO_UNROLL
      for (int step = channel.lane().index; step < ranks(); step += channel.lane().count)
        routes()[step] = {depositRoute(step), collectionRoute(step)};
      channel.coop.sync();
    }
  }

  // What the first round carries.
  SYMLANE_DEVICE void begin() const { deposit(0); }

  // The rest, once that round has ended.
  SYMLANE_DEVICE void run() const {
    const bool hasResults = Types::kReduces && inShares_;
    const Squad collectors(channel_.lane(), collections());
    const size_t end = pieces_.bytes + (hasResults ? chunk_ : 0);
    SYMLANE_NO_UNROLL
    for (size_t at = 0; at < end; at += chunk_) {
      const bool isLast = at + chunk_ >= end;
      deposit(at + chunk_);
      if (!isLast && !hasResults) rounds_.arrive();
      if constexpr (Types::kReduces) combine(at);
      if (!isLast && hasResults) rounds_.arrive();
      if (hasResults ? at != 0 : !copiesAsItDeals(at)) collect(collectors, hasResults ? at - chunk_ : at);
      if (!isLast) rounds_.wait();
    }
  }

 private:
  // The way of one rank's piece, as of its first chunk and the first area.
  struct Route {
    char *from, *to;
    size_t bytes;
    bool fromInput;
  };

  // A lean kernel, whose group is its block, works them out once. Its waves would otherwise spend as long on that as on
  // the data.
  struct Routes {
    Route deposit, collection;
  };
  SYMLANE_DEVICE static Routes* routes() {
    __shared__ Routes table[SYMLANE_MAX_LSA_SIZE];
    return table;
  }

  SYMLANE_DEVICE int me() const { return channel_.comm.lsaRank; }
  SYMLANE_DEVICE int ranks() const { return channel_.comm.lsaSize; }
  // The ranks from the next one on, so that not all turn to the same peer at once.
  SYMLANE_DEVICE int after(int steps) const { return me() + 1 + steps - (me() + 1 + steps < ranks() ? 0 : ranks()); }

  SYMLANE_DEVICE bool gathersInputs() const { return !Types::kReduces && gathers(call_); }
  SYMLANE_DEVICE bool deals() const { return !Types::kReduces && isFromRoot(call_); }
  SYMLANE_DEVICE bool takesFromEach() const { return !gathersInputs() && !deals(); }
  SYMLANE_DEVICE bool hasPieces() const { return inputStride(call_) != 0 || gathersInputs(); }

  SYMLANE_DEVICE char* input(int rank) const { return call_.input.data + (gathersInputs() ? 0 : pieces_.start(rank)); }

  SYMLANE_DEVICE size_t size(int rank) const {
    return call_.kind == symlaneCollectiveReduce && !inShares_ && rank != call_.root ? 0 : pieces_.size(rank);
  }

  // The sources of a reduction must be aligned to words, and already scaled.
  SYMLANE_DEVICE bool stagesOwnPart() const {
    return Types::kReduces && (reduction_.op.scales != 0 || phaseOf(input(me())) % 4 != 0);
  }

  SYMLANE_DEVICE bool keepsOwnShare() const { return hasOutput(call_, me()) && call_.bias == nullptr; }

  // Whether the root of a broadcast writes its own output from the same loads. The first round may yet be refused.
  SYMLANE_DEVICE bool copiesAsItDeals(size_t at) const {
    return !Types::kReduces && call_.kind == symlaneCollectiveBroadcast && me() == call_.root && at != 0 &&
           phaseOf(call_.output.data) == 0 && (inShares_ || ranks() == 2);
  }

  SYMLANE_DEVICE int deposits() const {
    if (gathersInputs()) return isToRoot(call_) && me() == call_.root ? 0 : 1;
    return hasInput(call_, me()) ? ranks() - (stagesOwnPart() ? 0 : 1) : 0;
  }

  SYMLANE_DEVICE Route depositRoute(int step) const {
    const int rank = gathersInputs() ? me() : after(step);
    return {input(rank), channel_.areas().at(rank) + (takesFromEach() ? me() * chunk_ : 0), size(rank), true};
  }

  SYMLANE_DEVICE void deposit(size_t at) const {
    const Traffic traffic = large_ ? Traffic::kIntoStaging : Traffic::kOrdinary;
    SYMLANE_NO_UNROLL
    for (int step = depositors_.first; step < depositors_.count; step += depositors_.squads) {
      const Route route = Types::kLean ? routes()[step].deposit : depositRoute(step);
      char *const from = route.from + at, *const to = route.to + rounds_.current();
      const size_t bytes = clipped(at, chunk_, route.bytes);
      if (reduction_.op.scales != 0) {
        reduce(reduction_.types, depositors_.lane, only(from), only(to), bytes, reduction_.scaling(), false);
      } else {
        const Strided targets =
            copiesAsItDeals(at) ? both(call_.output.data + (from - call_.input.data), to) : only(to);
        copyIn<Types::kLean>(depositors_.lane, {from, targets, bytes}, traffic);
      }
    }
  }

  // Reduces this rank's chunk into its output and, if it is a share, behind the others' chunks for peers to read.
  SYMLANE_DEVICE void combine(size_t at) const {
    const size_t bytes = clipped(at, chunk_, size(me()));
    if (bytes == 0) return;
    char* const areas = channel_.areas().at(me());
    const Sources from({areas + rounds_.latest(), chunk_, ranks()}, stagesOwnPart() ? -1 : me(), input(me()) + at);
    char* const output = call_.output.data + (inShares_ ? pieces_.start(me()) : 0) + at;
    char* const result = areas + (rounds_.current() + ranks() * chunk_);
    const Strided to = !inShares_ ? only(output) : keepsOwnShare() ? both(output, result) : only(result);
    reduce(reduction_.types, channel_.lane(), from, to, bytes, reduction_.step(ranks(), true), false);
  }

  SYMLANE_DEVICE int collections() const {
    if (!hasOutput(call_, me()) || (Types::kReduces && !inShares_)) return 0;
    return deals() && !inShares_ ? 1 : ranks() - (Types::kReduces && keepsOwnShare() ? 1 : 0);
  }

  SYMLANE_DEVICE Route collectionRoute(int step) const {
    const bool isOnlyPiece = deals() && !inShares_;
    const int rank = isOnlyPiece ? me() : after(step);
    const bool fromInput = deals() ? me() == call_.root : rank == me() && !Types::kReduces;
    const Strided areas = channel_.areas();
    char* const from = fromInput         ? input(rank)
                       : Types::kReduces ? areas.at(rank) + ranks() * chunk_
                       : takesFromEach() ? areas.at(me()) + rank * chunk_
                                         : areas.at(rank);
    return {from, call_.output.data + (isOnlyPiece ? 0 : pieces_.start(rank)), size(rank), fromInput};
  }

  SYMLANE_DEVICE void collect(const Squad& squad, size_t at) const {
    if (Types::kReduces && call_.bias != nullptr) return collectWithBias(at);
    const Traffic traffic = large_ ? Traffic::kOutOfStaging : Traffic::kOrdinary;
    SYMLANE_NO_UNROLL
    for (int step = squad.first; step < squad.count; step += squad.squads) {
      const Route route = Types::kLean ? routes()[step].collection : collectionRoute(step);
      const char* const from = route.from + (route.fromInput ? at : rounds_.latest());
      copyIn<Types::kLean>(squad.lane, {from, only(route.to + at), clipped(at, chunk_, route.bytes)}, traffic);
    }
  }

  SYMLANE_DEVICE void collectWithBias(size_t at) const {
    SYMLANE_NO_UNROLL
    for (int step = 0; step < ranks(); step++) {
      const Route route = collectionRoute(step);
      reduction_.addBias(channel_.coop, call_, route.from + rounds_.latest(), route.to + at - call_.output.data,
                         clipped(at, chunk_, route.bytes), channel_.spare());
    }
  }

  const Channel<Coop>& channel_;
  TeamRounds<Coop>& rounds_;
  const symlaneCollectiveCall& call_;
  const Reduction<Types>& reduction_;
  bool large_, inShares_;
  Pieces pieces_;
  uint32_t chunk_;
  Squad depositors_;
};

}  // namespace symlane::detail::coll
