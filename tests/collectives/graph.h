// Further streams, and graphs that are captured from them.
#pragma once

#include "../conformance/harness/harness.h"

namespace collectives {

struct Stream {
  hipStream_t handle = nullptr;

  Stream() { REQUIRE(hipStreamCreateWithFlags(&handle, hipStreamNonBlocking)); }
  ~Stream() { REQUIRE(hipStreamDestroy(handle)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
};

class Graph {
 public:
  template <typename Enqueue>
  Graph(hipStream_t stream, Enqueue enqueue) {
    REQUIRE(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    enqueue();
    REQUIRE(hipStreamEndCapture(stream, &graph_));
    REQUIRE(hipGraphInstantiateWithFlags(&runnable_, graph_, 0));
  }
  ~Graph() {
    REQUIRE(hipGraphExecDestroy(runnable_));
    REQUIRE(hipGraphDestroy(graph_));
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  hipGraph_t captured() const { return graph_; }
  void launch(hipStream_t stream) const { REQUIRE(hipGraphLaunch(runnable_, stream)); }

 private:
  hipGraph_t graph_ = nullptr;
  hipGraphExec_t runnable_ = nullptr;
};

inline void hold(hipStream_t stream) {
  REQUIRE(hipLaunchHostFunc(stream, [](void*) { conformance::sleepMillis(20); }, nullptr));
}

}  // namespace collectives
