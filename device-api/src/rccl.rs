//! The calls that RCCL has beyond NCCL's.

use core::ffi::c_void;

use crate::declare::Header;
use crate::host_api::{CommHandle, DataType, RedOp, Status, Stream};

shared_functions! { CALLS in calls {
    /// An all-to-all with a count and a place for each rank, both in elements. It is a group of sends and receives.
    Prefixed fn ncclAlltoAllv(
        sendbuff: *const c_void, sendcounts: *const usize, sdispls: *const usize, recvbuff: *mut c_void,
        recvcounts: *const usize, rdispls: *const usize, datatype: DataType, comm: CommHandle, stream: Stream,
    ) -> Status;
    /// These two are older spellings.
    Prefixed fn ncclAllToAllv(
        sendbuff: *const c_void, sendcounts: *const usize, sdispls: *const usize, recvbuff: *mut c_void,
        recvcounts: *const usize, rdispls: *const usize, datatype: DataType, comm: CommHandle, stream: Stream,
    ) -> Status;
    Prefixed fn ncclAllToAll(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, comm: CommHandle,
        stream: Stream,
    ) -> Status;
    /// An all-reduce whose result each rank combines with its own `count` elements at `acc`, by the same operator.
    /// After an average or a scaled sum they are added. `acc` may be `recvbuff`.
    Prefixed fn ncclAllReduceWithBias(
        sendbuff: *const c_void, recvbuff: *mut c_void, count: usize, datatype: DataType, op: RedOp, comm: CommHandle,
        stream: Stream, acc: *const c_void,
    ) -> Status;
} }

/// `symlane/abi/rccl.h`.
pub const HEADER: Header = Header { file: "rccl.h", includes: &["symlane/abi/host_api.h"], items: &[CALLS] };
