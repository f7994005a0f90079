//! The memory that a rank's kernels and its host share. `device-api/src/watch.rs` gives the protocol.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};
use std::sync::{Arc, Mutex};

use symlane_device_api::declare::DevicePtr;
use symlane_device_api::watch::{self, CallLabel, Manner, Place, Verdict, Violation, WaitKind, WaitRecord, Watch};

use crate::base::error::Result;
use crate::base::sync::lock;
use crate::driver::{Device, DeviceBuffer, HostBuffer};

/// How many wait tables of failed communicators are kept from reuse.
const KEPT: usize = 64;

pub(super) struct WaitTable {
    host: HostBuffer,
    device: DeviceBuffer,
}

/// Loads a field of the wait table that a kernel may be storing to.
macro_rules! load {
    ($atomic:ident, $field:expr, $order:ident) => {
        // SAFETY: the field is aligned, of the atomic's size, and inside the wait table, which outlives the load.
        unsafe { $atomic::from_ptr((&raw mut $field).cast()) }.load(Ordering::$order)
    };
}

impl WaitTable {
    pub(super) fn new(device: &Device) -> Result<Self> {
        let host = HostBuffer::new(device, size_of::<watch::WaitTable>())?;
        let mut bytes = vec![0; size_of::<Watch>()];
        let table = DevicePtr::<watch::WaitTable>::new(host.address()).0.to_ne_bytes();
        bytes[std::mem::offset_of!(Watch, table)..][..table.len()].copy_from_slice(&table);
        Ok(Self { host, device: DeviceBuffer::holding(device, &bytes)? })
    }

    fn shared(&self) -> *mut watch::WaitTable {
        self.host.as_ptr().cast()
    }

    pub(super) fn device_address(&self) -> u64 {
        self.device.address()
    }

    /// Only the first verdict counts. It publishes no data, but must not precede the host's record of why.
    pub(super) fn decide(&self, verdict: Verdict) {
        // SAFETY: as in `load!`.
        let word = unsafe { AtomicU32::from_ptr((&raw mut (*self.shared()).verdict).cast()) };
        let _ = word.compare_exchange(Verdict::WAIT.0, verdict.0, Ordering::Release, Ordering::Relaxed);
    }

    /// Whether a kernel has called `symlane::hasFailed` since this was last asked.
    pub(super) fn take_question(&self) -> bool {
        // SAFETY: as in `load!`.
        unsafe { AtomicU32::from_ptr(&raw mut (*self.shared()).asked) }.swap(0, Ordering::Relaxed) != 0
    }

    /// Keeps a failed communicator's wait table as it is for a while. Kernels that are still queued must go on seeing
    /// the failure, not the zeros of the communicator that is built to replace it.
    pub(super) fn keep(self: &Arc<Self>) {
        static FAILED: Mutex<VecDeque<Arc<WaitTable>>> = Mutex::new(VecDeque::new());

        let mut failed = lock(&FAILED);
        if failed.len() == KEPT {
            failed.pop_front();
        }
        failed.push_back(self.clone());
    }

    pub(super) fn violation(&self) -> Option<Violation> {
        let table = self.shared();
        // SAFETY: the kernel writes the record once and releases `rule` last, so after that it never changes.
        (load!(AtomicU32, (*table).violation.rule, Acquire) != 0).then(|| unsafe { (*table).violation })
    }

    pub(super) fn wait(&self, slot: usize) -> Option<WaitRecord> {
        // SAFETY: the wait table is live, and the index is checked.
        unsafe { Self::read(&raw mut (*self.shared()).waits[slot]) }
    }

    pub(super) fn poll(&self, slot: usize) -> Option<WaitRecord> {
        // SAFETY: the wait table is live, and the index is checked.
        unsafe { Self::read(&raw mut (*self.shared()).polls[slot]) }
    }

    /// The record, if it is valid and stays there while it is read.
    ///
    /// # Safety
    /// It must lie in a live wait table.
    unsafe fn read(record: *mut WaitRecord) -> Option<WaitRecord> {
        let ticket = load!(AtomicU32, (*record).ticket, Acquire);
        if ticket == 0 {
            return None;
        }
        let call = [0, 1, 2].map(|word| load!(AtomicU64, *(&raw mut (*record).call).cast::<u64>().add(word), Relaxed));
        let copy = WaitRecord {
            ticket,
            kind: WaitKind(load!(AtomicU32, (*record).kind, Relaxed)),
            index: load!(AtomicU32, (*record).index, Relaxed),
            detail: load!(AtomicU32, (*record).detail, Relaxed).cast_signed(),
            wanted: load!(AtomicU64, (*record).wanted, Relaxed),
            seen: load!(AtomicU64, (*record).seen, Relaxed),
            looks: load!(AtomicU32, (*record).looks, Relaxed),
            manner: Manner(load!(AtomicU32, (*record).manner, Relaxed)),
            place: Place {
                block: load!(AtomicU32, (*record).place.block, Relaxed),
                thread: load!(AtomicU32, (*record).place.thread, Relaxed),
                grid_blocks: load!(AtomicU32, (*record).place.grid_blocks, Relaxed),
                block_threads: load!(AtomicU32, (*record).place.block_threads, Relaxed),
            },
            // SAFETY: a label is three words of numbers.
            call: unsafe { std::mem::transmute::<[u64; 3], CallLabel>(call) },
        };
        // A field from the slot's next holder was stored after this ticket was withdrawn.
        fence(Ordering::Acquire);
        (load!(AtomicU32, (*record).ticket, Relaxed) == ticket).then_some(copy)
    }
}
