#pragma once

#include <deque>

#include "../memory/wave_port.h"
#include "activity.h"
#include "unit.h"

namespace amd_model {

// A wave has called abort(), or failed an assertion.
struct WaveTrap {
  uint32_t number;
  std::string where;
};

// A work-group, which has its room on a unit for as long as it lives.
class WorkGroup {
 public:
  WorkGroup(isa::Kernel& kernel, isa::GroupId id, PageTable& pages, Unit& unit, const Needs& needs,
            const Unit::WavesBySimd& placed);
  ~WorkGroup() { unit_.vacate(needs_, placed_); }

  // Gives each wave a turn. Throws a WaveTrap or an isa::Fault.
  Activity takeTurn();
  bool isDone() const { return done_; }

 private:
  enum class State { Running, AtBarrier, Ended };

  struct Member {
    Member(isa::Kernel& kernel, isa::GroupId id, unsigned index, std::span<std::byte> lds, PageTable& pages, Unit& unit)
        : port(pages, unit.memory), wave(kernel, id, index, lds, port) {}

    WavePort port;
    isa::Wave wave;
    State state = State::Running;
  };

  static Activity run(Member& member);

  Unit& unit_;
  const Needs needs_;
  const Unit::WavesBySimd placed_;
  std::vector<std::byte> lds_;
  std::deque<Member> members_;
  bool done_ = false;
};

}  // namespace amd_model
