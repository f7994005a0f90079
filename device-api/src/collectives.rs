//! The ready-made collectives: the state that a handle names, and what the library's own kernels are launched with.

use crate::comm::{DevComm, LlA2aHandle, LsaBarrierHandle, ResourceHandle, WindowHandle};
use crate::declare::{Char, Declared, DevicePtr, Header};
use crate::host_api::{CommHandle, DataType, RedOp, ResourceRequirements, Status};

shared_constants! { LIMITS {
    /// How many kinds of collective there are.
    COLLECTIVE_KINDS as "SYMLANE_COLLECTIVE_KINDS": usize = 6,
    /// The most channels of one handle.
    MAX_CHANNELS as "SYMLANE_MAX_CHANNELS": usize = 1024,
    /// Pieces in staging start at multiples of this.
    STAGE_UNIT as "SYMLANE_STAGE_UNIT": usize = 128,
    /// How many pieces of a message may be on their way on one link. Each slot starts with one unit of header.
    LINK_SLOTS as "SYMLANE_LINK_SLOTS": usize = 2,
    /// The most sends and receives of one launch, which keeps its arguments under 4 KiB.
    LAUNCH_MESSAGES as "SYMLANE_LAUNCH_MESSAGES": usize = 128,
    /// The most threads in a block of the library's kernels.
    LAUNCH_THREADS as "SYMLANE_LAUNCH_THREADS": u32 = 512,
} }

shared_enum! {
    /// A kind of collective.
    pub enum Collective as "symlaneCollective" {
        ALL_REDUCE as "symlaneCollectiveAllReduce" = 0,
        REDUCE_SCATTER as "symlaneCollectiveReduceScatter" = 1,
        ALL_GATHER as "symlaneCollectiveAllGather" = 2,
        ALL_TO_ALL as "symlaneCollectiveAllToAll" = 3,
        BROADCAST as "symlaneCollectiveBroadcast" = 4,
        REDUCE as "symlaneCollectiveReduce" = 5,
    }

    /// How a collective moves its data.
    pub enum Form as "symlaneForm" {
        /// Whatever the handle's table says for the size.
        AUTO as "symlaneFormAuto" = 0,
        /// Tagged words and no barrier. Across LSA teams this means one-shot.
        LOW_LATENCY as "symlaneFormLowLatency" = 1,
        /// Each rank copies into the staging of all who need its data, and they meet once.
        ONE_SHOT as "symlaneFormOneShot" = 2,
        /// Each rank handles a share, straight between windows where all ranks have them, and they meet twice.
        TWO_SHOT as "symlaneFormTwoShot" = 3,
    }
}

shared_struct! {
    /// One row of the table of forms: the largest call, as count times element size, that gets each.
    pub struct FormLimits as "symlaneFormLimits" {
        low_latency: u64,
        one_shot: u64,
    }

    /// How many exchanges a channel has made. Their parity picks the half of the staging that the next one uses.
    pub struct Rounds as "symlaneRounds" {
        lsa: u64,
        rail: u64,
    }

    /// The counts of pieces on the link with one peer. A peer outside the LSA team sends signals for the last two.
    pub struct LinkCounts as "symlaneLinkCounts" {
        sent: u64,
        received: u64,
        /// The peer's `sent`.
        arrived: u64,
        /// The peer's `received`.
        freed: u64,
    }

    /// The resources of `symlane::Collectives`. Offsets count bytes from the start of its buffer.
    ///
    /// A channel's staging is a unit that holds its `symlaneRounds`, one chunk for a piece between the two shots, and
    /// then areas of `nRanks` chunks: two LSA inboxes and, with several teams, two rail inboxes and two rail outboxes.
    /// A link is a unit that holds its `symlaneLinkCounts`, the inbox slots and, with several teams, the outbox slots.
    pub struct CollectivesHandle as "symlaneCollectivesHandle" {
        buf_handle: ResourceHandle,
        /// The first GIN signal. There are two for each channel, and then two for each link.
        signal0: u32,
        n_channels: u32,
        /// How many of the channels have a link with every peer.
        n_link_channels: u32,
        /// The `bufHandle` of these two counts from the one above.
        barrier: LsaBarrierHandle,
        ll: LlA2aHandle,
        /// The most of one piece that an exchange carries.
        chunk_bytes: u32,
        /// The size of a link's slot, with its header.
        slot_bytes: u32,
        staging_offset: u64,
        staging_bytes: u64,
        links_offset: u64,
        link_bytes: u64,
        /// By `symlaneCollective`.
        forms: [FormLimits; COLLECTIVE_KINDS],
    }

    /// An input or output, and its place in a window if it has one.
    pub struct Operand as "symlaneOperand" {
        data: DevicePtr<Char>,
        window: WindowHandle,
        offset: u64,
    }

    /// One collective, or one group's share of it.
    pub struct CollectiveCall as "symlaneCollectiveCall" {
        input: Operand,
        output: Operand,
        /// Count times element size.
        bytes: u64,
        /// The distance between the pieces of a buffer that has one for each rank.
        stride: u64,
        kind: Collective,
        root: i32,
    }

    /// How elements are combined.
    pub struct Operator as "symlaneOperator" {
        op: RedOp,
        /// Nonzero if each rank first multiplies its input by `scalar`.
        scales: u32,
        /// An element, in the first bytes.
        scalar: u64,
    }

    /// The argument of the library's collective kernels.
    pub struct CollectiveLaunch as "symlaneCollectiveLaunch" {
        call: CollectiveCall,
        /// How many of the call's bytes each block takes.
        block_bytes: u64,
        form: Form,
        data_type: DataType,
        operator as "op": Operator,
        /// Where to read the operator's scalar from, or null.
        scalar: DevicePtr<Char>,
        comm: DevComm,
        handle: CollectivesHandle,
    }

    /// One send or receive of a launch. It is cut into stripes, and stripe i travels on channel i.
    pub struct Message as "symlaneMessage" {
        data: DevicePtr<Char>,
        bytes: u64,
        peer: i32,
        /// Which of the launch's rows of blocks moves it. A row has one block for each stripe.
        row: u16,
        stripes: u8,
        is_send: bool,
    }

    /// The argument of the library's kernel for sends and receives.
    pub struct MessageLaunch as "symlaneMessageLaunch" {
        comm: DevComm,
        handle: CollectivesHandle,
        row_blocks: u32,
        n_messages: u32,
        messages: [Message; LAUNCH_MESSAGES],
    }
}

static_assertions::const_assert!(size_of::<MessageLaunch>() <= 4096);

shared_functions! { CALLS in calls {
    /// Describes what `symlane::Collectives` needs for `nChannels` groups at a time, for the list of resources given to
    /// `ncclDevCommCreate`, which completes `outHandle`. With several LSA teams, also ask for
    /// `NCCL_GIN_CONNECTION_FULL`.
    Prefixed fn symlaneCollectivesCreateRequirement(
        comm: CommHandle,
        n_channels: i32,
        out_handle: *mut CollectivesHandle,
        out_req: *mut ResourceRequirements,
    ) -> Status;
} }

/// `symlane/abi/collectives.h`.
pub const HEADER: Header = Header {
    file: "collectives.h",
    includes: &["symlane/abi/comm.h", "symlane/abi/host_api.h"],
    items: &[
        LIMITS,
        Collective::ITEM,
        Form::ITEM,
        FormLimits::ITEM,
        Rounds::ITEM,
        LinkCounts::ITEM,
        CollectivesHandle::ITEM,
        Operand::ITEM,
        CollectiveCall::ITEM,
        Operator::ITEM,
        CollectiveLaunch::ITEM,
        Message::ITEM,
        MessageLaunch::ITEM,
        CALLS,
    ],
};
