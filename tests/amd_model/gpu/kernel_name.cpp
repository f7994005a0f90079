#include "kernel_name.h"

#include <cxxabi.h>
#include <elf.h>

#include <cstdlib>

namespace amd_model {
namespace {

constexpr uint64_t kCodeObjectAlignment = 4096;

template <typename T>
const T* partOf(const std::byte* image, uint64_t offset) {
  return reinterpret_cast<const T*>(image + offset);
}

const char* symbolAt(const std::byte* image, uint64_t offset) {
  const auto* header = partOf<Elf64_Ehdr>(image, 0);
  std::array<uint64_t, DT_SYMTAB + 1> tables{};
  for (const Elf64_Phdr& segment : std::span(partOf<Elf64_Phdr>(image, header->e_phoff), header->e_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = partOf<Elf64_Dyn>(image, segment.p_vaddr); entry->d_tag != DT_NULL; entry++) {
      if (entry->d_tag <= DT_SYMTAB) tables[entry->d_tag] = entry->d_un.d_ptr;
    }
  }
  if (tables[DT_HASH] == 0) return nullptr;
  const uint32_t count = partOf<uint32_t>(image, tables[DT_HASH])[1];
  for (const Elf64_Sym& symbol : std::span(partOf<Elf64_Sym>(image, tables[DT_SYMTAB]), count)) {
    if (symbol.st_value == offset) return partOf<char>(image, tables[DT_STRTAB] + symbol.st_name);
  }
  return nullptr;
}

std::string demangled(const std::string& symbol) {
  char* text = symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string name = text != nullptr ? text : symbol;
  free(text);
  return name;
}

}  // namespace

std::string kernelName(const Mapping& code, uint64_t descriptor) {
  for (uint64_t at = descriptor - descriptor % kCodeObjectAlignment; code.holds(at); at -= kCodeObjectAlignment) {
    if (memcmp(code.physicalOf(at), ELFMAG, SELFMAG) != 0) continue;
    const char* symbol = symbolAt(code.physicalOf(at), descriptor - at);
    if (symbol == nullptr) break;
    const std::string name = symbol;
    return demangled(name.substr(0, name.rfind(".kd")));
  }
  // The HSA runtime's own copy and fill kernels are in no code object.
  return "a kernel without a name";
}

}  // namespace amd_model
