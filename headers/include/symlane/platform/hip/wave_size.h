// HIP 6's headers use a macro that clang 22 no longer defines. The kernel builder includes this file ahead of them, so
// that the two work together. symlane itself does not use the macro.
#pragma once

// Clang 19 to 21 warn at any mention of it, even one that is not evaluated.
#if defined(__clang_major__) && __clang_major__ >= 22
#if defined(__AMDGCN_WAVEFRONT_SIZE)
#elif defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__) && !defined(__GFX8__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
