// The model's streams. Work runs when it is waited for, or else some milliseconds late.
#include <algorithm>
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
  std::shared_ptr<Graph> capture;
  std::function<bool()> awaited = nullptr;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): without memory the test may end
auto& streams = *new std::map<Handle, Stream>;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): likewise
auto& graphs = *new std::map<Handle, Graph>;

Stream& find(Handle stream) {
  require(streams.count(stream) == 1, "the stream is not live");
  return streams[stream];
}

Stream& outsideCapture(Handle stream) {
  require(find(stream).capture == nullptr, "the call spoils its stream's capture");
  return find(stream);
}

Handle newGraphHandle() {
  static Handle last = 0x10000;
  return last += 16;
}

const Graph& graphOf(Handle graph) {
  require(graphs.count(graph) == 1, "the graph is not live");
  return graphs.at(graph);
}

// Runs what the stream can, and tells whether that was anything.
bool advance(Stream& stream) {
  bool hasMoved = false;
  while (stream.awaited ? stream.awaited() : !stream.pending.empty()) {
    hasMoved = true;
    if (std::exchange(stream.awaited, nullptr)) continue;
    stream.pending.front()();
    stream.pending.pop_front();
  }
  return hasMoved;
}

bool advanceAll() {
  bool hasMoved = false;
  for (auto& [handle, stream] : streams) hasMoved |= advance(stream);
  return hasMoved;
}

void runLate() {
  for (;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const auto held = lock();
    advanceAll();
  }
}

}  // namespace

Handle createStream(int device) {
  static Handle last = 0x100;
  if (last == 0x100) std::thread(runLate).detach();
  streams[last += 16] = {device, {}, nullptr};
  return last;
}

void destroyStream(Handle stream) {
  drain(stream);
  streams.erase(stream);
}

void destroyAllStreams() { streams.clear(); }

void enqueue(int device, Handle stream, std::function<void()> work) {
  require(stream != 0, "the library must keep off the default stream, which waits for the user's kernels");
  require(find(stream).device == device, "a stream's device must be current");
  const auto& capture = find(stream).capture;
  if (capture == nullptr) return find(stream).pending.push_back(std::move(work));
  capture->work.push_back(std::move(work));
  capture->steps[stream]++;
}

void copy(int device, Handle stream, uintptr_t to, uintptr_t from, size_t size) {
  enqueue(device, stream, [=] { std::memmove(reach(device, to, size), reach(device, from, size), size); });
}

void wait(int device, Handle stream, std::function<bool()> isMet) {
  enqueue(device, stream, [stream, isMet = std::move(isMet)] { find(stream).awaited = isMet; });
}

bool isIdle(Handle stream) { return outsideCapture(stream).pending.empty() && !find(stream).awaited; }

void drain(Handle stream) {
  advance(outsideCapture(stream));
  while (!isIdle(stream)) require(advanceAll(), "a stream waits for what no other will write");
}

void Event::record(int current, Handle in) {
  require(device == current, "an event must be recorded on its own device");
  stream = in;
  reached = std::make_shared<bool>(false);
  capture = find(in).capture;
  if (capture == nullptr) return enqueue(current, in, [flag = reached] { *flag = true; });
  steps = capture->steps[in];
}

void Event::holdBack(Handle waiting) const {
  auto& theirs = find(waiting).capture;
  if (capture == nullptr) {
    require(theirs == nullptr || stream == 0, "a captured stream cannot wait for an event outside its capture");
    if (!*reached) drain(stream);
    return;
  }
  require(find(capture->origin).capture == capture, "the event's capture has ended");
  require(theirs == nullptr || theirs == capture, "two captures cannot be merged");
  theirs = capture;
  if (waiting == capture->origin) capture->joined[stream] = std::max(capture->joined[stream], steps);
}

float Event::millisecondsSince(const Event& start) const {
  for (const Event* event : {this, &start})
    require(event->timed && event->stream != 0 && *event->reached, "both events must be timed, recorded and reached");
  return this == &start ? 0 : 1.5;
}

void beginCapture(Handle stream) {
  drain(stream);
  find(stream).capture = std::make_shared<Graph>(Graph{newGraphHandle(), stream, {}, {}, {}});
}

Handle captureId(Handle stream) {
  return stream == 0 || find(stream).capture == nullptr ? 0 : find(stream).capture->id;
}

Handle endCapture(Handle stream) {
  const auto capture = find(stream).capture;
  require(capture != nullptr && capture->origin == stream, "a capture must end on the stream that began it");
  for (auto& [handle, other] : streams) {
    if (other.capture != capture) continue;
    require(handle == stream || capture->joined[handle] == capture->steps[handle], "every stream must be joined");
    other.capture = nullptr;
  }
  return graphs.emplace(capture->id, *capture).first->first;
}

Handle instantiate(Handle graph) { return graphs.emplace(newGraphHandle(), graphOf(graph)).first->first; }

void launchGraph(int device, Handle graph, Handle stream) {
  require(graphOf(graph).id != graph, "a graph must be instantiated before it is launched");
  outsideCapture(stream);
  for (const auto& work : graphOf(graph).work) enqueue(device, stream, work);
}

void destroyGraph(Handle graph) { require(graphs.erase(graph) == 1, "the graph is not live"); }

bool anyGraphIsLeft() { return !graphs.empty(); }

}  // namespace model
