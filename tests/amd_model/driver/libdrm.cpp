// Stands in for libdrm, through which the runtime maps virtual memory and asks about a GPU.

#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>

#include <cerrno>

#include "../base/report.h"
#include "device_files.h"
#include "machine.h"

// As in libdrm, a GPU has one device, and one buffer object for each allocation however often it is imported.
struct amdgpu_device {
  unsigned gpu;
  int file;
  std::map<const amd_model::Allocation*, amdgpu_bo*> imports;
};

struct amdgpu_bo {
  amdgpu_device& device;
  const amd_model::Allocation& allocation;
  uint64_t handle;
  unsigned references;
};

namespace amd_model {

extern "C" {

[[gnu::visibility("default")]] int drmOpenRender(int minor) { return openRenderNode(minor); }

[[gnu::visibility("default")]] int drmClose(int file) { return close(file); }

[[gnu::visibility("default")]] int drmCommandWriteRead(int /*file*/, unsigned long command, void* data,
                                                       unsigned long /*bytes*/) {
  if (command != DRM_AMDGPU_GEM_MMAP) return -EINVAL;
  auto& call = *static_cast<drm_amdgpu_gem_mmap*>(data);
  call.out.addr_ptr = uint64_t{call.in.handle} << Machine::kOffsetShift;
  return 0;
}

[[gnu::visibility("default")]] int amdgpu_device_initialize(int file, uint32_t* major, uint32_t* minor,
                                                            amdgpu_device_handle* device) {
  static auto& devices = *new std::map<unsigned, amdgpu_device>;
  const auto gpu = numberInName(file, kDeviceFile);
  if (!gpu || *gpu == kKfdNumber) return -EBADF;
  const Machine::Locked machine;
  if (!devices.contains(*gpu)) devices[*gpu] = {static_cast<unsigned>(*gpu), fcntl(file, F_DUPFD_CLOEXEC, 0), {}};
  *device = &devices[*gpu];
  *major = 3;
  *minor = 57;
  return 0;
}

[[gnu::visibility("default")]] int amdgpu_device_deinitialize(amdgpu_device_handle /*device*/) { return 0; }

[[gnu::visibility("default")]] int amdgpu_device_get_fd(amdgpu_device_handle device) { return device->file; }

[[gnu::visibility("default")]] const char* amdgpu_get_marketing_name(amdgpu_device_handle /*device*/) {
  return settings().chip.product;
}

[[gnu::visibility("default")]] int amdgpu_query_gpu_info(amdgpu_device_handle /*device*/, amdgpu_gpu_info* info) {
  *info = {};
  info->family_id = settings().chip.family;
  info->gpu_counter_freq = kGpuTicksPerSecond / 1000;
  return 0;
}

[[gnu::visibility("default")]] int amdgpu_bo_import(amdgpu_device_handle device, amdgpu_bo_handle_type type,
                                                    uint32_t file, amdgpu_bo_import_result* result) {
  if (type != amdgpu_bo_handle_type_dma_buf_fd) return -EINVAL;
  const Machine::Locked machine;
  const auto allocation = machine->import(static_cast<int>(file));
  if (!allocation) return -errno;
  amdgpu_bo*& object = device->imports[allocation.get()];
  if (object == nullptr) object = new amdgpu_bo{*device, *allocation, machine->addHandle(allocation, 0), 0};
  object->references++;
  trace("GPU %u: handle %lu is imported, and has %u references", device->gpu, object->handle, object->references);
  *result = {object, allocation->memory.size()};
  return 0;
}

[[gnu::visibility("default")]] int amdgpu_bo_export(amdgpu_bo_handle object, amdgpu_bo_handle_type type,
                                                    uint32_t* exported) {
  const bool asFile = type == amdgpu_bo_handle_type_dma_buf_fd;
  *exported = asFile ? fcntl(object->allocation.file, F_DUPFD_CLOEXEC, 0) : object->handle;
  return 0;
}

[[gnu::visibility("default")]] int amdgpu_bo_cpu_map(amdgpu_bo_handle object, void** start) {
  if (object->allocation.isVram() && !settings().largeBar) return -EPERM;
  *start = object->allocation.memory.data();
  return 0;
}

[[gnu::visibility("default")]] int amdgpu_bo_free(amdgpu_bo_handle object) {
  const Machine::Locked machine;
  if (--object->references > 0) return 0;
  trace("handle %lu is freed", object->handle);
  object->device.imports.erase(&object->allocation);
  machine->removeHandle(object->handle);
  delete object;
  return 0;
}

// libdrm ignores the flags, and always maps for reading and writing.
[[gnu::visibility("default")]] int amdgpu_bo_va_op(amdgpu_bo_handle object, uint64_t offset, uint64_t bytes,
                                                   uint64_t address, uint64_t /*flags*/, uint32_t operation) {
  const Machine::Locked machine;
  Gpu& gpu = machine->gpus[object->device.gpu];
  const bool maps = operation == AMDGPU_VA_OP_MAP;
  trace("GPU %u: handle %lu is %s %#lx", gpu.index, object->handle, maps ? "mapped at" : "unmapped from", address);
  if (operation == AMDGPU_VA_OP_UNMAP) return gpu.pages.unmap(object->handle, address) ? 0 : -ENOENT;
  const Allocation& allocation = object->allocation;
  if (!maps || offset + bytes > allocation.memory.size() || !allocation.isReachableFrom(gpu.index)) return -EINVAL;
  const Mapping mapping{address, bytes,         &allocation.memory[offset], allocation.cachingOn(gpu.index),
                        true,    object->handle};
  return gpu.pages.map(mapping) ? 0 : -EINVAL;
}

}  // extern "C"

}  // namespace amd_model
