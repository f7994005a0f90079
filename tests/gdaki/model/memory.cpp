// The model's way into registered memory: plain accesses, or a GPU's copy engine.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "model.h"

namespace model {
namespace {

// Used by the NIC's thread alone.
class Gpu {
 public:
  Gpu() : driver_(dlopen("libcuda.so.1", RTLD_NOW)) {
    require(driver_ != nullptr, "MODEL_NIC_GPU needs NVIDIA's driver");
    constexpr unsigned kNonBlocking = 1;
    void* context = nullptr;
    call("cuInit", 0U);
    call("cuDevicePrimaryCtxRetain", &context, 0);
    call("cuCtxSetCurrent", context);
    call("cuStreamCreate", &stream_, kNonBlocking);
    call("cuMemAllocHost_v2", &bounce_, kBounceBytes);
  }

  void read(char* to, uint64_t from, size_t bytes) {
    for (size_t done = 0; done < bytes; done += kBounceBytes) {
      const size_t piece = std::min(kBounceBytes, bytes - done);
      call("cuMemcpyDtoHAsync_v2", bounce_, from + done, piece, stream_);
      call("cuStreamSynchronize", stream_);
      memcpy(to + done, bounce_, piece);
    }
  }

  void write(uint64_t to, const char* from, size_t bytes) {
    for (size_t done = 0; done < bytes; done += kBounceBytes) {
      const size_t piece = std::min(kBounceBytes, bytes - done);
      memcpy(bounce_, from + done, piece);
      call("cuMemcpyHtoDAsync_v2", to + done, bounce_, piece, stream_);
      call("cuStreamSynchronize", stream_);
    }
  }

 private:
  static constexpr size_t kBounceBytes = size_t{4} << 20;

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) {
    require(reinterpret_cast<int (*)(Arguments...)>(dlsym(driver_, name))(arguments...) == 0, name);
  }

  void *driver_, *stream_ = nullptr, *bounce_ = nullptr;
};

Gpu* gpu() {
  static Gpu* const only = setting("MODEL_NIC_GPU") != 0 ? new Gpu : nullptr;
  return only;
}

}  // namespace

void prepareMemory() { gpu(); }

void readMemory(void* to, uint64_t from, size_t bytes) {
  if (gpu() != nullptr) return gpu()->read(static_cast<char*>(to), from, bytes);
  memcpy(to, reinterpret_cast<const void*>(from), bytes);
}

void writeMemory(uint64_t to, const void* from, size_t bytes) {
  if (gpu() != nullptr) return gpu()->write(to, static_cast<const char*>(from), bytes);
  if (bytes == sizeof(uint64_t) && to % sizeof(uint64_t) == 0) {
    // An aligned word crosses a bus whole, and after the writes before it.
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return __atomic_store_n(reinterpret_cast<uint64_t*>(to), word, __ATOMIC_RELEASE);
  }
  memcpy(reinterpret_cast<void*>(to), from, bytes);
}

}  // namespace model
