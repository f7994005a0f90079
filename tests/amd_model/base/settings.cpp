#include "settings.h"

#include <dlfcn.h>

#include <cstdlib>

#include "report.h"

namespace amd_model {
namespace {

constexpr Chip kGfx942{.target = isa::Target::Gfx942,
                       .name = "gfx942",
                       .product = "Model of MI300X",
                       .version = 90402,
                       .pciDevice = 0x74a1,
                       .family = 141,
                       .waveSize = 64,
                       .computeUnitsPerUnit = 1,
                       .wavesPerSimd = 8,
                       .registersPerSimd = 512,
                       .registerGranule = 8,
                       .ldsBytesPerUnit = 64 << 10,
                       .hasFabric = true};

constexpr Chip kGfx1100{.target = isa::Target::Gfx1100,
                        .name = "gfx1100",
                        .product = "Model of Radeon RX 7900 XTX",
                        .version = 110000,
                        .pciDevice = 0x744c,
                        .family = 145,
                        .waveSize = 32,
                        .computeUnitsPerUnit = 2,
                        .wavesPerSimd = 16,
                        .registersPerSimd = 1536,
                        .registerGranule = 24,
                        .ldsBytesPerUnit = 128 << 10,
                        .hasFabric = false};

unsigned readNumber(const char* variable, unsigned least, unsigned most, unsigned unset) {
  const char* text = getenv(variable);
  if (text == nullptr) return unset;
  char* end = nullptr;
  const unsigned long number = strtoul(text, &end, 10);
  if (end == text || *end != '\0' || number < least || number > most) {
    giveUp("%s is \"%s\", but must be from %u to %u", variable, text, least, most);
  }
  return number;
}

bool readSwitch(const char* variable, bool unset) { return readNumber(variable, 0, 1, unset) == 1; }

bool isSecondChoice(const char* variable, const std::string& first, const std::string& second, bool unset) {
  const char* text = getenv(variable);
  if (text == nullptr) return unset;
  if (text != first && text != second) {
    giveUp("%s is \"%s\", but must be %s or %s", variable, text, first.c_str(), second.c_str());
  }
  return text == second;
}

Settings readSettings() {
  const Chip& chip = isSecondChoice("SYMLANE_TEST_AMD_ARCH", kGfx942.name, kGfx1100.name, false) ? kGfx1100 : kGfx942;
  return {.chip = chip,
          .gpus = readNumber("SYMLANE_TEST_AMD_GPUS", 1, 8, 1),
          .units = readNumber("SYMLANE_TEST_AMD_UNITS", 1, 128, 32),
          .largeBar = readSwitch("SYMLANE_TEST_AMD_LARGE_BAR", true),
          .coarseIsDeviceWide = isSecondChoice("SYMLANE_TEST_AMD_COARSE_SCOPE", "system", "device", !chip.hasFabric),
          .caches = readSwitch("SYMLANE_TEST_AMD_CACHES", true),
          .trace = readSwitch("SYMLANE_TEST_AMD_TRACE", false)};
}

}  // namespace

const Settings& settings() {
  static const Settings read = readSettings();
  return read;
}

std::string besideTheLibrary(const std::string& name) {
  Dl_info library{};
  dladdr(&kGfx942, &library);
  const std::string path = library.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + name;
}

}  // namespace amd_model
