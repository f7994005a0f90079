//! Teams, windows and the device communicator, as kernels read them.

use core::ffi::c_void;

use crate::declare::{Char, Declared, DevicePtr, Header};
use crate::gin::{DevGin, GinBarrierHandle, WindowGin};
use crate::host_api::MAX_WINDOWS;
use crate::watch::Watch;

shared_constants! { LIMITS {
    /// The most ranks in an LSA team.
    MAX_LSA_SIZE as "SYMLANE_MAX_LSA_SIZE": usize = 64,
    /// The most teams of a communicator that get hardware multicast. Further ones fan out in software.
    MULTICAST_TEAMS as "SYMLANE_MULTICAST_TEAMS": usize = 4,
    /// A resource handle counts in these many bytes.
    RESOURCE_UNIT as "SYMLANE_RESOURCE_UNIT": usize = 128,
    /// The least `strideShift` of a window.
    MIN_STRIDE_SHIFT as "SYMLANE_MIN_STRIDE_SHIFT": u32 = 21,
    /// A software multimem pointer holds its first member's address in these low bits. Above them come the team's
    /// size less one, `strideShift` less its least value, and the team's stride, which is never zero.
    ADDRESS_BITS as "SYMLANE_ADDRESS_BITS": u32 = 48,
    MULTIMEM_SIZE_BITS as "SYMLANE_MULTIMEM_SIZE_BITS": u32 = 6,
    MULTIMEM_SHIFT_BITS as "SYMLANE_MULTIMEM_SHIFT_BITS": u32 = 5,
    /// The 32-bit words of an LSA barrier are its inbox, one for each member, and then its epoch. This rounds their
    /// number up, so that barriers do not share a cache line.
    LSA_BARRIER_WORD_UNIT as "SYMLANE_LSA_BARRIER_WORD_UNIT": usize = 32,
    /// A block of ll_a2a state is a header of this size, which holds its epoch, and two buffers of slots.
    LL_HEADER_BYTES as "SYMLANE_LL_HEADER_BYTES": usize = 128,
    /// An ll_a2a slot is two 8-byte words, each with 4 bytes of data and a tag.
    LL_SLOT_BYTES as "SYMLANE_LL_SLOT_BYTES": usize = 16,
} }

shared_typedef! {
    /// Names a buffer among a device communicator's resources.
    pub type ResourceHandle as "ncclDevResourceHandle" = u32;
    /// A registered window: the device address of its description.
    pub type WindowHandle as "ncclWindow_t" = DevicePtr<Window>;
}

shared_struct! {
    /// Ranks an equal distance apart: member i is world rank `myWorldRank + (i - rank) * stride`.
    pub struct Team as "ncclTeam" {
        n_ranks: i32,
        /// The caller's place in the team.
        rank: i32,
        stride: i32,
    }

    /// A pool of LSA barriers.
    pub struct LsaBarrierHandle as "ncclLsaBarrierHandle" {
        buf_handle: ResourceHandle,
        n_barriers: i32,
        /// The size of the team that the pool was made for.
        n_ranks: i32,
    }

    /// The buffers of a low-latency all-to-all.
    pub struct LlA2aHandle as "ncclLLA2AHandle" {
        buf_handle: ResourceHandle,
        n_slots: u32,
        n_blocks: u32,
    }

    /// A team that multimem pointers can address.
    pub struct MultimemHandle as "ncclMultimemHandle" {
        /// The resource window's address in the team's hardware multicast, or null. Clients only test it.
        mc_base_ptr: DevicePtr<c_void>,
        /// Zero in a handle that was never requested.
        n_ranks: u8,
        first_lsa_rank: u8,
        stride: u8,
        /// One more than the team's index in each window's `multicast`, or zero for the software form.
        multicast_slot: u8,
        unused: u32,
    }

    /// What a kernel knows of a window. It does not change while kernels that use it run.
    pub struct Window as "ncclWindow_vidmem" {
        /// Byte 0 of LSA rank i is at `flatBase + (i << strideShift)`.
        flat_base: DevicePtr<Char>,
        stride_shift: u32,
        lsa_rank: i32,
        lsa_size: i32,
        world_rank: i32,
        /// Counts the communicator's registrations, so it is the same on every rank.
        id: u64,
        /// The window's size on each world rank.
        sizes: DevicePtr<u64>,
        watch: DevicePtr<Watch>,
        /// Byte 0 in each team's multicast mapping, or null where there is none.
        multicast: [DevicePtr<Char>; MULTICAST_TEAMS],
        gin: WindowGin,
        /// The address that the window was registered with.
        win_host: DevicePtr<c_void>,
    }

    /// A place in a communicator's directory. The host sets `window` last, and clears it before it changes the rest.
    pub struct DirectoryEntry as "symlaneDirectoryEntry" {
        window: WindowHandle,
        address: u64,
        bytes: u64,
    }

    /// The windows of a communicator, by the user's addresses.
    pub struct Directory as "symlaneDirectory" {
        /// No later entry has ever been used.
        used: u64,
        entries: [DirectoryEntry; MAX_WINDOWS],
    }

    /// A kernel's view of a communicator. Pass it by value.
    pub struct DevComm as "ncclDevComm" {
        rank: i32,
        n_ranks: i32,
        lsa_rank: i32,
        lsa_size: i32,
        /// The window that holds every resource buffer; null if there are none.
        resource_window: WindowHandle,
        /// Its `flatBase` and `strideShift`, here so that barriers need no load to find a peer.
        resource_base: DevicePtr<Char>,
        resource_stride_shift: u32,
        gin_context_count: u32,
        watch: DevicePtr<Watch>,
        /// How `ncclDevCommDestroy` knows this communicator in a copy. Never reused.
        id: u64,
        lsa_multimem: MultimemHandle,
        lsa_barrier: LsaBarrierHandle,
        /// The inner half of the `barrierCount` hybrid barriers.
        hybrid_lsa_barrier: LsaBarrierHandle,
        /// What `lsaLLA2ABlockCount` and `lsaLLA2ASlotCount` reserved.
        lsa_ll_a2a as "lsaLLA2A": LlA2aHandle,
        rail_gin_barrier: GinBarrierHandle,
        world_gin_barrier: GinBarrierHandle,
        /// On each context, with those of the resources.
        gin_signal_count: u32,
        gin_counter_count: u32,
        unused: u32,
        gin: DevGin,
        directory: DevicePtr<Directory>,
    }
}

/// The size of a pool of `barriers` LSA barriers for a team of `ranks`.
pub const fn lsa_barrier_bytes(ranks: usize, barriers: usize) -> usize {
    barriers * (ranks + 1).next_multiple_of(LSA_BARRIER_WORD_UNIT) * size_of::<u32>()
}

/// The slots that `elements` ll_a2a elements of `element_bytes` each need.
pub const fn ll_slots(elements: usize, element_bytes: usize) -> usize {
    elements * element_bytes.div_ceil(LL_SLOT_BYTES / 2)
}

/// The size of `blocks` ll_a2a blocks with `slots` slots each.
pub const fn ll_bytes(blocks: usize, slots: usize) -> usize {
    blocks * (LL_HEADER_BYTES + 2 * slots * LL_SLOT_BYTES).next_multiple_of(LL_HEADER_BYTES)
}

impl Window {
    /// The address of `offset` on an LSA rank.
    pub const fn lsa_pointer(&self, offset: u64, lsa_rank: u32) -> u64 {
        self.flat_base.0 + ((lsa_rank as u64) << self.stride_shift) + offset
    }

    /// What `ncclGetMultimemPointer` returns on the device. The team has at least one member and a stride below 32.
    pub const fn multimem_pointer(&self, offset: u64, team: MultimemHandle) -> u64 {
        if team.multicast_slot != 0 && self.multicast[team.multicast_slot as usize - 1].0 != 0 {
            return self.multicast[team.multicast_slot as usize - 1].0 + offset;
        }
        let spacing = (team.stride as u64) << MULTIMEM_SHIFT_BITS | (self.stride_shift - MIN_STRIDE_SHIFT) as u64;
        let tag = spacing << MULTIMEM_SIZE_BITS | (team.n_ranks - 1) as u64;
        tag << ADDRESS_BITS | self.lsa_pointer(offset, team.first_lsa_rank as u32)
    }
}

/// `symlane/abi/comm.h`.
pub const HEADER: Header = Header {
    file: "comm.h",
    includes: &["symlane/abi/gin.h", "symlane/abi/host_api.h", "symlane/abi/watch.h"],
    items: &[
        LIMITS,
        ResourceHandle::ITEM,
        Team::ITEM,
        LsaBarrierHandle::ITEM,
        LlA2aHandle::ITEM,
        MultimemHandle::ITEM,
        Window::ITEM,
        DirectoryEntry::ITEM,
        Directory::ITEM,
        DevComm::ITEM,
    ],
};
