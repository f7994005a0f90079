// Takes over the calls of the C library with which the runtime reaches the driver, and passes on all others.

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdarg>
#include <string_view>

#include "device_files.h"
#include "kfd.h"
#include "machine.h"
#include "topology.h"

namespace amd_model {
namespace {

constexpr std::string_view kTopologyPath = "/sys/devices/virtual/kfd/kfd/topology";
constexpr std::string_view kRenderNodePath = "/dev/dri/renderD";

template <typename Function>
Function* nextDefinition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

template <typename Open>
auto openRedirected(const char* path, const Open& open) {
  if (!std::string_view(path).starts_with(kTopologyPath)) return open(path);
  return open((topologyFolder() + (path + kTopologyPath.size())).c_str());
}

void* mapDeviceFile(void* address, size_t bytes, int protection, int flags, uint64_t offset) {
  const Machine::Locked machine;
  const Machine::Handle* handle = machine->findHandle(offset >> Machine::kOffsetShift);
  // What belongs to no allocation is doorbells, which nothing reads.
  if (handle == nullptr) {
    return mapPastTheModel(address, bytes, protection, (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (handle->allocation->isVram() && !settings().largeBar && protection != PROT_NONE) {
    errno = EPERM;
    return MAP_FAILED;
  }
  const auto within = static_cast<off_t>(offset % (uint64_t{1} << Machine::kOffsetShift));
  return mapPastTheModel(address, bytes, protection, flags, handle->allocation->file, within);
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] FILE* fopen(const char* path, const char* mode) {
  static auto* const next = nextDefinition<FILE*(const char*, const char*)>("fopen");
  return openRedirected(path, [&](const char* actual) { return next(actual, mode); });
}

[[gnu::visibility("default")]] DIR* opendir(const char* path) {
  static auto* const next = nextDefinition<DIR*(const char*)>("opendir");
  return openRedirected(path, next);
}

[[gnu::visibility("default")]] int open(const char* path, int flags, ...) {
  if (std::string_view(path) == "/dev/kfd") return createNamedFile(kDeviceFile, kKfdNumber);
  if (std::string_view(path).starts_with(kRenderNodePath)) {
    return openRenderNode(strtoul(path + kRenderNodePath.size(), nullptr, 10));
  }
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  static auto* const next = nextDefinition<int(const char*, int, ...)>("open");
  return next(path, flags, mode);
}

[[gnu::visibility("default")]] int ioctl(int file, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* arguments = va_arg(rest, void*);
  va_end(rest);
  if (_IOC_TYPE(request) != AMDKFD_IOCTL_BASE || !numberInName(file, kDeviceFile)) {
    static auto* const next = nextDefinition<int(int, unsigned long, ...)>("ioctl");
    return next(file, request, arguments);
  }
  const int error = kfdIoctl(request, arguments);
  if (error == 0) return 0;
  errno = error;
  return -1;
}

[[gnu::visibility("default")]] void* mmap(void* address, size_t bytes, int protection, int flags, int file,
                                          off_t offset) noexcept {
  if (file >= 0 && numberInName(file, kDeviceFile)) return mapDeviceFile(address, bytes, protection, flags, offset);
  return mapPastTheModel(address, bytes, protection, flags, file, offset);
}

}  // extern "C"

}  // namespace amd_model
