// Starts waves as a kernel's descriptor asks, and runs them.
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <unordered_map>

#include "code_page.h"

namespace amd_model::isa {
namespace {

// What a wave has not written yet is neither zero nor a valid address.
constexpr int kPoison = 0xa5;

// LLVM's guide to AMDGPU has the layout, under "Kernel Descriptor".
struct Descriptor {
  u32 sizes[4];
  i64 entryOffset;
  u32 reserved[5];
  u32 resources3, resources1, resources2;
  u16 properties, preload;
  u32 padding;

  bool isWave32() const { return field(properties, 10, 1); }
  u32 registerBlocks() const { return field(resources1, 0, 6) + 1; }
  u32 firstAccumulator() const { return 4 * (field(resources3, 0, 6) + 1); }
  // The modes for rounding and denormals, and then DX10_CLAMP and IEEE.
  u32 mode() const { return field(resources1, 12, 8) | field(resources1, 21, 1) << 8 | field(resources1, 23, 1) << 9; }
  u32 userRegisters() const { return field(resources2, 1, 5); }
  bool wantsGroupId(unsigned axis) const { return field(resources2, 7 + axis, 1); }
  bool wantsGroupInfo() const { return field(resources2, 10, 1); }
  u32 workItemAxes() const { return field(resources2, 11, 2) + 1; }
  u32 preloadedWords() const { return field(preload, 0, 7); }
  u32 firstPreloadedWord() const { return field(preload, 7, 9); }
};
static_assert(sizeof(Descriptor) == 64);

std::string hex(u64 value) {
  char text[20];
  std::snprintf(text, sizeof text, "%#" PRIx64, value);
  return text;
}

u32 divideUp(u32 a, u32 b) { return a / b + (a % b != 0); }

}  // namespace

struct Kernel::State {
  Dispatch dispatch;
  Descriptor descriptor{};
  Dialect dialect{};
  u64 entry = 0;
  unsigned vectorRegisters = 0, accumulators = 0;
  std::unordered_map<u64, CodePage*> pages;

  std::array<u32, 3> sizeOf(GroupId group) const {
    std::array<u32, 3> size{};
    for (unsigned axis = 0; axis < 3; axis++)
      size[axis] = std::min(dispatch.groupSize[axis], dispatch.gridSize[axis] - group[axis] * dispatch.groupSize[axis]);
    return size;
  }

  CodePage* pageAt(u64 address, MemoryPort& memory) {
    CodePage*& page = pages[address];
    if (!page) page = &CodePage::at(address, dialect, memory);
    return page;
  }
};

Kernel::Kernel(Dispatch dispatch, MemoryPort& memory) : state_(new State) {
  State& k = *state_;
  k.dispatch = std::move(dispatch);
  if (memory.fetch(k.dispatch.descriptor, std::as_writable_bytes(std::span(&k.descriptor, 1))) != sizeof(Descriptor))
    throw Fault("no descriptor is mapped at " + hex(k.dispatch.descriptor) + " for kernel " + k.dispatch.kernelName);
  const Descriptor& descriptor = k.descriptor;
  const bool onGfx942 = k.dispatch.target == Target::Gfx942;
  k.dialect = {k.dispatch.target, !onGfx942 && descriptor.isWave32() ? 32u : 64u};
  // The first 256 bytes load the arguments, for firmware that cannot preload them.
  k.entry = k.dispatch.descriptor + descriptor.entryOffset + (descriptor.preloadedWords() ? 256 : 0);
  const unsigned registers = descriptor.registerBlocks() * (onGfx942 || descriptor.isWave32() ? 8 : 4);
  k.vectorRegisters = onGfx942 ? std::min(registers, descriptor.firstAccumulator()) : registers;
  k.accumulators = registers - k.vectorRegisters;
}

Kernel::~Kernel() = default;

unsigned Kernel::waveSize() const { return state_->dialect.waveSize; }

std::array<u32, 3> Kernel::groupCount() const {
  std::array<u32, 3> count{};
  for (unsigned axis = 0; axis < 3; axis++)
    count[axis] = divideUp(state_->dispatch.gridSize[axis], state_->dispatch.groupSize[axis]);
  return count;
}

unsigned Kernel::wavesIn(GroupId group) const {
  const auto [x, y, z] = state_->sizeOf(group);
  return divideUp(x * y * z, waveSize());
}

struct WaveState {
  Machine machine;
  Kernel::State* kernel = nullptr;
  CodePage* page = nullptr;
  u64 pageAddress = 0;
  const Instruction* latest = nullptr;  // or null while the next one is being decoded
  u64 latestAddress = 0;
  u64 instructionsRun = 0;
  GroupId group{};
  unsigned index = 0;
  std::unique_ptr<Row[]> rows;
  std::vector<std::byte> scratch;

  [[gnu::always_inline]] void step() {
    const u64 pc = latestAddress = machine.pc;
    latest = nullptr;
    if (!page || pc - pageAddress >= CodePage::kBytes) {
      pageAddress = pc - pc % CodePage::kBytes;
      page = kernel->pageAt(pageAddress, *machine.memory);
    }
    const Instruction& instruction = page->instructionAt(pc - pageAddress);
    latest = &instruction;
    if (instruction.vectorRegisters > kernel->vectorRegisters || instruction.accumulators > kernel->accumulators)
      throw Fault("a register beyond those of the kernel's descriptor");
    machine.pc = pc + instruction.bytes;
    instruction.run(machine);
  }

  void allocate() {
    const unsigned vectors = kernel->vectorRegisters, accumulators = kernel->accumulators;
    rows = std::make_unique_for_overwrite<Row[]>(accumulators ? kFirstAccumulator + accumulators : vectors);
    std::memset(rows.get(), kPoison, vectors * sizeof(Row));
    if (accumulators) std::memset(&rows[kFirstAccumulator], kPoison, accumulators * sizeof(Row));
    std::memset(machine.s.data(), kPoison, kExec * sizeof(u32));
    machine.v = rows.get();
    machine.vectorRegisters = vectors;
    machine.scratchPerLane = divideUp(kernel->dispatch.scratchBytes, 16) * 16;
    scratch.assign(size_t{machine.scratchPerLane} * kernel->dialect.waveSize, std::byte{kPoison});
    machine.scratch = scratch;
  }

  void setScalarRegisters(unsigned waves) {
    const Descriptor& descriptor = kernel->descriptor;
    const Dispatch& dispatch = kernel->dispatch;
    // In the order of their bits among the properties. Neither target needs the two that describe scratch.
    const std::pair<unsigned, u64> offered[] = {
        {4, 0}, {2, dispatch.packet},       {2, dispatch.queue}, {2, dispatch.arguments}, {2, dispatch.id},
        {2, 0}, {1, machine.scratchPerLane}};
    unsigned next = 0, bit = 0;
    for (const auto& [words, value] : offered)
      if (field(descriptor.properties, bit++, 1))
        for (unsigned word = 0; word < words; word++) machine.s[next++] = word % 2 ? value >> 32 : value;
    if (descriptor.preloadedWords())
      machine.memory->loadScalar(dispatch.arguments + sizeof(u32) * descriptor.firstPreloadedWord(),
                                 std::span(machine.s).subspan(next, descriptor.preloadedWords()));

    next = descriptor.userRegisters();
    for (unsigned axis = 0; axis < 3; axis++)
      if (descriptor.wantsGroupId(axis)) machine.s[next++] = group[axis];
    if (descriptor.wantsGroupInfo()) machine.s[next] = u32{index == 0} << 31 | index << 20 | waves;
  }

  void setWorkItems() {
    const auto [x, y, z] = kernel->sizeOf(group);
    const unsigned lanes = kernel->dialect.waveSize, first = index * lanes;
    const u64 exec = lowBits(std::min(x * y * z - first, lanes));
    machine.allLanes = lowBits(lanes);
    machine.s[kExec] = exec;
    machine.s[kExec + 1] = exec >> 32;
    const u32 wanted = lowBits(10 * kernel->descriptor.workItemAxes());
    for (const unsigned lane : EachLane{exec}) {
      const u32 item = first + lane;
      machine.v[0][lane] = (item % x | item / x % y << 10 | item / x / y << 20) & wanted;
    }
  }
};

Wave::Wave(Kernel& kernel, GroupId group, unsigned index, std::span<std::byte> lds, MemoryPort& memory)
    : state_(new WaveState) {
  WaveState& w = *state_;
  w.kernel = kernel.state_.get();
  w.group = group;
  w.index = index;
  w.machine.pc = w.latestAddress = w.kernel->entry;
  w.machine.mode = w.kernel->descriptor.mode();
  w.machine.lds = lds;
  w.machine.memory = &memory;
  w.allocate();
  w.setScalarRegisters(kernel.wavesIn(group));
  w.setWorkItems();
}

Wave::Wave(Wave&&) noexcept = default;
Wave& Wave::operator=(Wave&&) noexcept = default;
Wave::~Wave() = default;

Stop Wave::run(unsigned budget) {
  WaveState& w = *state_;
  Machine& m = w.machine;
  bool& endTurn = m.memory->endTurn;
  m.stop.reset();
  unsigned count = 0;
  try {
    for (; count < budget && !m.stop && !endTurn; count++) w.step();
  } catch (const Fault& fault) {
    throw Fault(fault.what() + (", " + where()));
  }
  endTurn = false;
  w.instructionsRun += count;
  return m.stop.value_or(Stop::Budget);
}

uint32_t Wave::code() const { return state_->machine.stopCode; }
uint64_t Wave::instructionsRun() const { return state_->instructionsRun; }

std::string Wave::where() const {
  const WaveState& w = *state_;
  const i64 offset = w.latestAddress - w.kernel->entry;
  return (w.latest ? "in `" + w.latest->text + "` " : "") + "at entry" + (offset < 0 ? "-" : "+") +
         hex(std::abs(offset)) + " of kernel " + w.kernel->dispatch.kernelName + ", wave " + std::to_string(w.index) +
         " of work-group (" + std::to_string(w.group[0]) + ", " + std::to_string(w.group[1]) + ", " +
         std::to_string(w.group[2]) + ")";
}

void Machine::outOfRange(const char* what, u64 place, u64 size) {
  throw Fault(std::string(what) + " " + std::to_string(place) + " is out of range: there are " + std::to_string(size));
}

}  // namespace amd_model::isa
