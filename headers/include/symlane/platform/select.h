/* Defines exactly one of SYMLANE_PLATFORM_HIP, SYMLANE_PLATFORM_CUDA and SYMLANE_PLATFORM_CPU. Valid C.
 *
 * A definition on the command line wins. Otherwise the compiler decides, and for a plain host compiler the vendor
 * headers on the include path do, so that the host files of a GPU program agree with its kernels. */
#pragma once

#if defined(SYMLANE_PLATFORM_HIP) + defined(SYMLANE_PLATFORM_CUDA) + defined(SYMLANE_PLATFORM_CPU) > 1
#error "Define at most one of SYMLANE_PLATFORM_HIP, SYMLANE_PLATFORM_CUDA and SYMLANE_PLATFORM_CPU."
#elif defined(SYMLANE_PLATFORM_HIP) || defined(SYMLANE_PLATFORM_CUDA) || defined(SYMLANE_PLATFORM_CPU)
#elif defined(__HIP__)
#define SYMLANE_PLATFORM_HIP 1
#elif defined(__CUDACC__)
#define SYMLANE_PLATFORM_CUDA 1
#elif defined(__HIP_PLATFORM_AMD__)
#define SYMLANE_PLATFORM_HIP 1
#elif __has_include(<cuda_runtime.h>) && __has_include(<crt/host_config.h>)
#define SYMLANE_PLATFORM_CUDA 1
#else
#define SYMLANE_PLATFORM_CPU 1
#endif

#if defined(SYMLANE_PLATFORM_HIP)
#define SYMLANE_PLATFORM_NAME "hip"
#elif defined(SYMLANE_PLATFORM_CUDA)
#define SYMLANE_PLATFORM_NAME "cuda"
#else
#define SYMLANE_PLATFORM_NAME "cpu"
#endif

/* Whether this compiler can build kernels. A plain host compiler sees only the host half of a GPU platform. */
#if defined(__cplusplus) && (defined(SYMLANE_PLATFORM_CPU) || defined(__HIP__) || defined(__CUDACC__))
#define SYMLANE_DEVICE_CODE 1
#else
#define SYMLANE_DEVICE_CODE 0
#endif

/* The headers use some syntax of C++17, and none of its library. Every GPU compiler takes that in C++14 too. */
#if defined(__cplusplus) && __cplusplus < 201703L
#if defined(__clang__) || __GNUC__ >= 12
#pragma GCC diagnostic ignored "-Wc++17-extensions"
#endif
#if defined(__NVCC__)
#pragma nv_diag_suppress 2912, 2918, 3356
#endif
#endif
