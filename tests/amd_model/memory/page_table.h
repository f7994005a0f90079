#pragma once

#include <cstdint>
#include <map>

#include "../isa/isa.h"
#include "line.h"

namespace amd_model {

struct Mapping {
  uint64_t address;
  uint64_t bytes;
  std::byte* physical;
  Caching caching;
  bool writable;
  uint64_t handle;  // through which it was made

  bool holds(uint64_t at) const { return at - address < bytes; }
  uint64_t bytesFrom(uint64_t at) const { return address + bytes - at; }
  std::byte* physicalOf(uint64_t at) const { return physical + (at - address); }
};

enum class Use { Read, Write };

struct PageFault {
  uint64_t address;
  bool readOnly;  // the page is there
};

// One process's addresses on one GPU.
class PageTable {
 public:
  // False if it overlaps another.
  bool map(const Mapping& mapping);
  // False if no mapping of the handle starts there.
  bool unmap(uint64_t handle, uint64_t address);
  void unmapAll(uint64_t handle);

  const Mapping* find(uint64_t address) const;

  // Throws an isa::Fault, after which fault() describes it.
  const Mapping& translate(uint64_t address, Use use) {
    if (latest_ == nullptr || !latest_->holds(address)) latest_ = find(address);
    if (latest_ == nullptr || (use == Use::Write && !latest_->writable)) raiseFault(address, use);
    return *latest_;
  }

  // For a packet or a signal, which lies in one mapping and which no cache holds.
  template <typename T>
  T& at(uint64_t address, Use use) {
    return *reinterpret_cast<T*>(translate(address, use).physicalOf(address));
  }

  const PageFault* fault() const { return faulted_ ? &fault_ : nullptr; }

 private:
  [[noreturn]] void raiseFault(uint64_t address, Use use);

  std::map<uint64_t, Mapping> mappings_;
  const Mapping* latest_ = nullptr;
  PageFault fault_{};
  bool faulted_ = false;
};

}  // namespace amd_model
