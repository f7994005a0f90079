// What host and device code share of GIN.
#pragma once

#include <nccl_device/core.h>
#include <nccl_device/net_device.h>

// Who else uses a context at the same time. Every context here is safe for the whole GPU, so this is only a hint.
enum ncclGinResourceSharingMode : uint8_t {
  NCCL_GIN_RESOURCE_SHARING_GPU = 0,
  NCCL_GIN_RESOURCE_SHARING_CTA = 1,
  NCCL_GIN_RESOURCE_SHARING_THREAD = 2,
};

// What a call may skip or put off. Code that passes these stays right when the call does neither.
enum ncclGinOptFlags {
  ncclGinOptFlagsDefault = 0,
  // The caller knows that the queue has room.
  ncclGinOptFlagsMaySkipCreditCheck = 1,
  // The request may be held until the next one without this flag.
  ncclGinOptFlagsAggregateRequests = 2,
};
