//! Fixed pools of host buffers. They are allocated up front, because pinning memory can wait for a running kernel.

use std::ptr::NonNull;
use std::sync::Arc;

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

use super::{Gpu, HostMemory};
use crate::base::error::{Context, Result};
use crate::net::RegionId;

/// Each buffer starts this far into its slot, which puts the payload behind a batch's 8-byte header on a boundary that
/// suits the widest copies.
const LEAD: usize = 256 - 8;

/// The bytes just in front of a buffer that a wire may use for itself.
pub(in crate::net) const ENVELOPE_BYTES: usize = 16;

pub(in crate::net) struct Pool {
    free: Vec<Buffer>,
    extent: (usize, usize),
    count: usize,
    _memory: Arc<dyn HostMemory>,
}

/// The only handle to one buffer of a pool.
pub(in crate::net) struct Buffer {
    address: usize,
    capacity: usize,
    /// How many bytes hold a message.
    pub len: usize,
    /// What is to follow the message on the wire. The buffer has room for it.
    pub attachments: Vec<Attachment>,
    _memory: Arc<dyn HostMemory>,
}

/// A range of a region in host memory. Whoever releases the region lets go of these first.
#[derive(Clone, Copy)]
pub(in crate::net) struct Attachment {
    pub region: RegionId,
    pub address: usize,
    pub len: usize,
}

impl Pool {
    pub(in crate::net) fn new(gpu: Option<&dyn Gpu>, count: usize, capacity: usize) -> Result<Self> {
        let slot = (LEAD + capacity).next_multiple_of(256);
        let memory: Arc<dyn HostMemory> = match gpu {
            Some(gpu) => gpu.pinned(count * slot).context("cannot pin the network's staging buffers")?.into(),
            None => Arc::new(Pages::new(count * slot)?),
        };
        let start = memory.start().as_ptr() as usize;
        let buffer = |index| Buffer {
            address: start + index * slot + LEAD,
            capacity,
            len: 0,
            attachments: Vec::new(),
            _memory: memory.clone(),
        };
        Ok(Self { free: (0..count).map(buffer).collect(), extent: (start, count * slot), count, _memory: memory })
    }

    /// The buffer used last, which is the likeliest to be in the cache.
    pub(in crate::net) fn take(&mut self) -> Option<Buffer> {
        self.free.pop()
    }

    pub(in crate::net) fn give(&mut self, mut buffer: Buffer) {
        buffer.attachments.clear();
        self.free.push(buffer);
    }

    pub(in crate::net) fn is_full(&self) -> bool {
        self.free.len() == self.count
    }

    /// The address and length of the memory behind all the buffers, for registering with a NIC.
    pub(in crate::net) fn extent(&self) -> (usize, usize) {
        self.extent
    }
}

impl Buffer {
    pub(in crate::net) fn address(&self) -> usize {
        self.address
    }

    pub(in crate::net) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(in crate::net) fn message(&self) -> &[u8] {
        assert!(self.len <= self.capacity);
        // SAFETY: the slot is this handle's alone and `_memory` keeps it mapped. Whoever lends it to a copy engine or
        // a NIC holds the handle until that is done.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.len) }
    }

    /// The message and then its attachments.
    pub(in crate::net) fn parts(&self) -> impl Iterator<Item = &[u8]> + Clone {
        // SAFETY: an attachment's region is registered. A kernel must leave a put's source alone.
        let bytes = |it: &Attachment| unsafe { std::slice::from_raw_parts(it.address as *const u8, it.len) };
        [self.message()].into_iter().chain(self.attachments.iter().map(bytes))
    }

    /// Copies the attachments behind the message, which leaves the bytes on the wire as they were.
    pub(in crate::net) fn take_in_attachments(&mut self) {
        for Attachment { address, len, .. } in std::mem::take(&mut self.attachments) {
            let start = self.len;
            // SAFETY: as in `parts`, and no region covers our buffers.
            unsafe { self.space()[start..][..len].as_mut_ptr().copy_from_nonoverlapping(address as *const u8, len) };
            self.len += len;
        }
    }

    /// Afterwards the buffer needs the region no more.
    pub(in crate::net) fn let_go(&mut self, id: RegionId) {
        if self.attachments.iter().any(|it| it.region == id) {
            self.take_in_attachments();
        }
    }

    pub(in crate::net) fn envelope(&mut self) -> &mut [u8; ENVELOPE_BYTES] {
        // SAFETY: as in `message`; these bytes are in the lead of the same slot.
        unsafe { &mut *((self.address - ENVELOPE_BYTES) as *mut _) }
    }

    /// The whole buffer, whatever `len` is.
    pub(in crate::net) fn space(&mut self) -> &mut [u8] {
        // SAFETY: as in `message`.
        unsafe { std::slice::from_raw_parts_mut(self.address as *mut u8, self.capacity) }
    }
}

/// Ordinary memory, which costs nothing until it is touched.
pub(in crate::net) struct Pages {
    address: usize,
    len: usize,
}

impl Pages {
    pub(in crate::net) fn new(len: usize) -> Result<Self> {
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::NORESERVE);
        // SAFETY: the kernel picks the address, so nothing is replaced.
        let start = unsafe { mmap_anonymous(std::ptr::null_mut(), len, access, flags) };
        Ok(Self { address: start.context("cannot allocate the network's buffers")? as usize, len })
    }
}

impl HostMemory for Pages {
    fn start(&self) -> NonNull<u8> {
        NonNull::new(self.address as *mut u8).expect("a mapping is never at address 0")
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the mapping made in `new`, and its last user is gone.
        let _ = unsafe { munmap(self.address as *mut _, self.len) };
    }
}
