/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <symlane/abi/comm.h>
#include <symlane/detail/stream.h>

struct ncclCommProperties;
struct ncclConfig;
struct ncclDevComm;
struct ncclDevCommRequirements;
struct ncclDevResourceRequirements;
struct ncclGinBarrierHandle;
struct ncclLLA2AHandle;
struct ncclLsaBarrierHandle;
struct ncclMultimemHandle;
struct ncclTeamRequirements;
struct ncclUniqueId;

/* The version of NCCL's API that symlane implements. */
#define NCCL_MAJOR 2
#define NCCL_MINOR 30
#define NCCL_PATCH 7
#define NCCL_VERSION_CODE 23007
/* Marks a struct that was set up by its initialiser. */
#define NCCL_API_MAGIC 0xcafebeefu
#define NCCL_UNIQUE_ID_BYTES 128
/* The colour of a rank that joins no part of a split. */
#define NCCL_SPLIT_NOCOLOR (-1)
/* The offset into an allocation at which a window can start with any NCCL. Here a multiple of 16 is enough. */
#define NCCL_WIN_REQUIRED_ALIGNMENT 4096
#define NCCL_CTA_POLICY_DEFAULT 0
#define NCCL_CTA_POLICY_EFFICIENCY 1
#define NCCL_CTA_POLICY_ZERO 2
/* The most ranks in a communicator. */
#define SYMLANE_MAX_RANKS 4096
/* The most windows that a communicator holds at a time. */
#define SYMLANE_MAX_WINDOWS 4096

/* Promises about a window. Every rank gives the same ones. */
#define NCCL_WIN_DEFAULT 0
/* Collectives are called with the same offset into this window on every rank. */
#define NCCL_WIN_COLL_SYMMETRIC 1
/* The network may not relax the order of writes to this window. */
#define NCCL_WIN_STRICT_ORDERING 2

/* How a call went. `ncclGetLastError` has the cause of a failure in words. */
typedef enum {
  ncclSuccess = 0,
  /* The GPU driver refused a call, on any platform. */
  ncclUnhandledCudaError = 1,
  ncclSystemError = 2,
  ncclInternalError = 3,
  ncclInvalidArgument = 4,
  ncclInvalidUsage = 5,
  /* Another rank failed, left or died. */
  ncclRemoteError = 6,
  /* A non-blocking communicator is still at work: poll `ncclCommGetAsyncError`. */
  ncclInProgress = 7,
  ncclTimeout = 8,
  ncclNumResults = 9
} ncclResult_t;

/* The element type of a collective. */
typedef enum {
  ncclInt8 = 0,
  ncclChar = 0,
  ncclUint8 = 1,
  ncclInt32 = 2,
  ncclInt = 2,
  ncclUint32 = 3,
  ncclInt64 = 4,
  ncclUint64 = 5,
  ncclFloat16 = 6,
  ncclHalf = 6,
  ncclFloat32 = 7,
  ncclFloat = 7,
  ncclFloat64 = 8,
  ncclDouble = 8,
  ncclBfloat16 = 9,
  ncclFloat8e4m3 = 10,
  ncclFloat8e5m2 = 11,
  ncclNumTypes = 12
} ncclDataType_t;

/* The operator of a reduction. Values from `ncclNumOps` up come from `ncclRedOpCreatePreMulSum`. */
typedef enum {
  ncclSum = 0,
  ncclProd = 1,
  ncclMax = 2,
  ncclMin = 3,
  ncclAvg = 4,
  ncclNumOps = 5,
  ncclMaxRedOp = 2147483647
} ncclRedOp_t;

/* Where the scalar of a custom operator is. */
typedef enum {
  /* On the device, and read when each collective runs. */
  ncclScalarDevice = 0,
  /* On the host, and read when the operator is made. */
  ncclScalarHostImmediate = 1
} ncclScalarResidence_t;

/* Which peers GIN can address. */
typedef enum {
  NCCL_GIN_CONNECTION_NONE = 0,
  NCCL_GIN_CONNECTION_FULL = 1,
  NCCL_GIN_CONNECTION_RAIL = 2
} ncclGinConnectionType_t;

/* What becomes of a kernel that waits when its communicator has failed, and the program has not asked. */
typedef enum {
  /* The default. After 5 s the kernel is stopped, so that the next synchronising call fails. */
  symlaneFailureStopsKernels = 0,
  /* Its waits end, and it runs on with data that means nothing. The program promises to call
   * `ncclCommGetAsyncError` after it has synchronised, and before it trusts a result. */
  symlaneFailureEndsWaits = 1
} symlaneFailurePolicy;

/* Who drives the network for GIN. */
typedef enum {
  NCCL_GIN_TYPE_NONE = 0,
  NCCL_GIN_TYPE_PROXY = 2,
  NCCL_GIN_TYPE_GDAKI = 3
} ncclGinType_t;

/* One rank's end of a communicator. */
typedef struct ncclComm* ncclComm_t;

/* Gathers `bytes` from every rank into the second buffer, in rank order, and returns 0. The last parameter is the
 * caller's context. */
typedef int (*symlaneAllGather_t)(const void*, void*, size_t, void*);

/* The rendezvous of a new communicator, and the secret that admits them. */
typedef struct ncclUniqueId {
  char internal[128];
} ncclUniqueId_t;
SYMLANE_ASSERT_SIZE(ncclUniqueId, 128);
SYMLANE_ASSERT_OFFSET(ncclUniqueId, internal, 0);

/* Options of a communicator. Start from `NCCL_CONFIG_INITIALIZER`. Those without a comment tune parts of NCCL
 * that symlane does not have, and are accepted without effect. */
typedef struct ncclConfig {
  size_t size;
  uint32_t magic;
  uint32_t version;
  /* 0: calls that wait for other ranks return `ncclInProgress` and finish in the background. */
  int blocking;
  int cgaClusterSize;
  int minCTAs;
  /* The most blocks that a collective launches. `NCCL_MAX_CTAS` overrides it. */
  int maxCTAs;
  /* The transport: tcp (or Socket), verbs (or IB), or libfabric. `SYMLANE_NET` overrides it. */
  const char* netName;
  int splitShare;
  /* The traffic class of RDMA connections. `NCCL_IB_TC` overrides it. */
  int trafficClass;
  /* A name for the log. */
  const char* commName;
  int collnetEnable;
  int CTAPolicy;
  int shrinkShare;
  int nvlsCTAs;
  int nChannelsPerNetPeer;
  int nvlinkCentricSched;
  int graphUsageMode;
  int numRmaCtx;
  int maxP2pPeers;
  int graphStreamOrdering;
} ncclConfig_t;
SYMLANE_ASSERT_SIZE(ncclConfig, 96);
SYMLANE_ASSERT_OFFSET(ncclConfig, size, 0);
SYMLANE_ASSERT_OFFSET(ncclConfig, magic, 8);
SYMLANE_ASSERT_OFFSET(ncclConfig, version, 12);
SYMLANE_ASSERT_OFFSET(ncclConfig, blocking, 16);
SYMLANE_ASSERT_OFFSET(ncclConfig, cgaClusterSize, 20);
SYMLANE_ASSERT_OFFSET(ncclConfig, minCTAs, 24);
SYMLANE_ASSERT_OFFSET(ncclConfig, maxCTAs, 28);
SYMLANE_ASSERT_OFFSET(ncclConfig, netName, 32);
SYMLANE_ASSERT_OFFSET(ncclConfig, splitShare, 40);
SYMLANE_ASSERT_OFFSET(ncclConfig, trafficClass, 44);
SYMLANE_ASSERT_OFFSET(ncclConfig, commName, 48);
SYMLANE_ASSERT_OFFSET(ncclConfig, collnetEnable, 56);
SYMLANE_ASSERT_OFFSET(ncclConfig, CTAPolicy, 60);
SYMLANE_ASSERT_OFFSET(ncclConfig, shrinkShare, 64);
SYMLANE_ASSERT_OFFSET(ncclConfig, nvlsCTAs, 68);
SYMLANE_ASSERT_OFFSET(ncclConfig, nChannelsPerNetPeer, 72);
SYMLANE_ASSERT_OFFSET(ncclConfig, nvlinkCentricSched, 76);
SYMLANE_ASSERT_OFFSET(ncclConfig, graphUsageMode, 80);
SYMLANE_ASSERT_OFFSET(ncclConfig, numRmaCtx, 84);
SYMLANE_ASSERT_OFFSET(ncclConfig, maxP2pPeers, 88);
SYMLANE_ASSERT_OFFSET(ncclConfig, graphStreamOrdering, 92);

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
} ncclCommProperties_t;
SYMLANE_ASSERT_SIZE(ncclCommProperties, 56);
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
  /* Set by the initialiser, so that the library can refuse kernels built with other headers. */
  uint64_t symlaneAbiHash;
} ncclDevCommRequirements_t;
SYMLANE_ASSERT_SIZE(ncclDevCommRequirements, 104);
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
SYMLANE_ASSERT_OFFSET(ncclDevCommRequirements, symlaneAbiHash, 96);

/* Gives `NCCL_VERSION_CODE`. */
SYMLANE_EXTERN_C ncclResult_t ncclGetVersion(int* version) SYMLANE_SYMBOL(ncclGetVersion);
/* A few words for a result code. */
SYMLANE_EXTERN_C const char* ncclGetErrorString(ncclResult_t result) SYMLANE_SYMBOL(ncclGetErrorString);
/* The cause of the communicator's failure or, if it has none or is null, of the last call that failed.
 * The text lasts until this thread asks again. */
SYMLANE_EXTERN_C const char* ncclGetLastError(ncclComm_t comm) SYMLANE_SYMBOL(ncclGetLastError);
/* Gives the communicator's failure, `ncclInProgress` or `ncclSuccess`. Cheap enough to poll.
 * Once it has given a failure, the waits in this rank's kernels end. */
SYMLANE_EXTERN_C ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* asyncError) SYMLANE_SYMBOL(ncclCommGetAsyncError);
/* Chooses, for this rank alone, what a failure does to kernels. A later split inherits it. */
SYMLANE_EXTERN_C ncclResult_t symlaneCommSetFailurePolicy(ncclComm_t comm, symlaneFailurePolicy policy) SYMLANE_SYMBOL(symlaneCommSetFailurePolicy);
/* Fails the communicator when this rank has waited so long for a peer, in place of `SYMLANE_TIMEOUT`. A negative
 * value lifts the limit. A later split inherits it. */
SYMLANE_EXTERN_C ncclResult_t symlaneCommSetTimeout(ncclComm_t comm, int64_t timeoutMs) SYMLANE_SYMBOL(symlaneCommSetTimeout);
/* Opens a rendezvous in this process, for one communicator. Hand the id to every rank, and to nobody else. */
SYMLANE_EXTERN_C ncclResult_t ncclGetUniqueId(struct ncclUniqueId* uniqueId) SYMLANE_SYMBOL(ncclGetUniqueId);
/* Joins a communicator on the current device, and waits for the other ranks. */
SYMLANE_EXTERN_C ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, struct ncclUniqueId commId, int rank) SYMLANE_PLATFORM_SYMBOL(ncclCommInitRank);
/* The same with options; `config` may be null. */
SYMLANE_EXTERN_C ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int nranks, struct ncclUniqueId commId, int rank, struct ncclConfig* config) SYMLANE_PLATFORM_SYMBOL(ncclCommInitRankConfig);
/* Makes all `ndev` ranks in this process, on the listed devices or, given null, on devices 0 and up. */
SYMLANE_EXTERN_C ncclResult_t ncclCommInitAll(ncclComm_t* comms, int ndev, const int* devlist) SYMLANE_PLATFORM_SYMBOL(ncclCommInitAll);
/* Joins the job that a launcher started, and makes this rank's device current. */
SYMLANE_EXTERN_C ncclResult_t symlaneCommInitFromEnv(ncclComm_t* comm) SYMLANE_PLATFORM_SYMBOL(symlaneCommInitFromEnv);
/* Joins a communicator on the current device through the caller's own all-gather, which also carries the secret.
 * It is called on this thread, equally often on each rank, even inside a group. `config` may be null. */
SYMLANE_EXTERN_C ncclResult_t symlaneCommInitFromAllGather(ncclComm_t* comm, int nranks, int rank, symlaneAllGather_t allGather, void* context, struct ncclConfig* config) SYMLANE_PLATFORM_SYMBOL(symlaneCommInitFromAllGather);
/* Makes a communicator of the ranks of each colour, ordered by key. `NCCL_SPLIT_NOCOLOR` gets null. */
SYMLANE_EXTERN_C ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t* newcomm, struct ncclConfig* config) SYMLANE_SYMBOL(ncclCommSplit);
/* Ends the communicator's use for new work, waits for the work so far, and reports its failure if it has one. */
SYMLANE_EXTERN_C ncclResult_t ncclCommFinalize(ncclComm_t comm) SYMLANE_SYMBOL(ncclCommFinalize);
/* Frees the communicator with its windows and device communicators, after its queued collectives have ended and
 * its transfers have landed. No peer has to make a call for that. Returns a failure that no call has returned yet. */
SYMLANE_EXTERN_C ncclResult_t ncclCommDestroy(ncclComm_t comm) SYMLANE_SYMBOL(ncclCommDestroy);
/* Ends this rank's waits, on the host and in kernels, then destroys the communicator. If a kernel was waiting,
 * the communicator fails on all ranks. */
SYMLANE_EXTERN_C ncclResult_t ncclCommAbort(ncclComm_t comm) SYMLANE_SYMBOL(ncclCommAbort);
/* Gives the number of ranks. */
SYMLANE_EXTERN_C ncclResult_t ncclCommCount(ncclComm_t comm, int* count) SYMLANE_SYMBOL(ncclCommCount);
/* Gives the caller's rank. */
SYMLANE_EXTERN_C ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank) SYMLANE_SYMBOL(ncclCommUserRank);
/* Gives the number of the communicator's device. */
SYMLANE_EXTERN_C ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device) SYMLANE_SYMBOL(ncclCommCuDevice);
/* Tells what the communicator offers. */
SYMLANE_EXTERN_C ncclResult_t ncclCommQueryProperties(ncclComm_t comm, struct ncclCommProperties* props) SYMLANE_SYMBOL(ncclCommQueryProperties);
/* Defers the calls that wait for other ranks, so that one thread can drive several ranks. Groups nest. */
SYMLANE_EXTERN_C ncclResult_t ncclGroupStart(void) SYMLANE_SYMBOL(ncclGroupStart);
/* At the outermost level, runs the deferred calls and fills their outputs. */
SYMLANE_EXTERN_C ncclResult_t ncclGroupEnd(void) SYMLANE_SYMBOL(ncclGroupEnd);
/* Allocates memory on the current device that windows can be made of. */
SYMLANE_EXTERN_C ncclResult_t ncclMemAlloc(void** ptr, size_t size) SYMLANE_PLATFORM_SYMBOL(ncclMemAlloc);
/* Frees it, before or after its windows and communicators. Null is allowed. */
SYMLANE_EXTERN_C ncclResult_t ncclMemFree(void* ptr) SYMLANE_SYMBOL(ncclMemFree);
/* Makes a range of such memory a window, together with every other rank. Sizes may differ. */
SYMLANE_EXTERN_C ncclResult_t ncclCommWindowRegister(ncclComm_t comm, void* buff, size_t size, ncclWindow_t* win, int winFlags) SYMLANE_SYMBOL(ncclCommWindowRegister);
/* Releases this rank's view of a window. Never waits for a peer. */
SYMLANE_EXTERN_C ncclResult_t ncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t win) SYMLANE_SYMBOL(ncclCommWindowDeregister);
/* Gives the address that the window was registered with. */
SYMLANE_EXTERN_C ncclResult_t ncclWinGetUserPtr(ncclComm_t comm, ncclWindow_t win, void** outUserPtr) SYMLANE_SYMBOL(ncclWinGetUserPtr);
/* Notes a buffer that collectives will use. Only windows make them faster. */
SYMLANE_EXTERN_C ncclResult_t ncclCommRegister(ncclComm_t comm, void* buff, size_t size, void** handle) SYMLANE_SYMBOL(ncclCommRegister);
/* Forgets such a buffer. */
SYMLANE_EXTERN_C ncclResult_t ncclCommDeregister(ncclComm_t comm, void* handle) SYMLANE_SYMBOL(ncclCommDeregister);
/* The device address of `offset` in the window of an LSA rank. */
SYMLANE_EXTERN_C ncclResult_t ncclGetLsaDevicePointer(ncclWindow_t window, size_t offset, int lsaRank, void** outPtr) SYMLANE_SYMBOL(ncclGetLsaDevicePointer);
/* The same for a world rank; null if it is outside the LSA team. */
SYMLANE_EXTERN_C ncclResult_t ncclGetPeerDevicePointer(ncclWindow_t window, size_t offset, int peer, void** outPtr) SYMLANE_SYMBOL(ncclGetPeerDevicePointer);
/* The multimem pointer to `offset` for the LSA team. */
SYMLANE_EXTERN_C ncclResult_t ncclGetLsaMultimemDevicePointer(ncclWindow_t window, size_t offset, void** outPtr) SYMLANE_SYMBOL(ncclGetLsaMultimemDevicePointer);
/* The same for a team that a requirement asked for. */
SYMLANE_EXTERN_C ncclResult_t ncclGetMultimemDevicePointer(ncclWindow_t window, size_t offset, struct ncclMultimemHandle multimem, void** outPtr) SYMLANE_SYMBOL(ncclGetMultimemDevicePointer);
/* Makes a device communicator, together with every other rank. All give the same requirements. */
SYMLANE_EXTERN_C ncclResult_t ncclDevCommCreate(ncclComm_t comm, const struct ncclDevCommRequirements* reqs, struct ncclDevComm* outDevComm) SYMLANE_SYMBOL(ncclDevCommCreate);
/* Frees it, given any copy, once its transfers have left. No peer has to make a call for that. */
SYMLANE_EXTERN_C ncclResult_t ncclDevCommDestroy(ncclComm_t comm, const struct ncclDevComm* devComm) SYMLANE_SYMBOL(ncclDevCommDestroy);
/* Describes a pool of LSA barriers for `team`. `ncclDevCommCreate` completes the handle, so it must not move. */
SYMLANE_EXTERN_C ncclResult_t ncclLsaBarrierCreateRequirement(struct ncclTeam team, int nBarriers, struct ncclLsaBarrierHandle* outHandle, struct ncclDevResourceRequirements* outReq) SYMLANE_SYMBOL(ncclLsaBarrierCreateRequirement);
/* The same for GIN barriers. */
SYMLANE_EXTERN_C ncclResult_t ncclGinBarrierCreateRequirement(ncclComm_t comm, struct ncclTeam team, int nBarriers, struct ncclGinBarrierHandle* outHandle, struct ncclDevResourceRequirements* outReq) SYMLANE_SYMBOL(ncclGinBarrierCreateRequirement);
/* The ll_a2a slots that so many elements need; -1 if a count is negative or the result is too large. */
SYMLANE_EXTERN_C int ncclLLA2ACalcSlots(int maxElts, int maxEltSize) SYMLANE_SYMBOL(ncclLLA2ACalcSlots);
/* Describes ll_a2a buffers for `nBlocks` groups. `ncclDevCommCreate` completes the handle, so it must not move. */
SYMLANE_EXTERN_C ncclResult_t ncclLLA2ACreateRequirement(int nBlocks, int nSlots, struct ncclLLA2AHandle* outHandle, struct ncclDevResourceRequirements* outReq) SYMLANE_SYMBOL(ncclLLA2ACreateRequirement);
/* All ranks. Each of the three teams is empty if `comm` is not a communicator. */
SYMLANE_EXTERN_C struct ncclTeam ncclTeamWorld(ncclComm_t comm) SYMLANE_SYMBOL(ncclTeamWorld);
/* The ranks whose windows the caller can load from and store to. */
SYMLANE_EXTERN_C struct ncclTeam ncclTeamLsa(ncclComm_t comm) SYMLANE_SYMBOL(ncclTeamLsa);
/* The ranks with the caller's place in their LSA team. */
SYMLANE_EXTERN_C struct ncclTeam ncclTeamRail(ncclComm_t comm) SYMLANE_SYMBOL(ncclTeamRail);
/* The world rank of a team's member; -1 if `comm` is not a communicator. */
SYMLANE_EXTERN_C int ncclTeamRankToWorld(ncclComm_t comm, struct ncclTeam team, int rank) SYMLANE_SYMBOL(ncclTeamRankToWorld);
/* The LSA rank of a team's member; -1 if `comm` is not a communicator. */
SYMLANE_EXTERN_C int ncclTeamRankToLsa(ncclComm_t comm, struct ncclTeam team, int rank) SYMLANE_SYMBOL(ncclTeamRankToLsa);
/* Reduces `count` elements over all ranks, into every rank. */
SYMLANE_EXTERN_C ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclAllReduce);
/* Reduces `recvcount` elements for each rank; rank i gets part i. */
SYMLANE_EXTERN_C ncclResult_t ncclReduceScatter(const void* sendbuff, void* recvbuff, size_t recvcount, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclReduceScatter);
/* Gives every rank the `sendcount` elements of each, in rank order. */
SYMLANE_EXTERN_C ncclResult_t ncclAllGather(const void* sendbuff, void* recvbuff, size_t sendcount, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclAllGather);
/* Sends part j of rank i, of `count` elements, to part i of rank j. */
SYMLANE_EXTERN_C ncclResult_t ncclAlltoAll(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclAlltoAll);
/* Copies the root's `count` elements to every rank. */
SYMLANE_EXTERN_C ncclResult_t ncclBroadcast(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclBroadcast);
/* Reduces `count` elements over all ranks, into the root. */
SYMLANE_EXTERN_C ncclResult_t ncclReduce(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclReduce);
/* Sends to a peer's matching `ncclRecv`. Put sends and receives that depend on each other in one group. */
SYMLANE_EXTERN_C ncclResult_t ncclSend(const void* sendbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclSend);
/* Receives from a peer's matching `ncclSend`. */
SYMLANE_EXTERN_C ncclResult_t ncclRecv(void* recvbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclRecv);
/* Makes an operator that multiplies each rank's input by that rank's scalar, then sums. */
SYMLANE_EXTERN_C ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t* op, void* scalar, ncclDataType_t datatype, ncclScalarResidence_t residence, ncclComm_t comm) SYMLANE_SYMBOL(ncclRedOpCreatePreMulSum);
/* Frees such an operator. Collectives that were already called keep it. */
SYMLANE_EXTERN_C ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm) SYMLANE_SYMBOL(ncclRedOpDestroy);
