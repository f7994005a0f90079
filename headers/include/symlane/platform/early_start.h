// Programmatic dependent launch: a kernel starts while the one ahead of it in its stream still runs.
#pragma once

#include <symlane/platform/platform.h>

namespace symlane::platform {

#if defined(SYMLANE_PLATFORM_CUDA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900

// Waits until the kernel ahead has ended and its stores are visible. Every thread calls it before it touches memory.
SYMLANE_DEVICE void awaitEarlierKernel() { asm volatile("griddepcontrol.wait;" ::: "memory"); }

// Once every block has called this, a next kernel that was launched to start early may do so.
SYMLANE_DEVICE void admitNextKernel() { asm volatile("griddepcontrol.launch_dependents;"); }

#else

SYMLANE_DEVICE void awaitEarlierKernel() {}
SYMLANE_DEVICE void admitNextKernel() {}

#endif

}  // namespace symlane::platform
