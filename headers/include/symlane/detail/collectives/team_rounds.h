// Rounds of data through a channel's staging within the LSA team. A round is stores, and then a barrier.
//
// Rounds take turns with three areas. What a round has written may be read until the reader arrives in the round after
// next, and so while the next barrier is under way. Nobody writes that area again before it has seen that arrival.
// Two areas are enough for a reader that has finished before it next arrives.
//
// The first round also compares the ranks' calls. After a disagreement there must be no more.
#pragma once

#include <symlane/detail/collectives/session.h>

namespace symlane::detail::coll {

template <typename Coop, uint32_t kAreas = 3>
class TeamRounds {
 public:
  // The barrier comes before the session opens, so that its load and the request for the channel are one trip to
  // memory.
  SYMLANE_DEVICE TeamRounds(const Channel<Coop>& channel, const symlaneSignature& signature)
      : channel_(channel),
        session_(channel, signature),
        barrier_(channel.coop, channel.comm, ncclTeamLsa(channel.comm), channel.part(channel.handle.barrier),
                 channel.index, false, {}),
        agreed_(session_.open()),
        area_(session_.lsaArea()) {
    barrier_.catchUp(session_.barrierEpoch(), SessionState::kBarrierMask);
    if (agreed_) session_.tellTeam();
  }

  // The first sync keeps the stores behind every thread's loads; the caller's closing one puts them before the next.
  SYMLANE_DEVICE ~TeamRounds() {
    channel_.coop.sync();
    barrier_.close(channel_.coop);
    session_.close(session_.llEpoch(), area_, barrier_.epoch());
  }

  TeamRounds(const TeamRounds&) = delete;
  TeamRounds& operator=(const TeamRounds&) = delete;

  SYMLANE_DEVICE const Session<Coop>& session() const { return session_; }

  // False once it is known that the call cannot go on. The communicator has then failed.
  SYMLANE_DEVICE bool agreed() const { return agreed_; }

  // How far past the first area lie those of the round under way, and of the one that ended last.
  SYMLANE_DEVICE uint32_t current() const { return area_ * channel_.handle.areaBytes; }
  SYMLANE_DEVICE uint32_t latest() const { return ((area_ == 0 ? kAreas : area_) - 1) * channel_.handle.areaBytes; }

  SYMLANE_DEVICE void arrive() { barrier_.arrive(channel_.coop, true); }

  // Ends the round in which the group has arrived. False on a thread that has learnt of a failure.
  SYMLANE_DEVICE bool wait() {
    area_ = area_ == kAreas - 1 ? 0 : area_ + 1;
    const auto asCall = [&](Awaited what) { return session_.awaited(what.detail); };
    return barrier_.wait(channel_.coop, true, NoDeadline(), asCall) == ncclSuccess;
  }

  // A whole round's barrier. A call's first round must end with one that `compares`.
  SYMLANE_DEVICE void barrier(bool compares = false) {
    arrive();
    // Before the wait, since a peer that makes another call may never arrive.
    const bool agrees = !compares || session_.hearTeam(), arrived = wait();
    if (compares) conclude(agrees && arrived);
  }

  // Synchronises the group. The call goes on only if every thread says that it can.
  SYMLANE_DEVICE void conclude(bool canGoOn) { agreed_ = !syncAny(channel_.coop, !canGoOn || !agreed_); }

 private:
  const Channel<Coop>& channel_;
  Session<Coop> session_;
  LsaBarrier barrier_;
  bool agreed_;
  uint32_t area_;
};

}  // namespace symlane::detail::coll
