/* How a network plug-in logs. Valid C. */
#pragma once

typedef enum {
  NCCL_LOG_NONE = 0,
  NCCL_LOG_VERSION = 1,
  NCCL_LOG_WARN = 2,
  NCCL_LOG_INFO = 3,
  NCCL_LOG_ABORT = 4,
  NCCL_LOG_TRACE = 5
} ncclDebugLogLevel;

/* What a message is about. symlane shows all subjects. */
typedef enum {
  NCCL_INIT = 1 << 0,
  NCCL_COLL = 1 << 1,
  NCCL_P2P = 1 << 2,
  NCCL_SHM = 1 << 3,
  NCCL_NET = 1 << 4,
  NCCL_GRAPH = 1 << 5,
  NCCL_TUNING = 1 << 6,
  NCCL_ENV = 1 << 7,
  NCCL_ALLOC = 1 << 8,
  NCCL_CALL = 1 << 9,
  NCCL_PROXY = 1 << 10,
  NCCL_NVLS = 1 << 11,
  NCCL_BOOTSTRAP = 1 << 12,
  NCCL_REG = 1 << 13,
  NCCL_PROFILE = 1 << 14,
  NCCL_RAS = 1 << 15,
  NCCL_DESTROY = 1 << 16,
  NCCL_ALLOC_HOST = 1 << 17,
  NCCL_ALL = -1
} ncclDebugLogSubSys;

/* The format and what follows it are printf's. */
typedef void (*ncclDebugLogger_t)(ncclDebugLogLevel level, unsigned long subjects, const char* file, int line,
                                  const char* format, ...);
