/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <symlane/abi/collectives.h>

/* The most puts, and the most waits, of one launch. That keeps its arguments under 4 KiB. */
#define SYMLANE_LAUNCH_PUTS 56
#define SYMLANE_LAUNCH_WAITS 256
/* Blocks take turns at pieces of this size. */
#define SYMLANE_PUT_PIECE_BYTES 65536

/* The counts of one signal between this rank and one peer. Over the network a GIN signal stands for the first
 * three. */
typedef struct symlaneSignalCounts {
  /* The peer's `sent`. */
  uint64_t arrived;
  /* How many signals to the peer have their number, and how many of those have been stored there. */
  uint64_t numbered;
  uint64_t sent;
  /* How many of the peer's signals have been waited for. */
  uint64_t awaited;
} symlaneSignalCounts_t;
SYMLANE_ASSERT_SIZE(symlaneSignalCounts, 32);
SYMLANE_ASSERT_OFFSET(symlaneSignalCounts, arrived, 0);
SYMLANE_ASSERT_OFFSET(symlaneSignalCounts, numbered, 8);
SYMLANE_ASSERT_OFFSET(symlaneSignalCounts, sent, 16);
SYMLANE_ASSERT_OFFSET(symlaneSignalCounts, awaited, 24);

/* Its buffer is a unit that holds the lock on the staging, two halves of staging, and then the counts. Those and
 * the GIN signals have a row for each slot, and in it an entry for each rank. */
typedef struct symlaneOneSidedHandle {
  ncclDevResourceHandle bufHandle;
  uint32_t signal0;
  /* The size of a half. */
  uint64_t stagingBytes;
} symlaneOneSidedHandle_t;
SYMLANE_ASSERT_SIZE(symlaneOneSidedHandle, 16);
SYMLANE_ASSERT_OFFSET(symlaneOneSidedHandle, bufHandle, 0);
SYMLANE_ASSERT_OFFSET(symlaneOneSidedHandle, signal0, 4);
SYMLANE_ASSERT_OFFSET(symlaneOneSidedHandle, stagingBytes, 8);

/* One put with its signal. */
typedef struct symlanePut {
  /* Its window is only for the network, which reads a source that has none through the staging. */
  struct symlaneOperand source;
  /* Its address is null if the peer's memory is not mapped. */
  struct symlaneOperand target;
  uint64_t bytes;
  int peer;
  /* The context times the signals of each, plus the signal. */
  uint32_t slot;
} symlanePut_t;
SYMLANE_ASSERT_SIZE(symlanePut, 64);
SYMLANE_ASSERT_OFFSET(symlanePut, source, 0);
SYMLANE_ASSERT_OFFSET(symlanePut, target, 24);
SYMLANE_ASSERT_OFFSET(symlanePut, bytes, 48);
SYMLANE_ASSERT_OFFSET(symlanePut, peer, 56);
SYMLANE_ASSERT_OFFSET(symlanePut, slot, 60);

/* The argument of the kernel for puts. */
typedef struct symlanePutLaunch {
  struct ncclDevComm comm;
  struct symlaneOneSidedHandle handle;
  uint32_t nPuts;
  /* Whether it copies to mapped peers, and whether it does the rest. Only a grid of one block does the rest. */
  uint16_t copies;
  uint16_t signals;
  struct symlanePut puts[56];
} symlanePutLaunch_t;
SYMLANE_ASSERT_SIZE(symlanePutLaunch, 3968);
SYMLANE_ASSERT_OFFSET(symlanePutLaunch, comm, 0);
SYMLANE_ASSERT_OFFSET(symlanePutLaunch, handle, 360);
SYMLANE_ASSERT_OFFSET(symlanePutLaunch, nPuts, 376);
SYMLANE_ASSERT_OFFSET(symlanePutLaunch, copies, 380);
SYMLANE_ASSERT_OFFSET(symlanePutLaunch, signals, 382);
SYMLANE_ASSERT_OFFSET(symlanePutLaunch, puts, 384);

/* A wait for `count` more signals. */
typedef struct symlaneSignalWait {
  uint32_t count;
  int peer;
  uint32_t slot;
} symlaneSignalWait_t;
SYMLANE_ASSERT_SIZE(symlaneSignalWait, 12);
SYMLANE_ASSERT_OFFSET(symlaneSignalWait, count, 0);
SYMLANE_ASSERT_OFFSET(symlaneSignalWait, peer, 4);
SYMLANE_ASSERT_OFFSET(symlaneSignalWait, slot, 8);

/* The argument of the kernel for waits. */
typedef struct symlaneWaitLaunch {
  struct ncclDevComm comm;
  struct symlaneOneSidedHandle handle;
  uint64_t nWaits;
  struct symlaneSignalWait waits[256];
} symlaneWaitLaunch_t;
SYMLANE_ASSERT_SIZE(symlaneWaitLaunch, 3456);
SYMLANE_ASSERT_OFFSET(symlaneWaitLaunch, comm, 0);
SYMLANE_ASSERT_OFFSET(symlaneWaitLaunch, handle, 360);
SYMLANE_ASSERT_OFFSET(symlaneWaitLaunch, nWaits, 376);
SYMLANE_ASSERT_OFFSET(symlaneWaitLaunch, waits, 384);
