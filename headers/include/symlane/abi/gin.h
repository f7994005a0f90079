/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>

/* A pool of GIN barriers. */
typedef struct ncclGinBarrierHandle {
  uint32_t signal0;
  int nBarriers;
} ncclGinBarrierHandle_t;
SYMLANE_ASSERT_SIZE(ncclGinBarrierHandle, 8);
SYMLANE_ASSERT_OFFSET(ncclGinBarrierHandle, signal0, 0);
SYMLANE_ASSERT_OFFSET(ncclGinBarrierHandle, nBarriers, 4);

/* What GIN knows of a window. */
typedef struct symlaneWindowGin {
  uint64_t id;
} symlaneWindowGin_t;
SYMLANE_ASSERT_SIZE(symlaneWindowGin, 8);
SYMLANE_ASSERT_OFFSET(symlaneWindowGin, id, 0);

/* What GIN knows of a device communicator. */
typedef struct symlaneDevGin {
  uint32_t signalCount;
  uint32_t counterCount;
} symlaneDevGin_t;
SYMLANE_ASSERT_SIZE(symlaneDevGin, 8);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, signalCount, 0);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, counterCount, 4);
