//! A GPU that is as awkward as the rules allow: the CPU cannot touch its addresses, its queues run late and out of
//! step, a batch's pieces land backwards, and only pinned host memory will do.

use std::collections::VecDeque;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use crate::base::error::Result;
use crate::base::random::Random;
use crate::net::staging::{CopyQueue, Direction, Gpu, HostMemory, Pages, Piece, Run, Vendor, Word};

/// Set in device addresses, so that a load or a store through one faults.
const DEVICE_BIT: usize = 1 << 62;

#[derive(Default)]
pub(in crate::net) struct ModelGpu {
    shared: Arc<Shared>,
    queues: Mutex<Vec<Weak<Mutex<Queue>>>>,
}

#[derive(Default)]
struct Shared {
    pinned: Mutex<Vec<Range<usize>>>,
    /// What a real driver would charge for: each run, and each separate piece.
    copies: AtomicUsize,
}

enum Work {
    Copy(Direction, Vec<Piece>),
    Store(Word),
    Mark,
}

struct Queue {
    work: VecDeque<Work>,
    marks_reached: usize,
    random: Random,
}

impl ModelGpu {
    pub(in crate::net) fn device_address(host: usize) -> usize {
        host | DEVICE_BIT
    }

    pub(in crate::net) fn host_address(device: usize) -> usize {
        assert!(device & DEVICE_BIT != 0, "a host address was given as the device's");
        device & !DEVICE_BIT
    }

    pub(in crate::net) fn copies(&self) -> usize {
        self.shared.copies.load(Ordering::Relaxed)
    }

    /// Lets each queue do a little, and returns whether any has work.
    pub(in crate::net) fn tick(&self) -> bool {
        let queues = self.queues.lock().unwrap();
        queues.iter().filter_map(Weak::upgrade).filter(|queue| queue.lock().unwrap().step()).count() > 0
    }
}

impl Queue {
    fn step(&mut self) -> bool {
        let had_work = !self.work.is_empty();
        while self.random.below(2) == 0
            && let Some(work) = self.work.pop_front()
        {
            let behind = |device: usize| ModelGpu::host_address(device) as *mut u8;
            // SAFETY: whoever queued the work promised that its memory stays valid.
            unsafe {
                match work {
                    Work::Copy(direction, pieces) => pieces.iter().rev().for_each(|piece| match direction {
                        Direction::ToHost => behind(piece.device).copy_to(piece.host as *mut u8, piece.len),
                        Direction::ToDevice => behind(piece.device).copy_from(piece.host as *const u8, piece.len),
                    }),
                    Work::Store(Word { address, value, wide: true }) => {
                        AtomicU64::from_ptr(behind(address).cast()).store(value, Ordering::Release);
                    }
                    Work::Store(Word { address, value, wide: false }) => {
                        AtomicU32::from_ptr(behind(address).cast()).store(value as u32, Ordering::Release);
                    }
                    Work::Mark => self.marks_reached += 1,
                }
            }
        }
        had_work
    }
}

struct Pinned(Pages, Arc<Shared>);

impl HostMemory for Pinned {
    fn start(&self) -> NonNull<u8> {
        self.0.start()
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.1.pinned.lock().unwrap().retain(|range| range.start != self.0.start().as_ptr() as usize);
    }
}

struct Handle(Arc<Mutex<Queue>>, Arc<Shared>);

impl Handle {
    fn push_copy(&self, direction: Direction, pieces: Vec<Piece>, cost: usize) -> Result<()> {
        let pinned = self.1.pinned.lock().unwrap().clone();
        for Piece { host, len, .. } in &pieces {
            assert!(*len > 0 && pinned.iter().any(|range| range.contains(host) && host + len <= range.end));
        }
        self.1.copies.fetch_add(cost, Ordering::Relaxed);
        self.0.lock().unwrap().work.push_back(Work::Copy(direction, pieces));
        Ok(())
    }
}

impl CopyQueue for Handle {
    unsafe fn copy(&mut self, direction: Direction, pieces: &[Piece]) -> Result<()> {
        self.push_copy(direction, pieces.to_vec(), pieces.len())
    }

    unsafe fn copy_run(&mut self, direction: Direction, run: &Run) -> Result<()> {
        self.push_copy(direction, (0..run.rows).map(|row| run.row(row)).collect(), 1)
    }

    unsafe fn store(&mut self, words: &[Word]) -> Result<()> {
        assert!(words.iter().all(|word| word.address.is_multiple_of(if word.wide { 8 } else { 4 })));
        self.0.lock().unwrap().work.extend(words.iter().copied().map(Work::Store));
        Ok(())
    }

    fn mark(&mut self) -> Result<()> {
        self.0.lock().unwrap().work.push_back(Work::Mark);
        Ok(())
    }

    fn take_mark(&mut self) -> Result<bool> {
        let mut queue = self.0.lock().unwrap();
        queue.step();
        let reached = queue.marks_reached > 0;
        queue.marks_reached -= usize::from(reached);
        Ok(reached)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.0.lock().unwrap().work.is_empty(), "a queue was dropped with work");
    }
}

impl Gpu for ModelGpu {
    fn pinned(&self, len: usize) -> Result<Box<dyn HostMemory>> {
        let pages = Pages::new(len)?;
        let start = pages.start().as_ptr() as usize;
        self.shared.pinned.lock().unwrap().push(start..start + len);
        Ok(Box::new(Pinned(pages, self.shared.clone())))
    }

    fn copy_queue(&self, _: Direction) -> Result<Box<dyn CopyQueue>> {
        let mut queues = self.queues.lock().unwrap();
        let queue = Arc::new(Mutex::new(Queue {
            work: VecDeque::new(),
            marks_reached: 0,
            random: Random::new(queues.len() as u64),
        }));
        queues.push(Arc::downgrade(&queue));
        Ok(Box::new(Handle(queue, self.shared.clone())))
    }

    /// One that no NIC takes, and that starts at the host's address 0.
    fn dma_buf(&self, address: usize, _: u64) -> Option<(OwnedFd, u64)> {
        Some((std::fs::File::open("/dev/null").unwrap().into(), Self::host_address(address) as u64))
    }

    fn pci_address(&self) -> Option<String> {
        None
    }

    fn vendor(&self) -> Vendor {
        Vendor::Amd
    }

    fn ordinal(&self) -> i32 {
        0
    }
}
