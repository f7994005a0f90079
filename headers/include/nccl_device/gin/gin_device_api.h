// The GIN calls, under the name by which some clients include them.
#pragma once

#include <nccl_device/gin.h>
