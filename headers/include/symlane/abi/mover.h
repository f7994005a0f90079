/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>

struct symlaneMover;
struct symlaneMoverHost;

/* Waiting kernels poll the first queue, and look at the others when the host asks. */
#define SYMLANE_MOVER_QUEUES 48
#define SYMLANE_MOVER_DEPTH 2048
/* The most threads in a block of the mover kernel. */
#define SYMLANE_MOVER_THREADS 512
/* How many launches of that kernel can run side by side. */
#define SYMLANE_MOVER_LAUNCHES 4
/* The longest copy that a waiting kernel makes without being asked. */
#define SYMLANE_MOVER_SMALL_BYTES 2048
/* A job is two words, each with its position's lap bit on top. The first holds, from bit 0 up: the target's
 * address, the kind, whether it follows all earlier jobs, and the operand's bits from 63 on. The second holds the
 * rest of the operand. */
#define SYMLANE_MOVER_ADDRESS_BITS 50
#define SYMLANE_MOVER_ORDERED_SHIFT 53
#define SYMLANE_MOVER_OPERAND_SHIFT 54
/* A claim has this bit while it is held. Above that it counts the mover's blocks that want it, for which waiting
 * kernels stand back. Its upper half is the position of the next job. */
#define SYMLANE_MOVER_HELD 1
#define SYMLANE_MOVER_WANTED 2
/* A receipt has this bit if a waiting kernel gave it. */
#define SYMLANE_MOVER_HELPED 65536

/* What a job does, and so what its operand means. From `STORE` on, it first releases all earlier jobs. */
typedef enum {
  /* The source's address, and the bytes above it. */
  symlaneJobCopy = 0,
  /* A value of 4 or of 8 bytes. */
  symlaneJobPut32 = 1,
  symlaneJobPut64 = 2,
  symlaneJobCancelled = 3,
  /* The value to store or to add. */
  symlaneJobStore = 4,
  symlaneJobAdd = 5,
  /* The address of a `symlaneGinAtomic`. */
  symlaneJobAtomic = 6
} symlaneJobKind;

/* The start of the part in pinned host memory. Each queue's jobs follow it, first those at even positions and then
 * those at odd ones, since a GPU's reads of one cache line take turns. Then come each queue's 32-bit receipts:
 * the one at a job's index says how many jobs from there on are done. */
typedef struct symlaneMoverHost {
  /* A bit for each queue whose jobs waiting kernels should do, whatever their size. */
  uint64_t helpWanted;
  uint64_t unused[15];
  /* For each of `launches`, the number of the last that is ending. A cache line apart from what kernels poll. */
  uint32_t ended[4];
  uint32_t unusedToo[28];
} symlaneMoverHost_t;
SYMLANE_ASSERT_SIZE(symlaneMoverHost, 256);
SYMLANE_ASSERT_OFFSET(symlaneMoverHost, helpWanted, 0);
SYMLANE_ASSERT_OFFSET(symlaneMoverHost, unused, 8);
SYMLANE_ASSERT_OFFSET(symlaneMoverHost, ended, 128);
SYMLANE_ASSERT_OFFSET(symlaneMoverHost, unusedToo, 144);

/* The right to do one queue's jobs, on a cache line of its own. */
typedef struct symlaneMoverClaim {
  uint64_t word;
  uint64_t unused[15];
} symlaneMoverClaim_t;
SYMLANE_ASSERT_SIZE(symlaneMoverClaim, 128);
SYMLANE_ASSERT_OFFSET(symlaneMoverClaim, word, 0);
SYMLANE_ASSERT_OFFSET(symlaneMoverClaim, unused, 8);

/* What the blocks of a launch share, so that they end together. */
typedef struct symlaneMoverLaunchState {
  /* Changes whenever one of them has had work. */
  uint32_t activity;
  /* The number of the last launch in which one has ended. */
  uint32_t ended;
  uint32_t unused[30];
} symlaneMoverLaunchState_t;
SYMLANE_ASSERT_SIZE(symlaneMoverLaunchState, 128);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunchState, activity, 0);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunchState, ended, 4);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunchState, unused, 8);

/* The part in device memory. */
typedef struct symlaneMover {
  struct symlaneMoverClaim claims[48];
  struct symlaneMoverLaunchState launches[4];
  struct symlaneMoverHost* host;
} symlaneMover_t;
SYMLANE_ASSERT_SIZE(symlaneMover, 6664);
SYMLANE_ASSERT_OFFSET(symlaneMover, claims, 0);
SYMLANE_ASSERT_OFFSET(symlaneMover, launches, 6144);
SYMLANE_ASSERT_OFFSET(symlaneMover, host, 6656);

/* The argument of the mover kernel, whose block i serves queue `firstQueue + i`. */
typedef struct symlaneMoverLaunch {
  struct symlaneMover* mover;
  uint32_t firstQueue;
  /* Its index in `launches`, and its number there. */
  uint32_t state;
  uint32_t number;
  /* It ends after so many cycles without work, and after so many in all. */
  uint32_t idleCycles;
  uint32_t maxCycles;
  /* Nonzero if waiting for a claim counts as work. A holder in another context cannot run meanwhile. */
  uint32_t awaitsClaims;
} symlaneMoverLaunch_t;
SYMLANE_ASSERT_SIZE(symlaneMoverLaunch, 32);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunch, mover, 0);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunch, firstQueue, 8);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunch, state, 12);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunch, number, 16);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunch, idleCycles, 20);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunch, maxCycles, 24);
SYMLANE_ASSERT_OFFSET(symlaneMoverLaunch, awaitsClaims, 28);
