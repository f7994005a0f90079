/* HIP's host calls on every platform. Valid C. */
#pragma once

#include <symlane/platform/select.h>

#if defined(SYMLANE_PLATFORM_HIP)
#pragma GCC system_header
#include <symlane/platform/hip/prelude.h>

#include_next <hip/hip_runtime_api.h>
#elif defined(SYMLANE_PLATFORM_CUDA)
#include <symlane/platform/cuda/hip_names.h>
#else
#include <symlane/platform/cpu/api.h>
#endif
