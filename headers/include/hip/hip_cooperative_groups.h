/* Cooperative groups on every platform. */
#pragma once

#include <symlane/platform/select.h>

#if defined(SYMLANE_PLATFORM_HIP)
#pragma GCC system_header
#include <symlane/platform/hip/prelude.h>

#include_next <hip/hip_cooperative_groups.h>
#elif defined(SYMLANE_PLATFORM_CUDA)
#include <cooperative_groups.h>
#else
#include <symlane/platform/cpu/cooperative_groups.h>
#endif
