/* HIP's older bfloat16 type on every platform. */
#pragma once

#include <symlane/platform/select.h>

#if defined(SYMLANE_PLATFORM_HIP)
#pragma GCC system_header
#include <symlane/platform/hip/prelude.h>

#include_next <hip/hip_bfloat16.h>
#elif defined(SYMLANE_PLATFORM_CUDA)
#include <cuda_bf16.h>
using hip_bfloat16 = __nv_bfloat16;
#else
#include <symlane/platform/cpu/bf16.h>
#endif
