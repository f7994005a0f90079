/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>

/* The most operations that a stream is given at once. */
#define SYMLANE_LAUNCH_FLAG_OPS 128

/* A write, which follows all of the stream's earlier work, or a wait. */
typedef struct symlaneFlagOp {
  uint64_t* flag;
  uint32_t value;
  /* Nonzero to wait until the flag is at least `value`. */
  uint32_t waits;
} symlaneFlagOp_t;
SYMLANE_ASSERT_SIZE(symlaneFlagOp, 16);
SYMLANE_ASSERT_OFFSET(symlaneFlagOp, flag, 0);
SYMLANE_ASSERT_OFFSET(symlaneFlagOp, value, 8);
SYMLANE_ASSERT_OFFSET(symlaneFlagOp, waits, 12);

/* The argument of the kernel that does them where streams cannot. */
typedef struct symlaneFlagLaunch {
  uint64_t nOps;
  struct symlaneFlagOp ops[128];
} symlaneFlagLaunch_t;
SYMLANE_ASSERT_SIZE(symlaneFlagLaunch, 2056);
SYMLANE_ASSERT_OFFSET(symlaneFlagLaunch, nOps, 0);
SYMLANE_ASSERT_OFFSET(symlaneFlagLaunch, ops, 8);
