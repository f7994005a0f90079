// nccl.h's macros, which only a use of them puts before the compiler.
#include <nccl.h>
#include <rccl/rccl.h>

size_t initialisedBytes(void) {
  const ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  const ncclCommProperties_t properties = NCCL_COMM_PROPERTIES_INITIALIZER;
  const ncclDevCommRequirements_t requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  return config.size + properties.size + requirements.size;
}

#if NCCL_VERSION_CODE != NCCL_VERSION(2, 30, 7)
#error "Clients choose features by this number."
#endif
