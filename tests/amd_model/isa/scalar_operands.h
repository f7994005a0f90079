// Operands that are the same for all lanes.
#pragma once

#include "state.h"
#include "syntax.h"

namespace amd_model::isa {

// Scalar registers or a constant. `off` and `null` read as zero.
class ScalarSource {
 public:
  ScalarSource() = default;

  ScalarSource(const Operand& operand, Type type) {
    switch (operand.kind) {
      case Operand::Kind::Scalar:
        low_ = operand.first;
        if (operand.count > 1) high_ = operand.first + 1;
        break;
      case Operand::Kind::Integer:
        constant_ = operand.integer;
        break;
      case Operand::Kind::Literal:
        constant_ = operand.integer;
        if (type == Type::F64 && constant_ >> 32 == 0) constant_ <<= 32;
        if (type == Type::I64) constant_ = signExtend(constant_, 32);
        break;
      case Operand::Kind::Real:
        constant_ = isWide(type)        ? toBits(operand.real)
                    : type == Type::F16 ? toBits(static_cast<f16>(operand.real))
                                        : toBits(static_cast<f32>(operand.real));
        break;
      case Operand::Kind::Off:
        break;
      default:
        throw Fault("an operand is not scalar");
    }
  }

  // The bits above the operand's width mean nothing.
  u64 read(const Machine& m) const { return join(m.s[low_], m.s[high_]) | constant_; }

 private:
  u64 constant_ = 0;
  u8 low_ = kZero, high_ = kZero;
};

class ScalarTarget {
 public:
  ScalarTarget() = default;

  explicit ScalarTarget(const Operand& operand) {
    if (operand.kind == Operand::Kind::Off) return;
    if (operand.kind != Operand::Kind::Scalar) throw Fault("the destination is not scalar");
    low_ = operand.first;
    if (operand.count > 1) high_ = operand.first + 1;
  }

  void write(Machine& m, u64 value) const {
    m.s[low_] = value;
    m.s[high_] = value >> 32;
  }

 private:
  u8 low_ = kDiscard, high_ = kDiscard;
};

}  // namespace amd_model::isa
