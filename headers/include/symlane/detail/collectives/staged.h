// The forms that go through staging, a chunk at a time. They work on any memory and across teams.
//
// Each collective is made of two halves. `scatter` brings every rank's version of a piece to the rank in charge of it,
// first within the team and then along the rail; `gather` spreads the pieces the other way round. So a byte crosses
// between two teams once in each half. One-shot is `scatter` alone, with every rank in charge of everything.
//
// In place is safe: a chunk of the input is in staging, behind a barrier, before that chunk of the output is written.
#pragma once

#include <symlane/detail/collectives/combine.h>
#include <symlane/detail/collectives/exchange.h>

namespace symlane::detail::coll {

template <typename Coop, typename Types>
class Staged {
 public:
  SYMLANE_DEVICE Staged(const Channel<Coop>& channel, Exchange<Coop>& exchange, const symlaneCollectiveCall& call,
                        const Reduction<Types>& reduction, symlaneForm form)
      : channel_(channel),
        exchange_(exchange),
        call_(call),
        reduction_(reduction),
        members_(channel.comm.lsaSize),
        teams_(channel.oneTeam() ? 1 : channel.comm.nRanks / members_),
        team_(channel.comm.rank / members_) {
    const bool hasPieces = inputStride(call) != 0 || gathers(call);
    bothHalves_ = !hasPieces && form == symlaneFormTwoShot;
    pieces_ = bothHalves_ ? shares(call.bytes, channel.comm.nRanks)
                          : Pieces{hasPieces ? call.stride : 0, call.bytes, SIZE_MAX};
  }

  // An empty call has one chunk too, whose rounds compare the calls.
  SYMLANE_DEVICE void run() {
    SYMLANE_NO_UNROLL
    for (at_ = 0; exchange_.agreed() && (at_ < pieces_.bytes || at_ == 0); at_ += channel_.handle.chunkBytes)
      runChunk();
  }

  // By itself, this is all of a call that has one chunk.
  SYMLANE_DEVICE void runChunk() {
    pitch_ = wholeUnits(least(channel_.handle.chunkBytes, pieces_.bytes - at_));
    if (call_.kind == symlaneCollectiveAllToAll) return transpose();
    if (!gathers(call_)) scatter(bothHalves_ ? exchange_.spare() : call_.output.data + at_);
    if (bothHalves_) channel_.coop.sync();
    if (bothHalves_ || gathers(call_)) gather(bothHalves_ ? exchange_.spare() : call_.input.data + at_);
  }

 private:
  SYMLANE_DEVICE int me() const { return channel_.comm.rank; }
  SYMLANE_DEVICE int onMyRail(int team) const { return team * members_ + channel_.comm.lsaRank; }

  SYMLANE_DEVICE bool isLastChunk() const { return at_ + channel_.handle.chunkBytes >= pieces_.bytes; }

  // A team of one has nothing to exchange within itself.
  SYMLANE_DEVICE bool onlyRail() const { return members_ == 1 && !channel_.oneTeam(); }
  SYMLANE_DEVICE char* inputFor(int rank) const { return call_.input.data + pieces_.start(rank) + at_; }

  // The size of this chunk of a rank's piece. Nothing moves once the ranks have disagreed.
  SYMLANE_DEVICE size_t size(int rank) const {
    const bool needed = bothHalves_ || gathers(call_) || hasOutput(call_, rank);
    return needed && exchange_.agreed() ? clipped(at_, pitch_, pieces_.size(rank)) : 0;
  }

  // Gives each LSA peer the pieces of the ranks on its rail. Returns a slot from each peer, with a piece for each team.
  SYMLANE_DEVICE Strided spreadInput() {
    const Strided outboxes = exchange_.lsaOutboxes(teams_ * pitch_);
    const int ranks = channel_.comm.nRanks;
    const bool sameForAll = pieces_.stride == 0 && teams_ == 1 && call_.kind != symlaneCollectiveReduce;
    const int steps = !hasInput(call_, me()) ? 0 : sameForAll ? 1 : ranks;
    SYMLANE_NO_UNROLL
    for (int step = 1; step <= steps; step++) {
      const int rank = (me() + step) % ranks;
      const Strided to = sameForAll ? outboxes : only(outboxes.at(rank % members_) + rank / members_ * pitch_);
      reduction_.contribute(channel_.coop, inputFor(rank), to, size(rank));
    }
    return exchange_.finishLsa(teams_ * pitch_);
  }

  // Makes one piece of several versions: their reduction, or the one at `rootIndex`.
  SYMLANE_DEVICE void merge(Strided from, int rootIndex, char* to, size_t bytes, bool last) const {
    if (reduces(call_)) {
      reduction_.apply(channel_.coop, from, only(to), bytes, reduction_.step(from.count, last));
    } else {
      copy(channel_.coop, from.at(rootIndex), only(to), bytes);
    }
  }

  SYMLANE_DEVICE void scatter(char* myPiece) {
    const Strided inboxes = onlyRail() ? Strided{} : spreadInput();
    const auto supplies = [&](int team) { return reduces(call_) || team == call_.root / members_; };
    const auto bytesFor = [&](int team) { return supplies(team_) ? size(onMyRail(team)) : 0; };
    const bool copies = onlyRail() && reduction_.op.scales == 0;
    if (copies) {
      copySideBySide(channel_.lane(), teams_,
                     [&](int team) { return Copy{exchange_.rail().outbox(team), inputFor(team), bytesFor(team)}; });
    }
    SYMLANE_NO_UNROLL
    for (int team = 0; team < teams_ && !copies; team++) {
      char* const to = teams_ == 1 ? myPiece : exchange_.rail().outbox(team);
      if (onlyRail()) {
        reduction_.contribute(channel_.coop, inputFor(team), only(to), bytesFor(team));
      } else {
        merge(inboxes + team * pitch_, call_.root % members_, to, bytesFor(team), teams_ == 1);
      }
    }
    if (teams_ == 1) return;
    const Strided partials = exchange_.finishRail(false, isLastChunk() && !bothHalves_, bytesFor,
                                                  [&](int team) { return supplies(team) ? size(me()) : 0; });
    merge(partials, call_.root / members_, myPiece, size(me()), true);
  }

  SYMLANE_DEVICE void gather(char* myPiece) {
    const bool toRootAlone = isToRoot(call_);
    const auto wants = [&](int team) {
      if (onlyRail() && isFromRoot(call_)) return team != call_.root;
      return !toRootAlone || team == call_.root / members_;
    };
    Strided railPieces = only(myPiece);
    if (teams_ > 1) {
      exchange_.rail().fillAll(myPiece, size(me()));
      railPieces = exchange_.finishRail(
          true, isLastChunk(), [&](int team) { return wants(team) ? size(me()) : 0; },
          [&](int team) { return wants(team_) ? size(onMyRail(team)) : 0; });
    }
    if (onlyRail()) {
      // The root of a broadcast has all pieces in its input.
      if (isFromRoot(call_) && me() == call_.root) railPieces = {inputFor(0), pieces_.stride, teams_};
      if (hasOutput(call_, me()) && railPieces.first != call_.output.data + at_)
        collect(railPieces.first, railPieces.step, 0);
      return;
    }

    Strided outboxes = exchange_.lsaOutboxes(teams_ * pitch_);
    if (toRootAlone) outboxes = only(outboxes.at(call_.root % members_));
    SYMLANE_NO_UNROLL
    for (int team = 0; team < teams_ && wants(team_); team++) {
      copy(channel_.coop, railPieces.at(team), outboxes + team * pitch_, size(onMyRail(team)));
    }
    const Strided inboxes = exchange_.finishLsa(teams_ * pitch_);
    if (hasOutput(call_, me())) collect(inboxes.first, pitch_, inboxes.step);
  }

  // All-to-all. What this team has for a rank of another crosses in one put, from the member on that rank's rail.
  SYMLANE_DEVICE void transpose() {
    Strided inboxes = onlyRail() ? Strided{} : spreadInput();
    if (teams_ > 1) {
      copySideBySide(channel_.lane(), channel_.comm.nRanks, [&](int place) {
        char* const from = onlyRail() ? inputFor(place) : inboxes.at(place % members_) + place / members_ * pitch_;
        return Copy{exchange_.rail().outbox(place / members_) + place % members_ * pitch_, from, size(me())};
      });
      const auto bytes = [&](int /*team*/) { return members_ * pitch_; };
      inboxes = exchange_.finishRail(false, isLastChunk(), bytes, bytes);
    }
    collect(inboxes.first, inboxes.step, pitch_);
  }

  // Copies every rank's piece from an inbox to the output.
  SYMLANE_DEVICE void collect(char* inbox, size_t teamStride, size_t memberStride) const {
    const auto piece = [&](int rank) {
      char* const from = inbox + rank / members_ * teamStride + rank % members_ * memberStride;
      return Copy{call_.output.data + pieces_.start(rank) + at_, from, size(rank)};
    };
    if (teams_ > 1 && call_.bias == nullptr) return copySideBySide(channel_.lane(), channel_.comm.nRanks, piece);
    SYMLANE_NO_UNROLL
    for (int rank = 0; rank < channel_.comm.nRanks; rank++) {
      const Copy one = piece(rank);
      if (call_.bias == nullptr) {
        copy(channel_.coop, one.from, only(one.to), one.bytes);
      } else {
        combineWithBias(one.from, pieces_.start(rank) + at_, one.bytes);
      }
    }
  }

  // The thread that writes an element has read its bias, so the two may be one buffer.
  SYMLANE_DEVICE void combineWithBias(char* result, size_t at, size_t bytes) const {
    char* bias = call_.bias + at;
    // Sources must be aligned alike. The spare chunk is free once its piece has been spread.
    const bool staged = reinterpret_cast<uintptr_t>(bias) % kPackBytes != 0;
    if (staged) {
      copy(channel_.coop, bias, only(exchange_.spare()), bytes);
      channel_.coop.sync();
      bias = exchange_.spare();
    }
    const ncclRedOp_t op = reduction_.op.op == ncclAvg ? ncclSum : reduction_.op.op;
    const Strided both{result, reinterpret_cast<uintptr_t>(bias) - reinterpret_cast<uintptr_t>(result), 2};
    reduction_.apply(channel_.coop, both, only(call_.output.data + at), bytes, {op, Arithmetic::kNothing, 0});
    if (staged) channel_.coop.sync();
  }

  const Channel<Coop>& channel_;
  Exchange<Coop>& exchange_;
  const symlaneCollectiveCall& call_;
  const Reduction<Types>& reduction_;
  int members_, teams_, team_;
  bool bothHalves_;
  Pieces pieces_;
  size_t at_ = 0;     // where the present chunk starts in each piece
  size_t pitch_ = 0;  // the room that it takes in staging
};

}  // namespace symlane::detail::coll
