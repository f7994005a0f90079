//! The prototypes of the C API.

use super::*;
use crate::declare::Item;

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
    /// The same through `nId` rendezvous, each of which serves a run of ranks. All ranks give the ids in one order.
    PerPlatform fn ncclCommInitRankScalable(
        newcomm: *mut CommHandle, nranks: i32, myrank: i32, n_id: i32, comm_ids: *mut UniqueId, config: *mut Config,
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
    /// Makes a communicator of the ranks that are not listed, in their order. Only those call it. It works on a parent
    /// that has failed or been revoked, whatever has become of the listed ranks.
    Prefixed fn ncclCommShrink(
        comm: CommHandle, exclude_ranks_list: *mut i32, exclude_ranks_count: i32, newcomm: *mut CommHandle,
        config: *mut Config, shrink_flags: i32,
    ) -> Status;
    /// On one rank, opens the rendezvous for the communicator's next `ncclCommGrow`. Hand the id to the new ranks.
    Prefixed fn ncclCommGetUniqueId(comm: CommHandle, unique_id: *mut UniqueId) -> Status;
    /// Makes a communicator of `nRanks`, in which the ranks of `comm` keep their numbers. They give a rank of -1. A new
    /// rank gives a null `comm`, the id and its number, and joins on its current device.
    PerPlatform fn ncclCommGrow(
        comm: CommHandle, n_ranks: i32, unique_id: *const UniqueId, rank: i32, newcomm: *mut CommHandle,
        config: *mut Config,
    ) -> Status;
    /// Ends this rank's waits, on the host and in kernels, and refuses new work. The communicator can still be shrunk,
    /// split and destroyed. If a kernel was waiting, it fails on the ranks that have not revoked it.
    Prefixed fn ncclCommRevoke(comm: CommHandle, revoke_flags: i32) -> Status;
    /// Together with every other rank, gives back the collectives' device memory, and refuses them until the resume.
    Prefixed fn ncclCommSuspend(comm: CommHandle, flags: i32) -> Status;
    /// Together with every other rank, ends a suspension.
    Prefixed fn ncclCommResume(comm: CommHandle) -> Status;
    /// Gives one figure about this rank's device memory.
    Prefixed fn ncclCommMemStats(comm: CommHandle, stat: MemoryStatistic, value: *mut u64) -> Status;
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

    /// Defers the calls that wait for other ranks, so that one thread can drive several ranks. Groups nest.
    Prefixed fn ncclGroupStart() -> Status;
    /// At the outermost level, runs the deferred calls and fills their outputs.
    Prefixed fn ncclGroupEnd() -> Status;
    /// The same, but launches nothing, and estimates how long the launches would have taken.
    Prefixed fn ncclGroupSimulateEnd(sim_info: *mut SimulationInfo) -> Status;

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
    /// `ncclBroadcast` in place.
    Prefixed fn ncclBcast(
        buff: *mut c_void, count: usize, datatype: DataType, root: i32, comm: CommHandle, stream: Stream,
    ) -> Status;
    /// Gives the root the `count` elements of each rank, in rank order.
    Prefixed fn ncclGather(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, root: i32, comm: CommHandle,
        stream: Stream,
    ) -> Status;
    /// Gives rank i part i of the root's input, of `count` elements.
    Prefixed fn ncclScatter(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, root: i32, comm: CommHandle,
        stream: Stream,
    ) -> Status;

    /// Each of these eight is the collective of that name with options of its own. `config` may be null.
    Prefixed fn ncclAllReduceConfig(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, op: RedOp,
        comm: CommHandle, stream: Stream, config: *const CallConfig,
    ) -> Status;
    Prefixed fn ncclReduceScatterConfig(
        sendbuff: *const c_void, recvbuff: *mut c_void, recvcount: usize, datatype: DataType, op: RedOp,
        comm: CommHandle, stream: Stream, config: *const CallConfig,
    ) -> Status;
    Prefixed fn ncclAllGatherConfig(
        sendbuff: *const c_void, recvbuff: *mut c_void, sendcount: usize, datatype: DataType,
        comm: CommHandle, stream: Stream, config: *const CallConfig,
    ) -> Status;
    Prefixed fn ncclAlltoAllConfig(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType,
        comm: CommHandle, stream: Stream, config: *const CallConfig,
    ) -> Status;
    Prefixed fn ncclBroadcastConfig(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, root: i32,
        comm: CommHandle, stream: Stream, config: *const CallConfig,
    ) -> Status;
    Prefixed fn ncclReduceConfig(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, op: RedOp, root: i32,
        comm: CommHandle, stream: Stream, config: *const CallConfig,
    ) -> Status;
    Prefixed fn ncclGatherConfig(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, root: i32,
        comm: CommHandle, stream: Stream, config: *const CallConfig,
    ) -> Status;
    Prefixed fn ncclScatterConfig(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, root: i32,
        comm: CommHandle, stream: Stream, config: *const CallConfig,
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

    /// Copies from any device memory into a peer's window, and then signals. The peer makes no matching call. Once the
    /// stream has passed it, the data has landed. `flags` must be 0.
    Prefixed fn ncclPutSignal(
        localbuff: *const c_void, count: usize, datatype: DataType, peer: i32, peer_win: WindowHandle,
        peer_win_offset: usize, sig_idx: i32, ctx: i32, flags: u32, comm: CommHandle, stream: Stream,
    ) -> Status;
    /// The signal alone.
    Prefixed fn ncclSignal(peer: i32, sig_idx: i32, ctx: i32, flags: u32, comm: CommHandle, stream: Stream) -> Status;
    /// Holds the stream until the signals have come, and with them the data of their puts.
    Prefixed fn ncclWaitSignal(
        n_desc: i32, signal_descs: *mut AwaitedSignals, comm: CommHandle, stream: Stream,
    ) -> Status;

    /// Chooses for this process whether the TCP connections of later unique ids and communicators are encrypted. Null
    /// turns that off. Every process of a job gives the same key.
    Prefixed fn ncclSetEncryption(config: *const EncryptionConfig) -> Status;

    /// Finds one of the `NCCL_*` settings that symlane reads.
    Prefixed fn ncclParamBind(out: *mut ParameterHandle, key: *const Char) -> Status;
    /// Each of these eight gives a setting that is a number, if that fits. One that is left to the library is -1.
    Prefixed fn ncclParamGetI8(h: ParameterHandle, out: *mut i8) -> Status;
    Prefixed fn ncclParamGetI16(h: ParameterHandle, out: *mut i16) -> Status;
    Prefixed fn ncclParamGetI32(h: ParameterHandle, out: *mut i32) -> Status;
    Prefixed fn ncclParamGetI64(h: ParameterHandle, out: *mut i64) -> Status;
    Prefixed fn ncclParamGetU8(h: ParameterHandle, out: *mut u8) -> Status;
    Prefixed fn ncclParamGetU16(h: ParameterHandle, out: *mut u16) -> Status;
    Prefixed fn ncclParamGetU32(h: ParameterHandle, out: *mut u32) -> Status;
    Prefixed fn ncclParamGetU64(h: ParameterHandle, out: *mut u64) -> Status;
    /// Gives a setting as text, which lasts until this thread calls it again.
    Prefixed fn ncclParamGetStr(h: ParameterHandle, out: *mut *const Char) -> Status;
    /// Copies a setting: a number as an `int32_t`, and text with its final zero.
    Prefixed fn ncclParamGet(h: ParameterHandle, out: *mut c_void, max_len: i32, len: *mut i32) -> Status;
    /// Gives a setting as text by its name. The text lasts until this thread calls it again.
    Prefixed fn ncclParamGetParameter(key: *const Char, value: *mut *const Char, value_len: *mut i32) -> Status;
    /// Gives the names of all the settings.
    Prefixed fn ncclParamGetAllParameterKeys(table: *mut *mut *const Char, table_len: *mut i32) -> Status;
    /// Prints them all, with their values.
    Prefixed fn ncclParamDumpAll() -> ();
} }
