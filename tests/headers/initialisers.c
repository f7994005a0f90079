// nccl.h's macros, which only a use of them puts before the compiler.
#include <nccl.h>
#include <nccl_device/host.h>
#include <rccl/rccl.h>

size_t initialisedBytes(void) {
  const ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  const ncclCommProperties_t properties = NCCL_COMM_PROPERTIES_INITIALIZER;
  const ncclDevCommRequirements_t requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  const ncclCollConfig_t call = NCCL_COLLCONFIG_INITIALIZER;
  const ncclSimInfo_t simulation = NCCL_SIM_INFO_INITIALIZER;
  const ncclEncryptionConfig_t encryption = NCCL_ENCRYPTION_CONFIG_INITIALIZER;
  return config.size + properties.size + requirements.size + call.size + simulation.size + encryption.size;
}

#if NCCL_VERSION_CODE != NCCL_VERSION(2, 32, 7) || \
    NCCL_VERSION_CODE != NCCL_VERSION(NCCL_MAJOR, NCCL_MINOR, NCCL_PATCH) || !RCCL_BFLOAT16 || !RCCL_FLOAT8
#error "Clients choose features by these numbers."
#endif
