// Rounds of data through a channel's staging: within the LSA team by stores, and along the rail by GIN.
//
// Every round hears from every member, and rounds alternate between two halves. So nobody writes a half before its
// reader has begun the round in between, which that reader does only when it has finished with the half.
//
// The first round of each kind also compares the ranks' calls. A rank passes data on only after those that it came from
// have agreed, so one round of each kind covers all ranks. After a disagreement rounds do nothing.
#pragma once

#include <symlane/detail/collectives/rail.h>

namespace symlane::detail::coll {

template <typename Coop>
class Exchange {
 public:
  // The barrier comes before the session opens, so that its load and the request for the channel are one trip to
  // memory.
  SYMLANE_DEVICE Exchange(const Channel<Coop>& channel, const symlaneSignature& signature)
      : channel_(channel),
        session_(channel, signature),
        barrier_(channel.coop, channel.comm, ncclTeamLsa(channel.comm), channel.part(channel.handle.barrier),
                 channel.index, false, {}),
        agreed_(session_.open()),
        lsaHalf_(session_.lsaArea()),
        railRounds_(session_.state()->railRounds) {
    barrier_.catchUp(session_.barrierEpoch(), SessionState::kBarrierMask);
    if (agreed_) session_.tellTeam();
  }

  // The first sync keeps the stores behind every thread's loads; the caller's closing one puts them before the next.
  SYMLANE_DEVICE ~Exchange() {
    channel_.coop.sync();
    if (channel_.leads()) session_.state()->railRounds = railRounds_;
    barrier_.close(channel_.coop);
    session_.close(session_.llEpoch(), lsaHalf_, barrier_.epoch());
  }

  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  // False once it is known that the call cannot go on. The communicator has then failed.
  SYMLANE_DEVICE bool agreed() const { return agreed_; }

  // This rank's slot in the inbox of each LSA peer, for the round under way.
  SYMLANE_DEVICE Strided lsaOutboxes(size_t slotBytes) const {
    return channel_.atAll(area(kLsaInbox, lsaHalf_) + channel_.comm.lsaRank * slotBytes);
  }

  // Ends the round. Returns what each LSA peer wrote.
  SYMLANE_DEVICE Strided finishLsa(size_t slotBytes) {
    const Strided inboxes{channel_.local(area(kLsaInbox, lsaHalf_)), slotBytes, channel_.comm.lsaSize};
    if (!agreed_) return inboxes;
    barrier_.arrive(channel_.coop, true);
    // Before the wait, since a peer that makes another call may never arrive.
    const bool agrees = heardTeam_ || session_.hearTeam(), arrived = awaitTeam();
    if (!heardTeam_) agreed_ = !syncAny(channel_.coop, !agrees || !arrived);
    heardTeam_ = true;
    lsaHalf_ ^= 1;
    return inboxes;
  }

  // The round under way. Each of its slots has room for a chunk from each member of a team.
  SYMLANE_DEVICE Rail<Coop> rail() const {
    return {channel_, area(kRailInbox, railRounds_), area(kRailOutbox, railRounds_)};
  }

  // Ends the round: team t gets `bytesFor(t)` from its outbox, and sends `bytesFrom(t)`. Returns what each team sent. A
  // peer's signal in the next round proves that this round's put has arrived, which frees the outbox in time.
  template <typename BytesFor, typename BytesFrom>
  SYMLANE_DEVICE Strided finishRail(bool sameForAll, bool isLast, BytesFor bytesFor, BytesFrom bytesFrom) {
    const Rail<Coop> round = rail();
    const Strided inboxes = round.inboxes();
    if (!agreed_) return inboxes;
    // One signal for each half, or a quick peer's next round could pass for a slow peer's present one.
    const auto signal = ncclGinSignal_t(channel_.handle.signal0 + 2 * channel_.index + railRounds_ % 2);
    const uint64_t count = (railRounds_ / 2 + 1) * (inboxes.count - 1);
    const symlaneSignature ours = session_.signature(uint8_t(++railRounds_));
    round.send(ours, sameForAll, bytesFor, signal);
    if (isLast) round.awaitSent();

    bool agrees = !channel_.leads() || awaitRail(round, signal, count, ours);
    // This passes what the leader acquired on to the rest.
    channel_.coop.sync();
    round.fetch(bytesFrom);
    const Lane lane = channel_.lane();
    SYMLANE_NO_UNROLL
    for (int team = lane.index; team < inboxes.count && agrees; team += lane.count) {
      agrees = team == round.ourTeam() || session_.hear(round.rankIn(team), round.signatureOf(inboxes.at(team)), ours);
    }
    agreed_ = !syncAny(channel_.coop, !agrees);
    return inboxes;
  }

  // Many teams take steps of their own along the rail, in the staging that follows the LSA inboxes.
  SYMLANE_DEVICE size_t railStaging() const { return area(kRailInbox, 0); }
  SYMLANE_DEVICE const Session<Coop>& session() const { return session_; }
  SYMLANE_DEVICE void countStep() { railRounds_++; }

  // Synchronises the group. The call goes on only if every thread says that it can.
  SYMLANE_DEVICE void conclude(bool canGoOn) { agreed_ = !syncAny(channel_.coop, !canGoOn || !agreed_); }

 private:
  enum Area { kLsaInbox, kRailInbox, kRailOutbox };

  SYMLANE_DEVICE bool awaitTeam() const {
    const auto asCall = [&](Awaited what) { return session_.awaited(what.detail); };
    return barrier_.wait(channel_.coop, true, NoDeadline(), asCall) == ncclSuccess;
  }

  // The signal only counts the puts. So a wait that lasts names a peer whose signature is missing, until that comes.
  SYMLANE_DEVICE bool awaitRail(const Rail<Coop>& round, ncclGinSignal_t signal, uint64_t count,
                                symlaneSignature ours) const {
    bool done = false;
    SYMLANE_NO_UNROLL
    for (int team = 0; team <= round.teams() && !done; team++) {
      const int peer = team < round.teams() ? round.rankIn(team) : -1;
      if (peer == channel_.comm.rank) continue;
      uint32_t spins = 0;
      const auto movesOn = [&](uint64_t& seen) {
        done = (seen = round.read(signal)) >= count;
        return done || (peer >= 0 && ++spins % platform::kSpinsPerBurst == 0 &&
                        haveSameTags(ours, loadSignature(round.signatureOf(round.arrival(team)))));
      };
      if (waitUntil(channel_.comm.watch, session_.awaited(peer), count, movesOn) != ncclSuccess) return false;
    }
    return true;
  }

  SYMLANE_DEVICE size_t area(Area kind, uint64_t round) const {
    const symlaneCollectivesHandle& handle = channel_.handle;
    return channel_.staging() + handle.spareOffset + handle.chunkBytes +
           (2 * size_t(kind) + round % 2) * handle.areaBytes;
  }

  const Channel<Coop>& channel_;
  Session<Coop> session_;
  LsaBarrier barrier_;
  bool agreed_, heardTeam_ = false;
  uint32_t lsaHalf_;
  uint64_t railRounds_;
};

}  // namespace symlane::detail::coll
