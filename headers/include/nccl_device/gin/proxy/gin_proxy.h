// The proxy back end has no calls of its own: ncclGin reaches it.
#pragma once

#include <nccl_device/gin.h>
