/* The strict plug-in's devices, and its table in the version that is asked for. */
#include <stdlib.h>

#include "strict.h"

#define PASTE(start, version, end) start##version##end
#define JOIN(start, version, end) PASTE(start, version, end)
#define VERSIONED(start, end) JOIN(start, STRICT_VERSION, end)

/* Each of these keeps its arguments from the version on in which a call gained them. */
#if STRICT_VERSION >= 7
#define FROM_7(...) __VA_ARGS__
#else
#define FROM_7(...)
#endif
#if STRICT_VERSION >= 10
#define FROM_10(...) __VA_ARGS__
#else
#define FROM_10(...)
#endif
#if STRICT_VERSION >= 11
#define FROM_11(...) __VA_ARGS__
#else
#define FROM_11(...)
#endif
#if STRICT_VERSION >= 8
typedef size_t RegionSize;
#else
typedef int RegionSize;
#endif
#if STRICT_VERSION >= 9
typedef size_t Size;
#else
typedef int Size;
#endif

enum { kFinalized = -1 };

static int inits;

static ncclResult_t init(FROM_11(void** context, uint64_t id, ncclNetCommConfig_t* config, )
                             ncclDebugLogger_t log FROM_10(, ncclProfilerCallback_t profiler)) {
  if (inits == 0 && atexit(strictExit) != 0) return ncclSystemError;
  require(inits++ == 0 || STRICT_VERSION >= 11, "before version 11, init is called once");
  require(log != NULL FROM_10(&&profiler != NULL) FROM_11(&&config != NULL), "init gets all its arguments");
  if (STRICT_DEVICES < 0) {
    log(NCCL_LOG_WARN, NCCL_ALL, __FILE__, __LINE__, "the fabric is %s", "down");
    return ncclSystemError;
  }
  /* Some of these travel on the stack, and one in a register for floats. */
  log(NCCL_LOG_INFO, NCCL_INIT | NCCL_NET, __func__, __LINE__, "%s is up: %d %d %d %.1f", STRICT_TEXT(STRICT_NAME), 1,
      2, 3, 4.5);
  FROM_11((void)id; *context = calloc(1, sizeof(int));)
  return ncclSuccess;
}

static ncclResult_t devices(int* count) {
  require(inits > 0 && STRICT_DEVICES >= 0, "nothing is called before an init that succeeds");
  *count = STRICT_DEVICES;
  return ncclSuccess;
}

/* The first device is slow. */
static ncclResult_t getProperties(int device, VERSIONED(ncclNetProperties_v, _t) * properties) {
  static char names[][8] = {"strict0", "strict1", "strict2"};
  require(device >= 0 && device < STRICT_DEVICES, "the device exists");
  *properties = (VERSIONED(ncclNetProperties_v, _t)){
      .name = names[device],
      .guid = device,
      .ptrSupport = STRICT_POINTERS,
      .speed = device == 0 ? 25000 : 400000,
      .maxComms = STRICT_MAX_COMMS,
      .maxRecvs = 1,
  };
#if STRICT_VERSION >= 9
  properties->vProps.ndevs = 1;
  properties->vProps.devs[0] = device;
  properties->maxP2pBytes = properties->maxCollBytes = STRICT_MAX_BYTES;
#endif
#if STRICT_VERSION >= 12
  properties->regIsGlobal = 1;
  properties->railId = properties->planeId = NCCL_NET_ID_UNDEF;
#endif
  FROM_11(properties->maxMultiRequestSize = 1;)
  return ncclSuccess;
}

static int* opened(void* context) {
  static int only;
  int* count = STRICT_VERSION >= 11 ? context : &only;
  require(count != NULL && *count != kFinalized, "a context comes from init, and is not used after finalize");
  return count;
}

#if STRICT_VERSION >= 11
static ncclResult_t finalize(void* context) {
  require(*opened(context) == 0, "all that was made in a context is closed before it");
  *opened(context) = kFinalized;
  return ncclSuccess;
}
#else
static void* const context = NULL;
#endif

static ncclResult_t listenOn(FROM_11(void* context, ) int device, void* handle, void** listener) {
  return strictListen(opened(context), device, handle, listener);
}

static ncclResult_t connectTo(FROM_11(void* context, ) int device,
#if STRICT_VERSION == 10
                              ncclNetCommConfig_t* config,
#endif
                              void* handle, void** comm FROM_7(, ncclNetDeviceHandle_t** offload)) {
#if STRICT_VERSION == 10
  require(config->trafficClass >= NCCL_NET_TRAFFIC_CLASS_UNDEF, "connect gets a config");
#endif
  FROM_7((void)offload;)
  return strictConnect(opened(context), device, handle, comm);
}

static ncclResult_t acceptOn(void* listener, void** comm FROM_7(, ncclNetDeviceHandle_t** offload)) {
  FROM_7((void)offload;)
  return strictAccept(listener, comm);
}

static ncclResult_t regMr(void* comm, void* data, RegionSize size, int type, void** memory) {
  return strictRegister(comm, data, size, type, memory);
}

static ncclResult_t isend(void* comm, void* data, Size size, int tag, void* memory,
                          FROM_10(void* event, ) void** request) {
  (void)tag;
  FROM_10((void)event;)
  return strictSend(comm, data, size, memory, request);
}

static ncclResult_t irecv(void* comm, int count, void** data, Size* sizes, int* tags, void** memories,
                          FROM_10(void** events, ) void** request) {
  require(count == 1 && tags != NULL FROM_10(&&events != NULL), "a receive has all its arrays, for maxRecvs buffers");
  return strictReceive(comm, *data, *sizes, *memories, request);
}

VERSIONED(ncclNet_v, _t)
VERSIONED(ncclNetPlugin_v, ) = {
    .name = STRICT_TEXT(STRICT_NAME),
    .init = init,
    .devices = devices,
    .getProperties = getProperties,
    .listen = listenOn,
    .connect = connectTo,
    .accept = acceptOn,
    .regMr = regMr,
    .regMrDmaBuf = strictRegisterDmaBuf,
    .deregMr = strictDeregister,
    .isend = isend,
    .irecv = irecv,
    .iflush = strictFlush,
    .test = strictTest,
    .closeSend = strictCloseSend,
    .closeRecv = strictCloseReceive,
    .closeListen = strictCloseListener,
#if STRICT_VERSION >= 11
    .finalize = finalize,
#endif
};
