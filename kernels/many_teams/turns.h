// Large calls among many teams. Each byte goes straight to the team that needs it, but a turn serves only one group of
// teams, so that messages keep their size however many teams there are.
//
// Of G groups, g and h meet in the rounds r where g + h = r modulo G. So from round h on, group h meets all groups in
// their order, which is what a reduction needs: it starts its chunks h rounds late, and adds to them as it goes. A
// round has a turn for each half of the call (see staged.h), and the second half runs a chunk behind the first.
//
// Turns alternate between two inboxes, and one is sent before the one before it is received. A rank that has finished
// with an inbox gives a credit to those who write it next. Its first use needs none, since the call opened with a pass.
//
// In place is safe: two groups swap the same chunk in the same turn, and a finished chunk has had all its inputs.
#pragma once

#include <symlane/detail/collectives/team_work.h>
#include "accumulate.h"
#include "port.h"

namespace symlane::detail::coll {

// Pieces of which the ranks of one team may have none.
struct PiecesAround {
  size_t stride, bytes, end;
  int idleRank, idleRanks;  // the first, and how many

  SYMLANE_DEVICE size_t start(int rank) const {
    return size_t(rank < idleRank + idleRanks ? rank : rank - idleRanks) * stride;
  }
  SYMLANE_DEVICE size_t size(int rank) const {
    return rank >= idleRank && rank < idleRank + idleRanks ? 0 : clipped(start(rank), bytes, end);
  }
};

template <typename Coop, typename Types>
class Turns {
 public:
  using Work = TeamWork<Coop, Types, PiecesAround>;

  // The pieces are not empty.
  SYMLANE_DEVICE Turns(Work& work, const Port<Coop>& port)
      : channel_(work.channel), call_(work.call), work_(work), port_(port) {
    const symlaneCollectivesHandle& handle = channel_.handle;
    const uint32_t perTeam = transposes() ? work.members() : 1;
    const size_t most =
        least(handle.chunkBytes, size_t{handle.turnBytes / perTeam} / SYMLANE_STAGE_UNIT * SYMLANE_STAGE_UNIT);
    const size_t chunks = (work.pieces.bytes + most - 1) / most;
    const auto pitch = uint32_t(wholeUnits((work.pieces.bytes + chunks - 1) / chunks));
    work.pitch = pitch;
    slot_ = perTeam * pitch;
    const uint32_t inTeam = work.onlyRail() ? UINT32_MAX : handle.areaBytes / (work.members() * pitch);
    const int widest = int(least(handle.turnBytes / slot_, inTeam));
    groups_ = (port.teams() + widest - 1) / widest;
    width_ = (port.teams() + groups_ - 1) / groups_;
    rounds_ = int64_t((work.pieces.bytes + pitch - 1) / pitch) * groups_;
  }

  SYMLANE_DEVICE void run() {
    const int64_t rounds = rounds_ + lateness(groups_ - 1), turns = work_.bothHalves ? 2 * (rounds + groups_) : rounds;
    SYMLANE_NO_UNROLL
    for (int64_t turn = -1; turn < turns && work_.exchange.agreed(); turn++) {
      send(turn + 1);
      if (turn >= 0) receive(turn);
      if (turn >= 0) giveCredits(turn + 2);
    }
    // The program may end after this call.
    port_.awaitSent(port_.mark());
  }

 private:
  // What this rank sends in a turn, or what it receives.
  struct Leg {
    Teams peers;  // none if there is nothing
    int idle;     // one of them that has no part in it, or negative
    bool spreads;
    size_t chunk;
  };

  SYMLANE_DEVICE bool transposes() const { return call_.kind == symlaneCollectiveAllToAll; }
  SYMLANE_DEVICE int lateness(int group) const { return reduces(call_) ? group : 0; }
  SYMLANE_DEVICE int64_t roundOf(int64_t turn) const { return work_.bothHalves ? turn / 2 : turn; }
  SYMLANE_DEVICE bool spreads(int64_t turn) const { return work_.bothHalves ? turn % 2 == 1 : gathers(call_); }

  // Counted from the first in which its half of the call has anything to do.
  SYMLANE_DEVICE int64_t roundInHalf(int64_t turn) const {
    return roundOf(turn) - (work_.bothHalves && spreads(turn) ? groups_ : 0);
  }
  SYMLANE_DEVICE bool needsCredit(int64_t turn) const { return roundInHalf(turn) >= (work_.bothHalves ? 1 : 2); }

  // Both ends of a message, and all members of their teams, come to the same answer.
  SYMLANE_DEVICE Leg legOf(int64_t turn, bool sends) const {
    const int ours = port_.ourTeam(), ourGroup = ours / width_, root = call_.root / work_.members();
    const int group = int((roundOf(turn) + groups_ - ourGroup) % groups_), first = group * width_;
    const bool spreading = spreads(turn), inCharge = sends == spreading;
    const int64_t round = roundInHalf(turn) - lateness(inCharge ? ourGroup : group);
    const int idle = work_.pieces.idleRanks == 0 ? -1 : root;
    Leg leg{{first, min(width_, port_.teams() - first)}, inCharge ? -1 : idle, spreading, size_t(round / groups_)};
    bool exists = round >= 0 && round < rounds_ && !(inCharge && ours == idle);
    // The root's team is then the only one at the other end from those in charge.
    if (spreading ? isToRoot(call_) : isFromRoot(call_)) {
      exists = exists && (inCharge ? root / width_ == group : ours == root);
      if (inCharge) leg.peers = {root, 1};
    }
    if (!exists) leg.peers.count = 0;
    return leg;
  }

  // The team to exchange a message with, or negative. Each rank starts at another, so that they do not all pick one.
  SYMLANE_DEVICE int peerOf(const Leg& leg, int index) const {
    const int team = leg.peers.first + (port_.ourTeam() + index) % leg.peers.count;
    return team == port_.ourTeam() || team == leg.idle ? -1 : team;
  }

  SYMLANE_DEVICE void await(const Leg& leg, int signal) const {
    port_.await(leg.peers.count, signal, [&](int index) { return peerOf(leg, index); });
  }

  // Two inboxes and two outboxes, with a slot for each team of a group.
  SYMLANE_DEVICE size_t slot(int box, int team) const {
    return port_.turnRoom() + size_t(box) * channel_.handle.turnBytes + size_t(team % width_) * slot_;
  }

  // After those come two finished chunks, since one may be made while the other is spread, and the partial results.
  SYMLANE_DEVICE char* kept(size_t index) const {
    return channel_.local(slot(4, 0) + index * channel_.handle.chunkBytes);
  }
  static_assert(2 + kWidening == SYMLANE_KEPT_CHUNKS);

  SYMLANE_DEVICE void send(int64_t turn) {
    const Leg leg = legOf(turn, true);
    if (leg.peers.count == 0) return;
    // Our own outboxes alternate with the turns that we use.
    if (sends_ >= 2) port_.awaitSent(olderMark_);
    await(needsCredit(turn) ? leg : Leg{}, kCreditSignal);
    if (!work_.exchange.agreed()) return;

    work_.at = leg.chunk * work_.pitch;
    const int inbox = int(turn % 2), outbox = 2 + int(sends_++ % 2);
    const auto message = [&](int team) {
      const size_t bytes = transposes() ? slot_ : work_.size(leg.spreads ? work_.me() : work_.onMyRail(team));
      return RailMessage{team, slot(inbox, port_.ourTeam()), slot(outbox, leg.spreads ? 0 : team), bytes};
    };
    const auto place = [&](int team) { return port_.outbox(message(team)); };
    if (!leg.spreads) {
      const Strided inboxes = work_.spreadInput(leg.peers);
      transposes() ? work_.bundleInput(leg.peers, inboxes, place) : work_.mergeInput(leg.peers, inboxes, true, place);
    } else {
      // All that take the wire share one copy.
      char* const piece = work_.bothHalves ? kept(leg.chunk % 2) : call_.input.data + work_.at;
      const size_t bytes = work_.size(work_.me());
      copy(channel_.coop, piece, only(Wire<Coop>(channel_).at(slot(outbox, 0))), bytes);
      SYMLANE_NO_UNROLL
      for (int team = leg.peers.first; team < leg.peers.first + leg.peers.count; team++) {
        if (!port_.takesWire(team)) copy(channel_.coop, piece, only(place(team)), bytes);
      }
    }
    if (!work_.exchange.agreed()) return;
    port_.send(leg.peers.count, kTurnSignal + inbox, [&](int index) {
      const int team = peerOf(leg, index);
      return team < 0 ? RailMessage{-1, 0, 0, 0} : message(team);
    });
    olderMark_ = newerMark_;
    newerMark_ = port_.mark();
  }

  SYMLANE_DEVICE void receive(int64_t turn) const {
    // A step counts if any rank has a part in it.
    const int64_t round = roundInHalf(turn);
    if (round >= 0 && round < rounds_ + lateness(groups_ - 1)) work_.exchange.countStep();
    const Leg leg = legOf(turn, false);
    if (leg.peers.count == 0) return;
    const int inbox = int(turn % 2);
    await(leg, kTurnSignal + inbox);
    work_.at = leg.chunk * work_.pitch;
    const size_t mine = work_.size(work_.me());
    if (channel_.isPinned) {
      copySideBySide(channel_.lane(), leg.peers.count, [&](int index) {
        const int team = leg.peers.first + index;
        // Whole units, which the bus carries best.
        const size_t bytes = transposes() ? slot_ : wholeUnits(leg.spreads ? work_.size(work_.onMyRail(team)) : mine);
        const size_t at = slot(inbox, team);
        return Copy{channel_.local(at), port_.arrival(team, at), port_.takesWire(team) ? bytes : 0};
      });
      gin::gather(channel_.coop);
    }

    const Strided slots{channel_.local(slot(inbox, leg.peers.first)), slot_, leg.peers.count};
    if (transposes()) {
      work_.collect(leg.peers, slots.first, slots.step, work_.pitch);
    } else if (leg.spreads) {
      work_.spreadOutput(leg.peers, true, slots);
    } else {
      mergePiece(leg, slots, mine);
    }
    channel_.coop.sync();
  }

  SYMLANE_DEVICE void mergePiece(const Leg& leg, Strided slots, size_t bytes) const {
    char *const output = call_.output.data + work_.at, *const piece = kept(leg.chunk % 2);
    if (!reduces(call_) || groups_ == 1) return work_.merge(slots, 0, work_.bothHalves ? piece : output, bytes, true);
    const bool isLast = leg.peers.first + leg.peers.count == port_.teams();
    const Instalment next{slots, kept(2), isLast ? piece : nullptr, bytes, leg.peers.first == 0};
    accumulate(work_.reduction.types, channel_.lane(), next, work_.reduction.step(port_.teams(), true));
    if (!isLast || work_.bothHalves) return;
    channel_.coop.sync();
    copy(channel_.coop, piece, only(output), bytes);
  }

  // Credits may overtake each other, since a later one says all that an earlier one does.
  SYMLANE_DEVICE void giveCredits(int64_t turn) const {
    const Leg leg = legOf(turn, false);
    if (leg.peers.count == 0 || !needsCredit(turn) || !work_.exchange.agreed()) return;
    port_.send(leg.peers.count, kCreditSignal, [&](int index) { return RailMessage{peerOf(leg, index), 0, 0, 0}; });
  }

  const Channel<Coop>& channel_;
  const symlaneCollectiveCall& call_;
  Work& work_;
  Port<Coop> port_;
  uint32_t slot_;
  int groups_, width_;
  int64_t rounds_;  // that each group takes to serve its chunks
  uint64_t sends_ = 0, olderMark_ = 0, newerMark_ = 0;
};

}  // namespace symlane::detail::coll
