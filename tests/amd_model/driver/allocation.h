#pragma once

#include <sys/types.h>

#include <memory>
#include <span>

#include "../memory/line.h"

namespace amd_model {

// Physical memory: a GPU's, the host's, or pages of the process that are pinned.
//
// The first two are a memfd, which also serves as the dma-buf. Its name tells an importer its GPU and its flags.
class Allocation {
 public:
  // These give null, with errno set, on failure. The flags are the driver's KFD_IOC_ALLOC_MEM_FLAGS_*.
  static std::shared_ptr<Allocation> create(unsigned gpu, uint64_t bytes, uint32_t flags);
  static std::shared_ptr<Allocation> fromDmaBuf(int file);
  static std::shared_ptr<Allocation> pin(uint64_t address, uint64_t bytes, uint32_t flags);

  ~Allocation();

  bool isVram() const;
  bool isReachableFrom(unsigned user) const;
  // What the driver writes into the page table of that GPU.
  Caching cachingOn(unsigned user) const;

  std::span<std::byte> memory;
  unsigned gpu = 0;
  uint32_t flags = 0;
  int file = -1;
  ino_t inode = 0;
};

}  // namespace amd_model
