// The model's allocations, addresses and mappings.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "model.h"

namespace model {
namespace {

constexpr size_t kMaxJunk = size_t{1} << 20;

struct Reference {
  std::shared_ptr<Object> object;
  int count;
};

// Never destroyed, since the library's threads may outlast main.
struct Tables {
  std::map<Handle, Reference> handles;
  std::map<uintptr_t, size_t> reservations;
  std::map<uintptr_t, Mapping> mappings;
  std::map<ino_t, std::weak_ptr<Object>> files;
}& tables = *new Tables;  // NOLINT(bugprone-throwing-static-initialization): without memory the test may end

struct stat statusOf(int descriptor) {
  struct stat status = {};
  require(fstat(descriptor, &status) == 0, "the descriptor is not open");
  return status;
}

std::shared_ptr<Object> newObject(size_t size) {
  const int descriptor = memfd_create("mock", MFD_CLOEXEC);
  require(descriptor >= 0 && ftruncate(descriptor, static_cast<off_t>(size)) == 0, "the host is out of memory");
  auto object = std::make_shared<Object>(descriptor, size);
  std::memset(object->bytes, 0xd5, std::min(size, kMaxJunk));
  tables.files[statusOf(descriptor).st_ino] = object;
  return object;
}

Handle newHandle(std::shared_ptr<Object> object) {
  static Handle last = 0x1000;
  tables.handles[last += 16] = {std::move(object), 1};
  return last;
}

uintptr_t addresses(size_t size, size_t alignment) {
  void* start = mmap(nullptr, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(start != MAP_FAILED, "the host is out of addresses");
  return (reinterpret_cast<uintptr_t>(start) + alignment - 1) / alignment * alignment;
}

bool anyMappingIn(uintptr_t address, size_t size) {
  const auto next = tables.mappings.lower_bound(address);
  return mappingAt(address) != nullptr || (next != tables.mappings.end() && next->first < address + size);
}

Mapping& wholeMapping(uintptr_t address, size_t size) {
  Mapping* mapping = mappingAt(address);
  require(mapping != nullptr && mapping->handle != 0 && mapping->base == address && mapping->size == size,
          "the range must be exactly one mapping");
  return *mapping;
}

}  // namespace

bool capturing = false;
bool keepsAddresses = false;
bool cpuHasMapped = false;
uint32_t hdpFlush = 0;
int launches = 0;
int uncachedAllocations = 0;
int resets = 0;

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "mock: broken rule: %s\n", rule);
  std::_Exit(70);
}

int setting(const char* name, int otherwise) noexcept {
  const char* value = std::getenv((std::string("MOCK_") + name).c_str());
  return value == nullptr ? otherwise : std::stoi(value);
}

std::unique_lock<std::recursive_mutex> lock() {
  static auto& mutex = *new std::recursive_mutex;
  return std::unique_lock(mutex);
}

Object::Object(int descriptor, size_t size) : descriptor(descriptor), file(statusOf(descriptor).st_ino), size(size) {
  bytes = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
  require(bytes != MAP_FAILED, "the descriptor is not an allocation");
}

Object::~Object() {
  require(bindings.empty(), "a multicast object must be unbound before its last release");
  munmap(bytes, size);
  close(descriptor);
}

Handle create(int device, size_t size, bool shareable) {
  require(size > 0 && size % kGranularity == 0, "a size must be a multiple of the granularity");
  auto object = newObject(size);
  object->device = device;
  object->shareable = shareable;
  return newHandle(object);
}

Handle createMulticast(size_t members, size_t size) {
  const Handle handle = create(-1, size, true);
  object(handle)->members = members;
  return handle;
}

std::shared_ptr<Object> object(Handle handle) {
  require(tables.handles.count(handle) == 1, "the handle is not live");
  return tables.handles[handle].object;
}

void release(Handle handle) {
  require(tables.handles.count(handle) == 1, "the handle was released more often than it was held");
  if (--tables.handles[handle].count == 0) tables.handles.erase(handle);
}

bool isDescriptorOf(int descriptor, Handle handle) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 && status.st_ino == object(handle)->file;
}

int exportDescriptor(Handle handle, bool lent) {
  require(object(handle)->shareable, "only memory that was made for descriptors can be exported");
  require(isDescriptorOf(object(handle)->descriptor, handle), "a descriptor that the runtime keeps was closed");
  return lent ? object(handle)->descriptor : fcntl(object(handle)->descriptor, F_DUPFD_CLOEXEC, 0);
}

Handle importDescriptor(int descriptor) {
  const struct stat status = statusOf(descriptor);
  const auto ours = tables.files[status.st_ino].lock();
  return newHandle(ours ? ours : std::make_shared<Object>(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), status.st_size));
}

uintptr_t reserve(size_t size, size_t alignment) {
  require(size > 0 && size % kGranularity == 0, "a size must be a multiple of the granularity");
  require((alignment & (alignment - 1)) == 0, "an alignment must be a power of two");
  const uintptr_t address = addresses(size, std::max(alignment, kGranularity));
  tables.reservations[address] = size;
  return address;
}

// The addresses are not used again, so that a stale one always faults.
void unreserve(uintptr_t address, size_t size) {
  require(tables.reservations[address] == size, "the range must be exactly one reservation");
  require(!anyMappingIn(address, size), "a range must be unmapped before it is freed");
  tables.reservations.erase(address);
}

void map(uintptr_t address, size_t size, size_t offset, Handle handle) {
  const auto mapped = object(handle);
  auto reservation = tables.reservations.upper_bound(address);
  require(reservation != tables.reservations.begin(), "a mapping must lie in a reservation");
  --reservation;
  require(address + size <= reservation->first + reservation->second, "a mapping must lie in a reservation");
  require(address % kGranularity == 0, "an address must be a multiple of the granularity");
  require(offset == 0 && size == mapped->size, "only a whole allocation can be mapped");
  require(!anyMappingIn(address, size), "mappings must not overlap");
  require(mapped->joined.size() == mapped->members, "every device must be added before a multicast object is mapped");
  tables.mappings[address] = {address, size, mapped, handle, {}, false};
}

void allow(uintptr_t address, size_t size, int device, bool allowed) {
  std::set<int>& devices = wholeMapping(address, size).allowed;
  devices.erase(device);
  if (allowed) devices.insert(device);
}

void unmap(uintptr_t address, size_t size) { tables.mappings.erase(wholeMapping(address, size).base); }

uintptr_t allocatePlain(int device, size_t size) {
  const auto object = newObject(size);
  const uintptr_t address = device < 0 ? reinterpret_cast<uintptr_t>(object->bytes) : addresses(size, 256);
  tables.mappings[address] = {address, size, object, 0, {device}, device < 0};
  return address;
}

Mapping* mappingAt(uintptr_t address) {
  auto after = tables.mappings.upper_bound(address);
  if (after == tables.mappings.begin()) return nullptr;
  Mapping& mapping = (--after)->second;
  return address - mapping.base < mapping.size ? &mapping : nullptr;
}

std::vector<const Mapping*> mappingsBeside(uintptr_t address) {
  const auto [start, size] = *std::prev(tables.reservations.upper_bound(address));
  std::vector<const Mapping*> found;
  for (auto at = tables.mappings.lower_bound(start); at != tables.mappings.lower_bound(start + size); ++at)
    found.push_back(&at->second);
  return found;
}

Handle retain(uintptr_t address, bool counts) {
  const Mapping& mapping = *mappingAt(address);
  if (counts) tables.handles.try_emplace(mapping.handle, Reference{mapping.object, 0}).first->second.count++;
  return mapping.handle;
}

char* reach(int device, uintptr_t address, size_t size) {
  const Mapping* mapping = mappingAt(address);
  require(mapping != nullptr, "a stream may touch only mapped or pinned memory");
  require(size <= mapping->size - (address - mapping->base), "an access must stay within its allocation");
  require(mapping->pinned || mapping->allowed.count(device) == 1, "the device has not been given access");
  return mapping->object->bytes + (address - mapping->base);
}

void freePlainDeviceMemory() {
  for (auto at = tables.mappings.begin(); at != tables.mappings.end();)
    at = at->second.handle == 0 && !at->second.pinned ? tables.mappings.erase(at) : std::next(at);
}

void requireNothingLeft() {
  require(tables.handles.empty(), "a handle was never released");
  for (const auto& [address, size] : tables.reservations)
    require(keepsAddresses && !anyMappingIn(address, size), "a reservation was never freed");
  require(!cpuHasMapped || hdpFlush == 1, "the CPU's stores were never flushed");
  require(!anyGraphIsLeft(), "a graph was never destroyed");
}

}  // namespace model
