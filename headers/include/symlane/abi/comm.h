/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <symlane/abi/gin.h>
#include <symlane/abi/host_api.h>
#include <symlane/abi/watch.h>

struct symlaneDirectory;
struct symlaneWatch;

/* The most ranks in an LSA team. */
#define SYMLANE_MAX_LSA_SIZE 64
/* The most teams of a communicator that get hardware multicast. Further ones fan out in software. */
#define SYMLANE_MULTICAST_TEAMS 4
/* A resource handle counts in these many bytes. */
#define SYMLANE_RESOURCE_UNIT 128
/* The least `strideShift` of a window. */
#define SYMLANE_MIN_STRIDE_SHIFT 21
/* A software multimem pointer holds its first member's address in these low bits. Above them come the team's
 * size less one, `strideShift` less its least value, and the team's stride, which is never zero. */
#define SYMLANE_ADDRESS_BITS 48
#define SYMLANE_MULTIMEM_SIZE_BITS 6
#define SYMLANE_MULTIMEM_SHIFT_BITS 5
/* The 32-bit words of an LSA barrier are its inbox, one for each member, and then its epoch. This rounds their
 * number up, so that barriers do not share a cache line. */
#define SYMLANE_LSA_BARRIER_WORD_UNIT 32
/* A block of ll_a2a state is a header of this size, which holds its epoch, and two buffers of slots. */
#define SYMLANE_LL_HEADER_BYTES 128
/* An ll_a2a slot is two 8-byte words, each with 4 bytes of data and a tag. */
#define SYMLANE_LL_SLOT_BYTES 16

/* Names a buffer among a device communicator's resources. */
typedef uint32_t ncclDevResourceHandle;

/* Ranks an equal distance apart: member i is world rank `myWorldRank + (i - rank) * stride`. */
typedef struct ncclTeam {
  int nRanks;
  /* The caller's place in the team. */
  int rank;
  int stride;
} ncclTeam_t;
SYMLANE_ASSERT_SIZE(ncclTeam, 12);
SYMLANE_ASSERT_OFFSET(ncclTeam, nRanks, 0);
SYMLANE_ASSERT_OFFSET(ncclTeam, rank, 4);
SYMLANE_ASSERT_OFFSET(ncclTeam, stride, 8);

/* A pool of LSA barriers. */
typedef struct ncclLsaBarrierHandle {
  ncclDevResourceHandle bufHandle;
  int nBarriers;
  /* The size of the team that the pool was made for. */
  int nRanks;
} ncclLsaBarrierHandle_t;
SYMLANE_ASSERT_SIZE(ncclLsaBarrierHandle, 12);
SYMLANE_ASSERT_OFFSET(ncclLsaBarrierHandle, bufHandle, 0);
SYMLANE_ASSERT_OFFSET(ncclLsaBarrierHandle, nBarriers, 4);
SYMLANE_ASSERT_OFFSET(ncclLsaBarrierHandle, nRanks, 8);

/* The buffers of a low-latency all-to-all. */
typedef struct ncclLLA2AHandle {
  ncclDevResourceHandle bufHandle;
  uint32_t nSlots;
  uint32_t nBlocks;
} ncclLLA2AHandle_t;
SYMLANE_ASSERT_SIZE(ncclLLA2AHandle, 12);
SYMLANE_ASSERT_OFFSET(ncclLLA2AHandle, bufHandle, 0);
SYMLANE_ASSERT_OFFSET(ncclLLA2AHandle, nSlots, 4);
SYMLANE_ASSERT_OFFSET(ncclLLA2AHandle, nBlocks, 8);

/* A team that multimem pointers can address. */
typedef struct ncclMultimemHandle {
  /* The resource window's address in the team's hardware multicast, or null. Clients only test it. */
  void* mcBasePtr;
  /* Zero in a handle that was never requested. */
  uint8_t nRanks;
  uint8_t firstLsaRank;
  uint8_t stride;
  /* One more than the team's index in each window's `multicast`, or zero for the software form. */
  uint8_t multicastSlot;
  uint32_t unused;
} ncclMultimemHandle_t;
SYMLANE_ASSERT_SIZE(ncclMultimemHandle, 16);
SYMLANE_ASSERT_OFFSET(ncclMultimemHandle, mcBasePtr, 0);
SYMLANE_ASSERT_OFFSET(ncclMultimemHandle, nRanks, 8);
SYMLANE_ASSERT_OFFSET(ncclMultimemHandle, firstLsaRank, 9);
SYMLANE_ASSERT_OFFSET(ncclMultimemHandle, stride, 10);
SYMLANE_ASSERT_OFFSET(ncclMultimemHandle, multicastSlot, 11);
SYMLANE_ASSERT_OFFSET(ncclMultimemHandle, unused, 12);

/* What a kernel knows of a window. It does not change while kernels that use it run. */
typedef struct ncclWindow_vidmem {
  /* Byte 0 of LSA rank i is at `flatBase + (i << strideShift)`. */
  char* flatBase;
  uint32_t strideShift;
  int lsaRank;
  int lsaSize;
  int worldRank;
  /* Counts the communicator's registrations, so it is the same on every rank. */
  uint64_t id;
  /* The window's size on each world rank. */
  uint64_t* sizes;
  struct symlaneWatch* watch;
  /* Byte 0 in each team's multicast mapping, or null where there is none. */
  char* multicast[4];
  struct symlaneWindowGin gin;
  /* The address that the window was registered with. */
  void* winHost;
} ncclWindow_vidmem_t;
SYMLANE_ASSERT_SIZE(ncclWindow_vidmem, 112);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, flatBase, 0);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, strideShift, 8);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, lsaRank, 12);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, lsaSize, 16);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, worldRank, 20);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, id, 24);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, sizes, 32);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, watch, 40);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, multicast, 48);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, gin, 80);
SYMLANE_ASSERT_OFFSET(ncclWindow_vidmem, winHost, 104);

/* A place in a communicator's directory. The host sets `window` last, and clears it before it changes the rest. */
typedef struct symlaneDirectoryEntry {
  ncclWindow_t window;
  uint64_t address;
  uint64_t bytes;
} symlaneDirectoryEntry_t;
SYMLANE_ASSERT_SIZE(symlaneDirectoryEntry, 24);
SYMLANE_ASSERT_OFFSET(symlaneDirectoryEntry, window, 0);
SYMLANE_ASSERT_OFFSET(symlaneDirectoryEntry, address, 8);
SYMLANE_ASSERT_OFFSET(symlaneDirectoryEntry, bytes, 16);

/* The windows of a communicator, by the user's addresses. */
typedef struct symlaneDirectory {
  /* No later entry has ever been used. */
  uint64_t used;
  struct symlaneDirectoryEntry entries[4096];
} symlaneDirectory_t;
SYMLANE_ASSERT_SIZE(symlaneDirectory, 98312);
SYMLANE_ASSERT_OFFSET(symlaneDirectory, used, 0);
SYMLANE_ASSERT_OFFSET(symlaneDirectory, entries, 8);

/* A kernel's view of a communicator. Pass it by value. */
typedef struct ncclDevComm {
  int rank;
  int nRanks;
  int lsaRank;
  int lsaSize;
  /* The window that holds every resource buffer; null if there are none. */
  ncclWindow_t resourceWindow;
  /* Its `flatBase` and `strideShift`, here so that barriers need no load to find a peer. */
  char* resourceBase;
  uint32_t resourceStrideShift;
  uint32_t ginContextCount;
  struct symlaneWatch* watch;
  /* How `ncclDevCommDestroy` knows this communicator in a copy. Never reused. */
  uint64_t id;
  struct ncclMultimemHandle lsaMultimem;
  struct ncclLsaBarrierHandle lsaBarrier;
  /* The inner half of the `barrierCount` hybrid barriers. */
  struct ncclLsaBarrierHandle hybridLsaBarrier;
  /* What `lsaLLA2ABlockCount` and `lsaLLA2ASlotCount` reserved. */
  struct ncclLLA2AHandle lsaLLA2A;
  struct ncclGinBarrierHandle railGinBarrier;
  struct ncclGinBarrierHandle worldGinBarrier;
  /* On each context, with those of the resources. */
  uint32_t ginSignalCount;
  uint32_t ginCounterCount;
  uint32_t unused;
  struct symlaneDevGin gin;
  struct symlaneDirectory* directory;
} ncclDevComm_t;
SYMLANE_ASSERT_SIZE(ncclDevComm, 360);
SYMLANE_ASSERT_OFFSET(ncclDevComm, rank, 0);
SYMLANE_ASSERT_OFFSET(ncclDevComm, nRanks, 4);
SYMLANE_ASSERT_OFFSET(ncclDevComm, lsaRank, 8);
SYMLANE_ASSERT_OFFSET(ncclDevComm, lsaSize, 12);
SYMLANE_ASSERT_OFFSET(ncclDevComm, resourceWindow, 16);
SYMLANE_ASSERT_OFFSET(ncclDevComm, resourceBase, 24);
SYMLANE_ASSERT_OFFSET(ncclDevComm, resourceStrideShift, 32);
SYMLANE_ASSERT_OFFSET(ncclDevComm, ginContextCount, 36);
SYMLANE_ASSERT_OFFSET(ncclDevComm, watch, 40);
SYMLANE_ASSERT_OFFSET(ncclDevComm, id, 48);
SYMLANE_ASSERT_OFFSET(ncclDevComm, lsaMultimem, 56);
SYMLANE_ASSERT_OFFSET(ncclDevComm, lsaBarrier, 72);
SYMLANE_ASSERT_OFFSET(ncclDevComm, hybridLsaBarrier, 84);
SYMLANE_ASSERT_OFFSET(ncclDevComm, lsaLLA2A, 96);
SYMLANE_ASSERT_OFFSET(ncclDevComm, railGinBarrier, 108);
SYMLANE_ASSERT_OFFSET(ncclDevComm, worldGinBarrier, 120);
SYMLANE_ASSERT_OFFSET(ncclDevComm, ginSignalCount, 132);
SYMLANE_ASSERT_OFFSET(ncclDevComm, ginCounterCount, 136);
SYMLANE_ASSERT_OFFSET(ncclDevComm, unused, 140);
SYMLANE_ASSERT_OFFSET(ncclDevComm, gin, 144);
SYMLANE_ASSERT_OFFSET(ncclDevComm, directory, 352);
