// The model's streams. Work runs when it is waited for, or else some milliseconds late.
#include <chrono>
#include <cstring>
#include <deque>
#include <thread>

#include "model.h"

namespace model {
namespace {

struct Stream {
  int device;
  std::deque<std::function<void()>> pending;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): without memory the test may end
auto& streams = *new std::map<Handle, Stream>;

Stream& find(Handle stream) {
  require(streams.count(stream) == 1, "the stream is not live");
  return streams[stream];
}

void runLate() {
  for (;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const auto held = lock();
    for (const auto& [handle, stream] : streams) drain(handle);
  }
}

}  // namespace

Handle createStream(int device) {
  static Handle last = 0x100;
  if (last == 0x100) std::thread(runLate).detach();
  streams[last += 16] = {device, {}};
  return last;
}

void destroyStream(Handle stream) {
  drain(stream);
  streams.erase(stream);
}

void enqueue(int device, Handle stream, std::function<void()> work) {
  require(stream != 0, "the library must keep off the default stream, which waits for the user's kernels");
  require(find(stream).device == device, "a stream's device must be current");
  find(stream).pending.push_back(std::move(work));
}

void copy(int device, Handle stream, uintptr_t to, uintptr_t from, size_t size) {
  enqueue(device, stream, [=] { std::memmove(reach(device, to, size), reach(device, from, size), size); });
}

void store(int device, Handle stream, uintptr_t address, uint64_t value, size_t size) {
  require(address % size == 0, "a stored word must be aligned");
  enqueue(device, stream, [=] { std::memcpy(reach(device, address, size), &value, size); });
}

bool isIdle(Handle stream) { return find(stream).pending.empty(); }

void drain(Handle stream) {
  for (auto& pending = find(stream).pending; !pending.empty(); pending.pop_front()) pending.front()();
}

void Event::record(int current, Handle in) {
  require(device == current, "an event must be recorded on its own device");
  stream = in;
  reached = std::make_shared<bool>(false);
  enqueue(current, in, [flag = reached] { *flag = true; });
}

}  // namespace model
