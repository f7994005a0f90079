// Lets the oracle, which is in Python, run a few instructions on a machine that it has filled in.
#include <cstring>

#include "../instruction.h"
#include "../transfer.h"

namespace amd_model::isa {
namespace {

constexpr size_t kRows = 32, kMemoryBytes = 1 << 14;
constexpr u64 kMemoryAddress = 0x7654'0000'0000;

// machine.py has the same layout.
struct Snapshot {
  u32 vectors[kRows][kMaxLanes];
  std::byte memory[kMemoryBytes];  // it is the global memory, the LDS and the scratch at once
  u64 pc;
  u32 scalars[kScc + 1];
  u32 mode;
};

// What the latest run has asked of its port.
std::string calls;

std::string nameOf(Scope scope) { return std::array{"wave", "workgroup", "agent", "system"}[static_cast<int>(scope)]; }
std::string nameOf(Counter counter) { return std::array{"vector", "stores", "scalar"}[static_cast<int>(counter)]; }

void note(const std::string& call, const Access& access) {
  calls += " " + call + " " + nameOf(access.scope) + " " + nameOf(access.counter) +
           (access.nonTemporal ? " nontemporal" : "");
}

class PlainMemory : public MemoryPort {
 public:
  explicit PlainMemory(std::byte* bytes) : bytes_(bytes) {}

  void load(const Access& access) override {
    note("load", access);
    for (const unsigned lane : EachLane{access.lanes})
      std::memcpy(&access.data[lane], at(access.addresses[lane], access.bytes), access.bytes);
  }

  void store(const Access& access) override {
    note("store", access);
    for (const unsigned lane : EachLane{access.lanes})
      std::memcpy(at(access.addresses[lane], access.bytes), &access.data[lane], access.bytes);
  }

  void atomic(const Access& access, AtomicUpdate update) override {
    note("atomic", access);
    for (const unsigned lane : EachLane{access.lanes})
      Atomic{update, access.bytes, 0}.applyTo(at(access.addresses[lane], access.bytes), access.data[lane]);
  }

  void loadScalar(u64 address, std::span<u32> words) override {
    std::memcpy(words.data(), at(address, words.size_bytes()), words.size_bytes());
  }

  void writeBack(Scope scope) override { calls += " write-back " + nameOf(scope); }
  void invalidate(Scope scope) override { calls += " invalidate " + nameOf(scope); }
  void invalidateScalar() override { calls += " invalidate scalar"; }
  void wait(Counter counter, unsigned outstanding) override {
    calls += " wait " + nameOf(counter) + " " + std::to_string(outstanding);
  }
  size_t fetch(u64, std::span<std::byte>) override { return 0; }
  u64 realTime() override { return 0; }

 private:
  std::byte* at(u64 address, size_t size) const {
    if (address - kMemoryAddress > kMemoryBytes - size) throw Fault("an address is outside the memory");
    return bytes_ + (address - kMemoryAddress);
  }

  std::byte* bytes_;
};

void run(Dialect dialect, std::span<const std::byte> code, Snapshot* snapshot) {
  calls.clear();
  PlainMemory memory(snapshot->memory);
  Row rows[kRows];
  Machine m;
  std::memcpy(rows, snapshot->vectors, sizeof rows);
  std::memcpy(m.s.data(), snapshot->scalars, sizeof snapshot->scalars);
  m.v = rows;
  m.vectorRegisters = kRows;
  m.allLanes = lowBits(dialect.waveSize);
  m.pc = snapshot->pc;
  m.mode = snapshot->mode;
  m.lds = m.scratch = snapshot->memory;
  m.scratchPerLane = kMemoryBytes / kMaxLanes;
  m.memory = &memory;
  while (!code.empty()) {
    const Instruction& instruction = decode(dialect, code);
    if (instruction.vectorRegisters > kRows || instruction.accumulators > 0) throw Fault("too many registers");
    code = code.subspan(instruction.bytes);
    m.pc += instruction.bytes;
    instruction.run(m);
  }
  std::memcpy(snapshot->vectors, rows, sizeof rows);
  std::memcpy(snapshot->scalars, m.s.data(), sizeof snapshot->scalars);
  snapshot->pc = m.pc;
  snapshot->mode = m.mode;
}

}  // namespace

// Runs all of the code in order. Returns a fault, or null.
extern "C" [[gnu::visibility("default")]] const char* probe(bool onGfx942, unsigned waveSize, const std::byte* code,
                                                            size_t bytes, void* snapshot) {
  static std::string message;
  try {
    run({onGfx942 ? Target::Gfx942 : Target::Gfx1100, waveSize}, {code, bytes}, static_cast<Snapshot*>(snapshot));
    return nullptr;
  } catch (const Fault& fault) {
    message = fault.what();
    return message.c_str();
  }
}

extern "C" [[gnu::visibility("default")]] const char* portCalls() { return calls.c_str(); }

}  // namespace amd_model::isa
