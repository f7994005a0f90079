// The HSA runtime beneath the mock of HIP, on the real header. It lies in the same library.
// MOCK_SMALL_BAR=1 keeps the CPU from the GPUs' memory, and MOCK_COARSE=1 leaves them no fine-grained pool.
// MOCK_LATE_READS=1 makes each copy to the host late, as if it lay behind one of the program's.
#include <hsa/hsa_ext_amd.h>

#include <chrono>
#include <cstring>
#include <thread>

#include "model.h"

using namespace model;

namespace {

// An agent is its device plus one, and a pool its agent with the flags in the upper half.
constexpr uint64_t kCpu = 100;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): without memory the test may end
auto& locked = *new std::map<uintptr_t, size_t>;

uintptr_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }
hsa_signal_value_t& valueOf(hsa_signal_t signal) { return *reinterpret_cast<hsa_signal_value_t*>(signal.handle); }
int deviceOf(uint64_t agentOrPool) { return static_cast<int>(static_cast<uint32_t>(agentOrPool)) - 1; }
hsa_amd_memory_pool_t poolOf(int device, uint64_t flags) { return {flags << 32 | static_cast<uint64_t>(device + 1)}; }

template <typename Body>
hsa_status_t call(Body body) {
  const auto held = lock();
  body();
  return HSA_STATUS_SUCCESS;
}

template <typename T>
hsa_status_t answer(void* out, T value) {
  return *static_cast<T*>(out) = value, HSA_STATUS_SUCCESS;
}

}  // namespace

hsa_status_t hsa_init() { return HSA_STATUS_SUCCESS; }
hsa_status_t hsa_status_string(hsa_status_t, const char** text) {
  return *text = "out of resources", HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_pointer_info(const void* address, hsa_amd_pointer_info_t* info, void* (*)(size_t), uint32_t*,
                                  hsa_agent_t**) {
  return call([&] { info->agentOwner.handle = *mappingAt(number(address))->allowed.begin() + 1; });
}

hsa_status_t hsa_agent_get_info(hsa_agent_t, hsa_agent_info_t attribute, void* out) {
  if (int{attribute} == HSA_AMD_AGENT_INFO_NEAREST_CPU) return answer(out, hsa_agent_t{kCpu});
  require(int{attribute} == HSA_AMD_AGENT_INFO_HDP_FLUSH, "the mock has no such attribute");
  return answer(out, hsa_amd_hdp_flush_t{&hdpFlush, nullptr});
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent, hsa_status_t (*each)(hsa_amd_memory_pool_t, void*),
                                                void* data) {
  each(poolOf(deviceOf(agent.handle), HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED), data);
  if (setting("COARSE", 0) == 1) return HSA_STATUS_SUCCESS;
  return each(poolOf(deviceOf(agent.handle), HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED), data);
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool, hsa_amd_memory_pool_info_t, void* out) {
  return answer(out, static_cast<uint32_t>(pool.handle >> 32));
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t, hsa_amd_memory_pool_t, hsa_amd_agent_memory_pool_info_t,
                                                void* out) {
  return answer(out, setting("SMALL_BAR", 0) == 1 ? HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
                                                  : HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT);
}

hsa_status_t hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t pool, size_t size, hsa_amd_memory_type_t, uint64_t,
                                        hsa_amd_vmem_alloc_handle_t* out) {
  if (size > size_t{64} << 30) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  return call([&] {
    uncachedAllocations += pool.handle >> 32 != HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
    out->handle = create(deviceOf(pool.handle), size, true);
  });
}

hsa_status_t hsa_amd_vmem_handle_release(hsa_amd_vmem_alloc_handle_t allocation) {
  return call([&] { release(allocation.handle); });
}

hsa_status_t hsa_amd_vmem_retain_alloc_handle(hsa_amd_vmem_alloc_handle_t* out, void* address) {
  return call([&] {
    const Mapping* mapping = mappingAt(number(address));
    require(mapping != nullptr && mapping->base == number(address), "HSA finds an allocation only by its start");
    out->handle = retain(number(address), true);
  });
}

hsa_status_t hsa_amd_vmem_get_alloc_properties_from_handle(hsa_amd_vmem_alloc_handle_t allocation,
                                                           hsa_amd_memory_pool_t* pool, hsa_amd_memory_type_t*) {
  return call([&] {
    // The library asks this only before it maps the memory for the CPU.
    cpuHasMapped = true;
    *pool = poolOf(object(allocation.handle)->device, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
  });
}

hsa_status_t hsa_amd_vmem_export_shareable_handle(int* out, hsa_amd_vmem_alloc_handle_t allocation, uint64_t) {
  return call([&] { *out = exportDescriptor(allocation.handle, setting("VERSION", 0) == 714); });
}

hsa_status_t hsa_amd_vmem_set_access(void* address, size_t size, const hsa_amd_memory_access_desc_t* access,
                                     size_t count) {
  require(count == 1 && access->permissions == HSA_ACCESS_PERMISSION_RW, "HSA gives all access, whatever is asked");
  return call([&] {
    const int device = deviceOf(access->agent_handle.handle);
    const int island = setting("ISLAND", kDevices), owner = mappingAt(number(address))->object->device;
    require(owner < 0 || owner / island == device / island, "the device cannot reach that peer");
    allow(number(address), size, device, true);
  });
}

hsa_status_t hsa_amd_memory_lock(void* host, size_t size, hsa_agent_t*, int, void** out) {
  return call([&] { locked[number(*out = host)] = size; });
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t, const hsa_agent_t*, uint64_t,
                                   hsa_signal_t* out) {
  return answer(out, hsa_signal_t{number(new hsa_signal_value_t{value})});
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
  require(hsa_signal_load_scacquire(signal) == 0, "a signal must outlast its copy");
  return delete &valueOf(signal), HSA_STATUS_SUCCESS;
}

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t signal) {
  return __atomic_load_n(&valueOf(signal), __ATOMIC_ACQUIRE);
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t, hsa_agent_t, uint32_t* idle) { return answer(idle, 3U); }

hsa_status_t hsa_amd_memory_async_copy_on_engine(void* to, hsa_agent_t toAgent, const void* from, hsa_agent_t fromAgent,
                                                 size_t size, uint32_t, const hsa_signal_t*, hsa_signal_t done,
                                                 hsa_amd_sdma_engine_id_t, bool) {
  require((toAgent.handle == kCpu) != (fromAgent.handle == kCpu), "between GPUs, HSA may copy with a kernel");
  const auto at = [=](const void* address) {
    const auto buffer = locked.upper_bound(number(address));
    if (buffer != locked.begin() && number(address) + size <= std::prev(buffer)->first + std::prev(buffer)->second)
      return const_cast<char*>(static_cast<const char*>(address));
    return reach(deviceOf(toAgent.handle + fromAgent.handle - kCpu), number(address), size);
  };
  const auto copy = [=] {
    call([&] { std::memmove(at(to), at(from), size); });
    __atomic_store_n(&valueOf(done), 0, __ATOMIC_RELEASE);
  };
  if (toAgent.handle != kCpu || setting("LATE_READS", 0) == 0) return copy(), HSA_STATUS_SUCCESS;
  std::thread([=] { std::this_thread::sleep_for(std::chrono::milliseconds(60)), copy(); }).detach();
  return HSA_STATUS_SUCCESS;
}
