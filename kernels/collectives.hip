// The kernels behind the host's collectives, sends, receives and one-sided calls. In all but the last, each block is
// one group of symlane/collectives.h.
//
// Each serves every type and operator, chosen around the innermost loops, but for one that speeds up small sums.
#include <symlane/collectives.h>
#include <symlane/kernel.h>

#include "any_type.h"
#include "one_sided.h"
#include "small_sum.h"

namespace {

using namespace symlane::detail::coll;
using symlane::kernels::AnyType;
using symlane::kernels::OneSided;
using symlane::kernels::smallSum;

// This block's part of the call: the same range of every piece.
SYMLANE_DEVICE symlaneCollectiveCall blockPart(const symlaneCollectiveLaunch& launch) {
  const size_t start = blockIdx.x * launch.blockBytes;
  symlaneCollectiveCall call = launch.call;
  call.bytes = clipped(start, launch.blockBytes, call.bytes);
  call.input.data += start;
  call.input.offset += start;
  call.output.data += start;
  call.output.offset += start;
  if (call.bias != nullptr) call.bias += start;
  return call;
}

SYMLANE_DEVICE Reduction<AnyType> reductionOf(const symlaneCollectiveLaunch& launch) {
  const AnyType type{launch.dataType};
  symlaneOperator op = launch.op;
  if (launch.scalar != nullptr) op.scalar = loadWord(launch.scalar, type.size());
  return {type, op, launch.comm.nRanks};
}

SYMLANE_DEVICE void withBarriers(const symlaneCollectiveLaunch& launch, const ncclDevComm& comm) {
  const Channel<ncclCoopCta> channel{{}, comm, launch.handle, blockIdx.x, launch.handle.pinned != nullptr};
  const Lane inGrid{int(blockIdx.x * blockDim.x + threadIdx.x), int(gridDim.x * blockDim.x)};
  runWithBarriers(channel, launch.signature, launch.form, blockPart(launch), reductionOf(launch),
                  {inGrid, launch.call});
}

SYMLANE_DEVICE Transfer stripeOf(const symlaneMessage& message, uint32_t stripe) {
  const Pieces stripes = shares(message.bytes, message.stripes);
  const bool isSend = message.peer < 0;
  const int peer = isSend ? ~message.peer : message.peer;
  return {message.data + stripes.start(int(stripe)),
          stripes.size(int(stripe)),
          message.bytes,
          peer,
          isSend,
          false,
          message.origin};
}

SYMLANE_DEVICE void sendAndReceive(const symlaneMessageLaunch& launch, const symlaneMember& member) {
  __shared__ Transfer list[SYMLANE_LAUNCH_MESSAGES];
  const uint32_t row = blockIdx.x / launch.rowBlocks, stripe = blockIdx.x % launch.rowBlocks;
  const Channel<ncclCoopCta> channel{{}, member.comm, member.handle, stripe, member.handle.pinned != nullptr};
  const auto isMine = [&](uint32_t index) {
    return launch.messages[index].row == row && stripe < launch.messages[index].stripes;
  };

  // The last thread takes the links while the first looks for a chunk. Nothing moves before both have finished.
  for (uint32_t index = 0; threadIdx.x == blockDim.x - 1 && index < launch.nMessages; index++) {
    bool takes = isMine(index);
    for (uint32_t earlier = index; takes && earlier-- > 0;)
      takes = !isMine(earlier) || launch.messages[earlier].peer != launch.messages[index].peer;
    if (!takes) continue;
    const Transfer transfer = stripeOf(launch.messages[index], stripe);
    if (Link<ncclCoopCta>(channel, transfer.peer).take(transfer.isSend)) continue;
    refuse(member.comm.watch, transfer.awaited(stripe), symlaneRuleChannelInUse, stripe, {});
  }
  int count = 0;
  for (uint32_t index = 0; channel.leads() && index < launch.nMessages; index++) {
    if (isMine(index)) list[count++] = stripeOf(launch.messages[index], stripe);
  }
  transferAll(channel, list, count);
  for (int index = 0; index < count; index++) Link<ncclCoopCta>(channel, list[index].peer).free(list[index].isSend);
}

}  // namespace

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS)
    symlaneSmallSum(const symlaneSmallSumLaunch launch) {
  // These hold only what the low-latency form reads, and take no room.
  ncclDevComm comm{};
  comm.rank = comm.lsaRank = launch.rank;
  comm.nRanks = comm.lsaSize = launch.ranks;
  comm.watch = launch.watch;
  comm.resourceBase = launch.buffer;
  comm.resourceStrideShift = launch.strideShift;
  symlaneCollectivesHandle handle{};
  handle.ll = launch.ll;
  handle.stagingOffset = launch.stagingOffset;
  handle.stagingBytes = launch.stagingBytes;
  const Channel<ncclCoopCta> channel{{}, comm, handle, blockIdx.x};

  const uint32_t start = blockIdx.x * launch.blockBytes;
  symlaneCollectiveCall call{};
  call.input.data = launch.input + start;
  call.output.data = launch.output + start;
  call.bytes = launch.bytes - start < launch.blockBytes ? launch.bytes - start : launch.blockBytes;
  if (launch.dataType == ncclFloat32) return smallSum<float>(channel, launch.signature, call);
  if (launch.dataType == ncclBfloat16) return smallSum<__hip_bfloat16>(channel, launch.signature, call);
  smallSum<__half>(channel, launch.signature, call);
}

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS)
    symlaneCollectiveLowLatency(const symlaneCollectiveLaunch launch) {
  const Channel<ncclCoopCta> channel{{}, launch.comm, launch.handle, blockIdx.x};
  const symlaneCollectiveCall call = blockPart(launch);
  const Reduction<AnyType> reduction = reductionOf(launch);
  LowLatency<ncclCoopCta, AnyType>(channel, launch.signature, call, reduction, false).run();
}

// From here on, a bound of one block keeps nvcc from spilling so that two would fit.

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS, 1)
    symlaneCollectiveWithBarriers(const symlaneCollectiveLaunch launch) {
  // The compiler then leaves the network out.
  ncclDevComm comm = launch.comm;
  comm.nRanks = comm.lsaSize;
  withBarriers(launch, comm);
}

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS, 1)
    symlaneCollectiveAcrossTeams(const symlaneCollectiveLaunch launch) {
  if (launch.comm.lsaSize < launch.comm.nRanks) withBarriers(launch, launch.comm);
}

// One round over a staged network between teams of one, as a data-parallel group has. With all else left out, less
// is kept on the stack, where each acquire puts it a trip to memory away.
extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS, 1)
    symlaneCollectiveInOneRound(const symlaneCollectiveLaunch launch) {
  ncclDevComm comm = launch.comm;
  comm.lsaRank = 0;
  comm.lsaSize = 1;
  comm.gin.neighbours = nullptr;
  if (comm.nRanks <= 1 || launch.call.bias != nullptr || launch.op.scales != 0) return;
  const Channel<ncclCoopCta> channel{{}, comm, launch.handle, blockIdx.x, true};
  const symlaneCollectiveCall call = blockPart(launch);
  const Reduction<AnyType> reduction = reductionOf(launch);
  Exchange<ncclCoopCta> exchange(channel, launch.signature);
  if (exchange.agreed())
    Staged<ncclCoopCta, AnyType>(channel, exchange, call, reduction, symlaneFormOneShot).runChunk();
}

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS, 1)
    symlaneSendAndReceive(const symlaneMessageLaunch launch) {
  sendAndReceive(launch, launch.first);
}

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS, 1)
    symlaneSendAndReceiveForSeveral(const symlaneMessageLaunch launch) {
  sendAndReceive(launch, *launch.members[blockIdx.x / launch.rowBlocks / launch.memberRows]);
}

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS, 1)
    symlanePutAndSignal(const symlanePutLaunch launch) {
  const OneSided oneSided{launch.comm, launch.handle};
  if (launch.copies != 0) OneSided::copyToMappedPeers(launch.puts, launch.nPuts);
  if (launch.signals != 0) oneSided.sendAndSignal(launch.puts, launch.nPuts);
}

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS)
    symlaneAwaitSignals(const symlaneWaitLaunch launch) {
  const OneSided oneSided{launch.comm, launch.handle};
  for (uint64_t index = threadIdx.x; index < launch.nWaits; index += blockDim.x) oneSided.await(launch.waits[index]);
}

// On a GPU the library finds the kernels by name in the code object.
#if defined(SYMLANE_PLATFORM_CPU)
SYMLANE_EXPORT_KERNEL(symlaneSmallSum);
SYMLANE_EXPORT_KERNEL(symlaneCollectiveLowLatency);
SYMLANE_EXPORT_KERNEL(symlaneCollectiveWithBarriers);
SYMLANE_EXPORT_KERNEL(symlaneCollectiveAcrossTeams);
SYMLANE_EXPORT_KERNEL(symlaneCollectiveInOneRound);
SYMLANE_EXPORT_KERNEL(symlaneSendAndReceive);
SYMLANE_EXPORT_KERNEL(symlaneSendAndReceiveForSeveral);
SYMLANE_EXPORT_KERNEL(symlanePutAndSignal);
SYMLANE_EXPORT_KERNEL(symlaneAwaitSignals);
#endif
