// A strict model of a host's GPUs, under the mocks for both vendors' libraries. It runs no kernels, but
// does the mover's jobs.
//
// A call that breaks a documented rule ends the process with the rule's text. Device addresses fault when the host
// touches them, fresh memory holds junk, and streams run late, so that a missing wait gives wrong data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace model {

inline constexpr int kDevices = 4;
inline constexpr size_t kGranularity = size_t{2} << 20;

void require(bool holds, const char* rule);
// A number from the environment variable MOCK_<name>.
int setting(const char* name, int otherwise) noexcept;

// Held for the whole of each call.
std::unique_lock<std::recursive_mutex> lock();
// Set by the test's program: some stream is in a capture of the global kind.
extern bool capturing;
// Whether reservations may stay, once they are empty.
extern bool keepsAddresses;
// On AMD: whether the CPU has mapped a GPU's memory, and the register with which it must then flush its stores.
extern bool cpuHasMapped;
extern uint32_t hdpFlush;
extern int launches;
extern int uncachedAllocations;
extern int resets;

// An allocation, or a multicast object.
struct Object {
  int descriptor = -1;
  uint64_t file = 0;
  size_t size = 0;
  char* bytes = nullptr;
  // -1 for a multicast object, or for memory from another process.
  int device = -1;
  bool shareable = true;
  bool onHost = false;

  size_t members = 0;
  std::set<int> joined;
  struct Binding {
    std::shared_ptr<Object> memory;
    size_t offset, size;
  };
  // By device, and by the place in this object where each starts.
  std::map<std::pair<int, size_t>, Binding> bindings;

  Object(int descriptor, size_t size);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();
};

using Handle = uintptr_t;

Handle create(int device, size_t size, bool shareable);
Handle createMulticast(size_t members, size_t size);
std::shared_ptr<Object> object(Handle handle);
void release(Handle handle);
// A new descriptor, or if `lent` the one that the allocation keeps.
int exportDescriptor(Handle handle, bool lent = false);
bool isDescriptorOf(int descriptor, Handle handle);
Handle importDescriptor(int descriptor);

uintptr_t reserve(size_t size, size_t alignment);
void unreserve(uintptr_t address, size_t size);
void map(uintptr_t address, size_t size, size_t offset, Handle handle);
void allow(uintptr_t address, size_t size, int device, bool allowed = true);
void unmap(uintptr_t address, size_t size);
// Memory that no virtual memory call knows: for one device, or pinned on the host if `device` is -1.
uintptr_t allocatePlain(int device, size_t size);

struct Mapping {
  uintptr_t base = 0;
  size_t size = 0;
  std::shared_ptr<Object> object;
  // Zero for plain memory.
  Handle handle = 0;
  std::set<int> allowed;
  bool pinned = false;
};

// Null for an address that is neither mapped nor pinned.
Mapping* mappingAt(uintptr_t address);
// The mappings in the reservation that holds `address`.
std::vector<const Mapping*> mappingsBeside(uintptr_t address);
// The handle that is mapped there, with one more reference if `counts`.
Handle retain(uintptr_t address, bool counts);
// Where the model keeps a range that `device` accesses.
char* reach(int device, uintptr_t address, size_t size);

Handle createStream(int device);
void destroyStream(Handle stream);
// `device` is the caller's current one. Stream 0 is that device's default stream.
void enqueue(int device, Handle stream, std::function<void()> work);
void copy(int device, Handle stream, uintptr_t to, uintptr_t from, size_t size);
// Holds the stream until `isMet`, which other streams of this process must bring about.
void wait(int device, Handle stream, std::function<bool()> isMet);
bool isIdle(Handle stream);
void drain(Handle stream);

// Captured work, in an order in which it can run.
struct Graph {
  Handle id, origin;
  std::vector<std::function<void()>> work;
  // For each stream, how many steps it has captured, and for how many of them the origin has waited.
  std::map<Handle, size_t> steps, joined;
};

void beginCapture(Handle stream);
// Zero outside a capture.
Handle captureId(Handle stream);
Handle endCapture(Handle stream);
Handle instantiate(Handle graph);
void launchGraph(int device, Handle graph, Handle stream);
void destroyGraph(Handle graph);
bool anyGraphIsLeft();

// A point in a stream.
struct Event {
  int device;
  bool timed = false;
  Handle stream = 0;
  std::shared_ptr<bool> reached = std::make_shared<bool>(true);
  std::shared_ptr<Graph> capture = nullptr;
  size_t steps = 0;

  void record(int current, Handle in);
  void holdBack(Handle waiting) const;
  float millisecondsSince(const Event& start) const;
};

// What a reset of every device does.
void freePlainDeviceMemory();
void destroyAllStreams();

// Fails unless every handle, mapping and reservation has been given back.
void requireNothingLeft();

}  // namespace model
