// From an encoding to something that can be run.
#pragma once

#include <functional>

#include "state.h"
#include "syntax.h"

namespace amd_model::isa {

using Action = std::function<void(Machine&)>;

constexpr size_t kLongestEncoding = 12;

// It does not depend on its address, so all places with the same encoding share one.
struct Instruction {
  Action run;
  unsigned bytes = 0;
  unsigned vectorRegisters = 0, accumulators = 0;  // how many of each a kernel must have to run it
  std::string text;
};

// The instruction at the start of `code`, which lasts as long as the process. Throws a Fault if it is unknown.
const Instruction& decode(Dialect dialect, std::span<const std::byte> code);

// The families. Each gives an empty Action for an instruction that is not its own.
Action decodeControl(Syntax& syntax);
Action decodeScalarAlu(Syntax& syntax);
Action decodeVectorAlu(Syntax& syntax);
Action decodeDualIssue(Syntax& first, Syntax& second);
Action decodeCrossLane(Syntax& syntax);
Action decodeLds(Syntax& syntax);
Action decodeMemory(Syntax& syntax);

}  // namespace amd_model::isa
