// What collectives on copy engines need kernels for. Each runs as one thread.
#include <symlane/abi/flags.h>
#include <symlane/platform/platform.h>

namespace platform = symlane::platform;

// Only for AMD. HIP's own stream writes and waits are such kernels too, one for each, and a capture leaves them out.
extern "C" __global__ void symlaneUseFlags(const symlaneFlagLaunch launch) {
  for (uint64_t index = 0; index < launch.nOps; index++) {
    const symlaneFlagOp op = launch.ops[index];
    // The releases pass on what the stream's earlier work wrote and read, and the acquires hand that to its later work.
    if (op.waits == 0) {
      platform::storeRelease(reinterpret_cast<uint32_t*>(op.flag), op.value);
    } else {
      while (int64_t(platform::loadAcquire(op.flag)) < int64_t{op.value}) platform::relax();
    }
  }
}

// A stream's wait cannot trap, so this spoils the context in its place.
extern "C" __global__ void symlaneStop() { platform::trapIf(true); }
