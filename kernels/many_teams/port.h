// A channel's end of a rail with many teams, where a step reaches only some of them.
//
// Each sender has signals of its own here, so a wait knows whom it lacks. A signal may overtake an earlier put, so no
// two messages with data are ever under way on the same one.
#pragma once

#include <symlane/detail/collectives/exchange.h>

namespace symlane::detail::coll {

// The first two are pairs, with one for each half of an inbox.
enum PortSignal : int { kPassSignal = 0, kTurnSignal = 2, kCreditSignal = 4 };
static_assert(kCreditSignal + 1 == SYMLANE_TEAM_SIGNALS);

SYMLANE_DEVICE size_t wholePacks(size_t bytes) { return (bytes + kPackBytes - 1) / kPackBytes * kPackBytes; }

// From an outbox here to an inbox of `team`'s rank. Both are offsets in the handle's buffer.
struct RailMessage {
  int team;  // negative for no message
  size_t to, from, bytes;
};

template <typename Coop>
class Port {
 public:
  SYMLANE_DEVICE Port(const Channel<Coop>& channel, Exchange<Coop>& exchange)
      : channel_(channel),
        exchange_(exchange),
        wire_(channel),
        teams_(channel.comm.nRanks / channel.comm.lsaSize),
        ourTeam_(channel.comm.rank / channel.comm.lsaSize) {}

  SYMLANE_DEVICE int teams() const { return teams_; }
  SYMLANE_DEVICE int ourTeam() const { return ourTeam_; }
  SYMLANE_DEVICE int rankIn(int team) const { return team * channel_.comm.lsaSize + channel_.comm.lsaRank; }

  // The rail's staging: the counts, the room of the passes, and that of the turns.
  SYMLANE_DEVICE size_t passRoom() const {
    return exchange_.railStaging() + wholeUnits(sizeof(uint64_t) * SYMLANE_TEAM_SIGNALS * teams_);
  }
  SYMLANE_DEVICE size_t turnRoom() const { return passRoom() + channel_.handle.passBytes; }

  // How often this rank has awaited a signal of `team`. One thread at a time uses it, with a sync in between.
  SYMLANE_DEVICE uint64_t& awaited(int team, int signal) const {
    return reinterpret_cast<uint64_t*>(channel_.local(exchange_.railStaging()))[team * SYMLANE_TEAM_SIGNALS + signal];
  }

  SYMLANE_DEVICE bool takesWire(int team) const { return team != ourTeam_ && wire_.carries(rankIn(team)); }

  // Where to write a message: straight to its inbox, unless it takes the wire.
  SYMLANE_DEVICE char* outbox(const RailMessage& message) const {
    return takesWire(message.team) ? wire_.at(message.from) : channel_.mapped(rankIn(message.team)) + message.to;
  }

  // Where what `team` has sent to `inbox` arrives.
  SYMLANE_DEVICE char* arrival(int team, size_t inbox) const {
    return takesWire(team) ? wire_.at(inbox) : channel_.local(inbox);
  }

  // Sends the messages that `describe` gives for 0 to `count`, after all that the group has read and written so far.
  template <typename Describe>
  SYMLANE_DEVICE void send(int count, int signal, Describe describe) const {
    const ncclGinSignal_t ours = signalOf(ourTeam_, signal);
    channel_.coop.sync();
    wire_.sendEach(count, ours, [&](int index) {
      const RailMessage message = describe(index);
      if (message.team < 0) return Parcel{-1, 0, 0, 0};
      return Parcel{rankIn(message.team), message.to, message.from, takesWire(message.team) ? message.bytes : 0};
    });
  }

  // Marks the messages so far, for `awaitSent`. Only the last thread has the mark.
  SYMLANE_DEVICE uint64_t mark() const {
    channel_.coop.sync();
    return channel_.isLast() ? wire_.mark() : 0;
  }

  // The last thread waits until they have left. The group's next sync passes that on.
  SYMLANE_DEVICE void awaitSent(uint64_t mark) const {
    if (channel_.isLast()) wire_.awaitSent(mark, true);
  }

  // Waits for the next signal of each team that `sender` gives for 0 to `count`, unless negative. The threads wait side
  // by side, and only for other ranks. The closing sync passes on what each has acquired.
  template <typename Sender>
  SYMLANE_DEVICE void await(int count, int signal, Sender sender) const {
    const Lane lane = channel_.lane();
    bool arrived = true;
    SYMLANE_NO_UNROLL
    for (int index = lane.index; index < count && arrived; index += lane.count) {
      const int team = sender(index);
      if (team < 0) continue;
      const uint64_t wanted = ++awaited(team, signal);
      const auto hasCome = [&](uint64_t& seen) { return (seen = wire_.read(signalOf(team, signal))) >= wanted; };
      const Awaited what = exchange_.session().awaited(rankIn(team));
      arrived = waitUntil(channel_.comm.watch, what, wanted, hasCome) == ncclSuccess;
    }
    exchange_.conclude(arrived);
  }

 private:
  SYMLANE_DEVICE ncclGinSignal_t signalOf(int team, int signal) const {
    const symlaneCollectivesHandle& handle = channel_.handle;
    const uint32_t ofLinks = (1 + SYMLANE_LINK_SLOTS) * handle.nLinkChannels * channel_.comm.nRanks;
    const uint32_t first = handle.signal0 + 2 * handle.nChannels + ofLinks;
    return first + (channel_.index * teams_ + team) * SYMLANE_TEAM_SIGNALS + signal;
  }

  const Channel<Coop>& channel_;
  Exchange<Coop>& exchange_;
  Wire<Coop> wire_;
  int teams_, ourTeam_;
};

}  // namespace symlane::detail::coll
