/* CUDA's name for this part of the CPU platform. */
#pragma once

#include <hip/hip_runtime.h>
#include <symlane/platform/cpu/cuda/cuda_runtime_api.h>
