//! Puts, signals and waits for signals.

use std::ffi::c_void;

use symlane_device_api::comm::WindowHandle;
use symlane_device_api::host_api::{AwaitedSignals, CommHandle, DataType, Status, Stream};

use super::collectives::queue;
use super::{array, expect_flags, export};
use crate::base::error::Result;
use crate::collectives::{Put, SignalName, Wait, Work, check_buffer};
use crate::comm::Comm;
use crate::window::Window;

fn name(peer: i32, signal: i32, context: i32) -> SignalName {
    SignalName { peer: peer.into(), context: context.into(), signal: signal.into() }
}

export! {
    fn ncclPutSignal(
        source: *const c_void, count: usize, data_type: DataType, peer: i32, window: WindowHandle, offset: usize,
        signal: i32, context: i32, flags: u32, comm: CommHandle, stream: Stream,
    ) -> Status {
        let work = |comm: &Comm| {
            expect_flags("flags", flags.into(), 0)?;
            let source = check_buffer("localbuff", source as u64, count, 1, data_type)?;
            let window = Window::from_handle(window.0.0)?;
            Ok([Work::Put(Put::new(&comm.collectives, name(peer, signal, context), source, window, offset as u64)?)])
        };
        // SAFETY: the C API's contract.
        unsafe { queue("ncclPutSignal", comm, stream, work) }
    }

    fn ncclSignal(peer: i32, signal: i32, context: i32, flags: u32, comm: CommHandle, stream: Stream) -> Status {
        let work = |comm: &Comm| {
            expect_flags("flags", flags.into(), 0)?;
            Ok([Work::Put(Put::signal(&comm.collectives, name(peer, signal, context))?)])
        };
        // SAFETY: the C API's contract.
        unsafe { queue("ncclSignal", comm, stream, work) }
    }

    fn ncclWaitSignal(count: i32, awaited: *mut AwaitedSignals, comm: CommHandle, stream: Stream) -> Status {
        // SAFETY: the C API's contract.
        unsafe {
            queue("ncclWaitSignal", comm, stream, |comm| {
                let wait = |&AwaitedSignals { op_cnt, peer, sig_idx, ctx }| {
                    Wait::new(&comm.collectives, name(peer, sig_idx, ctx), op_cnt.into()).map(Work::Wait)
                };
                array(awaited, super::count(count, "nDesc")?, "signalDescs")?.iter().map(wait).collect::<Result<Vec<_>>>()
            })
        }
    }
}
