/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <symlane/abi/comm.h>

struct ncclCommProperties;
struct ncclDevComm;
struct ncclDevCommRequirements;
struct ncclDevResourceRequirements;
struct ncclGinBarrierHandle;
struct ncclLLA2AHandle;
struct ncclLsaBarrierHandle;
struct ncclMultimemHandle;
struct ncclTeamRequirements;

/* Which peers GIN can address. */
typedef enum {
  NCCL_GIN_CONNECTION_NONE = 0,
  NCCL_GIN_CONNECTION_FULL = 1,
  NCCL_GIN_CONNECTION_RAIL = 2,
  /* The ranks a multiple of `ginCustomStride` away. Every other rank can be addressed too. */
  NCCL_GIN_CONNECTION_CUSTOM_STRIDE = 3,
  /* The ranks in `ginCustomArray`. Every other rank can be addressed too. */
  NCCL_GIN_CONNECTION_CUSTOM_ARRAY = 4
} ncclGinConnectionType_t;

/* Who drives the network for GIN. */
typedef enum {
  NCCL_GIN_TYPE_NONE = 0,
  NCCL_GIN_TYPE_PROXY = 2,
  NCCL_GIN_TYPE_GDAKI = 3,
  /* symlane has neither of these two. */
  NCCL_GIN_TYPE_GPI = 4,
  NCCL_GIN_TYPE_EFA_GDA = 5,
  NCCL_GIN_MAX_TYPES = 6
} ncclGinType_t;

/* What a communicator offers. Start from `NCCL_COMM_PROPERTIES_INITIALIZER`. */
typedef struct ncclCommProperties {
  size_t size;
  uint32_t magic;
  uint32_t version;
  int rank;
  int nRanks;
  int cudaDev;
  int nvmlDev;
  bool deviceApiSupport;
  /* Hardware multicast. Multimem pointers work without it, in software. */
  bool multimemSupport;
  ncclGinType_t ginType;
  int nLsaTeams;
  bool hostRmaSupport;
  ncclGinType_t railedGinType;
  /* The same on every rank, and different for each communicator. */
  uint64_t commHash;
  /* 1, since GIN reaches every rank. */
  int ginMinStride;
  ncclGinConnectionType_t ginConnectionType;
  /* By `ncclGinType_t`, whether the requirements may name it. */
  bool ginSupport[64];
  /* The size of an `ncclDevComm`. */
  size_t devCommRuntimeVersionSize;
  /* These three are false. */
  bool cftSupport;
  bool cftMulticastSupport;
  bool cftCountedSupport;
} ncclCommProperties_t;
SYMLANE_ASSERT_SIZE(ncclCommProperties, 152);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, size, 0);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, magic, 8);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, version, 12);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, rank, 16);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, nRanks, 20);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, cudaDev, 24);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, nvmlDev, 28);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, deviceApiSupport, 32);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, multimemSupport, 33);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, ginType, 36);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, nLsaTeams, 40);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, hostRmaSupport, 44);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, railedGinType, 48);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, commHash, 56);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, ginMinStride, 64);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, ginConnectionType, 68);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, ginSupport, 72);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, devCommRuntimeVersionSize, 136);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, cftSupport, 144);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, cftMulticastSupport, 145);
SYMLANE_ASSERT_OFFSET(ncclCommProperties, cftCountedSupport, 146);

/* A buffer, signals and counters that a device communicator reserves on every rank. All start at zero. */
typedef struct ncclDevResourceRequirements {
  struct ncclDevResourceRequirements* next;
  size_t bufferSize;
  /* A power of two, or 0. Every buffer is aligned to at least 128 bytes. */
  size_t bufferAlign;
  ncclDevResourceHandle* outBufferHandle;
  int ginSignalCount;
  int ginCounterCount;
  uint32_t* outGinSignalStart;
  uint32_t* outGinCounterStart;
} ncclDevResourceRequirements_t;
SYMLANE_ASSERT_SIZE(ncclDevResourceRequirements, 56);
SYMLANE_ASSERT_OFFSET(ncclDevResourceRequirements, next, 0);
SYMLANE_ASSERT_OFFSET(ncclDevResourceRequirements, bufferSize, 8);
SYMLANE_ASSERT_OFFSET(ncclDevResourceRequirements, bufferAlign, 16);
SYMLANE_ASSERT_OFFSET(ncclDevResourceRequirements, outBufferHandle, 24);
SYMLANE_ASSERT_OFFSET(ncclDevResourceRequirements, ginSignalCount, 32);
SYMLANE_ASSERT_OFFSET(ncclDevResourceRequirements, ginCounterCount, 36);
SYMLANE_ASSERT_OFFSET(ncclDevResourceRequirements, outGinSignalStart, 40);
SYMLANE_ASSERT_OFFSET(ncclDevResourceRequirements, outGinCounterStart, 48);

/* A team that kernels will use, and whether they address it through multimem pointers. */
typedef struct ncclTeamRequirements {
  struct ncclTeamRequirements* next;
  struct ncclTeam team;
  bool multimem;
  struct ncclMultimemHandle* outMultimemHandle;
} ncclTeamRequirements_t;
SYMLANE_ASSERT_SIZE(ncclTeamRequirements, 32);
SYMLANE_ASSERT_OFFSET(ncclTeamRequirements, next, 0);
SYMLANE_ASSERT_OFFSET(ncclTeamRequirements, team, 8);
SYMLANE_ASSERT_OFFSET(ncclTeamRequirements, multimem, 20);
SYMLANE_ASSERT_OFFSET(ncclTeamRequirements, outMultimemHandle, 24);

/* What kernels need of a device communicator. Start from `NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER`. */
typedef struct ncclDevCommRequirements {
  size_t size;
  uint32_t magic;
  uint32_t version;
  struct ncclDevResourceRequirements* resourceRequirementsList;
  struct ncclTeamRequirements* teamRequirementsList;
  /* Fills `ncclDevComm::lsaMultimem`. */
  bool lsaMultimem;
  /* Hybrid barriers. */
  int barrierCount;
  int lsaBarrierCount;
  int railGinBarrierCount;
  int lsaLLA2ABlockCount;
  int lsaLLA2ASlotCount;
  /* The same as `NCCL_GIN_CONNECTION_FULL`. */
  bool ginForceEnable;
  /* A hint: `ncclDevComm::ginContextCount` has the outcome. */
  int ginContextCount;
  /* Signals and counters on each context, numbered from 0. */
  int ginSignalCount;
  int ginCounterCount;
  ncclGinConnectionType_t ginConnectionType;
  bool ginExclusiveContexts;
  /* 0 leaves the depth to the library. */
  int ginQueueDepth;
  /* Has no effect: device communicators share their communicator's connections, and its `trafficClass`. */
  int ginTrafficClass;
  int worldGinBarrierCount;
  /* Strong and VA signals are always there, so these two have no effect. */
  bool ginStrongSignalsRequired;
  bool ginVaSignalsRequired;
  int ginCustomStride;
  /* Either type gets the route that the communicator has, on which kernels behave the same. */
  ncclGinType_t ginType;
  /* Has no effect: the headers and the library are always of one version. */
  bool useRuntimeVersion;
  /* These two must be 0. */
  int cftCaps;
  int cftBarrierCount;
  int* ginCustomArray;
  int ginCustomArrayCount;
  /* Set by the initialiser, so that the library can refuse kernels built with other headers. */
  uint64_t symlaneAbiHash;
} ncclDevCommRequirements_t;
SYMLANE_ASSERT_SIZE(ncclDevCommRequirements, 144);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, size, 0);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, magic, 8);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, version, 12);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, resourceRequirementsList, 16);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, teamRequirementsList, 24);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, lsaMultimem, 32);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, barrierCount, 36);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, lsaBarrierCount, 40);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, railGinBarrierCount, 44);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, lsaLLA2ABlockCount, 48);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, lsaLLA2ASlotCount, 52);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginForceEnable, 56);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginContextCount, 60);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginSignalCount, 64);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginCounterCount, 68);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginConnectionType, 72);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginExclusiveContexts, 76);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginQueueDepth, 80);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginTrafficClass, 84);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, worldGinBarrierCount, 88);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginStrongSignalsRequired, 92);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginVaSignalsRequired, 93);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginCustomStride, 96);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginType, 100);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, useRuntimeVersion, 104);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, cftCaps, 108);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, cftBarrierCount, 112);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginCustomArray, 120);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, ginCustomArrayCount, 128);
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, symlaneAbiHash, 136);

/* Tells what the communicator offers. */
SYMLANE_EXTERN_C ncclResult_t ncclCommQueryProperties(ncclComm_t comm, struct ncclCommProperties* props) SYMLANE_SYMBOL(ncclCommQueryProperties);
SYMLANE_EXTERN_C ncclResult_t pncclCommQueryProperties(ncclComm_t comm, struct ncclCommProperties* props) SYMLANE_SYMBOL(pncclCommQueryProperties);
/* The device address of `offset` in the window of an LSA rank. */
SYMLANE_EXTERN_C ncclResult_t ncclGetLsaDevicePointer(ncclWindow_t window, size_t offset, int lsaRank, void** outPtr) SYMLANE_SYMBOL(ncclGetLsaDevicePointer);
SYMLANE_EXTERN_C ncclResult_t pncclGetLsaDevicePointer(ncclWindow_t window, size_t offset, int lsaRank, void** outPtr) SYMLANE_SYMBOL(pncclGetLsaDevicePointer);
/* The same for a world rank; null if it is outside the LSA team. */
SYMLANE_EXTERN_C ncclResult_t ncclGetPeerDevicePointer(ncclWindow_t window, size_t offset, int peer, void** outPtr) SYMLANE_SYMBOL(ncclGetPeerDevicePointer);
SYMLANE_EXTERN_C ncclResult_t pncclGetPeerDevicePointer(ncclWindow_t window, size_t offset, int peer, void** outPtr) SYMLANE_SYMBOL(pncclGetPeerDevicePointer);
/* The multimem pointer to `offset` for the LSA team. */
SYMLANE_EXTERN_C ncclResult_t ncclGetLsaMultimemDevicePointer(ncclWindow_t window, size_t offset, void** outPtr) SYMLANE_SYMBOL(ncclGetLsaMultimemDevicePointer);
SYMLANE_EXTERN_C ncclResult_t pncclGetLsaMultimemDevicePointer(ncclWindow_t window, size_t offset, void** outPtr) SYMLANE_SYMBOL(pncclGetLsaMultimemDevicePointer);
/* The same for a team that a requirement asked for. */
SYMLANE_EXTERN_C ncclResult_t ncclGetMultimemDevicePointer(ncclWindow_t window, size_t offset, struct ncclMultimemHandle multimem, void** outPtr) SYMLANE_SYMBOL(ncclGetMultimemDevicePointer);
SYMLANE_EXTERN_C ncclResult_t pncclGetMultimemDevicePointer(ncclWindow_t window, size_t offset, struct ncclMultimemHandle multimem, void** outPtr) SYMLANE_SYMBOL(pncclGetMultimemDevicePointer);
/* Makes a device communicator, together with every other rank. All give the same requirements. */
SYMLANE_EXTERN_C ncclResult_t ncclDevCommCreate(ncclComm_t comm, const struct ncclDevCommRequirements* reqs, struct ncclDevComm* outDevComm) SYMLANE_SYMBOL(ncclDevCommCreate);
SYMLANE_EXTERN_C ncclResult_t pncclDevCommCreate(ncclComm_t comm, const struct ncclDevCommRequirements* reqs, struct ncclDevComm* outDevComm) SYMLANE_SYMBOL(pncclDevCommCreate);
/* Frees it, given any copy, once its transfers have left. No peer has to make a call for that. */
SYMLANE_EXTERN_C ncclResult_t ncclDevCommDestroy(ncclComm_t comm, const struct ncclDevComm* devComm) SYMLANE_SYMBOL(ncclDevCommDestroy);
SYMLANE_EXTERN_C ncclResult_t pncclDevCommDestroy(ncclComm_t comm, const struct ncclDevComm* devComm) SYMLANE_SYMBOL(pncclDevCommDestroy);
/* Describes a pool of LSA barriers for `team`. `ncclDevCommCreate` completes the handle, so it must not move. */
SYMLANE_EXTERN_C ncclResult_t ncclLsaBarrierCreateRequirement(struct ncclTeam team, int nBarriers, struct ncclLsaBarrierHandle* outHandle, struct ncclDevResourceRequirements* outReq) SYMLANE_SYMBOL(ncclLsaBarrierCreateRequirement);
SYMLANE_EXTERN_C ncclResult_t pncclLsaBarrierCreateRequirement(struct ncclTeam team, int nBarriers, struct ncclLsaBarrierHandle* outHandle, struct ncclDevResourceRequirements* outReq) SYMLANE_SYMBOL(pncclLsaBarrierCreateRequirement);
/* The same for GIN barriers. */
SYMLANE_EXTERN_C ncclResult_t ncclGinBarrierCreateRequirement(ncclComm_t comm, struct ncclTeam team, int nBarriers, struct ncclGinBarrierHandle* outHandle, struct ncclDevResourceRequirements* outReq) SYMLANE_SYMBOL(ncclGinBarrierCreateRequirement);
SYMLANE_EXTERN_C ncclResult_t pncclGinBarrierCreateRequirement(ncclComm_t comm, struct ncclTeam team, int nBarriers, struct ncclGinBarrierHandle* outHandle, struct ncclDevResourceRequirements* outReq) SYMLANE_SYMBOL(pncclGinBarrierCreateRequirement);
/* The ll_a2a slots that so many elements need; -1 if a count is negative or the result is too large. */
SYMLANE_EXTERN_C int ncclLLA2ACalcSlots(int maxElts, int maxEltSize) SYMLANE_SYMBOL(ncclLLA2ACalcSlots);
SYMLANE_EXTERN_C int pncclLLA2ACalcSlots(int maxElts, int maxEltSize) SYMLANE_SYMBOL(pncclLLA2ACalcSlots);
/* Describes ll_a2a buffers for `nBlocks` groups. `ncclDevCommCreate` completes the handle, so it must not move. */
SYMLANE_EXTERN_C ncclResult_t ncclLLA2ACreateRequirement(int nBlocks, int nSlots, struct ncclLLA2AHandle* outHandle, struct ncclDevResourceRequirements* outReq) SYMLANE_SYMBOL(ncclLLA2ACreateRequirement);
SYMLANE_EXTERN_C ncclResult_t pncclLLA2ACreateRequirement(int nBlocks, int nSlots, struct ncclLLA2AHandle* outHandle, struct ncclDevResourceRequirements* outReq) SYMLANE_SYMBOL(pncclLLA2ACreateRequirement);
/* All ranks. Each of the three teams is empty if `comm` is not a communicator. */
SYMLANE_EXTERN_C struct ncclTeam ncclTeamWorld(ncclComm_t comm) SYMLANE_SYMBOL(ncclTeamWorld);
SYMLANE_EXTERN_C struct ncclTeam pncclTeamWorld(ncclComm_t comm) SYMLANE_SYMBOL(pncclTeamWorld);
/* The ranks whose windows the caller can load from and store to. */
SYMLANE_EXTERN_C struct ncclTeam ncclTeamLsa(ncclComm_t comm) SYMLANE_SYMBOL(ncclTeamLsa);
SYMLANE_EXTERN_C struct ncclTeam pncclTeamLsa(ncclComm_t comm) SYMLANE_SYMBOL(pncclTeamLsa);
/* The ranks with the caller's place in their LSA team. */
SYMLANE_EXTERN_C struct ncclTeam ncclTeamRail(ncclComm_t comm) SYMLANE_SYMBOL(ncclTeamRail);
SYMLANE_EXTERN_C struct ncclTeam pncclTeamRail(ncclComm_t comm) SYMLANE_SYMBOL(pncclTeamRail);
/* The world rank of a team's member; -1 if `comm` is not a communicator. */
SYMLANE_EXTERN_C int ncclTeamRankToWorld(ncclComm_t comm, struct ncclTeam team, int rank) SYMLANE_SYMBOL(ncclTeamRankToWorld);
SYMLANE_EXTERN_C int pncclTeamRankToWorld(ncclComm_t comm, struct ncclTeam team, int rank) SYMLANE_SYMBOL(pncclTeamRankToWorld);
/* The LSA rank of a team's member; -1 if `comm` is not a communicator. */
SYMLANE_EXTERN_C int ncclTeamRankToLsa(ncclComm_t comm, struct ncclTeam team, int rank) SYMLANE_SYMBOL(ncclTeamRankToLsa);
SYMLANE_EXTERN_C int pncclTeamRankToLsa(ncclComm_t comm, struct ncclTeam team, int rank) SYMLANE_SYMBOL(pncclTeamRankToLsa);
