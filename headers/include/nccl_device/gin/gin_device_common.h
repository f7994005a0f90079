// The options of GIN calls.
#pragma once

#include <nccl_device/gin/gin_device_host_common.h>

#define NCCL_GIN_BACKEND_MASK_ALL (1U << NCCL_NET_DEVICE_GIN_PROXY | 1U << NCCL_NET_DEVICE_GIN_GDAKI)

// No action, or no descriptor.
struct ncclGin_None {};

// Remote actions: add 1, or `value`, to one of the peer's signals. A visible weak signal proves that its own put has
// landed. A strong one also proves all earlier puts and signals to that peer on that context. Unqualified is strong.
struct ncclGin_SignalInc {
  ncclGinSignal_t signal;
};
struct ncclGin_StrongSignalInc {
  ncclGinSignal_t signal;
};
struct ncclGin_WeakSignalInc {
  ncclGinSignal_t signal;
};
struct ncclGin_SignalAdd {
  ncclGinSignal_t signal;
  uint64_t value;
};
struct ncclGin_StrongSignalAdd {
  ncclGinSignal_t signal;
  uint64_t value;
};
struct ncclGin_WeakSignalAdd {
  ncclGinSignal_t signal;
  uint64_t value;
};

// The same for an aligned 64-bit word in one of the peer's windows.
struct ncclGin_VASignalInc {
  ncclWindow_t signalWindow;
  size_t signalOffset;
};
struct ncclGin_StrongVASignalInc {
  ncclWindow_t signalWindow;
  size_t signalOffset;
};
struct ncclGin_WeakVASignalInc {
  ncclWindow_t signalWindow;
  size_t signalOffset;
};
struct ncclGin_VASignalAdd {
  ncclWindow_t signalWindow;
  size_t signalOffset;
  uint64_t value;
};
struct ncclGin_StrongVASignalAdd {
  ncclWindow_t signalWindow;
  size_t signalOffset;
  uint64_t value;
};
struct ncclGin_WeakVASignalAdd {
  ncclWindow_t signalWindow;
  size_t signalOffset;
  uint64_t value;
};

// Local actions: add 1 to one of the caller's counters once this put's source may be reused.
struct ncclGin_CounterInc {
  ncclGinCounter_t counter;
};
struct ncclGin_WeakCounterInc {
  ncclGinCounter_t counter;
};

// Shared memory in which to build a request. Requests are built in registers here, so it stays untouched.
struct ncclGinDescriptorSmem {};
struct ncclGin_DescriptorSmem {
  ncclGinDescriptorSmem* descriptor;
};

// What memory is behind the windows of a call. All kinds take the same path here.
struct ncclGin_SegmentDevice {};
struct ncclGin_SegmentMixed {};
struct ncclGin_SegmentHostNuma {};
