#include "work_group.h"

#include "events.h"

namespace amd_model {
namespace {

constexpr unsigned kInstructionsOfATurn = 2000;
// A loop that does more than this between two looks at a flag is at work.
constexpr uint64_t kInstructionsOfAPoll = 400;
// Without a debugger, the trap handler returns from this one.
constexpr uint32_t kDebugTrap = 3;
// LDS starts with whatever was left there, which must not happen to be zero.
constexpr std::byte kLeftovers{0xa5};

}  // namespace

WorkGroup::WorkGroup(isa::Kernel& kernel, isa::GroupId id, PageTable& pages, Unit& unit, const Needs& needs,
                     const Unit::WavesBySimd& placed)
    : unit_(unit), needs_(needs), placed_(placed), lds_(needs.ldsBytes, kLeftovers) {
  for (unsigned wave = 0; wave < needs.waves; wave++) members_.emplace_back(kernel, id, wave, lds_, pages, unit);
  unit.occupy(needs, placed);
}

Activity WorkGroup::takeTurn() {
  Activity activity = Activity::Polling;
  bool anyRuns = false;
  done_ = true;
  for (Member& member : members_) {
    LateStores& late = member.port.lateStores();
    if (!late.empty()) {
      late.passTurn();
      activity = Activity::Progress;
    }
    if (member.state == State::Running && !late.stalls()) activity |= run(member);
    anyRuns |= member.state == State::Running;
    done_ &= member.state == State::Ended && late.empty();
  }
  if (anyRuns) return activity;
  for (Member& member : members_) {
    if (member.state == State::AtBarrier) member.state = State::Running;
  }
  return Activity::Progress;
}

Activity WorkGroup::run(Member& member) {
  auto& [port, wave, state] = member;
  port.startTurn();
  const uint64_t before = wave.instructionsRun();
  const isa::Stop stop = wave.run(kInstructionsOfATurn);
  switch (stop) {
    case isa::Stop::Budget:
      break;
    case isa::Stop::Barrier:
      state = State::AtBarrier;
      break;
    case isa::Stop::Sleep:
      port.lateStores().waitForAll();
      break;
    case isa::Stop::Interrupt:
      events().setByLowByte(wave.code());
      break;
    case isa::Stop::Trap:
      if (wave.code() != kDebugTrap) throw WaveTrap{wave.code(), wave.where()};
      break;
    case isa::Stop::End:
      state = State::Ended;
      port.lateStores().waitForAll();
      break;
  }
  const bool waits = stop == isa::Stop::Sleep || (stop == isa::Stop::Budget && port.polledThisTurn());
  const bool polls = waits && !port.wroteThisTurn() && wave.instructionsRun() - before < kInstructionsOfAPoll;
  return polls ? Activity::Polling : Activity::Progress;
}

}  // namespace amd_model
