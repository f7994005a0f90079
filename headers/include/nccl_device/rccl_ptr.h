// ncclSymPtr, under RCCL's file name.
#pragma once

#include <nccl_device/ptr.h>
