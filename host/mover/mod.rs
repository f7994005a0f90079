//! Reaches an NVIDIA GPU's memory for threads that must never wait in its driver.
//!
//! While a program's thread is in `cudaMemcpy`, `cudaFree` or a kernel's first launch, the driver starts no other work,
//! and that call waits for the running kernel. A copy that is held up so can never be taken back. So the proxy leaves
//! jobs in host memory, and whoever comes first does them:
//!
//! 1. a kernel that waits in one of our calls,
//! 2. the mover kernel, whose launch is harmless however late it comes,
//! 3. the same kernel in a second context, which has a lock of its own and takes turns with the first on a full GPU.

mod job;
mod kernel;
mod launcher;
mod memory;
mod queue;
mod spread;
#[cfg(all(test, cpu_kernels))]
mod tests;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use symlane_device_api::mover::QUEUES;

pub(crate) use self::job::Job;
pub(crate) use self::kernel::Kernel;
use self::launcher::{Context, Launcher};
use self::memory::Memory;
pub(crate) use self::queue::JobQueue;
pub(crate) use self::spread::{Marks, Spread};
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::driver::Device;

/// Two for each of the most TCP streams.
const NETWORK_QUEUES: usize = 16;

/// What queues are for. Each use has launches of its own, so that neither waits for the other's blocks.
#[derive(Clone, Copy)]
pub(crate) enum Use {
    Network,
    Copies,
}

impl Use {
    fn queues(self) -> Range<usize> {
        match self {
            Self::Network => 0..NETWORK_QUEUES,
            Self::Copies => NETWORK_QUEUES..QUEUES,
        }
    }
}

/// One rank's job queues, and the threads that launch the mover kernel for them.
pub(crate) struct Mover {
    memory: Arc<Memory>,
    /// By [`Use`], and then by [`Context`].
    launchers: [[Launcher; 2]; 2],
    /// The next position of each queue that is free.
    free: Mutex<[Option<u32>; QUEUES]>,
    /// A bit for each queue that has unfinished jobs. Relaxed: it is only reported.
    busy: AtomicU64,
}

impl Mover {
    /// Starts no thread before the first job that needs one.
    pub(crate) fn new(device: &Device, kernel: &Result<Kernel>) -> Result<Arc<Self>> {
        let memory = Arc::new(Memory::new(device)?);
        let launchers = [Use::Network, Use::Copies].map(|purpose| {
            [Context::Program, Context::Second].map(|context| Launcher::new(&memory, kernel, purpose, context))
        });
        let free = Mutex::new([Some(Memory::FIRST_POSITION); QUEUES]);
        Ok(Arc::new(Self { memory, launchers, free, busy: AtomicU64::new(0) }))
    }

    /// Where kernels find the queues.
    pub(crate) fn address(&self) -> u64 {
        self.memory.device_address()
    }

    /// The first that is taken for the network is the one that waiting kernels poll.
    pub(crate) fn queue(self: &Arc<Self>, purpose: Use) -> Result<JobQueue> {
        let mut free = lock(&self.free);
        let found = purpose.queues().find_map(|index| Some((index, free[index].take()?)));
        let (index, position) = found.ok_or_else(|| Error::internal("all job queues are taken"))?;
        self.memory.note_taken(index);
        Ok(JobQueue::new(self.clone(), purpose, index, position))
    }

    pub(crate) fn has_jobs(&self) -> bool {
        self.busy.load(Ordering::Relaxed) != 0
    }
}
