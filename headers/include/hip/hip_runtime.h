/* HIP's host calls and device language on every platform. */
#pragma once

#include <symlane/platform/select.h>

#if defined(SYMLANE_PLATFORM_HIP)
#pragma GCC system_header
#include <symlane/platform/hip/prelude.h>

#include_next <hip/hip_runtime.h>
#elif defined(SYMLANE_PLATFORM_CUDA)
#include <symlane/platform/cuda/hip_language.h>
#else
#include <symlane/platform/cpu/api.h>
#ifdef __cplusplus
#include <assert.h>
#include <stdio.h>

#include <symlane/platform/cpu/device_math.h>
#include <symlane/platform/cpu/runtime.h>
#endif
#endif
