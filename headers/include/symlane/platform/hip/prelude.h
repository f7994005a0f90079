/* What must be defined before any of HIP's own headers. Valid C. */
#pragma once

#include <symlane/platform/hip/wave_size.h>

/* Before ROCm 7, __shfl_sync and its kin have to be asked for. */
#ifndef HIP_ENABLE_WARP_SYNC_BUILTINS
#define HIP_ENABLE_WARP_SYNC_BUILTINS 1
#endif
