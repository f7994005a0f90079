#include "topology.h"

#include <hsakmt/hsakmttypes.h>
#include <unistd.h>

#include <filesystem>

#include "../base/report.h"
#include "../base/settings.h"

namespace amd_model {
namespace {

namespace fs = std::filesystem;
using Properties = std::initializer_list<std::pair<const char*, uint64_t>>;

// Node 0 is the host, and GPU n is node n + 1.
fs::path nodeFolder(const fs::path& top, unsigned node) { return top / "nodes" / std::to_string(node); }

void writeText(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  FILE* file = fopen(path.c_str(), "we");
  if (file == nullptr || fputs(text.c_str(), file) < 0 || fclose(file) != 0) giveUp("cannot write %s", path.c_str());
}

void writeProperties(const fs::path& path, Properties properties) {
  std::string text;
  for (const auto& [name, value] : properties) text += std::string(name) + " " + std::to_string(value) + "\n";
  writeText(path, text);
}

void writeLink(const fs::path& links, unsigned index, unsigned from, unsigned to, HSA_IOLINKTYPE type,
               unsigned weight) {
  writeProperties(links / std::to_string(index) / "properties", {{"type", type},
                                                                 {"node_from", from},
                                                                 {"node_to", to},
                                                                 {"weight", weight},
                                                                 {"min_bandwidth", 64000},
                                                                 {"max_bandwidth", 64000},
                                                                 {"flags", 1}});
}

void writeMemory(const fs::path& node, HSA_HEAPTYPE heap, unsigned width) {
  writeProperties(node / "mem_banks/0/properties",
                  {{"heap_type", heap}, {"size_in_bytes", kVramBytes}, {"width", width}, {"mem_clk_max", 1300}});
}

void writeHost(const fs::path& top) {
  const fs::path node = nodeFolder(top, 0);
  // The runtime takes a link from the host to mean a large BAR.
  const unsigned links = settings().largeBar ? settings().gpus : 0;
  writeText(node / "gpu_id", "0\n");
  writeProperties(node / "properties", {{"cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN)},
                                        {"mem_banks_count", 1},
                                        {"io_links_count", links},
                                        {"p2p_links_count", 0},
                                        {"max_engine_clk_ccompute", 2000}});
  writeMemory(node, HSA_HEAPTYPE_SYSTEM, 64);
  for (unsigned gpu = 0; gpu < links; gpu++) {
    writeLink(node / "io_links", gpu, 0, gpu + 1, HSA_IOLINKTYPE_PCIEXPRESS, 20);
  }
}

void writeGpu(const fs::path& top, unsigned gpu) {
  const Chip& chip = settings().chip;
  const unsigned number = gpu + 1;
  const fs::path node = nodeFolder(top, number);

  writeLink(node / "io_links", 0, number, 0, HSA_IOLINKTYPE_PCIEXPRESS, 20);
  unsigned directLinks = 1;
  unsigned indirectLinks = 0;
  for (unsigned peer = 1; peer <= settings().gpus; peer++) {
    if (peer == number) continue;
    if (chip.hasFabric) {
      writeLink(node / "io_links", directLinks++, number, peer, HSA_IOLINK_TYPE_XGMI, 15);
    } else if (settings().largeBar) {
      writeLink(node / "p2p_links", indirectLinks++, number, peer, HSA_IOLINKTYPE_PCIEXPRESS, 40);
    }
  }

  HSA_CAPABILITY capability{};
  capability.ui32.DoorbellType = 2;
  capability.ui32.DebugSupportedFirmware = 1;  // without which the runtime hears of no traps
  capability.ui32.WatchPointsSupported = 1;
  capability.ui32.WatchPointsTotalBits = 2;
  const unsigned firstSimd = number << 12;
  writeText(node / "gpu_id", std::to_string(idOfGpu(gpu)) + "\n");
  writeProperties(node / "properties", {{"simd_count", settings().units * kSimdsPerUnit},
                                        {"mem_banks_count", 1},
                                        {"caches_count", 2},
                                        {"io_links_count", directLinks},
                                        {"p2p_links_count", indirectLinks},
                                        {"simd_id_base", firstSimd},
                                        {"max_waves_per_simd", chip.wavesPerSimd},
                                        {"lds_size_in_kb", 64},
                                        {"num_gws", 64},
                                        {"wave_front_size", chip.waveSize},
                                        {"array_count", 1},
                                        {"simd_arrays_per_engine", 1},
                                        {"cu_per_simd_array", settings().units * chip.computeUnitsPerUnit},
                                        {"simd_per_cu", kSimdsPerUnit / chip.computeUnitsPerUnit},
                                        {"max_slots_scratch_cu", 32},
                                        {"gfx_target_version", chip.version},
                                        {"vendor_id", 0x1002},
                                        {"device_id", chip.pciDevice},
                                        {"location_id", number << 8},
                                        {"drm_render_minor", kFirstRenderMinor + gpu},
                                        {"hive_id", chip.hasFabric ? 1 : 0},
                                        {"num_sdma_engines", 2},
                                        {"num_sdma_xgmi_engines", chip.hasFabric ? 14 : 0},
                                        {"num_sdma_queues_per_engine", 8},
                                        {"num_cp_queues", 24},
                                        {"max_engine_clk_fcompute", 2100},
                                        {"fw_version", 150},
                                        {"capability", capability.Value},
                                        {"sdma_fw_version", 19},
                                        {"unique_id", 4000 + number},
                                        {"num_xcc", 1}});
  writeMemory(node, settings().largeBar ? HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC : HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE, 8192);
  for (const unsigned level : {1, 2}) {
    writeProperties(node / "caches" / std::to_string(level - 1) / "properties", {{"processor_id_low", firstSimd},
                                                                                 {"level", level},
                                                                                 {"size", level == 1 ? 32 : 4096},
                                                                                 {"cache_line_size", 128},
                                                                                 {"type", 9},
                                                                                 {"sibling_map", 1}});
  }
}

std::string writeTopology() {
  std::string name = settings().chip.name;
  for (const long part :
       {long{settings().gpus}, long{settings().units}, long{settings().largeBar}, sysconf(_SC_NPROCESSORS_ONLN)}) {
    name += "-" + std::to_string(part);
  }
  const fs::path folder = besideTheLibrary(name);
  if (fs::exists(folder)) return folder;

  std::string draft = folder.string() + ".XXXXXX";
  if (mkdtemp(draft.data()) == nullptr) giveUp("cannot write %s", draft.c_str());
  const fs::path top = draft;
  writeText(top / "generation_id", "1\n");
  writeProperties(top / "system_properties", {{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}});
  writeHost(top);
  for (unsigned gpu = 0; gpu < settings().gpus; gpu++) writeGpu(top, gpu);
  // Another process may have been quicker.
  if (rename(top.c_str(), folder.c_str()) != 0) fs::remove_all(top);
  return folder;
}

}  // namespace

const std::string& topologyFolder() {
  static const std::string& folder = *new std::string(writeTopology());
  return folder;
}

}  // namespace amd_model
