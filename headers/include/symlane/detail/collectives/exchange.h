// Rounds of data through a channel's staging: within the LSA team by stores, and along the rail by GIN.
//
// Every round hears from every member, and rounds alternate between two halves. So nobody writes a half before its
// reader has begun the round in between, which that reader does only when it has finished with the half.
#pragma once

#include <symlane/detail/collectives/combine.h>

namespace symlane::detail::coll {

// Not inlined, because a put is long and only calls across teams need one. `comm` is a copy, since a reference would
// make every kernel move its parameter to the stack, whether or not it comes here.
template <typename Coop>
__device__ __attribute__((noinline)) void putOnRail(Coop coop, const ncclDevComm comm, int context, int team, size_t to,
                                                    size_t from, size_t bytes, ncclGinSignal_t signal) {
  ncclGin(comm, context)
      .put(ncclTeamRail(comm), team, comm.resourceWindow, to, comm.resourceWindow, from, bytes,
           ncclGin_WeakSignalInc{signal}, ncclGin_None{}, coop);
}

template <typename Coop>
class Exchange {
 public:
  SYMLANE_DEVICE explicit Exchange(const Channel<Coop>& channel)
      : channel_(channel),
        staging_(channel.handle.stagingOffset + channel.index * channel.handle.stagingBytes),
        rounds_(*savedRounds()),
        barrier_(channel.coop, channel.comm, ncclTeamLsa(channel.comm), channel.part(channel.handle.barrier),
                 channel.index) {}

  // The first sync keeps the store behind every thread's load; the caller's closing one puts it before the next.
  SYMLANE_DEVICE ~Exchange() {
    channel_.coop.sync();
    if (channel_.leads()) *savedRounds() = rounds_;
  }

  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  // One chunk that is this rank's own.
  SYMLANE_DEVICE char* spare() const { return channel_.local(staging_ + SYMLANE_STAGE_UNIT); }

  SYMLANE_DEVICE void meet() { barrier_.sync(channel_.coop, cuda::memory_order_acq_rel); }

  // This rank's slot in the inbox of each LSA peer, for the round under way.
  SYMLANE_DEVICE Strided lsaOutboxes(size_t slotBytes) const {
    return channel_.atAll(area(kLsaInbox, rounds_.lsa) + channel_.comm.lsaRank * slotBytes);
  }

  // Ends the round. Returns what each LSA peer wrote.
  SYMLANE_DEVICE Strided finishLsa(size_t slotBytes) {
    meet();
    return {channel_.local(area(kLsaInbox, rounds_.lsa++)), slotBytes, channel_.comm.lsaSize};
  }

  SYMLANE_DEVICE char* railOutbox() const { return channel_.local(area(kRailOutbox, rounds_.rail)); }

  // Ends the round: team t gets `bytesFor(t)` from `t * outboxStride` in the outbox. Returns what each team sent.
  // A peer's signal in the next round proves that this round's put has arrived, which frees the outbox in time.
  template <typename BytesFor>
  SYMLANE_DEVICE Strided finishRail(size_t slotBytes, size_t outboxStride, BytesFor bytesFor) {
    const ncclGin gin = channel_.gin();
    const ncclTeam rail = ncclTeamRail(channel_.comm);
    const uint64_t round = rounds_.rail++;
    // One signal for each half, or a quick peer's next round could pass for a slow peer's present one.
    const auto signal = ncclGinSignal_t(channel_.handle.signal0 + 2 * channel_.index + round % 2);
    const size_t inbox = area(kRailInbox, round), outbox = area(kRailOutbox, round);
    const size_t mySlot = inbox + rail.rank * slotBytes;
    SYMLANE_NO_UNROLL
    for (int step = 1; step < rail.nRanks; step++) {
      const int team = (rail.rank + step) % rail.nRanks;
      putOnRail(channel_.coop, channel_.comm, int(gin.contextId), team, channel_.symmetric(mySlot).offset,
                channel_.symmetric(outbox + team * outboxStride).offset, bytesFor(team), signal);
    }
    copy(channel_.coop, channel_.local(outbox + rail.rank * outboxStride), only(channel_.local(mySlot)),
         bytesFor(rail.rank));
    gin.waitSignal(channel_.coop, signal, (round / 2 + 1) * (rail.nRanks - 1));
    return {channel_.local(inbox), slotBytes, rail.nRanks};
  }

 private:
  enum Area { kLsaInbox, kRailInbox, kRailOutbox };

  SYMLANE_DEVICE symlaneRounds* savedRounds() const {
    return reinterpret_cast<symlaneRounds*>(channel_.local(staging_));
  }

  SYMLANE_DEVICE size_t area(Area kind, uint64_t round) const {
    const size_t chunksBefore = 1 + (2 * size_t(kind) + round % 2) * channel_.comm.nRanks;
    return staging_ + SYMLANE_STAGE_UNIT + chunksBefore * channel_.handle.chunkBytes;
  }

  const Channel<Coop>& channel_;
  size_t staging_;
  symlaneRounds rounds_;
  ncclLsaBarrierSession<Coop> barrier_;
};

}  // namespace symlane::detail::coll
