//! The C entry points.

use std::ffi::c_void;

use symlane_device_api::collectives::{self, Collective, CollectivesHandle, STAGE_UNIT};
use symlane_device_api::host_api::{
    CommHandle, DataType, RedOp, ResourceRequirements, ScalarResidence, Status, Stream, calls,
};

use super::slot::Slot;
use super::{clean_up_entry, deferrable_entry, entry, null_argument};
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::collectives::{Combine, Direction, Layout, Request, Transfer, Work, check_buffer, submit};
use crate::driver::StreamRef;

/// Defines each collective's entry point: its parameters before `comm` and `stream`, and the operator and root.
macro_rules! collectives {
    ($($symbol:ident: $name:ident($($parameter:ident: $ty:ty),*) = $kind:ident, $op:expr, $root:expr;)*) => { $(
        const _: calls::$name = $symbol;

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(
            sendbuff: *const c_void,
            recvbuff: *mut c_void,
            count: usize,
            data_type: DataType,
            $($parameter: $ty,)*
            comm: CommHandle,
            stream: Stream,
        ) -> Status {
            deferrable_entry(stringify!($name), || {
                let comm = Slot::find(comm)?.comm_for_work()?;
                let combine = lock(&comm.collectives.operators).find($op, data_type)?;
                let (kind, input, output) = (Collective::$kind, sendbuff as u64, recvbuff as u64);
                let call = Request { kind, input, output, count, data_type, combine, root: $root.into() }.check(&comm.topology)?;
                // SAFETY: the C caller keeps the stream and the buffers valid until the work is done.
                unsafe { submit(&comm.collectives, StreamRef::from_raw(&comm.topology.device, stream.0), Work::Collective(call)) }
            })
        }
    )* };
}

collectives! {
    symlane_ncclAllReduce: ncclAllReduce(op: RedOp) = ALL_REDUCE, op, 0;
    symlane_ncclReduceScatter: ncclReduceScatter(op: RedOp) = REDUCE_SCATTER, op, 0;
    symlane_ncclAllGather: ncclAllGather() = ALL_GATHER, RedOp::SUM, 0;
    symlane_ncclAlltoAll: ncclAlltoAll() = ALL_TO_ALL, RedOp::SUM, 0;
    symlane_ncclBroadcast: ncclBroadcast(root: i32) = BROADCAST, RedOp::SUM, root;
    symlane_ncclReduce: ncclReduce(op: RedOp, root: i32) = REDUCE, op, root;
}

macro_rules! transfers {
    ($($symbol:ident: $name:ident($pointer:ty) = $direction:ident;)*) => { $(
        const _: calls::$name = $symbol;

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(
            buffer: $pointer,
            count: usize,
            data_type: DataType,
            peer: i32,
            comm: CommHandle,
            stream: Stream,
        ) -> Status {
            deferrable_entry(stringify!($name), || {
                let comm = Slot::find(comm)?.comm_for_work()?;
                let transfer = Transfer::new(&comm.topology, Direction::$direction, buffer as u64, count, data_type, peer.into())?;
                // SAFETY: the C caller keeps the stream and the buffer valid until the work is done.
                unsafe { submit(&comm.collectives, StreamRef::from_raw(&comm.topology.device, stream.0), Work::Transfer(transfer)) }
            })
        }
    )* };
}

transfers! {
    symlane_ncclSend: ncclSend(*const c_void) = Send;
    symlane_ncclRecv: ncclRecv(*mut c_void) = Receive;
}

const _: calls::ncclRedOpCreatePreMulSum = symlane_ncclRedOpCreatePreMulSum;

#[unsafe(no_mangle)]
unsafe extern "C" fn symlane_ncclRedOpCreatePreMulSum(
    op: *mut RedOp,
    scalar: *mut c_void,
    data_type: DataType,
    residence: ScalarResidence,
    comm: CommHandle,
) -> Status {
    entry("ncclRedOpCreatePreMulSum", || {
        let comm = Slot::find(comm)?.comm_for_work()?;
        non_null("op", op)?;
        let address = check_buffer("scalar", scalar as u64, 1, 1, data_type)?.start;
        let combine = match residence {
            ScalarResidence::DEVICE => Combine::PreMulSumAt(address),
            // SAFETY: the C caller gives one element.
            ScalarResidence::HOST_IMMEDIATE => unsafe { Combine::with_scalar(scalar.cast(), data_type) }?,
            ScalarResidence(other) => {
                return Err(Error::invalid_argument(format!("residence {other} is not an ncclScalarResidence_t")));
            }
        };
        // SAFETY: it is not null, and the C caller gives a place to write.
        unsafe { op.write(lock(&comm.collectives.operators).create(data_type, combine)) };
        Ok(())
    })
}

const _: calls::ncclRedOpDestroy = symlane_ncclRedOpDestroy;

#[unsafe(no_mangle)]
unsafe extern "C" fn symlane_ncclRedOpDestroy(op: RedOp, comm: CommHandle) -> Status {
    clean_up_entry("ncclRedOpDestroy", comm, || lock(&Slot::find(comm)?.comm()?.collectives.operators).destroy(op))
}

const _: collectives::calls::symlaneCollectivesCreateRequirement = symlane_symlaneCollectivesCreateRequirement;

#[unsafe(no_mangle)]
unsafe extern "C" fn symlane_symlaneCollectivesCreateRequirement(
    comm: CommHandle,
    channels: i32,
    handle: *mut CollectivesHandle,
    requirement: *mut ResourceRequirements,
) -> Status {
    entry("symlaneCollectivesCreateRequirement", || {
        let comm = Slot::find(comm)?.comm_for_work()?;
        non_null("outHandle", handle)?;
        non_null("outReq", requirement)?;
        let layout = Layout::for_user(&comm.collectives, channels.into())?;
        // SAFETY: neither is null, and the C caller gives places to write.
        unsafe {
            handle.write(layout.handle);
            requirement.write(ResourceRequirements {
                buffer_size: layout.bytes,
                buffer_align: STAGE_UNIT,
                out_buffer_handle: &raw mut (*handle).buf_handle,
                gin_signal_count: layout.signals as i32,
                out_gin_signal_start: &raw mut (*handle).signal0,
                ..ResourceRequirements::ZERO
            });
        }
        Ok(())
    })
}

fn non_null<T>(name: &str, pointer: *mut T) -> Result<()> {
    if pointer.is_null() { Err(null_argument(name)) } else { Ok(()) }
}
