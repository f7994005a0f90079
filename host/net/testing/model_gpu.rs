//! A GPU that is as awkward as the rules allow: the CPU cannot touch its addresses, its queues run late and out of
//! step, a batch's pieces land backwards, and only pinned host memory will do.

use std::collections::VecDeque;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use symlane_device_api::gin::{Atomic, AtomicKind};

use crate::base::error::Result;
use crate::base::random::Random;
use crate::net::staging::{CopyQueue, Direction, Gpu, HostMemory, Pages, Piece, Vendor, Word, WordKind};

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
    /// How many separate pieces have been copied.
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
                    Work::Store(Word { address, value, kind }) => change(behind(address), value, kind),
                    Work::Mark => self.marks_reached += 1,
                }
            }
        }
        had_work
    }
}

/// # Safety
/// The word must be valid, and for an atomic operation its slot too.
unsafe fn change(word: *mut u8, value: u64, kind: WordKind) {
    // SAFETY: the caller's promise.
    unsafe {
        let wide = || AtomicU64::from_ptr(word.cast());
        match kind {
            WordKind::Put32 => AtomicU32::from_ptr(word.cast()).store(value as u32, Ordering::Release),
            WordKind::Put64 | WordKind::Store => wide().store(value, Ordering::Release),
            WordKind::Add => drop(wide().fetch_add(value, Ordering::Release)),
            WordKind::Atomic => {
                let (atomic, old) = (&mut *(value as *mut Atomic), wide().load(Ordering::Acquire));
                match AtomicKind(atomic.kind as u32) {
                    AtomicKind::ADD => wide().store(old.wrapping_add(atomic.value), Ordering::Release),
                    AtomicKind::COMPARE_AND_SWAP if old != atomic.expected => {}
                    _ => wide().store(atomic.value, Ordering::Release),
                }
                atomic.value = old;
            }
        }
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

struct Handle {
    queue: Arc<Mutex<Queue>>,
    shared: Arc<Shared>,
    has_atomics: bool,
}

impl CopyQueue for Handle {
    fn has_atomics(&self) -> bool {
        self.has_atomics
    }

    unsafe fn copy(&mut self, direction: Direction, pieces: &[Piece]) -> Result<()> {
        let pinned = self.shared.pinned.lock().unwrap().clone();
        for Piece { host, len, .. } in pieces {
            assert!(*len > 0 && pinned.iter().any(|range| range.contains(host) && host + len <= range.end));
        }
        self.shared.copies.fetch_add(pieces.len(), Ordering::Relaxed);
        self.queue.lock().unwrap().work.push_back(Work::Copy(direction, pieces.to_vec()));
        Ok(())
    }

    unsafe fn store(&mut self, words: &[Word]) -> Result<()> {
        for &Word { address, kind, .. } in words {
            assert!(address.is_multiple_of(if kind == WordKind::Put32 { 4 } else { 8 }));
            assert!(self.has_atomics || !matches!(kind, WordKind::Add | WordKind::Atomic));
        }
        self.queue.lock().unwrap().work.extend(words.iter().copied().map(Work::Store));
        Ok(())
    }

    fn tend(&mut self) -> Result<()> {
        self.queue.lock().unwrap().step();
        Ok(())
    }

    fn mark(&mut self) {
        self.queue.lock().unwrap().work.push_back(Work::Mark);
    }

    fn take_mark(&mut self) -> bool {
        let mut queue = self.queue.lock().unwrap();
        let reached = queue.marks_reached > 0;
        queue.marks_reached -= usize::from(reached);
        reached
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        assert!(
            std::thread::panicking() || self.queue.lock().unwrap().work.is_empty(),
            "a queue was dropped with work"
        );
    }
}

impl Gpu for ModelGpu {
    fn pinned(&self, len: usize) -> Result<Box<dyn HostMemory>> {
        let pages = Pages::new(len)?;
        let start = pages.start().as_ptr() as usize;
        self.shared.pinned.lock().unwrap().push(start..start + len);
        Ok(Box::new(Pinned(pages, self.shared.clone())))
    }

    fn copy_queue(&self) -> Result<Box<dyn CopyQueue>> {
        let mut queues = self.queues.lock().unwrap();
        let queue = Arc::new(Mutex::new(Queue {
            work: VecDeque::new(),
            marks_reached: 0,
            random: Random::new(queues.len() as u64),
        }));
        // An endpoint takes two, so every other endpoint has atomics.
        let has_atomics = queues.len() % 4 >= 2;
        queues.push(Arc::downgrade(&queue));
        Ok(Box::new(Handle { queue, shared: self.shared.clone(), has_atomics }))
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
