//! GIN as kernels see it: where signals lie, and the queues that carry commands to the proxy.
//!
//! A queue is a ring of commands in pinned host memory. A thread takes a position by adding to `tail`, waits until
//! that position is less than a ring ahead of `done`, and stores the command. Each 8-byte word carries the lap bit of
//! its position, so the words may arrive in any order and a slot is never cleared. The proxy takes commands in order,
//! and moves `done` past those that are complete: it serves as credit for `put` and as proof for `flush`.

use core::ffi::c_void;

use crate::declare::{Declared, DevicePtr, Header};
use crate::mover::Mover;

shared_constants! { LIMITS {
    /// A command is a head and three operands, each with its lap bit on top.
    COMMAND_WORDS as "SYMLANE_GIN_COMMAND_WORDS": usize = 4,
    LAP_SHIFT as "SYMLANE_GIN_LAP_SHIFT": u32 = 63,
    /// A head holds, from bit 0 up: operation, flags, world rank, context and counter.
    FLAGS_SHIFT as "SYMLANE_GIN_FLAGS_SHIFT": u32 = 4,
    PEER_SHIFT as "SYMLANE_GIN_PEER_SHIFT": u32 = 9,
    CONTEXT_SHIFT as "SYMLANE_GIN_CONTEXT_SHIFT": u32 = 28,
    COUNTER_SHIFT as "SYMLANE_GIN_COUNTER_SHIFT": u32 = 38,
    /// A place is a byte's offset in these low bits, and its window's number above them.
    OFFSET_BITS as "SYMLANE_GIN_OFFSET_BITS": u32 = 40,
    /// In chaos mode a put has, above its size, the top bits of its first 8 source bytes times this.
    FINGERPRINT_FACTOR as "SYMLANE_GIN_FINGERPRINT_FACTOR": u64 = 0x1e37_79b9_7f4a_7c15,
    /// The width of a counter.
    COUNTER_BITS as "SYMLANE_GIN_COUNTER_BITS": u32 = 56,
    /// The 64-bit words of a GIN barrier are two for each member, which it writes in turn, and then these: the
    /// epoch, and what a timed sync leaves for its retry.
    BARRIER_SAVED_WORDS as "SYMLANE_GIN_BARRIER_SAVED_WORDS": usize = 5,
    /// This rounds the number of a barrier's words up, so that barriers do not share a cache line.
    BARRIER_WORD_UNIT as "SYMLANE_GIN_BARRIER_WORD_UNIT": usize = 16,
    /// The bit of `sameGpu` that stands for all neighbours. A team that has any is too small to need it.
    NEIGHBOURS_BIT as "SYMLANE_GIN_NEIGHBOURS_BIT": u32 = 63,
    /// How many atomic operations a rank can have on the network at a time.
    ATOMIC_SLOTS as "SYMLANE_GIN_ATOMIC_SLOTS": usize = 1024,
    /// The queues' numbers in wait records.
    NETWORK_QUEUE as "SYMLANE_GIN_NETWORK_QUEUE": u32 = 0,
    ENGINE_QUEUE as "SYMLANE_GIN_ENGINE_QUEUE": u32 = 1,
} }

shared_typedef! {
    /// Signals and counters are numbered from 0 on each context.
    pub type SignalIndex as "ncclGinSignal_t" = u32;
    /// The number of a counter.
    pub type CounterIndex as "ncclGinCounter_t" = u32;
}

shared_enum! {
    /// What a command does, and so what its operands mean. A value is its low half, then its high half.
    pub enum Operation as "symlaneGinOperation" {
        /// The peer's place, our place, bytes.
        PUT as "symlaneGinPut" = 0,
        /// The peer's place and a value, whose size in bytes lies above its low half.
        PUT_VALUE as "symlaneGinPutValue" = 1,
        /// Our place, the peer's place, bytes.
        GET as "symlaneGinGet" = 2,
        /// The peer's place and the value to add there.
        ADD as "symlaneGinAdd" = 3,
        /// The peer's place and the value to store there, ordered like an add.
        STORE as "symlaneGinStore" = 4,
        /// No operands. Complete when earlier puts have landed at all peers.
        DELIVER as "symlaneGinDeliver" = 5,
        /// For the copy engine: destination address, source address, bytes.
        COPY as "symlaneGinCopy" = 6,
        /// The peer's place, and the place of our `symlaneGinAtomic`.
        ATOMIC as "symlaneGinUpdate" = 7,
        /// A put within one window of host memory, and then an add of 1 to a word of it, which follows only that put.
        /// The peer's place, the bytes above our offset's 32 bits, and the word's offset.
        PUT_AND_ADD as "symlaneGinPutAndAdd" = 8,
    }

    /// What an atomic operation makes of a word.
    pub enum AtomicKind as "symlaneGinAtomicKind" {
        ADD as "symlaneGinAtomicAdd" = 0,
        SWAP as "symlaneGinAtomicSwap" = 1,
        COMPARE_AND_SWAP as "symlaneGinAtomicCompareAndSwap" = 2,
    }

    /// What carries signals, and the transfers that kernels cannot make themselves.
    pub enum Backend as "symlaneGinBackend" {
        /// Kernels do everything.
        NONE as "symlaneGinBackendNone" = 0,
        PROXY as "symlaneGinBackendProxy" = 2,
        GDAKI as "symlaneGinBackendGdaki" = 3,
    }
}

shared_flags! {
    /// A command's options. All but the first tell chaos mode how little order it asks for.
    pub struct CommandFlags: u32 as "SYMLANE_GIN_" {
        /// Increment the head's counter once the source has been read.
        COUNTED = 1,
        /// It need not follow earlier commands.
        WEAK = 2,
        /// It follows the put just before it in the queue, even if it is weak.
        AFTER_PUT = 4,
        /// It follows earlier commands of every context.
        ALL_CONTEXTS = 8,
        /// A put whose own signal comes next.
        SIGNALLED = 16,
    }
}

shared_struct! {
    /// A pool of GIN barriers.
    pub struct GinBarrierHandle as "ncclGinBarrierHandle" {
        /// An `ncclDevResourceHandle`.
        buf_handle: u32,
        n_barriers: i32,
        /// The size of the team that the pool was made for.
        n_ranks: i32,
    }

    /// An atomic operation, which is too long for a command. The word's old value comes back in place of `value`.
    pub struct Atomic as "symlaneGinAtomic" {
        value: u64,
        expected: u64,
        /// A `symlaneGinAtomicKind`.
        kind: u64,
    }

    /// Where threads keep their atomic operations while the network has them.
    pub struct AtomicSlots as "symlaneGinAtomicSlots" {
        slots: [Atomic; ATOMIC_SLOTS],
        is_taken: [u32; ATOMIC_SLOTS],
        next: u32,
        unused: u32,
    }

    /// What `flushAsync` hands to `wait`.
    pub struct Request as "ncclGinRequest" {
        opaque: [u64; 2],
    }

    /// What GIN knows of a window.
    pub struct WindowGin as "symlaneWindowGin" {
        /// The place of byte 0.
        place: u64,
        /// The GDAKI back end's keys, or null.
        gdaki: DevicePtr<c_void>,
        /// By world rank, the address of byte 0 on each neighbour, and otherwise zero. A neighbour is a rank outside
        /// the LSA team whose windows are mapped all the same. Null if there is none.
        neighbours: DevicePtr<u64>,
    }

    /// The words of one context.
    pub struct WordTable as "symlaneGinWordTable" {
        buffer: DevicePtr<u64>,
    }

    /// What `ncclGin::_ginHandle` points to an array of, on every back end.
    pub struct ContextView as "ncclGinGdakiGPUContext" {
        signals_table as "signals_table": WordTable,
    }

    /// The part of a queue in pinned host memory. The first halves of all commands follow it, and then the second
    /// halves, so that what the lanes of a wave store together crosses the bus as whole cache lines.
    pub struct QueueHost as "symlaneGinQueueHost" {
        /// Every command before this position is complete.
        done: u64,
        /// Nonzero while the proxy sleeps. A kernel on the CPU then calls `wake(waker)`; a GPU cannot, and is polled.
        asleep: u64,
        wake: Option<unsafe extern "C" fn(*mut c_void)>,
        waker: *mut c_void,
        unused: [u64; 12],
    }

    /// The part of a queue in device memory.
    pub struct QueueDevice as "symlaneGinQueueDevice" {
        /// The next free position.
        tail: u64,
        /// A recent value of the host's `done`. Waiters poll this, and one at a time crosses the bus to refresh it.
        done: u64,
        refreshing: u32,
        unused: [u32; 27],
    }

    /// A ring of `1 << depthShift` commands.
    pub struct Queue as "symlaneGinQueue" {
        /// Null if the queue does not exist.
        host: DevicePtr<QueueHost>,
        device: DevicePtr<QueueDevice>,
        /// The jobs by which the proxy carries the commands out, or null if it needs none.
        mover: DevicePtr<Mover>,
        depth_shift: u32,
        /// Its number in wait records.
        number: u32,
    }

    /// What GIN knows of a device communicator. Tables have a row for each context.
    pub struct DevGin as "symlaneDevGin" {
        /// These three lie in the resource window.
        signals: DevicePtr<u64>,
        shadows: DevicePtr<u64>,
        counters: DevicePtr<u64>,
        /// What the network has counted, or null; in host memory for the proxy. A counter is the sum of its two words.
        proxy_counters: DevicePtr<u64>,
        /// In host memory, or null: the proxy's copy of `signals`, which it adds to and then writes to the device.
        signal_mirror: DevicePtr<u64>,
        contexts: DevicePtr<ContextView>,
        /// The places of `signals` and of the resource window.
        signal_place: u64,
        resource_place: u64,
        /// The offset of the `symlaneGinAtomicSlots` in the resource window.
        atomic_slots: u64,
        network: Queue,
        engine: Queue,
        /// The least that a small group hands to the copy engine, if that queue exists.
        engine_bytes: u64,
        /// A bit for each LSA rank on this rank's own GPU. Within a GPU a large grid copies faster by itself, so only
        /// one of at most `smallGrid` blocks hands such a copy over.
        same_gpu: u64,
        small_grid: u64,
        /// The GDAKI back end's state, or null.
        gdaki: DevicePtr<c_void>,
        /// The resource window's `neighbours`.
        neighbours: DevicePtr<u64>,
        /// The size of the LSA team, or zero in chaos mode, where GIN leaves no transfer to kernels' own stores.
        direct_ranks: u32,
        backend: Backend,
        /// Nonzero if only the rail team was asked for.
        rail_only: u32,
        /// Nonzero if a kernel's add to a word in its team is atomic against all other changes to that word. If not,
        /// the network carries every signal and atomic operation to the word's owner.
        adds_directly: u32,
        unused: u32,
        /// The outer half of the `barrierCount` hybrid barriers.
        hybrid_barrier: GinBarrierHandle,
    }
}

/// The size of a pool of `barriers` GIN barriers for a team of `ranks`.
pub const fn gin_barrier_bytes(ranks: usize, barriers: usize) -> usize {
    barriers * (2 * ranks + BARRIER_SAVED_WORDS).next_multiple_of(BARRIER_WORD_UNIT) * size_of::<u64>()
}

/// `symlane/abi/gin.h`.
pub const HEADER: Header = Header {
    file: "gin.h",
    includes: &["symlane/abi/mover.h"],
    items: &[
        LIMITS,
        SignalIndex::ITEM,
        CounterIndex::ITEM,
        Request::ITEM,
        Operation::ITEM,
        AtomicKind::ITEM,
        Backend::ITEM,
        CommandFlags::ITEM,
        GinBarrierHandle::ITEM,
        Atomic::ITEM,
        AtomicSlots::ITEM,
        WindowGin::ITEM,
        WordTable::ITEM,
        ContextView::ITEM,
        QueueHost::ITEM,
        QueueDevice::ITEM,
        Queue::ITEM,
        DevGin::ITEM,
    ],
};
