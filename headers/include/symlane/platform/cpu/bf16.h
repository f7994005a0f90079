// bfloat16 on the CPU. Both vendors' names mean the same type.
#pragma once

#include <symlane/platform/cpu/float16.h>

namespace symlane::cpu {
using Bfloat16Format = FloatFormat<8, 7, Specials::Ieee>;
}

using __hip_bfloat16 = symlane::cpu::Float16<symlane::cpu::Bfloat16Format>;
using __hip_bfloat162 = symlane::cpu::Float16x2<symlane::cpu::Bfloat16Format>;
using __hip_bfloat16_raw = symlane::cpu::Raw16<symlane::cpu::Bfloat16Format>;
using hip_bfloat16 = __hip_bfloat16;
using __nv_bfloat16 = __hip_bfloat16;
using __nv_bfloat162 = __hip_bfloat162;
using __nv_bfloat16_raw = __hip_bfloat16_raw;
using nv_bfloat16 = __hip_bfloat16;
using nv_bfloat162 = __hip_bfloat162;

SYMLANE_FLOAT16_INTRINSICS(__hip_bfloat16, __hip_bfloat162)
SYMLANE_FLOAT16_CONVERSIONS(__hip_bfloat16, __hip_bfloat162, bfloat16, halves)
