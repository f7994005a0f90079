// Sends and receives. Two ranks have a link on each channel: a ring of slots at the receiver, and a count each way.
//
// The host's short messages between ranks that map each other travel as packets, in a box beside each slot, and so need
// no fence. Every chunk has a header with tags, which thus tells by itself that it has come.
//
// A group never waits on one link while another could move. So no order of sends and receives within a list, and no
// shortage of blocks, can make ranks wait for each other in a circle.
#pragma once

#include <symlane/detail/collectives/buffer.h>
#include <symlane/detail/collectives/packets.h>
#include <symlane/detail/collectives/session.h>
#include <symlane/detail/collectives/wire.h>

namespace symlane::detail::coll {

// What is left of one send or receive.
struct Transfer {
  char* data;
  size_t bytes;
  size_t messageBytes;  // of the whole message, on which the two ends must agree
  int peer;
  bool isSend;
  bool inKernel;
  uint32_t origin;
  bool inPackets, hasBegun;

  // What the slot of chunk `number` starts with.
  SYMLANE_DEVICE symlaneSignature header(uint64_t number) const {
    const auto tag = uint8_t(number + 1);
    return {messageBytes << 8 | tag, uint64_t{origin} << 8 | tag};
  }

  SYMLANE_DEVICE Awaited awaited(uint32_t channel) const {
    struct Byte {};
    const symlaneSignature signature = sign<Byte>(isSend ? SYMLANE_KIND_SEND : SYMLANE_KIND_RECEIVE, messageBytes,
                                                  inKernel ? symlaneFormOneShot : symlaneFormAuto, {}, 0, origin);
    return {symlaneWaitCollective, channel, peer, {signature, 0}};
  }
};

template <typename In>
SYMLANE_DEVICE Transfer sending(In in, size_t count, int peer) {
  const size_t bytes = count * sizeof(ElementOf<In>);
  const void* const data = localBuffer(in, bytes);
  return {const_cast<char*>(static_cast<const char*>(data)), bytes, bytes, peer, true, true, 0, false, false};
}

template <typename Out>
SYMLANE_DEVICE Transfer receiving(Out out, size_t count, int peer) {
  const size_t bytes = count * sizeof(ElementOf<Out>);
  void* const data = localBuffer(out, bytes);
  return {static_cast<char*>(data), bytes, bytes, peer, false, true, 0, false, false};
}

// One slot's worth of a transfer, and how many went that way on its link before.
struct Chunk {
  Transfer part;
  uint64_t number;
  symlaneSignature theirs;  // the header that came with it
};

template <typename Coop>
class Link {
 public:
  SYMLANE_DEVICE Link(const Channel<Coop>& channel, int peer)
      : channel_(channel), peer_(peer), peerBuffer_(channel.mapped(peer)) {}

  // The number of the next chunk one way. Only the group that moves chunks that way touches it.
  SYMLANE_DEVICE uint64_t& next(bool isSend) const { return isSend ? counts().sent : counts().received; }

  // Exposes host calls that overlap, as Session does for collectives.
  SYMLANE_DEVICE bool take(bool isSend) const {
    return platform::fetchOr<Scope::Device>(&counts().inUse[isSend ? 1 : 0], 1) == 0;
  }
  SYMLANE_DEVICE void free(bool isSend) const {
    platform::storeRelaxed<Scope::Device>(&counts().inUse[isSend ? 1 : 0], 0);
  }

  // Whether chunk `number` has a free slot, or has arrived. The acquire orders the group's use of the slot after the
  // peer's, since the group synchronises with this thread first.
  SYMLANE_DEVICE bool isReady(bool isSend, uint64_t number) const {
    if (isSend)
      return number - (isDirect() ? platform::loadAcquire(&counts().freed) : wire().read(freeing(peer_))) <
             SYMLANE_LINK_SLOTS;
    if (isDirect()) return number < platform::loadAcquire(&counts().arrived);
    return number / SYMLANE_LINK_SLOTS != wire().read(filling(peer_, number));
  }

  // Whether the header of a chunk to receive has come.
  SYMLANE_DEVICE bool readHeader(Chunk& chunk) const {
    chunk.theirs = loadSignature(reinterpret_cast<symlaneSignature*>(inbox(chunk.number)));
    return haveSameTags(chunk.theirs, chunk.part.header(chunk.number));
  }

  // A slot of the outbox is free whenever its twin in the peer's inbox is, because the put has then arrived.
  SYMLANE_DEVICE void send(const Chunk& chunk) const {
    if (chunk.part.inPackets) return sendPackets(chunk);
    const size_t inbox = slot(me(), chunk.number, false), outbox = slot(peer_, chunk.number, true);
    char* const to = isDirect() ? peerBuffer_ + inbox : wire().at(outbox);
    if (channel_.leads()) storeSignature(reinterpret_cast<symlaneSignature*>(to), chunk.part.header(chunk.number));
    copy(channel_.lane(), {chunk.part.data, only(to + kHeaderBytes), chunk.part.bytes}, Traffic::kOrdinary);
    if (isDirect()) return publish(peerCounts().arrived, chunk.number + 1);
    wire().send(peer_, inbox, outbox, kHeaderBytes + chunk.part.bytes, filling(me(), chunk.number));
  }

  SYMLANE_DEVICE void sendPackets(const Chunk& chunk) const {
    char* const to = peerBuffer_ + slot(me(), chunk.number, false);
    const auto bytes = uint32_t(chunk.part.bytes);
    // The thread that has released the earlier counts, so that this one stands for them too.
    if (channel_.isLast()) {
      storeSignature(reinterpret_cast<symlaneSignature*>(to), chunk.part.header(chunk.number));
      platform::storeRelaxed(&peerCounts().arrived, chunk.number + 1);
    }
    SYMLANE_NO_UNROLL
    for (uint32_t index = channel_.lane().index; index < packetsFor(bytes); index += channel_.lane().count)
      boxOf(to).put(index, loadPacket(chunk.part.data, bytes, index));
  }

  SYMLANE_DEVICE void receive(const Chunk& chunk) const {
    if (!accepts(chunk)) return;
    if (chunk.part.inPackets) {
      receivePackets(chunk);
    } else {
      copy(channel_.lane(), {inbox(chunk.number) + kHeaderBytes, only(chunk.part.data), chunk.part.bytes},
           Traffic::kOrdinary);
    }
    freeSlot(chunk);
  }

  SYMLANE_DEVICE void freeSlot(const Chunk& chunk) const {
    isDirect() ? publish(peerCounts().freed, chunk.number + 1) : wire().send(peer_, 0, 0, 0, freeing(me()));
  }

  // Whether the sender means the same message. If not, the communicator has failed.
  SYMLANE_DEVICE bool accepts(const Chunk& chunk) const {
    if (chunk.theirs.size >> 8 != chunk.part.messageBytes) {
      violate(channel_.comm.watch, chunk.part.inKernel ? "symlane::Collectives::recv" : "ncclRecv",
              symlaneRuleMessageSize, int64_t(chunk.theirs.size >> 8), int64_t(chunk.part.messageBytes), peer_);
    }
    Transfer theirs = chunk.part;
    theirs.origin = uint32_t(chunk.theirs.fields >> 8);
    if (originsMatch(theirs.origin, chunk.part.origin)) return true;
    refuse(channel_.comm.watch, chunk.part.awaited(channel_.index), symlaneRuleSameCall, me(),
           theirs.awaited(channel_.index).call.signature);
    return false;
  }

  SYMLANE_DEVICE void receivePackets(const Chunk& chunk) const {
    const Box box = boxOf(inbox(chunk.number));
    const auto bytes = uint32_t(chunk.part.bytes);
    SYMLANE_NO_UNROLL
    for (uint32_t index = channel_.lane().index; index < packetsFor(bytes); index += channel_.lane().count) {
      Packet packet[1];
      box.take(channel_.comm.watch, index, 0, 1, packet, [&](int /*i*/) { return chunk.part.awaited(channel_.index); });
      storePacket(chunk.part.data, bytes, index, packet[0]);
    }
  }

  // Ranks map each other or neither does, so both ends of a link give the same answer.
  SYMLANE_DEVICE bool isDirect() const { return channel_.oneTeam() || peerBuffer_ != nullptr; }

  static constexpr size_t kHeaderBytes = SYMLANE_STAGE_UNIT;

 private:
  SYMLANE_DEVICE int me() const { return channel_.comm.rank; }
  SYMLANE_DEVICE Wire<Coop> wire() const { return Wire<Coop>(channel_); }

  SYMLANE_DEVICE char* inbox(uint64_t number) const {
    return isDirect() ? channel_.local(slot(peer_, number, false)) : wire().at(slot(peer_, number, false));
  }
  SYMLANE_DEVICE Box boxOf(char* slot) const { return {slot + channel_.handle.slotBytes, channel_.handle.linkPackets}; }

  // These name the link with `other`, in the buffer or among the signals of whichever rank is at its near end.
  SYMLANE_DEVICE uint32_t index(int other) const { return channel_.index * channel_.comm.nRanks + other; }
  SYMLANE_DEVICE size_t start(int other) const {
    return channel_.handle.linksOffset + index(other) * channel_.handle.linkBytes;
  }
  SYMLANE_DEVICE size_t slot(int other, uint64_t number, bool outbox) const {
    const size_t slotsBefore = (outbox ? SYMLANE_LINK_SLOTS : 0) + number % SYMLANE_LINK_SLOTS;
    return start(other) + SYMLANE_STAGE_UNIT +
           slotsBefore * (channel_.handle.slotBytes + channel_.handle.linkPackets * SYMLANE_PACKET_ROOM);
  }
  SYMLANE_DEVICE ncclGinSignal_t freeing(int other) const {
    return channel_.handle.signal0 + 2 * channel_.handle.nChannels + (1 + SYMLANE_LINK_SLOTS) * index(other);
  }
  // A signal for each slot, since chunks may overtake each other.
  SYMLANE_DEVICE ncclGinSignal_t filling(int other, uint64_t number) const {
    return freeing(other) + 1 + number % SYMLANE_LINK_SLOTS;
  }

  SYMLANE_DEVICE symlaneLinkCounts& counts() const {
    return *reinterpret_cast<symlaneLinkCounts*>(channel_.local(start(peer_)));
  }
  SYMLANE_DEVICE symlaneLinkCounts& peerCounts() const {
    return *reinterpret_cast<symlaneLinkCounts*>(peerBuffer_ + start(me()));
  }

  // The release covers what the whole group did with the slot before the sync. The last thread waits for it, while
  // the first looks for the next chunk.
  SYMLANE_DEVICE void publish(uint64_t& count, uint64_t value) const {
    platform::finishStores();
    channel_.coop.sync();
    if (channel_.isLast()) platform::storeRelease(&count, value);
  }

  const Channel<Coop>& channel_;
  int peer_;
  char* peerBuffer_;
};

// Whether an earlier transfer still has the same link, the same way.
SYMLANE_DEVICE bool isQueued(const Transfer* list, int index) {
  for (int earlier = index - 1; earlier >= 0; earlier--) {
    const Transfer& other = list[earlier];
    if (other.bytes != 0 && other.peer == list[index].peer && other.isSend == list[index].isSend) return true;
  }
  return false;
}

// Waits until some transfer can move and takes a chunk off it. The chunk is empty when all are done, or the
// communicator has failed. `cursor` keeps one busy link from starving the others.
template <typename Coop>
SYMLANE_DEVICE Chunk nextChunk(const Channel<Coop>& channel, Transfer* list, int count, int& cursor) {
  int oldest = 0;
  while (oldest < count && list[oldest].bytes == 0) oldest++;
  if (oldest == count) return {};

  Chunk chunk{};
  const auto anyReady = [&](uint64_t& /*seen*/) {
    for (int tried = 0; tried < count; tried++) {
      cursor = cursor + 1 < count ? cursor + 1 : 0;
      const Transfer& transfer = list[cursor];
      if (transfer.bytes == 0 || isQueued(list, cursor)) continue;
      const Link<Coop> link(channel, transfer.peer);
      const uint64_t number = link.next(transfer.isSend);
      if (!link.isReady(transfer.isSend, number)) continue;
      chunk = {transfer, number, transfer.header(number)};
      if (transfer.isSend || transfer.hasBegun || link.readHeader(chunk)) return true;
    }
    return false;
  };
  const Awaited what = list[oldest].awaited(channel.index);
  if (waitUntil(channel.comm.watch, what, 1, anyReady) != ncclSuccess) return {};

  Transfer& transfer = list[cursor];
  Link<Coop>(channel, transfer.peer).next(transfer.isSend) = chunk.number + 1;
  if (!transfer.inPackets)
    chunk.part.bytes = least(transfer.bytes, channel.handle.slotBytes - Link<Coop>::kHeaderBytes);
  transfer.data += chunk.part.bytes;
  transfer.bytes -= chunk.part.bytes;
  transfer.hasBegun = true;
  return chunk;
}

// Completes the transfers, in list order on each link. Only the leading thread's list is used.
template <typename Coop>
SYMLANE_DEVICE void transferAll(const Channel<Coop>& channel, Transfer* list, int count) {
  const Wire<Coop> wire(channel);
  bool hasSent = false;
  uint64_t mark = 0;
  for (int cursor = -1;;) {
    Chunk chunk{};
    if (channel.leads()) chunk = nextChunk(channel, list, count, cursor);
    chunk = ncclCoopBcast(channel.coop, chunk, 0);
    // Within a wave a broadcast is a shuffle, which orders no memory.
    channel.coop.sync();
    if (chunk.part.bytes == 0) break;
    const Link<Coop> link(channel, chunk.part.peer);
    if (chunk.part.isSend) {
      link.send(chunk);
      hasSent = !channel.oneTeam() && channel.leads();
      if (hasSent) mark = wire.mark();
    } else {
      link.receive(chunk);
    }
  }
  if (hasSent) wire.awaitSent(mark);
}

// As transferAll, for a list that every thread has and that came from the user.
template <typename Coop, int count>
SYMLANE_DEVICE void runTransfers(const Channel<Coop>& channel, Transfer (&list)[count]) {
  wholeGroup(channel.coop, "symlane::Collectives");
  const Check check{channel.comm.watch, "symlane::Collectives"};
  const uint32_t channels = channel.handle.nLinkChannels;
  check.always(channel.index < channels, symlaneRuleChannel, channel.index, channels);
  for (const Transfer& transfer : list) check.below(symlaneRulePeer, transfer.peer, channel.comm.nRanks);
  transferAll(channel, list, count);
}

}  // namespace symlane::detail::coll
