// Streams, events, graphs, memory and errors. It is portable, so that a GPU can show that the checks are right.
#include <hip/hip_runtime.h>
#include <symlane/kernel.h>

#include "expect.h"

// Holds up its stream until the host or another kernel opens the gate.
__global__ void waitAt(const volatile int* gate) {
  while (*gate == 0) __threadfence_system();
}

__global__ void store(volatile int* to, int value) { *to = value; }
__global__ void appendDigit(int* number, char digit) { *number = *number * 10 + digit; }
SYMLANE_EXPORT_KERNEL(appendDigit);

__constant__ int table[4];
__global__ void readTable(int* to) { *to = table[2]; }

struct Gate {
  volatile int* word = pinned<int>();

  explicit Gate(hipStream_t stream) { waitAt<<<1, 1, 0, stream>>>(word); }
  void open() const { *word = 1; }
};

hipStream_t newStream(unsigned flags = hipStreamNonBlocking) {
  hipStream_t stream = nullptr;
  OK(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}

hipEvent_t newEvent() {
  hipEvent_t event = nullptr;
  OK(hipEventCreate(&event));
  return event;
}

void follow(hipStream_t later, hipStream_t earlier) {
  hipEvent_t event = newEvent();
  OK(hipEventRecord(event, earlier));
  OK(hipStreamWaitEvent(later, event, 0));
  OK(hipEventDestroy(event));
}

// The call fails with this code, which is the last error exactly once.
#define REFUSED(call, code) REQUIRE((call) == (code) && hipGetLastError() == (code) && hipGetLastError() == hipSuccess)

void defaultStreamRules() {
  hipStream_t blocking = newStream(hipStreamDefault), other = newStream(hipStreamDefault), independent = newStream();
  int* number = pinned<int>();
  const Gate gate(blocking);
  appendDigit<<<1, 1, 0, blocking>>>(number, 2);
  appendDigit<<<1, 1>>>(number, 3);
  appendDigit<<<1, 1, 0, other>>>(number, 4);
  appendDigit<<<1, 1, 0, independent>>>(number, 1);
  OK(hipStreamSynchronize(independent));
  REQUIRE(*number == 1 && hipStreamQuery(other) == hipErrorNotReady);
  OK(hipStreamDestroy(blocking));
  gate.open();
  OK(hipStreamSynchronize(other));
  REQUIRE(*number == 1234);
}

void events() {
  hipStream_t first = newStream(), second = newStream();
  hipEvent_t start = newEvent(), stop = newEvent();
  int* number = pinned<int>();
  OK(hipEventQuery(stop));
  OK(hipEventRecord(start, first));
  const Gate gate(first);
  appendDigit<<<1, 1, 0, first>>>(number, 1);
  OK(hipEventRecord(stop, first));
  OK(hipStreamWaitEvent(second, stop, 0));
  OK(hipLaunchHostFunc(second, [](void* data) { *static_cast<int*>(data) *= 7; }, number));
  float milliseconds = -1;
  REQUIRE(hipEventQuery(stop) == hipErrorNotReady && hipStreamQuery(second) == hipErrorNotReady);
  gate.open();
  OK(hipStreamSynchronize(second));
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  REQUIRE(*number == 7 && milliseconds > 0);
}

void pageableCopies() {
  hipStream_t stream = newStream();
  int *device = nullptr, source = 5, result = 0;
  OK(hipMalloc(&device, sizeof *device));
  const Gate gate(stream);
  OK(hipMemcpyAsync(device, &source, sizeof source, hipMemcpyHostToDevice, stream));
  *static_cast<volatile int*>(&source) = 6;
  appendDigit<<<1, 1, 0, stream>>>(device, 1);
  gate.open();
  OK(hipMemcpyAsync(&result, device, sizeof result, hipMemcpyDeviceToHost, stream));
  REQUIRE(result == 51);

  OK(hipMemcpyToSymbol(HIP_SYMBOL(table), &result, sizeof result, 2 * sizeof result));
  int* read = pinned<int>();
  readTable<<<1, 1>>>(read);
  finishKernels();
  REQUIRE(*read == 51);
  hipPointerAttribute_t attributes;
  OK(hipPointerGetAttributes(&attributes, device));
  REQUIRE(attributes.type == hipMemoryTypeDevice);
  REFUSED(hipMemset(device, 0, 1 << 30), hipErrorInvalidValue);
  OK(hipFree(device));
  REFUSED(hipFree(device), hipErrorInvalidValue);
  REFUSED(hipMalloc(&device, size_t{1} << 60), hipErrorOutOfMemory);
}

void symbolsByAddress() {
  const void* symbol = table;
  const int stored = 8;
  int loaded = 0, *read = pinned<int>();
  OK(hipMemcpyToSymbol(symbol, &stored, sizeof stored, 2 * sizeof stored));
  OK(hipMemcpyFromSymbol(&loaded, symbol, sizeof loaded, 2 * sizeof loaded));
  readTable<<<1, 1>>>(read);
  finishKernels();
  REQUIRE(*read == stored && loaded == stored);
}

void workWithinTheDeviceDoesNotHoldTheHost() {
  int *words = nullptr, result = 0;
  OK(hipMalloc(&words, 2 * sizeof *words));
  const Gate gate(nullptr);
  OK(hipMemset(words, 1, sizeof *words));
  OK(hipMemcpy(words + 1, words, sizeof *words, hipMemcpyDeviceToDevice));
  gate.open();
  OK(hipMemcpy(&result, words + 1, sizeof result, hipMemcpyDeviceToHost));
  REQUIRE(result == 0x01010101);
  OK(hipFree(words));
}

// The first branch waits for the second, so they have to run side by side.
void graphs() {
  hipStream_t origin = newStream(), side = newStream();
  int *number = pinned<int>(), *gate = pinned<int>();
  hipGraph_t graph = nullptr;
  hipGraphExec_t replay = nullptr;
  OK(hipStreamBeginCapture(origin, hipStreamCaptureModeThreadLocal));
  store<<<1, 1, 0, origin>>>(gate, 0);
  follow(side, origin);
  waitAt<<<1, 1, 0, origin>>>(gate);
  store<<<1, 1, 0, side>>>(gate, 1);
  appendDigit<<<1, 1, 0, side>>>(number, 1);
  follow(origin, side);
  appendDigit<<<1, 1, 0, origin>>>(number, 2);
  OK(hipStreamEndCapture(origin, &graph));
  OK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
  OK(hipGraphDestroy(graph));
  finishKernels();
  REQUIRE(*number == 0);
  for (hipStream_t stream : {origin, side, origin}) OK(hipGraphLaunch(replay, stream));
  OK(hipGraphExecDestroy(replay));
  finishKernels();
  REQUIRE(*number == 121212);
}

void spoiledCaptures() {
  hipStream_t origin = newStream(), side = newStream();
  int* number = pinned<int>();
  hipGraph_t graph = nullptr;
  OK(hipStreamBeginCapture(origin, hipStreamCaptureModeThreadLocal));
#if defined(SYMLANE_PLATFORM_CPU)
  REFUSED(hipMallocAsync(&number, sizeof *number, origin), hipErrorStreamCaptureUnsupported);
#endif
  REFUSED(hipStreamSynchronize(origin), hipErrorStreamCaptureUnsupported);
  REFUSED(hipStreamEndCapture(origin, &graph), hipErrorStreamCaptureInvalidated);

  OK(hipStreamBeginCapture(origin, hipStreamCaptureModeThreadLocal));
  follow(side, origin);
  store<<<1, 1, 0, side>>>(number, 1);
  REFUSED(hipStreamEndCapture(origin, &graph), hipErrorStreamCaptureUnjoined);
  REFUSED(hipStreamEndCapture(origin, &graph), hipErrorIllegalState);
  finishKernels();
  REQUIRE(*number == 0);
}

void exportedKernel() {
  const symlaneKernel& kernel = symlane_kernel_appendDigit;
  REQUIRE(kernel.parameterCount == 2 && kernel.parameterSizes[0] == 8 && kernel.parameterSizes[1] == 1);
  int* number = pinned<int>();
  char digit = 9;
  void* arguments[] = {static_cast<void*>(&number), &digit};
  const uint32_t one[] = {1, 1, 1}, tooMany[] = {1025, 1, 1};
  REQUIRE(kernel.launch(one, one, 60000, nullptr, arguments) == nullptr);
  REQUIRE(kernel.launch(one, tooMany, 0, nullptr, arguments) != nullptr);
  finishKernels();
  REQUIRE(*number == 9);
}

int main() {
  defaultStreamRules();
  events();
  pageableCopies();
  symbolsByAddress();
  workWithinTheDeviceDoesNotHoldTheHost();
  graphs();
  spoiledCaptures();
  exportedKernel();
  puts("PASSED");
}
