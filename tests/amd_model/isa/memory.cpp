// Global, flat, scratch and scalar accesses, and the control of caches.
#include "instruction.h"
#include "scalar_operands.h"
#include "transfer.h"

namespace amd_model::isa {
namespace {

enum class Segment { Global, Flat, Scratch };
enum class Operation { Load, Store, Atomic };

struct Address {
  Segment segment;
  unsigned row, rowCount;
  ScalarSource base;
  i64 offset;

  // Returns the lanes whose address is in global memory. The others have theirs in one of the two apertures.
  u64 compute(const Machine& m, u64 lanes, u64* addresses) const {
    const u64 start = base.read(m) + offset;
    const size_t end = kMaxLanes - std::countl_zero(lanes);
    const Row* const rows = m.v + row;
    if (segment == Segment::Scratch) {
      for (size_t lane = 0; lane < end; lane++)
        addresses[lane] = kScratchAperture | static_cast<u32>(start + (rowCount ? rows[0][lane] : 0));
      return 0;
    }
    for (size_t lane = 0; lane < end; lane++)
      addresses[lane] = start + join(rows[0][lane], rowCount == 2 ? rows[1][lane] : 0);
    if (segment == Segment::Global) return lanes;
    u64 local = 0;
    for (size_t lane = 0; lane < end; lane++) {
      const u32 high = addresses[lane] >> 32;
      local |= u64{high == kLdsAperture >> 32 || high == kScratchAperture >> 32} << lane;
    }
    return lanes & ~local;
  }
};

std::byte* localPlace(const Machine& m, unsigned lane, u64 address, u32 bytes) {
  return address >> 32 == kLdsAperture >> 32 ? m.ldsAt(address, bytes) : m.scratchAt(lane, address, bytes);
}

struct VectorAccess {
  Address address;
  Access access;  // without its lanes
  Transfer given, returned;
  unsigned givenRow, returnedRow;
  Atomic atomic;

  template <Operation kOperation>
  void run(Machine& m) const {
    const u64 lanes = m.exec();
    u64 addresses[kMaxLanes];
    LaneData data[kMaxLanes];
    Access global = access;
    global.lanes = address.compute(m, lanes, addresses);
    global.addresses = addresses;
    global.data = data;
    if (kOperation != Operation::Load) given.fromRegisters(m.v + givenRow, data, lanes);
    if (kOperation == Operation::Atomic)
      for (const unsigned lane : EachLane{lanes})
        if (addresses[lane] % access.bytes != 0) throw Fault("misaligned atomic");

    for (const unsigned lane : EachLane{lanes & ~global.lanes}) {
      std::byte* const place = localPlace(m, lane, addresses[lane], access.bytes);
      if (kOperation == Operation::Load) copyLane(&data[lane], place, access.bytes);
      if (kOperation == Operation::Store) copyLane(place, &data[lane], access.bytes);
      if (kOperation == Operation::Atomic) atomic.applyTo(place, data[lane]);
    }
    if (kOperation == Operation::Load) m.memory->load(global);
    if (kOperation == Operation::Store) m.memory->store(global);
    if (kOperation == Operation::Atomic) m.memory->atomic(global, atomic.update);
    if (returned.bytes != 0) returned.toRegisters(data, m.v + returnedRow, lanes);
  }
};

Scope takeScopeBits(Syntax& syntax) {
  const bool sc0 = syntax.takeFlag("sc0"), sc1 = syntax.takeFlag("sc1");
  return sc1 ? (sc0 ? Scope::System : Scope::Agent) : sc0 ? Scope::Workgroup : Scope::Wave;
}

// Returns whether the instruction gives a value back.
bool takeCachePolicy(Syntax& syntax, Operation operation, Access& access) {
  bool returns = operation == Operation::Load;
  if (syntax.onGfx942()) {
    if (operation == Operation::Atomic) {
      returns = syntax.takeFlag("sc0");
      access.scope = syntax.takeFlag("sc1") ? Scope::System : Scope::Agent;
    } else {
      access.scope = takeScopeBits(syntax);
    }
    access.nonTemporal = syntax.takeFlag("nt");
    access.counter = Counter::Vector;
  } else {
    const bool coherent = syntax.takeFlag("glc");
    if (operation == Operation::Atomic) returns = coherent;
    access.scope = operation == Operation::Load && !coherent ? Scope::Wave : Scope::System;
    access.nonTemporal = syntax.takeFlag("slc");
    access.counter = returns ? Counter::Vector : Counter::VectorStore;
    // It keeps the line out of the last cache, which is on the memory's side and always coherent.
    syntax.takeFlag("dlc");
  }
  return returns;
}

// gfx942 has `smin` and `add_x2` where gfx1100 has `min_i32` and `add_u64`.
std::optional<Atomic> atomicNamed(std::string_view name) {
  if (const auto atomic = Atomic::named(name)) return atomic;
  const bool wide = removeSuffix(name, "_x2"), isSigned = name == "smin" || name == "smax";
  if (isSigned || name == "umin" || name == "umax") name.remove_prefix(1);
  return Atomic::named(std::string(name) + (isSigned ? "_i" : "_u") + (wide ? "64" : "32"));
}

Action decodeVectorAccess(Syntax& syntax, Segment segment, std::string_view name) {
  VectorAccess step{};
  Operation operation = Operation::Atomic;
  if (removePrefix(name, "atomic_")) {
    const auto atomic = atomicNamed(name);
    if (!atomic) return {};
    step.atomic = *atomic;
    step.given.bytes = atomic->bytes * atomic->operandCount;
    step.access.bytes = atomic->bytes;
  } else {
    operation = removePrefix(name, "load_") ? Operation::Load : Operation::Store;
    const auto transfer =
        operation == Operation::Load || removePrefix(name, "store_") ? Transfer::named(name) : std::nullopt;
    if (!transfer) return {};
    (operation == Operation::Load ? step.returned : step.given) = *transfer;
    step.access.bytes = transfer->bytes;
  }

  size_t next = 0;
  if (takeCachePolicy(syntax, operation, step.access)) {
    step.returned.bytes = step.access.bytes;
    step.returnedRow = syntax.vectorRegister(next++);
  }
  const Operand& address = syntax.operand(next++);
  if (operation != Operation::Load) step.givenRow = syntax.vectorRegister(next++);
  const ScalarSource base = segment == Segment::Flat ? ScalarSource() : ScalarSource(syntax.operand(next), Type::U64);
  step.address = {segment, address.first, address.count, base, syntax.takeNumber("offset").value_or(0)};

  if (operation == Operation::Load) return [step](Machine& m) { step.run<Operation::Load>(m); };
  if (operation == Operation::Store) return [step](Machine& m) { step.run<Operation::Store>(m); };
  return [step](Machine& m) { step.run<Operation::Atomic>(m); };
}

Action decodeScalarLoad(Syntax& syntax) {
  const Operand to = syntax.operand(0);
  if (to.kind != Operand::Kind::Scalar) return {};
  return [first = to.first, count = to.count, base = ScalarSource(syntax.operand(1), Type::U64),
          index = ScalarSource(syntax.operand(2), Type::U32),
          offset = syntax.takeNumber("offset").value_or(0)](Machine& m) {
    m.memory->loadScalar((base.read(m) + index.read(m) + offset) & ~u64{3}, std::span(m.s).subspan(first, count));
  };
}

Action invalidate(Scope scope) {
  return [scope](Machine& m) { m.memory->invalidate(scope); };
}

}  // namespace

Action decodeMemory(Syntax& syntax) {
  std::string_view name = syntax.name;
  if (removePrefix(name, "global_")) return decodeVectorAccess(syntax, Segment::Global, name);
  if (removePrefix(name, "flat_")) return decodeVectorAccess(syntax, Segment::Flat, name);
  if (removePrefix(name, "scratch_")) return decodeVectorAccess(syntax, Segment::Scratch, name);
  if (name.starts_with("s_load_")) return decodeScalarLoad(syntax);
  if (name == "s_dcache_inv" || name == "s_dcache_inv_vol") return [](Machine& m) { m.memory->invalidateScalar(); };
  if (name == "buffer_wbl2") return [scope = takeScopeBits(syntax)](Machine& m) { m.memory->writeBack(scope); };
  if (name == "buffer_inv") return invalidate(takeScopeBits(syntax));
  if (name == "buffer_gl0_inv") return invalidate(Scope::Workgroup);
  if (name == "buffer_gl1_inv") return invalidate(Scope::Agent);
  return {};
}

}  // namespace amd_model::isa
