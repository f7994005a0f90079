// The machine that is modelled, from the SYMLANE_TEST_AMD_* variables of docs/amd-model.md.
#pragma once

#include <cstdint>
#include <string>

#include "../isa/isa.h"

namespace amd_model {

// What differs between the GPUs. A unit holds whole work-groups: it is a compute unit of gfx942, and a work-group
// processor, which is two compute units, of gfx1100.
struct Chip {
  isa::Target target;
  const char* name;
  const char* product;
  unsigned version;
  unsigned pciDevice;
  unsigned family;
  unsigned waveSize;
  unsigned computeUnitsPerUnit;
  unsigned wavesPerSimd;
  unsigned registersPerSimd;  // for each lane
  unsigned registerGranule;
  unsigned ldsBytesPerUnit;
  bool hasFabric;  // peers are joined by xGMI, and otherwise by PCIe
};

constexpr unsigned kSimdsPerUnit = 4;
constexpr uint64_t kVramBytes = uint64_t{16} << 30;

struct Settings {
  Chip chip;
  unsigned gpus;
  unsigned units;
  bool largeBar;
  bool coarseIsDeviceWide;  // whatever scope an access to coarse-grained memory asks for
  bool caches;
  bool trace;
};

const Settings& settings();

// The library has a folder for each content of its sources, where it keeps what it makes.
std::string besideTheLibrary(const std::string& name);

// The driver's name for a GPU, and back.
constexpr uint32_t idOfGpu(unsigned gpu) { return 1000 + gpu; }
constexpr unsigned gpuOfId(uint32_t id) { return id - idOfGpu(0); }

constexpr unsigned kFirstRenderMinor = 128;

}  // namespace amd_model
