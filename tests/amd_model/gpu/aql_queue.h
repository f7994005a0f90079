#pragma once

#include <hsa/amd_hsa_queue.h>

#include <deque>

#include "dispatch.h"

namespace amd_model {

// A compute queue. Packets start in order, so one that waits holds back every stream that shares the queue.
class AqlQueue final : public Queue {
 public:
  // The runtime says in the queue's context save area where it wants to hear of errors.
  AqlQueue(Gpu& gpu, const Ring& ring, uint64_t contextSaveArea);

  Activity takeTurn() override;

 private:
  // AMD's packet that waits for a signal to have a value.
  struct BarrierValuePacket {
    uint16_t header;
    uint8_t format;
    uint8_t reserved[5];
    hsa_signal_t signal;
    int64_t value;
    int64_t mask;
    uint32_t condition;
  };

  union Packet {
    hsa_kernel_dispatch_packet_t dispatch;  // its header and completion signal are where all packets have theirs
    hsa_barrier_and_packet_t barrier;
    BarrierValuePacket barrierValue;
  };

  struct Started {
    Packet packet;
    uint64_t ticks;
    std::unique_ptr<Dispatch> dispatch;
    bool complete = false;
  };

  // The driver's numbers for them.
  enum class Error { WaveAbort = 1, WaveTrap = 2, TooManyRegisters = 22 };

  uint64_t addressOf(uint64_t index) const;
  bool startPacket();
  bool isOpen(const Packet& barrier);
  bool hasScratchFor(const hsa_kernel_dispatch_packet_t& packet);
  void complete(Started& started);
  void retire();
  void askRuntime(int64_t request);
  void raise(Error error);

  Gpu& gpu_;
  const Ring ring_;
  const uint64_t contextSaveArea_;
  amd_queue_t& shared_;
  uint64_t next_;
  std::deque<Started> started_;
  bool askedRuntime_ = false;
};

}  // namespace amd_model
