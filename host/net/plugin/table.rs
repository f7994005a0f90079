//! One set of calls over all versions of the interface.
//!
//! # Safety
//! Every call needs objects that the same plug-in has made and that are still open, and memory that is registered.

use std::ffi::c_int;
use std::ptr::null_mut;

use libloading::os::unix::Library;
use symlane_device_api::host_api::Status;
use symlane_device_api::net_plugin::*;

use super::exit::has_ended;
use super::logger::{logger, take_warning};
use crate::base::error::{Error, Result};
use crate::net::library::text;

pub(super) type Handle = [u8; HANDLE_BYTES];

/// Entries are read at each call, because some plug-ins fill their table only in `init`.
#[derive(Clone, Copy)]
pub(super) enum Table {
    V6(*const NetV6),
    V7(*const NetV7),
    V8(*const NetV8),
    V9(*const NetV9),
    V10(*const NetV10),
    V11(*const NetV11),
    V12(*const NetV12),
}

// SAFETY: the library is never unloaded, and the interface ties no object to a thread.
unsafe impl Send for Table {}
// SAFETY: the same.
unsafe impl Sync for Table {}

/// What we use of a device's properties.
#[derive(Clone)]
pub(super) struct Properties {
    pub name: String,
    pub pci_path: String,
    pub ptr_support: i32,
    pub megabits: i32,
    pub max_comms: i32,
    pub reg_is_global: bool,
    pub device_type: u32,
    pub max_bytes: usize,
}

/// `call!(table, "name in C", entry, versions => (arguments), ...)`.
macro_rules! call {
    ($table:expr, $name:literal, $entry:ident, $arguments:tt) => {
        call!($table, $name, $entry, V6 | V7 | V8 | V9 | V10 | V11 | V12 => $arguments)
    };
    ($table:expr, $name:literal, $entry:ident, $($($version:ident)|+ => $arguments:tt),+) => {
        // SAFETY: the table is of that version. The rest is the caller's promise.
        checked($name, unsafe {
            match $table {
                _ if has_ended() => return Err(Error::system("the process is exiting")),
                $($(Table::$version(table) => (*table).$entry.map(|function| function $arguments),)+)+
            }
        })
    };
}

fn checked(call: &str, status: Option<Status>) -> Result<()> {
    let warning = take_warning();
    let failure = |what: &str| format!("{call} {what}{}", warning.map(|text| format!(": {text}")).unwrap_or_default());
    match status {
        Some(Status::SUCCESS) => Ok(()),
        Some(Status::REMOTE_ERROR) => Err(Error::remote(failure("has lost the peer"))),
        Some(Status(code)) => Err(Error::system(failure(&format!("failed with NCCL's error {code}")))),
        None => Err(Error::system(failure("is missing"))),
    }
}

fn made(object: Object) -> Option<Object> {
    Some(object).filter(|object| !object.is_null())
}

unsafe extern "C" fn ignore_event(_: *mut Object, _: c_int, _: Object, _: i64, _: Object) -> Status {
    Status::SUCCESS
}

impl Table {
    /// The newest table that the library exports, and its address.
    pub(super) fn find(library: &Library) -> Option<(Self, Object)> {
        (6..=12).rev().find_map(|version| {
            // SAFETY: only the symbol's address is taken.
            let at = made(*unsafe { library.get::<Object>(format!("ncclNetPlugin_v{version}").as_bytes()) }.ok()?)?;
            let table = match version {
                6 => Self::V6(at.cast()),
                7 => Self::V7(at.cast()),
                8 => Self::V8(at.cast()),
                9 => Self::V9(at.cast()),
                10 => Self::V10(at.cast()),
                11 => Self::V11(at.cast()),
                _ => Self::V12(at.cast()),
            };
            Some((table, at))
        })
    }

    pub(super) fn version_and_name(self) -> (u32, String) {
        // SAFETY: the table is of that version, and its name is null or a string.
        unsafe {
            let (version, name) = match self {
                Self::V6(table) => (6, (*table).name),
                Self::V7(table) => (7, (*table).name),
                Self::V8(table) => (8, (*table).name),
                Self::V9(table) => (9, (*table).name),
                Self::V10(table) => (10, (*table).name),
                Self::V11(table) => (11, (*table).name),
                Self::V12(table) => (12, (*table).name),
            };
            (version, text(name.cast()))
        }
    }

    /// Whether `init` is for each communicator, and not once in a process.
    pub(super) fn has_contexts(self) -> bool {
        matches!(self, Self::V11(_) | Self::V12(_))
    }

    /// Plug-ins of the older versions were written when NCCL's limit was lower.
    pub(super) fn max_requests(self) -> usize {
        if matches!(self, Self::V6(_) | Self::V7(_) | Self::V8(_)) { MAX_REQUESTS_V6 } else { MAX_REQUESTS }
    }

    /// Returns the context, if the version has them.
    pub(super) unsafe fn init(self, id: u64, config: *mut CommConfig) -> Result<Object> {
        let (mut context, logger, profiler) = (null_mut(), logger(), Profiler(Some(ignore_event)));
        call!(self, "init", init,
            V6 | V7 | V8 | V9 => (logger),
            V10 => (logger, profiler),
            V11 | V12 => (&mut context, id, config, logger, profiler))?;
        Ok(context)
    }

    pub(super) unsafe fn finalize(self, context: Object) -> Result<()> {
        // SAFETY: as in `call!`.
        unsafe {
            match self {
                _ if has_ended() => Ok(()),
                Self::V11(table) => checked("finalize", (*table).finalize.map(|function| function(context))),
                Self::V12(table) => checked("finalize", (*table).finalize.map(|function| function(context))),
                _ => Ok(()),
            }
        }
    }

    pub(super) unsafe fn devices(self) -> Result<i32> {
        let mut count = 0;
        call!(self, "devices", devices, (&mut count)).map(|()| count)
    }

    pub(super) unsafe fn properties(self, device: i32) -> Result<Properties> {
        /// What NCCL assumes where a plug-in cannot say.
        const OLD_MAX_BYTES: usize = 1 << 30;

        macro_rules! read {
            ($table:ident, $kind:ident, |$found:ident| $later_fields:expr) => {{
                let mut $found = $kind::ZERO;
                // SAFETY: as in `call!`, and the names are null or strings.
                unsafe {
                    checked("getProperties", (*$table).get_properties.map(|function| function(device, &mut $found)))?;
                    let (reg_is_global, device_type, max_bytes): (i32, u32, usize) = $later_fields;
                    Properties {
                        name: text($found.name.cast()),
                        pci_path: text($found.pci_path.cast()),
                        ptr_support: $found.ptr_support,
                        megabits: $found.speed,
                        max_comms: $found.max_comms,
                        reg_is_global: reg_is_global != 0,
                        device_type,
                        max_bytes,
                    }
                }
            }};
            ($table:ident, $kind:ident) => {
                read!($table, $kind, |found| (found.reg_is_global, found.net_device_type.0, found.max_p2p_bytes))
            };
        }
        Ok(match self {
            Self::V6(table) => read!(table, PropertiesV6, |found| (0, 0, OLD_MAX_BYTES)),
            Self::V7(table) => read!(table, PropertiesV7, |found| (0, found.net_device_type.0, OLD_MAX_BYTES)),
            Self::V8(table) => {
                read!(table, PropertiesV8, |found| (found.reg_is_global, found.net_device_type.0, OLD_MAX_BYTES))
            }
            Self::V9(table) => read!(table, PropertiesV9),
            Self::V10(table) => read!(table, PropertiesV9),
            Self::V11(table) => read!(table, PropertiesV11),
            Self::V12(table) => read!(table, PropertiesV12),
        })
    }

    pub(super) unsafe fn listen(self, context: Object, device: i32, handle: *mut Handle) -> Result<Object> {
        let mut listener = null_mut();
        call!(self, "listen", listen,
            V6 | V7 | V8 | V9 | V10 => (device, handle.cast(), &mut listener),
            V11 | V12 => (context, device, handle.cast(), &mut listener))?;
        made(listener).ok_or_else(|| Error::system("listen gave no listener"))
    }

    /// The plug-in keeps its progress in the handle, which must not move between calls.
    pub(super) unsafe fn connect(
        self,
        context: Object,
        device: i32,
        config: *mut CommConfig,
        handle: *mut Handle,
    ) -> Result<Option<Object>> {
        // Null asks for no offload. AMD's plug-in reads a channel's number there instead, so it must be there to read.
        let (mut comm, mut offload) = (null_mut(), null_mut());
        call!(self, "connect", connect,
            V6 => (device, handle.cast(), &mut comm),
            V7 | V8 | V9 => (device, handle.cast(), &mut comm, &mut offload),
            V10 => (device, config, handle.cast(), &mut comm, &mut offload),
            V11 | V12 => (context, device, handle.cast(), &mut comm, &mut offload))?;
        Ok(made(comm))
    }

    pub(super) unsafe fn accept(self, listener: Object) -> Result<Option<Object>> {
        let (mut comm, mut offload) = (null_mut(), null_mut());
        call!(self, "accept", accept,
            V6 => (listener, &mut comm),
            V7 | V8 | V9 | V10 | V11 | V12 => (listener, &mut comm, &mut offload))?;
        Ok(made(comm))
    }

    /// The result may be null.
    pub(super) unsafe fn register(self, comm: Object, data: Object, len: usize, kind: i32) -> Result<Object> {
        if matches!(self, Self::V6(_) | Self::V7(_)) && c_int::try_from(len).is_err() {
            return Err(Error::system("before version 8, regMr takes less than 2 GiB"));
        }
        let mut memory = null_mut();
        call!(self, "regMr", reg_mr,
            V6 | V7 => (comm, data, len as c_int, kind, &mut memory),
            V8 | V9 | V10 | V11 | V12 => (comm, data, len, kind, &mut memory))?;
        Ok(memory)
    }

    pub(super) unsafe fn register_dma_buf(
        self,
        comm: Object,
        data: Object,
        len: usize,
        (descriptor, offset): (c_int, u64),
    ) -> Result<Object> {
        let mut memory = null_mut();
        call!(self, "regMrDmaBuf", reg_mr_dma_buf, (comm, data, len, PTR_CUDA, offset, descriptor, &mut memory))?;
        Ok(memory)
    }

    pub(super) unsafe fn deregister(self, comm: Object, memory: Object) -> Result<()> {
        call!(self, "deregMr", dereg_mr, (comm, memory))
    }

    /// Here and below, `len` fits an `int`.
    pub(super) unsafe fn send(self, comm: Object, data: Object, len: usize, memory: Object) -> Result<Option<Object>> {
        let mut request = null_mut();
        call!(self, "isend", isend,
            V6 | V7 | V8 => (comm, data, len as c_int, 0, memory, &mut request),
            V9 => (comm, data, len, 0, memory, &mut request),
            V10 | V11 | V12 => (comm, data, len, 0, memory, null_mut(), &mut request))?;
        Ok(made(request))
    }

    pub(super) unsafe fn receive(
        self,
        comm: Object,
        data: Object,
        len: usize,
        memory: Object,
    ) -> Result<Option<Object>> {
        let (mut request, data, memory) = (null_mut(), &mut { data }, &mut { memory });
        call!(self, "irecv", irecv,
            V6 | V7 | V8 => (comm, 1, data, &mut (len as c_int), &mut 0, memory, &mut request),
            V9 => (comm, 1, data, &mut { len }, &mut 0, memory, &mut request),
            V10 | V11 | V12 => (comm, 1, data, &mut { len }, &mut 0, memory, &mut null_mut(), &mut request))?;
        Ok(made(request))
    }

    /// Gives no request if the data needs no flush.
    pub(super) unsafe fn flush(self, comm: Object, data: Object, len: usize, memory: Object) -> Result<Option<Object>> {
        let mut request = null_mut();
        call!(self, "iflush", iflush, (comm, 1, &mut { data }, &mut (len as c_int), &mut { memory }, &mut request))?;
        Ok(made(request))
    }

    /// Gives the number of bytes once the request is done, after which it is gone.
    pub(super) unsafe fn test(self, request: Object) -> Result<Option<usize>> {
        // Room for the sizes of the largest group of receives, which some plug-ins fill whatever was asked for.
        let (mut done, mut sizes) = (0, [0; MAX_REQUESTS]);
        call!(self, "test", test, (request, &mut done, sizes.as_mut_ptr()))?;
        Ok((done != 0).then_some(sizes[0] as usize))
    }

    pub(super) unsafe fn close_send(self, comm: Object) -> Result<()> {
        call!(self, "closeSend", close_send, (comm))
    }

    pub(super) unsafe fn close_receive(self, comm: Object) -> Result<()> {
        call!(self, "closeRecv", close_recv, (comm))
    }

    pub(super) unsafe fn close_listener(self, listener: Object) -> Result<()> {
        call!(self, "closeListen", close_listen, (listener))
    }
}
