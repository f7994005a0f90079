/* The host calls that go with the device API. Valid C.
 *
 * The types and calls, each with its contract, are in <symlane/abi/dev_comm_host.h>. This file adds their
 * initialisers. */
#pragma once

#include <nccl.h>
#include <symlane/abi/dev_comm_host.h>
#include <symlane/abi/hash.h>

#define NCCL_DEV_RESOURCE_HANDLE_INVALID UINT32_MAX

typedef ncclDevResourceHandle ncclDevResourceHandle_t;

/* clang-format off */
#define NCCL_COMM_PROPERTIES_INITIALIZER {                                                           \
  sizeof(ncclCommProperties_t), NCCL_API_MAGIC, NCCL_VERSION_CODE,                                   \
  /* rank .. railedGinType */ 0, 0, 0, 0, false, false, NCCL_GIN_TYPE_NONE, 0, false, NCCL_GIN_TYPE_NONE, \
  /* the rest */ 0, 0, NCCL_GIN_CONNECTION_NONE, {false}, 0, false, false, false }

#define NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER {                                                     \
  sizeof(ncclDevCommRequirements_t), NCCL_API_MAGIC, NCCL_VERSION_CODE,                              \
  /* the lists */ NULL, NULL,                                                                        \
  /* lsaMultimem .. lsaLLA2ASlotCount */ false, 0, 0, 0, 0, 0,                                       \
  /* ginForceEnable .. ginConnectionType */ false, 4, 0, 0, NCCL_GIN_CONNECTION_NONE,                \
  /* ginExclusiveContexts .. worldGinBarrierCount */ false, 0, NCCL_CONFIG_UNDEF_INT, 0,             \
  /* strong and VA signals */ true, true,                                                            \
  /* ginCustomStride .. ginCustomArrayCount */ 1, NCCL_GIN_TYPE_NONE, false, 0, 0, NULL, 0,          \
  SYMLANE_ABI_HASH }
/* clang-format on */
