/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <symlane/abi/watch.h>

struct symlaneGdakiQueue;
struct symlaneGdakiRegion;
struct symlaneGdakiSlot;
struct symlaneMlx5Completion;
struct symlaneMlx5Entry;
struct symlaneWatch;

#define SYMLANE_MLX5_OPCODE_WRITE 8
#define SYMLANE_MLX5_OPCODE_READ 16
#define SYMLANE_MLX5_OPCODE_COMPARE_AND_SWAP 17
#define SYMLANE_MLX5_OPCODE_ADD 18
/* Flags: ask for a completion; start only after earlier reads and adds are complete. */
#define SYMLANE_MLX5_WANTS_COMPLETION 8
#define SYMLANE_MLX5_FENCE 128
/* In a data segment's size: the bytes themselves follow. */
#define SYMLANE_MLX5_INLINE 0x80000000u
/* The high half of a completion's last byte. Any other kind is an error. */
#define SYMLANE_MLX5_COMPLETION_SUCCESS 0
#define SYMLANE_MLX5_COMPLETION_UNWRITTEN 15
/* A completion queue's record counts in these low bits. */
#define SYMLANE_MLX5_COMPLETION_COUNT_MASK 16777215

/* The kernel was compiled without `SYMLANE_GDAKI`. */
#define SYMLANE_GDAKI_NOT_BUILT_IN 1

/* A local range. In an add, the first of an entry's two holds the addend instead. */
typedef struct symlaneMlx5Segment {
  uint32_t bytes;
  uint32_t key;
  uint64_t address;
} symlaneMlx5Segment_t;
SYMLANE_ASSERT_SIZE(symlaneMlx5Segment, 16);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Segment, bytes, 0);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Segment, key, 4);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Segment, address, 8);

/* A work request. Every field is big-endian, and the first 8 bytes are also what rings the doorbell. */
typedef struct symlaneMlx5Entry {
  /* The position's low 16 bits, above the opcode's 8. */
  uint32_t indexOpcode;
  /* The queue pair's number, above 8 bits that count the entry's 16-byte segments. */
  uint32_t pairSegments;
  uint32_t flags;
  uint32_t immediate;
  uint64_t remoteAddress;
  uint32_t remoteKey;
  uint32_t reserved;
  struct symlaneMlx5Segment data[2];
} symlaneMlx5Entry_t;
SYMLANE_ASSERT_SIZE(symlaneMlx5Entry, 64);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Entry, indexOpcode, 0);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Entry, pairSegments, 4);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Entry, flags, 8);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Entry, immediate, 12);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Entry, remoteAddress, 16);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Entry, remoteKey, 24);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Entry, reserved, 28);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Entry, data, 32);

/* A completion. Its last word, big-endian, has the entry's index in its top 16 bits, the kind in bits 4 to 7 and
 * the lap in bit 0. */
typedef struct symlaneMlx5Completion {
  uint8_t unused[54];
  uint8_t vendorSyndrome;
  uint8_t syndrome;
  uint32_t opcodePair;
  uint32_t indexKindLap;
} symlaneMlx5Completion_t;
SYMLANE_ASSERT_SIZE(symlaneMlx5Completion, 64);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Completion, unused, 0);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Completion, vendorSyndrome, 54);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Completion, syndrome, 55);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Completion, opcodePair, 56);
SYMLANE_ASSERT_OFFSET(symlaneMlx5Completion, indexKindLap, 60);

/* A window on one rank, as NICs know it. `symlaneWindowGin::gdaki` points to one for each rank. */
typedef struct symlaneGdakiRegion {
  uint64_t address;
  uint32_t localKey;
  uint32_t remoteKey;
} symlaneGdakiRegion_t;
SYMLANE_ASSERT_SIZE(symlaneGdakiRegion, 16);
SYMLANE_ASSERT_OFFSET(symlaneGdakiRegion, address, 0);
SYMLANE_ASSERT_OFFSET(symlaneGdakiRegion, localKey, 8);
SYMLANE_ASSERT_OFFSET(symlaneGdakiRegion, remoteKey, 12);

/* What kernels remember of an entry. */
typedef struct symlaneGdakiSlot {
  /* The low bits of the entry's position plus one, once it is filled. */
  uint32_t ready;
  /* One more than the counter to increment when it is complete, or zero. */
  uint32_t counter;
} symlaneGdakiSlot_t;
SYMLANE_ASSERT_SIZE(symlaneGdakiSlot, 8);
SYMLANE_ASSERT_OFFSET(symlaneGdakiSlot, ready, 0);
SYMLANE_ASSERT_OFFSET(symlaneGdakiSlot, counter, 4);

/* One queue pair. The rings and records are in pinned host memory, and this and the slots are on the device. */
typedef struct symlaneGdakiQueue {
  /* Null for a peer that was not connected. */
  struct symlaneMlx5Entry* entries;
  uint32_t* entryRecord;
  struct symlaneMlx5Completion* completions;
  uint32_t* completionRecord;
  /* Null where the GPU cannot map it: a host thread then watches `entryRecord` and rings. */
  uint64_t* doorbell;
  struct symlaneGdakiSlot* slots;
  uint32_t pairNumber;
  uint32_t entryMask;
  uint32_t completionShift;
  /* One less than the number of slots, which is how many entries may be incomplete. */
  uint32_t slotMask;
  uint64_t tail;
  uint64_t rung;
  uint64_t done;
  /* The position after an entry whose completion proves that earlier puts are in the peer's memory. */
  uint64_t provenEnd;
  /* How many gets were posted, and how many of those have an entry behind them that proves their landing. */
  uint32_t gets;
  uint32_t provenGets;
  uint32_t completionsRead;
  uint32_t ringing;
  uint32_t reaping;
  uint32_t unused[3];
} symlaneGdakiQueue_t;
SYMLANE_ASSERT_SIZE(symlaneGdakiQueue, 128);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, entries, 0);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, entryRecord, 8);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, completions, 16);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, completionRecord, 24);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, doorbell, 32);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, slots, 40);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, pairNumber, 48);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, entryMask, 52);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, completionShift, 56);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, slotMask, 60);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, tail, 64);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, rung, 72);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, done, 80);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, provenEnd, 88);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, gets, 96);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, provenGets, 100);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, completionsRead, 104);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, ringing, 108);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, reaping, 112);
SYMLANE_ASSERT_OFFSET(symlaneGdakiQueue, unused, 116);

/* What `symlaneDevGin::gdaki` points to. */
typedef struct symlaneGdakiNic {
  /* `lanes` queues for each rank. Context c uses the lane c modulo `lanes`, which is a power of two. */
  struct symlaneGdakiQueue* queues;
  /* The resource window, with the offsets in it of the signals and of a word whose value does not matter. */
  struct symlaneGdakiRegion* resources;
  uint64_t signals;
  uint64_t scratch;
  uint64_t* counters;
  struct symlaneWatch* watch;
  /* In host memory: a kernel that names a rank it has no queue for leaves it here, with bit 32 set. Or it
   * leaves `SYMLANE_GDAKI_NOT_BUILT_IN`. */
  uint64_t* complaint;
  /* The most bytes in one entry are 1 << this. */
  uint32_t pieceShift;
  uint32_t rank;
  uint32_t ranks;
  uint32_t lanes;
} symlaneGdakiNic_t;
SYMLANE_ASSERT_SIZE(symlaneGdakiNic, 72);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, queues, 0);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, resources, 8);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, signals, 16);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, scratch, 24);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, counters, 32);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, watch, 40);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, complaint, 48);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, pieceShift, 56);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, rank, 60);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, ranks, 64);
SYMLANE_ASSERT_OFFSET(symlaneGdakiNic, lanes, 68);
