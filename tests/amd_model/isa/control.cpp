// Branches, waits, messages, clocks and the hardware registers.
#include "instruction.h"
#include "scalar_operands.h"

namespace amd_model::isa {
namespace {

// They only tune the timing, or guard against hazards that an interpreter does not have.
constexpr std::string_view kHints[] = {
    "s_nop",
    "v_nop",
    "s_setprio",
    "s_clause",
    "s_delay_alu",
    "s_waitcnt_depctr",
    "s_waitcnt_expcnt",
    "s_set_inst_prefetch_distance",
    "s_icache_inv",
    "s_wakeup",
    "s_incperflevel",
    "s_decperflevel",
};

constexpr u64 kCyclesPerTick = 20;  // a shader clock of 2 GHz

void nothing(Machine&) {}

Action stopWith(Stop stop, u32 code = 0) {
  return [=](Machine& m) {
    m.stop = stop;
    m.stopCode = code;
  };
}

template <class Condition>
Action branchIf(const Syntax& syntax, Condition taken) {
  return [taken, distance = 4 * signExtend(syntax.immediate(), 16)](Machine& m) {
    if (taken(m)) m.pc += distance;
  };
}

Action decodeJump(const Syntax& syntax) {
  const std::string_view name = syntax.name;
  if (name == "s_branch") return branchIf(syntax, [](const Machine&) { return true; });
  if (name == "s_cbranch_scc0") return branchIf(syntax, [](const Machine& m) { return m.s[kScc] == 0; });
  if (name == "s_cbranch_scc1") return branchIf(syntax, [](const Machine& m) { return m.s[kScc] != 0; });
  if (name == "s_cbranch_vccz") return branchIf(syntax, [](const Machine& m) { return m.vcc() == 0; });
  if (name == "s_cbranch_vccnz") return branchIf(syntax, [](const Machine& m) { return m.vcc() != 0; });
  if (name == "s_cbranch_execz") return branchIf(syntax, [](const Machine& m) { return m.exec() == 0; });
  if (name == "s_cbranch_execnz") return branchIf(syntax, [](const Machine& m) { return m.exec() != 0; });
  if (name == "s_getpc_b64") return [to = ScalarTarget(syntax.operand(0))](Machine& m) { to.write(m, m.pc); };
  if (name == "s_setpc_b64")
    return [address = ScalarSource(syntax.operand(0), Type::U64)](Machine& m) { m.pc = address.read(m); };
  if (name == "s_swappc_b64")
    return [link = ScalarTarget(syntax.operand(0)), address = ScalarSource(syntax.operand(1), Type::U64)](Machine& m) {
      const u64 callee = address.read(m);
      link.write(m, m.pc);
      m.pc = callee;
    };
  if (name == "s_call_b64")
    return [link = ScalarTarget(syntax.operand(0)), distance = 4 * signExtend(syntax.immediate(), 16)](Machine& m) {
      link.write(m, m.pc);
      m.pc += distance;
    };
  return {};
}

// A count with all its bits set does not wait.
Action decodeWait(const Syntax& syntax) {
  const u16 bits = syntax.immediate();
  if (syntax.name == "s_waitcnt") {
    const bool old = syntax.onGfx942();
    const unsigned vector = old ? field(bits, 0, 4) | field(bits, 14, 2) << 4 : field(bits, 10, 6);
    const unsigned scalar = old ? field(bits, 8, 4) : field(bits, 4, 6);
    return [vector, scalar, waitsForScalar = scalar != (old ? 15 : 63)](Machine& m) {
      if (vector != 63) m.memory->wait(Counter::Vector, vector);
      if (waitsForScalar) m.memory->wait(Counter::Scalar, scalar);
    };
  }
  constexpr std::pair<std::string_view, Counter> kSingleWaits[] = {{"s_waitcnt_vmcnt", Counter::Vector},
                                                                   {"s_waitcnt_vscnt", Counter::VectorStore},
                                                                   {"s_waitcnt_lgkmcnt", Counter::Scalar}};
  for (const auto& [name, counter] : kSingleWaits)
    if (syntax.name == name)
      return [counter, bits, more = ScalarSource(syntax.operand(0), Type::U32)](Machine& m) {
        m.memory->wait(counter, field(bits, 0, 6) + field(more.read(m), 0, 6));
      };
  return {};
}

Action readClock(const Syntax& syntax, u64 factor) {
  return [factor, to = ScalarTarget(syntax.operand(0))](Machine& m) { to.write(m, m.memory->realTime() * factor); };
}

Action decodeMessage(const Syntax& syntax) {
  constexpr unsigned kInterrupt = 1, kFreeVectorRegisters = 3, kGetDoorbell = 128, kGetRealTime = 131;
  const unsigned message = field(syntax.immediate(), 0, 8);
  if (syntax.name == "s_sendmsg" && message == kInterrupt)
    return [](Machine& m) {
      m.stop = Stop::Interrupt;
      m.stopCode = m.s[kM0];
    };
  if (syntax.name == "s_sendmsg" && message == kFreeVectorRegisters && !syntax.onGfx942()) return nothing;
  if (!syntax.name.starts_with("s_sendmsg_rtn_b")) return {};
  if (message == kGetRealTime) return readClock(syntax, 1);
  if (message == kGetDoorbell) return [](Machine&) { throw Fault("a wave went on after its trap"); };
  return {};
}

void setMode(Machine& m, unsigned first, unsigned count, u64 value) {
  const u32 mask = lowBits(count) << first;
  m.mode = (m.mode & ~mask) | (value << first & mask);
}

Action decodeHardwareRegister(const Syntax& syntax) {
  constexpr unsigned kMode = 1, kHardwareId = 4, kApertures = 15, kXccId = 20, kHardwareId1 = 23, kCycles = 29;
  const u16 bits = syntax.immediate();
  const unsigned id = field(bits, 0, 6), first = field(bits, 6, 5), count = field(bits, 11, 5) + 1;
  if ((syntax.name == "s_setreg_b32" || syntax.name == "s_setreg_imm32_b32") && id == kMode)
    return [=, value = ScalarSource(syntax.operand(1), Type::U32)](Machine& m) {
      setMode(m, first, count, value.read(m));
    };
  if (syntax.name != "s_getreg_b32") return {};

  u32 (*read)(Machine&) = nullptr;
  if (id == kMode) read = [](Machine& m) { return m.mode; };
  if (id == kApertures) read = [](Machine&) -> u32 { return kLdsAperture >> 32 | kScratchAperture >> 48; };
  // Every wave is on the first compute unit.
  if (syntax.onGfx942() ? id == kHardwareId || id == kXccId : id == kHardwareId1) read = [](Machine&) { return 0u; };
  if (!syntax.onGfx942() && id == kCycles)
    read = [](Machine& m) -> u32 { return field(m.memory->realTime() * kCyclesPerTick, 0, 20); };
  if (!read) return {};
  return [=, to = ScalarTarget(syntax.operand(0))](Machine& m) { to.write(m, field(read(m), first, count)); };
}

Action decodeMode(const Syntax& syntax) {
  const u16 bits = syntax.immediate();
  if (syntax.name == "s_round_mode") return [bits](Machine& m) { setMode(m, 0, 4, bits); };
  if (syntax.name == "s_denorm_mode") return [bits](Machine& m) { setMode(m, 4, 4, bits); };
  if (syntax.name == "s_set_gpr_idx_off") return [](Machine& m) { m.mode &= ~kIndexingMode; };
  if (syntax.name != "s_set_gpr_idx_on") return {};
  return [index = ScalarSource(syntax.operand(0), Type::U32), operands = field(bits, 8, 4)](Machine& m) {
    m.mode |= kIndexingMode;
    m.s[kM0] = (m.s[kM0] & ~0xf0ffu) | field(index.read(m), 0, 8) | operands << 12;
  };
}

}  // namespace

Action decodeControl(Syntax& syntax) {
  const std::string_view name = syntax.name;
  for (const std::string_view hint : kHints)
    if (name == hint) return nothing;
  if (!name.starts_with("s_")) return {};
  if (name == "s_endpgm") return stopWith(Stop::End);
  if (name == "s_barrier") return stopWith(Stop::Barrier);
  if (name == "s_sleep") return stopWith(Stop::Sleep);
  if (name == "s_trap") return stopWith(Stop::Trap, field(syntax.immediate(), 0, 8));
  if (name == "s_sethalt") return [](Machine&) { throw Fault("a wave halted"); };
  if (name == "s_code_end") return [](Machine&) { throw Fault("a wave ran past the end of its code"); };
  if (name == "s_memtime") return readClock(syntax, kCyclesPerTick);
  if (name == "s_memrealtime") return readClock(syntax, 1);
  for (const auto part : {decodeJump, decodeWait, decodeMessage, decodeHardwareRegister, decodeMode})
    if (Action action = part(syntax)) return action;
  return {};
}

}  // namespace amd_model::isa
