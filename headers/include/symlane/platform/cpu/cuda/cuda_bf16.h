/* CUDA's name for this part of the CPU platform. */
#pragma once

#include <symlane/platform/cpu/bf16.h>
#include <symlane/platform/cpu/fp16.h>
