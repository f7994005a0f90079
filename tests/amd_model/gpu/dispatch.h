#pragma once

#include <hsa/hsa.h>

#include "gpu.h"
#include "work_group.h"

namespace amd_model {

// A running kernel. Its work-groups start in order, each once a unit has room, and none is ever preempted.
class Dispatch {
 public:
  // `place` gives the packet's address, its queue's and its index.
  Dispatch(Gpu& gpu, const hsa_kernel_dispatch_packet_t& packet, isa::Dispatch place);

  Activity takeTurn(const std::vector<uint32_t>& computeUnitMask);

  bool fitsAnEmptyUnit() const;
  bool hasStartedAll() const { return started_ == groupCount_; }
  bool isDone() const { return hasStartedAll() && groups_.empty(); }

 private:
  Needs needsOf(isa::GroupId group) const;
  bool startGroup(const std::vector<uint32_t>& computeUnitMask);

  Gpu& gpu_;
  WavePort port_;  // for the descriptor
  std::unique_ptr<isa::Kernel> kernel_;
  unsigned registers_;
  unsigned ldsBytes_;
  uint64_t groupCount_;
  uint64_t started_ = 0;
  std::vector<std::unique_ptr<WorkGroup>> groups_;
};

}  // namespace amd_model
