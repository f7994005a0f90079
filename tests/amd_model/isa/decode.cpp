// LLVM's disassembler turns each encoding into text once, so that the interpreter needs no tables of encodings.
#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <mutex>
#include <unordered_map>

#include "instruction.h"

namespace amd_model::isa {
namespace {

constexpr const char* kLlvm = "libLLVM.so.22.1";

// It is loaded late and privately: the HIP runtime brings another LLVM, and most processes never run a kernel.
template <class Function>
Function* fromLlvm(const char* name) {
  static void* const library = dlopen(kLlvm, RTLD_LAZY | RTLD_LOCAL);
  void* const symbol = library ? dlsym(library, name) : nullptr;
  if (!symbol) throw Fault(std::string("cannot load ") + name + " from " + kLlvm + ", which .ci/setup installs");
  return reinterpret_cast<Function*>(symbol);
}

void* newDisassembler(Dialect dialect) {
  for (const char* step :
       {"LLVMInitializeAMDGPUTargetInfo", "LLVMInitializeAMDGPUTargetMC", "LLVMInitializeAMDGPUDisassembler"})
    fromLlvm<void()>(step)();
  return fromLlvm<void*(const char*, const char*, const char*, void*, int, void*, void*)>(
      "LLVMCreateDisasmCPUFeatures")("amdgcn-amd-amdhsa", dialect.target == Target::Gfx942 ? "gfx942" : "gfx1100",
                                     dialect.waveSize == 32 ? "+wavefrontsize32" : "+wavefrontsize64", nullptr, 0,
                                     nullptr, nullptr);
}

// LLVM remarks on operands that it would not choose itself, but that its older versions do.
std::string withoutComments(std::string text) {
  for (size_t start = 0; (start = text.find("/*")) != std::string::npos;)
    text.erase(start, text.find("*/", start) + 2 - start);
  return text;
}

Action decodeSingle(Syntax& syntax) {
  for (const auto family : {decodeControl, decodeScalarAlu, decodeCrossLane, decodeVectorAlu, decodeLds, decodeMemory})
    if (Action action = family(syntax)) return action;
  return {};
}

void noteRegisters(const Syntax& syntax, Instruction& instruction) {
  for (const Operand& operand : syntax.operands) {
    if (operand.kind != Operand::Kind::Vector) continue;
    unsigned& needed = operand.first < kFirstAccumulator ? instruction.vectorRegisters : instruction.accumulators;
    needed = std::max(needed, operand.first % kFirstAccumulator + operand.count);
  }
}

void interpret(Instruction& instruction, Dialect dialect, u32 firstWord) {
  constexpr std::string_view kDual = " :: ";
  const std::string_view text = instruction.text;
  const size_t split = text.find(kDual);
  std::vector<Syntax> parts{Syntax(text.substr(0, split), dialect, firstWord)};
  if (split != std::string_view::npos) parts.emplace_back(text.substr(split + kDual.size()), dialect, firstWord);

  for (const Syntax& part : parts) noteRegisters(part, instruction);
  instruction.run = parts.size() == 1 ? decodeSingle(parts[0]) : decodeDualIssue(parts[0], parts[1]);
  if (!instruction.run) throw Fault("unknown instruction");
  for (const Syntax& part : parts) part.requireAllTaken();
}

class Decoder {
 public:
  explicit Decoder(Dialect dialect) : dialect_(dialect), disassembler_(newDisassembler(dialect)) {}

  const Instruction& decode(std::span<const std::byte> code) {
    // No encoding is the start of another.
    for (size_t bytes = 4; bytes <= code.size(); bytes += 4)
      if (const auto found = known_.find(key(code.first(bytes))); found != known_.end()) return found->second;

    u32 firstWord = 0;
    std::memcpy(&firstWord, code.data(), std::min(code.size(), sizeof firstWord));
    char text[256];
    Instruction instruction;
    instruction.bytes = disassemble_(disassembler_, code.data(), code.size(), 0, text, sizeof text);
    if (instruction.bytes == 0) {
      std::snprintf(text, sizeof text, "illegal instruction %#010x", firstWord);
      throw Fault(text);
    }
    instruction.text = withoutComments(text + std::strspn(text, "\t "));
    try {
      interpret(instruction, dialect_, firstWord);
    } catch (const Fault& fault) {
      throw Fault(fault.what() + (": " + instruction.text));
    }
    const auto encoding = code.first(instruction.bytes);
    return known_[key(encoding)] = std::move(instruction);
  }

 private:
  static std::string key(std::span<const std::byte> encoding) {
    return {reinterpret_cast<const char*>(encoding.data()), encoding.size()};
  }

  using Disassemble = size_t(void*, const std::byte*, u64, u64, char*, size_t);

  Dialect dialect_;
  void* disassembler_;
  Disassemble* disassemble_ = fromLlvm<Disassemble>("LLVMDisasmInstruction");
  std::unordered_map<std::string, Instruction> known_;
};

std::mutex lock;

// Never destroyed, since kernels may still be running while the process exits.
Decoder& decoderFor(Dialect dialect) {
  static Decoder* decoders[Dialect::kCount];
  Decoder*& decoder = decoders[dialect.index()];
  if (!decoder) decoder = new Decoder(dialect);
  return *decoder;
}

}  // namespace

void prepare(Target target) {
  const std::lock_guard held(lock);
  decoderFor({target, target == Target::Gfx942 ? 64u : 32u});
}

const Instruction& decode(Dialect dialect, std::span<const std::byte> code) {
  const std::lock_guard held(lock);
  return decoderFor(dialect).decode(code.first(std::min(code.size(), kLongestEncoding)));
}

}  // namespace amd_model::isa
