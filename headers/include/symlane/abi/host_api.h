/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <symlane/detail/stream.h>

struct ncclCollConfig;
struct ncclConfig;
struct ncclConfigExt;
struct ncclEncryptionConfig;
struct ncclSimInfo;
struct ncclUniqueId;
struct ncclWaitSignalDesc;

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
#define NCCL_SHRINK_DEFAULT 0
/* Revokes the parent first. */
#define NCCL_SHRINK_ABORT 1
#define NCCL_REVOKE_DEFAULT 0
#define NCCL_SUSPEND_MEM 1
/* The most that `numRmaCtx` times `numRmaSig` may be. */
#define SYMLANE_MAX_RMA_SIGNALS 1024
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
/* Only GIN will use this window. It serves the other calls all the same. */
#define NCCL_WIN_GIN_ONLY 4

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

/* What becomes of a kernel that waits when its communicator has failed, and the program has not asked. */
typedef enum {
  /* The default. After 5 s the kernel is stopped, so that the next synchronising call fails. */
  symlaneFailureStopsKernels = 0,
  /* Its waits end, and it runs on with data that means nothing. The program promises to call
   * `ncclCommGetAsyncError` after it has synchronised, and before it trusts a result. */
  symlaneFailureEndsWaits = 1
} symlaneFailurePolicy;

/* A figure about the device memory that a communicator holds for itself and for its device communicators. */
typedef enum {
  /* The bytes that a suspension gives back, or has given back. */
  ncclStatGpuMemSuspend = 0,
  /* 1 while the communicator is suspended, and otherwise 0. */
  ncclStatGpuMemSuspended = 1,
  /* The bytes that stay. */
  ncclStatGpuMemPersist = 2,
  ncclStatGpuMemTotal = 3
} ncclCommMemStat_t;

/* Whether TCP connections are encrypted. */
typedef enum {
  NCCL_ENCRYPTION_MODE_NONE = 0,
  /* With a key that all ranks were given beforehand. */
  NCCL_ENCRYPTION_MODE_PSK = 1
} ncclEncryptionMode_t;

/* One rank's end of a communicator. */
typedef struct ncclComm* ncclComm_t;

/* A registered window: the device address of its description. */
typedef struct ncclWindow_vidmem* ncclWindow_t;

/* One of NCCL's settings. It lasts as long as the process. */
typedef struct ncclParamHandle* ncclParamHandle_t;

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
  /* How many contexts one-sided calls may name; 1 unless given. `NCCL_NUM_RMA_CTX` overrides it. */
  int numRmaCtx;
  int maxP2pPeers;
  int graphStreamOrdering;
  int launchOrderImplicit;
  /* How many signals they may name on each context; 1 unless given. */
  int numRmaSig;
  int rmaEagerInit;
  int hostCftMode;
  int nvlsHostMode;
} ncclConfig_t;
SYMLANE_ASSERT_SIZE(ncclConfig, 120);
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
SYMLANE_ASSERT_OFFSET(ncclConfig, launchOrderImplicit, 96);
SYMLANE_ASSERT_OFFSET(ncclConfig, numRmaSig, 100);
SYMLANE_ASSERT_OFFSET(ncclConfig, rmaEagerInit, 104);
SYMLANE_ASSERT_OFFSET(ncclConfig, hostCftMode, 108);
SYMLANE_ASSERT_OFFSET(ncclConfig, nvlsHostMode, 112);

/* Options of one collective, the same on every rank. Start from `NCCL_COLLCONFIG_INITIALIZER`. Those without a
 * comment are accepted without effect. */
typedef struct ncclCollConfig {
  size_t size;
  uint32_t magic;
  uint32_t version;
  struct ncclConfigExt* ext;
  int minCTAs;
  /* The most blocks that it launches. */
  int maxCTAs;
  int nvlsCTAs;
  int cgaClusterSize;
  /* Its form: low-latency, one-shot or two-shot. The names of NCCL's algorithms leave the choice to the library. */
  const char* algSelection;
  /* 0: so does any other name, which is otherwise refused. */
  int forceAlgSelection;
  int CTAPolicy;
  uint64_t userProfilerTag;
  /* Recorded on the call's stream just before its kernel. */
  symlaneEvent_t launchCompletionEvent;
} ncclCollConfig_t;
SYMLANE_ASSERT_SIZE(ncclCollConfig, 72);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, size, 0);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, magic, 8);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, version, 12);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, ext, 16);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, minCTAs, 24);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, maxCTAs, 28);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, nvlsCTAs, 32);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, cgaClusterSize, 36);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, algSelection, 40);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, forceAlgSelection, 48);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, CTAPolicy, 52);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, userProfilerTag, 56);
SYMLANE_ASSERT_OFFSET(ncclCollConfig, launchCompletionEvent, 64);

/* What `ncclGroupSimulateEnd` finds. Start from `NCCL_SIM_INFO_INITIALIZER`. */
typedef struct ncclSimInfo {
  size_t size;
  uint32_t magic;
  uint32_t version;
  /* In microseconds. */
  float estimatedTime;
} ncclSimInfo_t;
SYMLANE_ASSERT_SIZE(ncclSimInfo, 24);
SYMLANE_ASSERT_OFFSET(ncclSimInfo, size, 0);
SYMLANE_ASSERT_OFFSET(ncclSimInfo, magic, 8);
SYMLANE_ASSERT_OFFSET(ncclSimInfo, version, 12);
SYMLANE_ASSERT_OFFSET(ncclSimInfo, estimatedTime, 16);

/* Start from `NCCL_ENCRYPTION_CONFIG_INITIALIZER`. */
typedef struct ncclEncryptionConfig {
  size_t size;
  uint32_t magic;
  uint32_t version;
  /* An `ncclEncryptionMode_t`. */
  int mode;
  /* The key: a text of at least 32 bytes, which is copied. */
  const char* psk;
} ncclEncryptionConfig_t;
SYMLANE_ASSERT_SIZE(ncclEncryptionConfig, 32);
SYMLANE_ASSERT_OFFSET(ncclEncryptionConfig, size, 0);
SYMLANE_ASSERT_OFFSET(ncclEncryptionConfig, magic, 8);
SYMLANE_ASSERT_OFFSET(ncclEncryptionConfig, version, 12);
SYMLANE_ASSERT_OFFSET(ncclEncryptionConfig, mode, 16);
SYMLANE_ASSERT_OFFSET(ncclEncryptionConfig, psk, 24);

/* So many more signals from one peer, beyond those that earlier waits have taken. */
typedef struct ncclWaitSignalDesc {
  int opCnt;
  int peer;
  int sigIdx;
  int ctx;
} ncclWaitSignalDesc_t;
SYMLANE_ASSERT_SIZE(ncclWaitSignalDesc, 16);
SYMLANE_ASSERT_OFFSET(ncclWaitSignalDesc, opCnt, 0);
SYMLANE_ASSERT_OFFSET(ncclWaitSignalDesc, peer, 4);
SYMLANE_ASSERT_OFFSET(ncclWaitSignalDesc, sigIdx, 8);
SYMLANE_ASSERT_OFFSET(ncclWaitSignalDesc, ctx, 12);

/* Gives `NCCL_VERSION_CODE`. */
SYMLANE_EXTERN_C ncclResult_t ncclGetVersion(int* version) SYMLANE_SYMBOL(ncclGetVersion);
SYMLANE_EXTERN_C ncclResult_t pncclGetVersion(int* version) SYMLANE_SYMBOL(pncclGetVersion);
/* A few words for a result code. */
SYMLANE_EXTERN_C const char* ncclGetErrorString(ncclResult_t result) SYMLANE_SYMBOL(ncclGetErrorString);
SYMLANE_EXTERN_C const char* pncclGetErrorString(ncclResult_t result) SYMLANE_SYMBOL(pncclGetErrorString);
/* The cause of the communicator's failure or, if it has none or is null, of the last call that failed.
 * The text lasts until this thread asks again. */
SYMLANE_EXTERN_C const char* ncclGetLastError(ncclComm_t comm) SYMLANE_SYMBOL(ncclGetLastError);
SYMLANE_EXTERN_C const char* pncclGetLastError(ncclComm_t comm) SYMLANE_SYMBOL(pncclGetLastError);
/* Gives the communicator's failure, `ncclInProgress` or `ncclSuccess`. Cheap enough to poll.
 * Once it has given a failure, the waits in this rank's kernels end. */
SYMLANE_EXTERN_C ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* asyncError) SYMLANE_SYMBOL(ncclCommGetAsyncError);
SYMLANE_EXTERN_C ncclResult_t pncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* asyncError) SYMLANE_SYMBOL(pncclCommGetAsyncError);
/* Chooses, for this rank alone, what a failure does to kernels. A later split inherits it. */
SYMLANE_EXTERN_C ncclResult_t symlaneCommSetFailurePolicy(ncclComm_t comm, symlaneFailurePolicy policy) SYMLANE_SYMBOL(symlaneCommSetFailurePolicy);
/* Fails the communicator when this rank has waited so long for a peer, in place of `SYMLANE_TIMEOUT`. A negative
 * value lifts the limit. A later split inherits it. */
SYMLANE_EXTERN_C ncclResult_t symlaneCommSetTimeout(ncclComm_t comm, int64_t timeoutMs) SYMLANE_SYMBOL(symlaneCommSetTimeout);
/* Opens a rendezvous in this process, for one communicator. Hand the id to every rank, and to nobody else. */
SYMLANE_EXTERN_C ncclResult_t ncclGetUniqueId(struct ncclUniqueId* uniqueId) SYMLANE_SYMBOL(ncclGetUniqueId);
SYMLANE_EXTERN_C ncclResult_t pncclGetUniqueId(struct ncclUniqueId* uniqueId) SYMLANE_SYMBOL(pncclGetUniqueId);
/* Joins a communicator on the current device, and waits for the other ranks. */
SYMLANE_EXTERN_C ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, struct ncclUniqueId commId, int rank) SYMLANE_PLATFORM_SYMBOL(ncclCommInitRank);
SYMLANE_EXTERN_C ncclResult_t pncclCommInitRank(ncclComm_t* comm, int nranks, struct ncclUniqueId commId, int rank) SYMLANE_PLATFORM_SYMBOL(pncclCommInitRank);
/* The same with options; `config` may be null. */
SYMLANE_EXTERN_C ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int nranks, struct ncclUniqueId commId, int rank, struct ncclConfig* config) SYMLANE_PLATFORM_SYMBOL(ncclCommInitRankConfig);
SYMLANE_EXTERN_C ncclResult_t pncclCommInitRankConfig(ncclComm_t* comm, int nranks, struct ncclUniqueId commId, int rank, struct ncclConfig* config) SYMLANE_PLATFORM_SYMBOL(pncclCommInitRankConfig);
/* The same through `nId` rendezvous, each of which serves a run of ranks. All ranks give the ids in one order. */
SYMLANE_EXTERN_C ncclResult_t ncclCommInitRankScalable(ncclComm_t* newcomm, int nranks, int myrank, int nId, struct ncclUniqueId* commIds, struct ncclConfig* config) SYMLANE_PLATFORM_SYMBOL(ncclCommInitRankScalable);
SYMLANE_EXTERN_C ncclResult_t pncclCommInitRankScalable(ncclComm_t* newcomm, int nranks, int myrank, int nId, struct ncclUniqueId* commIds, struct ncclConfig* config) SYMLANE_PLATFORM_SYMBOL(pncclCommInitRankScalable);
/* Makes all `ndev` ranks in this process, on the listed devices or, given null, on devices 0 and up. */
SYMLANE_EXTERN_C ncclResult_t ncclCommInitAll(ncclComm_t* comms, int ndev, const int* devlist) SYMLANE_PLATFORM_SYMBOL(ncclCommInitAll);
SYMLANE_EXTERN_C ncclResult_t pncclCommInitAll(ncclComm_t* comms, int ndev, const int* devlist) SYMLANE_PLATFORM_SYMBOL(pncclCommInitAll);
/* Joins the job that a launcher started, and makes this rank's device current. */
SYMLANE_EXTERN_C ncclResult_t symlaneCommInitFromEnv(ncclComm_t* comm) SYMLANE_PLATFORM_SYMBOL(symlaneCommInitFromEnv);
/* Joins a communicator on the current device through the caller's own all-gather, which also carries the secret.
 * It is called on this thread, equally often on each rank, even inside a group. `config` may be null. */
SYMLANE_EXTERN_C ncclResult_t symlaneCommInitFromAllGather(ncclComm_t* comm, int nranks, int rank, symlaneAllGather_t allGather, void* context, struct ncclConfig* config) SYMLANE_PLATFORM_SYMBOL(symlaneCommInitFromAllGather);
/* Makes a communicator of the ranks of each colour, ordered by key. `NCCL_SPLIT_NOCOLOR` gets null. */
SYMLANE_EXTERN_C ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t* newcomm, struct ncclConfig* config) SYMLANE_SYMBOL(ncclCommSplit);
SYMLANE_EXTERN_C ncclResult_t pncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t* newcomm, struct ncclConfig* config) SYMLANE_SYMBOL(pncclCommSplit);
/* Makes a communicator of the ranks that are not listed, in their order. Only those call it. It works on a parent
 * that has failed or been revoked, whatever has become of the listed ranks. */
SYMLANE_EXTERN_C ncclResult_t ncclCommShrink(ncclComm_t comm, int* excludeRanksList, int excludeRanksCount, ncclComm_t* newcomm, struct ncclConfig* config, int shrinkFlags) SYMLANE_SYMBOL(ncclCommShrink);
SYMLANE_EXTERN_C ncclResult_t pncclCommShrink(ncclComm_t comm, int* excludeRanksList, int excludeRanksCount, ncclComm_t* newcomm, struct ncclConfig* config, int shrinkFlags) SYMLANE_SYMBOL(pncclCommShrink);
/* On one rank, opens the rendezvous for the communicator's next `ncclCommGrow`. Hand the id to the new ranks. */
SYMLANE_EXTERN_C ncclResult_t ncclCommGetUniqueId(ncclComm_t comm, struct ncclUniqueId* uniqueId) SYMLANE_SYMBOL(ncclCommGetUniqueId);
SYMLANE_EXTERN_C ncclResult_t pncclCommGetUniqueId(ncclComm_t comm, struct ncclUniqueId* uniqueId) SYMLANE_SYMBOL(pncclCommGetUniqueId);
/* Makes a communicator of `nRanks`, in which the ranks of `comm` keep their numbers. They give a rank of -1. A new
 * rank gives a null `comm`, the id and its number, and joins on its current device. */
SYMLANE_EXTERN_C ncclResult_t ncclCommGrow(ncclComm_t comm, int nRanks, const struct ncclUniqueId* uniqueId, int rank, ncclComm_t* newcomm, struct ncclConfig* config) SYMLANE_PLATFORM_SYMBOL(ncclCommGrow);
SYMLANE_EXTERN_C ncclResult_t pncclCommGrow(ncclComm_t comm, int nRanks, const struct ncclUniqueId* uniqueId, int rank, ncclComm_t* newcomm, struct ncclConfig* config) SYMLANE_PLATFORM_SYMBOL(pncclCommGrow);
/* Ends this rank's waits, on the host and in kernels, and refuses new work. The communicator can still be shrunk,
 * split and destroyed. If a kernel was waiting, it fails on the ranks that have not revoked it. */
SYMLANE_EXTERN_C ncclResult_t ncclCommRevoke(ncclComm_t comm, int revokeFlags) SYMLANE_SYMBOL(ncclCommRevoke);
SYMLANE_EXTERN_C ncclResult_t pncclCommRevoke(ncclComm_t comm, int revokeFlags) SYMLANE_SYMBOL(pncclCommRevoke);
/* Together with every other rank, gives back the collectives' device memory, and refuses them until the resume. */
SYMLANE_EXTERN_C ncclResult_t ncclCommSuspend(ncclComm_t comm, int flags) SYMLANE_SYMBOL(ncclCommSuspend);
SYMLANE_EXTERN_C ncclResult_t pncclCommSuspend(ncclComm_t comm, int flags) SYMLANE_SYMBOL(pncclCommSuspend);
/* Together with every other rank, ends a suspension. */
SYMLANE_EXTERN_C ncclResult_t ncclCommResume(ncclComm_t comm) SYMLANE_SYMBOL(ncclCommResume);
SYMLANE_EXTERN_C ncclResult_t pncclCommResume(ncclComm_t comm) SYMLANE_SYMBOL(pncclCommResume);
/* Gives one figure about this rank's device memory. */
SYMLANE_EXTERN_C ncclResult_t ncclCommMemStats(ncclComm_t comm, ncclCommMemStat_t stat, uint64_t* value) SYMLANE_SYMBOL(ncclCommMemStats);
SYMLANE_EXTERN_C ncclResult_t pncclCommMemStats(ncclComm_t comm, ncclCommMemStat_t stat, uint64_t* value) SYMLANE_SYMBOL(pncclCommMemStats);
/* Ends the communicator's use for new work, waits for the work so far, and reports its failure if it has one. */
SYMLANE_EXTERN_C ncclResult_t ncclCommFinalize(ncclComm_t comm) SYMLANE_SYMBOL(ncclCommFinalize);
SYMLANE_EXTERN_C ncclResult_t pncclCommFinalize(ncclComm_t comm) SYMLANE_SYMBOL(pncclCommFinalize);
/* Frees the communicator with its windows and device communicators, after its queued collectives have ended and
 * its transfers have landed. No peer has to make a call for that. Returns a failure that no call has returned yet. */
SYMLANE_EXTERN_C ncclResult_t ncclCommDestroy(ncclComm_t comm) SYMLANE_SYMBOL(ncclCommDestroy);
SYMLANE_EXTERN_C ncclResult_t pncclCommDestroy(ncclComm_t comm) SYMLANE_SYMBOL(pncclCommDestroy);
/* Ends this rank's waits, on the host and in kernels, then destroys the communicator. If a kernel was waiting,
 * the communicator fails on all ranks. */
SYMLANE_EXTERN_C ncclResult_t ncclCommAbort(ncclComm_t comm) SYMLANE_SYMBOL(ncclCommAbort);
SYMLANE_EXTERN_C ncclResult_t pncclCommAbort(ncclComm_t comm) SYMLANE_SYMBOL(pncclCommAbort);
/* Gives the number of ranks. */
SYMLANE_EXTERN_C ncclResult_t ncclCommCount(ncclComm_t comm, int* count) SYMLANE_SYMBOL(ncclCommCount);
SYMLANE_EXTERN_C ncclResult_t pncclCommCount(ncclComm_t comm, int* count) SYMLANE_SYMBOL(pncclCommCount);
/* Gives the caller's rank. */
SYMLANE_EXTERN_C ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank) SYMLANE_SYMBOL(ncclCommUserRank);
SYMLANE_EXTERN_C ncclResult_t pncclCommUserRank(ncclComm_t comm, int* rank) SYMLANE_SYMBOL(pncclCommUserRank);
/* Gives the number of the communicator's device. */
SYMLANE_EXTERN_C ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device) SYMLANE_SYMBOL(ncclCommCuDevice);
SYMLANE_EXTERN_C ncclResult_t pncclCommCuDevice(ncclComm_t comm, int* device) SYMLANE_SYMBOL(pncclCommCuDevice);
/* Defers the calls that wait for other ranks, so that one thread can drive several ranks. Groups nest. */
SYMLANE_EXTERN_C ncclResult_t ncclGroupStart(void) SYMLANE_SYMBOL(ncclGroupStart);
SYMLANE_EXTERN_C ncclResult_t pncclGroupStart(void) SYMLANE_SYMBOL(pncclGroupStart);
/* At the outermost level, runs the deferred calls and fills their outputs. */
SYMLANE_EXTERN_C ncclResult_t ncclGroupEnd(void) SYMLANE_SYMBOL(ncclGroupEnd);
SYMLANE_EXTERN_C ncclResult_t pncclGroupEnd(void) SYMLANE_SYMBOL(pncclGroupEnd);
/* The same, but launches nothing, and estimates how long the launches would have taken. */
SYMLANE_EXTERN_C ncclResult_t ncclGroupSimulateEnd(struct ncclSimInfo* simInfo) SYMLANE_SYMBOL(ncclGroupSimulateEnd);
SYMLANE_EXTERN_C ncclResult_t pncclGroupSimulateEnd(struct ncclSimInfo* simInfo) SYMLANE_SYMBOL(pncclGroupSimulateEnd);
/* Allocates memory on the current device that windows can be made of. */
SYMLANE_EXTERN_C ncclResult_t ncclMemAlloc(void** ptr, size_t size) SYMLANE_PLATFORM_SYMBOL(ncclMemAlloc);
SYMLANE_EXTERN_C ncclResult_t pncclMemAlloc(void** ptr, size_t size) SYMLANE_PLATFORM_SYMBOL(pncclMemAlloc);
/* Frees it, before or after its windows and communicators. Null is allowed. */
SYMLANE_EXTERN_C ncclResult_t ncclMemFree(void* ptr) SYMLANE_SYMBOL(ncclMemFree);
SYMLANE_EXTERN_C ncclResult_t pncclMemFree(void* ptr) SYMLANE_SYMBOL(pncclMemFree);
/* Makes a range of such memory a window, together with every other rank. Sizes may differ. */
SYMLANE_EXTERN_C ncclResult_t ncclCommWindowRegister(ncclComm_t comm, void* buff, size_t size, ncclWindow_t* win, int winFlags) SYMLANE_SYMBOL(ncclCommWindowRegister);
SYMLANE_EXTERN_C ncclResult_t pncclCommWindowRegister(ncclComm_t comm, void* buff, size_t size, ncclWindow_t* win, int winFlags) SYMLANE_SYMBOL(pncclCommWindowRegister);
/* Releases this rank's view of a window. Never waits for a peer. */
SYMLANE_EXTERN_C ncclResult_t ncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t win) SYMLANE_SYMBOL(ncclCommWindowDeregister);
SYMLANE_EXTERN_C ncclResult_t pncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t win) SYMLANE_SYMBOL(pncclCommWindowDeregister);
/* Gives the address that the window was registered with. */
SYMLANE_EXTERN_C ncclResult_t ncclWinGetUserPtr(ncclComm_t comm, ncclWindow_t win, void** outUserPtr) SYMLANE_SYMBOL(ncclWinGetUserPtr);
SYMLANE_EXTERN_C ncclResult_t pncclWinGetUserPtr(ncclComm_t comm, ncclWindow_t win, void** outUserPtr) SYMLANE_SYMBOL(pncclWinGetUserPtr);
/* Notes a buffer that collectives will use. Only windows make them faster. */
SYMLANE_EXTERN_C ncclResult_t ncclCommRegister(ncclComm_t comm, void* buff, size_t size, void** handle) SYMLANE_SYMBOL(ncclCommRegister);
SYMLANE_EXTERN_C ncclResult_t pncclCommRegister(ncclComm_t comm, void* buff, size_t size, void** handle) SYMLANE_SYMBOL(pncclCommRegister);
/* Forgets such a buffer. */
SYMLANE_EXTERN_C ncclResult_t ncclCommDeregister(ncclComm_t comm, void* handle) SYMLANE_SYMBOL(ncclCommDeregister);
SYMLANE_EXTERN_C ncclResult_t pncclCommDeregister(ncclComm_t comm, void* handle) SYMLANE_SYMBOL(pncclCommDeregister);
/* Reduces `count` elements over all ranks, into every rank. */
SYMLANE_EXTERN_C ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclAllReduce);
SYMLANE_EXTERN_C ncclResult_t pncclAllReduce(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclAllReduce);
/* Reduces `recvcount` elements for each rank; rank i gets part i. */
SYMLANE_EXTERN_C ncclResult_t ncclReduceScatter(const void* sendbuff, void* recvbuff, size_t recvcount, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclReduceScatter);
SYMLANE_EXTERN_C ncclResult_t pncclReduceScatter(const void* sendbuff, void* recvbuff, size_t recvcount, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclReduceScatter);
/* Gives every rank the `sendcount` elements of each, in rank order. */
SYMLANE_EXTERN_C ncclResult_t ncclAllGather(const void* sendbuff, void* recvbuff, size_t sendcount, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclAllGather);
SYMLANE_EXTERN_C ncclResult_t pncclAllGather(const void* sendbuff, void* recvbuff, size_t sendcount, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclAllGather);
/* Sends part j of rank i, of `count` elements, to part i of rank j. */
SYMLANE_EXTERN_C ncclResult_t ncclAlltoAll(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclAlltoAll);
SYMLANE_EXTERN_C ncclResult_t pncclAlltoAll(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclAlltoAll);
/* Copies the root's `count` elements to every rank. */
SYMLANE_EXTERN_C ncclResult_t ncclBroadcast(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclBroadcast);
SYMLANE_EXTERN_C ncclResult_t pncclBroadcast(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclBroadcast);
/* Reduces `count` elements over all ranks, into the root. */
SYMLANE_EXTERN_C ncclResult_t ncclReduce(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclReduce);
SYMLANE_EXTERN_C ncclResult_t pncclReduce(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclReduce);
/* `ncclBroadcast` in place. */
SYMLANE_EXTERN_C ncclResult_t ncclBcast(void* buff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclBcast);
SYMLANE_EXTERN_C ncclResult_t pncclBcast(void* buff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclBcast);
/* Gives the root the `count` elements of each rank, in rank order. */
SYMLANE_EXTERN_C ncclResult_t ncclGather(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclGather);
SYMLANE_EXTERN_C ncclResult_t pncclGather(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclGather);
/* Gives rank i part i of the root's input, of `count` elements. */
SYMLANE_EXTERN_C ncclResult_t ncclScatter(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclScatter);
SYMLANE_EXTERN_C ncclResult_t pncclScatter(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclScatter);
/* Each of these eight is the collective of that name with options of its own. `config` may be null. */
SYMLANE_EXTERN_C ncclResult_t ncclAllReduceConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(ncclAllReduceConfig);
SYMLANE_EXTERN_C ncclResult_t pncclAllReduceConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(pncclAllReduceConfig);
SYMLANE_EXTERN_C ncclResult_t ncclReduceScatterConfig(const void* sendbuff, void* recvbuff, size_t recvcount, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(ncclReduceScatterConfig);
SYMLANE_EXTERN_C ncclResult_t pncclReduceScatterConfig(const void* sendbuff, void* recvbuff, size_t recvcount, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(pncclReduceScatterConfig);
SYMLANE_EXTERN_C ncclResult_t ncclAllGatherConfig(const void* sendbuff, void* recvbuff, size_t sendcount, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(ncclAllGatherConfig);
SYMLANE_EXTERN_C ncclResult_t pncclAllGatherConfig(const void* sendbuff, void* recvbuff, size_t sendcount, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(pncclAllGatherConfig);
SYMLANE_EXTERN_C ncclResult_t ncclAlltoAllConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(ncclAlltoAllConfig);
SYMLANE_EXTERN_C ncclResult_t pncclAlltoAllConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(pncclAlltoAllConfig);
SYMLANE_EXTERN_C ncclResult_t ncclBroadcastConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(ncclBroadcastConfig);
SYMLANE_EXTERN_C ncclResult_t pncclBroadcastConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(pncclBroadcastConfig);
SYMLANE_EXTERN_C ncclResult_t ncclReduceConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, int root, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(ncclReduceConfig);
SYMLANE_EXTERN_C ncclResult_t pncclReduceConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, int root, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(pncclReduceConfig);
SYMLANE_EXTERN_C ncclResult_t ncclGatherConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(ncclGatherConfig);
SYMLANE_EXTERN_C ncclResult_t pncclGatherConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(pncclGatherConfig);
SYMLANE_EXTERN_C ncclResult_t ncclScatterConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(ncclScatterConfig);
SYMLANE_EXTERN_C ncclResult_t pncclScatterConfig(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm, symlaneStream_t stream, const struct ncclCollConfig* config) SYMLANE_SYMBOL(pncclScatterConfig);
/* Sends to a peer's matching `ncclRecv`. Put sends and receives that depend on each other in one group. */
SYMLANE_EXTERN_C ncclResult_t ncclSend(const void* sendbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclSend);
SYMLANE_EXTERN_C ncclResult_t pncclSend(const void* sendbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclSend);
/* Receives from a peer's matching `ncclSend`. */
SYMLANE_EXTERN_C ncclResult_t ncclRecv(void* recvbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclRecv);
SYMLANE_EXTERN_C ncclResult_t pncclRecv(void* recvbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclRecv);
/* Makes an operator that multiplies each rank's input by that rank's scalar, then sums. */
SYMLANE_EXTERN_C ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t* op, void* scalar, ncclDataType_t datatype, ncclScalarResidence_t residence, ncclComm_t comm) SYMLANE_SYMBOL(ncclRedOpCreatePreMulSum);
SYMLANE_EXTERN_C ncclResult_t pncclRedOpCreatePreMulSum(ncclRedOp_t* op, void* scalar, ncclDataType_t datatype, ncclScalarResidence_t residence, ncclComm_t comm) SYMLANE_SYMBOL(pncclRedOpCreatePreMulSum);
/* Frees such an operator. Collectives that were already called keep it. */
SYMLANE_EXTERN_C ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm) SYMLANE_SYMBOL(ncclRedOpDestroy);
SYMLANE_EXTERN_C ncclResult_t pncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm) SYMLANE_SYMBOL(pncclRedOpDestroy);
/* Copies from any device memory into a peer's window, and then signals. The peer makes no matching call. Once the
 * stream has passed it, the data has landed. `flags` must be 0. */
SYMLANE_EXTERN_C ncclResult_t ncclPutSignal(const void* localbuff, size_t count, ncclDataType_t datatype, int peer, ncclWindow_t peerWin, size_t peerWinOffset, int sigIdx, int ctx, uint32_t flags, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclPutSignal);
SYMLANE_EXTERN_C ncclResult_t pncclPutSignal(const void* localbuff, size_t count, ncclDataType_t datatype, int peer, ncclWindow_t peerWin, size_t peerWinOffset, int sigIdx, int ctx, uint32_t flags, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclPutSignal);
/* The signal alone. */
SYMLANE_EXTERN_C ncclResult_t ncclSignal(int peer, int sigIdx, int ctx, uint32_t flags, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclSignal);
SYMLANE_EXTERN_C ncclResult_t pncclSignal(int peer, int sigIdx, int ctx, uint32_t flags, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclSignal);
/* Holds the stream until the signals have come, and with them the data of their puts. */
SYMLANE_EXTERN_C ncclResult_t ncclWaitSignal(int nDesc, struct ncclWaitSignalDesc* signalDescs, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclWaitSignal);
SYMLANE_EXTERN_C ncclResult_t pncclWaitSignal(int nDesc, struct ncclWaitSignalDesc* signalDescs, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclWaitSignal);
/* Chooses for this process whether the TCP connections of later unique ids and communicators are encrypted. Null
 * turns that off. Every process of a job gives the same key. */
SYMLANE_EXTERN_C ncclResult_t ncclSetEncryption(const struct ncclEncryptionConfig* config) SYMLANE_SYMBOL(ncclSetEncryption);
SYMLANE_EXTERN_C ncclResult_t pncclSetEncryption(const struct ncclEncryptionConfig* config) SYMLANE_SYMBOL(pncclSetEncryption);
/* Finds one of the `NCCL_*` settings that symlane reads. */
SYMLANE_EXTERN_C ncclResult_t ncclParamBind(ncclParamHandle_t* out, const char* key) SYMLANE_SYMBOL(ncclParamBind);
SYMLANE_EXTERN_C ncclResult_t pncclParamBind(ncclParamHandle_t* out, const char* key) SYMLANE_SYMBOL(pncclParamBind);
/* Each of these eight gives a setting that is a number, if that fits. One that is left to the library is -1. */
SYMLANE_EXTERN_C ncclResult_t ncclParamGetI8(ncclParamHandle_t h, int8_t* out) SYMLANE_SYMBOL(ncclParamGetI8);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetI8(ncclParamHandle_t h, int8_t* out) SYMLANE_SYMBOL(pncclParamGetI8);
SYMLANE_EXTERN_C ncclResult_t ncclParamGetI16(ncclParamHandle_t h, int16_t* out) SYMLANE_SYMBOL(ncclParamGetI16);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetI16(ncclParamHandle_t h, int16_t* out) SYMLANE_SYMBOL(pncclParamGetI16);
SYMLANE_EXTERN_C ncclResult_t ncclParamGetI32(ncclParamHandle_t h, int* out) SYMLANE_SYMBOL(ncclParamGetI32);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetI32(ncclParamHandle_t h, int* out) SYMLANE_SYMBOL(pncclParamGetI32);
SYMLANE_EXTERN_C ncclResult_t ncclParamGetI64(ncclParamHandle_t h, int64_t* out) SYMLANE_SYMBOL(ncclParamGetI64);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetI64(ncclParamHandle_t h, int64_t* out) SYMLANE_SYMBOL(pncclParamGetI64);
SYMLANE_EXTERN_C ncclResult_t ncclParamGetU8(ncclParamHandle_t h, uint8_t* out) SYMLANE_SYMBOL(ncclParamGetU8);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetU8(ncclParamHandle_t h, uint8_t* out) SYMLANE_SYMBOL(pncclParamGetU8);
SYMLANE_EXTERN_C ncclResult_t ncclParamGetU16(ncclParamHandle_t h, uint16_t* out) SYMLANE_SYMBOL(ncclParamGetU16);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetU16(ncclParamHandle_t h, uint16_t* out) SYMLANE_SYMBOL(pncclParamGetU16);
SYMLANE_EXTERN_C ncclResult_t ncclParamGetU32(ncclParamHandle_t h, uint32_t* out) SYMLANE_SYMBOL(ncclParamGetU32);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetU32(ncclParamHandle_t h, uint32_t* out) SYMLANE_SYMBOL(pncclParamGetU32);
SYMLANE_EXTERN_C ncclResult_t ncclParamGetU64(ncclParamHandle_t h, uint64_t* out) SYMLANE_SYMBOL(ncclParamGetU64);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetU64(ncclParamHandle_t h, uint64_t* out) SYMLANE_SYMBOL(pncclParamGetU64);
/* Gives a setting as text, which lasts until this thread calls it again. */
SYMLANE_EXTERN_C ncclResult_t ncclParamGetStr(ncclParamHandle_t h, const char** out) SYMLANE_SYMBOL(ncclParamGetStr);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetStr(ncclParamHandle_t h, const char** out) SYMLANE_SYMBOL(pncclParamGetStr);
/* Copies a setting: a number as an `int32_t`, and text with its final zero. */
SYMLANE_EXTERN_C ncclResult_t ncclParamGet(ncclParamHandle_t h, void* out, int maxLen, int* len) SYMLANE_SYMBOL(ncclParamGet);
SYMLANE_EXTERN_C ncclResult_t pncclParamGet(ncclParamHandle_t h, void* out, int maxLen, int* len) SYMLANE_SYMBOL(pncclParamGet);
/* Gives a setting as text by its name. The text lasts until this thread calls it again. */
SYMLANE_EXTERN_C ncclResult_t ncclParamGetParameter(const char* key, const char** value, int* valueLen) SYMLANE_SYMBOL(ncclParamGetParameter);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetParameter(const char* key, const char** value, int* valueLen) SYMLANE_SYMBOL(pncclParamGetParameter);
/* Gives the names of all the settings. */
SYMLANE_EXTERN_C ncclResult_t ncclParamGetAllParameterKeys(const char*** table, int* tableLen) SYMLANE_SYMBOL(ncclParamGetAllParameterKeys);
SYMLANE_EXTERN_C ncclResult_t pncclParamGetAllParameterKeys(const char*** table, int* tableLen) SYMLANE_SYMBOL(pncclParamGetAllParameterKeys);
/* Prints them all, with their values. */
SYMLANE_EXTERN_C void ncclParamDumpAll(void) SYMLANE_SYMBOL(ncclParamDumpAll);
SYMLANE_EXTERN_C void pncclParamDumpAll(void) SYMLANE_SYMBOL(pncclParamDumpAll);
