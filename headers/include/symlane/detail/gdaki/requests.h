// GIN's requests in the terms of the GDAKI back end.
#pragma once

#include <symlane/detail/gdaki/nic.h>
#include <symlane/detail/gin/request.h>

namespace symlane::detail::gdaki {

// Building entries takes some 40 registers, which a GPU kernel should not pay unless it asks to.
#if defined(SYMLANE_PLATFORM_CPU)
constexpr bool kBuiltIn = true;
#else
constexpr bool kBuiltIn = kAsksForGdaki;
#endif

SYMLANE_DEVICE bool serves(gin::Context context) {
  return kBuiltIn && context.comm.gin.backend == symlaneGinBackendGdaki;
}

// Whether the communicator needs GDAKI and this kernel lacks it. The host is then told, and fails the communicator.
SYMLANE_DEVICE bool isMissing(gin::Context context) {
  if (kBuiltIn || context.comm.gin.backend != symlaneGinBackendGdaki) return false;
  platform::storeRelaxed(follow(nicAt(reinterpret_cast<uintptr_t>(context.comm.gin.gdaki)).complaint),
                         SYMLANE_GDAKI_NOT_BUILT_IN);
  return true;
}

SYMLANE_DEVICE uintptr_t addressOf(gin::Context context) { return reinterpret_cast<uintptr_t>(context.comm.gin.gdaki); }

SYMLANE_DEVICE uintptr_t regionsOf(ncclWindow_t window) {
  return platform::loadConstant(reinterpret_cast<const uintptr_t*>(&window->gin.gdaki));
}

// The NIC keeps a pair's order, so every signal is strong. Whoever rings the doorbell releases the source data.
SYMLANE_DEVICE void sendRequest(gin::Context context, const gin::Request& request, bool withTransfer) {
  using gin::Signal, gin::Transfer;
  const Transfer& transfer = request.transfer;
  const Signal& signal = request.signal;
  const bool byValue = transfer.kind == Transfer::PutValue, indexed = signal.kind == Signal::Indexed;
  const uint32_t operation = transfer.kind == Transfer::Get
                                 ? SYMLANE_MLX5_OPCODE_READ
                                 : SYMLANE_MLX5_OPCODE_WRITE | (byValue ? SYMLANE_MLX5_INLINE : 0);
  const auto counter = static_cast<uint32_t>(
      withTransfer && request.counter.wanted ? context.counterSlot(request.counter.index) + 1 : 0);
  const uintptr_t signalWindow =
      signal.kind == Signal::Nothing ? 0 : regionsOf(indexed ? context.comm.resourceWindow : signal.word.window);
  // After a plain load here, nvcc 13.0's inference of address spaces never settles in some of the callers' loops.
  const uint64_t signalOffset =
      indexed ? platform::loadConstant(&nicAt(addressOf(context)).signals) +
                    context.signalSlot(static_cast<uint32_t>(signal.word.offset)) * sizeof(uint64_t)
              : signal.word.offset;
  send(addressOf(context), request.peer, context.id, operation, withTransfer ? regionsOf(transfer.remote.window) : 0,
       transfer.remote.offset, withTransfer && !byValue ? regionsOf(transfer.local.window) : 0,
       byValue ? transfer.value : transfer.local.offset, withTransfer ? transfer.bytes : 0, counter, signalWindow,
       signalOffset, signal.value);
}

// An add or a compare-and-swap, whose result goes to byte `result` of the resource window.
SYMLANE_DEVICE void sendAtomic(gin::Context context, int peer, gin::Location word, size_t result,
                               const symlaneGinAtomic& atomic) {
  const uint32_t opcode =
      atomic.kind == symlaneGinAtomicAdd ? SYMLANE_MLX5_OPCODE_ADD : SYMLANE_MLX5_OPCODE_COMPARE_AND_SWAP;
  send(addressOf(context), peer, context.id, opcode | SYMLANE_MLX5_FENCE, regionsOf(word.window), word.offset,
       regionsOf(context.comm.resourceWindow), result, sizeof(uint64_t), 0, 0, atomic.expected, atomic.value);
}

// A fenced arrival follows the pair's gets too. Other contexts may have other pairs, which must have finished.
SYMLANE_DEVICE void sendArrival(gin::Context context, int peer, size_t offset, uint64_t value, bool fenced,
                                bool allContexts) {
  if (allContexts && settle(addressOf(context), peer, Proof::PutsDelivered, NoDeadline()) != ncclSuccess) return;
  const uint32_t operation = SYMLANE_MLX5_OPCODE_WRITE | SYMLANE_MLX5_INLINE | (fenced ? SYMLANE_MLX5_FENCE : 0);
  send(addressOf(context), peer, context.id, operation, regionsOf(context.comm.resourceWindow), offset, 0, value,
       sizeof value, 0, 0, 0, 0);
}

}  // namespace symlane::detail::gdaki
