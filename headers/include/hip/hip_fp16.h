/* Half precision on every platform. */
#pragma once

#include <symlane/platform/select.h>

#if defined(SYMLANE_PLATFORM_HIP)
#pragma GCC system_header
#include <symlane/platform/hip/prelude.h>

#include_next <hip/hip_fp16.h>
#elif defined(SYMLANE_PLATFORM_CUDA)
#include <cuda_fp16.h>
#else
#include <symlane/platform/cpu/fp16.h>
#endif
