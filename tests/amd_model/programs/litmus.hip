// Passes messages between two waves through each kind of memory, with the right fences, and says for each whether the
// reader ever saw stale data. The tests take instructions out of it.
#include <symlane/platform/platform.h>

#include "check.h"

namespace {

namespace platform = symlane::platform;
using platform::Scope;

constexpr unsigned kLanes = 32;
constexpr unsigned kRounds = 8;

// A cache line each.
struct Control {
  alignas(128) unsigned sent;
  alignas(128) unsigned read;
  alignas(128) unsigned stale;
};

enum Role : unsigned { kWriter, kReader };

__device__ void awaitCount(const unsigned* counter, unsigned count) {
  while (platform::loadRelaxed(counter) < count) platform::relax();
}

// Each round has words of its own, so there is no race. But rounds share cache lines, so the reader has fetched a
// round's lines before they are written.
template <Scope scope>
__global__ void passMessages(Role firstRole, unsigned* data, Control* control) {
  unsigned* words = data + size_t{threadIdx.x} * kRounds;
  for (unsigned round = 0; round < kRounds; round++) {
    if (firstRole + blockIdx.x == kWriter) {
      awaitCount(&control->read, round);
      words[round] = round + 1;
      platform::releaseFence<scope>();
      platform::storeRelaxed(&control->sent, round + 1);
      awaitCount(&control->read, round + 1);
    } else {
      awaitCount(&control->sent, round + 1);
      platform::acquireFence<scope>();
      if (words[round] != round + 1) platform::storeRelaxed(&control->stale, 1U);
      platform::storeRelaxed(&control->read, round + 1);
    }
  }
}

// The two GPUs add to a word in turn.
__global__ void addInTurn(unsigned gpu, unsigned* word, Control* control) {
  awaitCount(&control->sent, gpu);
  platform::opaque(platform::fetchAdd(word, 1U));
  platform::storeRelaxed(&control->sent, gpu + 1);
  awaitCount(&control->sent, 2);
}

__global__ void copyWord(const unsigned* from, unsigned* to) { *to = *from; }

void print(const char* name, bool right) { std::printf("%s: %s\n", name, right ? "right" : "wrong"); }

// From GPU 0 to GPU 1.
void passBetweenGpus(const char* name, unsigned* data) {
  auto* control = newOnHost<Control>();
  for (const Role role : {kWriter, kReader}) {
    check(hipSetDevice(static_cast<int>(role)));
    hipLaunchKernelGGL(passMessages<Scope::System>, 1, kLanes, 0, nullptr, role, data, control);
  }
  finishTwoGpus();
  print(name, control->stale == 0);
}

void passBetweenBlocks(const char* name, unsigned* data) {
  auto* control = newOnHost<Control>();
  check(hipSetDevice(0));
  hipLaunchKernelGGL(passMessages<Scope::Device>, 2, kLanes, 0, nullptr, kWriter, data, control);
  finishTwoGpus();
  print(name, control->stale == 0);
}

// GPU 0 adds first, to a word of GPU 1.
void addFromBothGpus(const char* name, unsigned* word) {
  auto* control = newOnHost<Control>();
  for (const int gpu : {0, 1}) {
    check(hipSetDevice(gpu));
    hipLaunchKernelGGL(addInTurn, 1, 1, 0, nullptr, gpu, word, control);
  }
  finishTwoGpus();
  auto* sum = newOnHost<unsigned>();
  hipLaunchKernelGGL(copyWord, 1, 1, 0, nullptr, word, sum);
  finishTwoGpus();
  print(name, *sum == 2);
}

}  // namespace

int main() {
  constexpr size_t kWords = size_t{kLanes} * kRounds;
  joinTwoGpus();
  passBetweenBlocks("blocks", newOnGpu(0, kWords));
  passBetweenGpus("host", newOnHost<unsigned>(kWords));
  passBetweenGpus("uncached", newOnGpu(1, kWords, hipDeviceMallocUncached));
  passBetweenGpus("fine push", newOnGpu(1, kWords, hipDeviceMallocFinegrained));
  passBetweenGpus("fine pull", newOnGpu(0, kWords, hipDeviceMallocFinegrained));
  passBetweenGpus("coarse push", newOnGpu(1, kWords));
  passBetweenGpus("coarse pull", newOnGpu(0, kWords));
  addFromBothGpus("fine adds", newOnGpu(1, 1, hipDeviceMallocFinegrained));
  addFromBothGpus("coarse adds", newOnGpu(1, 1));
}
