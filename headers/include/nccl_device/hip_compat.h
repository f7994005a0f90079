// `cuda::memory_order`, `cuda::thread_scope` and the NCCL_*_INLINE macros on every platform, under RCCL's file name.
#pragma once

#include <nccl_device/utility.h>
