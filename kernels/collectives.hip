// The kernels behind the host's collectives, sends and receives. Each block is one group of symlane/collectives.h.
//
// Three serve every type and operator: the type is chosen around the innermost loops. A fourth speeds up small sums.
#include <symlane/collectives.h>
#include <symlane/kernel.h>

#include "any_type.h"
#include "small_sum.h"

namespace {

using namespace symlane::detail::coll;
using symlane::kernels::AnyType;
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
  return call;
}

SYMLANE_DEVICE Reduction<AnyType> reductionOf(const symlaneCollectiveLaunch& launch) {
  const AnyType type{launch.dataType};
  symlaneOperator op = launch.op;
  if (launch.scalar != nullptr) op.scalar = loadWord(launch.scalar, type.size());
  return {type, op, launch.comm.nRanks};
}

}  // namespace

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS)
    symlaneSmallSum(const symlaneCollectiveLaunch launch) {
  const Channel<ncclCoopCta> channel{{}, launch.comm, launch.handle, blockIdx.x};
  if (launch.dataType == ncclFloat32) return smallSum<float>(channel, blockPart(launch));
  if (launch.dataType == ncclBfloat16) return smallSum<__hip_bfloat16>(channel, blockPart(launch));
  smallSum<__half>(channel, blockPart(launch));
}

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS)
    symlaneCollectiveLowLatency(const symlaneCollectiveLaunch launch) {
  const Channel<ncclCoopCta> channel{{}, launch.comm, launch.handle, blockIdx.x};
  const symlaneCollectiveCall call = blockPart(launch);
  const Reduction<AnyType> reduction = reductionOf(launch);
  LowLatency<ncclCoopCta, AnyType>(channel, call, reduction).run();
}

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS)
    symlaneCollectiveWithBarriers(const symlaneCollectiveLaunch launch) {
  const Channel<ncclCoopCta> channel{{}, launch.comm, launch.handle, blockIdx.x};
  const Lane inGrid{int(blockIdx.x * blockDim.x + threadIdx.x), int(gridDim.x * blockDim.x)};
  runWithBarriers(channel, launch.form, blockPart(launch), reductionOf(launch), {inGrid, launch.call});
}

extern "C" __global__ void __launch_bounds__(SYMLANE_LAUNCH_THREADS)
    symlaneSendAndReceive(const symlaneMessageLaunch launch) {
  __shared__ Transfer list[SYMLANE_LAUNCH_MESSAGES];
  const uint32_t row = blockIdx.x / launch.rowBlocks, stripe = blockIdx.x % launch.rowBlocks;
  const Channel<ncclCoopCta> channel{{}, launch.comm, launch.handle, stripe};
  int count = 0;
  for (uint32_t index = 0; channel.leads() && index < launch.nMessages; index++) {
    const symlaneMessage message = launch.messages[index];
    if (message.row != row || stripe >= message.stripes) continue;
    const Pieces stripes = shares(message.bytes, message.stripes);
    list[count++] = {message.data + stripes.start(int(stripe)), stripes.size(int(stripe)), message.bytes, message.peer,
                     message.isSend};
  }
  transferAll(channel, list, count);
}

// On a GPU the library finds the kernels by name in the code object.
#if defined(SYMLANE_PLATFORM_CPU)
SYMLANE_EXPORT_KERNEL(symlaneSmallSum);
SYMLANE_EXPORT_KERNEL(symlaneCollectiveLowLatency);
SYMLANE_EXPORT_KERNEL(symlaneCollectiveWithBarriers);
SYMLANE_EXPORT_KERNEL(symlaneSendAndReceive);
#endif
