/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <symlane/abi/mover.h>

struct ncclGinGdakiGPUContext;
struct symlaneGinQueueDevice;
struct symlaneGinQueueHost;
struct symlaneMover;

/* A command is a head and three operands, each with its lap bit on top. */
#define SYMLANE_GIN_COMMAND_WORDS 4
#define SYMLANE_GIN_LAP_SHIFT 63
/* A head holds, from bit 0 up: operation, flags, world rank, context and counter. */
#define SYMLANE_GIN_FLAGS_SHIFT 4
#define SYMLANE_GIN_PEER_SHIFT 9
#define SYMLANE_GIN_CONTEXT_SHIFT 28
#define SYMLANE_GIN_COUNTER_SHIFT 38
/* A place is a byte's offset in these low bits, and its window's number above them. */
#define SYMLANE_GIN_OFFSET_BITS 40
/* In chaos mode a put has, above its size, the top bits of its first 8 source bytes times this. */
#define SYMLANE_GIN_FINGERPRINT_FACTOR 0x1e3779b97f4a7c15ull
/* The width of a counter. */
#define SYMLANE_GIN_COUNTER_BITS 56
/* The 64-bit words of a GIN barrier are two for each member, which it writes in turn, and then these: the
 * epoch, and what a timed sync leaves for its retry. */
#define SYMLANE_GIN_BARRIER_SAVED_WORDS 5
/* This rounds the number of a barrier's words up, so that barriers do not share a cache line. */
#define SYMLANE_GIN_BARRIER_WORD_UNIT 16
/* The bit of `sameGpu` that stands for all neighbours. A team that has any is too small to need it. */
#define SYMLANE_GIN_NEIGHBOURS_BIT 63
/* How many atomic operations a rank can have on the network at a time. */
#define SYMLANE_GIN_ATOMIC_SLOTS 1024
/* The queues' numbers in wait records. */
#define SYMLANE_GIN_NETWORK_QUEUE 0
#define SYMLANE_GIN_ENGINE_QUEUE 1

/* Signals and counters are numbered from 0 on each context. */
typedef uint32_t ncclGinSignal_t;

/* The number of a counter. */
typedef uint32_t ncclGinCounter_t;

/* What `flushAsync` hands to `wait`. */
typedef struct ncclGinRequest {
  uint64_t opaque[2];
} ncclGinRequest_t;
SYMLANE_ASSERT_SIZE(ncclGinRequest, 16);
SYMLANE_ASSERT_OFFSET(ncclGinRequest, opaque, 0);

/* What a command does, and so what its operands mean. A value is its low half, then its high half. */
typedef enum {
  /* The peer's place, our place, bytes. */
  symlaneGinPut = 0,
  /* The peer's place and a value, whose size in bytes lies above its low half. */
  symlaneGinPutValue = 1,
  /* Our place, the peer's place, bytes. */
  symlaneGinGet = 2,
  /* The peer's place and the value to add there. */
  symlaneGinAdd = 3,
  /* The peer's place and the value to store there, ordered like an add. */
  symlaneGinStore = 4,
  /* No operands. Complete when earlier puts have landed at all peers. */
  symlaneGinDeliver = 5,
  /* For the copy engine: destination address, source address, bytes. */
  symlaneGinCopy = 6,
  /* The peer's place, and the place of our `symlaneGinAtomic`. */
  symlaneGinUpdate = 7,
  /* A put within one window of host memory, and then an add of 1 to a word of it, which follows only that put.
   * The peer's place, the bytes above our offset's 32 bits, and the word's offset. */
  symlaneGinPutAndAdd = 8
} symlaneGinOperation;

/* What an atomic operation makes of a word. */
typedef enum {
  symlaneGinAtomicAdd = 0,
  symlaneGinAtomicSwap = 1,
  symlaneGinAtomicCompareAndSwap = 2
} symlaneGinAtomicKind;

/* What carries signals, and the transfers that kernels cannot make themselves. */
typedef enum {
  /* Kernels do everything. */
  symlaneGinBackendNone = 0,
  symlaneGinBackendProxy = 2,
  symlaneGinBackendGdaki = 3
} symlaneGinBackend;

/* A command's options. All but the first tell chaos mode how little order it asks for. */
/* Increment the head's counter once the source has been read. */
#define SYMLANE_GIN_COUNTED 1
/* It need not follow earlier commands. */
#define SYMLANE_GIN_WEAK 2
/* It follows the put just before it in the queue, even if it is weak. */
#define SYMLANE_GIN_AFTER_PUT 4
/* It follows earlier commands of every context. */
#define SYMLANE_GIN_ALL_CONTEXTS 8
/* A put whose own signal comes next. */
#define SYMLANE_GIN_SIGNALLED 16

/* A pool of GIN barriers. */
typedef struct ncclGinBarrierHandle {
  /* An `ncclDevResourceHandle`. */
  uint32_t bufHandle;
  int nBarriers;
  /* The size of the team that the pool was made for. */
  int nRanks;
} ncclGinBarrierHandle_t;
SYMLANE_ASSERT_SIZE(ncclGinBarrierHandle, 12);
SYMLANE_ASSERT_OFFSET(ncclGinBarrierHandle, bufHandle, 0);
SYMLANE_ASSERT_OFFSET(ncclGinBarrierHandle, nBarriers, 4);
SYMLANE_ASSERT_OFFSET(ncclGinBarrierHandle, nRanks, 8);

/* An atomic operation, which is too long for a command. The word's old value comes back in place of `value`. */
typedef struct symlaneGinAtomic {
  uint64_t value;
  uint64_t expected;
  /* A `symlaneGinAtomicKind`. */
  uint64_t kind;
} symlaneGinAtomic_t;
SYMLANE_ASSERT_SIZE(symlaneGinAtomic, 24);
SYMLANE_ASSERT_OFFSET(symlaneGinAtomic, value, 0);
SYMLANE_ASSERT_OFFSET(symlaneGinAtomic, expected, 8);
SYMLANE_ASSERT_OFFSET(symlaneGinAtomic, kind, 16);

/* Where threads keep their atomic operations while the network has them. */
typedef struct symlaneGinAtomicSlots {
  struct symlaneGinAtomic slots[1024];
  uint32_t isTaken[1024];
  uint32_t next;
  uint32_t unused;
} symlaneGinAtomicSlots_t;
SYMLANE_ASSERT_SIZE(symlaneGinAtomicSlots, 28680);
SYMLANE_ASSERT_OFFSET(symlaneGinAtomicSlots, slots, 0);
SYMLANE_ASSERT_OFFSET(symlaneGinAtomicSlots, isTaken, 24576);
SYMLANE_ASSERT_OFFSET(symlaneGinAtomicSlots, next, 28672);
SYMLANE_ASSERT_OFFSET(symlaneGinAtomicSlots, unused, 28676);

/* What GIN knows of a window. */
typedef struct symlaneWindowGin {
  /* The place of byte 0. */
  uint64_t place;
  /* The GDAKI back end's keys, or null. */
  void* gdaki;
  /* By world rank, the address of byte 0 on each neighbour, and otherwise zero. A neighbour is a rank outside
   * the LSA team whose windows are mapped all the same. Null if there is none. */
  uint64_t* neighbours;
} symlaneWindowGin_t;
SYMLANE_ASSERT_SIZE(symlaneWindowGin, 24);
SYMLANE_ASSERT_OFFSET(symlaneWindowGin, place, 0);
SYMLANE_ASSERT_OFFSET(symlaneWindowGin, gdaki, 8);
SYMLANE_ASSERT_OFFSET(symlaneWindowGin, neighbours, 16);

/* The words of one context. */
typedef struct symlaneGinWordTable {
  uint64_t* buffer;
} symlaneGinWordTable_t;
SYMLANE_ASSERT_SIZE(symlaneGinWordTable, 8);
SYMLANE_ASSERT_OFFSET(symlaneGinWordTable, buffer, 0);

/* What `ncclGin::_ginHandle` points to an array of, on every back end. */
typedef struct ncclGinGdakiGPUContext {
  struct symlaneGinWordTable signals_table;
} ncclGinGdakiGPUContext_t;
SYMLANE_ASSERT_SIZE(ncclGinGdakiGPUContext, 8);
SYMLANE_ASSERT_OFFSET(ncclGinGdakiGPUContext, signals_table, 0);

/* The part of a queue in pinned host memory. The first halves of all commands follow it, and then the second
 * halves, so that what the lanes of a wave store together crosses the bus as whole cache lines. */
typedef struct symlaneGinQueueHost {
  /* Every command before this position is complete. */
  uint64_t done;
  /* Nonzero while the proxy sleeps. A kernel on the CPU then calls `wake(waker)`; a GPU cannot, and is polled. */
  uint64_t asleep;
  void (*wake)(void*);
  void* waker;
  uint64_t unused[12];
} symlaneGinQueueHost_t;
SYMLANE_ASSERT_SIZE(symlaneGinQueueHost, 128);
SYMLANE_ASSERT_OFFSET(symlaneGinQueueHost, done, 0);
SYMLANE_ASSERT_OFFSET(symlaneGinQueueHost, asleep, 8);
SYMLANE_ASSERT_OFFSET(symlaneGinQueueHost, wake, 16);
SYMLANE_ASSERT_OFFSET(symlaneGinQueueHost, waker, 24);
SYMLANE_ASSERT_OFFSET(symlaneGinQueueHost, unused, 32);

/* The part of a queue in device memory. */
typedef struct symlaneGinQueueDevice {
  /* The next free position. */
  uint64_t tail;
  /* A recent value of the host's `done`. Waiters poll this, and one at a time crosses the bus to refresh it. */
  uint64_t done;
  uint32_t refreshing;
  uint32_t unused[27];
} symlaneGinQueueDevice_t;
SYMLANE_ASSERT_SIZE(symlaneGinQueueDevice, 128);
SYMLANE_ASSERT_OFFSET(symlaneGinQueueDevice, tail, 0);
SYMLANE_ASSERT_OFFSET(symlaneGinQueueDevice, done, 8);
SYMLANE_ASSERT_OFFSET(symlaneGinQueueDevice, refreshing, 16);
SYMLANE_ASSERT_OFFSET(symlaneGinQueueDevice, unused, 20);

/* A ring of `1 << depthShift` commands. */
typedef struct symlaneGinQueue {
  /* Null if the queue does not exist. */
  struct symlaneGinQueueHost* host;
  struct symlaneGinQueueDevice* device;
  /* The jobs by which the proxy carries the commands out, or null if it needs none. */
  struct symlaneMover* mover;
  uint32_t depthShift;
  /* Its number in wait records. */
  uint32_t number;
} symlaneGinQueue_t;
SYMLANE_ASSERT_SIZE(symlaneGinQueue, 32);
SYMLANE_ASSERT_OFFSET(symlaneGinQueue, host, 0);
SYMLANE_ASSERT_OFFSET(symlaneGinQueue, device, 8);
SYMLANE_ASSERT_OFFSET(symlaneGinQueue, mover, 16);
SYMLANE_ASSERT_OFFSET(symlaneGinQueue, depthShift, 24);
SYMLANE_ASSERT_OFFSET(symlaneGinQueue, number, 28);

/* What GIN knows of a device communicator. Tables have a row for each context. */
typedef struct symlaneDevGin {
  /* These three lie in the resource window. */
  uint64_t* signals;
  uint64_t* shadows;
  uint64_t* counters;
  /* What the network has counted, or null; in host memory for the proxy. A counter is the sum of its two words. */
  uint64_t* proxyCounters;
  /* In host memory, or null: the proxy's copy of `signals`, which it adds to and then writes to the device. */
  uint64_t* signalMirror;
  struct ncclGinGdakiGPUContext* contexts;
  /* The places of `signals` and of the resource window. */
  uint64_t signalPlace;
  uint64_t resourcePlace;
  /* The offset of the `symlaneGinAtomicSlots` in the resource window. */
  uint64_t atomicSlots;
  struct symlaneGinQueue network;
  struct symlaneGinQueue engine;
  /* The least that a small group hands to the copy engine, if that queue exists. */
  uint64_t engineBytes;
  /* A bit for each LSA rank on this rank's own GPU. Within a GPU a large grid copies faster by itself, so only
   * one of at most `smallGrid` blocks hands such a copy over. */
  uint64_t sameGpu;
  uint64_t smallGrid;
  /* The GDAKI back end's state, or null. */
  void* gdaki;
  /* The resource window's `neighbours`. */
  uint64_t* neighbours;
  /* The size of the LSA team, or zero in chaos mode, where GIN leaves no transfer to kernels' own stores. */
  uint32_t directRanks;
  symlaneGinBackend backend;
  /* Nonzero if only the rail team was asked for. */
  uint32_t railOnly;
  /* Nonzero if a kernel's add to a word in its team is atomic against all other changes to that word. If not,
   * the network carries every signal and atomic operation to the word's owner. */
  uint32_t addsDirectly;
  uint32_t unused;
  /* The outer half of the `barrierCount` hybrid barriers. */
  struct ncclGinBarrierHandle hybridBarrier;
} symlaneDevGin_t;
SYMLANE_ASSERT_SIZE(symlaneDevGin, 208);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, signals, 0);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, shadows, 8);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, counters, 16);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, proxyCounters, 24);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, signalMirror, 32);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, contexts, 40);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, signalPlace, 48);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, resourcePlace, 56);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, atomicSlots, 64);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, network, 72);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, engine, 104);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, engineBytes, 136);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, sameGpu, 144);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, smallGrid, 152);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, gdaki, 160);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, neighbours, 168);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, directRanks, 176);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, backend, 180);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, railOnly, 184);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, addsDirectly, 188);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, unused, 192);
SYMLANE_ASSERT_OFFSET(symlaneDevGin, hybridBarrier, 196);
