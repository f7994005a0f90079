// The interpreter of AMD machine code, as the rest of the model sees it.
//
// It owns what belongs to one wave or work-group: registers, scratch and LDS. Every other access goes to a MemoryPort.
// A Kernel and its Waves belong to one thread at a time; different Kernels may run at once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

namespace amd_model::isa {

enum class Target { Gfx942, Gfx1100 };

// Flat addresses in these two ranges of 4 GiB reach LDS and scratch. The driver must report the same apertures.
constexpr uint64_t kLdsAperture = 1ull << 48;
constexpr uint64_t kScratchAperture = 2ull << 48;

// What a wave cannot go on from. Wave::run adds the instruction and the kernel to one that a MemoryPort throws.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// With whom an access is coherent.
//   gfx942:  sc1 and sc0 of a load, store, write-back or invalidation. An atomic is Agent, or System with sc1.
//   gfx1100: only a load has a choice, System with glc and otherwise Wave. Stores and atomics always go to L2 and are
//            System. buffer_gl0_inv is Workgroup, and buffer_gl1_inv is Agent.
enum class Scope { Wave, Workgroup, Agent, System };

// What s_waitcnt counts an operation in.
enum class Counter {
  Vector,       // vmcnt: all vector memory operations on gfx942, and those that return data on gfx1100
  VectorStore,  // vscnt: stores and atomics that return nothing, on gfx1100
  Scalar,       // lgkmcnt: loads through the scalar cache
};

// One lane's bytes, from the lowest address up.
using LaneData = std::array<uint32_t, 4>;

// One vector memory instruction. It comes even when no lane reaches global memory, since it is counted all the same.
struct Access {
  uint64_t lanes;             // a bit for each lane that takes part
  const uint64_t* addresses;  // by lane; only an atomic's is sure to be aligned
  LaneData* data;             // by lane; a load or an atomic fills in the first `bytes` bytes
  uint32_t bytes;             // 1, 2, 4, 8, 12 or 16
  Scope scope;
  Counter counter;
  bool nonTemporal;
};

// An atomic's new value, from the old one and the lane's data. Both values have Access::bytes bytes, 4 or 8.
using AtomicUpdate = uint64_t (*)(uint64_t old, const LaneData& operands);

// One wave's way to global memory. Loads and atomics give their values at once.
class MemoryPort {
 public:
  virtual ~MemoryPort() = default;

  virtual void load(const Access& access) = 0;
  virtual void store(const Access& access) = 0;
  // Updates lane after lane, and leaves each old value in the lane's data.
  virtual void atomic(const Access& access, AtomicUpdate update) = 0;
  virtual void loadScalar(uint64_t address, std::span<uint32_t> words) = 0;

  // On gfx942 these two count in Counter::Vector.
  virtual void writeBack(Scope scope) = 0;
  virtual void invalidate(Scope scope) = 0;
  virtual void invalidateScalar() = 0;
  // Returns once all but the latest `outstanding` operations of the counter are complete.
  virtual void wait(Counter counter, unsigned outstanding) = 0;

  // Copies code, past every cache, and says how many bytes from the start were mapped.
  virtual size_t fetch(uint64_t address, std::span<std::byte> bytes) = 0;
  // The GPU's constant clock, at 100 MHz.
  virtual uint64_t realTime() = 0;

  // Once the port sets this, Wave::run finishes the instruction, clears it, and returns Stop::Budget.
  bool endTurn = false;
};

// Loads the disassembler now rather than at the first instruction. Throws a Fault.
void prepare(Target target);

// What an AQL packet asks for.
struct Dispatch {
  Target target;
  std::string kernelName;  // for messages
  uint64_t descriptor;     // the packet's kernel_object
  uint64_t arguments;
  uint64_t packet;
  uint64_t queue;
  uint64_t id;
  std::array<uint32_t, 3> gridSize;  // in work-items, at least 1 each
  std::array<uint32_t, 3> groupSize;
  uint32_t scratchBytes;  // of each lane
};

using GroupId = std::array<uint32_t, 3>;

// One dispatch, with the instructions that it has reached. Make one for each packet: an encoding is decoded only once
// in a process, and so code may be unloaded and its addresses used again without a word to the interpreter.
class Kernel {
 public:
  // Reads the descriptor with MemoryPort::fetch.
  Kernel(Dispatch dispatch, MemoryPort& memory);
  ~Kernel();

  unsigned waveSize() const;
  std::array<uint32_t, 3> groupCount() const;
  // The last work-group in each direction may be smaller than the others.
  unsigned wavesIn(GroupId group) const;

  struct State;

 private:
  friend class Wave;
  std::unique_ptr<State> state_;
};

// Why Wave::run returned. After any but End and Trap, run goes on from the next instruction.
enum class Stop {
  Budget,     // it ran as many instructions as it was given, or the port ended its turn
  Barrier,    // s_barrier: run it again once every wave of the group is here or has ended
  Sleep,      // s_sleep
  Interrupt,  // s_sendmsg to the host; Wave::code() is M0, which names the event
  Trap,       // s_trap; Wave::code() is its number, 2 for abort() and a failed assert()
  End,
};

struct WaveState;

class Wave {
 public:
  // Wave `index` of a work-group, with the registers that the descriptor asks for. The group's waves share `lds`.
  // The kernel, the LDS and the port must outlive it.
  Wave(Kernel& kernel, GroupId group, unsigned index, std::span<std::byte> lds, MemoryPort& memory);
  Wave(Wave&&) noexcept;
  Wave& operator=(Wave&&) noexcept;
  ~Wave();

  // Runs at most `budget` instructions, with all lanes in lockstep. Throws a Fault.
  Stop run(unsigned budget);

  uint32_t code() const;
  uint64_t instructionsRun() const;
  // The latest instruction, its offset, the kernel and the work-group, for a message.
  std::string where() const;

 private:
  std::unique_ptr<WaveState> state_;
};

}  // namespace amd_model::isa
