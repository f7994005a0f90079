#include "device_files.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "../base/settings.h"

namespace amd_model {

int createNamedFile(const char* kind, uint64_t number) {
  return memfd_create((std::string(kind) + "-" + std::to_string(number)).c_str(), MFD_CLOEXEC);
}

// It allocates nothing, since mmap() calls it.
std::optional<uint64_t> numberInName(int file, const char* kind) {
  char link[32];
  char prefix[48];
  char name[96] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  const int length = snprintf(prefix, sizeof prefix, "/memfd:%s-", kind);
  if (readlink(link, name, sizeof name - 1) < 0 || !std::string_view(name).starts_with(prefix)) return std::nullopt;
  return strtoull(name + length, nullptr, 10);
}

int openRenderNode(unsigned minor) {
  if (minor - kFirstRenderMinor < settings().gpus) return createNamedFile(kDeviceFile, minor - kFirstRenderMinor);
  errno = ENOENT;
  return -1;
}

void* mapPastTheModel(void* address, size_t bytes, int protection, int flags, int file, off_t offset) {
  return reinterpret_cast<void*>(syscall(SYS_mmap, address, bytes, long{protection}, long{flags}, long{file}, offset));
}

}  // namespace amd_model
