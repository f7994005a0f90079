// Arithmetic on scalar registers.
#include <unordered_map>

#include "instruction.h"
#include "scalar_operands.h"

namespace amd_model::isa {
namespace {

using Scc = u32&;

struct ScalarOp {
  Type first, second;
  u64 (*run)(u64, u64, Scc);
};

template <class F, class Result, class A, class B>
constexpr ScalarOp describe(Result (F::*)(A, B, Scc) const) {
  return {typeOf<A>(), typeOf<B>(),
          [](u64 a, u64 b, Scc scc) -> u64 { return F{}(fromBits<A>(a), fromBits<B>(b), scc); }};
}

class ScalarOps {
 public:
  // `F` takes two sources and SCC. An instruction with one source gets its destination as the second.
  template <class F>
  void add(std::string_view name, F, std::string_view type = "") {
    insert(name, type, describe(&F::operator()));
  }

  const ScalarOp* find(const std::string& name) const {
    const auto found = ops_.find(name);
    return found == ops_.end() ? nullptr : &found->second;
  }

 private:
  [[gnu::noinline]] void insert(std::string_view name, std::string_view type, const ScalarOp& op) {
    ops_[std::string(name).append(type)] = op;
  }

  std::unordered_map<std::string, ScalarOp> ops_;
};

template <class T>
T nonZero(Scc scc, T result) {
  scc = result != 0;
  return result;
}

u32 carry(Scc scc, u64 sum) {
  scc = sum >> 32 != 0;
  return sum;
}

u32 overflow(Scc scc, i64 sum) {
  scc = sum != static_cast<i32>(sum);
  return sum;
}

u32 magnitude(i32 value) { return value < 0 ? -static_cast<u32>(value) : value; }

template <class T>
void addBitOps(ScalarOps& ops, std::string_view width) {
  using Signed = std::make_signed_t<T>;
  constexpr u32 kLast = kWidth<T> - 1;
  ops.add("s_mov_b", [](T a, T, Scc) { return a; }, width);
  ops.add("s_cmov_b", [](T a, T old, Scc scc) { return scc ? a : old; }, width);
  ops.add("s_cselect_b", [](T a, T b, Scc scc) { return scc ? a : b; }, width);
  ops.add("s_not_b", [](T a, T, Scc scc) { return nonZero(scc, ~a); }, width);
  ops.add("s_and_b", [](T a, T b, Scc scc) { return nonZero(scc, a & b); }, width);
  ops.add("s_or_b", [](T a, T b, Scc scc) { return nonZero(scc, a | b); }, width);
  ops.add("s_xor_b", [](T a, T b, Scc scc) { return nonZero(scc, a ^ b); }, width);
  ops.add("s_nand_b", [](T a, T b, Scc scc) { return nonZero(scc, ~(a & b)); }, width);
  ops.add("s_nor_b", [](T a, T b, Scc scc) { return nonZero(scc, ~(a | b)); }, width);
  ops.add("s_xnor_b", [](T a, T b, Scc scc) { return nonZero(scc, ~(a ^ b)); }, width);
  ops.add("s_andn1_b", [](T a, T b, Scc scc) { return nonZero(scc, ~a & b); }, width);
  ops.add("s_andn2_b", [](T a, T b, Scc scc) { return nonZero(scc, a & ~b); }, width);
  ops.add("s_orn1_b", [](T a, T b, Scc scc) { return nonZero(scc, ~a | b); }, width);
  ops.add("s_orn2_b", [](T a, T b, Scc scc) { return nonZero(scc, a | ~b); }, width);
  ops.add("s_lshl_b", [](T a, u32 b, Scc scc) { return nonZero(scc, a << (b & kLast)); }, width);
  ops.add("s_lshr_b", [](T a, u32 b, Scc scc) { return nonZero(scc, a >> (b & kLast)); }, width);
  ops.add("s_ashr_i", [](Signed a, u32 b, Scc scc) { return nonZero(scc, a >> (b & kLast)); }, width);
  ops.add("s_bfm_b", [](u32 a, u32 b, Scc) { return lowBits(a & kLast) << (b & kLast); }, width);
  ops.add("s_bfe_u", [](T a, u32 b, Scc scc) { return nonZero(scc, field(a, b & kLast, field(b, 16, 7))); }, width);
  ops.add(
      "s_bfe_i", [](Signed a, u32 b, Scc scc) { return nonZero(scc, signExtend(a >> (b & kLast), field(b, 16, 7))); },
      width);
  ops.add("s_brev_b", [](T a, T, Scc) { return __builtin_bitreverse64(a) >> (63 - kLast); }, width);
  ops.add("s_bcnt0_i32_b", [](T a, u32, Scc scc) { return nonZero(scc, std::popcount(~a)); }, width);
  ops.add("s_bcnt1_i32_b", [](T a, u32, Scc scc) { return nonZero(scc, std::popcount(a)); }, width);
  ops.add("s_ff0_i32_b", [](T a, u32, Scc) { return firstOneFromBottom(~a); }, width);
  ops.add("s_ff1_i32_b", [](T a, u32, Scc) { return firstOneFromBottom(a); }, width);
  ops.add("s_flbit_i32_b", [](T a, u32, Scc) { return firstOneFromTop(a); }, width);
  ops.add("s_bitset0_b", [](u32 a, T old, Scc) { return old & ~(T{1} << (a & kLast)); }, width);
  ops.add("s_bitset1_b", [](u32 a, T old, Scc) { return old | T{1} << (a & kLast); }, width);
  ops.add("s_bitcmp0_b", [](T a, u32 b, Scc scc) { return scc = ~a >> (b & kLast) & 1; }, width);
  ops.add("s_bitcmp1_b", [](T a, u32 b, Scc scc) { return scc = a >> (b & kLast) & 1; }, width);
}

template <class T>
void addOrderOps(ScalarOps& ops, std::string_view type) {
  ops.add("s_cmp_eq_", [](T a, T b, Scc scc) { return scc = a == b; }, type);
  ops.add("s_cmp_lg_", [](T a, T b, Scc scc) { return scc = a != b; }, type);
  ops.add("s_cmp_lt_", [](T a, T b, Scc scc) { return scc = a < b; }, type);
  ops.add("s_cmp_le_", [](T a, T b, Scc scc) { return scc = a <= b; }, type);
  ops.add("s_cmp_gt_", [](T a, T b, Scc scc) { return scc = a > b; }, type);
  ops.add("s_cmp_ge_", [](T a, T b, Scc scc) { return scc = a >= b; }, type);
  ops.add("s_min_", [](T a, T b, Scc scc) { return nonZero(scc, a < b) ? a : b; }, type);
  ops.add("s_max_", [](T a, T b, Scc scc) { return nonZero(scc, a >= b) ? a : b; }, type);
}

void addArithmetic(ScalarOps& ops) {
  ops.add("s_add_u32", [](u32 a, u32 b, Scc scc) { return carry(scc, u64{a} + b); });
  ops.add("s_sub_u32", [](u32 a, u32 b, Scc scc) { return carry(scc, u64{a} - b); });
  ops.add("s_addc_u32", [](u32 a, u32 b, Scc scc) { return carry(scc, u64{a} + b + scc); });
  ops.add("s_subb_u32", [](u32 a, u32 b, Scc scc) { return carry(scc, u64{a} - b - scc); });
  ops.add("s_add_i32", [](i32 a, i32 b, Scc scc) { return overflow(scc, i64{a} + b); });
  ops.add("s_sub_i32", [](i32 a, i32 b, Scc scc) { return overflow(scc, i64{a} - b); });
  ops.add("s_lshl1_add_u32", [](u32 a, u32 b, Scc scc) { return carry(scc, (u64{a} << 1) + b); });
  ops.add("s_lshl2_add_u32", [](u32 a, u32 b, Scc scc) { return carry(scc, (u64{a} << 2) + b); });
  ops.add("s_lshl3_add_u32", [](u32 a, u32 b, Scc scc) { return carry(scc, (u64{a} << 3) + b); });
  ops.add("s_lshl4_add_u32", [](u32 a, u32 b, Scc scc) { return carry(scc, (u64{a} << 4) + b); });
  ops.add("s_mul_i32", [](u32 a, u32 b, Scc) { return a * b; });
  ops.add("s_mul_hi_u32", [](u32 a, u32 b, Scc) { return u64{a} * b >> 32; });
  ops.add("s_mul_hi_i32", [](i32 a, i32 b, Scc) { return i64{a} * b >> 32; });
  ops.add("s_abs_i32", [](i32 a, u32, Scc scc) { return nonZero(scc, magnitude(a)); });
  ops.add("s_absdiff_i32", [](u32 a, u32 b, Scc scc) { return nonZero(scc, magnitude(a - b)); });
  ops.add("s_flbit_i32", [](i32 a, u32, Scc) { return firstUnlikeSign(a); });
  ops.add("s_flbit_i32_i64", [](i64 a, u32, Scc) { return firstUnlikeSign(a); });
  ops.add("s_sext_i32_i8", [](u32 a, u32, Scc) { return signExtend(a, 8); });
  ops.add("s_sext_i32_i16", [](u32 a, u32, Scc) { return signExtend(a, 16); });
  ops.add("s_pack_ll_b32_b16", [](u32 a, u32 b, Scc) { return (a & 0xffff) | b << 16; });
  ops.add("s_pack_lh_b32_b16", [](u32 a, u32 b, Scc) { return (a & 0xffff) | (b & 0xffff0000); });
  ops.add("s_pack_hl_b32_b16", [](u32 a, u32 b, Scc) { return a >> 16 | b << 16; });
  ops.add("s_pack_hh_b32_b16", [](u32 a, u32 b, Scc) { return a >> 16 | (b & 0xffff0000); });
}

const ScalarOps& scalarOps() {
  static const ScalarOps& all = *[] {
    auto* ops = new ScalarOps;
    addBitOps<u32>(*ops, "32");
    addBitOps<u64>(*ops, "64");
    addOrderOps<u32>(*ops, "u32");
    addOrderOps<i32>(*ops, "i32");
    addOrderOps<u64>(*ops, "u64");
    addArithmetic(*ops);
    return ops;
  }();
  return all;
}

// s_addk_i32 and its like are the plain instruction with a constant of 16 bits.
void widenConstant(Syntax& syntax) {
  if (!replace(syntax.name, "k_", "_")) return;
  replace(syntax.name, "mov_i32", "mov_b32");
  const u16 bits = syntax.immediate();
  syntax.operands.at(1) = Operand::constant(syntax.name.ends_with("u32") ? bits : signExtend(bits, 16));
}

// The second source and the result are EXEC. The destination gets its old value, or else its new one.
Action onExec(const Syntax& syntax, const ScalarOp& op, bool keepsOld) {
  const Operand exec = Operand::scalar(kExec, isWide(op.first) ? 2 : 1);
  return
      [run = op.run, keepsOld, source = ScalarSource(syntax.operand(1), op.first), to = ScalarTarget(syntax.operand(0)),
       fromExec = ScalarSource(exec, op.first), toExec = ScalarTarget(exec)](Machine& m) {
        const u64 old = fromExec.read(m), result = run(source.read(m), old, m.s[kScc]);
        toExec.write(m, result);
        to.write(m, keepsOld ? old : result);
      };
}

// M0 is added to the number of the source's or the destination's register.
Action relativeMove(const Syntax& syntax, bool indexesSource) {
  return [indexesSource, to = syntax.operand(0), from = syntax.operand(1)](Machine& m) {
    Operand source = from, target = to;
    Operand& indexed = indexesSource ? source : target;
    const u64 first = u64{indexed.first} + m.s[kM0];
    if (first + indexed.count > kVcc) Machine::outOfRange("scalar register", first, kVcc);
    indexed.first = first;
    ScalarTarget(target).write(m, ScalarSource(source, to.count > 1 ? Type::U64 : Type::U32).read(m));
  };
}

}  // namespace

Action decodeScalarAlu(Syntax& syntax) {
  if (!syntax.name.starts_with("s_")) return {};
  if (syntax.name.starts_with("s_movrels_b")) return relativeMove(syntax, true);
  if (syntax.name.starts_with("s_movreld_b")) return relativeMove(syntax, false);
  for (const std::string_view start : {"s_movk_", "s_cmovk_", "s_addk_", "s_mulk_", "s_cmpk_"})
    if (syntax.name.starts_with(start)) widenConstant(syntax);

  std::string name = syntax.name;
  const bool savesExec = replace(name, "_saveexec", ""), writesExec = replace(name, "_wrexec", "");
  const ScalarOp* op = scalarOps().find(name);
  if (!op) return {};
  if (savesExec || writesExec) return onExec(syntax, *op, savesExec);

  const bool compares = name.find("cmp") != std::string::npos;
  const ScalarTarget to = compares ? ScalarTarget() : ScalarTarget(syntax.operand(0));
  const ScalarSource a(syntax.operand(compares ? 0 : 1), op->first);
  const ScalarSource b(syntax.operand(compares ? 1 : syntax.operands.size() > 2 ? 2 : 0), op->second);
  if (name.starts_with("s_mov_")) return [to, a](Machine& m) { to.write(m, a.read(m)); };
  return [run = op->run, to, a, b](Machine& m) { to.write(m, run(a.read(m), b.read(m), m.s[kScc])); };
}

}  // namespace amd_model::isa
