//! Copies by a GPU's SDMA engines.
//!
//! The process has one queue for each engine. HIP puts a stream's copy there at once, where it waits for the stream's
//! kernel and holds back all behind it. So ours go only to an idle engine: the highest, as HIP takes the lowest.

use std::ptr;
use std::time::{Duration, Instant};

use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap_anonymous};

use super::{Gpu, Hsa, sys};
use crate::base::error::{Context, Result};
use crate::driver::CopyOp;
use crate::driver::backend::released;
use crate::driver::library::{call, status};

/// One engine, or with `None` whichever HSA picks.
#[derive(Clone, Copy)]
pub(super) struct Engine(Option<sys::hsa_amd_sdma_engine_id_t>);

/// How long a copy has found no idle engine.
#[derive(Default)]
pub(crate) struct EngineWait(Option<Instant>);

impl EngineWait {
    /// A program's own copies may keep every engine busy for good, and then ours must queue among them.
    const LONGEST: Duration = Duration::from_millis(100);
}

impl Gpu {
    /// Destination and source. They only select the engine: this GPU makes the copy, whoever owns the addresses.
    fn agents(&self, from_host: bool) -> [sys::hsa_agent_t; 2] {
        if from_host { [self.agent, self.cpu] } else { [self.cpu, self.agent] }
    }

    pub(super) fn idle_engine(&self, from_host: bool) -> Result<Option<Engine>> {
        let (hsa, [to, from], mut idle) = (self.hsa, self.agents(from_host), 0);
        match status!(hsa, hsa_amd_memory_copy_engine_status(to, from, &mut idle))? {
            sys::HSA_STATUS_ERROR_OUT_OF_RESOURCES => Ok(None),
            status => hsa
                .check("hsa_amd_memory_copy_engine_status", status)
                .map(|()| idle.checked_ilog2().map(|highest| Engine(Some(1 << highest)))),
        }
    }

    /// An idle engine, or any once the wait has been long.
    pub(super) fn next_engine(&self, from_host: bool, wait: &mut EngineWait) -> Result<Option<Engine>> {
        let idle = self.idle_engine(from_host)?;
        wait.0 = idle.is_none().then(|| wait.0.unwrap_or_else(Instant::now));
        Ok(idle.or(wait.0.filter(|since| since.elapsed() >= EngineWait::LONGEST).map(|_| Engine(None))))
    }

    pub(super) fn await_engine(&self, from_host: bool) -> Result<Engine> {
        let mut wait = EngineWait::default();
        loop {
            match self.next_engine(from_host, &mut wait)? {
                Some(engine) => return Ok(engine),
                None => std::thread::yield_now(),
            }
        }
    }

    /// The engine flushes the HDP first, so the copy follows what a NIC or the CPU has stored.
    ///
    /// # Safety
    /// This GPU must reach both ranges until the result is done.
    pub(super) unsafe fn start(&self, engine: Engine, from_host: bool, copy: CopyOp) -> Result<Copying> {
        let (hsa, [to_agent, from_agent], mut signal) = (self.hsa, self.agents(from_host), Default::default());
        let (to, from, len, none) = (copy.to as _, copy.from as _, copy.len, ptr::null());
        // We poll, so the engine need raise no interrupt. HSA leaves the signal of an empty copy alone.
        let polled = sys::HSA_AMD_SIGNAL_AMD_GPU_ONLY.into();
        call!(hsa, hsa_amd_signal_create((len > 0).into(), 0, ptr::null(), polled, &mut signal))?;
        let started = match engine.0 {
            Some(id) => call!(
                hsa,
                hsa_amd_memory_async_copy_on_engine(to, to_agent, from, from_agent, len, 0, none, signal, id, true)
            ),
            None => call!(hsa, hsa_amd_memory_async_copy(to, to_agent, from, from_agent, len, 0, none, signal)),
        };
        started.inspect_err(|_| released(call!(hsa, hsa_signal_destroy(signal)))).map(|()| Copying { hsa, signal })
    }
}

/// A copy that an engine has. It cannot be taken back, so dropping it waits for its end.
pub(crate) struct Copying {
    hsa: &'static Hsa,
    signal: sys::hsa_signal_t,
}

impl Copying {
    pub(crate) fn is_done(&self) -> bool {
        let hsa = self.hsa;
        !status!(hsa, hsa_signal_load_scacquire(self.signal)).is_ok_and(|left| left > 0)
    }

    pub(crate) fn wait(&self) {
        while !self.is_done() {
            std::thread::yield_now();
        }
    }
}

impl Drop for Copying {
    fn drop(&mut self) {
        let hsa = self.hsa;
        self.wait();
        released(call!(hsa, hsa_signal_destroy(self.signal)));
    }
}

/// Pinned host memory between an engine and its caller's. It is never freed, and outlasts a reset of the device.
pub(super) struct Bounce {
    pub bytes: &'static mut [u8],
    /// Where the GPU reaches it.
    pub address: u64,
}

impl Bounce {
    pub(super) const BYTES: usize = 1 << 20;

    pub(super) fn new(gpu: &Gpu) -> Result<Self> {
        let (hsa, mut agent, mut address) = (gpu.hsa, gpu.agent, ptr::null_mut());
        // SAFETY: the kernel picks the address, and the zeros there are ours alone for good. If a forked child shared
        // the pages, each later store here would move one, and the driver would stop the GPU's queues meanwhile.
        let bytes = unsafe {
            let start =
                mmap_anonymous(ptr::null_mut(), Self::BYTES, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE)
                    .and_then(|start| madvise(start, Self::BYTES, Advice::LinuxDontFork).map(|()| start));
            std::slice::from_raw_parts_mut(start.context("cannot allocate a bounce buffer")?.cast::<u8>(), Self::BYTES)
        };
        call!(hsa, hsa_amd_memory_lock(bytes.as_mut_ptr().cast(), Self::BYTES, &mut agent, 1, &mut address))?;
        Ok(Self { bytes, address: address as u64 })
    }
}
