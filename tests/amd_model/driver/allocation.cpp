#include "allocation.h"

#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "../base/settings.h"
#include "device_files.h"

namespace amd_model {
namespace {

constexpr const char* kAllocationName = "amd-model-memory";
// Newer than Debian's header.
constexpr uint32_t kExtendedCoherence = 1U << 24;

}  // namespace

std::shared_ptr<Allocation> Allocation::create(unsigned gpu, uint64_t bytes, uint32_t flags) {
  const int file = createNamedFile(kAllocationName, uint64_t{gpu} << 32 | flags);
  if (file < 0) return nullptr;
  auto allocation = ftruncate(file, static_cast<off_t>(bytes)) == 0 ? fromDmaBuf(file) : nullptr;
  close(file);
  return allocation;
}

std::shared_ptr<Allocation> Allocation::fromDmaBuf(int file) {
  const auto number = numberInName(file, kAllocationName);
  struct stat status{};
  if (!number || fstat(file, &status) != 0) {
    errno = EINVAL;
    return nullptr;
  }
  auto allocation = std::make_shared<Allocation>();
  allocation->gpu = *number >> 32;
  allocation->flags = static_cast<uint32_t>(*number);
  allocation->inode = status.st_ino;
  allocation->file = fcntl(file, F_DUPFD_CLOEXEC, 0);
  void* start = mapPastTheModel(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (start == MAP_FAILED) return nullptr;
  allocation->memory = {static_cast<std::byte*>(start), static_cast<size_t>(status.st_size)};
  if (allocation->file >= 0) return allocation;
  munmap(start, status.st_size);
  return nullptr;
}

std::shared_ptr<Allocation> Allocation::pin(uint64_t address, uint64_t bytes, uint32_t flags) {
  auto allocation = std::make_shared<Allocation>();
  allocation->memory = {reinterpret_cast<std::byte*>(address), bytes};
  allocation->flags = flags;
  return allocation;
}

Allocation::~Allocation() {
  if (file < 0) return;
  if (!memory.empty()) munmap(memory.data(), memory.size());
  close(file);
}

bool Allocation::isVram() const { return (flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) != 0; }

// Over PCIe, a peer sees a GPU's memory through the same BAR as the host.
bool Allocation::isReachableFrom(unsigned user) const {
  return !isVram() || user == gpu || settings().chip.hasFabric || settings().largeBar;
}

// As gmc_v9_0.c and gmc_v11_0.c of Linux's amdgpu driver choose.
Caching Allocation::cachingOn(unsigned user) const {
  const bool hasScopeBits = settings().chip.target == isa::Target::Gfx942;
  const bool isFineGrained = (flags & (KFD_IOC_ALLOC_MEM_FLAGS_COHERENT | kExtendedCoherence)) != 0;
  if (!settings().caches || (flags & KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED) != 0) return Caching::Uncached;
  if (isFineGrained && !hasScopeBits) return Caching::Uncached;
  if (isVram() && user == gpu) return Caching::Local;
  if (!isFineGrained && settings().coarseIsDeviceWide) return Caching::DeviceWide;
  return hasScopeBits && isVram() && (flags & kExtendedCoherence) == 0 ? Caching::Remote : Caching::Uncached;
}

}  // namespace amd_model
