#include "sdma_queue.h"

#include "../base/report.h"
#include "events.h"

namespace amd_model {
namespace {

// The operation in a packet's first byte, and its variant in the second.
enum class SdmaOperation : uint16_t {
  Nothing = 0x000,
  Copy = 0x001,
  CopyBox = 0x401,
  Fence = 0x005,
  Trap = 0x006,
  Poll = 0x008,
  Atomic = 0x00a,
  Fill = 0x00b,
  Timestamp = 0x20d,
  CacheControl = 0x111,
};

constexpr uint32_t kPollForEqual = 3;
constexpr uint32_t kAtomicAdd64 = 47;

uint32_t fieldOf(uint32_t word, unsigned first, unsigned bits) { return word >> first & ((1U << bits) - 1); }
uint64_t wideAt(const uint32_t* words) { return words[0] | uint64_t{words[1]} << 32; }

}  // namespace

Activity SdmaQueue::takeTurn() {
  const uint64_t read = *ring_.readIndex;
  if (__atomic_load_n(ring_.writeIndex, __ATOMIC_ACQUIRE) <= read) return Activity::None;
  try {
    const unsigned words = execute(&gpu_.pages.at<uint32_t>(ring_.address + read % ring_.bytes, Use::Read));
    if (words == 0) return Activity::None;
    __atomic_store_n(ring_.readIndex, read + words * sizeof(uint32_t), __ATOMIC_RELEASE);
    return Activity::Progress;
  } catch (const isa::Fault& fault) {
    throw isa::Fault(std::string(fault.what()) + " by a copy engine");
  }
}

unsigned SdmaQueue::execute(const uint32_t* packet) {
  PageTable& pages = gpu_.pages;
  switch (static_cast<SdmaOperation>(packet[0])) {
    case SdmaOperation::Nothing:
      return 1 + fieldOf(packet[0], 16, 14);
    case SdmaOperation::Copy:
      copy(wideAt(packet + 5), wideAt(packet + 3), fieldOf(packet[1], 0, 30) + 1);
      return 7;
    case SdmaOperation::CopyBox:
      copyBox(packet);
      return 13;
    case SdmaOperation::Fence:
      __atomic_store_n(&pages.at<uint32_t>(wideAt(packet + 1), Use::Write), packet[3], __ATOMIC_SEQ_CST);
      events().signalChanged.ring();
      return 4;
    case SdmaOperation::Trap:
      events().set(fieldOf(packet[1], 0, 28));
      return 2;
    case SdmaOperation::Poll: {
      // The poll of a register flushes the host data path, which the model does not have.
      if (fieldOf(packet[0], 31, 1) == 0) return 6;
      if (fieldOf(packet[0], 28, 3) != kPollForEqual) break;
      const uint32_t word = __atomic_load_n(&pages.at<uint32_t>(wideAt(packet + 1), Use::Read), __ATOMIC_ACQUIRE);
      return (word & packet[4]) == packet[3] ? 6 : 0;
    }
    case SdmaOperation::Atomic:
      if (fieldOf(packet[0], 25, 7) != kAtomicAdd64) break;
      __atomic_fetch_add(&pages.at<uint64_t>(wideAt(packet + 1), Use::Write), wideAt(packet + 3), __ATOMIC_SEQ_CST);
      events().signalChanged.ring();
      return 8;
    case SdmaOperation::Fill:
      fill(wideAt(packet + 1), packet[3], fieldOf(packet[4], 0, 22) + sizeof(uint32_t));
      return 5;
    case SdmaOperation::Timestamp:
      pages.at<uint64_t>(wideAt(packet + 1), Use::Write) = gpuTicks();
      return 3;
    case SdmaOperation::CacheControl:
      gpu_.release();
      gpu_.acquire();
      return 5;
  }
  giveUp("GPU %u: unknown SDMA packet %#x", gpu_.index, packet[0]);
}

void SdmaQueue::copy(uint64_t to, uint64_t from, uint64_t bytes) {
  trace("GPU %u: queue %u copies %lu bytes from %#lx to %#lx", gpu_.index, id, bytes, from, to);
  while (bytes > 0) {
    const Mapping& source = gpu_.pages.translate(from, Use::Read);
    const Mapping& target = gpu_.pages.translate(to, Use::Write);
    const uint64_t piece = std::min({bytes, source.bytesFrom(from), target.bytesFrom(to)});
    memmove(target.physicalOf(to), source.physicalOf(from), piece);
    to += piece;
    from += piece;
    bytes -= piece;
  }
}

void SdmaQueue::copyBox(const uint32_t* packet) {
  const uint64_t elementBytes = 1U << fieldOf(packet[0], 29, 3);
  // Each side is an address, x and y, z and the pitch of rows, and the pitch of slices.
  const auto rowOf = [&](const uint32_t* side, uint64_t y, uint64_t z) {
    const uint64_t row = (fieldOf(side[2], 16, 14) + y) * (fieldOf(side[3], 13, 19) + 1);
    const uint64_t slice = (fieldOf(side[3], 0, 11) + z) * (fieldOf(side[4], 0, 28) + 1);
    return wideAt(side) + elementBytes * (fieldOf(side[2], 0, 14) + row + slice);
  };
  for (uint64_t z = 0; z <= fieldOf(packet[12], 0, 11); z++) {
    for (uint64_t y = 0; y <= fieldOf(packet[11], 16, 14); y++) {
      copy(rowOf(packet + 6, y, z), rowOf(packet + 1, y, z), elementBytes * (fieldOf(packet[11], 0, 14) + 1));
    }
  }
}

void SdmaQueue::fill(uint64_t to, uint32_t word, uint64_t bytes) {
  for (uint64_t done = 0; done + sizeof word <= bytes; done += sizeof word) {
    gpu_.pages.at<uint32_t>(to + done, Use::Write) = word;
  }
}

}  // namespace amd_model
