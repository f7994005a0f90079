/* The interface of a network plug-in, as NCCL and RCCL define it, in versions 6 to 12. Valid C.
 *
 * A plug-in is a shared library that exports a table such as `ncclNet_v12_t ncclNetPlugin_v12`. The layouts are in
 * <symlane/abi/net_plugin.h>, each under the first version that had it. This file adds their later names. */
#pragma once

#include <nccl.h>
#include <symlane/abi/net_plugin.h>

typedef enum ncclNetDeviceType ncclNetDeviceType;
typedef char ncclNetHandle_t[NCCL_NET_HANDLE_MAXSIZE];

typedef ncclNetDeviceHandle_v7_t ncclNetDeviceHandle_v8_t, ncclNetDeviceHandle_v9_t, ncclNetDeviceHandle_v10_t,
    ncclNetDeviceHandle_v11_t, ncclNetDeviceHandle_v12_t, ncclNetDeviceHandle_t;
typedef ncclNetVDeviceProps_v9_t ncclNetVDeviceProps_v10_t, ncclNetVDeviceProps_v11_t;
typedef ncclNetProperties_v9_t ncclNetProperties_v10_t;
typedef ncclNetCommConfig_v10_t ncclNetCommConfig_v11_t, ncclNetCommConfig_v12_t, ncclNetCommConfig_t;
typedef ncclNetCommAttr_v11_t ncclNetCommAttr_v12_t;
typedef ncclNetAttr_v11_t ncclNetAttr_v12_t, ncclNetAttr_t;

typedef ncclNet_v12_t ncclNet_t;
typedef ncclNetProperties_v12_t ncclNetProperties_t;
typedef ncclNetVDeviceProps_v12_t ncclNetVDeviceProps_t;

#define NCCL_NET_MAX_DEVS_PER_NIC NCCL_NET_MAX_DEVS_PER_NIC_V12
#define NCCL_NET_PLUGIN_SYMBOL ncclNetPlugin_v12
