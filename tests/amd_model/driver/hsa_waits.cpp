// Two calls from HIP into the HSA runtime, wrapped only to save processor time. HIP spins while it waits for a GPU,
// which would take the core that the engine needs, and the engine cannot hear a doorbell.

#include <dlfcn.h>

#include "../gpu/signals.h"
#include "machine.h"

namespace amd_model {
namespace {

constexpr uint64_t kLongWait = 10 * kMillisecond;

// RTLD_NEXT would miss a runtime that was loaded with dlopen().
template <typename Function>
Function* inHsaRuntime(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD), name));
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  static auto* const next = inHsaRuntime<decltype(hsa_signal_store_screlease)>("hsa_signal_store_screlease");
  next(signal, value);
  Machine::wake();
}

[[gnu::visibility("default")]] hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal,
                                                                            hsa_signal_condition_t condition,
                                                                            hsa_signal_value_t other, uint64_t timeout,
                                                                            hsa_wait_state_t state) {
  static auto* const next = inHsaRuntime<decltype(hsa_signal_wait_scacquire)>("hsa_signal_wait_scacquire");
  Machine::wake();
  const auto* word = &reinterpret_cast<const amd_signal_t*>(signal.handle)->value;
  Bell& changed = events().signalChanged;
  for (const uint64_t start = nanoseconds();;) {
    const uint32_t rings = changed.rings();
    const int64_t value = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    const uint64_t waited = nanoseconds() - start;
    if (meetsCondition(value, condition, other) || waited >= timeout) return value;
    // Even a wait that blocks spins at first, so it goes to the runtime only once it is long.
    if (state != HSA_WAIT_STATE_ACTIVE && waited > kLongWait) {
      return next(signal, condition, other, timeout == UINT64_MAX ? timeout : timeout - waited, state);
    }
    // The host's own changes to a signal ring no bell.
    changed.napUnlessRungSince(rings, std::min(timeout - waited, 2 * kMillisecond));
  }
}

}  // extern "C"

}  // namespace amd_model
