// Vector accesses to global memory that tell the L2 cache, where that helps, of a sweep far larger than it is.
#pragma once

#include <symlane/platform/platform.h>

namespace symlane::platform {

// In the last two, one side is a small buffer that is used over and over, and the other passes through once.
enum class Traffic : uint8_t { kOrdinary, kSweep, kIntoStaging, kOutOfStaging };

// A vector that is aligned only to its words.
SYMLANE_DEVICE Vector loadWords(const char* from) {
  Vector v;
  SYMLANE_UNROLL
  for (size_t i = 0; i < 4; i++) __builtin_memcpy(&v.words[i], __builtin_assume_aligned(from + 4 * i, 4), 4);
  return v;
}

#if defined(SYMLANE_PLATFORM_CUDA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900

constexpr bool kHasCacheHints = true;

// `bytes` is how much the whole grid reads or writes, over all ranges. Less may still be cached when it is next read.
SYMLANE_DEVICE bool outgrowsCache(size_t bytes) { return bytes >= size_t{48} << 20; }

class CacheHints {
 public:
  SYMLANE_DEVICE explicit CacheHints(Traffic traffic) {
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(loads_));
    stores_ = loads_;
    // In a sweep, memory is 1 to 2% quicker when written lines leave the cache ahead of those that were read.
    if (traffic == Traffic::kSweep) asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(loads_));
    if (traffic == Traffic::kIntoStaging) {
      asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(loads_));
    } else if (traffic != Traffic::kOrdinary) {
      asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(stores_));
    }
  }

  SYMLANE_DEVICE Vector load(const void* from) const {
    Vector v;
    asm volatile("ld.global.L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(v.words[0]), "=r"(v.words[1]), "=r"(v.words[2]), "=r"(v.words[3])
                 : "l"(__cvta_generic_to_global(from)), "l"(loads_)
                 : "memory");
    return v;
  }

  SYMLANE_DEVICE Vector loadWords(const char* from) const {
    Vector v;
    SYMLANE_UNROLL
    for (size_t i = 0; i < 4; i++) {
      asm volatile("ld.global.L2::cache_hint.b32 %0, [%1], %2;"
                   : "=r"(v.words[i])
                   : "l"(__cvta_generic_to_global(from + 4 * i)), "l"(loads_)
                   : "memory");
    }
    return v;
  }

  SYMLANE_DEVICE void store(void* to, const Vector& v) const {
    asm volatile("st.global.L2::cache_hint.v4.b32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(__cvta_generic_to_global(to)),
                 "r"(v.words[0]), "r"(v.words[1]), "r"(v.words[2]), "r"(v.words[3]), "l"(stores_)
                 : "memory");
  }

 private:
  uint64_t loads_, stores_;
};

#else

constexpr bool kHasCacheHints = false;

SYMLANE_DEVICE bool outgrowsCache(size_t /*bytes*/) { return false; }

struct CacheHints {
  SYMLANE_DEVICE explicit CacheHints(Traffic /*traffic*/) {}
  SYMLANE_DEVICE static Vector load(const void* from) { return loadVector(from); }
  SYMLANE_DEVICE static Vector loadWords(const char* from) { return platform::loadWords(from); }
  SYMLANE_DEVICE static void store(void* to, const Vector& v) { storeVector(to, v); }
};

#endif

}  // namespace symlane::platform
