//! What the proxy shares with kernels in pinned host memory: queues, and tables of words.

use std::ffi::c_void;
use std::mem::offset_of;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use symlane_device_api::gin::{COMMAND_WORDS, QueueHost};

use super::ring::Shared;
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::base::waker::Waker;
use crate::driver::{Device, HostBuffer};

const WORD: usize = size_of::<u64>();

/// Words that start as zeros, at the same address for host and kernels.
pub(super) struct PinnedWords(HostBuffer);

impl PinnedWords {
    pub(super) fn new(device: &Device, count: usize) -> Result<Self> {
        HostBuffer::new(device, count * WORD).map(Self)
    }

    pub(super) fn address(&self) -> u64 {
        self.0.address()
    }
}

impl AsRef<[AtomicU64]> for PinnedWords {
    fn as_ref(&self) -> &[AtomicU64] {
        // SAFETY: the buffer is aligned, initialised and ours, and all sides access its words atomically.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / WORD) }
    }
}

/// Ends the proxy's sleep, whatever it sleeps on at the time.
pub(super) struct Doorbell(Mutex<Waker>);

impl Doorbell {
    pub(super) fn new(waker: Waker) -> Self {
        Self(Mutex::new(waker))
    }

    pub(super) fn ring(&self) {
        lock(&self.0).wake();
    }

    pub(super) fn rewire(&self, waker: Waker) {
        *lock(&self.0) = waker;
    }
}

/// # Safety
/// `doorbell` must be the `waker` of a live queue.
unsafe extern "C" fn ring_doorbell(doorbell: *mut c_void) {
    // SAFETY: the queue keeps its doorbell alive.
    unsafe { &*doorbell.cast::<Doorbell>() }.ring();
}

/// A [`QueueHost`] and its commands.
pub(super) struct QueueMemory {
    words: PinnedWords,
    _doorbell: Arc<Doorbell>,
}

impl QueueMemory {
    const HEADER_WORDS: usize = size_of::<QueueHost>() / WORD;

    pub(super) fn new(device: &Device, depth: usize, doorbell: &Arc<Doorbell>) -> Result<Self> {
        let words = PinnedWords::new(device, Self::HEADER_WORDS + depth * COMMAND_WORDS)?;
        let header =
            QueueHost { wake: Some(ring_doorbell), waker: Arc::as_ptr(doorbell).cast_mut().cast(), ..QueueHost::ZERO };
        // SAFETY: the buffer is aligned and large enough, and nobody else knows of it yet.
        unsafe { words.0.as_ptr().cast::<QueueHost>().write(header) };
        Ok(Self { words, _doorbell: doorbell.clone() })
    }

    pub(super) fn address(&self) -> u64 {
        self.words.address()
    }
}

impl Shared<AtomicU64> for QueueMemory {
    fn done(&self) -> &AtomicU64 {
        &self.words.as_ref()[offset_of!(QueueHost, done) / WORD]
    }

    fn asleep(&self) -> &AtomicU64 {
        &self.words.as_ref()[offset_of!(QueueHost, asleep) / WORD]
    }

    fn halves(&self) -> &[[AtomicU64; COMMAND_WORDS / 2]] {
        self.words.as_ref()[Self::HEADER_WORDS..].as_chunks().0
    }
}
