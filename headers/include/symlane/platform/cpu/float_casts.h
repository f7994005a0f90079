// A GPU saturates the cast of a float that is out of an integer's range. clang++ is told to do the same. g++ cannot be,
// so `symlane cc` has it call this at such a cast, and the kernel fails where it would have gone on with another value.
#pragma once

#include <stdio.h>

#include <symlane/platform/cpu/language.h>

#if defined(SYMLANE_CPU_CHECKS_CASTS)
extern "C" __attribute__((weak, used, visibility("hidden"))) void __ubsan_handle_float_cast_overflow(void* cast,
                                                                                                     void*) {
  // Host code is the same here as beside a GPU.
  if (!symlane_cpu_in_kernel()) return;
  struct Place {
    const char* file;
    uint32_t line;
  };
  const auto* place = static_cast<const Place*>(cast);
  char reason[512];
  snprintf(reason, sizeof reason,
           "%s:%u casts a float that is out of the integer's range, which saturates on a GPU but not here; "
           "clamp it, use __float2int_rz or its kin, or build with CXX=clang++",
           place->file, place->line);
  symlane::cpu::trap(reason);
}
#endif
