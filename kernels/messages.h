// How a launch's blocks share its sends and receives.
#pragma once

#include "packet_form.h"

namespace symlane::kernels {

SYMLANE_DEVICE detail::coll::Transfer stripeOf(const symlaneMessage& message, uint32_t stripe, uint32_t linkPackets) {
  using namespace detail::coll;
  const bool inPackets = message.bytes <= uint64_t{message.stripes} * linkPackets * kPackBytes;
  const Pieces stripes = shares(message.bytes, message.stripes);
  const bool isSend = message.peer < 0;
  return {message.data + stripes.start(int(stripe)),
          stripes.size(int(stripe)),
          message.bytes,
          isSend ? ~message.peer : message.peer,
          isSend,
          false,
          message.origin,
          inPackets,
          false};
}

template <typename Launch>
SYMLANE_DEVICE void sendAndReceive(const Launch& launch, const symlaneMember& member, uint32_t stripe) {
  using namespace detail::coll;
  __shared__ Transfer list[sizeof launch.messages / sizeof(symlaneMessage)];
  const uint32_t row = blockIdx.x / launch.rowBlocks;
  const Channel<ncclCoopCta> channel{{}, member.comm, member.handle, stripe, member.handle.pinned != nullptr};
  const auto isMine = [&](uint32_t index) {
    return launch.messages[index].row == row && stripe < launch.messages[index].stripes;
  };

  // The last thread takes the links while the first looks for a chunk. Nothing moves before both have finished.
  for (uint32_t index = 0; channel.isLast() && index < launch.nMessages; index++) {
    bool takes = isMine(index);
    for (uint32_t earlier = index; takes && earlier-- > 0;)
      takes = !isMine(earlier) || launch.messages[earlier].peer != launch.messages[index].peer;
    if (!takes) continue;
    const Transfer transfer = stripeOf(launch.messages[index], stripe, 0);
    if (Link<ncclCoopCta>(channel, transfer.peer).take(transfer.isSend)) continue;
    refuse(member.comm.watch, transfer.awaited(stripe), symlaneRuleChannelInUse, stripe, {});
  }
  int count = 0;
  for (uint32_t index = 0; channel.leads() && index < launch.nMessages; index++) {
    if (isMine(index)) list[count++] = stripeOf(launch.messages[index], stripe, member.handle.linkPackets);
  }
  transferAll(channel, list, count);
  for (int index = 0; index < count; index++) Link<ncclCoopCta>(channel, list[index].peer).free(list[index].isSend);
}

// Several communicators may have more stripes than there can be blocks. A stripe waits only for its like, and every
// block goes upwards, so the lowest that is left can always move.
SYMLANE_DEVICE void sendAndReceiveMany(const symlaneMessageLaunch& launch) {
  const uint32_t row = blockIdx.x / launch.rowBlocks;
  uint32_t stripes = 0;
  for (uint32_t index = 0; index < launch.nMessages; index++) {
    if (launch.messages[index].row == row) stripes = max(stripes, uint32_t{launch.messages[index].stripes});
  }
  SYMLANE_NO_UNROLL
  for (uint32_t stripe = blockIdx.x % launch.rowBlocks; stripe < stripes; stripe += launch.rowBlocks)
    sendAndReceive(launch, *launch.members[row / launch.memberRows], stripe);
}

// For a block with one stripe in packets, which needs no list.
SYMLANE_DEVICE void moveShortMessage(const symlaneShortMessageLaunch& launch) {
  using namespace detail::coll;
  const uint32_t stripe = blockIdx.x % launch.rowBlocks;
  const symlaneMessage& message = launch.messages[blockIdx.x / launch.rowBlocks];
  if (stripe >= message.stripes) return;
  const ncclDevComm comm = communicatorOf(launch.team);
  symlaneCollectivesHandle handle{};
  handle.linksOffset = launch.linksOffset;
  handle.linkBytes = launch.linkBytes;
  handle.slotBytes = launch.slotBytes;
  handle.linkPackets = launch.linkPackets;
  const Channel<ncclCoopCta> channel{{}, comm, handle, stripe};

  __shared__ struct {
    uint64_t number;
    symlaneSignature theirs;
  } shared;
  Chunk chunk{stripeOf(message, stripe, handle.linkPackets), 0, {}};
  if (chunk.part.bytes == 0) return;
  const bool isSend = chunk.part.isSend;
  const Link<ncclCoopCta> link(channel, chunk.part.peer);
  bool failed = false;
  if (channel.leads()) {
    const bool isAlone = link.take(isSend);
    chunk.number = link.next(isSend);
    const auto isReady = [&](uint64_t& /*seen*/) {
      return isSend ? link.isReady(true, chunk.number) : link.readHeader(chunk);
    };
    uint64_t seen = 0;
    const bool wasReady = isReady(seen);
    if (!isAlone) refuse(comm.watch, chunk.part.awaited(stripe), symlaneRuleChannelInUse, stripe, {});
    failed = !isAlone || (!wasReady && waitUntil(comm.watch, chunk.part.awaited(stripe), 1, isReady) != ncclSuccess);
    shared.number = chunk.number;
    shared.theirs = chunk.theirs;
  }
  if (detail::syncAny(channel.coop, failed)) return;
  chunk.number = shared.number;
  chunk.theirs = shared.theirs;
  if (isSend) {
    link.sendPackets(chunk);
  } else if (link.accepts(chunk)) {
    link.receivePackets(chunk);
    link.freeSlot(chunk);
  }
  if (!channel.leads()) return;
  link.next(isSend) = chunk.number + 1;
  link.free(isSend);
}

}  // namespace symlane::kernels
