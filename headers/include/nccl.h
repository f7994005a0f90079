/* The host API: communicators, memory, windows and collectives. Valid C.
 *
 * The types and calls, each with its contract, are in <symlane/abi/host_api.h>. This file adds their initialisers, and
 * the vendor's headers, which programs written for NCCL expect to get from it. */
#pragma once

#include <limits.h>
#include <symlane/abi/hash.h>
#include <symlane/abi/host_api.h>
#include <symlane/abi/version.h>
#include <symlane/platform/select.h>

#if defined(SYMLANE_PLATFORM_CUDA)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#ifdef __cplusplus
#include <cuda_fp8.h>
#endif
#elif SYMLANE_DEVICE_CODE
#include <hip/hip_runtime.h>
/* The number types need the runtime first. */
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#if __has_include(<hip/hip_fp8.h>)
#include <hip/hip_fp8.h>
#endif
#elif defined(SYMLANE_PLATFORM_HIP)
#include <hip/hip_runtime_api.h>
#endif

/* Clients test these two names to see whether the header is present. */
#define NCCL_H_
#define SYMLANE 1

#define NCCL_SUFFIX ""
#define NCCL_VERSION(major, minor, patch) \
  ((major) * ((major) <= 2 && (minor) <= 8 ? 1000 : 10000) + (minor) * 100 + (patch))

#define NCCL_COMM_NULL NULL
#define NCCL_CONFIG_UNDEF_INT INT_MIN
#define NCCL_CONFIG_UNDEF_PTR NULL

typedef struct ncclUniqueId ncclUniqueId;

/* clang-format off */
#define NCCL_CONFIG_INITIALIZER {                                                                    \
  sizeof(ncclConfig_t), NCCL_API_MAGIC, NCCL_VERSION_CODE,                                           \
  /* blocking .. maxCTAs */ INT_MIN, INT_MIN, INT_MIN, INT_MIN,                                      \
  /* netName .. commName */ NULL, INT_MIN, INT_MIN, NULL,                                            \
  /* the rest */ INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN }

#define NCCL_COMM_PROPERTIES_INITIALIZER {                                                           \
  sizeof(ncclCommProperties_t), NCCL_API_MAGIC, NCCL_VERSION_CODE,                                   \
  0, 0, 0, 0, false, false, NCCL_GIN_TYPE_NONE, 0, false, NCCL_GIN_TYPE_NONE }

#define NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER {                                                     \
  sizeof(ncclDevCommRequirements_t), NCCL_API_MAGIC, NCCL_VERSION_CODE,                              \
  /* the lists */ NULL, NULL,                                                                        \
  /* lsaMultimem .. lsaLLA2ASlotCount */ false, 0, 0, 0, 0, 0,                                       \
  /* ginForceEnable .. ginConnectionType */ false, 4, 0, 0, NCCL_GIN_CONNECTION_NONE,                \
  /* ginExclusiveContexts .. worldGinBarrierCount */ false, 0, NCCL_CONFIG_UNDEF_INT, 0,             \
  /* strong and VA signals */ true, true,                                                            \
  SYMLANE_ABI_HASH }
/* clang-format on */
