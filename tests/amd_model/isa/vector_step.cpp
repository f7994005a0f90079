#include "vector_step.h"

#include "floats.h"

namespace amd_model::isa {
namespace {

using Kind = VectorSource::Kind;
using Pair = Row[2];

void shiftDown(Chunk& bits, unsigned count, bool keepsSign) {
  using Signed = i32 __attribute__((ext_vector_type(kChunkLanes)));
  bits = keepsSign ? __builtin_convertvector(__builtin_convertvector(bits, Signed) >> count, Chunk) : bits >> count;
}

// Gives a source's rows without its modifiers. Those that are not in a register are made in `spare`.
[[gnu::always_inline]] inline const Row* read(const VectorSource& source, const Machine& m, Pair& spare) {
  if (source.kind == Kind::Register) return m.v + source.row;
  const u64 value = source.scalar.read(m) >> (source.upperWord ? 32 : 0);
  if (source.kind == Kind::Uniform) {
    for (u32& lane : spare[0].lanes) lane = value;
    if (isWide(source.type))
      for (u32& lane : spare[1].lanes) lane = value >> 32;
    return spare;
  }
  for (unsigned first = 0; first < kMaxLanes; first += kChunkLanes)
    chunkAt(spare[0], first) =
        source.kind == Kind::Mask ? static_cast<u32>(value >> first) & 1u << kLaneInChunk : first + kLaneInChunk;
  return spare;
}

const Row* modify(const VectorSource& source, const Row* rows, Pair& spare, u64 active) {
  const unsigned top = isWide(source.type) ? 1 : 0;
  const u32 sign = isNarrow(source.type) ? kSignBit<f16> : kSignBit<f32>;
  const unsigned above = 32 - source.part.first - source.part.width, unused = 32 - source.part.width;
  for (const unsigned first : EachChunk{active}) {
    Chunk bits = chunkAt(rows[top], first) << above;
    shiftDown(bits, unused, source.signExtend);
    if (top) chunkAt(spare[0], first) = chunkAt(rows[0], first);
    chunkAt(spare[top], first) = (bits & ~(source.absolute ? sign : 0)) ^ (source.negate ? sign : 0);
  }
  if (source.widens)
    for (const unsigned lane : EachLane{active}) spare[0][lane] = toBits(f32{fromBits<f16>(spare[0][lane])});
  return spare;
}

// Returns the lanes that take part.
u64 swizzleLanes(const LaneSwizzle& swizzle, const Row* rows, bool wide, u64 active, Pair& result) {
  u64 enabled = active & swizzle.enabled;
  for (const unsigned lane : EachLane{enabled}) {
    const u8 from = swizzle.from[lane];
    const bool present = from != LaneSwizzle::kNone && (swizzle.readsInactive || field(active, from, 1));
    result[0][lane] = present ? rows[0][from] : 0;
    if (wide) result[1][lane] = present ? rows[1][from] : 0;
    if (!present && !swizzle.zeroIfMissing) enabled &= ~(u64{1} << lane);
  }
  return enabled;
}

template <class T, class F>
void changeAs(Pair& rows, u64 active, F change) {
  for (const unsigned lane : EachLane{active}) {
    const u64 bits = toBits<T>(change(lanewise::read<T>(rows, lane)));
    rows[0][lane] = bits;
    rows[1][lane] = bits >> 32;
  }
}

template <class F>
void changeFloats(Type type, Pair& rows, u64 active, F change) {
  if (type == Type::F16) changeAs<f16>(rows, active, change);
  if (type == Type::F32) changeAs<f32>(rows, active, change);
  if (type == Type::F64) changeAs<f64>(rows, active, change);
}

void flushDenormals(Type type, Pair& rows, u64 active) {
  changeFloats(type, rows, active, [](auto x) { return flushDenormal(x); });
}

// Two bits of MODE for 32 bits and two for the other sizes say whether denormals may come in, and go out.
bool flushes(const Machine& m, Type type, bool results) {
  return isFloat(type) && !field(m.mode, (type == Type::F32 ? 4 : 6) + results, 1);
}

bool usesFloats(const LaneOp& op) { return isFloat(op.result) || isFloat(op.sources[0]); }

// While indexing is on, M0 holds an offset and a bit for each operand that it applies to, with the destination last.
Row* rowsOf(const Machine& m, unsigned row, unsigned operand) {
  const bool indexed = m.mode & kIndexingMode && field(m.s[kM0], 12 + operand, 1);
  return indexed ? &m.indexedRow(row + field(m.s[kM0], 0, 8)) : m.v + row;
}

struct Outcome {
  Pair rows{};
  u64 active = 0, flags = 0;
};

Outcome compute(const VectorStep& step, const Machine& m) {
  const LaneOp& op = *step.op;
  if (m.mode & kRoundingModes && usesFloats(op)) throw Fault("unhandled rounding mode");
  Outcome outcome{.active = m.exec()};
  Pair spare[kMaxSources], swizzled;
  const Row* rows[kMaxSources];
  for (unsigned k = 0; k < op.sourceCount; k++) {
    const VectorSource& source = step.sources[k];
    rows[k] = source.kind == Kind::Register ? rowsOf(m, source.row, k) : read(source, m, spare[k]);
    if (k == 0 && step.swizzle) {
      outcome.active = swizzleLanes(*step.swizzle, rows[0], isWide(source.type), outcome.active, swizzled);
      rows[0] = swizzled;
    }
    const bool flush = flushes(m, op.sources[k], false);
    if (source.isModified() || flush) rows[k] = modify(source, rows[k], spare[k], outcome.active);
    if (flush) flushDenormals(op.sources[k], spare[k], outcome.active);
  }
  outcome.flags = op.run(rows, outcome.rows, outcome.active);
  if (flushes(m, op.result, true)) flushDenormals(op.result, outcome.rows, outcome.active);
  if (step.clampsToUnit)
    changeFloats(op.result, outcome.rows, outcome.active, [](auto x) { return x > 1 ? 1 : x > 0 ? x : 0; });
  return outcome;
}

void commit(const VectorStep& step, const Outcome& outcome, Machine& m) {
  step.flags.write(m, outcome.flags);
  step.moreFlags.write(m, outcome.flags);
  if (step.op->result == Type::Mask) return;
  Row* const to = rowsOf(m, step.destination, 3);
  const unsigned unused = 32 - step.part.width, above = unused - step.part.first;
  const u32 kept = step.rest == VectorStep::Rest::Keep ? ~(lowBits(step.part.width) << step.part.first) : 0;
  for (const unsigned first : EachChunk{outcome.active}) {
    Chunk bits = chunkAt(outcome.rows[0], first) << unused;
    shiftDown(bits, above, step.rest == VectorStep::Rest::Sign);
    writeActive(to[0], first, bits | (chunkAt(to[0], first) & kept), outcome.active);
    if (isWide(step.op->result)) writeActive(to[1], first, chunkAt(outcome.rows[1], first), outcome.active);
  }
}

// For a result that needs nothing more, in the usual mode. Nearly all the time goes here.
template <unsigned kSources>
Action runDirectly(const VectorStep& step) {
  const u32 modes = kIndexingMode | (usesFloats(*step.op) ? kRoundingModes | kDenormalModes : 0);
  unsigned modified = 0;
  for (unsigned k = 0; k < kSources; k++) modified |= step.sources[k].isModified() << k;
  return [run = step.op->run, modes, modified, step](Machine& m) {
    if ((m.mode ^ kUsualMode) & modes) return commit(step, compute(step, m), m);
    const u64 active = m.exec();
    Pair spare[kSources];
    const Row* rows[kSources];
#pragma unroll
    for (unsigned k = 0; k < kSources; k++) {
      rows[k] = read(step.sources[k], m, spare[k]);
      if (modified >> k & 1) rows[k] = modify(step.sources[k], rows[k], spare[k], active);
    }
    const u64 flags = run(rows, m.v + step.destination, active);
    step.flags.write(m, flags);
    step.moreFlags.write(m, flags);
  };
}

}  // namespace

VectorSource::VectorSource(const Operand& operand, Type type)
    : type(type), signExtend(operand.signExtend), absolute(operand.absolute), negate(operand.negate) {
  if (operand.kind == Operand::Kind::Vector) {
    kind = Kind::Register;
    row = operand.first;
    if (operand.highHalf) part = Part::half(true);
  } else {
    kind = type == Type::Mask ? Kind::Mask : type == Type::Lane ? Kind::Lane : Kind::Uniform;
    scalar = ScalarSource(operand, type);
  }
}

Action runStep(const VectorStep& step) {
  if (step.swizzle || step.clampsToUnit || !step.part.isWhole())
    return [step](Machine& m) { commit(step, compute(step, m), m); };
  constexpr Action (*kDirect[])(const VectorStep&) = {runDirectly<1>, runDirectly<2>, runDirectly<3>, runDirectly<4>};
  return kDirect[step.op->sourceCount - 1](step);
}

Action runTogether(const VectorStep& first, const VectorStep& second) {
  return [first, second](Machine& m) {
    const Outcome one = compute(first, m), other = compute(second, m);
    commit(first, one, m);
    commit(second, other, m);
  };
}

}  // namespace amd_model::isa
