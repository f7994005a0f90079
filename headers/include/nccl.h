/* The host API: communicators, memory, windows and collectives. Valid C.
 *
 * The types and calls, each with its contract, are in <symlane/abi/host_api.h>. This file adds their initialisers, and
 * the vendor's headers, which programs written for NCCL expect to get from it. */
#pragma once

#include <limits.h>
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

/* Build systems read these lines as text. */
#define NCCL_MAJOR 2
#define NCCL_MINOR 32
#define NCCL_PATCH 7
#define NCCL_SUFFIX ""
#define NCCL_VERSION_CODE 23207
#define NCCL_VERSION(major, minor, patch) \
  ((major) * ((major) <= 2 && (minor) <= 8 ? 1000 : 10000) + (minor) * 100 + (patch))

#define NCCL_COMM_NULL NULL
#define NCCL_CONFIG_UNDEF_INT INT_MIN
#define NCCL_CONFIG_UNDEF_PTR NULL
#define NCCL_UNDEF_FLOAT (-1.0f)

/* NCCL has deprecated these. The log's level is read once. */
#define ncclResetDebugInit()
#define pncclResetDebugInit()

typedef struct ncclUniqueId ncclUniqueId;

/* Values for options that are accepted without effect. */
typedef enum {
  ncclHostCftDefault = INT_MIN,
  ncclHostCftEnable = 1,
  ncclHostCftDisable = 2,
  ncclHostCftFallback = 3
} ncclHostCftMode_t;

typedef enum {
  ncclNvlsHostModeDefault = INT_MIN,
  ncclNvlsHostModeEnable = 0,
  ncclNvlsHostModeDisableTransport = 1,
  ncclNvlsHostModeDisableSymmetricMultimem = 2,
  ncclNvlsHostModeDisable = INT_MAX
} ncclNvlsHostMode_t;

typedef struct ncclConfigExt {
  struct ncclConfigExt* next;
  struct {
    int vendorId, optionId;
  } key;
  union {
    int i;
    const char* s;
    void* raw;
  } val;
} ncclConfigExt_t;

/* clang-format off */
#define NCCL_CONFIG_INITIALIZER {                                                                    \
  sizeof(ncclConfig_t), NCCL_API_MAGIC, NCCL_VERSION_CODE,                                           \
  /* blocking .. maxCTAs */ INT_MIN, INT_MIN, INT_MIN, INT_MIN,                                      \
  /* netName .. commName */ NULL, INT_MIN, INT_MIN, NULL,                                            \
  /* the rest */ INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN,             \
  INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN }

#define NCCL_COLLCONFIG_INITIALIZER {                                                                \
  sizeof(ncclCollConfig_t), NCCL_API_MAGIC, NCCL_VERSION_CODE,                                       \
  /* ext .. cgaClusterSize */ NULL, INT_MIN, INT_MIN, INT_MIN, INT_MIN,                              \
  /* algSelection .. launchCompletionEvent */ NULL, 1, INT_MIN, 0, NULL }

#define NCCL_SIM_INFO_INITIALIZER {                                                                  \
  sizeof(ncclSimInfo_t), NCCL_API_MAGIC, NCCL_VERSION_CODE, NCCL_UNDEF_FLOAT }

#define NCCL_ENCRYPTION_CONFIG_INITIALIZER {                                                         \
  sizeof(ncclEncryptionConfig_t), NCCL_API_MAGIC, NCCL_VERSION_CODE, NCCL_ENCRYPTION_MODE_NONE, NULL }
/* clang-format on */
