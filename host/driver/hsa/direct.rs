//! Transfers that need no compute unit and no stream, and so go on whatever kernels are waiting.
//!
//! HIP would make stores and small copies with kernels of its own, in hardware queues that streams share. Here the CPU
//! stores through the BAR where it can, and SDMA engines do the rest.

use std::collections::BTreeMap;
use std::slice;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::Gpu;
use super::bar::{Bar, View};
use super::sdma::{Bounce, Copying, EngineWait};
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::driver::{CopyOp, Write};

/// The CPU stores quickly, up to the size of any network buffer, but each load is a round trip over PCIe.
const MOST_STORED: usize = Bounce::BYTES;
const MOST_LOADED: usize = 256;

/// A read that takes this long has got behind a copy of the program's after all.
const STUCK: Duration = Duration::from_millis(20);

/// One GPU's transfers. Each call but [`Self::start`] is complete on return.
pub(crate) struct Direct {
    pub(in crate::driver) gpu: Gpu,
    bar: Option<Bar>,
    /// The library's own mappings for this GPU, by address.
    mappings: Mutex<BTreeMap<u64, Arc<Mapping>>>,
    spare: Mutex<Vec<Bounce>>,
    /// Reads that were stuck, and that the CPU has made instead.
    abandoned: Mutex<Vec<(Vec<Copying>, Bounce)>>,
}

struct Mapping {
    address: u64,
    size: usize,
    /// Made at the first transfer, since most mappings are of peers' memory and never see one.
    view: OnceLock<Option<View>>,
}

/// A part of a transfer that lies in one mapping, and fits a bounce buffer.
struct Part {
    host: *mut u8,
    device: u64,
    len: usize,
    mapping: Option<Arc<Mapping>>,
}

impl Part {
    /// With this part's offset in it.
    fn view(&self) -> Option<(&View, usize)> {
        let mapping = self.mapping.as_ref()?;
        Some((mapping.view.get()?.as_ref()?, (self.device - mapping.address) as usize))
    }

    /// # Safety
    /// The host's range must be valid, and the caller's alone.
    #[expect(clippy::mut_from_ref)]
    unsafe fn target(&self) -> &mut [u8] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts_mut(self.host, self.len) }
    }
}

impl Direct {
    pub(in crate::driver) fn new(gpu: Gpu) -> Result<Self> {
        let (mappings, spare, abandoned) = Default::default();
        Ok(Self { gpu, bar: Bar::of(gpu)?, mappings, spare, abandoned })
    }

    pub(in crate::driver) fn add_mapping(&self, address: u64, size: usize) {
        lock(&self.mappings).insert(address, Arc::new(Mapping { address, size, view: OnceLock::new() }));
    }

    /// Call it before the unmap. It waits for abandoned reads, which would fault afterwards.
    pub(in crate::driver) fn remove_mapping(&self, address: u64) {
        let was_viewed = lock(&self.mappings).remove(&address).is_some_and(|mapping| mapping.view.get().is_some());
        while was_viewed && self.has_abandoned() {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn has_abandoned(&self) -> bool {
        let mut abandoned = lock(&self.abandoned);
        let ended = abandoned.extract_if(.., |(copies, _)| copies.iter().all(Copying::is_done));
        ended.for_each(|(_, bounce)| lock(&self.spare).push(bounce));
        !abandoned.is_empty()
    }

    fn parts(&self, mut host: *mut u8, mut device: u64, mut left: usize) -> impl Iterator<Item = Part> {
        std::iter::from_fn(move || {
            if left == 0 {
                return None;
            }
            let below = lock(&self.mappings).range(..=device).next_back().map(|(_, mapping)| mapping.clone());
            let room = |mapping: &Arc<Mapping>| mapping.size.saturating_sub((device - mapping.address) as usize);
            let mapping = below.filter(|mapping| room(mapping) > 0);
            if let (Some(mapping), Some(bar)) = (&mapping, self.bar) {
                let view = || bar.view(mapping.address, mapping.size);
                mapping
                    .view
                    .get_or_init(|| view().inspect_err(|why| log!(INFO, "no CPU access to a window: {why}")).ok());
            }
            let len = left.min(Bounce::BYTES).min(mapping.as_ref().map_or(usize::MAX, room));
            let part = Part { host, device, len, mapping };
            (host, device, left) = (host.wrapping_add(len), device + len as u64, left - len);
            Some(part)
        })
    }

    fn bounce(&self) -> Result<Bounce> {
        let spare = lock(&self.spare).pop();
        spare.map_or_else(|| Bounce::new(&self.gpu), Ok)
    }

    /// Copies from any host memory to the device, in the order given.
    ///
    /// # Safety
    /// The ranges must be valid.
    pub(crate) unsafe fn upload(&self, copies: &[CopyOp]) -> Result<()> {
        let mut stored = None;
        for copy in copies {
            for part in self.parts(copy.from as _, copy.to, copy.len) {
                // SAFETY: the caller's promise.
                let bytes = unsafe { slice::from_raw_parts(part.host, part.len) };
                if let Some((view, offset)) = part.view().filter(|_| copy.len <= MOST_STORED) {
                    view.store(offset, bytes);
                    stored = Some(part);
                } else {
                    flush(stored.take());
                    // SAFETY: the caller's promise.
                    unsafe { self.upload_by_engine(part.device, bytes) }?;
                }
            }
        }
        flush(stored);
        Ok(())
    }

    /// # Safety
    /// The device's range must be valid.
    unsafe fn upload_by_engine(&self, to: u64, bytes: &[u8]) -> Result<()> {
        let bounce = self.bounce()?;
        bounce.bytes[..bytes.len()].copy_from_slice(bytes);
        let copy = CopyOp { to, from: bounce.address, len: bytes.len() };
        // SAFETY: the caller's promise, and the copy has ended before the buffer is given back.
        let copied = self.gpu.await_engine(true).and_then(|engine| unsafe { self.gpu.start(engine, true, copy) });
        let copied = copied.map(|copying| copying.wait());
        lock(&self.spare).push(bounce);
        copied
    }

    /// Stores each word whole, after the one before, and after all that a NIC is known to have written.
    ///
    /// # Safety
    /// Each word must be valid and aligned.
    pub(crate) unsafe fn write(&self, writes: impl IntoIterator<Item = Write>) -> Result<()> {
        writes.into_iter().enumerate().try_for_each(|(index, write)| {
            let (to, value, len) = match write {
                Write::U32 { address, value } => (address, u64::from(value).to_le_bytes(), 4),
                Write::U64 { address, value } => (address, value.to_le_bytes(), 8),
            };
            if index == 0 {
                flush(self.parts(std::ptr::null_mut(), to, len).next());
            }
            // SAFETY: the caller's promise.
            unsafe { self.upload(&[CopyOp { to, from: value.as_ptr() as u64, len }]) }
        })
    }

    /// # Safety
    /// The range must be valid.
    pub(in crate::driver) unsafe fn fill(&self, address: u64, byte: u8, len: usize) -> Result<()> {
        let pattern = vec![byte; len.min(MOST_STORED)];
        let mut filled = pattern.len();
        // SAFETY: the caller's promise. Each copy doubles what is filled, and has ended before the next starts.
        unsafe {
            self.upload(&[CopyOp { to: address, from: pattern.as_ptr() as u64, len: filled }])?;
            while filled < len {
                let copy = CopyOp { to: address + filled as u64, from: address, len: filled.min(len - filled) };
                self.gpu.start(self.gpu.await_engine(false)?, false, copy)?.wait();
                filled += copy.len;
            }
        }
        Ok(())
    }

    /// Copies from the device to any host memory.
    ///
    /// # Safety
    /// The ranges must be valid, and the host's the caller's alone.
    pub(crate) unsafe fn download(&self, copies: &[CopyOp]) -> Result<()> {
        let parts = copies.iter().flat_map(|copy| self.parts(copy.to as _, copy.from, copy.len));
        let (small, large): (Vec<_>, Vec<_>) = parts.partition(|part| part.len <= MOST_LOADED && part.view().is_some());
        let mut rest = &large[..];
        // SAFETY: the caller's promise.
        unsafe {
            load(&small);
            while !rest.is_empty() {
                let fitting = offsets(rest).take_while(|(part, offset)| offset + part.len <= Bounce::BYTES).count();
                self.download_by_engine(&rest[..fitting])?;
                rest = &rest[fitting..];
            }
        }
        Ok(())
    }

    /// Where the CPU reaches the parts too, it takes over from an engine that is not to be had or does not finish.
    ///
    /// # Safety
    /// As for [`Self::download`]. The parts must fit one bounce buffer.
    unsafe fn download_by_engine(&self, parts: &[Part]) -> Result<()> {
        let has_views = parts.iter().all(|part| part.view().is_some());
        let engine = match has_views {
            true if self.has_abandoned() => None,
            true => self.gpu.idle_engine(false)?,
            false => Some(self.gpu.await_engine(false)?),
        };
        if let Some(engine) = engine {
            let (bounce, began) = (self.bounce()?, Instant::now());
            let start = |(part, offset): (&Part, usize)| {
                let copy = CopyOp { to: bounce.address + offset as u64, from: part.device, len: part.len };
                // SAFETY: the buffer is not reused until the copy has ended, and an unmap waits for an abandoned one.
                unsafe { self.gpu.start(engine, false, copy) }
            };
            let copies = offsets(parts).map(start).collect::<Result<Vec<_>>>()?;
            let is_done = || copies.iter().rev().all(Copying::is_done);
            while !(is_done() || has_views && began.elapsed() >= STUCK) {
                std::thread::yield_now();
            }
            if is_done() {
                for (part, offset) in offsets(parts) {
                    // SAFETY: the caller's promise.
                    unsafe { part.target() }.copy_from_slice(&bounce.bytes[offset..][..part.len]);
                }
                lock(&self.spare).push(bounce);
                return Ok(());
            }
            lock(&self.abandoned).push((copies, bounce));
        }
        // SAFETY: the caller's promise.
        unsafe { load(parts) };
        Ok(())
    }

    /// Starts a copy within the memory that this GPU reaches, unless it should wait for an engine.
    ///
    /// # Safety
    /// Both ranges must stay valid until the result is done.
    pub(crate) unsafe fn start(&self, copy: CopyOp, wait: &mut EngineWait) -> Result<Option<Copying>> {
        // SAFETY: the caller's promise.
        self.gpu.next_engine(false, wait)?.map(|engine| unsafe { self.gpu.start(engine, false, copy) }).transpose()
    }
}

/// Each part with its place in a bounce buffer.
fn offsets(parts: &[Part]) -> impl Iterator<Item = (&Part, usize)> {
    parts.iter().scan(0usize, |end, part| {
        let offset = end.next_multiple_of(64);
        *end = offset + part.len;
        Some((part, offset))
    })
}

fn flush(latest: Option<Part>) {
    latest.as_ref().and_then(Part::view).into_iter().for_each(|(view, offset)| view.flush(offset));
}

/// # Safety
/// As for [`Direct::download`]. Each part must have a view.
unsafe fn load(parts: &[Part]) {
    for (index, part) in parts.iter().enumerate() {
        let (view, offset) = part.view().expect("the caller has checked");
        if index == 0 {
            view.flush(offset);
        }
        // SAFETY: the caller's promise.
        view.load(offset, unsafe { part.target() });
    }
}
