// One round along a rail of few teams: each team has a slot in every other's inbox, with a signature just before its
// data.
#pragma once

#include <symlane/detail/collectives/combine.h>
#include <symlane/detail/collectives/session.h>
#include <symlane/detail/collectives/wire.h>

namespace symlane::detail::coll {

SYMLANE_OUTLINED void copyShare(char* to, char* from, size_t bytes, gin::Share share) {
  gin::copyBytes(reinterpret_cast<uintptr_t>(to), reinterpret_cast<uintptr_t>(from), bytes, share);
}

struct Copy {
  char *to, *from;
  size_t bytes;
};

// Makes the copies that `describe` gives for 0 to `count`. The threads split up, so that short copies share their
// trips to memory.
template <typename Describe>
SYMLANE_DEVICE void copySideBySide(Lane lane, int count, Describe describe) {
  const int each = max(min(lane.count, 32), lane.count / count / 32 * 32);
  const int parts = lane.count / each, part = lane.index / each;
  SYMLANE_NO_UNROLL
  for (int index = part; index < count && part < parts; index += parts) {
    const Copy one = describe(index);
    if (one.bytes != 0) copyShare(one.to, one.from, one.bytes, {uint32_t(lane.index % each), uint32_t(each)});
  }
}

template <typename Coop>
class Rail {
 public:
  // The areas are where this round's inbox and outbox start in the handle's buffer.
  SYMLANE_DEVICE Rail(const Channel<Coop>& channel, size_t inboxArea, size_t outboxArea)
      : channel_(channel), wire_(channel), inboxArea_(inboxArea), outboxArea_(outboxArea) {}

  SYMLANE_DEVICE int teams() const { return channel_.comm.nRanks / channel_.comm.lsaSize; }
  SYMLANE_DEVICE int ourTeam() const { return channel_.comm.rank / channel_.comm.lsaSize; }
  SYMLANE_DEVICE int rankIn(int team) const { return team * channel_.comm.lsaSize + channel_.comm.lsaRank; }

  // What each team has sent, once it has been fetched.
  SYMLANE_DEVICE Strided inboxes() const { return {channel_.local(slot(inboxArea_, 0)), pitch(), teams()}; }

  // Where to write for `team`: straight to its inbox, unless the data takes the wire.
  SYMLANE_DEVICE char* outbox(int team, bool sameForAll = false) const {
    if (takesWire(team)) return wire_.at(slot(outboxArea_, sameForAll ? ourTeam() : team));
    return channel_.mapped(rankIn(team)) + slot(inboxArea_, ourTeam());
  }

  // Writes the same to every outbox.
  SYMLANE_DEVICE void fillAll(char* from, size_t bytes) const {
    copySideBySide(channel_.lane(), 2, [&](int copy) {
      return Copy{copy == 0 ? wire_.at(slot(outboxArea_, ourTeam())) : inboxes().at(ourTeam()), from, bytes};
    });
    if (channel_.comm.gin.neighbours == nullptr) return;
    copySideBySide(channel_.lane(), teams(), [&](int team) {
      return Copy{outbox(team), from, team == ourTeam() || takesWire(team) ? 0 : bytes};
    });
  }

  // Gives every other team the signature, `bytesFor(team)` from its outbox, and the signal.
  template <typename BytesFor>
  SYMLANE_DEVICE void send(symlaneSignature ours, bool sameForAll, BytesFor bytesFor, ncclGinSignal_t signal) const {
    const Lane lane = channel_.lane();
    SYMLANE_NO_UNROLL
    for (int team = lane.index; team < teams(); team += lane.count)
      storeSignature(signatureOf(outbox(team, sameForAll)), ours);
    wire_.sendEach(teams() - 1, signal, [&](int index) {
      const int team = (ourTeam() + 1 + index) % teams();
      const size_t to = slot(inboxArea_, ourTeam()) - kSignatureBytes;
      const size_t from = slot(outboxArea_, sameForAll ? ourTeam() : team) - kSignatureBytes;
      return Parcel{rankIn(team), to, from, takesWire(team) ? kSignatureBytes + bytesFor(team) : 0};
    });
  }

  // The last thread waits until all of that has left, while the first waits for the peers.
  SYMLANE_DEVICE void awaitSent() const {
    channel_.coop.sync();
    if (channel_.lane().index == channel_.lane().count - 1) wire_.awaitSent(wire_.mark());
  }

  SYMLANE_DEVICE uint64_t read(ncclGinSignal_t signal) const { return wire_.read(signal); }

  // Where a team's slot arrives.
  SYMLANE_DEVICE char* arrival(int team) const {
    return takesWire(team) ? wire_.at(slot(inboxArea_, team)) : inboxes().at(team);
  }

  // Brings what has arrived in the twin to the inboxes. The group has synchronised since the signal was acquired, and
  // has again on return.
  template <typename BytesFrom>
  SYMLANE_DEVICE void fetch(BytesFrom bytesFrom) const {
    if (!wire_.isPinned()) return;
    copySideBySide(channel_.lane(), teams() - 1, [&](int sender) {
      const int team = sender < ourTeam() ? sender : sender + 1;
      // Whole units, which the bus carries best.
      const size_t bytes = takesWire(team) ? SYMLANE_STAGE_UNIT + wholeUnits(bytesFrom(team)) : 0;
      return Copy{inboxes().at(team) - SYMLANE_STAGE_UNIT, arrival(team) - SYMLANE_STAGE_UNIT, bytes};
    });
    gin::gather(channel_.coop);
  }

  SYMLANE_DEVICE static symlaneSignature* signatureOf(char* slot) {
    return reinterpret_cast<symlaneSignature*>(slot) - 1;
  }

 private:
  static constexpr size_t kSignatureBytes = sizeof(symlaneSignature);

  SYMLANE_DEVICE bool takesWire(int team) const { return team != ourTeam() && wire_.carries(rankIn(team)); }

  // A team's place depends on nothing in the call, so that ranks that disagree still find each other's signatures.
  SYMLANE_DEVICE size_t pitch() const {
    return SYMLANE_STAGE_UNIT + size_t{channel_.handle.chunkBytes} * channel_.comm.lsaSize;
  }
  SYMLANE_DEVICE size_t slot(size_t area, int team) const { return area + team * pitch() + SYMLANE_STAGE_UNIT; }

  const Channel<Coop>& channel_;
  Wire<Coop> wire_;
  size_t inboxArea_, outboxArea_;
};

}  // namespace symlane::detail::coll
