#include "page_table.h"

#include <cstdio>

namespace amd_model {

bool PageTable::map(const Mapping& mapping) {
  const auto next = mappings_.lower_bound(mapping.address);
  if (find(mapping.address) != nullptr || (next != mappings_.end() && mapping.holds(next->first))) return false;
  mappings_.emplace(mapping.address, mapping);
  return true;
}

bool PageTable::unmap(uint64_t handle, uint64_t address) {
  const auto found = mappings_.find(address);
  if (found == mappings_.end() || found->second.handle != handle) return false;
  latest_ = nullptr;
  mappings_.erase(found);
  return true;
}

void PageTable::unmapAll(uint64_t handle) {
  latest_ = nullptr;
  std::erase_if(mappings_, [&](const auto& entry) { return entry.second.handle == handle; });
}

const Mapping* PageTable::find(uint64_t address) const {
  auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  const Mapping& mapping = (--after)->second;
  return mapping.holds(address) ? &mapping : nullptr;
}

void PageTable::raiseFault(uint64_t address, Use use) {
  fault_ = {address, latest_ != nullptr};
  faulted_ = true;
  char text[80];
  snprintf(text, sizeof text, "a %s the %s address 0x%lx", use == Use::Read ? "read of" : "write to",
           fault_.readOnly ? "read-only" : "unmapped", address);
  throw isa::Fault(text);
}

}  // namespace amd_model
