/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <nccl_device/net_device.h>
#include <symlane/abi/host_api.h>
#include <symlane/detail/net_logger.h>

struct ncclNetAttr_v11;
struct ncclNetCommConfig_v10;
struct ncclNetDeviceHandle_v7;
struct ncclNetProperties_v11;
struct ncclNetProperties_v12;
struct ncclNetProperties_v6;
struct ncclNetProperties_v7;
struct ncclNetProperties_v8;
struct ncclNetProperties_v9;
struct ncclNetVDeviceProps_v12;
struct ncclNetVDeviceProps_v9;

/* The size of the handle that `listen` fills and `connect` takes. */
#define NCCL_NET_HANDLE_MAXSIZE 128
/* How many requests one connection must take at a time. */
#define NCCL_NET_MAX_REQUESTS 32
#define NCCL_NET_MAX_REQUESTS_V6 8
/* The most that `maxP2pBytes` and `maxCollBytes` may say. */
#define NCCL_MAX_NET_SIZE_BYTES 0x10000000000ull
/* In `*request` before an `irecv` whose completion the caller does not need. symlane always needs it. */
#define NCCL_NET_OPTIONAL_RECV_COMPLETION 1
/* The bits of `ptrSupport`. The first two are also the types of `regMr`, and CUDA stands for any GPU. */
#define NCCL_PTR_HOST 1
#define NCCL_PTR_CUDA 2
#define NCCL_PTR_DMABUF 4
#define NCCL_NET_TRAFFIC_CLASS_UNDEF (-1)
#define NCCL_NET_ATTR_UNDEF (-1)
#define NCCL_NET_ID_UNDEF (-1)
#define NCCL_NET_MAX_DEVS_PER_NIC_V11 4
#define NCCL_NET_MAX_DEVS_PER_NIC_V12 8
#define NCCL_NET_DEVICE_INVALID_VERSION 0

/* The function that a plug-in reports its events to. */
typedef ncclResult_t (*ncclProfilerCallback_t)(void**, int, void*, int64_t, void*);

/* What a kernel needs to drive a connection. */
typedef struct ncclNetDeviceHandle_v7 {
  enum ncclNetDeviceType netDeviceType;
  int netDeviceVersion;
  void* handle;
  size_t size;
  int needsProxyProgress;
} ncclNetDeviceHandle_v7_t;
SYMLANE_ASSERT_SIZE(ncclNetDeviceHandle_v7, 32);
SYMLANE_ASSERT_OFFSET(ncclNetDeviceHandle_v7, netDeviceType, 0);
SYMLANE_ASSERT_OFFSET(ncclNetDeviceHandle_v7, netDeviceVersion, 4);
SYMLANE_ASSERT_OFFSET(ncclNetDeviceHandle_v7, handle, 8);
SYMLANE_ASSERT_OFFSET(ncclNetDeviceHandle_v7, size, 16);
SYMLANE_ASSERT_OFFSET(ncclNetDeviceHandle_v7, needsProxyProgress, 24);

/* The devices that a virtual one is made of. */
typedef struct ncclNetVDeviceProps_v9 {
  int ndevs;
  int devs[4];
} ncclNetVDeviceProps_v9_t;
SYMLANE_ASSERT_SIZE(ncclNetVDeviceProps_v9, 20);
SYMLANE_ASSERT_OFFSET(ncclNetVDeviceProps_v9, ndevs, 0);
SYMLANE_ASSERT_OFFSET(ncclNetVDeviceProps_v9, devs, 4);

/* The devices that a virtual one is made of. */
typedef struct ncclNetVDeviceProps_v12 {
  int ndevs;
  int devs[8];
} ncclNetVDeviceProps_v12_t;
SYMLANE_ASSERT_SIZE(ncclNetVDeviceProps_v12, 36);
SYMLANE_ASSERT_OFFSET(ncclNetVDeviceProps_v12, ndevs, 0);
SYMLANE_ASSERT_OFFSET(ncclNetVDeviceProps_v12, devs, 4);

/* A communicator's choices. */
typedef struct ncclNetCommConfig_v10 {
  int trafficClass;
} ncclNetCommConfig_v10_t;
SYMLANE_ASSERT_SIZE(ncclNetCommConfig_v10, 4);
SYMLANE_ASSERT_OFFSET(ncclNetCommConfig_v10, trafficClass, 0);

/* Hints at the traffic in one direction. */
typedef struct ncclNetCommAttr_v11 {
  int maxConcurrentPeers;
  int minConcurrentPeers;
  int maxFlowsPerPeer;
  int minFlowsPerPeer;
} ncclNetCommAttr_v11_t;
SYMLANE_ASSERT_SIZE(ncclNetCommAttr_v11, 16);
SYMLANE_ASSERT_OFFSET(ncclNetCommAttr_v11, maxConcurrentPeers, 0);
SYMLANE_ASSERT_OFFSET(ncclNetCommAttr_v11, minConcurrentPeers, 4);
SYMLANE_ASSERT_OFFSET(ncclNetCommAttr_v11, maxFlowsPerPeer, 8);
SYMLANE_ASSERT_OFFSET(ncclNetCommAttr_v11, minFlowsPerPeer, 12);

/* Hints at the traffic to come. */
typedef struct ncclNetAttr_v11 {
  struct ncclNetCommAttr_v11 sendCommAttr;
  struct ncclNetCommAttr_v11 recvCommAttr;
  uint32_t op;
  uint32_t algo;
  uint32_t proto;
} ncclNetAttr_v11_t;
SYMLANE_ASSERT_SIZE(ncclNetAttr_v11, 44);
SYMLANE_ASSERT_OFFSET(ncclNetAttr_v11, sendCommAttr, 0);
SYMLANE_ASSERT_OFFSET(ncclNetAttr_v11, recvCommAttr, 16);
SYMLANE_ASSERT_OFFSET(ncclNetAttr_v11, op, 32);
SYMLANE_ASSERT_OFFSET(ncclNetAttr_v11, algo, 36);
SYMLANE_ASSERT_OFFSET(ncclNetAttr_v11, proto, 40);

/* One device. `speed` is in Mb/s and `latency` in microseconds; `pciPath` is its folder in sysfs, or null. */
typedef struct ncclNetProperties_v6 {
  char* name;
  char* pciPath;
  uint64_t guid;
  int ptrSupport;
  int speed;
  int port;
  float latency;
  int maxComms;
  int maxRecvs;
} ncclNetProperties_v6_t;
SYMLANE_ASSERT_SIZE(ncclNetProperties_v6, 48);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v6, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v6, pciPath, 8);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v6, guid, 16);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v6, ptrSupport, 24);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v6, speed, 28);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v6, port, 32);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v6, latency, 36);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v6, maxComms, 40);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v6, maxRecvs, 44);

/* One device. `speed` is in Mb/s and `latency` in microseconds; `pciPath` is its folder in sysfs, or null. */
typedef struct ncclNetProperties_v7 {
  char* name;
  char* pciPath;
  uint64_t guid;
  int ptrSupport;
  int speed;
  int port;
  float latency;
  int maxComms;
  int maxRecvs;
  enum ncclNetDeviceType netDeviceType;
  int netDeviceVersion;
} ncclNetProperties_v7_t;
SYMLANE_ASSERT_SIZE(ncclNetProperties_v7, 56);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, pciPath, 8);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, guid, 16);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, ptrSupport, 24);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, speed, 28);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, port, 32);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, latency, 36);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, maxComms, 40);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, maxRecvs, 44);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, netDeviceType, 48);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v7, netDeviceVersion, 52);

/* One device. `speed` is in Mb/s and `latency` in microseconds; `pciPath` is its folder in sysfs, or null. */
typedef struct ncclNetProperties_v8 {
  char* name;
  char* pciPath;
  uint64_t guid;
  int ptrSupport;
  int regIsGlobal;
  int speed;
  int port;
  float latency;
  int maxComms;
  int maxRecvs;
  enum ncclNetDeviceType netDeviceType;
  int netDeviceVersion;
} ncclNetProperties_v8_t;
SYMLANE_ASSERT_SIZE(ncclNetProperties_v8, 64);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, pciPath, 8);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, guid, 16);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, ptrSupport, 24);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, regIsGlobal, 28);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, speed, 32);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, port, 36);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, latency, 40);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, maxComms, 44);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, maxRecvs, 48);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, netDeviceType, 52);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v8, netDeviceVersion, 56);

/* One device. `speed` is in Mb/s and `latency` in microseconds; `pciPath` is its folder in sysfs, or null. */
typedef struct ncclNetProperties_v9 {
  char* name;
  char* pciPath;
  uint64_t guid;
  int ptrSupport;
  int regIsGlobal;
  int forceFlush;
  int speed;
  int port;
  float latency;
  int maxComms;
  int maxRecvs;
  enum ncclNetDeviceType netDeviceType;
  int netDeviceVersion;
  struct ncclNetVDeviceProps_v9 vProps;
  size_t maxP2pBytes;
  size_t maxCollBytes;
} ncclNetProperties_v9_t;
SYMLANE_ASSERT_SIZE(ncclNetProperties_v9, 104);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, pciPath, 8);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, guid, 16);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, ptrSupport, 24);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, regIsGlobal, 28);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, forceFlush, 32);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, speed, 36);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, port, 40);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, latency, 44);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, maxComms, 48);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, maxRecvs, 52);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, netDeviceType, 56);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, netDeviceVersion, 60);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, vProps, 64);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, maxP2pBytes, 88);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v9, maxCollBytes, 96);

/* One device. `speed` is in Mb/s and `latency` in microseconds; `pciPath` is its folder in sysfs, or null. */
typedef struct ncclNetProperties_v11 {
  char* name;
  char* pciPath;
  uint64_t guid;
  int ptrSupport;
  int regIsGlobal;
  int forceFlush;
  int speed;
  int port;
  float latency;
  int maxComms;
  int maxRecvs;
  enum ncclNetDeviceType netDeviceType;
  int netDeviceVersion;
  struct ncclNetVDeviceProps_v9 vProps;
  size_t maxP2pBytes;
  size_t maxCollBytes;
  int maxMultiRequestSize;
} ncclNetProperties_v11_t;
SYMLANE_ASSERT_SIZE(ncclNetProperties_v11, 112);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, pciPath, 8);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, guid, 16);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, ptrSupport, 24);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, regIsGlobal, 28);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, forceFlush, 32);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, speed, 36);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, port, 40);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, latency, 44);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, maxComms, 48);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, maxRecvs, 52);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, netDeviceType, 56);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, netDeviceVersion, 60);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, vProps, 64);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, maxP2pBytes, 88);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, maxCollBytes, 96);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v11, maxMultiRequestSize, 104);

/* One device. `speed` is in Mb/s and `latency` in microseconds; `pciPath` is its folder in sysfs, or null. */
typedef struct ncclNetProperties_v12 {
  char* name;
  char* pciPath;
  uint64_t guid;
  int ptrSupport;
  int regIsGlobal;
  int forceFlush;
  int speed;
  int port;
  float latency;
  int maxComms;
  int maxRecvs;
  enum ncclNetDeviceType netDeviceType;
  int netDeviceVersion;
  struct ncclNetVDeviceProps_v12 vProps;
  size_t maxP2pBytes;
  size_t maxCollBytes;
  int maxMultiRequestSize;
  int16_t railId;
  int16_t planeId;
} ncclNetProperties_v12_t;
SYMLANE_ASSERT_SIZE(ncclNetProperties_v12, 128);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, pciPath, 8);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, guid, 16);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, ptrSupport, 24);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, regIsGlobal, 28);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, forceFlush, 32);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, speed, 36);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, port, 40);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, latency, 44);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, maxComms, 48);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, maxRecvs, 52);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, netDeviceType, 56);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, netDeviceVersion, 60);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, vProps, 64);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, maxP2pBytes, 104);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, maxCollBytes, 112);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, maxMultiRequestSize, 120);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, railId, 124);
SYMLANE_ASSERT_OFFSET(ncclNetProperties_v12, planeId, 126);

/* What a plug-in exports. No call waits for a peer: `connect`, `accept`, `isend` and `irecv` succeed with a null
 * result until they can do their work, and are then called again. */
typedef struct ncclNet_v6 {
  const char* name;
  ncclResult_t (*init)(ncclDebugLogger_t);
  ncclResult_t (*devices)(int*);
  ncclResult_t (*getProperties)(int, struct ncclNetProperties_v6*);
  ncclResult_t (*listen)(int, void*, void**);
  ncclResult_t (*connect)(int, void*, void**);
  ncclResult_t (*accept)(void*, void**);
  ncclResult_t (*regMr)(void*, void*, int, int, void**);
  ncclResult_t (*regMrDmaBuf)(void*, void*, size_t, int, uint64_t, int, void**);
  ncclResult_t (*deregMr)(void*, void*);
  ncclResult_t (*isend)(void*, void*, int, int, void*, void**);
  ncclResult_t (*irecv)(void*, int, void**, int*, int*, void**, void**);
  ncclResult_t (*iflush)(void*, int, void**, int*, void**, void**);
  ncclResult_t (*test)(void*, int*, int*);
  ncclResult_t (*closeSend)(void*);
  ncclResult_t (*closeRecv)(void*);
  ncclResult_t (*closeListen)(void*);
} ncclNet_v6_t;
SYMLANE_ASSERT_SIZE(ncclNet_v6, 136);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, init, 8);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, devices, 16);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, getProperties, 24);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, listen, 32);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, connect, 40);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, accept, 48);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, regMr, 56);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, regMrDmaBuf, 64);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, deregMr, 72);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, isend, 80);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, irecv, 88);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, iflush, 96);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, test, 104);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, closeSend, 112);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, closeRecv, 120);
SYMLANE_ASSERT_OFFSET(ncclNet_v6, closeListen, 128);

/* What a plug-in exports. No call waits for a peer: `connect`, `accept`, `isend` and `irecv` succeed with a null
 * result until they can do their work, and are then called again. */
typedef struct ncclNet_v7 {
  const char* name;
  ncclResult_t (*init)(ncclDebugLogger_t);
  ncclResult_t (*devices)(int*);
  ncclResult_t (*getProperties)(int, struct ncclNetProperties_v7*);
  ncclResult_t (*listen)(int, void*, void**);
  ncclResult_t (*connect)(int, void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*accept)(void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*regMr)(void*, void*, int, int, void**);
  ncclResult_t (*regMrDmaBuf)(void*, void*, size_t, int, uint64_t, int, void**);
  ncclResult_t (*deregMr)(void*, void*);
  ncclResult_t (*isend)(void*, void*, int, int, void*, void**);
  ncclResult_t (*irecv)(void*, int, void**, int*, int*, void**, void**);
  ncclResult_t (*iflush)(void*, int, void**, int*, void**, void**);
  ncclResult_t (*test)(void*, int*, int*);
  ncclResult_t (*closeSend)(void*);
  ncclResult_t (*closeRecv)(void*);
  ncclResult_t (*closeListen)(void*);
  ncclResult_t (*getDeviceMr)(void*, void*, void**);
  ncclResult_t (*irecvConsumed)(void*, int, void*);
} ncclNet_v7_t;
SYMLANE_ASSERT_SIZE(ncclNet_v7, 152);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, init, 8);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, devices, 16);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, getProperties, 24);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, listen, 32);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, connect, 40);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, accept, 48);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, regMr, 56);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, regMrDmaBuf, 64);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, deregMr, 72);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, isend, 80);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, irecv, 88);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, iflush, 96);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, test, 104);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, closeSend, 112);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, closeRecv, 120);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, closeListen, 128);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, getDeviceMr, 136);
SYMLANE_ASSERT_OFFSET(ncclNet_v7, irecvConsumed, 144);

/* What a plug-in exports. No call waits for a peer: `connect`, `accept`, `isend` and `irecv` succeed with a null
 * result until they can do their work, and are then called again. */
typedef struct ncclNet_v8 {
  const char* name;
  ncclResult_t (*init)(ncclDebugLogger_t);
  ncclResult_t (*devices)(int*);
  ncclResult_t (*getProperties)(int, struct ncclNetProperties_v8*);
  ncclResult_t (*listen)(int, void*, void**);
  ncclResult_t (*connect)(int, void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*accept)(void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*regMr)(void*, void*, size_t, int, void**);
  ncclResult_t (*regMrDmaBuf)(void*, void*, size_t, int, uint64_t, int, void**);
  ncclResult_t (*deregMr)(void*, void*);
  ncclResult_t (*isend)(void*, void*, int, int, void*, void**);
  ncclResult_t (*irecv)(void*, int, void**, int*, int*, void**, void**);
  ncclResult_t (*iflush)(void*, int, void**, int*, void**, void**);
  ncclResult_t (*test)(void*, int*, int*);
  ncclResult_t (*closeSend)(void*);
  ncclResult_t (*closeRecv)(void*);
  ncclResult_t (*closeListen)(void*);
  ncclResult_t (*getDeviceMr)(void*, void*, void**);
  ncclResult_t (*irecvConsumed)(void*, int, void*);
} ncclNet_v8_t;
SYMLANE_ASSERT_SIZE(ncclNet_v8, 152);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, init, 8);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, devices, 16);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, getProperties, 24);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, listen, 32);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, connect, 40);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, accept, 48);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, regMr, 56);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, regMrDmaBuf, 64);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, deregMr, 72);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, isend, 80);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, irecv, 88);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, iflush, 96);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, test, 104);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, closeSend, 112);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, closeRecv, 120);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, closeListen, 128);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, getDeviceMr, 136);
SYMLANE_ASSERT_OFFSET(ncclNet_v8, irecvConsumed, 144);

/* What a plug-in exports. No call waits for a peer: `connect`, `accept`, `isend` and `irecv` succeed with a null
 * result until they can do their work, and are then called again. */
typedef struct ncclNet_v9 {
  const char* name;
  ncclResult_t (*init)(ncclDebugLogger_t);
  ncclResult_t (*devices)(int*);
  ncclResult_t (*getProperties)(int, struct ncclNetProperties_v9*);
  ncclResult_t (*listen)(int, void*, void**);
  ncclResult_t (*connect)(int, void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*accept)(void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*regMr)(void*, void*, size_t, int, void**);
  ncclResult_t (*regMrDmaBuf)(void*, void*, size_t, int, uint64_t, int, void**);
  ncclResult_t (*deregMr)(void*, void*);
  ncclResult_t (*isend)(void*, void*, size_t, int, void*, void**);
  ncclResult_t (*irecv)(void*, int, void**, size_t*, int*, void**, void**);
  ncclResult_t (*iflush)(void*, int, void**, int*, void**, void**);
  ncclResult_t (*test)(void*, int*, int*);
  ncclResult_t (*closeSend)(void*);
  ncclResult_t (*closeRecv)(void*);
  ncclResult_t (*closeListen)(void*);
  ncclResult_t (*getDeviceMr)(void*, void*, void**);
  ncclResult_t (*irecvConsumed)(void*, int, void*);
  ncclResult_t (*makeVDevice)(int*, struct ncclNetVDeviceProps_v9*);
} ncclNet_v9_t;
SYMLANE_ASSERT_SIZE(ncclNet_v9, 160);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, init, 8);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, devices, 16);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, getProperties, 24);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, listen, 32);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, connect, 40);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, accept, 48);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, regMr, 56);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, regMrDmaBuf, 64);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, deregMr, 72);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, isend, 80);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, irecv, 88);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, iflush, 96);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, test, 104);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, closeSend, 112);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, closeRecv, 120);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, closeListen, 128);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, getDeviceMr, 136);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, irecvConsumed, 144);
SYMLANE_ASSERT_OFFSET(ncclNet_v9, makeVDevice, 152);

/* What a plug-in exports. No call waits for a peer: `connect`, `accept`, `isend` and `irecv` succeed with a null
 * result until they can do their work, and are then called again. */
typedef struct ncclNet_v10 {
  const char* name;
  ncclResult_t (*init)(ncclDebugLogger_t, ncclProfilerCallback_t);
  ncclResult_t (*devices)(int*);
  ncclResult_t (*getProperties)(int, struct ncclNetProperties_v9*);
  ncclResult_t (*listen)(int, void*, void**);
  ncclResult_t (*connect)(int, struct ncclNetCommConfig_v10*, void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*accept)(void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*regMr)(void*, void*, size_t, int, void**);
  ncclResult_t (*regMrDmaBuf)(void*, void*, size_t, int, uint64_t, int, void**);
  ncclResult_t (*deregMr)(void*, void*);
  ncclResult_t (*isend)(void*, void*, size_t, int, void*, void*, void**);
  ncclResult_t (*irecv)(void*, int, void**, size_t*, int*, void**, void**, void**);
  ncclResult_t (*iflush)(void*, int, void**, int*, void**, void**);
  ncclResult_t (*test)(void*, int*, int*);
  ncclResult_t (*closeSend)(void*);
  ncclResult_t (*closeRecv)(void*);
  ncclResult_t (*closeListen)(void*);
  ncclResult_t (*getDeviceMr)(void*, void*, void**);
  ncclResult_t (*irecvConsumed)(void*, int, void*);
  ncclResult_t (*makeVDevice)(int*, struct ncclNetVDeviceProps_v9*);
} ncclNet_v10_t;
SYMLANE_ASSERT_SIZE(ncclNet_v10, 160);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, init, 8);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, devices, 16);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, getProperties, 24);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, listen, 32);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, connect, 40);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, accept, 48);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, regMr, 56);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, regMrDmaBuf, 64);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, deregMr, 72);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, isend, 80);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, irecv, 88);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, iflush, 96);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, test, 104);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, closeSend, 112);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, closeRecv, 120);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, closeListen, 128);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, getDeviceMr, 136);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, irecvConsumed, 144);
SYMLANE_ASSERT_OFFSET(ncclNet_v10, makeVDevice, 152);

/* What a plug-in exports. No call waits for a peer: `connect`, `accept`, `isend` and `irecv` succeed with a null
 * result until they can do their work, and are then called again. */
typedef struct ncclNet_v11 {
  const char* name;
  ncclResult_t (*init)(void**, uint64_t, struct ncclNetCommConfig_v10*, ncclDebugLogger_t, ncclProfilerCallback_t);
  ncclResult_t (*devices)(int*);
  ncclResult_t (*getProperties)(int, struct ncclNetProperties_v11*);
  ncclResult_t (*listen)(void*, int, void*, void**);
  ncclResult_t (*connect)(void*, int, void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*accept)(void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*regMr)(void*, void*, size_t, int, void**);
  ncclResult_t (*regMrDmaBuf)(void*, void*, size_t, int, uint64_t, int, void**);
  ncclResult_t (*deregMr)(void*, void*);
  ncclResult_t (*isend)(void*, void*, size_t, int, void*, void*, void**);
  ncclResult_t (*irecv)(void*, int, void**, size_t*, int*, void**, void**, void**);
  ncclResult_t (*iflush)(void*, int, void**, int*, void**, void**);
  ncclResult_t (*test)(void*, int*, int*);
  ncclResult_t (*closeSend)(void*);
  ncclResult_t (*closeRecv)(void*);
  ncclResult_t (*closeListen)(void*);
  ncclResult_t (*getDeviceMr)(void*, void*, void**);
  ncclResult_t (*irecvConsumed)(void*, int, void*);
  ncclResult_t (*makeVDevice)(int*, struct ncclNetVDeviceProps_v9*);
  ncclResult_t (*finalize)(void*);
  ncclResult_t (*setNetAttr)(void*, struct ncclNetAttr_v11*);
} ncclNet_v11_t;
SYMLANE_ASSERT_SIZE(ncclNet_v11, 176);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, init, 8);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, devices, 16);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, getProperties, 24);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, listen, 32);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, connect, 40);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, accept, 48);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, regMr, 56);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, regMrDmaBuf, 64);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, deregMr, 72);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, isend, 80);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, irecv, 88);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, iflush, 96);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, test, 104);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, closeSend, 112);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, closeRecv, 120);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, closeListen, 128);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, getDeviceMr, 136);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, irecvConsumed, 144);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, makeVDevice, 152);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, finalize, 160);
SYMLANE_ASSERT_OFFSET(ncclNet_v11, setNetAttr, 168);

/* What a plug-in exports. No call waits for a peer: `connect`, `accept`, `isend` and `irecv` succeed with a null
 * result until they can do their work, and are then called again. */
typedef struct ncclNet_v12 {
  const char* name;
  ncclResult_t (*init)(void**, uint64_t, struct ncclNetCommConfig_v10*, ncclDebugLogger_t, ncclProfilerCallback_t);
  ncclResult_t (*devices)(int*);
  ncclResult_t (*getProperties)(int, struct ncclNetProperties_v12*);
  ncclResult_t (*listen)(void*, int, void*, void**);
  ncclResult_t (*connect)(void*, int, void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*accept)(void*, void**, struct ncclNetDeviceHandle_v7**);
  ncclResult_t (*regMr)(void*, void*, size_t, int, void**);
  ncclResult_t (*regMrDmaBuf)(void*, void*, size_t, int, uint64_t, int, void**);
  ncclResult_t (*deregMr)(void*, void*);
  ncclResult_t (*isend)(void*, void*, size_t, int, void*, void*, void**);
  ncclResult_t (*irecv)(void*, int, void**, size_t*, int*, void**, void**, void**);
  ncclResult_t (*iflush)(void*, int, void**, int*, void**, void**);
  ncclResult_t (*test)(void*, int*, int*);
  ncclResult_t (*closeSend)(void*);
  ncclResult_t (*closeRecv)(void*);
  ncclResult_t (*closeListen)(void*);
  ncclResult_t (*getDeviceMr)(void*, void*, void**);
  ncclResult_t (*irecvConsumed)(void*, int, void*);
  ncclResult_t (*makeVDevice)(int*, struct ncclNetVDeviceProps_v12*);
  ncclResult_t (*finalize)(void*);
  ncclResult_t (*setNetAttr)(void*, struct ncclNetAttr_v11*);
} ncclNet_v12_t;
SYMLANE_ASSERT_SIZE(ncclNet_v12, 176);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, name, 0);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, init, 8);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, devices, 16);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, getProperties, 24);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, listen, 32);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, connect, 40);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, accept, 48);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, regMr, 56);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, regMrDmaBuf, 64);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, deregMr, 72);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, isend, 80);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, irecv, 88);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, iflush, 96);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, test, 104);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, closeSend, 112);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, closeRecv, 120);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, closeListen, 128);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, getDeviceMr, 136);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, irecvConsumed, 144);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, makeVDevice, 152);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, finalize, 160);
SYMLANE_ASSERT_OFFSET(ncclNet_v12, setNetAttr, 168);
