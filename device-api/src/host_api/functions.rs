//! The prototypes of the C API.

use super::*;
use crate::comm::{DevComm, LlA2aHandle, LsaBarrierHandle, WindowHandle};
use crate::declare::Item;
use crate::gin::GinBarrierHandle;

pub(super) const ITEM: Item = CALLS;

shared_functions! { CALLS in calls {
    /// Gives `NCCL_VERSION_CODE`.
    Prefixed fn ncclGetVersion(version: *mut i32) -> Status;
    /// A few words for a result code.
    Prefixed fn ncclGetErrorString(result: Status) -> *const Char;
    /// The cause of the communicator's failure or, if it has none or is null, of the last call that failed.
    /// The text lasts until this thread asks again.
    Prefixed fn ncclGetLastError(comm: CommHandle) -> *const Char;
    /// Gives the communicator's failure, `ncclInProgress` or `ncclSuccess`. Cheap enough to poll.
    /// Once it has given a failure, the waits in this rank's kernels end.
    Prefixed fn ncclCommGetAsyncError(comm: CommHandle, async_error: *mut Status) -> Status;
    /// Chooses, for this rank alone, what a failure does to kernels. A later split inherits it.
    Prefixed fn symlaneCommSetFailurePolicy(comm: CommHandle, policy: FailurePolicy) -> Status;
    /// Fails the communicator when this rank has waited so long for a peer, in place of `SYMLANE_TIMEOUT`. A negative
    /// value lifts the limit. A later split inherits it.
    Prefixed fn symlaneCommSetTimeout(comm: CommHandle, timeout_ms: i64) -> Status;

    /// Opens a rendezvous in this process, for one communicator. Hand the id to every rank, and to nobody else.
    Prefixed fn ncclGetUniqueId(unique_id: *mut UniqueId) -> Status;
    /// Joins a communicator on the current device, and waits for the other ranks.
    PerPlatform fn ncclCommInitRank(comm: *mut CommHandle, nranks: i32, comm_id: UniqueId, rank: i32) -> Status;
    /// The same with options; `config` may be null.
    PerPlatform fn ncclCommInitRankConfig(
        comm: *mut CommHandle, nranks: i32, comm_id: UniqueId, rank: i32, config: *mut Config,
    ) -> Status;
    /// Makes all `ndev` ranks in this process, on the listed devices or, given null, on devices 0 and up.
    PerPlatform fn ncclCommInitAll(comms: *mut CommHandle, ndev: i32, devlist: *const i32) -> Status;
    /// Joins the job that a launcher started, and makes this rank's device current.
    PerPlatform fn symlaneCommInitFromEnv(comm: *mut CommHandle) -> Status;
    /// Joins a communicator on the current device through the caller's own all-gather, which also carries the secret.
    /// It is called on this thread, equally often on each rank, even inside a group. `config` may be null.
    PerPlatform fn symlaneCommInitFromAllGather(
        comm: *mut CommHandle, nranks: i32, rank: i32, all_gather: AllGather, context: *mut c_void, config: *mut Config,
    ) -> Status;
    /// Makes a communicator of the ranks of each colour, ordered by key. `NCCL_SPLIT_NOCOLOR` gets null.
    Prefixed fn ncclCommSplit(
        comm: CommHandle, color: i32, key: i32, newcomm: *mut CommHandle, config: *mut Config,
    ) -> Status;
    /// Ends the communicator's use for new work, waits for the work so far, and reports its failure if it has one.
    Prefixed fn ncclCommFinalize(comm: CommHandle) -> Status;
    /// Frees the communicator with its windows and device communicators, after its queued collectives have ended and
    /// its transfers have landed. No peer has to make a call for that. Returns a failure that no call has returned yet.
    Prefixed fn ncclCommDestroy(comm: CommHandle) -> Status;
    /// Ends this rank's waits, on the host and in kernels, then destroys the communicator. If a kernel was waiting,
    /// the communicator fails on all ranks.
    Prefixed fn ncclCommAbort(comm: CommHandle) -> Status;
    /// Gives the number of ranks.
    Prefixed fn ncclCommCount(comm: CommHandle, count: *mut i32) -> Status;
    /// Gives the caller's rank.
    Prefixed fn ncclCommUserRank(comm: CommHandle, rank: *mut i32) -> Status;
    /// Gives the number of the communicator's device.
    Prefixed fn ncclCommCuDevice(comm: CommHandle, device: *mut i32) -> Status;
    /// Tells what the communicator offers.
    Prefixed fn ncclCommQueryProperties(comm: CommHandle, props: *mut Properties) -> Status;

    /// Defers the calls that wait for other ranks, so that one thread can drive several ranks. Groups nest.
    Prefixed fn ncclGroupStart() -> Status;
    /// At the outermost level, runs the deferred calls and fills their outputs.
    Prefixed fn ncclGroupEnd() -> Status;

    /// Allocates memory on the current device that windows can be made of.
    PerPlatform fn ncclMemAlloc(ptr: *mut *mut c_void, size: usize) -> Status;
    /// Frees it, before or after its windows and communicators. Null is allowed.
    Prefixed fn ncclMemFree(ptr: *mut c_void) -> Status;
    /// Makes a range of such memory a window, together with every other rank. Sizes may differ.
    Prefixed fn ncclCommWindowRegister(
        comm: CommHandle, buff: *mut c_void, size: usize, win: *mut WindowHandle, win_flags: i32,
    ) -> Status;
    /// Releases this rank's view of a window. Never waits for a peer.
    Prefixed fn ncclCommWindowDeregister(comm: CommHandle, win: WindowHandle) -> Status;
    /// Gives the address that the window was registered with.
    Prefixed fn ncclWinGetUserPtr(comm: CommHandle, win: WindowHandle, out_user_ptr: *mut *mut c_void) -> Status;
    /// Notes a buffer that collectives will use. Only windows make them faster.
    Prefixed fn ncclCommRegister(comm: CommHandle, buff: *mut c_void, size: usize, handle: *mut *mut c_void) -> Status;
    /// Forgets such a buffer.
    Prefixed fn ncclCommDeregister(comm: CommHandle, handle: *mut c_void) -> Status;

    /// The device address of `offset` in the window of an LSA rank.
    Prefixed fn ncclGetLsaDevicePointer(
        window: WindowHandle, offset: usize, lsa_rank: i32, out_ptr: *mut *mut c_void,
    ) -> Status;
    /// The same for a world rank; null if it is outside the LSA team.
    Prefixed fn ncclGetPeerDevicePointer(
        window: WindowHandle, offset: usize, peer: i32, out_ptr: *mut *mut c_void,
    ) -> Status;
    /// The multimem pointer to `offset` for the LSA team.
    Prefixed fn ncclGetLsaMultimemDevicePointer(
        window: WindowHandle, offset: usize, out_ptr: *mut *mut c_void,
    ) -> Status;
    /// The same for a team that a requirement asked for.
    Prefixed fn ncclGetMultimemDevicePointer(
        window: WindowHandle, offset: usize, multimem: MultimemHandle, out_ptr: *mut *mut c_void,
    ) -> Status;

    /// Makes a device communicator, together with every other rank. All give the same requirements.
    Prefixed fn ncclDevCommCreate(comm: CommHandle, reqs: *const Requirements, out_dev_comm: *mut DevComm) -> Status;
    /// Frees it, given any copy, once its transfers have left. No peer has to make a call for that.
    Prefixed fn ncclDevCommDestroy(comm: CommHandle, dev_comm: *const DevComm) -> Status;
    /// Describes a pool of LSA barriers for `team`. `ncclDevCommCreate` completes the handle, so it must not move.
    Prefixed fn ncclLsaBarrierCreateRequirement(
        team: Team, n_barriers: i32, out_handle: *mut LsaBarrierHandle, out_req: *mut ResourceRequirements,
    ) -> Status;
    /// The same for GIN barriers.
    Prefixed fn ncclGinBarrierCreateRequirement(
        comm: CommHandle, team: Team, n_barriers: i32, out_handle: *mut GinBarrierHandle,
        out_req: *mut ResourceRequirements,
    ) -> Status;
    /// The ll_a2a slots that so many elements need; -1 if a count is negative or the result is too large.
    Prefixed fn ncclLLA2ACalcSlots(max_elts: i32, max_elt_size: i32) -> i32;
    /// Describes ll_a2a buffers for `nBlocks` groups. `ncclDevCommCreate` completes the handle, so it must not move.
    Prefixed fn ncclLLA2ACreateRequirement(
        n_blocks: i32, n_slots: i32, out_handle: *mut LlA2aHandle, out_req: *mut ResourceRequirements,
    ) -> Status;

    /// All ranks. Each of the three teams is empty if `comm` is not a communicator.
    Prefixed fn ncclTeamWorld(comm: CommHandle) -> Team;
    /// The ranks whose windows the caller can load from and store to.
    Prefixed fn ncclTeamLsa(comm: CommHandle) -> Team;
    /// The ranks with the caller's place in their LSA team.
    Prefixed fn ncclTeamRail(comm: CommHandle) -> Team;
    /// The world rank of a team's member; -1 if `comm` is not a communicator.
    Prefixed fn ncclTeamRankToWorld(comm: CommHandle, team: Team, rank: i32) -> i32;
    /// The LSA rank of a team's member; -1 if `comm` is not a communicator.
    Prefixed fn ncclTeamRankToLsa(comm: CommHandle, team: Team, rank: i32) -> i32;

    /// Reduces `count` elements over all ranks, into every rank.
    Prefixed fn ncclAllReduce(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, op: RedOp, comm: CommHandle,
        stream: Stream,
    ) -> Status;
    /// Reduces `recvcount` elements for each rank; rank i gets part i.
    Prefixed fn ncclReduceScatter(
        sendbuff: *const c_void, recvbuff: *mut c_void, recvcount: usize, datatype: DataType, op: RedOp,
        comm: CommHandle, stream: Stream,
    ) -> Status;
    /// Gives every rank the `sendcount` elements of each, in rank order.
    Prefixed fn ncclAllGather(
        sendbuff: *const c_void, recvbuff: *mut c_void, sendcount: usize, datatype: DataType, comm: CommHandle,
        stream: Stream,
    ) -> Status;
    /// Sends part j of rank i, of `count` elements, to part i of rank j.
    Prefixed fn ncclAlltoAll(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, comm: CommHandle,
        stream: Stream,
    ) -> Status;
    /// Copies the root's `count` elements to every rank.
    Prefixed fn ncclBroadcast(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, root: i32, comm: CommHandle,
        stream: Stream,
    ) -> Status;
    /// Reduces `count` elements over all ranks, into the root.
    Prefixed fn ncclReduce(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, op: RedOp, root: i32,
        comm: CommHandle, stream: Stream,
    ) -> Status;
    /// Sends to a peer's matching `ncclRecv`. Put sends and receives that depend on each other in one group.
    Prefixed fn ncclSend(
        sendbuff: *const c_void, count: usize, datatype: DataType, peer: i32, comm: CommHandle, stream: Stream,
    ) -> Status;
    /// Receives from a peer's matching `ncclSend`.
    Prefixed fn ncclRecv(
        recvbuff: *mut c_void, count: usize, datatype: DataType, peer: i32, comm: CommHandle, stream: Stream,
    ) -> Status;
    /// Makes an operator that multiplies each rank's input by that rank's scalar, then sums.
    Prefixed fn ncclRedOpCreatePreMulSum(
        op: *mut RedOp, scalar: *mut c_void, datatype: DataType, residence: ScalarResidence, comm: CommHandle,
    ) -> Status;
    /// Frees such an operator. Collectives that were already called keep it.
    Prefixed fn ncclRedOpDestroy(op: RedOp, comm: CommHandle) -> Status;
} }
