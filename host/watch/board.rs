//! The flags at which a team's streams meet when copy engines move their data, in host memory that all ranks share.
//!
//! Each rank has a row, and waits only for flags in it. So its host can see what its stream lacks, and can end that
//! stream's waits and no other's, without the driver. [`super::meeting`] says what the flags mean.

use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::time::Duration;

use rustix::fs::{MemfdFlags, ftruncate, memfd_create};
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};
use symlane_device_api::watch::Verdict;

use crate::base::error::{Context, Error, Result};
use crate::base::faults::knob;
use crate::bootstrap::{Attachment, Mesh};
use crate::driver::{Device, Flags, HostKind, HostRegistration};

/// The upper halves with which every wait passes, and with which none does. Subtracting a value flips neither's sign.
const OPEN: u32 = 0x4000_0000;
const BARRED: u32 = 0xc000_0000;

/// How often the host looks whether a stream has come to a barred flag.
const PERIOD: Duration = Duration::from_millis(100);
const TIME_TO_STOP: Duration = Duration::from_secs(5);

pub(super) const CALL_WORDS: usize = 7;

/// A flag within a row.
#[derive(Clone, Copy)]
pub(super) enum Flag {
    /// Where the row's stream is: one of the constants below.
    Stage,
    /// Set while a call waits for the stage to be [`IDLE`].
    Knock,
    /// A word of the latest call of the rank before.
    Call(usize),
    /// These two are set by the rank that they name, and cleared by the row's.
    Ready(usize),
    Done(usize),
}

pub(super) const COPIES: u32 = 0;
pub(super) const AWAITS_READY: u32 = 1;
pub(super) const AWAITS_DONE: u32 = 2;
/// The host adds this to those two, and so can tell a wait that lasts from the next one that looks the same.
pub(super) const SEEN: u32 = 4;
pub(super) const IDLE: u32 = 8;

pub(crate) struct Board {
    pub(super) rank: usize,
    pub(super) ranks: usize,
    start: usize,
    device: Device,
    /// Not having them is an error only when they are needed.
    flags: Result<Flags>,
    /// Where the device reaches `start`, once a call has needed that.
    registered: OnceLock<Result<u64>>,
}

impl Board {
    /// Within a collective call of ranks that share a host. `None` unless it `is_usable` for all.
    pub(super) fn share(mesh: &Mesh, device: &Device, is_usable: bool) -> Result<Option<Self>> {
        let (rank, ranks, flags) = (mesh.rank(), mesh.size(), Flags::load(device));
        let create = || -> Result<_> {
            let file = memfd_create("symlane-flags", MemfdFlags::CLOEXEC).context("memfd_create")?;
            ftruncate(&file, bytes(ranks) as u64).context("ftruncate")?;
            Ok(Arc::new(file))
        };
        let descriptors = Vec::from_iter((rank == 0).then(create).transpose()?);
        let offer = Attachment { descriptors, object: None };
        let all = mesh.all_gather_with("sharing the streams' flags", &is_usable, &offer, 0..ranks)?;
        if !all.iter().all(|(is_usable, _)| *is_usable) {
            return Ok(None);
        }
        let file: &OwnedFd = all[0].1.descriptors.first().ok_or_else(|| Error::remote("rank 0 sent no flags"))?;
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a new mapping.
        let start = unsafe { mmap(std::ptr::null_mut(), bytes(ranks), access, MapFlags::SHARED, file, 0) };
        let start = start.context("cannot map the streams' flags")? as usize;
        Ok(Some(Self { rank, ranks, start, device: *device, flags, registered: OnceLock::new() }))
    }

    /// Gives the device the board, for good: taking it back would wait for every running kernel. Returns its address.
    pub(crate) fn register(&self) -> Result<u64> {
        let register = || {
            self.low(self.rank, Flag::Stage).store(IDLE, Ordering::Release);
            // SAFETY: a board that has been registered is never unmapped.
            let registration =
                unsafe { HostRegistration::new(&self.device, self.start as _, bytes(self.ranks), HostKind::Memory) };
            Ok(std::mem::ManuallyDrop::new(registration.context("cannot pin the streams' flags")?).address())
        };
        self.registered.get_or_init(register).clone()
    }

    pub(super) fn is_registered(&self) -> bool {
        self.registered.get().is_some_and(Result::is_ok)
    }

    pub(crate) fn flags(&self) -> Result<Flags> {
        self.flags.clone()
    }

    /// In bytes from the start.
    pub(super) fn offset(&self, row: usize, flag: Flag) -> usize {
        let index = match flag {
            Flag::Stage => 0,
            Flag::Knock => 1,
            Flag::Call(word) => 2 + word,
            Flag::Ready(peer) => 2 + CALL_WORDS + 2 * peer,
            Flag::Done(peer) => 3 + CALL_WORDS + 2 * peer,
        };
        (row * row_flags(self.ranks) + index) * size_of::<u64>()
    }

    /// The half that streams write.
    pub(super) fn low(&self, row: usize, flag: Flag) -> &AtomicU32 {
        &self.halves()[self.offset(row, flag) / size_of::<u32>()]
    }

    fn halves(&self) -> &[AtomicU32] {
        // SAFETY: the mapping is this long, lives as long as `self`, and is only accessed atomically.
        unsafe { std::slice::from_raw_parts(self.start as *const AtomicU32, bytes(self.ranks) / size_of::<u32>()) }
    }

    /// Only the first verdict counts. It publishes no data, but must not precede the host's record of why.
    pub(super) fn decide(self: &Arc<Self>, verdict: Verdict) {
        let high = if verdict == Verdict::END { OPEN } else { BARRED };
        let row = &self.halves()[self.offset(self.rank, Flag::Stage) / size_of::<u32>()..][..2 * row_flags(self.ranks)];
        let set = |flag: &[AtomicU32]| flag[1].compare_exchange(0, high, Ordering::Release, Ordering::Relaxed).is_ok();
        if row.chunks(2).all(set) && high == BARRED && self.is_registered() {
            let board = Arc::downgrade(self);
            if std::thread::Builder::new().name("symlane-stop".into()).spawn(move || stop_when_held(&board)).is_err() {
                end_process(self.rank);
            }
        }
    }

    /// Relaxed suffices: behind barred flags, a stream that has come to a wait stays there.
    fn is_held(&self) -> bool {
        let load = |flag| self.low(self.rank, flag).load(Ordering::Relaxed);
        load(Flag::Knock) != 0 || ![IDLE, COPIES].contains(&load(Flag::Stage))
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        if !self.is_registered() {
            // SAFETY: the mapping is this board's, and no stream has its address.
            let _ = unsafe { munmap(self.start as _, bytes(self.ranks)) };
        }
    }
}

fn row_flags(ranks: usize) -> usize {
    2 + CALL_WORDS + 2 * ranks
}

fn bytes(ranks: usize) -> usize {
    (ranks * row_flags(ranks) * size_of::<u64>()).next_multiple_of(rustix::param::page_size())
}

/// A wait cannot trap as a kernel does, so the device is stopped once a stream has come to one, now or later.
fn stop_when_held(board: &Weak<Board>) {
    while board.upgrade().is_some_and(|board| !board.is_held()) {
        std::thread::sleep(PERIOD);
    }
    let Some((rank, Ok(flags))) = board.upgrade().map(|board| (board.rank, board.flags())) else { return };
    let (stopped, news) = mpsc::channel();
    // Without a thread the sender is dropped, which is no news either.
    let _ = std::thread::Builder::new().name("symlane-stop".into()).spawn(move || {
        flags.stop_device();
        stopped.send(())
    });
    if news.recv_timeout(knob("stop_ms").map_or(TIME_TO_STOP, Duration::from_millis)).is_err() {
        end_process(rank);
    }
}

/// The driver starts nothing while the program is in a blocking copy or a free, and those wait for the stream.
fn end_process(rank: usize) -> ! {
    log!(ERROR, "rank {rank}: a stream waits for its failed communicator and cannot be stopped, so the process ends");
    std::process::abort()
}
