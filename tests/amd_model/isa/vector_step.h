// A LaneOp with its operands and modifiers. Most vector instructions are one step; packed and dual ones are two.
#pragma once

#include "instruction.h"
#include "lane_ops.h"
#include "scalar_operands.h"

namespace amd_model::isa {

// Some of the bits of a register.
struct Part {
  unsigned first = 0, width = 32;

  static Part half(bool high) { return {high ? 16u : 0u, 16}; }
  bool isWhole() const { return width == 32; }
};

struct VectorSource {
  enum class Kind { Register, Uniform, Mask, Lane };

  Kind kind = Kind::Uniform;
  Type type = Type::U32;
  unsigned row = 0;
  ScalarSource scalar;
  // The modifiers, in the order in which they apply.
  bool upperWord = false;  // of a uniform pair
  Part part;
  bool signExtend = false, absolute = false, negate = false;
  bool widens = false;  // from 16 bits to 32, for v_fma_mix

  VectorSource() = default;
  VectorSource(const Operand& operand, Type type);

  bool isModified() const { return !part.isWhole() || absolute || negate || widens; }
};

// DPP: the first source comes from another lane.
struct LaneSwizzle {
  static constexpr u8 kNone = 0xff;

  std::array<u8, kMaxLanes> from{};
  u64 enabled = ~u64{0};
  bool readsInactive = false;
  bool zeroIfMissing = false;  // or else the lane does nothing
};

std::optional<LaneSwizzle> takeLaneSwizzle(Syntax& syntax);

struct VectorStep {
  // What becomes of the destination outside `part`.
  enum class Rest { Zero, Sign, Keep };

  const LaneOp* op = nullptr;
  std::array<VectorSource, kMaxSources> sources;
  std::optional<LaneSwizzle> swizzle;
  unsigned destination = 0;
  Part part;
  Rest rest = Rest::Zero;
  bool clampsToUnit = false;
  ScalarTarget flags, moreFlags;
};

Action runStep(const VectorStep& step);
// Both read their sources before either writes.
Action runTogether(const VectorStep& first, const VectorStep& second);

}  // namespace amd_model::isa
