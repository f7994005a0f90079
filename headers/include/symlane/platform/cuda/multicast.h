// multicast.h with the `multimem` instructions.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

// NOLINTBEGIN(bugprone-branch-clone): it takes any two asm statements for the same
namespace symlane::platform {

constexpr bool kMulticast = true;

// The fp8 forms exist only in code built for one chip or family, such as sm_100a or sm_100f.
#if defined(__CUDA_ARCH_FAMILY_SPECIFIC__) && __CUDA_ARCH__ >= 1000
constexpr bool kMulticastSumsFp8 = true;
#else
constexpr bool kMulticastSumsFp8 = false;
#endif

template <typename T>
constexpr bool kMulticastSums = (std::is_integral<T>::value && (sizeof(T) == 4 || sizeof(T) == 8)) ||
                                kIsOneOf<T, float, double, __half, __nv_bfloat16> ||
                                (kMulticastSumsFp8 && kIsOneOf<T, __nv_fp8_e4m3, __nv_fp8_e5m2>);

#define SYMLANE_PTX_SUM(type, r, sum) \
  asm volatile("multimem.ld_reduce.relaxed.sys.global.add" type " %0, [%1];" : "=" r(sum) : "l"(address) : "memory")
#define SYMLANE_PTX_SUM4(accumulator, type, r, sums)                                                         \
  asm volatile("multimem.ld_reduce.relaxed.sys.global.add" accumulator ".v4" type " {%0, %1, %2, %3}, [%4];" \
               : "=" r((sums)[0]), "=" r((sums)[1]), "=" r((sums)[2]), "=" r((sums)[3])                      \
               : "l"(address)                                                                                \
               : "memory")

// The sums of the narrow elements in one or four aligned words.
template <typename T, int count>
SYMLANE_DEVICE void multicastSumWords(uintptr_t address, uint32_t (&sums)[count]) {
#define SYMLANE_PTX_SUM_WORDS(accumulator, type)     \
  if constexpr (count == 4) {                        \
    SYMLANE_PTX_SUM4(accumulator, type, "r", sums);  \
  } else {                                           \
    SYMLANE_PTX_SUM(accumulator type, "r", sums[0]); \
  }
  if constexpr (std::is_same<T, __half>::value) {
    SYMLANE_PTX_SUM_WORDS(".acc::f32", ".f16x2")
  } else if constexpr (std::is_same<T, __nv_bfloat16>::value) {
    SYMLANE_PTX_SUM_WORDS(".acc::f32", ".bf16x2")
  } else if constexpr (std::is_same<T, __nv_fp8_e4m3>::value) {
    SYMLANE_PTX_SUM_WORDS(".acc::f16", ".e4m3x4")
  } else {
    SYMLANE_PTX_SUM_WORDS(".acc::f16", ".e5m2x4")
  }
#undef SYMLANE_PTX_SUM_WORDS
}

template <typename T, typename Unit>
SYMLANE_DEVICE Unit multicastSum(uintptr_t address) {
  Unit sum;
  if constexpr (std::is_same<Unit, Vector>::value) {
    if constexpr (sizeof(T) < 4) {
      multicastSumWords<T>(address, sum.words);
    } else {
      // Of the wide types, only float has a vector form.
      T sums[sizeof sum / sizeof(T)];
      if constexpr (std::is_same<T, float>::value) {
        SYMLANE_PTX_SUM4("", ".f32", "f", sums);
      } else {
        SYMLANE_UNROLL
        for (size_t i = 0; i < sizeof sum / sizeof(T); i++) sums[i] = multicastSum<T, T>(address + i * sizeof(T));
      }
      memcpy(&sum, sums, sizeof sum);
    }
  } else if constexpr (sizeof(T) < 4) {
    // The narrowest load is a word, which lies in the element's page.
    uint32_t word[1];
    multicastSumWords<T>(address - address % 4, word);
    word[0] >>= address % 4 * 8;
    memcpy(static_cast<void*>(&sum), word, sizeof sum);
  } else if constexpr (std::is_same<T, float>::value) {
    SYMLANE_PTX_SUM(".f32", "f", sum);
  } else if constexpr (std::is_same<T, double>::value) {
    SYMLANE_PTX_SUM(".f64", "d", sum);
  } else if constexpr (sizeof(T) == 4) {
    SYMLANE_PTX_SUM(".u32", "r", sum);
  } else {
    SYMLANE_PTX_SUM(".u64", "l", sum);
  }
  return sum;
}

#undef SYMLANE_PTX_SUM4
#undef SYMLANE_PTX_SUM

template <typename Unit>
SYMLANE_DEVICE void multicastStore(uintptr_t address, const Unit& value) {
  if constexpr (std::is_same<Unit, Vector>::value) {
    asm volatile("multimem.st.global.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(value.words[0]),
                 "r"(value.words[1]), "r"(value.words[2]), "r"(value.words[3])
                 : "memory");
  } else {
    using Piece =
        std::conditional_t<alignof(Unit) >= 4, uint32_t, std::conditional_t<alignof(Unit) == 2, uint16_t, uint8_t>>;
    Piece pieces[sizeof value / sizeof(Piece)];
    memcpy(pieces, static_cast<const void*>(&value), sizeof value);
    SYMLANE_UNROLL
    for (const uint32_t piece : pieces) {
      if constexpr (sizeof(Piece) == 4) {
        asm volatile("multimem.st.global.b32 [%0], %1;" ::"l"(address), "r"(piece) : "memory");
      } else {
        // No store is narrower than a word. Clearing and setting bits atomically leaves the neighbours as they are.
        const uint32_t shift = address % 4 * 8, others = ~(uint32_t{static_cast<Piece>(~0U)} << shift);
        asm volatile(
            "multimem.red.relaxed.sys.global.and.b32 [%0], %1;\n\t"
            "multimem.red.relaxed.sys.global.or.b32 [%0], %2;" ::"l"(address - address % 4),
            "r"(others), "r"(piece << shift)
            : "memory");
      }
      address += sizeof(Piece);
    }
  }
}

template <typename Word>
SYMLANE_DEVICE void multicastSignal(uintptr_t address, Word value) {
  if constexpr (sizeof value == 4) {
    asm volatile("multimem.st.relaxed.sys.global.b32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
  } else {
    asm volatile("multimem.st.relaxed.sys.global.b64 [%0], %1;" ::"l"(address), "l"(value) : "memory");
  }
}

SYMLANE_DEVICE void aliasFence() { asm volatile("fence.proxy.alias;" ::: "memory"); }

}  // namespace symlane::platform
// NOLINTEND(bugprone-branch-clone)
