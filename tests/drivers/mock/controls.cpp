// The controls that are the same for both vendors.
#include "controls.h"

#include <cstring>

#include "model.h"

using namespace model;

namespace {

uintptr_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }

}  // namespace

void standInReset() {
  const auto held = lock();
  destroyAllStreams();
  freePlainDeviceMemory();
  resets++;
}

void standInCapture(bool on) {
  const auto held = lock();
  capturing = on;
}

void* standInStream(int device) {
  const auto held = lock();
  return reinterpret_cast<void*>(createStream(device));
}

void standInSynchronize(void* stream) {
  const auto held = lock();
  drain(number(stream));
}

void* standInAllocate(int device, size_t size, bool byVirtualMemory) {
  const auto held = lock();
  if (!byVirtualMemory) return reinterpret_cast<void*>(allocatePlain(device, size));
  return standInAllocatePieces(device, "d", size);
}

void* standInAllocatePieces(int device, const char* places, size_t pieceSize) {
  const auto held = lock();
  const uintptr_t address = reserve(std::strlen(places) * pieceSize, 0);
  for (size_t i = 0; places[i] != '\0'; i++) {
    const Handle piece = create(places[i] == 'h' ? -1 : device, pieceSize, true);
    object(piece)->onHost = places[i] == 'h';
    map(address + i * pieceSize, pieceSize, 0, piece);
    allow(address + i * pieceSize, pieceSize, device);
  }
  return reinterpret_cast<void*>(address);
}

void standInFree(void* memory, size_t size) {
  const auto held = lock();
  for (size_t done = 0; done < size;) {
    const Mapping piece = *mappingAt(number(memory) + done);
    unmap(piece.base, piece.size);
    release(piece.handle);
    done += piece.size;
  }
  unreserve(number(memory), size);
}

void standInStore(int device, void* address, uint64_t value) {
  const auto held = lock();
  char* place = reach(device, number(address), sizeof value);
  const Object& target = *mappingAt(number(address))->object;
  if (target.members == 0) std::memcpy(place, &value, sizeof value);
  size_t reached = 0;
  for (const auto& [where, binding] : target.bindings) {
    const size_t within = static_cast<size_t>(place - target.bytes) - where.second;
    if (within < binding.size)
      std::memcpy(binding.memory->bytes + binding.offset + within, &value, sizeof value), reached++;
  }
  require(reached == target.members, "every member must have bound before a multicast address is used");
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
