// Gives a vector instruction's operands and modifiers their meaning.
#include <unordered_map>

#include "vector_step.h"

namespace amd_model::isa {
namespace {

using Rest = VectorStep::Rest;

std::unordered_map<std::string, const LaneOp*>& laneOps() {
  static auto& ops = *new std::unordered_map<std::string, const LaneOp*>;
  return ops;
}

const LaneOp* findLaneOp(const std::string& name) {
  // decode() holds a lock.
  if (laneOps().empty())
    for (const auto add : {addIntegerOps, addFloatOps, addConversions, addComparisons}) add();
  const auto found = laneOps().find(name);
  return found == laneOps().end() ? nullptr : found->second;
}

// Clamping keeps a float between 0 and 1, and makes integer arithmetic saturate.
bool chooseOp(VectorStep& step, const std::string& name, bool clamps) {
  step.op = findLaneOp(name);
  if (!step.op || !clamps) return step.op;
  step.clampsToUnit = isFloat(step.op->result);
  if (!step.clampsToUnit) step.op = findLaneOp(std::string(name).append(kSaturating));
  if (!step.op) throw Fault("unhandled modifier clamp");
  return true;
}

// Returns the sources, with those that the text leaves out: VCC, the lane, or the destination of v_fmac and its like.
std::vector<Operand> bindDestinations(VectorStep& step, const Syntax& syntax, bool writesExec) {
  const LaneOp& op = *step.op;
  const unsigned maskRegisters = syntax.dialect.waveSize / 32;
  size_t next = 0;
  if (op.result != Type::Mask) step.destination = syntax.vectorRegister(next++);
  if (op.hasFlag && (!writesExec || syntax.onGfx942())) step.flags = ScalarTarget(syntax.operand(next++));
  if (writesExec) step.moreFlags = ScalarTarget(Operand::scalar(kExec, maskRegisters));

  std::vector<Operand> sources(syntax.operands.begin() + next, syntax.operands.end());
  if (sources.size() + 1 == op.sourceCount) {
    const Type last = op.sources[sources.size()];
    sources.push_back(last == Type::Mask   ? Operand::scalar(kVcc, maskRegisters)
                      : last == Type::Lane ? Operand{}
                                           : syntax.operand(0));
  }
  if (sources.size() != op.sourceCount) throw Fault("unexpected operands");
  return sources;
}

// SDWA names a byte or a word.
std::optional<Part> takePart(Syntax& syntax, std::string_view modifier) {
  const auto name = syntax.take(modifier);
  if (!name || name == "DWORD") return {};
  const unsigned width = name->starts_with("BYTE") ? 8 : 16;
  return Part{width * (name->back() - '0'), width};
}

void applySubWordAddressing(VectorStep& step, Syntax& syntax) {
  if (const auto part = takePart(syntax, "src0_sel")) step.sources[0].part = *part;
  if (const auto part = takePart(syntax, "src1_sel")) step.sources[1].part = *part;
  if (const auto part = takePart(syntax, "dst_sel")) step.part = *part;
  if (const auto rest = syntax.take("dst_unused"))
    step.rest = rest == "UNUSED_PRESERVE" ? Rest::Keep : rest == "UNUSED_SEXT" ? Rest::Sign : Rest::Zero;
}

// On gfx942, only the instructions that came with op_sel leave the other half of a register alone.
bool keepsOtherHalf(const Syntax& syntax, const LaneOp& op, bool legacy) {
  if (!syntax.onGfx942()) return true;
  if (op.sourceCount == 3) return !legacy;
  return syntax.name == "v_add_i16" || syntax.name == "v_sub_i16" || syntax.name.starts_with("v_cvt_pk_");
}

// op_sel has a bit for each source, and then one for the destination.
void applyHalves(VectorStep& step, Syntax& syntax, bool legacy) {
  const u32 high = syntax.takeList("op_sel").value_or(0);
  unsigned k = 0;
  for (; k < step.op->sourceCount && step.op->sources[k] != Type::Mask; k++)
    if (field(high, k, 1)) step.sources[k].part = Part::half(true);
  if (!isNarrow(step.op->result)) return;
  const bool toHigh = high >> k != 0 || syntax.operand(0).highHalf;
  if (toHigh || keepsOtherHalf(syntax, *step.op, legacy)) {
    step.part = Part::half(toHigh);
    step.rest = Rest::Keep;
  }
}

// In v_fma_mix, op_sel_hi says which sources have 16 bits, and op_sel which half they are.
void applyMixedPrecision(VectorStep& step, Syntax& syntax, const std::vector<Operand>& sources) {
  const u32 narrow = syntax.takeList("op_sel_hi").value_or(0), high = syntax.takeList("op_sel").value_or(0);
  for (unsigned k = 0; k < sources.size(); k++) {
    if (!field(narrow, k, 1)) continue;
    step.sources[k] = VectorSource(sources[k], Type::F16);
    step.sources[k].part = Part::half(field(high, k, 1));
    step.sources[k].widens = true;
  }
  if (!isNarrow(step.op->result)) return;
  step.part = Part::half(syntax.name == "v_fma_mixhi_f16");
  step.rest = Rest::Keep;
}

std::optional<VectorStep> decodeStep(Syntax& syntax) {
  std::string name = syntax.name;
  const bool writesExec = replace(name, "v_cmpx_", "v_cmp_");
  const bool legacy = name.ends_with("16") && replace(name, "_legacy", "");
  VectorStep step;
  if (!chooseOp(step, name, syntax.takeFlag("clamp"))) return {};
  const std::vector<Operand> sources = bindDestinations(step, syntax, writesExec);
  for (unsigned k = 0; k < sources.size(); k++) step.sources[k] = VectorSource(sources[k], step.op->sources[k]);
  if (name.starts_with("v_fma_mix")) {
    applyMixedPrecision(step, syntax, sources);
  } else {
    applyHalves(step, syntax, legacy);
    applySubWordAddressing(step, syntax);
  }
  step.swizzle = takeLaneSwizzle(syntax);
  return step;
}

// One element of a pair, which is in one register if its elements have 16 bits and in two if they have 32.
VectorSource elementOf(const Operand& pair, Type type, bool second, bool negate) {
  VectorSource source(pair, type);
  source.negate = negate;
  if (isNarrow(type)) {
    if (second) source.part = Part::half(true);
  } else {
    source.row += second;
    source.upperWord = second;
  }
  return source;
}

// v_pk_add_f16 is v_add_f16 for each element of the destination, and so on.
Action decodePacked(Syntax& syntax) {
  std::string name = syntax.name;
  replace(name, "v_pk_", "v_");
  const bool clamps = syntax.takeFlag("clamp"), moves = name == "v_mov_b32";
  const u32 selects[] = {syntax.takeList("op_sel").value_or(0), syntax.takeList("op_sel_hi").value_or(~0u)};
  const u32 negates[] = {syntax.takeList("neg_lo").value_or(0), syntax.takeList("neg_hi").value_or(0)};
  VectorStep steps[2];
  for (const unsigned element : {0, 1}) {
    VectorStep& step = steps[element];
    if (!chooseOp(step, name, clamps)) return {};
    if (moves) {
      // Each element has a source of its own.
      step.destination = syntax.vectorRegister(0);
      step.sources[0] = elementOf(syntax.operand(1 + element), Type::U32, field(selects[0], element, 1),
                                  field(negates[0], element, 1));
    } else {
      const std::vector<Operand> sources = bindDestinations(step, syntax, false);
      for (unsigned k = 0; k < sources.size(); k++)
        step.sources[k] =
            elementOf(sources[k], step.op->sources[k], field(selects[element], k, 1), field(negates[element], k, 1));
    }
    if (isNarrow(step.op->result)) {
      step.part = Part::half(element == 1);
      step.rest = Rest::Keep;
    } else {
      step.destination += element;
    }
  }
  return runTogether(steps[0], steps[1]);
}

}  // namespace

void insertLaneOp(std::string_view name, std::string_view type, const LaneOp& op) {
  laneOps()[std::string(name).append(type)] = &op;
}

Action decodeVectorAlu(Syntax& syntax) {
  if (!syntax.name.starts_with("v_")) return {};
  if (syntax.name.starts_with("v_pk_")) return decodePacked(syntax);
  const auto step = decodeStep(syntax);
  return step ? runStep(*step) : Action();
}

Action decodeDualIssue(Syntax& first, Syntax& second) {
  const auto one = decodeStep(first), other = decodeStep(second);
  return one && other ? runTogether(*one, *other) : Action();
}

}  // namespace amd_model::isa
