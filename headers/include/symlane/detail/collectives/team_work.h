// What a team does with one chunk of a call, before its data crosses the rail and after.
//
// Each method serves the pieces of some teams' ranks, and all members call it with the same teams.
#pragma once

#include <symlane/detail/collectives/combine.h>
#include <symlane/detail/collectives/exchange.h>

namespace symlane::detail::coll {

// Teams that follow each other.
struct Teams {
  int first, count;
};

template <typename Coop, typename Types, typename Parts = Pieces>
struct TeamWork {
  const Channel<Coop>& channel;
  Exchange<Coop>& exchange;
  const symlaneCollectiveCall& call;
  const Reduction<Types>& reduction;
  bool bothHalves;
  Parts pieces;
  size_t at = 0;     // where the present chunk starts in each piece
  size_t pitch = 0;  // the room that it takes in staging

  SYMLANE_DEVICE int me() const { return channel.comm.rank; }
  SYMLANE_DEVICE int members() const { return channel.comm.lsaSize; }
  SYMLANE_DEVICE int onMyRail(int team) const { return team * members() + channel.comm.lsaRank; }

  // A team of one has nothing to exchange within itself.
  SYMLANE_DEVICE bool onlyRail() const { return members() == 1; }
  SYMLANE_DEVICE char* inputFor(int rank) const { return call.input.data + pieces.start(rank) + at; }

  // The size of this chunk of a rank's piece. Nothing moves once the ranks have disagreed.
  SYMLANE_DEVICE size_t size(int rank) const {
    const bool needed = bothHalves || gathers(call) || hasOutput(call, rank);
    return needed && exchange.agreed() ? clipped(at, pitch, pieces.size(rank)) : 0;
  }

  // Gives each LSA peer the pieces of the ranks on its rail. Returns a slot from each peer, with a piece for each team.
  SYMLANE_DEVICE Strided spreadInput(Teams teams) const {
    if (onlyRail()) return {};
    const Strided outboxes = exchange.lsaOutboxes(teams.count * pitch);
    const int ranks = teams.count * members();
    const bool sameForAll = pieces.stride == 0 && teams.count == 1 && call.kind != symlaneCollectiveReduce;
    const int steps = !hasInput(call, me()) ? 0 : sameForAll ? 1 : ranks;
    SYMLANE_NO_UNROLL
    for (int step = 1; step <= steps; step++) {
      const int place = (me() + step) % ranks, rank = teams.first * members() + place;
      const Strided to = sameForAll ? outboxes : only(outboxes.at(place % members()) + place / members() * pitch);
      reduction.contribute(channel.coop, inputFor(rank), to, size(rank));
    }
    return exchange.finishLsa(teams.count * pitch);
  }

  // Makes one piece of several versions: their reduction, or the one at `rootIndex`.
  SYMLANE_DEVICE void merge(Strided from, int rootIndex, char* to, size_t bytes, bool last) const {
    if (reduces(call)) {
      reduction.apply(channel.coop, from, only(to), bytes, reduction.step(from.count, last));
    } else {
      copy(channel.coop, from.at(rootIndex), only(to), bytes);
    }
  }

  // Writes this team's version of the piece of each team's rank on this rail to `outbox(team)`, if it `supplies` one.
  // Here and below, `inboxes` come from `spreadInput`.
  template <typename Outbox>
  SYMLANE_DEVICE void mergeInput(Teams teams, Strided inboxes, bool supplies, Outbox outbox) const {
    const auto bytesFor = [&](int team) { return supplies ? size(onMyRail(team)) : 0; };
    if (onlyRail() && reduction.op.scales == 0) {
      return copySideBySide(channel.lane(), teams.count, [&](int index) {
        const int team = teams.first + index;
        return Copy{outbox(team), inputFor(team), bytesFor(team)};
      });
    }
    SYMLANE_NO_UNROLL
    for (int index = 0; index < teams.count; index++) {
      const int team = teams.first + index;
      if (onlyRail()) {
        reduction.contribute(channel.coop, inputFor(team), only(outbox(team)), bytesFor(team));
      } else {
        merge(inboxes + index * pitch, call.root % members(), outbox(team), bytesFor(team), false);
      }
    }
  }

  // All-to-all: writes what each member has for each team's rank on this rail to `outbox(team)`, so that it can cross
  // in one put.
  template <typename Outbox>
  SYMLANE_DEVICE void bundleInput(Teams teams, Strided inboxes, Outbox outbox) const {
    copySideBySide(channel.lane(), teams.count * members(), [&](int place) {
      const int index = place / members(), member = place % members();
      char* const from = onlyRail() ? inputFor(teams.first + place) : inboxes.at(member) + index * pitch;
      return Copy{outbox(teams.first + index) + member * pitch, from, size(me())};
    });
  }

  // Takes the piece of each team's rank on this rail, if the team `wants` them, and brings all rails' to the outputs.
  SYMLANE_DEVICE void spreadOutput(Teams teams, bool wants, Strided railPieces) const {
    if (onlyRail()) {
      if (hasOutput(call, me()) && railPieces.first != call.output.data + pieces.start(teams.first) + at)
        collect(teams, railPieces.first, railPieces.step, 0);
      return;
    }
    Strided outboxes = exchange.lsaOutboxes(teams.count * pitch);
    if (isToRoot(call)) outboxes = only(outboxes.at(call.root % members()));
    SYMLANE_NO_UNROLL
    for (int index = 0; index < teams.count && wants; index++) {
      copy(channel.coop, railPieces.at(index), outboxes + index * pitch, size(onMyRail(teams.first + index)));
    }
    const Strided inboxes = exchange.finishLsa(teams.count * pitch);
    if (hasOutput(call, me())) collect(teams, inboxes.first, pitch, inboxes.step);
  }

  // Copies each rank's piece from an inbox to the output.
  SYMLANE_DEVICE void collect(Teams teams, char* inbox, size_t teamStride, size_t memberStride) const {
    const int first = teams.first * members(), ranks = teams.count * members();
    const auto piece = [&](int place) {
      char* const from = inbox + place / members() * teamStride + place % members() * memberStride;
      return Copy{call.output.data + pieces.start(first + place) + at, from, size(first + place)};
    };
    if (teams.count > 1 && call.bias == nullptr) return copySideBySide(channel.lane(), ranks, piece);
    SYMLANE_NO_UNROLL
    for (int place = 0; place < ranks; place++) {
      const Copy one = piece(place);
      if (call.bias == nullptr) {
        copy(channel.coop, one.from, only(one.to), one.bytes);
      } else {
        // The spare chunk is free once its piece has been spread.
        reduction.addBias(channel.coop, call, one.from, pieces.start(first + place) + at, one.bytes, channel.spare());
      }
    }
  }
};

}  // namespace symlane::detail::coll
