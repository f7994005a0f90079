// `cuda::memory_order` and `cuda::thread_scope`: the vendor's where there is one, and otherwise ours.
#pragma once

#include <symlane/platform/select.h>

// From CUDA 13 on, libcu++ refuses C++14 unless told not to.
#if (defined(SYMLANE_PLATFORM_CUDA) &&                                                                        \
     (__cplusplus >= 201703L || __CUDACC_VER_MAJOR__ < 13 || defined(CCCL_IGNORE_DEPRECATED_CPP_DIALECT))) || \
    (defined(SYMLANE_PLATFORM_HIP) && __has_include(<hip/std/atomic>))
#include <cuda/atomic>
#else
namespace cuda {

enum memory_order {
  memory_order_relaxed = __ATOMIC_RELAXED,
  memory_order_consume = __ATOMIC_CONSUME,
  memory_order_acquire = __ATOMIC_ACQUIRE,
  memory_order_release = __ATOMIC_RELEASE,
  memory_order_acq_rel = __ATOMIC_ACQ_REL,
  memory_order_seq_cst = __ATOMIC_SEQ_CST,
};

// The values are libcu++'s. They do not grow with the scope, so never compare them as numbers.
enum thread_scope {
  thread_scope_system = 0,
  thread_scope_device = 1,
  thread_scope_block = 2,
  thread_scope_thread = 10,
};

}  // namespace cuda
#endif
