/* What the generated headers are written in. Valid C. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <symlane/platform/select.h>

#ifdef __cplusplus
#define SYMLANE_EXTERN_C extern "C"
#define SYMLANE_ASSERT_LAYOUT(same) static_assert(same, "this compiler's layout differs from the library's")
#else
#define SYMLANE_EXTERN_C extern
#define SYMLANE_ASSERT_LAYOUT(same) \
  __extension__ _Static_assert(same, "this compiler's layout differs from the library's")
#endif

#define SYMLANE_ASSERT_SIZE(tag, bytes) SYMLANE_ASSERT_LAYOUT(sizeof(struct tag) == (bytes))
#define SYMLANE_ASSERT_OFFSET(tag, field, bytes) SYMLANE_ASSERT_LAYOUT(offsetof(struct tag, field) == (bytes))

/* The library exports no NCCL name, so that it can share a process with NCCL or RCCL. */
#define SYMLANE_SYMBOL(name) __asm__("symlane_" #name)
#define SYMLANE_PLATFORM_SYMBOL(name) __asm__("symlane_" SYMLANE_PLATFORM_NAME "_" #name)
