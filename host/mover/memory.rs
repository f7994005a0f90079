//! The memory that job queues share with kernels.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use symlane_device_api::mover::{self as shared, Claim, DEPTH, MoverHost, QUEUES};

use crate::base::error::Result;
use crate::driver::{Device, DeviceBuffer, HostBuffer};

const JOBS: usize = size_of::<MoverHost>();
const RECEIPTS: usize = JOBS + QUEUES * DEPTH * size_of::<[u64; 2]>();

/// Launchers keep it for as long as a kernel of theirs may run.
pub(super) struct Memory {
    pub device: Device,
    host: HostBuffer,
    claims: DeviceBuffer,
    /// A bit for each queue that has ever been taken. Relaxed: the request for a launch passes it on.
    taken: AtomicU64,
}

impl Memory {
    /// Its lap bit is set, so zeros are no job. Positions also wrap in their first lap, and not after days.
    pub(super) const FIRST_POSITION: u32 = (DEPTH as u32).wrapping_neg();

    pub(super) fn new(device: &Device) -> Result<Self> {
        let host = HostBuffer::new(device, RECEIPTS + QUEUES * DEPTH * size_of::<u32>())?;
        let mut bytes = vec![0; size_of::<shared::Mover>()];
        let mut set = |offset: usize, word: u64| bytes[offset..][..8].copy_from_slice(&word.to_ne_bytes());
        for index in 0..QUEUES {
            set(offset_of!(shared::Mover, claims) + index * size_of::<Claim>(), u64::from(Self::FIRST_POSITION) << 32);
        }
        set(offset_of!(shared::Mover, host), host.address());
        Ok(Self { device: *device, host, claims: DeviceBuffer::holding(device, &bytes)?, taken: AtomicU64::new(0) })
    }

    pub(super) fn device_address(&self) -> u64 {
        self.claims.address()
    }

    pub(super) fn note_taken(&self, queue: usize) {
        self.taken.fetch_or(1 << queue, Ordering::Relaxed);
    }

    /// The start of `queues`, as far as any may have jobs.
    pub(super) fn taken_of(&self, queues: Range<usize>) -> Range<usize> {
        let taken = self.taken.load(Ordering::Relaxed);
        queues.start..queues.clone().rfind(|queue| taken >> queue & 1 != 0).unwrap_or(queues.start) + 1
    }

    pub(super) fn help_wanted(&self) -> &AtomicU64 {
        self.at(offset_of!(MoverHost, help_wanted))
    }

    pub(super) fn ended(&self, state: u32) -> &AtomicU32 {
        self.at(offset_of!(MoverHost, ended) + state as usize * size_of::<u32>())
    }

    pub(super) fn job(&self, queue: usize, position: u32) -> &[AtomicU64; 2] {
        let position = position as usize % DEPTH;
        self.at(JOBS + ((2 * queue + position % 2) * (DEPTH / 2) + position / 2) * size_of::<[u64; 2]>())
    }

    pub(super) fn receipt(&self, queue: usize, position: u32) -> &AtomicU32 {
        self.at(RECEIPTS + (queue * DEPTH + position as usize % DEPTH) * size_of::<u32>())
    }

    fn at<Atomics>(&self, offset: usize) -> &Atomics {
        assert!(offset + size_of::<Atomics>() <= self.host.len());
        // SAFETY: the place is in the buffer, which is initialised, and the callers name aligned atomic words.
        unsafe { &*self.host.as_ptr().add(offset).cast() }
    }
}
