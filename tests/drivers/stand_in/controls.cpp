// The controls that are the same for both vendors.
#include "controls.h"

#include <cstring>

#include "model.h"

using namespace model;

namespace {

uintptr_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }

}  // namespace

void standInCapture(bool on) {
  const auto held = lock();
  capturing = on;
}

void* standInStream(int device) {
  const auto held = lock();
  return reinterpret_cast<void*>(createStream(device));
}

void* standInAllocate(int device, size_t size, bool byVirtualMemory) {
  const auto held = lock();
  if (!byVirtualMemory) return reinterpret_cast<void*>(allocatePlain(device, size));
  const uintptr_t address = reserve(size, 0);
  map(address, size, 0, create(device, size, true));
  allow(address, size, device);
  return reinterpret_cast<void*>(address);
}

void standInFree(void* memory, size_t size) {
  const auto held = lock();
  const Handle handle = mappingAt(number(memory))->handle;
  unmap(number(memory), size);
  unreserve(number(memory), size);
  release(handle);
}

void standInStore(int device, void* address, uint64_t value) {
  const auto held = lock();
  char* place = reach(device, number(address), sizeof value);
  const Object& target = *mappingAt(number(address))->object;
  require(target.bindings.size() == target.members, "every member must have bound before a multicast address is used");
  if (target.members == 0) std::memcpy(place, &value, sizeof value);
  for (const auto& [member, binding] : target.bindings) {
    std::memcpy(binding.memory->bytes + binding.offset + (place - target.bytes), &value, sizeof value);
  }
}

uint64_t standInLoad(int device, const void* address) {
  const auto held = lock();
  uint64_t value = 0;
  std::memcpy(&value, reach(device, number(address), sizeof value), sizeof value);
  return value;
}

bool standInIsMulticast(const void* address) {
  const auto held = lock();
  const Mapping* mapping = mappingAt(number(address));
  return mapping != nullptr && mapping->object->members != 0;
}

int standInLaunches() {
  const auto held = lock();
  return launches;
}

int standInUncachedAllocations() {
  const auto held = lock();
  return uncachedAllocations;
}

void standInRequireNothingLeft() {
  const auto held = lock();
  requireNothingLeft();
}
