// IEEE half precision on the CPU.
#pragma once

#include <symlane/platform/cpu/float16.h>

namespace symlane::cpu {
using HalfFormat = FloatFormat<5, 10, Specials::Ieee>;
}

using __half = symlane::cpu::Float16<symlane::cpu::HalfFormat>;
using __half2 = symlane::cpu::Float16x2<symlane::cpu::HalfFormat>;
using __half_raw = symlane::cpu::Raw16<symlane::cpu::HalfFormat>;
using half = __half;
using half2 = __half2;

SYMLANE_FLOAT16_INTRINSICS(__half, __half2)
SYMLANE_FLOAT16_CONVERSIONS(__half, __half2, half, halves)
