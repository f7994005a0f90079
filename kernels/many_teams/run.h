// A collective among more teams than one round should reach. docs/across-teams.md gives the counts.
//
// It has the two halves of staged.h. If its blocks are small, each half is a pass. Otherwise an empty pass compares the
// calls, and the data moves in turns.
//
// Users' kernels go without: it would double their time to compile, and quadruple their stack.
#pragma once

#include "pass.h"
#include "turns.h"

namespace symlane::detail::coll {

template <typename Coop, typename Types>
class ManyTeams {
 public:
  SYMLANE_DEVICE ManyTeams(const Channel<Coop>& channel, Exchange<Coop>& exchange, const symlaneCollectiveCall& call,
                           const Reduction<Types>& reduction)
      : channel_(channel),
        call_(call),
        work_{channel, exchange, call, reduction, false, {}},
        port_(channel, exchange),
        pass_(channel, exchange, port_) {}

  SYMLANE_DEVICE void run(symlaneForm form) {
    const bool inPasses = plan(form);
    Half half = !inPasses ? kNeither : gathers(call_) ? kSpreading : kMerging;
    // A loop, so that there is one copy of the pass.
    SYMLANE_NO_UNROLL
    for (bool isFirst = true; work_.exchange.agreed(); isFirst = false, half = kSpreading) {
      const Cargo cargo = cargoOf(half);
      load(half, cargo);
      pass_.run(cargo, isFirst);
      unload(half, cargo);
      if (half != kMerging || !work_.bothHalves) break;
    }
    if (!inPasses && work_.exchange.agreed()) Turns<Coop, Types>(work_, port_).run();
  }

 private:
  // The half of the call that a pass carries.
  enum Half { kNeither, kMerging, kSpreading };

  SYMLANE_DEVICE Teams all() const { return {0, port_.teams()}; }
  SYMLANE_DEVICE int rootTeam() const { return call_.root / work_.members(); }
  SYMLANE_DEVICE bool isOneShot() const { return hasShares() && !work_.bothHalves; }
  SYMLANE_DEVICE bool transposes() const { return call_.kind == symlaneCollectiveAllToAll; }
  SYMLANE_DEVICE bool hasShares() const {
    return isOneOf<symlaneCollectiveAllReduce, symlaneCollectiveBroadcast, symlaneCollectiveReduce>(call_);
  }
  SYMLANE_DEVICE size_t blockBytes() const { return transposes() ? work_.members() * work_.pitch : work_.pitch; }

  SYMLANE_DEVICE Cargo cargoOf(Half half) const {
    const bool hasOneBlock = isOneShot() || half != kMerging, toRoot = hasOneBlock && isToRoot(call_);
    // Only the root's rail has a use for the whole of a reduce.
    const bool isEmpty = half == kNeither || (isOneShot() && toRoot && work_.onMyRail(rootTeam()) != call_.root);
    return {isEmpty ? 0 : uint32_t(blockBytes()), hasOneBlock && !toRoot,
            half == kMerging && isFromRoot(call_) ? rootTeam() : -1, toRoot ? rootTeam() : -1};
  }

  SYMLANE_DEVICE void load(Half half, Cargo cargo) const {
    const auto block = [&](int team) { return pass_.blockFor(team, cargo); };
    if (half == kSpreading) {
      char* const piece = work_.bothHalves ? channel_.spare() : call_.input.data;
      return copy(channel_.coop, piece, only(block(rootTeam())), work_.size(work_.me()));
    }
    // Even with no data, the round within the team compares its calls.
    const Teams teams = half == kNeither ? Teams{} : isOneShot() ? Teams{rootTeam(), 1} : all();
    const Strided inboxes = work_.spreadInput(teams);
    if (half == kNeither) return;
    if (transposes()) return work_.bundleInput(teams, inboxes, block);
    work_.mergeInput(teams, inboxes, reduces(call_) || port_.ourTeam() == rootTeam(), block);
  }

  SYMLANE_DEVICE void unload(Half half, Cargo cargo) const {
    const Strided blocks = pass_.blocks(cargo);
    if (half == kNeither) return;
    if (half == kSpreading)
      return work_.spreadOutput(all(), cargo.onlyTo < 0 || cargo.onlyTo == port_.ourTeam(), blocks);
    if (transposes()) return work_.collect(all(), blocks.first, blocks.step, work_.pitch);
    char* const piece = work_.bothHalves ? channel_.spare() : call_.output.data;
    work_.merge(blocks, rootTeam(), piece, work_.size(work_.me()), true);
    channel_.coop.sync();
  }

  // Cuts the call into pieces, and tells whether passes can carry them. One-shot stays only if they can, since it
  // multiplies the bytes by the number of teams.
  SYMLANE_DEVICE bool plan(symlaneForm form) {
    const int ranks = channel_.comm.nRanks, members = work_.members();
    if (!hasShares()) return cut({call_.stride, call_.bytes, SIZE_MAX}, ranks);
    if (form != symlaneFormTwoShot && cut({0, call_.bytes, SIZE_MAX}, members)) return true;
    work_.bothHalves = true;
    const size_t share = wholePacks((call_.bytes + ranks - 1) / ranks);
    if (cut({share, share, call_.bytes}, ranks)) return true;
    // The root's team has all of the data to send or to receive, so it takes no share.
    const int idle = call_.kind == symlaneCollectiveAllReduce ? 0 : members;
    const size_t large = shares(call_.bytes, ranks - idle).bytes;
    work_.pieces = {large, large, call_.bytes, call_.root / members * members, idle};
    return false;
  }

  // An LSA inbox must hold `inInbox` of the pieces.
  SYMLANE_DEVICE bool cut(Pieces pieces, int inInbox) {
    work_.pieces = {pieces.stride, pieces.bytes, pieces.end, 0, 0};
    work_.pitch = wholePacks(pieces.bytes);
    return work_.pitch <= channel_.handle.chunkBytes && blockBytes() <= pass_.largestBlock() &&
           (work_.onlyRail() || inInbox * work_.pitch <= channel_.handle.areaBytes);
  }

  const Channel<Coop>& channel_;
  const symlaneCollectiveCall& call_;
  TeamWork<Coop, Types, PiecesAround> work_;
  Port<Coop> port_;
  Pass<Coop> pass_;
};

// The group must synchronise before it next uses the channel or the output.
template <typename Coop, typename Types>
SYMLANE_DEVICE void runAmongManyTeams(const Channel<Coop>& channel, const symlaneSignature& signature, symlaneForm form,
                                      const symlaneCollectiveCall& call, const Reduction<Types>& reduction) {
  Exchange<Coop> exchange(channel, signature);
  if (exchange.agreed()) ManyTeams<Coop, Types>(channel, exchange, call, reduction).run(form);
}

}  // namespace symlane::detail::coll
