/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>

/* What a kernel was compiled for. */
typedef enum {
  symlaneKernelHip = 1,
  symlaneKernelCuda = 2,
  symlaneKernelCpu = 3
} symlaneKernelPlatform;

/* An exported kernel. All that it points to lives as long as the program. */
typedef struct symlaneKernel {
  /* `SYMLANE_ABI_HASH` where it was compiled. It stays first in every version. */
  uint64_t abiHash;
  symlaneKernelPlatform platform;
  uint32_t parameterCount;
  /* The size in bytes of each parameter. */
  const uint32_t* parameterSizes;
  const char* name;
  /* Takes grid, block, dynamic shared bytes, stream and arguments. Returns null, or why it failed. */
  const char* (*launch)(const uint32_t*, const uint32_t*, size_t, void*, void**);
} symlaneKernel_t;
SYMLANE_ASSERT_SIZE(symlaneKernel, 40);
SYMLANE_ASSERT_OFFSET(symlaneKernel, abiHash, 0);
SYMLANE_ASSERT_OFFSET(symlaneKernel, platform, 8);
SYMLANE_ASSERT_OFFSET(symlaneKernel, parameterCount, 12);
SYMLANE_ASSERT_OFFSET(symlaneKernel, parameterSizes, 16);
SYMLANE_ASSERT_OFFSET(symlaneKernel, name, 24);
SYMLANE_ASSERT_OFFSET(symlaneKernel, launch, 32);
