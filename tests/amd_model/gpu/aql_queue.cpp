#include "aql_queue.h"

#include <hsakmt/hsakmttypes.h>

#include "../base/report.h"
#include "signals.h"

namespace amd_model {
namespace {

constexpr uint64_t kPacketBytes = 64;

// The formats of AMD's own packets. The runtime sends PM4 commands only to invalidate caches after loading code.
constexpr uint8_t kPm4Format = 1;
constexpr uint8_t kBarrierValueFormat = 2;

// What the command processor asks of the runtime, through the queue's inactive signal.
constexpr int64_t kScratchForWave64 = 0x1;
constexpr int64_t kScratchForWave32 = 0x401;
constexpr int64_t kTakeScratchBack = 0x200;

constexpr uint32_t kAbortTrap = 2;

unsigned typeIn(uint16_t header) { return header % 256; }
bool hasBarrierBit(uint16_t header) { return (header >> HSA_PACKET_HEADER_BARRIER & 1) != 0; }
bool hasFence(uint16_t header, hsa_packet_header_t which) { return (header >> which & 3) != HSA_FENCE_SCOPE_NONE; }

}  // namespace

AqlQueue::AqlQueue(Gpu& gpu, const Ring& ring, uint64_t contextSaveArea)
    : gpu_(gpu),
      ring_(ring),
      contextSaveArea_(contextSaveArea),
      shared_(*reinterpret_cast<amd_queue_t*>(reinterpret_cast<uintptr_t>(ring.readIndex) -
                                              offsetof(amd_queue_t, read_dispatch_id))),
      next_(*ring.readIndex) {}

Activity AqlQueue::takeTurn() {
  Activity activity = startPacket() ? Activity::Progress : Activity::None;
  if (started_.empty()) return activity;
  try {
    for (Started& started : started_) {
      if (started.complete) continue;
      if (started.dispatch) activity |= started.dispatch->takeTurn(computeUnitMask);
      if (!started.dispatch || started.dispatch->isDone()) complete(started);
    }
  } catch (const WaveTrap& trap) {
    report("GPU %u: trap %u, %s", gpu_.index, trap.number, trap.where.c_str());
    raise(trap.number == kAbortTrap ? Error::WaveAbort : Error::WaveTrap);
  }
  retire();
  return activity;
}

uint64_t AqlQueue::addressOf(uint64_t index) const { return ring_.address + index * kPacketBytes % ring_.bytes; }

bool AqlQueue::startPacket() {
  if (__atomic_load_n(ring_.writeIndex, __ATOMIC_ACQUIRE) <= next_) return false;
  const Packet& slot = gpu_.pages.at<Packet>(addressOf(next_), Use::Read);
  const uint16_t header = __atomic_load_n(&slot.dispatch.header, __ATOMIC_ACQUIRE);
  if (typeIn(header) == HSA_PACKET_TYPE_INVALID) return false;
  if (!started_.empty()) {
    const Dispatch* previous = started_.back().dispatch.get();
    const bool hasWrapped = started_.size() == ring_.bytes / kPacketBytes;
    if (hasBarrierBit(header) || hasWrapped || (previous != nullptr && !previous->hasStartedAll())) return false;
  }
  if (askedRuntime_ && readSignal(gpu_.pages, shared_.queue_inactive_signal) != 0) return false;
  askedRuntime_ = false;

  const bool isKernel = typeIn(header) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
  if (!(isKernel ? hasScratchFor(slot.dispatch) : isOpen(slot))) return false;
  trace("GPU %u: queue %u starts packet %lu, with header %#x", gpu_.index, id, next_, header);
  Started started{slot, gpuTicks(), nullptr};
  if (hasFence(header, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE)) gpu_.acquire();
  if (isKernel) {
    gpu_.invalidateL1Caches();
    const isa::Dispatch place{.packet = addressOf(next_), .queue = reinterpret_cast<uint64_t>(&shared_), .id = next_};
    started.dispatch = std::make_unique<Dispatch>(gpu_, slot.dispatch, place);
    if (!started.dispatch->fitsAnEmptyUnit()) {
      report("GPU %u: a work-group needs more registers or LDS than a compute unit has", gpu_.index);
      raise(Error::TooManyRegisters);
      return false;
    }
  }
  started_.push_back(std::move(started));
  next_++;
  return true;
}

bool AqlQueue::isOpen(const Packet& packet) {
  const auto& signals = packet.barrier.dep_signal;
  const auto isZero = [&](hsa_signal_t signal) { return signal.handle != 0 && readSignal(gpu_.pages, signal) == 0; };
  const BarrierValuePacket& vendor = packet.barrierValue;
  switch (typeIn(vendor.header)) {
    case HSA_PACKET_TYPE_BARRIER_AND:
      return std::all_of(signals, std::end(signals), [&](hsa_signal_t one) { return one.handle == 0 || isZero(one); });
    case HSA_PACKET_TYPE_BARRIER_OR:
      return std::any_of(signals, std::end(signals), isZero);
    case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
      if (vendor.format == kPm4Format) {
        gpu_.release();
        gpu_.acquire();
        return true;
      }
      if (vendor.format == kBarrierValueFormat) {
        return vendor.signal.handle == 0 ||
               meetsCondition(readSignal(gpu_.pages, vendor.signal) & vendor.mask, vendor.condition, vendor.value);
      }
      [[fallthrough]];
    default:
      giveUp("GPU %u: unknown AQL packet of type %u and format %u", gpu_.index, typeIn(vendor.header), vendor.format);
  }
}

// The interpreter keeps each wave's scratch itself. The runtime is asked all the same, because it then allocates and
// maps memory on a thread of its own while the queue stands still.
bool AqlQueue::hasScratchFor(const hsa_kernel_dispatch_packet_t& packet) {
  const unsigned lanes = settings().chip.waveSize;
  const uint32_t granted = shared_.compute_tmpring_size == 0 ? 0 : shared_.scratch_wave64_lane_byte_size;
  if (uint64_t{packet.private_segment_size} * lanes <= uint64_t{granted} * 64) return true;
  if (started_.empty()) askRuntime(lanes == 64 ? kScratchForWave64 : kScratchForWave32);
  return false;
}

void AqlQueue::complete(Started& started) {
  const hsa_kernel_dispatch_packet_t& packet = started.packet.dispatch;
  if (hasFence(packet.header, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)) gpu_.release();
  const bool usedScratch = started.dispatch && packet.private_segment_size > 0;
  if (usedScratch && (shared_.queue_properties & AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE) != 0 && !askedRuntime_) {
    askRuntime(kTakeScratchBack);
  }
  started.complete = true;
  started.dispatch.reset();
  if (packet.completion_signal.handle == 0) return;
  auto& signal = gpu_.pages.at<amd_signal_t>(packet.completion_signal.handle, Use::Write);
  signal.start_ts = started.ticks;
  signal.end_ts = gpuTicks();
  addToSignal(gpu_.pages, packet.completion_signal, -1);
}

// A kernel may read its packet, so the slot stays taken until it is complete.
void AqlQueue::retire() {
  for (; !started_.empty() && started_.front().complete; started_.pop_front()) {
    const uint64_t index = next_ - started_.size();
    __atomic_store_n(&gpu_.pages.at<uint16_t>(addressOf(index), Use::Write), HSA_PACKET_TYPE_INVALID, __ATOMIC_RELAXED);
    __atomic_store_n(ring_.readIndex, index + 1, __ATOMIC_RELEASE);
  }
}

void AqlQueue::askRuntime(int64_t request) {
  trace("GPU %u: queue %u asks the runtime about scratch, with %#lx", gpu_.index, id, request);
  askedRuntime_ = true;
  addToSignal(gpu_.pages, shared_.queue_inactive_signal, request);
}

void AqlQueue::raise(Error error) {
  suspended = true;
  const auto* header = reinterpret_cast<const HsaUserContextSaveAreaHeader*>(contextSaveArea_);
  if (header == nullptr || header->ErrorReason == nullptr) giveUp("the runtime does not listen for errors of queues");
  __atomic_fetch_or(header->ErrorReason, int64_t{1} << (static_cast<int>(error) - 1), __ATOMIC_SEQ_CST);
  events().set(header->ErrorEventId);
}

}  // namespace amd_model
