// One instruction as LLVM's disassembler writes it, taken apart.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "bits.h"
#include "isa.h"

namespace amd_model::isa {

// What an encoding's meaning depends on. gfx1100 has both sizes of wave, and the HSA runtime's copy kernels use 64.
struct Dialect {
  Target target;
  unsigned waveSize;

  static constexpr size_t kCount = 3;
  size_t index() const { return target == Target::Gfx942 ? 0 : waveSize / 32; }
};

struct Operand {
  enum class Kind {
    Scalar,
    Vector,
    Integer,  // a constant whose value does not depend on the operand's type
    Literal,  // 32 bits that follow the instruction
    Real,
    Off,     // `off` or `null`
    Symbol,  // such as `vmcnt(0)`, which is simpler to take from the encoding
  };

  Kind kind = Kind::Off;
  unsigned first = 0, count = 0;  // of registers
  i64 integer = 0;
  f64 real = 0;
  bool negate = false, absolute = false, signExtend = false, highHalf = false;

  static Operand scalar(unsigned first, unsigned count) { return {Kind::Scalar, first, count}; }
  static Operand constant(i64 value) { return {.kind = Kind::Integer, .integer = value}; }
};

class Syntax {
 public:
  Syntax(std::string_view text, Dialect dialect, u32 firstWord);

  // Without the encoding's suffix, and as gfx942 spells it where both targets have the instruction.
  std::string name;
  std::vector<Operand> operands;
  Dialect dialect;
  u32 firstWord;

  bool onGfx942() const { return dialect.target == Target::Gfx942; }
  u16 immediate() const { return firstWord; }
  const Operand& operand(size_t index) const;
  // The first register of an operand that must be a vector register.
  unsigned vectorRegister(size_t index) const;

  // A decoder takes each modifier that it honours. One that is left over makes the instruction unknown.
  std::optional<std::string> take(std::string_view modifier);
  bool takeFlag(std::string_view modifier) { return take(modifier).has_value(); }
  std::optional<i64> takeNumber(std::string_view modifier);
  // The digits of a list such as [1,0,1], with `width` bits for each and the first one lowest.
  std::optional<u32> takeList(std::string_view modifier, unsigned width = 1);
  void requireAllTaken() const;

 private:
  std::vector<std::string> modifiers_;
};

// Each says whether `text` had the part.
bool removePrefix(std::string_view& text, std::string_view prefix);
bool removeSuffix(std::string_view& text, std::string_view suffix);
bool replace(std::string& text, std::string_view part, std::string_view with);

}  // namespace amd_model::isa
