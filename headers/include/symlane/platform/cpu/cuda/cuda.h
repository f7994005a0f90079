/* Programs include this by habit. The CPU platform has the runtime's calls, and none of the driver's. */
#pragma once

#include <symlane/platform/cpu/cuda/cuda_runtime_api.h>
