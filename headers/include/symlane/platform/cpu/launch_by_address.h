// Launching a kernel on the CPU with an array of arguments: hipLaunchKernel and hipLaunchCooperativeKernel.
#pragma once

#include <symlane/platform/cpu/launch.h>

namespace symlane::cpu {

// Arguments are given by address, with no promise of alignment.
template <typename T>
T loadArgument(const void* address) {
  alignas(T) unsigned char bytes[sizeof(T)];
  __builtin_memcpy(bytes, address, sizeof bytes);
  return *__builtin_launder(reinterpret_cast<T*>(bytes));
}

template <typename... Parameters, size_t... indices>
hipError_t launchFromArray(const LaunchShape& shape, void (*kernel)(Parameters...), [[maybe_unused]] void** arguments,
                           std::index_sequence<indices...>) {
  return launch(shape, kernel, loadArgument<Parameters>(arguments[indices])...);
}

// A kernel whose address has been taken as a `void*`, which loses the types of its parameters.
struct KnownKernel {
  const void* address;
  hipError_t (*launch)(const LaunchShape& shape, const void* address, void** arguments);
  const KnownKernel* next;
};

// It only grows, at its head. The release and the acquire of the head publish each entry.
__attribute__((visibility("default"))) inline const KnownKernel* knownKernels = nullptr;

inline const KnownKernel* findKernel(const void* address) {
  const KnownKernel* known = __atomic_load_n(&knownKernels, __ATOMIC_ACQUIRE);
  while (known != nullptr && known->address != address) known = known->next;
  return known;
}

// `symlane cc` puts a cast to this before each cast to `void*` that may be a kernel's.
class KernelAddress {
 public:
  template <typename T>
  KernelAddress(const T& other) : address_((void*)other) {}

  template <typename... Parameters>
  KernelAddress(void (*kernel)(Parameters...)) : address_(reinterpret_cast<void*>(kernel)) {
    if (kernel == nullptr || findKernel(address_) != nullptr) return;
    const auto launch = [](const LaunchShape& shape, const void* address, void** arguments) {
      const auto typed = reinterpret_cast<void (*)(Parameters...)>(const_cast<void*>(address));
      return launchFromArray(shape, typed, arguments, std::index_sequence_for<Parameters...>{});
    };
    auto* const known = new KnownKernel{address_, launch, nullptr};
    while (!__atomic_compare_exchange_n(&knownKernels, &known->next, known, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
  }

  operator void*() const { return address_; }

 private:
  void* address_;
};

inline hipError_t launchByAddress(const LaunchShape& shape, KernelAddress kernel, void** arguments) {
  const KnownKernel* const known = findKernel(kernel);
  if (known == nullptr) {
    return symlane_cpu_refuse(
        hipErrorInvalidValue,
        "the CPU platform does not know this kernel's parameters: pass the kernel itself, or cast "
        "its name to void* in a file that `symlane cc` compiles");
  }
  if (shape.isCooperative && uint64_t{shape.grid.x} * shape.grid.y * shape.grid.z > SYMLANE_CPU_RESIDENT_BLOCKS) {
    return symlane_cpu_refuse(hipErrorCooperativeLaunchTooLarge, "a cooperative launch has at most 256 blocks");
  }
  return known->launch(shape, known->address, arguments);
}

}  // namespace symlane::cpu

inline hipError_t hipLaunchKernel(symlane::cpu::KernelAddress kernel, dim3 grid, dim3 block, void** arguments,
                                  size_t sharedBytes = 0, hipStream_t stream = nullptr) {
  return launchByAddress({"(given to hipLaunchKernel)", grid, block, sharedBytes, stream}, kernel, arguments);
}

inline hipError_t hipLaunchCooperativeKernel(symlane::cpu::KernelAddress kernel, dim3 grid, dim3 block,
                                             void** arguments, size_t sharedBytes = 0, hipStream_t stream = nullptr) {
  return launchByAddress({"(given to hipLaunchCooperativeKernel)", grid, block, sharedBytes, stream, true}, kernel,
                         arguments);
}
