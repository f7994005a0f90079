/* CUDA's name for this part of the CPU platform. */
#pragma once

#include <symlane/platform/cpu/language.h>
