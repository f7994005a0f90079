//! AMD's HIP runtime, from ROCm 6.2 on.

mod allocations;
mod calls;
mod graph;
mod memory;

use std::sync::{Mutex, OnceLock};

use self::allocations::AllocationTable;
use symlane_sys::hip as sys;

use super::hsa::{Direct, Hsa};
use super::library::{self, call, status};
use crate::base::error::{Context, Error, Result};
use crate::base::settings;

/// ROCm 6.0 has no virtual memory, and 6.1 cannot share it.
const OLDEST: i32 = version(6, 2);
/// Up to 7.2, `hipMemRetainAllocationHandle` takes no reference, so releasing the handle frees the user's memory. The
/// first release that does is not known to us. Erring late costs a leak; erring early, a use after free.
const RETAIN_COUNTS: i32 = version(7, 13);

const fn version(major: i32, minor: i32) -> i32 {
    major * 10_000_000 + minor * 100_000
}

pub(super) struct Hip {
    table: &'static sys::Table,
    version: i32,
    hsa: &'static Hsa,
    /// One of each for each device.
    sentinels: Vec<Mutex<Sentinel>>,
    direct: Vec<OnceLock<Direct>>,
    allocations: AllocationTable,
}

/// An allocation that lasts until its device is reset, and how many of those there have been.
#[derive(Default)]
struct Sentinel {
    range: Option<(u64, usize)>,
    generation: u64,
}

impl Hip {
    pub(super) fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<Result<Hip>> = OnceLock::new();
        DRIVER.get_or_init(|| Self::open().context("HIP is not usable")).as_ref().map_err(Error::clone)
    }

    fn open() -> Result<Self> {
        let rocm = settings::text("ROCM_PATH")?.unwrap_or_else(|| "/opt/rocm".into());
        let sonames = ["libamdhip64.so.7", "libamdhip64.so.6"];
        let installed = sonames.map(|name| format!("{rocm}/lib/{name}"));
        let names = [sonames.map(String::from), installed].concat();
        let library = library::open(&names)?;
        // SAFETY: the table was generated from this library's header.
        let table = unsafe { sys::Table::from_library(library) }.map_err(Error::driver)?;
        // It may start threads, so it stays loaded even if it finds no device.
        let runtime = Runtime { table: Box::leak(Box::new(table)) };
        let (mut found, mut count) = (0, 0);
        call!(runtime, hipGetDeviceCount(&mut count))?;
        if count <= 0 {
            return Err(Error::driver("it finds no GPU"));
        }
        call!(runtime, hipRuntimeGetVersion(&mut found))?;
        if found < OLDEST {
            let (major, minor) = (found / version(1, 0), found % version(1, 0) / version(0, 1));
            return Err(Error::driver(format!(
                "version {major}.{minor} cannot share memory between ranks; install ROCm 6.2 or later"
            )));
        }
        Ok(Self {
            table: runtime.table,
            version: found,
            hsa: Hsa::beneath(library::open(&names)?)?,
            sentinels: (0..count).map(|_| Mutex::default()).collect(),
            direct: (0..count).map(|_| OnceLock::new()).collect(),
            allocations: AllocationTable::default(),
        })
    }

    fn check(&self, call: &str, status: sys::hipError_t) -> Result<()> {
        Runtime { table: self.table }.check(call, status)
    }

    fn direct_of(&self, device: usize) -> &Direct {
        self.direct[device].get().expect("a device is asked for its generation before anything else")
    }

    /// The answer of a query that reports unfinished work as an error.
    fn finished(&self, call: &str, status: sys::hipError_t) -> Result<bool> {
        if status == sys::hipErrorNotReady { Ok(false) } else { self.check(call, status).map(|()| true) }
    }

    /// Makes `device` current, and lets this thread make calls that a capture elsewhere would otherwise forbid.
    fn enter(&self, device: usize) -> Result<Entered<'_>> {
        let mut entered = Entered { hip: self, capture_mode: sys::hipStreamCaptureModeRelaxed, displaced: None };
        call!(self, hipThreadExchangeStreamCaptureMode(&mut entered.capture_mode))?;
        let mut current = 0;
        call!(self, hipGetDevice(&mut current))?;
        if current as usize != device {
            call!(self, hipSetDevice(device as i32))?;
            entered.displaced = Some(current);
        }
        Ok(entered)
    }
}

/// All that a call needs.
struct Runtime {
    table: &'static sys::Table,
}

impl Runtime {
    fn check(&self, call: &str, status: sys::hipError_t) -> Result<()> {
        if status == sys::hipSuccess {
            return Ok(());
        }
        // The program shares this runtime, and must not find our failure after its own next launch.
        status!(self, hipGetLastError())?;
        let name = status!(self, hipGetErrorName(status))?;
        // SAFETY: the runtime gives a static string.
        Err(unsafe { library::refusal(call, status, name) })
    }
}

fn location(device: usize) -> sys::hipMemLocation {
    sys::hipMemLocation { type_: sys::hipMemLocationTypeDevice, id: device as i32 }
}

fn allocation_properties(device: usize, kind: sys::hipMemAllocationType) -> sys::hipMemAllocationProp {
    sys::hipMemAllocationProp {
        type_: kind,
        requestedHandleType: sys::hipMemHandleTypePosixFileDescriptor,
        location: location(device),
        ..Default::default()
    }
}

/// Puts the thread's device and capture mode back.
struct Entered<'a> {
    hip: &'a Hip,
    capture_mode: sys::hipStreamCaptureMode,
    displaced: Option<i32>,
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        let hip = self.hip;
        // These fail only once the runtime has shut down.
        if let Some(device) = self.displaced {
            let _ = status!(hip, hipSetDevice(device));
        }
        let _ = status!(hip, hipThreadExchangeStreamCaptureMode(&mut self.capture_mode));
    }
}
