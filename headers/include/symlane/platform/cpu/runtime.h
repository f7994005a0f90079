// The HIP device language on the CPU, and the launch of kernels. A block is an OS thread, and its lanes are fibers
// that switch at barriers, warp operations, atomics, fences and waits.
#pragma once

#include <symlane/platform/cpu/atomics.h>
#include <symlane/platform/cpu/conversions.h>
#include <symlane/platform/cpu/float_casts.h>
#include <symlane/platform/cpu/intrinsics.h>
#include <symlane/platform/cpu/language.h>
#include <symlane/platform/cpu/launch.h>
#include <symlane/platform/cpu/launch_by_address.h>
#include <symlane/platform/cpu/warp.h>
